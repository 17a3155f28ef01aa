"""Every route refuses what is too large before it spends the memory, and runs what is not."""

import numpy as np
import pytest

from tapewalk.server.routes import ROUTES, request_model
from tests.server.errors import error_of
from tests.server.running import running_server

# The cap and the deadline are the last resort. A refusal that names them came too late.
LAST_RESORT = {"max_worker_bytes", "timeout_seconds", "train_timeout_seconds"}
AXIS = {"input": "x", "low": 0, "high": 1}
REQUIRED = {"grade": {"answers": {"x": 1}}, "surface": {"x": AXIS, "y": AXIS}}
PROGRAM_ROUTES = [route for route in ROUTES if "program" in request_model(route.job).model_fields]

TOO_LARGE = {
    "text": "x = 1 # " + "a" * 50_000,
    "brackets": "x = 1; " + "(" * 101 + "x" + ")" * 101,
    "recursion": "def f(x): return f(x)\nx = 1; f(x)",
    "constructor": "x = ones((10^5, 10^5)); sum(x)",
    "eye": "x = eye(10^5); sum(x)",
    "arange": "x = 1; sum(x * arange(10^10))",
    "random": "x = randn(10^5, 10^5); sum(x)",
    "broadcast": "x = ones(10^5); sum(x[:, None] + x)",
    "broadcast_to": "x = 1; sum(broadcast_to(x, (10^5, 10^5)))",
    "matmul": "x = ones((10^5, 1)); sum(x @ x.T)",
    "outer": "x = ones(10^5); sum(outer(x, x))",
    "einsum": "x = ones(2000); sum(einsum('i,j,k->ijk', x, x, x))",
    "diag": "x = ones(10^5); sum(diag(x))",
    "pad": "x = ones((1, 1)); sum(pad(x, 10^5))",
    "tile": "x = ones(2); sum(tile(x, 10^10))",
    "repeat": "x = ones(2); sum(repeat(x, 10^10))",
    "fft": "x = ones(2); sum(abs(fft(x, 10^10)))",
    "svd": "x = ones((10^5, 1)); sum(svd(x)[0])",
    "index": "x = ones((1, 10^5)); sum(x[zeros(10^5)])",
    "concatenate": "x = ones(10^6); sum(concatenate([x for i in range(1000)]))",
    "jacobian": "x = ones(10^5); sum(jacobian(sin)(x))",
    "format width": "x = 1; print(f'{x:>9999999999}'); 2x",
    "doubling list": "x = 1\nrow = [x]\nwhile row:\n    row = [*row, *row]",
    "doubling text": "x = 1\ns = 'ab'\nwhile s:\n    s = f'{s}{s}'",
    "integer power": "x = 1; x * 10^10^10",
    "while True": "x = 1\nwhile True:\n    x = sin(x)",
    "a range without end": "x = 1\nfor i in range(10^10):\n    x = sin(x)",
    "slices of large arrays": "x = 1; [zeros(10^6)[:2] for i in range(1000)]; 2x",
    "list of a range": "x = 1; list(range(10^10)); 2x",
    "tape bytes": "x = ones(10^6)\nfor i in range(1000):\n    x = x + 1\nsum(x)",
}


@pytest.fixture(scope="module")
def capped():
    with running_server(
        max_worker_bytes=700_000_000, train_timeout_seconds=300, timeout_seconds=300
    ) as server:
        yield server.http


def ask(http, route, program):
    fields = {"program": program} | REQUIRED.get(route.name, {})
    how = "json" if route.method == "POST" else "params"
    return http.request(route.method, f"api/v1/{route.name}", **{how: fields})


def refused_limit(response):
    error = error_of(response, code="limit")
    assert f"TAPEWALK_{error['limit'].upper()}" in error["message"]
    assert error["limit"] not in LAST_RESORT
    return error["limit"]


@pytest.mark.parametrize("kind", TOO_LARGE)
def test_every_route_refuses_before_the_memory_is_spent(capped, kind):
    limits = {r.name: refused_limit(ask(capped, r, TOO_LARGE[kind])) for r in PROGRAM_ROUTES}
    assert len(set(limits.values())) == 1, limits


@pytest.mark.parametrize(
    ("route", "fields"),
    [
        ("grad", {"program": "a = ones(600000); b = ones(600000); sum(a * b)"}),
        ("trace", {"program": "a = ones(600000); b = ones(600000); sum(a * b)"}),
        ("trace", {"program": "x = 1\nfor i in range(5001):\n    x = sin(x)"}),
        ("trace", {"program": "x = ones(10^5); sum([x[i] for i in range(2000)])"}),
        ("grad", {"program": "x = ones((900000" + ", 1" * 20 + ")); sum(x)"}),
        ("jacobian", {"program": "x = ones(10^5); sin(x)"}),
        ("hessian", {"program": "x = ones(10^5); sum(sin(x))"}),
        ("train", {"program": "x = 1; x^2", "steps": 10_001}),
    ],
)
def test_a_route_s_own_limit(capped, route, fields):
    assert refused_limit(capped.post(f"api/v1/{route}", json=fields))


def test_an_endless_loop_is_stopped_by_its_budget_with_its_line(capped):
    response = capped.post("api/v1/grad", json={"program": "x = 1\nwhile 1 < 2:\n    pass"})
    assert refused_limit(response) == "max_statements"
    assert response.json()["error"]["span"]["line"] == 2


@pytest.mark.parametrize("mode", ["reverse", "effects"])
@pytest.mark.parametrize(
    ("program", "gradient"),
    [
        ("x = 1; y = " + " + ".join(["x"] * 900), 900),
        ("def f(x, n):\n    return x + f(x, n - 1) if n else x\nx = 1; f(x, 199)", 200),
        (
            "def f(x, n):\n    return sum(x + f(x, n - 1) for i in range(1)) if n else x\n"
            "x = 1; f(x, 99)",
            100,
        ),
        ("x = 1; y = " + "(x + " * 100 + "x" + ")" * 100, 101),
    ],
    ids=["900 terms", "200 calls", "calls in generators", "100 brackets"],
)
def test_deep_programs_within_the_limits_run(capped, program, gradient, mode):
    reply = capped.post("api/v1/grad", json={"program": program, "mode": mode}).json()
    assert reply["gradients"] == {"x": gradient}


def test_a_loop_of_20000_steps_runs(capped):
    program = "x = 1\nh = x\nfor i in range(20000):\n    h = h * 1.0001 + 0.001"
    reply = capped.post("api/v1/grad", json={"program": program}).json()
    assert reply["gradients"]["x"] == pytest.approx(1.0001**20000)


def test_a_784_128_10_network_runs(capped):
    program = (
        "X = const(randn(64, 784)); A = randn(784, 128); B = randn(128, 10)\nsum(relu(X @ A) @ B)"
    )
    random = np.random.RandomState(0)
    x, a, b = random.randn(64, 784), random.randn(784, 128), random.randn(128, 10)
    gradients = capped.post("api/v1/grad", json={"program": program}).json()["gradients"]
    np.testing.assert_allclose(gradients["A"], x.T @ ((x @ a > 0) * b.sum(1)), atol=1e-9)


def test_training_frees_each_step_s_tape_though_a_function_refers_to_it(capped):
    program = "def f(x): return sum(x + zeros(10^6))\nx = 1; f(x)"
    reply = capped.post("api/v1/train", json={"program": program, "steps": 50, "lr": 1}).json()
    assert reply["inputs"] == {"x": 1 - 50 * 10**6}
