"""The NumPy export is run, and must give what the engine gave."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.export.programs import CASES, GALLERY, OWN, exported, run_of
from tests.export.sampled import RECORDED, runs_of
from tests.export.scripts import assert_gives, results_of, script_of

PROGRAMS = GALLERY | CASES | OWN


def imports_of(script):
    statements = (
        n for n in ast.walk(ast.parse(script)) if isinstance(n, ast.Import | ast.ImportFrom)
    )
    return {name.name for statement in statements for name in statement.names}


def test_there_are_programs_to_try():
    assert len(GALLERY) > 20 and len(CASES) > 100


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program(name):
    script, run = exported("numpy", **PROGRAMS[name]), run_of(**PROGRAMS[name])
    assert imports_of(script) <= {"numpy", "math"}
    assert_gives(script, run.value, run.gradients, rtol=1e-11, atol=1e-13)


@pytest.mark.parametrize("name", RECORDED)
def test_every_sample_of_an_operation_and_its_recorded_backward_pass(name):
    runs = list(runs_of(name))
    assert runs
    for what, run in runs:
        try:
            assert_gives(script_of(run), run.value, run.gradients)
        except Exception as error:
            error.add_note(what)
            raise


def test_it_reads_as_a_person_would_write_it():
    inputs = "X = const([[1, 2]])\nW = [[1], [2]]\nb = 3\n"
    script = exported("numpy", program=inputs + "P = X @ W\nZ = P + b\nloss = sum(Z ** 2)")
    lines = [line.strip() for line in script.splitlines()]
    assert "grad_Z = grad_v6 * (2 * Z)" in lines
    assert "grad_b = np.sum(grad_Z)" in lines
    assert lines[lines.index("# P = X @ W") + 1] == "grad_W = X.T @ grad_P"


def test_the_script_computes_and_follows_a_changed_input():
    script = exported("numpy", program="x = 2\ny = 3x + x^2 * sin(x)")
    value, gradients = results_of(script.replace("x = np.float64(2)", "x = np.float64(5)"))
    assert value == pytest.approx(15 + 25 * np.sin(5))
    assert gradients == {"x": pytest.approx(3 + 10 * np.sin(5) + 25 * np.cos(5))}


def test_a_programs_own_rule_is_kept_even_when_it_is_wrong():
    program = "@op\ndef cube(x):\n    return x ** 3\n@cube.vjp\ndef b(g, x):\n    return g * x\n"
    script = exported("numpy", program=program + "x = 2\ny = cube(x)")
    assert results_of(script.replace("np.float64(2)", "np.float64(5)")) == (125, {"x": 5})


def test_the_students_own_names_come_before_generated_ones():
    script = exported("numpy", program="h = 2; h_2 = 3; grad_h = 4\nh = h * h_2\ny = h * grad_h")
    assert "h_2 = np.float64(3)" in script and "grad_h = np.float64(4)" in script
    assert results_of(script) == (24, {"h": 12, "h_2": 8, "grad_h": 6})


def test_it_runs_as_a_file_and_prints(tmp_path):
    path = tmp_path / "backward.py"
    path.write_text(exported("numpy", program="x = 2\ny = 3x + x^2"), encoding="utf-8")
    printed = subprocess.run([sys.executable, path], capture_output=True, text=True, check=True)
    assert printed.stdout == "value: 10.0\ngradient of x: 7.0\n"


def test_the_example_in_the_docs():
    page = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
    request, shown = re.search(
        r'`(\{"program[^`]*"format[^`]*)`.*?python\n(.*?)```', page, re.S
    ).groups()
    assert shown in exported(**json.loads(request))


def test_a_complex_input_keeps_its_side_of_a_cut():
    value, _ = results_of(exported("numpy", program="z = conj(-4+0j)\ny = imag(sqrt(z))"))
    assert value == -2
