"""The command, its server and its child, with real PyTorch."""

import base64
import gzip
import json
import re
import subprocess
import sys

import pytest

from tapewalk.cli import main
from tapewalk.opening.files import File
from tests.opening.running import COMMAND, ask, next_run, opened

LAYERS = """\
import torch

class Scale(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.w = torch.nn.Parameter(torch.tensor(2.0))

    def forward(self, x):
        return self.w * x
"""
HOMEWORK = """\
import sys
from layers import Scale
open("runs.txt", "a").write("ran ")
x = float(open(sys.argv[1]).read())
model = Scale()
if __name__ == "__main__":
    print("training")
    while True:
        loss = model(x) ** 2
        loss.backward()
        model.w.data -= 1
        model.zero_grad()
"""


def gradients(trace):
    return {input["name"]: trace["nodes"][input["node"]]["grad"] for input in trace["inputs"]}


def walk_in(file):
    packed = re.search(r'id="walk"[^>]*>([^<]*)<', file.read_text(encoding="utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def write_notebook(path, *cells):
    cells = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    path.write_text(json.dumps({"cells": [{"cell_type": "markdown", "source": "# 1"}, *cells]}))


def test_homework_with_a_data_file_and_a_module_of_its_own(tmp_path):
    (tmp_path / "layers.py").write_text(LAYERS)
    (tmp_path / "x.txt").write_text("3")
    (file := tmp_path / "home work.py").write_bytes(
        HOMEWORK.replace("\n", "\r\n").encode("utf-8-sig")
    )
    with opened(file, "--backward-pass", "2", "--", "x.txt") as client:
        run = next_run(client)
        trace, text = ask(client, "trace", run).json(), run["session"]["program"]
        assert gradients(trace) == {"w": 18} and trace["printed"] == "training\n"  # 2 · (1 · 3) · 3
        sources = {text[node["span"]["start"] : node["span"]["end"]] for node in trace["nodes"]}
        assert sources == {"self.w * x", "model(x) ** 2"} and text.startswith(HOMEWORK)
        assert ask(client, "drawing", run, style="circuit").json()["svg"].startswith("<svg")

        # A request is about the recorded pass, whatever text it carries.
        other = ask(client, "trace", run, program="open('runs.txt', 'a').write('again')")
        assert gradients(other.json()) == {"w": 18}
        assert ask(client, "trace", run, mode="forward").status_code == 422
        assert ask(client, "train", run).status_code == 422
        assert (tmp_path / "runs.txt").read_text() == "ran "

        (tmp_path / "layers.py").write_text(LAYERS.replace("self.w * x", "self.w * x @ x"))
        failed = ask(client, "trace", run := next_run(client, run["number"])).json()
        span = failed["error"]["span"]
        assert run["session"]["program"][span["start"] : span["end"]] == "self.w * x @ x"
        assert failed["error"]["message"].startswith("TypeError") and len(failed["nodes"]) == 3


def test_a_file_without_pytorch_goes_to_the_interpreter_and_only_our_host_is_answered(tmp_path):
    (file := tmp_path / "f.py").write_text("x = 2\ny = 3x + x^2\n")
    with opened(file) as client:
        run = next_run(client)
        assert not run["recorded"] and gradients(ask(client, "trace", run).json()) == {"x": 7}
        assert ask(client, "check", run).json()["ok"]
        file.write_text("x = 5\ny = 3x + x^2\n")
        assert gradients(ask(client, "trace", next_run(client, run["number"])).json()) == {"x": 13}

        port = client.base_url.port
        assert client.base_url.host == "127.0.0.1"
        assert client.get("", headers={"host": f"localhost:{port}"}).status_code == 200
        for headers in ({"host": f"other.test:{port}"}, {"origin": "http://other.test"}):
            for path in ("", "api/v1/opened", "walk.txt"):
                assert client.get(path, headers=headers).status_code == 403


def test_a_notebook_as_a_walk(tmp_path):
    (folder := tmp_path / "course").mkdir()
    (folder / "x.txt").write_text("4")
    write_notebook(
        folder / "lab.ipynb",
        "!pip install \\\n  torch\n%matplotlib inline\nimport torch\ntorch.nn?",
        "%%bash\necho 'not Python'",
        "x = torch.tensor(float(open('x.txt').read()), requires_grad=True)",
        "n = (7\n% 4)\ndisplay(n)",
        "%%time\n%time y = x ** n\ny.backward()",
        "this cell is not finished (",
    )
    done = subprocess.run([*COMMAND, "course/lab.ipynb", "-o", "w.html"], cwd=tmp_path, check=False)
    assert done.returncode == 0 and (tmp_path / "w.html").stat().st_size < 1_000_000
    walk = walk_in(tmp_path / "w.html")
    trace, text = walk["reply"], walk["session"]["program"]
    assert gradients(trace) == {"x": 48} and trace["printed"] == "3\n"
    span = trace["nodes"][-1]["span"]
    assert text[span["start"] : span["end"]] == "x ** n"
    assert [note["code"] for note in trace["notes"]] == ["passed_over"]


@pytest.mark.parametrize(
    ("text", "uses"),
    [
        ("import torch.nn as nn", True),
        ("import os; from torch import nn", True),
        ("import numpy as np, torch", True),
        ("from d2l import torch as d2l", True),
        ("from course import layers", True),
        ("import numpy as np  # no torch here", False),
        ("x = torch.tensor(1.0)", False),
    ],
)
def test_which_files_need_real_pytorch(tmp_path, text, uses):
    (tmp_path / "course").mkdir()
    (tmp_path / "course/layers.py").write_text(LAYERS)
    assert File(tmp_path / "f.py", text, None).uses_pytorch() == uses


def test_what_is_refused_before_anything_runs(tmp_path, capsys):
    (file := tmp_path / "f.py").write_text("x = 2")
    for arguments, said in (
        ([tmp_path / "none.py"], "Cannot read"),
        ([file, "-o", file], "is the program"),
        ([file, "--backward-pass", 0], "Count from 1"),
    ):
        assert main(["open", *map(str, arguments)]) == 1
        assert said in capsys.readouterr().err
    assert file.read_text() == "x = 2"


def test_serve_loads_nothing_that_runs_python():
    code = (
        "import sys, tapewalk.cli, tapewalk.server.serve, tapewalk.server.warm_up;"
        "assert not {'tapewalk.opening', 'tapewalk.capture.session'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
