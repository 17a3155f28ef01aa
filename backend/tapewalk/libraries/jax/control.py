"""The loops and branches of `jax.lax`. As with Python's own, only what ran is on the tape."""

from typing import Any

from tapewalk.language.namespaces import common, jax_lax
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.trees import map_leaves
from tapewalk.libraries.defining import define
from tapewalk.libraries.jax.transforms import slices, stacked


@define(jax_lax)
def cond(pred: bool, true_fun: Any, false_fun: Any, *operands: Any) -> Any:
    return call(true_fun if pred else false_fun, *operands)


def _rounds(name: str, start: Any, stop: Any) -> range:
    rounds = range(*(convert.integer(name, "each bound", bound) for bound in (start, stop)))
    current().budget.step(len(rounds))
    return rounds


@define(jax_lax)
def fori_loop(lower: Any, upper: Any, body_fun: Any, init_val: Any) -> Any:
    for i in _rounds("fori_loop", lower, upper):
        init_val = call(body_fun, i, init_val)
    return init_val


@define(jax_lax)
def while_loop(cond_fun: Any, body_fun: Any, init_val: Any) -> Any:
    while convert.truth(call(cond_fun, init_val)):
        current().budget.step()
        init_val = call(body_fun, init_val)
    return init_val


@define(jax_lax)
def scan(f: Any, init: Any, xs: Any = None, length: Any = None, reverse: bool = False) -> Any:
    def ordered(tree: Any) -> Any:
        flipped = reverse and map_leaves(lambda x: call(common.find("flip"), x, 0), tree)
        return flipped if reverse else tree

    rows = [None for _ in _rounds("scan", 0, length)] if xs is None else None
    outputs = []
    for row in slices("scan", 0, ordered(xs)) if rows is None else rows:
        init, output = convert.listed(call(f, init, row))
        outputs.append(output)
    return init, ordered(stacked(outputs))


@define(jax_lax, names="map")
def map_rows(f: Any, xs: Any) -> Any:
    return stacked([call(f, row) for row in slices("map", 0, xs)])
