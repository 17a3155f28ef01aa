"""A worked solution as Markdown with `$$` mathematics, as GitHub, Jupyter and Pandoc read it."""

import re
from collections.abc import Sequence

from tapewalk.export.solution import Solution
from tapewalk.export.table import Row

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
        return f"$$\n{_plain(latex)}\n$$"

    def table(self, titles: Sequence[str], rows: Sequence[Row]) -> str:
        def inline(latex: str) -> str:
            return "$" + _plain(latex).replace("|", r"\vert ").strip() + "$"

        body = (["<br>".join(map(inline, cell)) for cell in row] for row in rows)
        lines = [titles, ["---"] * len(titles), *body]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _plain(latex: str) -> str:
    return _STARTS_MARKUP.sub(r"\g<0>{}", _COLOUR.sub("", latex))  # a page may be dark
