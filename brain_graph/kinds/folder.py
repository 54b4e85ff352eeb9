"""Stores the records of one kind in a folder: each is a line in a log, and has a note."""

import heapq
import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import BaseModel, model_validator

from brain_graph.core import Core
from brain_graph.errors import NotFoundError, RefusedError, UnreadableFileError
from brain_graph.kinds.kind import Origin, Provenance, Record, V
from brain_graph.language.dates.clock import Clock, Timestamp
from brain_graph.language.dates.parse import parse_moment, parse_range
from brain_graph.language.encodings import decode
from brain_graph.language.secrets import mask_secrets
from brain_graph.search.documents import Document
from brain_graph.vault import layout
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.names import digest, free_path, slug
from brain_graph.vault.notes import generated
from brain_graph.vault.notes.edits import edit_note, set_property
from brain_graph.vault.notes.markdown import inline
from brain_graph.vault.notes.parsing import RECORD_ID_PROPERTY, render_note, wikilink
from brain_graph.vault.projection import Lookup
from brain_graph.vault.record_log import AS_IT_IS, LogLine, RecordLog, is_tombstone, tombstone
from brain_graph.vault.rewriting import needles, stored_rows
from brain_graph.vault.storage.protocol import Changes
from brain_graph.vault.transaction import Transaction
from brain_graph.vault.vault import Vault

DateLike = str | date | datetime

# Where a note whose record was forgotten is marked, so that it gives no record again.
_MARKED_NOTES = f"{layout.MEETINGS}/from-notes.jsonl"
_STATED_ID = re.compile(rf"^{RECORD_ID_PROPERTY}: +[\"']?([\w-]+)", re.MULTILINE)

T = TypeVar("T")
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


def note_id(path: str) -> str:
    """The id of the tombstone that marks a note whose record was forgotten."""
    return content_id("note", path)


def moment_of(when: DateLike | None, clock: Clock) -> datetime:
    """When something happened. Another day with no time is its noon, safely inside it."""
    if when is None or (isinstance(when, str) and not when.strip()):
        return clock.now()
    moment = clock.local(parse_moment(when, clock))
    if isinstance(when, datetime) or moment != clock.start_of(moment.date()):
        return moment
    return clock.now() if moment.date() == clock.today() else moment + timedelta(hours=12)


