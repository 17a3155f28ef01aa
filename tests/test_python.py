"""`import tapewalk`, as a Python user meets it."""

import collections
import copy
import functools
import math
import subprocess
import sys
from importlib.resources import files
from xml.etree import ElementTree

import numpy as np
import pytest

import tapewalk
import tapewalk.numpy as tnp
from tapewalk import Family, TapewalkError, grad, hessian, jvp, trace, vjp
from tapewalk.ops import FUNCTIONS
from tests.ops.derivatives import check_derivatives

X = np.array([1.0, 2.0])


def test_no_web_stack_is_loaded_even_to_draw():
    script = (
        "import sys, tapewalk, tapewalk.numpy as np\n"
        "assert 'pygraphviz' not in sys.modules\n"
        "run = tapewalk.trace(np.sin, 1.0)\n"
        "run.steps, run.svg()\n"
        "print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "pygraphviz" in loaded
    assert not loaded & {"fastapi", "starlette", "uvicorn", "pydantic", "pydantic_core"}


def test_the_package_is_marked_as_typed():
    assert files(tapewalk).joinpath("py.typed").is_file()


def test_every_operation_is_where_numpy_would_keep_it():
    for name, function in FUNCTIONS.items():
        module = {"linalg": tnp.linalg, "fft": tnp.fft}.get(function.family, tnp)
        assert getattr(module, name) is function.call
        assert name in dir(module)
    assert (tnp.pi, tnp.zeros, tnp.fft.fftfreq) == (np.pi, np.zeros, np.fft.fftfreq)
    assert not hasattr(tnp, "sine")


@pytest.mark.parametrize("xp", [np, tnp])
def test_numpys_own_functions_reach_the_operations(xp):
    def f(x):
        matrix = xp.diag(x) + xp.zeros_like(x)
        picked = xp.where(np.array([0.0, 3.0]) < x, x, 0) + X[xp.argmax(x)]
        return xp.linalg.det(matrix) + xp.sum(xp.sin(x) + picked) + xp.amax(X * x)

    np.testing.assert_allclose(grad(f)(X), np.array([2 + 1, 1 + 2]) + np.cos(X))


def test_constructors_keep_the_gradients_of_their_elements():
    def f(x):
        row = tnp.setitem(tnp.zeros(2), 1, x * x)
        return tnp.sum(tnp.array([[x, 1], [2, 3 * x]]) + tnp.full(2, x) + tnp.asarray(row))

    assert grad(f)(5.0) == 4 + 4 + 2 * 10


def assign(x):
    x[0] = 1


def add_in_place(x):
    total = np.zeros(2)
    total += x


def fill_in_place(x):
    np.zeros(2)[:] = x


@pytest.mark.parametrize(
    "f",
    [
        *(assign, add_in_place, fill_in_place, np.sinc, tnp.exp2, np.add.reduce, np.linalg.pinv),
        lambda x: math.sin(x[0]),
        lambda x: np.array([x[0], x[1]]),
        lambda x: np.hstack([x, x]),
    ],
)
def test_a_gradient_is_never_lost_in_silence(f):
    with pytest.raises(TapewalkError) as caught:
        vjp(f, X, 1.0)
    assert caught.value.hint


def test_gradients_are_the_callers_to_change():
    a, b = grad(lambda a, b: tnp.sum(a + b), (0, 1))(X, X)
    a *= 3
    assert (a.tolist(), b.tolist()) == ([3, 3], [1, 1])
    u = np.ones(2)
    assert not np.shares_memory(vjp(lambda x: x + 1, X, u)[1], u)
    assert not np.shares_memory(jvp(lambda x: x + 1, X, u)[1], u)


def test_branches_loops_and_printing_work_on_values():
    def f(x):
        assert f"{x:.1f}" == "3.0"
        while x < 50:
            x = x * x
        return x

    assert grad(f)(3) == 4 * 3**3


def test_pythons_own_functions_work_on_values():
    def f(x):
        return max(x) + sum(copy.deepcopy(x)) + round(x[0], 1) + int(x[1]) * x[0]

    assert grad(f)(X).tolist() == [3, 2]


def test_a_named_tuple_keeps_its_names():
    point = collections.namedtuple("Point", "x y")
    assert grad(lambda p: p.x * p.y)(point(2, 3)).x == 3
    assert jvp(tnp.linalg.slogdet, np.eye(2), np.eye(2))[1].logabsdet == 2


def texts(svg):
    return {"".join(node.itertext()) for node in ElementTree.fromstring(svg).iter()}


def test_a_trace_names_its_nodes_after_the_functions_variables():
    def f(params, unused, *rest, scale):
        hidden = params["w"] * rest[0]
        unused = hidden * scale
        return unused + params["w"]

    run = trace(f, {"w": 2}, 1, 5, scale=10)
    assert run.value == 102
    assert run.gradients == {"params['w']": 51, "unused": None, "rest[0]": 20}
    drawn = " ".join(texts(run._repr_svg_()))
    assert all(name in drawn for name in ("hidden", "unused₂", "out", "51"))
    assert any(step.startswith("unused#2 = ") for step in run.steps)


def test_a_trace_draws_each_of_its_steps():
    run = trace(lambda x: 3 * x + x**2, 2)
    drawings = [run.svg(step) for step in range(len(run.steps))]
    assert len(set(drawings)) == len(run.steps) == 6 + 1 + 4  # nodes, the seed, edges
    assert run.svg(-1) == drawings[-1]
    with pytest.raises(IndexError):
        run.svg(len(run.steps))


@pytest.mark.parametrize(
    ("f", "gradient"),
    [
        (lambda x: x, [1, 1]),
        (lambda x: 7, None),
        (lambda x: [x[0], x[0] * x[1]], [3, 1]),
        (np.square, [2, 4]),
        (functools.partial(tnp.multiply, 3), [3, 3]),
        (grad(lambda x: tnp.sum(x**3)), [6, 12]),
    ],
)
def test_any_callable_and_any_output_can_be_traced(f, gradient):
    run = trace(f, X)
    np.testing.assert_equal(list(run.gradients.values()), [gradient])
    assert run.steps and texts(run.svg())


def test_a_family_from_outside_gets_both_modes_at_every_order():
    family = Family("outside")
    pushed = family.general(
        "pushed",
        np.outer,
        jvp=[lambda d, y, a, b: tnp.outer(d, b), lambda d, y, a, b: tnp.outer(a, d)],
    )
    pulled = family.general(
        "pulled", lambda x, n: np.sum(x**n), vjp=[lambda g, y, x, n: g * n * x ** (n - 1)]
    )

    def f(x):
        return pulled(pushed(x, tnp.sin(x)), n=3)

    check_derivatives(f, X, np.random.default_rng(0), order=3)
    assert "pulled" in " ".join(trace(f, X).steps)


def test_a_family_from_outside_reports_missing_and_doubled_rules():
    family = Family("outside")
    sinc = family.general("sinc", np.sinc)
    assert sinc(0) == 1
    for derivative in (grad, hessian, lambda f: lambda x: trace(f, x)):
        with pytest.raises(TapewalkError, match="not registered") as caught:
            derivative(sinc)(0.5)
        assert caught.value.code == "missing_rule"
    with pytest.raises(TapewalkError) as caught:
        family.general("sinc", np.sinc)
    assert caught.value.code == "duplicate_rule"
