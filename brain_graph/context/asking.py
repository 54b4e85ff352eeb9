"""Reads what a turn asks: the words to recall by, and how much of the past it needs."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from brain_graph.language.sentences import clip, estimate_tokens, prose_lines, sentences
from brain_graph.language.topics import subject_keys
from brain_graph.search.ranking.query import asks_what_the_assistant_said

# A longer turn is mostly a paste.
_TYPED_TOKENS = 120
_ASK_TOKENS, _PASTE_TOKENS = 60, 400
_FEW_SUBJECTS = 3
_MAX_CHAIN = 3

_CONTINUES = re.compile(
    r"(?i)^\W*(?:(?:ok|okay|hm+|no|yes)\W+)?(?:and|or|but|also|then|what about|how about|same)\b"
    r"|\b(?:else|instead|another|other ones?|more|too)\b|\b(?:it|that|this|there|those|these"
    r"|ones?)\b"
    r"|^\W*(?:그럼|그러면|그리고|아니면|또|근데)\s|말고|다른|그[거건게걸]|거기|[은는]요?\?$"
)
_NAMES_NOBODY = re.compile(r"(?i)\b(?:s?he|her|hi[ms]|they|them|their)\b|걔|그분|그 ?사람|그녀")
_OPENS_A_QUESTION = re.compile(r"(?i)[?？]|^\W*(?:and|or|what|how|why|where|when|who|which)\b")

_OVER_TIME = re.compile(
    r"(?i)\b(?:in (?:what|which|\w+ological) order|in order(?! to| for)|order (?:in which|of)"
    r"|sequence of|chronolog\w+|(?:a|the) (?:timeline|history|story) of|over time"
    r"|evol(?:ved?|ution)"
    r"|summar(?:y|i[sz]e)|sum up|recap|overview of|(?:walk|take) me through|catch me up)\b"
    r"|\bhow (?:did|has|have)\b(?=.*\b(?:go|gone|going|went|progress|develop|change|unfold"
    r"|(?:turn|play|work)(?:ed)? out)(?:e?d)?\b)"
    r"|\S*(?:순서|요약|경과|타임라인|변천|시간순)\S*|정리해\S*|그동안"
    r"|어떻게 (?:됐|되어|돼 ?[왔가]|진행|변[해했]|바[뀌꿔]|달라|흘러)\S*"
)
# What is to be summed up is in the turn itself, or just before it.
_OF_A_GIVEN_TEXT = re.compile(
    r"(?i)\b(?:summar\w+|sum up|recap|overview)(?: of)?(?::| (?:it|the (?:following|above|attached)"
    r"|th(?:is|at|ese)(?! (?:week|month|quarter|year)))\b)"
    r"|(?:이거|이 글|아래|다음)\S* .*(?:요약|정리)"
)
# These speak of the asking, and not of its subject.
_OF_THE_ASKING = re.compile(
    r"(?i)\b(?:(?:can|could) you|give me|list|br(?:ought|ing) up|mention\w*|different|aspects?"
    r"|comprehensive|detailed|brief|including|throughout|across|(?:our )?(?:conversation|discussion"
    r"|chat|session)s?|(?:develop|progress|chang)ed)\b|(?:대화|얘기|이야기|말[한했]|알려)\S*"
)
_OWN_AFFAIRS = re.compile(
    r"(?i)\b(?:i|my|mine|our|we|remind|remember|recall|did|was|were)\b"
    r"|(?<![가-힣])(?:내|제|내가|제가|나는|저는|나의|우리|저희)(?![가-힣])|기억"
    r"|[었았했였랬](?:지|죠|더라|나|는지|던|어)"
)
_ADVICE = re.compile(r"(?i)\b(?:recommend\w*|suggest\w*|advice|should i|for me)\b|추천")
_ASKS = re.compile(
    r"(?i)[?？]|^\W*(?:what|when|where|who|which|how|why|remind|recommend|suggest|list|tell me)\b"
    r"|(?:더라|[었았했였랬뭐]지|알려 ?(?:줘|주세요)|추천해 ?(?:줘|주세요))\W*$"
)


def cues(query: str, earlier: Sequence[tuple[str, str]]) -> list[str]:
    """The texts to search for, the most telling first. `earlier` are roles and texts."""
    ask, *paste = _parts(query)
    chain = [ask]
    for text in (text for role, text in reversed(earlier) if role == "user"):
        if len(chain) > _MAX_CHAIN or not _leans_back(chain[0]):
            break
        chain.insert(0, _parts(text)[0])
    return list(dict.fromkeys(cue for cue in (" ".join(chain), ask, *paste) if cue.strip()))


def _parts(text: str) -> list[str]:
    """What was asked, and then what was pasted with it. People ask above a paste, or below."""
    if estimate_tokens(text) <= _TYPED_TOKENS:
        return [text.strip()]
    lines = prose_lines(text[:4000] + "\n" + text[4000:][-2000:]) or [""]
    first, last = sentences(lines[0])[:2], sentences(lines[-1])[-1:]
    asked = [*first, *(s for s in last if _OPENS_A_QUESTION.search(s) and s not in first)]
    return [" ".join(clip(s, _ASK_TOKENS) for s in asked), clip(text, _PASTE_TOKENS)]


def _leans_back(ask: str) -> bool:
    """Thanks lean back too, but ask for nothing."""
    subjects = len(subject_keys(ask))
    if not subjects:
        return bool(_OPENS_A_QUESTION.search(ask)) and bool(
            _CONTINUES.search(ask) or len(ask.split()) < 4
        )
    return bool(_NAMES_NOBODY.search(ask) or (subjects <= _FEW_SUBJECTS and _CONTINUES.search(ask)))


class Need(Enum):
    """How much of the past a turn needs."""

    LITTLE = auto()
    # A question about the user's own affairs, or a request for what suits them.
    MUCH = auto()
    TIMELINE = auto()


def need_of_turn(cue: str) -> Need:
    is_over_time = _OVER_TIME.search(cue) and not _OF_A_GIVEN_TEXT.search(cue)
    if is_over_time and subject_keys(timeline_subject(cue)):
        return Need.TIMELINE
    is_about_us = _OWN_AFFAIRS.search(cue) or asks_what_the_assistant_said(cue)
    return Need.MUCH if (is_about_us and asks(cue)) or asks_for_advice(cue) else Need.LITTLE


def asks_for_advice(cue: str) -> bool:
    return bool(_ADVICE.search(cue)) and asks(cue)


def asks(cue: str) -> bool:
    return bool(_ASKS.search(cue))


def timeline_subject(cue: str) -> str:
    """The words of a request for a timeline that say what it is to be about."""
    asking = " ".join(filter(_OVER_TIME.search, sentences(cue)))
    subjects = (_OF_THE_ASKING.sub(" ", _OVER_TIME.sub(" ", text)) for text in (asking, cue))
    return " ".join(next(filter(subject_keys, subjects), "").split())
