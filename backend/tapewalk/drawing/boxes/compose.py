"""Chooses the boxes and arrows that stand for a tape.

Long arrows are what makes Graphviz slow and a picture tangled. So past a few dozen nodes, an
arrow from far away or from a much-used leaf starts instead at a copy of its source, close by.
"""

from collections import defaultdict
from collections.abc import Sequence

from tapewalk.drawing.folds import Fold
from tapewalk.drawing.scene import Arrow, Edge, Scene, SceneBox
from tapewalk.drawing.structure import Vertex

_MOST_EXACT_NODES = 40
_MOST_EXACT_ARROWS = 120
_MOST_LEAF_USES = 3
_MOST_RANKS_CROSSED, _MOST_RANKS_BETWEEN_FOLDS = 8, 3
_MOST_PARALLEL_ARROWS = 3
_MOST_COPIES_A_BOX = 6
_MOST_PINNED_INPUTS = 20


def compose(vertices: Sequence[Vertex], output: int | None, root: Fold) -> Scene:
    scene = Scene(vertices, output)
    _add_boxes(scene, root)
    links = _links(scene)
    scene.rank(links)
    is_exact = len(vertices) <= _MOST_EXACT_NODES and len(links) <= _MOST_EXACT_ARROWS
    if not is_exact:
        links = _shorten(scene, links)
    for (source, target), edges in links.items():
        plain = scene.boxes[target].kind == "node" and len(scene.boxes[source].members) == 1
        if plain and len(edges) <= _MOST_PARALLEL_ARROWS:
            scene.arrows += (Arrow(source, target, (edge,)) for edge in edges)
        else:
            scene.arrows.append(Arrow(source, target, tuple(edges)))
    return scene


Links = dict[tuple[int, int], list[Edge]]
"""The tape's edges, by the boxes that they join."""


def _add_boxes(scene: Scene, root: Fold) -> None:
    """Adds boxes in an order where each comes after those that it uses."""
    pinned = _pinned(scene)
    for part, frame in scene.parts_in_view(root):
        if isinstance(part, int):
            scene.boxes.append(SceneBox("node", (part,), frame))
            continue
        nodes = range(part.first, part.last + 1)
        members = tuple(node for node in nodes if node not in pinned)
        outside = [SceneBox("node", (node,), frame) for node in nodes if node in pinned]
        scene.boxes += (box for box in outside if not scene.vertices[box.members[0]].inputs)
        if members:
            scene.boxes.append(SceneBox("fold", members, frame, part))
        scene.boxes += (box for box in outside if scene.vertices[box.members[0]].inputs)


def _pinned(scene: Scene) -> set[int]:
    """The nodes that are drawn even if the fold that holds them is shut."""
    vertices, output = scene.vertices, scene.output
    inputs = {node for node, v in enumerate(vertices) if v.op == "input" and not v.inputs}
    pinned = inputs if len(inputs) <= _MOST_PINNED_INPUTS else set()
    # An output that later nodes of its fold use would have arrows both to and from that fold.
    if output is not None and not any(output in later.inputs for later in vertices[output:]):
        pinned.add(output)
    return pinned


def _links(scene: Scene) -> Links:
    """In the order of the boxes that they lead to."""
    box_of = {node: index for index, box in enumerate(scene.boxes) for node in box.members}
    links: Links = defaultdict(list)
    for target, box in enumerate(scene.boxes):
        for node in box.members:
            for operand, used in enumerate(scene.vertices[node].inputs):
                if box_of[used] != target:
                    links[box_of[used], target].append((node, operand))
    return links


def _shorten(scene: Scene, links: Links) -> Links:
    """Moves the start of each long link to a new box beside its target."""
    users: dict[int, list[int]] = defaultdict(list)
    for source, target in links:
        users[source].append(target)
    nearest = {source: min(used, key=scene.ranks.__getitem__) for source, used in users.items()}

    def is_long(source: int, target: int) -> bool:
        box = scene.boxes[source]
        is_leaf = box.kind == "node" and not scene.vertices[box.members[0]].inputs
        if is_leaf and len(users[source]) > _MOST_LEAF_USES:
            return target != nearest[source]
        crossed = scene.ranks[target] - scene.ranks[source]
        if box.fold or scene.boxes[target].fold or scene.bands[source] != scene.bands[target]:
            return crossed > _MOST_RANKS_BETWEEN_FOLDS
        return crossed > _MOST_RANKS_CROSSED

    short: Links = {}
    cut: dict[int, dict[int, list[Edge]]] = defaultdict(lambda: defaultdict(list))
    for (source, target), edges in links.items():
        if not is_long(source, target):
            short[source, target] = edges
            continue
        for node, operand in edges:
            cut[target][scene.vertices[node].inputs[operand]].append((node, operand))

    for target, edges_from in cut.items():
        copy = SceneBox("copy", (), scene.boxes[target].frame)
        if len(edges_from) <= _MOST_COPIES_A_BOX and not scene.boxes[target].fold:
            stubs = [(copy._replace(members=(used,)), edges) for used, edges in edges_from.items()]
        else:
            every_edge = [edge for edges in edges_from.values() for edge in edges]
            stubs = [(copy._replace(kind="several", members=tuple(sorted(edges_from))), every_edge)]
        for stub, edges in stubs:
            short[len(scene.boxes), target] = edges
            scene.boxes.append(stub)
            scene.ranks.append(scene.ranks[target] - 1)
            scene.bands.append(scene.bands[target])
    return short
