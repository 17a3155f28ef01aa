"""A reply does not depend on what the worker has been asked before."""

import random
import re

import pytest

from tapewalk.errors import TapewalkError
from tapewalk.explain import formulas
from tapewalk.jobs.examples import examples
from tapewalk.language.reader import read_or_reuse, recent
from tapewalk.server.replies import error_reply
from tests.asking import PATIENT, ask
from tests.caches import lru_caches_of

PAGE = {"by_source": True, "cells": True, "style": "auto", "room": [900, 420], "backward_pass": 1}
NUMBER = re.compile(r"(?<![\w.])\d+(\.\d+)?(?![\w.])")
PROGRAMS = [
    *(example["program"] for example in examples(None)),
    "n = 3\nx = 2\ntotal = 2\nfor i in range(n):\n    total += x * i",
    "w = -2.5\nb = [4, 5]\nX = const([[1, 2]]) * 3w\ny = sum(X * b / w)",
    "import numpy as np\nlr = 0.5\nw = np.array([2.0, 3.0])\nfor i in range(2):\n"
    "    loss = np.sum(w ** 2)\n    dw = 2 * w\n    w -= lr * dw\nprint(w)",
]


@pytest.fixture(scope="module")
def forget():
    ours = lru_caches_of("tapewalk")

    def clear():
        formulas._cache.clear()
        recent._kept.clear()
        for cache in ours:
            cache.cache_clear()

    return clear


def edited(program, draw):
    """One number gets another digit, or else another length, sign or wholeness."""
    found = draw.choice([m for m in NUMBER.finditer(program) if "#" not in line_up_to(m)] or [None])
    if not found:
        return program
    same_length = found[0][:-1] + draw.choice("01234")
    new = draw.choice([same_length] * 3 + [f"-{found[0]}", "2", "0.125"])
    return program[: found.start()] + new + program[found.end() :]


def line_up_to(match):
    return match.string[: match.start()].rpartition("\n")[2]


def reply_to(program, fields):
    try:
        return ask("trace", program, **fields)
    except TapewalkError as error:
        return error_reply(error).body


@pytest.mark.parametrize("seed", range(len(PROGRAMS)))
def test_a_warm_reply_equals_a_cold_one(seed, forget):
    draw, program = random.Random(seed), PROGRAMS[seed]
    fields = draw.choice([{}, PAGE])
    texts = [program, *(edited(program, draw) for _ in range(3))]
    warm = [reply_to(text, fields) for text in texts]
    for text, reply in zip(texts[1:], warm[1:], strict=True):
        forget()
        assert reply == reply_to(text, fields), text


@pytest.mark.parametrize(
    ("before", "after", "is_shared"),
    [
        ("x = 2.5; y = x * x", "x = 3.5; y = x * x", True),
        ("x = -2; y = 3x", "x = -7; y = 3x", True),
        ("x = param([2, 3]); sum(x * x)", "x = param([4, 0]); sum(x * x)", True),
        ("x = 2; y = x * 4", "x = 2; y = x * 5", False),
        ("x = 2; y = x * 4", "x = 3; y = x * 5", False),
        ("s = 2; y = s", "s = 0; y = s", False),
        ("x = f([2], 3π)", "x = f([4], 3π)", False),
    ],
)
def test_only_an_edit_of_data_needs_no_new_reading(before, after, is_shared):
    first, second = (read_or_reuse(text, PATIENT) for text in (before, after))
    assert (first.tree is second.tree) == is_shared


def test_old_texts_are_let_go():
    first = read_or_reuse("x = 2; y = x * x", PATIENT)
    for spaces in range(4_000, 4_010):
        read_or_reuse("x = 2" + " " * spaces, PATIENT)
    assert read_or_reuse(first.text, PATIENT).tree is not first.tree


def test_edited_data_has_its_own_gradient():
    for a, b in [(2, 3), (4, 5), (6, 7)]:
        reply = ask("grad", f"w = {a}\nv = [{b}, 1.5]\ny = sum(w * v)")
        assert reply["gradients"] == {"w": b + 1.5, "v": [a, a]}
