"""Arrays as NumPy prints them, without commas, and as MATLAB writes them."""

from tapewalk.language.reader.tokens import (
    SIGNS,
    ReadError,
    Token,
    added,
    as_read,
    as_typed,
    partners,
)

_ELEMENT_NAMES = ("nan", "inf", "True", "False")
_PUNCTUATION = ("[", "]", ",", ";", "...", *SIGNS)


def with_commas(tokens: list[Token]) -> list[Token]:
    """Put the commas back into each bracket list that holds only numbers."""
    if not any(token.text == "[" for token in tokens):
        return tokens
    partner = partners(tokens)
    result: list[Token] = []
    index = numbers_end = 0
    while index < len(tokens):
        end = index + 1
        if tokens[index].text == "[" and not (index and tokens[index - 1].ends_value):
            numbers_end = max(numbers_end, index)
            while numbers_end < len(tokens) and _belongs_in_array(tokens[numbers_end]):
                numbers_end += 1
            if partner[index] < numbers_end:
                end = partner[index] + 1
        result += _punctuate(tokens[index:end]) if end > index + 1 else [tokens[index]]
        index = end
    return result


def _is_element(token: Token) -> bool:
    return token.kind == "number" or token.text in _ELEMENT_NAMES


def _belongs_in_array(token: Token) -> bool:
    return _is_element(token) or token.text in _PUNCTUATION


def _punctuate(array: list[Token]) -> list[Token]:
    gaps = [index for index in range(1, len(array)) if _starts_element(array, index)]
    texts = {token.text for token in array}
    if ";" in texts:
        raise _matlab_error(array, gaps)
    if not gaps:
        return array
    if "..." in texts:
        raise ReadError.at(
            array,
            "NumPy left numbers out of this array, at the `...`.",
            "Print it whole with `print(x.tolist())`, and paste that.",
        )
    listed = _insert_commas(array, gaps)
    if all(array[gap].text in SIGNS for gap in gaps) and not _looks_printed(array):
        signs = {array[gap].start for gap in gaps}
        one = "".join(f" {t.text} " if t.start in signs else t.text for t in array[:60])
        raise ReadError.at(
            array,
            f"In `{as_typed(array)}`, a sign may start a new element or join two numbers into one.",
            f"Write `{as_read(listed)}` for separate elements, or `{one}` for one.",
        )
    if "," in texts and _mixes_commas_and_gaps(array, gaps):
        raise ReadError.at(
            array[gaps[0] - 1 : gaps[0] + 1],
            "Some elements of this list have a comma between them, and some do not.",
            f"Write `{as_read(listed)}`. A decimal takes a point, as in 1.5.",
        )
    return listed


def _starts_element(array: list[Token], index: int) -> bool:
    """Whether only a space parts this token from the element before it."""
    before, token = array[index - 1], array[index]
    if not token.spaced or not before.ends_value:
        return False
    if token.text not in SIGNS:
        return token.text == "[" or _is_element(token)
    after = array[index + 1]
    padded_complex = after.text.endswith("j") and not before.text.endswith("j")
    return _is_element(after) and not after.spaced and not padded_complex


def _looks_printed(array: list[Token]) -> bool:
    """NumPy pads `[ 1 -2]` on the left, and writes whole floats as `1.`."""
    if any(token.text == "," for token in array):
        return False
    first = next(token for token in array if token.text != "[")
    padded = first.spaced and not array[-1].spaced
    return padded or all(token.text.endswith(".") for token in array if _is_element(token))


def _mixes_commas_and_gaps(array: list[Token], gaps: list[int]) -> bool:
    separators: list[set[str]] = []
    gap_set = set(gaps)
    for index, token in enumerate(array):
        if index in gap_set:
            separators[-1].add(" ")
        if token.text == "[":
            separators.append(set())
        elif token.text == ",":
            separators[-1].add(",")
        elif token.text == "]" and len(separators.pop()) > 1:
            return True
    return False


def _insert_commas(array: list[Token], gaps: list[int]) -> list[Token]:
    gap_set = set(gaps)
    listed: list[Token] = []
    for index, token in enumerate(array):
        if index in gap_set:
            listed.append(added(",", listed[-1].end))
        listed.append(token)
    return listed


def _matlab_error(array: list[Token], gaps: list[int]) -> ReadError:
    rows = as_read(_insert_commas(array, gaps)[1:-1]).split(";")
    nested = ", ".join(f"[{row.strip()}]" for row in rows if row.strip())
    return ReadError.at(
        array,
        "A matrix is a list of rows, each in its own brackets; `;` does not part rows.",
        f"Write `[{nested}]`.",
    )
