"""Runs a statement for a review: it looks at what the statement reads, and then at what it wrote.

The looking has no effect on the program, so the rest of the compiler knows nothing of it.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.compiler.context import Code, Context, expression
from tapewalk.language.compiler.places import holder_of
from tapewalk.language.reader.trees import walk
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.logbook import Location, Logbook
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.runs.assignments import Kind, Read
from tapewalk.runs.gradient_names import hints

Finder = Callable[[Scope], Location | None]

_PLACES: Final = (ast.Name, ast.Attribute, ast.Subscript)
_SIMPLE: Final = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Return, ast.Expr)
_HARMLESS_CALLS: Final = ("str", "len", "int")


def names_with_gradients(tree: ast.AST) -> set[str]:
    """The names that may be gradients, and those of their values, such as `self.bias = 0`."""
    nodes = walk(tree)
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    lessened = (n.target for n in nodes if type(n) is ast.AugAssign and type(n.op) is ast.Sub)
    trained = {target.attr for target in lessened if isinstance(target, ast.Attribute)}
    return trained | {part for name in stored for hint in hints(name) for part in (name, hint.of)}


def logged(code: Code, node: ast.stmt, context: Context) -> Code:
    if not isinstance(node, _SIMPLE) or node.value is None:
        return code
    span, targets = context.span(node), list(_targets(node))
    looked_up = [node.value, *(targets if isinstance(node, ast.AugAssign) else [])]
    looked_up += [part.value for part in targets if isinstance(part, ast.Subscript)]
    places = {_text(place, context): place for part in looked_up for place in _places_in(part)}
    readers = [(text, _finder(place, context)) for text, place in places.items()]
    writers = [_finder(target, context, whole_array=True) for target in targets]
    outers = [
        _finder(getattr(t, "value", ast.Constant(None)), context, whole_array=True) for t in targets
    ]
    kind: Kind = "update" if isinstance(node, ast.AugAssign) else "assign"
    grown = _grown_list(node, context)

    def run(scope: Scope) -> Any:
        book: Logbook | None = scope.machine.logbook
        if not (book and book.is_open):
            return code(scope)
        slots = [(text, location) for text, find in readers if (location := find(scope))]
        found = ((text, book.notice(location, "argument", span)) for text, location in slots)
        reads = [Read(text, node) for text, node in found if node is not None]
        leave = code(scope)
        if not book.is_open:
            return leave
        if leave is not None:
            book.enter(Location(leave, 0, f"{book.function}()"), "return", span, reads)
        for find, find_outer in zip(writers, outers, strict=True):
            if location := find(scope):
                book.enter(location, "part" if _is_array(find_outer(scope)) else kind, span, reads)
        if grown and (location := grown(scope)):
            book.enter(location, "assign", span, reads)
        for _, location in (
            slots if isinstance(node, ast.Expr) else ()
        ):  # as `np.add.at(dW, …)` does
            if _is_array(location):
                book.notice(location, "part", span, reads)
        return leave

    return run


def _targets(node: ast.stmt) -> Iterator[ast.expr]:
    waiting = list(getattr(node, "targets", [node.target] if hasattr(node, "target") else []))
    for target in waiting:
        if isinstance(target, ast.Tuple | ast.List):
            waiting += target.elts
        elif isinstance(target, _PLACES):
            yield target


def _places_in(node: ast.AST) -> Iterator[ast.expr]:
    return (part for part in walk(node) if isinstance(part, _PLACES))


def _text(node: ast.expr, context: Context) -> str:
    span = context.span(node)
    return context.source.text[span["start"] : span["end"]]


def _grown_list(node: ast.stmt, context: Context) -> Finder | None:
    """For `xs.append(x)`, the new item."""
    call = node.value if isinstance(node, ast.Expr) else None
    if not (
        isinstance(call, ast.Call)
        and isinstance(call.func, ast.Attribute)
        and call.func.attr == "append"
    ):
        return None
    find = _finder(call.func.value, context)
    return lambda scope: (location := find(scope)) and _item(location, -1)


def _finder(node: ast.expr, context: Context, whole_array: bool = False) -> Finder:
    """Finds where a name, an attribute or an item is kept. An array's items are kept nowhere."""
    if isinstance(node, ast.Name):
        return lambda scope: _slot(holder_of(scope, node.id).names, node.id, node.id)
    if not isinstance(node, ast.Attribute | ast.Subscript):
        return lambda scope: None
    find_outer = _finder(node.value, context, whole_array)
    if isinstance(node, ast.Attribute):

        def attribute(scope: Scope) -> Location | None:
            outer = find_outer(scope)
            members = getattr(outer.holder[outer.key], "attributes", None) if outer else None
            return (
                _slot(members, node.attr, f"{outer.name}.{node.attr}")
                if outer and members
                else None
            )

        return attribute
    key = _key(node.slice, context)

    def item(scope: Scope) -> Location | None:
        outer = find_outer(scope)
        if _is_array(outer):
            return outer if whole_array else None
        return outer and _item(outer, key(scope))

    return item


def _key(node: ast.expr, context: Context) -> Code:
    """Works a key out once more, if that can have no effect."""
    calls = (part.func for part in walk(node) if isinstance(part, ast.Call))
    if isinstance(node, ast.Slice | ast.Tuple) or any(
        getattr(f, "id", "") not in _HARMLESS_CALLS for f in calls
    ):
        return lambda scope: None
    code = expression(node, context)
    names = {part.id for part in walk(node) if isinstance(part, ast.Name)}.difference(
        _HARMLESS_CALLS
    )

    def key(scope: Scope) -> Any:
        if all(name in holder_of(scope, name).names for name in names):
            with suppress(TapewalkError):
                return found if type(found := code(scope)) is str else convert.count(found)
        return None

    return key


def _item(outer: Location, key: Any) -> Location | None:
    items = outer.holder[outer.key]
    if type(items) in (list, tuple) and type(key) is int and -len(items) <= key < len(items):
        return Location(items, key % len(items), f"{outer.name}[{key % len(items)}]")
    is_key = type(items) is dict and type(key) in (int, str)
    return _slot(items, key, f"{outer.name}[{key!r}]") if is_key else None


def _slot(names: dict[Any, Any], key: Any, name: str) -> Location | None:
    return Location(names, key, name) if key in names else None


def _is_array(location: Location | None) -> bool:
    if location is None:
        return False
    with suppress(LookupError):  # the statement may have taken it out of its list
        return type(location.holder[location.key]) is Tensor
    return False
