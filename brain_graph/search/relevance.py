"""Tells what clearly bears on a turn, for callers that would rather have nothing than noise."""

import numpy as np

from brain_graph.search.candidates import Ranked
from brain_graph.search.pool import Column
from brain_graph.search.query import Query


def clearly_relevant(ranked: Ranked, query: Query) -> Column:
    found = ranked.found
    covered = (found.counts > 0) @ found.shares
    return np.asarray((found.cosines >= 0.33) | ((covered >= 0.3) & ~(found.cosines < 0.16)))
