"""Compares values, gradients and Hessian-vector products with PyTorch, on random programs.

Exits with 1 if any difference is not a convention of the language.
"""

import argparse
import re
import sys
import warnings
from collections import Counter
from dataclasses import asdict

import numpy as np
import torch

from benchmarks.compare.modes import TOLERANCE, error, our_answers
from benchmarks.compare.programs import random_program
from benchmarks.compare.pytorch import CONVENTIONS, their_answers
from tapewalk import TapewalkError
from tapewalk.ops import FUNCTIONS


def errors_against_pytorch(program, ours, conventions=()):
    try:
        theirs = their_answers(program, **{name: CONVENTIONS[name][1] for name in conventions})
    except RuntimeError as refusal:  # its NaN at a kink can trip a later check of its own
        return {f"PyTorch: {refusal}": np.inf}
    return {part: error(getattr(ours, part), value) for part, value in asdict(theirs).items()}


def agree(errors):
    return max(errors.values()) <= TOLERANCE


def compare(program):
    """The errors, and the conventions without which PyTorch gives another answer."""
    ours = our_answers(program)
    errors, needed = errors_against_pytorch(program, ours), set()
    if not agree(errors):
        needed = set(CONVENTIONS) & set(program.calls)
        for name in sorted(needed):
            if agree(errors_against_pytorch(program, ours, needed - {name})):
                needed.remove(name)
        errors = errors_against_pytorch(program, ours, needed)
    return errors, needed


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    parser.add_argument("--programs", type=int, default=5000)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    warnings.filterwarnings("ignore", module="torch|<string>|benchmarks")

    counts, conventions, calls, largest = Counter(), Counter(), Counter(), Counter()
    for seed in range(args.first_seed, args.first_seed + args.programs):
        program = random_program(seed)
        calls.update({*program.calls, *re.findall(r"(\w+)\(", program.body)})
        counts["with ties and zeros"] += program.coarse
        counts["with complex inputs"] += any(map(np.iscomplexobj, program.inputs.values()))
        try:
            errors, needed = compare(program)
        except TapewalkError as refusal:
            errors, needed = {str(refusal): np.inf}, set()
        if agree(errors):
            counts["agree under a convention" if needed else "agree with PyTorch"] += 1
            conventions.update(CONVENTIONS[name][0] for name in needed)
            largest |= Counter(errors)
        else:
            counts["differ"] += 1
            print(f"# seed {seed}: {errors}\n{program.text}\n", flush=True)

    failed = counts["differ"] > 0
    print(f"{args.programs} programs, PyTorch {torch.__version__}, tolerance {TOLERANCE:g}")
    for outcome in ("agree with PyTorch", "agree under a convention", "differ"):
        print(f"{counts.pop(outcome, 0):7} {outcome}")
    for title, rows in (("Conventions", conventions), ("Programs", counts)):
        print(title, *(f"{count:7} {what}" for what, count in rows.most_common()), sep="\n")
    print("Largest errors of those that agree")
    print(*(f"{value:7.0e} {part}" for part, value in largest.items()), sep="\n")
    rarest = min(FUNCTIONS, key=calls.__getitem__)
    print(f"Of {len(FUNCTIONS)} operations the rarest is {rarest}, in {calls[rarest]} programs.")
    return failed


if __name__ == "__main__":
    sys.exit(main())
