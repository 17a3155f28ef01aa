"""The gallery: the course in `tapewalk/examples/`, then a teacher's own folder.

An example is a program file, perhaps under a header of comments (docs/teaching.md):

    # title: One product
    # watch: Each factor's gradient
    #   is the other factor.
"""

import json
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tapewalk.errors import TapewalkError
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.language.reader import decode
from tapewalk.schema.gallery import Example

COURSE = Path(__file__).parent.parent / "examples"

_SUFFIXES = (".py", ".txt")
_VIEWS = ("tape", "paths", "check", "jacobian", "train", "cost", "traces", "sizes")
_FIELD = re.compile(
    r"# ?(title|chapter|watch|question|answer|view|step|mode|fault|request) *:(.*)", re.IGNORECASE
)
_CONTINUATION = re.compile(r"#(\s*$|\s\s|\t)")
_POSITION = re.compile(r"^\d+[-_ ]+(?=.)")


def examples(folder: Path | None) -> list[Example]:
    """The gallery, in the order of the course."""
    gallery: dict[str, Example] = {}
    for path in _program_files(COURSE) + (_program_files(folder) if folder else []):
        try:
            example = _example(path)
        except TapewalkError as error:
            raise TapewalkError(error.code, f"{path}: {error.message}", error.hint) from None
        while example["id"] in gallery:
            example["id"] = f"own-{example['id']}"
        gallery[example["id"]] = example
    return list(gallery.values())


def _program_files(folder: Path) -> list[Path]:
    """In the order of their names, with 2 before 10."""
    files = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in _SUFFIXES and path.is_file() and not path.name.startswith(".")
    ]
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.name))


def _example(path: Path) -> Example:
    header, program = _split(decode(path.read_bytes()))
    name = _POSITION.sub("", path.stem)
    example = Example(
        id=name,
        title=header.get("title") or re.sub("[-_]", " ", name),
        chapter=header.get("chapter") or "From your teacher",
        program=program,
        watch=header.get("watch", ""),
        request=_request(header),
    )
    if "question" in header:
        example["question"] = header["question"]
    if "answer" in header:
        example["answer"] = header["answer"]
    if "view" in header:
        if header["view"].lower() not in _VIEWS:
            raise TapewalkError("bad_request", f"view must be one of {', '.join(_VIEWS)}.")
        example["view"] = header["view"].lower()
    if "step" in header:
        if not header["step"].isdecimal():
            raise TapewalkError("bad_request", "step must be a whole number, from 0.")
        example["step"] = int(header["step"])
    return example


def _split(text: str) -> tuple[dict[str, str], str]:
    """The header's fields, with an empty comment line as a paragraph break, and the program."""
    lines = re.split(r"\r\n?|\n", text.lstrip("\r\n"))
    fields: dict[str, str] = {}
    key, length = None, 0
    for line in lines:
        if field := _FIELD.match(line):
            key = field[1].lower()
            fields[key] = field[2].strip()
        elif key and _CONTINUATION.match(line):
            fields[key] += f" {line[1:].strip()}" if line[1:].strip() else "\n\n"
        else:
            break
        length += 1
    header = {key: value.replace("\n ", "\n").strip() for key, value in fields.items()}
    return header, "\n".join(lines[length:]).strip("\n") + "\n"


def _request(header: dict[str, str]) -> dict[str, Any]:
    try:
        request = json.loads(header.get("request", "{}"))
    except ValueError:
        request = None
    if not isinstance(request, dict) or "program" in request:
        hint = 'For example: # request: {"output": "loss"}'
        raise TapewalkError("bad_request", "request must be a JSON object of options.", hint)
    request |= {key: header[key].lower() for key in ("mode", "fault") if key in header}
    try:
        ProgramRequest(program="", **request)
    except ValidationError as error:
        problem = error.errors()[0]
        raise TapewalkError("bad_request", f"{problem['loc'][0]}: {problem['msg']}.") from None
    return request
