"""For each operation, how to write a random valid call of it. `d` is the `Draft`."""

import numpy as np

from benchmarks.compare.draft import Unfit, literal

RECIPES = {}


def recipe(names):
    """The function gets the draft and one of `names`, and returns an expression."""

    def register(function):
        RECIPES.update(dict.fromkeys(names.split(), function))
        return function

    return register


def call(name, *args, **options):
    """An option of None is left out."""
    named = (f"{key}={value}" for key, value in options.items() if value is not None)
    return f"{name}({', '.join([*map(str, args), *named])})"


def one_of(d, *words):
    """One of the words in quotes, or None."""
    return d.choice([None, *map(repr, words)])


def require(condition):
    if not np.all(condition):
        raise Unfit


# core


@recipe("negative square exp expm1 sin cos sinh cosh real imag conj stop_gradient")
def smooth(d, name):
    return call(name, d.operand())


@recipe("erf sigmoid silu")
def smooth_and_real(d, name):
    return call(name, d.operand(real=True))


@recipe("abs sign")
def cornered(d, name):
    return call(name, d.decided(d.operand()))


@recipe("floor ceil relu")
def cornered_and_real(d, name):
    return call(name, d.decided(d.operand(real=True)))


@recipe("round")
def rounding(d, name):
    x = d.operand(real=True)
    return call(name, d.decided(x)) if d.maybe() else call(name, d.nudged(x), d.randint(1, 2))


@recipe("reciprocal angle cbrt")
def singular_at_zero(d, name):
    x = d.away_from_zero(d.operand(real=name == "cbrt"))
    return call(name, x)


@recipe("sqrt log log2 log10 log1p tan tanh arctan arcsinh arcsin arccos arctanh arccosh")
def on_a_domain(d, name):
    x = d.operand()
    if x.complex:
        x = d.nudged(x)
        poles = np.array([0, 1, -1, 1j, -1j, *np.outer([1, -1, 1j, -1j], [1.57, 4.71]).flat])
        require(np.abs(x.value[..., None] - poles) > 0.1)
    elif name in ("arcsin", "arccos", "arctanh", "tan"):
        x = f"0.9 * sin({x})"
    elif name not in ("tanh", "arctan", "arcsinh"):
        x = f"{x} * {x} + {1.25 if name == 'arccosh' else 0.25}"
    return call(name, x)


_SYMBOLS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**"}
_SYMBOLS |= {"mod": "%", "matmul": "@"}  # PyTorch's // has no derivative


def binary(d, name, a, b):
    return (
        f"({a}) {_SYMBOLS[name]} ({b})" if name in _SYMBOLS and d.maybe(0.7) else call(name, a, b)
    )


@recipe("add subtract multiply")
def arithmetic(d, name):
    a = d.operand()
    b = d.choice([2, -0.5, 0, 1.5j if d.complex else 3]) if d.maybe(0.2) else d.beside(a)
    return binary(d, name, *d.sample([a, b], 2))


@recipe("divide")
def dividing(d, name):
    b = d.operand()
    return binary(d, name, 3 if d.maybe(0.2) else d.beside(b), d.away_from_zero(b))


@recipe("mod floor_divide")
def remainders(d, name):
    a = d.decided(d.operand(real=True))
    b = d.choice([0.5, -0.75, 2]) if d.maybe() else d.nudged(d.beside(a, real=True))
    require(np.abs(getattr(b, "value", b)) > 0.1)
    return binary(d, name, a, b)


@recipe("power")
def powers(d, name):
    x = d.operand()
    if d.maybe(0.4):  # the base may be 0 or negative
        whole = d.randint(0, 4) if d.maybe() or x.complex else d.const(d.integers(x.shape, 2, 4))
        return binary(d, name, x, whole)
    if d.maybe(0.25):
        return binary(d, name, d.choice([2, 0.5]), x)
    base = d.away_from_zero(x) if x.complex else d.let(f"{x} * {x} + 0.5")
    return binary(d, name, base, d.choice([-2, -1, 0.5, 1.5]) if d.maybe() else d.beside(x))


