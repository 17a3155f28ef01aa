"""A program's array: a value of the engine, its library, its kind of number and its storage."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import TYPE_CHECKING, Final, NamedTuple
from weakref import ref

from tapewalk.engine.values import Value

if TYPE_CHECKING:
    from tapewalk.language.runtime.leaves import Leaf


class Library(IntEnum):
    """Where two meet in one operation, the result belongs to the later one."""

    PYTHON = 0  # a plain number that stands on the tape
    OWN = 1  # made with no prefix, as by `ones(2)` or `param(2)`
    NUMPY = 2
    JAX = 3
    TORCH = 4
    MICROGRAD = 5


class Kind(IntEnum):
    """What the library would hold. The engine computes in float64 or complex128 regardless."""

    BOOL = 0
    INT = 1
    FLOAT = 2


PYTHON, OWN, NUMPY, JAX, TORCH, MICROGRAD = Library
BOOL, INT, FLOAT = Kind
KIND_OF: Final = {bool: BOOL, int: INT, float: FLOAT, complex: FLOAT}

Step = Callable[[Value], Value]


class SavedUse(NamedTuple):
    """PyTorch would have saved this tensor for the backward pass of `node`."""

    node: int
    position: int
    counter: object


class Tensor:
    """A view can be behind its storage, so get the numbers by `arrays.read` or `arrays.peek`.
    The shape of `value` is always right."""

    __slots__ = (
        *("value", "library", "kind", "requires_grad", "computed", "sources"),
        *(
            "name",
            "leaf",
            "view",
            "held",
            "exact",
            "typed_as",
            "saved_uses",
            "attributes",
            "is_array",
        ),
    )

    def __init__(
        self,
        value: Value,
        library: Library,
        kind: Kind = FLOAT,
        requires_grad: bool = False,
        computed: bool = True,
        sources: int = 0,
    ) -> None:
        self.value, self.library, self.kind = value, library, kind
        self.requires_grad = requires_grad
        self.computed = computed
        """It comes from a variable's numbers, so it cannot be an input."""
        self.sources = sources
        """The whole-numbered inputs and the cuts that it comes from, with one bit for each."""
        self.name: str | None = None
        self.leaf: Leaf | None = None
        self.view: View | None = None
        """None until it shares its memory."""
        self.held: object = None
        self.exact: int | None = None
        """A Python int that `value` only comes near."""
        self.typed_as: str | None = None
        """The input that it is, or is a part of, if that was typed as a bracket list."""
        self.saved_uses: list[SavedUse] = []
        self.attributes: dict[str, object] | None = None
        """What the program has hung on a PyTorch tensor, as in `w.g = …`."""
        self.is_array = False
        """`np.array(2.0)` has no axes, but can be changed in place as a NumPy number cannot."""

    def copy(self) -> Tensor:
        """Another array on the same node."""
        new = Tensor(
            self.value, self.library, self.kind, self.requires_grad, self.computed, self.sources
        )
        new.held, new.exact, new.is_array = self.held, self.exact, self.is_array
        return new

    def take(self, other: Tensor) -> None:
        """Gets the contents of `other`, and keeps its own library, name and memory."""
        self.value, self.kind, self.requires_grad = other.value, other.kind, other.requires_grad
        self.sources, self.held, self.exact = other.sources, other.held, other.exact
        self.leaf, self.computed = other.leaf, self.computed or other.computed

    def shared(self) -> View:
        if self.view is None:
            contents = self.copy()
            contents.leaf, contents.saved_uses, contents.name = (
                self.leaf,
                self.saved_uses,
                self.name,
            )
            self.view = View(Storage(contents), (), 0, False)
        return self.view

    def publish(self, at_once: bool = True) -> None:
        """Call after changing this tensor as a whole, so that its views follow, if not
        `at_once` then after the next write."""
        if (view := self.view) and not view.steps and not view.detached:
            view.storage.contents.take(self)
            view.version = view.storage.version = view.storage.version + at_once


class Storage:
    """The memory that views share. Each write gives it new contents and a new version."""

    __slots__ = ("__weakref__", "contents", "links", "relay", "version")

    def __init__(self, contents: Tensor) -> None:
        self.contents, self.version = contents, 0
        self.links: list[StorageLink] = []
        self.relay: Storage | None = None
        """Kept alive, because NumPy's writes arrive through it."""


class StorageLink(NamedTuple):
    """A leaf made of other memory has its own graph, so it has its own storage. The part of one
    that `steps` give is then kept equal to the part of the `other` that `other_steps` give."""

    steps: tuple[Step, ...]
    other: ref[Storage]
    other_steps: tuple[Step, ...]


class View:
    """How a tensor is derived from its storage, and at which version it last was."""

    __slots__ = ("counter", "detached", "steps", "storage", "version")

    def __init__(self, storage: Storage, steps: tuple[Step, ...], version: int, detached: bool):
        self.storage, self.steps, self.version, self.detached = storage, steps, version, detached
        self.counter: object = None
        """Stands for PyTorch's version counter, of which `.data` gets a new one."""

    def derive(self, value: Value) -> Value:
        for step in self.steps:
            value = step(value)
        return value
