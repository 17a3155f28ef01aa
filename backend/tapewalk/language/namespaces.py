"""The tables. A name that a library does not define for itself has NumPy's meaning."""

from typing import Any

from tapewalk.language.runtime.tensor import JAX, MICROGRAD, NUMPY, PYTHON, TORCH
from tapewalk.language.runtime.values import Namespace

operations = Namespace("")
common = Namespace("", operations)
"""The operations and constructors, which work under any prefix."""

numpy = Namespace("numpy", common, library=NUMPY)
numpy_linalg = numpy.child("linalg", common)
numpy_fft = numpy.child("fft", common)
numpy_random = numpy.child("random")
math = Namespace("math", common, library=PYTHON)
random = Namespace("random")

scipy = Namespace("scipy", library=NUMPY)
scipy_special = scipy.child("special", common)
scipy_linalg = scipy.child("linalg", numpy_linalg)
scipy.child("fft", numpy_fft)

torch = Namespace("torch", common, library=TORCH)
torch_nn = torch.child("nn")
torch_functional = torch_nn.child("functional", torch)
torch_linalg = torch.child("linalg", torch)
torch_fft = torch.child("fft", common)
torch.child("special", torch)
torch_autograd = torch.child("autograd")
torch_func = torch.child("func")
torch_utils = torch.child("utils")

transforms = Namespace("")
"""`grad` and its kin."""
jax = Namespace("jax", transforms, library=JAX)
jax_numpy = jax.child("numpy", numpy)
jax_numpy.child("linalg", numpy_linalg)
jax_numpy.child("fft", numpy_fft)
jax_nn = jax.child("nn", common)
jax_lax = jax.child("lax")
jax_random = jax.child("random")
jax_scipy = jax.child("scipy")
jax_scipy.child("special", scipy_special)
jax_scipy.child("linalg", scipy_linalg)
jax_scipy.child("fft", numpy_fft)

autograd = Namespace("autograd", transforms, library=NUMPY)
autograd.add(numpy=numpy, scipy=scipy)
micrograd = Namespace("micrograd")
micrograd_engine = micrograd.child("engine")

LIBRARIES: dict[str, Any] = {
    space.name: space for space in (numpy, math, random, scipy, torch, jax, autograd, micrograd)
}

bare = Namespace("", common, transforms, micrograd_engine)
"""What needs no prefix, and the prefixes that need no import."""
bare.add(**LIBRARIES, np=numpy, jnp=jax_numpy, F=torch_functional, nn=torch_nn)

# Methods and attributes. Each takes its receiver as its first argument.
array_methods = Namespace("an array", operations)
torch_methods = Namespace("a tensor", array_methods)
_any_methods = Namespace("an array", array_methods, torch_methods)
METHODS = {NUMPY: _any_methods, JAX: _any_methods, MICROGRAD: _any_methods, TORCH: torch_methods}
"""A tensor's own library decides what a method means."""
in_place_methods = Namespace("an array")
"""Those that give the new contents of their receiver."""
tuple_methods = Namespace("a tuple")
list_methods = Namespace("a list", tuple_methods)
set_methods = Namespace("a set")
dict_methods = Namespace("a dict")
text_methods = Namespace("text")


def library(name: str) -> Namespace:
    """A new module, which a program must import to use."""
    space = LIBRARIES[name] = Namespace(name)
    return space
