"""The one Brain that all graphs share under `langgraph dev`."""

import os
from functools import cache

from brain_graph.brain import Brain


@cache
def served_brain() -> Brain:
    """Return the memory at BRAIN_VAULT, or else in the home folder.

    A vault inside the project would make the server reload on each write.
    """
    return Brain(os.environ.get("BRAIN_VAULT") or "~/brain-graph-vault")
