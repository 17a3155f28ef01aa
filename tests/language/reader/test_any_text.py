"""Any text gives a tree or a well-formed error, with every span inside the text."""

import ast
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from tapewalk.errors import TapewalkError
from tapewalk.language.reader import read
from tapewalk.limits import Limits

PIECES = [
    *"xye2_ ()[]{}+-*/^=,;:.|!#'\"\\\n\r\t²⁻ˣᵀ₁π×（\xa0\ufeff“”`",
    *["sin", "lambda", "if ", " else ", "for ", " in ", "def ", "f(x) = ", "1.5", "\n    "],
    *[">>> ", "... ", "```", "f'{", "}'", "'''", "[1 2]", "(x+1)", "x = "],
]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20)


def assert_inside(span, text):
    assert 0 <= span["start"] <= span["end"] <= len(text)
    lines = re.split(r"\r\n?|\n", text[: span["start"]])
    assert (span["line"], span["column"]) == (len(lines), len(lines[-1]) + 1)


@settings(max_examples=1500, derandomize=True, deadline=None, database=None)
@given(texts)
def test_any_text(text):
    try:
        source = read(text, Limits())
    except TapewalkError as error:
        assert error.code in ("syntax", "unsupported")
        assert error.message
        assert error.hint
        assert_inside(error.span, text)
        return
    for node in ast.walk(source.tree):
        if isinstance(node, ast.expr | ast.stmt):
            assert_inside(source.span(node), text)
    for note in source.notes:
        assert_inside(note["span"], text)
