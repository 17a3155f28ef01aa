"""A finished run as steps, formulas and notes."""
