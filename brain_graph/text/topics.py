"""What a text is about: its content words, and the topics that several texts share."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from brain_graph.text.filler import is_english_filler, is_korean_filler
from brain_graph.text.korean import is_particle, split_word
from brain_graph.text.terms import STOP_WORDS, stem

_NOT_PROSE = re.compile(r"```.*?```|https?://\S+|(?<![\w.+-])[\w.+-]+@[\w.-]+", re.DOTALL)
_CONTRACTION = re.compile(r"\b\w+n['’]t\b|(?<=\w)['’](?:s|re|ve|ll|d|m)\b", re.IGNORECASE)
_WORD = re.compile(r"[가-힣]+|[^\W_가-힣]+(?:\.(?:js|io|ai|com|net)\b|\+\+|#(?!\w))?")
_QUANTITY = re.compile(r"\d+[a-z]{0,2}|[qhvw]\d+")
_MAX_WORD_CHARS = 24
# Two words are one topic when the rarer stands beside the other this often.
_PHRASE_SHARE = 0.6


class Word(NamedTuple):
    """`key` is the same for every inflection; `surface` is fit to show."""

    key: str
    surface: str
    # Whether it stands right after the content word before it, as in "pricing page".
    joins_previous: bool = False


def content_words(text: str) -> list[Word]:
    """The words that say what `text` is about, in order, without filler, numbers or code."""
    prose = _CONTRACTION.sub("", _NOT_PROSE.sub("\n", unicodedata.normalize("NFKC", text)))
    words: list[Word] = []
    token_end = phrase_end = -2
    for match in _WORD.finditer(prose):
        token, start = match[0], match.start()
        is_suffix = start == token_end and (prose[start - 1].isdigit() or is_particle(token))
        token_end = match.end()
        if is_suffix or not (word := _read_word(token)):
            continue
        joins = start == phrase_end + 1 and prose[phrase_end] in " -"
        words.append(word._replace(joins_previous=True) if joins else word)
        # A particle or an ending closes a Korean phrase.
        phrase_end = token_end if len(word.surface) == len(token) else -2
    return words


def top_topics(texts: Iterable[str], limit: int, ignore: Iterable[str] = ()) -> list[str]:
    """The words and two-word phrases that most of `texts` mention, the commonest first.

    No word of the names or phrases in `ignore` is a topic.
    """
    ignored = {word.key for phrase in ignore for word in content_words(phrase)}
    spread: Counter[str] = Counter()
    uses: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    surfaces: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for words in map(content_words, texts):
        keys = [word.key for word in words if word.key not in ignored]
        spread.update(set(keys))
        uses.update(keys)
        pairs.update((a.key, b.key) for a, b in pairwise(words) if b.joins_previous)
        for word in words:
            surfaces[word.key][word.surface] += 1
    phrases: dict[str, tuple[str, ...]] = {}
    for pair, count in pairs.most_common():
        is_free = pair[0] != pair[1] and all(key in uses and key not in phrases for key in pair)
        if is_free and count >= max(2, _PHRASE_SHARE * max(uses[key] for key in pair)):
            phrases.update(dict.fromkeys(pair, pair))
    ranked = sorted(uses, key=lambda key: (-spread[key], -uses[key]))
    topics = list(dict.fromkeys(phrases.get(key, (key,)) for key in ranked))[: max(limit, 0)]
    return [" ".join(usual_form(surfaces[key]) for key in topic) for topic in topics]


def usual_form(surfaces: Counter[str]) -> str:
    """The commonest spelling, without a capital that may only have begun a sentence."""
    form = surfaces.most_common(1)[0][0]
    is_also_lower = any(surface.islower() for surface in surfaces)
    return form.lower() if form.istitle() and is_also_lower else form


@lru_cache(maxsize=50_000)
def _read_word(token: str) -> Word | None:
    if len(token) > _MAX_WORD_CHARS:
        return None
    if "가" <= token[0] <= "힣":
        base, _, kind = split_word(token)
        is_filler = kind == "verb" or is_korean_filler(base) or is_korean_filler(token)
        return None if is_filler else Word(base, base)
    lower = token.casefold()
    if len(lower) < 2 or lower in STOP_WORDS or _QUANTITY.fullmatch(lower):
        return None
    return None if is_english_filler(lower) else Word(stem(lower), token)
