"""The `einsum` family. An operand's gradient is the same einsum with it and the result swapped."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_letters
from typing import Any

import numpy as np

from tapewalk.engine.basics import conjugate
from tapewalk.engine.budget import reserve, reserve_work
from tapewalk.engine.family import Family
from tapewalk.engine.op import Op
from tapewalk.engine.values import Shape, Value
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import Array, public

contractions = Family("einsum")
_MOST_OPERANDS = 31  # NumPy's loop takes no more on every platform
_TERM = re.compile(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*")


def _parts(subscripts: str) -> tuple[list[str], str]:
    terms, _, output = subscripts.partition("->")
    return terms.split(","), output


def _lengths(terms: Sequence[str], operands: Sequence[Value]) -> dict[str, int]:
    """Each letter's length. As in broadcasting, a length of 1 gives way to any other."""
    lengths: dict[str, int] = {}
    for term, operand in zip(terms, operands, strict=True):
        for letter, length in zip(term, operand.shape, strict=True):
            if lengths.get(letter, 1) == 1:
                lengths[letter] = length
    return lengths


def _steps(subscripts: str, operands: Sequence[Value]) -> list[tuple[int, int, str, str, str]]:
    """Joins two operands at a time, always the two that leave the smallest array. A step is their
    positions, their letters, and the letters that are still needed afterwards."""
    terms, output = _parts(subscripts)
    lengths, steps = _lengths(terms, operands), []
    while len(terms) > 1:
        options = []
        for j in range(len(terms)):
            for i in range(j):
                needed = "".join([output, *terms[:i], *terms[i + 1 : j], *terms[j + 1 :]])
                kept = "".join(c for c in dict.fromkeys(terms[i] + terms[j]) if c in needed)
                options.append((math.prod(lengths[c] or 1 for c in kept), i, j, kept))
        _, i, j, kept = min(options)
        steps.append((i, j, terms[i], terms[j], kept if len(terms) > 2 else output))
        terms = [*terms[:i], *terms[i + 1 : j], *terms[j + 1 :], kept]
    return steps


def _einsum(*operands: Value, subscripts: str) -> Value:
    if len(operands) == 1:
        return np.einsum(subscripts, *operands)
    left = list(operands)
    for i, j, first, second, kept in _steps(subscripts, operands):
        b, a = left.pop(j), left.pop(i)
        # Planning for BLAS takes longer than a small product does.
        left.append(np.einsum(f"{first},{second}->{kept}", a, b, optimize=a.size * b.size > 10**5))
    return left[0]


def _check_einsum(*operands: Value, subscripts: str) -> None:
    lengths = _lengths(_parts(subscripts)[0], operands)
    work = 0
    for _, _, first, second, kept in _steps(subscripts, operands):
        reserve("einsum", [lengths[letter] for letter in kept])
        reserve("einsum", [1] * len(letters := set(first + second)))
        # A letter that only one side has, and that is not kept, is summed away first.
        work += math.prod(lengths[c] for c in letters if c in kept or (c in first and c in second))
    reserve_work("einsum", work)


def _einsum_back(position: int, g: Value, inputs: Sequence[Value], subscripts: str) -> Value:
    terms, output = _parts(subscripts)
    own, shape = terms[position], inputs[position].shape
    terms[position] = output
    operands = [g if i == position else conjugate(x) for i, x in enumerate(inputs)]
    elsewhere, here = _lengths(terms, operands), dict(zip(own, shape, strict=True))
    kept = "".join(letter for letter in here if elsewhere.get(letter) == here[letter])
    if terms != [kept]:
        g = einsum(*operands, subscripts=f"{','.join(terms)}->{kept}")
    return g if kept == own else spread(g, subscripts=f"{own}->{kept}", shape=shape)


def _spread(g: Value, subscripts: str, shape: Shape) -> Value:
    """The transpose of an einsum of one operand: copies `g` along the letters that were summed,
    and onto the diagonal of those that were repeated."""
    (term,), kept = _parts(subscripts)
    summed = "".join(letter for letter in dict.fromkeys(term) if letter not in kept)
    result = np.zeros(shape, g.dtype)
    np.einsum(f"{term}->{summed}{kept}", result)[...] = g  # a view, since nothing is summed
    return result


