"""Plain NumPy arithmetic in the rounds that keep no tape, with no tensor for each step of it.

A statement first runs in the ordinary way, which checks shapes and limits and makes its notes. If
NumPy alone then gives the very same numbers, later rounds take that way for as long as every
operand keeps its shape, library and kind.
"""

import ast
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Final

import numpy as np

from tapewalk.engine.tape import Taped
from tapewalk.language.compiler.context import Code, Context
from tapewalk.language.runtime.arrays import peek, result
from tapewalk.language.runtime.classes import OBJECT, Instance
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.parts import Shortcuts
from tapewalk.language.runtime.tensor import FLOAT, NUMPY, Tensor
from tapewalk.language.runtime.values import Function, Namespace
from tapewalk.ops.array.reductions import mean, total

Raw = Callable[[Scope, Sequence[Any]], Any]
"""Given the arguments of the function that it stands in, if any, it gives NumPy's own value."""

_FLOAT64: Final = np.dtype(float)
_NOTHING: Final = ast.Constant(None)
_MOST_TRIES: Final = 8
_DEEPEST_CALL: Final = 3
_OPERATORS: Final[dict[type, Callable[..., Any]]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.Gt: lambda a, b: (a > b) * 1.0,
    ast.GtE: lambda a, b: (a >= b) * 1.0,
    ast.Lt: lambda a, b: (a < b) * 1.0,
    ast.LtE: lambda a, b: (a <= b) * 1.0,
}
_METHODS: Final[dict[str, Callable[..., Any]]] = {
    "dot": np.dot,
    "sum": total.compute,
    "mean": mean.compute,
}
_FUNCTIONS: Final = _METHODS | {
    name: getattr(np, name)
    for name in ("exp", "log", "tanh", "sin", "cos", "sqrt", "square", "abs", "maximum", "outer")
}


class _NotPlain(Exception):
    """The statement has to run in the ordinary way."""


_FAILURES: Final = (_NotPlain, ArithmeticError, LookupError, TypeError, ValueError)


def with_shortcut(code: Code, node: ast.stmt, context: Context) -> Code:
    match node:
        case ast.Assign(
            [ast.Name() | ast.Attribute(ast.Name()) as target], ast.BinOp() | ast.Call()
        ):
            value = node.value
        case ast.AugAssign(ast.Name() | ast.Attribute() | ast.Subscript() as target, op, step):
            value = ast.BinOp(target, op, step)
        case _:
            return code
    if getattr(target, "id", None) in context.globals | context.nonlocals:
        return code
    storing = _updating if isinstance(node, ast.AugAssign) else _assigning

    def learn(scope: Scope, known: Shortcuts) -> None:
        known.tries += 1
        builder, expected = _Builder(scope, []), None
        with suppress(*_FAILURES):
            raw = builder.build(value)
            if builder.shapes in known.allowed:
                expected = raw(scope, ())
        code(scope)
        known.allowed.append(builder.shapes)
        if expected is None:
            return
        with suppress(*_FAILURES):
            like = _finder(target)(scope)
            is_plain = type(like) is Tensor and like.kind is FLOAT and like.library <= NUMPY
            if is_plain and np.array_equal(peek(scope.machine, like), expected):
                known.ways.append(storing(raw, target, like.copy()))

    def run(scope: Scope) -> Any:
        machine = scope.machine
        if machine.recorder.tape or machine.autograd.deriving or machine.objects.trying:
            return code(scope)
        known = machine.shortcuts[node]
        for way in known.ways:
            try:
                return way(scope)
            except _NotPlain:
                continue
        return learn(scope, known) if known.tries < _MOST_TRIES else code(scope)

    return run


def _assigning(raw: Raw, target: ast.expr, like: Tensor) -> Code:
    name = target.id if isinstance(target, ast.Name) else getattr(target, "attr", "")
    find_owner = _finder(target.value) if isinstance(target, ast.Attribute) else None

    def assign(scope: Scope) -> None:
        names = scope.names
        if find_owner:
            owner = find_owner(scope)
            if type(owner) is not Instance or name not in owner.attributes:
                raise _NotPlain
            if owner.cls.find("__setattr__") is not OBJECT.members["__setattr__"]:
                raise _NotPlain
            names = owner.attributes
        tensor = names[name] = result(scope.machine, raw(scope, ()), like)
        tensor.name = name

    return assign


def _updating(raw: Raw, target: ast.expr, like: Tensor) -> Code:
    find, shape = _finder(target), like.value.shape

    def update(scope: Scope) -> None:
        tensor = find(scope)
        if not (shape and type(tensor) is Tensor and tensor.kind is FLOAT):
            raise _NotPlain
        if (view := tensor.view) and (view.steps or view.detached or view.storage.links):
            raise _NotPlain
        tensor.value, tensor.leaf = raw(scope, ()), None
        if view:
            tensor.publish()

    return update if shape or not isinstance(target, ast.Name) else _assigning(raw, target, like)


def _length(array: Any) -> Any:
    return np.float64(len(array))


