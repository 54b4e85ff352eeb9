"""The inputs, invariants and timing checks of `python -m evals.fuzz`."""
