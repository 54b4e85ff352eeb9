"""The stored line of a record, the changes that remarks made to it, and the log that holds it."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime
from typing import Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, model_validator

from brain_graph.kinds.kind import Origin, Provenance, Record, V
from brain_graph.language.dates.clock import Timestamp
from brain_graph.search.documents import Document
from brain_graph.vault.names import digest
from brain_graph.vault.record_log import LogLine, RecordLog
from brain_graph.vault.storage.protocol import Changes
from brain_graph.vault.vault import Vault

N = TypeVar("N", bound="NotedRecord")


class Amendment(BaseModel):
    """What a later remark changed in a record, so that forgetting the remark can undo just that."""

    at: Timestamp
    sources: tuple[str, ...]
    thread_id: str | None = None
    before: dict[str, Any]
    after: dict[str, Any]


class NotedRecord(LogLine):
    """A line of a kind's log: what every stored record has, whatever its kind."""

    kind: ClassVar[str]

    # The ids of the messages that state it, and their thread.
    sources: tuple[str, ...] = ()
    thread_id: str | None = None
    origin: Origin = "agent"
    until: date | None = None
    # The words of its first source from which it was drawn.
    quote: str | None = None
    amendments: tuple[Amendment, ...] | None = None
    # When it was last corrected or changed. No message from before then changes it.
    changed_at: Timestamp | None = None
    vault_path: str | None = None
    event_id: str | None = None
    # Set when the record changed while its note was missing, so that the note's old values lose.
    note_is_behind: bool | None = None
    # The rest is for a record that was read from one of the user's own notes.
    from_note: bool | None = None
    # The heading or `^block` that a link to it names.
    anchor: str | None = None
    # The id that its present words would give it, and a digest of each field as the note has it.
    note_key: str | None = None
    as_written: dict[str, str] | None = None
    # Its note no longer says it, is gone or is excluded. It returns if the words do.
    # For a declared kind's record, the user has dismissed it.
    withdrawn: bool | None = None
    # It was old when it was first read, so it is no activity to summarise.
    is_history: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _as_older_lines_mean_it(cls, row: Any) -> Any:
        """A null is a field left out, and what a note gave has that origin."""
        if not isinstance(row, dict):
            return row
        fields = {key: value for key, value in row.items() if value is not None}
        return fields | {"origin": "note"} if fields.get("from_note") else fields

    def citing(self, said: Provenance) -> Self:
        """A copy that also rests on the messages of `said`."""
        if not said.sources or (self.sources and self.thread_id != said.thread_id):
            return self
        sources = tuple(dict.fromkeys((*self.sources, *said.sources)))
        return self.updated(
            sources=sources, thread_id=said.thread_id, quote=self.quote or said.quote
        )

    def amendable(self) -> dict[str, Any]:
        """The fields that a remark can change, as JSON holds them."""
        own = (base for base in type(self).__bases__ if not issubclass(base, NotedRecord))
        names = {name for base in own for name in getattr(base, "model_fields", ())}
        return self.model_dump(mode="json", include=names)

    def as_record(self, kind: str, value: V, successor: str | None) -> Record[V]:
        """This line as `brain.records` gives it."""
        shared = (self.text, self.sources, self.thread_id, self.origin, self.until)
        return Record(self.id, kind, self.at, value, *shared, successor, self.quote)

    @property
    def is_hidden(self) -> bool:
        return bool(self.withdrawn)

    @property
    def note_owner(self) -> str:
        """The id that its note states."""
        return self.id

    @property
    @abstractmethod
    def at(self) -> datetime:
        """When it happened."""

    @property
    @abstractmethod
    def text(self) -> str:
        """The record in plain words, as search shows it."""

    def documents(self, log_path: str) -> list[Document]:
        """The record as search sees it."""
        if self.is_hidden or (own := self._in_search(log_path)) is None:
            return []
        path = self.vault_path or log_path
        usual = Document(self.id, self.kind, path, self.text, self.at, group=self.id)
        return [replace(usual, **own)]

    def _in_search(self, log_path: str) -> dict[str, Any] | None:
        """The fields of its document that are the kind's own, or None to have no document."""
        # The user's own note is indexed whole, so a line of it would be found twice.
        return None if self.from_note else {}


