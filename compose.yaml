# docker compose up                               one server, on port 8000
# docker compose --profile balanced up balancer   two servers behind nginx, on port 8080

x-confined: &confined
  read_only: true
  tmpfs: ["/tmp:size=256m"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # Longer than the longest request, which is allowed to finish.
  stop_grace_period: 30s

x-server: &server
  <<: *confined
  build: .
  init: true
  mem_limit: 3g
  pids_limit: 256
  environment:
    # The memory and process limits above are sized for two.
    TAPEWALK_WORKERS: ${TAPEWALK_WORKERS:-2}
    TAPEWALK_PATH_PREFIX: ${TAPEWALK_PATH_PREFIX:-}
    TAPEWALK_CORS_ORIGINS: ${TAPEWALK_CORS_ORIGINS:-}

services:
  tapewalk:
    <<: *server
    ports: ["8000:8000"]

  replica-1:
    <<: *server
    profiles: [balanced]

  replica-2:
    <<: *server
    profiles: [balanced]

  balancer:
    <<: *confined
    profiles: [balanced]
    image: nginx:stable-alpine
    user: nginx
    mem_limit: 512m
    pids_limit: 256
    ports: ["8080:8080"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/nginx.conf:ro"]
    depends_on:
      replica-1: { condition: service_healthy, restart: true }
      replica-2: { condition: service_healthy, restart: true }
