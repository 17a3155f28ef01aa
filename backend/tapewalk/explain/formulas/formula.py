"""An expression written once, with holes that each step fills with its names or its numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tapewalk.explain.expression import Apply, Expression, Symbol
from tapewalk.explain.formulas.fillers import Filler
from tapewalk.explain.formulas.glossary import terms_in
from tapewalk.explain.formulas.latex import LatexWriter
from tapewalk.explain.formulas.text import CLOSE, MOST_ARGUMENTS, OPEN, TextWriter
from tapewalk.schema.trace import Term, Written

Cells = Literal["same", "row", "column"]

_MOST_GRIDS = 5
_HOLE = re.compile(rf"{OPEN}(\d+)\[\d\]{CLOSE}(ᵀ?)")
_FORMAT = str.maketrans({"{": "{{", "}": "}}", OPEN: "{", CLOSE: "}"})
_KEEPS_CELLS = {"broadcast_to", "sum_to", "abs", "sign", "conj", "real", "imag", "stop_gradient"}


class Grid(NamedTuple):
    symbol: Symbol
    transposed: bool
    cells: Cells | None


@dataclass(frozen=True, slots=True)
class Formula:
    expression: Expression
    symbols: tuple[Symbol, ...]
    text: str
    latex: str
    layout: tuple[Grid | str, ...]
    terms: list[Term]

    def fill(self, fillers: Sequence[Filler]) -> Written:
        """One filler for each of `symbols`."""
        texts, latexes = zip(*fillers, strict=True) if fillers else ((), ())
        return {"text": self.text.format(*texts), "latex": self.latex.format(*latexes)}


def written(expression: Expression, in_full: bool = False) -> Formula:
    holes: dict[Symbol, int] = {}
    text = TextWriter(holes, in_full).write(expression).text
    latex = LatexWriter(holes, in_full).write(expression).text
    symbols = tuple(holes)
    layout = _layout(text, symbols, _cells(expression))
    templates = text.translate(_FORMAT), latex.translate(_FORMAT)
    return Formula(expression, symbols, *templates, layout, terms_in(expression, text))


def _layout(
    text: str, symbols: Sequence[Symbol], cells: dict[Symbol, Cells | None]
) -> tuple[Grid | str, ...]:
    """The text cut at its holes. Where that takes too many grids, each array once."""
    pieces = _HOLE.split(text)
    if len(pieces) // 3 > _MOST_GRIDS:
        return ("the formula, on", *(Grid(symbol, False, None) for symbol in symbols))
    layout: list[Grid | str] = [pieces[0].strip()]
    for hole, mark, sign in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        symbol = symbols[int(hole)]
        layout += [Grid(symbol, bool(mark), cells.get(symbol)), sign.strip()]
    return tuple(filter(None, layout))


def _cells(expression: Expression) -> dict[Symbol, Cells | None]:
    found: dict[Symbol, Cells | None] = {}
    for symbol, cells in _uses(expression, "same"):
        found[symbol] = cells if found.get(symbol, cells) == cells else None
    return found


def _uses(part: Expression, cells: Cells | None) -> Iterator[tuple[Symbol, Cells | None]]:
    """Each symbol, with which of its cells go into one cell of the whole."""
    if isinstance(part, Symbol):
        yield part, cells
    elif isinstance(part, Apply):
        op = part.op
        if op.symbol == "@" and cells == "same":
            for arg, side in zip(part.args, ("row", "column"), strict=True):
                turned = isinstance(arg, Apply) and arg.op.name in ("transpose", "swapaxes")
                bare = arg.args[0] if isinstance(arg, Apply) and turned else arg
                yield from _uses(bare, side if isinstance(bare, Symbol) else None)
            return
        is_elementwise = op.rule.kind == "elementwise" if op.rule else op.symbol is not None
        for arg in part.args[:MOST_ARGUMENTS]:
            yield from _uses(arg, cells if is_elementwise or op.name in _KEEPS_CELLS else None)
