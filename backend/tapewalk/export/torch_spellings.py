"""Each operation in PyTorch. A spelling gives None for a form that PyTorch does not have."""

from typing import Any

import numpy as np

from tapewalk.engine.values import Shape
from tapewalk.export.autograd_script import is_plain_write, named
from tapewalk.export.code import Code, call, listing
from tapewalk.export.literals import number
from tapewalk.export.script import Script, Spelling

_KEYWORDS = {
    "axis": "dim",
    "axes": "dim",
    "keepdims": "keepdim",
    "ddof": "correction",
    "k": "diagonal",
}
_SAME_NAME = """square sqrt reciprocal abs floor ceil round exp expm1 log log2 log10 log1p logaddexp
erf sin cos tan arcsin arccos arctan arctan2 hypot sinh cosh tanh arcsinh arccosh arctanh maximum
minimum clip where real conj angle argmax argmin ravel diag relu sigmoid"""


def _named(function: str, **usual: Any) -> Spelling:
    return named(function, usual, _KEYWORDS)


def _axes(x: Code, axis: Any) -> Any:
    return tuple(range(x.ndim)) if axis is None else axis


def _typed(*args: Code) -> list[Code] | None:
    """Settings that PyTorch takes only as plain numbers."""
    numbers = [number(arg.number) for arg in args if arg.number is not None]
    return numbers if len(numbers) == len(args) else None


def _activation(name: str) -> Spelling:
    def spelling(s: Script, x: Code, *settings: Code, **params: Any) -> str | None:
        typed = _typed(*settings)
        return None if typed is None else _named(f"functional.{name}")(s, x, *typed, **params)

    return spelling


def _extreme(name: str) -> Spelling:
    def spelling(s: Script, x: Code, ties: str = "split", **params: Any) -> str | None:
        if ties == "first":
            return f"{_named(f'torch.{name}')(s, x, **params)}.values"
        return _named(f"torch.a{name}")(s, x, **params)

    return spelling


def _reduction(name: str) -> Spelling:
    def spelling(s: Script, x: Code, **params: Any) -> str | None:
        needs_axes = params or name == "logsumexp"
        usual = {"axis": _axes(x, None) or 0} if needs_axes else {}
        return _named(f"torch.{name}", **usual)(s, x, **params)

    return spelling


def _prod(s: Script, x: Code, **params: Any) -> str | None:
    is_plain = not params or isinstance(params.get("axis"), int)
    return _named("torch.prod")(s, x, **params) if is_plain else None


def _running(name: str) -> Spelling:
    return lambda s, x, axis=None: call(
        f"torch.{name}", f"{x.atom}.ravel()" if axis is None else x, dim=axis or 0
    )


def _along_one_axis(name: str) -> Spelling:
    def spelling(s: Script, x: Code, axis: Any = None) -> str | None:
        axis = 0 if x.ndim == 1 else axis
        return call(f"torch.{name}", x, dim=axis) if isinstance(axis, int) else None

    return spelling


def _sort(s: Script, x: Code, axis: int | None, descending: bool | None = None) -> str:
    flat = f"{x.atom}.ravel()" if axis is None else x
    return call("torch.sort", flat, dim=axis or 0, descending=descending, stable=True) + ".values"


def _dot(s: Script, a: Code, b: Code) -> str | None:
    return None if b.ndim > 2 else f"{a.atom} {'@' if a.ndim and b.ndim else '*'} {b.atom}"


def _flat(x: Code) -> str:
    return x.text if x.ndim == 1 else f"{x.atom}.ravel()"


def _trace(s: Script, x: Code, offset: int = 0, axis1: int = 0, axis2: int = 1) -> str:
    if x.ndim == 2 and not offset:
        return f"torch.trace({x})"
    return f"torch.diagonal({x}, {offset}, {axis1}, {axis2}).sum(-1)"


def _triangle(name: str) -> Spelling:
    return lambda s, x, **k: _named(f"torch.{name}")(s, x, **k) if x.ndim > 1 else None


def _transpose(s: Script, x: Code, axes: Shape | None = None) -> str:
    if x.ndim == 2 and not axes:
        return f"{x.atom}.T"
    return f"{x.atom}.permute({axes or tuple(reversed(range(x.ndim)))})"


def _expand_dims(s: Script, x: Code, axis: Any) -> str:
    added = np.atleast_1d(axis)
    return x.atom + "".join(f".unsqueeze({i})" for i in np.sort(added % (x.ndim + added.size)))


