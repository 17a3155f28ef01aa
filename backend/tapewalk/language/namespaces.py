"""The tables. A name that a library does not define for itself has NumPy's meaning."""

from tapewalk.language.runtime.values import Namespace

common = Namespace("")
"""The operations and constructors, which work under any prefix."""

numpy = Namespace("numpy", common)
numpy_linalg = numpy.child("linalg", common)
numpy_fft = numpy.child("fft", common)
numpy_random = numpy.child("random")
math = Namespace("math", common)
random = Namespace("random")

scipy = Namespace("scipy")
scipy_special = scipy.child("special", common)
scipy_linalg = scipy.child("linalg", numpy_linalg)
scipy.child("fft", numpy_fft)

torch = Namespace("torch", common)
torch_nn = torch.child("nn")
torch_functional = torch_nn.child("functional", torch)
torch_linalg = torch.child("linalg", torch)
torch_fft = torch.child("fft", common)
torch.child("special", torch)
torch_autograd = torch.child("autograd")

transforms = Namespace("")
"""`grad` and its kin."""
jax = Namespace("jax", transforms)
jax_numpy = jax.child("numpy", numpy)
jax_nn = jax.child("nn", common)
jax_lax = jax.child("lax")
jax_random = jax.child("random")
jax.members["scipy"] = scipy

autograd = Namespace("autograd", transforms)
autograd.members.update(numpy=numpy, scipy=scipy)
micrograd = Namespace("micrograd")
micrograd_engine = micrograd.child("engine")

LIBRARIES = {
    space.name: space for space in (numpy, math, random, scipy, torch, jax, autograd, micrograd)
}

bare = Namespace("", common, transforms, micrograd_engine)
"""What needs no prefix, and the prefixes that need no import."""
bare.members.update(LIBRARIES, np=numpy, jnp=jax_numpy, F=torch_functional, nn=torch_nn)

# Methods and attributes. Each takes its receiver as its first argument.
array_methods = Namespace("an array")
torch_methods = Namespace("a tensor", array_methods)
"""These win in a program that imports or uses `torch`."""
array_methods_or_torch = Namespace("an array", array_methods, torch_methods)
in_place_methods = Namespace("an array")
"""Those that give the new contents of their receiver."""
list_methods = Namespace("a list")
dict_methods = Namespace("a dict")
text_methods = Namespace("text")
