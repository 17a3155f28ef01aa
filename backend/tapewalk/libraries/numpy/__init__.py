"""Everyday NumPy that is not an operation of its own."""

from tapewalk.libraries.numpy import algebra, arranging, draws, queries  # noqa: F401
