"""What PyTorch did, as plain records. PyTorch's own graph keeps them alive, and frees them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, Literal, NamedTuple

from tapewalk.capture.tensors import CallContext, Tensor, TensorMeta
from tapewalk.engine.values import Value

_SEQUENCES = (tuple, list)
_LONGEST_ARGUMENT = 1000


class Instruction(NamedTuple):
    """One instruction of the user's code."""

    code: CodeType
    offset: int


@dataclass(eq=False, slots=True)
class CallScope:
    """One call of a module or function, one loop, or one of its rounds."""

    kind: Literal["call", "loop", "round", "derivative"]
    label: str
    parent: "CallScope | None"
    site: Instruction | None
    module: Any = None

    def path(self) -> list["CallScope"]:
        """From the outermost scope to this one."""
        path, scope = [self], self.parent
        while scope:
            path.append(scope)
            scope = scope.parent
        return path[::-1]


class Position(NamedTuple):
    site: Instruction | None
    scope: CallScope | None


class Cut(NamedTuple):
    """A place where a tracked value left the graph, and the leaves that were behind it."""

    how: str
    site: Instruction | None
    leaves: int


@dataclass(eq=False)
class TorchCall:
    """A function of PyTorch's, with a `Node` in place of each tensor among its arguments."""

    name: str
    function: Callable[..., Any] | None
    """None if PyTorch's function is not known, or if no one function did this."""
    args: Sequence[Any]
    kwargs: dict[str, Any] = field(default_factory=dict)
    setting: CallContext | None = None
    is_users: bool = False
    """It is a `torch.autograd.Function`, so its rule is a `backward` method."""
    sent: "dict[Node, Value] | None" = None
    """What PyTorch's latest backward pass sent to each input, if that was watched."""
    cuts: Sequence[Cut] = ()
    """Those that its constant arguments came through."""

    def __post_init__(self) -> None:
        self.inputs: list[Node] = list(dict.fromkeys(found((self.args, self.kwargs), Node)))


@dataclass(eq=False, slots=True, weakref_slot=True)
class Node:
    """One tensor at one moment. A write in place makes another node."""

    order: int
    value: Value | None
    """None once it has been dropped for want of room."""
    like: TensorMeta
    place: Position
    is_tracked: bool
    call: TorchCall | None = None
    result: int = 0
    """Which of the call's results it is."""
    tensor: Tensor | None = None
    """Of a leaf or a constant."""
    leaves: int = 0
    """One bit for each leaf that it was computed from."""
    name: str | None = None
    name_depth: int = 0
    """How deep in the stack the name was found. A caller's name replaces a callee's."""
    is_view: bool = False
    overwritten: Instruction | None = None


def ancestors(roots: Iterable[Node]) -> list[Node]:
    """`roots` and all that they were computed from, oldest first."""
    seen = set(roots)
    waiting = list(seen)
    while waiting:
        if call := waiting.pop().call:
            new = [node for node in call.inputs if node not in seen]
            seen.update(new)
            waiting += new
    return sorted(seen, key=lambda node: node.order)


def found(tree: Any, kind: type) -> Iterator[Any]:
    """Each item of this kind in nested arguments or results."""
    for item in tree.values() if type(tree) is dict else tree:
        if isinstance(item, kind):
            yield item
        elif type(item) is dict or (isinstance(item, _SEQUENCES) and not _is_data(item)):
            yield from found(item, kind)


def _is_data(items: Any) -> bool:
    """A long list of plain numbers, or of lists of them, as `torch.tensor` is given."""
    if len(items) <= _LONGEST_ARGUMENT:
        return False
    while isinstance(items, _SEQUENCES) and items:
        items = items[0]
    return isinstance(items, int | float)


def replaced(tree: Any, kind: type, replace: Callable[[Any], Any]) -> Any:
    """A copy of nested arguments, in which each item of this kind is replaced."""
    if isinstance(tree, kind):
        return replace(tree)
    if type(tree) is dict:
        return {key: replaced(item, kind, replace) for key, item in tree.items()}
    if isinstance(tree, _SEQUENCES):
        items = [replaced(item, kind, replace) for item in tree]
        return items if isinstance(tree, list) else getattr(type(tree), "_make", tuple)(items)
    return tree
