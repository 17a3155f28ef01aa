"""The drawing's looks: a style sheet for the page, and plain attributes for everything else.

Office programs read little CSS, so a file has the rules written into its elements. The page does
the same when it saves one (frontend/src/graph/download.ts). Both apply the rules of drawing.css
in order, so a rule there must come after those that it overrides.
"""

import re
from functools import cache, lru_cache
from importlib.resources import files

# The names are those of the page's theme, which puts its own font and colours in their place.
_PALETTE = {
    # Office programs try only the first family, and what they fall back on is too wide.
    "font": "Arial,Helvetica,sans-serif",
    "text": "#1b2130",
    "muted": "#5a6377",
    "line": "#8b93a5",
    "surface": "#ffffff",
    "sunken": "#eceef3",
    "value": "#1d5cc2",
    "value-wash": "#edf3fe",
    "gradient": "#a84b05",
    "gradient-line": "#e07a10",
    "gradient-wash": "#fff4e6",
    "error": "#b3261e",
}
_SHEET = files(__package__).joinpath("drawing.css").read_text("utf-8").replace("\n", "")
_COLOURS = ";".join(f"--{name}:{colour}" for name, colour in _PALETTE.items())
STYLE_ELEMENT = f"<style>svg:root{{{_COLOURS}}}{_SHEET}</style>"

# Each is a selector, as the tag and classes that it wants of each element, and the declarations.
_RULES = [
    (
        [frozenset(part.strip(".").split(".")) for part in selector.split()],
        dict(
            declaration.split(":")
            for declaration in re.sub(r"var\(--(.+?)\)", lambda m: _PALETTE[m[1]], body).split(";")
        ),
    )
    for selectors, body in re.findall(r"(.+?)\{(.+?)\}", _SHEET)
    for selector in selectors.split(",")
]
# An element's class is always its first attribute, and only groups hold elements with rules.
_TAG = re.compile(r'(</g>|<(?:\w+ class="[^"]*"|g|text|rect))')


def self_contained(svg: str) -> str:
    parts = _TAG.split(svg)
    parts[1::2] = _styled(tuple(parts[1::2]))
    return "".join(parts)


@lru_cache(maxsize=8)  # editing a number seldom changes a tag
def _styled(tags: tuple[str, ...]) -> list[str]:
    around: tuple[str, ...] = ()
    styled = []
    for tag in tags:
        if tag == "</g>":
            styled.append(tag)
            around = around[:-1]
            continue
        styled.append(tag + _attributes(path := (*around, tag)))
        if tag.startswith(("<g", "<svg")):
            around = path
    return styled


@cache
def _attributes(path: tuple[str, ...]) -> str:
    *ancestors, element = (frozenset(re.findall(r"[\w-]+", tag)) for tag in path)
    looks: dict[str, str] = {}
    for (*outer, own), declarations in _RULES:
        remaining = iter(ancestors)
        if own <= element and all(any(part <= one for one in remaining) for part in outer):
            looks |= declarations
    return "".join(f' {name}="{value.removesuffix("px")}"' for name, value in looks.items())
