"""Ten times the work, beside itself; and a worker's memory at the limits."""

import re
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

import orjson

from benchmarks.speed.measure import Figure, medians, ms
from benchmarks.speed.workloads import recurrent_program
from tapewalk.jobs.grad import grad
from tapewalk.jobs.requests import TraceRequest
from tapewalk.jobs.trace import trace
from tapewalk.limits import Limits
from tests.server.running import running_server

JOBS = {"grad": grad, "trace": trace}


def _array_program(number: int, elements: int) -> str:
    return f"x = linspace(0, {1 + number}, {elements})\ny = sum(sin(x) * x + x)"


AT_THE_LIMITS = [
    ("grad", recurrent_program(0, rounds=19_990)),
    ("trace", recurrent_program(0, rounds=995)),
    ("grad", _array_program(0, 999_000)),
    ("trace", _array_program(0, 900_000)),
    ("grad", "x = randn(999, 1000)\nh = x\nfor i in range(11):\n    h = sin(h)\ny = sum(h)"),
    ("trace", "x = randn(16, 16)\nh = x\nfor i in range(4990):\n    h = sin(h)\ny = sum(h)"),
]


def figures() -> Iterator[Figure]:
    import_module("tapewalk.server.warm_up")  # a worker's settings for the garbage collector
    yield _tenfold("grad", "2,000 → 20,000 nodes", recurrent_program, 400)
    yield _tenfold("trace", "450 → 4,500 nodes", recurrent_program, 90)
    for route in JOBS:
        yield _tenfold(route, "50,000 → 500,000 elements", _array_program, 50_000)
    yield _worker_memory()


def _tenfold(route: str, sizes: str, program: Callable[[int, int], str], size: int) -> Figure:
    def answer(size: int, number: int) -> object:
        return JOBS[route](TraceRequest(program=program(number, size)), Limits())

    small, large = partial(answer, size), partial(answer, 10 * size)
    quick, slow = medians(
        lambda n: orjson.dumps(small(n)), lambda n: orjson.dumps(large(n)), rounds=9
    )
    time, memory = slow / quick, _peak_bytes(large) / _peak_bytes(small)
    result = f"{time:.1f}× the time, {memory:.1f}× the memory"
    met = max(time, memory) <= 12
    return Figure(f"`{route}`, {sizes}", ms(slow), f"itself: {ms(quick)}", result, "≤ 12×", met)


def _peak_bytes(work: Callable[[int], object]) -> int:
    """The reply counts by its length: orjson reserves ten times that, and never touches it."""
    tracemalloc.start()
    reply = work(100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak + len(orjson.dumps(reply))


def _worker_memory() -> Figure:
    with running_server() as server:
        for route, program in AT_THE_LIMITS:
            server.http.post(f"api/v1/{route}", json={"program": program}).raise_for_status()
        statuses = [Path(f"/proc/{worker.pid}/status").read_text() for worker in server.workers()]
    peak = max(int(kb) for status in statuses for kb in re.findall(r"VmHWM:\s+(\d+)", status))
    megabytes = peak * 1024 / 1e6
    work = "a worker's peak memory at the node, element, byte and reply limits"
    return Figure(work, f"{megabytes:.0f} MB", "", "", "< 500 MB", megabytes < 500)
