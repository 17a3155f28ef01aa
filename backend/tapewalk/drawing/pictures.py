"""An array as a small picture of its signs and sizes.

Its cells travel as text, a letter each, and the page draws them by the same rules as `marks`
(frontend/src/graph/marks.ts).
"""

from collections import defaultdict
from functools import lru_cache
from math import ceil, isfinite, prod, sqrt
from typing import Any, NamedTuple

import numpy as np

from tapewalk.digits import digits
from tapewalk.drawing.text import shape_text
from tapewalk.engine.values import Value
from tapewalk.runs.encoding import norm

_LEVELS = 8
# Each letter stands for the shares of the largest size that end at its bound. `!` is not finite.
_LETTERS = np.frombuffer(b"!HGFEDCBA.abcdefgh!", np.uint8)
_SIZES = [*((level + 0.5) / _LEVELS for level in range(1, _LEVELS)), 2]
_BOUNDS = np.array([*(-size for size in reversed(_SIZES)), -5e-324, 0, *_SIZES])
_ROOM, _ROOM_FOR_TILES = (66, 48), (81, 60)
_LARGEST_SQUARE, _SMALLEST_SQUARE = 10, 6
_LARGEST_HEAT, _SMALLEST_HEAT = 6, 1.5
_MOST_TILES_A_SIDE = 8


class Mosaic(NamedTuple):
    """How an array of some shape is laid out. Its last two axes make one tile."""

    source: tuple[int, int, int]
    """The array's tiles, rows and columns."""
    drawn: tuple[int, int, int]
    """The same, after merging neighbours where there are too many to draw."""
    tiles_across: int
    cell: tuple[float, float]
    has_squares: bool

    @property
    def tiles_down(self) -> int:
        return ceil(self.drawn[0] / self.tiles_across)

    @property
    def width(self) -> int:
        return ceil((self.tiles_across * (self.drawn[2] + 1) - 1) * self.cell[0])

    @property
    def height(self) -> int:
        return ceil((self.tiles_down * (self.drawn[1] + 1) - 1) * self.cell[1])

    @property
    def backdrop(self) -> str:
        """The outline of each tile, as a path."""
        (tiles, rows, columns), (across, down) = self.drawn, self.cell
        size = f"h{columns * across:g}v{rows * down:g}h{-columns * across:g}z"
        places = (divmod(tile, self.tiles_across) for tile in range(tiles))
        return "".join(
            f"M{j * (columns + 1) * across:g} {i * (rows + 1) * down:g}{size}" for i, j in places
        )


class Picture(NamedTuple):
    cells: str
    """Rows with spaces between them: `a` to `h` by size, capitals if negative, `.` for 0."""
    sentence: str


@lru_cache(maxsize=1024)
def mosaic_of(shape: tuple[int, ...], scale: float = 1) -> Mosaic | None:
    """None for one number or none."""
    if prod(shape) < 2:
        return None
    if len(shape) > 2:
        shape = tuple(length for length in shape if length > 1)
    *leading, rows, columns = (1, *shape)[len(shape) > 1 :]
    tiles = min(prod(leading), _MOST_TILES_A_SIDE**2)
    width, height = (scale * side for side in (_ROOM_FOR_TILES if leading else _ROOM))
    if len(leading) == 2 and max(leading) <= _MOST_TILES_A_SIDE:
        across = leading[1]
    else:
        counts = range(ceil(tiles / _MOST_TILES_A_SIDE), min(tiles, _MOST_TILES_A_SIDE) + 1)
        across = max(
            counts, key=lambda n: min(width / n / columns, height / ceil(tiles / n) / rows)
        )
    down = ceil(tiles / across)
    drawn_rows = min(rows, int((height / _SMALLEST_HEAT + 1) / down) - 1)
    drawn_columns = min(columns, int((width / _SMALLEST_HEAT + 1) / across) - 1)
    wide = width / (across * (drawn_columns + 1) - 1)
    tall = height / (down * (drawn_rows + 1) - 1)

    side = int(min(wide, tall, scale * _LARGEST_SQUARE))
    cell: tuple[float, float] = (side, side)
    if side < _SMALLEST_SQUARE:
        if max(rows, columns) <= 2 * min(rows, columns):  # an image keeps its proportions
            wide = tall = min(wide, tall)
        tall = _LARGEST_SQUARE if rows == 1 else min(tall, _LARGEST_HEAT)
        cell = (round(min(wide, _LARGEST_HEAT), 2), round(tall, 2))
    source, drawn = (prod(leading), rows, columns), (tiles, drawn_rows, drawn_columns)
    return Mosaic(source, drawn, across, cell, side >= _SMALLEST_SQUARE)


