"""Inputs and constants: their names, their values in the request, and their place on the tape."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Final

import numpy as np

from tapewalk.engine.budget import reserve
from tapewalk.engine.effects import Effects
from tapewalk.engine.forward import Dual, Forward
from tapewalk.engine.values import Value, as_value, concrete, is_complex, ones_like
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime.recorder import Recorder, UniqueNames
from tapewalk.language.runtime.tensor import FLOAT, INT, Tensor
from tapewalk.runs.run import Options
from tapewalk.schema.common import Span

_LETTERS_A_NUMBER: Final = 10


@dataclass(eq=False)
class Leaf:
    """An input or a constant. Each in-place update gives it one more version."""

    differentiated: bool
    span: Span | None
    value_span: Span | None = None
    """The text that a new value could be written over."""
    constructor: str | None = None
    """What to call on a list that is written there, if it is to stay an array: `np.array`."""
    item: int | None = None
    """Its place among the values that the text gives, as in `w, b = zeros(2)`."""
    marked: bool = False
    """The program asked for its gradient in so many words."""
    registered: bool = False
    """It is an `nn.Parameter`, so a module that holds it lists it."""
    implied: bool = False
    """An assignment made it, and no call such as `param`."""
    fresh: bool = True
    """Its value came from no variable."""
    name: str | None = None
    """None until it is placed."""
    source: int = 0
    """Its bit in a tensor's `sources`, if it is whole and so could serve as a count."""
    versions: list[Value] = field(default_factory=list)
    grad: Tensor | None = None
    trained: bool = False
    """One of the program's own backward passes has reached it."""
    cleared_after: int = 0
    """How many backward passes had run when `.grad` was last set to None."""


@dataclass(slots=True)
class InputList:
    """A list that stands for an input, or for a part of one, for as long as it is unchanged."""

    items: list[Any]
    as_made: list[Any]
    array: Tensor
    all_lists: dict[int, "InputList"]

    def is_intact(self) -> bool:
        if len(self.items) != len(self.as_made):
            return False
        if not all(map(operator.is_, self.items, self.as_made)):
            return False
        rows = self.items if len(self.array.value.shape) > 1 else ()
        return all(self.all_lists[id(row)].is_intact() for row in rows)


