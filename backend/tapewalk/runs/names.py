"""A name for every node."""

from collections import defaultdict

from tapewalk.runs.run import Run

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def node_names(run: Run) -> list[str]:
    """The user's name, or else one made from the node's id: `v7`, or `c7` for a constant."""
    assert run.tape
    taken = {origin.name for origin in run.origins}
    names = []
    for id, (record, origin) in enumerate(zip(run.tape.records, run.origins, strict=False)):
        name = origin.name
        if name is None:
            name = f"v{id}" if record.op or record.requires_grad else f"c{id}"
            while name in taken:
                name += "_"
        names.append(name)
    return names


def shown_names(run: Run) -> list[str | None]:
    """The user's names as a textbook would write them. None where the user gave none.

    A name that a loop assigns reads as time steps: h₀ before the loop, then h₁, h₂. One that is
    only reassigned keeps its first spelling: x, x₂, x₃.
    """
    names = [origin.name for origin in run.origins]
    versions: dict[str, list[int]] = defaultdict(list)
    for node, name in enumerate(names):
        if name:
            versions[name.partition("#")[0]].append(node)
    in_a_round: dict[int | None, bool] = {None: False}
    for group in run.groups:
        in_a_round[group["id"]] = group["kind"] == "round" or in_a_round[group["parent"]]

    for base, nodes in versions.items():
        if len(nodes) == 1:
            continue
        looped = [in_a_round[run.origins[node].group] for node in nodes]
        is_timed = any(looped)
        for number, node in enumerate(nodes, 0 if is_timed and not looped[0] else 1):
            is_numbered = is_timed or number > 1
            names[node] = base + str(number).translate(_SUBSCRIPTS) * is_numbered
    return names
