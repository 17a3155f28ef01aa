"""A pasted training loop over HTTP, beside the same text in CPython with the real library."""

import io
import json
from collections.abc import Iterator
from contextlib import redirect_stdout
from http.client import HTTPConnection
from urllib.parse import urlsplit

import torch

from benchmarks.speed.measure import Figure, medians, ms
from tests.server.running import running_server

NUMPY = """import numpy as np
def sigmoid(z):
    return 1 / (1 + np.exp(-z))
X = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
y = np.array([[0.0], [1.0], [1.0], [0.0]])
np.random.seed({number})
W1 = np.random.randn(2, 4)
b1 = np.zeros((1, 4))
W2 = np.random.randn(4, 1)
b2 = np.zeros((1, 1))
lr = 0.5
for epoch in range(1000):
    h = np.tanh(X @ W1 + b1)
    out = sigmoid(h @ W2 + b2)
    loss = np.mean((out - y) ** 2)
    dz2 = 2 * (out - y) / len(X) * out * (1 - out)
    dW2 = h.T @ dz2
    db2 = dz2.sum(axis=0, keepdims=True)
    dz1 = np.dot(dz2, W2.T) * (1 - h ** 2)
    dW1 = X.T @ dz1
    db1 = np.sum(dz1, axis=0, keepdims=True)
    W1 -= lr * dW1
    b1 -= lr * db1
    W2 -= lr * dW2
    b2 -= lr * db2
    if epoch % 200 == 0:
        print(f"{{epoch}}: {{loss:.4f}}")
"""
TORCH = """import torch
import torch.nn as nn
torch.manual_seed({number})
X = torch.tensor([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
y = torch.tensor([[0.0], [1.0], [1.0], [0.0]])
model = nn.Sequential(nn.Linear(2, 4), nn.Tanh(), nn.Linear(4, 1), nn.Sigmoid())
criterion = nn.MSELoss()
optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
for epoch in range(1000):
    loss = criterion(model(X), y)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if epoch % 200 == 0:
        print(f"{{epoch}}: {{loss.item():.4f}}")
"""
LOOPS = [
    ("NumPy, by hand", NUMPY, "CPython", 5),
    ("PyTorch, with an optimizer", TORCH, "PyTorch", 1),
]


def figures() -> Iterator[Figure]:
    torch.set_num_threads(1)
    with running_server() as server:
        connection = HTTPConnection(urlsplit(server.url).netloc)

        def ours(program: str) -> None:
            body = json.dumps({"program": program, "backward_pass": 1})
            connection.request("POST", "/api/v1/grad", body, {"content-type": "application/json"})
            assert json.load(connection.getresponse())["backward_passes"]["count"] == 1000

        def real(program: str) -> None:
            with redirect_stdout(io.StringIO()):
                exec(program, {})

        for title, text, peer, target in LOOPS:
            taken, theirs = medians(
                lambda number, text=text: ours(text.format(number=number)),
                lambda number, text=text: real(text.format(number=number)),
                rounds=5,
            )
            work, ratio = f"XOR trained for 1,000 rounds: {title}", taken / theirs
            beside, result = f"{peer}: {ms(theirs)}", f"{ratio:.2g}× its time"
            yield Figure(work, ms(taken), beside, result, f"{target}×", ratio <= target)
