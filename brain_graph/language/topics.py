"""Finds what a text is about, and how much of that another text holds."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from brain_graph.language.korean import is_particle, split_word
from brain_graph.language.languages import HANGUL
from brain_graph.language.lexicon import is_english_filler, is_korean_filler
from brain_graph.language.small_talk import is_small_talk
from brain_graph.language.terms import STOP_WORDS, stem, terms

_NOT_PROSE = re.compile(r"```.*?```|https?://\S+|(?<![\w.+-])[\w.+-]+@[\w.-]+", re.DOTALL)
_CONTRACTION = re.compile(r"\b\w+n['’]t\b|(?<=\w)['’](?:s|re|ve|ll|d|m)\b", re.IGNORECASE)
_WORD = re.compile(r"[가-힣]+|[^\W_가-힣]+(?:\.(?:js|io|ai|com|net)\b|\+\+|#(?!\w))?")
_QUANTITY = re.compile(r"\d+[a-z]{0,2}|[qhvw]\d+")
_MAX_WORD_CHARS = 24
# Two words are one topic when the rarer stands beside the other this often.
_PHRASE_SHARE = 0.6

# What a word counts for when any text might hold it, such as "work".
_PLAIN_WEIGHT = 0.4


class Word(NamedTuple):
    """A content word: `key` is the same for every inflection, and `surface` is fit to show."""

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


@lru_cache(maxsize=8192)
def keys_of(text: str) -> frozenset[str]:
    """A text's terms, without those that are only a Korean ending or a word's first syllable."""
    stems = [split_word(word) for word in HANGUL.findall(text)]
    korean = {
        term
        for stem, _, kind in stems
        for term in terms(stem[:2] if kind == "verb" else stem)
        if len(term) > 1 or len(stem) == 1
    }
    return frozenset(korean.union(terms(HANGUL.sub(" ", text))) - STOP_WORDS)


@lru_cache(maxsize=8192)
def subject_keys(text: str) -> frozenset[str]:
    """The keys of the words that say what a text is about."""
    return keys_of(" ".join(word.surface for word in content_words(text)))


def says_something(text: str) -> bool:
    """Tell whether a text has a subject or a number, and is more than small talk."""
    return (bool(subject_keys(text)) or any(map(str.isdigit, text))) and not is_small_talk(text)


def share_held(part: str, whole: str) -> float:
    """The share of the words of `part` that `whole` has too."""
    keys = keys_of(part)
    return len(keys & keys_of(whole)) / len(keys) if keys else 0.0


def coverage(query: str, texts: Sequence[frozenset[str]]) -> list[float]:
    """The share of the query in each text, given as its `keys_of`. A rare word counts more."""
    wanted, subjects = keys_of(query), subject_keys(query)
    held = [wanted & keys for keys in texts]
    holders = Counter(chain.from_iterable(held))
    weights = {
        key: math.log(2 + len(texts) / (holders[key] + 1)) * (key in subjects or _PLAIN_WEIGHT)
        for key in wanted
    }
    total = sum(weights.values()) or 1
    shares = {keys: sum(weights[key] for key in keys) / total for keys in set(held)}
    return [shares[keys] for keys in held]
