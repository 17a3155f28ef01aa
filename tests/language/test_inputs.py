import numpy as np
import pytest

from tests.language.running import failure, gradients, ran, typed, value

INPUTS = {
    "x = -1/3; y = x": ["x"],
    "W = randn(2, 3) * 0.5; sum(W)": ["W"],
    "a, b = 2, 3; a * b": ["a", "b"],
    "a, b = randn(2); a * b": ["a", "b"],
    "a = b = 2; a * b": ["a", "b"],
    "a = b = ones(2); a @ b": ["a", "b"],
    "a = b = param(2); a * b": ["a"],
    "x = 2; x = 3; x * x": ["x"],
    "x: float = 2; x * x": ["x"],
    "x = sqrt(2) + pi; y = x * x": ["x"],
    "x = [sqrt(2), 1]; sum(x)": ["x"],
    "x = [0.1 * i for i in range(3)]; sum(x)": ["x"],
    "x = 2; y = 2 * x; z = y": ["x"],
    "def f(): return 2\nx = f(); y = 3; x * y": ["y"],
    "for i in range(2): x = 2\ny = 3; x * y": ["y"],
    "for i in range(2): pass\nk = i * 2; y = 3; k * y": ["y"],
    "x = 1; c = where(x > 0, 1, 2); x * c": ["x"],
    "x = 1; c = ones(2) if x > 0 else zeros(2); sum(x * c)": ["x"],
    "x = 1.5; c = x.item() * ones(2); sum(x * c)": ["x"],
    "if True:\n  x = 2\nx * x": ["x"],
    # Counts and shapes
    "n = 3; W = randn(n, n); sum(W)": ["W"],
    "n = 3; m = n + 1; W = randn(m); sum(W)": ["W"],
    "sizes = [2, 3]; W = ones((sizes[0], sizes[1])); sum(W)": ["W"],
    "shape = (2, 3); W = ones(shape); sum(W)": ["W"],
    "X = ones((2, 3)); N, D = X.shape; W = ones(D); sum(X @ W) / N": ["X", "W"],
    "X = ones((2, 3)); W = zeros_like(X); sum(X * W)": ["X", "W"],
    "x = [1, 2]; n = len(x); sum(x) / n": ["x"],
    "n = len([1, 2]); x = 1; x * n": ["x"],
    "x = [1, 2]; k = 1; x[k]": ["x"],
    "x = [[1, 2]]; a = 1; sum(x, a)": ["x"],
    "z = [[1.5, 2]]; labels = [1]; cross_entropy(z, labels)": ["z"],
    "def f(x, n):\n  for i in range(n): x = x * x\n  return x\nn = 2; x = 2; f(x, n)": ["x"],
    "x = [1, 2]; n = 2; sum(x[:n]) / n": ["x", "n"],
    "x = [1, 2]; c = [5, 6]; c[argmax(x)]": ["x", "c"],
    "ns = [2, 3, 1]; W = [ones((a, b)) for a, b in zip(ns, ns[1:])]; W[0] @ W[1]": ["W[0]", "W[1]"],
    "ns = (2, 1); b = [zeros(n) for n in ns]; sum(b[0] + b[1])": ["b[0]", "b[1]"],
    "ns = (2, 1); b = [ones(n) * n for n in ns]; x = 1; x * sum(b[0])": ["x"],
    "X = [[1, 2]]; w = ones(len(X[0])); X @ w": ["X", "w"],
    "k = 1; A = diag([1, 2], k); sum(A)": ["A"],
    "k = 0; x = ones((2, 2)).sum(k); sum(x)": ["x"],
    "k = 0; x = stack([ones(2), ones(2)], k); sum(x)": ["x"],
    "s = 7; x = np.random.RandomState(s).randn(2); sum(x)": ["x"],
    "x = [1, 2]; scale = sqrt(len(x)); sum(x) / scale": ["x"],
    "x = [1, 2]; n = np.prod(x.shape); sum(x) / n": ["x"],
    # Never inputs
    "on = True; s = 'a'; t = (1, 2); no = None; e = []; m = [True]; x = 1; x * x": ["x"],
    "m = arange(3) > 1; x = ones(3); sum(x * m)": ["x"],
    # Lists
    "ps = [ones(2), zeros(3)]; sum(ps[0]) + sum(ps[1])": ["ps[0]", "ps[1]"],
    "ps = [randn() for _ in range(2)]; ps[0] * ps[1]": ["ps[0]", "ps[1]"],
    "ps = [Value(1), Value(2)]; ps[0] * ps[1]": ["ps[0]", "ps[1]"],
    "ps = [(ones(2), ones(1))]; sum(ps[0][0])": ["ps[0][0]", "ps[0][1]"],
    "p = {'w': 2, 'b': ones(2)}; p['w'] * sum(p['b'])": ["p['w']", "p['b']"],
    "ps = []\nfor i in range(2): ps.append(param(i))\nps[0] * ps[1]": ["ps[0]", "ps[1]"],
    "p = {}; p['w'] = param(2); p['w'] ** 2": ["p['w']"],
    # Running totals and arrays that are filled
    "x = 2; t = 0\nfor i in range(2): t += x": ["x"],
    "x = 2; t = 0.0\nfor i in range(2): t = t + x + 1": ["x"],
    "x = 2; t = 0\nfor i in range(2): t -= x": ["x"],
    "x = 2; t = 1\nfor i in range(2): t = t * x": ["x"],
    "x = 2; t = 1\nfor i in range(2): t = t * t * x": ["x", "t"],
    "x = 2; t = 0; t += x": ["x", "t"],
    "x = 2; t = 2\nfor i in range(2): t += x": ["x", "t"],
    "x = 2; t = 0; u = t * x\nfor i in range(2): t += x": ["x", "t"],
    "t = 1\nfor i in range(2): t *= 3": ["t"],
    "n = 2; t = 1\nfor i in range(n): t *= 3": ["t"],
    "x = 2; out = zeros(2)\nfor i in range(len(out)): out[i] = x\nsum(out)": ["x"],
    "x = 2; b = zeros(2); y = sum(b) * x; b[0] = 1; y": ["x", "b"],
    "x = 2; s = t = 0\nfor i in range(2): s += x; t += x\ns * t": ["x"],
    "x = 2; a = zeros(2); a[0], a[1] = x, x * x; sum(a)": ["x"],
    "x = 2; a, b = zeros(2), zeros(2); a[0] = b[1] = x; a @ b": ["x"],
    "x = 2; a = zeros(2); print(a); a[0] = x; sum(a)": ["x"],
    "x = 2; a = zeros(4).reshape(2, 2); a[0, 0] = x; sum(a)": ["x"],
    "x = 2; a = zeros(3)\nfor i in (1, 2): v = x * a[i - 1]; a[i] = a[i - 1] + v\nsum(a)": ["x"],
    "x = 2; w = zeros(2)\nfor i in (0, 1): y = sum(w) * x; w[i] = w[i] - 1\ny": ["x", "w"],
    # Marks
    "w = param(2); x = 3; w * x": ["w"],
    "w = 2; c = const(3); w * c": ["w"],
    "x = 2; x = param(x); x * x": ["x"],
    "x = 2; h = param(x * x); h * x": ["h"],
    "def layer(): return param(ones(2))\nW = layer(); V = layer(); W @ V": ["W", "V"],
    "x = array([1.0]); c = array([2.0], requires_grad=False); x @ c": ["x"],
    "x = array([1.0]); c = array([2.0]); x.requires_grad_(); x @ c": ["x"],
    "x = array([1.0]); c = array([2.0]); x.requires_grad = True; x @ c": ["x"],
    "def param(v): return v\nx = 2; param(x) * x": ["x"],
}


