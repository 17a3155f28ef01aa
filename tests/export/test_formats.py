"""What holds for the other formats, short of running PyTorch, JAX or LaTeX."""

import ast
import re

import pygraphviz
import pytest

from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tests.export.programs import GALLERY, OWN, exported
from tests.export.sampled import RECORDED, runs_of
from tests.export.scripts import script_of

FORMATS = ["numpy", "torch", "jax", "latex", "markdown", "dot"]
PROGRAMS = GALLERY | OWN
KEY = r"\n\"'\\end{document}\\input{a}%$$<script>[a](b)`\r中"
UNRULY = f'''# \\end{{verbatim}} ``` $$ <script> """ ^^5cinput
d = {{"{KEY}": param(2)}}
x = [-1, 2]
y = sum(where((x > 0) & ("""
import os""" != ""), x, 0)) * d["{KEY}"]
'''


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_format_is_well_formed(name):
    for library in ("torch", "jax"):
        script = exported(library, **PROGRAMS[name])
        assert "value_and_grads" in {getattr(node, "name", "") for node in ast.parse(script).body}
    latex = exported("latex", **PROGRAMS[name])
    bare = re.sub(r"\\[\\{}]", "", latex)
    assert latex.isascii() and bare.count("{") == bare.count("}")
    assert exported("markdown", **PROGRAMS[name]).splitlines().count("$$") % 2 == 0
    assert pygraphviz.AGraph(string=exported("dot", **PROGRAMS[name])).nodes()


@pytest.mark.parametrize("name", RECORDED)
def test_every_operation_can_be_written_for_the_libraries(name):
    for _, run in runs_of(name):
        for library in ("torch", "jax"):
            assert "def value_and_grads" in ast.unparse(ast.parse(script_of(run, library)))


@pytest.mark.parametrize(
    ("library", "line"), [("torch", "y = torch.relu(x)"), ("jax", "y = jax.nn.relu(x)")]
)
def test_a_library_uses_its_own_functions_and_is_warned_of_a_kink(library, line):
    smooth, kinked = (exported(library, program=f"x = {x}\ny = relu(x)") for x in (1, 0))
    assert line in smooth and "kink" not in smooth
    assert "relu has a corner at 0" in kinked


@pytest.mark.parametrize("format", ["numpy", "torch", "jax"])
def test_users_text_stays_text_in_a_script(format):
    tree = ast.parse(exported(format, program=UNRULY))
    imported = {
        n.name for node in ast.walk(tree) if isinstance(node, ast.Import) for n in node.names
    }
    assert "os" not in imported
    assert any("<script>" in str(n.value) for n in ast.walk(tree) if isinstance(n, ast.Constant))


def test_users_text_stays_text_in_latex():
    latex = exported("latex", program=UNRULY)
    assert latex.count(r"\end{document}") == 1
    assert not re.search(
        r"\\input|\\end\{verbatim|\^\^|(?<!\\)[$%]", latex.split(r"\begin{document}")[1]
    )


def test_users_text_stays_text_in_markdown():
    _, program, rest = exported("markdown", program=UNRULY).split("````")
    assert program == f"python\n{UNRULY}"
    assert "script" in rest and not re.search(r"<script|(?<!\\)\]\(|.\$\$|\$\$.", rest)


def test_a_solution_shows_the_rule_the_numbers_and_the_running_total():
    text = re.sub(r"[{}]", "", exported("markdown", program="x = 3\nu = 1\ny = x * x"))
    assert r"y = x \cdot x = 3 \cdot 3 = 9" in text
    assert text.count(r"\cdot x = 1 \cdot 3 = 3") == 2
    assert r"\partial\,x = 3 + 3 = 6" in text
    assert "No gradient reaches u." in text


def test_a_solution_sums_a_broadcast():
    text = exported("markdown", program="x = const([1, 2])\nb = 3\ny = sum(x * b)")
    assert re.search(r"summed along axis 0\.\s+\$\$\n.*= \{3\}\n", text)


def test_a_solution_in_forward_mode_has_tangents():
    text = exported("markdown", program="x = 3\ny = x * x", mode="forward")
    assert "Backward" not in text and r"{\dot{y}} = {6}" in text


@pytest.mark.parametrize("format", FORMATS[:-1])
def test_a_fault_is_never_exported_as_a_solution(format):
    with pytest.raises(TapewalkError, match="Leave out `fault`"):
        exported(format, program="x = 3\ny = x * x", fault="overwrite")


def test_a_script_is_a_backward_pass():
    assert exported("numpy", program="x = 3", mode="effects") == exported("numpy", program="x = 3")
    with pytest.raises(TapewalkError, match="Leave out `mode`"):
        exported("numpy", program="x = 3", mode="forward")


@pytest.mark.parametrize(
    ("format", "program"),
    [
        *((format, "x = randn(2000)\ny = sum(x)") for format in FORMATS[:3]),
        *((format, "x = 1\nfor i in range(2000):\n    x = sin(x)") for format in FORMATS[:-1]),
    ],
)
def test_an_export_keeps_to_the_size_of_a_reply(format, program):
    assert exported(format, program=program)
    with pytest.raises(TapewalkError) as raised:
        exported(format, Limits(max_reply_numbers=1000), program=program)
    assert raised.value.details == {"limit": "max_reply_numbers"}
