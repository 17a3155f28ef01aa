"""Random programs with a backward pass written by hand, and one mistake to plant in each.

The rules are written out here, and real Python says whether a mistake changes a gradient. Nothing
comes from Tapewalk's own engine.
"""

import random
import re
from dataclasses import dataclass, field

import numpy as np

NAMINGS = [
    "d{}",
    "d_{}",
    "dLd{}",
    "dL_d{}",
    "grad_{}",
    "{}_grad",
    "{}_bar",
    "{}_delta",
    "grads['{}']",
]


@dataclass
class Line:
    text: str
    wrong: dict = field(default_factory=dict)
    """For each mistake, the line with it. None leaves the line out."""
    holder: str | None = None
    """The variable that it adds to, whose last line is the wrong one if this is left out."""


@dataclass
class Program:
    kind: str
    lines: list
    results: str
    """An expression for the gradients that it ends with."""
    in_torch: bool = False


@dataclass
class Planted:
    kind: str
    right: str
    wrong: str
    line: int
    mistake: str


def rule(text, **wrong):
    """What an input is sent when the result's gradient is `{g}`, and the ways to get that wrong."""
    usual = {"sign": f"-({text})", "factor": f"2 * ({text})"}
    if "@" not in text and "axis" not in text:
        usual["forgot_upstream"] = text.replace("{g}", "1")
    return text, usual | wrong


# Each is the forward text, and a rule for each of {a} and {b}. {y} is the result.
SCALAR_STEPS = [
    ("{a} + {b}", [rule("{g}"), rule("{g}")]),
    ("{a} - {b}", [rule("{g}"), rule("-{g}", sign="{g}")]),
    ("{a} * {b}", [rule("{g} * {b}", swap="{g} * {a}"), rule("{a} * {g}", swap="{b} * {g}")]),
    (
        "{a} / (2 + {b} ** 2)",
        [
            rule("{g} / (2 + {b} ** 2)", slope="{g} * (2 + {b} ** 2)"),
            rule(
                "-{g} * {a} * 2 * {b} / (2 + {b} ** 2) ** 2",
                slope="-{g} * {a} / (2 + {b} ** 2) ** 2",
            ),
        ],
    ),
    ("{a} ** 2", [rule("2 * {a} * {g}", factor="{a} * {g}", value="{y} * {g}")]),
    ("0.5 * {a} ** 3", [rule("1.5 * {a} ** 2 * {g}", slope="1.5 * {a} * {g}")]),
    ("math.exp(-{a} * {a})", [rule("-2 * {a} * {y} * {g}", slope="{y} * {g}")]),
    (
        "math.log(1 + {a} ** 2)",
        [rule("{g} * 2 * {a} / (1 + {a} ** 2)", slope="{g} / (1 + {a} ** 2)")],
    ),
    (
        "math.tanh({a})",
        [rule("(1 - {y} ** 2) * {g}", slope="(1 - {a} ** 2) * {g}", value="{y} * {g}")],
    ),
    ("1 / (1 + math.exp(-{a}))", [rule("{g} * {y} * (1 - {y})", slope="{g} * {a} * (1 - {a})")]),
    ("math.sin({a})", [rule("math.cos({a}) * {g}", value="math.sin({a}) * {g}")]),
    (
        "math.cos({a} * {b})",
        [
            rule("-math.sin({a} * {b}) * {b} * {g}", slope="-math.sin({a} * {b}) * {g}"),
            rule("-math.sin({a} * {b}) * {a} * {g}", swap="-math.sin({a} * {b}) * {b} * {g}"),
        ],
    ),
]
PRODUCT = [
    rule("{g} @ {b}.T", transpose="{g} @ {b}"),
    rule("{a}.T @ {g}", transpose="{a} @ {g}", layout="{g}.T @ {a}"),
]
BIAS = rule("{g}.sum(axis=0)", mean="{g}.mean(axis=0)", axis="{g}.sum(axis=1)")
LAYERS = [
    ("{a} @ {b}", "W", PRODUCT),
    ("{a} @ {b} + {c}", "Wb", [*PRODUCT, BIAS]),
    ("{a} + {b}", "b", [rule("{g}"), BIAS]),
    (
        "{a} * {b}",
        "b",
        [rule("{g} * {b}"), rule("({g} * {a}).sum(axis=0)", mean="({g} * {a}).mean(axis=0)")],
    ),
    ("{a} + {b}", "h", [rule("{g}"), rule("{g}")]),
    ("{a} * {b}", "h", [rule("{g} * {b}", swap="{g} * {a}"), rule("{g} * {a}", swap="{g} * {b}")]),
    (
        "np.maximum(0, {a})",
        "",
        [rule("{g} * ({a} > 0)", mask="{g} * 1", flipped="{g} * ({a} < 0)")],
    ),
    (
        "np.tanh({a})",
        "",
        [rule("{g} * (1 - {y} ** 2)", slope="{g} * (1 - {y})", value="{g} * {y}")],
    ),
    ("1 / (1 + np.exp(-{a}))", "", [rule("{g} * {y} * (1 - {y})", slope="{g} * {a} * (1 - {a})")]),
    ("{a} - {a}.mean(axis=0)", "", [rule("{g} - {g}.mean(axis=0)", slope="{g} - {g}.sum(axis=0)")]),
]
LOSSES = [
    (
        "(({a} - T) ** 2).mean()",
        [rule("2 * ({a} - T) / (N * D)", factor="2 * ({a} - T) / N", slope="2 * {a} / (N * D)")],
    ),
    ("0.5 * (({a} - T) ** 2).sum()", [rule("{a} - T", sign="T - {a}", slope="{a} + T")]),
    (
        "np.log(np.exp({a}).sum(axis=1)).sum()",
        [
            rule(
                "np.exp({a}) / np.exp({a}).sum(axis=1, keepdims=True)",
                slope="np.exp({a}) / np.exp({a}).sum()",
            )
        ],
    ),
]


