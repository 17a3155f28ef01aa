"""Each file of `calls/` is a prelude, and then one expression a line.

Run this with a Python that has the real libraries to keep their answers in answers.json.
"""

import json
import warnings
from pathlib import Path

HERE = Path(__file__).parent


def calls():
    for path in sorted(HERE.glob("calls/*.txt")):
        prelude, lines = path.read_text().split("# calls\n")
        for line in lines.splitlines():
            yield path.stem, prelude, line


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(plain, value))
    return value.tolist() if hasattr(value, "tolist") else value


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    answers = {}
    for library, prelude, line in calls():
        names = {}
        exec(prelude, names)
        answers[f"{library}: {line}"] = repr(plain(eval(line, names)))
    (HERE / "answers.json").write_text(json.dumps(answers, indent=0) + "\n")
