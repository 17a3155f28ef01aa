"""The part of a step that holds no numbers: its sentence, and its formulas in names."""

from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

from tapewalk.explain import naming
from tapewalk.explain.formulas.fillers import Filler
from tapewalk.explain.formulas.formula import Formula, written
from tapewalk.explain.naming import Name, Notation
from tapewalk.schema.trace import Written

_MOST_CHAIN_TERMS = 3
_Rest = ParamSpec("_Rest")
_Result = TypeVar("_Result")


class Style(NamedTuple):
    notation: Notation
    objective: Name
    """What the gradients are gradients of."""

    def gradient(self, name: Name) -> Filler:
        return naming.gradient(name, self.objective, self.notation)

    def tangent(self, name: Name) -> Filler:
        return naming.tangent(name, self.notation)

    def of(self, role: str, name: Name) -> Filler:
        if role == "gradient":
            return self.gradient(name)
        return self.tangent(name) if role == "tangent" else name.as_value


class Defined(NamedTuple):
    label: str
    head: str
    """How a sentence about it starts: `y = a × b`, or the expression alone if that is its name."""
    because: Written


def cached_if_shared(
    write: Callable[Concatenate[Formula, _Rest], _Result],
) -> Callable[Concatenate[Formula, _Rest], _Result]:
    """Any other formula may hold a run's arrays, which a cache would keep alive."""
    cached: Callable[..., _Result] = lru_cache(maxsize=8192)(write)

    @wraps(write)
    def call(formula: Formula, /, *args: _Rest.args, **kwargs: _Rest.kwargs) -> _Result:
        return (cached if formula.is_shared else write)(formula, *args, **kwargs)

    return call


described = cached_if_shared(naming.described)


@cached_if_shared
def defined(definition: Formula, name: Name, operands: tuple[Name, ...]) -> Defined:
    right = naming.filled(definition, operands, [operand.plain for operand in operands])
    label = right["text"].replace(" · ", " × ").replace(" ⊙ ", " × ")
    if name.is_definition:
        return Defined(label, label if "…" in name.text else name.text, right)
    return Defined(label, f"{name.text} = {label}", joined([name.plain.alone, right], " = "))


def in_names(formula: Formula, names: tuple[Name, ...], style: Style) -> Written:
    """`names` has, for each hole, the node whose value or derivative stands there."""
    if style.notation == "bar" and r"\overline" in formula.latex:
        formula = written(formula.expression, barless=True)
    forms = [
        style.of(symbol.role, name) for symbol, name in zip(formula.symbols, names, strict=True)
    ]
    return naming.filled(formula, names, forms)


def edge(node: Name, target: Name, style: Style) -> dict[str, Written]:
    """What is sent along one edge, the chain rule for it, and the gradient that it goes into."""
    latex = rf"\textsf{{sent to }}{target.plain.latex[0]}"
    return {
        "subject": {"text": f"sent to {target.text}", "latex": latex},
        "chain": _product(style.gradient(node), naming.local(node, target)),
        "into": style.gradient(target).alone,
    }


def chain_of_tangents(node: Name, sources: Sequence[Name], style: Style) -> Written:
    terms = [
        _product(naming.local(node, source), style.tangent(source))
        for source in sources[:_MOST_CHAIN_TERMS]
    ]
    if len(sources) > _MOST_CHAIN_TERMS:
        terms.append({"text": "…", "latex": r"\dots"})
    return joined(terms, " + ")


def joined(parts: Sequence[Written], sign: str, latex: str | None = None) -> Written:
    return {
        "text": sign.join([part["text"] for part in parts]),
        "latex": (latex or sign).join([part["latex"] for part in parts]),
    }


def _product(a: Filler, b: Filler) -> Written:
    return {"text": f"{a.text[0]} · {b.text[0]}", "latex": rf"{a.latex[0]} \cdot {b.latex[0]}"}
