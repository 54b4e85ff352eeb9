"""Restates a question neutrally, names what it only points at, and finds its options."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import date
from itertools import groupby, product
from typing import NamedTuple

from brain_graph.language.claims.claim import Token, tokenize
from brain_graph.language.korean import split_word
from brain_graph.language.languages import Language, language_of
from brain_graph.language.sentences import clip, one_line, sentences
from brain_graph.language.terms import STOP_WORDS, fold
from brain_graph.workflows.debate.courses import PLAIN, Course
from brain_graph.workflows.debate.preference import (
    is_preference,
    split_background,
    split_question,
    wished_for,
)
from brain_graph.workflows.debate.shapes import MAX_OPTIONS, NO, YES, Frame

_PRONOUN = re.compile(
    r"(?<=\bis )it(?= (?:still )?worth \w+ing\W*$)|(?<![가-힣])[이그][거걸](?![가-힣])"
    r"|(?<!\bis )(?<!\bdo )(?<!doing )(?<!would )(?<!does )(?<!will )\b(?:it|them|him)\b",
    re.IGNORECASE,
)
_DEFINITE = ("the", "our", "that", "those")
# At either end of a name, these would turn the question round.
_TURNING = ("stop", "stopped", "delay", "lift", "keep", "anew", "change")

_YES_AND_NO = ({YES, NO}, {"예", "아니오"}, {"예", "아니요"}, {"네", "아니요"}, {"찬성", "반대"})
_OR_NOT = re.compile(
    r",?\s+or not\b|(?<=까),?\s+(?:아니면 )?말까요?|(?<=지)\s+말지(?: 고민\S*)?", re.IGNORECASE
)
_OPENING = re.compile(
    r"^(?:(?:should|shall|do|would|can) (?:we|i)|is it better to|whether to) "
    r"(?:(?:use|choose|pick|adopt|go with|go for|prefer) )?(?:between )?",
    re.IGNORECASE,
)
_OR_SO = re.compile(r"\bor (?:more|less|fewer|so|higher|lower)\W*$|\bor so\b", re.IGNORECASE)
_OR = re.compile(
    r",?\s+(?:or|vs\.?|versus|아니면|또는|혹은)\s+(?:(?:should|shall|do|can) (?:we|i) )?",
    re.IGNORECASE,
)
_BETWEEN = re.compile(r"(\bbetween .+?) and ", re.IGNORECASE)
_PURPOSE = re.compile(r"\s+(?:for|as|in|on|at|this|next|when|to)\s.*$", re.IGNORECASE)
_KOREAN_AMONG = re.compile(r"^(?P<listed>.+?)\s+(?:둘 )?(?:중에서|중에|중|가운데)\s")
_KOREAN_AND = re.compile(r"(?:이랑|랑|와|과|하고)\s+|,\s*")
_KOREAN_TWICE = re.compile(r"(?<=까),?\s+(?=.+까요?$)|(?<=까요),?\s+(?=.+까요?$)")
_KOREAN_PARTICLE = re.compile(r"(?<=[A-Za-z0-9])(?:으?로|[을를이가은는])$")
# The ways to ask whether to do something, and the statement that would decide to do it.
_STATEMENTS = tuple(
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"^(?:is|are) (.+) (?:still )?worth (?:it|doing)\b", r"We will \1"),
        (r"^(?:is|are) (?!it )(.+) worth (?:keeping|continuing)\b", r"We will keep \1"),
        (r"^(?:are we|am i) (?:still )?(?=\w+ing )", "We will "),
        (r"^(?:is|are) (.+) worth (\w+ing)$", r"We will \2 \1"),
        (
            r"^(?:(?:should|shall|do|can|could|ought) (?:we|i)(?: to)?|(?:is it )?(?:still )?worth"
            r"|would you|is it (?:ok|okay) if (?:we|i)"
            r"|(?:is it |would it be )?(?:a good idea|wise|better|time|ok|okay) to"
            r"|(?:does|would) it make sense to|whether to|what about|how about) (?:still )?"
            r"(?:go ahead with )?",
            "We will ",
        ),
        (r"^should (.+?) be (\w+ed)\b", r"\1 will be \2"),
        (r"^should (?=.*\b(?:again|back|stay|continue)\b)", ""),
    )
)
_NO_PROPOSAL = re.compile(
    r"(?:is|are|was|were|does|did|has|have|will|would|should|can|what|which|who|why|when|where"
    r"|how)\b",
    re.IGNORECASE,
)
# The ending of a Korean question, whose 않 denies nothing.
_KOREAN_ASKING = re.compile(
    r"(?:(?<=는) (?:게|건|것이|것은|편이|거)(?: \S+){0,3}|(?<=[야도]) (?:[하할해되될돼좋]|괜찮).*"
    r"| 않(?:나|을까|아)요?| 어[때떨]\S*)$"
)
_KOREAN_HELPER = re.compile(
    r"(?<=[해어아여려워춰겨빼써켜꿔놔]) ?(?:[볼줄](?:까요?|지)|[봐줘][도야])$"
)
_POINTERS = ("it", "this", "that", "them", "idea", "think", "이거", "그거", "이걸", "그걸")
_BARE = re.compile(r"(?:should|shall) (?:we|I)|good idea", re.IGNORECASE)
# What is to be done is missing from these, so the name of a thing would not complete them.
_POINTS_AT_A_DEED = re.compile(
    rf"(?:{_BARE.pattern}|(?:(?:should|shall) (?:we|I) )?(?:do|go for) (?:it|this|that))\W*", re.I
)
_POINTING_BACK = re.compile(r"(.*) \((.*)\)")
_BACKGROUND_TOKENS = 600
# For readings that do not look at dates.
_ANY_DAY = date(2000, 1, 1)


class Proposal(NamedTuple):
    """One thing that could be done. It has no `course` when its direction is not plain."""

    side: str
    query: str
    course: Course | None


def frame_question(
    text: str,
    options: Sequence[str],
    context: str,
    language: Language,
    today: date,
    soul: str = "",
    on_record: Callable[[str], list[Course]] = lambda _: [],
) -> Frame:
    """Part a question from its wish. `on_record` finds the sources that a text may speak of."""
    parts = split_question(text)
    facts, wishes = split_background(clip(context, 10 * _BACKGROUND_TOKENS))
    question = _OR_NOT.sub("", parts.question)
    preference = " ".join(filter(None, [parts.preference, wishes]))
    background = clip(one_line(f"{parts.background} {facts}"), _BACKGROUND_TOKENS)
    said = one_line(f"{parts.background} {parts.preference}")
    may_name = said and not options and not _POINTS_AT_A_DEED.fullmatch(question)
    if may_name and (not _has_subject(question) or _points_outward(question, today)):
        question = _naming(question, said, on_record(said), today)
    if not (options or _has_subject(question) or _options_in(question)):
        # "Should we do it?" points back. A wish is asked last, since it must change nothing.
        before = [parts.lead_in, *sentences(facts), wished_for(preference)]
        about = clip(next(filter(_has_subject, before), ""), 40).rstrip(".")
        question = f"{question[:-1]} ({about})?" if about else question
    return reframed(
        Frame(
            question=question,
            options=[],
            background=background,
            preference=preference,
            language=language,
            today=today.isoformat(),
            soul=soul,
        ),
        options or _options_in(question),
    )


def reframed(frame: Frame, options: Sequence[str]) -> Frame:
    """`frame` with these options, sorted both in its list and in its question."""
    ordered = sorted({fold(option): option for option in options}.values(), key=fold)
    if {fold(option) for option in ordered} in _YES_AND_NO or not 2 <= len(ordered) <= MAX_OPTIONS:
        return {**frame, "options": []}
    longest_first = sorted(ordered, key=len, reverse=True)
    named = re.compile("|".join(rf"(?<!\w){re.escape(o)}(?![a-z])" for o in longest_first), re.I)
    question = frame["question"]
    if sorted(map(fold, named.findall(question))) == [fold(option) for option in ordered]:
        names = iter(ordered)
        question = named.sub(lambda _: next(names), question)
        # "A rather than B" leans to one, and to the other once they are sorted.
        leaning = rf"({named.pattern})(?:,? (?:rather than|instead of|and not|not|over)|보다는?) "
        question = re.sub(rf"{leaning}(?={named.pattern})", r"\1 vs ", question, flags=re.I)
    return {**frame, "question": question, "options": ordered}


def sides_of(frame: Frame) -> list[str]:
    return frame["options"] or [YES, NO]


def proposals_of(frame: Frame) -> list[Proposal]:
    """What the evidence is held against: the question itself, or each of its options."""
    today, question = date.fromisoformat(frame["today"]), frame["question"].rstrip("?")
    if not frame["options"]:
        return [Proposal(YES, _OPENING.sub("", question), course_of(question, today))]
    for option in frame["options"]:
        question = re.sub(re.escape(option), " ", question, flags=re.IGNORECASE)
    around = Course.of("", _OPENING.sub("", question), today)
    setting = " ".join(t.text for t in around.tokens if around.subjects.get(t.key) == 1)
    # "Raise" and "20 minutes" name no subject of their own, and take the question's.
    own = {option: Course.of("", option, today) for option in frame["options"]}
    texts = {o: o if c.subjects.keys() - c.amounts else f"{o} {setting}" for o, c in own.items()}
    return [Proposal(side, text, Course.of("", text, today)) for side, text in texts.items()]


def course_of(question: str, today: date) -> Course | None:
    """What a yes would decide."""
    text = question.rstrip("?")
    pointing = _POINTING_BACK.fullmatch(text)
    if not (pointing and not _has_subject(pointing[1])):
        return Course.of("", statement, today) if (statement := _statement(text)) else None
    if _BARE.fullmatch(pointing[1]):
        return course_of(pointing[2], today)
    if any(clause.way != PLAIN for clause in Course.of("", pointing[2], today).text):
        # It is not plain whether "it" is the thing, or what is said to be done to it.
        return None
    return Course.of(pointing[2], _statement(pointing[1]), today)


def _statement(question: str) -> str:
    if language_of(question) == "ko":
        statement = _KOREAN_HELPER.sub("", _KOREAN_ASKING.sub("", question))
        # Only its place may show that the last word is a verb.
        is_verb = statement != question or question.endswith(("까", "지"))
        is_read = any(t.is_korean_verb or t.classes for t in tokenize(statement, _ANY_DAY)[-1:])
        return statement + "는다" if is_verb and not is_read else statement
    for pattern, replacement in _STATEMENTS:
        if pattern.match(question):
            return pattern.sub(replacement, question)
    return "" if _NO_PROPOSAL.match(question) else f"We will {question[:1].lower()}{question[1:]}"


def _has_subject(text: str) -> bool:
    course = Course.of("", _statement(text.rstrip("?")) or text, _ANY_DAY)
    is_pointing = any(token.word in _POINTERS for token in course.tokens)
    verbs = {t.key for t in course.tokens if t.is_korean_verb and course.subjects.get(t.key) != 1}
    return sum(weight for key, weight in course.subjects.items() if key not in verbs) >= (
        1 if is_pointing else 0.1
    )


def _options_in(question: str) -> list[str]:
    text = question.rstrip("?")
    among = _KOREAN_AMONG.match(text)
    if among and len(listed := _KOREAN_AND.split(_OR.sub(", ", among["listed"]))) > 1:
        return _trimmed(listed)
    if len(asked := _KOREAN_TWICE.split(re.sub(r"아니면\s+", "", text))) > 1:
        return _trimmed([_korean_choice(part) for part in asked])
    text = _BETWEEN.sub(r"\1 or ", text)
    if not _OR.search(_OR_SO.sub("", text)):
        return []
    pieces = re.split(r":\s+|\bbetween ", text)
    text = _OPENING.sub("", next(piece for piece in pieces if _OR.search(piece)))
    first, *others = _OR.split(text)
    *before, first = first.split(", ")
    listed = [part for part in before if len(part.split()) <= 3 and not _is_opening(part)]
    return _trimmed([*listed, _OPENING.sub("", first), *others[:-1], others[-1].split(", ")[0]])


def _is_opening(part: str) -> bool:
    return bool(re.match(r"(?:which|what|for|in|as|so|given)\b", part, re.IGNORECASE))


def _korean_choice(part: str) -> str:
    """`React로 갈까` is React, but `가격을 올릴까` needs its verb."""
    *words, verb = part.split()
    action = tokenize(verb, _ANY_DAY)
    if not words or not all(token.is_a("light", "pick") for token in action):
        return part
    last = words[-1]
    return " ".join(
        [
            *words[:-1],
            _KOREAN_PARTICLE.sub("", last) if last[0].isascii() else split_word(last).stem,
        ]
    )


def _trimmed(options: list[str]) -> list[str]:
    """Without the words that the first or the last has only because of where it stands."""
    first, *middle, last = (option.strip() for option in options)
    if not _PURPOSE.search(first) or len(_PURPOSE.sub("", last).split()) == 1:
        shorter = _PURPOSE.sub("", last)
        is_name = shorter[:1].isupper() or len(shorter.split()) == len(first.split())
        last = shorter if is_name or _has_subject(shorter) else last
    words = first.split()
    # "Build the app in React or Vue": a name is the rival of a name.
    if last[:1].isupper() and all(word[:1].isupper() for word in last.split()):
        while len(words) > 1 and not all(word[:1].isupper() for word in words):
            words.pop(0)
    topic = [at for at, word in enumerate(words[:-1]) if re.search(r"(?:[은는]|으?로|,)$", word)]
    if not topic and not last.isascii() and len(words) > len(last.split()) > 1:
        topic = [at for at, word in enumerate(words[:-1]) if word.endswith(("을", "를"))][:1]
    words = words[topic[-1] + 1 :] if topic else words
    return [option for option in (" ".join(words), *middle, last) if option]


def _points_outward(question: str, day: date) -> bool:
    """Whether it has a pronoun, and names nothing before it that the pronoun could stand for."""
    if not (pronoun := _PRONOUN.search(question)):
        return False
    before = Course.of("", question[: pronoun.start()], day)
    # In English, the word just before it is its verb.
    words = before.tokens if language_of(question) == "ko" else before.tokens[:-1]
    return not any(before.subjects.get(token.key) == 1 for token in words)


def _naming(question: str, said: str, on_record: Sequence[Course], day: date) -> str:
    """Put into `question` the thing that `said` names best, unless there are none or several.

    `said` itself cannot be shown, since it holds the wish. So the name is the stretch of it that a
    source on record has too.
    """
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
