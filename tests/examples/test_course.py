"""Every number in a lesson's text is what the product shows.

The text's numbers are worked out on paper. Those that take too many steps are worked out here.
"""

import math
import re
from dataclasses import dataclass

import numpy as np
import pytest

from tapewalk.errors import TapewalkError
from tapewalk.jobs.examples import examples
from tests.asking import ask

LESSONS = {example["id"]: example for example in examples(None)}


class Lesson:
    """A lesson's program, with the changes that its text asks the student to make."""

    def __init__(self, program, **request):
        self.program, self.request = program, request

    def edit(self, old, new):
        assert old in self.program
        return Lesson(self.program.replace(old, new), **self.request)

    def then(self, line):
        return Lesson(f"{self.program}{line}\n", **self.request)

    def using(self, **request):
        return Lesson(self.program, **self.request | request)

    def ask(self, route, **fields):
        return ask(route, self.program, **self.request | fields)

    def node(self, name):
        [node] = [node for node in self.ask("trace")["nodes"] if node["name"] == name]
        return node

    def value(self, name):
        return np.array(self.node(name)["value"], float)

    def grad(self, name):
        return np.array(self.node(name)["grad"], float)

    def sent(self, name):
        """The contributions to a node, in order."""
        target = self.node(name)["id"]
        return [s["contribution"] for s in self.ask("trace")["steps"] if s.get("target") == target]

    def arrows(self):
        return sum(step["kind"] == "backward" for step in self.ask("trace")["steps"])

    def train(self, lr=0.05):
        return self.ask("train", steps=300, lr=lr, optimizer="sgd")

    def error(self):
        with pytest.raises(TapewalkError) as caught:
            self.ask("grad")
        assert caught.value.code == "missing_rule"
        return caught.value


@dataclass
class Under:
    number: float


def same(*numbers):
    """One number that the text states of several things."""
    numbers = np.concatenate([np.ravel(number) for number in numbers])
    assert numbers == pytest.approx(numbers[0], abs=1e-9)
    return numbers[0]


# Each function gives the numbers of one lesson, in the order in which its text states them.


def first_walk(it):
    assert len(it.sent("x")) == 2
    nudged = it.edit("x = 2", "x = 2.01")
    nudge, losses = nudged.value("x") - it.value("x"), [it.value("loss"), nudged.value("loss")]
    meaning = [it.grad("x"), nudge, (losses[1] - losses[0]) / it.grad("x"), *losses]
    return [*meaning, it.grad("y"), it.grad("a"), it.value("x")]


def one_product(it):
    wider = it.edit("width = 4", "width = 5")
    assert wider.grad("height") != it.grad("height")
    growth = wider.value("area") - it.value("area")
    return [wider.value("width") - it.value("width"), growth, wider.grad("width")]


def chain(it):
    return [it.grad("root"), it.grad("x") / it.grad("root"), it.grad("x")]


def polynomial(it):
    assert sum(bool(node["inputs"]) for node in it.ask("trace")["nodes"]) == 3
    bottom = it.edit("x = 2", "x = -1.5")
    return [*it.sent("x"), it.grad("x"), bottom.grad("x"), bottom.value("x")]


def constant(it):
    assert it.sent("x") == []
    learned = it.edit("const(3)", "3")
    return [same(it.grad("w"), learned.grad("w")), learned.grad("x")]


def not_reached(it):
    assert it.edit("unused = 5", "unused = 6").node("unused")["grad"] is None
    assert it.edit("flat = 0", "flat = 1").grad("flat") == 2
    return [it.grad("flat")]


def order(it):
    broken = it.using(fault="wrong_order")
    return [it.grad("b"), it.grad("a"), broken.grad("a"), same(broken.sent("a"))]


def paths(it):
    def count(lesson):
        return int(lesson.ask("paths", input="x")["count"])

    longer = it.edit("range(3)", "range(30)")
    return [count(it), it.arrows(), count(longer), longer.arrows()]


def bias(it):
    return [len(it.value("X")), *it.using(fault="mean_unbroadcast").grad("b"), *it.grad("b")]


def matrix_product(it):
    return list(map(same, *it.grad("A"), it.value("B").sum(axis=1)))


def neuron(it):
    assert it.grad("w") == pytest.approx(it.grad("z") * it.value("x"))
    return [same(it.grad("z"), it.grad("b")), it.edit("b = 0", "b = -10").grad("b")]


def softmax(it):
    fused = it.edit("-log(p[0])", "cross_entropy(scores, 0)")
    assert fused.grad("scores") == pytest.approx(it.grad("scores"))
    return [(it.value("p") - it.grad("scores"))[0], *it.grad("scores"), it.grad("scores").sum()]


def dual_numbers(it):
    by_y = it.using(tangents={"y": 1}).node("out")["tangent"]
    return [*(it.node(name)["tangent"] for name in ("x", "y", "out")), by_y]


def jacobian(it):
    passes = it.ask("trace")["passes"]
    summed = it.then("loss = sum(y)").ask("trace")["passes"]
    return [passes["reverse"], passes["forward"], summed["reverse"]]


