"""How many arithmetic operations one use of each operation takes.

An elementwise operation is one for each element, however hard the function. A sum is one for each
term, and moving numbers is free. A factorization has the leading term of its usual algorithm.
"""

from collections.abc import Callable, Sequence
from math import ceil, log2, prod
from typing import NamedTuple, TypeAlias

from tapewalk.engine.op import Op, Params
from tapewalk.engine.values import Shape


class OpUse(NamedTuple):
    inputs: Sequence[Shape]
    result: Shape
    params: Params

    @property
    def read(self) -> int:
        return prod(self.inputs[0])

    @property
    def written(self) -> int:
        return prod(self.result)


Count: TypeAlias = Callable[[OpUse], float]


def count(op: Op, inputs: Sequence[Shape], result: Shape, params: Params) -> int:
    """A user's own operation cannot be seen into, and counts as elementwise."""
    use = OpUse(inputs, result, params)
    return round(counter(use)) if (counter := counter_of(op)) else max(map(prod, [result, *inputs]))


def counter_of(op: Op) -> Count | None:
    if op.family == "custom":
        return None
    if not op.recorded or (op.rule and op.rule.kind == "elementwise"):
        return _each_written(1)
    return _COUNTS.get(op.name)


def _each_written(flops: int) -> Count:
    return lambda use: flops * use.written


def _each_read(flops: int) -> Count:
    return lambda use: flops * use.read


def _cubic(factor: float) -> Count:
    """For each m × n matrix of a stack, with m ≥ n: `factor` · m · n²."""
    return lambda use: factor * use.read * min(use.inputs[0][-2:])


def _product(use: OpUse) -> float:
    return 2 * use.written * use.inputs[0][-1] if all(use.inputs) else use.written


def _linear(use: OpUse) -> float:
    return _product(use) + use.written * (len(use.inputs) > 2)


def _einsum(use: OpUse) -> float:
    """Two operands at a time, from the left."""
    written, _, output = use.params["subscripts"].partition("->")
    terms = written.split(",")
    lengths: dict[str, int] = {}
    for term, shape in zip(terms, use.inputs, strict=True):
        for letter, length in zip(term, shape, strict=True):
            lengths[letter] = length if lengths.get(letter, 1) == 1 else lengths[letter]
    flops, held = 0, set(terms[0])
    if len(terms) == 1 and held != set(output):
        return prod(map(lengths.__getitem__, held))
    for done, term in enumerate(terms[1:], 2):
        both = held | set(term)
        held = both & set(output + "".join(terms[done:]))
        flops += prod(map(lengths.__getitem__, both)) * (1 if held == both else 2)
    return flops


def _convolution(use: OpUse) -> float:
    return use.written * (2 * prod(use.inputs[1][1:]) + (len(use.inputs) > 2))


def _pooling(windows: Callable[[OpUse], int]) -> Count:
    return lambda use: windows(use) * prod(use.params["kernel_size"])


def _sorting(use: OpUse) -> float:
    axis = use.params.get("axis")
    length = use.read if axis is None or not use.inputs[0] else use.inputs[0][axis]
    return use.read * ceil(log2(length or 1))


def _fourier(flops: float, axes: int = 1) -> Count:
    """`flops` · n · log₂ n for each transform of n numbers."""

    def counter(use: OpUse) -> float:
        shape = max(use.inputs[0], use.result, key=prod)
        along = [use.params.get("axis", -1)] if axes == 1 else use.params.get("axes", (-2, -1))
        return flops * prod(shape) * log2(prod(shape[axis] for axis in along) or 1)

    return counter


def _solve(use: OpUse) -> float:
    return _cubic(2 / 3)(use) + 2 * use.written * use.inputs[0][-1]


def _norm(use: OpUse) -> float:
    is_of_matrices = use.read > use.written and len(use.inputs[0]) - len(use.result) != 1
    needs_svd = use.params.get("ord") in (2, -2, "nuc") and len(use.inputs[0]) > 1
    return _cubic(4)(use) if needs_svd and is_of_matrices else 2 * use.read


def _named(names: str, counter: Count) -> dict[str, Count]:
    return dict.fromkeys(names.split(), counter)


_COUNTS: dict[str, Count] = {
    **_named(
        "stop_gradient real imag broadcast_to index index_assign reshape ravel squeeze expand_dims "
        "transpose swapaxes flip roll tile repeat pad diag tril triu times_identity stack "
        "concatenate previous onehot spread",
        _each_written(0),
    ),
    **_named("conj abs sign angle outer dropout_mask mirrored_twice lower_half", _each_written(1)),
    **_named("symmetric inverse_gaps", _each_written(2)),
    **_named(
        "sum mean sum_to prod max min argmax argmin cumsum cumprod first_equal scatter untile "
        "unrepeat unpad",
        _each_read(1),
    ),
    "carry": _each_read(2),
    **_named("product_of_others mse_loss", _each_read(3)),
    **_named("var std logsumexp", _each_read(4)),
    **_named("softmax log_softmax cross_entropy", _each_read(5)),
    **_named(
        "layer_norm batch_norm standardized binary_cross_entropy binary_cross_entropy_with_logits",
        _each_read(7),
    ),
    "trace": lambda use: use.written * min(use.inputs[0][:2]),
    **_named("matmul dot", _product),
    "linear": _linear,
    "einsum": _einsum,
    **_named("conv1d conv2d", _convolution),
    "conv_transpose": lambda use: 2 * use.read * prod(use.inputs[1][1:]),
    "correlate": lambda use: 2 * prod(use.inputs[1]) * prod(use.result[1:]),
    **_named("max_pool2d pool_like", _pooling(lambda use: use.written)),
    "unpool": _pooling(lambda use: use.read),
    **_named("sort sort_like unsort", _sorting),
    **_named("fft ifft", _fourier(5)),
    **_named("rfft irfft", _fourier(2.5)),
    **_named("fft2 ifft2", _fourier(5, axes=2)),
    "cholesky": _cubic(1 / 3),
    **_named("det slogdet", _cubic(2 / 3)),
    **_named("inv inverse cofactors qr", _cubic(2)),
    "eigh": _cubic(9),
    "svd": _cubic(14),
    "solve": _solve,
    "norm": _norm,
}