@pytest.mark.parametrize("mode", ["reverse", "forward", "effects", "evaluate"])
@pytest.mark.parametrize(("program", "names"), INPUTS.items())
def test_which_names_are_differentiated(program, names, mode):
    assert list(ran(program, mode=mode).inputs) == names


@pytest.mark.parametrize("program", INPUTS)
def test_the_inputs_can_be_sent_back(program):
    first = ran(program)
    again = ran(program, inputs={name: x.value for name, x in first.inputs.items()})
    np.testing.assert_array_equal(again.value, first.value)


def test_a_count_makes_no_node():
    tape = ran("n = 3; x = ones(4); y = x[n - 1]", record=True).tape
    assert [record.op and record.op.name for record in tape.records] == [None, "index"]


def test_a_number_that_is_also_a_count_says_so():
    inputs = ran("x = [1, 2]; n = 2; sum(x[:n]) / n").inputs
    assert {name: x.counts for name, x in inputs.items()} == {"x": False, "n": True}


def test_the_first_tangent_skips_a_count():
    program = "def f(x, n):\n  for i in range(n): x = x * x\n  return x\nn = 1; x = 3; f(x, n)"
    assert ran(program, mode="forward").tangent == 6


def test_reassigning_keeps_the_gradient_of_the_input():
    result = ran("x = 3; x = x * x; x = 2 * x", record=True)
    assert result.gradients == {"x": 12}
    assert [origin.name for origin in result.origins] == ["x", "x#2", None, "x#3"]


def test_a_list_that_grows_stays_one_input():
    program = "f = [1, 2]\nfor i in range(2): f.append(f[-1] * f[-2])\nf[-1]"  # a * b**2
    assert gradients(program) == {"f": [4, 4]}


