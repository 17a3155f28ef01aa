"""What a drawing's shape depends on: everything about a tape except its numbers."""

from collections.abc import Sequence
from typing import NamedTuple

from tapewalk.schema.common import Numbers
from tapewalk.schema.trace import Group, Node

# Longer text is never shown, and must not be kept alive by a cache.
_LONGEST_TEXT = 120


class Vertex(NamedTuple):
    """A node without its value and gradient."""

    op: str
    name: str
    label: str
    inputs: tuple[int, ...]
    shape: tuple[int, ...]
    is_complex: bool
    is_literal: bool
    """A number written in an expression, and so a constant that its user gave no name."""
    derivative: int


class Section(NamedTuple):
    """A group without its place in the source."""

    kind: str
    label: str
    first: int
    last: int


def vertices_of(nodes: Sequence[Node]) -> tuple[Vertex, ...]:
    return tuple(
        Vertex(
            node["op"],
            node["name"][:_LONGEST_TEXT],
            node["label"][:_LONGEST_TEXT],
            tuple(node["inputs"]),
            tuple(node["shape"]),
            isinstance(first_number(node["value"]), dict),
            node["op"] == "const" and not node["shape"] and node["name"] == f"c{node['id']}",
            node.get("derivative", 0),
        )
        for node in nodes
    )


def sections_of(groups: Sequence[Group], node_count: int) -> tuple[Section, ...]:
    """The groups that hold a node, each before those inside it."""
    sections = (
        Section(g["kind"], g["label"][:_LONGEST_TEXT], g["first"], min(g["last"], node_count - 1))
        for g in groups
    )
    held = (section for section in sections if section.first <= section.last)
    return tuple(sorted(held, key=lambda section: (section.first, -section.last)))


def first_number(numbers: Numbers) -> Numbers:
    """An array's first element, or None if it is empty."""
    while isinstance(numbers, list):
        numbers = numbers[0] if numbers else None
    return numbers
