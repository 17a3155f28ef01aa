"""What is for the notebook does not change the program around it."""

import pytest

from tests.language.running import failure, gradients, ran, typed


@pytest.mark.parametrize(
    "lines",
    [
        "%matplotlib inline",
        "% matplotlib inline",
        "%config InlineBackend.figure_format = 'svg'",
        "!pip install -q 'torch>=2' \\\n    jax",
        "pip install torch",
        "files = !ls (",
        "np.sum?",
        "?np.sum",
        "%timeit x = 5",
        "%%time",
        "%%bash\nls $HOME\nx=7\n",
        "%%html\n<b>\n\n</b>\n# %%",
        "if x:\n    !echo it's",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_command_changes_nothing(lines, newline):
    assert gradients(f"x = 3\n{lines}\ny = x * x".replace("\n", newline)) == {"x": 6}


@pytest.mark.parametrize("timed", ["%time y = x * x", "%%time\ny = x * x", "%%timeit -n 3\nx * x"])
def test_what_is_timed_still_runs(timed):
    assert gradients(f"x = 3\n{timed}") == {"x": 6}


def test_an_operator_at_the_start_of_a_continued_line_is_no_command():
    assert gradients("x = 7\ny = (x * x\n  % 100) * (x\n  != 2)") == {"x": 14}


def test_an_error_below_a_command_keeps_its_place():
    program = "%%bash\nls\n\nx = 3\ny = sigmod(x)"
    assert typed(program, failure(program).span) == "sigmod"


def test_a_python_program_may_leave_out_the_space_after_a_comma():
    assert gradients("import numpy as np\nsize = 1,2\nx = np.ones(size)\nx * x") == {"x": [[2, 2]]}
    assert "0.01" in failure("import numpy\nrate = 0,01").hint


def test_the_print_and_the_range_of_python_2_are_read():
    result = ran("import math\nfor i in xrange(2):\n    print 'round', i\nx = 1")
    assert (result.printed, result.notes[0]["code"]) == ("round 0\nround 1\n", "read_as")
