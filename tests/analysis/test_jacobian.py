import numpy as np
import pytest

from tests.asking import MODES, array, ask, codes, custom, refusal

each_mode = pytest.mark.parametrize("mode", MODES)


@each_mode
def test_the_jacobian_has_the_shape_output_plus_input(mode):
    program = "A = [[1, 2, 3], [4, 5, 6]]\nx = [7, 8, 9]\nk = 2\nunused = [1, 1]\ny = k * (A @ x)"
    reply = ask("jacobian", program, mode=mode)
    assert reply["jacobian"] == {
        "A": [[[14, 16, 18], [0, 0, 0]], [[0, 0, 0], [14, 16, 18]]],
        "x": [[2, 4, 6], [8, 10, 12]],
        "k": [50, 122],
        "unused": [[0, 0], [0, 0]],
    }
    assert reply["passes"] == {"forward": 12, "reverse": 2}
    assert reply["notes"] == []


@each_mode
def test_scalars_give_bare_numbers(mode):
    assert ask("jacobian", "x = 2\ny = x ** 3", mode=mode)["jacobian"] == {"x": 12}
    assert ask("hessian", "x = 2\ny = x ** 3", mode=mode)["hessian"] == {"x": {"x": 12}}
    assert ask("jacobian", "x = 2", mode=mode)["jacobian"] == {"x": 1}


@each_mode
def test_the_hessian_has_a_block_for_each_pair(mode):
    program = "v = [1, 2]\ns = 3\nb = 1\nunused = 0\ny = s * s * v[0] * v[1] ** 2 + b"
    reply = ask("hessian", program, mode=mode)
    assert reply["hessian"] == {
        "v": {"v": [[0, 36], [36, 18]], "s": [24, 24], "b": [0, 0], "unused": [0, 0]},
        "s": {"v": [24, 24], "s": 8, "b": 0, "unused": 0},
        "b": {"v": [0, 0], "s": 0, "b": 0, "unused": 0},
        "unused": {"v": [0, 0], "s": 0, "b": 0, "unused": 0},
    }
    assert reply["passes"] == {"forward": 5, "reverse": 5}


@each_mode
def test_the_hessian_of_logsumexp(mode):
    p = np.exp([0.5, -1, 2]) / np.exp([0.5, -1, 2]).sum()
    found = ask("hessian", "x = [0.5, -1, 2]\ny = logsumexp(x)", mode=mode)["hessian"]["x"]["x"]
    np.testing.assert_allclose(found, np.diag(p) - np.outer(p, p), rtol=1e-12)


def test_the_hessian_of_an_array_output_is_of_its_seeded_sum():
    program = "x = [1, 2]\ny = x ** 3"
    assert ask("hessian", program)["hessian"]["x"]["x"] == [[6, 0], [0, 12]]
    assert ask("hessian", program)["notes"]
    assert ask("hessian", program, seed=[0, 2])["hessian"]["x"]["x"] == [[0, 0], [0, 24]]


@each_mode
@pytest.mark.parametrize(
    ("program", "first", "second"),
    [
        ("x = 3\ny = x * x * stop_gradient(x)", 18, 6),
        ("x = 3\nwith no_grad():\n    k = x * x\ny = k * x * x", 54, 18),
        ("x = 2\ny = grad(lambda t: t ** 4)(x)", 48, 48),
        ("x = 2\nz = x ** 4\ny = grad(z, x)", 48, 48),
        (custom("x ** 3", "g * 3 * x ** 2") + "x = 2\ny = f(x)", 12, 12),
        (custom("x ** 3", "g * 3 * x ** 2", "jvp") + "x = 2\ny = f(x)", 12, 12),
    ],
)
def test_stops_inner_derivatives_and_own_rules(mode, program, first, second):
    assert ask("jacobian", program, mode=mode)["jacobian"] == {"x": first}
    assert ask("hessian", program, mode=mode)["hessian"] == {"x": {"x": second}}


@each_mode
def test_complex_values(mode):
    fourier = ask("jacobian", "x = [1, 2, 3]\ny = fft(x)", mode=mode)
    np.testing.assert_allclose(array(fourier["jacobian"]["x"]), np.fft.fft(np.eye(3)), atol=1e-12)
    assert fourier["passes"] == {"forward": 3, "reverse": 6}
    length = ask("jacobian", "z = 3+4j\ny = abs(z) ** 2", mode=mode)
    assert array(length["jacobian"]["z"]) == pytest.approx(6 + 8j)
    square = ask("jacobian", "z = 3+4j\ny = z * z", mode=mode)
    assert array(square["jacobian"]["z"]) == pytest.approx(6 - 8j) and "complex" in codes(square)


def test_a_fault_reaches_every_backward_pass():
    program = "x = [3, 1]\ny = x * x"
    for mode in ("reverse", "effects"):
        reply = ask("jacobian", program, mode=mode, fault="overwrite")
        assert reply["jacobian"]["x"] == [[3, 0], [0, 1]]
    forward = ask("jacobian", program, mode="forward", fault="overwrite")
    assert forward["jacobian"]["x"] == [[6, 0], [0, 2]] and codes(forward) == ["fault_harmless"]
    assert codes(ask("jacobian", program, mode="effects", fault="wrong_order")) == codes(forward)


@pytest.mark.parametrize("route", ["jacobian", "hessian"])
def test_refusals(route):
    program = "x = [1, 2]\ny = sum(sigmoid(x))"
    assert refusal(route, program, mode="evaluate").code == "bad_request"
    for mode in ("reverse", "forward"):
        error = refusal(route, program, rules=[], mode=mode)
        assert (error.code, error.details["mode"]) == ("missing_rule", mode)
    too_big = refusal(route, "x = ones(100000)\ny = x * x")
    assert too_big.details["limit"] == "max_reply_numbers"


def test_too_many_passes_are_refused_after_a_few_with_the_better_mode(ticks):
    program = "x = 2\ny = sin(x * const(ones(200000)))"
    error = refusal("jacobian", program)
    assert error.details["limit"] == "timeout_seconds" and "forward mode" in error.hint
    assert next(ticks) < 20
    assert len(ask("jacobian", program, mode="forward")["jacobian"]["x"]) == 200_000


def test_a_note_says_why_a_cell_off_the_diagonal_is_nan():
    reply = ask("jacobian", "x = [0, 4]\ny = sqrt(x)")
    assert reply["jacobian"]["x"] == [["Infinity", 0], ["NaN", 0.25]] and codes(reply) == ["nan"]
