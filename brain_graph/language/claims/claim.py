"""Cuts a decision into words and quantities, and holds what its clauses claim."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import Literal

from brain_graph.language.claims.quantities import Quantity, find_quantities
from brain_graph.language.korean import is_particle, split_word
from brain_graph.language.lexicon import LONGEST_ENTRY, Entry, lexicon, spelling

_MARKUP = re.compile(r"https?://\S+|\]\([^)\n]{0,300}\)|[`*_\[\]\"“”]")
_CONTRACTIONS = (
    (re.compile(r"\b(?:won't|can't|cannot|shan't)", re.IGNORECASE), "will not"),
    (re.compile(r"n't\b"), " not"),
    # Neither "a no-drop ride" nor "dear or not" denies anything.
    (re.compile(r"\bno-(?=[a-z])", re.IGNORECASE), "non"),
    (re.compile(r" or not\b"), ""),
    (re.compile(r"\blet's\b", re.IGNORECASE), "we"),
    (re.compile(r"'(?:ll|re|ve|m|d)\b"), " will"),
)
_PIECE = re.compile(
    r"[가-힣]+|'s\b|[^\W_가-힣]+(?:\.[a-z]+)*(?:\+\+|#)?|[,;:()\n]|[.!?](?!\w)|\s[-–—]\s|—|→|->"
)
# 예산안, 출시일 and 배송비 are about the same thing as 예산, 출시 and 배송.
_KOREAN_SUFFIX = re.compile(r"(?<=..)[안일료비제율자]$")
# In 김민수 님이, the particle is the name's.
_HONORIFIC = re.compile(r"[님씨](|[이가은는을를의과와]|으?로|에게|한테|께서?)")
# A decision's verb ends in ㄴ다 or 었다, so 다 after a vowel says "it is": 담당자는 김민수다.
_NOUN_AND_COPULA = re.compile(r".{4,}[\u1161-\u1175](?<!\u1102\u1175)\u1103\u1161")

# In "Dana uses Redis for billing", Dana is the topic, Redis the means and billing the scope.
# A pick is the one thing chosen, as in "focus on retention".
Slot = Literal["topic", "action", "object", "means", "pick", "scope"]
# Denied: "do not X". Stopped: "cancel X". Delayed: "postpone X".
Stance = Literal["affirmed", "denied", "stopped", "delayed"]

LONG_WORDS = 40
PERIODS = ("date", "season")
DIRECTIONS = UP, DOWN = "increas", "decreas"


@dataclass(frozen=True)
class Token:
    text: str
    key: str
    classes: frozenset[str] = frozenset()
    quantity: Quantity | None = None
    # The Korean particle or verb ending that follows the stem.
    ending: str = ""
    is_korean_verb: bool = False

    @property
    def word(self) -> str:
        return self.text.lower()

    @property
    def is_punctuation(self) -> bool:
        return not self.quantity and not self.text[-1].isalnum() and not self.text[0].isalnum()

    def is_a(self, *classes: str) -> bool:
        return not self.classes.isdisjoint(classes)


def tokenize(text: str, day: date) -> list[Token]:
    text = _MARKUP.sub(" ", unicodedata.normalize("NFKC", text).replace("’", "'"))
    for pattern, plain in _CONTRACTIONS:
        text = pattern.sub(plain, text)
    tokens: list[Token] = []
    position = 0
    for start, end, quantity in find_quantities(text, day):
        _add_words(tokens, text[position:start])
        key = f"{quantity.family}:{quantity.value}"
        tokens.append(Token(text[start:end], key, quantity=quantity))
        position = end
    _add_words(tokens, text[position:])
    return list(_looked_up(tokens))


def _add_words(tokens: list[Token], text: str) -> None:
    last_end = 0 if tokens else -1
    for match in _PIECE.finditer(text):
        piece = match[0].strip(" ") or "\n"
        is_attached = match.start() == last_end and not tokens[-1].is_punctuation
        last_end = match.end()
        if not "가" <= piece[0] <= "힣":
            tokens.append(Token(piece, spelling(piece)))
        elif tokens and not tokens[-1].quantity and (honoured := _HONORIFIC.fullmatch(piece)):
            name = tokens[-1].text
            tokens[-1] = Token(name + honoured[1], name, ending=honoured[1])
        elif is_attached and (is_particle(piece) or piece in ("다", "짜리", "이다", "입니다")):
            tokens[-1] = replace(tokens[-1], ending=piece)
        else:
            tokens.append(_korean_word(piece))


def _korean_word(word: str) -> Token:
    known = lexicon()
    if known.entry(word):
        return Token(word, word)
    if verb := known.korean_verb(word):
        return Token(word, verb, ending=word[-2:], is_korean_verb=True)
    base, ending, kind = split_word(word)
    # A known word may itself end like a particle, as 제주도 does in 제주도로.
    for cut in range(len(word) - 1, 1, -1):
        if kind != "action" and known.entry(word[:cut]) and is_particle(word[cut:]):
            return Token(word, word[:cut], ending=word[cut:])
    if kind == "verb" and _NOUN_AND_COPULA.fullmatch(unicodedata.normalize("NFD", word)):
        return Token(word, word[:-1], ending="다")
    if kind == "verb":
        return Token(word, base[:-2] or base, ending=word[-2:], is_korean_verb=True)
    key = base if known.entry(base) else _KOREAN_SUFFIX.sub("", base)
    return Token(word, key, ending=ending, is_korean_verb=kind == "action")


def _looked_up(tokens: list[Token]) -> Iterator[Token]:
    """Joins the words of the longest entry that fits, such as "shut down"."""
    start = 0
    while start < len(tokens):
        length, entry = _longest_entry(tokens, start)
        words = tokens[start : start + length]
        text = " ".join(word.text for word in words)
        yield replace(words[-1], text=text, **entry._asdict()) if entry else words[0]
        start += length


def _longest_entry(tokens: list[Token], start: int) -> tuple[int, Entry | None]:
    for length in range(min(LONGEST_ENTRY, len(tokens) - start), 0, -1):
        words = " ".join(token.key for token in tokens[start : start + length])
        if entry := lexicon().entry(words):
            return length, entry
    return 1, None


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
    # The classes in language/words/ of all its words, and "definite" if it speaks of a known thing.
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
