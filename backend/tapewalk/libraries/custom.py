"""`@op`: an operation of the program's own, with the rules that the program gives it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from tapewalk.engine.dispatch import Handler, active_handlers
from tapewalk.engine.op import Op, Params, Rule
from tapewalk.engine.rules import duplicate_rule
from tapewalk.engine.shapes import require_stretches
from tapewalk.engine.tape import Tape, Taped
from tapewalk.engine.transpose import jvp_from, vjp_from
from tapewalk.engine.values import Box, Value, as_value, concrete, zeros_like
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import bare
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arguments import bind_arguments
from tapewalk.language.runtime.arrays import joined
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.language.runtime.trees import from_tree
from tapewalk.language.runtime.values import Builtin, Function, LibraryObject
from tapewalk.schema.common import Span


@bare.define()
def op(function: Any) -> LibraryObject:
    if not isinstance(function, Function):
        raise TapewalkError("type", "`@op` goes on the line above a `def`.")
    custom = CustomOp(current(), function)
    rules = {kind: Builtin(kind, custom.registrar(kind)) for kind in ("vjp", "jvp")}
    return LibraryObject(
        f"the operation `{function.name}`", rules, call=Builtin(function.name, custom.apply)
    )


class CustomOp:
    """With several results it makes a node for each, which `result` tells apart."""

    def __init__(self, machine: Machine, body: Any, for_one_call: bool = False) -> None:
        self._machine, self._body, self._name = machine, body, body.name
        self._like = joined(())
        self._rules: dict[str, Any] = {}
        self._written: dict[str, Span | None] = {}
        self._defined_at = machine.site.span
        self._op = Op(self._name, "custom", self._compute, for_one_call=for_one_call)
        self._computed: tuple[Sequence[Value], Any] | None = None
        self._pulled: tuple[Value, Sequence[Value], Params, list[Value]] | None = None

    def registrar(self, kind: str) -> Callable[[Any], Any]:
        def register(rule: Any) -> Any:
            if kind in self._rules:
                raise duplicate_rule(self._name, "custom")
            if not self._rules:
                both = Rule("general", self._vjp, self._jvp, written=self._written)
                earlier, self._op = self._op, replace(self._op, rule=both)
                families = self._machine.options.families
                if families is not None and "custom" not in families:
                    self._op = replace(self._op, for_one_call=False)
                elif not self._op.for_one_call:
                    self._machine.rules.register(earlier, both)
                    self._machine.rules.register(self._op, both)
            self._rules[kind], self._defined_at = rule, self._machine.site.span
            self._written[kind] = None
            return rule

        return register

    def apply(self, *args: Any, **kwargs: Any) -> Any:
        if kwargs:
            names, order = bind_arguments(self._body, args, kwargs), self._body.positional
            if not set(kwargs) <= set(order):
                raise TapewalkError("type", f"`{self._name}` takes its inputs by position.")
            args = tuple(names[name] for name in order[: 1 + max(map(order.index, kwargs))])
        inputs = [as_value(convert.array(arg)) for arg in args]
        self._like = like = joined(args)
        like.computed = True
        results = self._results([concrete(x) for x in inputs])
        if isinstance(results, tuple):
            return convert.wrap(
                tuple(self._op(*inputs, result=i) for i in range(len(results))), like
            )
        return convert.wrap(self._op(*inputs), like)

    def _results(self, inputs: Sequence[Value]) -> Any:
        if self._computed:
            before, results = self._computed
            if len(before) == len(inputs) and all(
                a is b for a, b in zip(before, inputs, strict=True)
            ):
                return results
        results = self._run(self._body, inputs, _arrays)
        self._computed = inputs, results
        return results

    def _compute(self, *inputs: Value, result: int | None = None) -> Value:
        results = self._results(inputs)
        return results if result is None else results[result]

    def _vjp(
        self, position: int, g: Value, out: Value, inputs: Sequence[Value], params: Params
    ) -> Value:
        if "vjp" not in self._rules:
            return vjp_from(self._jvp)(position, g, out, inputs, params)
        pulled = self._pulled  # the rule gives every input's gradient at once
        if not (pulled and pulled[0] is g and pulled[1] is inputs and pulled[2] is params):
            pulled = self._pulled = g, inputs, params, self._pull(g, inputs, params.get("result"))
        return pulled[3][position]

    def _pull(self, g: Value, inputs: Sequence[Value], result: int | None) -> list[Value]:
        if result is not None:
            results = self._results([concrete(x) for x in inputs])
            g = tuple(g if i == result else zeros_like(y) for i, y in enumerate(results))

        def gradients(returned: Any) -> list[Value]:
            as_tuple = type(returned) is tuple or (type(returned) is list and len(inputs) > 1)
            found = list(returned) if as_tuple else [returned]
            if len(found) != len(inputs) or returned is None:
                what = "nothing" if returned is None else f"{len(found)} gradient(s)"
                message = f"The vjp of `{self._name}` gave {what} for {len(inputs)} input(s)."
                raise TapewalkError("type", message, "Return one for each, with None for none.")
            return [self._gradient(item, x) for item, x in zip(found, inputs, strict=True)]

        found: list[Value] = self._run(self._rules["vjp"], [g, *inputs], gradients)
        self._written["vjp"] = self._machine.autograd.returned_at
        return found

    def _gradient(self, returned: Any, x: Value) -> Value:
        if returned is None or (type(returned) in (int, float) and returned == 0):
            return zeros_like(x)
        gradient = as_value(convert.array(returned))
        self._require_fit("vjp", gradient, x.shape, small=x.shape, big=gradient.shape)
        return gradient

    def _jvp(
        self, tangents: Sequence[Value | None], out: Value, inputs: Sequence[Value], params: Params
    ) -> Value:
        if "jvp" not in self._rules:
            return jvp_from(self._vjp)(tangents, out, inputs, params)
        filled = [zeros_like(x) if t is None else t for t, x in zip(tangents, inputs, strict=True)]
        found = self._run(self._rules["jvp"], [*filled, *inputs], _arrays)
        self._written["jvp"] = self._machine.autograd.returned_at
        result = params.get("result")
        if isinstance(found, tuple) != (result is not None) or (result and result >= len(found)):
            message = f"The jvp of `{self._name}` must give one tangent for each of its results."
            raise TapewalkError("type", message)
        tangent = found if result is None else found[result]
        self._require_fit("jvp", tangent, out.shape, small=tangent.shape, big=out.shape)
        return tangent

    def _require_fit(self, kind: str, found: Value, wanted: Any, small: Any, big: Any) -> None:
        try:
            require_stretches(kind, small, big)
        except TapewalkError:
            message = f"The {kind} of `{self._name}` gave the shape {found.shape}, not {wanted}."
            raise TapewalkError("shape", message) from None

    def _run(self, function: Any, args: Sequence[Any], opened: Callable[[Any], Any]) -> Any:
        """Runs the body or a rule, which may happen after the program has ended."""
        machine = self._machine
        is_body = function is self._body
        followers = {handler for x in _flat(args) for handler in _handlers_of(x)}
        outside = set(active_handlers()) - followers
        # A rule that nothing differentiates in turn may take any outside value as a number.
        strict = is_body or machine.autograd.deriving > 0

        def closed_over(tensor: Tensor) -> Value:
            value = tensor.value
            while isinstance(value, Box) and value.handler not in followers:
                if value.handler.level == float("inf"):
                    value = value.value
                elif value.handler not in outside:
                    break  # of a derivative that was started in here
                else:
                    if strict and _is_differentiated(value):
                        self._note_hidden(tensor.name)
                    value = value.value
            return value

        saved = machine.autograd.closed_over, machine.recorder.paused
        machine.autograd.closed_over, machine.recorder.paused = closed_over, True
        try:
            with machine.running():
                return opened(call(function, *from_tree(args, self._like)))
        except TapewalkError as error:  # a rule runs when no line of the program does
            error.span = error.span or (None if is_body else self._defined_at)
            raise
        finally:
            machine.autograd.closed_over, machine.recorder.paused = saved

    def _note_hidden(self, name: str | None) -> None:
        what = f"`{name}`" if name else "a value"
        self._machine.note(
            "hidden_input",
            f"The operation `{self._name}` reads {what}, which is not one of its inputs, so it "
            "sends no gradient there. Pass it as an argument, or put `const(…)` around it.",
        )


def _arrays(returned: Any) -> Any:
    if type(returned) is tuple and returned:
        return tuple(as_value(convert.array(item)) for item in returned)
    return as_value(convert.array(returned))


def _flat(args: Sequence[Any]) -> list[Value]:
    return [x for arg in args for x in (arg if isinstance(arg, tuple) else [arg])]


def _handlers_of(value: Value) -> list[Handler]:
    if not isinstance(value, Box):
        return []
    # A symbol holds plain numbers, and opening it would count as the rule reading them.
    return [value.handler, *([] if value.handler.follows_masks else _handlers_of(value.value))]


def _is_differentiated(box: Box) -> bool:
    if isinstance(box, Taped) and isinstance(box.handler, Tape):
        return box.handler.records[box.id].requires_grad
    return True
