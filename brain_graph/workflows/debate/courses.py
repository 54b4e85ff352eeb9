"""Tells by grammar whether a past decision took the course that is proposed now, or the opposite.

Each clause is first read for the way that it goes on each of its words: for, against, more or less.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import dropwhile, pairwise, takewhile
from typing import NamedTuple

from brain_graph.language.claims import english as grammar
from brain_graph.language.claims.claim import Token, tokenize
from brain_graph.language.claims.english import COPULAS, MODALS, NEGATIONS, may_be_verb
from brain_graph.language.lexicon import lexicon, spelling
from brain_graph.language.terms import STOP_WORDS
from brain_graph.language.topics import content_words

_MOVES = {"increas": 1, "decreas": -1}
_AGAINST = ("stop", "stopped", "delay", "lift")
_CIRCUMSTANCES = (grammar.ASIDES | grammar.CONDITIONS | {"so"}) - {"without"}
_AMOUNTS = ("money", "percent", "count", "length")
_ARROWS = ("→", "->")
_WITHOUT = re.compile(r"\bno-([a-z]+)|\b([a-z]+)-free\b", re.IGNORECASE)
_SPLIT_VERB = re.compile(r"\b(?=(\w+) ((?:[\w'-]+ ){1,3})(off|out|down|up|away|back)\b)")
_REPLACING = ("replac", "swap")
# To leave a thing in place is to keep it, and 회원권을 끊다 may be to buy one.
_UNSURE = re.compile(
    r"\bleav\w+ \S+ .*\b(?:in|on|as|alone|open|\w+ing)\b|\bdifferent\b|다른|권\S? 끊"
)
_KOREAN_NOT = re.compile(r"(?:안|못)$|그만|않|없[다음습이는]|못[하한]|말[자기까]|안[함하한]")
_KOREAN_JOINS = re.compile(r".*(?:고|며|지만|되|서|아|어|워|꿔|해|면|니까|데)$")

_GRAMMAR = ("light", "vague", "stop", "stopped", "delay", "sole", "extra", "anew", "lift", "keep")
# What a word counts for when any text might have it.
_COMMON = 0.4
# Cosines of the default model.
_OTHER_MEANING, _SAME_MEANING = 0.25, 0.45
_BACK = re.compile(
    r"(?i)\b(?:back\b|again|re(?:sum|instat|viv|start|open))|다시|부활|재개|되[살돌]"
)
_AGAIN = re.compile(
    r"(?i)\b(?:extend|more|further)|연장|번 더|예전처럼|(?:앞으로|[가-힣]에|올해)도"
)


class Way(NamedTuple):
    """`sign` is 1 for doing it, -1 for not, 0 if unclear. `move` is 1 for more, -1 for less."""

    sign: int
    move: int = 0


PLAIN, _UNCLEAR = Way(1), Way(0)


class Clause(NamedTuple):
    """`way` is that of the whole, and `verb` the word that says what is done."""

    way: Way
    verb: Token | None
    words: list[tuple[Token, Way]]


def _read_clauses(text: str, day: date) -> list[Clause]:
    """Split a text, written on `day`, into clauses, each with the way that it goes."""
    # Like what stands before an arrow, the meetings of "no-meeting days" are left behind.
    text = _WITHOUT.sub(r"\1\2 → ", text)
    for verb, between, particle in _SPLIT_VERB.findall(text):
        # "Turn the bot off" is "turn off the bot".
        entry = lexicon().entry(f"{spelling(verb)} {spelling(particle)}")
        if entry and entry.classes & {"stop", "anew"}:
            text = text.replace(f"{verb} {between}{particle}", f"{verb} {particle} {between}")
    read = _read_korean if re.search("[가-힣]", text) else _read_english
    return [read(part) for part in _parts(tokenize(text, day))]


def _is_amount(token: Token | None) -> bool:
    return bool(token and token.quantity and token.quantity.family in _AMOUNTS)


def _parts(tokens: list[Token]) -> Iterator[list[Token]]:
    part: list[Token] = []
    for token, after in zip(tokens, [*tokens[1:], None], strict=False):
        opens = after and (may_be_verb(after) or after.word in NEGATIONS | {"we", "i"})
        is_break = token.is_punctuation and token.text not in _ARROWS
        is_break |= token.word in ("but", "favour", "favor") or bool(token.word == "and" and opens)
        is_break |= bool(token.word == "with" and after and after.word == "no")
        part += [] if is_break else [token]
        joins = token.is_korean_verb and token.text != "말고" and _KOREAN_JOINS.match(token.text)
        # In 해 준다 and 찍어야 한다, the second verb only helps the first.
        helps = after and after.is_korean_verb and after.is_a("light") and token.text[-1] != "고"
        if part and (is_break or not after or (joins and not helps)):
            yield part
            part = []


def _read_english(part: list[Token]) -> Clause:
    sides = list(_english_sides(part))
    main = [token for token, side in zip(part, sides, strict=True) if side > 0]
    passive = next((at for at, t in enumerate(main) if t.word in COPULAS | MODALS), 0)
    rest = list(dropwhile(_only_leads_in, main[passive:]))
    verbs = [*takewhile(lambda t: t.is_a(*_AGAINST), rest[:2])] or rest[:1]
    turns = [t for t in main if t.is_a(*_AGAINST) and (t in verbs or t.is_a("stopped"))]
    turns += [t for t in main if t.word in NEGATIONS | {"nothing"}]
    # "Customers can cancel" and "close at five" give nothing up, and "let it go" may.
    is_unsure = any(
        (token.is_a("turning", *_AGAINST) and token not in turns and not _is_amount(before))
        or (before.word in ("to", "at", "after") and token.quantity and {*verbs} & {*turns})
        for before, token in pairwise([*main[:1], *main])
    )
    is_unsure |= bool(_UNSURE.search(" ".join(token.word for token in main)))
    sign = 0 if is_unsure else (-1) ** len(turns)
    leads_to = ("to", "into", "with", "for" if verbs and verbs[-1].key in _REPLACING else "")
    target = [*dropwhile(lambda token: token.word not in leads_to, part)]
    return _clause(part, sides, sign, verbs[-1] if verbs else None, target)


def _only_leads_in(token: Token) -> bool:
    is_phase = token.is_a("keep") or token.key in ("start", "tri", "consid", "go back", "resum")
    is_grammar = token.word in grammar.LEAD_INS | COPULAS | MODALS | {"with", "more", "said"}
    return is_grammar or (is_phase and not token.is_a(*_AGAINST))


def _english_sides(part: list[Token]) -> Iterator[int]:
    """1 for what is said outright, -1 for what it takes the place of, 0 for circumstances."""
    words, side, is_relative = [token.word for token in part], 1, False
    for at, token in enumerate(part):
        word, before, later = token.word, part[at - 1] if at else None, words[at + 1 :]
        follows_a_noun = before and not before.classes and before.word not in STOP_WORDS
        is_purpose = word == "to" and later and may_be_verb(part[at + 1]) and side > 0
        is_former = (
            word in ("instead", "rather", "without")
            or (word == "of" and words[at - 1] in ("place", "out"))
            or (word == "from" and "to" in later)
            or (word == "off" and later and not _is_amount(before))
            or (before and before.key in _REPLACING and {"with", "for"} & {*later})
        )
        if follows_a_noun and word in ("that", "who", "whose"):
            side, is_relative = 0, True
        elif word in _CIRCUMSTANCES or (follows_a_noun and (is_purpose or word == "by")):
            side = 0
        elif is_former and side:
            side = -1
        elif (is_relative and word in MODALS) or (side < 0 and word in ("to", "with", "for", "as")):
            side = 1
        yield -1 if later[:1] and later[0] in _ARROWS else side


def _read_korean(part: list[Token]) -> Clause:
    said = [*takewhile(_is_korean_predicate, reversed(part))]
    turns = [t for t in said if t.is_a("stop", "stopped", "delay") or _KOREAN_NOT.match(t.text)]
    turns += [t for t in said if t.is_a("lift") and turns]
    verbs = (t for t in said if t not in turns and not t.is_a("light", "keep"))
    verb = next((t for t in verbs if t.is_korean_verb or t.is_a("change", "unclear")), None)
    sides, side = [], 1
    target: list[Token] = []
    phrase, has_target = "", any(token.ending.endswith("로") for token in part)
    for token in reversed(part):
        phrase = token.ending or phrase
        if token.text in ("대신", "대신에", "말고", "아니라", "없이", "없이는"):
            side, phrase = -1, ""
        elif token not in said and _KOREAN_NOT.match(token.text):
            side = 0
        elif token.ending in ("은", "는") and side < 0:
            side = 1
        is_former = phrase == "에서" and has_target and verb and verb.is_a("change")
        # Of "A를 B로", A may be what B takes the place of.
        may_be_former = phrase in ("을", "를") and target and not _is_amount(target[0])
        sides.append(-1 if is_former else 0 if may_be_former else side)
        target += [token] if phrase.endswith("로") else []
    # 6시에 닫는다 only sets a time, and what an unknown verb does to a ban is not known.
    is_timed = turns and any(token.key.startswith("clock") for token in part)
    is_unknown = verb and not verb.classes and any(t.is_a("stop") for t in said[said.index(verb) :])
    is_unsure = is_timed or is_unknown or _UNSURE.search(" ".join(token.text for token in part))
    return _clause(part, sides[::-1], 0 if is_unsure else (-1) ** len(turns), verb, target)


def _is_korean_predicate(token: Token) -> bool:
    is_grammar = token.is_a("light", "keep", "change", "anew", "unclear") and not token.ending
    is_turn = token.is_a(*_AGAINST) or bool(_KOREAN_NOT.match(token.text))
    return token.is_korean_verb or is_grammar or is_turn


def _clause(
    part: list[Token], sides: list[int], sign: int, verb: Token | None, target: list[Token]
) -> Clause:
    figures = {
        side: float(token.quantity.value[0])
        for token, side in zip(part, sides, strict=True)
        if token.quantity and _is_amount(token)
    }
    move = _MOVES.get(verb.key, 0) if verb else 0
    if not move and {1, -1} <= figures.keys():
        move = 1 if figures[1] > figures[-1] else -1
    # Neither "move the shop" nor "limit the shop" is for or against having one.
    alters = verb and verb.is_a("change", "unclear") and not verb.is_a("anew", *_AGAINST)

    def way_of(token: Token, side: int) -> Way:
        if side < 1 or _is_amount(token):
            return Way(side * sign)
        if alters and not move and token not in target and not (token is verb and not target):
            return _UNCLEAR
        return Way(sign, move)

    words = [(token, way_of(token, side)) for token, side in zip(part, sides, strict=True)]
    return Clause(_UNCLEAR if -1 in sides or alters else Way(sign, move), verb, words)


@dataclass(frozen=True)
class Course:
    """What a proposal or a decision is about, and which way it goes on each of those things."""

    title: list[Clause]
    text: list[Clause]
    wording: str

    @classmethod
    def of(cls, title: str, text: str, day: date) -> "Course":
        return cls(_read_clauses(title, day), _read_clauses(text, day), f"{title}\n{text}")

    @cached_property
    def tokens(self) -> list[Token]:
        return [token for clause in (*self.text, *self.title) for token, _ in clause.words]

    @cached_property
    def subjects(self) -> dict[str, float]:
        """Each word that says what it is about, and how much it says."""
        return {token.key: weight for token in self.tokens if (weight := _weight(token))}

    @cached_property
    def compounds(self) -> list[tuple[Token, Token]]:
        """Each noun after a word that describes it."""
        return [
            (word, noun)
            for clause in (*self.text, *self.title)
            for (word, _), (noun, _) in pairwise(clause.words)
            if _weight(word) and not (word.ending or _is_amount(word))
            if not (word.is_korean_verb or noun.is_korean_verb)
            if not (word is clause.verb and (word.classes or word.word.endswith("ing")))
            if _weight(noun) or (noun.is_a("light") and noun.word not in STOP_WORDS)
        ]

    @cached_property
    def head(self) -> Token | None:
        """The noun that a question is about: the last in Korean, or that ends its first phrase."""
        words = [t for c in self.text for t, way in c.words if t is not c.verb and way.sign]
        nouns = [at for at, t in enumerate(words) if _weight(t) and not t.quantity]
        if not self.wording.isascii():
            nouns = [at for at in nouns if _weight(words[at]) == 1 and not words[at].is_korean_verb]
            nouns = nouns[-1:]
        return next((words[at] for at in nouns if at + 1 not in nouns), None)

    @cached_property
    def is_about_the_past(self) -> bool:
        """To stop, keep or repeat something takes for granted that it has been done."""
        is_stopping = any(way.sign < 0 for clause in self.text for _, way in clause.words)
        is_again = _BACK.search(self.wording) or _AGAIN.search(self.wording)
        return is_stopping or bool(is_again) or self.says("anew", "keep")

    def says(self, *classes: str) -> bool:
        return any(token.is_a(*classes) for token in self.tokens)

    @cached_property
    def amounts(self) -> set[str]:
        return {token.key for token in self.tokens if _is_amount(token)}

    def key_for(self, key: str) -> str | None:
        """Its own word for `key`, which may be a longer form of it."""
        if key in self.subjects:
            return key
        if key.isascii():
            return next((own for own in self.subjects if _share_a_stem(own, key)), None)
        joined = {word.key + noun.key: noun.key for word, noun in self.compounds}
        longer = (token.key for token in self.tokens if len(key) > 1 and key in token.text)
        return joined.get(key) or next(longer, None)

    def way_on(self, key: str) -> Way:
        """A title such as "Free plan" may only name the subject, and leave the way to the text."""
        in_title, in_text = (
            {way for clause in clauses for token, way in clause.words if token.key == key}
            for clauses in (self.title, self.text)
        )
        if marked := (in_title | in_text) - {PLAIN, _UNCLEAR}:
            return marked.pop() if len(marked) == 1 and not in_text > {PLAIN, Way(-1)} else _UNCLEAR
        if in_text - {_UNCLEAR} or PLAIN not in in_title:
            return max(in_text, default=_UNCLEAR)
        if self.text and not any(_weight(token) for token, _ in self.text[0].words):
            # As in "Kill it".
            return self.text[0].way
        title = [token for clause in self.title for token, _ in clause.words]
        is_order = any(t.is_a("keep", "sole", "anew") or t.ending == "만" for t in title)
        is_order |= len(title) > 1 and title[0].word.isascii() and may_be_verb(title[0])
        return PLAIN if is_order or all(c.way == PLAIN for c in self.text) else _UNCLEAR


def bearing(asked: Course, done: Course, cosine: float | None, in_force: bool = False) -> int:
    """1 if `done` clearly did what is `asked`, -1 if the opposite, and 0 if that is not plain.

    `cosine` is that of their meanings, if known. A decision is `in_force` when it went well and
    has not been reversed.
    """
    shared = _shared(asked, done)
    if not _is_same_subject(asked, done, shared, cosine) or _has_own_verb(asked, done):
        return 0
    verbs = {clause.verb.key for clause in asked.text if clause.verb}
    # The surest words decide: amounts, then nouns, and days or common words only for want of those.
    things = [key for key in shared if asked.subjects[key] == 1 and ":" not in key]
    things = [key for key in things if key not in verbs]
    figures = () if any(c.way.move for c in asked.text) else asked.amounts & shared.keys()
    for keys in (figures, things, verbs & shared.keys() if things else shared):
        ways = ((asked.way_on(key), done.way_on(shared[key])) for key in keys)
        if signs := {_agreement(asked, ours, done, theirs) for ours, theirs in ways} - {0}:
            break
    same = signs.pop() if len(signs) == 1 else 0
    return 0 if _is_misread(asked, done, shared, same, in_force) else same


def overlap(asked: Course, done: Course) -> dict[str, float]:
    """The words of the question that the decision names. An amount tells like decisions apart."""
    return {k: 1 if k in asked.amounts else asked.subjects[k] for k in _shared(asked, done)}


def is_incidental(asked: Course, done: Course) -> bool:
    """Whether all that they share are words in another use."""
    found = [key for key in asked.subjects if done.key_for(key)]
    return bool(found) and all(_is_other_use(key, asked, done) for key in found)


def _shared(asked: Course, done: Course) -> dict[str, str]:
    found = {key: own for key in asked.subjects if (own := done.key_for(key))}
    theirs = {n.key for w, n in done.compounds if w.key not in found.values() and _weight(w) == 1}
    others = {key for key in found if _is_other_use(key, asked, done)}
    for word, noun in asked.compounds:
        # "Podcast ads" are not "search ads".
        is_own = _weight(word) == 1 and word.key not in found
        if word.key in others or (is_own and found.get(noun.key) in theirs):
            others.add(noun.key)
    return {key: own for key, own in found.items() if key not in others}


def _is_other_use(key: str, asked: Course, done: Course) -> bool:
    """For "the free plan": the "free" of "free lunch" or of "an annual plan, two months free"."""
    plain = ((word, noun) for word, noun in asked.compounds if word.text.islower())
    nouns = [noun for word, noun in plain if word.key == key and not _weight(noun)]
    own = [noun for word, noun in done.compounds if word.key == key]
    if not nouns or not all(map(_weight, own)) or sum(asked.subjects.values()) > 1:
        return False
    return bool(own) or any(noun.key == nouns[0].key for _, noun in done.compounds)


def _is_same_subject(
    asked: Course, done: Course, shared: dict[str, str], cosine: float | None
) -> bool:
    weight, whole = sum(overlap(asked, done).values()), sum(asked.subjects.values())
    is_slight = weight < 2 * _COMMON or (cosine is not None and cosine < _OTHER_MEANING)
    if shared.keys() <= asked.amounts or (weight < whole and is_slight):
        return False
    if weight >= 0.6 * whole or weight >= max(2, 0.4 * whole):
        return True
    # What is taken for granted is likely on record, so fewer words are enough.
    titled = {t.key for clause in done.title for t, _ in clause.words if _weight(t)}
    named, has_head = titled & {*shared.values()}, asked.head and asked.head.key in shared
    if cosine is None:
        is_near = bool(named) and weight >= (0.3 if has_head else 0.4) * whole
    else:
        is_near = bool(named or has_head) and cosine >= _SAME_MEANING and weight >= 0.3 * whole
    return asked.is_about_the_past and bool(is_near or (named and named == titled))


def _has_own_verb(asked: Course, done: Course) -> bool:
    """A word of the question's own may turn it round: "sell the van", "let the newsletter die"."""
    clause = next((clause for clause in asked.text if clause.verb), None)
    if not (clause and (verb := clause.verb)) or verb.is_a("change") or asked.is_about_the_past:
        return False
    if verb.is_korean_verb:
        return not any(token.text[0] == verb.text[0] for token in done.tokens)
    return any(t and _weight(t) and not done.key_for(t.key) for t in (verb, asked.head))


