import json

import pytest

from tapewalk.cli import main
from tapewalk.errors import TapewalkError
from tapewalk.ipynb import code_cells

NOTEBOOK = {
    "nbformat": 4,
    "cells": [
        {"cell_type": "markdown", "source": ["# Slopes\n", "x = 5"]},
        {"cell_type": "code", "source": ["%%bash\n", "ls\n", "\n", "pwd"], "outputs": []},
        {"cell_type": "code", "source": ["%matplotlib inline\n", "x = 3"], "outputs": []},
        {"cell_type": "code", "source": [], "outputs": []},
        {"cell_type": "code", "source": "y = x * x\n", "outputs": [{"png": "A" * 3_000_000}]},
    ],
}


@pytest.mark.parametrize("name", ["slopes.ipynb", "Slopes.IPYNB.txt"])
def test_the_command_line_runs_the_code_cells(tmp_path, capsys, name):
    (tmp_path / name).write_text(json.dumps(NOTEBOOK))
    assert main(["grad", "--json", str(tmp_path / name)]) == 0
    assert json.loads(capsys.readouterr().out)["gradients"] == {"x": 6}


@pytest.mark.parametrize("text", ["<!DOCTYPE html>", "[]", "{}", '{"cells": [1]}', ""])
def test_another_file_of_that_name_is_named_as_the_cause(text):
    with pytest.raises(TapewalkError, match="not a notebook"):
        code_cells(text)
