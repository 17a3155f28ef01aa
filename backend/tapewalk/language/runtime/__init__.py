"""The values of a running program, and the state that belongs to one run."""
