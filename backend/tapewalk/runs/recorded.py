"""A program that has run once, in real Python, and cannot be run again."""

from dataclasses import dataclass, replace

from tapewalk.engine.backward import CORRECT
from tapewalk.errors import TapewalkError
from tapewalk.runs.run import Options, Run


class PyTorchRun(Run):
    """Its values are those of real PyTorch, rounded to its precision."""


@dataclass(frozen=True)
class RecordedProgram:
    text: str
    outcome: Run | TapewalkError

    def run(self, options: Options) -> Run:
        changes = (options.inputs, options.output, options.seed is not None, options.families)
        if any(changes) or options.mode != "reverse" or options.parts is not CORRECT:
            message = "This pass was recorded from real Python, so it can only be shown as it ran."
            raise TapewalkError("bad_request", message)
        if isinstance(self.outcome, TapewalkError):
            raise self.outcome.with_traceback(None)
        # A model's gradients would not fit in a reply. Its nodes carry their corners.
        return replace(self.outcome, gradients=None)
