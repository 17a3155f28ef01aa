"""The boxes style: a box for each node, with its name, operation, value and gradient."""