def handlers(it):
    first = next(step for step in it.ask("trace")["steps"] if step["kind"] == "backward")
    assert first["node"] == it.node("y")["id"]
    return [same(it.grad("x"), it.using(mode="reverse").grad("x"))]


def second_derivative(it):
    third = it.then("curvature = grad(slope, x)")
    found = [it.value("slope"), it.grad("x"), third.grad("x")]
    assert found == pytest.approx([math.cos(1), -math.sin(1), -math.cos(1)])
    return found


def functions(it):
    return [it.value("better"), it.grad("x"), it.edit("x = 1", "x = sqrt(2)").grad("x")]


def custom_rule(it):
    bare = it.edit("@cube.vjp\ndef cube_vjp(g, x):\n    return g * 3 * x**2\n", "")
    assert "cube" in bare.error().message
    return [*it.sent("x"), bare.using(mode="evaluate").value("y")]


def rule_sets(it):
    unloaded = it.using(rules=["core", "array"])
    assert "solve" in unloaded.error().message
    return [*it.grad("b"), unloaded.using(mode="evaluate").value("total")]


def checking(it):
    check = it.ask("check")
    assert not check["ok"]
    assert it.edit("3 * x\n", "3 * x**2\n").ask("check")["ok"]
    return [it.grad("x"), round(check["inputs"]["x"]["numeric"], 6)]


def overflow(it):
    assert math.isinf(it.value("big"))
    assert math.isnan(it.grad("x"))
    stable = it.edit("big = exp(x)\ny = log(1 + big)", "y = softplus(x)")
    return [stable.grad("x"), it.grad("big"), stable.value("y"), stable.grad("x")]


def where(it):
    assert math.isnan(it.grad("x"))
    return [it.grad("root"), it.edit("sqrt(x)", "sqrt(where(x > 0, x, 1))").grad("x")]


def vanishing(it):
    steepest = Lesson("x = 0; sigmoid(x)").grad("x")
    residual = it.edit("sigmoid(h)", "h + sigmoid(h)")
    for way_round, network in enumerate([it, residual]):
        h, slope = 0.5, 1
        for _ in range(12):
            s = 1 / (1 + math.exp(-h))
            h, slope = way_round * h + s, slope * (way_round + s * (1 - s))
        assert network.grad("x") == pytest.approx(slope)
    return [steepest, it.arrows(), it.grad("x"), residual.grad("x")]


def descent(it):
    trained = it.train()["inputs"]
    unstable, stable = it.train(lr=0.21)["losses"], it.train(lr=0.199)["losses"]
    assert unstable[-1] > unstable[0] > stable[-1]
    steepness = it.ask("hessian")["hessian"]["b"]["b"]
    return [trained["a"], trained["b"], 2 / steepness]


def xor_losses_by_hand(it, lr):
    x, y, w1, b1, w2, b2 = map(it.value, ["X", "Y", "W1", "b1", "W2", "b2"])
    for _ in range(301):
        h = np.maximum(x @ w1 + b1, 0)
        d = h @ w2 + b2 - y
        yield np.sum(d * d)
        dz = 2 * d @ w2.T * (h > 0)
        w1, b1 = w1 - lr * x.T @ dz, b1 - lr * dz.sum(axis=0)
        w2, b2 = w2 - lr * h.T @ (2 * d), b2 - lr * 2 * d.sum(axis=0)


def xor(it):
    losses = it.train()["losses"]
    assert losses == pytest.approx(list(xor_losses_by_hand(it, 0.05)), abs=1e-9)
    linear = it.edit("relu(z)", "z")
    stuck = linear.train()
    guesses = linear.using(inputs=stuck["inputs"]).value("out").round(3)
    size = [len(it.value("b1")), len(it.ask("trace")["nodes"])]
    return [*size, losses[0], Under(losses[-1]), round(stuck["losses"][-1], 6), same(guesses)]


def falling_loss(it):
    sound = it.using(fault=None)
    assert it.program == LESSONS["xor"]["program"]
    ratio = same(*(it.grad(name) / sound.grad(name) for name in ("W2", "b2", "b1")))
    assert it.grad("W1") == pytest.approx(ratio * sound.grad("W1"))
    check = it.ask("check")
    assert not check["ok"]
    measured = check["inputs"]["b2"]["numeric"][0] / check["inputs"]["b2"]["analytic"][0]
    losses = it.train()["losses"]
    assert losses == pytest.approx(list(xor_losses_by_hand(it, 0.05 / 2)), abs=1e-9)
    return [ratio, Under(losses[-1]), round(measured, 6)]


def attention(it):
    assert np.abs(it.grad("scores")).min() > 0.01
    return [len(it.value("X")), same(it.grad("scores").sum(axis=1))]


def saved(it):
    def saved_bytes(lesson):
        return lesson.ask("cost")["saved_bytes"]

    assert [one["name"] for one in it.ask("cost")["saved"]] == ["X", "z", "h"]
    batch = it.edit("randn(8, 4)", "randn(16, 4)")
    return [saved_bytes(it), saved_bytes(batch), saved_bytes(batch) / saved_bytes(it)]


