"""Cuts a decision into words and quantities, each with what the lexicon knows of it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from brain_graph.claims.quantities import find_quantities
from brain_graph.claims.values import Quantity
from brain_graph.text.korean import is_particle, split_word
from brain_graph.text.lexicon import LONGEST_ENTRY, Entry, lexicon, spelling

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
