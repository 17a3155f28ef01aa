"""One walk over a program, which lists each use of a global name and what it is used as."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Final

from tapewalk.language.reader.trees import children


class Role(Enum):
    VALUE = auto()
    CALLED = auto()
    PREFIX = auto()  # before a dot
    COUNT = auto()  # a count, axis, shape or index, or arithmetic towards one
    NEAR_COUNT = auto()  # may well end up as one
    MEASURED = auto()  # only its length or shape is read
    SHOWN = auto()  # printed or compared, which no gradient passes


_MEASURES: Final = {"shape", "ndim", "size", "dtype", "device", "numel", "dim"}
TAKES_COUNTS: Final = {"range", "zeros", "ones", "empty", "randn", "rand", "eye", "identity"}
_MAY_TAKE_COUNTS: Final = {
    *("full", "arange", "linspace", "reshape", "view", "tile", "repeat", "broadcast_to"),
    *("zeros_like", "ones_like", "empty_like", "full_like", "randn_like", "rand_like"),
    *("normal", "uniform", "randint", "integers", "random", "standard_normal", "bernoulli"),
    *("permutation", "randperm", "choice", "one_hot", "tril", "triu", "expand_dims"),
    *("logspace", "RandomState", "default_rng"),
}
_ARRAY_THEN_COUNTS: Final = {
    *("sum", "mean", "prod", "var", "std", "cumsum", "cumprod", "sort", "softmax", "sum_to"),
    *("diag", "roll", "pad", "flip", "stack", "concatenate", "cat", "transpose", "swapaxes"),
    *("squeeze", "unsqueeze", "round", "fft", "ifft", "rfft", "irfft"),
}
_COUNT_KEYWORDS: Final = {"axis", "axes", "dim", "shape", "size", "num"}
_ARITHMETIC: Final = (ast.BinOp, ast.UnaryOp, ast.Tuple, ast.List, ast.Slice, ast.Starred)
_FUNCTIONS: Final = (ast.FunctionDef, ast.Lambda)
_COMPREHENSIONS: Final = (ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp)
_SCOPES: Final = {*_FUNCTIONS, *_COMPREHENSIONS, ast.ClassDef, ast.For, ast.While}


@dataclass(frozen=True, slots=True)
class Enclosure:
    """Where a node stands."""

    statement: ast.AST
    local: frozenset[str] = frozenset()
    in_function: bool = False
    in_loop: bool = False


@dataclass(slots=True)
class NameUse:
    node: ast.Name
    role: Role
    place: Enclosure


class Outline:
    def __init__(self, tree: ast.Module) -> None:
        self.uses: dict[str, list[NameUse]] = {}
        self.assigned: set[str] = set()
        self.first_values: dict[str, ast.expr] = {}
        """Of the names that are first assigned outside any def or loop."""
        self.defined: set[str] = set()
        self.has_classes = False
        self.imported: dict[str, str] = {}
        self.libraries: set[str] = set()
        self.calls: list[ast.Call] = []
        self.attributes: set[str] = set()
        """Those that are read or written, and not called."""
        self.attribute_assignments: list[ast.Assign] = []
        for node, role, place in walk(tree, Enclosure(tree)):
            if type(node) is not ast.Name:
                self._note(node, role, place)
            elif node.id not in place.local:
                updated = isinstance(place.statement, ast.AugAssign)  # which reads it too
                if updated or isinstance(node.ctx, ast.Load):
                    self.uses.setdefault(node.id, []).append(NameUse(node, role, place))
                if isinstance(node.ctx, ast.Store):
                    self.assigned.add(node.id)

    def _note(self, node: ast.AST, role: Role, place: Enclosure) -> None:
        match node:
            case ast.Call():
                self.calls.append(node)
            case ast.Assign(targets, value):
                if isinstance(targets[0], ast.Attribute):
                    self.attribute_assignments.append(node)
                for target in targets:
                    self._note_values(target, value, place)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._note_values(target, value, place)
            case ast.Attribute(attr=name) if role is not Role.CALLED:
                self.attributes.add(name)
            case ast.ExceptHandler(name=str() as name):
                self.assigned |= {name} - place.local
            case ast.FunctionDef(name) | ast.ClassDef(name):
                self.defined.add(name)
                self.has_classes |= type(node) is ast.ClassDef
                self.assigned |= {name} - place.local
            case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                for alias in aliases:
                    module = getattr(node, "module", None) or alias.name
                    self.libraries.add(module.partition(".")[0])
                    self.imported[alias.asname or alias.name.partition(".")[0]] = alias.name

    def _note_values(self, target: ast.expr, value: ast.expr, place: Enclosure) -> None:
        if not place.in_function and not place.in_loop:
            for name, part in paired(target, value):
                if isinstance(name, ast.Name) and name.id not in self.assigned:
                    self.first_values[name.id] = part


def paired(target: ast.expr, value: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    """`a, b = 2, 3` as `a = 2` and `b = 3`."""
    left, right = getattr(target, "elts", ()), getattr(value, "elts", ())
    if not left or len(left) != len(right) or ast.Starred in map(type, (*left, *right)):
        yield target, value
        return
    for pair in zip(left, right, strict=True):
        yield from paired(*pair)


def last_name(node: ast.AST) -> str:
    """`f` for `f` and for `np.f`."""
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else ""


def walk(root: ast.AST, place: Enclosure) -> Iterator[tuple[ast.AST, Role, Enclosure]]:
    """Each node but the literals, parents first. It needs no recursion, however long a sum is."""
    pending = [(root, Role.VALUE, place)]
    while pending:
        node, role, place = pending.pop()
        if isinstance(node, ast.stmt):
            place = Enclosure(node, place.local, place.in_function, place.in_loop)
        yield node, role, place
        if type(node) is not ast.Name:
            inside = _inside(node, place) if type(node) in _SCOPES else place
            # A default, as in `lambda x, a=a: …`, is read outside its function.
            found = [
                (child, its_role, place if type(child) is ast.arguments else inside)
                for child, its_role in _roles(node, role)
                if type(child) is not ast.Constant
            ]
            pending += reversed(found)


def _inside(node: ast.AST, place: Enclosure) -> Enclosure:
    if isinstance(node, _FUNCTIONS):
        return Enclosure(place.statement, place.local | _bound_in(node), True, False)
    if isinstance(node, ast.ClassDef):
        return Enclosure(place.statement, place.local, True, False)
    if isinstance(node, _COMPREHENSIONS):
        local = place.local.union(*(_bound_in(loop.target) for loop in node.generators))
        return Enclosure(place.statement, local, place.in_function, place.in_loop)
    return Enclosure(place.statement, place.local, place.in_function, True)


def _bound_in(scope: ast.AST) -> set[str]:
    names, shared = set(), set()
    for node in ast.walk(scope):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                names.add(name)
            case ast.FunctionDef(name) | ast.ClassDef(name) if node is not scope:
                names.add(name)
            case ast.Global(declared):
                shared.update(declared)
    return names - shared


def _roles(node: ast.AST, role: Role) -> list[tuple[ast.AST, Role]]:
    if isinstance(node, _ARITHMETIC):
        plain = Role.VALUE if role in (Role.CALLED, Role.PREFIX) else role
        return [(child, plain) for child in children(node)]
    deeper = Role.NEAR_COUNT if role in (Role.COUNT, Role.NEAR_COUNT) else Role.VALUE
    match node:
        case ast.Assign(targets, value):
            return [(child, deeper) for child in (*targets, value)]
        case ast.Call(function, args, keywords):
            name = last_name(function)
            first = _argument_role(name, deeper)
            later = Role.NEAR_COUNT if name in _ARRAY_THEN_COUNTS else first
            if isinstance(function, ast.Attribute) and isinstance(function.value, ast.Call):
                first = later  # the array stands before the dot
            return [
                (function, Role.CALLED),
                *((arg, later if position else first) for position, arg in enumerate(args)),
                *((k.value, Role.COUNT if k.arg in _COUNT_KEYWORDS else later) for k in keywords),
            ]
        case ast.Attribute(owner, name):
            if name in _MEASURES:
                return [(owner, Role.MEASURED)]
            return [(owner, Role.PREFIX if deeper is Role.VALUE else deeper)]
        case ast.Subscript(container, key):
            return [(container, role if role is Role.MEASURED else deeper), (key, Role.COUNT)]
        case ast.Compare() | ast.FormattedValue():
            return [(child, Role.SHOWN) for child in children(node)]
        case ast.AnnAssign(target, _, value):
            return [(child, deeper) for child in (target, value) if child]
        case ast.arguments(defaults=defaults, kw_defaults=named):
            return [(child, deeper) for child in (*defaults, *named) if child]
        case ast.FunctionDef(_, args, body, decorators):
            return [(child, deeper) for child in (*decorators, args, *body)]
    return [(child, deeper) for child in children(node)]


def _argument_role(function: str, otherwise: Role) -> Role:
    if function in TAKES_COUNTS:
        return Role.COUNT
    if function in _MAY_TAKE_COUNTS:
        return Role.NEAR_COUNT
    return {"len": Role.MEASURED, "print": Role.SHOWN}.get(function, otherwise)
