"""A worked solution as Markdown with `$$` mathematics, as GitHub, Jupyter and Pandoc read it."""

import re
from collections.abc import Sequence

from tapewalk.export.solution import Solution

_SPECIAL = re.compile(r"[\\`*_\[\]#$|~!]|^[-+=]|(?<=\w):(?=/)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_COLOUR = re.compile(r"\\textcolor\{\w+\}")
# Where mathematics is not rendered, a name must still not start a tag, a link or a code span.
_STARTS_MARKUP = re.compile(r"<(?! )|\](?=[(\[:])|`")


class MarkdownSolution(Solution):
    def document(self, blocks: Sequence[str]) -> str:
        return "\n\n".join(["# Worked solution", *blocks]) + "\n"

    def heading(self, text: str) -> str:
        return f"## {text}"

    def listing(self, program: str) -> str:
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", program))])
        return f"{fence}python\n{program}\n{fence}"

    def paragraph(self, text: str, step: int | None = None) -> str:
        line = _SPECIAL.sub(r"\\\g<0>", " ".join(text.split())).translate(_ENTITIES)
        return line if step is None else f"**Step {step}.** {line}"

    def display(self, latex: str) -> str:
        plain = _STARTS_MARKUP.sub(r"\g<0>{}", _COLOUR.sub("", latex))  # a page may be dark
        return f"$$\n{plain}\n$$"
