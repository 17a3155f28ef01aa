import io
import json
import sys

import pytest

import tapewalk
from tapewalk.cli import main
from tapewalk.errors import TapewalkError
from tapewalk.ipynb import code_cells
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits

NOTEBOOK = {
    "nbformat": 4,
    "cells": [
        {"cell_type": "markdown", "source": ["# Slopes\n", "x = 5"]},
        {"cell_type": "code", "source": ["%%bash\n", "ls\n", "\n", "pwd"], "outputs": []},
        {"cell_type": "code", "source": ["%matplotlib inline\n", "x = 3"], "outputs": []},
        {"cell_type": "code", "source": [], "outputs": []},
        {
            "cell_type": "code",
            "source": " \n  if x:\n    y = x * x\n",
            "outputs": [{"png": "A" * 3_000_000}],
        },
    ],
}


@pytest.mark.parametrize("name", ["slopes.ipynb", "Slopes.IPYNB.txt", "slopes.json"])
def test_the_command_line_runs_the_code_cells(tmp_path, capsys, name):
    (tmp_path / name).write_text(json.dumps(NOTEBOOK))
    assert main(["grad", "--json", str(tmp_path / name)]) == 0
    assert json.loads(capsys.readouterr().out)["gradients"] == {"x": 6}


@pytest.mark.parametrize("text", ["<!DOCTYPE html>", "[]", "{}", '{"cells": [1]}', ""])
def test_another_file_of_that_name_is_named_as_the_cause(text):
    with pytest.raises(TapewalkError, match="not a notebook"):
        code_cells(text)


def test_a_notebook_through_a_pipe(monkeypatch, capsys):
    content = json.dumps(NOTEBOOK, indent=1).encode("utf-8-sig")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert main(["grad", "--json", "-"]) == 0
    assert json.loads(capsys.readouterr().out)["gradients"] == {"x": 6}


def test_python_reviews_the_cells_of_a_notebook_s_text():
    cells = [*NOTEBOOK["cells"], {"cell_type": "code", "source": "dx = 3 * x"}]
    assert tapewalk.review(json.dumps({"cells": cells}))["first_wrong"]["name"] == "dx"


def test_a_request_that_holds_a_whole_notebook_is_told_so():
    with pytest.raises(TapewalkError, match="whole notebook"):
        read(json.dumps(NOTEBOOK), Limits())
