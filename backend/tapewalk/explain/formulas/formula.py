"""An expression written once, with holes that each step fills with its names or its numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from tapewalk.explain.expression import Apply, Expression, RuleRun, Symbol, parts_of
from tapewalk.explain.formulas.calculator import Calculator
from tapewalk.explain.formulas.fillers import Filler
from tapewalk.explain.formulas.glossary import terms_in
from tapewalk.explain.formulas.latex import BarlessWriter, LatexWriter
from tapewalk.explain.formulas.spelling import is_written_out
from tapewalk.explain.formulas.text import CLOSE, MOST_ARGUMENTS, OPEN, Binding, TextWriter
from tapewalk.schema.trace import Term, Written

Cells = Literal["same", "row", "column", "per_row"]

_MOST_GRIDS = 5
_OF_A_PRODUCT: tuple[Cells, Cells] = "row", "column"
_OF_AN_OUTER_PRODUCT: tuple[Cells, Cells] = "per_row", "same"
_HOLE = re.compile(rf"{OPEN}(\d+)\[\d\]{CLOSE}(ᵀ?)")
_FORMAT = str.maketrans({"{": "{{", "}": "}}", OPEN: "{", CLOSE: "}"})
_KEEPS_CELLS = {"broadcast_to", "sum_to", "times_ones", "abs", "sign", "conj", "real", "imag"}
# A student cannot work these out in their head, so the card gives their numbers.
_GIVEN = {"softmax", "onehot", "layer_norm", "cofactors", "inverse", "product_of_others"}


class Grid(NamedTuple):
    symbol: Symbol
    transposed: bool
    cells: Cells | None


@dataclass(eq=False)
class Formula:
    expression: Expression
    symbols: tuple[Symbol, ...]
    text: str
    latex: str
    binding: Binding
    layout: tuple[Grid | str, ...]
    terms: list[Term]
    given: tuple["Formula", ...]
    """Small parts of it whose values are worth showing."""
    rule: RuleRun | None = None
    """For a derivative: what the real rule did, before it was tidied."""
    is_shared: bool = False
    """It holds no numbers of one run, so it and what is made from it can be kept."""

    @cached_property
    def calculator(self) -> Calculator:
        return Calculator(self.expression, self.symbols)

    def fill(self, fillers: Sequence[Filler]) -> Written:
        """One filler for each of `symbols`."""
        texts, latexes = zip(*fillers, strict=True) if fillers else ((), ())
        return {"text": self.text.format(*texts), "latex": self.latex.format(*latexes)}


def written(expression: Expression, in_full: bool = False, barless: bool = False) -> Formula:
    """`barless` writes a conjugate as conj(z), for a notation in which a bar is a gradient."""
    holes: dict[Symbol, int] = {}
    text, binding = TextWriter(holes, in_full).write(expression)
    latex = (BarlessWriter if barless else LatexWriter)(holes, in_full).write(expression).text
    symbols = tuple(holes)
    layout = _layout(text, symbols, _cells(expression))
    templates = text.translate(_FORMAT), latex.translate(_FORMAT)
    given = {one.text: one for one in map(written, filter(_is_given, parts_of(expression)[:-1]))}
    terms = terms_in(expression, text)
    return Formula(expression, symbols, *templates, binding, layout, terms, tuple(given.values()))


def pieces_of(expression: Expression) -> tuple[Grid | str, ...]:
    holes: dict[Symbol, int] = {}
    text = TextWriter(holes, False).write(expression).text
    return _cut(text, tuple(holes), {})


def _is_given(part: Expression) -> bool:
    if not (isinstance(part, Apply) and part.op.name in _GIVEN and part.op.family != "custom"):
        return False
    on_inputs = all(isinstance(arg, Symbol) and arg.role == "input" for arg in part.args)
    return on_inputs and is_written_out(part.shape)


def _layout(
    text: str, symbols: Sequence[Symbol], cells: dict[Symbol, Cells | None]
) -> tuple[Grid | str, ...]:
    """The text cut at its holes. Where that takes too many grids, each array once."""
    if text.count(OPEN) > _MOST_GRIDS:
        return ("With", *(Grid(symbol, False, None) for symbol in symbols), "the formula")
    return _cut(text, symbols, cells)


def _cut(
    text: str, symbols: Sequence[Symbol], cells: dict[Symbol, Cells | None]
) -> tuple[Grid | str, ...]:
    pieces = _HOLE.split(text)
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
            for arg, side in zip(part.args, _OF_A_PRODUCT, strict=True):
                turned = isinstance(arg, Apply) and arg.op.name in ("transpose", "swapaxes")
                bare = arg.args[0] if isinstance(arg, Apply) and turned else arg
                yield from _uses(bare, side if isinstance(bare, Symbol) else None)
            return
        if op.name == "outer" and cells == "same":
            for arg, side in zip(part.args, _OF_AN_OUTER_PRODUCT, strict=True):
                is_vector = isinstance(arg, Symbol) and len(arg.shape) == 1
                yield from _uses(arg, side if is_vector else None)
            return
        if _is_column(part) and cells == "same":
            yield from _uses(part.args[0], "per_row")
            return
        is_elementwise = op.rule.kind == "elementwise" if op.rule else op.symbol is not None
        keeps = is_elementwise or op.name in _KEEPS_CELLS or _sums_like_a_broadcast(part)
        for arg in part.args[:MOST_ARGUMENTS]:
            yield from _uses(arg, cells if keeps else None)


def _is_column(part: Apply) -> bool:
    """`v[:, None]`."""
    vector = part.args[0]
    is_reshaped = part.op.name in ("reshape", "expand_dims") and isinstance(vector, Symbol)
    return is_reshaped and len(vector.shape) == 1 and part.shape == (*vector.shape, 1)


def _sums_like_a_broadcast(part: Apply) -> bool:
    """Whether each cell of a sum lines up with the cells that went into it."""
    if part.op.name not in ("sum", "mean"):
        return False
    return bool(part.params.get("keepdims")) or part.params.get("axis") in (None, 0, (0,))
