"""Importing this runs a small program, so that no request pays for imports and first calls."""

import gc

from tapewalk.limits import Limits
from tapewalk.server.answer import RawRequest, answer
from tapewalk.server.routes import ROUTES

PROGRAM = b"""
W = randn(2, 2)
b = 0.5
h = relu(const([[1, 2]]) @ W + b)
loss = sum(3h * h - h^2)
"""

for route in ROUTES:
    if route.name in ("grad", "trace"):
        answer(RawRequest(route, PROGRAM, plain_text=True), Limits())

# Collections need not visit what is loaded by now, so forked workers go on sharing its pages. A
# tape is many small objects that all stay alive, and frequent collections only walk it again.
gc.freeze()
gc.set_threshold(50_000)
