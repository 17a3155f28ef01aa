"""Which rule made each node of a backward pass that the program put on the tape."""

from tapewalk.engine.backward import Flow
from tapewalk.language.runtime.recorder import Recorder
from tapewalk.runs.run import RuleUse


class RuleUses:
    """Watches one pass. Once its nodes have their origins, `mark` adds the rules to them."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._uses: list[tuple[range, RuleUse]] = []
        self._totals: dict[int, int | None] = {}  # by the edge's target

    def watch(self, flow: Flow) -> None:
        recorder, edge = self._recorder, flow.edge
        if not recorder.shown or recorder.paused:
            return
        first, output = len(recorder.origins), recorder.node_of(edge.result)
        if self._uses:
            first, output = max(first, self._uses[-1][0].stop), self._uses[-1][1].output
        made = range(first, len(recorder.records))
        target = recorder.node_of(edge.inputs[edge.position])
        origins = recorder.origins
        name = origins[output].name if output is not None and output < len(origins) else None
        self._uses.append((made, RuleUse(edge.op.name, output, target, name)))
        total = recorder.node_of(flow.total)
        self._totals[edge.target] = total if total in made else None

    def mark(self) -> None:
        origins, gradients = self._recorder.origins, set(self._totals.values())
        for made, use in self._uses:
            for node in made:
                origins[node].rule, origins[node].is_gradient = use, node in gradients
