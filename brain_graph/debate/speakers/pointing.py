"""Names what a question only points at: the "it" of "I'd hate to lose the bot. Should we pull it?"

The sentence before cannot be shown, since it holds the wish. So the name is the stretch of it that
a source on record has too.
"""

import re
from collections.abc import Collection, Sequence
from datetime import date
from itertools import groupby, product

from brain_graph.claims.tokens import Token, tokenize
from brain_graph.debate.research.courses import Course
from brain_graph.debate.speakers.preference import is_preference
from brain_graph.text.language import language_of
from brain_graph.text.terms import STOP_WORDS

_PRONOUN = re.compile(
    r"(?<=\bis )it(?= (?:still )?worth \w+ing\W*$)|(?<![가-힣])[이그][거걸](?![가-힣])"
    r"|(?<!\bis )(?<!\bdo )(?<!doing )(?<!would )(?<!does )(?<!will )\b(?:it|them|him)\b",
    re.IGNORECASE,
)
_DEFINITE = ("the", "our", "that", "those")
# At either end of a name, these would turn the question round.
_TURNING = ("stop", "stopped", "delay", "lift", "keep", "anew", "change")


def points_outward(question: str, day: date) -> bool:
    """Whether it has a pronoun, and names nothing before it that the pronoun could stand for."""
    if not (pronoun := _PRONOUN.search(question)):
        return False
    before = Course.of("", question[: pronoun.start()], day)
    # In English, the word just before it is its verb.
    words = before.tokens if language_of(question) == "ko" else before.tokens[:-1]
    return not any(before.subjects.get(token.key) == 1 for token in words)


def naming(question: str, said: str, on_record: Sequence[Course], day: date) -> str:
    """`question` with the thing that `said` names best. As it is, if there are none or several."""
    asked, pronoun = Course.of("", question, day), _PRONOUN.search(question)
    if not (name := _name_in(said, asked, on_record, day)):
        return question
    if pronoun:
        return question[: pronoun.start()] + name + question[pronoun.end() :]
    if language_of(question) == "ko":
        return f"{name} {question}"
    # "Should we renew?" leaves out an object. Of "Is it time to get out?", that is not plain.
    is_object = asked.is_about_the_past and "doing" not in question
    return f"{question[:-1]} {name}?" if is_object else question


def _name_in(said: str, asked: Course, on_record: Sequence[Course], day: date) -> str:
    own = {token.key for token in asked.tokens}
    weights = {k: w for k, w in Course.of("", said, day).subjects.items() if k not in own}
    parts = groupby(tokenize(said, day), _ends_a_name)
    stretches = [list(tokens) for is_break, tokens in parts if not is_break]
    scores: dict[str, float] = {}
    for source, tokens in product(on_record, stretches):
        nouns = (at for at, t in enumerate(tokens) if t.key in weights and _may_end_a_name(t))
        shared = [at for at in nouns if source.key_for(tokens[at].key)]
        if (weight := sum(weights[tokens[at].key] for at in shared)) >= 1:
            name = _spelled(_widened(tokens, shared[0], shared[-1], source, weights))
            # Of two sources, the one that the rest of the question fits is meant.
            weight += sum(each for key, each in asked.subjects.items() if source.key_for(key))
            scores[name] = max(weight, scores.get(name, 0))
    best = [name for name, score in scores.items() if score == max(scores.values())]
    longest = max(best, key=len, default="")
    return longest if all(name in longest for name in best) else ""


def _ends_a_name(token: Token) -> bool:
    return token.is_punctuation or token.word in ("i", "me", "it") or is_preference(token.text)


def _may_end_a_name(token: Token) -> bool:
    return not (token.is_a(*_TURNING) or token.is_korean_verb or token.word in STOP_WORDS)


def _widened(
    tokens: list[Token], first: int, last: int, source: Course, things: Collection[str]
) -> list[Token]:
    """The "plan" of "the free plan" says nothing by itself, and still belongs to the name."""
    theirs = {token.key for token in source.tokens if _may_end_a_name(token)}
    while first and tokens[first - 1].key in theirs and not tokens[first - 1].ending:
        first -= 1
    articles = (at for at in range(max(first - 2, 0), first) if tokens[at].word in _DEFINITE)
    first = max(articles, default=first)
    if (after := tokens[last + 1 : last + 2]) and not tokens[last].ending:
        is_head = after[0].key in things and tokens[first].word in _DEFINITE
        last += _may_end_a_name(after[0]) and (is_head or after[0].key in theirs)
    return tokens[first : last + 1]


def _spelled(tokens: list[Token]) -> str:
    words = ["the" if tokens[0].word in _DEFINITE else tokens[0].text]
    text = " ".join([*words, *(token.text for token in tokens[1:])])
    return text.replace(" 's", "'s").removesuffix(tokens[-1].ending)
