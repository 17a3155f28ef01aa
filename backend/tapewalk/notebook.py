"""`trace` and `capture`: one backward pass, kept so that a notebook can show it."""

import sys
import warnings
from contextlib import ExitStack
from functools import cached_property
from types import TracebackType
from typing import Any, Self

from tapewalk.derivatives import copied
from tapewalk.drawing import DrawingOptions, draw
from tapewalk.errors import TapewalkError
from tapewalk.explain.excerpts import Excerpts
from tapewalk.explain.notes import notes_on
from tapewalk.explain.notes.order import by_harm
from tapewalk.explain.walkthrough import Walkthrough
from tapewalk.runs.recorded import RecordedProgram
from tapewalk.runs.run import Run, RunError
from tapewalk.schema.common import Note

_MOST_NODES_IN_A_NOTEBOOK = 5_000


class Trace:
    """`value` is the output, and `gradients` holds each input's by name, or None if it was not
    reached. As the last line of a notebook's cell, a trace shows its walk."""

    _view = DrawingOptions()

    def __init__(self, run: Run, text: str = "", error: TapewalkError | None = None) -> None:
        self.value: Any = copied(run.value)
        self.gradients: dict[str, Any] = copied(run.gradients or {})
        self._run, self._program = run, RecordedProgram(text, error or run)

    @cached_property
    def steps(self) -> list[str]:
        """One line for each node on the way forward, then one for each edge on the way back."""
        lines = []
        for step in self._walk.steps(Excerpts()):
            if working := step.get("rule") or step.get("working"):
                parts = (working["subject"], working["formula"], working["numbers"])
                lines.append(" = ".join(dict.fromkeys(part["text"] for part in parts)))
            else:
                narrator = self._walk.narrator
                lines.append(f"{narrator.names[step['node']]}: {narrator.label(step['node'])}")
        return lines

    @cached_property
    def notes(self) -> list[Note]:
        """What went wrong, each with its `code` and `message`. A right program has none."""
        return by_harm([*self._run.notes, *notes_on(self._run, "reverse")])

    def svg(self, step: int | None = None) -> str:
        """The drawing after `steps[step]`, or of the finished pass."""
        nodes, steps = self._walk.for_drawing()
        if step is not None and not -len(steps) <= step < len(steps):
            raise IndexError(f"There is no step {step}: the last one is {len(steps) - 1}.")
        step = None if step is None else step % len(steps)
        run = self._run
        return draw(nodes, steps, run.groups, run.output_node, view=self._view, step=step).svg

    def html(self) -> str:
        """One HTML file that steps through the pass, with no server and no network."""
        from tapewalk import walk  # only this needs the jobs

        return walk.of_recording(self._program, walk.IN_A_WINDOW)

    @cached_property
    def _walk(self) -> Walkthrough:
        return Walkthrough(self._run)

    def _repr_html_(self) -> str | None:
        """A notebook falls back on the picture if this gives nothing."""
        from tapewalk import walk

        if len(self._run.origins) > _MOST_NODES_IN_A_NOTEBOOK or not walk.TEMPLATE.exists():
            return None
        return walk.in_a_notebook(self._program, self.svg())

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"Trace(value={self.value!r}, gradients={self.gradients!r})"


class Capture(Trace):
    """A `Trace` of real PyTorch, from the end of its `with` block on."""

    _view = DrawingOptions("auto")  # a model is folded by module until it fits

    def __init__(self, backward_pass: int) -> None:
        self._backward_pass = backward_pass

    def __getattr__(self, name: str) -> Any:
        if "_run" in vars(self):
            return object.__getattribute__(self, name)
        raise AttributeError("A capture has nothing to show until its `with` block has run a pass.")

    def __enter__(self) -> Self:
        try:
            from tapewalk.capture.session import CaptureSession
        except ModuleNotFoundError as error:
            hint = "Install it with: pip install torch"
            raise TapewalkError("unsupported", "capture needs PyTorch.", hint) from error
        self._session = CaptureSession(sys._getframe(1).f_code.co_filename, self._backward_pass)
        self._listening = ExitStack()
        self._listening.enter_context(self._session.listening())
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType
    ) -> None:
        from tapewalk.capture.session import DIFFERS

        self._listening.__exit__(kind, error, at)
        session = vars(self).pop("_session")
        try:
            super().__init__(session.run(), session.sources.text)
        except RunError as failure:
            super().__init__(failure.run, session.sources.text, failure)
        except TapewalkError:
            if error is None:
                raise
            return
        for note in self._run.notes:
            if note["code"] == DIFFERS:
                warnings.warn(note["message"], RuntimeWarning, stacklevel=2)
