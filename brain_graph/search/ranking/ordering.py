"""Reorders the best candidates: near-copies go down, and a later change goes before the old."""

import heapq
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from brain_graph.language.changes import may_change, tells_of_a_change
from brain_graph.language.sentences import estimate_tokens, sentences
from brain_graph.language.topics import subject_keys
from brain_graph.search.embedding.embedder import as_rows, dot
from brain_graph.search.indexing.catalog import StoredChunk
from brain_graph.search.ranking.candidates import Candidate
from brain_graph.search.ranking.query import Query

# Texts less alike than this are on one subject, not copies, and an answer often needs several.
_COPY_LIKENESS = 0.7
# Another passage of a note that was picked counts as this much of a copy.
_SAME_NOTE = 0.5
# A candidate is compared with so many of the latest picks, and gives way to so many others at most.
_WINDOW = 40

_CONSIDERED, _MOST_LIFTED = 12, 2
# Above the cosine of unrelated texts, for two statements on one subject.
_SAME_SUBJECT = 0.3
# The vector of a longer text says little about the one sentence that tells of the change.
_SHORT_TOKENS = 40


def diversify(best_first: Iterable[Candidate], mmr_lambda: float) -> Iterator[Candidate]:
    """Reorder by maximal marginal relevance.

    A penalty only grows, so it is worked out just for the candidate that would come next.
    """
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
    """How much of a copy a chunk is, from 0 to 1: by vectors where both have one, else by terms."""
    vectors = [other.vector for other in others if other.vector and chunk.vector]
    likenesses = [_overlap(chunk, other) for other in others if not (other.vector and chunk.vector)]
    if chunk.vector and vectors:
        likenesses += dot(as_rows(vectors), np.frombuffer(chunk.vector, np.float32)).tolist()
    is_same_note = chunk.kind == "note" and any(other.file == chunk.file for other in others)
    share = (max(likenesses, default=0) - _COPY_LIKENESS) / (1 - _COPY_LIKENESS)
    return max(share, _SAME_NOTE * is_same_note)


def _overlap(*pair: StoredChunk) -> float:
    one, other = (chunk.term_set(with_labels=False) for chunk in pair)
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)


def changes_first(
    best_first: Iterable[Candidate], query: Query, unrelated_cosine: float
) -> Iterator[Candidate]:
    """Put the latest changes to what the best candidate says before it, with its score."""
    rest = iter(best_first)
    if query.asks_about_the_past or not (first := list(islice(rest, _CONSIDERED))):
        return rest
    best = first[0]
    changes = [c for c in first[1:] if _changes(c.chunk, best.chunk, query, unrelated_cosine)]
    lifted = sorted(changes[:_MOST_LIFTED], key=lambda c: _moment(c.chunk), reverse=True)
    others = (candidate for candidate in first if candidate not in lifted)
    return chain((_raised(candidate, best.score) for candidate in lifted), others, rest)


def _changes(new: StoredChunk, old: StoredChunk, query: Query, unrelated_cosine: float) -> bool:
    is_own = new.speaker == old.speaker and new.speaker not in ("assistant", "tool")
    if not (is_own and {new.kind, old.kind} <= {"message", "fact", "memory"}):
        return False
    if _moment(new) <= _moment(old) or (new.at == old.at and new.file != old.file):
        return False
    told = [s for s in sentences(new.text) if tells_of_a_change(s)]
    if not told:
        return False
    asked, keys, was = map(subject_keys, (query.subject, " ".join(told), old.text))
    if asked & was and asked & was <= keys:
        return True
    if max(estimate_tokens(new.text), estimate_tokens(old.text)) > _SHORT_TOKENS:
        return False
    if not (new.vector and old.vector):
        return any(2 * len(keys & subject) >= len(subject) > 0 for subject in (was, asked & was))
    if not any(may_change(sentence, old.text) for sentence in told):
        return False
    cosine = float(np.frombuffer(new.vector, np.float32) @ np.frombuffer(old.vector, np.float32))
    return (cosine - unrelated_cosine) / (1 - unrelated_cosine) >= _SAME_SUBJECT


def _moment(chunk: StoredChunk) -> tuple[float, int]:
    """A chunk's time, and its position: an imported conversation may have only one time."""
    return chunk.at, chunk.position


def _raised(candidate: Candidate, score: float) -> Candidate:
    gain = {"later change": round(score - candidate.score, 6)}
    return Candidate(candidate.chunk, score, candidate.signals and candidate.signals | gain)
