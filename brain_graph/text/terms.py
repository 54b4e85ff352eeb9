"""The search tokenizer: stemmed English words, Korean character pairs and exact identifiers."""

import re
import unicodedata
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

from brain_graph.text.encodings import in_form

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
_BASE_FORMS = {
    form: base for base, *forms in map(str.split, _IRREGULAR_FORMS.split(",")) for form in forms
}

_UNSPACED = "가-힣\u3040-\u30ff\u4e00-\u9fff"
_LETTERS = rf"[^\W_{_UNSPACED}]+"
_TOKEN = re.compile(
    rf"(?P<unspaced>[{_UNSPACED}]+)"
    rf"|(?P<word>{_LETTERS}(?:[-._]{_LETTERS})*(?:\+\+|#(?!\w))?)"
    r"|(?P<emoji>[\u2600-\u27bf\U0001f300-\U0001faff])"
)
_CONTRACTION = re.compile(r"\b(?:ca|wo)n['’]t\b|(?<=\w)(?:n['’]t|['’](?:s|re|ve|ll|d|m))\b")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_VERSION = re.compile(r"v?(\d+(?:\.\d+)+)")
_MAX_TERM_CHARS = 80
_STEMMER = SnowballStemmer("english")


def fold(text: str) -> str:
    """The form in which texts are compared: no letter case, one Unicode spelling."""
    return in_form("NFKC", text).casefold()


def stem(word: str) -> str:
    """The English stem of a lower-case word, without accents."""
    if not word.isascii():
        bare = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
        word = unicodedata.normalize("NFC", bare)
    return str(_STEMMER.stem_word(word))


def terms(text: str) -> list[str]:
    """The terms by which a text is indexed or a query is matched."""
    found: list[str] = []
    stop_words: list[str] = []
    for match in _TOKEN.finditer(_THOUSANDS.sub("", _CONTRACTION.sub("", fold(text)))):
        token = match[0]
        if match.lastgroup == "unspaced":
            found += _character_pairs(token)
        elif token in STOP_WORDS:
            stop_words.append(token)
        else:
            found += _word_terms(token[:_MAX_TERM_CHARS])
    # "The Who" is all stop words, and must still be found.
    return found or stop_words


def _character_pairs(run: str) -> list[str]:
    """Pairs match a word whatever particle follows; the first character serves one-letter words."""
    return [run[0], *(run[i : i + 2] for i in range(len(run) - 1))]


@lru_cache(maxsize=100_000)
def _word_terms(word: str) -> tuple[str, ...]:
    if version := _VERSION.fullmatch(word):
        return (version[1],)
    parts = re.split(r"[-._]", word)
    if len(parts) == 1:
        return (stem(_BASE_FORMS.get(word, word)),)
    # The whole identifier outweighs its parts: DEC-0042 is not DEC-0043.
    return (word, *(stem(part) for part in parts if part not in STOP_WORDS))
