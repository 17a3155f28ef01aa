"""Runs a program that has been read."""

import re
import sys
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial
from typing import Final, TypeVar

import numpy as np

from tapewalk.clock import monotonic
from tapewalk.engine.budget import within
from tapewalk.engine.op import Op, Rule
from tapewalk.engine.rules import RuleSet, using_rules
from tapewalk.errors import TapewalkError
from tapewalk.language.attempt import Attempt
from tapewalk.language.compiler import Context, block
from tapewalk.language.passes.regions import Regions
from tapewalk.language.reader import Source
from tapewalk.language.runtime.budget import SHARE_OF_TIMEOUT, Budget
from tapewalk.language.runtime.roles import Hints
from tapewalk.language.spelling import did_you_mean
from tapewalk.language.survey import survey
from tapewalk.ops import FAMILIES
from tapewalk.runs.run import Observer, Options, Run

_FRAMES: Final = 20_000  # Python's own, for the deepest calls and expressions that are allowed
_ALWAYS_LOADED: Final = ("core", "array")
_MAY_DIFFERENTIATE: Final = re.compile(r"backward|grad|jac|hess|[jv][jv]p|[hv][hv]p")

_A = TypeVar("_A", bound=Attempt)


class _Translation:
    """All that comes from the tree, which texts with other numbers share."""

    def __init__(self, source: Source) -> None:
        self._tree, self.survey = source.tree, survey(source)
        self.code = block(source.tree.body, Context(source, self.survey))

    @cached_property
    def regions(self) -> Regions:
        return Regions(self._tree)


class Compiled:
    def __init__(self, source: Source) -> None:
        kept = {} if source.worked_out is None else source.worked_out
        self._translation: _Translation = kept.get("translation") or _Translation(source)
        kept["translation"] = self._translation
        self.source = source
        self.survey, self.code = self._translation.survey, self._translation.code
        self.hints: dict[Hashable, Hints] = {}
        """For each kind of run. `check` and `train` run one program many times."""

    @property
    def regions(self) -> Regions:
        return self._translation.regions

    @cached_property
    def may_have_passes(self) -> bool:
        return bool(_MAY_DIFFERENTIATE.search(self.source.text) or self.regions.starting_at)


class _Observed(RuleSet):
    def __init__(self, rules: RuleSet, observer: Observer) -> None:
        self._loaded, self._watched = rules, cache(observer.watched)

    def get(self, op: Op) -> Rule | None:
        rule = self._loaded.get(op)
        return rule and self._watched(op, rule)


class Session:
    """The attempts that one run takes. They share its time."""

    def __init__(self, program: Compiled, options: Options) -> None:
        self.program, self._options = program, options
        self._deadline = monotonic() + SHARE_OF_TIMEOUT * options.limits.timeout_seconds

    def budget(self) -> Budget:
        return Budget(self._options.limits, self._deadline)

    def using(self, rules: RuleSet) -> AbstractContextManager[object]:
        observer = self._options.observer
        return using_rules(_Observed(rules, observer) if observer else rules)

    def attempt(
        self, kind: Hashable, start: Callable[[Hints, RuleSet, Budget], _A]
    ) -> tuple[_A, Run]:
        """Starts over for as long as an attempt finds better hints."""
        hints = self.program.hints
        while True:
            rules = loaded_rules(self._options.families)
            attempt = start(hints.get(kind, Hints()), rules, self.budget())
            with self.using(rules):
                outcome = attempt.run(self.program.code)
            if isinstance(outcome, Run):
                return attempt, outcome
            hints[kind] = outcome

    def run(self, options: Options) -> Run:
        """The whole program on one tape. Raises `RunError` if it fails once it has started."""
        options = replace(options, inputs={**options.inputs, **options.moved})
        start = partial(Attempt, self.program.source, self.program.survey, options)
        return self.attempt(("output", options.output), start)[1]


@contextmanager
def session_for(source: Source, options: Options) -> Iterator[Session]:
    observer, floats = options.observer, np.errstate(all="ignore")
    if observer:
        floats = np.errstate(all="call", under="ignore", call=observer.on_float_error)
    with _deep_stack(), within(options.limits), floats:
        yield Session(_compiled(source), options)


_compiled = lru_cache(maxsize=1)(Compiled)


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
