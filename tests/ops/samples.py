"""The one table of sample inputs. Every operation needs an entry, under its own name.

`S(...)` holds the arguments of one call. `N(2, 3)` stands for a random array that is
differentiated, and is tried again with complex numbers unless the operation refuses them.
"""

from dataclasses import dataclass

import numpy as np

inf, every = np.inf, slice(None)


class N:
    """Random numbers of size 0.3 to 1.5, no two close together, changed by `then`."""

    def __init__(self, *shape, then=lambda x: x, real=False):
        self.shape, self.then, self.real = shape, then, real

    def draw(self, rng, complex_values):
        def part():
            sizes = rng.permutation(np.linspace(0.3, 1.5, np.prod(self.shape, dtype=int) + 2)[1:-1])
            sizes = sizes + rng.uniform(-0.1, 0.1) / (sizes.size + 1)
            return (sizes * rng.choice([-1, 1], sizes.size)).reshape(self.shape)

        x = self.then(part() + 1j * part() if complex_values and not self.real else part())
        return x[()]

    def __repr__(self):
        return f"N{self.shape}"


def positive(*shape):
    return N(*shape, then=lambda x: x * np.sign(x.real))


def fraction(*shape):
    return N(*shape, then=lambda x: np.abs(x) / 1.7)


def dominant(*shape):
    """Well conditioned, and positive definite once it is made symmetric."""
    return N(
        *shape, then=lambda x: x / 2 + np.eye(*shape[-2:]) * np.arange(3, 3 + 2 * shape[-1], 2)
    )


def of_rank(rank, n):
    return N(n, n, then=lambda x: x[:, :rank] @ x[:rank])


def with_zeros(*shape, at):
    def zeroed(x):
        x.flat[at] = 0
        return x

    return N(*shape, then=zeroed)


@dataclass(init=False)
class S:
    """`then` turns a result that is only fixed up to signs or phases into one that is unique."""

    args: tuple
    kwargs: dict

    def __init__(self, *args, then=None, **kwargs):
        self.args, self.then, self.kwargs = args, then, kwargs


def one(kind=N):
    return [S(kind(2, 3)), S(kind()), S(kind(0, 2))]


def two(kind=N):
    shapes = [((2, 3), (3,)), ((2, 1), (1, 3)), ((), (2,)), ((2,), ()), ((), ()), ((0, 2), (2,))]
    return [S(kind(*a), kind(*b)) for a, b in shapes]


def reductions(**kwargs):
    return [
        S(N(2, 3), **kwargs),
        S(N(2, 3), keepdims=True, **kwargs),
        S(N(3, 2), axis=0, **kwargs),
        S(N(2, 3), axis=-1, **kwargs),
        S(N(2, 3, 2), axis=1, keepdims=True, **kwargs),
        S(N(2, 3, 2), axis=(-1, 0), **kwargs),
        S(N(0, 3), axis=1, **kwargs),
    ]


def running():
    return [S(N(4)), S(N()), S(N(2, 3)), S(N(3, 2), axis=0), S(N(2, 3, 2), axis=-2), S(N(0, 2), 0)]


def products():
    shapes = [
        *[((2, 3), (3, 4)), ((2, 3), (3,)), ((3,), (3, 2)), ((3,), (3,)), ((2, 0), (0, 3))],
        *[((2, 2, 3), (3,)), ((3,), (2, 3, 2)), ((2, 2, 3), (3, 2)), ((2, 3), (2, 3, 2))],
        *[((2, 1, 2, 3), (3, 3, 1)), ((0, 2, 3), (3,)), ((0,), (0,))],
        *[((50, 2, 10), (10, 9)), ((9, 10), (50, 10, 2))],  # too big to sum afterwards
    ]
    return [S(N(*a), N(*b)) for a, b in shapes]


def normalizing():
    return [S(N(3)), S(N()), S(N(2, 3)), S(N(2, 3), 0), S(N(2, 3), None), S(N(2, 2, 3), (0, 2))]


def lines(real=False):
    return [
        *(S(N(length, real=real)) for length in (2, 5, 6)),
        *(S(N(2, 4, real=real), n=n) for n in (1, 3, 4, 7, 10)),
        *(S(N(5, 2, real=real), 4, 0, norm) for norm in ("backward", "ortho", "forward")),
        S(N(0, 3, real=real)),
    ]


