"""The examples of docs/review.md, run as they stand."""

import re
from pathlib import Path

import tapewalk
from tapewalk.terminal_review import review_lines
from tapewalk.tutor.mistakes import MISTAKES

TEXT = (Path(__file__).parents[2] / "docs/review.md").read_text(encoding="utf-8")
HOMEWORK, AUTOGRADER = re.findall(r"```python\n(.*?)```", TEXT, re.DOTALL)


def test_the_first_example_prints_what_the_page_shows():
    shown = re.search(r"```text\n.*?\n(.*?)```", TEXT, re.DOTALL)[1].splitlines()
    assert list(review_lines("homework.py", HOMEWORK, tapewalk.review(HOMEWORK))) == shown


def test_the_autograder_passes_its_example():
    names = {}
    exec(AUTOGRADER, names)
    assert names["right"] == {"w"}


def test_every_mistake_is_listed():
    assert all(f"| `{mistake.code}` |" in TEXT for mistake in MISTAKES)