@recipe("maximum minimum hypot logaddexp arctan2")
def real_pairs(d, name):
    a = d.operand(real=True)
    b = d.beside(a, real=True)
    if name == "arctan2":  # the sign of a zero decides between π and −π, and 0 + -0 is 0
        return call(name, f"{d.decided(a)} + 0", f"{d.decided(b)} + 0")
    return call(name, d.decided(a), d.decided(b))


@recipe("clip")
def clipping(d, name):
    x = d.decided(d.operand(real=True))
    if d.maybe(0.6):
        return call(name, x, *d.choice([(-0.5, 0.5), (0, None), (None, 1), (1, -1)]))
    low = d.decided(d.beside(x, real=True))
    return call(name, x, low, d.decided(d.shaped(low.shape, real=True)))


def mask(d, x):
    test = f"{d.decided(x)} {d.choice(['<', '<=', '>', '>=', '==', '!='])} {d.choice([0, 0.5])}"
    return d.choice([test, f"~({test})", f"({test}) {d.choice('&|')} ({d.decided(x)} < -0.5)"])


@recipe("where")
def selecting(d, name):
    x = d.operand(real=True)
    return call(name, mask(d, x), *d.sample([d.beside(x), d.choice([x, 0, -1.5])], 2))


# array


def reducing(d, x):
    if not x.ndim:
        return {}
    return {"axis": d.choice([None, d.axis(x), d.axes(x)]), "keepdims": d.choice([None, True])}


@recipe("sum mean prod logsumexp")
def reductions(d, name):
    x = d.operand(real=name == "logsumexp")
    return call(name, x, **reducing(d, x))


@recipe("max min")
def extremes(d, name):
    x = d.decided(d.operand(real=True))
    return call(name, x, **reducing(d, x))


@recipe("var std")
def spreads(d, name):
    x = d.decided(d.operand(least=1))
    options = reducing(d, x)
    several = np.sum(x.value, options["axis"]).size < x.size
    return call(name, x, **options, ddof=d.choice([None, 1]) if several else None)


@recipe("argmax argmin")
def places(d, name):
    x = d.decided(d.operand(least=1, real=True))
    if d.maybe():
        return f"ravel({d.shaped(x.shape)})[{call(name, x)}]"
    return f"{x} * {call(name, x, axis=d.axis(x), keepdims=True)}"


@recipe("cumsum cumprod sort")
def along_one_axis(d, name):
    x = d.decided(d.operand(least=1, real=True)) if name == "sort" else d.operand(least=1)
    return call(name, x, *d.choice([[], [None], [d.axis(x)], [d.axis(x)]]))


def batch_beside(d, shape):
    return d.choice([(), shape, (1,) * len(shape), (2, *shape)])


@recipe("matmul dot")
def products(d, name):
    a = d.operand(least=1)
    batch = batch_beside(d, a.shape[:-2]) if name == "matmul" else d.shape(0, 1)
    b = d.shaped(d.choice([a.shape[-1:], *[(*batch, a.shape[-1], d.randint(1, 3))] * 2]))
    if name == "dot" or a.complex != b.complex:  # PyTorch's @ takes one type
        return call(name, a, b)
    return binary(d, name, a, b)


@recipe("outer")
def outer(d, name):
    return call(name, d.operand(most=2), d.operand(most=1))


@recipe("trace diag tril triu")
def diagonals(d, name):
    x = d.operand(1, 2) if name == "diag" else d.operand(least=2)
    axes = d.axes(x, 2) if name == "trace" and d.maybe() else ()
    return call(name, x, d.choice([0, 0, 1, -1, 2]), *axes)


@recipe("reshape ravel transpose swapaxes squeeze expand_dims flip roll tile repeat")
def moves(d, name):
    x = d.operand(least=1)
    axis, axes = d.axis(x), d.axes(x)
    counts = literal(d.integers(x.shape[axis], 0, 2))
    forms = {
        "reshape": [[(-1, x.shape[axis])], [x.shape[::-1]], [(1, x.size)], [-1]],
        "ravel": [[]],
        "transpose": [[], [d.axes(x, x.ndim)]],
        "swapaxes": [[axis, d.axis(x)]],
        "squeeze": [[], *([i] for i, n in enumerate(x.shape) if n == 1)],
        "expand_dims": [[d.axis(x, extra=1)], [(0, -1)]],
        "flip": [[], [axis], [axes]],
        "roll": [[d.randint(-5, 5)], [-1, axis], [tuple(range(1, len(axes) + 1)), axes]],
        "tile": [[2], [(2, 1)], [(1, 2, 1, 2)]],
        "repeat": [[2], [3, axis], [counts, axis]],
    }
    return call(name, x, *d.choice(forms[name]))