einsum: Op = contractions.product(
    "einsum",
    _einsum,
    _einsum_back,
    check=_check_einsum,
    story=["through the same sum of products, with the gradient in this operand's place"],
)
spread = contractions.linear(
    "spread",
    _spread,
    lambda g, x, subscripts, shape: einsum(g, subscripts=subscripts),
    internal=True,
    text="spread($0)",
    story=["summed over the copies that were made of each element"],
)


@public(contractions)
def einsum_(subscripts: str, *operands: Array, optimize: Any = False) -> Value:
    """A sum of products, written with one letter for each axis. The operands are always joined
    in a cheap order, which is all that `optimize` asks for."""
    if not isinstance(subscripts, str):
        hint = 'Type einsum("ij,jk->ik", A, B).'
        raise TapewalkError("type", "einsum needs its subscripts first, in quotes.", hint)
    text, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = text.split(",")
    if not all(map(_TERM.fullmatch, [*terms, output])):
        message = "einsum: subscripts may hold only letters, commas, one -> and one ... an operand."
        raise TapewalkError("syntax", message, 'Type einsum("ij,jk->ik", A, B).')
    if len(terms) != len(operands):
        message = (
            f"einsum: the subscripts name {len(terms)} operand(s), and it got {len(operands)}."
        )
        raise TapewalkError("shape", message)
    if len(terms) > _MOST_OPERANDS:
        raise TapewalkError("unsupported", f"einsum takes at most {_MOST_OPERANDS} operands.")
    terms, dots = _without_dots(terms, operands, [c for c in ascii_letters if c not in subscripts])
    _require_equal_lengths(terms, operands, dots)
    if not arrow:
        once = (letter for letter, n in Counter(text).items() if n == 1 and letter.isalpha())
        output = "..." + "".join(sorted(once))
    _require_known(output, text, dots)
    return einsum(*operands, subscripts=f"{','.join(terms)}->{output.replace('...', dots)}")


def _without_dots(
    terms: Sequence[str], operands: Sequence[Value], unused: Sequence[str]
) -> tuple[list[str], str]:
    """The terms with letters for their `...`, lined up from the right, and all those letters."""
    hidden = [
        x.ndim - len(term.replace("...", "")) for term, x in zip(terms, operands, strict=True)
    ]
    for term, x, count in zip(terms, operands, hidden, strict=True):
        if count < 0 or (count and "..." not in term):
            message = f'einsum: "{term[:60]}" names {x.ndim - count} axes, and its operand has'
            raise TapewalkError("shape", f"{message} {x.ndim}, with the shape {x.shape}.")
    if max(hidden) > len(unused):
        raise TapewalkError("shape", "einsum: there are more axes than letters to name them.")
    dots = "".join(unused[: max(hidden)])
    pairs = zip(terms, hidden, strict=True)
    return [term.replace("...", dots[len(dots) - count :]) for term, count in pairs], dots


def _require_equal_lengths(terms: Sequence[str], operands: Sequence[Value], dots: str) -> None:
    seen: dict[str, tuple[int, Shape]] = {}
    for term, x in zip(terms, operands, strict=True):
        for letter, length in zip(term, x.shape, strict=True):
            other, shape = x.shape[term.index(letter)], x.shape  # a diagonal cannot stretch
            if other == length != 1:
                other, shape = seen.setdefault(letter, (length, x.shape))
            if other != length:
                axis = "an axis of ..." if letter in dots else f"the axis {letter}"
                message = f"einsum: {axis} has length {other} in the shape {shape},"
                raise TapewalkError("shape", f"{message} and {length} in {x.shape}.")


def _require_known(output: str, inputs: str, dots: str) -> None:
    for letter in (letters := output.replace("...", "")):
        if letter not in inputs or letters.count(letter) > 1:
            why = "twice" if letter in inputs else "but no operand has it"
            raise TapewalkError("shape", f"einsum: the result names the axis {letter} {why}.")
    if dots and "..." not in output:
        raise TapewalkError(
            "shape", "einsum: the operands have axes in ..., so the result needs it."
        )