def numbers(rng, *shape):
    if not shape:
        return round(rng.choice([-1, 1]) * rng.uniform(0.2, 1.3), 2)
    return [numbers(rng, *shape[1:]) for _ in range(shape[0])]


def array(rng, *shape):
    return f"np.array({numbers(rng, *shape)})"


def scalar_steps(rng):
    inputs = {
        name: numbers(rng) for name in rng.sample(["x", "y", "w", "b", "k"], rng.randint(1, 3))
    }
    names = rng.choice([list("pqrsuvmn"), [f"v{i}" for i in range(1, 9)]])
    known, unused, steps = list(inputs), list(inputs), []
    for name in names[: rng.randint(2, 6)]:
        text, rules = rng.choice(SCALAR_STEPS)
        args = [
            unused.pop(0) if unused and rng.random() < 0.8 else rng.choice(known) for _ in rules
        ]
        steps.append((name, text, args, rules))
        known, unused = [*known, name], [*(n for n in unused if n not in args), name]
    for name in unused[:-1]:
        steps.append((f"{name}_sum", SCALAR_STEPS[0][0], [name, steps[-1][0]], SCALAR_STEPS[0][1]))
    text, rules = SCALAR_STEPS[2]
    steps.append(("L", text, [steps[-1][0], rng.choice(known)], rules))
    return [f"{name} = {value}" for name, value in inputs.items()], list(inputs), steps


def array_steps(rng):
    rows, width = rng.choice([(3, 3), (4, 3), (2, 2), (5, 2)])
    head = [
        f"N, D = {rows}, {width}",
        f"X = {array(rng, rows, width)}",
        f"T = {array(rng, rows, width)}",
    ]
    parameters, hidden, steps = [], ["X"], []
    for i in range(1, rng.randint(3, 7)):
        text, needs, rules = rng.choice(LAYERS[:2] if i == 1 else LAYERS)
        args = [hidden[-1]]
        for need in needs:
            args.append(rng.choice(hidden[1:]) if need == "h" else f"{need}{i}")
            if need != "h":
                head.append(f"{need}{i} = {array(rng, *[width] * (2 if need == 'W' else 1))}")
                parameters.append(args[-1])
        hidden.append(f"{rng.choice('hza')}{i}")
        steps.append((hidden[-1], text, args, rules))
    text, rules = rng.choice(LOSSES)
    return head, parameters, [*steps, ("L", text, [hidden[-1]], rules)]


def backward_lines(rng, steps, name_of, seed):
    """In one of the ways that people add contributions up."""
    style = rng.choice(["+=", "= +", "zeros", "one line"])
    sent = []
    for result, _, args, rules in reversed(steps):
        fill = dict(zip("abc", args, strict=False)) | {"y": result}
        fill["g"] = seed if result == steps[-1][0] else name_of(result)
        for arg, (text, wrong) in zip(args, rules, strict=True):
            if arg != "X":
                sent.append(
                    (arg, text.format(**fill), {k: w.format(**fill) for k, w in wrong.items()})
                )
    targets = [arg for arg, _, _ in sent]
    lines = [
        Line(f"{name_of(a)} = 0 * {a}", holder=a)
        for a in dict.fromkeys(targets)
        if style == "zeros"
    ]
    for index, (arg, text, wrong) in enumerate(sent):
        name, earlier = name_of(arg), [t for a, t, _ in sent[:index] if a == arg]
        if style == "one line" and arg in targets[index + 1 :]:
            continue
        if style == "one line" or not (earlier or style == "zeros"):
            start = f"{name} = " + "".join(f"{term} + " for term in earlier)
            end = ".copy()" if re.fullmatch(r"[\w\[\]']+", text) and "X" in steps[0][2] else ""
        else:
            start, end = f"{name} = {name} + " if style == "= +" else f"{name} += ", ""
        line = Line(start + text + end, {kind: start + w for kind, w in wrong.items()}, arg)
        if earlier and style == "one line":
            line.wrong["missing"] = start.removesuffix(" + ")
        elif earlier:
            line.wrong |= {"overwrite": f"{name} = {text}{end}", "missing": None}
        lines.append(line)
    return lines


