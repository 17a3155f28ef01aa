"""The notes `nan` and `overflow`: where a number that is not finite was born."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from tapewalk.engine.backward import Flow
from tapewalk.engine.forward import Dual
from tapewalk.engine.op import Op
from tapewalk.engine.values import Value
from tapewalk.explain.notes.evidence import Evidence, first_where
from tapewalk.runs.recorded import PyTorchRun
from tapewalk.runs.sizes import is_finite
from tapewalk.schema.common import Note

_LARGEST = "float64 holds nothing above 1.8e308"
_POSITIVE = "Keep its input above 0, for example with maximum(x, 1e-12)."
_WITHIN_ONE = "Keep its input strictly between −1 and 1, for example with clip."
_NONZERO = "Keep the denominator away from 0, for example by adding 1e-12."
_CURES = {
    **dict.fromkeys(["log", "log2", "log10", "sqrt"], _POSITIVE),
    **dict.fromkeys(["arcsin", "arccos", "arctanh"], _WITHIN_ONE),
    **dict.fromkeys(["divide", "reciprocal", "floor_divide", "mod"], _NONZERO),
    "log1p": "Keep its input above −1.",
    "arccosh": "Keep its input above 1.",
    "power": "Keep the base above 0, or the exponent a positive whole number.",
}
_STABLE_LOGS = {
    "softmax": "Write log_softmax(z), or cross_entropy, in place of log(softmax(z)).",
    "sigmoid": "Write -softplus(-z) in place of log(sigmoid(z)).",
}
# By what is done with the result of exp.
_STABLE_FORMS = {
    ("sum", "log"): "logsumexp(x) in place of log(sum(exp(x)))",
    ("sum", "divide"): "softmax(x) in place of exp(x) / sum(exp(x))",
    ("add", "log"): "softplus(x) for log(1 + exp(x)), or logaddexp(a, b) for log(exp(a) + exp(b))",
    ("log1p",): "softplus(x) in place of log1p(exp(x))",
    ("add", "divide"): "sigmoid(x) in place of 1 / (1 + exp(-x)), or softmax or tanh for their "
    "own quotients",
}


def non_finite_values(evidence: Evidence) -> list[Note]:
    bad = {node for node, value in enumerate(evidence.values) if not is_finite(value)}

    def is_born(node: int) -> bool:
        record = evidence.records[node]
        if record.op is None:  # an infinity that was typed is meant, as in an attention mask
            return _has_nan(evidence.values[node])
        if _has_nan(evidence.values[node]):
            return not any(map(_has_nan, evidence.inputs_of(node)))
        return bad.isdisjoint(record.inputs)

    return [_value_note(evidence, node) for node in evidence.few(filter(is_born, sorted(bad)))]


def _value_note(evidence: Evidence, node: int) -> Note:
    record, value, inputs = evidence.records[node], evidence.values[node], evidence.inputs_of(node)
    who = evidence.called(node)
    if record.op is None:
        message = f"{who} is NaN from the start, and so is all that is computed from it."
        return evidence.note("nan", node, f"{message} Check the numbers that it is made of.")
    is_nan = _has_nan(value)
    given = _given(evidence, node, np.isnan(value) if is_nan else ~np.isfinite(value))
    again = partial(record.op, *inputs, **record.params)
    in_pytorch = isinstance(evidence.run, PyTorchRun)
    if not is_nan and (_overflows(again) or (in_pytorch and _fits_float64(record.op, again))):
        most = "its dtype holds nothing that large" if in_pytorch else _LARGEST
        message = f"{who} overflowed{given}: {most}, so it became ∞."
        return evidence.note("overflow", node, f"{message} {_stable_form(evidence, node)}")
    if not all(map(is_finite, inputs)):
        cause, cure = "∞ − ∞, ∞ / ∞ and 0 × ∞ have no value", "Remove the infinity that it reads."
    else:
        cause, cure = "it is not defined there", _cure(evidence, node)
    born = "NaN was born" if is_nan else "An infinity was born"
    return evidence.note("nan", node, f"{born} in {who}{given}: {cause}. {cure}")


def non_finite_derivatives(evidence: Evidence, notes: list[Note]) -> list[Note]:
    """`notes`, and those on derivatives. A better note on one node replaces the earlier one."""
    run = evidence.run
    gradients = (run.gradients or {}).values() or map(run.node_gradients.get, evidence.input_nodes)
    results = [run.tangent] if evidence.mode == "forward" else gradients
    if all(result is None or is_finite(result) for result in results):
        return notes
    find = _in_tangents if evidence.mode == "forward" else _in_gradients
    found = list(find(evidence, {note["node"] for note in notes}))
    replaced = {note["node"] for note in found if note["code"] == "nan"}
    return [n for n in notes if n["code"] != "nan" or n["node"] not in replaced] + found


def _in_gradients(evidence: Evidence, noted: set[int]) -> Iterator[Note]:
    first: dict[str, Flow] = {}

    def watch(flow: Flow) -> None:
        if _has_nan(flow.contribution) and not _has_nan(flow.gradient):
            first.setdefault("nan", flow)
        elif is_finite(flow.gradient) and not is_finite(flow.contribution):
            first.setdefault("infinity", flow)

    evidence.replay(evidence.parts, watch)
    if (flow := first.get("infinity")) and flow.edge.node not in noted:
        again = partial(evidence.parts.rule, flow.edge, flow.gradient)
        yield _infinite_slope(evidence, flow.edge.node, _overflows(again), "gradient")
    if flow := first.get("nan"):
        node = flow.edge.node
        born = f"NaN was born in the backward step of {evidence.called(node)}"
        if np.any(flow.gradient == 0) and _feeds_a_branch(evidence, node):
            message = (
                f"{born}, in the branch of a where that was not taken. That branch gets a gradient "
                "of 0, but its slope there is infinite or NaN, and 0 times that is NaN. Make the "
                "branch's input safe as well: where(ok, f(where(ok, x, 1)), other)."
            )
            yield evidence.note("nan", node, message)
        elif not is_finite(flow.gradient):
            return  # that infinity has its own note
        elif node not in noted and not any(map(_has_nan, evidence.inputs_of(node))):
            cure = "Remove the infinity, or the zero that meets it."
            message = f"{born}: 0 × ∞, 0 / 0 and ∞ / ∞ have no value. {_cure(evidence, node, cure)}"
            yield evidence.note("nan", node, message)
        elif node in noted and not _has_nan(evidence.values[node]):
            message = f"{born}: its value is infinite, and 0 × ∞ has no value. Keep that finite."
            yield evidence.note("nan", node, message)


def _in_tangents(evidence: Evidence, noted: set[int]) -> Iterator[Note]:
    for node, record in enumerate(evidence.records):
        dual = record.value
        if record.op and isinstance(dual, Dual) and not is_finite(dual.tangent):
            if _has_nan(dual.tangent) and node not in noted:
                message = (
                    f"NaN was born in the tangent of {evidence.called(node)}: its slope there is "
                    f"infinite or NaN, and 0 × ∞ has no value. {_cure(evidence, node)}"
                )
                yield evidence.note("nan", node, message)
            elif node not in noted:
                yield _infinite_slope(evidence, node, record.op.name not in _CURES, "tangent")
            return


def _infinite_slope(evidence: Evidence, node: int, overflowed: bool, what: str) -> Note:
    who = evidence.called(node)
    if overflowed:
        message = f"The {what} overflowed in {who}: it passed 1.8e308, the most that float64 holds."
        return evidence.note("overflow", node, f"{message} Scale the numbers down.")
    message = (
        f"{who} has an infinite slope here, so the {what} that it passes on is infinite, and NaN "
        f"wherever that meets a 0. {_cure(evidence, node)}"
    )
    return evidence.note("nan", node, message)


def _cure(evidence: Evidence, node: int, otherwise: str = "Move its input off this point.") -> str:
    name, inputs = evidence.op_name(node), evidence.records[node].inputs
    if name == "log" and evidence.op_name(inputs[0]) in _STABLE_LOGS:
        return _STABLE_LOGS[evidence.op_name(inputs[0])]
    return _CURES.get(name, otherwise)


def _stable_form(evidence: Evidence, node: int) -> str:
    if evidence.op_name(node) != "exp":
        return "Scale the numbers down, or work with their logarithms."
    for user in evidence.users[node]:
        name = evidence.op_name(user)
        for uses in [(name,), *((name, evidence.op_name(u)) for u in evidence.users[user])]:
            if uses in _STABLE_FORMS:
                return f"Write {_STABLE_FORMS[uses]}: the same function, which never overflows."
    return (
        "Subtract the largest value before exp, or use a stable form: softmax, logsumexp, "
        "sigmoid or softplus."
    )


def _feeds_a_branch(evidence: Evidence, node: int) -> bool:
    downstream = {node}
    for later in range(node + 1, len(evidence.records)):
        if not downstream.isdisjoint(evidence.records[later].inputs):
            if evidence.op_name(later) == "where":
                return True
            downstream.add(later)
    return False


def _given(evidence: Evidence, node: int, bad: Value) -> str:
    """`, given −1`: the inputs of an elementwise operation at its first bad element."""
    op = evidence.records[node].op
    if not (op and op.rule and op.rule.kind == "elementwise"):
        return ""
    return f", given {' and '.join(first_where(bad, x) for x in evidence.inputs_of(node))}"


def _overflows(compute: Callable[[], object]) -> bool:
    """Tells a number that outgrew float64 from a true infinity such as 1 / 0."""
    flags = []
    with np.errstate(over="call", call=lambda *_: flags.append(True)):
        compute()
    return bool(flags)


def _fits_float64(op: Op, compute: Callable[[], Value]) -> bool:
    """Only our own operations can be asked: PyTorch's would round again."""
    return op.family != "custom" and is_finite(compute())


def _has_nan(value: Value) -> bool:
    return bool(np.isnan(value).any())
