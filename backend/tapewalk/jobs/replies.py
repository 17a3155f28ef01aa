"""What several replies hold, and how many numbers one may."""

from collections.abc import Iterable, Mapping

from tapewalk.engine.values import Value
from tapewalk.explain.notes.order import by_harm
from tapewalk.limits import Limits
from tapewalk.runs.encoding import count_numbers, to_json
from tapewalk.runs.run import Run
from tapewalk.schema.common import GradReply, Note, Numbers, Output


def grad_reply(result: Run, explanations: list[Note]) -> GradReply:
    reply: GradReply = {
        "output": output_of(result),
        "notes": by_harm([*result.notes, *explanations]),
        "printed": result.printed,
    }
    if result.tangent is not None:
        reply["output"]["tangent"] = to_json(result.tangent)
    if result.gradients is not None:
        reply["gradients"] = by_name(result.gradients)
    if result.backward_passes:
        reply["backward_passes"] = result.backward_passes
    return reply


def output_of(result: Run) -> Output:
    value = result.value
    return {"name": result.output_name, "shape": list(value.shape), "value": to_json(value)}


def by_name(values: Mapping[str, Value | None]) -> dict[str, Numbers]:
    return {name: to_json(value) for name, value in values.items()}


def require_reply_fits(count: int, limits: Limits) -> None:
    """Call before building a reply with `count` numbers in it."""
    if count > limits.max_reply_numbers:
        what = f"The reply would hold {count:,} numbers."
        hint = "Use smaller arrays, or mark with const(…) the inputs that need no gradient."
        raise limits.exceeded("max_reply_numbers", what, hint)


def require_steps_fit(result: Run, limits: Limits) -> None:
    """Call before telling a run. Each edge is a step, which spells out the names at its ends."""
    records = result.tape.records if result.tape else []
    lengths = [len(origin.name or "") for origin in result.origins]
    letters = (lengths[node] for record in records for node in record.inputs)
    own_ops = (len(r.op.name) for r in records if r.op and r.op.family == "custom")
    if sum(lengths) + sum(letters) + sum(own_ops) > limits.max_reply_numbers // 2:
        what = "The names in the steps would have too many characters."
        raise limits.exceeded("max_reply_numbers", what, "Use shorter names.")


def numbers_in(values: Iterable[Value | None]) -> int:
    return sum(map(count_numbers, values))


def numbers_in_inputs(result: Run) -> int:
    return numbers_in(input.value for input in result.inputs.values())


def numbers_in_grad_reply(result: Run) -> int:
    return numbers_in([result.value, result.tangent, *(result.gradients or {}).values()])
