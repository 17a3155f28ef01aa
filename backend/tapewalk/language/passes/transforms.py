"""Sees the outermost call of a function that `grad` or its kin made as one backward pass."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tapewalk.engine.trees import Tree, leaves
from tapewalk.engine.values import Box, Value, concrete
from tapewalk.language.passes.cut import Pass, PassInput, add_input, language_input
from tapewalk.language.passes.tracker import Tracker
from tapewalk.language.runtime.inputs import path_to
from tapewalk.language.runtime.values import Function
from tapewalk.ops.array.shaping import reshape
from tapewalk.schema.common import Span


class TransformCall:
    """Its arguments get nodes of their own, since the function may also read them as constants."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker, self._recorder = tracker, tracker.machine.recorder
        self._names: dict[int, str] = {}
        self._has_parameter_names = False
        self._output: int | None = None
        self._function = "out"

    def stand_in(self, argument: Value) -> Value:
        tracker = self._tracker
        if not (tracker.may_choose() and tracker.tape.owns(argument)):
            return argument
        new = reshape(argument, shape=argument.shape)
        tracker.tape.records[new.id].requires_grad = True
        tracker.stand_ins[new.id] = argument.id
        return new

    def before(self, function: Any, args: Sequence[Any]) -> None:
        """In `grad(grad(f))`, only the innermost function has the names."""
        method = getattr(function, "function", None)
        own = method if type(method) is Function else function
        is_own = type(own) is Function
        if self._has_parameter_names or (self._names and not is_own):
            return
        names = list(own.positional[own is method :]) if is_own else ["x"] * (len(args) == 1)
        rest = own.rest if is_own else None
        names += [f"{rest}[{i}]" if rest else f"x{i}" for i in range(len(args))]
        found = {
            node: path
            for name, arg in zip(names, args, strict=False)
            for path, part in _parts(name, arg)
            if (node := self._recorder.node_of(part)) in self._tracker.stand_ins
        }
        self._names |= found
        self._has_parameter_names = is_own and bool(found)

    def after(self, function: Any, result: Tree) -> None:
        tracker = self._tracker
        first = next((leaf for leaf in leaves(result) if leaf is not None), None)
        if first is None or not tracker.may_choose():
            return
        if (node := self._recorder.node_of(first)) is None:
            node = tracker.tape.leaf(concrete(first)).id
            self._recorder.fill(tracker.machine.site.span)
        name = getattr(function, "name", "out")
        self._output, self._function = node, name if name.isidentifier() else "out"

    def finish(self, span: Span, made: range, seed: Tree) -> None:
        tracker, found = self._tracker, None
        if self._output is not None and tracker.may_choose():
            inputs: dict[str, PassInput] = {}
            for node, name in self._names.items():
                add_input(inputs, name, self._input(node))
            named = self._recorder.origins[self._output].name
            name = named or (self._function if self._function != "lambda" else "out")
            start = concrete(leaves(seed)[0]) if seed is not None else None
            found = Pass(self._output, name, span, inputs, tracker.start, start)
        tracker.library_pass(span, found, made, tracker.start)

    def _input(self, node: int) -> PassInput:
        """Its value can be typed over where the argument is an input of the program."""
        machine, source = self._tracker.machine, self._tracker.stand_ins[node]
        origin = self._recorder.origins[source]
        self._recorder.origins[node].span = origin.span
        if source not in machine.leaves.at_node:
            return PassInput([node])
        return replace(language_input(machine, source), nodes=[node], typed_name=None)


def _parts(name: str, tree: Any) -> Iterator[tuple[str, Value]]:
    if isinstance(tree, Box):
        yield name, tree
    elif isinstance(tree, list | tuple | dict):
        for key, part in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _parts(path_to(name, key), part)
