"""Keeps what happened on each edge of a backward pass, within the limit on memory."""

from tapewalk.engine.backward import Flow, Watcher
from tapewalk.limits import Limits


def keeping(flows: list[Flow], limits: Limits) -> Watcher:
    """A small tape can have large flows: each `x[i]` sends back an array of the size of `x`."""
    bytes_left = limits.max_tape_bytes

    def keep(flow: Flow) -> None:
        nonlocal bytes_left
        before = flow.gradient
        for array in (flow.unsummed, flow.contribution, flow.total):
            if array is not before:
                bytes_left -= array.nbytes
            before = array
        if bytes_left < 0:
            what = "The gradients kept for stepping through the backward pass take too many bytes."
            raise limits.exceeded("max_tape_bytes", what, "Use smaller arrays or fewer rounds.")
        flows.append(flow)

    return keep
