"""Questions that take more than one pass: checks, Jacobians, paths and training."""
