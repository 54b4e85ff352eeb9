"""Restates a question neutrally and finds its options, in an order that the asker cannot set."""

import re
from collections.abc import Sequence

from brain_graph.debate.preference import split_background, split_question, wished_for
from brain_graph.debate.relevance import Proposal
from brain_graph.debate.shapes import MAX_OPTIONS, NO, YES, Frame
from brain_graph.debate.stance import read_act
from brain_graph.debate.words import WEAK
from brain_graph.text.korean import split_word
from brain_graph.text.language import Language
from brain_graph.text.length import clip, one_line
from brain_graph.text.terms import fold

_YES_AND_NO = ({YES, NO}, {"예", "아니오"}, {"예", "아니요"}, {"네", "아니요"}, {"찬성", "반대"})
_OR_NOT = re.compile(r",?\s+or not\b|,?\s+(?:아니면 )?말까요?|\s+말지", re.IGNORECASE)
_OPENING = re.compile(
    r"^(?:(?:should|shall|do|would|can) (?:we|i)|is it better to|whether to) "
    r"(?:(?:use|choose|pick|adopt|go with|go for|prefer) )?(?:between )?",
    re.IGNORECASE,
)
_OR_SO = re.compile(r"\bor (?:more|less|fewer|so|higher|lower)\W*$|\bor so\b", re.IGNORECASE)
_OR = re.compile(
    r",?\s+(?:or|vs\.?|versus|아니면|또는|혹은)\s+(?:should (?:we|i) )?", re.IGNORECASE
)
_BETWEEN = re.compile(r"(\bbetween .+?) and ", re.IGNORECASE)
_PURPOSE = re.compile(r"\s+(?:for|as|in|on|at|this|next|when|to)\s.*$", re.IGNORECASE)
_KOREAN_AMONG = re.compile(r"^(?P<listed>.+?)\s+(?:둘 )?(?:중에서|중에|중|가운데)\s")
_KOREAN_AND = re.compile(r"(?:이랑|랑|와|과|하고)\s+|,\s*")
_KOREAN_TWICE = re.compile(r"(?<=까),?\s+(?=.+까요?$)|(?<=까요),?\s+(?=.+까요?$)")
_KOREAN_PARTICLE = re.compile(r"(?<=[A-Za-z0-9])(?:으?로|[을를이가은는])$")
_POINTS_BACK = re.compile(
    r"\b(?:it|this|that|ahead|proceed|think|we|I)\?$"
    r"|^(?:[이그](?:거|걸|것을|대로) )?(?:[가-힣]+ )?[가-힣]+\?$"
)
_BACKGROUND_TOKENS = 600


def frame_question(text: str, options: Sequence[str], context: str, language: Language) -> Frame:
    parts = split_question(text)
    background, wishes = split_background(clip(context, 10 * _BACKGROUND_TOKENS))
    question = _OR_NOT.sub("", parts.question)
    preference = " ".join(filter(None, [parts.preference, wishes]))
    background = clip(one_line(f"{parts.background} {background}"), _BACKGROUND_TOKENS)
    if not options and _POINTS_BACK.search(question) and not _has_subject(question):
        about = next(filter(_has_subject, [wished_for(preference), clip(background, 40)]), "")
        question = f"{question[:-1]} ({about})?" if about else question
    return reframed(
        Frame(
            question=question,
            options=[],
            background=background,
            preference=preference,
            language=language,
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
    return {**frame, "question": question, "options": ordered}


def sides_of(frame: Frame) -> list[str]:
    return frame["options"] or [YES, NO]


def proposals_of(frame: Frame) -> list[Proposal]:
    """What the evidence is held against: the question itself, or each of its options."""
    if not frame["options"]:
        text = _OPENING.sub("", frame["question"]).rstrip("?")
        return [Proposal(YES, text, read_act(text))]
    acts = {option: read_act(option) for option in frame["options"]}
    common = set.intersection(*(set(act.subjects) for act in acts.values()))
    setting = frame["question"]
    for option in acts:
        setting = re.sub(re.escape(option), " ", setting, flags=re.IGNORECASE)
    setting = one_line(_OR.sub(" ", _OPENING.sub("", setting))).rstrip("?")
    proposals = []
    for option, act in acts.items():
        # "Raise" and "lower" name no subject of their own, and take the question's.
        if not act.subjects:
            act = read_act(f"{option} {setting}")
        own = act.telling - common
        is_one_axis = not own and any(other.denied != act.denied for other in acts.values())
        marks = own or (set() if is_one_axis else set(act.subjects) - common)
        proposals.append(Proposal(option, f"{option} {setting}".strip(), act, frozenset(marks)))
    return proposals


def _has_subject(text: str) -> bool:
    return any(weight > WEAK for weight in read_act(text).subjects.values())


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
    if not words or read_act(verb).subjects or read_act(verb).moves or read_act(verb).keeps:
        return part
    if read_act(f"x1 {verb}").denied:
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
        last = shorter if is_name or read_act(shorter).subjects else last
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
