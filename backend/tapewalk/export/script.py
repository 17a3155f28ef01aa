"""What the three scripts share: the tape as assignments, and expressions as lines of Python."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import ClassVar, TypeAlias

import numpy as np

from tapewalk.engine.backward import Flow
from tapewalk.engine.basics import add
from tapewalk.engine.op import Op, Params
from tapewalk.engine.values import Shape, Value
from tapewalk.explain.expression import Apply, Constant, Expression, Role, Symbol, parts_of
from tapewalk.export import code, literals
from tapewalk.export.code import Code, comment
from tapewalk.export.functions import Functions
from tapewalk.export.identifiers import Identifiers
from tapewalk.export.literals import Literals
from tapewalk.export.opened import Opened
from tapewalk.export.room import SizeBudget
from tapewalk.limits import Limits
from tapewalk.ops.core import logical_and, logical_or, negative, power, subtract, where
from tapewalk.runs.names import node_names
from tapewalk.runs.run import Run

Spelling: TypeAlias = Callable[..., str | None]
"""(script, *inputs as `Code`, **params): the text of one operation, or None if there is none."""

_LONGEST_PART = 64  # a longer part of an expression gets a line of its own
_ONE_RUN = """This is one run of the program: loops are unrolled, and every branch, comparison and
index stays as it came out on these inputs."""
_IMPORTS = {
    "math": "import math",
    "np": "import numpy as np",
    "torch": "import torch",
    "functional": "from torch.nn import functional",
    "jax": "import jax",
    "jnp": "import jax.numpy as jnp",
}
_FROZEN = "# The numbers of this run: the operation draws at random, or reads what has changed."
_MAIN = """if __name__ == "__main__":
    value, gradients = value_and_grads()
    print("value:", value)
    for name, gradient in gradients.items():
        print(f"gradient of {name}:", gradient)
"""


@dataclass(frozen=True)
class OpUse:
    """An operation with the code of its inputs, and the shape and kind of its result."""

    op: Op
    args: Sequence[Code]
    params: Params
    shape: Shape
    kind: str

    @property
    def is_elementwise(self) -> bool:
        return self.op.rule.kind == "elementwise" if self.op.rule else not self.op.recorded

    @property
    def is_empty(self) -> bool:
        """Many of the libraries' other functions refuse an array with no elements."""
        return not self.is_elementwise and 0 in chain(self.shape, *(x.shape for x in self.args))


