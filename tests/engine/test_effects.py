import inspect
import sys

import numpy as np
import pytest

from tapewalk.engine.budget import within
from tapewalk.engine.effects import Effects
from tapewalk.engine.tape import Tape
from tapewalk.engine.transforms import grad
from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.ops.core import sin


def by_effects(f, value, **options):
    effects = Effects(**options)
    x = effects.leaf(value)
    effects.run(lambda: (f(x), 1))
    return x.grad


def test_no_tape_is_made(monkeypatch):
    monkeypatch.delattr(Tape, "leaf")
    assert by_effects(lambda x: 3 * x + x * x, 2) == 7


def test_handlers_really_wait_on_the_call_stack():
    waiting = []

    def count_handlers(flow):
        waiting.append(sum(frame.function == "_on_effect" for frame in inspect.stack(0)))

    by_effects(lambda x: sin(sin(sin(x))), 1, watch=count_handlers)
    assert waiting == [3, 2, 1]


def test_ten_thousand_operations_give_the_tapes_bits():
    def f(x):
        for _ in range(3400):
            x = x + 0.001 * sin(x)
        return x

    limit = sys.getrecursionlimit()
    assert by_effects(f, 0.3) == grad(f)(0.3)
    assert sys.getrecursionlimit() == limit


def test_grad_nests_inside():
    assert by_effects(grad(lambda t: t**3), 2) == 12


def test_an_error_is_raised_at_the_operation_that_caused_it():
    def f(x):
        with pytest.raises(TapewalkError, match=r"\(2,\) and \(3,\)"):
            x * np.ones(2) + np.ones(3)
        return x * x

    assert by_effects(f, 3) == 6


def test_waiting_handlers_count_as_nodes():
    def endless(x):
        while True:
            x = -x

    with within(Limits(max_nodes=50)), pytest.raises(TapewalkError, match="TAPEWALK_MAX_NODES"):
        by_effects(endless, 1)
