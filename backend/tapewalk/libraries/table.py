"""The look-alikes, in one place. Nothing depends on the order of these rows."""

from importlib import import_module
from typing import Final

from tapewalk.language import namespaces as ns
from tapewalk.libraries import differences

MODULES: Final = {
    "our own": "operations constructors python collections methods marks derivatives custom seeds "
    "checkpoints",
    "the standard library": "math random objects records standard housekeeping",
    "NumPy and SciPy": "numpy.algebra numpy.arranging numpy.draws numpy.linalg numpy.queries scipy",
    "PyTorch": "torch.tensors torch.algebra torch.arranging torch.autograd torch.functional "
    "torch.function torch.modules torch.layers torch.optimizers torch.sampling "
    "torch.data torch.schedules",
    "JAX": "jax.arrays jax.control jax.keys jax.transforms jax.trees",
    "others": "autograd micrograd primitives",
}

_TORCH: Final = (ns.torch, ns.torch_methods)
BORROWED: Final = [  # to, from, and the names. `new=old` also renames.
    ([ns.common], ns.numpy_random, "rand randn"),
    ([ns.array_methods], ns.common, "any all"),
    ([ns.math], ns.numpy, "isnan isinf isfinite radians degrees exp2 fmod"),
    ([ns.math], ns.scipy_special, "erfc"),
    ([ns.numpy_linalg], ns.numpy, "tensordot"),
    ([ns.torch], ns.numpy, "finfo where hstack vstack column_stack atleast_1d atleast_2d diagflat"),
    (_TORCH, ns.numpy, "exp2 deg2rad rad2deg trunc fmod heaviside nan_to_num inner vdot kron"),
    (_TORCH, ns.numpy, "tensordot trapezoid bmm=matmul mv=matmul ger=outer inverse=inv"),
    (_TORCH, ns.numpy, "moveaxis movedim=moveaxis diff count_nonzero bincount unique"),
    (_TORCH, ns.numpy, "isnan isinf isfinite isclose allclose equal=array_equal nonzero=argwhere"),
    (_TORCH, ns.numpy, "logical_and logical_or logical_not logical_xor eq=equal ne=not_equal"),
    (_TORCH, ns.numpy, "lt=less le=less_equal gt=greater ge=greater_equal"),
    (_TORCH, ns.numpy_linalg, "matrix_power pinverse=pinv"),
    (_TORCH, ns.scipy_special, "logit erfc xlogy"),
    ([ns.torch_linalg], ns.numpy_linalg, "norm svd qr cross pinv eigvalsh svdvals cond"),
    ([ns.torch_linalg], ns.numpy_linalg, "multi_dot matrix_rank"),
    ([ns.torch_fft], ns.numpy_fft, "fftfreq rfftfreq fftshift ifftshift"),
    ([ns.torch_func], ns.jax, "grad jacrev jacfwd hessian jvp vjp"),
    ([ns.jax_nn], ns.scipy_special, "logsumexp"),
    # `lax` has no fallback, since its max, round, clamp, pad and more are not NumPy's.
    ([ns.jax_lax], ns.common, "stop_gradient add sub mul neg pow integer_pow=pow square sqrt abs"),
    ([ns.jax_lax], ns.common, "sign floor ceil exp expm1 log log1p sin cos tan tanh erf dot"),
    ([ns.jax_lax], ns.common, "logistic=sigmoid max=maximum min=minimum select=where"),
]

_LINALG: Final = (ns.numpy_linalg, ns.scipy_linalg, ns.torch_linalg)
CAVEATS: Final = [  # where, the names, and the check that gives the note `differs`
    (_LINALG, "cholesky eigh eigvalsh", differences.not_symmetric),
    (_LINALG[1:], "eigh svd", differences.free_signs),
    (_TORCH, "cholesky", differences.not_symmetric),
    ([ns.numpy, ns.torch], "add matmul dot inner vdot tensordot diff", differences.summed_masks),
    ([ns.numpy], "reciprocal", differences.whole_reciprocal),
    (_TORCH, "svd", differences.free_signs),
    ([ns.numpy, ns.jax_numpy], "float32 float16 complex64 int8 uint8", differences.narrow),
    ([ns.torch_methods], "half", differences.narrow),
]


def register() -> None:
    for module in " ".join(MODULES.values()).split():
        import_module(f"tapewalk.libraries.{module}")
    for targets, source, words in BORROWED:
        for target in targets:
            for new, _, old in (word.partition("=") for word in words.split()):
                target.borrowed[new] = source, old or new
    for tables, names, check in CAVEATS:
        for table in tables:
            for name in names.split():
                table.caveats.setdefault(name, []).append(check)
