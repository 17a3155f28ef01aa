"""The places in the SVG where numbers are written. Boxes never grow, so a long one is squeezed."""

from typing import NamedTuple

from tapewalk.drawing.faces import CELL_HEIGHT, PADDING, Row, markup
from tapewalk.drawing.moment import Reading

_LINE_DIGIT, _CELL_DIGIT = 9.6, 7.6
_WIDEST_CELL = 120


class Room(NamedTuple):
    digit: float
    """The width of one digit. Punctuation takes half as much."""
    width: int

    @property
    def attribute(self) -> str:
        """Tells the page, which writes other numbers here as it steps."""
        return f'data-room="{self.digit} {self.width}"'

    def fit(self, text: str) -> str:
        """The end of a text element's opening tag, and its content."""
        spare = self.width - self.digit * len(text)
        if spare >= 0 or spare + self.digit * sum(map(text.count, " .,·[]")) / 2 >= 0:
            return ">" + text
        return f' textLength="{self.width}" lengthAdjust="spacingAndGlyphs">{text}'


class RowTemplate:
    """A row's key, its line of text, and over that line perhaps a grid of cells."""

    def __init__(self, row: Row, box_width: int) -> None:
        (rows, columns), right = row.grid, box_width - PADDING
        pitch = min((right - row.left) // (columns or 1), _WIDEST_CELL)
        self._line = Room(_LINE_DIGIT, right - row.left)
        self._cell = Room(_CELL_DIGIT, pitch - 5)
        self._blank = [">"] * (rows * columns)

        xs = [right - pitch * column for column in reversed(range(columns))]
        ys = [CELL_HEIGHT * index for index in range(rows)]
        cells = "".join(f'<text x="{x}" y="{y}"%s</text>' for y in ys for x in xs)
        self._template = (
            f'<g class="{row.role}" transform="translate(0 {row.baseline})" {self._line.attribute}>'
            f'<text class="key" x="{PADDING}">{markup(row.key)}</text>'
            f'<text x="{right}" class="line%s</text>'
            + (f'<g class="cells" {self._cell.attribute}>{cells}</g></g>' if cells else "</g>")
        )

    def fill(self, reading: Reading) -> str:
        line = f' word">{reading.line}' if reading.is_word else '"' + self._line.fit(reading.line)
        cells = map(self._cell.fit, reading.cells) if reading.cells else self._blank
        return self._template % (line, *cells)
