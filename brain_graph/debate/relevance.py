"""How closely something remembered bears on a proposal."""

from dataclasses import dataclass

from brain_graph.debate.stance import Act
from brain_graph.debate.words import DISTINCTIVE

# From here on a memory is evidence. From DOUBTFUL on, a model may still find a use for it.
RELEVANT = 0.5
DOUBTFUL = 0.3
# Above any measured relevance: a person gave it for this very question.
SUPPLIED = 2.0

_DIRECTION = 0.6
_ASIDE = 0.6
# Cosines of the default model at which two texts are unrelated, and surely related.
_UNRELATED, _RELATED = 0.15, 0.6


@dataclass(frozen=True)
class Proposal:
    """One thing that could be done. `marks` are the subjects that tell it from its rivals."""

    side: str
    text: str
    act: Act
    marks: frozenset[str] = frozenset()


def relevance(proposal: Proposal, core: Act, aside: Act | None, cosine: float | None) -> float:
    """From 0 to 1. `core` is what was done; `aside` is what else the memory mentions."""
    if proposal.marks:
        named = len(core.among(proposal.marks)) / len(proposal.marks)
        if not named:
            return 0.0
        by_words = max(0.2 + 0.7 * named, _by_words(proposal.act, core, aside))
    else:
        by_words = _by_words(proposal.act, core, aside)
    if cosine is None:
        return by_words
    by_meaning = min(max((cosine - _UNRELATED) / (_RELATED - _UNRELATED), 0.0), 1.0)
    # Meaning may overrule ordinary words in common, but not a shared name or practice.
    weights = [proposal.act.subjects[key] for key in core.among(proposal.act.subjects)]
    trust = 1.0 if DISTINCTIVE in weights else 0.8
    return max(0.55 * by_words + 0.45 * by_meaning, trust * by_words, 0.65 * by_meaning)


def _by_words(asked: Act, core: Act, aside: Act | None) -> float:
    shared = core.among(asked.subjects)
    mentioned = aside.among(asked.subjects) - shared if aside else set()
    telling = asked.telling
    if not (shared | mentioned) & telling:
        return 0.0
    direction = _DIRECTION if asked.moves else 0.0
    found = sum(asked.subjects[key] for key in shared) + (direction if core.moves else 0.0)
    found += _ASIDE * sum(asked.subjects[key] for key in mentioned)
    covered = min(found / (sum(asked.subjects[key] for key in telling) + direction), 1.0)
    if not shared & telling:
        return min(covered, RELEVANT if len(mentioned & telling) > 1 else DOUBTFUL)
    first, *others = sorted((shared | mentioned) & telling)
    if others or asked.subjects[first] >= DISTINCTIVE:
        # A long question names details that no earlier case shares.
        return max(covered, found / (found + DISTINCTIVE))
    return covered * _centrality(first, core)


def _centrality(key: str, core: Act) -> float:
    """One ordinary word in common says little, unless it is what the memory is about."""
    if not Act(dict.fromkeys(core.leading, 1.0)).among([key]):
        return 0.45
    return 1.0 if len(core.telling) <= 2 else 0.9
