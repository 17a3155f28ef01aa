"""The methods of lists, dicts and text."""

from typing import Any

from tapewalk.language.library.spaces import dict_methods, list_methods, text_methods
from tapewalk.language.runtime import convert, text
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.operators import key_of
from tapewalk.language.runtime.subscripts import no_such_key, position_in


@list_methods.define()
def append(items: list[Any], item: Any) -> None:
    current().allowance.require_length(len(items) + 1)
    items.append(item)


@list_methods.define()
def extend(items: list[Any], more: Any) -> None:
    more = convert.listed(more)
    current().allowance.require_length(len(items) + len(more))
    items.extend(more)


@list_methods.define()
def insert(items: list[Any], index: Any, item: Any) -> None:
    current().allowance.require_length(len(items) + 1)
    items.insert(convert.integer("insert", "the index", index), item)


@list_methods.define()
def pop(items: list[Any], index: Any = -1) -> Any:
    return items.pop(position_in(items, convert.count(index)))


list_methods.define("reverse")(lambda items: items.reverse())
list_methods.define("copy")(lambda items: convert.listed(items))

dict_methods.define("keys")(lambda table: convert.listed(table))
dict_methods.define("values")(lambda table: [table[key] for key in convert.listed(table)])
dict_methods.define("items")(lambda table: [(key, table[key]) for key in convert.listed(table)])
dict_methods.define("copy")(lambda table: {key: table[key] for key in convert.listed(table)})
dict_methods.define("get")(lambda table, key, default=None: table.get(key_of(key), default))


@dict_methods.define()
def update(table: dict[Any, Any], other: dict[Any, Any]) -> None:
    current().allowance.items(len(table) + len(other))
    table.update(other.items())


@dict_methods.define("pop")
def pop_key(table: dict[Any, Any], key: Any, *default: Any) -> Any:
    if (key := key_of(key)) not in table and not default:
        raise no_such_key(table, key)
    return table.pop(key, *default)


@text_methods.define()
def format_(template: str, /, *args: Any, **kwargs: Any) -> str:
    return text.fill_in(template, args, kwargs)


@text_methods.define()
def join(separator: str, pieces: Any) -> str:
    return text.joined(map(text.show, convert.listed(pieces)), separator)
