"""The example of docs/pytorch.md prints what the page says, and its limits are the code's."""

import doctest
from pathlib import Path

from tapewalk.capture.tensors import MAX_NODES, MAX_NUMBERS

PAGE = Path(__file__).parents[2] / "docs/pytorch.md"


def test_the_example():
    results = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


def test_the_limits():
    said = f"{MAX_NODES:,} nodes and hold {MAX_NUMBERS // 10**6} million numbers"
    assert said in PAGE.read_text(encoding="utf-8")
