"""The `autograd` package, whose `grad` calls its second argument `argnum`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tapewalk.language.namespaces import autograd, numpy
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.tensor import NUMPY
from tapewalk.language.runtime.values import Builtin, Function
from tapewalk.libraries import derivatives
from tapewalk.libraries.defining import define


def _renamed(transform: Any) -> None:
    @define(autograd, names=transform.__name__)
    def with_argnum(fun: Any, argnum: Any = 0) -> Any:
        return transform(NUMPY, fun, argnum)


for _transform in (derivatives.value_and_grad, derivatives.jacobian, derivatives.hessian):
    _renamed(_transform)


def _of_result(fun: Any, argnum: Any, reduce: Callable[[Any], Any]) -> Any:
    """A `def` stays one, so that the inputs of its pass get its parameters' names."""
    name = getattr(fun, "name", "f")
    scalar: Any = Builtin(name, lambda *args, **kwargs: reduce(call(fun, *args, **kwargs)))
    if type(fun) is Function:
        scalar = replace(fun, body=lambda scope: reduce(fun.body(scope)))
    return derivatives.grad(NUMPY, scalar, argnum)


@define(autograd)
def grad(fun: Any, argnum: Any = 0) -> Any:
    """It takes any result with one element for a scalar."""

    def as_scalar(y: Any) -> Any:
        return call(numpy.find("reshape"), y, ()) if set(convert.shape_of(y)) == {1} else y

    return _of_result(fun, argnum, as_scalar)


@define(autograd)
def elementwise_grad(fun: Any, argnum: Any = 0) -> Any:
    return _of_result(
        fun, argnum, lambda y: call(numpy.find("sum"), y) if convert.shape_of(y) else y
    )
