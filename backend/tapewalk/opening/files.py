"""Reads the file that is opened, and tells whether it needs real PyTorch."""

import re
from dataclasses import dataclass
from pathlib import Path

from tapewalk import ipynb
from tapewalk.errors import TapewalkError
from tapewalk.language.reader import decode

_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([^#;\n]+)", re.M)
_NEEDS_PYTORCH = re.compile(r"torch|fastai|lightning|transformers")


@dataclass(frozen=True)
class File:
    path: Path
    text: str
    cells: list[str] | None
    """Of a notebook. `text` holds them, with an empty line between each and the next."""

    @classmethod
    def read(cls, path: Path) -> "File":
        try:
            text = re.sub(r"\r\n?", "\n", decode(path.read_bytes()))
        except OSError as error:
            raise TapewalkError("bad_request", f"Cannot read {path}: {error.strerror}.") from None
        if ipynb.is_notebook(path.name):
            return cls(path, ipynb.code_cells(text), ipynb.cells(text))
        return cls(path, text, None)

    def uses_pytorch(self) -> bool:
        """Whether it imports PyTorch, or a module beside it that does."""
        waiting, seen = [self.text], set[Path]()
        while waiting:
            for package, names in _IMPORT.findall(waiting.pop()):
                words = re.findall(r"[\w.]+", names)
                for module in [package, *(f"{package}.{word}".lstrip(".") for word in words)]:
                    if _NEEDS_PYTORCH.search(module):
                        return True
                    base = self.path.parent.joinpath(*module.split("."))
                    for path in {Path(f"{base}.py"), base / "__init__.py"} - seen:
                        seen.add(path)
                        if module and path.is_file():
                            waiting.append(path.read_text(encoding="utf-8", errors="replace"))
        return False