@recipe("pad")
def padding(d, name):
    x = d.operand(1, 3)
    widths = d.choice([1, (0, 2), literal(d.integers((x.ndim, 2), 0, 3))])
    if mode := one_of(d, "edge", "reflect", "symmetric", "wrap") if d.maybe(0.7) else None:
        return call(name, x, widths, mode)
    return call(name, x, widths, constant_values=d.choice([None, 1.5]))


@recipe("concatenate stack")
def joining(d, name):
    x = d.operand(least=name == "concatenate")
    axis, shape = d.axis(x, extra=name == "stack"), list(x.shape)
    if name == "concatenate":
        shape[axis] = d.randint(1, 3)
    parts = d.sample([x, x, d.shaped(tuple(shape))], d.randint(1, 3))
    return call(name, f"[{', '.join(map(str, parts))}]", axis)


@recipe("broadcast_to sum_to")
def stretching(d, name):
    x = d.operand()
    if name == "broadcast_to":
        return call(name, x, (*d.shape(0, 1), *(n if n > 1 else 2 for n in x.shape)))
    return call(name, x, tuple(d.choice([n, 1]) for n in x.shape[d.randint(0, x.ndim) :]))


def key(d, x, repeats):
    """PyTorch has no negative steps, and differs from NumPy on whole numbers beside lists."""
    if not x.complex and d.maybe(0.15):
        return mask(d, x)
    with_lists, parts = d.maybe(0.4), []
    for n in x.shape[: d.randint(1, x.ndim)]:
        picks = d.choices(range(-n, n), k=2) if repeats else d.sample(range(n), min(n, 2))
        slices = [":", "::2", f"{d.randrange(-n, n)}:", f":{d.randint(1, n + 1)}"]
        parts.append(d.choice([d.choice(slices), str(picks if with_lists else picks[0])]))
        parts += ["None"] * d.maybe(0.15)
    return ", ".join(d.choice([parts, parts, [*parts, "..."], ["...", "0"]]))


@recipe("index")
def indexing(d, name):
    x = d.operand(least=1)
    return f"{x}[{key(d, x, repeats=True)}]"


@recipe("index_assign")
def assigning(d, name):
    x = d.operand(least=1)
    at = key(d, x, repeats=False)
    shape = d.let(f"{x}[{at}]").shape
    value = d.shaped(shape[d.randint(0, len(shape)) :], real=not x.complex)
    copy = d.fresh()
    return d.run(f"{copy} = {x} * 1\n{copy}[{at}] = {value}{' + 0j' * x.complex}", copy)


# nn


@recipe("leaky_relu elu softplus gelu")
def activations(d, name):
    x = d.decided(d.operand(real=True))
    return call(name, x, *d.choice([[], ["'tanh'" if name == "gelu" else d.choice([0.25, 2])]]))


@recipe("softmax log_softmax")
def probabilities(d, name):
    x = d.operand(least=1, real=True)
    return call(name, x, axis=d.choice([None, d.axis(x)]))


@recipe("layer_norm")
def normalizing(d, name):
    x = d.operand(least=1, real=True)
    shape = x.shape[d.randrange(x.ndim) :]
    weight, bias = (d.shaped(shape, real=True) if d.maybe() else None for _ in range(2))
    eps = d.choice([None, 0.1]) if np.var(x.value, -1).min() > 0.01 else 0.1
    return call(name, x, shape, weight, bias, eps=eps)


def reduction(d):
    return one_of(d, "mean", "sum", "none")


@recipe("mse_loss binary_cross_entropy")
def losses(d, name):
    x = d.operand(real=True)
    target = d.shaped(x.shape, real=True)
    if name == "mse_loss":
        return call(name, x, target, reduction=reduction(d))
    target = f"sigmoid({target})" if d.maybe() else d.const(d.integers(x.shape, 0, 1) * 1.0)
    weight = d.const(d.numbers(x.shape[-1:])) if d.maybe() else None
    return call(name, f"sigmoid({x})", target, weight, reduction=reduction(d))


