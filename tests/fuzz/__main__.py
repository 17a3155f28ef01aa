"""`make fuzz`: coverage-guided fuzzing of the reader and the interpreter. Flags go to libFuzzer.

An input's first byte picks the mode, the route and the pass, and whether the rest is the text
itself or the choices that generate a program.
"""

import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tapewalk.language"], enable_loader_override=False):
    from tests.fuzz.programs import program
    from tests.fuzz.verdict import MODES, require_well_formed

GENERATED = 8


def text_of(data):
    if not data[0] & GENERATED:
        return data[1:].decode(errors="replace")
    choices = iter(data[1:])

    def pick(options):
        number = next(choices, 0)
        if len(options) > 256:
            number = number * 256 + next(choices, 0)
        return options[number % len(options)]

    return program(pick)


def try_one(data):
    if data:
        text, mode, traced = text_of(data), MODES[data[0] % 4], bool(data[0] & 4)
        backward_pass = (None, None, 1, -1)[data[0] // 16 % 4]
        try:
            require_well_formed(text, mode, traced, backward_pass)
        except Exception:
            print(f"mode={mode} traced={traced} backward_pass={backward_pass} program={text!r}")
            raise


def write_seeds(folder):
    tests = Path(__file__).parents[1]
    texts = [path.read_text() for path in tests.glob("handouts/programs/*")]
    for path in tests.glob("cases/*.json"):
        texts += [case["program"] for case in json.loads(path.read_text())]
    for number, text in enumerate(texts):
        (folder / f"typed-{number}").write_bytes(
            bytes([number % GENERATED + number % 5 * 16]) + text.encode()
        )
        (folder / f"made-{number}").write_bytes(bytes([GENERATED + number % 8]) + text.encode())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        write_seeds(Path(corpus))
        flags = ["-max_total_time=1200", "-max_len=800", "-timeout=60", *sys.argv[1:]]
        atheris.Setup([sys.argv[0], corpus, *flags], try_one)
        atheris.Fuzz()
