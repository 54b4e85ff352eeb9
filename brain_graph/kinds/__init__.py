"""What the memory stores. Every record is of one kind, and the rest follows from that.

- `kind.py` is what a developer sees: `Kind` declares, `Record` is one, `Records` reads and writes.
- `folder.py` stores a kind's records, each as a line in a log and a note.
- `declared.py` joins the two for a kind that needs nothing but its declaration.
- `registry.py` lists a vault's kinds, and says how to add one. `ids.py` finds a record by its id.

The other modules are the built-in kinds, and what reads or writes several of them.
"""