def picture_of(array: Value, mosaic: Mosaic) -> Picture:
    is_complex = array.dtype.kind == "c"
    ranged = np.abs(array) if is_complex else array
    low, high = float(ranged.min()), float(ranged.max())
    signed = np.copysign(ranged, array.real) if is_complex else array
    merged = _merged(signed.reshape(mosaic.source), mosaic.drawn)
    largest = max(-low, high)
    if not isfinite(largest):
        largest = np.abs(merged[np.isfinite(merged)]).max(initial=0)
    letters = _LETTERS[_BOUNDS.searchsorted(merged / (largest or 1))]
    sentence = (
        f"{shape_text(array.shape)} numbers{' in size' * is_complex} "
        f"from {digits(low)} to {digits(high)}, "
        f"with norm {digits(norm(array))}; {_share_of_zeros(array)}."
    )
    return Picture(_tiled(letters, mosaic), sentence)


def _share_of_zeros(array: Value) -> str:
    zeros = array.size - np.count_nonzero(array)
    if zeros in (0, array.size):
        return "all are 0" if zeros else "none is 0"
    return f"{min(max(round(100 * zeros / array.size), 1), 99)}% are 0"


def _merged(array: Value, shape: tuple[int, ...]) -> Value:
    """Each cell keeps the largest of those that it stands for, so a lone one is never lost."""
    if array.shape == shape:
        return array
    highest = lowest = array
    for axis, (has, wanted) in enumerate(zip(array.shape, shape, strict=True)):
        if has > wanted:
            starts = np.arange(wanted) * has // wanted
            highest = np.maximum.reduceat(highest, starts, axis)
            lowest = np.minimum.reduceat(lowest, starts, axis)
    return np.where(highest >= -lowest, highest, lowest)


def _tiled(letters: Any, mosaic: Mosaic) -> str:
    (tiles, rows, columns), down, across = mosaic.drawn, mosaic.tiles_down, mosaic.tiles_across
    if tiles == 1:
        return b" ".join(map(bytes, letters[0])).decode()
    spaced = np.full((down * across, rows + 1, columns + 1), ord("."), np.uint8)
    spaced[:tiles, :rows, :columns] = letters
    lines = spaced.reshape(down, across, rows + 1, -1).swapaxes(1, 2).reshape(down * (rows + 1), -1)
    lines[:, -1] = ord(" ")
    return lines[:-1].tobytes().decode().rstrip()


def marks(cells: str, mosaic: Mosaic) -> str:
    """A path for each letter. A square's area is its size, and so is a heat map's strength."""
    places: dict[str, list[str]] = defaultdict(list)
    for i, row in enumerate(cells.split()):
        for j, letter in enumerate(row):
            places[letter].append(f"M{j} {i}")
    places.pop(".", None)
    paths = []
    for letter, starts in sorted(places.items()):
        look, stroke = _stroke(letter, mosaic.has_squares)
        paths.append(f'<path {look} d="{stroke.join(starts)}{stroke}"/>')
    return "".join(paths)


@lru_cache
def _stroke(letter: str, is_square: bool) -> tuple[str, str]:
    """The attributes of a letter's path, and what it draws from the corner of a cell of size 1."""
    across = "m0 .5h1"
    if letter == "!":
        return 'class="broken"', "m.2 .2l.6 .6m0 -.6l-.6 .6" if is_square else across
    look = f'class="{"positive" if letter.islower() else "negative"}"'
    size = (ord(letter.lower()) - ord("a") + 1) / _LEVELS
    if not is_square:
        return f'{look} stroke-opacity="{0.12 + 0.88 * size:.2f}"', across
    side = 0.72 * sqrt(size)
    edge = (1 - side) / 2
    return look, f"m{edge:.2f} {edge:.2f}h{side:.2f}v{side:.2f}h-{side:.2f}z"
