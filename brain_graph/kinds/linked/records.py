"""`brain.records` for commitments, decisions, people and meetings."""

from abc import abstractmethod
from datetime import date
from typing import Any, Generic, cast

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError
from brain_graph.kinds.decisions.decisions import title_for
from brain_graph.kinds.folder import RecordFolder
from brain_graph.kinds.kind import Kind, Provenance, Record, Records, V
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import (
    Commitment,
    CommitmentFields,
    Decision,
    DecisionFields,
    Meeting,
    MeetingFields,
    Person,
    PersonFields,
)
from brain_graph.kinds.noted import N, amending
from brain_graph.language.sentences import one_line
from brain_graph.limits import require_name, require_text
from brain_graph.vault.notes import markdown


def records_of(core: Core, linked: LinkedRecords) -> list[Records[Any]]:
    """The `Records` of each linked kind but questions, which only notes give."""
    return [
        _Commitments(core, CommitmentFields, linked.commitments.folder, linked),
        _Decisions(core, DecisionFields, linked.decisions.folder, linked),
        _People(core, PersonFields, linked.people.folder, linked),
        _Meetings(core, MeetingFields, linked.meetings.folder, linked),
    ]


class _Noted(Records[V], Generic[V, N]):
    """A kind whose stored line is itself an instance of its schema."""

    def __init__(
        self, core: Core, schema: type[V], folder: RecordFolder[N], linked: LinkedRecords
    ) -> None:
        super().__init__(core, Kind(schema, name=folder.model.kind))
        self.folder = folder
        self._linked = linked

    @abstractmethod
    def _add(self, value: V, said: Provenance) -> N: ...

    @abstractmethod
    def _update(self, line: N, changes: dict[str, Any], said: Provenance) -> None: ...

    def _successor(self, line: N) -> str | None:
        return None

    def _every(self) -> list[Record[V]]:
        return list(map(self._record, self.folder.log.all()))

    def _find(self, record_id: str) -> Record[V] | None:
        return self._record(line) if (line := self.folder.log.get(record_id)) else None

    def _write(self, value: V, said: Provenance, until: date | None) -> str:
        if until:
            raise InvalidInputError(f"A {self.kind.name} has no until")
        with self._core.vault.transaction():
            line = after = self._add(value, said)
            # One that was there before does not come to rest on a message that repeats it.
            if not self.folder.log.committed([line.id]):
                after = after.updated(origin=said.origin).citing(said)
                after = after.updated(changed_at=None) if said.sources else after
            if after != line:
                self.folder.log.put(after)
        return line.id

    def _change(self, record_id: str, fields: dict[str, Any], said: Provenance) -> str:
        with self._core.vault.transaction():
            line = self.folder.require(record_id)
            valid = self.kind.read(line.model_dump(mode="json") | fields)
            changes = {name: new for name, new in valid if new != getattr(line, name)}
            if changes:
                with amending(self.folder.log, record_id, said, self._core.clock.now()):
                    self._update(line, changes, said)
        return record_id

    def _record(self, line: N) -> Record[V]:
        return line.as_record(self.kind.name, cast(V, line), self._successor(line))

    def _reword(self, record_id: str, changes: dict[str, Any], title: str = "title") -> None:
        """Change texts that the note shows as its heading or as sections, and its participants."""
        if not changes:
            return
        before, people = self.folder.require(record_id), self._linked.people
        properties: dict[str, Any] = {}
        if title in changes:
            changes[title] = one_line(require_text(changes[title], title))
        if names := changes.get("participants"):
            changes["participants"] = people.introduce(names, before.at).stored(names)
        after = before.updated(**changes)
        if title in changes and before.note_owner == before.id:
            properties["title"] = getattr(after, title)
        if changes.pop("participants", None) is not None:
            properties["participants"] = list(map(people.link, after.model_dump()["participants"]))

        def edit(text: str) -> str:
            for name in changes:
                old, new = getattr(before, name), getattr(after, name)
                text = _retitled(text, old, new) if name == title else _rewritten(text, old, new)
            return text

        self.folder.save(after, properties, edit)
        self._linked.refresh_if_changed()


