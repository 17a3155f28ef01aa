"""Every name that a program can use without defining it, one table for each way to spell it.

A built-in takes a program's values and turns them into the engine's with `runtime.convert`. What
it returns is turned back for it. Importing a module here fills the tables of `namespaces`.
"""

from tapewalk.libraries import (  # noqa: F401
    collections,
    constructors,
    custom,
    derivatives,
    marks,
    methods,
    operations,
    python,
    seeds,
)

# isort: split
# The other libraries come second, since they share names from the tables above.
from tapewalk.libraries import (  # noqa: F401
    autograd,
    jax,
    math,
    micrograd,
    numpy,
    random,
    scipy,
    torch,
)

# isort: split
from tapewalk.libraries import differences  # noqa: F401  (it wraps names of all the rest)
