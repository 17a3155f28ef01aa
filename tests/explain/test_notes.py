from pathlib import Path

import pytest

from tapewalk.language.program import TypedProgram
from tapewalk.limits import Limits
from tests.asking import MODES, XOR, differentiated, traced

HANDOUTS = sorted((Path(__file__).parents[1] / "handouts/programs").glob("*.txt"))
HANDOUTS = [path for path in HANDOUTS if "\nclass " not in path.read_text(encoding="utf-8")]
UNTAKEN = "x = -1\ny = where(x > 0, sqrt(x), 0)"


def loop(rounds, step, start="x = 0.5"):
    return f"{start}\nh = x\nfor i in range({rounds}):\n    h = {step}\ny = h"


def notes(program, code, **fields):
    return [n for n in differentiated(program, **fields)["notes"] if n["code"] == code]


def source_of(note, program):
    return program[note["span"]["start"] : note["span"]["end"]]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("program", "code", "source", "mentions"),
    [
        ("x = -1; y = 2 * log(x) + 1", "nan", "log(x)", "given −1"),
        ("x = 0; y = 1 / x", "nan", "1 / x", "denominator"),
        ("x = 0; y = sqrt(x)", "nan", "sqrt(x)", "infinite slope"),
        ("z = [0, -999]; y = sum(log(softmax(z)))", "nan", "log(softmax(z))", "log_softmax"),
        ("x = [1000, 1]; y = log(sum(exp(x)))", "overflow", "exp(x)", "logsumexp(x)"),
        ("x = [1000, 1]; e = exp(x); y = e / sum(e)", "overflow", "exp(x)", "softmax(x)"),
        ("x = 1000; y = log(1 + exp(x))", "overflow", "exp(x)", "softplus(x)"),
        ("x = -1000; y = 1 / (1 + exp(-x))", "overflow", "exp(-x)", "sigmoid(x)"),
        ("x = 1e200; y = x * x", "overflow", "x * x", "logarithms"),
        ("x = 0; y = 3 * relu(x)", "kink", "relu(x)", "convention"),
        ("x = [0, 1]; y = sum(abs(x))", "kink", "abs(x)", "corner"),
        ("x = [2, 2, 1]; y = max(x)", "kink", "max(x)", "tie"),
        ("a = 1; b = 1; y = maximum(a, b)", "kink", "maximum(a, b)", "half"),
        ("x = [0, 0]; y = norm(x)", "kink", "norm(x)", "corner"),
        ("x = 2; y = floor(x)", "kink", "floor(x)", "jumps"),
        ("w = -1; x = 2; y = 3 * relu(w * x)", "dead_relu", "relu(w * x)", "leaky_relu"),
        (XOR.replace("relu(z)", "relu(z - 9)"), "dead_relu", "relu(z - 9)", "all of"),
        (XOR.replace("0.2, -0.2, 0.6, -0.2", "-9, -9, 1, -9"), "dead_relu", None, "3 dead units"),
        (loop(12, "sigmoid(h)"), "vanishing", None, "relu"),
        (loop(30, "0.5 * h"), "vanishing", None, "30 are below 1"),
        ("x = 40; y = sigmoid(x)", "vanishing", None, "saturated"),
        (loop(30, "1.5 * h"), "exploding", None, "30 steps"),
        (loop(30, "h + h"), "exploding", None, "clip"),
        ("w = 3; x = 2; y = x * x", "not_reached", None, "w is not reached"),
        ("w = 3; x = 2; y = x * stop_gradient(2w)", "not_reached", None, "stop_gradient"),
        ("w = 3; x = 2\nwith no_grad():\n  c = 2w\ny = x * c", "not_reached", None, "no_grad"),
        ("w = 3; x = 2\ny = x * w.item()", "not_reached", None, "line 2 takes a plain number"),
    ],
)
def test_a_note_gives_its_place_and_its_cause(program, code, source, mentions, mode):
    [note] = notes(program, code, mode=mode)
    assert mentions in note["message"]
    reply = traced(program, mode=mode)
    assert note in reply["notes"]
    assert reply["nodes"][note["node"]]["span"] == note["span"]
    assert source in (None, source_of(note, program))


