"""What a node of a tape was computed from, whether or not a gradient flows back there."""

from collections.abc import Collection, Iterable, Sequence

from tapewalk.engine.tape import Record


def ancestors(
    records: Sequence[Record], nodes: Iterable[int], stops: Collection[int] = ()
) -> set[int]:
    """`nodes`, and all that they are computed from, as far as `stops`."""
    found = set(nodes)
    waiting = list(found)
    for node in waiting:
        for operand in () if node in stops else records[node].inputs:
            if operand not in found:
                found.add(operand)
                waiting.append(operand)
    return found
