"""Pieces of Python source, and the brackets that they need inside one another."""

import re
from dataclasses import dataclass
from enum import IntEnum

from tapewalk.engine.values import Shape

_BRACKETED = re.compile(r"\([^()]*\)|\[[^][]*\]")


class Binding(IntEnum):
    """Python's order of operations, loosest first."""

    COMPARISON, OR, AND, SUM, PRODUCT, SIGNED, POWER, ATOM = range(8)


_INFIX = {
    **dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], Binding.COMPARISON),
    **{"|": Binding.OR, "&": Binding.AND, "+": Binding.SUM, "-": Binding.SUM, "**": Binding.POWER},
    **dict.fromkeys(["*", "@", "/", "//", "%"], Binding.PRODUCT),
}


@dataclass(frozen=True, slots=True)
class Code:
    text: str
    shape: Shape
    kind: str
    """NumPy's letter for its type (`b`, `i`, `f`, `c`), or `n` for one of Python's own numbers."""
    binding: Binding = Binding.ATOM
    number: complex | None = None
    """Its value, if it is a literal."""
    requires_grad: bool = False

    def __str__(self) -> str:
        return self.text

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def is_inexact(self) -> bool:
        """Only these compute as the engine does: Python's `1 / 0` raises, and masks add as `or`."""
        return self.kind in "fc"

    @property
    def atom(self) -> str:
        return self.within(Binding.ATOM)

    def within(self, loosest: int) -> str:
        return self.text if self.binding >= loosest else f"({self.text})"


def operation(symbol: str, first: Code, second: Code | None = None) -> tuple[str, Binding]:
    if second is None:
        return symbol + first.within(Binding.POWER), Binding.SIGNED
    binding = _INFIX[symbol]
    if binding is Binding.POWER:
        return f"{first.atom} ** {second.within(Binding.SIGNED)}", binding
    left = first.within(binding + (binding is Binding.COMPARISON))
    return f"{left} {symbol} {second.within(binding + 1)}", binding


def binding_of(text: str) -> Binding:
    """A safe guess, for text that has a space on each side of every operator."""
    count = 1
    while count:
        text, count = _BRACKETED.subn("", text)
    return Binding.COMPARISON if " " in text or text.startswith("-") else Binding.ATOM


def call(function: str, *args: object, **keywords: object) -> str:
    """Keywords that are None are left out."""
    given = (f"{name}={value}" for name, value in keywords.items() if value is not None)
    return f"{function}({', '.join([*map(str, args), *given])})"


def listing(items: tuple[Code, ...]) -> str:
    return f"[{', '.join(map(str, items))}]"


def comment(text: str, longest: int = 88) -> str:
    """Any text, on one line."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * longest]).split())
    return f"# {line}" if len(line) <= longest else f"# {line[: longest - 3]}..."


def indented(lines: list[str]) -> str:
    return "\n".join(["    " + line.replace("\n", "\n    ") if line else "" for line in lines])
