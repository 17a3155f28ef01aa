import pytest

from tapewalk.errors import TapewalkError
from tapewalk.jobs.examples import examples

COURSE_LENGTH = len(examples(None))


def own(folder, **files):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return examples(folder)[COURSE_LENGTH:]


def test_a_bare_program_is_an_example(tmp_path):
    program = "# note: a comment of the program's own\nx = 2\ny = x * x\n"
    assert own(tmp_path, **{"03_my_square.py": program}) == [
        {
            "id": "my_square",
            "title": "my square",
            "chapter": "From your teacher",
            "program": program,
            "watch": "",
            "request": {},
        }
    ]


LESSON = """\
# Title: Squares
# chapter: Week 2
# watch: One sentence
#   on two lines.
#
#   Another paragraph.
# question: Why?
# answer: Because: so.
# view: check
# step: 3
# mode: forward
# request: {"tangents": {"x": 2}}
# The program's own comment
x = 2
"""


@pytest.mark.parametrize(
    "saved", [LESSON, "\ufeff" + LESSON.replace("\n", "\r\n"), "\n\n" + LESSON.rstrip()]
)
def test_every_field_of_the_header_however_the_file_was_saved(tmp_path, saved):
    assert own(tmp_path, **{"squares.txt": saved}) == [
        {
            "id": "squares",
            "title": "Squares",
            "chapter": "Week 2",
            "program": "# The program's own comment\nx = 2\n",
            "watch": "One sentence on two lines.\n\nAnother paragraph.",
            "question": "Why?",
            "answer": "Because: so.",
            "view": "check",
            "step": 3,
            "request": {"mode": "forward", "tangents": {"x": 2}},
        }
    ]


def test_files_come_in_counting_order_and_never_take_a_lessons_id(tmp_path):
    files = dict.fromkeys(["10-last.py", "2-xor.py", "._junk.py", "slides.pdf"], "x = 1")
    assert [example["id"] for example in own(tmp_path, **files)] == ["own-xor", "last"]


@pytest.mark.parametrize(
    ("content", "mention"),
    [
        ("# view: graph\nx = 1", "view must be one of"),
        ("# step: last\nx = 1", "step must be"),
        ("# mode: sideways\nx = 1", "mode: "),
        ("# request: mode=forward\nx = 1", "JSON object"),
        ('# request: {"colour": 1}\nx = 1', "colour: "),
        ("# é\nx = 1".encode("latin-1"), "UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, mention):
    with pytest.raises(TapewalkError) as caught:
        own(tmp_path, **{"bad.py": content})
    assert "bad.py" in caught.value.message
    assert mention in caught.value.message
