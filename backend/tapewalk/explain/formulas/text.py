"""Writes an expression as plain text, with a hole for each symbol."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import ClassVar, NamedTuple

import numpy as np

from tapewalk.digits import as_typed
from tapewalk.engine.op import Op
from tapewalk.engine.values import Value
from tapewalk.explain.expression import Apply, Constant, Expression, Symbol
from tapewalk.explain.formulas.parameters import key_text, new_axes_key, parameter_text
from tapewalk.explain.formulas.spelling import NAMED_NUMBERS, array_forms

MOST_ARGUMENTS = 4
OPEN, CLOSE = "\x01", "\x02"  # around a hole: its symbol's number, and which form fills it


class Binding(IntEnum):
    """How tightly a piece holds together. A looser one inside a tighter one needs brackets."""

    CHOICE, LOGIC, COMPARISON, SUM, SIGNED, PRODUCT, POWER, ATOM, HOLE = range(9)


class Piece(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM


_INFIX = {
    **dict.fromkeys(["&", "|"], Binding.LOGIC),
    **dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], Binding.COMPARISON),
    **dict.fromkeys(["+", "-"], Binding.SUM),
    **dict.fromkeys(["*", "@", "/", "//", "%"], Binding.PRODUCT),
}
_SLOT = re.compile(r"\$(\d|[a-z_]+)")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|\|[^|]*\|")
_FIRST_FACTOR = re.compile(rf"^({OPEN}\d+)\[2\]")
_UNSAID = {"keepdims", "shape"}  # a rule's bookkeeping, which the shapes on the card already show


class TextWriter:
    signs: ClassVar = {
        **{"-": "−", "*": "·", "<=": "≤", ">=": "≥", "==": "=", "!=": "≠"},
        **{"&": "and", "|": "or", "%": "mod"},
    }

    def __init__(self, holes: dict[Symbol, int], in_full: bool) -> None:
        """`holes` numbers the symbols as they are met. `in_full` writes every parameter."""
        self.holes, self.in_full = holes, in_full

    def write(self, part: Expression) -> Piece:
        if isinstance(part, Symbol):
            return Piece(f"{OPEN}{self.holes.setdefault(part, len(self.holes))}[0]{CLOSE}", HOLE)
        if isinstance(part, Constant):
            return self.constant(part.value)
        op, args = part.op, part.args
        if op.symbol:
            return self._operator(part, op.symbol)
        if op.family != "custom" and (special := self._special(part)):
            return special
        template = self.template_of(op)
        if template == "$0":  # a guard, which only its own node needs to show
            template = None
            if not self.in_full:
                return self.write(args[0])
        if template and (op.internal or not part.params or "$key" in template):
            return self._from_template(template, part)
        return self._call(part)

    def _operator(self, part: Apply, symbol: str) -> Piece:
        pieces = [self.write(arg) for arg in part.args]
        if len(pieces) == 1:
            return Piece(self.sign("-") + self.bound(pieces[0], Binding.PRODUCT), Binding.SIGNED)
        if symbol == "**":
            return self.power(*pieces)
        if symbol == "/":
            return self.quotient(*pieces)
        symbol = _sign_of(part) or symbol
        binding = _INFIX.get(symbol, Binding.PRODUCT)
        if binding is not Binding.PRODUCT:
            # a − (b − c) keeps its brackets, and so does a + (−b).
            tighter = Binding.PRODUCT if binding is Binding.SUM else Binding(binding + 1)
            first = self.bound(pieces[0], binding if binding is Binding.SUM else tighter)
            return Piece(f"{first} {self.sign(symbol)} {self.bound(pieces[1], tighter)}", binding)
        left, right = (
            self.bound(piece, loosest if _chains(part, arg) else Binding.POWER, is_base=False)
            for arg, piece, loosest in zip(part.args, pieces, _FACTORS, strict=True)
        )
        # −a // b and c · a mod b can be read in two ways, so these two always get brackets.
        binding = Binding.SUM if symbol in ("//", "%") else binding
        return Piece(f"{left} {self.sign(symbol)} {right}", binding)

    def _special(self, part: Apply) -> Piece | None:
        first = part.args[0]
        if part.op.name == "where":
            return self.cases(*map(self.write, part.args))
        if is_transpose(part):
            return self.transposed(self.write(first))
        if part.op.name in ("expand_dims", "reshape") and not self.in_full:
            key = new_axes_key(first.shape, part.shape)
            return self.indexed(self.write(first), key) if key else None
        if part.op.name == "index":
            return self.indexed(self.write(first), key_text(part.params["key"]))
        return None

    def _from_template(self, template: str, part: Apply) -> Piece:
        def fill(slot: re.Match[str]) -> str:
            if not slot[1].isdigit():
                return self.parameter(parameter_text(slot[1], part.params.get(slot[1])))
            before, after = template[: slot.start()].rstrip(), template[slot.end() :]
            piece = self.write(part.args[int(slot[1])])
            if after.startswith(("^", "²", "ᵀ", "[", "⁻")):
                return self.bound(piece, Binding.ATOM)
            is_enclosed = before.endswith(("(", "{", "|", ",", "‖", "floor", "ceil", "Vert"))
            return piece.text if is_enclosed else self.bound(piece, Binding.PRODUCT)

        return Piece(_SLOT.sub(fill, template), _binding_of(template))

    def _call(self, part: Apply) -> Piece:
        arguments, params = self._arguments(part.args), dict(part.params)
        result = params.pop("result", None)
        if "subscripts" in params:
            arguments.insert(0, self.parameter(parameter_text("", params.pop("subscripts"))))
        for name, value in params.items():
            if name == "shape" and not part.op.internal:
                arguments.append(self.parameter(parameter_text(name, value)))
            elif name[0] != "_" and (self.in_full or name not in _UNSAID):
                arguments.append(self.parameter(f"{name}={parameter_text(name, value)}"))
        call = self.call(part.op.name, arguments)
        return Piece(call.text + self.parameter(f".{result}")) if result else call

    def _arguments(self, args: Sequence[Expression]) -> list[str]:
        if len(args) > MOST_ARGUMENTS:
            return [*self._arguments(args[:2]), self.sign("…"), *self._arguments(args[-1:])]
        return [self.write(arg).text for arg in args]

    def bound(self, piece: Piece, loosest: Binding, is_base: bool = True) -> str:
        """The piece, in brackets if it binds more loosely than `loosest`."""
        if piece.binding is HOLE:  # what fills it brings its own brackets
            form = 3 if loosest > Binding.PRODUCT and is_base else 1 + (loosest <= Binding.SIGNED)
            return piece.text.replace("[0]", f"[{form}]")
        follows_a_sign = loosest > Binding.SIGNED
        if piece.binding < loosest or (follows_a_sign and piece.text.startswith(self.sign("-"))):
            return self.bracketed(piece.text)
        return _FIRST_FACTOR.sub(r"\1[1]", piece.text) if follows_a_sign else piece.text

    def constant(self, value: Value) -> Piece:
        if value.shape and not (value.size and np.all(value == value.flat[0])):
            return Piece(self.choose(array_forms(value)))
        number = value.item(0)
        if isinstance(number, float) and (named := NAMED_NUMBERS.get(round(number, 12))):
            return Piece(self.choose(named), Binding.PRODUCT)
        text = as_typed(number).removeprefix("0+")
        if any(sign in text[1:] for sign in "+−") and text[-1] == "j":
            return Piece(self.number(text), Binding.SUM)
        unsigned = Binding.PRODUCT if "e" in text else Binding.ATOM
        return Piece(self.number(text), Binding.SIGNED if text[0] == "−" else unsigned)

    # What LaTeX does differently.

    def choose(self, text_and_latex: tuple[str, str]) -> str:
        return text_and_latex[0]

    def template_of(self, op: Op) -> str | None:
        return op.text

    def sign(self, symbol: str) -> str:
        return self.signs.get(symbol, symbol)

    def number(self, text: str) -> str:
        return text

    def parameter(self, text: str) -> str:
        return text

    def bracketed(self, text: str) -> str:
        return f"({text})"

    def call(self, name: str, arguments: Sequence[str]) -> Piece:
        return Piece(f"{name}({', '.join(arguments)})")

    def quotient(self, top: Piece, bottom: Piece) -> Piece:
        left, right = self.bound(top, Binding.SIGNED), self.bound(bottom, Binding.POWER)
        return Piece(f"{left} / {right}" if self.in_full else f"{left}/{right}", Binding.PRODUCT)

    def power(self, base: Piece, exponent: Piece) -> Piece:
        raised = "²" if exponent.text == "2" else f"^{self.bound(exponent, Binding.ATOM)}"
        return Piece(self.bound(base, Binding.ATOM) + raised, Binding.POWER)

    def transposed(self, matrix: Piece) -> Piece:
        return Piece(f"{self.bound(matrix, Binding.ATOM)}ᵀ", Binding.POWER)

    def indexed(self, array: Piece, key: str) -> Piece:
        return Piece(self.bound(array, Binding.ATOM) + self.parameter(f"[{key}]"))

    def cases(self, condition: Piece, then: Piece, otherwise: Piece) -> Piece:
        first, test = self.bound(then, Binding.LOGIC), self.bound(condition, Binding.LOGIC)
        return Piece(f"{first} if {test} else {otherwise.text}", Binding.CHOICE)


HOLE = Binding.HOLE
_FACTORS = (Binding.SIGNED, Binding.PRODUCT)


def _chains(product: Apply, factor: Expression) -> bool:
    """Whether a factor that is itself a product can do without brackets: a · b · c can."""
    inner, outer = _sign_of(factor), _sign_of(product)
    if inner not in ("*", "⊙", "@", "/", "//", "%"):
        return True
    return inner == outer in ("*", "⊙", "@") or (outer in ("*", "⊙") and inner == "/")


def _sign_of(part: Expression) -> str | None:
    if not isinstance(part, Apply):
        return None
    is_of_arrays = part.op.symbol == "*" and all(arg.shape for arg in part.args)
    return "⊙" if is_of_arrays else part.op.symbol


def is_transpose(part: Apply) -> bool:
    """Of a matrix, or of each of a stack of them."""
    axes = len(part.shape)
    if part.op.name == "swapaxes":
        return axes > 1 and {axis % axes for axis in part.params.values()} == {axes - 2, axes - 1}
    return part.op.name == "transpose" and axes == 2 and part.params.get("axes", (1, 0)) == (1, 0)


def _binding_of(template: str) -> Binding:
    outside, count = template, 1
    while count:
        outside, count = _BRACKETED.subn("", outside)
    if re.search(r" [-+−] ", outside):
        return Binding.SUM
    if re.search(r" [/·*] |\\(cdot|sum|prod)", outside):
        return Binding.PRODUCT
    return Binding.POWER if re.search(r"[\^²ᵀ⁻]|\\frac", outside) else Binding.ATOM