def _finder(node: ast.expr) -> Code:
    """Looks up a name, an attribute or a container's item, and runs none of the program."""
    if isinstance(node, ast.Constant):
        return lambda scope: node.value
    if isinstance(node, ast.Name):
        name = node.id

        def variable(scope: Scope) -> Any:
            while name not in scope.names:
                if not scope.parent:
                    return scope.machine.imported.get(name)
                scope = scope.parent
            return scope.names[name]

        return variable
    if not isinstance(node, ast.Attribute | ast.Subscript):
        raise _NotPlain
    find_owner = _finder(node.value)
    find_key = _finder(ast.Constant(node.attr) if isinstance(node, ast.Attribute) else node.slice)
    owners = (Instance,) if isinstance(node, ast.Attribute) else (dict, list, tuple)

    def part(scope: Scope) -> Any:
        owner, key = find_owner(scope), find_key(scope)
        if type(owner) not in owners or type(key) not in (int, str):
            raise _NotPlain
        try:
            return (owner.attributes if type(owner) is Instance else owner)[key]
        except (LookupError, TypeError):
            raise _NotPlain from None

    return part


class _Builder:
    """Builds for the values that `scope` has now."""

    def __init__(
        self, scope: Scope, shapes: list[Any], parameters: Sequence[str] = (), depth: int = 0
    ) -> None:
        self.shapes = shapes
        """Those of the operands, in order."""
        self._scope, self._parameters, self._depth = scope, parameters, depth

    def build(self, node: ast.expr, is_factor: bool = False) -> Raw:
        match node:
            case ast.Constant(float() | int() as number):
                constant = np.float64(number)
                return lambda scope, args: constant
            case ast.Name(name) if name in self._parameters:
                position = self._parameters.index(name)
                return lambda scope, args: args[position]
            case ast.Compare() if not is_factor:  # masks do not add as numbers do
                raise _NotPlain
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                a, b = (self.build(side, type(op) is ast.Mult) for side in (left, right))
                apply = _OPERATORS[type(op)]
                return lambda scope, args: apply(a(scope, args), b(scope, args))
            case ast.UnaryOp(ast.USub(), operand):
                a = self.build(operand)
                return lambda scope, args: -a(scope, args)
            case ast.Attribute(array, "T"):
                a = self.build(array)
                return lambda scope, args: a(scope, args).T
            case ast.Subscript(ast.Attribute(array, "shape"), ast.Constant(int() as axis)):
                a = self.build(array)
                return lambda scope, args: np.float64(a(scope, args).shape[axis])
            case ast.Call():
                return self._call(node)
        return self._operand(node)

    def _find(self, node: ast.expr) -> Code:
        if any(getattr(part, "id", None) in self._parameters for part in ast.walk(node)):
            raise _NotPlain
        return _finder(node)

    def _operand(self, node: ast.expr) -> Raw:
        find = self._find(node)
        if (kind := type(first := find(self._scope))) in (int, float):
            self.shapes.append(())

            def number(scope: Scope, args: Sequence[Any]) -> Any:
                if type(found := find(scope)) is not kind:
                    raise _NotPlain
                return np.float64(found)

            return number
        if kind is not Tensor or first.library > NUMPY:
            raise _NotPlain
        shape, library, of_kind = first.value.shape, first.library, first.kind
        self.shapes.append(shape)
        name = node.id if isinstance(node, ast.Name) else ""

        def array(scope: Scope, args: Sequence[Any]) -> Any:
            found = scope.names.get(name) or find(scope)
            if type(found) is not Tensor or found.library is not library:
                raise _NotPlain
            value = found.value
            is_behind = (view := found.view) and view.version != view.storage.version
            if is_behind or (found.leaf and found.leaf.name is None):
                value = peek(scope.machine, found)
            elif type(value) is Taped:
                value = value.value
            if found.kind is not of_kind or value.shape != shape or value.dtype is not _FLOAT64:
                raise _NotPlain
            return value

        return array

    def _call(self, node: ast.Call) -> Raw:
        called, given = node.func, node.args
        options = {keyword.arg or "": ast.literal_eval(keyword.value) for keyword in node.keywords}
        if not options.keys() <= {"axis", "keepdims"}:
            raise _NotPlain
        name = called.attr if isinstance(called, ast.Attribute) else ""
        owner = called.value if isinstance(called, ast.Attribute) else called
        is_name = isinstance(owner, ast.Name) and owner.id not in self._parameters
        find = _finder(owner if is_name else _NOTHING)
        callee = find(self._scope)
        if type(callee) is Function and not (name or options):
            return self._inlined(find, callee, given)
        if type(callee) is Namespace and callee.name == "numpy":
            function = _FUNCTIONS[name]
        elif callee is None and getattr(called, "id", "") == "len":
            function = _length
        else:
            function, given, find, callee = _METHODS[name], [owner, *given], _finder(_NOTHING), None
        operands = [self.build(arg) for arg in given]
        if len(operands) != (2 if name in ("dot", "maximum", "outer") else 1):
            raise _NotPlain

        def call(scope: Scope, args: Sequence[Any]) -> Any:
            if find(scope) is not callee:
                raise _NotPlain
            if len(operands) == 1:
                return function(operands[0](scope, args), **options)
            return function(*[operand(scope, args) for operand in operands], **options)

        return call

    def _inlined(self, find: Code, function: Function, given: Sequence[ast.expr]) -> Raw:
        """For a function that only returns a formula."""
        if not isinstance(function.formula, ast.BinOp | ast.Call):
            raise _NotPlain
        if len(given) != len(function.positional) or self._depth == _DEEPEST_CALL:
            raise _NotPlain
        home, operands = function.scope, [self.build(arg) for arg in given]
        body = _Builder(home, self.shapes, function.positional, self._depth + 1).build(
            function.formula
        )

        def call(scope: Scope, args: Sequence[Any]) -> Any:
            if find(scope) is not function:
                raise _NotPlain
            return body(home, [operand(scope, args) for operand in operands])

        return call
