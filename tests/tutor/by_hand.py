"""A student with pencil and paper: differentiates a practice problem without the engine."""

import ast

import numpy as np

OPERATORS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "^",
    ast.MatMult: "@",
}
# For each operation: its value, and what it sends to each operand.
RULES = {
    "+": (np.add, lambda g, a, b: (g, g)),
    "-": (np.subtract, lambda g, a, b: (g, -g)),
    "*": (np.multiply, lambda g, a, b: (g * b, g * a)),
    "/": (np.divide, lambda g, a, b: (g / b, -g * a / b**2)),
    "^": (np.power, lambda g, a, b: (g * b * a ** (b - 1), None)),
    "@": (np.matmul, lambda g, a, b: (g @ b.T if b.ndim > 1 else np.outer(g, b), a.T @ g)),
    "relu": (lambda a: np.maximum(a, 0), lambda g, a: (g * (a > 0),)),
    "abs": (np.abs, lambda g, a: (g * np.sign(a),)),
    "maximum": (np.maximum, lambda g, a, b: (g * (a > b), g * (b > a))),
    "sum": (np.sum, lambda g, a: (g * np.ones_like(a),)),
    "mean": (np.mean, lambda g, a: (g * np.ones_like(a) / a.size,)),
    "dot": (np.dot, lambda g, a, b: (g * b, g * a)),
    "exp": (np.exp, lambda g, a: (g * np.exp(a),)),
    "log": (np.log, lambda g, a: (g / a,)),
    "sqrt": (np.sqrt, lambda g, a: (g / (2 * np.sqrt(a)),)),
    "tanh": (np.tanh, lambda g, a: (g / np.cosh(a) ** 2,)),
    "negative": (np.negative, lambda g, a: (-g,)),
}


class Worksheet:
    def __init__(self, program):
        self.values, self.lines, self.constants = {}, [], set()
        for statement in ast.parse(program).body:
            name, made = statement.targets[0].id, statement.value
            if isinstance(made, ast.BinOp):
                self._work_out(name, OPERATORS[type(made.op)], [made.left, made.right])
            elif isinstance(made, ast.UnaryOp) and isinstance(made.operand, ast.Name):
                self._work_out(name, "negative", [made.operand])
            elif isinstance(made, ast.Call) and made.func.id != "const":
                self._work_out(name, made.func.id, made.args)
            elif isinstance(made, ast.Call):
                self.values[name] = np.array(ast.literal_eval(made.args[0]), float)
                self.constants.add(name)
            else:
                self.values[name] = np.array(ast.literal_eval(made), float)

    def _work_out(self, name, operation, operands):
        names = [ast.unparse(operand) for operand in operands]
        for text in set(names) - self.values.keys():
            self.values[text] = np.array(float(text))
            self.constants.add(text)
        self.values[name] = RULES[operation][0](*(self.values[text] for text in names))
        self.lines.append((name, operation, names))

    def edges(self):
        return [
            (name, position)
            for name, _, operands in self.lines
            for position, operand in enumerate(operands)
            if operand not in self.constants
        ]

    def gradients(self, mistake=None, on=None):
        """With `mistake` made on the edge `on`, or on every edge."""
        found = {"loss": np.array(1.0)}
        for name, operation, operands in reversed(self.lines):
            for position, operand in enumerate(operands):
                if name not in found or operand in self.constants:
                    continue
                slip = mistake if on in (None, (name, position)) else None
                sent = self._sent(slip, found[name], name, operation, operands, position)
                found[operand] = sent if slip == "overwrite" else found.get(operand, 0) + sent
        return found

    def _sent(self, slip, g, name, operation, operands, position):
        inputs = [self.values[operand] for operand in operands]
        sent = RULES[operation][1](np.ones_like(g) if slip == "forgot_upstream" else g, *inputs)
        full = sent[1 - position if slip == "swap_operands" and operation == "*" else position]
        if slip == "sign":
            full = -full
        if slip == "missing_contribution":
            full = 0 * full
        if slip == "value_for_derivative":
            full = g * self.values[name] * np.ones_like(full)
        if slip == "missing_transpose" and operation == "@":
            full = (g @ inputs[1], inputs[0] @ g)[position]
        fold = np.mean if slip == "mean_unbroadcast" else np.sum
        return fold(full, axis=tuple(range(np.ndim(full) - inputs[position].ndim)))
