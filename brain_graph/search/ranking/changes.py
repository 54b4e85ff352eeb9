"""Puts a later statement that announces a change before the old one that matches better."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from brain_graph.language.changes import may_change, tells_of_a_change
from brain_graph.language.sentences import estimate_tokens, sentences
from brain_graph.language.topics import subject_keys
from brain_graph.search.indexing.catalog import StoredChunk
from brain_graph.search.ranking.candidates import Candidate
from brain_graph.search.ranking.query import Query

_CONSIDERED, _MOST_LIFTED = 12, 2
# Above the cosine of unrelated texts, for two statements on one subject.
_SAME_SUBJECT = 0.3
# The vector of a longer text says little about the one sentence that tells of the change.
_SHORT_TOKENS = 40


def changes_first(
    best_first: Iterable[Candidate], query: Query, unrelated_cosine: float
) -> Iterator[Candidate]:
    """The latest changes to what the best candidate says go before it, with its score."""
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
    """The messages of an imported conversation may share one time."""
    return chunk.at, chunk.position


def _raised(candidate: Candidate, score: float) -> Candidate:
    gain = {"later change": round(score - candidate.score, 6)}
    return Candidate(candidate.chunk, score, candidate.signals and candidate.signals | gain)
