"""The `read_as` notes, which show how text that is not plain Python was read."""

from tapewalk.language.reader.places import Places
from tapewalk.language.reader.tokens import Token, as_read, as_typed
from tapewalk.schema.common import Note

_MOST_NOTES = 20


def readings(
    remarks: dict[str, tuple[int, int]], statements: list[list[Token]], places: Places
) -> list[Note]:
    found = [(start, end, message) for message, (start, end) in remarks.items()]
    changed = [tokens for tokens in statements if _was_rewritten(tokens)]
    found += [(t[0].start, t[-1].end, _reading(t)) for t in changed[:_MOST_NOTES]]
    return [
        {"code": "read_as", "message": message, "span": places.span(start, end)}
        for start, end, message in sorted(found)
    ]


def _was_rewritten(tokens: list[Token]) -> bool:
    return any(token.text != token.typed and token.kind != "string" for token in tokens)


def _reading(tokens: list[Token]) -> str:
    if not any(token.typed for token in tokens):
        return f"The definition comes last, so the output is `{as_read(tokens)}`."
    return f"Read `{as_typed(tokens)}` as `{as_read(tokens)}`."
