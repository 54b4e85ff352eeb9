"""Reads one of the user's days from the timeline, as the items that its summary is made from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from typing import Any, Literal

from brain_graph.core import Core
from brain_graph.kinds.linked.models import Question
from brain_graph.kinds.linked.questions import added_text
from brain_graph.kinds.meetings import is_transcript
from brain_graph.kinds.noted import NotedRecord
from brain_graph.kinds.timeline import BOOKKEEPING, Stretch, Timeline
from brain_graph.kinds.working import Entry
from brain_graph.language.dates.clock import timestamp
from brain_graph.language.encodings import normalize
from brain_graph.language.languages import Language, say
from brain_graph.language.sentences import clip, one_line
from brain_graph.vault.akashic.conversations import CONVERSATION_LOGGED, thread_path
from brain_graph.vault.akashic.events import Event, day_path
from brain_graph.vault.akashic.tool_calls import TOOL_CALLED, changed_paths
from brain_graph.vault.names import digest
from brain_graph.vault.speakers import attributed
from brain_graph.workflows.consolidation.summary import Line, Period, Section

Kind = Literal[
    "decision", "meeting", "commitment", "task", "file", "message", "note", "context", "other"
]

# The role of a changed note whose `detail` is its new sentences, and of an open question.
OWN_WORDS, QUESTION = "note", "question"

LINE_TOKENS = 120
DECISION_TOKENS = 400

_ORIGINS = ("decision.made", "meeting.recorded", "commitment.created", "memory.written")
_KOREAN_STATUS = {
    "pending": "대기",
    "in_progress": "진행 중",
    "done": "완료",
    "cancelled": "취소",
}


@dataclass(frozen=True)
class Item:
    """One thing that happened. `sources` holds its own id, if any, and that of its event."""

    kind: Kind
    text: str
    sources: tuple[str, ...]
    # In the user's time zone.
    at: datetime
    # The file that holds all of it.
    where: str
    detail: str = ""
    # A decision's title, which may be all that names its subject.
    title: str = ""
    # A note to link to.
    path: str = ""
    people: tuple[str, ...] = ()
    role: str = ""
    # Who said a message, if it has a name or the vault is shared.
    speaker: str = ""
    thread: str = ""
    # Whether its event is the one that made a record, as against changing it.
    is_origin: bool = False
    # Whether a meeting's `detail` is all that was said, and whether it is only a part of its note.
    is_transcript: bool = False
    is_part: bool = False

    @property
    def is_from_user(self) -> bool:
        return self.kind == "message" and self.role == "user"

    @cached_property
    def fingerprint(self) -> str:
        return digest(
            self.kind, self.title, self.text, self.detail, timestamp(self.at), *self.sources
        )

    def quote(self, section: Section, text: str) -> Line:
        text = attributed([self.speaker], brief(text))
        return Line(section=section, text=text, sources=self.sources, day=self.at.date())


@dataclass(frozen=True)
class Gap:
    """A source that should be there and cannot be read."""

    kind: Literal["damaged", "missing"]
    where: str
    # What is wrong with a line, or the id of what is missing.
    name: str


@dataclass(frozen=True)
class Activity:
    """One of the user's days. Some events, such as searches, give no item."""

    day: date
    events: list[Event]
    items: list[Item]
    gaps: list[Gap]
    # The questions that are open as the day ends, whenever they were asked.
    questions: list[Item] = field(default_factory=list)

    @cached_property
    def fingerprint(self) -> str:
        return digest(
            *sorted(event.id for event in self.events),
            *sorted(item.fingerprint for item in (*self.items, *self.questions)),
            *(f"{gap.where}:{gap.name}" for gap in self.gaps),
        )


def items_in(days: Iterable[Activity]) -> list[Item]:
    return [item for day in days for item in day.items]


def is_intact(before: Sequence[Activity], now: Sequence[Activity]) -> bool:
    """Tell whether every item is still there: one forgotten meanwhile must not come back."""
    then, remaining = (
        {item.fingerprint for day in days for item in (*day.items, *day.questions)}
        for days in (before, now)
    )
    return then <= remaining


def brief(text: str, tokens: int = LINE_TOKENS) -> str:
    return clip(one_line(text), tokens)


