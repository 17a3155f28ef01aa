"""Compares printed numbers, gradients and refusals with CPython, NumPy and PyTorch, on random
sequences of statements.

Exits with 1 if a difference is silent: no note or error of Tapewalk's says why.
"""

import argparse
import re
import sys
from collections import Counter, defaultdict

from benchmarks.compare.sequences.statements import KINDS, WITHOUT_TORCH
from benchmarks.compare.sequences.verdict import FINE, REQUESTS, judge, shrunk
from benchmarks.compare.sequences.writer import random_program


def outline(statement):
    """Without its names and numbers, so that findings of one kind fall together."""
    return re.sub(r"-?\b\d+(\.\d+)?\b|\b(v\d+|xs|[xawh])\b", "_", statement)


def culprit(statements):
    """The last statement that does more than show what went wrong."""
    working = (line for line in reversed(statements) if not line.startswith(("print", "loss")))
    return outline(next(working, statements[-1]))


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.compare.sequences", description=__doc__)
    parser.add_argument("--programs", type=int, default=20_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--shrink", type=int, default=60, help="the most findings to shrink")
    args = parser.parse_args()
    if not set(args.kinds) <= set(WITHOUT_TORCH):
        import torch

        torch.set_default_dtype(torch.float64)
        torch.set_num_threads(1)

    outcomes, remarks, findings = Counter(), Counter(), defaultdict(list)
    for seed in range(args.first_seed, args.first_seed + args.programs):
        turn, position = divmod(seed, len(args.kinds))
        kind, request = args.kinds[position], REQUESTS[turn % len(REQUESTS)]
        statements = random_program(seed, kind)
        verdict = judge(statements, request)
        outcomes[verdict.outcome] += 1
        if verdict.outcome in ("explained", "refused"):
            remark = f"{verdict.outcome}: {outline(verdict.detail)[:150]}"
            remarks[remark] += 1
            if remarks[remark] > 1:
                continue
        if verdict.outcome not in FINE and sum(map(len, findings.values())) < args.shrink:
            statements, verdict = shrunk(statements, request, verdict)
            shown = [line for line in statements if not line.startswith("import")]
            findings[verdict.outcome, culprit(statements)].append((shown, verdict, seed, request))

    for (outcome, _), alike in sorted(findings.items()):
        statements, verdict, seed, request = min(alike, key=lambda finding: len(finding[0]))
        print(f"# {outcome}, {len(alike)} like seed {seed} {request or ''}", *statements, sep="\n")
        print("#", verdict.detail[:400].replace("\n", "\n# "), end="\n\n")
    print(f"{args.programs} programs")
    for counts in (outcomes, remarks):
        print(*(f"{count:7} {what}" for what, count in counts.most_common()), sep="\n")
    return not outcomes.keys() <= {*FINE, "refused"}


if __name__ == "__main__":
    sys.exit(main())
