"""What is written in an operator: its sign or name, with its literals."""

import re
from collections import defaultdict
from collections.abc import Sequence

from tapewalk.drawing.folds import Fold
from tapewalk.drawing.structure import Vertex
from tapewalk.drawing.text import count_text

_INFIX = {"add": "+", "subtract": "−", "multiply": "×", "divide": "÷", "matmul": "@", "power": "^"}
_OTHERS = {"negative": "−□", "transpose": "□ᵀ", "input": "new leaf", "const": "copy"}
_SUPERSCRIPTS = str.maketrans("0123456789−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_MODULE = re.compile(r"(?P<name>\S+) \((?P<kind>[A-Z]\w*)\)")
_MOST_OPERANDS_WRITTEN, _LONGEST_INDEX = 3, 16
_MOST_SIGNS_OF_A_LINE, _LONGEST_LIST_OF_SIGNS = 3, 14


def sign_of(vertex: Vertex, vertices: Sequence[Vertex]) -> str:
    """`×`, `+ 0.1`, `1 −`, `□²`, `tanh` or `maximum(□, 0)`. The □ is what the wire brings."""
    literals = [vertices[used].literal for used in vertex.inputs]
    if vertex.op in _INFIX and len(literals) == 2:
        left, right = literals
        if vertex.op == "power" and right.lstrip("−").isdigit():
            return (left or "□") + right.translate(_SUPERSCRIPTS)
        if vertex.op == "power" and (left or right):
            return f"{left or '□'}^{right or '□'}"
        return f"{left} {_INFIX[vertex.op]} {right}".strip()
    if vertex.op == "index" and vertex.label.endswith("]"):
        index = vertex.label[_opening_bracket(vertex.label) :]
        return "[indices]" if index.startswith("[[") and len(index) > _LONGEST_INDEX else index
    if any(literals) and len(literals) <= _MOST_OPERANDS_WRITTEN:
        return f"{vertex.op}({', '.join(literal or '□' for literal in literals)})"
    return _OTHERS.get(vertex.op, vertex.op)


def _opening_bracket(text: str) -> int:
    depth = 0
    for at in reversed(range(len(text))):
        depth += (text[at] == "]") - (text[at] == "[")
        if not depth:
            return at
    return 0


def heading_of(fold: Fold, vertices: Sequence[Vertex]) -> tuple[str, str]:
    """The two lines in a shut fold.

    A module shows its class over its name. Lines of the program are known by the calls that make
    up most of them or, if they are short, by their operations.
    """
    if fold.kind in ("line", "bundle"):
        alike: dict[str, list[int]] = defaultdict(list)
        for call in _calls_in(fold):
            alike[heading_of(call, vertices)[0]].append(call.operations)
        for name, sizes in alike.items():
            if 2 * sum(sizes) > fold.operations:
                rest = ", …" * (sum(sizes) < fold.operations)
                return name + f" ×{len(sizes)}" * (len(sizes) > 1) + rest, fold.label
    if fold.kind == "line" and fold.operations <= _MOST_SIGNS_OF_A_LINE:
        operations = (v for v in vertices[fold.first : fold.last + 1] if v.inputs)
        signs = [sign_of(vertex, vertices) for vertex in operations]
        for kept in (signs, [signs[0], "…"]):
            if len(listed := " › ".join(kept)) <= _LONGEST_LIST_OF_SIGNS:
                return listed, fold.label
    if fold.kind == "call" and (module := _MODULE.fullmatch(fold.label)):
        return module["kind"], ".".join(module["name"].split(".")[-2:])
    return fold.label, fold.detail or count_text(fold.operations, "op")


def _calls_in(fold: Fold) -> list[Fold]:
    if fold.kind == "call":
        return [fold]
    is_searched = fold.kind in ("line", "bundle")
    return [call for inner in fold.folds if is_searched for call in _calls_in(inner)]
