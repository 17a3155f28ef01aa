"""How one cell of a formula's answer comes about: from cells that line up, a sum or a window."""

from collections.abc import Sequence
from string import ascii_letters
from typing import NamedTuple, TypeAlias

from tapewalk.engine.basics import add
from tapewalk.engine.values import Shape
from tapewalk.explain.expression import Apply, Constant, Expression, Symbol
from tapewalk.explain.formulas.text import is_transpose
from tapewalk.ops.core import multiply
from tapewalk.ops.nn.pooling import max_pool2d, pool_like, unpool

Axis: TypeAlias = dict[str, int]
"""A position along an axis: each letter times its number, plus the number under the key ""."""

_COPIES = {"broadcast_to", "times_ones"}
_ELEMENTWISE = {"abs", "sign", "conj", "real", "imag", "angle"}
FIRST_PART = 1 << 20  # the position of the first symbol that stands for a part


class Product(NamedTuple):
    """One term for each choice of the letters that gives the answer's cell."""

    lengths: dict[str, int]
    factors: list[tuple[Symbol, list[Axis]]]
    answer: list[Axis]
    divisor: int = 1


class Windows(NamedTuple):
    """Pooling, or one of its rules."""

    cells: Product
    carried: Symbol | None
    is_backward: bool


def cell_by_cell(expression: Expression) -> tuple[Expression, list[Expression]] | None:
    """The elementwise outside of an expression, with a symbol for each part inside that is not."""
    parts: list[Expression] = []

    def outside(part: Expression) -> Expression:
        if isinstance(part, Symbol) or (isinstance(part, Constant) and not part.shape):
            return part
        if isinstance(part, Apply) and part.op.name in _COPIES:
            return outside(part.args[0])
        if isinstance(part, Apply) and _is_elementwise(part):
            return Apply(part.op, tuple(map(outside, part.args)), part.params, part.shape)
        if part not in parts:
            parts.append(part)
        return Symbol("input", FIRST_PART + parts.index(part), part.shape)

    if isinstance(expression, Constant):
        return None
    found = outside(expression)
    return None if parts and isinstance(found, Symbol) else (found, parts)


def _is_elementwise(part: Apply) -> bool:
    op = part.op
    if op.family == "custom":
        return False
    return (
        not op.recorded
        or op.name in _ELEMENTWISE
        or bool(op.rule and op.rule.kind == "elementwise")
    )


def as_sum(part: Expression) -> list[Product] | None:
    """For a matrix product, an einsum, a sum or a convolution of whole operands."""
    if not isinstance(part, Apply) or part.op.family == "custom":
        return None
    if part.op is add:  # as in forward mode's product rule
        first, second = map(as_sum, part.args)
        is_whole = all(arg.shape == part.shape for arg in part.args)
        return [*first, *second] if first and second and is_whole else None
    if part.op.name in ("conv1d", "conv2d", "conv_transpose", "correlate"):
        return _convolution(part)
    if not (subscripts := _subscripts(part)):
        return None
    *terms, answer = subscripts
    args = part.args
    if len(args) == 1 and isinstance(inner := args[0], Apply) and inner.op is multiply:
        args, terms = inner.args, [terms[0][len(terms[0]) - len(arg.shape) :] for arg in inner.args]
    lengths: dict[str, int] = {}
    factors = []
    for arg, term in zip(args, terms, strict=True):
        if isinstance(arg, Apply) and is_transpose(arg):
            arg, term = arg.args[0], term[:-2] + term[:-3:-1]
        if not isinstance(arg, Symbol):
            return None
        factors.append((arg, _axes(term, arg.shape)))
        lengths |= {c: max(n, lengths.get(c, 0)) for c, n in zip(term, arg.shape, strict=True)}
    divisor = 1
    for letter in set(lengths) - set(answer) if part.op.name == "mean" else ():
        divisor *= lengths[letter]
    return [Product(lengths, factors, _axes(answer, part.shape), divisor)]


def _axes(letters: Sequence[str], shape: Shape) -> list[Axis]:
    """An axis of length 1 is broadcast."""
    return [{letter: 1} if n > 1 else {} for letter, n in zip(letters, shape, strict=True)]


