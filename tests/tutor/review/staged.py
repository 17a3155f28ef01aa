"""Random forward passes on numbers or arrays, with the backward pass written line by line."""

import re

import numpy as np

from tests.tutor.review.written import NAMINGS, Line, Program, array, numbers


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