@recipe("cross_entropy")
def cross_entropy(d, name):
    z = d.operand(least=1, real=True)
    classes = z.shape[axis := min(z.ndim - 1, 1)]
    labels = d.integers(z.shape[:axis] + z.shape[axis + 1 :], 0, classes - 1)
    if labels.size > 1 and d.maybe(0.3):
        labels.flat[0] = -100
    target = literal(labels) if d.maybe(0.6) else f"softmax({d.shaped(z.shape, True)}, {axis})"
    weight = d.const(np.abs(d.numbers(classes)) + 0.5) if d.maybe() else None
    smoothing = d.choice([None, 0.25])
    return call(name, z, target, weight, reduction=reduction(d), label_smoothing=smoothing)


@recipe("conv1d conv2d")
def convolutions(d, name):
    def each(low, high):
        return tuple(d.randint(low, high) for _ in range(1 if name == "conv1d" else 2))

    groups, channels, size, dilation = d.randint(1, 2), d.randint(1, 2), each(1, 3), each(1, 2)
    image = ((np.subtract(size, 1) * dilation) + each(1, 3)).tolist()
    x = d.shaped((*d.choice([(), (1,), (2,)]), groups * channels, *image), real=True)
    kernel = d.shaped((groups * d.randint(1, 2), channels, *size), real=True)
    bias = d.shaped(kernel.shape[:1], real=True) if d.maybe() else None
    stride, padding = d.choice([(each(1, 3), each(0, 2)), (2, 1), (1, "'same'"), (1, "'valid'")])
    return call(name, x, kernel, bias, stride, padding, dilation, groups)


@recipe("max_pool2d")
def pooling(d, name):
    shape = (*d.choice([(1,), (2,), (2, 1)]), d.randint(3, 6), d.randint(3, 6))
    x = d.decided(d.shaped(shape, real=True))
    size = d.choice([2, 3, (2, 3)])
    return call(
        name,
        x,
        size,
        stride=d.choice([None, 1, 2, (1, 3)]),
        padding=d.choice([None, 1]),
        dilation=d.choice([None, 2]) if size == 2 else None,
        ceil_mode=d.choice([None, True]),
    )


# linalg


def matrices(d, square=True):
    rows = d.randint(1, 4)
    return d.shaped((*d.choice([(), (), (2,), (2, 1)]), rows, rows if square else d.randint(1, 4)))


def well_conditioned(d, a):
    if np.linalg.svd(a.value, compute_uv=False).min() < 0.2:
        a = d.let(f"{a} + {d.const(3 * np.eye(*a.shape[-2:]))}")
    require(np.linalg.svd(a.value, compute_uv=False) >= 0.2)
    return a


def adjoint(a):
    return f"conj(swapaxes({a}, -1, -2))"


@recipe("det")
def determinant(d, name):
    return call(name, matrices(d))  # often singular when the inputs are coarse


@recipe("inv solve slogdet")
def inverting(d, name):
    a = well_conditioned(d, matrices(d))
    if name == "slogdet":
        return "{} * {}".format(*d.unpack(call(name, a), 2))
    if name == "inv":
        return call(name, a)
    n, batch = a.shape[-1], batch_beside(d, a.shape[:-2])
    return call(name, a, d.shaped(d.choice([(n,), (*batch, n, d.randint(1, 3))])))


@recipe("cholesky")
def cholesky(d, name):
    a = matrices(d)
    a = d.let(f"{a} @ {adjoint(a)} + {a} + {d.const(2 * np.eye(a.shape[-1]))}")
    return call(name, a, upper=d.choice([None, True]))


@recipe("qr")
def qr(d, name):
    a = well_conditioned(d, d.nudged(matrices(d, square=False)))
    require(np.abs(np.diagonal(np.linalg.qr(a.value, "r"), 0, -2, -1)) > 0.2)
    q, r = d.unpack(call(name, a), 2)
    return d.choice([q, r, f"{q} @ sin({r})"])


# Vectors are fixed only up to sign or phase, so only expressions that cancel it are compared.


