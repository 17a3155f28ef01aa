"""Writes an expression as LaTeX that KaTeX and amsmath both read."""

import re
from collections.abc import Sequence
from typing import ClassVar

from tapewalk.engine.basics import conj
from tapewalk.engine.op import Op
from tapewalk.explain.formulas.spelling import latex_digits, latex_text
from tapewalk.explain.formulas.text import Binding, Piece, TextWriter

_BEGIN, _END = r"\begin{cases}", r"\end{cases}"
_WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_CALL = re.compile(r"(\w+)\(([^()]*)\)")
_USUAL_NAMES = {"log": "ln"}


class LatexWriter(TextWriter):
    signs: ClassVar = {
        **{"*": r"\cdot", "⊙": r"\odot", "@": r"\mathbin{@}", "%": r"\bmod", "…": r"\dots"},
        **{"//": r"\mathbin{/\!/}", "<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne"},
        **{"&": r"\text{ and }", "|": r"\text{ or }"},
    }

    def choose(self, text_and_latex: tuple[str, str]) -> str:
        return text_and_latex[1]

    def template_of(self, op: Op) -> str | None:
        if op.latex or not (call := _CALL.fullmatch(op.text or "")):
            return op.latex
        return self.call(call[1], [call[2]]).text

    def number(self, text: str) -> str:
        return latex_digits(text)

    def parameter(self, text: str) -> str:
        return latex_text(text)

    def bracketed(self, text: str) -> str:
        return rf"\left({text}\right)"

    def call(self, name: str, arguments: Sequence[str]) -> Piece:
        name = _USUAL_NAMES.get(name, name)
        word = name.replace("_", r"\_") if _WORD.fullmatch(name) else latex_text(name)
        return Piece(rf"\mathrm{{{word}}}{{{self.bracketed(', '.join(arguments))}}}")

    def quotient(self, top: Piece, bottom: Piece) -> Piece:
        return Piece(rf"\frac{{{top.text}}}{{{bottom.text}}}", Binding.POWER)

    def power(self, base: Piece, exponent: Piece) -> Piece:
        return Piece(f"{{{self.bound(base, Binding.ATOM)}}}^{{{exponent.text}}}", Binding.POWER)

    def transposed(self, matrix: Piece) -> Piece:
        return self.power(matrix, Piece(r"\top"))

    def cases(self, condition: Piece, then: Piece, otherwise: Piece) -> Piece:
        first = rf"\displaystyle {then.text} & \text{{if }} {condition.text} \\ "
        if otherwise.binding is Binding.CHOICE:  # more cases
            return Piece(_BEGIN + first + otherwise.text.removeprefix(_BEGIN), Binding.CHOICE)
        last = rf"\displaystyle {otherwise.text} & \text{{otherwise}}"
        return Piece(_BEGIN + first + last + _END, Binding.CHOICE)


class BarlessWriter(LatexWriter):
    def template_of(self, op: Op) -> str | None:
        return None if op is conj else super().template_of(op)
