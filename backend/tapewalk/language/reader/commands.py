"""Lines that are for the notebook and not for Python: `%magic`, `%%cell`, `!pip` and `name?`."""

import re
from typing import Final

_REST: Final = r"(?:\\\r?\n|[^\r\n])*+"
_COMMAND: Final = re.compile(
    rf"""[ \t\ufeff]*+(?P<command>
      (?:%|!(?!=)|\?|\w++[ ]*+=[ ]*+!(?!=)|(?:pip3?|conda)[ ]++install\b){_REST}
    | (?:cd|ls)[ ]++(?:\.\.|[~"']|/content\b|[A-Za-z][\w/.-]*+[ \t]*+(?=[\r\n]|\Z)){_REST}
    | [\w.]++\?\??[ \t]*+(?=[\r\n]|\Z)
    )""",
    re.VERBOSE,
)
_RUNS_ITS_LINE: Final = re.compile(r"%time[ \t]+(?=[^\s#])")
_RUNS_ITS_CELL: Final = re.compile(r"%%(?:time|timeit|capture|prun)\b")
_CELL_MARK: Final = re.compile(r"[\r\n]+#[ ]?(?:%%|In\[)")
_BLANK_LINE: Final = re.compile(r"(?:\r\n?+|\n)[ \t]*+[\r\n]|\Z")


def command_at(text: str, line_start: int) -> tuple[int, int, bool] | None:
    """Where the line's command starts and ends, and whether a statement follows it on the line."""
    if not (found := _COMMAND.match(text, line_start)):
        return None
    start, end = found.span("command")
    if prefix := _RUNS_ITS_LINE.match(text, start):
        return start, prefix.end(), True
    if re.match(r"%%\w", found["command"]) and not _RUNS_ITS_CELL.match(text, start):
        cell_end = _CELL_MARK.search(text, end) or _BLANK_LINE.search(text, end)
        assert cell_end
        end = cell_end.start()  # the whole cell is in another language
    return start, end, False
