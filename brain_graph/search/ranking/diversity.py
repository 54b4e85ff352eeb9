"""Maximal marginal relevance: each pick is relevant, and unlike the picks before it."""

import heapq
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from brain_graph.search.embedding.embedder import as_rows, dot
from brain_graph.search.indexing.catalog import StoredChunk
from brain_graph.search.ranking.candidates import Candidate

# Texts less alike than this are on one subject, not copies, and an answer often needs several.
_COPY_LIKENESS = 0.7
# Another passage of a note that was picked counts as this much of a copy.
_SAME_NOTE = 0.5
# A candidate is compared with so many of the latest picks, and gives way to so many others at most.
_WINDOW = 40


def diversify(best_first: Iterable[Candidate], mmr_lambda: float) -> Iterator[Candidate]:
    """A penalty only grows, so it is worked out just for the candidate that would come next."""
    picked: deque[StoredChunk] = deque(maxlen=_WINDOW)
    # By loss, which is the penalty less the gain.
    held_back: list[tuple[float, int, Candidate]] = []
    scale = 0.0

    def pick_down_to(worst: float) -> Iterator[Candidate]:
        while held_back and (held_back[0][0] <= worst or len(held_back) >= _WINDOW):
            known, place, candidate = heapq.heappop(held_back)
            penalty = (1 - mmr_lambda) * _copy_share(candidate.chunk, picked)
            if (loss := penalty - scale * candidate.score) > known:
                heapq.heappush(held_back, (loss, place, candidate))
            else:
                picked.append(candidate.chunk)
                yield candidate

    for place, candidate in enumerate(best_first):
        scale = scale or mmr_lambda / (abs(candidate.score) or 1)
        heapq.heappush(held_back, (-scale * candidate.score, place, candidate))
        yield from pick_down_to(-scale * candidate.score)
    yield from pick_down_to(math.inf)


def _copy_share(chunk: StoredChunk, others: Sequence[StoredChunk]) -> float:
    """From 0 to 1: by vectors where both have one, and else by terms."""
    vectors = [other.vector for other in others if other.vector and chunk.vector]
    likenesses = [_overlap(chunk, other) for other in others if not (other.vector and chunk.vector)]
    if chunk.vector and vectors:
        likenesses += dot(as_rows(vectors), np.frombuffer(chunk.vector, np.float32)).tolist()
    is_same_note = chunk.kind == "note" and any(other.id == chunk.id for other in others)
    share = (max(likenesses, default=0) - _COPY_LIKENESS) / (1 - _COPY_LIKENESS)
    return max(share, _SAME_NOTE * is_same_note)


def _overlap(*pair: StoredChunk) -> float:
    one, other = (set(memoryview(chunk.terms).cast("I")[chunk.label_terms :]) for chunk in pair)
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)
