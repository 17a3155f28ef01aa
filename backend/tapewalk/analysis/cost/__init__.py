"""What a framework would spend on a pass. It is counted, not timed."""

from tapewalk.analysis.cost.arithmetic import Arithmetic
from tapewalk.analysis.cost.memory import Memory
from tapewalk.explain.named_nodes import NamedNodes
from tapewalk.runs.run import Run
from tapewalk.runs.schedule import schedule
from tapewalk.schema.cost import Cost, CostReply


def cost_of(run: Run) -> CostReply:
    """Use it under `resumed(run, limits)`. `run` is in reverse mode, with `record` and `watch`."""
    named = NamedNodes(run)
    arithmetic = Arithmetic(named)

    def counted(recompute: bool) -> Cost:
        steps = schedule(run, recompute)
        memory = Memory(named, steps)
        return {
            "saved_bytes": memory.saved_bytes,
            "peak_bytes": max(memory.live_bytes, default=0),
            "flops": arithmetic.of_pass(steps),
            "saved": memory.saved,
            "live_bytes": memory.live_bytes,
        }

    cost = counted(recompute=True)
    # Either of the other methods needs one pass for each number that the gradient holds.
    numbers = sum(x.value.size * (1 + (x.value.dtype.kind == "c")) for x in run.inputs.values())
    forward = cost["flops"]["forward"]
    reply: CostReply = {
        **cost,  # type: ignore[typeddict-item]
        "input_numbers": numbers,
        "forward_mode_flops": numbers * (forward + arithmetic.of_tangents()),
        "finite_differences_flops": (numbers + 1) * forward,
    }
    if run.checkpoints:
        reply["without_checkpoints"] = counted(recompute=False)
    return reply
