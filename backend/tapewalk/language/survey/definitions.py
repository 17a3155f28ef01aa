"""What the right side of an assignment says about the input that it may define."""

import ast
from dataclasses import dataclass
from typing import Final

from tapewalk.language.survey.uses import Enclosure, Role, last_name, walk

_TAKES_SIZE: Final = {"len", "shape", "ndim", "size", "numel", "dim"}
_CONSTRUCTORS: Final = {"array", "tensor", "randn", "rand", "normal", "uniform", "zeros", "ones"}
_NOT_VALUES: Final = (Role.COUNT, Role.NEAR_COUNT, Role.MEASURED)
_WRAPPERS: Final = {"param", "const", "Value", "tensor", "Tensor", "array", "Parameter"}


@dataclass(frozen=True)
class Definition:
    value: ast.expr
    reads: frozenset[str]
    """The names whose numbers it uses, as against their shapes or their use as counts."""
    mentions: frozenset[str]
    also_counts: frozenset[str]
    """Those that it reads and uses as counts too, as in `randn(n) / sqrt(n)`."""
    measures: bool
    """It takes a length or a shape."""
    constructs: bool
    """It calls a constructor, so its items are leaves of their own."""
    has_function: bool


def definition(value: ast.expr) -> Definition:
    literal = value.operand if isinstance(value, ast.UnaryOp) else value
    if type(literal) is ast.Constant or (type(literal) is ast.List and not literal.elts):
        return Definition(value, frozenset(), frozenset(), frozenset(), False, False, False)
    reads, counts, names = set[str](), set[str](), set[str]()
    has_function = False
    found = list(walk(value, Enclosure(value)))
    sizes = _sources_of_sizes(found)
    for node, role, place in found:
        names.add(last_name(node))
        has_function |= isinstance(node, ast.Lambda)
        if isinstance(node, ast.Name) and node.id not in place.local:
            (counts if role in _NOT_VALUES or node in sizes else reads).add(node.id)
    return Definition(
        value,
        frozenset(reads),
        frozenset(reads | counts),
        frozenset(reads & counts),
        measures=bool(names & _TAKES_SIZE),
        constructs=bool(names & _CONSTRUCTORS),
        has_function=has_function,
    )


def _sources_of_sizes(found: list[tuple[ast.AST, Role, Enclosure]]) -> set[ast.AST]:
    """What a comprehension goes over only for counts: the `sizes` of `[ones(n) for n in sizes]`."""
    if not (loops := [node for node, _, _ in found if type(node) is ast.comprehension]):
        return set()
    roles = [
        (node.id, role)
        for node, role, _ in found
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    ]
    values = {name for name, role in roles if role not in _NOT_VALUES}
    return {
        source
        for loop in loops
        if not values & set(map(last_name, ast.walk(loop.target)))
        for source in ast.walk(loop.iter)
    }


def numbers_in(value: ast.expr | None, marked: bool) -> ast.expr | None:
    """The part that other numbers could be typed over: the `2.0` of `param(2.0)`."""
    inner = None
    while isinstance(value, ast.Call):
        if last_name(value.func) in _WRAPPERS and value.args:
            inner = value = value.args[0]
            marked = False
        elif isinstance(value.func, ast.Attribute) and value.func.attr == "requires_grad_":
            value = value.func.value
        else:
            break
    return inner if marked else value
