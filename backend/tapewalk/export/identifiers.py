"""Python names that stay as close to the student's as they can, and never clash."""

import builtins
import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

_LONGEST = 60
_NEVER = {*keyword.kwlist, "__debug__", "complex", "float", "value_and_grads"}


class Identifiers:
    """Whoever asks for a name first gets it."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = {*_NEVER, *reserved}
        self._clashes: Counter[str] = Counter()
        self._temporaries = 0

    def take(self, wanted: str) -> str:
        """`h#2` becomes `h_2`, `ps[0]` becomes `ps_0`, and `np` becomes `np_`."""
        name = stem = _identifier(wanted)
        while name in self._taken:
            self._clashes[stem] += 1
            name = f"{stem}_{self._clashes[stem] if self._clashes[stem] > 1 else ''}"
        self._taken.add(name)
        return name

    def take_global(self, wanted: str) -> str:
        """A name at the top of the script must not hide what other functions use."""
        name = re.sub("^__+", "_", _identifier(wanted))
        return self.take(f"{name}_" if hasattr(builtins, name) else name)

    def temporary(self) -> str:
        self._temporaries += 1
        return self.take(f"t{self._temporaries}")


def _identifier(text: str) -> str:
    if text.isascii() and text.isidentifier() and len(text) <= _LONGEST:
        return text
    letters = (c if f"_{c}".isidentifier() else " " for c in _normal(text[:_LONGEST]))
    name = _normal("_".join("".join(letters).split()))
    return name if name.isidentifier() else f"v{name}"


def _normal(text: str) -> str:
    """The form in which Python compares names."""
    return unicodedata.normalize("NFKC", text)
