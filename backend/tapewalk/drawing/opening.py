"""Decides which folds are drawn open: as many as fit, and then those that the request names."""

import re
from collections.abc import Callable, Iterable, Sequence

from tapewalk.drawing.folds import Fold, walk

_FRAMED = ("call", "loop", "round", "derivative")
_MOST_REFUSALS = 16
_WEIGHT_A_LEVEL = 4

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
        set_open(batch, True)
        if fits(batch):
            opened.append(batch)
            return True
        set_open(batch, False)
        refusals += 1
        return False

    # The largest first, though one level deeper a fold must be several times as large.
    waiting: dict[Fold, tuple[Fold, float]] = {}

    def offer(fold: Fold, around: Fold, weight: float) -> None:
        for inner in fold.folds:
            if not (inner.is_open or inner.is_chosen or _is_many_rounds(inner)):
                waiting[inner] = around, weight

    def priority(fold: Fold) -> tuple[bool, float]:
        """A line of plain operations says the least about a program's structure."""
        return fold.kind != "line" or bool(fold.folds), fold.operations * waiting[fold][1]

    offer(root, root, 1)
    while waiting and refusals < _MOST_REFUSALS:
        first = max(waiting, key=priority)
        around, weight = waiting[first]
        alike = (fold for fold, place in waiting.items() if place[0] is around)
        batch = sorted(
            (f for f in alike if _likeness(f) == _likeness(first)), key=lambda f: f.first
        )
        for fold in batch:
            del waiting[fold]
        if not try_to_open(batch):
            may_stand_for_all = len(batch) > 1 and first.kind != "rounds"
            batch = batch[:1] if may_stand_for_all and try_to_open(batch[:1]) else []
        for fold in batch:
            if fold.kind in _FRAMED:
                offer(fold, fold, weight / _WEIGHT_A_LEVEL)
            else:
                offer(fold, around, weight)
    return opened


def _likeness(fold: Fold) -> object:
    """Rounds open together, and so do calls of one function, or else only the first of them."""
    if fold.kind == "call":
        return re.sub(r"\d+", "", fold.label)
    return fold.kind if fold.kind in ("round", "rounds") else fold


def _is_many_rounds(fold: Fold) -> bool:
    """They read better as "first … last" than as bundles."""
    return fold.kind == "rounds" and any(inner.kind == "rounds" for inner in fold.folds)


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
    by_key = {fold.key: fold for fold in walk(root) if fold is not root} if choices else {}
    for name, is_open in choices:
        chosen = [by_key[name]] if name in by_key else _holding(root, name) if is_open else []
        if is_open and name in by_key:
            # It was in view when it was chosen, and a smaller room must not hide it.
            around = _holding(root, f"{chosen[0].first}-{chosen[0].last}")
            set_open((f for f in around[: around.index(chosen[0])] if not f.is_chosen), True)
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
