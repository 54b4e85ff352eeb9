"""Judges a recalled message by its conversation: is it in doubt, or only a passing remark?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import takewhile

from brain_graph.kinds.facts.facts import Fact
from brain_graph.kinds.facts.fallback.voice import is_borrowed
from brain_graph.kinds.facts.view import View
from brain_graph.language.headers import Boilerplate, without_headers
from brain_graph.language.topics import content_words, keys_of, share_held, subject_keys
from brain_graph.vault.akashic.messages import Message

_SITTING = timedelta(hours=12)
_DISPUTES = re.compile(
    r"(?i)^\W*(?:no+|nope)\W+(?:that|this|it|i|you|my|not)\b|^\W*(?:wrong|incorrect)\b"
    r"|\b(?:that|this|you)(?:['’]?s| is|['’]re| are) (?:wrong|incorrect|false|not (?:right|true))"
    r"|\bi never said\b|^\W*(?:아니야|아닌데|아니라고)|틀렸|그런 (?:말 한 )?적 없"
)

_BRIEF_WORDS, _BRIEF_SUBJECTS = 6, 3
_NUMBER_OR_NAME = re.compile(r"\d|[a-z] [A-Z][a-z]")
_LOOK_BACK, _READ_CHARS = 4, 4000


@dataclass(frozen=True)
class Caveat:
    """What a prompt must add to a recalled message, so that it does not mislead."""

    # The later statements on its subject.
    later: Sequence[Fact] = ()
    successor_id: str | None = None
    doubt: str = ""
    # Whether the user has deleted what it says from the profile.
    is_withdrawn: bool = False

    @property
    def mark(self) -> str:
        words = f"superseded by [{self.successor_id}]" if self.successor_id else self.doubt
        return words and f" ({words})"


def caveat_for(
    excerpt: str,
    message: Message,
    thread: Sequence[Message],
    view: View,
    boilerplate: Boilerplate,
    *,
    is_central: bool,
) -> Caveat:
    """Find what puts an excerpt of `message` in doubt: a later statement, a dispute, a role."""
    place = next((n for n, other in enumerate(thread) if other.id == message.id), len(thread))
    told = [m for m in thread[: place + 1] if m.role == "user" and message.at - m.at < _SITTING]
    # A reply echoes the message that it answers.
    if told and (ended := view.ended(excerpt, told[-1].id, message.thread_id)):
        if ended.has_lapsed:
            return Caveat(doubt=f"ended {ended.until}")
        newer = view.successor(ended)
        return Caveat([newer], newer.id) if newer else Caveat(is_withdrawn=True)
    if message.role != "user" or not told:
        answers = (m.content[:200] for m in thread[place + 1 : place + 2] if m.role == "user")
        is_disputed = any(map(_DISPUTES.search, answers))
        return Caveat(doubt="the user said that this was wrong" * is_disputed)
    # A gateway's header makes a message look like a pasted chat.
    is_framed = boilerplate.strip(message.content) != message.content
    texts = [boilerplate.strip(m.content) if is_framed else m.content for m in told]
    bare = without_headers(texts)
    # An excerpt may run a header into the first sentence, so then the whole message is judged.
    if is_borrowed(excerpt if bare[-1] == texts[-1] else bare[-1], bare):
        return Caveat(doubt="role-play, a draft or a quotation")
    return Caveat(_later(excerpt, message, view, is_central))


def _later(excerpt: str, message: Message, view: View, is_central: bool) -> list[Fact]:
    own = [e for e in view.entries if e.fact.rests_on(message.id, message.thread_id)]
    if stated := [entry for entry in own if share_held(entry.fact.text, excerpt) > 0.5]:
        later = [new for entry in stated for new in view.later(entry, is_central=is_central)]
    else:
        newer = sum(entry.fact.at > message.at for entry in view.entries)
        later = view.updates(excerpt, None, newer) if newer else []
    return [entry.fact for entry in later if entry not in own]


def is_passing_remark(message: Message, thread: Sequence[Message]) -> bool:
    """Whether a message is a few words that stand apart from their conversation."""
    return is_brief(message.content) and stands_apart(message, thread)


def is_brief(text: str) -> bool:
    return len(text.split()) <= _BRIEF_WORDS and len(content_words(text)) <= _BRIEF_SUBJECTS


def stands_apart(message: Message, thread: Sequence[Message]) -> bool:
    """Whether a message has no number, no name and no tie to the messages just before it."""
    text, before = message.content[:_READ_CHARS], said_before(message, thread)[-_LOOK_BACK:]
    is_tied = any(subject_keys(text) & keys_of(other.content[:_READ_CHARS]) for other in before)
    return bool(before) and not (is_tied or _NUMBER_OR_NAME.search(text))


def said_before(message: Message, thread: Sequence[Message]) -> list[Message]:
    return list(takewhile(lambda other: other.id != message.id, thread))
