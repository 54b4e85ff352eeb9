"""Decides, without a model, whether a newer decision and an older one can both hold."""

from brain_graph.claims.claim import Claim
from brain_graph.proactive.reversal.clashes import Reason, find_clash
from brain_graph.proactive.reversal.long_records import discards_subject, is_long, revisits
from brain_graph.proactive.reversal.signs import read_signs

# `python -m evals.proactive.fit` prints these. When they change, raise `ledger.RULES_VERSION`.
WEIGHTS = {
    "clauses clash": 2.1,
    "a clause rules the other out": 1.1,
    "shared words": 2.0,
    "newer title is mentioned": 0.5,
    "older choice is gone": 0.6,
    "older ruled something out": 1.0,
    "older kept something": 0.5,
    "newer changes something": 0.2,
    "newer holds from now on": 0.9,
    "newer leaves room for one": 0.8,
    "newer covers all": 1.2,
    "older has its own theme": -0.8,
    "newer has its own theme": -1.3,
    "that theme is no choice": -1.0,
    "newer title names an aspect": -1.0,
    "newer does something else": -0.7,
    "each has its own topic": -1.2,
    "each has its own qualifier": -1.4,
    "newer replaces something else": -1.5,
    "older was itself a change": -0.6,
    "title repeats": -0.8,
    "title repeats, with no clash": -1.1,
    "title says little, with no clash": -1.7,
}
THRESHOLD = 1.6


def find_conflict(old: Claim, new: Claim) -> Reason | None:
    if old.tokens == new.tokens and old.title_tokens == new.title_tokens:
        return None
    if is_long(old) or is_long(new):
        if reason := find_clash(old, new, leading=1):
            return reason
    elif (reading := read_signs(old, new)) and weigh(reading.signs) >= THRESHOLD:
        return reading.reason
    if discards_subject(old, new):
        return "withdrawn"
    return "revisited" if revisits(old, new) else None


def weigh(signs: dict[str, float]) -> float:
    return sum(WEIGHTS[name] * value for name, value in signs.items())
