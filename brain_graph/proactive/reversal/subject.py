"""Whether two clauses are about the same thing, apart from what they disagree on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from brain_graph.claims.claim import PERIODS, Claim, Clause, Term, is_same

_TIMES = (*PERIODS, "clock", "weekday", "daypart")


@dataclass(frozen=True)
class Side:
    """One clause of one decision, and which of its terms are in dispute."""

    claim: Claim
    clause: Clause
    disputed: tuple[Term, ...] = ()

    @cached_property
    def terms(self) -> list[Term]:
        # The rest of a disputed name goes with it: "Hale & Finch", "savings account".
        chosen = {t.phrase for t in self.disputed if not t.quantity and t.is_head}
        return [
            term
            for term in self.clause.terms
            if term not in self.disputed and (term.quantity or term.phrase not in chosen)
        ]

    @cached_property
    def words(self) -> list[Term]:
        return [term for term in self.terms if not term.quantity]

    def foreign_to(self, other: "Side") -> list[Term]:
        return [term for term in specific(self.words) if term.key not in other.claim.keys]

    def narrowing(self, other: "Side") -> list[Term]:
        """The words that confine this clause to a case which the other does not name."""
        shared = {term.phrase for term in self.words if term.key in other.claim.keys}
        # In "a $50 setup fee", the words say what the amount is.
        shared |= {term.phrase for term in self.disputed if term.quantity and not term.is_head}
        if not specific(self.words):
            # "Set it at $10k" leaves it to the title to say which budget.
            titled = specific(self.claim.title_terms)
            return [t for t in titled if not (t.is_head or t.quantity or t.key in other.claim.keys)]
        return [
            term
            for term in self.foreign_to(other)
            if term.phrase in shared
            or term.slot in ("scope", "topic")
            or term.is_name
            or term.key in self.claim.title_keys
        ]

    def qualified_nouns(self, other: "Side") -> set[str]:
        """The nouns before which this side has a word that the other lacks."""
        ours, theirs = (
            {pair for clause in (each.clause, *each.claim.heading) for pair in clause.compounds}
            for each in (self, other)
        )
        known = other.claim.keys | {t.key for t in self.disputed} | {word for word, _ in theirs}
        return {noun for word, noun in ours if word not in known}

    def periods(self) -> list[Term]:
        """As in "the Q3 budget" and "the v2 launch"."""
        disputed = {term.key for term in self.disputed}
        return [
            term
            for term in (*self.terms, *self.claim.title_terms)
            if term.quantity and term.quantity.family in (*PERIODS, "version")
            if term.key not in disputed
        ]


def are_different_cases(old: Side, new: Side) -> bool:
    """Whether each names a case of its own: another plan, quarter, customer, place or role."""
    before, after = old.periods(), new.periods()
    return (
        bool(old.narrowing(new) and new.narrowing(old))
        or bool(before and after and not any(is_same(a, b) for a in before for b in after))
        or not old.qualified_nouns(new).isdisjoint(new.qualified_nouns(old))
    )


def have_same_subject(old: Side, new: Side) -> bool:
    """A clause that announces a change, as in "switch to", may be worded more freely."""
    is_recalled = any(term.text.casefold() in new.claim.reasoning for term in old.disputed)
    is_announced = is_recalled or new.clause.stance == "delayed" or "change" in new.clause.cues
    dropped, added = old.foreign_to(new), new.foreign_to(old)
    is_other_occasion = bool(new.clause.occasion - old.clause.occasion) and not is_announced
    if is_other_occasion or new.narrowing(old) or are_different_cases(old, new):
        return False
    named = (*old.words, *old.claim.title_terms)
    if not any(t.key in new.claim.keys and t.slot != "action" for t in specific(named)):
        # With no noun in common: "Launch in May" and "Launch in June", and no more.
        return any(term.key in new.claim.keys for term in named) and not (dropped or added)
    if is_announced:
        return min(len(dropped), len(added)) <= 1
    # Announcing the launch is not the launch, and its start is not its end.
    is_timed = all(term.quantity and term.quantity.family in _TIMES for term in old.disputed)
    ours, theirs = (
        {t.slot for t in one.words if t.key not in other.clause.keys} & {"action", "topic"}
        for one, other in ((old, new), (new, old))
    )
    is_other_act = ours & theirs or (is_timed and "action" in ours | theirs)
    return not (is_other_act or (dropped and added))


def specific(terms: Iterable[Term]) -> list[Term]:
    return [term for term in terms if not term.is_generic]
