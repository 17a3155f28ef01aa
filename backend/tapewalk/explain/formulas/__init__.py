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
from tapewalk.explain.expression import Apply, Constant, Expression, Symbol, Symbols, parts_of
from tapewalk.explain.formulas.formula import Formula, written
from tapewalk.explain.formulas.text import MOST_ARGUMENTS
from tapewalk.explain.formulas.tidy import tidy, with_slopes_of_one

_MOST_CACHED = 1024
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

    def definition(self) -> Formula:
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
        try:
            expression = tidy(run(), self._known)
            if self.op.family == "array" and self.op.name in ("sum", "mean"):
                expression = with_slopes_of_one(expression)
            if _length(expression) <= _LONGEST:
                return written(expression)
        except TapewalkError:  # a user's rule may do with numbers what it cannot do with symbols
            pass
        named = Op(f"{self.op.name}_{kind}", "custom", self.op.compute)
        return written(Apply(named, (*given, *self._definition.args), {}, self.result.shape))

    def _cached(
        self, what: Hashable, make: Callable[[], Formula], is_rule: bool = False
    ) -> Formula:
        if is_rule and self.op.kinks and self._is_at_a_kink:
            return make()
        formula = self._kept.get(what)
        if formula is None:
            formula = make()
            if not any(map(_holds_an_array, parts_of(formula.expression))):
                self._kept[what] = formula
        return formula

    def _shared_cache(self) -> dict[Hashable, Formula]:
        """Like nodes share one, unless their formulas may depend on the numbers."""
        if self.op.family == "custom" or len(self.inputs) > MOST_ARGUMENTS:
            return {}
        if self.params and any(map(_is_array, self.params.values())):
            return {}
        if len(_cache) >= _MOST_CACHED:
            _cache.clear()
        kinds = [(x.shape, x.dtype) for x in self.inputs]
        numbers = [(position, x.item()) for position, x in self.literals.items()]
        return _cache.setdefault((self.op, repr(self.params), *kinds, *numbers), {})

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


def _holds_an_array(part: Expression) -> bool:
    """Such an array may have been worked out from this step's numbers, as `sort`'s order is."""
    if isinstance(part, Apply):
        return any(map(_is_array, part.params.values()))
    return isinstance(part, Constant) and bool(part.shape and part.value.any())


def _is_array(param: object) -> bool:
    if isinstance(param, tuple):
        return len(param) > _LONGEST or any(map(_is_array, param))
    return isinstance(param, np.ndarray)
