"""A worked solution as a LaTeX document in plain ASCII, which a basic installation compiles."""

import re
import unicodedata
from collections.abc import Sequence

from tapewalk.explain.formulas.spelling import latex_name, latex_text
from tapewalk.export.solution import Solution
from tapewalk.export.table import Row

_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath,color,graphicx}
\definecolor{blue}{rgb}{0.11,0.36,0.76}
\definecolor{orange}{rgb}{0.68,0.31,0.03}
\setlength{\parindent}{0pt}
\setlength{\parskip}{6pt}
\raggedright
\interlinepenalty=10000
% One equation, made smaller if it is wider than the page.
\newsavebox{\workedbox}
\newcommand{\worked}[1]{\par\sbox{\workedbox}{\quad$\displaystyle #1$}%
  \ifdim\wd\workedbox>\linewidth\resizebox{\linewidth}{!}{\usebox{\workedbox}}%
  \else\usebox{\workedbox}\fi\par}
\setlength{\lineskip}{4pt}

\begin{document}

{\LARGE\bfseries Worked solution}"""
_LISTING_WIDTH = 84
_SIGNS = {
    **{"−": "-", "×": r"\times", "·": r"\cdot", "÷": r"\div", "⊙": r"\odot", "±": r"\pm"},
    **{"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "→": r"\to", "∞": r"\infty"},
    **{"∂": r"\partial", "√": r"\surd", "‖": r"\|", "′": "'", "ᵀ": r"^\top", "…": r"\ldots"},
    **{"ℒ": r"\mathcal{L}"},
}
# The text font has ¡, ¿ and ” in these places.
_MISREAD = str.maketrans({"<": r"\ensuremath{<}", ">": r"\ensuremath{>}", '"': r'\texttt{"}'})
_PUNCTUATION = {"‘": "`", "’": "'", "“": "``", "”": "''", "–": "--", "—": "---", "ß": r"\ss"}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030c\u0327", "`'^~=.\"vc", strict=True)
)


class LatexSolution(Solution):
    def document(self, blocks: Sequence[str]) -> str:
        text = "\n\n".join([_PREAMBLE, *blocks, "\\end{document}\n"])
        return re.sub(r"[^\x00-\x7f]", lambda found: _in_ascii(found[0]), text)

    def heading(self, text: str) -> str:
        return rf"\section*{{{text}}}"

    def listing(self, program: str) -> str:
        # Not `verbatim`, which a comment in the program could end.
        lines = [
            re.sub(r"[^\w.,:;=+*/()\[\]\x80-\U0010ffff]|_", _typed, line[i : i + _LISTING_WIDTH])
            for line in program.expandtabs(4).splitlines()
            for i in range(0, len(line) or 1, _LISTING_WIDTH)
        ]
        body = "".join(f"\\mbox{{{line}}}\\par\n" for line in lines)
        return f"{{\\small\\ttfamily\\setlength{{\\parskip}}{{0pt}}\n{body}}}"

    def paragraph(self, text: str, step: int | None = None) -> str:
        escaped = latex_text(text).removeprefix(r"\text{")[:-1]
        escaped = re.sub(r"`([^`]*)`", r"\\texttt{\1}", escaped)
        escaped = escaped.translate(_MISREAD).replace("|", r"\textbar{}")
        lead = "" if step is None else rf"\medskip\textbf{{Step {step}.}} "
        return lead + escaped + (r"\par\nopagebreak" if step else "")

    def display(self, latex: str) -> str:
        return rf"\worked{{{latex.translate(_MISREAD)}}}"

    def table(self, titles: Sequence[str], rows: Sequence[Row]) -> str:
        # Boxes in rows and not `tabular`, so that a long table breaks across pages.
        def row(cells: Sequence[str]) -> str:
            width = rf"{0.98 / len(titles):.2f}\linewidth"
            boxes = (rf"\begin{{minipage}}{{{width}}}{cell}\end{{minipage}}" for cell in cells)
            return r"\hfill".join(boxes) + r"\par\vspace{3pt}\hrule\vspace{3pt}"

        head = row([rf"\quad\textbf{{{title}}}" for title in titles])
        body = [row(["".join(map(self.display, cell)) or "~" for cell in one]) for one in rows]
        return "\n".join([r"{\small\setlength{\parskip}{0pt}", head, *body, "}"])


def _typed(found: re.Match[str]) -> str:
    """The typewriter font has every ASCII sign at its own place."""
    if found[0] == " " or not found[0].isprintable():
        return "\\ "
    return found[0] if found[0] in "-<>|@" else rf"\symbol{{{ord(found[0])}}}{{}}"


def _in_ascii(character: str) -> str:
    """A character that LaTeX's own fonts lack is written as its code, so names stay apart."""
    plain = unicodedata.normalize("NFKD", character)
    kind = unicodedata.decomposition(character).partition(" ")[0]
    if character in _SIGNS:
        return rf"\ensuremath{{{{{_SIGNS[character]}}}}}"
    if kind in ("<super>", "<sub>") and ((plain.isalnum() and plain.isascii()) or plain == "−"):
        place = "^" if kind == "<super>" else "_"
        return rf"\ensuremath{{{{}}{place}{{{_SIGNS.get(plain, plain)}}}}}"
    if len(plain) == 1 and (greek := latex_name(plain)).isascii() and not plain.isascii():
        return rf"\ensuremath{{{greek}}}" if plain.isalpha() else _code_of(character)
    if plain.isascii():
        return latex_text(plain)
    if len(plain) == 2 and plain[0].isascii() and plain[0].isalpha() and plain[1] in _ACCENTS:
        return rf"\text{{\{_ACCENTS[plain[1]]}{{{plain[0]}}}}}"
    return (
        rf"\text{{{_PUNCTUATION[character]}}}" if character in _PUNCTUATION else _code_of(character)
    )


def _code_of(character: str) -> str:
    return rf"\text{{[U+{ord(character):04X}]}}"
