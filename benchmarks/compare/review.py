"""Reviews generated backward passes, each once as it is and once with a planted mistake."""

import argparse
import sys
from collections import Counter, defaultdict

from tests.asking import ask
from tests.tutor.review.generated import planted

TARGET = 0.95
COLUMNS = ["programs", "found on its line", "with a mend", "right, and accused"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for seed in range(options.first, options.first + options.count):
        case = planted(seed)
        is_accused = ask("review", case.right)["ok"] is False
        wrong = ask("review", case.wrong)["first_wrong"]
        line = wrong and wrong["span"]["line"]
        if is_accused or line != case.line:
            what = "the right program is accused" if is_accused else f"{line}, not {case.line}"
            print(f"seed {seed} ({case.kind}; {case.mistake}): {what}", file=sys.stderr)
        is_found = line == case.line
        found = [True, is_found, is_found and bool(wrong["mend"]), is_accused]
        for kind in (case.kind, "all"):
            rows[kind].update(column for column, holds in zip(COLUMNS, found, strict=True) if holds)

    print(f"| kind | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    for kind in [*sorted(rows.keys() - {"all"}), "all"]:
        print(f"| {kind} | {' | '.join(str(rows[kind][column]) for column in COLUMNS)} |")
    programs, on_its_line, _, accused = (rows["all"][column] for column in COLUMNS)
    return int(bool(accused) or on_its_line < TARGET * programs)


if __name__ == "__main__":
    sys.exit(main())
