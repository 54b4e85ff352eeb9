"""Finds the commitments that a user words explicitly, such as "remind me to …"."""

from datetime import date
from functools import lru_cache
from typing import NamedTuple

from brain_graph.language.dates.mentions import find_dates
from brain_graph.language.patterns import pattern
from brain_graph.language.topics import content_words

# For asking whether a text names a day, whichever that is.
ANY_DAY = date(2000, 1, 1)
# An agenda goes through every remark in order, so a cache that holds fewer never hits.
REMARKS_KEPT = 100_000
_LONGEST = 300
_REMIND = r"\b(?:remind me|set a reminder|don't let me forget)\b(?! (?:wh|how|again|if\b))"
# These need no date.
_REMINDER = pattern(
    rf"{_REMIND}(?! of | about )[^.?!]{{0,40}}?\bto \w|^(?:to-?do|reminder|note to self): "
    r"|\b(?:add|put) .{3,80} (?:to|on) my (?:to-?do|task)s?\b|(?:잊지|까먹지) 않게.*줘"
    r"|\S+ \S+ \S*리마인드 ?(?:좀 )?(?:해|부탁)|^할 ?일(?: 추가)?: |할 ?일(?: 목록)?에 .*(?:추가"
    r"|넣어)"
)
# These need a day.
_DUTY = pattern(
    r"(?:\b(?:i|we)(?:'ve)? (?:(?:really|still|also|just|have) )*(?:need to|have to|got to|gotta"
    r"|must)|(?:^|, )(?:need to|have to|gotta)) (?!(?:know|understand|say|admit|be|have been)\b)\w"
    rf"|\bi promised\b|{_REMIND}|(?:라고|하게|하기) (?:좀 )?알려 ?(?:줘|주세요)"
    r"|[가-힣](?<!이)야 ?(?:해|돼|함|됨|[한된]다|[합됩]니다|[하되]는데|[하되]거든|겠|지\W*$)"
)
# These need a day that is worded as a deadline.
_PROMISE = pattern(
    r"(?:\b(?:i'll|i will|we will)|\btold \w+ (?:that )?i(?:'d| would)) "
    r"(?!(?:be|not|never|probably|maybe|try|see|know|have (?:been|\w+ed))\b)\w|까지.*[할낼줄릴]게"
)
_NOT_MEANT = pattern(
    r"\b(?:if|unless|maybe|whether|used to|thought|no need|(?:don't|do not|never) (?:remind|need)"
    r"|you (?:didn't|forgot to)|(?:do|did|should|would|will) (?:i|we))\b|[으하되다라려]면 "
    r"|^(?:\S+ )?\S+(?<![내제])(?:가|님이|께서) .*까지"
)
# These are listed when the user asks what is left, and never recorded.
_INTENDS = pattern(
    r"\bi (?:\w+ly )?(?:should|ought to) (?!(?:be|have|say|mention|know)\b)\w|\btold \w+ (?:that )?"
    r"i(?:'d|'ll| would)\b|\bi (?:still )?owe\b|\bi(?:'ll| will) (?=\w+ (?-i:[A-Z][a-z]))"
    r"|\bi (?:(?!usual|normal|general|typical|rare|hard)\w+ly |also |still |do )+(?:need|have) to"
    r" (?!(?:know|understand|say|admit|be)\b)\w|기로 (?:약속)?[했함]|약속했"
)
_OF_THE_CHAT = pattern(r"\byour? help|\bhelp me|\bto \w+ (?:it|this|that|them)\b(?! \w+ \w)")
# In "by EOD Thursday", the day is Thursday.
_HOUR = pattern(
    r"\b(?:eod|cob|end of (?:the )?day|noon|\d\d?(?::\d\d)? ?[ap]m) (?:on )?(?=\w+day|tom)"
)


class Promise(NamedTuple):
    text: str
    due: date | None


# A thread is read again from its start after each new message.
@lru_cache(maxsize=4096)
def promise_in(sentence: str, said_on: date) -> Promise | None:
    """The commitment in one of the user's own sentences, with its date read against `said_on`."""
    text = _HOUR.sub("", sentence) if len(sentence) <= _LONGEST else ""
    reminder, duty = _REMINDER.search(text), _DUTY.search(text)
    cue = reminder or duty or _PROMISE.search(text)
    if not cue or _NOT_MEANT.search(text[: cue.end()]) or not content_words(text):
        return None
    days = days_after("by|before|due|deadline is|no later than", text, said_on)
    named = [d for d in find_dates(text, said_on, prefer="future") if d.last >= said_on]
    if reminder:
        # "Remind me on the 30th to pay by the 5th" is for the 30th.
        days = [d.last for d in named if cue.start() < d.start < cue.end()] or days
        return Promise(sentence, next(iter(days or [d.last for d in named]), None))
    # "I need to write this today" is the task at hand.
    days = days or [d.last for d in named if duty and d.first == d.last > said_on]
    is_asked = text.endswith("?") and not {",", "데"} & {*text[cue.end() - 2 :]}
    return Promise(sentence, days[0]) if days and not is_asked else None


@lru_cache(maxsize=REMARKS_KEPT)
def duty_in(sentence: str) -> str | None:
    """The words for what the user has to do, with a day or without. It is too unsure to record."""
    cue = _REMINDER.search(sentence) or _DUTY.search(sentence) or _INTENDS.search(sentence)
    cue = cue or (_PROMISE.search(sentence) if promise_in(sentence, ANY_DAY) else None)
    if not cue or _NOT_MEANT.search(sentence[: cue.end()]):
        return None
    if not _REMINDER.search(sentence) and _OF_THE_CHAT.search(sentence):
        return None
    # Korean has its verb last, and "add … to my list" its object in the middle.
    if not cue[0].isascii() or not cue[0][-2:-1].isspace():
        return sentence
    return sentence[cue.end() - 1 :].split(", ")[0]


def days_after(words: str, text: str, said_on: date) -> list[date]:
    """The coming days that `text` names after one of `words`, a pattern, or before 까지."""
    before, within = pattern(rf"\b(?:{words}) (?:the )?$"), pattern(rf"\d.* (?:{words}) ")
    return [
        found.last
        for found in find_dates(text, said_on, prefer="future")
        if found.last >= said_on
        and (
            before.search(text[: found.start])
            or within.search(text[found.start : found.end])
            or "까지" in text[found.end - 2 : found.end + 3]
        )
    ]
