"""Notes on what went wrong in a run, each with its cause and cure. An ordinary program has none."""

import numpy as np

from tapewalk.engine.backward import CORRECT, Parts
from tapewalk.engine.rules import using_rules
from tapewalk.explain.notes.cancelled import cancelled
from tapewalk.explain.notes.evidence import Evidence
from tapewalk.explain.notes.kinks import kinks
from tapewalk.explain.notes.losses import loss_broadcast, squashed_twice
from tapewalk.explain.notes.non_finite import non_finite_derivatives, non_finite_values
from tapewalk.explain.notes.sizes import exploding, vanishing
from tapewalk.explain.notes.stuck import dead_relus, not_reached
from tapewalk.runs.run import Run
from tapewalk.schema.common import Note


def notes_on(run: Run, mode: str, parts: Parts = CORRECT) -> list[Note]:
    """`run` has a tape."""
    with using_rules(run.rules), np.errstate(all="ignore"):
        evidence = Evidence(run, mode, parts)
        notes = non_finite_values(evidence)
        if mode == "evaluate" or run.output_node is None:
            return notes
        notes = non_finite_derivatives(evidence, notes)
        for find in (
            loss_broadcast,
            squashed_twice,
            kinks,
            dead_relus,
            cancelled,
            vanishing,
            exploding,
            not_reached,
        ):
            notes += find(evidence)
        return notes


def kink_notes(run: Run) -> list[Note]:
    """The `kink` notes alone, of a run in reverse mode."""
    with using_rules(run.rules), np.errstate(all="ignore"):
        return kinks(Evidence(run, "reverse", CORRECT))
