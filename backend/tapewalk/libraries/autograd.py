"""The `autograd` package, whose `grad` calls its second argument `argnum`."""

from typing import Any

from tapewalk.language.namespaces import autograd
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.tensor import NUMPY
from tapewalk.language.runtime.values import Builtin
from tapewalk.libraries import derivatives
from tapewalk.libraries.defining import define, xp


def _renamed(transform: Any) -> None:
    @define(autograd, names=transform.__name__)
    def with_argnum(fun: Any, argnum: Any = 0) -> Any:
        return transform(NUMPY, fun, argnum)


for _transform in (derivatives.value_and_grad, derivatives.jacobian, derivatives.hessian):
    _renamed(_transform)


def _of_result(fun: Any, argnum: Any, reduce: Any) -> Any:
    scalar = Builtin(
        getattr(fun, "name", "f"),
        lambda *args, **kwargs: reduce(convert.array(call(fun, *args, **kwargs))),
    )
    return derivatives.grad(NUMPY, scalar, argnum)


@define(autograd)
def grad(fun: Any, argnum: Any = 0) -> Any:
    """It takes any result with one element for a scalar."""
    return _of_result(fun, argnum, lambda y: xp.reshape(y, ()) if y.shape and y.size == 1 else y)


@define(autograd)
def elementwise_grad(fun: Any, argnum: Any = 0) -> Any:
    return _of_result(fun, argnum, lambda y: xp.sum(y) if y.shape else y)
