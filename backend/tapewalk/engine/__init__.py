"""Automatic differentiation on NumPy. Read in this order:

1. `dispatch`  every operation goes through one function to the innermost handler
2. `tape`      the handler that writes down what ran
3. `backward`  the loop that walks the tape from the output to the inputs

Then `forward` (dual numbers), `effects` (reverse mode with no tape) and `transforms` (`grad`).
"""
