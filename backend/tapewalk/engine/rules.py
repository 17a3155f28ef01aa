"""Which derivative rules are loaded. Computing never needs one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tapewalk.engine.op import Op, Rule
from tapewalk.errors import TapewalkError


class RuleSet:
    """At most one rule for each operation. `a | b` merges two sets."""

    def __init__(self, rules: Iterable[tuple[Op, Rule]] = ()) -> None:
        self._rules: dict[Op, Rule] = {}
        for op, rule in rules:
            self.register(op, rule)

    def register(self, op: Op, rule: Rule) -> None:
        if op in self._rules:
            raise duplicate_rule(op.name, op.family)
        self._rules[op] = rule

    def get(self, op: Op) -> Rule | None:
        return op.rule if op.for_one_call else self._rules.get(op)

    def copy(self) -> RuleSet:
        duplicate = RuleSet()
        duplicate._rules = self._rules.copy()
        return duplicate

    def __or__(self, other: RuleSet) -> RuleSet:
        return RuleSet([*self._rules.items(), *other._rules.items()])


_loaded: ContextVar[RuleSet | None] = ContextVar("rules", default=None)


@contextmanager
def using_rules(rules: RuleSet) -> Iterator[None]:
    """Differentiate with these rules alone. Outside such a block every operation has its own."""
    token = _loaded.set(rules)
    try:
        yield
    finally:
        _loaded.reset(token)


def rule_for(op: Op, mode: str) -> Rule:
    loaded = _loaded.get()
    rule = op.rule if loaded is None else loaded.get(op)
    if rule is None:
        raise missing_rule(op, mode)
    return rule


def missing_rule(op: Op, mode: str) -> TapewalkError:
    if op.rule is None:
        cure = f"Register one with @{op.name}.vjp or @{op.name}.jvp above a def."
    else:
        cure = f'Register it by loading the rules of the family "{op.family}".'
    message = f"{op.name} can be computed, but its derivative rule is not registered. {cure}"
    return TapewalkError("missing_rule", message, op=op.name, family=op.family, mode=mode)


def duplicate_rule(name: str, family: str) -> TapewalkError:
    message = f"{name} already has this derivative rule, and a second one was registered."
    return TapewalkError("duplicate_rule", message, "Keep one of the two.", op=name, family=family)
