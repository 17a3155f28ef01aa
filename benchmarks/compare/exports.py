"""Runs the PyTorch and JAX exports, and compares their values and gradients with Tapewalk's.

Exits with 1 on any difference, unless the script itself warns of a kink, or Tapewalk's own answer
holds a NaN or an infinity.
"""

import argparse
import sys
import warnings
from collections import Counter
from functools import partial

import jax
import numpy as np
import torch

from tests.export.programs import CASES, GALLERY, OWN, exported, run_of
from tests.export.sampled import RECORDED, runs_of
from tests.export.scripts import assert_gives, script_of

RTOL, ATOL = 1e-9, 1e-11


def programs():
    for name, request in (GALLERY | CASES | OWN).items():
        yield name, run_of(**request), partial(exported, **request)


def samples(every):
    for name in RECORDED:
        runs = list(runs_of(name))
        for what, run in runs[::every]:
            yield what.split(" on [")[0], run, partial(script_of, run)


def outcome(run, script):
    try:
        assert_gives(script, run.value, run.gradients, RTOL, ATOL)
    except AssertionError:
        if "# A kink" in script:
            return "differ at a kink that the script marks"
        found = [run.value, *(g for g in run.gradients.values() if g is not None)]
        if not all(np.isfinite(x).all() for x in found):
            return "differ where Tapewalk has a NaN or an infinity"
        raise
    return "agree, partly through NumPy" if "through_numpy" in script else "agree"


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.compare.exports", description=__doc__
    )
    parser.add_argument("--library", choices=["torch", "jax"], action="append")
    parser.add_argument("--every", type=int, default=1, help="take every nth sample")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    jax.config.update("jax_disable_most_optimizations", True)  # nearly all its time is compiling
    failed = False
    for library in args.library or ["torch", "jax"]:
        version = {"torch": torch, "jax": jax}[library].__version__
        for title, trials in (("programs", programs()), ("samples", samples(args.every))):
            counts = Counter()
            for name, run, write in trials:
                try:
                    counts[outcome(run, write(library))] += 1
                except Exception as error:
                    counts["FAIL"] += 1
                    failed = True
                    print(f"{library}, {name}: {' '.join(str(error).split())[:400]}", flush=True)
                if counts.total() % 100 == 0:
                    jax.clear_caches()  # it keeps a compiled kernel for every shape
            print(f"{library} {version}, {counts.total()} {title}, tolerance {RTOL:g}")
            print(
                *(f"{count:7} {what}" for what, count in counts.most_common()), sep="\n", flush=True
            )
    return failed


if __name__ == "__main__":
    sys.exit(main())
