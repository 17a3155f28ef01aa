"""A Jupyter notebook as the text of one program."""

import json
from typing import Final

from tapewalk.errors import TapewalkError

MOST_BYTES: Final = 50_000_000  # a notebook holds its plots too


def is_notebook(file_name: str) -> bool:
    """A browser may have saved it as `name.ipynb.txt`."""
    return ".ipynb" in file_name.lower().rpartition("/")[2]


def code_cells(notebook: str) -> str:
    return "\n\n".join(cells(notebook)) + "\n"


def cells(notebook: str) -> list[str]:
    """The code cells in their order. `# %%` marks the end of one that starts with `%%`."""
    try:
        every = json.loads(notebook)["cells"]
        code = ["".join(cell["source"]) for cell in every if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        message = "This file is not a notebook as Jupyter saves one."
        hint = "Open it in Jupyter and save it again. From GitHub, download the raw file."
        raise TapewalkError("bad_request", message, hint) from None
    code = [cell.lstrip("\r\n").rstrip() for cell in code if cell.strip()]
    return [f"{cell}\n# %%" if cell.startswith("%%") else cell for cell in code]
