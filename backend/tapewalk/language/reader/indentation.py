"""Indentation to block levels."""

from tapewalk.language.reader.tokens import BLOCK_WORDS, LogicalLine, ReadError, as_typed

_DEEPEST_LEVEL = 90  # Python's parser stops at 100


def block_levels(lines: list[LogicalLine]) -> list[int]:
    """How many blocks each line is in. The program as a whole may be indented."""
    if not any("\t" in line.indent for line in lines):
        return _levels(lines, tab_size=4)
    readings = []
    errors = []
    for tab_size in (4, 8):
        try:
            readings.append(_levels(lines, tab_size))
        except ReadError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    for line, narrow, wide in zip(lines, readings[0], readings[-1], strict=True):
        if narrow != wide:
            raise ReadError.at(
                line.tokens,
                "Tabs and spaces are mixed, so the block of this line depends on a tab's width.",
                "Indent with spaces only.",
            )
    return readings[0]


def _levels(lines: list[LogicalLine], tab_size: int) -> list[int]:
    widths = [len(lines[0].indent.expandtabs(tab_size))]
    levels: list[int] = []
    header: LogicalLine | None = None
    for line in lines:
        width = len(line.indent.expandtabs(tab_size))
        if header and width <= widths[-1]:
            raise _empty_block(header)
        if header:
            widths.append(width)
        elif width > widths[-1]:
            raise _stray_indent(line, lines[len(levels) - 1])
        while len(widths) > 1 and width < widths[-1]:
            widths.pop()
        if width > widths[-1]:
            raise ReadError.at(
                line.tokens,
                "This line does not line up with any block above it.",
                "Indent it exactly as far as the lines that it belongs with.",
            )
        if len(widths) > _DEEPEST_LEVEL:
            raise ReadError.at(
                line.tokens,
                f"Blocks are nested more than {_DEEPEST_LEVEL} deep.",
                "Move the inner ones into a function.",
                "unsupported",
            )
        widths[-1] = width
        levels.append(len(widths) - 1)
        header = line if line.tokens[-1].text == ":" else None
    if header:
        raise _empty_block(header)
    return levels


def _empty_block(header: LogicalLine) -> ReadError:
    return ReadError.at(
        header.tokens,
        "This line ends with a colon, so the lines that belong to it must follow, indented.",
        "Put four spaces before each of them, or remove the colon.",
    )


def _stray_indent(line: LogicalLine, previous: LogicalLine) -> ReadError:
    if previous.tokens[0].text in BLOCK_WORDS and all(t.text != ":" for t in previous.tokens):
        return missing_colon(previous)
    return ReadError.at(
        line.tokens,
        "This line is indented, but the line above it does not start a block.",
        "Line it up with the line above. To continue that line, put the whole formula in brackets.",
    )


def missing_colon(line: LogicalLine) -> ReadError:
    return ReadError.at(
        line.tokens,
        f"A line that starts with `{line.tokens[0].text}` must end with a colon.",
        f"Write `{as_typed(line.tokens)}:`.",
    )
