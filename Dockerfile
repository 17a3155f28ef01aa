FROM node:22-slim AS page
WORKDIR /src/frontend
COPY frontend/package.json frontend/package-lock.json ./
RUN npm ci --no-audit --no-fund
COPY frontend/ ./
RUN npm run build

FROM python:3.11-slim-bookworm AS install
WORKDIR /src
COPY pyproject.toml hatch_build.py README.md ./
COPY backend/ backend/
COPY --from=page /src/backend/tapewalk/server/static/ backend/tapewalk/server/static/
RUN python -m venv /opt/tapewalk && /opt/tapewalk/bin/pip install --no-cache-dir .

FROM python:3.11-slim-bookworm
# The Graphviz inside pygraphviz's wheel links to these.
RUN apt-get update \
  && apt-get install -y --no-install-recommends libexpat1 libglib2.0-0 libx11-6 libxext6 libxrender1 \
  && rm -rf /var/lib/apt/lists/*
COPY --from=install /opt/tapewalk /opt/tapewalk
ENV PATH=/opt/tapewalk/bin:$PATH TAPEWALK_HOST=0.0.0.0 TAPEWALK_PORT=8000
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin tapewalk
USER 10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=20s CMD ["python", "-c", \
  "import os, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(f'http://127.0.0.1:{os.environ[\"TAPEWALK_PORT\"]}/healthz')"]
CMD ["tapewalk", "serve"]