class ActivityReader:
    """Turns the timeline's events and records into `Activity`, day by day."""

    def __init__(self, core: Core, timeline: Timeline) -> None:
        self._core = core
        self._timeline = timeline
        self.possible_days = timeline.possible_days

    def last_active(self, before: date) -> Activity | None:
        """Read the latest day before `before` that has an item."""
        while day := self._timeline.last_active_day(before):
            if (found := self.day(day)) and found.items:
                return found
            before = day
        return None

    def period(self, period: Period) -> list[Activity]:
        return list(filter(None, map(self.day, period.days)))

    def day(self, day: date, thread_id: str | None = None) -> Activity | None:
        """Read one day; None if not even an event was logged. `thread_id` skips other threads."""
        stretch = self._timeline.between(day, day)
        logged: list[Item | Gap] = [*self._damaged(day)]
        for event in stretch.events:
            if event.type != CONVERSATION_LOGGED or not event.session_id:
                logged += _items_of(event, self._core)
            elif thread_id in (None, event.session_id):
                logged += self._messages(event, event.session_id)
        items = self._with_records([each for each in logged if isinstance(each, Item)], stretch)
        if not (stretch.events or items):
            return None
        # By the instant: on the night that clocks go back, local times repeat.
        items.sort(key=lambda item: item.at.timestamp())
        gaps = [each for each in logged if isinstance(each, Gap)]
        asked = self._timeline.records.open_questions.on(day) if items and thread_id is None else []
        return Activity(day, stretch.events, items, gaps, list(map(self._question_item, asked)))

    def _damaged(self, day: date) -> Iterator[Gap]:
        clock = self._core.clock
        for path in dict.fromkeys(map(day_path, (clock.start_of(day), clock.end_of(day)))):
            for problem in self._core.events.problems_in(path):
                yield Gap("damaged", path, problem.removeprefix(f"{path}: "))

    def _messages(self, event: Event, thread_id: str) -> Iterator[Item | Gap]:
        log = self._core.conversations.log_at(path := thread_path(thread_id))
        ids = event.data.get("message_ids")
        wanted = list(map(str, ids)) if isinstance(ids, list) else []
        found = {message.id: message for message in log.many(wanted)}
        for message_id in wanted:
            if (message := found.get(message_id)) and not message.discarded:
                yield Item(
                    "message",
                    message.content,
                    (message.id, event.id),
                    self._core.clock.local(event.timestamp),
                    path,
                    people=(message.name,) if message.name else (),
                    role=message.role,
                    speaker=message.named_speaker,
                    thread=thread_id,
                )
            elif not message and not log.is_forgotten(message_id):
                yield Gap("missing", path, message_id)

    def _with_records(self, logged: Sequence[Item], stretch: Stretch) -> list[Item]:
        """Put each record of the day in the place of its event's item, or else after them all."""
        joined = list(logged)
        places: dict[object, list[int]] = {}
        for place, item in enumerate(logged):
            if item.is_origin:
                # The plugin's events do not name their record, and are known by their text.
                name = item.sources[0] if len(item.sources) > 1 else (item.kind, item.text)
                places.setdefault(name, []).append(place)
        for own, noted_decisions in self._record_items(stretch):
            if found := places.get(own.sources[0]) or places.get((own.kind, own.text)):
                event = logged[place := found.pop(0)]
                # A commitment's record tells how it stands now, and its event how it began.
                base = event if own.kind == "commitment" else own
                sources = (own.sources[0], event.sources[-1])
                own = joined[place] = replace(base, sources=sources, thread=event.thread)
            else:
                joined.append(own)
            joined += (replace(own, kind="decision", text=t, detail="") for t in noted_decisions)
        return joined

    def _record_items(self, day: Stretch) -> Iterator[tuple[Item, Sequence[str]]]:
        """Yield each record's item, with the decisions in it that have no record of their own."""
        for meeting in (each for each in day.meetings if not each.is_history):
            item = self._item(meeting, meeting.participants)
            item = replace(item, kind="meeting", text=meeting.title, detail=meeting.notes)
            item = replace(item, is_transcript=is_transcript(meeting))
            yield replace(item, is_part=bool(meeting.is_part)), meeting.noted_decisions
        for decision in (each for each in day.decisions if not each.is_history):
            item = self._item(decision, decision.participants)
            yield _as_decision(item, decision.title, decision.decision, decision.reasoning), ()
        done = {owed.id for owed in day.completed if owed.from_note}
        for owed in day.promised:
            language = self._core.language_for(owed.description)
            due = _commitment_state("done" * (owed.id in done), owed.due_date or "", language)
            item = self._item(owed, [owed.assigned_to])
            yield replace(item, kind="commitment", text=owed.description, detail=due), ()
        yield from ((self._question_item(q), ()) for q in day.questions if not q.is_history)
        yield from ((self._entry_item(entry), ()) for entry in day.entries)

    def _item(self, record: NotedRecord, people: Sequence[str] = ()) -> Item:
        log = self._timeline.records.folder_of(record).log
        return Item(
            "other",
            "",
            (record.id,),
            self._core.clock.local(record.at),
            log.from_notes.path if isinstance(record, Question) else log.path,
            path=record.vault_path or "",
            people=tuple(filter(None, people)),
        )

    def _question_item(self, asked: Question) -> Item:
        item, speaker = self._item(asked), asked.speaker or ""
        return replace(item, kind="note", text=asked.question, role=QUESTION, speaker=speaker)

    def _entry_item(self, entry: Entry) -> Item:
        context = entry.context_summary
        return Item(
            "context" if context else "decision" if entry.type == "decision" else "note",
            context or entry.content,
            (entry.id,),
            self._core.clock.local(entry.timestamp),
            self._timeline.working.path_of(entry),
            detail=entry.reasoning or "",
            thread=entry.thread_id,
        )


