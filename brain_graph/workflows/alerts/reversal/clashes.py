"""Finds two clauses that are about the same thing and cannot both hold."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import Literal

from brain_graph.language.claims.claim import PERIODS, Claim, Clause, Term, Token, is_same

_TIMES = (*PERIODS, "clock", "weekday", "daypart")

Reason = Literal["withdrawn", "revived", "replaced", "changed", "revisited"]

_PLACES = ("in", "at", "에", "에서")
_BOUNDS = ({"from", "until"}, {"after", "before"}, {"after", "by"}, {"부터", "까지"})
# One speaks of each, so that both can hold.
_ENDS = ({"least", "most"}, {"earliest", "latest"})


class Words:
    """Holds a word in a longer or shorter form too: sponsor and sponsorship, 카드 and 법인카드."""

    def __init__(self, words: Iterable[Token | Term]) -> None:
        words = list(words)
        self._quantities = [word.quantity for word in words if word.quantity]
        self._forms = {form for word in words if not word.quantity for form in _forms(word)}
        self._parts = {part for form in self._forms for part in _parts(form)}

    def __contains__(self, word: Token | Term) -> bool:
        if word.quantity:
            return any(map(word.quantity.agrees_with, self._quantities))
        return any(f in self._parts or not self._forms.isdisjoint(_parts(f)) for f in _forms(word))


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
        return [term for term in _specific(self.words) if term.key not in other.claim.keys]

    def narrowing(self, other: "Side") -> list[Term]:
        """The words that confine this clause to a case which the other does not name."""
        shared = {term.phrase for term in self.words if term.key in other.claim.keys}
        # In "a $50 setup fee", the words say what the amount is.
        shared |= {term.phrase for term in self.disputed if term.quantity and not term.is_head}
        if not _specific(self.words):
            # "Set it at $10k" leaves it to the title to say which budget.
            titled = _specific(self.claim.title_terms)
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


def find_clash(old: Claim, new: Claim, leading: int) -> Reason | None:
    """Look for a clash among so many `leading` clauses of each, and then between the titles."""
    for earlier, later in product(old.clauses[:leading], new.clauses[:leading]):
        before, after = Side(old, earlier), Side(new, later)
        if _have_rivals(before, after):
            return "changed"
        if _replaces(after, before):
            return "replaced"
        if _rules_out(after, before) or _holds_still(after, before):
            return "withdrawn"
        if _rules_out(before, after) and _takes_up_again(after, before):
            return "revived"
    if not (new.heading and old.heading and old.clauses):
        return None
    # "Office move cancelled" and "Use Redis for sessions" put it more plainly than a text may.
    before, after = (Side(replace(c, clauses=c.heading), c.heading[0]) for c in (old, new))
    if before.clause.stance == "affirmed" and _rules_out(after, Side(old, old.clauses[0])):
        return "withdrawn"
    has_label = any(term.quantity for term in (*old.title_terms, *new.title_terms))
    return "changed" if not has_label and _have_rivals(before, after) else None


def _are_different_cases(old: Side, new: Side) -> bool:
    """Whether each names a case of its own: another plan, quarter, customer, place or role."""
    before, after = old.periods(), new.periods()
    return (
        bool(old.narrowing(new) and new.narrowing(old))
        or bool(before and after and not any(is_same(a, b) for a in before for b in after))
        or not old.qualified_nouns(new).isdisjoint(new.qualified_nouns(old))
    )


def _have_same_subject(old: Side, new: Side) -> bool:
    """A clause that announces a change, as in "switch to", may be worded more freely."""
    is_recalled = any(term.text.casefold() in new.claim.reasoning for term in old.disputed)
    is_announced = is_recalled or new.clause.stance == "delayed" or "change" in new.clause.cues
    dropped, added = old.foreign_to(new), new.foreign_to(old)
    is_other_occasion = bool(new.clause.occasion - old.clause.occasion) and not is_announced
    if is_other_occasion or new.narrowing(old) or _are_different_cases(old, new):
        return False
    named = (*old.words, *old.claim.title_terms)
    if not any(t.key in new.claim.keys and t.slot != "action" for t in _specific(named)):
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


def _specific(terms: Iterable[Term]) -> list[Term]:
    return [term for term in terms if not term.is_generic]


def _have_rivals(old: Side, new: Side) -> bool:
    """Whether they give another amount, date or choice, and agree on everything else."""
    earlier, later = old.clause, new.clause
    if (
        not {earlier.stance, later.stance} <= {"affirmed", "delayed"}
        or any(ends <= earlier.cues ^ later.cues for ends in _ENDS)
        or "extra" in later.cues - earlier.cues
        or any(term.key not in old.claim.keys for term in later.replaced if not term.quantity)
    ):
        return False
    dropped = [term for term in earlier.terms if not new.claim.upholds(term)]
    added = [term for term in later.terms if not old.claim.upholds(term)]
    pairs = [(a, b) for a, b in product(dropped, added) if _are_rivals(a, earlier, b, later)]
    if not pairs or ("change" not in later.cues and _differ_in_two_ways([a for a, _ in pairs])):
        return False
    ours, theirs = zip(*pairs, strict=True)
    return _have_same_subject(replace(old, disputed=ours), replace(new, disputed=theirs))


def _are_rivals(one: Term, earlier: Clause, other: Term, later: Clause) -> bool:
    if one.quantity and other.quantity:
        families = {one.quantity.family, other.quantity.family}
        # "The Q1 budget" says which budget, not when something happens.
        is_label = one.is_period and not (one.is_head or other.is_head)
        is_range = {one.marker, other.marker} in _BOUNDS
        # A price in another currency is that of another market.
        is_abroad = len({*one.text, *other.text} & {*"$€£₩¥"}) > 1
        is_comparable = len(families) == 1 or "unlimited" in families
        return is_comparable and not (is_label or is_range or is_abroad)
    if one.quantity or other.quantity:
        return {term.key.partition(":")[0] for term in (one, other)} == {"free", "money"}
    if one.is_direction or other.is_direction:
        has_target = any(term.quantity and not term.is_period for term in later.terms)
        return one.is_direction and other.is_direction and not has_target
    if not {one.slot, other.slot} <= {"means", "pick"}:
        return False
    is_picked = other.slot == "pick" and (one.slot == "pick" or "change" in later.cues)
    if is_picked or "sole" in earlier.cues & later.cues:
        return one.is_head == other.is_head and one not in Words([other])
    # There can be a shop in many places, and a deal with many partners.
    is_one_of_many = "many" in earlier.cues & later.cues or (
        one.marker in _PLACES and "definite" not in earlier.cues & later.cues
    )
    is_alike = one.marker == other.marker or not (one.marker and other.marker)
    # What is kept may go by another name.
    is_named = one.is_name and other.is_name and "keep" not in later.cues
    # In "send the codes by SMS", the means is the only word that differs.
    is_named |= bool(one.marker) and earlier.keys ^ later.keys == {one.key, other.key}
    return is_named and is_alike and not is_one_of_many


def _differ_in_two_ways(rivals: list[Term]) -> bool:
    """Whether one difference explains the other: $49 a month and $490 a year both hold."""
    families = {term.quantity.family for term in rivals if term.quantity}
    choices = {term.phrase for term in rivals if not term.quantity}
    # A day and an hour make one time.
    return len(choices) + len(families - {"clock", "daypart", "weekday"}) > 1 or bool(
        choices and families
    )


def _replaces(new: Side, old: Side) -> bool:
    """Whether the new clause says "instead of" or "from" something that the old one is for."""
    gone = [term for term in new.clause.replaced if not new.claim.upholds(term)]
    matched = tuple(term for term in old.clause.terms if any(is_same(term, t) for t in gone))
    chosen = tuple(t for t in new.clause.terms if t.slot in ("means", "pick") or t.quantity)
    return (
        bool(matched)
        and old.clause.stance == "affirmed"
        and all(term.key in old.claim.keys or term.quantity for term in gone)
        and not any(old.claim.upholds(term) for term in chosen if term.is_name)
        and not _are_different_cases(replace(old, disputed=matched), replace(new, disputed=chosen))
    )


def _rules_out(against: Side, upheld: Side) -> bool:
    """Whether the clause `against` denies, gives up or puts off what `upheld` is for."""
    clause, claim = against.clause, upheld.claim
    if upheld.clause.stance != "affirmed" or clause.stance == "affirmed":
        return False
    # "Do not replace staging" is for staging, whereas "do not move to Vue" is against Vue.
    is_kept = clause.stance == "denied" and clause.cues & {"change", "afresh"} == {"change"}
    if is_kept and "change" not in upheld.clause.cues:
        return False
    words = [t for t in against.words if t.is_direction or t.key in claim.keys or not t.is_generic]
    if not words and clause is against.claim.clauses[0]:
        # "Cancel it" leaves it to the title to say what.
        words = [term for term in against.claim.title_terms if not term.quantity]
    keys = {term.key for term in words}
    rejected = {
        term.key
        for each in claim.clauses
        for term in (*each.replaced, *(each.terms if each.stance != "affirmed" else ()))
    }
    # It names the thing decided, and not merely a word of its name.
    is_named = any(t.key in keys and (t.is_head or t.is_name) for t in upheld.words)
    return (
        (
            is_named
            or (bool(keys) and keys == claim.title_keys and upheld.clause is claim.clauses[0])
        )
        and keys <= claim.keys - (rejected - upheld.clause.keys)
        and all(_applies(term, clause, upheld) for term in clause.terms if term.quantity)
        and against.qualified_nouns(upheld).isdisjoint(upheld.qualified_nouns(against))
    )


def _holds_still(new: Side, old: Side) -> bool:
    """Whether the new clause keeps as it is what the old one raises or lowers."""
    kept, moved = ({t.key for t in side.words if t.slot != "action"} for side in (new, old))
    return (
        "keep" in new.clause.cues
        and old.clause.stance == "affirmed"
        and any(term.is_direction for term in old.words)
        and not any(term.is_direction or term.quantity for term in new.terms)
        and kept == moved != set()
    )


def _takes_up_again(new: Side, old: Side) -> bool:
    """After "no podcast", neither "archive the podcast" nor "keep the podcast ban" revives it."""
    is_other_business = "many" not in new.clause.cues and any(
        term.is_head and term.slot in ("action", "object", "topic") for term in new.foreign_to(old)
    )
    is_kept_off = {"keep", "stop"} <= new.clause.cues
    return not (old.clause.stance == "delayed" or is_other_business or is_kept_off)


def _applies(quantity: Term, clause: Clause, upheld: Side) -> bool:
    """Whether a ban that names a time or an amount reaches what is upheld."""
    if upheld.claim.upholds(quantity):
        return quantity.marker not in ("before", "after", "until") and clause.stance != "delayed"
    if clause.stance == "delayed" or not quantity.is_period:
        return clause.stance == "delayed"
    # Skipping 25 December leaves a weekly meeting standing.
    if "once" in clause.cues:
        return not any(term.key.startswith(("rhythm", "weekday")) for term in upheld.terms)
    return not any(term.is_period for term in upheld.terms)


def _forms(word: Token | Term) -> tuple[str, ...]:
    """A Korean word's key may be that of its English synonym."""
    if word.text.isascii():
        return (word.key,)
    return word.key, word.text.removesuffix(word.ending if isinstance(word, Token) else "")


@lru_cache(maxsize=20_000)
def _parts(form: str) -> frozenset[str]:
    """An English word's beginnings, of 4 letters or more; any 2 or more Korean syllables."""
    size = min(len(form), 20)
    starts, least = ([0], 4) if form.isascii() else (range(size), 2)
    return frozenset({form, *(form[i:j] for i in starts for j in range(i + least, size + 1))})
