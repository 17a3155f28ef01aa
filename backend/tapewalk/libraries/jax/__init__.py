"""JAX's names, with JAX's defaults and signatures."""

from tapewalk.libraries.jax import arrays, control, keys, transforms, trees  # noqa: F401
