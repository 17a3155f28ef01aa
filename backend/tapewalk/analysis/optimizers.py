"""The optimizers that `train` offers."""

from functools import partial

from tapewalk.engine.values import Value
from tapewalk.optimizers import Memory, Optimizer, adam, sgd


def without_zero_grad(optimizer: Optimizer) -> Optimizer:
    """The fault `no_zero_grad`: each gradient lands on top of all the earlier ones."""

    def piling_up(g: Value, memory: Memory, step: int) -> Value:
        memory["pile"] = memory.get("pile", 0) + g
        return optimizer(memory["pile"], memory, step)

    return piling_up


OPTIMIZERS: dict[str, Optimizer] = {
    "sgd": sgd,
    "momentum": partial(sgd, momentum=0.9),
    "adam": adam,
}
