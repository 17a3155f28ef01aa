"""What Tapewalk made of a program, beside what the real libraries did."""

import re
from typing import NamedTuple

import numpy as np

from benchmarks.compare.sequences.real import Real
from tapewalk import TapewalkError
from tests.asking import array, ask
from tests.handouts.printing import tokens

TOLERANCE = 2e-6  # arrays are printed with eight decimals
NUDGE, SLOPE_TOLERANCE = 1e-6, 1e-4
REQUESTS = [{}, {"backward_pass": 1}, {"backward_pass": -1}, {"mode": "effects"}]
EXPLAINING = ("differs", "random", "kink")
FINE = ("agrees", "raises in both", "explained")
_LEAVES_THE_TAPE = re.compile(r"tolist\(")


class Verdict(NamedTuple):
    outcome: str
    """One of `FINE`, or "refused", or a kind of silent difference."""
    detail: str = ""


def judge(statements, request):
    """None if this is no program to compare, since it raises for a reason of its own."""
    uses_torch = "import torch" in statements
    real = Real().run_watching(statements) if uses_torch else Real().run(statements)
    if real.error and not real.misuses_autograd:
        return None
    try:
        reply = ask("grad", "\n".join([*statements, ""]), **request)
    except TapewalkError as error:
        if real.error:
            return Verdict("raises in both")
        return Verdict("refused", f"{error.code}: {error.message}")
    except Exception as error:
        return Verdict("crashes", repr(error))

    notes = {note["code"]: note["message"] for note in reply["notes"]}
    why = next((notes[code] for code in EXPLAINING if code in notes), None)
    if real.error and "would_raise" not in notes and "fractions" in (why or ""):
        return Verdict("explained", why)
    if real.error:
        found = "would_raise" in notes or "cut_short" in notes
        return Verdict("raises in both") if found else Verdict("no would_raise", str(real.error))
    if "would_raise" in notes:
        return Verdict("false would_raise", notes["would_raise"])
    if "cut_short" in notes:
        return Verdict("refused", notes["cut_short"])
    difference = _in_print(reply, real) or (
        _in_pass(reply, real, statements, request) if uses_torch else _in_slope(reply, statements)
    )
    if not difference:
        return Verdict("agrees")
    return Verdict("explained", why) if why else difference


def _in_print(reply, real):
    ours, theirs = (tokens(text, True) for text in (reply["printed"], "\n".join(real.printed)))
    if len(ours) != len(theirs) or not all(map(_same, ours, theirs)):
        return Verdict("prints otherwise", f"{' '.join(ours)}\nfor {' '.join(theirs)}")
    return None


def _same(ours, theirs):
    try:
        return ours == theirs or _close(float(ours), float(theirs), TOLERANCE)
    except ValueError:
        return False


def _close(ours, theirs, tolerance):
    alike = np.shape(ours) == np.shape(theirs)
    return alike and np.allclose(ours, theirs, tolerance, tolerance, equal_nan=True)


def _in_pass(reply, real, statements, request):
    """The reply's gradient of `w`, beside what that one `.backward()` sent to it in PyTorch."""
    rebinds = sum(bool(re.search(r"^\s*w =", line, re.MULTILINE)) for line in statements) > 1
    if not real.passes or rebinds or any("autograd.grad" in line for line in statements):
        return None
    theirs = real.passes[0 if request.get("backward_pass") == 1 else -1].get("w")
    ours = reply["gradients"].get("w")
    if theirs is None or (ours is not None and _close(array(ours), theirs, TOLERANCE)):
        return None
    return Verdict("other gradient", f"w: {ours} for {theirs}")


def _in_slope(reply, statements):
    """The reply's gradients of `x` and `a`, beside differences of the program in CPython."""
    text = "\n".join(statements)
    if reply["output"]["name"] != "loss" or _LEAVES_THE_TAPE.search(text):
        return None
    for name in {"x", "a"} & reply["gradients"].keys():
        line = next(i for i, each in enumerate(statements) if each.startswith(f"{name} = "))
        direction = "np.array([1, -2, 3])" if name == "a" else "1"
        runs = [
            Real().run(
                [*statements[: line + 1], f"{name} += {h} * {direction}", *statements[line + 1 :]]
            )
            for h in (-NUDGE, 0, NUDGE)
        ]
        if any(run.error or "loss" not in run.names for run in runs):
            continue
        below, above = np.diff([float(run.names["loss"]) for run in runs]) / NUDGE
        ours = np.sum(array(reply["gradients"][name] or 0) * eval(direction))
        smooth = _close(below, above, SLOPE_TOLERANCE)
        if smooth and not _close(ours, (below + above) / 2, 10 * SLOPE_TOLERANCE):
            return Verdict("other gradient", f"{name}: {ours} for {below}")
    return None


def shrunk(statements, request, verdict):
    """The fewest statements that still have this outcome, and their verdict."""
    for position in 2 * [*reversed(range(len(statements)))]:
        fewer = statements[:position] + statements[position + 1 :]
        if position < len(statements) and not statements[position].startswith("import"):
            found = judge(fewer, request)
            if found and _kind_of(found) == _kind_of(verdict):
                statements, verdict = fewer, found
    return statements, verdict


def _kind_of(verdict):
    return verdict if verdict.outcome == "refused" else verdict.outcome
