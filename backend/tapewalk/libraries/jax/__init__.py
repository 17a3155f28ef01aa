"""JAX's names, with JAX's defaults and signatures."""