def _agreement(asked: Course, ours: Way, done: Course, theirs: Way) -> int:
    own, kinds = asked.amounts - done.amounts, {key.partition(":")[0] for key in done.amounts}
    is_spending = "budget" in asked.subjects.keys() | done.subjects.keys()
    if ours.move and not theirs.move and kinds & {"money", "percent"} and not is_spending:
        # That a price of 29 USD went badly does not say whether it was too high or too low.
        return 0
    if ours.move and not theirs.move and done.says("keep"):
        return -ours.sign * theirs.sign
    if theirs.move and not ours.move and asked.says("keep") and not asked.amounts - own:
        # "Keep the price" may mean the old one or the new.
        return 0
    if not ours.move and any(key.partition(":")[0] in kinds for key in own):
        return 0
    return ours.sign * theirs.sign * (ours.move or 1) * (theirs.move or 1)


def _is_misread(
    asked: Course, done: Course, shared: dict[str, str], same: int, in_force: bool
) -> bool:
    """Nobody asks to keep what is given up, or to bring back what is there."""
    if in_force and asked.says("keep") and same < 0:
        return True
    if in_force and _BACK.search(asked.wording) and same > 0:
        # But what is done once can be done again: next year, or as the record has it.
        verbs = {c.verb.key for c in (*done.title, *done.text) if c.verb}
        is_dated = any(t.key.startswith(("date", "season")) for t in asked.tokens)
        return not (is_dated or any(c.verb and c.verb.key in verbs for c in asked.text))
    # In "drop the tablet rule", the rule may be the one against tablets.
    described = (
        word.key
        for word, noun in asked.compounds
        if noun.key not in shared and (noun.word.isascii() or _weight(noun))
    )
    return any(key in shared and done.way_on(shared[key]).sign < 0 < same for key in described)


def _weight(token: Token) -> float:
    """Weigh how far a word names a subject. "Fridays" and "annual" may; a date does not."""
    if token.quantity:
        weights = {"weekday": 1, "rhythm": 1, "date": 0, "season": 0}
        return weights.get(token.quantity.family, _COMMON)
    is_grammar = token.is_a(*_GRAMMAR) and not token.is_a("generic")
    if is_grammar or token.word in STOP_WORDS or token.key in (*_MOVES, "start", "'s"):
        return 0
    if len(token.key) < 2:
        # One syllable is a noun when a particle follows: 차를.
        return bool(token.ending or content_words(token.text)) and not token.is_korean_verb
    return _COMMON if token.is_a("generic", "change") or not content_words(token.text) else 1


def _share_a_stem(one: str, other: str) -> bool:
    """As "sponsor" and "sponsorship" do, or "rent" and "rental"."""
    short, long = sorted((one, other), key=len)
    is_close = len(short) > 4 or (len(short) == 4 and long[4:] in ("al", "er", "ner"))
    return is_close and short.isalpha() and long.startswith(short)