class Leaves:
    """`param(…)` cannot know the name that it is about to get, and the request replaces values by
    name. So its leaf waits, and is placed when it is first named or first used."""

    def __init__(self, options: Options, recorder: Recorder, handler: Forward | Effects | None):
        self._options, self._recorder, self._handler = options, recorder, handler
        self._names = UniqueNames()
        self._next_source, self._letters = 1, 0
        self.first_input: str | None = None
        """Which input gets the tangent that the request leaves out."""
        self.named: dict[str, Leaf] = {}
        self.waiting: dict[Leaf, Tensor] = {}
        self.at_node: dict[int, Leaf] = {}
        self.replaced: set[str] = set()
        self.lists: dict[int, InputList] = {}
        """By the `id` of the list."""
        self.keeps_versions = True
        """If not, a leaf keeps only its first and its latest."""
        self.made = 0
        self.just_made = False
        """Whether the value that is being assigned may hold leaves that wait for a name."""

    def inputs(self) -> Iterator[tuple[str, Leaf]]:
        """A parameter that is frozen after its backward pass is still one."""
        return ((n, leaf) for n, leaf in self.named.items() if leaf.differentiated or leaf.trained)

    def new_source(self) -> int:
        """A bit of `Tensor.sources`."""
        self._next_source <<= 1
        return self._next_source

    def requested(self, name: str) -> Value | None:
        """The request's value for this name."""
        if (value := self._options.inputs.get(name)) is None:
            return None
        self.replaced.add(name)
        reserve(f"inputs.{name}", np.shape(value))
        return as_value(value)

    def expect(self, tensor: Tensor, leaf: Leaf) -> Tensor:
        tensor.value, tensor.leaf, tensor.view = as_value(concrete(tensor.value)), leaf, None
        leaf.fresh, tensor.computed = not tensor.computed, True
        tensor.kind, tensor.requires_grad = max(tensor.kind, INT), leaf.differentiated
        tensor.sources = 0
        self.waiting[leaf] = tensor
        self.made += 1
        return tensor

    def place(
        self, leaf: Leaf, name: str | None, *, listed: bool = True, follows_namesake: bool = False
    ) -> None:
        """Only a leaf that is `listed` can be replaced, or get a gradient in the reply."""
        tensor = self.waiting.pop(leaf)
        leaf.name = name or ""
        earlier = self.named.get(leaf.name) if listed and leaf.differentiated else None
        if (
            earlier
            and earlier.differentiated
            and _succeeds(leaf, earlier, tensor, follows_namesake)
        ):
            self.named[leaf.name], leaf.versions = leaf, earlier.versions
            tensor.kind = FLOAT
        elif listed:
            if not earlier or earlier.differentiated:  # else as in `x = 2; x = param(x)`
                leaf.name = self._names.take(name or "param")
            self.named[leaf.name] = leaf
            self._count_letters(leaf.name)
            if (requested := self.requested(leaf.name)) is not None:
                tensor.value, tensor.exact = requested, None
            if is_whole(tensor.value):
                leaf.source = self.new_source()
            else:
                tensor.kind = FLOAT
        self._add_version(tensor, leaf, tensor.value, leaf.span)
        tensor.publish()

    def _count_letters(self, name: str) -> None:
        """A reply spells out each one, and a list has as many as it has items."""
        self._letters += len(name)
        if self._letters > _LETTERS_A_NUMBER * (limits := self._options.limits).max_reply_numbers:
            what = "The names of the inputs have too many characters."
            raise limits.exceeded("max_reply_numbers", what, "Use shorter names.")

    def place_at_first_use(self, tensor: Tensor, leaf: Leaf) -> None:
        self.place(leaf, tensor.name, listed=leaf.marked)

    def update(self, tensor: Tensor, leaf: Leaf, value: Value, span: Span | None) -> None:
        """Every name that holds `tensor` sees the new value."""
        tensor.kind, tensor.exact = FLOAT, None
        self._add_version(tensor, leaf, as_value(concrete(value)), span)

    def start_differentiating(self, tensor: Tensor, leaf: Leaf) -> None:
        """Turns a constant into an input, on the node that it already has."""
        leaf.differentiated = leaf.marked = True
        if self.named.get(leaf.name or "") is not leaf:
            leaf.name = self._names.take(leaf.name or "param")
            self.named[leaf.name] = leaf
        value = self._followed(leaf, concrete(tensor.value))
        tape, node = self._recorder.tape, self._recorder.node_of(tensor.value)
        if tape and node is not None:
            tape.records[node].value, tape.records[node].requires_grad = value, True
            value = tape.box(node)
        tensor.value = leaf.versions[-1] = value
        tensor.requires_grad = True

    def _add_version(self, tensor: Tensor, leaf: Leaf, value: Value, span: Span | None) -> None:
        recorder = self._recorder
        if leaf.differentiated and self._handler:
            value = self._followed(leaf, value)
        if recorder.tape:
            recorder.fill(span)
            value = recorder.tape.leaf(value, leaf.differentiated)
            recorder.fill(span)
            recorder.origins[-1].name = leaf.name or None
            self.at_node[value.id] = leaf
        if not self.keeps_versions:
            del leaf.versions[1:]
        leaf.versions.append(value)
        tensor.value, tensor.requires_grad = value, leaf.differentiated
        tensor.sources |= leaf.source

    def _followed(self, leaf: Leaf, value: Value) -> Value:
        if isinstance(self._handler, Effects):
            return self._handler.leaf(value)
        if self._handler and self.named.get(leaf.name or "") is leaf:
            tangent = self._tangent(leaf, value)
            if tangent is not None and np.any(tangent):
                return Dual(self._handler, value, tangent)
        return value

    def _tangent(self, leaf: Leaf, value: Value) -> Value | None:
        if self._options.tangents is None:
            self.first_input = self.first_input or leaf.name
            return ones_like(value) if leaf.name == self.first_input else None
        tangent = self._options.tangents.get(leaf.name or "")
        return None if tangent is None else fitted(f"The tangent of `{leaf.name}`", tangent, value)


def _succeeds(leaf: Leaf, earlier: Leaf, tensor: Tensor, follows_namesake: bool) -> bool:
    """Whether `leaf` is no new input but an update, as in `w = param(w - lr * w.grad)`."""
    trained = earlier.grad is not None or earlier.cleared_after > 0
    fits = tensor.value.shape == earlier.versions[-1].shape
    return fits and not leaf.fresh and (follows_namesake or trained)


def fitted(what: str, direction: Value, value: Value) -> Value:
    """A seed or a tangent for `value`."""
    direction = as_value(direction)
    if direction.shape != value.shape:
        message = f"{what} has the shape {direction.shape}, and needs the shape {value.shape}."
        raise TapewalkError("shape", message, "Give one number for each element.")
    return direction if is_complex(value) else np.real(direction)


def is_whole(value: Any) -> bool:
    if value.dtype.kind != "f":
        return bool(value.dtype.kind != "c")
    if value.size and not float(value.flat[0]).is_integer():
        return False
    return value.size < 2 or not np.count_nonzero(np.mod(value, 1))
