"""Runs a program at other inputs by computing its tape again, where that must give the same.

`train`, `check` and `surface` run one program many times. If nothing in its text can choose by an
input's value, the tape keeps its shape, and reading the text again would only cost time.
"""

import ast
from collections.abc import Callable
from dataclasses import replace
from typing import Final

import numpy as np

from tapewalk.engine.backward import backward
from tapewalk.engine.tape import Record, Tape
from tapewalk.engine.values import as_value
from tapewalk.errors import TapewalkError
from tapewalk.language.survey.uses import last_name
from tapewalk.ops import FUNCTIONS
from tapewalk.runs.replay import resumed
from tapewalk.runs.run import Options, Run

# A library may spell these with a choice that leaves no node, as Python's `max` does.
_CHOOSING: Final = {"max", "min", "argmax", "argmin", "sort", "where", "round", "floor", "ceil"}
_NEVER_CHOOSING: Final = (FUNCTIONS.keys() - _CHOOSING) | {
    *("const", "param", "array", "tensor", "zeros", "ones", "zeros_like", "eye", "copy"),
    *("randn", "rand", "random", "normal", "uniform", "seed", "manual_seed", "ln", "pow", "mm"),
    *("range", "len", "zip", "enumerate", "reversed", "append", "print", "format", "super"),
    *("backward", "grad", "value_and_grad", "step", "zero_grad", "zero_", "no_grad", "parameters"),
    *("Parameter", "Linear", "Sequential", "Tanh", "ReLU", "Sigmoid", "MSELoss", "SGD", "Adam"),
    *("__init__", "item"),
}
_BRANCHES: Final = (ast.If, ast.IfExp, ast.While, ast.Assert)


def is_straight(tree: ast.Module) -> bool:
    """Whether it tests nothing but its loops' counters, and calls nothing that chooses."""
    nodes = list(ast.walk(tree))
    stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    counters = [
        last_name(loop.target)
        for loop in nodes
        if isinstance(loop, ast.For) and last_name(getattr(loop.iter, "func", loop)) == "range"
    ]
    steady = {name for name in counters if stored.count(name) == counters.count(name)}
    steady -= {node.arg for node in nodes if isinstance(node, ast.arg)}
    own = {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)} | set(stored)
    own |= {n.attr for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)}

    def may_choose(node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            name = last_name(node.func)
            return name in _CHOOSING or name not in own | _NEVER_CHOOSING
        if isinstance(node, ast.Name | ast.Attribute) and last_name(node) in _CHOOSING:
            return True
        if isinstance(node, ast.comprehension):
            return bool(node.ifs)
        if isinstance(node, (*_BRANCHES, ast.Compare)):
            tested = ast.walk(getattr(node, "test", node))
            return not {n.id for n in tested if isinstance(n, ast.Name)} <= {*steady, "__name__"}
        is_not = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        return is_not or isinstance(node, ast.BoolOp | ast.Try)

    return not any(map(may_choose, nodes))


class Reuse:
    """A set of moved inputs is trusted once the tape and the text have agreed on it."""

    def __init__(self, tree: ast.Module) -> None:
        self._is_possible = is_straight(tree)
        self._base: tuple[Options, Run] | None = None
        self._trusted: set[frozenset[str]] = set()

    def run(self, options: Options, from_text: Callable[[Options], Run]) -> Run:
        is_plain = options.mode in ("reverse", "evaluate") and not (options.record or options.watch)
        if not (self._is_possible and is_plain) or options.observer or options.log:
            return from_text(options)
        if not self._base or not _differ_only_in_moved(self._base[0], options):
            try:
                self._base = options, from_text(replace(options, moved={}, mode="reverse"))
            except TapewalkError:  # it may need no tape, or no rules
                self._is_possible = False
                return from_text(options)
            self._trusted.clear()
            if _runs_the_programs_code(self._base[1]):
                self._is_possible = False
                return from_text(options)
        base, names = self._base[1], frozenset(options.moved)
        if base.detached or not all(_fits(base, *item) for item in options.moved.items()):
            return from_text(options)
        if names in self._trusted:
            return _computed_again(base, options)
        result = from_text(options)
        if not any(np.array_equal(x, base.inputs[name].value) for name, x in options.moved.items()):
            again = _computed_again(base, options)
            pairs = ((again.value, result.value), (again.seed, result.seed))
            self._is_possible = all(np.array_equal(*pair) for pair in pairs)
            self._trusted.add(names)
        return result


def _differ_only_in_moved(a: Options, b: Options) -> bool:
    return all(value is getattr(b, name) for name, value in vars(a).items() if name != "moved")


def _runs_the_programs_code(run: Run) -> bool:
    records = run.tape.records if run.tape else []
    return any(record.op and record.op.family == "custom" for record in records)


def _fits(base: Run, name: str, value: object) -> bool:
    input, new = base.inputs.get(name), as_value(value)
    if not input or input.counts or input.node is None or len(input.reached) > 1:
        return False
    return bool(new.shape == input.value.shape and new.dtype == input.value.dtype)


def _computed_again(base: Run, options: Options) -> Run:
    assert base.tape and base.output_node is not None
    inputs = {
        name: replace(input, value=as_value(options.moved.get(name, input.value)))
        for name, input in base.inputs.items()
    }
    values = {inputs[name].node: inputs[name].value for name in options.moved}
    tape, output = Tape(), base.output_node
    records = tape.records
    with resumed(base, options.limits):
        for node, old in enumerate(base.tape.records):
            if old.op and not values.keys().isdisjoint(old.inputs):
                values[node] = old.op(*[records[id].value for id in old.inputs], **old.params)
            value = values.get(node, old.value)
            new = Record(old.op, old.inputs, old.params, value, old.live, old.requires_grad)
            records.append(new)
        result = replace(base, tape=tape, inputs=inputs, value=records[output].value)
        if options.mode == "evaluate":
            result.gradients, result.node_gradients = None, {}
        elif records[output].requires_grad:
            found = result.node_gradients = backward(tape, output, base.seed, parts=options.parts)
            result.gradients = {
                name: None if x.node is None else found.get(x.node) for name, x in inputs.items()
            }
    return result
