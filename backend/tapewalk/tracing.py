"""Runs a Python function on a tape, and names the nodes after its variables."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from types import FrameType
from typing import Any

from tapewalk.engine.backward import backward
from tapewalk.engine.op import Op, Params
from tapewalk.engine.rules import RuleSet
from tapewalk.engine.tape import Tape, Taped
from tapewalk.engine.trees import Tree, tree_map
from tapewalk.engine.values import Box, Value, concrete, ones_like
from tapewalk.errors import TapewalkError
from tapewalk.ops import as_array
from tapewalk.runs.run import Input, Origin, Run


class _NamingTape(Tape):
    """Keeps the frame of the traced function, whose variables give the nodes their names."""

    def __init__(self, f: Callable[..., Any]) -> None:
        super().__init__()
        self._code = getattr(f, "__code__", None)
        self._frame: FrameType | None = None

    def handle(self, op: Op, args: Sequence[Value], params: Params) -> Taped:
        if self._code and not self._frame:
            frame = inspect.currentframe()
            while frame and frame.f_code is not self._code:
                frame = frame.f_back
            self._frame = frame
        return super().handle(op, args, params)

    def variables(self) -> dict[str, Any]:
        return dict(self._frame.f_locals) if self._frame else {}


def trace_function(f: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Run:
    with _NamingTape(f) as tape:
        inputs = [tree_map(lambda x: tape.leaf(x, requires_grad=True), arg) for arg in args]
        arguments = dict(zip(_parameter_names(f, len(args)), inputs, strict=True))
        leaves = {name: x for pair in arguments.items() for name, x in _named_parts(*pair)}
        result = f(*inputs, **kwargs)
        if result is None or isinstance(result, dict):
            raise TapewalkError("type", "trace needs a function that returns a number or an array.")
        output = as_array(result, "trace")
        output = output if tape.owns(output) else tape.leaf(output)

    run = Run(
        RuleSet((op, op.rule) for op in {r.op for r in tape.records} if op and op.rule),
        value=concrete(output),
        seed=ones_like(output),
        inputs={name: Input(leaf.value, leaf.id, None) for name, leaf in leaves.items()},
        tape=tape,
        output_node=output.id,
        origins=[Origin(None) for _ in tape.records],
    )
    if tape.records[output.id].requires_grad:
        run.node_gradients = backward(tape, output.id, run.seed, watch=run.flows.append)
    run.gradients = {name: run.node_gradients.get(leaf.id) for name, leaf in leaves.items()}

    taken: set[str] = set()
    for name, value in [*leaves.items(), *tape.variables().items(), ("out", output)]:
        if tape.owns(value) and run.origins[value.id].name is None:
            run.origins[value.id].name = f"{name}#2" if name in taken else name
            taken.add(name)
    run.output_name = run.origins[output.id].name or ""
    return run


def _parameter_names(f: Callable[..., Any], count: int) -> list[str]:
    names: list[str] = []
    with suppress(ValueError):  # some of Python's and NumPy's own functions have no signature
        for name, parameter in inspect.signature(f).parameters.items():
            if parameter.kind is parameter.VAR_POSITIONAL:
                names += [f"{name}[{i}]" for i in range(count)]
            names.append(name)
    return [*names, *(f"x{i}" for i in range(len(names), count))][:count]


def _named_parts(name: str, tree: Tree) -> Iterator[tuple[str, Any]]:
    if isinstance(tree, Box):
        yield name, tree
    elif tree is not None:
        for key, part in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _named_parts(f"{name}[{key!r}]", part)
