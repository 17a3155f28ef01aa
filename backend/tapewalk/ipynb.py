"""A Jupyter notebook as the text of one program."""

import json
import re
from typing import Final

from tapewalk.errors import TapewalkError

MOST_BYTES: Final = 50_000_000  # a notebook holds its plots too
_START: Final = re.compile(r'\s*\{\s*"(?:cells|metadata|nbformat)"\s*:')


def is_notebook(file_name: str) -> bool:
    """A browser may have saved it as `name.ipynb.txt`."""
    return ".ipynb" in file_name.lower().rpartition("/")[2]


def looks_like_notebook(text: str) -> bool:
    """For one that comes with no file name, as through a pipe or in a request."""
    return bool(_START.match(text)) and '"cell_type"' in text


def program_in(text: str) -> str:
    return code_cells(text) if looks_like_notebook(text) else text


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
    code = [_unindented(cell.rstrip()) for cell in code if cell.strip()]
    return [f"{cell}\n# %%" if cell.startswith("%%") else cell for cell in code]


def _unindented(cell: str) -> str:
    """Jupyter takes the indent of a cell's first line off all its lines."""
    code = cell.lstrip()
    indent = re.split(r"[\r\n]", cell.removesuffix(code))[-1]
    return code.replace(f"\n{indent}", "\n")
