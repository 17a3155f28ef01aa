"""A program being written. Each line is run as it is added, so the next can fit its shape."""

import random
import re
from dataclasses import dataclass

import numpy as np

import tapewalk.numpy as tnp
from tapewalk.ops import FUNCTIONS

# On small binary fractions these round nothing, so two libraries agree on every tie and zero.
_EXACT = {
    *("const", "add", "subtract", "multiply", "negative", "square", "floor", "ceil", "real"),
    *("imag", "conj", "maximum", "minimum", "clip", "where", "relu", "sum", "prod", "max", "min"),
    *("cumsum", "cumprod", "sort", "matmul", "dot", "outer", "trace", "diag", "tril", "triu"),
    *("reshape", "ravel", "transpose", "swapaxes", "squeeze", "expand_dims", "flip", "roll"),
    *("pad", "tile", "repeat", "concatenate", "stack", "broadcast_to", "sum_to", "max_pool2d"),
}
_NAMES = {name: f.call for name, f in FUNCTIONS.items()} | {"const": tnp.array, "inf": np.inf}
_MOST_ELEMENTS = 48


class Unfit(Exception):
    """The call would have no well-conditioned answer, or no element. Another is drawn."""


@dataclass(eq=False)
class Variable:
    name: str
    value: np.ndarray
    exact: bool

    def __str__(self):
        return self.name

    def __getattr__(self, name):
        return getattr(self.value, name)

    @property
    def complex(self):
        return np.iscomplexobj(self.value)


def literal(value):
    return repr(np.asarray(value).tolist())


class Draft(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.coarse = self.maybe(0.4)  # inputs from a few values, so ties and zeros are common
        self.complex = self.maybe(0.3)
        self.inputs, self.lines, self.variables, self.results = {}, [], {}, []

    def maybe(self, chance=0.5):
        return self.random() < chance

    def shape(self, least=0, most=4):
        ndim = self.choice([n for n in (0, 1, 1, 2, 2, 2, 3, 3, 4) if least <= n <= most])
        return tuple(self.randint(1, 4 if ndim < 3 else 3) for _ in range(ndim))

    def numbers(self, shape, complex=False, coarse=False):
        def one():
            return self.randint(-2, 2) / 2 if coarse else self.randint(-1536, 1536) / 1024

        count = range(np.prod(shape, dtype=int))
        return np.reshape([one() + 1j * one() if complex else one() for _ in count], shape)

    def integers(self, shape, low, high):
        count = range(np.prod(shape, dtype=int))
        return np.reshape([self.randint(low, high) for _ in count], shape)

    # Lines

    def new_input(self, shape, real=False):
        value = self.numbers(shape, self.complex and not real and self.maybe(0.8), self.coarse)
        name = f"x{len(self.inputs)}"
        self.inputs[name] = value
        return self._keep(name, value, exact=True)

    def const(self, value):
        return self.let(f"const({literal(value)})", prefix="c")

    def let(self, expression, prefix="t"):
        name = self.fresh(prefix)
        return self.run(f"{name} = {expression}", name)

    def unpack(self, expression, count):
        names = [f"{self.fresh()}_{i}" for i in range(count)]
        self.run(f"{', '.join(names)} = {expression}", *names)
        return [self.variables[name] for name in names]

    def fresh(self, prefix="t"):
        return f"{prefix}{len(self.lines)}"

    def run(self, text, *assigned):
        names = _NAMES | {name: np.copy(v.value) for name, v in self.variables.items()}
        exec(text, names)
        read = (self.variables.get(word) for word in re.findall(r"\w+", text))
        exact = {*re.findall(r"(\w+)\(", text)} <= _EXACT and not re.search(r"/|\*\*|%", text)
        exact = exact and all(v.exact for v in read if v is not None)
        self.lines.append(text)
        for name in assigned:
            self._keep(name, np.asarray(names[name]), exact)
        return self.variables[assigned[0]]

    def _keep(self, name, value, exact):
        if not 0 < value.size <= 4 * _MOST_ELEMENTS or not np.all(np.abs(value) < 1e4):
            raise Unfit
        exact = exact and np.array_equal(value * 2**24, np.round(value * 2**24))
        self.variables[name] = Variable(name, value, exact)
        return self.variables[name]

    def result(self, v):
        """Offers `v` to later calls, scaled down if `exp` of it would be huge."""
        if (largest := np.abs(v.value).max()) > 4:
            v = self.let(f"{v} * {2.0 ** -int(np.log2(largest))}")
        self.results.append(v)

    # Operands

    def operand(self, least=0, most=4, real=False):
        """Mostly the latest result, so that calls form chains, and sometimes any earlier value."""
        known = [*(self.variables[name] for name in self.inputs), *self.results]
        fit = [v for v in known if least <= v.ndim <= most and v.size <= _MOST_ELEMENTS]
        if not fit or self.maybe(0.1):
            return self.new_input(self.shape(least, most), real)
        return self._real(fit[-1] if self.maybe(0.7) else self.choice(fit), real)

    def shaped(self, shape, real=False):
        """An operand of this shape, which often depends on the latest result."""
        known = [*(self.variables[name] for name in self.inputs), *self.results]
        if (same := [v for v in known if v.shape == shape]) and self.maybe(0.7):
            return self._real(self.choice(same), real)
        if self.results and self.maybe(0.4):
            last = self._real(self.results[-1], real)
            places = literal(self.integers(shape, 0, last.size - 1))
            return self.let(f"ravel({last})[{places}, ...] + {self.new_input(shape, real)}")
        return self.new_input(shape, real)

    def beside(self, v, real=False):
        """An operand that broadcasts with `v`."""
        lengths = [self.choice([n, n, 1]) if n > 1 else self.randint(1, 2) for n in v.shape]
        shape = self.choice([v.shape, lengths, lengths[self.randint(0, v.ndim) :], [2, *lengths]])
        return self.shaped(tuple(shape), real)

    def _real(self, v, real):
        return self.let(f"real({v}) - imag({v})") if real and v.complex else v

    def nudged(self, v):
        """`v`, moved off every kink and branch cut."""
        return self.let(f"{v} + {self.const(self.numbers(v.shape, v.complex) / 3 + 1e-4)}")

    def decided(self, v):
        """`v`, such that rounding cannot decide on which side of a kink it lies."""
        return v if v.exact else self.nudged(v)

    def away_from_zero(self, v):
        if v.complex or self.maybe():
            v = self.nudged(v)
            if np.abs(v.value).min() > 0.1:
                return v
        return self.let(f"real({v} * conj({v})) + 0.5")

    def axis(self, v, extra=0):
        return self.randrange(-v.ndim - extra, v.ndim + extra)

    def axes(self, v, count=None):
        count = self.randint(1, v.ndim) if count is None else count
        return tuple(i - v.ndim * self.maybe() for i in self.sample(range(v.ndim), count))