def checkpointing(it):
    def cut(blocks, layers):
        edited = it.edit("blocks = 4", f"blocks = {blocks}").edit(
            "layers = 4", f"layers = {layers}"
        )
        assert edited.grad("x") == pytest.approx(it.grad("x"))
        return edited.ask("cost")

    cost, size = it.ask("cost"), 8 * it.value("x").size
    plain, layers = cost["without_checkpoints"], cost["flops"]["recomputed"] // (size // 8)
    arrays = [one["peak_bytes"] / size for one in (plain, cost, cut(2, 8), cut(8, 2))]
    peaks = [*arrays[:2], same(*arrays[2:])]
    return [layers, cost["saved_bytes"] / size, size, *peaks, layers, math.sqrt(layers)]


def convolution(it):
    won, image = it.grad("features")[0], it.value("image")[0]
    patches = [image[row : row + 2, column : column + 2] for row, column in np.argwhere(won)]
    assert np.array_equal(it.grad("kernel")[0, 0], sum(patches))
    assert np.array_equal(it.edit("[1, 0, 0, 4,", "[0, 0, 0, 4,").grad("kernel"), it.grad("kernel"))
    return [len(patches), won.size, image[0, 0]]


def batch_norm(it):
    x = it.grad("x")
    return [np.count_nonzero(x), x[0], x[1], x.sum()]


def through_time(it):
    cut = it.edit("keep = 4", "keep = 2")
    assert len(it.sent("w")) == 4
    truncated = [same(it.value("loss"), cut.value("loss")), cut.grad("w"), same(cut.grad("x")[:2])]
    return [it.grad("w"), it.grad("x")[0], *truncated]


def find_the_bug(it):
    [dx] = [row for row in it.ask("review")["gradients"] if row["verdict"] != "right"]
    mended = it.edit("dx = dtop", it.ask("review")["first_wrong"]["mend"])
    assert mended.ask("review")["ok"]
    short = mended.edit("dx += y * e * de\n", "").ask("review")["first_wrong"]
    assert (short["span"]["line"], short["mistake"]) == (15, "missing_contribution")
    assert dx["true"] == pytest.approx(it.grad("x"))
    return [dx["yours"], dx["true"], short["numbers"]["yours"]]


def own_micrograd(it):
    def printed(lesson):
        return float(lesson.ask("grad")["printed"].split()[1])

    half = "other.data * out.grad\n"
    review = it.ask("review")
    assert review["first_wrong"]["mistake"] == "missing_contribution"
    off = [row for row in review["gradients"] if row["verdict"] != "right"]
    assert {row["name"]: (row["yours"], row["true"]) for row in off} == {
        "b.grad": (0, 2 * 5),
        "c.grad": (0, 2 * 3 + 2),
    }
    whole = it.edit(half, f"{half}            other.grad += self.data * out.grad\n")
    assert whole.ask("review")["ok"]
    forwards = whole.edit("reversed(order)", "order")
    assert forwards.ask("review")["first_wrong"]["mistake"] == "wrong_order"
    return [it.grad("b"), printed(it), printed(whole)]


def gradient_is_none(it):
    def last_printed(lesson):
        return lesson.ask("grad")["printed"].splitlines()[-1]

    assert it.ask("grad")["gradients"]["w"] is None
    whole = it.edit("(w * x).item()", "w * x")
    assert last_printed(whole.then("print(guess.grad)")) == "None"
    kept = whole.edit("loss.backward()", "guess.retain_grad()\nloss.backward()")
    return [
        it.grad("b"),
        0,
        whole.grad("w"),
        float(last_printed(kept.then("print(guess.grad.item())"))),
    ]


def lesson(name):
    return Lesson(LESSONS[name]["program"], **LESSONS[name]["request"])


@pytest.mark.parametrize("name", LESSONS)
def test_every_number_that_a_lesson_states(name):
    text = " ".join(LESSONS[name][part] for part in ("watch", "question", "answer"))
    stated = re.findall(r"−?\d+(?:,\d{3})*(?:\.\d+)?", re.sub("`.*?`", "", text))
    found = globals()[name.replace("-", "_")](lesson(name))
    assert len(found) == len(stated), stated
    for written, number in zip(stated, found, strict=True):
        claimed = float(written.replace("−", "-").replace(",", ""))
        if isinstance(number, Under):
            assert number.number < claimed
        else:
            decimals = len(written.partition(".")[2]) or 9
            assert number == pytest.approx(claimed, abs=0.5 * 10**-decimals), written


NOTES = {
    "not-reached": {"not_reached"},
    "overflow": {"overflow", "nan"},
    "where": {"nan"},
    "vanishing": {"vanishing"},
    "gradient-is-none": {"graph_cut"},
}


@pytest.mark.parametrize("name", LESSONS)
def test_only_a_lesson_about_a_trap_gets_a_warning(name):
    codes = {note["code"] for note in lesson(name).ask("trace")["notes"]}
    assert codes - {"read_as", "seed"} == NOTES.get(name, set())
