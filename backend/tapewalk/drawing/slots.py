"""The places in the SVG where numbers are written. Boxes never grow, so a long one is squeezed."""

from typing import NamedTuple

from tapewalk.drawing.faces import (
    CELL_HEIGHT,
    HEADER_HEIGHT,
    KEY_WIDTH,
    LINE_HEIGHT,
    PADDING,
    Face,
    markup,
)
from tapewalk.drawing.moment import Reading

_LINE_DIGIT, _CELL_DIGIT = 9.6, 7.6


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


class Row:
    """A key such as "grad", with a line of text beside it and perhaps a grid of cells below."""

    def __init__(self, face: Face, role: str, key: str) -> None:
        top, caption = HEADER_HEIGHT + 16, face.caption
        if role != "value":
            top += LINE_HEIGHT + face.rows * CELL_HEIGHT + 3 * bool(face.rows)
            caption = ""
        inner = face.width - 2 * PADDING
        self._line = Room(_LINE_DIGIT, inner - KEY_WIDTH - 6 * len(caption))
        self._cell = Room(_CELL_DIGIT, inner // (face.columns or 1) - 5)
        self._blank = [">"] * (face.rows * face.columns)

        xs = [PADDING + inner * (column + 1) // face.columns for column in range(face.columns)]
        ys = [CELL_HEIGHT * (row + 1) for row in range(face.rows)]
        cells = "".join(f'<text x="{x}" y="{y}"%s</text>' for y in ys for x in xs)
        self._template = (
            f'<g class="{role}" transform="translate(0 {top})" {self._line.attribute}>'
            f'<text class="key" x="{PADDING}">{markup(f"{key} {caption}".strip())}</text>'
            f'<text x="{PADDING + inner}" class="line%s</text>'
            + (f'<g class="cells" {self._cell.attribute}>{cells}</g></g>' if cells else "</g>")
        )

    def fill(self, reading: Reading) -> str:
        line = f' word">{reading.line}' if reading.is_word else '"' + self._line.fit(reading.line)
        cells = map(self._cell.fit, reading.cells) if reading.cells else self._blank
        return self._template % (line, *cells)
