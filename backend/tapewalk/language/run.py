"""Runs a program that has been read."""

import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Final

import numpy as np

from tapewalk.clock import monotonic
from tapewalk.engine.budget import within
from tapewalk.engine.op import Op, Rule
from tapewalk.engine.rules import RuleSet, using_rules
from tapewalk.errors import TapewalkError
from tapewalk.language.attempt import Attempt
from tapewalk.language.compiler import Code, Context, block
from tapewalk.language.reader import Source
from tapewalk.language.runtime.budget import SHARE_OF_TIMEOUT, Budget
from tapewalk.language.runtime.roles import Hints
from tapewalk.language.spelling import did_you_mean
from tapewalk.language.survey import Survey, survey
from tapewalk.ops import FAMILIES
from tapewalk.runs.run import Observer, Options, Run

_FRAMES: Final = 12_000  # Python's own, for the deepest calls and expressions that are allowed
_ALWAYS_LOADED: Final = ("core", "array")


@dataclass(frozen=True)
class _Program:
    survey: Survey
    code: Code
    hints: dict[str | None, Hints] = field(default_factory=dict)
    """For each output. `check` and `train` run one program many times, with the same inputs."""


class _Observed(RuleSet):
    def __init__(self, rules: RuleSet, observer: Observer) -> None:
        self._loaded, self._watched = rules, cache(observer.watched)

    def get(self, op: Op) -> Rule | None:
        rule = self._loaded.get(op)
        return rule and self._watched(op, rule)


def run(source: Source, options: Options) -> Run:
    """Raises `RunError` if the program fails once it has started."""
    limits = options.limits
    deadline = monotonic() + SHARE_OF_TIMEOUT * limits.timeout_seconds
    observer, floats = options.observer, np.errstate(all="ignore")
    if observer:
        floats = np.errstate(all="call", under="ignore", call=observer.on_float_error)
    with _deep_stack(), within(limits), floats:
        program = _prepared(source)
        while True:
            hints, rules = (
                program.hints.get(options.output, Hints()),
                loaded_rules(options.families),
            )
            attempt = Attempt(
                source, program.survey, options, hints, rules, Budget(limits, deadline)
            )
            with using_rules(_Observed(rules, observer) if observer else rules):
                outcome = attempt.run(program.code)
            if isinstance(outcome, Run):
                return outcome
            program.hints[options.output] = outcome


@lru_cache(maxsize=1)
def _prepared(source: Source) -> _Program:
    facts = survey(source)
    return _Program(facts, block(source.tree.body, Context(source, facts)))


def loaded_rules(families: Collection[str] | None) -> RuleSet:
    """A new set each time, since a program adds its own rules to it."""
    known = [*FAMILIES, "custom"]
    for name in families or ():
        if name not in known:
            hint = did_you_mean(name, known) or f"The families are {', '.join(known)}."
            raise TapewalkError("bad_request", f"There is no family `{name[:80]}`.", hint)
    wanted = FAMILIES if families is None else {*families, *_ALWAYS_LOADED}
    return _merged(frozenset(FAMILIES.keys() & wanted)).copy()


@lru_cache
def _merged(names: frozenset[str]) -> RuleSet:
    rules = RuleSet()
    for name in names:
        rules |= FAMILIES[name].rules
    return rules


@contextmanager
def _deep_stack() -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
