"""The operations, each with the formulas that its real rule gives on a small example."""

import re
from contextlib import suppress

import numpy as np

from tapewalk.errors import TapewalkError
from tapewalk.explain.excerpts import Excerpts
from tapewalk.explain.walkthrough import Walkthrough
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.ops import FAMILIES, FUNCTIONS, OpFunction
from tapewalk.runs.run import Options
from tapewalk.schema.ops import Operation
from tapewalk.schema.trace import Step

_INPUTS = {
    "x": "0.6",
    "a": "0.6",
    "b": "1.4",
    "z": "3+4j",
    "u": "[1, -2, 0.5]",
    "v": "[3, 1, 2]",
    "p": "[0.2, 0.7, 0.5]",
    "w": "[1, 2]",
    "A": "[[2, 1], [0.5, 3]]",
    "B": "[[1, -2, 0.5], [3, 1, 2]]",
    "X": "[[[1, -2, 0.5], [3, 1, 2], [0, 4, -1]]]",
    "K": "[[[[1, 2], [-1, 0.5]]]]",
    "k": "[[[1, 2], [-1, 0.5]]]",
}
# By default `core` gets numbers, `linalg` a matrix, and the rest vectors. These need otherwise.
_ARGUMENTS = {
    **dict.fromkeys(["real", "imag", "conj", "angle"], "z"),
    **dict.fromkeys(["ravel", "transpose", "trace", "tril", "triu", "fft2", "ifft2"], "A"),
    **dict.fromkeys(["leaky_relu", "elu", "gelu", "silu", "sigmoid", "softplus"], "x"),
    "where": "u > 0, u, v",
    "clip": "u, -1, 0.8",
    "arccosh": "b",
    "broadcast_to": "u, (2, 3)",
    "sum_to": "B, (3,)",
    "reshape": "B, (3, 2)",
    "squeeze": "X",
    "expand_dims": "u, 1",
    "swapaxes": "B, 0, 1",
    "roll": "u, 1",
    "tile": "w, 2",
    "repeat": "w, 2",
    "pad": "u, 1",
    "stack": "[u, v]",
    "concatenate": "[u, w]",
    "matmul": "A, B",
    "outer": "w, u",
    "conv1d": "B, k",
    "conv2d": "X, K",
    "max_pool2d": "X, 2, 1",
    "cross_entropy": "B, [0, 2]",
    "binary_cross_entropy": "p, [0, 1, 1]",
    "solve": "A, w",
    "norm": "u",
    "einsum": '"ij,jk->ik", A, B',
}
_RESULTS = {"slogdet": "s, y", "qr": "Q, y", "svd": "U, y, Vh", "eigh": "y, V"}


def ops() -> list[Operation]:
    """The operations, with their families, signatures and rules."""
    return [_describe(function) for function in FUNCTIONS.values()]


def _describe(function: OpFunction) -> Operation:
    example = _example(function)
    op = next(op for op in FAMILIES[function.family] if op.name == function.name)
    parameters = function.signature.parameters.values()
    signature = ", ".join(str(p.replace(annotation=p.empty)) for p in parameters)
    operation: Operation = {
        "name": function.name,
        "family": function.family,
        "signature": f"{function.name}({signature})",
        "example": example,
        "definition": None,
        "rules": [],
        "forward": None,
        "kinks": [kink.convention for kink in op.kinks],
    }
    with suppress(TapewalkError):  # an operation that the default example does not fit
        _add_formulas(operation)
    return operation


def _add_formulas(operation: Operation) -> None:
    source = read(operation["example"], Limits())
    result = source.run(Options(record=True, watch=True))
    walk = Walkthrough(result)
    output = result.output_node
    assert output is not None

    def of_the_output(steps: list[Step]) -> list[Step]:
        return [step for step in steps if step["node"] == output and "rule" in step]

    operation["definition"] = walk.narrator.because(output)
    for step in of_the_output(walk.steps(Excerpts())):
        rule, target = step["rule"], walk.narrator.names[step["target"]]
        operation["rules"].append(
            {**rule["formula"], "target": target, "sentence": rule["sentence"]}
        )
    tangents = {name: np.ones(input.value.shape)[()] for name, input in result.inputs.items()}
    moving = source.run(Options(mode="forward", tangents=tangents, record=True))
    for step in of_the_output(Walkthrough(moving, "forward").steps(Excerpts())):
        operation["forward"] = step["rule"]["formula"]


def _example(function: OpFunction) -> str:
    needed = sum(p.default is p.empty for p in function.signature.parameters.values())
    usual = {"core": "ab" if needed > 1 else "x", "linalg": "AB"}.get(function.family, "uv")
    arguments = _ARGUMENTS.get(function.name, ", ".join(usual[:needed]))
    names = dict.fromkeys(re.findall(r"\b[A-Za-z]\b", arguments))
    call = f"{function.name}({arguments})"
    if function.name in _RESULTS:
        return "\n".join([f"A = {_INPUTS['A']}", f"{_RESULTS[function.name]} = {call}", "y"])
    return "\n".join([*(f"{name} = {_INPUTS[name]}" for name in names), f"y = {call}"])
