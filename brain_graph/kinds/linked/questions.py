"""The questions that are open on a day: marked as such earlier, and not settled since."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache

from brain_graph.core import Core
from brain_graph.kinds.folder import RecordFolder
from brain_graph.kinds.linked.models import Decision, Meeting, Question
from brain_graph.language.sentences import sentences
from brain_graph.language.topics import content_words
from brain_graph.vault.akashic.events import Event, day_path
from brain_graph.vault.projection import Lookup

# One that nobody has answered in this long is no longer on anyone's mind.
_CARRIED = timedelta(days=90)
# Only a note can be edited to take a question back, so one that was said is let go sooner.
_CARRIED_IF_SAID = timedelta(days=30)
_MARKED = re.compile(
    r"\bopen question(?: is| remains)? ?[:—–-]+ *(?P<asked>\S.*)"
    r"|(?:미결|미해결|남은|열린) ?(?:사항|질문)? ?[:：] *(?P<korean>\S.*)",
    re.IGNORECASE,
)
_SETTLING = re.compile(
    r"\b(?:decided|decision:|agreed|settled|resolved|answer(?:ed)?:)"
    r"|(?:결정|확정|합의|해결)(?:했|함|됐|됨|되었|:)|기로 ?(?:했|함|결정)|답변?:",
    re.IGNORECASE,
)
_NOT_YET = re.compile(
    r"(?i)(?:\bnot|n['’]t|\bnever|\bto be)(?: \w+){0,2} (?:decided|agreed|settled|resolved)|[?？]"
)
_SHARED = 0.6


@dataclass(frozen=True)
class _Said:
    questions: list[Question]
    # When something was said to be decided, and the words of that sentence.
    rulings: list[tuple[datetime, set[str]]]


class OpenQuestions:
    def __init__(
        self,
        core: Core,
        noted: RecordFolder[Question],
        meetings: RecordFolder[Meeting],
        decisions: RecordFolder[Decision],
    ) -> None:
        self._core = core
        self._noted = noted
        self._meetings = meetings
        self._decided_on = Lookup(decisions.log, lambda decision: [day_path(decision.at)])
        self._said_in = lru_cache(maxsize=256)(self._read_events)

    def on(self, day: date) -> list[Question]:
        """Those still open when `day` ends, the oldest first. `brain_get` resolves each id."""
        end = self._core.clock.end_of(day)
        said = (
            q for path in _logs(end - _CARRIED_IF_SAID, end) for q in self._said(path).questions
        )
        asked = sorted(
            (q for q in (*self._in_notes(end), *said) if q.at <= end), key=lambda q: q.at
        )
        first = {frozenset(_words(q.question)) or q.id: q for q in reversed(asked)}
        rulings = list(self._rulings(asked[0].at, end)) if asked else []
        return [q for q in reversed(first.values()) if not _is_settled(q, rulings)]

    def _in_notes(self, end: datetime) -> Iterator[Question]:
        if not self._core.settings.notes.questions:
            return
        for question in self._noted.log.from_notes.all():
            # On the days before its note settled it, it was open.
            stood = not question.withdrawn or (question.settled_at or end) > end
            is_visible = not self._core.vault.is_hidden(question.vault_path or "")
            if stood and is_visible and end - question.at < _CARRIED:
                yield question

    def _rulings(self, start: datetime, end: datetime) -> Iterator[tuple[datetime, set[str]]]:
        paths = _logs(start, end)
        decided = (d for d in self._decided_on.find(*paths) if d.status != "proposed")
        rulings = [(decision.at, _words(decision.headline)) for decision in decided]
        rulings += (ruling for path in paths for ruling in self._said(path).rulings)
        return (ruling for ruling in rulings if ruling[0] <= end)

    def _said(self, path: str) -> _Said:
        version = self._core.vault.version(path)
        return self._said_in(path, version) if version else _Said([], [])

    def _read_events(self, path: str, version: str) -> _Said:
        """`version` keeps a log that has changed from being answered out of the cache."""
        said = _Said([], [])
        for event in self._core.events.in_file(path):
            for source, text, speaker in self._texts_of(event):
                for sentence in (
                    sentences(text) if _MARKED.search(text) or _SETTLING.search(text) else ()
                ):
                    if (marked := _MARKED.search(sentence)) and source:
                        words = marked["asked"] or marked["korean"]
                        said.questions.append(
                            Question(
                                id=source, asked_at=event.timestamp, question=words, speaker=speaker
                            )
                        )
                    elif _SETTLING.search(sentence) and not _NOT_YET.search(sentence):
                        said.rulings.append((event.timestamp, _words(sentence)))
        return said

    def _texts_of(self, event: Event) -> Iterator[tuple[str, str, str | None]]:
        """The user's words, with id and speaker. A note's have no id: its questions are records."""
        for message in self._core.conversations.of_event(event):
            if message.role == "user":
                yield message.id, message.content, message.name
        record_id = str(event.data.get("record_id", ""))
        if event.type == "memory.written":
            yield record_id, str(event.data.get("content_snippet", "")), None
        elif event.type == "meeting.recorded" and (meeting := self._meetings.log.get(record_id)):
            yield record_id, meeting.notes, None
        elif added := added_text(event):
            yield "", added, None


def added_text(event: Event) -> str | None:
    """The new sentences of an edited note. None for any other event."""
    metadata = event.data.get("metadata")
    added = metadata.get("new_text") if isinstance(metadata, dict) else None
    return added if isinstance(added, str) else None


def _logs(start: datetime, end: datetime) -> list[str]:
    days = range(-1, (end - start).days + 2)
    return [day_path(start + timedelta(days=number)) for number in days]


def _words(text: str) -> set[str]:
    return {word.key for word in content_words(text)}


def _is_settled(question: Question, rulings: list[tuple[datetime, set[str]]]) -> bool:
    """By something decided later that has most of its words. What raised it does not count."""
    words = _words(question.question)
    return any(
        at > question.at and len(words & ruled) >= max(_SHARED * len(words), min(2, len(words)), 1)
        for at, ruled in rulings
    )
