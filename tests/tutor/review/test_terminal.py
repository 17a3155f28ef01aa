"""`tapewalk review` and `tapewalk.review`, as an autograder calls them."""

import json
import sys

import pytest

import tapewalk
from tapewalk.cli import main

RIGHT = "x = 3\ny = x * x\ndx = x\ndx += x\n"
WRONG = "x = 3\ny = x * x + sin(x)\ndx = 2 * x\ndx = cos(x)\n"
FILES = {"right.py": RIGHT, "wrong.py": WRONG, "plain.py": "x = 2\ny = 3x\n", "broken.py": "x = ("}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TAPEWALK_TIMEOUT_SECONDS", "120")
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    recursion_limit = sys.getrecursionlimit()
    yield lambda command: (main(["review", *command.split()]), *capsys.readouterr())
    sys.setrecursionlimit(recursion_limit)


def test_it_prints_the_marked_lines_and_the_mend(run):
    status, output, _ = run("wrong.py")
    assert status == 1
    assert [line.strip() for line in output.splitlines()] == [
        "wrong.py:4: this gradient line is wrong",
        "3 ✓ dx = 2 * x",
        "4 ✗ dx = cos(x)",
        "This replaces what `dx` got on line 3. `x` is used three times, so its contributions add.",
        "dx is −0.99 here, and should be 5.01.",
        "Write: dx += cos(x)",
    ]


@pytest.mark.parametrize(
    ("files", "status"),
    [("right.py plain.py", 0), ("wrong.py right.py", 1), ("wrong.py broken.py", 2), ("no.py", 2)],
)
def test_the_status_is_that_of_the_worst_file(run, files, status):
    assert run(files)[0] == status


def test_json_has_a_line_for_each_file_even_after_an_error(run):
    _, output, errors = run("--json broken.py wrong.py plain.py right.py")
    replies = [json.loads(line) for line in output.splitlines()]
    assert [reply["file"] for reply in replies] == ["broken.py", "wrong.py", "plain.py", "right.py"]
    assert replies[0]["error"]["code"] == "syntax"
    assert [reply["ok"] for reply in replies[1:]] == [False, None, True]
    assert "broken.py:1:" in errors


def test_from_python():
    assert tapewalk.review(RIGHT)["ok"] is True
    assert tapewalk.review(WRONG)["first_wrong"]["mend"] == "dx += cos(x)"
    with pytest.raises(tapewalk.TapewalkError):
        tapewalk.review("x = (")
