"""Everyday NumPy that is not an operation of its own."""

from tapewalk.language.library.numpy import algebra, arranging, draws, queries  # noqa: F401
