"""Scopes as the groups of a tape, which are what the drawing folds."""

from collections import Counter
from collections.abc import Sequence

from tapewalk.capture.graph import CallScope
from tapewalk.capture.sources import Sources
from tapewalk.schema.trace import Group


def groups_of(
    scopes: Sequence[CallScope | None], around: CallScope | None, sources: Sources
) -> tuple[list[Group], list[int | None]]:
    """The groups, and each node's innermost one. `around` was running when the pass started."""
    paths = {scope: scope.path() if scope else [] for scope in {*scopes}}
    everything = {scope for path in paths.values() for scope in path}
    rounds = Counter(scope.parent for scope in everything if scope.kind == "round")
    loops = {scope: scope.parent if scope.kind == "round" else scope for scope in everything}
    # The training loop and its callers hold the whole pass, and say nothing about its parts.
    hidden = {scope for scope in around.path() if scope.kind == "call"} if around else set()
    hidden |= {scope for scope, loop in loops.items() if rounds.get(loop) == 1}
    paths = {key: [scope for scope in path if scope not in hidden] for key, path in paths.items()}

    groups: list[Group] = []
    innermost: list[int | None] = []
    running: list[tuple[CallScope, Group]] = []
    for node, scope in enumerate(scopes):
        path = paths[scope]
        del running[len(path) :]
        while running and path[len(running) - 1] is not running[-1][0]:
            running.pop()
        for entered in path[len(running) :]:
            group: Group = {
                "id": len(groups),
                "kind": entered.kind,
                "label": entered.label,
                "parent": running[-1][1]["id"] if running else None,
                "first": node,
                "last": node,
                "span": sources.span(entered.site),
            }
            groups.append(group)
            running.append((entered, group))
        for _, group in running:
            group["last"] = node
        innermost.append(running[-1][1]["id"] if running else None)
    return groups, innermost