class RecordFolder(Generic[N]):
    """The log and the notes of one kind. A write joins the open transaction, if there is one."""

    def __init__(
        self,
        core: Core,
        folder: str,
        model: type[N],
        properties: Callable[[N], dict[str, Any]] = lambda record: {},
        patch_body: Callable[[N | None, N, str], str] | None = None,
    ) -> None:
        """Say what of a note follows its record, and may be edited by the user.

        Args:
            properties: Gives those properties of a record's note.
            patch_body: Takes a record before and after a change, and patches its note's text.
        """
        self.path = folder
        self.model = model
        self.properties = properties
        self._patch_body = patch_body
        self.log = JoinedLog(core.vault, folder, model)
        self.by_note = Lookup(self.log, lambda record: filter(None, [record.vault_path]))
        self._read_from = Lookup(self.log.from_notes, lambda r: filter(None, [r.vault_path]))
        self._vault = core.vault

    def require(self, record_id: str) -> N:
        if (record := self.log.get(record_id.strip())) is None:
            raise NotFoundError(f"There is no {self.model.kind} with the id {record_id!r}")
        return record

    def read_from(self, paths: Collection[str]) -> list[N]:
        """The records that these notes of the user's gave when they were last read."""
        found = (*self._read_from.find(*paths), *self.by_note.find(*paths))
        return list({r.id: r for r in found if r.from_note and not r.withdrawn}.values())

    def has_note(self, record: N) -> bool:
        try:
            path = record.vault_path
            transaction = self._vault.open_transaction
            return bool(path and (transaction or self._vault).exists(path))
        except RefusedError:
            return False

    def owns_note(self, record: N) -> bool:
        """Like `has_note`, unless it is the user's own or another record's note has that path."""
        if record.from_note or not self.has_note(record):
            return False
        with self._vault.reading() as files:
            stated = _STATED_ID.search(decode(files.read(record.vault_path or "") or b""))
        return stated is None or stated[1] == record.note_owner

    def link(self, record: N, label: str) -> str:
        """A wikilink to the record's note, or the label alone when there is no note."""
        if not self.has_note(record):
            return inline(label)
        return wikilink(record.vault_path or "", label, record.anchor)

    def new_path(self, title: str, day: date | None = None) -> str:
        with self._vault.transaction() as transaction:
            name = (f"{day}-" if day else "") + slug(mask_secrets(title))
            # A moved or deleted note's path stays taken while a record names it.
            return free_path(
                self.path, name, lambda p: transaction.exists(p) or bool(self.by_note.ids(p))
            )

    def add(self, record: N, properties: Mapping[str, Any], body: str) -> N:
        """Store a record with a new note at its `vault_path`."""
        with self._vault.transaction() as transaction:
            known = {"type": record.kind, **properties, RECORD_ID_PROPERTY: record.id}
            transaction.write(record.vault_path or "", render_note(known, body))
            self.log.put(record)
        return record

    def save(
        self,
        record: N,
        properties: Mapping[str, Any] | None = None,
        edit: Callable[[str], str] | None = None,
    ) -> N:
        """Store a changed record, and patch its note, leaving all else in the note as it is."""
        with self._vault.transaction():
            is_shown = record.vault_path and (properties or edit) and not record.from_note
            if is_shown and not self.patch_note(record, properties or {}, edit):
                record = record.updated(note_is_behind=True)
            self.log.put(record)
        return record

    def change(self, before: N | None, after: N) -> N:
        """Store `after`, and patch what its note shows of `before`, or all of it for None."""
        shown = self.properties(after)
        patch = differences(self.properties(before), shown) if before else shown
        edit = partial(self._patch_body, before, after) if self._patch_body else None
        return self.save(after, patch, edit)

    def catch_up(self, record: N) -> N | None:
        """Update a note that was missing while its record changed.

        Returns:
            The record as its note was written until now, which tells the user's edits. None if
            the log no longer has that version.
        """
        if not record.note_is_behind:
            return record
        with self._vault.transaction() as transaction:
            rows = stored_rows(transaction, self.log.path, needles([record.id]))
        own = (row for row in reversed(rows) if row.get("id") == record.id)
        row = next((r for r in own if not (r.get("note_is_behind") or is_tombstone(r))), None)
        written = None if row is None else self.model.model_validate(row, context=AS_IT_IS)
        self.change(written, record.updated(note_is_behind=None))
        return written and written.updated(vault_path=record.vault_path)

    def patch_note(
        self, record: N, properties: Mapping[str, Any], edit: Callable[[str], str] | None = None
    ) -> bool:
        """Set properties in a record's note and edit it. False, with a warning, if it is lost."""

        def patch(text: str) -> str:
            for key, value in properties.items():
                text = set_property(text, key, value)
            return edit(text) if edit else text

        try:
            problem = "" if self.owns_note(record) else "it is missing"
        except UnreadableFileError as error:
            problem = str(error)
        if problem:
            self._vault.warn(f"{record.vault_path}: not updated, because {problem}")
        return not problem and generated.rewrite(self._vault, record.vault_path or "", patch)

    def erase_note(
        self, record: N, users_part: Callable[[str], str], erasure: Erasure, files: Transaction
    ) -> None:
        """Delete a forgotten record's note. What the user wrote in it is kept."""
        path = record.vault_path or ""
        if not layout.is_under(path, layout.BRAIN):
            # Moved among the user's own notes, it has become one of them.
            edit_note(files, path, lambda text: set_property(text, RECORD_ID_PROPERTY, None))
            files.append(_MARKED_NOTES, [tombstone(_MARKED_NOTES, note_id(path))])
            erasure.kept_notes.append(path)
            return
        generated.erase(files, path, users_part(decode(files.read(path) or b"")), erasure)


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


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """The properties to patch. Others are left alone, for the user may have just edited them."""
    return {key: after.get(key) for key in {**before, **after} if before.get(key) != after.get(key)}


@dataclass(frozen=True)
class Page(Generic[T]):
    """The first `limit` matches, and how many there are in all."""

    results: list[T]
    total: int


def between(
    records: list[N], since: DateLike | None, until: DateLike | None, clock: Clock
) -> list[N]:
    """Keep the records from the day `since` to the day `until`, as dates or in words."""
    first, last = parse_range(since, until, clock)
    return [each for each in records if (first or each.at) <= each.at <= (last or each.at)]


def newest(records: list[N], limit: int) -> Page[N]:
    """Return the newest records. Of two with one time, the later logged comes first."""
    return Page(heapq.nlargest(limit, records[::-1], key=lambda record: record.at), len(records))


@dataclass(frozen=True)
class Saved(Generic[T]):
    """A stored record, with what its author should know about how it was understood."""

    record: T
    warnings: list[str]
