"""Decides which folds are drawn open: as many as fit, and then those that the request names."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence

from tapewalk.drawing.folds import Fold, walk

_BUNDLES = ("bundle", "rounds")
_FRAMED = ("call", "loop", "round", "derivative")
_MOST_REFUSALS = 16

Choice = tuple[str, bool]
"""A fold's key or a range of nodes such as `40-59`, and whether that is to be open."""


def set_open(folds: Iterable[Fold], is_open: bool) -> None:
    for fold in folds:
        if not fold.is_trivial and fold.kind != "tape":
            fold.is_open, fold.is_framed = is_open, fold.kind in _FRAMED


def open_while(root: Fold, fits: Callable[[Sequence[Fold]], bool]) -> list[Sequence[Fold]]:
    """Opens folds from the outside in, and returns them in that order, in batches.

    `fits` is asked with each batch already open.
    """
    opened: list[Sequence[Fold]] = []
    refusals = 0

    def try_to_open(batch: Sequence[Fold]) -> bool:
        nonlocal refusals
        if refusals == _MOST_REFUSALS:
            return False
        set_open(batch, True)
        if fits(batch):
            opened.append(batch)
            return True
        set_open(batch, False)
        refusals += 1
        return False

    waiting, plain_lines = deque([root]), []
    while waiting:
        inner, alike = deque(waiting.popleft().folds), defaultdict(list)
        while inner:
            fold = inner.popleft()
            if fold.is_open or fold.is_chosen:
                continue
            if fold.kind == "line" and not fold.folds:
                plain_lines.append(fold)
            elif fold.kind not in _BUNDLES:
                alike[_likeness(fold)].append(fold)
            elif not _is_many_rounds(fold) and try_to_open([fold]):
                inner += fold.folds
        for batch in alike.values():
            batch.sort(key=lambda fold: fold.first)
            if try_to_open(batch):
                waiting += batch
            elif len(batch) > 1 and try_to_open(batch[:1]):
                waiting.append(batch[0])
    # A line's operations say the least about the program's structure, so they come last.
    for line in plain_lines:
        try_to_open([line])
    return opened


def _likeness(fold: Fold) -> object:
    """Rounds open together, and so do calls of one function, or else only the first of them."""
    if fold.kind == "call":
        return re.sub(r"\d+", "", fold.label)
    return fold.kind if fold.kind == "round" else fold


def _is_many_rounds(fold: Fold) -> bool:
    """They read better as "first … last" than as bundles."""
    return any(inner.kind == "rounds" for inner in fold.folds)


def open_by_count(root: Fold, most_boxes: int) -> None:
    boxes = len(root.parts)

    def fits(batch: Sequence[Fold]) -> bool:
        nonlocal boxes
        added = sum(len(fold.parts) - 1 for fold in batch)
        if added and boxes + added > most_boxes:
            return False
        boxes += added
        return True

    open_while(root, fits)


def apply_choices(root: Fold, choices: Sequence[Choice], boxes_an_opening: int) -> None:
    """A later choice wins. A range opens every fold that holds all of its nodes."""
    by_key = {fold.key: fold for fold in walk(root)} if choices else {}
    for name, is_open in choices:
        chosen = [by_key[name]] if name in by_key else _holding(root, name) if is_open else []
        for fold in chosen:
            if fold.is_open == is_open or fold.is_trivial:
                continue
            fold.is_open, fold.is_chosen, fold.is_framed = is_open, True, True
            if is_open and fold is chosen[-1]:
                open_by_count(fold, boxes_an_opening)


def _holding(root: Fold, nodes: str) -> list[Fold]:
    """From the outside in."""
    if not (ends := re.fullmatch(r"(\d+)-(\d+)", nodes)):
        return []
    first, last = map(int, ends.groups())
    path = [root]
    while inner := [fold for fold in path[-1].folds if fold.first <= first <= last <= fold.last]:
        path += inner
    return path[1:]
