"""Decides, without a model, whether a newer decision and an older one can both hold.

It first looks for a disagreement in the wording, and then weighs signs for and against. It knows no
products or places, so it misses a conflict that needs knowledge of the world ("remote", then "in
the office"), and can take two tools of different kinds for rivals.
"""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from brain_graph.language.claims.claim import DIRECTIONS, LONG_WORDS, Claim, Term, Token
from brain_graph.language.claims.english import MODALS, NEGATIONS, PREPOSITIONS
from brain_graph.language.claims.korean import is_negation
from brain_graph.language.terms import STOP_WORDS
from brain_graph.workflows.alerts.reversal.clashes import Reason, Words, find_clash

_FUNCTION_WORDS = STOP_WORDS | NEGATIONS | MODALS | PREPOSITIONS | {"'s"}
_LABELS = ("date", "season", "weekday", "daypart", "version")

# A decision states its point first; later clauses are detail.
_LEADING_CLAUSES = 4
_ENOUGH_SHARED = 3
_TOTALS = {"all", "whole", "entire", "every", "everyone", "everything"}
_TOTALS |= {"전부", "모든", "모두", "전체"}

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


class Reading(NamedTuple):
    """How the two would disagree if they were about one thing, and each sign from 0 to 1."""

    reason: Reason
    signs: dict[str, float]


def find_conflict(old: Claim, new: Claim) -> Reason | None:
    """Say how the newer decision contradicts the older one, or return None."""
    if old.tokens == new.tokens and old.title_tokens == new.title_tokens:
        return None
    if is_long(old) or is_long(new):
        if reason := find_clash(old, new, leading=1):
            return reason
    elif (reading := read_signs(old, new)) and weigh(reading.signs) >= THRESHOLD:
        return reading.reason
    if _discards_subject(old, new):
        return "withdrawn"
    return "revisited" if _revisits(old, new) else None


def weigh(signs: dict[str, float]) -> float:
    return sum(WEIGHTS[name] * value for name, value in signs.items())


def is_long(claim: Claim) -> bool:
    return claim.word_count >= LONG_WORDS


class _Wording:
    """One decision's words, held against the other's. What is its `own` is not in the other."""

    def __init__(self, claim: Claim, other: Claim) -> None:
        self.claim = claim
        self.title, self.text = claim.title_tokens, claim.tokens
        self.tokens = self.title + self.text
        self.terms = [term for clause in claim.clauses for term in clause.terms]
        self.other = Words(other.title_tokens + other.tokens)
        self._other_text = Words(other.tokens)

    def says(self, *classes: str) -> bool:
        return any(token.is_a(*classes) for token in self.tokens)

    @cached_property
    def is_negative(self) -> bool:
        return self.says("stop", "stopped") or any(map(_denies, self.tokens))

    @cached_property
    def against(self) -> list[list[Term]]:
        """The words of each clause that denies something or gives it up."""
        return [
            [term for term in clause.terms if not term.quantity]
            for clause in (*self.claim.heading, *self.claim.clauses)
            if clause.stance in ("denied", "stopped")
        ]

    @cached_property
    def chosen(self) -> list[Term]:
        return [
            term
            for term in self.terms
            if term.slot == "pick" or (term.slot == "means" and (term.is_head or term.is_name))
        ]

    @cached_property
    def share_of_title(self) -> float:
        """How much of its title the other mentions; with no title, of its text."""
        is_shared = [
            token in self.other for token in self.title or self.text if _has_content(token)
        ]
        return sum(is_shared) / max(1, len(is_shared))

    @cached_property
    def own_values(self) -> set[str]:
        """The kinds of quantity for which its text gives a value of its own."""
        return {t.quantity.family for t in self.text if t.quantity and t not in self._other_text}

    @cached_property
    def own_theme(self) -> list[Token]:
        """Its own words that stand in both title and text, as its subject does."""
        text = Words(self.text)
        return [t for t in self.title if _is_word(t) and t not in self.other and t in text]

    @cached_property
    def own_subject(self) -> list[Token]:
        """Its own theme, less what it chooses: "Redis" in "Use Redis" is no subject."""
        chosen = Words(self.chosen)
        return [t for t in self.own_theme if not (t.is_korean_verb or t in chosen)]

    @cached_property
    def own_aspect(self) -> list[Token]:
        """What its title adds after a shared word: "reminder" in "Trial reminder"."""
        return [
            noun
            for word, noun in _compounds(self.title)
            if word in self.other and _is_word(noun) and noun not in self.other
            if not (noun.word.endswith("ed") or word.is_a("use", "pick"))
        ]

    @cached_property
    def qualified(self) -> set[str]:
        """The shared nouns before which it has a word of its own: "plan" in "Team plan"."""
        picked = Words(term for term in self.terms if term.slot == "pick" and not term.quantity)
        return {
            noun.key
            for word, noun in (*_compounds(self.title), *_compounds(self.text))
            if not word.quantity or word.quantity.family in _LABELS
            if not (noun.quantity or word.is_a("vague") or word in self.other)
            if noun in self.other and word not in picked
        }

    def has_own(self, *slots: str) -> bool:
        return any(
            term.slot in slots and not (term.quantity or term.is_generic or term in self.other)
            for term in self.terms
        )


def _has_content(token: Token) -> bool:
    return _is_word(token) and not (token.quantity or token.is_a("light", "vague", "sole", "extra"))


def _is_word(token: Token) -> bool:
    """Neither grammar nor a word for keeping, changing or stopping."""
    return not (
        token.is_punctuation
        or token.word in _FUNCTION_WORDS
        or is_negation(token)
        or token.is_a("change", "afresh", "delay", "stop", "stopped", "anew", "keep")
    )


