from itertools import count

import pytest

from tapewalk.analysis.check import report
from tapewalk.limits import Limits
from tapewalk.runs import pacing
from tests.asking import PATIENT


@pytest.fixture(autouse=True)
def a_default_servers_effort(monkeypatch):
    """The tests have a long time limit, and a check must still do no more than it usually does."""
    for share in ("FOR_RULES", "FOR_ELEMENTS", "FOR_THE_PLOT"):
        scale = Limits().timeout_seconds / PATIENT.timeout_seconds
        monkeypatch.setattr(report, share, getattr(report, share) * scale)


@pytest.fixture
def ticks(monkeypatch):
    """A clock that moves on by 10 ms each time it is read. `next(ticks)` is how often it was."""
    readings = count()
    monkeypatch.setattr(pacing, "monotonic", lambda: next(readings) / 100)
    return readings
