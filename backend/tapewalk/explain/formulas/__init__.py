"""The formulas that a student sees, got by running the real rules on symbols.

rule ─ expression ─▶ tree ─ tidy ─▶ tree ─ text, latex ─▶ Formula ─ fillers ─▶ one step's lines
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property

import numpy as np

from tapewalk.engine.backward import Edge
from tapewalk.engine.op import Op, Params
from tapewalk.engine.values import Value, is_complex
from tapewalk.errors import TapewalkError
from tapewalk.explain.expression import (
    Apply,
    Constant,
    Expression,
    RuleRun,
    Symbol,
    Symbols,
    parts_of,
)
from tapewalk.explain.formulas.formula import Formula, written
from tapewalk.explain.formulas.text import MOST_ARGUMENTS
from tapewalk.explain.formulas.tidy import tidy, with_slopes_of_one

_MOST_CACHED = 1024
_LARGEST_KEPT = 256  # elements of an array in a cached formula
_LONGEST = 48  # parts in a formula that is still worth reading
# Their rules reuse the result, where a teacher writes it out: −a/b² and not −y/b.
_WRITTEN_OUT = {"divide", "reciprocal", "sqrt", "cbrt", "power"}

_cache: dict[Hashable, dict[Hashable, Formula]] = {}


class Formulas:
    """The formulas of one node. `literals` are its inputs that were typed as bare numbers."""

    def __init__(
        self,
        op: Op,
        result: Value,
        inputs: Sequence[Value],
        params: Params,
        literals: Mapping[int, Value],
    ) -> None:
        self.op, self.result, self.inputs, self.params = op, result, inputs, params
        # Only a power does arithmetic on one: 3 · x², and not 3 · x^(3 − 1).
        self.literals = literals if op.symbol == "**" else {}
        self.has_arrays = any([result.shape, *[x.shape for x in inputs]])
        self._kept = self._shared_cache()
        self._own: dict[Hashable, Formula] = {}

    def definition(self) -> Formula:
        if definition := self._own.get("definition"):
            return definition
        return self._cached("definition", lambda: written(self._definition, in_full=True))

    def backward(self, edge: Edge, g: Value, rule: Callable[[Edge, Value], Value]) -> Formula:
        """What `rule` sends along `edge`, before any broadcast is summed."""

        def make() -> Formula:
            arguments, general = [Symbol("gradient", 0, g.shape)], _as_general_as(self.result, g)
            return self._of_rule(
                lambda: self._symbols.backward(edge, general, rule), "vjp", arguments
            )

        return self._cached((edge.position, g.dtype, rule), make, is_rule=True)

    def forward(self, tangents: Sequence[Value | None]) -> Formula:
        """The result's tangent. A tangent of None is zero."""
        moving = tuple((i, t.dtype) for i, t in enumerate(tangents) if t is not None)

        def make() -> Formula:
            arguments = [Symbol("tangent", i, self.inputs[i].shape) for i, _ in moving]
            general = list(map(_as_general_as, self.inputs, tangents))
            return self._of_rule(lambda: self._symbols.forward(general), "jvp", arguments)

        return self._cached(moving, make, is_rule=True)

    def _of_rule(self, run: Callable[[], Expression], kind: str, given: list[Symbol]) -> Formula:
        named = Op(f"{self.op.name}_{kind}", "custom", self.op.compute)
        by_name = Apply(named, (*given, *self._definition.args), {}, self.result.shape)
        try:
            rule = self._symbols.run(run)
            expression = tidy(rule.expression, self._known)
            if self.op.family == "array" and self.op.name in ("sum", "mean"):
                expression = with_slopes_of_one(expression)
        except TapewalkError:  # a user's rule may do with numbers what it cannot do with symbols
            inputs = tuple(Symbol("input", i, x.shape) for i, x in enumerate(self.inputs))
            rule, expression = RuleRun(by_name, inputs), by_name
        formula = written(expression if _length(expression) <= _LONGEST else by_name)
        formula.rule = rule
        return formula

    def _cached(
        self, what: Hashable, make: Callable[[], Formula], is_rule: bool = False
    ) -> Formula:
        if what not in self._own:
            self._own[what] = self._shared(what, make, is_rule)
        return self._own[what]

    def _shared(self, what: Hashable, make: Callable[[], Formula], is_rule: bool) -> Formula:
        if self._kept is None or (is_rule and self.op.kinks and self._is_at_a_kink):
            return make()
        formula = self._kept.get(what)
        if formula is None:
            formula = make()
            parts = parts_of(formula.rule.expression if formula.rule else formula.expression)
            if not any(map(self._holds_an_array, parts)):
                formula.is_shared, self._kept[what] = True, formula
        return formula

    def _holds_an_array(self, part: Expression) -> bool:
        """Such an array may have been worked out from this step's numbers, as `sort`'s order is."""
        if isinstance(part, Apply):
            own = set(map(id, self.params.values()))
            return any(_is_array(param) and id(param) not in own for param in part.params.values())
        if isinstance(part, Constant) and part.shape:
            return bool(part.value.size > _LARGEST_KEPT or part.value.any())
        return False

    def _shared_cache(self) -> dict[Hashable, Formula] | None:
        """Like nodes share one, unless their formulas may depend on the numbers."""
        if self.op.family == "custom" or len(self.inputs) > MOST_ARGUMENTS:
            return None
        params = tuple(map(_key_of, self.params.items())) if self.params else ()
        if None in params:
            return None
        if len(_cache) >= _MOST_CACHED:
            _cache.clear()
        kinds = [(x.shape, x.dtype) for x in self.inputs]
        numbers = [(position, x.item()) for position, x in self.literals.items()]
        return _cache.setdefault((self.op, params, *kinds, *numbers), {})

    @cached_property
    def _is_at_a_kink(self) -> bool:
        return any(np.any(kink.at(*self.inputs, **self.params)) for kink in self.op.kinks)

    @cached_property
    def _symbols(self) -> Symbols:
        return Symbols(self.op, self.result, self.inputs, self.params)

    @cached_property
    def _definition(self) -> Apply:
        plain = self._symbols.definition()
        numbers = {i: Constant(value) for i, value in self.literals.items()}
        args = tuple(numbers.get(i, arg) for i, arg in enumerate(plain.args))
        return Apply(plain.op, args, plain.params, plain.shape)

    @cached_property
    def _known(self) -> dict[Symbol, Expression]:
        known = {Symbol("input", i, ()): self._definition.args[i] for i in self.literals}
        if self.op.family == "core" and self.op.name in _WRITTEN_OUT:
            known[Symbol("result", 0, self.result.shape)] = self._definition
        return known


def _as_general_as(value: Value, derivative: Value | None) -> Value | None:
    """A rule skips `conj` for a derivative that happens to be real, but its formula must not."""
    return derivative + 0j if derivative is not None and is_complex(value) else derivative


def _length(expression: Expression) -> int:
    """How many parts are written, counting a shared one each time. Stops counting past the most."""
    lengths: dict[Expression, int] = {}
    for part in parts_of(expression):
        inside = sum(lengths[arg] for arg in getattr(part, "args", ())[:MOST_ARGUMENTS])
        lengths[part] = min(1 + inside, _LONGEST + 1)
    return lengths[expression]


def _key_of(param: object) -> Hashable | None:
    """None for a parameter too large to keep. A few labels or indices are not."""
    if isinstance(param, np.ndarray):
        return (param.shape, param.dtype, param.tobytes()) if param.size <= _LARGEST_KEPT else None
    if isinstance(param, tuple):
        keys = tuple(map(_key_of, param)) if len(param) <= _LONGEST else (None,)
        return None if None in keys else keys
    return repr(param)


def _is_array(param: object) -> bool:
    if isinstance(param, tuple):
        return len(param) > _LONGEST or any(map(_is_array, param))
    return isinstance(param, np.ndarray)
