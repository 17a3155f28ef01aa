"""The operations that `jax.numpy` does not spell as NumPy does. None is a form that JAX lacks."""

from typing import Any

import numpy as np

from tapewalk.engine.values import Shape
from tapewalk.export.autograd_script import is_plain_write, named
from tapewalk.export.code import Code, call
from tapewalk.export.literals import number
from tapewalk.export.numpy_script import LIKE_NUMPY, same_name
from tapewalk.export.script import Script, Spelling


def _extreme(name: str) -> Spelling:
    def spelling(s: Script, x: Code, ties: str = "split", **params: Any) -> str | None:
        return same_name(name)(s, x, **params) if ties == "split" else None

    return spelling


def _triangle(name: str) -> Spelling:
    return lambda s, x, **k: same_name(name)(s, x, **k) if x.ndim > 1 else None


def _pad(s: Script, x: Code, *filling: Code, **params: Any) -> str:
    keywords = s.keywords(params) | ({"constant_values": filling[0].text} if filling else {})
    is_mixed = x.kind == "f" and any(y.kind == "c" for y in filling)
    return call("jnp.pad", f"{x.atom} + 0j" if is_mixed else x, **keywords)


def _repeat(s: Script, x: Code, repeats: Any, axis: int | None = None) -> str:
    counts = repeats if isinstance(repeats, int) else s.literals.array(repeats)
    return call("jnp.repeat", x, counts, axis=axis)


def _assigned(s: Script, x: Code, v: Code, key: tuple[Any, ...]) -> str | None:
    if not is_plain_write(key, v) or (x.kind, v.kind) == ("f", "c"):
        return None
    return f"{x.atom}.at[{s.literals.key(key)}].set({v})"


def _softplus(
    s: Script, x: Code, beta: Code | float | None = None, threshold: Any = None
) -> str | None:
    if threshold is not None:
        return None
    if beta is None:
        return f"jax.nn.softplus({x})"
    sharpness = (beta if isinstance(beta, Code) else number(beta)).atom
    return f"jax.nn.softplus({sharpness} * {x.atom}) / {sharpness}"


def _layer_norm(s: Script, x: Code, *settings: Code, axis: Any = None, **params: float) -> str:
    given = dict(zip(("weight", "bias", "eps"), (y.atom for y in settings), strict=False))
    given |= s.keywords(params)
    mean, variance = (f"jnp.{of}({x}, axis={axis}, keepdims=True)" for of in ("mean", "var"))
    text = f"({x.atom} - {mean}) / jnp.sqrt({variance} + {given.get('eps', 1e-5)})"
    signs = [("weight", "*"), ("bias", "+")]
    return text + "".join(f" {sign} {given[name]}" for name, sign in signs if name in given)


def _reduced(terms: str, reduction: str) -> str:
    return terms if reduction == "none" else f"jnp.{reduction}({terms})"


def _cross_entropy(
    s: Script, z: Code, *others: Code, labels: Any = None, reduction: str = "mean", **rest: Any
) -> str | None:
    if rest or len(others) > (labels is None) or (labels is not None and np.any(labels < 0)):
        return None
    axis = min(z.ndim - 1, 1)
    logs = f"jax.nn.log_softmax({z}, axis={axis})"
    if labels is None:
        return _reduced(f"-jnp.sum({others[0].atom} * {logs}, axis={axis})", reduction)
    chosen = call("jax.nn.one_hot", s.literals.array(labels), z.shape[axis], axis=axis)
    return _reduced(f"-jnp.sum({logs}, axis={axis}, where={chosen} > 0)", reduction)


def _binary_cross_entropy(
    s: Script, p: Code, target: Code, *weights: Code, reduction: str = "mean", **rest: Any
) -> str | None:
    if rest:
        return None
    terms = f"-({target.atom} * jnp.log({p}) + (1 - {target.atom}) * jnp.log1p(-{p.atom}))"
    return _reduced(terms + "".join(f" * {w.atom}" for w in weights), reduction)


