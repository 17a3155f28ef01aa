"""A reply's gradients, or the place of an error, laid out for a terminal."""

import sys
import unicodedata

import numpy as np

from tapewalk.schema.common import GradReply, Numbers, Span

CONTEXT_CHARACTERS = 60
"""How much of a long line is shown on each side of an error's start."""


def print_gradients(reply: GradReply) -> None:
    print(reply["printed"], end="")
    name = reply["output"]["name"]
    print(_equation(name, reply["output"]["value"]))
    for input_name, gradient in reply.get("gradients", {}).items():
        label = f"d{name}/d{input_name}"
        print(f"{label}: not reached" if gradient is None else _equation(label, gradient))
    for note in reply["notes"]:
        message = note["message"].replace("send `backward_pass: 1`", "add `--backward-pass 1`")
        print(f"note: {message}", file=sys.stderr)


def _equation(label: str, numbers: Numbers) -> str:
    def written(number: Numbers) -> str:
        if isinstance(number, dict):
            return str(complex(float(number["re"]), float(number["im"])))
        return str(number)

    prefix = f"{label} = "
    array = np.array(numbers, dtype=object)
    return prefix + np.array2string(
        array, prefix=prefix, separator=", ", formatter={"all": written}, threshold=sys.maxsize
    )


def underlined(text: str, span: Span) -> list[str]:
    """The span's first line, and carets under the span."""
    start = span["start"]
    before = text[start - min(span["column"] - 1, CONTEXT_CHARACTERS) : start]
    rest = text[start : start + CONTEXT_CHARACTERS].replace("\r", "\n").partition("\n")[0]
    carets = "^" * max(1, _width(rest[: span["end"] - start]))
    return [f"  {before}{rest}".replace("\t", " "), "  " + " " * _width(before) + carets]


def _width(text: str) -> int:
    """In terminal cells: a full-width letter takes two, and a combining accent none."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    unseen = sum(unicodedata.category(character) in ("Mn", "Cf") for character in text)
    return len(text) + wide - unseen
