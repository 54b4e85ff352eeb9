"""What the memory stores. Every record is of one kind, and the rest follows from that.

- `kind.py` is what a developer sees: `Kind` declares, `Record` is one, `Records` reads and writes.
- `schemas.py` reads a kind's JSON schema, for whatever shows or checks its fields.
- `noted.py` is a record's line in its log, and `folder.py` keeps its note in step with that.
- `declared.py` joins them for a kind that needs nothing but its declaration.
- `registry.py` lists a vault's kinds, and says how to add one. `ids.py` finds a record by its id.

The other modules are the built-in kinds, and what reads or writes several of them.
"""
