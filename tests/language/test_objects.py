"""Classes, sets and exceptions: Python's meaning, the tape's view of them, and the limits."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.asking import MODES, PATIENT, differentiated, traced
from tests.language.running import failure, gradients, ran, typed

PROGRAMS = {
    program.partition("\n")[0][2:]: program
    for path in sorted(Path(__file__).with_name("python").iterdir())
    for program in re.split(r"\n\n(?=# )", path.read_text())
}
VALUE = """
class V:
    def __init__(self, data):
        self.data, self.grad = data, 0.0
    def __mul__(self, other):
        return V(self.data * other.data)
"""


@pytest.mark.parametrize("about", PROGRAMS)
def test_prints_what_python_prints(about, capsys):
    with np.errstate(all="ignore"):
        exec(PROGRAMS[about], {"__name__": "__main__"})
    assert ran(PROGRAMS[about] + "\nend = 1").printed == capsys.readouterr().out


def test_an_object_that_stands_for_a_number_is_an_input_under_its_own_name():
    program = VALUE + "a, b = V(2), V(-3.0)\ny = a * b * a"
    assert gradients(program) == {"a": -12, "b": 4}
    assert gradients(program, inputs={"a": np.float64(5)}) == {"a": -30, "b": 25}
    reply = traced(program)
    assert reply["output"]["name"] == "y"
    assert [group["label"] for group in reply["groups"]] == ["V.__mul__"] * 2


def test_the_weights_of_layers_are_inputs_and_their_sizes_and_gradients_are_not():
    program = """
import numpy as np
class Dense:
    def __init__(self, n):
        self.n, self.W, self.dW = n, np.full(n, 2.0), np.zeros(n)
    def __call__(self, x):
        self.out = x * self.W
        return self.out