def _subscripts(part: Apply) -> list[str] | None:
    """As `einsum` would take them: each operand's, then the answer's."""
    name, shapes = part.op.name, [arg.shape for arg in part.args]
    if name == "einsum":
        terms, _, answer = part.params["subscripts"].partition("->")
        return [*terms.split(","), answer]
    if max(map(len, shapes)) > 8:
        return None
    if name == "outer":
        return ["i", "j", "ij"] if all(len(shape) == 1 for shape in shapes) else None
    if name in ("sum", "mean"):
        letters, axis = ascii_letters[: len(shapes[0])], part.params.get("axis")
        summed = letters if axis is None else [letters[i] for i in _as_tuple(axis)]
        stand_in = "_" if part.params.get("keepdims") else ""
        return [letters, "".join(stand_in if c in summed else c for c in letters)]
    if name == "matmul" or (name == "dot" and all(0 < len(shape) <= 2 for shape in shapes)):
        left, right = ("abcdefik"[-len(shapes[0]) :], "abcdefkj"[-len(shapes[1]) :])
        right = "k" if len(shapes[1]) == 1 else right
        return [left, right, "".join(sorted(set(left + right) - {"k"}))]
    return None


def _as_tuple(axis: int | tuple[int, ...]) -> tuple[int, ...]:
    return axis if isinstance(axis, tuple) else (axis,)


def _convolution(part: Apply) -> list[Product] | None:
    """A convolution and its two rules sum the same products, each into another array."""
    args = [arg for arg in part.args if isinstance(arg, Symbol)]
    if len(args) < len(part.args) or part.params.get("groups", 1) > 1:
        return None
    roles = {"conv_transpose": "ykx", "correlate": "xyk"}.get(part.op.name, "xky")
    shapes = args[0].shape, args[1].shape, part.shape
    x, kernel, y = (shapes[roles.index(role)] for role in "xky")
    count = len(kernel) - 2
    batch, places, taps = "n"[: len(x) - count - 1], "pq"[:count], "uv"[:count]
    window = _window(part, usual_stride=(1,) * count)
    of_y, of_kernel = batch + "o" + places, "oc" + taps
    axes = {
        "x": [*_axes(batch + "c", x[:-count]), *window],
        "k": _axes(of_kernel, kernel),
        "y": _axes(of_y, y),
    }
    lengths = dict(zip(of_y + of_kernel, y + kernel, strict=True))
    factors = [(arg, axes[role]) for arg, role in zip(args, roles[:2], strict=False)]
    products = [Product(lengths, factors, axes[roles[2]])]
    for bias in args[2:]:
        of_bias = dict(zip(of_y, y, strict=True))
        products.append(Product(of_bias, [(bias, _axes("o", bias.shape))], axes["y"]))
    return products


def _window(part: Apply, usual_stride: Shape) -> list[Axis]:
    """Where tap (u, v) of window (p, q) lies."""
    count = len(usual_stride)
    stride = part.params.get("stride") or usual_stride
    dilation = part.params.get("dilation") or (1,) * count
    padding = part.params.get("padding") or ((0, 0),) * count
    return [{"pq"[i]: stride[i], "uv"[i]: dilation[i], "": -padding[i][0]} for i in range(count)]


def as_windows(part: Expression) -> Windows | None:
    if not isinstance(part, Apply) or part.op not in (max_pool2d, pool_like, unpool):
        return None
    args = [arg for arg in part.args if isinstance(arg, Symbol)]
    if len(args) < len(part.args) or len(part.shape) > 8:
        return None
    *carried, image = args
    pooled, size = carried[0].shape if part.op is unpool else part.shape, part.params["kernel_size"]
    leading = ascii_letters[: len(pooled) - 2]
    lengths = dict(zip(leading + "pquv", (*pooled, *size), strict=True))
    axes = [*_axes(leading, pooled[:-2]), *_window(part, usual_stride=size)]
    cells = Product(lengths, [(image, axes)], _axes(leading + "pq", pooled))
    return Windows(cells, carried[0] if carried else None, part.op is unpool)
