"""What a name says about the gradient that it may hold. Only the flow of data can confirm it."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Final

VALUE_ATTRIBUTES: Final = ("data", "value", "val", "v", "values", "array", "x", "primal")
"""Where an object of a home-made engine keeps its number."""
GRADIENT_ATTRIBUTES: Final = ("grad", "gradient", "grad_value", "adjoint", "adj", "bar", "g")
"""Where it keeps that number's gradient."""

_WORD: Final = "gradients?|grads?|deltas?|nabla|adjoint|adj|derivative|deriv|der"
_FRACTION: Final = re.compile(r"(?:d|∂|del_|partial_)_?(.+?)(?:_?d|_?∂|_del_|_wrt_)_?(.+)")
_AFFIXES: Final = [
    re.compile(rf"(?:{_WORD})_?(?:wrt_|of_)?(.+)", re.IGNORECASE),
    re.compile(rf"(.+?)_?(?:{_WORD}|bar)", re.IGNORECASE),
    re.compile(r"(?:del_|[dδΔ∇]_?)(.+)"),
    re.compile(r"g_?(.+)"),
]
_ANY_GRADIENT: Final = re.compile(
    rf"[dgδ]\d*|(?:.*_)?(?:{_WORD}|upstream|cotangent)(?:\d*|_.*)", re.IGNORECASE
)
_BACKWARD: Final = re.compile(r"back|bwd|bprop|vjp|grad|reverse", re.IGNORECASE)
_LAST_PART: Final = re.compile(r"""(?:(\w+)|\[['"]([^'"]+)['"]\])((?:\[[^'"\[\]]*\])*)$""")


@dataclass(frozen=True, slots=True)
class NameHint:
    """`dLdz` may be the derivative of `top`, which is `L`, with respect to `of`, which is `z`."""

    of: str
    """A `bare` name. It is empty for a name such as `g` or `delta`, which does not say."""
    top: str | None = None


def bare(name: str) -> str:
    """A name without what holds it: `W` for `self.W` and `params['W']`, `hs[2]` for `net.hs[2]`."""
    found = _LAST_PART.search(name)
    return (found[1] or found[2]) + found[3] if found else name


@lru_cache(maxsize=4096)
def hints(name: str) -> tuple[NameHint, ...]:
    """The ways to read a name as a gradient's, the likeliest first.

    Most mean nothing: `data` reads as the gradient of `ata`. A hint counts where the forward pass
    has a value of that name.
    """
    last = _LAST_PART.search(name)
    if not last or _is_local(name):
        return ()
    word, index, holder = last[1] or last[2], last[3], name[: last.start()].removesuffix(".")
    found = []
    if fraction := _FRACTION.fullmatch(word):
        found.append(NameHint(fraction[2] + index, fraction[1]))
    elif fraction := _FRACTION.fullmatch(word.removeprefix("all_")):  # one for each layer
        found.append(NameHint(f"all_{fraction[2]}{index}", fraction[1]))
    if not re.fullmatch(_WORD, word, re.IGNORECASE):
        found += [NameHint(m[1] + index) for affix in _AFFIXES if (m := affix.fullmatch(word))]
    if holder and word in GRADIENT_ATTRIBUTES:
        found.append(NameHint(bare(holder) + index))
    if holder and (is_any_gradient(holder) or bare(holder) in ("dparams", "d_params")):
        found.append(NameHint(word + index))
    if is_any_gradient(name):
        found.append(NameHint(""))
    return tuple(dict.fromkeys(found))


def is_any_gradient(name: str) -> bool:
    """Whether the name says "gradient" in so many words, or is the usual `g` or `d`."""
    return bool(_ANY_GRADIENT.fullmatch(bare(name).partition("[")[0])) and not _is_local(name)


def _is_local(name: str) -> bool:
    """`local_grads` holds one operation's slopes, which are yet to be multiplied by a gradient."""
    return "local" in bare(name).lower()


def is_backward_function(name: str) -> bool:
    return bool(_BACKWARD.search(name))
