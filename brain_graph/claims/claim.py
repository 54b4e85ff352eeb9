"""What a decision claims: clauses of terms, each with the part that it plays."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal

from brain_graph.claims.tokens import Token
from brain_graph.claims.values import Quantity

# In "Dana uses Redis for billing", Dana is the topic, Redis the means and billing the scope.
# A pick is the one thing chosen, as in "focus on retention".
Slot = Literal["topic", "action", "object", "means", "pick", "scope"]
# Denied: "do not X". Stopped: "cancel X". Delayed: "postpone X".
Stance = Literal["affirmed", "denied", "stopped", "delayed"]

LONG_WORDS = 40
PERIODS = ("date", "season")
DIRECTIONS = UP, DOWN = "increas", "decreas"


@dataclass(frozen=True)
class Term:
    key: str
    text: str
    slot: Slot
    # Terms of one noun phrase share a number. Its head is the last of them.
    phrase: int
    is_head: bool = True
    # The preposition or particle that marks the phrase.
    marker: str = ""
    is_name: bool = False
    is_generic: bool = False
    quantity: Quantity | None = None

    @property
    def is_direction(self) -> bool:
        return self.key in DIRECTIONS

    @property
    def is_period(self) -> bool:
        return self.quantity is not None and self.quantity.family in PERIODS


@dataclass
class Clause:
    stance: Stance = "affirmed"
    terms: list[Term] = field(default_factory=list)
    # What the clause puts something else in the place of: "instead of X", "from X to Y".
    replaced: list[Term] = field(default_factory=list)
    # The classes in text/words/ of all its words, and "definite" if it speaks of a known thing.
    cues: set[str] = field(default_factory=set)
    # Each noun with the word before it, even where either says too little to be a term:
    # "the platform team" is not "the support team".
    compounds: set[tuple[str, str]] = field(default_factory=set)
    # The words that say when it applies.
    occasion: frozenset[str] = frozenset()

    def take_cues(self, tokens: list[Token], action: Token | None) -> None:
        self.cues.update(*(token.classes for token in tokens))
        # As nouns, "a shift" and "a partner" say nothing of the kind.
        self.cues -= {"many", "change"} - action.classes if action else set()
        if "afresh" in self.cues:
            self.cues.add("change")

    def add_phrase(
        self,
        tokens: list[Token],
        slot: Slot,
        marker: str = "",
        *,
        names: frozenset[str] = frozenset(),
        replaced: bool = False,
    ) -> None:
        # What is counted matters, however plain a word it is: "3 seats", "5 projects".
        counted = tokens[-1] if len(tokens) > 1 and tokens[-2].key.startswith("count:") else None
        kept = [token for token in tokens if _has_content(token) or token is counted]
        words = [token for token in kept if not token.quantity]
        phrase = len(self.terms) + len(self.replaced)
        self.compounds.update(
            (word.key, noun.key)
            for word, noun in pairwise(tokens)
            if not (replaced or noun.quantity or word.is_a("vague", "sole", "change"))
            and (not word.quantity or word.quantity.family == "daypart")
        )
        for token in kept:
            is_head = token is (tokens[-1] if token.quantity else words[-1])
            (self.replaced if replaced else self.terms).append(
                Term(
                    token.key,
                    token.text.removesuffix(token.ending) or token.text,
                    slot,
                    phrase,
                    is_head,
                    marker,
                    is_name=token.text in names and not token.quantity,
                    is_generic=token.is_a("generic"),
                    quantity=token.quantity,
                )
            )

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(term.key for term in self.terms)


@dataclass(frozen=True)
class Claim:
    """A whole decision. `heading` is empty when the title only repeats the text."""

    heading: tuple[Clause, ...]
    clauses: tuple[Clause, ...]
    reasoning: str
    word_count: int
    # Every word, even those of asides and those that say too little to be terms.
    title_tokens: tuple[Token, ...]
    tokens: tuple[Token, ...]

    @cached_property
    def title_terms(self) -> tuple[Term, ...]:
        return tuple(term for clause in self.heading for term in clause.terms)

    @cached_property
    def title_keys(self) -> frozenset[str]:
        return frozenset(term.key for term in self.title_terms)

    @cached_property
    def search_words(self) -> frozenset[str]:
        """What another decision on this subject would share with it. Values would differ."""
        leading = (t for clause in self.clauses[:4] for t in (*clause.terms, *clause.replaced))
        return frozenset(term.key for term in (*self.title_terms, *leading) if not term.quantity)

    @cached_property
    def keys(self) -> frozenset[str]:
        """Everything that it mentions, for or against."""
        return self.title_keys.union(
            term.key for clause in self.clauses for term in (*clause.terms, *clause.replaced)
        )

    @cached_property
    def upheld(self) -> tuple[Term, ...]:
        """What it is for. The date in "cancel it in June" is upheld too."""
        return tuple(
            term
            for clause in self.clauses
            for term in clause.terms
            if clause.stance == "affirmed" or (term.is_period and clause.stance != "denied")
        )

    def upholds(self, term: Term) -> bool:
        return any(is_same(term, own) for own in self.upheld)


def is_same(one: Term, other: Term) -> bool:
    if one.quantity and other.quantity:
        return one.quantity.agrees_with(other.quantity)
    return one.key == other.key


def _has_content(token: Token) -> bool:
    if token.quantity or token.is_a("generic"):
        return True
    return (
        not token.is_a("light", "vague", "sole", "extra", "change", "afresh", "delay", "stopped")
        and token.key != ""
    )
