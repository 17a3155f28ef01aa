"""An engine, layer objects and a loop through time, with random names, sizes and numbers."""

import re

from tests.tutor.review.written import NAMINGS, Line, Program, array, numbers


def from_template(kind, text, results, **fill):
    """After each ` ## `, a line has a mistake's name and an edit that makes it: `old => new`."""
    lines = []
    for row in text.strip("\n").format(**fill).split("\n"):
        right, *edits = row.split(" ## ")
        parsed = (re.fullmatch(r"(\w+): (.*?) => ?(.*)", edit).groups() for edit in edits)
        lines.append(Line(right, {name: right.replace(old, new, 1) for name, old, new in parsed}))
    return Program(kind, lines, results)


ENGINE = """
import math
class {cls}:
    def __init__(self, {data}, children=()):
        self.{data} = {data}
        self.grad = {zero}
        self.children = children
        self.rule = lambda: None
    def __add__(self, other):
        {out} = {cls}(self.{data} + other.{data}, (self, other))
        def rule():
            self.grad += {out}.grad ## overwrite: += => = ## forgot_upstream: {out}.grad => 1
            other.grad += {out}.grad ## overwrite: += => = ## sign: += => -=
        {out}.rule = rule
        return {out}
    def __mul__(self, other):
        {out} = {cls}(self.{data} * other.{data}, (self, other))
        def rule():
            self.grad += other.{data} * {out}.grad ## overwrite: += => = ## swap: other => self
            other.grad += self.{data} * {out}.grad ## forgot_upstream:  * {out}.grad =>
        {out}.rule = rule
        return {out}
    def __pow__(self, n):
        {out} = {cls}(self.{data} ** n, (self,))
        def rule():
            self.grad += n * self.{data} ** (n - 1) * {out}.grad ## slope: - 1 => ## factor: n * =>
        {out}.rule = rule
        return {out}
    def tanh(self):
        t = math.tanh(self.{data})
        {out} = {cls}(t, (self,))
        def rule():
            self.grad += (1 - t * t) * {out}.grad ## slope: t * t => t ## overwrite: += => =
        {out}.rule = rule
        return {out}
    def backward(self):
        order, seen = [], set()
        def visit(v):
            if v not in seen:
                seen.add(v)
                for child in v.children:
                    visit(child)
                order.append(v)
        visit(self)
        self.grad = {one}
        for v in reversed(order):
            v.rule()
a, b = {cls}({a}), {cls}({b})
{body}
L.backward()
"""


def engine(rng):
    known, body = ["a", "b"], []
    for name in "cdefg"[: rng.randint(2, 5)]:
        form = rng.choice(["{} + {}", "{} * {}", "({} * {}).tanh()", "{} ** 2 + {}"])
        body.append(f"{name} = {form.format(known[-1], rng.choice(known))}")
        known.append(name)
    body.append(f"L = {known[-1]} * a + {rng.choice(known)}.tanh()")
    zero, one = rng.choice([("0", "1"), ("0.0", "1.0")])
    names = {"cls": rng.choice(["Value", "Node"]), "data": rng.choice(["data", "value"])}
    fill = {"out": rng.choice(["out", "result"]), "a": numbers(rng), "b": numbers(rng)}
    return from_template(
        "own engine",
        ENGINE,
        "[a.grad, b.grad]",
        body="\n".join(body),
        zero=zero,
        one=one,
        **names,
        **fill,
    )


LAYER_OBJECTS = """
import numpy as np
class Linear:
    def __init__(self, W, b):
        self.W, self.b = W, b
    def forward(self, x):
        self.x = x
        return x @ self.W + self.b
    def backward(self, {g}):
        self.{dW} = self.x.T @ {g} ## transpose: .T => ## sign: = self => = -self
        self.{db} = {g}.sum(axis=0) ## mean: sum => mean ## axis: =0 => =1
        return {g} @ self.W.T ## transpose: .T => ## factor: .T => .T / 2
class Tanh:
    def forward(self, x):
        self.y = np.tanh(x)
        return self.y
    def backward(self, {g}):
        return {g} * (1 - self.y ** 2) ## slope: ** 2 => ## forgot_upstream: {g} * =>
class ReLU:
    def forward(self, x):
        self.mask = x > 0
        return x * self.mask
    def backward(self, {g}):
        return {g} * self.mask ## mask:  * self.mask =>
net = [{layers}]
h, target = {x}, {target}
for layer in net:
    h = layer.forward(h)
loss = np.mean((h - target) ** 2)
{g} = 2 * (h - target) / h.size ## factor: 2 * => 1 * ## sign: h - target => target - h
for layer in reversed(net):
    {g} = layer.backward({g})
"""


def layer_objects(rng):
    size, naming = rng.randint(2, 3), rng.choice(["d{}", "grad_{}", "{}_grad"])
    layers = [
        f"Linear({array(rng, size, size)}, {array(rng, size)})" for _ in range(rng.randint(2, 3))
    ]
    return from_template(
        "layer objects",
        LAYER_OBJECTS,
        f"[g for it in net[::2] for g in (it.{naming.format('W')}, it.{naming.format('b')})]",
        layers=f", {rng.choice(['Tanh', 'ReLU'])}(), ".join(layers),
        g=rng.choice(["g", "grad", "dout", "upstream", "grad_output"]),
        dW=naming.format("W"),
        db=naming.format("b"),
        x=array(rng, size, size),
        target=array(rng, size, size),
    )


THROUGH_TIME = """
import numpy as np
U, W, V = {U}, {W}, {V}
xs, ts = {xs}, {ts}
hs, ys, loss = {{-1: np.zeros(2)}}, {{}}, 0
for t in range(len(xs)):
    hs[t] = np.tanh(U @ xs[t] + W @ hs[t - 1])
    ys[t] = V @ hs[t]
    loss += 0.5 * np.sum((ys[t] - ts[t]) ** 2)
{dU}, {dW}, {dV} = np.zeros_like(U), np.zeros_like(W), np.zeros_like(V)
{carry} = np.zeros(2)
for t in reversed(range(len(xs))):
    {dy} = ys[t] - ts[t] ## sign: ys[t] - ts[t] => ts[t] - ys[t]
    {dV} += np.outer({dy}, hs[t]) ## overwrite: += => = ## index: hs[t] => hs[t - 1]
    {dh} = V.T @ {dy} + {carry} ## transpose: .T => ## missing: + {carry} =>
    {raw} = (1 - hs[t] ** 2) * {dh} ## slope: ** 2 => ## sign: 1 - => 1 +
    {dU} += np.outer({raw}, xs[t]) ## overwrite: += => = ## sign: += => -=
    {dW} += np.outer({raw}, hs[t - 1]) ## overwrite: += => = ## index: t - 1 => t
    {carry} = W.T @ {raw} ## transpose: .T =>
"""


def through_time(rng):
    naming, length = rng.choice(NAMINGS[:-1]), rng.randint(2, 5)
    names = {f"d{name}": naming.format(name) for name in "UWVyh"}
    return from_template(
        "through time",
        THROUGH_TIME,
        "[{dU}, {dW}, {dV}]".format(**names),
        carry=naming.format("hnext"),
        raw=naming.format("raw"),
        xs=array(rng, length, 2),
        ts=array(rng, length, 2),
        **{name: array(rng, 2, 2) for name in "UWV"},
        **names,
    )
