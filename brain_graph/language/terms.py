"""Turns text into search terms, and ranks a few texts by them with BM25."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from py_rust_stemmers import SnowballStemmer

from brain_graph.language.encodings import in_form

_STOP_WORDS = """
a about above after again all also am an and any are as at be because been before being below
between both but by can could did do does doing down during each few for from further had has have
having he her here hers herself him himself his how i if in into is it its itself just me more most
my myself no nor not of off on once only or other our ours ourselves out over own same she should
so some such than that the their theirs them themselves then there these they this those through
to too under until up very was we were what when where which while who whom whose why will with
would you your yours yourself yourselves
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# The stemmer knows only regular endings.
_IRREGULAR_FORMS = """
become became, begin began begun, break broke broken, bring brought, build built, buy bought,
catch caught, child children, choose chose chosen, come came, draw drew drawn, drink drank,
drive drove driven, eat ate eaten, fall fell fallen, feel felt, fight fought, find found,
fly flew flown, forget forgot forgotten, get got gotten, give gave given, go went gone goes,
grow grew grown, hear heard, hold held, keep kept, know knew known, lead led, lend lent, lose lost,
make made, mean meant, meet met, pay paid, ride rode ridden, run ran, say said, see saw seen,
sell sold, send sent, sing sang sung, sleep slept, speak spoke spoken, spend spent,
steal stole stolen, swim swam, take took taken, teach taught, tell told, think thought,
throw threw thrown, understand understood, wear wore worn, win won, write wrote written
"""
BASE_FORMS = {
    form: base for base, *forms in map(str.split, _IRREGULAR_FORMS.split(",")) for form in forms
}

_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
# With kana, Thai, Lao, Burmese and Khmer.
_UNSPACED = f"{_HAN}\u3040-\u30ff\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"
# The vowel signs of Indic scripts are no letters to `\w`.
_LETTERS = rf"(?:[^\W_가-힣{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])+"
_TOKEN = re.compile(
    rf"([가-힣]+|[{_UNSPACED}]+)"
    rf"|({_LETTERS}(?:[-._]{_LETTERS})*(?:\+\+|#(?!\w))?|[\u2600-\u27bf\U0001f300-\U0001faff])"
)
_HAN_CHARACTER = re.compile(f"[{_HAN}]")
# Stress marks, Hebrew points and Arabic vowels, which a writer may leave out.
_OPTIONAL_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640\u064b-\u065f\u0670]"
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z][a-z]{2})")
_CONTRACTION = re.compile(
    r"\b(?:ca|wo)n['’]t\b|(?<=\w)(?:n['’]t|['’](?:s|re|ve|ll|d|m))\b", re.IGNORECASE
)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_VERSION = re.compile(r"v?(\d+(?:\.\d+)+)")
_MAX_TERM_CHARS = 80
_SCRIPT_LANGUAGES = {"CYRILLIC": "russian", "ARABIC": "arabic", "GREEK": "greek", "TAMIL": "tamil"}
_stemmer = cache(SnowballStemmer)


def fold(text: str) -> str:
    """The form in which texts are compared: no letter case, one Unicode spelling."""
    return in_form("NFKC", text).casefold()


def stem(word: str) -> str:
    """The stem of a lower-case word, without accents. Latin script is taken for English."""
    if word.isascii():
        return stem_in("english", word)
    if language := _SCRIPT_LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0]):
        return _unaccented(stem_in(language, word.replace("ё", "е")))
    return stem_in("english", _unaccented(word))


def stem_in(language: str, word: str) -> str:
    return str(_stemmer(language).stem_word(word)) or word


def terms(text: str) -> list[str]:
    """The terms by which a text is indexed or a query is matched."""
    if not text.isascii():
        text = _OPTIONAL_MARKS.sub("", in_form("NFKC", text))
    if "'" in text or "’" in text:
        text = _CONTRACTION.sub("", text)
    tokens = _TOKEN.findall(_THOUSANDS.sub("", text))
    found: list[str] = []
    for run, word in tokens:
        found += _word_terms(word[:_MAX_TERM_CHARS]) if word else _character_pairs(run)
    # "The Who" is all stop words, and must still be found.
    return found or [word.casefold() for _, word in tokens]


def _unaccented(word: str) -> str:
    bare = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare)


def _character_pairs(run: str) -> list[str]:
    """Pairs match a word whatever particle follows; the first character serves one-letter words.

    Any Chinese character may be a word.
    """
    pairs = (run[i : i + 2] for i in range(len(run) - 1))
    return [run[0], *pairs, *_HAN_CHARACTER.findall(run, 1)]


@lru_cache(maxsize=100_000)
def _word_terms(spelled: str) -> tuple[str, ...]:
    if (word := spelled.casefold()) in STOP_WORDS:
        return ()
    if version := _VERSION.fullmatch(word):
        return (version[1],)
    pieces = re.split(r"[-._]", word)
    humps = [part for part in re.split(r"[-._]", _HUMP.sub("_", spelled).casefold()) if part[1:]]
    parts = [*pieces, *(part for part in humps if part not in pieces)]
    if len(parts) == 1:
        return (stem(BASE_FORMS.get(word, word)),)
    # The whole identifier outweighs its parts: DEC-0042 is not DEC-0043.
    whole = [word] if len(pieces) > 1 else []
    return (*whole, *(stem(part) for part in parts if part not in STOP_WORDS))


def bm25_scores(query: str, documents: Sequence[Sequence[str]]) -> list[float]:
    """One score for each list of `terms`; 0 when it shares no term with the query."""
    from rank_bm25 import BM25Okapi

    wanted = set(terms(query))
    # A Korean word's first syllable alone would match unrelated words.
    wanted = {term for term in wanted if len(term) > 1 or term in query.split()}
    # Other terms only add length, and folding them into one keeps the model small.
    corpus = [[term if term in wanted else "" for term in document] for document in documents]
    if not any(corpus):
        return [0.0] * len(documents)
    model = BM25Okapi(corpus)
    # Okapi's own weight vanishes for a term in half the set, which small sets often have.
    for term in wanted:
        holders = sum(term in counts for counts in model.doc_freqs)
        model.idf[term] = math.log(1 + (len(corpus) - holders + 0.5) / (holders + 0.5))
    return [float(score) for score in model.get_scores(sorted(wanted))]
