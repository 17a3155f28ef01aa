"""Run each handout on the real libraries and keep what it prints in printed.json.

Run it with a Python that has NumPy, SciPy, PyTorch, JAX, autograd and micrograd.
"""

import contextlib
import io
import json
import runpy
from pathlib import Path

import jax

HERE = Path(__file__).parent


def printed_by(program):
    jax.config.update("jax_enable_x64", False)  # one handout turns it on
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        runpy.run_path(str(program))
    return printed.getvalue()


if __name__ == "__main__":
    printed = {path.stem: printed_by(path) for path in sorted(HERE.glob("programs/*.txt"))}
    (HERE / "printed.json").write_text(json.dumps(printed, indent=1) + "\n")
