"""Rewrites a wrong line. Small edits are tried first, and only one that proves right is kept."""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Final

from tapewalk.errors import TapewalkError
from tapewalk.tutor.review.diagnosis import WrongLine
from tapewalk.tutor.review.judgement import Judgement
from tapewalk.tutor.review.lines import GradientPath
from tapewalk.tutor.review.spelling import (
    Speller,
    Unwritable,
    code,
    negated,
    plus,
    times,
    transposed,
)
from tapewalk.tutor.review.wording import as_fraction

_MOST_TRIED: Final = 6
_PRODUCTS: Final = ("dot", "matmul", "mm")

Statement = ast.Assign | ast.AugAssign | ast.Return


def proved_mend(
    judgement: Judgement, fault: WrongLine, judge_text: Callable[[str], Judgement | None]
) -> str | None:
    if fault.place:
        return None
    text, start, end = judgement.text, fault.span["start"], fault.span["end"]
    for mend in list(dict.fromkeys(_Rewriter(judgement, fault).mends()))[:_MOST_TRIED]:
        with suppress(TapewalkError):
            after = judge_text(text[:start] + mend + text[end:])
            if after and _is_right(after, fault, range(start, start + len(mend))):
                return mend
    return None


def _is_right(after: Judgement, fault: WrongLine, place: range) -> bool:
    verdicts = {v for line, v in after.verdicts.items() if line.assignment.span["start"] in place}
    has_moved = any(
        other.reading.line.name == fault.line.name
        and other.mistake in (None, "missing_contribution")
        for other in after.faults
        if other.reading.line
    )
    return verdicts == {"right"} and not has_moved


