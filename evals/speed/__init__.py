"""How fast search is, against the bare indexes measured in the same run."""