class Script(ABC):
    """Use it under `resumed(run, limits)`, on a run that was watched. Only the nodes that lead
    to the output are written."""

    summary: ClassVar[str]
    module: ClassVar[str]
    maker: ClassVar[str] = "array"
    setup: ClassVar[str] = ""
    modules: ClassVar[Sequence[str]] = ("math", "np")
    reserved: ClassVar[Sequence[str]] = ()
    spellings: ClassVar[Mapping[str, Spelling]]

    def __init__(self, run: Run, program: str, limits: Limits) -> None:
        assert run.tape and run.output_node is not None
        self.run, self.program = run, program
        self.records, self.output = run.tape.records, run.output_node
        self.room, self.identifiers = (
            SizeBudget(limits),
            Identifiers([*self.modules, *self.reserved]),
        )
        self.literals = Literals(self.room, self.module, self.maker)
        self.functions = Functions(self.identifiers, self.room)
        self.flows: dict[int, list[Flow]] = {}
        for flow in run.flows:
            self.flows.setdefault(flow.edge.node, []).append(flow)
        self.nodes = self._needed_nodes()
        self.codes = self._names_and_numbers()
        self._factored: dict[str, str] = {}

    def text(self) -> str:
        main = self.main()
        definitions = "\n\n\n".join([*self.functions.sources, main, _MAIN])
        used = f"{self.setup}\n{definitions}"
        imports = [
            line
            for name, line in _IMPORTS.items()
            if name in self.modules and re.search(rf"\b{name}\.", used)
        ]
        head = "\n\n".join(filter(None, ["\n".join(imports), self.setup]))
        return f'"""{self.summary}\n\n{_ONE_RUN}\n"""\n\n{head}\n\n\n{definitions}'

    @abstractmethod
    def main(self) -> str:
        """The source of `value_and_grads`."""

    @abstractmethod
    def spelt(self, use: OpUse) -> str:
        """An operation that is no operator and that `spellings` does not cover."""

    @abstractmethod
    def inexact(self, arg: Code) -> Code:
        """A number, a mask or whole numbers, as the library's float64 or complex128."""

    def takes_numbers(self, op: Op) -> bool:
        """Whether some inputs of `op` may be Python's own numbers."""
        return bool(op.rule and op.rule.kind == "elementwise")

    # The tape

    def _needed_nodes(self) -> list[int]:
        needed = {self.output, *(x.node for x in self.run.inputs.values() if x.node is not None)}
        for node in range(self.output, -1, -1):
            if node in needed:
                needed.update(self.records[node].inputs)
        return sorted(needed)

    def _names_and_numbers(self) -> dict[int, Code]:
        names, origins = node_names(self.run), self.run.origins
        uses = Counter(input for node in self.nodes for input in self.records[node].inputs)
        conditions = Counter(
            self.records[n].inputs[0] for n in self.nodes if self.records[n].op is where
        )
        codes = {}

        def claim(node: int) -> tuple[bool, bool]:
            """The student's own `h_2` comes before `h#2`, and both before a generated name."""
            return origins[node].name is None, not names[node].isidentifier()

        for node in sorted(self.nodes, key=claim):
            record = self.records[node]
            is_constant = not (record.op or record.requires_grad)
            if is_constant and node != self.output and 0 < uses[node] == conditions[node]:
                codes[node] = Code(self.identifiers.take(names[node]), record.value.shape, "b")
            elif is_constant and not (record.value.shape or origins[node].name) and uses[node] == 1:
                codes[node] = literals.number(record.value.item())
            else:
                name, value = self.identifiers.take(names[node]), record.value
                codes[node] = Code(
                    name, value.shape, value.dtype.kind, requires_grad=record.requires_grad
                )
        return codes

    def leaves(self) -> Iterator[int]:
        return (n for n in self.nodes if not self.records[n].op and self.codes[n].number is None)

    def operations(self) -> Iterator[int]:
        return (node for node in self.nodes if self.records[node].op)

    def value(self, value: Value) -> Code:
        if value.shape:
            return self.literals.array(value)
        return self.inexact(literals.number(value.item()))

    def leaf_line(self, node: int, suffix: str = "") -> str:
        name, value = self.codes[node], self.records[node].value
        made = self.literals.array(value != 0) if name.kind == "b" else self.value(value)
        line = f"{name} = {made}{suffix}"
        origin = self.run.origins[node]
        if origin.name is None and origin.span and not origin.derivative:
            typed = self.program[origin.span["start"] : origin.span["end"]]
            if re.search(r"[^\W\d]", typed):  # such as the comparison that a mask came from
                line += f"  {comment(typed, 48)}"
        return self.room.for_text(line)

    def assignment(self, node: int, text: str) -> str:
        """The results of one `svd` share one call, which a library differentiates as a whole."""
        record, lines = self.records[node], []
        whole, _, result = text.rpartition(".")
        if record.op and result == record.params.get("result"):
            if whole not in self._factored:
                name = self.identifiers.take(f"{record.op.name}_of_{self.codes[record.inputs[0]]}")
                self._factored[whole] = name
                lines.append(f"{name} = {whole}")
            text = f"{self._factored[whole]}.{result}"
        return self.room.for_text("\n".join([*lines, f"{self.codes[node]} = {text}"]))

    def use_at(self, node: int) -> OpUse:
        record, result = self.records[node], self.codes[node]
        assert record.op
        args = [self.codes[input] for input in record.inputs]
        return OpUse(record.op, args, record.params, result.shape, result.kind)

    def opened(self, node: int) -> Opened:
        record = self.records[node]
        assert record.op
        inputs = [self.records[input].value for input in record.inputs]
        return Opened(record.op, record.value, inputs, record.params)

    def gradient_table(self, gradient_at: Callable[[int], str]) -> str:
        """The dictionary that `value_and_grads` returns."""
        items = [
            f"{name!r}: {' + '.join(map(gradient_at, input.reached)) or None}"
            for name, input in self.run.inputs.items()
        ]
        if sum(map(len, items)) > _LONGEST_PART:
            return self.room.for_text("{\n" + "".join(f"    {item},\n" for item in items) + "}")
        return f"{{{', '.join(items)}}}"

    def function_of(self, node: int) -> str:
        """The name of a function from the node's inputs to its value."""
        opened, lines = self.opened(node), list[str]()
        symbols = self.arguments_of(node)
        (result,) = self.write([opened.body()], opened, symbols, lines, Identifiers())
        names = [symbol.text for symbol in symbols.values()]
        return self.functions.defined(opened.op.name, names, [*lines, f"return {result}"])

    def arguments_of(self, node: int) -> dict[tuple[Role, int], Code]:
        values = [self.records[input].value for input in self.records[node].inputs]
        return {
            ("input", i): Code(f"x{i + 1}" if values[1:] else "x", x.shape, x.dtype.kind)
            for i, x in enumerate(values)
        }

    # Expressions

    def write(
        self,
        expressions: Sequence[Expression],
        opened: Opened,
        symbols: Mapping[tuple[Role, int], Code],
        lines: list[str],
        identifiers: Identifiers,
    ) -> list[Code]:
        """The code of each expression. Their long and their shared parts are added to `lines`."""
        parts = parts_of(Apply(add, tuple(expressions), {}, ()))[:-1]
        uses = Counter(arg for part in parts if isinstance(part, Apply) for arg in part.args)
        whole = Counter(expressions)
        done: dict[Expression, Code] = {}
        if opened.is_frozen:
            lines.append(self.room.for_text(_FROZEN))
        for part in parts:
            if isinstance(part, Symbol):
                done[part] = symbols[part.role, part.position]
                continue
            if isinstance(part, Constant):
                value = part.value
                piece = self.literals.array(value) if part.shape else literals.number(value.item())
            else:
                args = [done[arg] for arg in part.args]
                use = OpUse(part.op, args, part.params, part.shape, opened.kinds[part])
                piece = _worked_out(use) or self.code_of(use)
            is_long = uses[part] and len(piece.text) > _LONGEST_PART
            is_short = piece.number is not None or piece.text.isidentifier()
            if (is_long or uses[part] + whole[part] > 1) and not is_short:
                name = identifiers.temporary()
                lines.append(self.room.for_text(f"{name} = {piece}"))
                piece = Code(name, piece.shape, piece.kind)
            done[part] = piece
        return [self.as_value(done[expression]) for expression in expressions]

    def code_of(self, use: OpUse) -> Code:
        use = replace(use, args=self._prepared(use))
        text = self.spelling_of(use)
        if text is None and use.op.symbol:
            text, binding = code.operation(use.op.symbol, *use.args)
            return Code(text, use.shape, use.kind, binding)
        text = text or self.spelt(use)
        return Code(text, use.shape, use.kind, code.binding_of(text))

    def spelling_of(self, use: OpUse) -> str | None:
        spelling = self.spellings.get(use.op.name)
        return spelling(self, *use.args, **use.params) if spelling else None

    def keywords(self, params: Params) -> dict[str, str]:
        return {name: self.literals.parameter(name, value) for name, value in params.items()}

    def _prepared(self, use: OpUse) -> list[Code]:
        """The inputs, in types on which the library computes as the engine does."""
        op, args = use.op, use.args
        if op is logical_and or op is logical_or:
            return list(map(self._as_mask, args))
        masks, values = ([self._as_mask(args[0])], args[1:]) if op is where else ([], args)
        if op is not where and (op.symbol in (None, "@") and not self.takes_numbers(op)):
            return list(map(self.as_value, values))
        if not any(value.is_inexact for value in values):
            if isinstance(op.compute, np.ufunc) and not op.symbol and values[0].kind == "n":
                return [
                    replace(x, text=literals.number_text(x.number)) if x.kind == "n" else x
                    for x in values
                ]
            values = [self.as_value(values[0]), *values[1:]]
        return [
            *masks,
            *(x if x.kind == "n" or op.symbol == "*" else self.as_value(x) for x in values),
        ]

    def as_value(self, arg: Code) -> Code:
        return arg if arg.is_inexact else self.inexact(arg)

    def _as_mask(self, arg: Code) -> Code:
        if arg.kind == "b":
            return arg
        text, binding = code.operation("!=", self.as_value(arg), literals.number(0.0))
        return Code(text, arg.shape, "b", binding)


def _worked_out(use: OpUse) -> Code | None:
    """The steps of a rule that a person does in their head: `x ** (2 - 1)` is `x`."""
    numbers = [arg.number for arg in use.args]
    if use.op in (add, subtract, negative) and None not in numbers:
        return literals.number(use.op(*numbers).item())
    if use.op is power and numbers[1] == 1 and use.args[0].kind == use.kind:
        return use.args[0]
    return None