def _items_of(event: Event, core: Core) -> list[Item]:
    """Make an event's items: one as a rule, and one for each file that a tool call changed."""
    if not (item := item_of(event, core)):
        return []
    if event.type != TOOL_CALLED:
        return [item]
    how = _text(event.data, "tool")
    files = [replace(item, kind="file", text=path, detail=how) for path in changed_paths(event)]
    return files or [replace(item, text=_failed_call(event.data))]


def item_of(event: Event, core: Core) -> Item | None:
    """Make the item of an event of any type, or None for bookkeeping and excluded files."""
    data = event.data
    path = _text(data, "path")
    if event.type.startswith(BOOKKEEPING) or (path and core.vault.is_hidden(path)):
        return None
    title, description = _text(data, "title"), _text(data, "description")
    item = Item(
        "other",
        " — ".join(filter(None, (title, description))),
        sources=tuple(filter(None, (_text(data, "record_id"), event.id))),
        at=core.clock.local(event.timestamp),
        where=day_path(event.timestamp),
        path=_text(data, "vault_path"),
        people=_names(data.get("participants")),
        thread=event.session_id or "",
        is_origin=event.type in _ORIGINS,
    )
    subject = event.type.partition(".")[0]
    if event.type == "decision.made" and (decision := _text(data, "decision") or title):
        return _as_decision(item, title, decision, _text(data, "reasoning"))
    if event.type == "meeting.recorded" and title:
        return replace(item, kind="meeting", text=title)
    if subject == "commitment" and description:
        status = "done" if event.type == "commitment.completed" else _text(data, "status")
        detail = _commitment_state(status, _text(data, "due_date"), core.language_for(description))
        people = _names(data.get("assigned_to"))
        return replace(item, kind="commitment", text=description, detail=detail, people=people)
    if event.type == "task.belief_updated":
        # Counted but not quoted: changed fields would bury the task's progress.
        return replace(item, text="")
    if subject == "task" and (task_id := _text(data, "task_id")):
        return replace(item, kind="task", text=task_id, detail=description or event.type)
    if subject == "file" and path:
        link = "" if event.type == "file.deleted" else path
        added = added_text(event)
        detail = _text(data, "diff_summary") if added is None else added
        role = "" if added is None else OWN_WORDS
        return replace(item, kind="file", text=path, detail=detail, path=link, role=role)
    if event.type == "memory.written":
        return replace(item, kind="note", text=_text(data, "content_snippet"))
    if subject == "person":
        return replace(item, text="", people=_names(title))
    return item


def _failed_call(data: Mapping[str, Any]) -> str:
    """Describe a call that failed. One that worked is only counted: an agent makes hundreds."""
    if not data.get("failed"):
        return ""
    about = _text(data, "command") or ", ".join(_names(data.get("paths")))
    return f"{_text(data, 'tool')} failed{f': {about}' if about else ''}"


def _as_decision(item: Item, title: str, decision: str, reasoning: str) -> Item:
    is_echo = one_line(decision).startswith(title.rstrip(".…"))
    return replace(
        item, kind="decision", title="" if is_echo else title, text=decision, detail=reasoning
    )


def _commitment_state(status: str, due: str, language: Language) -> str:
    state = say(language, status.replace("_", " "), _KOREAN_STATUS.get(status, status))
    if status in ("done", "cancelled") or not due:
        return state
    return ", ".join(filter(None, (state, say(language, f"due {due}", f"기한 {due}"))))


def _text(data: Mapping[str, Any], key: str) -> str:
    value = data.get(key)
    return normalize(str(value)).strip() if isinstance(value, str | int) else ""


def _names(value: object) -> tuple[str, ...]:
    names = value if isinstance(value, list) else [value]
    return tuple(name for name in names if isinstance(name, str) and name)
