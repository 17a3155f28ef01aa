"""Follows "Add an operation" in a copy of the project, and runs the tests that it then gets."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
TEXT = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")


def test_one_entry_and_one_sample_add_an_operation(tmp_path):
    entry, sample = re.findall(r"```python\n(.*?)```", TEXT, re.DOTALL)
    for folder in ("backend", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("static"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for path, code in [
        ("backend/tapewalk/ops/nn/activations.py", entry),
        ("tests/ops/samples.py", f"SAMPLES |= {{{sample}}}"),
    ]:
        with open(tmp_path / path, "a", encoding="utf-8") as file:
            file.write(f"\n{code}")

    folders = ["tests/ops/test_samples.py", "tests/explain", "tests/export"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-k", "softsign", *folders],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "backend")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout  # it is 5 if no test was selected
