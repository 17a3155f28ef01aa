"""What a drawing's shape depends on: everything about a tape except its numbers."""

from collections.abc import Sequence
from typing import NamedTuple

from tapewalk.digits import as_typed
from tapewalk.schema.trace import Group, Node

# Longer text is never shown, and must not be kept alive by a cache.
_LONGEST_TEXT = 120


class Vertex(NamedTuple):
    """A node without its value and gradient."""

    op: str
    name: str
    """As it is drawn: `h₁`, or `h @ W2`."""
    plain_name: str
    """As labels have it: `h#2`, or `v8`."""
    label: str
    inputs: tuple[int, ...]
    """For a leaf with the numbers of a tracked node, that node: their edge is drawn as cut."""
    shape: tuple[int, ...]
    is_complex: bool
    is_named: bool
    literal: str
    """The digits of a number that was written in an expression. Empty for any other node."""
    requires_grad: bool
    is_unreached: bool
    why_unreached: str
    is_saved: bool
    derivative: int
    line: int | None


class GroupOutline(NamedTuple):
    """A group, with only the line of its place in the source."""

    kind: str
    label: str
    first: int
    last: int
    line: int | None


def vertices_of(nodes: Sequence[Node]) -> tuple[Vertex, ...]:
    return tuple(map(_vertex, nodes))


def _vertex(node: Node) -> Vertex:
    is_named = node["name"].rstrip("_") not in (f"v{node['id']}", f"c{node['id']}")
    is_literal = node["op"] == "const" and not (node["shape"] or is_named or "cut_from" in node)
    return Vertex(
        node["op"],
        node.get("title", node.get("called", node["name"]))[:_LONGEST_TEXT],
        node["name"][:_LONGEST_TEXT],
        node["label"][:_LONGEST_TEXT],
        (node["cut_from"],) if "cut_from" in node else tuple(node["inputs"]),
        tuple(node["shape"]),
        node["value"].dtype.kind == "c",
        is_named,
        as_typed(node["value"].item()) if is_literal else "",
        node["requires_grad"],
        node["requires_grad"] and node.get("grad", 0) is None,
        node.get("why_no_gradient", ""),
        bool(node.get("saved")),
        node.get("derivative", 0),
        node["span"]["line"] if node["span"] else None,
    )


def sections_of(groups: Sequence[Group], node_count: int) -> tuple[GroupOutline, ...]:
    """The groups that hold a node, each before those inside it."""
    sections = (
        GroupOutline(
            group["kind"],
            group["label"][:_LONGEST_TEXT] + " (checkpoint)" * group.get("checkpoint", False),
            group["first"],
            min(group["last"], node_count - 1),
            group["span"]["line"] if group["span"] else None,
        )
        for group in groups
    )
    held = (section for section in sections if section.first <= section.last)
    return tuple(sorted(held, key=lambda section: (section.first, -section.last)))