def _convolution(
    s: Script,
    x: Code,
    kernel: Code,
    *bias: Code,
    stride: Shape = (),
    padding: Any = "'VALID'",
    dilation: Shape | None = None,
    groups: int | None = None,
) -> str:
    axes, is_batch = kernel.ndim - 2, x.ndim == kernel.ndim
    text = call(
        "jax.lax.conv_general_dilated",
        x if is_batch else f"{x.atom}[None]",
        kernel,
        stride or (1,) * axes,
        padding,
        rhs_dilation=dilation,
        feature_group_count=groups,
    )
    added = "".join(f" + {b.atom}[:{', None' * axes}]" for b in bias)
    return text + "[0]" * (not is_batch) + added


def _max_pool2d(
    s: Script, x: Code, kernel_size: Shape, stride: Shape = (), padding: Any = (), **rest: Any
) -> str | None:
    if rest:  # JAX cannot differentiate a dilated window
        return None
    whole = (1,) * (x.ndim - 2)
    windows = whole + kernel_size, whole + (stride or kernel_size)
    border = ((0, 0),) * len(whole) + padding if padding else "'VALID'"
    return call("jax.lax.reduce_window", x, "-np.inf", "jax.lax.max", *windows, border)


def _unless(flag: str, name: str) -> Spelling:
    """JAX cannot differentiate a factor's spare columns."""
    return lambda s, a, **params: None if flag in params else LIKE_NUMPY[name](s, a, **params)


SPELLINGS: dict[str, Spelling] = {
    **LIKE_NUMPY,
    "sign": lambda s, x: None if x.kind == "c" else f"jnp.sign({x})",
    # JAX's slope has the wrong sign left of the imaginary axis.
    "arccosh": lambda s, x: None if x.kind == "c" else f"jnp.arccosh({x})",
    "erf": named("jax.lax.erf"),
    "stop_gradient": named("jax.lax.stop_gradient"),
    "tanh_slope": lambda s, x: f"jnp.cosh({x}) ** -2",
    # array
    **{name: _extreme(name) for name in ("max", "min")},
    **{name: _triangle(name) for name in ("tril", "triu")},
    "sort": same_name("sort"),
    "pad": _pad,
    "repeat": _repeat,
    "index_assign": _assigned,
    "scatter": lambda s, g, key, shape: (
        f"jnp.zeros({shape}, {g.atom}.dtype).at[{s.literals.key(key)}].add({g})"
    ),
    # nn
    **{n: named(f"jax.nn.{n}") for n in ("relu", "elu", "silu", "sigmoid", "logsumexp")},
    **{name: named(f"jax.nn.{name}", {"axis": None}) for name in ("softmax", "log_softmax")},
    "leaky_relu": named("jax.nn.leaky_relu"),
    "gelu": lambda s, x, approximate=None: f"jax.nn.gelu({x}, approximate={bool(approximate)})",
    "softplus": _softplus,
    "sigmoid_slope": lambda s, x: f"jax.nn.sigmoid({x}) * jax.nn.sigmoid(-{x.atom})",
    "normal_cdf": named("jax.scipy.special.ndtr"),
    "layer_norm": _layer_norm,
    "mse_loss": lambda s, x, target, reduction="mean": _reduced(
        f"({x.atom} - {target.atom}) ** 2", reduction
    ),
    "cross_entropy": _cross_entropy,
    "binary_cross_entropy": _binary_cross_entropy,
    "conv1d": _convolution,
    "conv2d": _convolution,
    "max_pool2d": _max_pool2d,
    # linalg
    "inverse": same_name("linalg.inv"),
    "symmetric": lambda s, a: f"({a.atom} + {a.atom}.mT.conj()) / 2",
    "cholesky": same_name("linalg.cholesky"),
    "eigh": lambda s, a, result: f"jnp.linalg.eigh({a}).{result}",
    "qr": _unless("complete", "qr"),
    "svd": _unless("full_matrices", "svd"),
}
