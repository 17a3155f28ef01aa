"""`trace` over HTTP, beside PyTorch with torchviz in this process."""

import json
from collections.abc import Iterator, Sequence
from functools import reduce
from gzip import decompress
from http.client import HTTPConnection
from operator import add, mul
from typing import Any
from urllib.parse import urlsplit

import torch
from torchviz import make_dot

from benchmarks.speed import workloads
from benchmarks.speed.measure import Figure, medians, speedup
from tests.server.running import running_server

PEER = "PyTorch + torchviz"


def figures() -> Iterator[Figure]:
    with running_server() as server:
        connection = HTTPConnection(urlsplit(server.url).netloc)

        def trace(program: str) -> None:
            headers = {"content-type": "application/json", "accept-encoding": "gzip"}
            connection.request("POST", "/api/v1/trace", json.dumps({"program": program}), headers)
            assert "<svg" in json.loads(decompress(connection.getresponse().read()))["svg"]

        def new_structure(number: int) -> None:
            # Swapping the operands of a sum rewires the graph, and a name's length resizes a box.
            program = workloads.xor_program(number, hidden="h" * (1 + number // 2))
            trace(program.replace("X @ W1 + b1", "b1 + X @ W1") if number % 2 else program)

        edited, unseen, theirs = medians(
            lambda number: trace(workloads.xor_program(number)),
            lambda number: new_structure(number + 2),
            _torchviz_xor,
            rounds=12,
            batch=5,
        )
        yield speedup("XOR `trace`, one value edited", edited, PEER, theirs, target=4)
        yield speedup("XOR `trace`, a structure not seen before", unseen, PEER, theirs, target=2)

        ours, theirs = medians(
            lambda number: trace(workloads.recurrent_program(number, rounds=25)),
            _torchviz_recurrent,
            rounds=5,
            batch=3,
        )
        yield speedup("recurrent loop of 25 rounds, `trace`", ours, PEER, theirs, target=20)

        ours, theirs = medians(
            lambda number: trace(workloads.rewired_recurrent_program(number + 4, rounds=25)),
            lambda number: _torchviz_recurrent(number, workloads.rewired_terms(number + 4)),
            rounds=5,
            batch=3,
        )
        yield speedup("the same, with a new structure each time", ours, PEER, theirs, target=20)


def _draw(loss: Any, leaves: list[Any]) -> None:
    drawing = make_dot(loss, {f"p{i}": leaf for i, leaf in enumerate(leaves)})
    loss.backward()
    assert b"<svg" in drawing.pipe(format="svg")


def _torchviz_xor(number: int) -> None:
    leaves = [torch.tensor(w, requires_grad=True) for w in workloads.xor_weights(number)]
    x, y = torch.tensor(workloads.XOR_X), torch.tensor(workloads.XOR_Y)
    _draw(workloads.xor_loss(leaves, x, y, torch.relu), leaves)


def _torchviz_recurrent(number: int, terms: Sequence[Sequence[str]] = ("wh", "ux", "b")) -> None:
    values = (0.9, 0.5, 0.1, 1 + number / 1024, 0.2)
    leaves = [torch.tensor(value, requires_grad=True) for value in values]
    named = dict(zip("wubxh", leaves, strict=True))
    for _ in range(25):
        products = (reduce(mul, [named[factor] for factor in term]) for term in terms)
        named["h"] = torch.tanh(reduce(add, products))
    _draw(named["h"], leaves)