@pytest.mark.parametrize("mode", ["reverse", "effects"])
@pytest.mark.parametrize("program", [UNTAKEN, UNTAKEN.replace("-1", "0")])
def test_nan_from_the_untaken_branch_of_a_where(program, mode):
    [note] = notes(program, "nan", mode=mode)
    assert source_of(note, program) == "sqrt(x)"
    assert "not taken" in note["message"]


@pytest.mark.parametrize("mode", [*MODES, "evaluate"])
@pytest.mark.parametrize(
    "program",
    [
        XOR,
        "x = 2; y = 3x + x^2",
        "x = 0; y = x^2 + sin(x)",
        "x = [-1, 2]; y = sum(relu(x))",
        "x = 0; y = relu(x)^2",
        "x = 0; y = abs(x * x)",
        "x = -1; y = relu(relu(x) + 0) + x",
        "x = 1; y = maximum(x, x)",
        "x = [1, 1, 2]; y = max(x)",
        "x = [0, 1]; y = abs(x)[1]",
        "x = 3; y = 1e-9 * x",
        "m = 6e24; r = 6e6; y = 7e-11 * m * m / r^2",
        "x = [1, 2]; y = softmax(x + const([0, -inf]))[0]",
        loop(40, "h - 0.2 * (2 * h - 6)"),
        loop(8, "(h + x / h) / 2", "x = 2"),
        "x = 2\nt = 0\nfor i in range(2000):\n    t += x * i\ny = t",
    ],
)
def test_an_ordinary_program_gets_no_note(program, mode):
    assert {note["code"] for note in differentiated(program, mode=mode)["notes"]} <= {"read_as"}


@pytest.mark.parametrize("path", HANDOUTS, ids=lambda path: path.stem)
def test_a_handout_gets_no_false_alarm(path):
    codes = {note["code"] for note in differentiated(path.read_text(encoding="utf-8"))["notes"]}
    assert not codes & {"nan", "overflow", "kink", "vanishing", "exploding", "not_reached"}


@pytest.mark.parametrize("mode", ["forward", "effects", "evaluate"])
def test_a_mode_with_no_tape_runs_again_only_with_something_to_explain(mode, monkeypatch):
    runs, run = [], TypedProgram.run
    monkeypatch.setattr(TypedProgram, "run", lambda *given: runs.append(given) or run(*given))
    differentiated(XOR, mode=mode)
    assert [options.record for _, options in runs] == [False]
    assert notes("x = -1000; y = 1 / (1 + exp(-x))", "overflow", mode=mode)
    assert [options.record for _, options in runs] == [False, False, True]


def test_a_run_too_long_for_a_tape_keeps_its_answer():
    program = loop(20, "h + 1", "x = -1") + " + log(x)"
    assert notes(program, "nan", mode="forward")
    reply = differentiated(program, Limits(max_nodes=10), mode="forward")
    assert (reply["output"]["value"], reply["notes"]) == ("NaN", [])


def test_forward_mode_has_no_note_on_an_input_that_stands_still():
    program = "x = 2; w = 0; unused = 1; y = x * x + relu(w)"
    assert differentiated(program, mode="forward")["notes"] == []
    assert notes(program, "kink", mode="forward", tangents={"w": 1})


@pytest.mark.parametrize("mode", ["reverse", "effects"])
def test_a_shared_weight_does_not_hide_that_the_early_rounds_fade(mode):
    program = loop(40, "tanh(w * h + 1)", "w = 0.9; x = const(0.5)")
    [note] = notes(program, "vanishing", mode=mode)
    assert "skip" in note["message"]


def test_a_kink_behind_another_is_still_found():
    assert notes("x = 0; y = relu(relu(x))", "kink")


def test_only_the_kink_that_matters_is_named():
    program = "a = 0; b = 0; y = abs(a * a) + relu(b)"
    assert [source_of(note, program) for note in notes(program, "kink")] == ["relu(b)"]


def test_a_loop_repeats_no_note_and_many_inputs_get_few():
    assert len(notes("x = -1\nt = 0\nfor i in range(50):\n    t += log(x)", "nan")) == 1
    found = notes("a, b, c, d, f, x = 1, 2, 3, 4, 5, 6\ny = 2x", "not_reached")
    assert len(found) == 3
    assert "2 more" in found[-1]["message"]
