"""A formula of arrays in pieces, for a page to put a grid or one cell in the place of each."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

from tapewalk.engine.values import Value, as_value
from tapewalk.explain import wording
from tapewalk.explain.expression import Role, Symbol, evaluate
from tapewalk.explain.formulas.cells import (
    FIRST_PART,
    Product,
    Windows,
    as_sum,
    as_windows,
    cell_by_cell,
)
from tapewalk.explain.formulas.formula import Formula, Grid, pieces_of, written
from tapewalk.explain.named_nodes import NamedNodes
from tapewalk.runs.encoding import to_json
from tapewalk.schema.trace import CellSum, Operand, Part, Pooling, Working

_MOST_PIECES = 17
_LARGEST_PART = 256  # elements


class _Cells(NamedTuple):
    sums: list[Product] | None
    pieces: tuple[Grid | str, ...] = ()
    parts: Sequence[Formula] = ()
    windows: Windows | None = None


def layout_of(named: NamedNodes, pieces: Sequence[Grid | str], node: int) -> list[Operand | str]:
    """A number that was typed stays in the text between the grids."""
    layout: list[Operand | str] = []
    for item in pieces:
        if not isinstance(item, str) and item.symbol.role == "input":
            of = named.node_of(item.symbol, node) if item.symbol.position < FIRST_PART else None
            if of in named.literals:
                item = named.names[of].plain.text[1 if layout else 2]
        if not isinstance(item, str):
            layout.append(_operand(named, item, node))
        elif layout and isinstance(layout[-1], str):
            layout[-1] = f"{layout[-1]} {item}".replace("( ", "(").replace(" )", ")")
        else:
            layout.append(item)
    return layout


def add_cells(
    working: Working, named: NamedNodes, formula: Formula, node: int, g: Value, style: wording.Style
) -> None:
    """Says how one cell of the answer comes about, where that can be said."""
    sums, pieces, parts, windows = _cells_of(formula)
    if sums:
        working["cell_sum"] = [_sum(named, product, node) for product in sums]
    elif windows:
        working["cell_pooling"] = _pooling(named, windows, node)
    elif pieces:
        working["cell"] = layout_of(named, pieces, node)
        if parts:
            values = _values(named, node, g)
            working["parts"] = [_part(named, part, node, values, style) for part in parts]


@wording.cached_if_shared
def _cells_of(formula: Formula) -> _Cells:
    if sums := as_sum(formula.expression):
        return _Cells(sums)
    if windows := as_windows(formula.expression):
        return _Cells(None, windows=windows)
    if not formula.calculator.can_work_out or not (found := cell_by_cell(formula.expression)):
        return _Cells(None)
    outside, parts = found
    pieces = pieces_of(outside)
    if len(pieces) > _MOST_PIECES or any(prod(part.shape) > _LARGEST_PART for part in parts):
        return _Cells(None)
    return _Cells(None, pieces, [written(part) for part in parts])


def _operand(named: NamedNodes, grid: Grid, node: int) -> Operand:
    role, position, _ = grid.symbol
    if position >= FIRST_PART:
        return {"node": node, "part": "value", "of_parts": position - FIRST_PART}
    operand: Operand = {
        "node": named.node_of(grid.symbol, node),
        "part": role if role == "gradient" or role == "tangent" else "value",
    }
    if grid.transposed:
        operand["transposed"] = True
    if grid.cells:
        operand["cells"] = grid.cells
    return operand


def _sum(named: NamedNodes, product: Product, node: int) -> CellSum:
    return {
        "lengths": product.lengths,
        "factors": [
            {"operand": _operand(named, Grid(symbol, False, None), node), "axes": axes}
            for symbol, axes in product.factors
        ],
        "answer": product.answer,
        "divisor": product.divisor,
    }


def _pooling(named: NamedNodes, windows: Windows, node: int) -> Pooling:
    cells, carried, is_backward = windows
    pooling: Pooling = {"windows": _sum(named, cells, node), "is_backward": is_backward}
    if carried:
        pooling["carried"] = _operand(named, Grid(carried, False, None), node)
    return pooling


def _values(named: NamedNodes, node: int, g: Value) -> dict[tuple[Role, int], Value]:
    values: dict[tuple[Role, int], Value] = {("result", 0): named.values[node], ("gradient", 0): g}
    for position, input in enumerate(named.records[node].inputs):
        values["input", position] = named.values[input]
        values["tangent", position] = named.tangents[input]
    return values


def _part(
    named: NamedNodes,
    part: Formula,
    node: int,
    values: Mapping[tuple[Role, int], Value],
    style: wording.Style,
) -> Part:
    names = tuple(named.names[named.node_of(symbol, node)] for symbol in part.symbols)
    value = as_value(evaluate(part.expression, values))
    return {
        "name": wording.in_names(part, names, style)["text"],
        "shape": list(value.shape),
        "value": to_json(value),
        "is_derivative": any(map(_is_derivative, part.symbols)),
    }


def _is_derivative(symbol: Symbol) -> bool:
    return symbol.role in ("gradient", "tangent")