def planes():
    return [
        S(N(2, 3)),
        S(N(2, 3, 2), s=(4, 1), norm="ortho"),
        S(N(2, 3, 2), s=(3, 2), axes=(2, 0), norm="forward"),
    ]


def squares(kind):
    return [S(kind(1, 1)), S(kind(3, 3)), S(kind(2, 2, 2)), S(kind(0, 0)), S(kind(0, 2, 2))]


def sizes(result):
    return [abs(part) ** 2 for part in result]


def factors(u_s_vh):
    u, s, vh = u_s_vh
    k = s.shape[-1]
    u, vh, spare_u, spare_vh = u[..., :k], vh[..., :k, :], u[..., k:], vh[..., k:, :]
    projectors = [spare_u @ spare_u.mT.conj(), spare_vh.mT.conj() @ spare_vh]
    return [(u * s[..., None, :] ** 2) @ vh, *sizes([u, vh]), *projectors]


def complete(q_r):
    q, r = q_r
    spare = q[..., r.shape[-1] :]
    return [q[..., : r.shape[-1]], spare @ spare.mT.conj(), r]


MASK = np.array([[True, False, True], [False, True, True]])
KEYS = [
    *[1, -1, (0, 2), slice(1, None), (every, slice(None, None, -2)), (..., None, 1), (), ...],
    *[[1, 0, 1], ([0, 1, 0], [2, 1, 2]), ([[0], [1]], [0, 2]), (every, [2, 2]), slice(0, 0)],
    *[MASK, (every, MASK[0]), (MASK[1, :2], 1), True, ([0], None, [1, 2])],
]
RECTANGLES = [(3, 3), (4, 2), (2, 4), (3, 2), (2, 3, 2), (1, 3), (0, 2)]
LABELS = np.array([2, 0, 2, 1])
REDUCTIONS = ("mean", "sum", "none")
WINDOW = {"stride": (2, 1), "padding": ((1, 1), (0, 1)), "dilation": (1, 2)}

