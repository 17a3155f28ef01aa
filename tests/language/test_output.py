import pytest

from tests.language.running import failure, gradients, ran, value


@pytest.mark.parametrize(
    ("program", "name", "expected"),
    [
        ("x = 3; y = x * x", "y", 9),
        ("x = 3; x * x", "out", 9),
        ("x = 3; y = x * x; print(x); 'a remark'; import math", "y", 9),
        ("x = 3; y = x * x; f = lambda t: t; title = 'a'; seen = []; seen.append(x)", "y", 9),
        ("x = 3\nfor i in range(2): y = x * i", "y", 3),
        ("x = 3\nif x > 0: y = 2 * x\nelse: y = x", "y", 6),
        ("x = 3; y = x * x; y.backward(); z = 2 * y", "y", 9),
        ("x = 3; y = x * x; z = y; y.backward()", "y", 9),
        ("x = 3; print(x * x)", "out", 9),
        ("x = 3; print(f'y is {x * x:.2f}')", "out", 9),
        ("def main():\n  print(4)\nif __name__ == '__main__':\n  main()", "out", 4),
        ("x = 3; print('y is ' + str(x * x))", "out", 9),
        ("x = [3, 4]; k = 1; print(2 * x[k])", "out", 8),
        ("ps = [param(3), param(4)]; print(ps[0] * ps[1])", "out", 12),
        ("p = {'w': 3, 'b': 4}; print(p['w'] * p['b'])", "out", 12),
        ("x = 3; cache = {}; cache['y'] = x * x", "out", 9),
        ("x = 3; cache = {'y': x}; cache['y'] *= x", "out", 9),
        ("x = 3", "x", 3),
        ("x = 3; y = [x, 2 * x]", "y", [3, 6]),
        ("x = 3; v, t = jvp(lambda a: a * a, x, 1)", "t", 6),
        ("x = [1, 2]; x[0] = 5", "x", [5, 2]),
        ("x = 3; y = x * x; both = {'x': x, 'y': y}", "y", 9),
    ],
)
def test_which_value_is_the_output(program, name, expected):
    assert (ran(program).output_name, value(program)) == (name, expected)


def test_the_request_names_the_output():
    assert gradients("x = 3; h = x * x; h = 2 * h; y = h * h", output="h") == {"x": 12}
    assert "`loss`" in failure("x = 1; loss = x", output="los").hint


def test_an_array_is_seeded_with_ones_and_says_so():
    assert [note["code"] for note in ran("x = [1, 2]; x * x").notes] == ["seed"]
    assert not ran("x = [1, 2]; x * x", seed=[1, 0]).notes
    assert gradients("x = [1, 2]; y = x * x; y.backward([0, 1])") == {"x": [0, 4]}
    assert failure("x = [1, 2]; x * x", seed=[1, 2, 3]).code == "shape"


@pytest.mark.parametrize("mode", ["reverse", "effects"])
@pytest.mark.parametrize(
    "use", ["1", "stop_gradient(u)", "(u > 0)", "argmax([u, 0.5])", "u.item()", "u.data"]
)
def test_not_reached_is_not_zero(use, mode):
    assert gradients(f"x = 2; u = 1.5; y = x * {use}", mode=mode)["u"] is None
    assert gradients("x = 2; u = 1.5; y = x + 0 * u", mode=mode)["u"] == 0


@pytest.mark.parametrize("mode", ["reverse", "forward", "effects"])
@pytest.mark.parametrize("program", ["2 + 3", "x = 1; y = const(5)", "x = 5; y = x.detach()"])
def test_an_output_that_depends_on_no_input(program, mode):
    result = ran(program, mode=mode, record=True, watch=True)
    assert result.value == 5
    assert "no_param" in [note["code"] for note in result.notes]
    assert not result.flows


@pytest.mark.parametrize(
    ("program", "hint"),
    [("def f(a, b): return a * b", "f(a, b)"), ("x = [1, 2]; x.sum", ".sum()"), ("'hi'", "x = 2")],
)
def test_no_output(program, hint):
    assert hint in failure(program).hint


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("def f(t): t * t\nx = 2; y = f(x)", "`return`"),
        ("def f(t): t * t\nx = 2; h = 2 * x; y = f(h)", "`return`"),
        ("f(x) = x^2\nx = 3", "`f(x)`"),
    ],
)
def test_a_forgotten_return_or_call_gets_a_note(program, words):
    [note] = [note for note in ran(program).notes if note["code"] == "output"]
    assert words in note["message"]
