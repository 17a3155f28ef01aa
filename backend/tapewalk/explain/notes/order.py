"""Notes come in order of harm."""

from collections.abc import Iterable

from tapewalk.schema.common import Note

_FIRST = ("would_raise", "graph_cut", "not_leaf", "stale_grad", "loss_broadcast", "squashed_twice")
_LAST = ("passed_over", "random")


def by_harm(notes: Iterable[Note]) -> list[Note]:
    """Those of no special rank keep their order."""
    ranks = {code: rank for rank, code in enumerate((*_FIRST, "", *_LAST))}
    return sorted(notes, key=lambda note: ranks.get(note["code"], ranks[""]))
