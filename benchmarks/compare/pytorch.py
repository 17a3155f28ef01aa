"""The same text run by Python itself, with each name bound to PyTorch in float64."""

import functools
import math
import re

import numpy as np
import torch
import torch.nn.functional as F

from benchmarks.compare.modes import Answers, flat

torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)


def tensor(x):
    return x if isinstance(x, torch.Tensor) else torch.tensor(np.asarray(x) * 1.0)


def alike(*values):
    """As tensors of one type, which NumPy does by itself."""
    tensors = [*map(tensor, values)]
    dtype = functools.reduce(torch.promote_types, (x.dtype for x in tensors))
    return [x.to(dtype) for x in tensors]


def promoting(f):
    return lambda *args: f(*alike(*args))


def listed(x, axis):
    return tuple(range(x.ndim)) if axis is None else tuple(np.atleast_1d(axis) % x.ndim)


def reducing(f):
    def reduce(x, axis=None, keepdims=False, **options):
        return f(x, listed(x, axis), keepdim=keepdims, **options)

    return reduce


def spreading(f):
    return lambda x, ddof=0, **options: reducing(f)(x, correction=ddof, **options)


def prod(x, axes, keepdim):
    for axis in sorted(axes, reverse=True):
        x = torch.prod(x, int(axis), keepdim)
    return x


def or_flattened(f, default=None):
    return lambda x, axis=default: f(x.ravel(), 0) if axis is None else f(x, axis)


def repeat(x, repeats, axis=None):
    return torch.repeat_interleave(x, torch.tensor(repeats), axis)


def pad(x, widths, mode="constant", constant_values=0):
    widths = np.broadcast_to(widths, (x.ndim, 2))
    if mode == "constant":
        return F.pad(x, widths[::-1].ravel().tolist(), value=constant_values)
    return x.ravel()[np.pad(np.arange(x.numel()).reshape(x.shape), widths, mode)]


def dot(a, b):
    return torch.tensordot(a, b, ([-1], [max(b.ndim - 2, 0)]))


def solve(a, b):
    a, b = alike(a, b)
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])  # or b could be read as vectors
    if b.ndim == 1:
        return torch.linalg.solve(a, b[:, None].expand(*batch, -1, 1))[..., 0]
    return torch.linalg.solve(a, b.expand(*batch, *b.shape[-2:]))


def svd(a, full_matrices=True, compute_uv=True):
    return torch.linalg.svd(a, full_matrices) if compute_uv else torch.linalg.svdvals(a)


def cross_entropy(z, target, weight, **options):
    return F.cross_entropy(z, torch.as_tensor(target), weight, **options)


def layer_norm(x, shape, weight, bias, **options):
    if weight is None:  # PyTorch's second derivative fails on a bias with no weight
        weight = torch.ones(shape)
    return F.layer_norm(x, shape, weight, bias, **options)


def with_dim(f):
    def renamed(*args, **options):
        names = {"axis": "dim", "axes": "dim", "keepdims": "keepdim"}
        return f(*args, **{names.get(key, key): value for key, value in options.items()})

    return renamed


_SAME = """negative square sqrt reciprocal abs floor ceil exp expm1 log log2 log10 log1p sin cos tan
    arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh erf real conj angle sigmoid diag
    tril triu ravel swapaxes squeeze roll broadcast_to argmax argmin"""
