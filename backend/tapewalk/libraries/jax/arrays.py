"""`jax.nn`, the arithmetic of `jax.lax`, and `x.at[…]`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tapewalk.engine.budget import reserve
from tapewalk.engine.values import Value, as_value
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import array_methods, jax, jax_lax, jax_nn
from tapewalk.language.runtime import convert, formats
from tapewalk.language.runtime.arrays import joined
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.subscripts import get_item
from tapewalk.language.runtime.values import Builtin, LibraryObject, Plain
from tapewalk.libraries.defining import define, xp
from tapewalk.libraries.numpy.arranging import added_at
from tapewalk.ops import getitem, setitem
from tapewalk.ops.arguments import Array, Whole, whole

jax_nn.define("identity")(lambda x: x)
jax.child("config").define("update")(lambda name, val: None)
jax.child("debug").define("print")(
    lambda fmt, /, *args, **kwargs: current().printer.write(
        formats.fill_in(fmt, args, kwargs) + "\n"
    )
)
array_methods.define("block_until_ready")(lambda x: x)


@define(jax_lax)
def rsqrt(x: Array) -> Value:
    return xp.reciprocal(xp.sqrt(x))


@define(jax_nn)
def gelu(x: Array, approximate: bool = True) -> Value:
    return xp.gelu(x, "tanh" if approximate else "none")


@define(jax_nn)
def one_hot(x: Plain, num_classes: Whole) -> Value:
    """A class that is out of range gives a row of zeros."""
    classes = whole("one_hot", "num_classes", num_classes, least=0)
    reserve("one_hot", (*x.shape, classes))
    return as_value(x[..., None] == np.arange(classes))


def _multiplied_at(x: Value, key: Any, values: Value) -> Value:
    if np.any(added_at(np.zeros(x.shape), key, np.float64(1)) > 1):
        message = "`.at[…].multiply` cannot take an index that names one place twice."
        raise TapewalkError("unsupported", message, "Multiply in a loop.")
    return setitem(x, key, xp.multiply(getitem(x, key), values))


_UPDATES: dict[str, Callable[[Value, Any, Value], Value]] = {
    "set": setitem,
    "add": added_at,
    "subtract": lambda x, key, values: added_at(x, key, -values),
    "multiply": _multiplied_at,
}


@array_methods.define(is_property=True)
def at(x: Any) -> LibraryObject:
    def places(key: Any) -> LibraryObject:
        def updating(name: str) -> Builtin:
            def update(values: Any) -> Any:
                array, new = (as_value(convert.array(value)) for value in (x, values))
                return convert.wrap(
                    _UPDATES[name](array, convert.count(key), new), joined([x, values])
                )

            return Builtin(name, update)

        members = {name: updating(name) for name in _UPDATES}
        members["get"] = Builtin("get", lambda: get_item(current(), convert.as_tensor(x), key))
        return LibraryObject("`.at[…]`, which needs `.set(…)` or `.add(…)` after it", members)

    return LibraryObject("`.at`, which takes square brackets", subscript=places)
