"""The statements that may belong to a backward pass written by hand, going by the text alone.

A run confirms them or not: see `loss`.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import repeat
from typing import Final

from tapewalk.language.passes import words
from tapewalk.language.reader.trees import children, walk
from tapewalk.language.survey.uses import last_name
from tapewalk.runs.gradient_names import GRADIENT_ATTRIBUTES, hints

TRANSFORMS: Final = {
    *("grad", "value_and_grad", "grad_and_value", "elementwise_grad", "egrad"),
    *("jacobian", "jacrev", "jacfwd", "hessian", "jvp", "vjp", "hvp", "vhp"),
}
_SIMPLE: Final = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Return, ast.Expr)
_MEASURES: Final = {"shape", "size", "ndim", "dtype", "len", "zeros", "ones", "empty", "randn"}
_NUDGE: Final = re.compile(r"h|e|eps|epsilon|ε|delta|step|d[a-z]")
_LONG_FRACTION: Final = re.compile(r"[d∂]_?[A-Za-z]\w*_[d∂]_?\w+|d[A-Zfy]d[A-Za-z]\w?\d*")
_SMALL_RATE: Final = 1


@dataclass
class SimpleStatement:
    """A simple statement."""

    node: ast.stmt
    targets: list[ast.expr]
    value: ast.expr
    in_loop: bool
    reads: set[str] = field(init=False)
    """The last parts of the names whose numbers it uses, and of those that it calls."""
    calls: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self.reads = _reads(self.value)
        nodes = walk(self.value)
        self.calls = {last_name(node.func) for node in nodes if isinstance(node, ast.Call)}

    @property
    def names(self) -> set[str]:
        return set(map(name_of, self.targets))


def name_of(place: ast.expr) -> str:
    """The `W` of `W`, `self.W`, `W[i]` and `params["W"]`."""
    while isinstance(place, ast.Subscript) and not isinstance(_key(place), str):
        place = place.value
    return str(_key(place)) if isinstance(place, ast.Subscript) else last_name(place)


def _key(item: ast.Subscript) -> object:
    """Of `"dW" + str(l)` and `f"dW{l}"`, the `dW`."""
    key = item.slice
    while isinstance(key, ast.BinOp) or (isinstance(key, ast.JoinedStr) and key.values):
        key = key.left if isinstance(key, ast.BinOp) else key.values[0]
    return key.value if isinstance(key, ast.Constant) else None


def _reads(value: ast.AST) -> set[str]:
    found, waiting = set[str](), [value]
    for node in waiting:
        name = last_name(node.func if isinstance(node, ast.Call) else node)
        if name not in _MEASURES and not name.endswith("_like"):
            found.add(name_of(node) if isinstance(node, ast.Subscript) else name)
            waiting += children(node)
    return found - {""}


def _flat(targets: list[ast.expr]) -> Iterator[ast.expr]:
    for target in targets:
        yield from _flat(target.elts) if isinstance(target, ast.Tuple | ast.List) else [target]


class Marks:
    def __init__(self, tree: ast.Module) -> None:
        self.lines: dict[ast.stmt, SimpleStatement] = {}
        self.functions: dict[str, list[ast.FunctionDef]] = {}
        self._callables: set[str] = set()
        self._variables: set[str] = set()
        self._loop_variables: list[tuple[str, set[str]]] = []
        """Each with the names that it goes over."""
        self._collect(tree, in_loop=False)
        self._from_library = self._library_gradients()
        self.names_a_learning_rate = any(map(words.is_learning_rate, self._variables))
        self.backward_functions = set(filter(self._is_backward, self._callables))
        self.gradient_names = self._gradient_names()
        velocities = {name for line in self.lines.values() for name in _velocity(line)}
        self._derived = self._spread(self.gradient_names | self.backward_functions | velocities)
        lines = self.lines.values()
        self.updates = {line.node: found for line in lines if (found := self._updates_in(line))}
        """For each statement that moves a parameter, the `+` or `-` that does it."""
        self.gradients = {line.node for line in lines if self._works_out_gradient(line)}
        if not self.updates and self._are_only_differences(tree):
            self.gradients.clear()

    def _collect(self, node: ast.AST, in_loop: bool) -> None:
        if isinstance(node, _SIMPLE) and node.value:
            given = getattr(node, "targets", [node.target] if hasattr(node, "target") else [])
            line = self.lines[node] = SimpleStatement(node, list(_flat(given)), node.value, in_loop)
            is_function = isinstance(node.value, ast.Lambda)
            (self._callables if is_function else self._variables).update(line.names)
            return
        if isinstance(node, ast.For | ast.comprehension):
            self._loop_variables += _loop_variables(node.target, node.iter)
        if isinstance(node, ast.FunctionDef):
            self.functions.setdefault(node.name, []).append(node)
            self._callables.add(node.name)
        elif isinstance(node, ast.arg | ast.Name):
            self._variables.add(node.arg if isinstance(node, ast.arg) else node.id)
        for child in children(node):
            self._collect(child, in_loop or isinstance(node, ast.For | ast.While))

    def _library_gradients(self) -> set[str]:
        """The names that hold, or give, what a library has differentiated."""
        own_engine = any("grad" in line.names and _is_self(line) for line in self.lines.values())
        found = TRANSFORMS - self._callables - (self._variables & {"jacobian", "hessian"})
        if own_engine or any(
            "grad" in line.names and "grad" not in line.reads and isinstance(target, ast.Name)
            for line in self.lines.values()
            for target in line.targets
        ):
            found.discard("grad")
        seeds = found & {name for line in self.lines.values() for name in line.reads}
        while seeds:
            more = {
                name for line in self.lines.values() if line.reads & seeds for name in _kept(line)
            }
            seeds = more - found
            found |= more
        return found

    def _is_backward(self, name: str) -> bool:
        twin = any(
            hint.of in self._callables or hint.top in self._callables for hint in hints(name)
        )
        twin = twin or (self.names_a_learning_rate and self._is_partial_derivative(name))
        if not (twin or words.says_backward(name) or words.says_gradient(name)):
            return False
        inside = (node for body in self.functions.get(name, ()) for node in walk(body))
        lines = [self.lines[node] for node in inside if node in self.lines]
        if words.says_backward(name):
            return True
        return not words.words(name) & {"descent", "ascent", "step", "update"} and not any(
            _is_difference_quotient(line.value) or line.reads & self._from_library for line in lines
        )

    def _is_partial_derivative(self, name: str) -> bool:
        """As `def dx(x, y)` is, unless it belongs to a simulation."""
        taken = (arg.arg for body in self.functions.get(name, ()) for arg in body.args.args)
        return any(name == f"d{arg}" for arg in taken)

    def _gradient_names(self) -> set[str]:
        known = {name.lower() for name in self._variables | self._callables}
        found = set()
        for line in self.lines.values():
            for target in line.targets:
                name = name_of(target)
                of_object = isinstance(target, ast.Attribute) and name in GRADIENT_ATTRIBUTES[:-1]
                has_namesake = any(hint.of.lower() in known for hint in hints(name))
                if (of_object or has_namesake or _is_plainly_gradient(name)) and name != "dt":
                    found.add(name)
                if isinstance(target, ast.Subscript) and words.says_gradient(name_of(target.value)):
                    found.add(name_of(target.value))
        return {name for name in found if not words.is_chore(name)} - self._from_library

    def _spread(self, names: set[str]) -> set[str]:
        """And what is computed from them, short of the parameters that they update."""
        found, size = set(names), 0
        while size < len(found):
            size = len(found)
            for line in self.lines.values():
                own_calls = line.calls & self._callables - self.backward_functions
                if line.reads & found and not own_calls:
                    found |= _kept(line)
            found |= {name for name, reads in self._loop_variables if reads & found}
        return found

    def _works_out_gradient(self, line: SimpleStatement) -> bool:
        if isinstance(line.value, ast.Lambda) or _is_difference_quotient(line.value):
            return False
        if line.calls & self.backward_functions:
            return True
        match line.node:
            case ast.Expr(ast.Call(ast.Attribute(_, "at"), [total, *_])):  # np.add.at(dE, …)
                return self._holds_gradient(total)
        if line.reads & self._from_library or any(
            map(words.is_chore, line.calls & self._callables)
        ):
            return False
        values = getattr(line.value, "elts", ())
        is_paired = len(values) == len(line.targets) > 1
        given = values if is_paired else repeat(line.value)
        return any(
            self._holds_gradient(target) and self._is_computed(value, target)
            for target, value in zip(line.targets, given, strict=False)
        )

    def _holds_gradient(self, target: ast.expr) -> bool:
        holder = name_of(target.value) if isinstance(target, ast.Subscript) else ""
        return not self.gradient_names.isdisjoint((name_of(target), holder))

    def _is_computed(self, value: ast.expr, target: ast.expr) -> bool:
        """Not a seed, zeros to add to, or a constructor's `self.grad = grad`."""
        if isinstance(value, ast.Name) and last_name(getattr(target, "value", target)) == "self":
            return False
        return any(name in self._variables or name in self._callables for name in _reads(value))

    def _updates_in(self, line: SimpleStatement) -> list[ast.AST]:
        if any(map(self._holds_gradient, line.targets)) or any(map(words.loss_rank, line.names)):
            return []
        found: list[ast.AST] = []
        for node in walk(line.node):
            if not isinstance(getattr(node, "op", None), ast.Add | ast.Sub):
                continue
            if isinstance(node, ast.AugAssign):
                found += [node] * self._is_step(line, node.op, node.value, in_place=True)
            elif isinstance(node, ast.BinOp) and (old := name_of(node.left)):
                in_place = old in line.names and node is line.value
                is_new = old not in self.gradient_names
                found += [node] * (is_new and self._is_step(line, node.op, node.right, in_place))
        return found

    def _is_step(
        self, line: SimpleStatement, sign: ast.operator, step: ast.expr, in_place: bool
    ) -> bool:
        reads = _reads(step)
        if reads & self._from_library or any(map(words.is_time_step, reads)):
            return False
        if reads and reads <= {"eps", "epsilon", "ε"}:  # the nudge of a finite difference
            return False
        factors = list(_factors(step))
        has_rate = any(words.is_rate(name_of(factor)) for factor in factors) and len(factors) > 1
        is_scaled = has_rate or (any(map(_is_small, factors)) and len(factors) > 1)
        if reads & self._derived:
            return in_place or is_scaled
        if not (in_place and reads):
            return False
        if isinstance(sign, ast.Add):
            return has_rate and (self.names_a_learning_rate or self._has_loss)
        return has_rate or (line.in_loop and (is_scaled or self._has_loss))

    @property
    def _has_loss(self) -> bool:
        return any(map(words.loss_rank, self._variables - {"L", "E", "J"}))

    def _are_only_differences(self, tree: ast.Module) -> bool:
        """Whether `dx` and `dy` only serve the program's result, as in `sqrt(dx**2 + dy**2)`."""
        last = next((self.lines[n] for n in reversed(tree.body) if _computes(n)), None)
        if last is None or last.node in self.gradients or self.backward_functions:
            return False
        if any(_is_plainly_gradient(name) and name != "delta" for name in self.gradient_names):
            return False
        is_formula = not isinstance(last.value, ast.Name | ast.Tuple | ast.List | ast.Dict)
        compares = any(map(words.is_comparison, last.names | last.calls))
        return is_formula and not compares and bool(last.reads & self._derived)


