"""The forward and the backward pass, written out in NumPy."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np

from tapewalk.engine.shapes import stretched_axes
from tapewalk.engine.values import Shape
from tapewalk.explain.expression import Role
from tapewalk.export import code
from tapewalk.export.code import Code, call, comment, indented, listing
from tapewalk.export.script import OpUse, Script, Spelling


def same_name(name: str) -> Spelling:
    return lambda s, /, *args, **params: call(f"{s.module}.{name}", *args, **s.keywords(params))


def _extreme(name: str) -> Spelling:
    return lambda s, x, ties="split", **params: same_name(name)(s, x, **params)


def _sum_to(s: Script, x: Code, shape: Shape) -> str:
    axes = stretched_axes(shape, x.shape)
    text = call(
        f"{s.module}.sum",
        x,
        axis=None if not shape else axes[0] if len(axes) == 1 else axes,
        keepdims=len(shape) == x.ndim or None,
    )
    return text if len(shape) in (x.ndim, x.ndim - len(axes)) else f"{text}.reshape({shape})"


def as_float64(module: str, arg: Code) -> Code:
    kind = "c" if isinstance(arg.number, complex) else "f"
    if arg.number is None:
        return Code(f"{arg.atom}.astype(float)", arg.shape, kind)
    text = call(f"{module}.{'complex128' if kind == 'c' else 'float64'}", arg)
    return Code(text, (), kind, number=arg.number)


# The engine's own functions for these would do, and the library's are the ones that people know.
LIKE_NUMPY: dict[str, Spelling] = {
    **{name: same_name(name) for name in ("sum", "mean", "var", "std")},
    **{name: _extreme(name) for name in ("max", "min")},
    "sum_to": _sum_to,
    "square": lambda s, x: f"{x.atom} ** 2" if x.is_inexact else None,
    "broadcast_to": lambda s, x, shape: call(f"{s.module}.broadcast_to", x, shape),
    "reshape": lambda s, x, shape: f"{x.atom}.reshape({shape})",
    "transpose": lambda s, x, axes=None: f"{x.atom}.{f'transpose({axes})' if axes else 'T'}",
    "index": lambda s, x, key: f"{x.atom}[{s.literals.key(key)}]",
    "stack": lambda s, *xs, axis=None: call(f"{s.module}.stack", listing(xs), axis=axis),
    "concatenate": lambda s, *xs, axis, _starts: call(
        f"{s.module}.concatenate", listing(xs), axis=str(axis)
    ),
    "einsum": lambda s, *xs, subscripts: call(
        f"{s.module}.einsum", repr(subscripts), *xs, optimize=len(xs) > 2 or None
    ),
    "slogdet": lambda s, a, result: f"{s.module}.linalg.slogdet({a}).{result}",
    "svd": lambda s, a, result, full_matrices=False: (
        f"{s.module}.linalg.svd({a}, full_matrices={full_matrices}).{result}"
    ),
    "qr": lambda s, a, result, complete=False: (
        call(f"{s.module}.linalg.qr", a, mode="'complete'" if complete else None) + f".{result}"
    ),
    "norm": same_name("linalg.norm"),
}


class NumpyScript(Script):
    summary = "A value and its gradients, with the backward pass written out. It needs only NumPy."
    module = "np"
    spellings: ClassVar = {
        **{name: spelling for name, spelling in LIKE_NUMPY.items() if name != "std"},
        "stop_gradient": lambda s, x: x.text,
        "relu": lambda s, x: f"np.maximum({x}, 0)",
    }

    def main(self) -> str:
        forward = {node: self._forward(node) for node in self.operations()}
        gradients: dict[int, Code] = {}
        lines = [*map(self.leaf_line, self.leaves())]
        if forward:
            lines += ["", "# Forward pass", *forward.values()]
        if self.records[self.output].requires_grad:
            lines += ["", "# Backward pass", self._seed(gradients)]
            for node in reversed(forward):
                if node in self.flows:
                    lines += [
                        "",
                        comment(self._equation(forward[node], node)),
                        *self._backward(node, gradients),
                    ]
        table = self.gradient_table(lambda node: gradients[node].text)
        lines += ["", f"return {self.codes[self.output]}, {table}"]
        return f"def value_and_grads():\n{indented(lines)}"

    def spelt(self, use: OpUse) -> str:
        return call(self.functions.computing(use.op), *use.args, **self.keywords(use.params))

    def inexact(self, arg: Code) -> Code:
        return as_float64("np", arg)

    def _forward(self, node: int) -> str:
        use = self.use_at(node)
        if use.op.family == "custom":
            text = call(self.function_of(node), *map(self.as_value, use.args))
        else:
            text = self.code_of(use).text
        return self.assignment(node, text)

    def _equation(self, lines: str, node: int) -> str:
        """The node's own line, without a shared call before it."""
        return lines[lines.find(f"\n{self.codes[node]} = ") + 1 :]

    def _seed(self, gradients: dict[int, Code]) -> str:
        seed, output = self.run.seed, self.codes[self.output]
        gradients[self.output] = gradient = self._new_gradient(self.output)
        is_ones = seed.shape and np.all(seed == 1)
        return f"{gradient} = {f'np.ones({output}.shape)' if is_ones else self.value(seed)}"

    def _new_gradient(self, node: int) -> Code:
        return replace(self.codes[node], text=self.identifiers.take(f"grad_{self.codes[node]}"))

    def _backward(self, node: int, gradients: dict[int, Code]) -> Iterator[str]:
        opened, flows = self.opened(node), self.flows[node]
        symbols: dict[tuple[Role, int], Code] = {
            ("result", 0): self.codes[node],
            ("gradient", 0): gradients[node],
            **{("input", i): self.codes[id] for i, id in enumerate(self.records[node].inputs)},
        }
        lines: list[str] = []
        expressions = opened.contributions(flows, flows[0].gradient)
        contributions = self.write(expressions, opened, symbols, lines, self.identifiers)
        yield from lines
        for flow, sent in zip(flows, contributions, strict=True):
            if total := gradients.get(flow.edge.target):
                # Not +=, which would also change any gradient that is the same array.
                text, _ = code.operation("+", total, sent)
                if sent.text.startswith("-") and sent.binding is code.Binding.SIGNED:
                    text = f"{total} - {sent.text[1:]}"
            else:
                total, text = self._new_gradient(flow.edge.target), sent.text
                gradients[flow.edge.target] = total
            yield self.room.for_text(f"{total} = {text}")