@recipe("eigh")
def eigh(d, name):
    w, v = d.unpack(call(name, matrices(d)), 2)
    require(np.diff(w.value) > 0.2)
    return d.choice([w, f"{v} * conj({v})", f"({v} * sin({w})[..., None, :]) @ {adjoint(v)}"])


@recipe("svd")
def svd(d, name):
    a = well_conditioned(d, matrices(d, square=False))
    require(np.diff(np.linalg.svd(a.value, compute_uv=False)) < -0.2)
    if d.maybe(0.2):
        return call(name, a, compute_uv=False)
    u, s, vh = d.unpack(call(name, a, d.maybe()), 3)
    u, vh = f"{u}[..., :{s.shape[-1]}]", f"{vh}[..., :{s.shape[-1]}, :]"
    sizes = [f"{part} * conj({part})" for part in (u, vh)]
    return d.choice([*sizes, f"({u} * sin({s})[..., None, :]) @ {vh}"])


@recipe("norm")
def norm(d, name):
    x, keepdims = d.operand(least=1), d.choice([None, True])
    if d.maybe(0.3):
        return call(name, d.decided(x), axis=d.choice([None, d.axis(x)]), keepdims=keepdims)
    if x.ndim == 1 or d.maybe():
        order, axis = d.choice([1, 2, 3, "inf", "-inf", 0, 0.5, 1.5, -1]), d.axis(x)
    else:
        order, axis = d.choice(["'fro'", "'nuc'", 1, -1, 2, -2, "inf", "-inf"]), d.axes(x, 2)
    if isinstance(axis, tuple) and order in ("'nuc'", 2, -2):
        s = np.linalg.svd(np.moveaxis(x.value, axis, (-2, -1)), compute_uv=False)
        require(np.diff(s, append=0) < -0.1)
    elif order in (0.5, 1.5, -1) and not isinstance(axis, tuple):
        x = d.away_from_zero(x)
    else:
        x = d.nudged(x) if x.complex else d.decided(x)  # complex sizes are rounded
    return call(name, x, order, axis, keepdims=keepdims)


# fft and einsum


@recipe("fft ifft rfft irfft")
def transforms(d, name):
    x = d.operand(least=1, real=name == "rfft")
    axis = d.choice([None, d.axis(x)])
    n = d.randint(1, 7) if d.maybe() or x.shape[-1 if axis is None else axis] == 1 else None
    return call(name, x, n=n, axis=axis, norm=one_of(d, "backward", "ortho", "forward"))


@recipe("fft2 ifft2")
def plane_transforms(d, name):
    x = d.operand(least=2)
    s, axes = d.choice([None, (d.randint(1, 4), d.randint(1, 4))]), d.choice([None, d.axes(x, 2)])
    return call(name, x, s=s, axes=axes, norm=one_of(d, "ortho", "forward"))


@recipe("einsum")
def einsum(d, name):
    lengths = {letter: d.randint(1, 3) for letter in "ijkL"}
    terms = ["".join(d.choices("ijkL", k=d.randint(0, 3))) for _ in range(d.randint(1, 3))]
    dots, batch = d.choice([("", ()), ("", ()), ("...", (2,))])
    operands = [
        d.shaped((*batch_beside(d, batch) * bool(dots), *map(lengths.get, t))) for t in terms
    ]
    letters = sorted(set("".join(terms)))
    output = "".join(d.sample(letters, d.randint(0, len(letters))))
    subscripts = ",".join(dots + term for term in terms) + d.choice(
        ["", *[f"->{dots}{output}"] * 3]
    )
    return call(name, repr(subscripts), *operands)


# Control flow leaves no node, and must change no derivative.


@recipe("loop branch function")
def control_flow(d, name):
    x = d.operand(real=name == "branch")
    w, y = d.beside(x), d.fresh()
    if name == "loop":
        return d.run(f"{y} = {x}\nfor i in range(3):\n    {y} = {y} * {w} / 4 + i", y)
    if name == "branch":
        return f"{x} * {w} if sum({d.nudged(x)}) > 0 else {x} - {w}"
    return d.run(f"def f{y}(a, b={w}):\n    return a * b + {x}\n{y} = f{y}(f{y}({x}), 0.5)", y)