def _computes(node: ast.stmt) -> bool:
    if isinstance(node, ast.Expr):
        return last_name(getattr(node.value, "func", node.value)) != "print"
    return isinstance(node, ast.Assign)


def _kept(line: SimpleStatement) -> set[str]:
    """The names that get what it computes, unless they are being updated with it."""
    if isinstance(line.node, ast.AugAssign):
        return set()
    value = line.value
    moved = isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add | ast.Sub)
    if moved and name_of(value.left):  # type: ignore[attr-defined]
        return set()
    return {name for name in line.names - line.reads if not words.loss_rank(name) > 1}


def _loop_variables(target: ast.expr, values: ast.expr) -> list[tuple[str, set[str]]]:
    match target, values:
        case ast.Tuple(names), ast.Call(ast.Name("zip"), lists):
            return [(name_of(n), _reads(items)) for n, items in zip(names, lists, strict=False)]
    return [(name_of(target), _reads(values))]


def _velocity(line: SimpleStatement) -> set[str]:
    """The `v` of `v = 0.9 * v - lr * g`."""
    match line.value:
        case ast.BinOp(ast.BinOp(_, ast.Mult(), old), ast.Sub(), ast.BinOp(_, ast.Mult(), _)):
            return line.names & {name_of(old)}
    return set()


def _is_self(line: SimpleStatement) -> bool:
    return any(last_name(getattr(target, "value", target)) == "self" for target in line.targets)


def _is_plainly_gradient(name: str) -> bool:
    return words.says_gradient(name) or bool(_LONG_FRACTION.fullmatch(name))


def _factors(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        yield from _factors(node.left)
        yield from _factors(node.right)
    else:
        yield node.operand if isinstance(node, ast.UnaryOp) else node


def _is_small(node: ast.expr) -> bool:
    number = node.value if isinstance(node, ast.Constant) else None
    return type(number) is float and number < _SMALL_RATE


def _is_difference_quotient(value: ast.expr) -> bool:
    """As `(f(x + h) - f(x)) / h` and `(up - down) / (2 * eps)` are."""
    if not (isinstance(value, ast.BinOp) and isinstance(value.op, ast.Div)):
        return False
    is_difference = isinstance(value.left, ast.BinOp) and isinstance(value.left.op, ast.Sub)
    below = list(_factors(value.right))
    nudges = [f for f in below if _NUDGE.fullmatch(last_name(f)) or _is_small(f)]
    return is_difference and len(nudges) == 1 and len(below) <= 2