def _roll(s: Script, x: Code, shift: Any, axis: Any = None) -> str | None:
    return call("torch.roll", x, shift, dims=axis) if np.size(shift) == np.size(axis) else None


def _repeat(s: Script, x: Code, repeats: Any, axis: int | None = None) -> str:
    counts = repeats if isinstance(repeats, int) else s.literals.array(repeats)
    return call("torch.repeat_interleave", x, counts, dim=axis)


def _pad(
    s: Script, x: Code, *filling: Code, pad_width: Any, mode: str = "constant", **params: Any
) -> str | None:
    typed = _typed(*filling)
    if typed is None or mode != "constant" or (typed and x.kind == "c"):
        return None
    widths = tuple(width for pair in reversed(pad_width) for width in pair)
    value = typed[0] if typed else s.keywords(params).get("constant_values")
    return call("functional.pad", x, widths, value=value)


def _concatenate(s: Script, *xs: Code, axis: int | None, _starts: Any) -> str:
    pieces = f"[{', '.join(map(_flat, xs))}]" if axis is None else listing(xs)
    return call("torch.cat", pieces, dim=axis or None)


def _reads_alike(key: tuple[Any, ...]) -> bool:
    """PyTorch has no backward slices, and its own order of axes when arrays mix with numbers."""
    arrays = [part for part in key if isinstance(part, np.ndarray)]
    if arrays and (any(isinstance(part, int) for part in key) or not all(x.ndim for x in arrays)):
        return False
    return not any(isinstance(part, slice) and (part.step or 1) < 0 for part in key)


def _index(s: Script, x: Code, key: tuple[Any, ...]) -> str | None:
    if _reads_alike(key):
        return f"{x.atom}[{s.literals.key(key)}]"
    return f"{x.atom}.flip(0)" if s.literals.key(key) == "::-1" else None


def _assigned(s: Script, x: object, v: Code, key: tuple[Any, ...]) -> str | None:
    if not (is_plain_write(key, v) and _reads_alike(key)):
        return None
    return call("assigned", x, s.literals.parameter("key", key), v)


def _scatter(s: Script, g: Code, key: tuple[Any, ...], shape: Shape) -> str | None:
    return _assigned(s, f"{g.atom}.new_zeros({shape})", g, key)


def _layer_norm(s: Script, x: Code, *settings: Code, axis: Any = None, **params: Any) -> str | None:
    shape = x.shape[-np.size(_axes(x, axis)) :]
    scales = [y if y.shape == shape else f"{y.atom}.expand({shape})" for y in settings[:2]]
    eps = _typed(*settings[2:])
    if eps is None or params.keys() - {"eps"}:
        return None
    return call(
        "functional.layer_norm", x, shape, *scales, eps=eps[0] if eps else params.get("eps")
    )


def _mse_loss(s: Script, x: Code, target: Code, **params: Any) -> str:
    pair = f"{x}, {target}"
    pair = pair if x.shape == target.shape else f"*torch.broadcast_tensors({pair})"
    return call("functional.mse_loss", pair, **s.keywords(params))


def _cross_entropy(
    s: Script, z: Code, *others: Code, labels: Any = None, **params: Any
) -> str | None:
    weights, smoothing = others[1:2], _typed(*others[2:])
    weight = weights[0] if weights and weights[0].number is None else None
    if smoothing is None or (weight and weight.requires_grad):
        return None
    return call(
        "functional.cross_entropy",
        z,
        others[0] if labels is None else s.literals.array(labels),
        weight=weight,
        ignore_index=-1 if labels is not None and np.any(labels < 0) else None,
        label_smoothing=smoothing[0] if smoothing else params.pop("label_smoothing", None),
        **s.keywords(params),
    )


def _binary_cross_entropy(s: Script, *args: Code, **params: Any) -> str | None:
    if "weight" in params or any(weight.requires_grad for weight in args[2:]):
        return None
    return _named("functional.binary_cross_entropy")(s, *args, **params)


def _sliding(name: str, least_axes: int) -> Spelling:
    def spelling(s: Script, *args: Code, padding: Any = (), **params: Any) -> str | None:
        if args[0].ndim < least_axes or any(before != after for before, after in padding):
            return None
        if padding:
            params["padding"] = tuple(before for before, _ in padding)
        return _named(f"functional.{name}")(s, *args, **params)

    return spelling


def _symmetric(a: Code) -> str:
    return f"({a.atom} + {a.atom}.mH) / 2"


