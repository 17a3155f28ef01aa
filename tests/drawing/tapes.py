"""Tapes built by hand, so that the drawing is tested on any structure and with no interpreter."""

import random
import xml.etree.ElementTree as ET
from contextlib import contextmanager

import numpy as np

from tapewalk.drawing import draw


class Tape:
    """Each operation adds up its inputs, so every edge passes its gradient on unchanged."""

    def __init__(self):
        self.nodes, self.groups = [], []

    def leaf(self, name, value=1.0, op="input"):
        return self._add(op, name, op, [], value, requires_grad=op == "input")

    def add(self, *inputs, name=None, label=None):
        used = [self.nodes[i] for i in inputs]
        value = np.tanh(sum(node["value"] for node in used))
        label = label or " + ".join(node["name"] for node in used)
        needed = any(node["requires_grad"] for node in used)
        return self._add("add", name or f"t{len(self.nodes)}", label, inputs, value, needed)

    def _add(self, op, name, label, inputs, value, requires_grad):
        self.nodes.append(
            {"id": len(self.nodes), "op": op, "name": name, "label": label, "inputs": list(inputs)}
            | {"shape": list(np.shape(value)), "value": np.array(value), "grad": 0, "span": None}
            | {"requires_grad": requires_grad}
        )
        return len(self.nodes) - 1

    @contextmanager
    def group(self, kind, label):
        group = {"id": len(self.groups), "kind": kind, "label": label, "first": len(self.nodes)}
        group["span"] = None
        self.groups.append(group)
        yield
        group["last"] = len(self.nodes) - 1

    def steps(self):
        output = self.nodes[-1]
        totals = {output["id"]: np.ones(output["shape"])}
        steps = [{"kind": "forward", "node": node["id"]} for node in self.nodes]
        steps.append({"kind": "seed", "node": output["id"], "total": totals[output["id"]]})
        for node in reversed(self.nodes):
            for operand, target in enumerate(node["inputs"] if node["id"] in totals else []):
                if self.nodes[target]["requires_grad"]:
                    sent = totals[node["id"]]
                    totals[target] = np.minimum(totals.get(target, 0) + sent, 1e300)
                    steps.append(
                        {"kind": "backward", "node": node["id"], "target": target}
                        | {"operand": operand, "contribution": sent}
                        | {"total": totals[target]}
                    )
        return steps

    def draw(self, **options):
        return draw(self.nodes, self.steps(), self.groups, len(self.nodes) - 1, **options)


def recurrent(rounds, grouped=True):
    tape = Tape()
    w, b, h = tape.leaf("w"), tape.leaf("b"), tape.leaf("h")
    with tape.group("loop", "for t"):
        for count in range(rounds):
            with tape.group("round", f"round {count + 1}"):
                h = tape.add(tape.add(tape.add(w, h), b), name=f"h#{count + 2}")
    tape.add(h, h, name="loss")
    if not grouped:
        tape.groups = []
    return tape


def tangle(size, seed=0, fan_in=2):
    chance = random.Random(seed)
    tape = Tape()
    tape.leaf("x")
    for count in range(1, size):
        tape.add(*(chance.randrange(count) for _ in range(fan_in)))
    return tape


def funnel(width):
    tape = Tape()
    x = tape.leaf("x")
    tape.add(*[tape.add(x) for _ in range(width)], label="stack(…)")
    return tape


def elements(svg, wanted):
    return [item for item in ET.fromstring(svg).iter() if wanted in item.get("class", "").split()]


def members(box):
    return [int(i) for i in (box.get("data-nodes") or box.get("id")[1:]).split()]


def written(svg, node, role):
    """The numbers in one row of a node's box."""
    [box] = [box for box in elements(svg, "box") if box.get("id") == f"n{node}"]
    [row] = [child for child in box if child.get("class") == role]
    return [text for child in row if child.get("class") != "key" for text in child.itertext()]
