import io
import json
import os
import socket
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tapewalk.cli import main

PROGRAM = "x = 2\ny = 3x + x^2\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command on a file p.py. Gives its status, its output and its errors."""
    monkeypatch.chdir(tmp_path)
    recursion_limit = sys.getrecursionlimit()

    def run(command, program=PROGRAM):
        content = program.encode() if isinstance(program, str) else program
        (tmp_path / "p.py").write_bytes(content)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return main(command.split()), *capsys.readouterr()

    yield run
    sys.setrecursionlimit(recursion_limit)


@pytest.mark.parametrize("file", ["p.py", "-"])
@pytest.mark.parametrize("program", [PROGRAM, "\ufeff\r\nx = 2\r\n\r\ny = 3x + x^2"])
def test_grad_prints_the_value_and_the_gradients(run, file, program):
    status, output, _ = run(f"grad {file}", program)
    assert (status, output) == (0, "y = 10.0\ndy/dx = 7.0\n")


def test_grad_prints_matrices_complex_numbers_and_what_the_program_printed(run):
    program = (
        "A = [[1, 2], [3, 4]]; z = 3+4j; u = 0; v = 1\n"
        "print('hi')\ny = sum(A*A) + real(z*z) + sqrt(u)"
    )
    assert run("grad p.py", program)[1].splitlines() == [
        "hi",
        "y = 23.0",
        "dy/dA = [[2.0, 4.0],",
        "         [6.0, 8.0]]",
        "dy/dz = (6-8j)",
        "dy/du = Infinity",
        "dy/dv: not reached",
    ]


def test_json_is_the_api_s_reply_for_errors_too(run):
    assert json.loads(run("grad p.py --json")[1])["gradients"] == {"x": 7}
    status, output, _ = run("grad p.py --json", "y = w")
    assert (status, json.loads(output)["error"]["names"]) == (1, ["w"])
    status, output, _ = run("grad absent.py --json")
    assert (status, json.loads(output)["error"]["code"]) == (1, "bad_request")


def test_a_program_200_calls_deep_runs(run):
    program = "def f(x, n):\n    return x + f(x, n - 1) if n else x\nx = 1; y = f(x, 199)"
    assert run("grad p.py", program)[1] == "y = 200.0\ndy/dx = 200.0\n"


@pytest.mark.parametrize("command", ["grad p.py", "draw p.py -o out.svg"])
@pytest.mark.parametrize(
    ("program", "place", "line", "carets"),
    [
        ("x = 2\ny = 1 + sinn(x)\nz = y", "2:9", "y = 1 + sinn(x)", "        ^^^^"),
        ("\ufeffx = 2\r\ny =\tsinn(x)\r\n", "2:5", "y = sinn(x)", "    ^^^^"),
        ("ｘ = 2; sinn(x)", "1:8", "ｘ = 2; sinn(x)", "        ^^^^"),
    ],
)
def test_an_error_shows_its_line_with_carets(run, tmp_path, command, program, place, line, carets):
    status, output, errors = run(command, program)
    message, shown, underline, *_ = errors.splitlines()
    assert (status, output) == (1, "")
    assert message.startswith(f"p.py:{place}: error: ")
    assert shown == f"  {line}"
    assert underline.startswith(f"  {carets}")
    assert not (tmp_path / "out.svg").exists()


def test_a_very_long_line_is_shown_around_its_error(run):
    _, shown, underline, *_ = run("grad p.py", "x = 2; " + "x + " * 500 + "sinn(x)")[2].splitlines()
    assert len(shown) < 130
    assert shown[underline.index("^") :] == "sinn(x)"


@pytest.mark.parametrize(
    ("command", "program", "says"),
    [
        ("grad absent.py", PROGRAM, "Cannot read absent.py"),
        ("grad .", PROGRAM, "Cannot read ."),
        ("grad p.py", "x = 2 # café".encode("latin-1"), "not UTF-8"),
        ("grad -", b" " * 2_000_001, "TAPEWALK_MAX_BODY_BYTES"),
        ("draw p.py -o absent/out.svg", PROGRAM, "Cannot write absent/out.svg"),
        ("draw p.py -o ./p.py", PROGRAM, "is the program"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_file_that_cannot_be_used_says_why(run, command, program, says):
    status, _, errors = run(command, program)
    assert status == 1
    assert says in errors


def test_draw_writes_svg_to_a_file_or_to_the_output(run, tmp_path):
    assert run("draw p.py -o out.svg")[0] == 0
    svg = (tmp_path / "out.svg").read_text()
    assert "n0" in {element.get("id") for element in ElementTree.fromstring(svg).iter()}
    assert run("draw -")[1] == svg


@pytest.mark.parametrize(
    ("command", "setting", "value"),
    [
        ("grad p.py", "TAPEWALK_MAX_NODES", "many"),
        ("serve", "TAPEWALK_TIMEOUT_SECONDS", "-1"),
        ("serve", "TAPEWALK_WORKERS", "0"),
        ("serve", "TAPEWALK_EXAMPLES_DIR", "absent"),
    ],
)
def test_a_bad_setting_is_named(run, monkeypatch, command, setting, value):
    monkeypatch.setenv(setting, value)
    status, _, errors = run(command)
    assert status == 2
    assert errors.startswith(f"error: {setting} = {value}: ")


def test_a_port_in_use_says_what_to_do(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, errors = run(f"serve --port {taken.getsockname()[1]}")
    assert status == 1
    assert "already in use" in errors
    assert "--port" in errors


def test_the_command_runs_as_a_process_and_says_nothing_else():
    command = [sys.executable, "-m", "tapewalk", "draw", "-"]
    done = subprocess.run(command, input=PROGRAM, capture_output=True, text=True, check=True)
    assert "<svg" in done.stdout
    assert done.stderr == ""


def test_where_graphviz_cannot_load_a_tape_is_still_drawn_with_a_word_on_the_cure(tmp_path):
    (tmp_path / "pygraphviz.py").write_text("raise ImportError('libX11.so.6: not found')")
    command = [sys.executable, "-m", "tapewalk", "draw", "-"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, input=PROGRAM, capture_output=True, text=True, env=environment)
    assert 'id="n0"' in done.stdout
    assert "libX11.so.6" in done.stderr
    assert "apt-get install" in done.stderr


def test_version_is_the_project_s(capsys):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"tapewalk {project['version']}\n"


def test_a_note_names_the_flag_where_the_api_names_its_field(run):
    errors = run("grad p.py", "w = 4\nloss = w * w\ndw = 2 * w\nw -= 0.1 * dw")[2]
    assert "add `--backward-pass 1`" in errors


def test_pass_0_is_refused_in_plain_words(run):
    status, _, errors = run("grad p.py --backward-pass 0")
    assert status == 1 and errors.endswith("`: Passes count from 1, and -1 is the last.\n")


@pytest.mark.parametrize(("name", "is_told"), [("out.svg", False), ("out.PNG", True)])
def test_draw_says_when_the_name_promises_another_format(run, name, is_told):
    status, _, errors = run(f"draw p.py -o {name}")
    assert (status, "holds SVG" in errors) == (0, is_told)