SAMPLES = {
    # core
    **{name: two() for name in ("add", "subtract", "multiply", "divide", "maximum", "minimum")},
    **{name: two() for name in ("logaddexp", "arctan2", "hypot")},
    **{name: [S(N(2, 3), np.sqrt(0.2).item()), S(7.77, N(3))] for name in ("mod", "floor_divide")},
    "power": [*two(positive), S(N(3), 3), S(N(3), -2), S(with_zeros(3, at=[1]), 4), S(2, N(3))],
    **{name: one() for name in ("negative", "square", "cbrt", "reciprocal", "abs", "sign")},
    **{name: one() for name in ("floor", "ceil", "exp", "expm1", "erf", "sin", "cos", "tan")},
    **{name: one() for name in ("arctan", "sinh", "cosh", "tanh", "tanh_slope", "arcsinh")},
    **{name: one() for name in ("real", "imag", "conj", "angle", "stop_gradient")},
    **{name: one(positive) for name in ("sqrt", "log", "log2", "log10", "log1p")},
    **{
        name: one(lambda *s: N(*s, then=lambda x: x / 2))
        for name in ("arcsin", "arccos", "arctanh")
    },
    "arccosh": one(lambda *s: N(*s, then=lambda x: x if np.iscomplexobj(x) else 1 + np.abs(x))),
    "round": [*one(), S(N(3), 1)],
    "clip": [S(N(2, 4), N(), N(4)), S(N(6), -0.55, 0.85), S(N(4), None, 0.1), S(N(4), 0.1, None)],
    "where": [S(MASK, N(2, 3), N(3)), S(MASK, N(), N(2, 1)), S(True, N(), 0)],
    **{name: two() for name in ("less", "less_equal", "greater", "greater_equal", "equal")},
    **{name: two() for name in ("not_equal", "logical_and", "logical_or")},
    # array
    "sum": [*reductions(), S(N()), S(N(0, 2), axis=0), S(N(2), axis=())],
    "mean": [*reductions(), S(N())],
    "prod": [
        *reductions(),
        *[S(N()), S(N(0, 2), axis=0), S(N(2), axis=())],
        *(S(with_zeros(2, 4, at=at), axis=1) for at in ([1], [0, 2], [0, 1, 3, 5])),
    ],
    **{name: [*reductions(), S(N())] for name in ("max", "min")},
    **{
        name: [*reductions(), *reductions(ddof=1), S(N(3), correction=1)] for name in ("var", "std")
    },
    **{n: [S(N(2, 3)), S(N(2, 3), -1), S(N(2, 3), 0, keepdims=True)] for n in ("argmax", "argmin")},
    "cumsum": running(),
    "cumprod": [*running(), *(S(with_zeros(5, at=at)) for at in ([0], [2], [1, 3], [1, 2, 4]))],
    "sort": [S(N(4)), S(N(2, 3)), S(N(3, 2, 2), axis=0), S(N(2, 3), axis=None), S(N(0, 2))],
    "matmul": products(),
    "dot": [*products()[:-1], S(N(), N(2, 3)), S(N(2), N()), S(N(2, 3), N(2, 2, 3, 2))],
    "outer": [S(N(2), N(3)), S(N(2, 2), N()), S(N(0), N(2))],
    "trace": [S(N(3, 3)), S(N(5, 2)), S(N(2, 4), 1), S(N(2, 3, 4), -1, 2, 0), S(N(2, 2), 5)],
    "diag": [S(N(*shape), k) for shape in [(3,), (3, 3), (2, 4), (4, 2)] for k in (0, 1, -2, 7)],
    **{n: [S(N(3, 3)), S(N(2, 2, 4), 1), S(N(3, 2), k=-1), S(N(3))] for n in ("tril", "triu")},
    "reshape": [
        S(N(2, 3), (3, -1)),
        S(N(2, 3), 6),
        S(N(), (1, 1)),
        S(N(1), ()),
        S(N(0, 2), (3, 0)),
    ],
    "ravel": one(),
    "transpose": [*one(), S(N(3)), S(N(2, 3, 4), (1, -1, 0))],
    "swapaxes": [S(N(2, 3, 4), 0, -1), S(N(2), 0, 0)],
    "squeeze": [S(N(1, 3, 1)), S(N(1, 3, 1), -1), S(N(1, 2, 1), (0, 2)), S(N(1))],
    "expand_dims": [S(N(3), 1), S(N(2, 3), (0, -1)), S(N(), 0)],
    "flip": [*one(), S(N(2, 3), -1), S(N(2, 3, 2), (0, 2))],
    "roll": [S(N(2, 3), 4), S(N(2, 3), -1, 1), S(N(2, 3), (1, 2), (0, -1)), S(N(2, 3), 1, (0, 1))],
    "pad": [
        *[S(N(2, 3), 1), S(N(2), (0, 2)), S(N(2, 2), ((1, 0), (1, 2))), S(N(0), 1)],
        *(S(N(2, 3), (2, 1), constant_values=c) for c in (4, N(), N(2), N(2, 2))),
        *(S(N(2, 3), ((0, 5), (4, 1)), mode) for mode in ("edge", "reflect", "symmetric", "wrap")),
    ],
    "tile": [S(N(2, 2), (2, 3)), S(N(2, 3), 2), S(N(2), (2, 1, 2)), S(N(), 3), S(N(2), 0)],
    "repeat": [S(N(2, 3), 2), S(N(2, 3), 2, -1), S(N(3, 2), [2, 0, 1], 0), S(N(), 2), S(N(0), 2)],
    "concatenate": [
        *[S([N(2), N(0), N(3)]), S([N(2, 1), N(2, 3)], -1), S([N(2, 2), N(), N(1)], None)],
        S([N(2, real=True), np.ones(2), N(1)]),
    ],
    "stack": [S([N(), N(), 1.5]), S([N(3), N(3, real=True)], 1), S([N(2, 3)], -2), S([N(0), N(0)])],
    "index": [*(S(N(2, 3), key) for key in KEYS), S(N(), None), S(N(2, 3, 2), (0, every, [1, 1]))],
    "index_assign": [
        *(S(N(2, 3), key, N()) for key in KEYS),
        *(S(N(2, 3, real=True), key, N(*np.ones((2, 3))[key].shape)) for key in KEYS),
        *[S(N(2, 3), 0, N(1, 1, 3)), S(N(3), 1, N(1)), S(N(2, 3), every, N(2, 1))],
    ],
    "broadcast_to": [S(N(2, 1), (3, 2, 2)), S(N(), 3), S(N(1), (0,))],
    "sum_to": [S(N(3, 2), (1, 2)), S(N(2, 3, 2), (3, 1)), S(N(2), ())],
    "scatter": [S(N(3), key=(np.array([1, 0, 1]),), shape=(3,))],
    "times_identity": [S(N(3), shape=(2, 3, 4), offset=1, axis1=0, axis2=2)],
    "untile": [S(N(2, 4), shape=(2,), reps=(2, 2))],
    "unrepeat": [S(N(2, 4), shape=(2, 2), repeats=(1, 3), axis=1)],
    "unpad": [S(N(5), shape=(2,), pad_width=((1, 2),), mode="wrap")],
    "first_equal": [S(N(2, 3), N(2, 1), axis=1)],
    "previous": [S(N(2, 3), axis=1, first=1)],
    "carry": [S(N(2, 4), with_zeros(2, 4, at=[2]), axis=1, backward=b) for b in (False, True)],
    "product_of_others": [S(with_zeros(5, at=[0, 1, 3])), S(N(2, 3, 2), axis=(0, 2))],
    **{name: [S(N(2, 3), N(2, 3, real=True), axis=1)] for name in ("sort_like", "unsort")},
    # nn
    **{name: one() for name in ("relu", "silu", "sigmoid", "negative_side")},
    **{
        name: one(lambda *s: N(*s, real=True))
        for name in ("normal_cdf", "normal_pdf", "sigmoid_slope")
    },
    **{name: [*one(), S(N(6), 0.3), S(N(2, 3), N(3))] for name in ("leaky_relu", "elu")},
    "softplus": [*one(), S(N(6), 2), S(N(6), positive()), S(N(6), positive(), 0.1)],
    "gelu": [*one(), S(N(6), approximate="tanh")],
    **{name: normalizing() for name in ("softmax", "log_softmax")},
    "logsumexp": [*reductions(), S(N())],
    "layer_norm": [
        *[S(N(4)), S(N(2, 4), 4), S(N(2, 4), (4,), N(4), N(4)), S(N(2, 4), [4], N(4), eps=0.1)],
        *[S(N(2, 2, 3), (2, 3), bias=N(2, 3)), S(N(2, 3), 3, N(3), N(3), positive())],
        *[S(N(2, 3), eps=positive()), S(N(0, 3))],
    ],
    "mse_loss": [
        S(N(2, 3), N(*shape), reduction=r) for shape in [(2, 3), (3,), ()] for r in REDUCTIONS
    ],
    "binary_cross_entropy": [
        S(fraction(), 1),
        *(
            S(fraction(2, 3), fraction(2, 3), w, reduction=r)
            for w in (None, N(3))
            for r in REDUCTIONS
        ),
    ],
    "cross_entropy": [
        S(N(*shape), target, weight, reduction=r, label_smoothing=s)
        for shape, target in [
            ((4, 3), LABELS),
            ((4, 3), [2, -100, 0, 1]),
            ((4, 3), fraction(4, 3)),
            ((3,), 1),
            ((3,), fraction(3)),
            ((2, 3, 2), LABELS.reshape(2, 2)),
            ((2, 3, 2), fraction(2, 3, 2)),
        ]
        for weight, s, r in [
            (None, 0, "mean"),
            (None, 0.2, "none"),
            (None, fraction(), "sum"),
            (positive(3), fraction(), "mean"),
            (positive(3), 0, "none"),
        ]
    ],
    "conv1d": [
        *[S(N(2, 2, 5), N(3, 2, 3), N(3)), S(N(2, 5), N(1, 2, 2), N(1)), S(N(0, 1, 3), N(2, 1, 2))],
        *[S(N(1, 4, 7), N(2, 2, 2), None, 2, 1, 2, 2), S(N(1, 5), N(1, 1, 4), padding="same")],
    ],
    "conv2d": [
        S(N(2, 2, 3, 4), N(3, 2, 2, 2), N(3)),
        S(N(2, 4, 4), N(2, 1, 3, 2), N(2), padding="same", dilation=(1, 2), groups=2),
        S(N(1, 1, 5, 6), N(1, 1, 2, 3), stride=(2, 3), padding=(0, 2)),
        S(N(1, 2, 2), N(1, 1, 2, 2), padding="valid"),
    ],
    "max_pool2d": [
        *[S(N(1, 2, 4, 5), 2), S(N(1, 4, 4), 3, 1, 1), S(N(4, 5), (1, 2), (2, 1), 0, 2)],
        *[S(N(1, 5, 4), 2, ceil_mode=True), S(N(1, 5, 5), 2, 2, 1, ceil_mode=True)],
    ],
    "onehot": [S(N(4, 3), labels=LABELS)],
    "conv_transpose": [
        S(N(1, 3, 3, real=True), N(1, 2, 2, 2, real=True), shape=(2, 4, 4), **WINDOW)
    ],
    "correlate": [S(N(2, 4, 4, real=True), N(1, 3, 3, real=True), shape=(1, 2, 2, 2), **WINDOW)],
    "pool_like": [S(N(4, 4), N(4, 4, real=True), kernel_size=(2, 2), **WINDOW)],
    "unpool": [S(N(3, 3), N(4, 4, real=True), kernel_size=(2, 2), **WINDOW)],
    # linalg
    **{name: squares(dominant) for name in ("inv", "inverse")},
    "solve": [
        S(dominant(*a, 3, 3), N(*b))
        for a in [(), (3,), (2, 1)]
        for b in [(3,), (3, 2), (3, 3, 1), (3, 0)]
    ],
    "det": [*squares(N), S(N(7, 7)), *(S(of_rank(r, n)) for n in (2, 3, 4) for r in range(n))],
    "slogdet": [*squares(dominant), S(N(2, 2, then=lambda x: x + 4 * np.eye(2)[::-1]))],
    "cholesky": [*squares(dominant), S(dominant(3, 3), upper=True)],
    "qr": [
        *(S(dominant(*shape), mode) for shape in RECTANGLES for mode in ("reduced", "r")),
        *(S(dominant(*shape), "complete", then=complete) for shape in RECTANGLES),
    ],
    "eigh": [S(dominant(*shape), then=sizes) for shape in [(1, 1), (3, 3), (2, 2, 2), (0, 0)]],
    "svd": [
        *(
            S(dominant(*shape), full, then=factors)
            for shape in RECTANGLES
            for full in (False, True)
        ),
        *(S(dominant(*shape), compute_uv=False) for shape in RECTANGLES),
    ],
    "norm": [
        *[*reductions(), S(N()), S(N(2, 2, 2)), S(N(0))],
        *(S(N(2, 3), ord, -1) for ord in (0, 1, 2, 3, 0.5, -1, inf, -inf)),
        *(S(N(3), ord, keepdims=True) for ord in (1, 3, inf)),
        *(S(dominant(2, 3), ord) for ord in ("fro", "nuc", 1, -1, 2, -2, inf, -inf)),
        *(S(N(2, 2, 3), ord, (2, 0)) for ord in ("nuc", 1, 2, inf)),
    ],
    **{name: [S(N(2, 3, 3))] for name in ("symmetric", "lower_half")},
    "inverse_gaps": [S(N(2, 3, real=True))],
    "cofactors": [S(of_rank(1, 5)), S(N(2, 4, 4), N(2, 4, 4)), S(of_rank(1, 4), N(4, 4), N(4, 4))],
    # fft
    **{name: lines() for name in ("fft", "ifft", "irfft")},
    "rfft": lines(real=True),
    **{name: planes() for name in ("fft2", "ifft2")},
    "mirrored_twice": [S(N(3), n=4), S(N(3, 2), n=5, axis=0)],
    # einsum
    "einsum": [
        S(subscripts, *(N(*shape) for shape in shapes))
        for subscripts, *shapes in [
            ("ij,jk->ik", (2, 3), (3, 2)),
            ("bij, bjk -> bki", (2, 2, 3), (2, 3, 2)),
            ("ij,jk", (2, 3), (3, 2)),
            ("bA", (2, 3)),
            ("ij->ij", (2, 3)),
            ("ii", (3, 3)),
            ("iji->j", (2, 3, 2)),
            ("ii->i", (3, 3)),
            ("pqr->q", (2, 3, 2)),
            ("kk,rk->r", (3, 3), (2, 3)),
            ("i,j->", (2,), (3,)),
            (",i", (), (2,)),
            ("...ij,...j", (2, 1, 2, 3), (3, 3)),
            ("i...,i...->...", (2, 3), (2,)),
            ("ij,ij->i", (2, 1), (2, 3)),
            ("ij,j->ij", (0, 2), (2,)),
            ("i,ij,j", (2,), (2, 3), (3,)),
            ("ab,bc,cd,da,a->ca", (2, 3), (3, 2), (2, 3), (3, 2), (1,)),
            ("ijj,jk->ki", (3, 12, 12), (12, 20)),
            ("ij,jk->ik", (20, 20), (20, 20)),
        ]
    ],
    "spread": [S(N(2), subscripts="iij->i", shape=(2, 2, 3))],
}
