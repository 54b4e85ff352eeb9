"""Whether two clauses are about the same thing, apart from what they disagree on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from brain_graph.proactive.reversal.claims import Claim, Clause, Term, is_same

_PERIODS = ("date", "season", "soon")
_TIMES = (*_PERIODS, "clock", "weekday", "daypart", "rhythm")


@dataclass(frozen=True)
class Side:
    """One clause of one decision, less the terms that are in dispute."""

    claim: Claim
    clause: Clause
    disputed: tuple[Term, ...] = ()

    @cached_property
    def terms(self) -> list[Term]:
        # The rest of a disputed name goes with it: "Hale & Finch", "savings account".
        chosen = {t.phrase for t in self.disputed if not t.quantity and t.is_head and not t.family}
        return [
            term
            for term in self.clause.terms
            if term not in self.disputed and not (term.phrase in chosen and not term.quantity)
        ]

    @cached_property
    def with_title(self) -> list[Term]:
        disputed = {term.key for term in self.disputed}
        titled = (term for term in self.claim.title_terms if term.key not in disputed)
        return [*self.terms, *(replace(term, phrase=-1 - term.phrase) for term in titled)]

    @cached_property
    def words(self) -> list[Term]:
        return [term for term in self.terms if not term.quantity]

    @cached_property
    def known(self) -> frozenset[str]:
        """What the decision mentions or takes for granted."""
        families = (term.family for term in self.clause.terms if term.family)
        return self.claim.keys.union(*(family.implies for family in families))

    def foreign_to(self, other: "Side") -> list[Term]:
        return [term for term in self.words if term.key not in other.known]

    def narrowing(self, other: "Side") -> list[Term]:
        """The words that confine this clause to a case which the other does not name."""
        shared = {term.phrase for term in self.words if term.key in other.known}
        return [
            term
            for term in self.foreign_to(other)
            if term.slot != "action"
            and (
                term.phrase in shared
                or term.slot in ("scope", "topic")
                or term.shelf == "segments"
                or term.is_name
            )
        ]


def have_same_title(old: Claim, new: Claim) -> bool:
    return bool(old.title_keys) and old.title_keys == new.title_keys


def are_different_cases(old: Side, new: Side) -> bool:
    """Whether each names a case of its own: another plan, quarter, customer, place or role."""
    if _specific(old.narrowing(new)) and _specific(new.narrowing(old)):
        return True
    ours, theirs = old.with_title, new.with_title
    return (
        _differ_in_kind(ours, theirs)
        or _differ_in_period(ours, theirs)
        or _differ_in_modifier(ours, theirs, old, new)
    )


def have_same_subject(old: Side, new: Side, *, is_supported: bool) -> bool:
    """`is_supported` says that something else, such as "switch to", already links the two."""
    if are_different_cases(old, new) or _specific(new.narrowing(old)):
        return False
    is_supported |= have_same_title(old.claim, new.claim)
    # A later decision may refer back more briefly: "the marketing budget", then "the budget".
    if (omitted := _specific(old.narrowing(new))) and (
        not is_supported or any(_is_head_of_shared(term, old, new) for term in omitted)
    ):
        return False
    foreign = [_specific(old.foreign_to(new)), _specific(new.foreign_to(old))]
    shared = {t.key for t in old.words if t.key in new.known}
    shared |= {t.key for t in new.words if t.key in old.known}
    shared |= old.claim.title_keys & new.claim.title_keys
    if not shared:
        is_one_kind = any(term.family for term in old.disputed)
        return is_one_kind and not foreign[1] and (is_supported or not foreign[0])
    if _do_different_things(old, new):
        return False
    fewest = min(map(len, foreign))
    return fewest == 0 or (is_supported and fewest <= len(shared))


def _do_different_things(old: Side, new: Side) -> bool:
    """Whether the verbs differ, or the things that they are done to."""
    is_timed = any(term.quantity and term.key.startswith(_TIMES) for term in old.disputed)
    verbs = [
        [
            t
            for t in one.foreign_to(other)
            if t.slot == "action" and not t.family and (is_timed or not t.is_generic)
        ]
        for one, other in ((old, new), (new, old))
    ]
    things = [
        {term.key for term in _specific(side.words) if term.slot in ("topic", "object")}
        for side in (old, new)
    ]
    is_apart = things[0].isdisjoint(new.clause.keys) and things[1].isdisjoint(old.clause.keys)
    is_one_title = bool(things[0] <= new.known and things[1] <= old.known)
    return all(verbs) or (all(things) and is_apart and not is_one_title)


def is_period(term: Term) -> bool:
    return term.quantity is not None and term.quantity.family in _PERIODS


def _specific(terms: Iterable[Term]) -> list[Term]:
    return [term for term in terms if not term.is_generic]


def _is_head_of_shared(term: Term, side: Side, other: Side) -> bool:
    """A billing cache is not billing."""
    return term.is_head and any(
        t.phrase == term.phrase and t.key in other.known for t in side.words
    )


def _differ_in_kind(ours: list[Term], theirs: list[Term]) -> bool:
    for family in {term.family for term in ours if term.family and term.family.name != "direction"}:
        keys = [{term.key for term in terms if term.family == family} for terms in (ours, theirs)]
        if keys[1] and keys[0].isdisjoint(keys[1]):
            return True
    return False


def _differ_in_period(ours: list[Term], theirs: list[Term]) -> bool:
    for family in (*_PERIODS, "version"):
        old, new = (
            [t for t in terms if t.key.startswith(f"{family}:")] for terms in (ours, theirs)
        )
        if old and new and not any(is_same(one, other) for one in old for other in new):
            return True
    return False


def _differ_in_modifier(ours: list[Term], theirs: list[Term], old: Side, new: Side) -> bool:
    """Whether one noun has a different word before it in each, in the text or in the title."""

    def modified(terms: list[Term], other: Side) -> set[str]:
        return {
            head.key
            for word, head in pairwise(terms)
            if word.phrase == head.phrase and not word.quantity and word.key not in other.known
        }

    return bool(modified(ours, new) & modified(theirs, old))
