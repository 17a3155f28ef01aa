"""Each name that we accept from another library gives what that library gives."""

import json

import numpy as np
import pytest

from tests.handouts.printing import differences
from tests.language.running import ran
from tests.libraries.calls import HERE, calls

ANSWERS = json.loads((HERE / "answers.json").read_text())
CALLS = [  # Python needs `import random`, and a program here needs none
    pytest.param(library, prelude.replace("import random\n", ""), line, id=f"{library}: {line}")
    for library, prelude, line in calls()
]


@pytest.mark.parametrize(("library", "prelude", "line"), CALLS)
def test_gives_the_librarys_answer(library, prelude, line):
    with np.printoptions(precision=17):
        printed = ran(f"{prelude}print(({line}))\n0.0").printed
    assert not differences(printed, ANSWERS[f"{library}: {line}"], rtol=1e-9, brackets=True)


def is_one_real_array(library, line):
    """Whether the answer is one array of floats that was computed from the prelude's."""
    answer = ANSWERS[f"{library}: {line}"]
    try:
        found = json.loads(answer)
        return np.array(found).dtype == float
    except ValueError:
        return False


@pytest.mark.parametrize(
    ("library", "prelude", "line"),
    [call for call in CALLS if is_one_real_array(call.values[0], call.values[2])],
)
def test_loses_no_gradient(library, prelude, line):
    program = f"{prelude}answer = sum(sin(3 * ravel({line})))"
    found, random = ran(program, output="answer"), np.random.RandomState(0)
    start = {name: given.value for name, given in found.inputs.items() if name in "ASTuv"}
    directions = {name: random.randn(*value.shape) for name, value in start.items()}

    def moved(step):
        inputs = {name: start[name] + step * directions[name] for name in start}
        return ran(program, output="answer", inputs=inputs, mode="evaluate").value

    gradients = {name: found.gradients[name] for name in start}
    slope = sum(np.sum(g * directions[name]) for name, g in gradients.items() if g is not None)
    assert slope == pytest.approx((moved(1e-7) - moved(-1e-7)) / 2e-7, rel=1e-4, abs=1e-5)
