"""Gallery-sized programs with fresh numbers, each with its answer worked out by hand in NumPy."""

from typing import NamedTuple

import numpy as np

XOR_INPUTS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
XOR_TARGETS = np.array([[0], [1], [1], [0]])


class Exercise(NamedTuple):
    program: str
    value: float
    gradients: dict

    def is_answered_by(self, reply):
        return (
            reply["gradients"].keys() == self.gradients.keys()
            and _close(reply["output"]["value"], self.value)
            and all(_close(reply["gradients"][name], g) for name, g in self.gradients.items())
            and reply["steps"][-1]["kind"] == "backward"
            and f'id="n{reply["output_node"]}"' in reply["svg"]
        )


def _close(got, expected):
    return np.shape(got) == np.shape(expected) and np.abs(np.subtract(got, expected)).max() < 1e-9


def _numbers(random, *shape):
    return random.uniform(-2, 2, shape).round(9)


def _program(inputs, *lines):
    assignments = [f"{name} = {np.asarray(value).tolist()}" for name, value in inputs.items()]
    return "\n".join([*assignments, *lines])


def polynomial(random, output):
    (x,) = _numbers(random, 1)
    return Exercise(_program({"x": x}, f"{output} = 3x + x^2"), 3 * x + x**2, {"x": 3 + 2 * x})


def neuron(random, output):
    x, w, (b,) = _numbers(random, 3), _numbers(random, 3), _numbers(random, 1)
    a = np.tanh(x @ w + b)
    slope = 2 * (a - 1) * (1 - a**2)
    program = _program({"x": x, "w": w, "b": b}, "a = tanh(x @ w + b)", f"{output} = (a - 1)^2")
    return Exercise(program, (a - 1) ** 2, {"x": slope * w, "w": slope * x, "b": slope})


def classifier(random, output):
    x, weights = _numbers(random, 2), _numbers(random, 3, 2)
    p = np.exp(weights @ x) / np.exp(weights @ x).sum()
    error = p - [0, 1, 0]
    program = _program({"x": x, "W": weights}, "p = softmax(W @ x)", f"{output} = -log(p[1])")
    return Exercise(program, -np.log(p[1]), {"x": weights.T @ error, "W": np.outer(error, x)})


def xor_network(random, output):
    shapes = {"W1": (2, 4), "b1": (4,), "W2": (4, 1), "b2": (1,)}
    inputs = {name: _numbers(random, *shape) for name, shape in shapes.items()}
    h = np.maximum(XOR_INPUTS @ inputs["W1"] + inputs["b1"], 0)
    d = h @ inputs["W2"] + inputs["b2"] - XOR_TARGETS
    dz = (2 * d @ inputs["W2"].T) * (h > 0)
    gradients = {"W1": XOR_INPUTS.T @ dz, "b1": dz.sum(0), "W2": h.T @ (2 * d), "b2": 2 * d.sum(0)}
    program = _program(
        inputs,
        f"X = const({XOR_INPUTS.tolist()})",
        f"Y = const({XOR_TARGETS.tolist()})",
        "h = relu(X @ W1 + b1)",
        "d = h @ W2 + b2 - Y",
        f"{output} = sum(d * d)",
    )
    return Exercise(program, (d * d).sum(), gradients)


KINDS = (polynomial, neuron, classifier, xor_network)


def any_exercise(random):
    """One in ten names its output anew, as typing does, so no layout is cached for it."""
    output = f"loss{random.integers(10**9)}" if random.random() < 0.1 else "loss"
    return KINDS[random.integers(len(KINDS))](random, output)
