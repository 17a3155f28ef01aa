"""The program for a library that differentiates it by itself.

Where the library has no such operation, the script computes it with NumPy. That one, like an `@op`,
then brings its rule along.
"""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from tapewalk.engine.op import Params
from tapewalk.explain.expression import Role
from tapewalk.export.code import Code, call, comment
from tapewalk.export.identifiers import Identifiers
from tapewalk.export.literals import Literals
from tapewalk.export.script import OpUse, Script, Spelling
from tapewalk.ops.linalg.determinants import det


def named(
    function: str, usual: Params | None = None, renamed: Mapping[str, str] | None = None
) -> Spelling:
    """`usual` are NumPy's defaults where the library has others, and `renamed` its keywords."""

    def spelling(s: Script, /, *args: Code, **params: Any) -> str:
        given = s.keywords((usual or {}) | params)
        return call(function, *args, **{(renamed or {}).get(k, k): v for k, v in given.items()})

    return spelling


def is_plain_write(key: tuple[Any, ...], value: Code) -> bool:
    """The libraries leave open which of two writes to one place wins, and drop no spare axes."""
    may_repeat = any(isinstance(part, np.ndarray) and part.dtype != bool for part in key)
    return not may_repeat and value.shape[:1] != (1,)


class AutogradScript(Script):
    library: ClassVar[str]
    toolkit: ClassVar[Mapping[str, str]]
    """The source of `with_rule`, `through_numpy` and any other function that spellings call."""

    @abstractmethod
    def detached(self, arg: Code) -> str: ...

    def spelt(self, use: OpUse) -> str:
        literals = Literals(self.room)
        params = {name: literals.parameter(name, value) for name, value in use.params.items()}
        args = map(self.as_value, use.args)
        return call("through_numpy", self.functions.computing(use.op), *args, **params)

    def with_toolkit(self, main: str) -> str:
        text = "\n".join([*self.functions.sources, main])
        used = (source for name, source in self.toolkit.items() if re.search(rf"\b{name}\(", text))
        return "\n\n\n".join([*used, main])

    def forward_lines(self) -> Iterator[str]:
        for node in self.operations():
            use = self._use_with_stops(node)
            text = None if self._needs_its_rule(node) else self.code_of(use).text
            if text is None or text.startswith("through_numpy("):
                args = map(self.as_value, use.args)
                text = call("with_rule", self.function_of(node), self._rule_of(node), *args)
            else:
                yield from self._kink_comments(node)
            yield self.assignment(node, text)

    def _needs_its_rule(self, node: int) -> bool:
        record = self.records[node]
        if record.op is det:  # of a singular matrix, PyTorch's gradient is a false zero
            return bool(np.any(record.value == 0))
        return bool(record.op and record.op.family == "custom")

    def _use_with_stops(self, node: int) -> OpUse:
        """An operation under `no_grad` gets inputs that pass no gradient."""
        use, record = self.use_at(node), self.records[node]
        live = set(record.live)
        args = [
            Code(self.detached(arg), arg.shape, arg.kind)
            if self.records[input].requires_grad and i not in live and i not in use.op.blocked
            else arg
            for i, (arg, input) in enumerate(zip(use.args, record.inputs, strict=True))
        ]
        return replace(use, args=args)

    def _rule_of(self, node: int) -> str:
        opened, lines = self.opened(node), list[str]()
        flows = self.flows.get(node, [])
        symbols: dict[tuple[Role, int], Code] = {
            ("gradient", 0): replace(self.codes[node], text="g"),
            ("result", 0): replace(self.codes[node], text="y"),
            **self.arguments_of(node),
        }
        expressions = []
        if flows:  # in the library, a complex value's gradient is always complex
            g = flows[0].gradient.astype(complex if self.codes[node].kind == "c" else float)
            expressions = opened.contributions(flows, g)
        written = self.write(expressions, opened, symbols, lines, Identifiers())
        sent = {flow.edge.position: text for flow, text in zip(flows, written, strict=True)}
        lines.append(f"return [{', '.join(str(sent.get(i)) for i in range(len(opened.inputs)))}]")
        names = [symbol.text for symbol in symbols.values()]
        return self.functions.defined(f"{opened.op.name}_vjp", names, lines)

    def _kink_comments(self, node: int) -> Iterator[str]:
        record = self.records[node]
        assert record.op
        inputs = [self.records[input].value for input in record.inputs]
        for kink in record.op.kinks:
            matters = any(flow.edge.position in kink.positions for flow in self.flows.get(node, ()))
            if matters and np.any(kink.at(*inputs, **record.params)):
                text = f"A kink, where {self.library} may differ from Tapewalk: {kink.convention}."
                yield self.room.for_text(comment(text, 200))
