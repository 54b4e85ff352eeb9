"""How well search finds the right memory, with no language model."""
