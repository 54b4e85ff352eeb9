"""Meetings: one call records the meeting, its people, its decisions and its commitments."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, ValidationInfo, field_validator

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError, describe_invalid
from brain_graph.kinds.calls import DateLike, Page, Saved, between, moment_of, newest
from brain_graph.kinds.commitments.commitments import Commitments
from brain_graph.kinds.decisions.decisions import Decisions, title_for
from brain_graph.kinds.folder import RecordFolder
from brain_graph.kinds.kind import Provenance
from brain_graph.kinds.linked.models import Commitment, Decision, Meeting
from brain_graph.kinds.noted import content_id
from brain_graph.kinds.people.names import name_key
from brain_graph.kinds.people.people import Introductions, People
from brain_graph.language.fields import listed
from brain_graph.language.languages import say
from brain_graph.language.sentences import one_line
from brain_graph.limits import check_limits, require_text
from brain_graph.vault import layout
from brain_graph.vault.notes import markdown
from brain_graph.vault.notes.edits import append_to_section
from brain_graph.vault.notes.parsing import wikilink
from brain_graph.vault.projection import Lookup


class ActionItem(BaseModel):
    task: str = Field(pattern=r"\S")
    assignee: str
    due_date: str | None = Field(None, description="As said: 'next Friday'")

    @field_validator("assignee", "due_date", mode="before")
    @classmethod
    def _as_text(cls, value: object, field: ValidationInfo) -> str | None:
        """Convert a null, a number or a date to text, so that it fails no meeting."""
        if value is None:
            return "" if field.field_name == "assignee" else None
        return str(value)


_ACTION_ITEMS = TypeAdapter(list[ActionItem])
_DECIDED, _OWED = ("Decisions", "결정 사항"), ("Action Items", "할 일")


class Meetings:
    """Keeps meetings, with their people, decisions and action items. This is `brain.meetings`.

    Example:
        >>> deck = {"task": "Send the deck", "assignee": "Ana", "due_date": "Friday"}
        >>> _ = brain.meetings.log("Board", ["Ana"], "We met.", action_items=[deck])
        >>> brain.meetings.history(person="Ana").total, brain.commitments.all()[0].description
        (1, 'Send the deck')
    """

    def __init__(
        self,
        core: Core,
        people: People,
        decisions: Decisions,
        commitments: Commitments,
        on_change: Callable[[], None],
    ) -> None:
        self.folder = RecordFolder(core, layout.MEETINGS, Meeting)
        self.by_person = Lookup(
            self.folder.log, lambda meeting: map(name_key, meeting.participants)
        )
        self._core = core
        self._people = people
        self._decisions = decisions
        self._commitments = commitments
        self._on_change = on_change

    def get(self, meeting_id: str) -> Meeting:
        """Return one meeting, or raise NotFoundError."""
        return self.folder.require(meeting_id)

    def all(self) -> list[Meeting]:
        """List every meeting."""
        return self.folder.log.all()

    def log(
        self,
        title: str,
        participants: Sequence[str],
        notes: str,
        *,
        decisions: Sequence[str] = (),
        action_items: Sequence[ActionItem | Mapping[str, Any]] = (),
        date: DateLike | None = None,
        thread_id: str | None = None,
    ) -> Saved[Meeting]:
        """Record a meeting, whole or not at all. The same call twice stores it once.

        Args:
            participants: Their names. Anyone new gets a record.
            notes: What was said.
            decisions: Each becomes a decision.
            action_items: Each has a `task`, an `assignee` and perhaps a `due_date`, and becomes
                a commitment.
            date: When it was held; by default now.
            thread_id: The conversation in which it was logged.
        """
        check_limits([participants, notes, decisions, action_items], "meeting")
        participants, decisions = listed(participants), listed(decisions)
        title = one_line(require_text(title, "title"))
        at = moment_of(date, self._core.clock)
        items = _read_items(action_items)
        decided = list(dict.fromkeys(text.strip() for text in decisions if text.strip()))
        who = sorted({name_key(name) for name in participants})
        meeting_id = content_id("mtg", title, at.date(), who, notes.strip(), decided, items)
        with self._core.vault.transaction():
            if stored := self.folder.log.get(meeting_id):
                return Saved(stored, ["This meeting was already logged; nothing was added"])
            names = [*participants, *(item.assignee for item in items)]
            introduced = self._people.introduce(names, at, met=participants)
            meeting = Meeting(
                id=meeting_id,
                timestamp=at,
                title=title,
                participants=introduced.stored(participants),
                notes=notes.strip(),
                vault_path=self.folder.new_path(title, at.date()),
            )
            meeting = self._announce(meeting, len(decided), len(items), thread_id)
            made = [self._add_decision(meeting, text, thread_id) for text in decided]
            owed = [self._add_commitment(meeting, item, introduced, thread_id) for item in items]
            meeting = self._write(meeting, made, owed)
            self._on_change()
        return Saved(meeting, introduced.warnings)

    def add_transcript(
        self,
        title: str,
        speakers: Sequence[str],
        text: str,
        at: datetime,
        *,
        is_dated: bool,
        recording: str = "",
    ) -> Saved[Meeting] | None:
        """Record an imported meeting. None if it is on record already, or was forgotten.

        It is known by its words, so a renamed file adds nothing, but may bring the missing date.
        `recording` names what it is a transcript of, so that no other brings it back.
        """
        check_limits([speakers, text], "the transcript")
        clock, log = self._core.clock, self.folder.log
        meeting_id, day = content_id("mtg", "transcript", text), clock.day_of(at)
        with self._core.vault.transaction():
            if (known := log.get(meeting_id)) and is_dated:
                if known.is_undated:
                    dated = self._announce(known.updated(timestamp=at, is_history=None))
                    self._on_change()
                    return Saved(self.folder.save(dated, {"date": day}), [])
                if clock.day_of(known.timestamp) != day:
                    meeting_id = content_id("mtg", meeting_id, day)
            if log.get(meeting_id) or log.is_forgotten(meeting_id):
                return None
            introduced = self._people.introduce(speakers, at, met=speakers)
            meeting = Meeting(
                id=meeting_id,
                timestamp=at,
                title=title,
                participants=introduced.stored(speakers),
                notes=text,
                vault_path=self.folder.new_path(title, day),
                is_history=None if is_dated else True,
                imported=True,
                note_key=content_id("mtg", "transcript", recording) if recording else None,
            )
            if is_dated:
                meeting = self._announce(meeting)
            self._on_change()
            return Saved(self._write(meeting, [], []), introduced.warnings)

    def was_forgotten(self, *known_by: str) -> bool:
        """Whether an imported meeting with one of these texts or recordings was forgotten."""
        ids = (content_id("mtg", "transcript", text) for text in known_by if text)
        return any(map(self.folder.log.is_forgotten, ids))

    def replace_transcript(
        self, meeting: Meeting, speakers: Sequence[str], text: str
    ) -> Saved[Meeting] | None:
        """Give an imported meeting a better transcript. None if those words were forgotten."""
        check_limits([speakers, text], "the transcript")
        key, old = content_id("mtg", "transcript", text), markdown.prose(meeting.notes)
        with self._core.vault.transaction():
            if self.folder.log.is_forgotten(key) or self.folder.log.get(key) not in (None, meeting):
                return None
            new = [name for name in speakers if name not in meeting.participants]
            introduced = self._people.introduce(speakers, meeting.timestamp, met=new)
            names = introduced.stored(speakers)
            key = meeting.note_key or key
            meeting = self.folder.save(
                meeting.updated(participants=names, notes=text, imported=True, note_key=key),
                {"participants": [self._people.link(name) for name in names]},
                lambda note: note.replace(old, markdown.prose(text), 1),
            )
            self._on_change()
        replaced = "it takes the place of an earlier transcript of the same meeting"
        return Saved(meeting, [replaced, *introduced.warnings])

    def add_noticed_decision(
        self, meeting_id: str, said: Provenance, fields: Mapping[str, Any]
    ) -> str:
        """Join a decision to a transcript's meeting, and return its id."""
        meeting = self.get(meeting_id)
        made = self._add_decision(meeting, fields["decision"], None, {**fields, **_cited(said)})
        line = f"- {self._decisions.folder.link(made, made.title)}"
        self._append(meeting.updated(decision_ids=(*meeting.decision_ids, made.id)), _DECIDED, line)
        return made.id

    def add_noticed_commitment(
        self, meeting_id: str, said: Provenance, fields: Mapping[str, Any]
    ) -> str:
        """Join an action item to a transcript's meeting, and return its id."""
        meeting, task, owner = self.get(meeting_id), fields["description"], fields["assigned_to"]
        item = ActionItem(task=task, assignee=owner, due_date=fields.get("due_date"))
        introduced = self._people.introduce([item.assignee], meeting.timestamp)
        more = {**_cited(said), "status": fields.get("status", "pending")}
        owed = self._add_commitment(meeting, item, introduced, None, more)
        meeting = meeting.updated(commitment_ids=(*meeting.commitment_ids, owed.id))
        self._append(meeting, _OWED, self._commitments.line(owed))
        return owed.id

    def _append(self, meeting: Meeting, headings: tuple[str, str], line: str) -> None:
        heading = say(self._core.language_for(f"{meeting.title} {meeting.notes}"), *headings)
        self.folder.save(
            meeting, edit=lambda text: append_to_section(text, heading, line, also_called=headings)
        )
        self._on_change()

    def history(
        self,
        *,
        person: str | None = None,
        since: DateLike | None = None,
        until: DateLike | None = None,
        limit: int = 20,
    ) -> Page[Meeting]:
        """Find meetings, the newest first.

        Args:
            person: Only those in which this person took part.
            since: The first day, and `until` the last, as dates or in words.
            limit: The most to return.
        """
        found = self.by_person.find(*self._people.keys_for(person)) if person else self.all()
        return newest(between(found, since, until, self._core.clock), limit)

    def _announce(
        self, meeting: Meeting, decisions: int = 0, items: int = 0, thread_id: str | None = None
    ) -> Meeting:
        data = {
            "record_id": meeting.id,
            **meeting.model_dump(mode="json", include={"title", "participants", "vault_path"}),
            "metadata": {"decisions_count": decisions, "action_items_count": items},
        }
        event = self._core.events.record(
            "meeting.recorded",
            data,
            source="ceo",
            priority=75,
            at=meeting.timestamp,
            thread_id=thread_id,
        )
        return meeting.updated(event_id=event.id)

    def _add_decision(
        self, meeting: Meeting, text: str, thread_id: str | None, more: Mapping[str, Any] = {}
    ) -> Decision:
        draft = Decision(
            id=content_id("dec", meeting.id, text),
            timestamp=meeting.timestamp,
            title=title_for(text),
            decision=text,
            participants=meeting.participants,
            meeting_id=meeting.id,
        )
        link = wikilink(meeting.vault_path or "", meeting.title)
        return self._decisions.add(draft.updated(**more), thread_id=thread_id, meeting_link=link)

    def _add_commitment(
        self,
        meeting: Meeting,
        item: ActionItem,
        introduced: Introductions,
        thread_id: str | None,
        more: Mapping[str, Any] = {},
    ) -> Commitment:
        try:
            due = self._commitments.read_due(
                item.due_date, self._core.clock.day_of(meeting.timestamp)
            )
        except InvalidInputError as error:
            introduced.warnings.append(f"{item.task!r} is kept without a due date: {error}")
            due = item.due_date
        draft = Commitment(
            id=content_id("com", meeting.id, item),
            created_at=meeting.timestamp,
            description=one_line(item.task),
            assigned_to=introduced.names.get(item.assignee, ""),
            due_date=due,
            meeting_id=meeting.id,
            vault_path=meeting.vault_path,
        )
        return self._commitments.folder.save(
            self._commitments.announce(draft.updated(**more), thread_id)
        )

    def _write(self, meeting: Meeting, made: list[Decision], owed: list[Commitment]) -> Meeting:
        language = self._core.language_for(f"{meeting.title} {meeting.notes}")
        people = [self._people.link(name) for name in meeting.participants]
        links = [self._decisions.folder.link(decision, decision.title) for decision in made]
        sections = {
            say(language, "Notes", "내용"): markdown.prose(meeting.notes),
            say(language, *_DECIDED): markdown.bullets(links),
            say(language, *_OWED): "\n".join(map(self._commitments.line, owed)),
        }
        day = self._core.clock.day_of(meeting.timestamp)
        meeting = meeting.updated(
            decision_ids=[decision.id for decision in made],
            commitment_ids=[commitment.id for commitment in owed],
        )
        properties = {"title": meeting.title, "date": day, "participants": people}
        return self.folder.add(meeting, properties, markdown.body(meeting.title, sections))


def is_transcript(meeting: Meeting) -> bool:
    """Whether a meeting was imported. An earlier release's are known only by their ids."""
    return bool(meeting.imported) or meeting.id == content_id("mtg", "transcript", meeting.notes)


def _cited(said: Provenance) -> dict[str, Any]:
    return {"origin": said.origin, "sources": said.sources, "quote": said.quote}


def _read_items(items: Sequence[ActionItem | Mapping[str, Any]]) -> list[ActionItem]:
    try:
        return list({repr(item): item for item in _ACTION_ITEMS.validate_python(items)}.values())
    except ValidationError as error:
        raise InvalidInputError(f"action_items: {describe_invalid(error)}") from error
