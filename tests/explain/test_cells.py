"""The sum that a step gives for one cell, added up here, is that cell."""

from itertools import product

import numpy as np
import pytest

from tests.asking import array, traced

ARRAYS = "A = randn(2, 3); B = randn(3, 4); v = randn(3); T = randn(2, 3, 4); K = randn(2, 2, 2, 2)"


def summed(sums, shape, nodes, keys):
    total = np.zeros(shape)
    for one in sums:
        for choice in product(*map(range, one["lengths"].values())):
            letters = dict(zip(one["lengths"], choice, strict=True)) | {"": 1}

            def index(axes, letters=letters):
                return tuple(sum(n * letters[c] for c, n in axis.items()) for axis in axes)

            def inside(at, shape):
                return all(0 <= i < n for i, n in zip(at, shape, strict=True))

            term = 1 / one["divisor"]
            for factor in one["factors"]:
                values = array(nodes[factor["operand"]["node"]][keys[factor["operand"]["part"]]])
                at = index(factor["axes"])
                term *= values[at] if inside(at, values.shape) else 0
            if inside(index(one["answer"]), shape):
                total[index(one["answer"])] += term
    return total


@pytest.mark.parametrize("mode", ["reverse", "forward"])
@pytest.mark.parametrize(
    "expression",
    [
        *("A @ B", "A @ v", "v @ B", "v @ v", "A @ T", "dot(A, B)", "outer(v, v)", "A @ A.T"),
        *("sum(T, axis=1)", "mean(T, axis=(0, 2), keepdims=True)", "mean(A)"),
        'einsum("ij,ijk->ik", A, T)',
        "conv2d(T, K, A[:, 0], stride=2, padding=1)",
        "conv1d(T, randn(2, 3, 2), dilation=2)",
    ],
)
def test_a_cells_sum(expression, mode):
    program = f"{ARRAYS}\ny = {expression}\nloss = sum(sin(y))"
    tangents = {"A": np.ones((2, 3)).tolist(), "v": [1, 2, 3], "T": np.ones((2, 3, 4)).tolist()}
    reply = traced(program, cells=True, mode=mode, tangents=tangents)
    nodes, keys = reply["nodes"], {"value": "value", "gradient": "grad", "tangent": "tangent"}
    checked = []
    for step in reply["steps"]:
        if sums := (step.get("rule") or step.get("working") or {}).get("cell_sum"):
            own = nodes[step["node"]][
                "tangent" if "rule" in step and mode == "forward" else "value"
            ]
            answer = array(step.get("unsummed", step.get("contribution", own)))
            np.testing.assert_allclose(summed(sums, answer.shape, nodes, keys), answer, atol=1e-12)
            checked.append(nodes[step["node"]]["name"])
    assert "y" in checked or (mode == "forward" and "conv2d" in expression)


def test_what_is_not_elementwise_becomes_a_part_with_its_own_numbers():
    rule = traced("z = log([1, 3]); y = cross_entropy(z, 1)", cells=True)["steps"][-1]["rule"]
    assert [piece for piece in rule["cell"] if isinstance(piece, str)] == ["· (", "−", ")"]
    assert [part["name"] for part in rule["parts"]] == ["softmax(z)", "onehot(1)"]
    np.testing.assert_allclose([part["value"] for part in rule["parts"]], [[0.25, 0.75], [0, 1]])
