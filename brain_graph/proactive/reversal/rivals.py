"""Conflicts of the form "another amount, date or choice for the same thing"."""

from brain_graph.proactive.reversal.claims import Claim, Clause, Term
from brain_graph.proactive.reversal.subject import (
    Side,
    have_same_subject,
    have_same_title,
    is_period,
)

_PLACES = ("country", "city", "district")
_AMOUNTS = ("money", "percent", "count", "length")
_CHOICE_SLOTS = ("means", "pick")

Pair = tuple[Term, Term]


def have_rivals(old: Claim, earlier: Clause, new: Claim, later: Clause) -> bool:
    """Whether two terms cannot both hold, in clauses that agree on everything else."""
    stances = {earlier.stance, later.stance}
    is_comparable = stances <= {"affirmed", "delayed"} or stances == {"stopped"}
    if not is_comparable or "extra" in later.cues - earlier.cues:
        return False
    dropped = [term for term in earlier.terms if not new.upholds(term)]
    added = [term for term in later.terms if not old.upholds(term)]
    pairs = [
        (one, other)
        for one in dropped
        for other in added
        if (stances != {"stopped"} or one.quantity) and _are_rivals(one, earlier, other, later)
    ]
    if not pairs and stances == {"affirmed"} and have_same_title(old, new):
        pairs = _rivals_under_one_title(dropped, earlier, added, later)
    if not pairs or _differ_in_two_ways(pairs, later):
        return False
    before = Side(old, earlier, tuple(one for one, _ in pairs))
    after = Side(new, later, tuple(other for _, other in pairs))
    is_recalled = any(term.text.casefold() in new.reasoning for term in before.disputed)
    is_supported = is_recalled or later.stance == "delayed" or "change" in later.cues
    return have_same_subject(before, after, is_supported=is_supported)


def _are_rivals(one: Term, earlier: Clause, other: Term, later: Clause) -> bool:
    if one.quantity or other.quantity:
        return _are_rival_quantities(one, earlier, other, later)
    if "scope" in (one.slot, other.slot):
        return False
    if one.family and other.family and one.family != other.family:
        return False
    if one.shelf == other.shelf == "ways":
        return one.family is None or one.family.name != "direction" or not _has_amount(later)
    is_picked = one.slot == other.slot == "pick" and one.is_head and other.is_head
    if "many" in earlier.cues & later.cues and not is_picked and "change" not in later.cues:
        return False
    if one.shelf == other.shelf == "products":
        return True
    return one.is_head and other.is_head and _are_rival_choices(one, earlier, other, later)


def _are_rival_choices(one: Term, earlier: Clause, other: Term, later: Clause) -> bool:
    if one.slot not in _CHOICE_SLOTS or other.slot not in _CHOICE_SLOTS:
        return False
    is_changed = "change" in later.cues and other.slot == "pick"
    if is_changed or one.slot == other.slot == "pick" or "sole" in earlier.cues & later.cues:
        return (_is_named(one) == _is_named(other)) or is_changed
    if not (_is_named(one) and _is_named(other)):
        return False
    is_alike = one.marker == other.marker or "pick" in (one.slot, other.slot)
    if "segments" in (one.shelf, other.shelf):
        # "The offsite" is in one place, but there can be "an office" in many.
        is_place = all(t.family is None or t.family.name in _PLACES for t in (one, other))
        return is_place and is_alike and "definite" in earlier.cues & later.cues
    return is_alike or not one.marker or not other.marker or "products" in (one.shelf, other.shelf)


def _are_rival_quantities(one: Term, earlier: Clause, other: Term, later: Clause) -> bool:
    if not one.quantity or not other.quantity:
        # A price is the rival of "free".
        word, amount = (one, other) if other.quantity else (other, one)
        return word.key == "free" and word.is_head and amount.key.startswith("money")
    families = {one.quantity.family, other.quantity.family}
    if len(families) > 1:
        return "unlimited" in families and not families.isdisjoint(_AMOUNTS)
    if is_period(one):
        # "The Q1 budget" and "$40k in Q1" say which budget, not when something happens.
        is_label = not one.is_head and not other.is_head
        is_label |= "topic" in (one.slot, other.slot) and not one.marker.isascii()
        is_moved = later.stance == "delayed" or "change" in later.cues
        return not is_label and (is_moved or not (_has_amount(earlier) and _has_amount(later)))
    if families == {"count"}:
        return _counted(one, earlier) == _counted(other, later) or not (
            _counted(one, earlier) and _counted(other, later)
        )
    return True


def _rivals_under_one_title(
    dropped: list[Term], earlier: Clause, added: list[Term], later: Clause
) -> list[Pair]:
    """With a word such as "only" or "switch", any means is the rival of the one before."""
    if later.cues.isdisjoint(("sole", "change")):
        return []
    ones, others = (
        [t for t in terms if t.slot in _CHOICE_SLOTS and t.is_head and not t.quantity]
        for terms in (dropped, added)
    )
    return [(one, other) for one in ones for other in others if one.marker == other.marker]


def _differ_in_two_ways(pairs: list[Pair], later: Clause) -> bool:
    """Whether one difference explains the other: $49 a month and $490 a year both hold."""
    kinds = {one.quantity.family if one.quantity else "choice" for one, _ in pairs}
    if "change" in later.cues:
        return False
    has_period = any(is_period(one) for one, _ in pairs)
    is_labelled = any(not one.quantity and not one.is_head for one, _ in pairs)
    is_segment = any(one.shelf == "segments" or one.is_name for one, _ in pairs)
    has_amount = not kinds.isdisjoint(_AMOUNTS)
    return (
        {"money", "rhythm"} <= kinds
        or (has_period and not kinds <= {"date", "season", "soon", "clock", "weekday", "daypart"})
        or (has_amount and "choice" in kinds and (is_labelled or is_segment))
        or (is_labelled and len(kinds) > 1)
    )


def _is_named(term: Term) -> bool:
    return term.is_name or term.family is not None


def _has_amount(clause: Clause) -> bool:
    return any(term.key.startswith(("money", "percent")) for term in clause.terms)


def _counted(number: Term, clause: Clause) -> str | None:
    """The noun that a number counts."""
    nouns = (t for t in clause.terms if t.phrase == number.phrase and t.is_head and not t.quantity)
    return next((term.key for term in nouns), None)
