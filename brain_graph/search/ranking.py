"""From raw keyword and vector scores to an order: fusion, time decay and diversity."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from brain_graph.search.catalog import StoredChunk
from brain_graph.search.documents import DERIVED_KINDS
from brain_graph.search.embedder import Vector
from brain_graph.settings import SearchSettings
from brain_graph.text.terms import terms

_KEYWORD_SHARE = 0.6
_DERIVED_WEIGHT = 0.6
_SECONDS_A_DAY = 86_400


@dataclass
class Candidate:
    chunk: StoredChunk
    bm25: float = 0.0
    # None when the model has no opinion: no vector yet, or a script that it cannot read.
    cosine: float | None = None
    score: float = 0.0

    @property
    def vector(self) -> Vector | None:
        return np.frombuffer(self.chunk.vector, np.float32) if self.chunk.vector else None


def score(candidates: Sequence[Candidate], settings: SearchSettings, now: datetime) -> None:
    """Set each candidate's score, from 0 to 1."""
    keyword = [candidate.bm25 or None for candidate in candidates]
    meaning = [candidate.cosine for candidate in candidates]
    if settings.fusion == "rrf":
        by_keyword, by_meaning = (_by_rank(raw, settings.rrf_k) for raw in (keyword, meaning))
    else:
        by_keyword, by_meaning = _by_share(keyword), _by_share(meaning)
    for candidate, words, sense in zip(candidates, by_keyword, by_meaning, strict=True):
        if candidate.cosine is None:
            sense = words
        fused = _KEYWORD_SHARE * words + (1 - _KEYWORD_SHARE) * sense
        weight = _DERIVED_WEIGHT if candidate.chunk.kind in DERIVED_KINDS else 1.0
        candidate.score = fused * weight * freshness(candidate.chunk, settings, now)


def freshness(chunk: StoredChunk, settings: SearchSettings, now: datetime) -> float:
    """Age can take at most `decay_weight` of a score, and nothing of an evergreen note's."""
    if chunk.tags:
        evergreen = {tag.lower().lstrip("#") for tag in settings.evergreen_tags}
        if any(tag in evergreen or tag.split("/")[0] in evergreen for tag in chunk.tags.split()):
            return 1.0
    age_days = max(0.0, now.timestamp() - chunk.at) / _SECONDS_A_DAY
    remaining = float(0.5 ** (age_days / settings.decay_half_life_days))
    return 1 - settings.decay_weight * (1 - remaining)


def diversify(ranked: Sequence[Candidate], limit: int, mmr_lambda: float) -> list[Candidate]:
    """Maximal marginal relevance: each pick is relevant, and unlike the picks before it."""
    pool = list(ranked[: 3 * limit])
    if mmr_lambda == 1 or len(pool) < 3:
        return pool[:limit]
    likeness = _likeness(pool)
    relevance = np.array([candidate.score for candidate in pool]) / (pool[0].score or 1)
    closest = np.zeros(len(pool))
    picked = []
    for _ in range(min(limit, len(pool))):
        gain = np.where(relevance < 0, -np.inf, mmr_lambda * relevance - (1 - mmr_lambda) * closest)
        best = int(gain.argmax())
        picked.append(pool[best])
        relevance[best] = -1
        closest = np.maximum(closest, likeness[best])
    return picked


def _likeness(pool: Sequence[Candidate]) -> Vector:
    vectors = [vector for candidate in pool if (vector := candidate.vector) is not None]
    if len(vectors) == len(pool):
        rows = np.stack(vectors)
    else:
        bags = [set(terms(candidate.chunk.text)) for candidate in pool]
        columns = {term: column for column, term in enumerate(set().union(*bags))}
        rows = np.zeros((len(pool), len(columns)), np.float32)
        for row, bag in zip(rows, bags, strict=True):
            row[[columns[term] for term in bag]] = max(len(bag), 1) ** -0.5
    # Squaring leaves texts on one subject alone, and still pushes down near copies.
    return np.asarray(np.square(rows @ rows.T), np.float32)


def _by_share(raw: Sequence[float | None]) -> list[float]:
    best = max((value for value in raw if value), default=1.0)
    return [max(value or 0.0, 0.0) / abs(best) for value in raw]


def _by_rank(raw: Sequence[float | None], k: int) -> list[float]:
    order = sorted({value for value in raw if value is not None}, reverse=True)
    rank = {value: place for place, value in enumerate(order, start=1)}
    return [0.0 if value is None else (k + 1) / (k + rank[value]) for value in raw]