class _Rewriter:
    def __init__(self, judgement: Judgement, fault: WrongLine) -> None:
        self._fault, self._hand = fault, judgement.hand
        self._speller = Speller(judgement.hand, judgement.text, fault.line)
        self._text = judgement.text[fault.span["start"] : fault.span["end"]]

    def mends(self) -> Iterator[str]:
        fault, (statement, is_as_typed) = self._fault, _parsed(self._text)
        if statement is None or statement.value is None:
            return
        self._statement, self._value = statement, self._own_part(statement.value)
        if fault.mistake == "overwrite":
            yield from self._adding()
            return
        if is_as_typed:
            with suppress(Unwritable):
                yield from self._edits()
        if fault.mistake not in ("missing_contribution", "wrong_order"):
            for paths in filter(None, fault.guesses or [fault.paths]):
                with suppress(Unwritable, TapewalkError):
                    yield from self._rewritten(paths)

    def _own_part(self, value: ast.expr) -> ast.expr:
        """One statement may give several gradients, as in `return g @ W.T, x.T @ g`."""
        items = value.values if isinstance(value, ast.Dict) else getattr(value, "elts", None)
        own = self._fault.assignment
        before = self._hand.log.assignments[: self._fault.line.order]
        position = 0
        while position < len(before) and (
            before[-1 - position].span,
            before[-1 - position].call,
        ) == (own.span, own.call):
            position += 1
        return items[position % len(items)] if items else value

    def _with(self, part: ast.expr | None, new: ast.expr | str, around: bool = False) -> str:
        """The statement as typed, with one part replaced."""
        part = part or self._value
        lines = self._text.splitlines(keepends=True)

        def offset(line: int | None, column: int | None) -> int:
            assert line and column is not None
            return len("".join(lines[: line - 1]) + lines[line - 1].encode()[:column].decode())

        start, end = (
            offset(part.lineno, part.col_offset),
            offset(part.end_lineno, part.end_col_offset),
        )
        while part is self._value and self._text[start - 1] + self._text[end : end + 1] == "()":
            start, end = start - 1, end + 1
        written = new if isinstance(new, str) else ast.unparse(new)
        return self._text[:start] + (f"({written})" if around else written) + self._text[end:]

    def _adding(self) -> Iterator[str]:
        if isinstance(self._statement, ast.Assign):
            target = self._statement.targets[0]
            yield self._text.replace("=", "+=", 1)
            yield self._with(None, plus(target, self._value))
        match self._statement:
            case ast.AugAssign(ast.Subscript(array, index), ast.Add(), value):
                yield ast.unparse(code("np.add.at(a, i, g)", a=array, i=index, g=value))

    def _edits(self) -> Iterator[str]:
        fault, value = self._fault, self._value
        match fault.mistake:
            case "sign":
                yield from self._other_signs()
            case "missing_transpose":
                for factor in _factors_of_products(value):
                    is_bare = isinstance(factor, ast.Name | ast.Attribute | ast.Subscript)
                    yield self._with(factor, transposed(factor), around=not is_bare)
            case "mean_unbroadcast":
                yield self._text.replace("mean(", "sum(")
            case "forgot_upstream" if len(fault.paths) and not self._adds_to_itself():
                yield self._with(None, times(value, self._speller.gradient(fault.paths[0])))
            case "factor":
                yield from self._rescaled()
            case "missing_contribution":
                yield from self._completed()

    def _other_signs(self) -> Iterator[str]:
        if isinstance(self._statement, ast.AugAssign):
            old, new = ("+=", "-=") if isinstance(self._statement.op, ast.Add) else ("-=", "+=")
            if not ast.unparse(self._value).startswith("-"):
                yield self._text.replace(old, new, 1)
        if not self._adds_to_itself():
            yield self._with(None, negated(self._value))
        for part in ast.walk(self._value):
            if isinstance(part, ast.BinOp) and isinstance(part.op, ast.Add | ast.Sub):
                other = ast.Sub() if isinstance(part.op, ast.Add) else ast.Add()
                yield self._with(part, ast.BinOp(part.left, other, part.right))

    def _rescaled(self) -> Iterator[str]:
        ratio = as_fraction(1 / self._fault.factor)
        if ratio is None:
            return
        over = code(self._size(ratio.denominator))
        if self._fault.assignment.kind == "part":
            name = ast.unparse(_array_of(self._statement))
            change = f"/= {ast.unparse(over)}" if ratio.numerator == 1 else f"*= {ratio}"
            yield f"{self._text}; {name} {change}"
            return
        part = (
            self._value.right
            if isinstance(self._value, ast.BinOp) and self._adds_to_itself()
            else self._value
        )
        new = times(code(str(ratio.numerator)), part)
        yield self._with(part, new if ratio.denominator == 1 else ast.BinOp(new, ast.Div(), over))

    def _size(self, number: int) -> str:
        """A batch's size is better spelt `len(x)` than `32`."""
        graph = self._hand.graph
        for read in self._fault.assignment.reads if number > 2 else ():
            shape = graph.values[read.node].shape
            if shape[:1] == (number,) and "[" not in read.text:
                return f"len({read.text})"
        return str(number)

    def _completed(self) -> Iterator[str]:
        fault = self._fault
        missing = (
            code(fault.other.name)
            if fault.other
            else self._speller.sum_of(fault.paths, is_added=True)
        )
        own = fault.reading.line
        if own and own.claim and own.claim.is_on_object and own is not fault.line:
            for name in ("other", "self"):
                yield f"{self._text}; {name}.{own.assignment.key!s} += {ast.unparse(missing)}"
        elif isinstance(self._statement, ast.AugAssign) and not isinstance(
            self._statement.op, ast.Add
        ):
            name = ast.unparse(_array_of(self._statement))
            yield f"{self._text}; {name} += {ast.unparse(missing)}"
        else:
            yield self._with(None, plus(self._value, missing))

    def _rewritten(self, paths: Sequence[GradientPath]) -> Iterator[str]:
        if not paths or self._fault.assignment.kind == "part":
            return
        statement = self._statement
        sent = self._speller.sum_of(paths, isinstance(statement, ast.AugAssign))
        if isinstance(statement, ast.AugAssign):
            if isinstance(statement.op, ast.Add | ast.Sub):
                yield self._with(None, sent if isinstance(statement.op, ast.Add) else negated(sent))
        elif isinstance(statement, ast.Assign) and self._adds_to_itself():
            yield self._with(None, plus(statement.targets[0], sent))
        else:
            yield self._with(None, sent)

    def _adds_to_itself(self) -> bool:
        """`dx = dx + …`."""
        statement, first = self._statement, self._value
        while isinstance(first, ast.BinOp) and isinstance(first.op, ast.Add | ast.Sub):
            first = first.left
        is_sum = isinstance(statement, ast.Assign) and first is not self._value
        return is_sum and ast.unparse(first) == ast.unparse(statement.targets[0])  # type: ignore[union-attr]


def _parsed(text: str) -> tuple[Statement | None, bool]:
    """The statement, and whether it is Python as it stands. Of `dx = 3x^2`, only the left side is
    understood here, and the right side can only be replaced as a whole."""
    head, equals, tail = text.partition("=")
    spaces = len(tail) - len(tail.lstrip())
    blanked = head + equals + " " * spaces + "_" * len(tail.lstrip().encode())
    for attempt in [text] * ("^" not in text) + [blanked]:
        with suppress(SyntaxError, ValueError, RecursionError):
            statement = ast.parse(attempt).body[0]
            return statement if isinstance(statement, Statement) else None, attempt is text
    return None, False


def _array_of(statement: Statement) -> ast.expr:
    if isinstance(statement, ast.Return):
        raise Unwritable
    target = statement.target if isinstance(statement, ast.AugAssign) else statement.targets[0]
    return target.value if isinstance(target, ast.Subscript) else target


def _factors_of_products(value: ast.expr) -> Iterator[ast.expr]:
    for part in ast.walk(value):
        if isinstance(part, ast.BinOp) and isinstance(part.op, ast.MatMult):
            yield from (part.right, part.left)
        elif (
            isinstance(part, ast.Call)
            and isinstance(part.func, ast.Attribute)
            and part.func.attr in _PRODUCTS
        ):
            yield from reversed(part.args if len(part.args) == 2 else [part.func.value, *part.args])
