"""What speaks for and against a reversal, in two decisions of everyday length."""

from itertools import pairwise
from typing import NamedTuple

from brain_graph.claims.claim import DIRECTIONS, Claim
from brain_graph.proactive.reversal.clashes import Reason, find_clash
from brain_graph.proactive.reversal.wording import Wording, Words, has_content

# A decision states its point first; later clauses are detail.
_LEADING_CLAUSES = 4
_ENOUGH_SHARED = 3
_TOTALS = {"all", "whole", "entire", "every", "everyone", "everything"}
_TOTALS |= {"전부", "모든", "모두", "전체"}


class Reading(NamedTuple):
    """How the two would disagree if they were about one thing, and each sign from 0 to 1."""

    reason: Reason
    signs: dict[str, float]


def read_signs(older: Claim, newer: Claim) -> Reading | None:
    """None unless they have a subject in common, and something shows that they disagree."""
    old, new = Wording(older, newer), Wording(newer, older)
    content = Words(token for token in new.tokens if has_content(token))
    titles = Words((*(old.title or old.text), *(new.title or new.text)))
    shared = [
        token
        for token in old.tokens
        if has_content(token) and token in content
        # As in "the user decided", which may open every decision in a vault.
        if not token.is_a("generic") or token in titles
    ]
    clash = find_clash(older, newer, _LEADING_CLAUSES)
    reason = clash or (_disagreement(old, new) if any(t in titles for t in shared) else None)
    if reason is None or (_repeats_amount(old, new) and (not clash or new.says("keep"))):
        return None
    is_aspect = any(map(has_content, new.own_aspect))
    if is_aspect and clash == "changed" and not (new.own_values or new.says("change")):
        # Two tools may be of different kinds, and the title says that this one has another job.
        return None
    # The choices that clash may well be in the titles.
    before, after = (side.own_subject if clash else side.own_theme for side in (old, new))
    replaced = [term for clause in newer.clauses for term in clause.replaced]
    # A title that only repeats the older one, or its own text, cannot show another subject.
    is_repeated = {token.key for token in new.title} in (set(), {token.key for token in old.title})
    signs = {
        "clauses clash": bool(clash),
        "a clause rules the other out": clash not in (None, "changed"),
        "shared words": min(len({token.key for token in shared}) / _ENOUGH_SHARED, 1),
        "newer title is mentioned": new.share_of_title,
        "older choice is gone": not clash and _drops_choice(old),
        "older ruled something out": old.is_negative and not new.is_negative,
        "older kept something": old.says("keep") and not new.says("keep"),
        "newer changes something": new.says("change", "delay"),
        "newer holds from now on": _holds_from_now(new),
        "newer leaves room for one": new.says("sole"),
        "newer covers all": _is_exclusive(new) or any(t.word in _TOTALS for t in new.text),
        "older has its own theme": bool(before),
        "newer has its own theme": bool(after),
        "that theme is no choice": bool(new.own_subject),
        "newer title names an aspect": is_aspect,
        "newer does something else": new.has_own("action", "object"),
        "each has its own topic": old.has_own("topic", "scope") and new.has_own("topic", "scope"),
        "each has its own qualifier": bool(old.qualified & new.qualified),
        "newer replaces something else": bool(replaced)
        and not any(t in new.other for t in replaced),
        "older was itself a change": old.says("change"),
        "title repeats": is_repeated,
        "title repeats, with no clash": is_repeated and not clash,
        "title says little, with no clash": is_repeated and not clash and len(new.title) < 2,
    }
    return Reading(reason, {name: float(value) for name, value in signs.items()})


def _disagreement(old: Wording, new: Wording) -> Reason | None:
    """For decisions that are worded too differently for their clauses to be compared."""
    is_added = new.says("extra") and not old.says("extra")
    # It gives up again what the older one gave up, or put something else in the place of.
    is_restated = new.against and (
        old.against or any(t in old.other for each in old.claim.clauses for t in each.replaced)
    )
    if is_restated or (is_added and not old.is_negative):
        return None
    if old.own_values & new.own_values:
        return "changed"
    if old.against or new.against:
        return "revived" if old.against else "withdrawn"
    if all(token in old.other for token in old.text if has_content(token) or token.quantity):
        # It says again all that the older one said.
        return None
    is_changed = (
        old.is_negative != new.is_negative
        or (old.says("keep") and not new.says("keep"))
        or new.says("change", "delay")
        or any(token.key in DIRECTIONS for token in new.tokens)
        or _drops_choice(old)
        or _holds_from_now(new)
        or _is_exclusive(new)
    )
    return "changed" if is_changed else None


def _repeats_amount(old: Wording, new: Wording) -> bool:
    """As "the fare stays at $45" does, after "charge $45"."""
    return (
        old.own_values.isdisjoint(("money", "percent"))
        and not old.own_values & new.own_values
        and any(token.key.startswith(("money:", "percent:")) for token in old.text)
        and all(clause.stance == "affirmed" for clause in (*old.claim.clauses, *new.claim.clauses))
    )


def _drops_choice(old: Wording) -> bool:
    is_kept = any(term.is_name and term in old.other for term in old.chosen[:1])
    return not is_kept and any(not term.quantity and term not in old.other for term in old.chosen)


def _holds_from_now(new: Wording) -> bool:
    return any(token.is_a("afresh") for token in new.text) or any(
        token.key.startswith("date:") and (before.word == "from" or token.ending == "부터")
        for before, token in pairwise((*new.text[:1], *new.text))
    )


def _is_exclusive(new: Wording) -> bool:
    return any(
        token.word in ("only", "sole", "solely", "exclusively")
        or (token.ending.endswith("만") and not token.is_korean_verb)
        for token in new.text
    )
