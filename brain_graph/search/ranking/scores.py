"""From signals to a score: fusion, boosts and time decay."""

import math
from collections.abc import Mapping
from datetime import datetime

import numpy as np

from brain_graph.search.indexing.traits import Trait
from brain_graph.search.ranking.pool import Column, Pool
from brain_graph.settings import SearchSettings

# Evidence adds up. `python -m evals.retrieval fit` cross-validates these and the boosts.
EVIDENCE = {
    "words": 0.15,
    "meaning": 0.25,
    "title": 0.1,
    "nearby words": 0.3,
    "linked": 0.3,
    "question before": 0.14,
    "neighbours": 0.08,
    "whole": 0.1,
    "period": 0.1,
}
# Boosts multiply the evidence by e to this power, so they lift nothing that does not match.
BOOSTS = {
    "person": 0.4,
    "date": 0.35,
    "tells when": 0.3,
    "tells a name": 0.25,
    "opens": 0.12,
    "length": 0.1,
    "only asks": -0.1,
    "assistant": -0.35,
    "assistant asked for": 0.25,
}
_DERIVED_WEIGHT = 0.6
_SECONDS_A_DAY = 86_400


def relevance(signals: Mapping[str, Column], settings: SearchSettings) -> Column:
    def weighted(weights: Mapping[str, float], *without: str) -> Column:
        names = [name for name in weights if name not in without]
        return np.asarray(np.dot([weights[n] for n in names], [signals[n] for n in names]))

    boost = np.exp(weighted(BOOSTS))
    if settings.fusion == "score":
        return np.asarray(weighted(EVIDENCE) * boost)
    rankings = (weighted(EVIDENCE, "meaning"), weighted(EVIDENCE, "words", "nearby words"))
    return np.asarray(sum(_by_rank(scores * boost, settings.rrf_k) for scores in rankings) / 2)


def standing(pool: Pool, settings: SearchSettings, now: datetime) -> dict[str, Column]:
    """The shares of a score that are left whatever the query. Age takes at most `decay_weight`."""
    age_days = np.maximum(now.timestamp() - pool.column("at"), 0) / _SECONDS_A_DAY
    faded = 1 - 0.5 ** (age_days / settings.decay_half_life_days)
    evergreen = {tag.lower().lstrip("#") for tag in settings.evergreen_tags}
    ages = {
        tags: not any({tag, tag.split("/")[0]} & evergreen for tag in tags.split())
        for tags in set(pool.tags)
    }
    freshness = 1 - settings.decay_weight * faded * [ages[tags] for tags in pool.tags]
    return {"age": freshness, "derived": np.where(pool.has(Trait.IS_DERIVED), _DERIVED_WEIGHT, 1)}


def contributions(
    signals: Mapping[str, float], relevance: float, standing: Mapping[str, float]
) -> dict[str, float]:
    """One chunk's score as a sum. A factor counts for what it adds to the parts before it."""
    parts = {name: weight * signals[name] for name, weight in EVIDENCE.items()}
    for name, weight in BOOSTS.items():
        parts[name] = sum(parts.values()) * math.expm1(weight * signals[name])
    parts["rank fusion"] = relevance - sum(parts.values())
    for name, left in standing.items():
        parts[name] = sum(parts.values()) * (left - 1)
    by_size = sorted(parts.items(), key=lambda part: -part[1])
    return {name: rounded for name, value in by_size if (rounded := round(value, 6))}


def _by_rank(scores: Column, k: int) -> Column:
    """Equal scores share a rank, so that age can part them."""
    ranks = np.unique(-scores, return_inverse=True)[1] + 1
    return np.asarray((k + 1) / (k + ranks))
