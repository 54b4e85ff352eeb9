"""Cuts English and Korean text into words that know their subject and their role."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files

from brain_graph.text.korean import is_particle, split_word
from brain_graph.text.terms import STOP_WORDS, fold, stem
from brain_graph.text.topics import content_words

_PIECE = re.compile(
    r"(?P<korean>[가-힣]+)|(?P<number>\d+(?:[.,]\d+)*)(?:k|m|x|st|nd|rd|th)?(?![a-z\d])"
    r"|(?P<word>[^\W_가-힣]+(?:\+\+|#)?)|(?P<mark>[,;:.!?()\n—–]| - )"
)
_RESPELLINGS = (
    (re.compile(r"n['’]t\b"), " not"),
    (re.compile(r"['’](?:s|re|ve|ll|d|m)\b|\.js\b"), ""),
    (re.compile(r"% ?off\b"), " percent off"),
)
_CLAUSE_ENDING = re.compile(r"(?:고|며|면서|는데|[어아해져여]서|더니|니까|자)$")
_CONTRAST_ENDING = re.compile(r"(?:지만|으나)$")
_VERB_FORM = re.compile(
    r"까요?$|^(?:하는|해야|해도|좋을|나을|맞을|가는|것이|편이)$|[을를]지$|[어아]야$"
)
_LONGEST_PHRASE, _LONGEST_KOREAN = 4, 8
# These roles make a word grammar. The others leave it free to name a subject too.
_GRAMMAR = frozenset({"stop", "not", "not_before", "instead", "instead_before", "keep", "up"}) | {
    *("down", "phrase_end", "clause_end", "contrast", "cause")
}
# How much a subject says about a text. An ordinary word weighs 1.
WEAK, DISTINCTIVE = 0.25, 1.5


@dataclass(frozen=True)
class Word:
    text: str
    # The subject that it names, if any, and how much that says. `sign` is -1 for its opposite.
    key: str = ""
    weight: float = 0.0
    sign: int = 1
    roles: frozenset[str] = frozenset()

    def plays(self, *roles: str) -> bool:
        return not self.roles.isdisjoint(roles)

    @property
    def is_korean(self) -> bool:
        return _is_korean(self.text)


@dataclass
class _Entry:
    key: str = ""
    weight: float = 1.0
    sign: int = 1
    roles: set[str] = field(default_factory=set)

    def word(self, text: str, own_key: str) -> Word:
        roles = frozenset(self.roles)
        if self.key:
            return Word(text, self.key, self.weight, self.sign, roles)
        if roles & _GRAMMAR:
            return Word(text, roles=roles)
        return Word(text, own_key, WEAK if roles & {"weak", "good", "bad"} else 1.0, roles=roles)


@lru_cache(maxsize=4096)
def read_words(text: str) -> tuple[Word, ...]:
    text = fold(text)
    for pattern, spelling in _RESPELLINGS:
        text = pattern.sub(spelling, text)
    pieces = list(_PIECE.finditer(text))
    words: list[Word] = []
    done = 0
    for place, piece in enumerate(pieces):
        if piece.end() <= done:
            continue
        if piece.lastgroup == "korean":
            found, done = _korean(text, max(done, piece.start()), piece.end())
        elif piece.lastgroup == "mark":
            found = [Word(piece[0], roles=frozenset({"clause_end"}))]
        else:
            found, done = _english(pieces[place : place + _LONGEST_PHRASE])
        words += found
    return tuple(words)


def other_names(key: str) -> list[str]:
    """Every word for the subject `key` or its opposite."""
    return _lexicon()[1].get(key, [])


def _english(pieces: list[re.Match[str]]) -> tuple[list[Word], int]:
    entries = _lexicon()[0]
    for length in range(len(pieces), 0, -1):
        spelled = " ".join(piece[0] for piece in pieces[:length])
        stems = " ".join(stem(piece[0]) for piece in pieces[:length])
        if entry := entries.get(f"={spelled}") or entries.get(stems):
            return [entry.word(spelled, stems)], pieces[length - 1].end()
    text, end = pieces[0][0], pieces[0].end()
    if number := pieces[0]["number"]:
        number = number.replace(",", "")
        return [Word(number, number, WEAK, roles=frozenset({"number"}))], end
    if text in STOP_WORDS:
        return [Word(text)], end
    return [Word(text, stem(text), 1.0 if content_words(text) else WEAK)], end


def _korean(text: str, start: int, end: int) -> tuple[list[Word], int]:
    """The known parts of a word and what lies between them. An entry may run past `end`."""
    words: list[Word] = []
    rest = position = start
    while position < end:
        if known := _known_at(text, position, start, end):
            words += _unknown(text, rest, position)
            words.append(known)
            rest = position = position + len(known.text)
        else:
            position += 1
    words += _unknown(text, rest, end)
    whole = text[start:end]
    if rest <= end and (rest < end or whole.endswith(("고", "어", "아"))) and words:
        is_verb = split_word(whole).kind != "noun" or words[0].plays("up", "down", "not_before")
        if _CONTRAST_ENDING.search(whole):
            words.append(Word("", roles=frozenset({"contrast"})))
        elif _CLAUSE_ENDING.search(whole) and (is_verb or whole.endswith(("했고", "었고", "았고"))):
            words.append(Word("", roles=frozenset({"clause_end"})))
    return words, position


def _known_at(text: str, position: int, start: int, end: int) -> Word | None:
    entries = _lexicon()[0]
    for length in range(_LONGEST_KOREAN, 0, -1):
        spelled = text[position : position + length]
        if not (entry := entries.get(spelled)):
            continue
        if len(spelled) == 1 and spelled not in "않없":
            # One syllable is also the start of many other words, unless it is a verb's stem.
            after = text[position + 1 : end]
            is_whole = not after or (is_particle(after) and "not" not in entry.roles)
            is_denial = spelled in "안못" and after[:1] in tuple("되돼됐됨하했좋")
            if position != start or not (is_whole or is_denial or spelled in "뽑끊닫잃"):
                continue
        return entry.word(spelled, spelled)
    return None


def _unknown(text: str, start: int, end: int) -> Iterator[Word]:
    if start >= end:
        return
    piece = text[start:end]
    is_attached = start > 0 and (text[start - 1].isalnum() or text[start - 1] == "%")
    base, _, kind = split_word(piece)
    is_ending = is_attached and (
        len(base) < 2 or is_particle(piece) or piece[0] in "하했한할해되됐"
    )
    is_verb = kind == "verb" or (kind == "noun" and _VERB_FORM.search(piece))
    if is_ending or is_verb or (len(base) < 2 and not content_words(piece)):
        yield Word(piece)
    else:
        yield Word(piece, base, 1.0 if content_words(piece) else WEAK)


def _is_korean(text: str) -> bool:
    return any("가" <= letter <= "힣" for letter in text)


@cache
def _lexicon() -> tuple[dict[str, _Entry], dict[str, list[str]]]:
    data = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
    entries: defaultdict[str, _Entry] = defaultdict(_Entry)
    names: dict[str, list[str]] = {}
    practices = data["practices"].strip().splitlines()
    for line in [*practices, *data["things"].strip().splitlines()]:
        weight = DISTINCTIVE if line in practices else 1.0
        same, _, opposite = (part.split() for part in line.partition("|"))
        key = stem(same[0].lstrip("="))
        key = f"{key}*" if same[0].startswith("=") else key
        names[key] = [name.lstrip("=").replace("_", " ") for name in (*same, *opposite)]
        for name in (*same, *opposite):
            for form in _forms(name):
                entries[form] = _Entry(key, weight, 1 if name in same else -1)
    for role, listed in data["roles"].items():
        for form in (form for name in listed.split() for form in _forms(name)):
            entries[form].roles.add(role)
    return dict(entries), names


def _forms(name: str) -> set[str]:
    parts = name.split("_")
    if _is_korean(name):
        return {" ".join(parts), "".join(parts)}
    return {" ".join(parts if name.startswith("=") else map(stem, parts))}
