"""Finds the backward passes that a program runs itself, and makes a run of one of them.

`marks` and `regions` read the text for passes that are written by hand. `tracker` counts the passes
as the program runs on a `rolling` tape, `dataflow` and `loss` confirm those by hand, `cut` copies
the chosen one out, and `runner` differentiates that copy in the mode that was asked for.
"""
