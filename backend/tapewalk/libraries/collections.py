"""The methods of lists, dicts, sets and text."""

from collections.abc import Callable
from typing import Any

from tapewalk.language.namespaces import (
    dict_methods,
    list_methods,
    set_methods,
    text_methods,
    tuple_methods,
)
from tapewalk.language.runtime import convert, formats, text
from tapewalk.language.runtime.comparisons import key_of, same
from tapewalk.language.runtime.exceptions import raised
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.subscripts import no_such_key, position_in
from tapewalk.libraries.python import sorted_


@list_methods.define()
def append(items: list[Any], item: Any) -> None:
    current().budget.require_length(len(items) + 1)
    items.append(item)


@list_methods.define()
def extend(items: list[Any], more: Any) -> None:
    more = convert.listed(more)
    current().budget.require_length(len(items) + len(more))
    items.extend(more)


@list_methods.define()
def insert(items: list[Any], index: Any, item: Any) -> None:
    current().budget.require_length(len(items) + 1)
    items.insert(convert.integer("insert", "the index", index), item)


@list_methods.define()
def pop(items: list[Any], index: Any = -1) -> Any:
    return items.pop(position_in(items, convert.count(index)))


@tuple_methods.define()
def count(items: list[Any], item: Any) -> int:
    return sum(same(item, other) for other in convert.listed(items))


@list_methods.define()
def remove(items: list[Any], item: Any) -> None:
    del items[index(items, item)]


@tuple_methods.define()
def index(items: list[Any], item: Any) -> int:
    for position, other in enumerate(convert.listed(items)):
        if same(item, other):
            return position
    raise raised("ValueError", "index", f"{text.represent(item)[:80]} is not in this list.")


@list_methods.define()
def sort(items: list[Any], *, key: Any = None, reverse: Any = False) -> None:
    items[:] = sorted_(items, key=key, reverse=reverse)


list_methods.define("clear")(lambda items: items.clear())
list_methods.define("reverse")(lambda items: items.reverse())
list_methods.define("copy")(lambda items: convert.listed(items))

dict_methods.define("keys")(lambda table: convert.listed(table))
dict_methods.define("values")(lambda table: [table[key] for key in convert.listed(table)])
dict_methods.define("items")(lambda table: [(key, table[key]) for key in convert.listed(table)])
dict_methods.define("copy")(lambda table: {key: table[key] for key in convert.listed(table)})
dict_methods.define("get")(lambda table, key, default=None: table.get(key_of(key), default))


@dict_methods.define()
def update(table: dict[Any, Any], other: dict[Any, Any]) -> None:
    current().budget.items(len(table) + len(other))
    table.update(other.items())


@dict_methods.define()
def setdefault(table: dict[Any, Any], key: Any, default: Any = None) -> Any:
    current().budget.require_length(len(table) + 1)
    return table.setdefault(key_of(key), default)


@dict_methods.define("pop")
def pop_key(table: dict[Any, Any], key: Any, *default: Any) -> Any:
    if (key := key_of(key)) not in table and not default:
        raise no_such_key(table, key)
    return table.pop(key, *default)


dict_methods.define("clear")(lambda table: table.clear())


@set_methods.define()
def add(items: set[Any], item: Any) -> None:
    current().budget.require_length(len(items) + 1)
    items.add(key_of(item))


@set_methods.define("remove")
def _remove_from_set(items: set[Any], item: Any) -> None:
    if key_of(item) not in items:
        raise raised("KeyError", "index", f"{text.represent(item)[:80]} is not in this set.")
    items.remove(key_of(item))


@set_methods.define("pop")
def _pop_from_set(items: set[Any]) -> Any:
    items.remove(first := convert.sequence(items)[0])
    return first


set_methods.define("discard")(lambda items, item: items.discard(key_of(item)))


def _on_sets(method: Callable[..., Any]) -> None:
    @set_methods.define(method.__name__)
    def call(items: set[Any], *others: Any) -> Any:
        sets = [set(map(key_of, convert.listed(other))) for other in others]
        current().budget.require_length(len(items) + sum(map(len, sets)))
        current().budget.items(0 if method is set.update else len(items))
        return method(items, *sets)


for _set_method in (
    *(set.clear, set.copy, set.update, set.union, set.difference, set.intersection),
    *(set.isdisjoint, set.issubset, set.issuperset),
):
    _on_sets(_set_method)


@text_methods.define()
def replace(words: str, old: str, new: str) -> str:
    current().budget.text(len(words) + words.count(old) * len(new))
    return words.replace(old, new)


@text_methods.define()
def format_(template: str, /, *args: Any, **kwargs: Any) -> str:
    return formats.fill_in(template, args, kwargs)


@text_methods.define()
def join(separator: str, pieces: Any) -> str:
    return text.joined(map(text.show, convert.listed(pieces)), separator)


def _on_text(method: Callable[..., Any]) -> None:
    """A method whose result is at most a few times as long as its text, or as a width."""

    @text_methods.define(method.__name__)
    def call(words: str, *args: Any) -> Any:
        settings = [arg if type(arg) is str else convert.count(arg) for arg in args]
        current().budget.text(max([len(words), *(n for n in settings if type(n) is int)]))
        if method.__name__.endswith("strip") and args and type(args[0]) is str:
            current().budget.step(len(words) * len(args[0]) // 1000)  # each against each
        return method(words, *settings)


for _method in (
    *(str.upper, str.lower, str.strip, str.split, str.startswith, str.endswith),
    *(str.ljust, str.rjust, str.center, str.zfill, str.lstrip, str.rstrip, str.splitlines),
    *(str.title, str.capitalize, str.isdigit, str.find, str.count),
):
    _on_text(_method)
