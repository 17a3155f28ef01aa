"""Text as people type and paste it, to the syntax tree of plain Python.

The scanner cuts the text into tokens that remember where they were typed. Each habit that is not
Python (`3x`, `f(x) = …`, an array without commas) is one rewrite of those tokens. `ast` parses the
result, and every node gets back the place of the tokens that it came from.
"""

from tapewalk.language.reader.recent import read_or_reuse
from tapewalk.language.reader.source import Source, decode, read

__all__ = ["Source", "decode", "read", "read_or_reuse"]
