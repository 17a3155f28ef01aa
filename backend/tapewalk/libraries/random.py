"""Python's `random`. After the same seed, each draw is Python's own."""

from random import Random
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language import namespaces
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.language.runtime.values import Builtin, LibraryObject
from tapewalk.language.runtime.writes import write
from tapewalk.libraries.defining import define
from tapewalk.libraries.seeds import seed_number
from tapewalk.ops.arguments import Whole, whole

_draw = define(namespaces.random)


@_draw
def seed(a: Any = None) -> None:
    current().streams.python.seed(seed_number(a))


@_draw
def random() -> float:
    return current().streams.python.random()


@_draw
def uniform(a: float, b: float) -> float:
    return current().streams.python.uniform(a, b)


@_draw
def gauss(mu: float = 0.0, sigma: float = 1.0) -> float:
    return current().streams.python.gauss(mu, sigma)


@_draw
def randrange(*bounds: Whole) -> int:
    numbers = [whole("randrange", "each argument", bound) for bound in bounds]
    return current().streams.python.randrange(*numbers)


@_draw
def randint(a: Whole, b: Whole) -> Any:
    return randrange(a, b + 1)


@_draw
def choice(seq: Any) -> Any:
    return current().streams.python.choice(convert.sequence(seq))


@_draw
def sample(population: Any, k: Whole) -> list[Any]:
    return current().streams.python.sample(convert.listed(population), k)


@_draw
def shuffle(x: Any) -> None:
    if type(x) not in (list, Tensor):
        raise TapewalkError("type", "shuffle needs a list.")
    size = len(convert.sequence(x))
    current().budget.step(2 * size)
    order = list(range(size))
    current().streams.python.shuffle(order)
    if type(x) is list:
        x[:] = [x[i] for i in order]
    else:
        write(x, convert.element(current(), x, order))


@define(namespaces.random, names="Random")
def own_stream(x: Any = None) -> LibraryObject:
    """It has the module's functions, on a stream of its own."""
    stream, streams = Random(seed_number(x)), current().streams

    def on_stream(function: Builtin) -> Builtin:
        def draw(*args: Any, **kwargs: Any) -> Any:
            shared, streams.python = streams.python, stream
            try:
                return call(function, *args, **kwargs)
            finally:
                streams.python = shared

        return Builtin(function.name, draw)

    members = {name: on_stream(function) for name, function in namespaces.random.members.items()}
    return LibraryObject("a random generator", members)
