"""Chooses the sentences of a memory that bear on a turn, wherever they stand in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from brain_graph.language.sentences import (
    clip,
    estimate_tokens,
    fitting_length,
    has_code,
    one_line,
    prose_lines,
    sentences,
)
from brain_graph.language.topics import coverage, keys_of, says_something, subject_keys
from brain_graph.search.embedding.embedder import Embedder

_EMBEDDED_TEXTS, _EMBEDDED = 2, 48
_FOUND_BY_WORDS = 0.4
_SENTENCE_TOKENS = 70
# A line of code is shown only when it holds this much of the question.
_CODE_COVERAGE = 0.6
_QUESTION_WEIGHT, _HEADING_WEIGHT = 0.75, 0.5
_HEADING = re.compile(r"#+ ")
# A further sentence must score this share of the best one.
_NEARLY = 0.55
_RARE = 2
# A text of this size is never cut, since its end often corrects its start.
_SHORT_TOKENS = 60
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_ORDINAL = re.compile(rf"(?i)\b(?:(\d+)(?:st|nd|rd|th| ?번)|({'|'.join(_ORDINALS)})\b)")


@dataclass
class Sentence:
    text: str
    # Its place in the text.
    place: int
    is_code: bool = False
    # How well it matches the cue.
    score: float = 0.0

    @cached_property
    def worth(self) -> float:
        """Its score, less for a question, a heading and a sentence that says nothing."""
        worth = self.score * (_QUESTION_WEIGHT if self.text.endswith("?") else 1)
        worth *= _HEADING_WEIGHT if _HEADING.match(self.text) else 1
        return worth * (1 if not worth or says_something(self.text) else 0.5)


@dataclass(frozen=True)
class Passage:
    """A memory's text as sentences, each scored against the cue."""

    sentences: list[Sentence]
    # The share of the cue's words that its best sentence holds.
    share: float
    cue: str
    text: str
    # How many sentences the text has, with the code that was left out.
    length: int

    def excerpt(self, tokens: int, *, with_context: bool) -> str:
        """The best sentences that fit, in their order, with "…" wherever some are left out.

        `with_context` spends what room is left on the sentences around them.
        """
        if is_short(self.text):
            return one_line(self.text)
        sentences = self.sentences
        ranked = sorted(range(len(sentences)), key=lambda at: -sentences[at].worth)
        wanted = [
            at for at in ranked if sentences[at].worth >= _NEARLY * sentences[ranked[0]].worth
        ]
        best = wanted[0]
        # A heading or a question is answered by what follows, and a table's row needs its header.
        leads_on = sentences[best].text.endswith((":", ":**")) or _HEADING.match(
            sentences[best].text
        )
        follows = [best + 1] * bool(leads_on)
        wanted[1:1] = [*self._numbered(), *self._completing(best), *follows, self._header(best)]
        if with_context:
            wanted += sorted(ranked, key=lambda at: abs(at - best - 0.25))
        kept: set[int] = set()
        for at in dict.fromkeys(at for at in wanted if at < len(sentences)):
            cost = estimate_tokens(sentences[at].text) + 1
            if not kept or (cost <= tokens and says_something(sentences[at].text)):
                kept.add(at)
                tokens -= cost
        texts = {sentences[at].place: sentences[at].text for at in kept}
        marked = " ".join(texts.get(place, "…") for place in range(self.length))
        return re.sub(r"…(?: ?…)+", "…", marked)

    def _numbered(self) -> list[int]:
        """The items of a list that the cue asks for by number."""
        marks = tuple(f"{_number(n)}{mark}" for n in _ORDINAL.findall(self.cue) for mark in ".)")
        return [at for at, s in enumerate(self.sentences) if s.text.lstrip("*# ").startswith(marks)]

    def _completing(self, best: int) -> list[int]:
        """The sentences that hold a word of the cue which hardly any other does."""
        missing = subject_keys(self.cue) - keys_of(self.sentences[best].text)
        holders = (
            [at for at, s in enumerate(self.sentences) if key in keys_of(s.text)] for key in missing
        )
        rare = {at for found in holders if len(found) <= _RARE for at in found}
        return sorted(rare, key=lambda at: (-self.sentences[at].worth, at))

    def _header(self, row: int) -> int:
        top = row
        while top and all(s.text.startswith("|") for s in self.sentences[top - 1 : top + 1]):
            top -= 1
        return top


