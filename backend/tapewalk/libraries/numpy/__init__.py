"""Everyday NumPy that is not an operation of its own."""
