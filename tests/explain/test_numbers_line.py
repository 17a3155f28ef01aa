"""The line of numbers, read as it is written and worked out with NumPy, gives the step's answer.

A missing bracket or sign in the text would give another number.
"""

import ast
import math
import re

import numpy as np
import pytest

from tapewalk.jobs.ops import ops
from tests.asking import array, traced


def softmax(x, axis=None):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


WORDS = vars(np) | vars(np.fft) | {name: getattr(np.linalg, name) for name in ("inv", "solve")}
WORDS |= {
    "softmax": softmax,
    "ones": lambda *shape: np.ones(shape),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "layer_norm": lambda x: (x - x.mean()) / np.sqrt(x.var() + 1e-5),
    "onehot": lambda labels: np.eye(3)[labels],
    "cofactors": lambda a: np.linalg.det(a) * np.linalg.inv(a).T,
    "product_of_others": lambda x: x.prod() / x,
    "sym": lambda a: (a + a.T) / 2,
    "lower_half": lambda a: np.tril(a) - np.diag(np.diag(a)) / 2,
    "I": np.eye(2),
    "Φ": lambda x: (1 + math.erf(x / math.sqrt(2))) / 2,
    "φ": lambda x: math.exp(-x * x / 2) / math.sqrt(2 * math.pi),
}
IN_PYTHON = {"−": "-", "·": "*", "⊙": "*", "²": "**2", "^": "**", "ᵀ": ".T", "√π": "sqrt(pi)"}
IN_PYTHON |= {"ln 10": "log(10)", "ln 2": "log(2)", " = ": " == "}
# Their lines hold a word that NumPy lacks or spells otherwise, or an array too large to write out.
NOT_NUMPY = {"broadcast_to", "sum_to", "squeeze", "tile", "repeat", "cumprod", "sort", "stack"}
NOT_NUMPY |= {"concatenate", "conv1d", "conv2d", "max_pool2d", "eigh", "svd", "qr", "irfft"}
EXAMPLES = {
    op["name"]: op["example"] for op in ops() if op["rules"] and op["name"] not in NOT_NUMPY
}


class OnArrays(ast.NodeTransformer):
    def visit_List(self, node):
        return self._call("array", node)

    def visit_IfExp(self, node):
        return self._call("where", *map(self.visit, [node.test, node.body, node.orelse]))

    def visit_BoolOp(self, node):
        name = "logical_and" if isinstance(node.op, ast.And) else "logical_or"
        return self._call(name, *map(self.visit, node.values))

    def _call(self, name, *args):
        return ast.Call(ast.Name(name), list(args), [])


def worked_out(text):
    text = re.sub(r"\|([^|]*)\|", r"abs(\1)", text)
    for written, python in IN_PYTHON.items():
        text = text.replace(written, python)
    return eval(ast.unparse(OnArrays().visit(ast.parse(text))), WORDS)


def uneven(shape):
    return (np.arange(math.prod(shape)) * 0.75 - 1.5).reshape(shape).tolist()


def lines_and_answers(program):
    plain = traced(program)
    if plain["output"]["value"] == "NaN":
        return
    for step in traced(program, seed=uneven(plain["output"]["shape"]))["steps"]:
        if "rule" in step:
            yield step["rule"]["numbers"]["text"], step.get("unsummed", step["contribution"])
    tangents = {name: uneven(np.shape(g)) for name, g in plain["gradients"].items()}
    moved = traced(program, mode="forward", tangents=tangents)
    for step, node in zip(moved["steps"], moved["nodes"], strict=True):
        if "rule" in step:
            yield step["rule"]["numbers"]["text"], node["tangent"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_numbers_give_the_answer(name):
    example = EXAMPLES[name]
    lines = [*lines_and_answers(example), *lines_and_answers(example.replace("0.6", "-0.6"))]
    assert lines
    for text, answer in lines:
        if "NaN" not in str(answer):
            np.testing.assert_allclose(worked_out(text), array(answer), 3e-3, 2e-3, err_msg=text)