class _Commitments(_Noted[CommitmentFields, Commitment]):
    def _add(self, value: CommitmentFields, said: Provenance) -> Commitment:
        commitments = self._linked.commitments
        tracked = commitments.track(
            value.description,
            value.assigned_to or self._linked.people.my_name,
            value.due_date,
            date=said.at,
            thread_id=said.thread_id,
        ).record
        if value.status == "pending":
            return tracked
        return commitments.update(tracked.id, status=value.status, date=said.at).record

    def _update(self, line: Commitment, changes: dict[str, Any], said: Provenance) -> None:
        self._reword(line.id, _taken(changes, "description"), title="description")
        if "due_date" in changes:
            changes["due_date"] = changes["due_date"] or ""
        self._linked.commitments.update(
            line.id, **changes, date=said.at, by_hand=said.origin != "model"
        )


class _Decisions(_Noted[DecisionFields, Decision]):
    def _add(self, value: DecisionFields, said: Provenance) -> Decision:
        decisions = self._linked.decisions
        logged = decisions.log(
            value.title or title_for(require_text(value.decision, "decision")),
            value.decision,
            value.reasoning,
            context=value.context,
            alternatives=value.alternatives_considered,
            participants=value.participants,
            confidence=value.confidence,
            expected_outcome=value.expected_outcome,
            date=said.at,
            thread_id=said.thread_id,
        ).record
        is_usual = value.status == "decided"
        return logged if is_usual else decisions.update(logged.id, status=value.status)

    def _update(self, line: Decision, changes: dict[str, Any], said: Provenance) -> None:
        if "decision" in changes:
            changes["decision"] = require_text(changes["decision"], "decision")
        own = _taken(changes, "status", "confidence")
        self._linked.decisions.update(line.id, **own, date=said.at)
        self._reword(line.id, changes)

    def _successor(self, line: Decision) -> str | None:
        return line.superseded_by


class _People(_Noted[PersonFields, Person]):
    def _add(self, value: PersonFields, said: Provenance) -> Person:
        given = value.model_dump(include={*PersonFields.model_fields}, exclude_defaults=True)
        people = self._linked.people
        people.introduce([value.name] if said.at else [], said.at or self._core.clock.now())
        return people.update(**given)

    def _update(self, line: Person, changes: dict[str, Any], said: Provenance) -> None:
        if "name" in changes:
            if (other := self._linked.people.exactly(changes["name"])) and other.id != line.id:
                raise InvalidInputError(
                    f"{other.name} is another person on record. If the two are one, use"
                    " brain.people.update with merge_with"
                )
            # Other records hold the old name.
            names = dict.fromkeys([*changes.get("aliases", line.aliases), line.name])
            changes["name"] = require_name(changes["name"], "name")
            changes["aliases"] = tuple(name for name in names if name != changes["name"])
        self._linked.people.change(line, **changes)

    def _successor(self, line: Person) -> str | None:
        return line.merged_into


class _Meetings(_Noted[MeetingFields, Meeting]):
    def _add(self, value: MeetingFields, said: Provenance) -> Meeting:
        return self._linked.meetings.log(
            value.title, value.participants, value.notes, date=said.at, thread_id=said.thread_id
        ).record

    def _update(self, line: Meeting, changes: dict[str, Any], said: Provenance) -> None:
        self._reword(line.id, changes)


def _taken(changes: dict[str, Any], *names: str) -> dict[str, Any]:
    """Remove some of the changes, and return them."""
    return {name: changes.pop(name) for name in names if name in changes}


def _retitled(note: str, old: str, new: str) -> str:
    """Change a note's heading, and a commitment's own line."""
    old, new = markdown.inline(old), markdown.inline(new)
    note = note.replace(f"\n# {old}\n", f"\n# {new}\n", 1)
    return note.replace(f"] {old} — ", f"] {new} — ", 1)


def _rewritten(note: str, old: object, new: object) -> str:
    """Change a section's text. Where the user has changed it too, the new text is added."""
    old, new = _as_section(old), _as_section(new)
    if old and f"\n{old}\n" in note:
        return note.replace(f"\n{old}\n", f"\n{new}\n", 1)
    return f"{note.rstrip()}\n\n{new}\n" if new else note


def _as_section(value: object) -> str:
    if isinstance(value, tuple):
        return markdown.bullets(list(map(markdown.inline, value)))
    return markdown.prose(str(value or ""))
