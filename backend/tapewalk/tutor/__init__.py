"""A student's own work: problems, marks, mistakes and deliberate faults."""