_PAIRS = "add subtract multiply divide maximum minimum logaddexp arctan2 hypot matmul"
_NN = """relu leaky_relu elu silu softplus mse_loss binary_cross_entropy conv1d conv2d max_pool2d"""
NAMES = {
    **{name: with_dim(getattr(torch, name)) for name in _SAME.split()},
    **{name: promoting(getattr(torch, name)) for name in _PAIRS.split()},
    **{name: getattr(F, name) for name in _NN.split()},
    **{name: with_dim(getattr(torch.linalg, name)) for name in ("inv", "slogdet", "qr", "norm")},
    **{name: with_dim(getattr(torch.fft, name)) for name in ("fft", "ifft", "rfft", "irfft")},
    **{name: with_dim(getattr(torch.fft, name)) for name in ("fft2", "ifft2")},
    **{name: reducing(getattr(torch, name)) for name in ("sum", "mean", "logsumexp")},
    "max": reducing(torch.amax),
    "min": reducing(torch.amin),
    "prod": reducing(prod),
    "var": spreading(torch.var),
    "std": spreading(torch.std),
    "const": tensor,
    "inf": math.inf,
    "stop_gradient": torch.detach,
    "sign": torch.sgn,
    "imag": lambda x: x.imag if x.is_complex() else torch.zeros_like(x),
    "cbrt": lambda x: x.sign() * x.abs() ** (1 / 3),
    "round": lambda x, decimals=0: torch.round(x, decimals=decimals),
    "power": torch.pow,
    "mod": torch.remainder,
    "floor_divide": lambda a, b: torch.div(a, b, rounding_mode="floor"),
    "where": lambda mask, a, b: torch.where(mask, *alike(a, b)),
    "cumsum": or_flattened(torch.cumsum),
    "cumprod": or_flattened(torch.cumprod),
    "sort": or_flattened(lambda x, axis: torch.sort(x, dim=axis, stable=True).values, -1),
    "dot": promoting(dot),
    "outer": promoting(lambda a, b: torch.outer(a.ravel(), b.ravel())),
    "trace": lambda x, *which: torch.diagonal(x, *which).sum(-1),
    "reshape": lambda x, shape: x.reshape(shape),
    "transpose": lambda x, axes=None: x.permute(axes or listed(x, None)[::-1]),
    "expand_dims": lambda x, axis: x.reshape(np.expand_dims(np.empty(x.shape), axis).shape),
    "flip": lambda x, axis=None: torch.flip(x, listed(x, axis)),
    "tile": lambda x, reps: torch.tile(x, np.atleast_1d(reps).tolist()),
    "repeat": repeat,
    "pad": pad,
    "concatenate": lambda parts, axis: torch.cat(alike(*parts), axis),
    "stack": lambda parts, axis: torch.stack(alike(*parts), axis),
    "sum_to": lambda x, shape: x.sum_to_size(shape),
    "gelu": lambda x, approximate="none": F.gelu(x, approximate=approximate),
    "softmax": lambda x, axis=-1: torch.softmax(x, axis),
    "log_softmax": lambda x, axis=-1: torch.log_softmax(x, axis),
    "cross_entropy": cross_entropy,
    "layer_norm": layer_norm,
    "solve": solve,
    "svd": svd,
    "det": torch.linalg.det,
    "clip": lambda x, low, high: torch.clamp(
        x, *(b if b is None else tensor(b) for b in (low, high))
    ),
    # These two are defined on the symmetric part, where PyTorch reads one triangle.
    "cholesky": lambda a, upper=False: torch.linalg.cholesky((a + a.mH) / 2, upper=upper),
    "eigh": lambda a: torch.linalg.eigh((a + a.mH) / 2),
    "einsum": lambda subscripts, *operands: torch.einsum(subscripts, *alike(*operands)),
}


def clip(x, low, high):
    low, high = (
        tensor(-math.inf if low is None else low),
        tensor(math.inf if high is None else high),
    )
    raised = torch.where(x <= low, low, x)
    return torch.where(raised >= high, high, raised)


def root(squares):
    return torch.where(squares == 0, 0, torch.where(squares == 0, 1, squares).sqrt())


def arctan2(a, b):
    return torch.arctan2(a, torch.where((a == 0) & (b == 0), 1, b)) * ((a != 0) | (b != 0))


def norm(x, ord=None, axis=None, keepdims=False):
    zero = torch.linalg.norm(x.detach(), ord, axis, keepdim=True) == 0
    size = torch.linalg.norm(torch.where(zero, 1, x), ord, axis, keepdim=keepdims)
    return torch.where(zero.reshape(size.shape), 0, size)


def power(base, exponent):
    """x ** (y + 1) / x, since PyTorch's guard for y = 0 drops the mixed partial there."""
    base, exponent = alike(base, exponent)
    guarded = (exponent == 0) & (base != 0)
    return base ** (exponent + guarded) / torch.where(guarded, base, 1)


CONVENTIONS = {
    "arctan2": ("arctan2 at (0, 0) has slope 0", arctan2),
    "clip": ("clip on a bound passes 0", clip),
    "hypot": ("hypot at 0 has slope 0", lambda a, b: root(a * a + b * b)),
    "norm": ("norm at 0 has slope 0", norm),
    "power": ("x ** y at y = 0 keeps its mixed partial", power),
    "std": ("std at 0 has slope 0", lambda x, **how: root(NAMES["var"](x, **how))),
}
"""Where the language's conventions differ from PyTorch: each one, written in PyTorch."""


def their_answers(program, **replaced):
    inputs = {name: torch.tensor(x, requires_grad=True) for name, x in program.inputs.items()}
    names = NAMES | replaced | inputs
    exec(re.sub(r"\((\S+)\) \*\* \((\S+)\)", r"power(\1, \2)", program.body), names)

    def gradient(y):
        if not y.requires_grad:
            return dict.fromkeys(inputs)
        found = torch.autograd.grad(y, [*inputs.values()], create_graph=True, allow_unused=True)
        return dict(zip(inputs, found, strict=True))

    def vector(parts):
        return flat(program, {n: g if g is None else g.numpy(force=True) for n, g in parts.items()})

    first = gradient(names["loss"])
    terms = (tensor(program.direction[n]).conj() * g for n, g in first.items() if g is not None)
    second = gradient(sum((term.real.sum() for term in terms), tensor(0)))
    return Answers(names["loss"].item(), vector(first), vector(second))
