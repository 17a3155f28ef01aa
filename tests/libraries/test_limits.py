"""Small arguments that ask for a huge result are refused before it is made."""

import tracemalloc

import pytest

from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tests.asking import refusal
from tests.language.running import ran

PRELUDE = "from micrograd.nn import MLP\nN = 10**9\nv = ones(5000)\nc = v[:, None]\n"


@pytest.mark.parametrize(
    "call",
    [
        "np.meshgrid(v, v)",
        "np.kron(v, v)",
        "np.tensordot(v, v, 0)",
        "np.cov(c)",
        "const(ones((10**5, 0))).data @ const(ones((0, 10**5))).data",
        "np.isclose(v, c)",
        "np.logical_and(v, c)",
        "np.fmod(v, c)",
        "np.array_split(v, N)",
        "np.bincount([N])",
        "np.ndindex(N, N)",
        "np.r_[0:N]",
        "np.fft.fftfreq(N)",
        "np.polyfit(v, v, 5000)",
        "np.vectorize(max)(v, c)",
        "np.hstack(ones(300000))",
        "np.random.normal(v, c)",
        "np.random.permutation(N)",
        "np.random.default_rng().integers(5, size=N)",
        "random.sample(range(N), 2)",
        "ones(900000).unbind()",
        "ones(900000).split(1)",
        "torch.randperm(N)",
        "torch.Tensor(N, N)",
        "v.expand(N, -1)",
        "F.one_hot([N])",
        "F.pad(v, (N, N))",
        "F.kl_div(v, c)",
        "F.avg_pool2d(ones(1, 2, 2), N)",
        "F.scaled_dot_product_attention(c, c, c, is_causal=True)",
        "nn.Linear(N, N)",
        "nn.Embedding(N, 2)",
        "jax.nn.one_hot(v, 5000)",
        "jax.random.split(jax.random.key(0), N)",
        "jax.lax.fori_loop(0, N, add, 0)",
        "jax.lax.scan(add, 0, length=N)",
        "v.at[v.astype(int)].add(c)",
        "MLP(N, [N])",
        "'a'.center(N)",
        "[None] * N",
    ],
)
def test_is_refused_before_the_memory_is_spent(call):
    tracemalloc.start()
    try:
        with pytest.raises(TapewalkError) as caught:
            ran(PRELUDE + call)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert caught.value.code == "limit"
    assert peak < 20_000_000


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("x = 1.5\nsum(stack([x for _ in range(20_000)]))", "too many operands"),
        (f"{'a' * 2000} = 1.5\nfor i in range(1200): {'a' * 2000} *= 1.0001", "names"),
        (f"{'a' * 4000} = [param(1.5) for i in range(4000)]", "names of the inputs"),
        (
            f"@op\ndef {'f' * 2000}(x): return x\nh = 1.5\nfor i in range(999): h = {'f' * 2000}(h)"
            f"\n@{'f' * 2000}.vjp\ndef rule(g, x): return g\nh",
            "names in the steps",
        ),
        ("svd(ones((1000, 1000))).S", "svd would take"),
        ("('a' * 900_000).strip('b' * 900_000 + 'a')", "too many statements"),
    ],
    ids=["operands", "names", "names of inputs", "names of operations", "svd", "strip"],
)
def test_slow_work_is_refused_before_it_starts(program, words):
    assert words in refusal("trace", program, limits=Limits(timeout_seconds=9)).message
