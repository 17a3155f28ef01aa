"""f-strings, `format` and `%`: a template filled in with a program's values."""

import re
from collections.abc import Mapping, Sequence
from string import Formatter
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime.classes import Instance
from tapewalk.language.runtime.convert import number
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.skipped import is_skipped
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.language.runtime.text import joined, offer_as_output, represent, show, text_from
from tapewalk.language.runtime.values import NUMBERS, describe

_PERCENT_FIELD: Final = re.compile(r"%([-+ #0]*\d*(?:\.\d*)?)(.?)", re.DOTALL)


def formatted(value: Any, spec: str, conversion: str | None = None) -> str:
    """One field of an f-string."""
    offer_as_output(value)
    if conversion:
        value = show(value) if conversion == "s" else represent(value)
    if type(value) is Instance and value.has("__format__"):
        return text_from(value, "__format__", spec)
    if not spec:
        return show(value)
    _reserve_widths(spec)
    if type(value) is Tensor and value.value.size != 1:
        message = f"The format `{spec[:20]}` is for one number, and this is {describe(value)}."
        raise TapewalkError("type", message, "Print `round(x, 4)` with no format.")
    item = _printable(value)
    if spec[-1] == "d" and type(item) is float and item.is_integer():
        item = int(item)
    try:
        return format(item, spec)
    except (ValueError, OverflowError):
        raise _bad_format(spec, value) from None


def _printable(value: Any) -> Any:
    single = type(value) in NUMBERS or (type(value) is Tensor and value.value.size == 1)
    single = single or (type(value) is Instance and value.has("__float__"))
    return number(value) if single else show(value)


def _reserve_widths(spec: str) -> None:
    for digits in re.findall(r"\d+", spec):
        current().budget.text(int(digits[:18]))


def _bad_format(spec: str, value: Any) -> TapewalkError:
    message = f"The format `{spec[:20]}` does not suit {describe(value)}."
    return TapewalkError("type", message, "For four decimals, use `.4f`.")


def percent(template: str, values: Any) -> str:
    """`"%.2f" % x`."""
    waiting = list(reversed(values)) if type(values) is tuple else [values]

    def field(flags: str, kind: str) -> str:
        current().budget.step()
        if kind == "%":
            return "%"
        if not waiting:
            raise TapewalkError("type", "This text has more % fields than there are values.")
        offer_as_output(value := waiting.pop())
        _reserve_widths(flags)
        kind = "s" if is_skipped(value) else kind
        item = (
            show(value) if kind == "s" else represent(value) if kind == "r" else _printable(value)
        )
        try:
            return f"%{flags}{'s' if kind == 'r' else kind}" % (item,)
        except (TypeError, ValueError, OverflowError):
            raise _bad_format(f"%{flags}{kind}", value) from None

    parts = _PERCENT_FIELD.split(template)
    fields = range(1, len(parts), 3)
    result = parts[0] + joined(field(parts[i], parts[i + 1]) + parts[i + 2] for i in fields)
    if waiting:
        raise TapewalkError("type", "This text has fewer % fields than there are values.")
    return result


def fill_in(template: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> str:
    """`"{:.2f}".format(x)`. A field is a position or a name, never an attribute."""
    values = {**{str(position): arg for position, arg in enumerate(args)}, **kwargs}
    automatic = map(str, range(len(template)))

    def piece(literal: str, name: str | None, spec: str | None, conversion: str | None) -> str:
        current().budget.step()
        if name is None:
            return literal
        if (name := name or next(automatic)) not in values:
            raise TapewalkError("index", f"`format` has no value for the field {{{name[:80]}}}.")
        return literal + formatted(values[name], spec or "", conversion)

    return joined(piece(*parts) for parts in Formatter().parse(template))
