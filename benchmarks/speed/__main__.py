"""Prints the table of docs/performance.md. Name parts to run only those."""

import os
import sys
from importlib import import_module

PARTS = ["over_http", "loops", "review", "engine", "scaling", "in_chromium", "capture"]

# One thread for every library, as in a worker. It must be set before NumPy loads.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

print("| work | Tapewalk | beside | result | target |\n|---|---|---|---|---|")
for part in sys.argv[1:] or PARTS:
    for figure in import_module(f"benchmarks.speed.{part}").figures():
        print(figure.row(), flush=True)