def _denies(token: Token) -> bool:
    return token.word in NEGATIONS or is_negation(token)


def _compounds(tokens: tuple[Token, ...]) -> list[tuple[Token, Token]]:
    return [
        (word, noun)
        for word, noun in pairwise(tokens)
        if _is_word(word) and not (word.ending or word.is_korean_verb or noun.is_korean_verb)
        if not noun.is_punctuation and noun.word not in _FUNCTION_WORDS
    ]


def read_signs(older: Claim, newer: Claim) -> Reading | None:
    """Read the signs of a reversal, if the two share a subject and seem to disagree."""
    old, new = _Wording(older, newer), _Wording(newer, older)
    content = Words(token for token in new.tokens if _has_content(token))
    titles = Words((*(old.title or old.text), *(new.title or new.text)))
    shared = [
        token
        for token in old.tokens
        if _has_content(token) and token in content
        # As in "the user decided", which may open every decision in a vault.
        if not token.is_a("generic") or token in titles
    ]
    clash = find_clash(older, newer, _LEADING_CLAUSES)
    reason = clash or (_disagreement(old, new) if any(t in titles for t in shared) else None)
    if reason is None or (_repeats_amount(old, new) and (not clash or new.says("keep"))):
        return None
    is_aspect = any(map(_has_content, new.own_aspect))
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


def _disagreement(old: _Wording, new: _Wording) -> Reason | None:
    """Find a disagreement between decisions too differently worded to compare their clauses."""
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
    if all(token in old.other for token in old.text if _has_content(token) or token.quantity):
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


def _repeats_amount(old: _Wording, new: _Wording) -> bool:
    """As "the fare stays at $45" does, after "charge $45"."""
    return (
        old.own_values.isdisjoint(("money", "percent"))
        and not old.own_values & new.own_values
        and any(token.key.startswith(("money:", "percent:")) for token in old.text)
        and all(clause.stance == "affirmed" for clause in (*old.claim.clauses, *new.claim.clauses))
    )


def _drops_choice(old: _Wording) -> bool:
    is_kept = any(term.is_name and term in old.other for term in old.chosen[:1])
    return not is_kept and any(not term.quantity and term not in old.other for term in old.chosen)


def _holds_from_now(new: _Wording) -> bool:
    return any(token.is_a("afresh") for token in new.text) or any(
        token.key.startswith("date:") and (before.word == "from" or token.ending == "부터")
        for before, token in pairwise((*new.text[:1], *new.text))
    )


def _is_exclusive(new: _Wording) -> bool:
    return any(
        token.word in ("only", "sole", "solely", "exclusively")
        or (token.ending.endswith("만") and not token.is_korean_verb)
        for token in new.text
    )


def _discards_subject(old: Claim, new: Claim) -> bool:
    """Whether the newer record removes or replaces, by name, what the older one adopts."""
    titled = {t.key for t in old.title_terms if t.slot in ("means", "pick") or t.is_name}
    adopted = titled - {term.key for term in new.upheld if term.slot in ("means", "pick")}
    if any(clause.stance != "affirmed" or clause.replaced for clause in old.heading):
        return False
    for clause in (*new.heading, *(new.clauses if is_long(new) else ())):
        gone = clause.replaced or (clause.terms if clause.stance == "stopped" else [])
        first = [term for term in gone if term.phrase == gone[0].phrase]
        if 0 < len(gone) <= 3 and first[0].key in adopted and first[0].is_name:
            return True
        if is_long(new) and len(old.title_keys) > 1 and old.title_keys <= {t.key for t in gone}:
            return True
    return False


def _revisits(old: Claim, new: Claim) -> bool:
    """Whether a long record settles again the question that an older one settled."""
    shared = old.title_keys & new.title_keys
    if not shared or old.keys <= new.keys or not (is_long(old) or is_long(new)):
        return False
    if any("again" in clause.cues for clause in new.heading):
        return 2 * len(shared) >= len(new.title_keys) - 2
    if old.title_keys == new.title_keys:
        return len(shared) > 1 or (is_long(old) and is_long(new))
    if _chooses_otherwise(old, new):
        return True
    # A title that only adds words to the older one's is about a part of its subject.
    is_narrower = old.title_keys < new.title_keys
    cover_each_other = old.title_keys <= new.keys and new.title_keys <= old.keys
    is_telling = len(shared) > 1 or (is_long(old) and is_long(new) and len(new.title_keys) > 1)
    return is_telling and cover_each_other and not is_narrower


def _chooses_otherwise(old: Claim, new: Claim) -> bool:
    """As with the titles "Use X to fetch prices" and "Use Y to fetch prices"."""
    choices = [_choice(old) - new.title_keys, _choice(new) - old.title_keys]
    purposes = [claim.title_keys - keys for claim, keys in zip((old, new), choices, strict=True)]
    kept = {term.key for term in new.upheld if term.slot in ("means", "pick") and term.is_head}
    is_dropped = bool(choices[0] - kept)
    is_one_purpose = 2 * len(purposes[0] & purposes[1]) >= max(1, len(purposes[0] | purposes[1]))
    return is_dropped and bool(_choice(new)) and is_one_purpose


def _choice(claim: Claim) -> set[str]:
    """Of "Use Postgres full text search", the name; with no name, all that is used."""
    used = [t for t in claim.title_terms if t.slot in ("means", "pick") and not t.marker]
    return {term.key for term in [t for t in used if t.is_name] or used}