def indented(lines):
    def moved(text):
        return text and "    " + text

    lines = [line if isinstance(line, Line) else Line(line) for line in lines]
    return [Line(moved(x.text), {k: moved(w) for k, w in x.wrong.items()}, x.holder) for x in lines]


def staged(rng):
    """Line by line: at the top, in a training loop, in one function, or in a pair with a cache."""
    has_arrays = rng.random() < 0.5
    head, parameters, steps = (array_steps if has_arrays else scalar_steps)(rng)
    form, naming = rng.choice(["flat", "flat", "loop", "function", "pair"]), rng.choice(NAMINGS)
    head = ["import numpy as np" if has_arrays else "import math", *head]
    seed, start = "1", ["grads = {}"] * naming.startswith("grads")
    if form == "pair":
        steps, seed = steps[: -1 if has_arrays else None], "dout"
        steps[-1] = ("out", *steps[-1][1:])
    forward = [
        f"{y} = {text.format(**dict(zip('abc', args, strict=False)))}" for y, text, args, _ in steps
    ]
    backward = [*start, *backward_lines(rng, steps, naming.format, seed)]
    results, given = ", ".join(map(naming.format, parameters)), ", ".join(parameters)
    if form == "flat":
        body = [*forward, "", *backward]
    elif form == "loop":
        updates = [f"{p} = {p} - 0.01 * {naming.format(p)}" for p in parameters]
        body = ["for epoch in range(3):", *indented([*forward, *backward, *updates])]
    elif form == "function":
        inside = [*forward, *backward, f"return L, ({results},)"]
        body = [f"def loss_and_gradients({given}):", *indented(inside)]
        body, results = [*body, f"loss, found = loss_and_gradients({given})"], "*found"
    else:
        kept = ", ".join([*parameters, *(step[0] for step in steps)])
        shape = np.shape(eval(head[2].partition("= ")[2])) if has_arrays else ()
        body = [
            f"def forward({given}):",
            *indented([*forward, f"return out, ({kept})"]),
            "def backward(dout, cache):",
            *indented([f"{kept} = cache", *backward, f"return ({results},)"]),
            f"out, cache = forward({given})",
            f"dout = {array(rng, *shape) if shape else numbers(rng)}",
            "found = backward(dout, cache)",
        ]
        results = "*found"
    lines = [line if isinstance(line, Line) else Line(line) for line in [*head, *body]]
    kind = f"{'arrays' if has_arrays else 'numbers'}, {form}"
    return Program(kind, lines, f"[{results}]", has_arrays and rng.random() < 0.3)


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


def gradients_by_python(lines, results):
    names = {}
    exec("\n".join(lines), names)
    return [np.asarray(gradient, float) for gradient in eval(results, names)]


def written(program, lines):
    text = "\n".join(lines) + "\n"
    for old, new in IN_TORCH if program.in_torch else ():
        text = text.replace(old, new)
    return text


IN_TORCH = [
    ("numpy as np", "torch"),
    ("np.array", "torch.tensor"),
    ("np.maximum(0, ", "torch.relu("),
    ("np.", "torch."),
    ("axis=", "dim="),
    ("keepdims", "keepdim"),
    (".copy()", ".clone()"),
]


def planted(seed):
    """A mistake counts if the program still runs and some gradient that it ends with is off."""
    rng = random.Random(seed)
    while True:
        program = rng.choice([staged] * 7 + [engine, layer_objects, through_time])(rng)
        right = [line.text for line in program.lines]
        choices = [(i, kind) for i, line in enumerate(program.lines) for kind in line.wrong]
        index, mistake = rng.choice(choices)
        line = program.lines[index]
        wrong = [*right[:index], *filter(None, [line.wrong[mistake]]), *right[index + 1 :]]
        true = gradients_by_python(right, program.results)
        try:
            found = gradients_by_python(wrong, program.results)
        except (ValueError, TypeError, OverflowError, AttributeError):
            continue
        pairs = zip(true, found, strict=True)
        if any(a.shape != b.shape or not np.allclose(a, b, 1e-3, 1e-6) for a, b in pairs):
            if line.wrong[mistake] is None:
                rest = [other for other in program.lines if other is not line]
                index = max(i for i, other in enumerate(rest) if other.holder == line.holder)
            return Planted(
                program.kind, written(program, right), written(program, wrong), index + 1, mistake
            )
