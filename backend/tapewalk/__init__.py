"""Step through automatic differentiation, one rule at a time."""