SPELLINGS: dict[str, Spelling] = {
    **{name: _named(f"torch.{name}") for name in _SAME_NAME.split()},
    "sign": lambda s, x: call("torch.sgn" if x.kind == "c" else "torch.sign", x),
    "imag": lambda s, x: f"{x.atom}.imag" if x.kind == "c" else None,
    "floor_divide": lambda s, a, b: call("torch.div", a, b, rounding_mode="'floor'"),
    "mod": lambda s, a, b: call("torch.remainder", s.as_value(a), b),
    "stop_gradient": lambda s, x: f"{x.atom}.detach()",
    "tanh_slope": lambda s, x: f"torch.cosh({x}) ** -2",
    # array
    **{name: _reduction(name) for name in ("sum", "mean", "logsumexp")},
    **{name: _named(f"torch.{name}", ddof=0) for name in ("var", "std")},
    **{name: _extreme(name) for name in ("max", "min")},
    **{name: _running(name) for name in ("cumsum", "cumprod")},
    **{name: _triangle(name) for name in ("tril", "triu")},
    "prod": _prod,
    "sort": _sort,
    "dot": _dot,
    "outer": lambda s, a, b: call("torch.outer", _flat(a), _flat(b)),
    "trace": _trace,
    "reshape": lambda s, x, shape: f"{x.atom}.reshape({shape})",
    "transpose": _transpose,
    "swapaxes": lambda s, x, axis1, axis2: call("torch.swapaxes", x, axis1, axis2),
    "squeeze": _named("torch.squeeze"),
    "expand_dims": _expand_dims,
    "flip": lambda s, x, axis=None: call("torch.flip", x, np.atleast_1d(_axes(x, axis)).tolist()),
    "roll": _roll,
    "pad": _pad,
    "tile": lambda s, x, reps: call("torch.tile", x, reps),
    "repeat": _repeat,
    "concatenate": _concatenate,
    "stack": lambda s, *xs, axis=None: call("torch.stack", listing(xs), dim=axis),
    "index": _index,
    "index_assign": _assigned,
    "scatter": _scatter,
    "broadcast_to": lambda s, x, shape: call("torch.broadcast_to", x, shape),
    "sum_to": lambda s, x, shape: f"{x.atom}.sum_to_size({shape})",
    # nn
    **{name: _activation(name) for name in ("leaky_relu", "elu", "gelu", "silu", "softplus")},
    **{name: _along_one_axis(name) for name in ("softmax", "log_softmax")},
    "sigmoid_slope": lambda s, x: f"torch.sigmoid({x}) * torch.sigmoid(-{x.atom})",
    "negative_side": lambda s, x: f"torch.where({x.atom}.real > 0, 0, {x})",
    "normal_cdf": lambda s, x: f"torch.special.ndtr({x})",
    "layer_norm": _layer_norm,
    "mse_loss": _mse_loss,
    "cross_entropy": _cross_entropy,
    "binary_cross_entropy": _binary_cross_entropy,
    "conv1d": _sliding("conv1d", 2),
    "conv2d": _sliding("conv2d", 3),
    "max_pool2d": _sliding("max_pool2d", 3),
    # linalg
    **{name: _named(f"torch.linalg.{name}") for name in ("inv", "det")},
    "norm": lambda s, x, **params: (
        None if params.get("ord") == 0 else _named("torch.linalg.norm")(s, x, **params)
    ),
    "inverse": _named("torch.linalg.inv"),
    "symmetric": lambda s, a: _symmetric(a),
    # PyTorch would read a right side of the shape a.shape[:-1] as a batch of vectors.
    "solve": lambda s, a, b: (
        None if b.ndim > 1 and b.shape == a.shape[:-1] else call("torch.linalg.solve", a, b)
    ),
    "slogdet": lambda s, a, result: (
        None if result == "sign" else f"torch.linalg.slogdet({a}).{result}"
    ),
    "cholesky": lambda s, a, upper=None: call("torch.linalg.cholesky", _symmetric(a), upper=upper),
    "eigh": lambda s, a, result: f"torch.linalg.eigh({_symmetric(a)}).{result}",
    "qr": lambda s, a, result, complete=False: (
        None if complete else f"torch.linalg.qr({a}).{result}"
    ),
    "svd": lambda s, a, result, full_matrices=False: (
        None if full_matrices else f"torch.linalg.svd({a}, full_matrices=False).{result}"
    ),
    **{n: _named(f"torch.fft.{n}") for n in ("fft", "ifft", "rfft", "irfft", "fft2", "ifft2")},
    "einsum": lambda s, *xs, subscripts: call("torch.einsum", repr(subscripts), *xs),
}
