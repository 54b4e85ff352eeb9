"""What a summary is made from, and what each event gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from typing import Any, Literal

from brain_graph.core import Core
from brain_graph.kinds.linked.questions import added_text
from brain_graph.kinds.timeline import BOOKKEEPING
from brain_graph.language.dates.clock import timestamp
from brain_graph.language.encodings import normalize
from brain_graph.language.languages import Language, say
from brain_graph.language.sentences import clip, one_line
from brain_graph.vault.akashic.events import Event, day_path
from brain_graph.vault.akashic.tool_calls import TOOL_CALLED, changed_paths
from brain_graph.vault.names import digest
from brain_graph.vault.speakers import attributed
from brain_graph.workflows.consolidation.summary import Line, Section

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


def is_intact(before: Sequence[Activity], now: Sequence[Activity]) -> bool:
    """Whether every item is still there. One forgotten while a model worked must not come back."""
    then, remaining = (
        {item.fingerprint for day in days for item in (*day.items, *day.questions)}
        for days in (before, now)
    )
    return then <= remaining


def brief(text: str, tokens: int = LINE_TOKENS) -> str:
    return clip(one_line(text), tokens)


def items_of(event: Event, core: Core) -> list[Item]:
    """One item as a rule, and one for each file that a tool call changed."""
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
        return as_decision(item, title, decision, _text(data, "reasoning"))
    if event.type == "meeting.recorded" and title:
        return replace(item, kind="meeting", text=title)
    if subject == "commitment" and description:
        status = "done" if event.type == "commitment.completed" else _text(data, "status")
        detail = commitment_state(status, _text(data, "due_date"), core.language_for(description))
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
    """A call that worked is counted but not quoted: an agent makes hundreds."""
    if not data.get("failed"):
        return ""
    about = _text(data, "command") or ", ".join(_names(data.get("paths")))
    return f"{_text(data, 'tool')} failed{f': {about}' if about else ''}"


def as_decision(item: Item, title: str, decision: str, reasoning: str) -> Item:
    is_echo = one_line(decision).startswith(title.rstrip(".…"))
    return replace(
        item, kind="decision", title="" if is_echo else title, text=decision, detail=reasoning
    )


def commitment_state(status: str, due: str, language: Language) -> str:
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
