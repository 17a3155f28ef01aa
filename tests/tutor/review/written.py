"""A generated program, whose lines know the ways in which they could be wrong."""

from dataclasses import dataclass, field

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


def numbers(rng, *shape):
    if not shape:
        return round(rng.choice([-1, 1]) * rng.uniform(0.2, 1.3), 2)
    return [numbers(rng, *shape[1:]) for _ in range(shape[0])]


def array(rng, *shape):
    return f"np.array({numbers(rng, *shape)})"
