"""Operations of PyTorch's that a person thinks of as one step, and that our families lack."""

from dataclasses import replace

import numpy as np

from tapewalk.engine.family import Family, refusing_complex
from tapewalk.engine.values import Value
from tapewalk.ops import FAMILIES
from tapewalk.ops.array.products import outer
from tapewalk.ops.array.reductions import mean, total, var
from tapewalk.ops.array.shaping import reshaped, transpose
from tapewalk.ops.core import sqrt, square
from tapewalk.ops.nn.normalizing import layer_norm

layers = Family("torch")
_OURS = {op.name: op for name in ("core", "nn") for op in FAMILIES[name]}

copy = layers.elementwise(
    "copy", np.copy, lambda d, y, x: d, story=["unchanged, since a copy holds the same numbers"]
)
changed_unseen = layers.elementwise(
    "changed_unseen",
    np.copy,
    lambda d, y, x: d,
    story=["unchanged: PyTorch does not record a write under no_grad or through .data"],
)
dropout_mask = layers.opaque("dropout_mask", lambda x, p, _drawn: _drawn)
dropout = layers.elementwise(
    "dropout",
    np.multiply,
    lambda d, y, x, mask: d * mask,
    None,
    story=["only through the elements that were kept, and scaled up as they were"],
)

# PyTorch takes these two slopes from the rounded result. Once that is 1, its slope is exactly 0.
sigmoid = layers.elementwise(
    "sigmoid",
    _OURS["sigmoid"].compute,
    lambda d, y, x: d * (y * (1 - y)),
    latex=_OURS["sigmoid"].latex,
    story=_OURS["sigmoid"].story,
)
tanh = layers.elementwise(
    "tanh", np.tanh, lambda d, y, x: d * (1 - square(y)), story=_OURS["tanh"].story
)


def _linear(x: Value, weight: Value, bias: Value = 0.0) -> Value:
    return x @ weight.T + bias


def _to_the_weight(g: Value, y: Value, x: Value, *_: Value) -> Value:
    if x.ndim == 1:
        return outer(g, x)
    rows = x.size // x.shape[-1]
    return transpose(reshaped(g, (rows, g.shape[-1]))) @ reshaped(x, (rows, x.shape[-1]))


linear = layers.general(
    "linear",
    _linear,
    vjp=[
        lambda g, y, x, weight, *_: g @ weight,
        _to_the_weight,
        lambda g, *_: g,
    ],
    check=refusing_complex("linear"),
    story=[
        "multiplied by the weights, since each input reached every output through them",
        "multiplied by the inputs that these weights met, and summed over the batch",
        "unchanged, as in a sum",
    ],
)


def _loss_on_logits(z: Value, target: Value, reduction: str = "mean") -> Value:
    terms = np.logaddexp(z, 0) - z * target
    return terms if reduction == "none" else getattr(terms, reduction)()


def _averaged(back: Value, reduction: str = "mean") -> Value:
    return back / back.size if reduction == "mean" and back.size != 1 else back


binary_cross_entropy_with_logits = layers.general(
    "binary_cross_entropy_with_logits",
    _loss_on_logits,
    vjp=[
        lambda g, y, z, target, **how: _averaged(g * (_OURS["sigmoid"](z) - target), **how),
        lambda g, y, z, target, **how: _averaged(g * -z, **how),
    ],
    story=[
        "scaled by the predicted probability minus the true one",
        "scaled by how much more a 1 would cost than a 0",
    ],
)

standardized = replace(layer_norm, name="standardized", text="standardized($0)", internal=True)


def _batch_axes(x: Value) -> int | tuple[int, ...]:
    return (0, *range(2, x.ndim)) if x.ndim > 2 else 0


def per_channel(v: Value, x: Value) -> Value:
    return reshaped(v, v.shape + (1,) * (x.ndim - 2))


def _batch_norm(x: Value, weight: Value = None, bias: Value = None, *, eps: float = 1e-5) -> Value:
    unit = standardized.compute(x, eps=eps, axis=_batch_axes(x))
    return unit if weight is None else unit * per_channel(weight, x) + per_channel(bias, x)


def _unit(x: Value, eps: float) -> Value:
    return standardized(x, 1.0, 0.0, eps, axis=_batch_axes(x))


def _to_the_batch(
    g: Value, y: Value, x: Value, weight: Value = None, *_: Value, eps: float = 1e-5
) -> Value:
    over, unit = {"axis": _batch_axes(x), "keepdims": True}, _unit(x, eps)
    spread = sqrt(var(x, **over) + eps)
    back = (g - mean(g, **over) - unit * mean(g * unit, **over)) / spread
    return back if weight is None else back * per_channel(weight, x)


batch_norm = layers.general(
    "batch_norm",
    _batch_norm,
    vjp=[
        _to_the_batch,
        lambda g, y, x, *_, eps=1e-5: total(g * _unit(x, eps), axis=_batch_axes(x)),
        lambda g, y, x, *_, **__: total(g, axis=_batch_axes(x)),
    ],
    story=[
        "less the parts that would only shift or stretch the batch, then divided by its spread",
        "scaled by the normalized values that this weight multiplied, and summed over the batch",
        "summed over the batch, since every example was given the same bias",
    ],
)
