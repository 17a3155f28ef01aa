"""Turns a sample into a function of its differentiated arrays."""

import zlib
from dataclasses import dataclass

import numpy as np

from tapewalk.engine.op import Op
from tapewalk.errors import TapewalkError
from tapewalk.numpy import setitem
from tapewalk.ops import FAMILIES, FUNCTIONS, as_array, getitem
from tests.ops.samples import SAMPLES, N, S

OPS = {op.name: op for family in FAMILIES.values() for op in family}
SPELLINGS = {name: f.call for name, f in FUNCTIONS.items()}
SPELLINGS |= {"index": lambda x, key: getitem(as_array(x), key), "index_assign": setitem}


def filled(template, fill):
    if isinstance(template, N):
        return fill(template)
    if isinstance(template, list):
        return [filled(item, fill) for item in template]
    return template


@dataclass
class Call:
    op: Op
    sample: S
    arrays: list

    def through(self, function, arrays):
        remaining = iter(arrays)
        args, values = (
            filled([*part], lambda _: next(remaining))
            for part in (self.sample.args, self.sample.kwargs.values())
        )
        return function(*args, **dict(zip(self.sample.kwargs, values, strict=True)))

    def __call__(self, arrays):
        return self.through(SPELLINGS.get(self.op.name, self.op), arrays)

    def unique(self, arrays):
        return self.sample.then(self(arrays)) if self.sample.then else self(arrays)

    def __repr__(self):
        return f"{self.op.name}: {self.sample} on {self.arrays}"


def calls_of(name, samples=None, seed=0):
    """Each sample with real numbers, and again with complex ones if the operation takes them."""
    rng = np.random.default_rng([zlib.crc32(name.encode()), seed])
    for sample in samples or SAMPLES[name]:
        for complex_values in (False, True):
            call, templates = Call(OPS[name], sample, []), []
            filled([*sample.args, *sample.kwargs.values()], templates.append)
            call.arrays = [template.draw(rng, complex_values) for template in templates]
            if not complex_values or _takes_complex(call):
                yield call


def _takes_complex(call):
    if not any(map(np.iscomplexobj, call.arrays)):
        return False
    try:
        call(call.arrays)
    except TapewalkError as error:
        assert error.code == "type", error
        return False
    return True
