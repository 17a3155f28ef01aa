"""The places in the SVG where numbers go. Boxes never grow, so a long number is squeezed."""

from collections.abc import Callable
from typing import NamedTuple

from tapewalk.digits import cell_digits, digits
from tapewalk.drawing.moment import NONE, NOT_YET, Shown
from tapewalk.drawing.pictures import Mosaic, Picture, marks
from tapewalk.drawing.text import markup
from tapewalk.engine.values import Value
from tapewalk.runs.encoding import norm

LONGEST_INLINE_VECTOR = 3


class SlotSize(NamedTuple):
    digit: float
    """The width of one digit. Punctuation takes half as much."""
    width: int
    inline: int = 1
    """The longest vector that is written out here. A longer one is given by its norm."""

    @property
    def attribute(self) -> str:
        """Tells the page, which writes other numbers here as it steps."""
        return f'data-room="{self.digit} {self.width} {self.inline}"'

    def fit(self, text: str) -> str:
        """The end of a text element's opening tag, and its content."""
        spare = self.width - self.digit * len(text)
        if spare >= 0 or spare + self.digit * sum(map(text.count, " .,·[]")) / 2 >= 0:
            return ">" + text
        return f' textLength="{self.width}" lengthAdjust="spacingAndGlyphs">{text}'


def one_line(shown: Shown, inline: int = LONGEST_INLINE_VECTOR) -> str:
    if isinstance(shown, str):
        return shown
    if isinstance(shown, float):
        return digits(float(shown))
    if shown.size == 1:
        return digits(shown.item())
    if shown.size == 0 or (len(shown.shape) == 1 and shown.size <= inline):
        return f"[{', '.join(cell_digits(shown))}]"
    return f"norm {digits(norm(shown))}"


def _dual_line(tangent: Value, inline: int) -> str:
    """What follows the value in `value + tangent·ε`."""
    line = one_line(tangent, inline)
    if line.startswith("norm"):
        return line
    if "j" in line and tangent.size == 1:
        return f"+ ({line})·ε"
    return f"− {line[1:]}·ε" if line.startswith("−") else f"+ {line}·ε"


class CellPositions(NamedTuple):
    """Where each element of a small array is written."""

    places: list[tuple[int, int]]
    room: SlotSize


class Placed(NamedTuple):
    mosaic: Mosaic
    x: float
    y: float


class Slot:
    """A box's value or derivative: a line of text, and over it perhaps a grid or a picture.

    A quiet slot stays blank where another would say "not yet" or "none".
    """

    def __init__(
        self,
        role: str,
        line: tuple[float, float],
        room: SlotSize,
        array: CellPositions | Placed | None = None,
        key: tuple[str, int] | None = None,
        is_quiet: bool = False,
    ) -> None:
        self.role, self._room, self._is_quiet = role, room, is_quiet
        self._grid = array if isinstance(array, CellPositions) else None
        self.mosaic = array.mosaic if isinstance(array, Placed) else None
        x, y = line
        parts = [f'<g class="{role}" {room.attribute}' + ' data-quiet=""' * is_quiet + ">"]
        if key:
            parts.append(f'<text class="key" x="{key[1]}" y="{y:g}">{markup(key[0])}</text>')
        parts.append(f'<text class="line%s" x="{x:g}" y="{y:g}"%s</text>')
        if isinstance(array, CellPositions):
            cells = "".join(f'<text x="{x}" y="{y}"%s</text>' for x, y in array.places)
            parts.append(f'<g class="cells" {array.room.attribute}>{cells}</g>')
        elif array:
            parts.append(_picture_template(array))
        self._template = "".join(parts) + "</g>"

    def fill(
        self, shown: Shown, is_tangent: bool, pictured: Callable[[Value, Mosaic], Picture]
    ) -> str:
        if isinstance(shown, str):
            word = "" if self._is_quiet and shown in (NOT_YET, NONE) else shown
            line = (" word" * bool(word), f">{word}")
            if self.mosaic:
                return self._template % (*line, " blank" if word else " empty", "", "")
            return self._template % (*line, *[">"] * len(self._grid.places if self._grid else ()))
        if self.mosaic:
            cells, sentence = pictured(shown, self.mosaic)
            what = "Value" if self.role == "value" else "Tangent" if is_tangent else "Gradient"
            spoken = f' role="img" aria-label="{what}: {sentence}"'
            return self._template % ("", ">", "", spoken, marks(cells, self.mosaic))
        if self._grid:
            texts = cell_digits(shown)
            if is_tangent:
                texts = [f"({text})ε" if "j" in text else f"{text}ε" for text in texts]
            if max(map(len, texts)) * self._grid.room.digit <= self._grid.room.width:
                return self._template % ("", ">", *[">" + text for text in texts])
            return self._template % ("", ">", *map(self._grid.room.fit, texts))
        written = (_dual_line if is_tangent else one_line)(shown, self._room.inline)
        return self._template % ("", self._room.fit(written))


def _picture_template(placed: Placed) -> str:
    mosaic, x, y = placed
    kind = "hinton" if mosaic.has_squares else "heat"
    return (
        f'<g class="picture {kind}%s" transform="translate({x:g} {y:g})"%s>'
        f'<path class="backdrop" d="{mosaic.backdrop}"/>'
        f'<g class="marks" transform="scale({mosaic.cell[0]:g} {mosaic.cell[1]:g})">%s</g></g>'
    )