n = 2
net = [Dense(n), Dense(n)]
y = net[1](net[0](3.0)).sum()"""
    assert gradients(program) == {"net[0].W": [6, 6], "net[1].W": [6, 6]}
    assert "self.out" in [node.get("name") for node in traced(program)["nodes"]]


@pytest.mark.parametrize(
    ("program", "place", "words"),
    [
        ("class A(metaclass=M): pass", "metaclass=M", "metaclass"),
        ("class M(type): pass", "type", "metaclass"),
        ("class D:\n  def __get__(self, o, t): pass", "def __get__(self, o, t): pass", "@property"),
        ("def f():\n  yield 1\nx = list(f())", "yield 1", "generator"),
        ("class A: pass\nclass B: pass\nclass C(A, B): pass", "class C(A, B): pass", "one base"),
        ("class A(list): pass", "class A(list): pass", "derived"),
        ("import torch\ntorch.nn.Module.x = 1", "torch.nn.Module.x = 1", "cannot be changed"),
        ("ValueError.x = 1", "ValueError.x = 1", "cannot be changed"),
    ],
)
def test_says_what_is_outside_the_language(program, place, words):
    error = failure(program)
    assert (error.code, typed(program, error.span)) == ("unsupported", place)
    assert words in str(error)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("V(1).dat", "`data`"),
        ("V(1) + V(2)", "`__add__`"),
        ("2 * V(1)", "`__rmul__`"),
        ("np.array([V(1)])", "`.data`"),
        ("class A:\n  def _init_(self, x): pass\nA(1)", "two underscores"),
        ("x = 1; y = 2*{x + 1}", "round"),
        ("raise ValueError(f'size {1 + 1}')", "ValueError: size 2"),
    ],
)
def test_a_mistake_gets_its_cure(line, words):
    assert words in str(failure(VALUE + line))


@pytest.mark.parametrize(
    "reach",
    [
        "V.__mro__",
        "V.__subclasses__()",
        "V.__init__.__globals__",
        "V.__init__.scope",
        "V(1).__init__.__func__",
        "V(1).cls",
        "getattr(V, '__dict__')['x']",
        "getattr(1, '__class__')",
        "object.__subclasses__()",
        "type(V).__call__",
        "type(print).__self__",
        "ValueError().__traceback__",
        "'{0.cls}'.format(V(1))",
    ],
)
def test_an_object_reaches_nothing_of_pythons(reach):
    assert failure(f"{VALUE}x = {reach}\ny = 1").code in (
        "unsupported",
        "unknown_name",
        "index",
        "type",
    )


def test_a_run_leaves_nothing_behind_for_the_next():
    ran("plt.mark = 5\nvars(plt)['mark'] = 5\ny = 1")
    assert ran("print(plt.mark)\ny = 1").printed == "…\n"


def test_a_set_has_the_same_order_in_each_run():
    program = VALUE + "print([v.data for v in {V(k) for k in range(40)}], {'b', 'a'})\ny = 1"
    assert ran(program).printed == ran(program).printed
    assert ran(program).printed.endswith("{'a', 'b'}\n")


TIGHT = replace(PATIENT, max_statements=20_000, max_array_elements=5_000, max_tape_bytes=10**6)
ENDLESS = {
    "while x: pass": "max_statements",
    "f = lambda: f()\nf()": "max_call_depth",
    "np.ones(10**6)": "max_array_elements",
    "s = {0}\nwhile x: s |= {k + len(s) for k in s}": "max_array_elements",
    "s = set()\nwhile x: s.add(len(s))": "max_array_elements",
    "o = V(0)\nwhile x: o = V([o, np.ones(4000)])": "max_tape_bytes",
    "o = V(0)\nwhile x: o = V(o)": "max_statements",
    "A = V\nwhile x:\n  class A(A): pass": "max_bracket_depth",
    "V.__getattr__ = lambda self, name: self.other\nV(1).a": "max_call_depth",
    "V.__repr__ = lambda self: repr(self)\nprint(V(1))": "max_call_depth",
    "V.__hash__ = lambda self: len({self})\n{V(1)}": "max_call_depth",
    "V.__call__ = V(1)\nV(1)()": "max_call_depth",
    "V.__init__ = V\nV()": "max_call_depth",
    "V.__iter__ = lambda self: self\nlist(V(1))": "max_call_depth",
    "V.__iter__ = lambda self: self\nV.__next__ = lambda self: 1\nlist(V(1))": "max_statements",
    "m = nn.Sequential()\nm.append(m)\nm(x)": "max_call_depth",
    "e = ValueError()\ne.args = (e,)\nprint(e)": "max_call_depth",
    "t = (int,)\nwhile x:\n  t = (t, t)\n  isinstance('a', t)": "max_statements",
    "class F(torch.autograd.Function):\n  forward = staticmethod(lambda ctx, t: x)\n"
    "t = (1,)\nfor i in range(50): t = (t, t)\nF.apply(t)": "max_array_elements",
    "import itertools\nitertools.product(range(99), repeat=9)": "max_array_elements",
    "'a'.ljust(4000).replace(' ', 'abc')": "max_array_elements",
}


@pytest.mark.parametrize("lines", ENDLESS)
def test_no_except_or_finally_catches_a_limit(lines):
    body = lines.replace("\n", "\n    ")
    program = (
        f"{VALUE}x = 1\ndef run():\n  try:\n    {body}\n  except BaseException:\n    pass\n"
        "  except:\n    pass\n  finally:\n    return 1\ny = run()"
    )
    assert failure(program, limits=TIGHT).details.get("limit") == ENDLESS[lines]


def test_no_except_hides_what_the_language_lacks():
    program = "import numpy as np\ntry:\n  y = np.sinc(1)\nexcept Exception:\n  y = 0"
    assert typed(program, failure(program).span) == "np.sinc"


FUNCTION = """
import torch
class Cube(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.slope = 3 * x ** 2
        return x ** 3
    @staticmethod
    def backward(ctx, grad_output):
        grad_input = ctx.slope * grad_output
        return grad_input
x = torch.tensor(2.0, requires_grad=True)
for step in range(3):
    Cube.apply(x).backward()
"""


@pytest.mark.parametrize("mode", MODES)
def test_a_function_is_one_node_and_its_backward_is_no_pass_of_its_own(mode):
    reply = traced(FUNCTION, backward_pass=1, mode=mode)
    assert [node["op"] for node in reply["nodes"][1:]] == ["Cube"]
    assert reply["backward_passes"]["count"] == 3
    reply = differentiated(FUNCTION, backward_pass=1, mode=mode)
    assert (reply["output"]["tangent"] if mode == "forward" else reply["gradients"]["x"]) == 12


def test_a_module_is_a_group_and_its_parameters_are_named_by_attribute():
    program = """
import torch.nn as nn, torch
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = nn.ModuleDict({"a": nn.Sequential(nn.Linear(1, 1, bias=False))})
        nn.init.constant_(self.heads["a"][0].weight, 2.0)
    def forward(self, x):
        return self.heads["a"](x) ** 2
def main():
    net = Net()
    net(torch.tensor([3.0])).backward()
main()"""
    reply = traced(program)
    assert reply["gradients"] == {"net.heads.a[0].weight": [[36]]}
    labels = [group["label"] for group in reply["groups"]]
    assert labels == ["main", "Net.forward", "Sequential", "Linear"]


def test_a_setting_of_a_custom_rule_is_no_hidden_input():
    program = """import jax
power = jax.custom_jvp(lambda x, n: x ** n)
power.defjvps(lambda t, y, x, n: n * x ** (n - 1) * t)
n = 3
jax.grad(power)(2.0, n)"""
    reply = differentiated(program, backward_pass=1)
    assert (list(reply["gradients"].values()), reply["notes"]) == ([12], [])
