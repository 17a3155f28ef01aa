"""The programs that exports are tried on: the gallery, the cases, and some of their own."""

from dataclasses import replace

from tapewalk.jobs.examples import examples
from tapewalk.jobs.export import ExportRequest
from tapewalk.jobs.options import options_for
from tapewalk.jobs.sources import read
from tests.asking import PATIENT, ask
from tests.cases import stored

_KEPT = ("backward_pass", "inputs", "output", "seed")  # an export is of the correct backward pass

AWKWARD_NAMES = """
np = 2; torch = 3; jax = 0.5; jnp = 1.5; math = 0.3; functional = 0.7; float = 1.1; complex = 0.2
θ = [1, 2]; 变量 = 4; value_and_grads = 5; forward = 0.1; value = 0.4; gradients = 0.6; __debug = 1
params = [param(1.5), param([1, 2])]
table = {"class": param(0.1), "a b\\n'\\"": param(0.2), "a-b": param(0.3), "1": param(0.4)}
params_0 = 7; h_2 = 3; grad_h = 2; v30 = 1; t1 = 0.5; peak = 2; with_rule = 0.9
h = np * torch + jax * jnp + math * functional + float * complex + __debug
h = h * h_2 + grad_h * v30 + t1 * forward + value * gradients + with_rule
h = h * params[0] + params_0 * 变量 + value_and_grads
softmax = softmax(θ * params[1] / peak)
sigmoid = silu(softmax) * sigmoid(h / 1000) * erf(peak)
y = sum(sigmoid) + h * table["class"] + sum(table.values())
"""
CUSTOM = """
@op
def sum(a, b):
    return a * sigmoid(b) + [1, 2]

@sum.vjp
def back(g, a, b):
    sign = (b > 0) * 1.0 - (b <= 0)
    return g * 7 * sign, 0

@op
def twice(x):
    return sum(x, x) * 2, x ** -1

@twice.jvp
def ahead(dx, x):
    return cumsum(dx) * 2, -dx / x ** 2

a = 2
b = [1, -3]
p, q = twice(sum(a, b) * b)
y = p * q
"""
OWN = {
    "awkward names": {"program": AWKWARD_NAMES},
    "operations of the program's own": {"program": CUSTOM},
    "a seed": {"program": "x = [1, 2]\ny = x * x", "seed": [3, -1]},
    "a complex seed": {"program": "x = 2\nz = 1+2j\ny = x * z * z", "seed": {"re": 1, "im": 2}},
    "a complex output": {"program": "z = [3+4j, -1j]\ny = exp(z) * conj(z)"},
    "unreached inputs": {"program": "x = 1; u = 2; s = 3\ny = x * stop_gradient(s)"},
    "no input": {"program": "c = const(2)\ny = c * 3"},
    "a bare input": {"program": "x = [1, 2]"},
    "no_grad": {"program": "x = 2\nwith no_grad():\n    k = x * x\ny = k * x"},
    "a mask": {"program": "x = [-1, 2]\ny = sum(where(x > 0, x ** 2, 0) + (x < 0) * x)"},
    "division by zero": {"program": "x = 2; z = -1\ny = x / 0 + z ** 0.5"},
    "brackets": {"program": "x = 2; z = 3\ny = (-2) ** 2 * x - (z - x) / (x * z) + (-x) ** 2 ** 1"},
    "argmax": {"program": "x = [1, 5, 2]\ni = argmax(x)\ny = sum(x) * reciprocal(i + i) * i ** -1"},
    "a third derivative": {"program": "x = 0.7\ny = tanh(x) * x\ngrad(grad(y, x), x)"},
    "a hessian": {"program": "x = [1, 2]\nH = hessian(lambda v: v[0] * prod(v))(x)\nsum(H * H)"},
    "training": {
        "program": "w = param(3)\nfor i in range(3):\n    loss = w * w\n    loss.backward()\n"
        "    with no_grad():\n        w -= 0.1 * w.grad\n    w.grad = None"
    },
    "an input updated in place": {
        "program": "w = param(2)\na = w * w\nwith no_grad():\n    w -= 1\ny = a * w"
    },
    "a random operation": {
        "program": "@op\ndef f(x):\n    return x * rand(2)\n@f.vjp\ndef b(g, x):\n"
        "    return g * rand(2)\nx = [1, 2]\ny = f(x) * x"
    },
    "an operation that reads a changing name": {
        "program": "k = const(2)\n@op\ndef f(x):\n    return x * k\n@f.vjp\ndef b(g, x):\n"
        "    return g * k\nx = 1\ny = f(x)\nk = 5\nz = y * k"
    },
    "an operation that looks at its numbers": {
        "program": "@op\ndef f(x, n):\n    r = zeros(n)\n    for i in range(n):\n"
        "        r[i] = x[argmax(x)] if x[i] > 0 else x[i].item()\n    return r\n"
        "@f.vjp\ndef b(g, x, n):\n    m = ~((x > 0) | (x < -5))\n"
        "    return where(m, g, 0) + m * g, None\nx = [1.5, -2]\ny = f(x, 2) * x"
    },
    "a deep body": {
        "program": "@op\ndef f(x):\n    for i in range(1500):\n        x = sin(x)\n    return x\n"
        "@f.vjp\ndef b(g, x):\n    return g\nx = 1\ny = f(x)"
    },
}


def _request(program, fields):
    return {"program": program, **{name: fields[name] for name in _KEPT if name in fields}}


GALLERY = {e["id"]: _request(e["program"], e["request"]) for e in examples(None)}
CASES = {
    case["id"]: _request(case["program"], case.get("request", {}))
    for case in stored.CASES
    if "error" not in case and case.get("request", {}).get("mode") != "evaluate"
}


def exported(format, limits=PATIENT, **request):
    return ask("export", limits=limits, format=format, **request)["text"]


def run_of(**request):
    options = replace(options_for(ExportRequest(**request), PATIENT), record=True)
    return read(request["program"], PATIENT).run(options)
