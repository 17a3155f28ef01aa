"""Each program of docs/language.md has the gradients that its last line states."""

import json
import re
from pathlib import Path

import pytest

import tapewalk.libraries  # noqa: F401  (it fills the namespaces)
from tapewalk.language.namespaces import bare
from tapewalk.ops import FUNCTIONS
from tests.language.running import gradients

TEXT = (Path(__file__).parents[2] / "docs/language.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("program", re.findall(r"```python\n(.*?)```", TEXT, re.DOTALL))
def test_example(program):
    assert gradients(program) == json.loads(program.partition("# gradients:")[2])


@pytest.mark.parametrize("family", ["core", "array", "nn", "linalg", "fft", "einsum"])
def test_the_listed_operations_are_in_their_family(family):
    names = re.search(rf"^\| {family} \| `(.*?)`", TEXT, re.MULTILINE)[1].split()
    assert {FUNCTIONS[name].family for name in names} == {family}


def test_the_listed_built_in_names_exist():
    names = re.search(r"\| built in \| `(.*?)`, `(.*?)`", TEXT).groups()
    names += re.search(r"The constructors are `(.*?)`", TEXT).groups()
    assert set(" ".join(names).split()) <= bare.names()
