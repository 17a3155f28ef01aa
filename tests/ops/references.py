"""What each operation should compute: NumPy's own function, or the definition written plainly."""

import math

import numpy as np


def index_assign(x, key, v):
    y = x.astype(np.result_type(x, v))
    y[key] = np.reshape(v, ()) if np.size(v) == 1 else v
    return y


def sum_to(x, shape):
    x = x.sum(tuple(range(x.ndim - len(shape))))
    return x.sum(tuple(i for i, length in enumerate(shape) if length == 1), keepdims=True)


def softmax(x, axis=-1):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def gelu(x, approximate="none"):
    if approximate == "tanh":
        return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2
    return x * (1 + erf(x / math.sqrt(2))) / 2


def layer_norm(x, shape=1, weight=1, bias=0, eps=1e-5):
    axes = tuple(range(-np.size(shape), 0))
    spread = np.sqrt(x.var(axes, keepdims=True) + eps)
    return (x - x.mean(axes, keepdims=True)) / spread * weight + bias


def reduced(terms, reduction):
    return {"mean": np.mean, "sum": np.sum, "none": np.asarray}[reduction](terms)


def binary_cross_entropy(p, t, weight=None, reduction="mean"):
    terms = -(t * np.log(p) + (1 - t) * np.log(1 - p))
    return reduced(terms if weight is None else weight * terms, reduction)


def cross_entropy(z, target, weight=None, reduction="mean", label_smoothing=0):
    as_labels, axis = np.shape(target) != z.shape, min(z.ndim - 1, 1)
    log_p = np.log(softmax(np.moveaxis(z, axis, -1)))
    classes, count = log_p.shape[-1], 0
    weight = np.ones(classes) if weight is None else weight
    target = np.asarray(target) if as_labels else np.moveaxis(target, axis, -1)
    losses = np.zeros(log_p.shape[:-1])
    for row in np.ndindex(losses.shape):
        if as_labels and target[row] == -100:
            continue
        p = np.eye(classes)[target[row]] if as_labels else target[row]
        p = (1 - label_smoothing) * p + label_smoothing / classes
        losses[row] = -np.sum(weight * p * log_p[row])
        count += weight[target[row]] if as_labels else 1
    return losses.sum() / count if reduction == "mean" else reduced(losses, reduction)


def windows(x, size, stride, dilation):
    """Shape: the leading axes, the positions, then the window."""
    axes = len(size)
    reach = np.subtract(size, 1) * dilation + 1
    views = np.lib.stride_tricks.sliding_window_view(x, tuple(reach), tuple(range(-axes, 0)))
    steps = (*np.broadcast_to(stride, axes), *np.broadcast_to(dilation, axes))
    return views[(..., *(slice(None, None, step) for step in steps))]


def conv(x, kernel, bias=None, stride=1, padding=0, dilation=1, groups=1):
    axes = kernel.ndim - 2
    lost = np.subtract(kernel.shape[2:], 1) * dilation
    before = np.broadcast_to({"same": lost // 2, "valid": 0}.get(padding, padding), axes)
    after = lost - before if padding == "same" else before
    x = np.pad(x, [(0, 0)] * (x.ndim - axes) + [*zip(before, after, strict=True)])
    parts = np.split(windows(x, kernel.shape[2:], stride, dilation), groups, x.ndim - axes - 1)
    subscripts = "...cpk,ock->...op" if axes == 1 else "...cpqkl,ockl->...opq"
    pairs = zip(parts, np.split(kernel, groups), strict=True)
    y = np.concatenate([np.einsum(subscripts, *pair) for pair in pairs], -axes - 1)
    return y if bias is None else y + bias.reshape(-1, *[1] * axes)


def max_pool2d(x, size, stride=None, padding=0, dilation=1, ceil_mode=False):
    size, stride = np.broadcast_to(size, 2), stride or size
    border = [(0, 0)] * (x.ndim - 2) + [(padding, padding + (stride - 1 if ceil_mode else 0))] * 2
    y = windows(np.pad(x, border, constant_values=-np.inf), size, stride, dilation).max((-2, -1))
    real = np.isfinite(y).reshape(-1, *y.shape[-2:])[0]  # drops windows of padding alone
    return y[..., : real.any(1).sum(), : real.any(0).sum()]


def hermitian(a):
    return (a + a.mT.conj()) / 2


erf = np.vectorize(math.erf, otypes=[float])
_WRITTEN_OUT = {
    "erf": erf,
    "stop_gradient": lambda x: x,
    "sum_to": sum_to,
    "index": lambda x, key: x[key],
    "index_assign": index_assign,
    "relu": lambda x: x * (x > 0),
    "leaky_relu": lambda x, slope=0.01: np.maximum(x, 0) + slope * np.minimum(x, 0),
    "elu": lambda x, alpha=1: np.where(x > 0, x, alpha * (np.exp(x) - 1)),
    "gelu": gelu,
    "silu": lambda x: x / (1 + np.exp(-x)),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "softplus": lambda x, b=1, t=np.inf: np.where(b * x > t, x, np.log(1 + np.exp(b * x)) / b),
    "softmax": softmax,
    "log_softmax": lambda *args: np.log(softmax(*args)),
    "logsumexp": lambda x, **kwargs: np.log(np.sum(np.exp(x), **kwargs)),
    "layer_norm": layer_norm,
    "mse_loss": lambda x, t, reduction: reduced((x - t) ** 2, reduction),
    "binary_cross_entropy": binary_cross_entropy,
    "cross_entropy": cross_entropy,
    "conv1d": conv,
    "conv2d": conv,
    "max_pool2d": max_pool2d,
    "cholesky": lambda a, **kwargs: np.linalg.cholesky(hermitian(a), **kwargs),
    "eigh": lambda a: np.linalg.eigh(hermitian(a)),
}


def reference(op):
    module = {"linalg": np.linalg, "fft": np.fft}.get(op.family, np)
    return _WRITTEN_OUT.get(op.name) or getattr(module, op.name, None)
