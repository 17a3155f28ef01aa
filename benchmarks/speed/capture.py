"""Capturing and drawing a transformer encoder, beside TorchLens and beside a tenth of itself."""

import tracemalloc
import warnings
from collections.abc import Iterator
from functools import partial

import torch
import torchlens

import tapewalk
from benchmarks.speed.measure import Figure, medians, ms, speedup
from tapewalk import drawing
from tests.caches import lru_caches_of

BATCH, LENGTH, WIDTH = 4, 16, 64
DRAWING_CACHES = lru_caches_of(drawing.__name__)


def _encoder(layers: int, batch: int = BATCH) -> tuple[torch.nn.Module, torch.Tensor]:
    layer = torch.nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
    return model, torch.randn(batch, LENGTH, WIDTH)


def _train(model: torch.nn.Module, x: torch.Tensor, _: int = 0) -> None:
    model.zero_grad()
    model(x).pow(2).mean().backward()


def _draw(model: torch.nn.Module, x: torch.Tensor, _: int = 0) -> str:
    for cache in DRAWING_CACHES:
        cache.cache_clear()  # as for a model that has not been drawn before
    with tapewalk.capture() as run:
        _train(model, x)
    return run.svg()


def _refuse(model: torch.nn.Module, x: torch.Tensor, _: int) -> None:
    try:
        _draw(model, x)
    except tapewalk.TapewalkError:
        return
    raise AssertionError("This pass is meant to be past the limit.")


def _peak_bytes(model: torch.nn.Module, x: torch.Tensor) -> int:
    """Python's and NumPy's, which is all that a capture adds."""
    tracemalloc.start()
    _draw(model, x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def figures() -> Iterator[Figure]:
    warnings.filterwarnings("ignore", module="torchlens")
    torch.manual_seed(0)
    two, twenty, huge = _encoder(2), _encoder(20), _encoder(2, batch=512)
    for_torchlens = _encoder(2)  # it leaves its marks on a model

    # TorchLens rewrites PyTorch's functions when it is first used, so it is timed last.
    plain, ours, deep = medians(
        partial(_train, *two), partial(_draw, *two), partial(_draw, *twenty), rounds=5
    )
    time, memory = deep / ours, _peak_bytes(*twenty) / _peak_bytes(*two)
    alone, refusal = medians(partial(_train, *huge), partial(_refuse, *huge), rounds=1)
    with tapewalk.capture() as small:
        _train(torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.Tanh()), torch.randn(3, 4))
    size = len(small.html().encode())
    (theirs,) = medians(lambda _: torchlens.trace(*for_torchlens), rounds=5)

    work = f"capture and draw a 2-layer transformer encoder (PyTorch alone: {ms(plain)})"
    yield speedup(work, ours, "TorchLens's trace", theirs, 1)
    result, met = f"{time:.1f}× the time, {memory:.1f}× the memory", max(time, memory) <= 12
    yield Figure("the same, 2 → 20 layers", ms(deep), f"itself: {ms(ours)}", result, "≤ 12×", met)
    work, result = "refusing the same at a batch of 512", f"{refusal / alone:.1f}× its time"
    yield Figure(work, ms(refusal), f"PyTorch alone: {ms(alone)}", result)
    yield Figure("a small walk's file", f"{size / 1e6:.2f} MB", "", "", "< 1 MB", size < 1e6)