def test_a_ragged_list_is_refused():
    assert failure("x = [[1, 2], [3]]; sum(x)").code == "shape"


class TestTheRequest:
    def test_replaces_inputs_constants_and_counts(self):
        program = "x = 1; c = const(1); n = 1; y = c\nfor i in range(n): y = y * x"
        assert gradients(program, inputs={"x": 2, "c": 5, "n": 3}) == {"x": 60}

    def test_supplies_a_name_that_a_built_in_has(self):
        assert gradients("e * mean * F", inputs={"e": 2, "mean": 3, "F": 5}) == {
            "e": 15,
            "mean": 10,
            "F": 6,
        }

    def test_supplies_a_name_that_is_read_before_it_is_assigned(self):
        assert gradients("x = x * x", inputs={"x": 3}) == {"x": 6}

    def test_supplies_class_labels(self):
        found = ran("cross_entropy(z, k)", inputs={"z": [[0.0, 0.0]], "k": [1]})
        assert list(found.gradients) == ["z"]

    def test_does_not_shift_later_draws(self):
        program = "a = randn(2); b = randn(2); b"
        expected = np.random.RandomState(0).randn(4)[2:].tolist()
        assert value(program, inputs={"a": [0, 0]}) == expected

    @pytest.mark.parametrize("name", ["z", "y", "ps[2]", "t"])
    def test_may_not_name_what_is_no_leaf(self, name):
        program = "ps = [ones(1)]; x = 1; y = (lambda t: t)(x)"
        assert failure(program, inputs={name: 1}).code == "bad_request"

    def test_may_not_give_a_tangent_to_a_constant(self):
        program = "x = 1; c = const(2); x * c"
        assert failure(program, mode="forward", tangents={"c": 1}).code == "bad_request"

    def test_may_not_name_an_unknown_family(self):
        assert "linalg" in failure("x = 1", families=["linalgebra"]).hint


def test_every_missing_name_is_listed():
    error = failure("def f(t): return t * k\nF * f(m) + [i for i in range(n)][0]")
    assert (error.code, error.details["names"]) == ("missing_input", ["k", "F", "m", "n"])


@pytest.mark.parametrize(
    ("program", "text"),
    [
        ("x = -1/3", "-1/3"),
        ("y, x = 2, [3, 4]", "[3, 4]"),
        ("x = param(2.5)", "2.5"),
        ("x = np.array([1., 2.])", "[1., 2.]"),
        ("x = array([1.], requires_grad=True)", "[1.]"),
        ("x = randn(2) * 0.5", "randn(2) * 0.5"),
    ],
)
def test_the_text_that_a_new_value_may_replace(program, text):
    assert typed(program, ran(program).inputs["x"].span) == text


def test_each_name_of_a_chained_assignment_has_its_own_gradient():
    assert gradients("a = b = 2; a * b ** 2") == {"a": 4, "b": 8}
    assert value("a = b = 2; a * b", inputs={"b": 5}) == 10
    assert [x.span for x in ran("a = b = 2; a * b").inputs.values()] == [None, None]
    assert value("a = b = []; a.append(3); b[0]") == 3


def test_a_new_number_for_an_input_is_a_new_node():
    result = ran("x = 2; x = 3; y = x * x", record=True)
    assert [origin.name for origin in result.origins] == ["x", "x#2", "y"]
    assert (result.value, result.gradients) == (9, {"x": None})


@pytest.mark.parametrize(
    ("program", "noted"),
    [
        ("n = 4; W = randn(n, n) / sqrt(n); sum(W)", True),
        ("n = 4; W = param(randn(n, n) / sqrt(n)); sum(W)", False),
        ("n = 4; x = 1; y = x + randn(n); sum(y)", False),
    ],
)
def test_weights_scaled_by_their_count_are_no_input_and_a_note_says_so(program, noted):
    assert ("not_input" in [note["code"] for note in ran(program).notes]) == noted


def test_the_first_tangent_skips_an_input_that_is_switched_off():
    program = "x = array(2.0); w = array(3.0); x.requires_grad_(False); x * w"
    assert ran(program, mode="forward").tangent == 2


def test_a_printed_dtype_needs_no_prefix():
    assert gradients("x = array([1., 2.], dtype=float32); x @ x") == {"x": [2, 4]}


def test_a_reassigned_number_can_be_marked():
    assert gradients("x = 2; x = 3; x.requires_grad_(); x * x") == {"x#2": 6}


@pytest.mark.parametrize("make", ["Value({})", "torch.tensor({}., requires_grad=True)"])
def test_lists_of_parameters_join_with_no_import(make):
    program = f"ws = [{make.format(2)}]; bs = [{make.format(3)}]; sum(p * p for p in ws + bs)"
    assert gradients(program) == {"ws[0]": 4, "bs[0]": 6}