class Excerpts:
    """Scores the sentences of memories, by words and where needed by meaning."""

    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder

    def read(self, cue: str, texts: Sequence[str]) -> list[Passage]:
        """Each text with its sentences scored against `cue`."""
        passages = [_sentences(text, cue) for text in texts]
        lengths = list(map(len, passages))
        everything = [sentence for sentences in passages for sentence in sentences]
        for sentence, share in zip(
            everything, coverage(cue, [keys_of(s.text) for s in everything]), strict=True
        ):
            sentence.score = share
        passages = [[s for s in p if not s.is_code or s.score >= _CODE_COVERAGE] for p in passages]
        # Embedding is slow, and adds little where words have found the place.
        shares = [max((s.score for s in sentences), default=0.0) for sentences in passages]
        for passage, share, text in list(zip(passages, shares, texts, strict=True))[
            :_EMBEDDED_TEXTS
        ]:
            if len(passage) > 1 and share < _FOUND_BY_WORDS and not is_short(text):
                self._add_meaning(sorted(passage, key=lambda s: -s.score)[:_EMBEDDED], cue)
        return [
            Passage(kept, share, cue, text, length)
            for kept, share, text, length in zip(passages, shares, texts, lengths, strict=True)
        ]

    def closeness(self, cue: str, text: str) -> float:
        """How close two texts are in meaning; 0 where the model cannot tell."""
        self._add_meaning(only := [Sentence(text, 0)], cue)
        return only[0].score

    def _add_meaning(self, sentences: list[Sentence], cue: str) -> None:
        if (embedder := self._embedder) is None or not embedder.can_read(cue):
            return
        readable = [sentence for sentence in sentences if embedder.can_read(sentence.text)]
        if not readable or (asked := embedder.query(cue)) is None:
            return
        rows = embedder.documents([sentence.text for sentence in readable])
        unrelated = embedder.unrelated_cosine
        for sentence, row in zip(readable, () if rows is None else rows, strict=False):
            cosine = (float(row @ asked) - unrelated) / (1 - unrelated)
            sentence.score = 0.5 * sentence.score + max(cosine, 0)


def is_short(text: str) -> bool:
    """Whether a text is to be shown whole."""
    return estimate_tokens(text) <= _SHORT_TOKENS and not has_code(text)


def _sentences(text: str, cue: str) -> list[Sentence]:
    prose = set(prose_lines(text))
    found: list[tuple[str, bool]] = []
    for line in filter(None, map(str.strip, text.splitlines())):
        parts = sentences(line) if line in prose and not line.startswith("|") else [line]
        found += [(_around_match(part, cue), line not in prose) for part in parts]
    return [Sentence(part, place, is_code) for place, (part, is_code) in enumerate(found)]


def _around_match(sentence: str, cue: str) -> str:
    """A sentence that runs on is cut to the stretch that holds most of the cue."""
    if (size := fitting_length(sentence, _SENTENCE_TOKENS)) == len(sentence):
        return sentence
    starts = [0, *(sentence.find(" ", at) + 1 for at in range(size // 2, len(sentence), size // 2))]
    start = max(starts, key=lambda at: len(keys_of(sentence[at : at + size]) & keys_of(cue)))
    return "…" * bool(start) + clip(sentence[start:], _SENTENCE_TOKENS)


def _number(found: tuple[str, str]) -> int:
    digits, word = found
    return int(digits[:6]) if digits else _ORDINALS.index(word.lower()) + 1
