"""A name for every node."""

from tapewalk.runs.run import Run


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
