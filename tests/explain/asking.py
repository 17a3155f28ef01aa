"""The jobs, called as the server calls them."""

import orjson

from tapewalk.jobs.grad import grad
from tapewalk.jobs.requests import ProgramRequest, TraceRequest
from tapewalk.jobs.trace import trace
from tapewalk.limits import Limits

XOR = """
X = const([[0, 0], [0, 1], [1, 0], [1, 1]])
Y = const([[0], [1], [1], [0]])
W1 = [[-0.3, -0.3, 0.3, -0.5], [-0.3, 0.4, -0.4, 0.9]]
b1 = [0.2, -0.2, 0.6, -0.2]
W2 = [[0.3], [0.9], [0.3], [0.6]]
b2 = [0.1]
h = relu(X @ W1 + b1)
d = h @ W2 + b2 - Y
loss = sum(d * d)
"""


def differentiated(program, limits=None, **fields):
    reply = grad(ProgramRequest(program=program, **fields), limits or Limits())
    return orjson.loads(orjson.dumps(reply))


def traced(program, limits=None, **fields):
    reply = trace(TraceRequest(program=program, **fields), limits or Limits())
    return orjson.loads(orjson.dumps(reply))


def backward_steps(reply):
    return [step for step in reply["steps"] if step["kind"] == "backward"]
