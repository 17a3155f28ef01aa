"""HTTP in front of the jobs: routes, settings and the pool of workers that run programs."""