@contextmanager
def amending(
    log: RecordLog[Any], record_id: str, said: Provenance, now: datetime
) -> Iterator[None]:
    """Note on a record what the block changes in it, and on whose word. Needs a transaction."""
    before = log.get(record_id)
    yield
    if before is None or (after := log.get(record_id)) is None or after == before:
        return
    old, new = before.amendable(), after.amendable()
    names = [name for name in new if old.get(name) != new[name]]
    added = [o for o in getattr(after, "outcomes", ()) if o not in before.outcomes]
    amendment = Amendment(
        at=said.at or now,
        sources=said.sources,
        thread_id=said.thread_id,
        before={name: old.get(name) for name in names},
        after={name: new[name] for name in names}
        | ({"outcomes": [outcome.model_dump() for outcome in added]} if added else {}),
    )
    amendments = (*(after.amendments or ()), amendment) if said.sources else after.amendments
    changed_at = max(amendment.at, before.changed_at or amendment.at)
    log.put(after.updated(amendments=amendments, changed_at=changed_at))


class JoinedLog(RecordLog[N]):
    """Reads leave out hidden records. A record stays in the log that it was first put in."""

    def __init__(self, vault: Vault, folder: str, model: type[N]) -> None:
        super().__init__(vault, f"{folder}/{folder.rpartition('/')[2]}.jsonl", model)
        self._made = RecordLog(vault, self.path, model)
        self.from_notes = RecordLog(vault, f"{folder}/from-notes.jsonl", model)

    def get(self, record_id: str) -> N | None:
        return next(iter(self.many([record_id])), None)

    def all(self) -> list[N]:
        return self._made.all() + _shown(self.from_notes.all())

    def stored(self) -> list[N]:
        return self._made.stored() + _shown(self.from_notes.stored())

    def many(self, ids: Iterable[str]) -> list[N]:
        wanted = list(ids)
        if len(made := self._made.many(wanted)) == len(wanted):
            return made
        found = {record.id: record for record in made + _shown(self.from_notes.many(wanted))}
        return [found[key] for key in wanted if key in found]

    def committed(self, ids: Iterable[str]) -> list[N]:
        wanted = list(ids)
        return self._made.committed(wanted) + self.from_notes.committed(wanted)

    @property
    def problems(self) -> list[str]:
        return self._made.problems + self.from_notes.problems

    def is_forgotten(self, record_id: str) -> bool:
        return self._made.is_forgotten(record_id) or self.from_notes.is_forgotten(record_id)

    def put(self, *records: N) -> None:
        ids = [record.id for record in records]
        made = {record.id for record in self._made.many(ids)}
        read = {record.id for record in self.from_notes.many(ids)}
        read |= {record.id for record in records if record.from_note} - made
        self._made.put(*(record for record in records if record.id not in read))
        self.from_notes.put(*(record for record in records if record.id in read))
        if self.on_put:
            self.on_put()

    def changes_since(self, cursor: Any) -> Changes[N]:
        made = self._made.changes_since(cursor and cursor[0])
        read = self.from_notes.changes_since(cursor and cursor[1])
        now = made.cursor, read.cursor
        if made.from_start or read.from_start or any(record.is_hidden for record in read.items):
            return Changes(self.stored(), now, from_start=True)
        return Changes([*made.items, *read.items], now)

    def staged(self) -> Mapping[str, N]:
        made, read = self._made.staged(), self.from_notes.staged()
        return {**made, **read} if made and read else made or read


def _shown(records: list[N]) -> list[N]:
    return [record for record in records if not record.is_hidden]


def content_id(prefix: str, *content: object) -> str:
    """The same content gives the same id, so a retry finds what it stored the first time."""
    return f"{prefix}-{digest(*map(str, content))[:14]}"
