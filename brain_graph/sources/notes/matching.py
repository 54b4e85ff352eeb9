"""Keeps the records of some notes in step with what those notes say now."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from difflib import SequenceMatcher
from itertools import count
from typing import Any, Generic

from brain_graph.kinds.calls import moment_of
from brain_graph.kinds.folder import RecordFolder
from brain_graph.kinds.noted import N, content_id
from brain_graph.language.dates.clock import Clock
from brain_graph.sources.notes.note import OwnNote
from brain_graph.vault.names import digest

# What is older than this when it is first read belongs to no summary.
_RECENT = timedelta(days=14)
_ALIKE = 0.6
_MAX_COMPARED = 50


@dataclass(frozen=True)
class Batch:
    """The `paths` that changed, the `notes` among them, and each renamed note's former path."""

    paths: Collection[str]
    notes: Sequence[OwnNote]
    renamed_from: Mapping[str, str]
    clock: Clock
    # False on a first scan, whose notes may have been written at any time.
    is_news: bool
    # The notes that we have just seen change.
    edited: Collection[str]
    # Unchanged notes that are read by new rules: what differs in them did not happen today.
    read_again: Collection[str] = ()

    def moment(self, note: OwnNote, day: date | None) -> datetime:
        """Date something in a note: on `day`, or else when the note was saved."""
        return moment_of(day, self.clock) if day else note.saved_at

    def is_history(self, at: datetime, day: date | None) -> bool:
        """Whether something is too old for a summary. On a first scan, all undated is."""
        return self.clock.now() - at > _RECENT or not (day or self.is_news)


@dataclass(frozen=True)
class Change(Generic[N]):
    """A record before and after a reading. `before` is None for a new one."""

    before: N | None
    after: N


def drafted(record: N, fields: Collection[str], **words: object) -> N:
    """Mark a record as read from a note. `fields` follow the note; `words` stand for values."""
    values = {**{name: getattr(record, name) for name in fields}, **words}
    as_written = {name: _trace(value) for name, value in values.items() if value}
    marks = {"from_note": True, "note_key": record.id, "as_written": as_written}
    return record.model_copy(update=marks)


def is_as_written(record: N, field: str, value: object) -> bool:
    """Whether the record's note states this value."""
    return (record.as_written or {}).get(field) == _trace(value)


def edited_fields(before: N, draft: N) -> set[str]:
    """Name the fields that changed in the note. The others keep what a tool made of them."""
    old, new = before.as_written or {}, draft.as_written or {}
    return {name for name, _ in old.items() ^ new.items()}


def merged(before: N, draft: N) -> N:
    followed = edited_fields(before, draft)
    followed |= {"vault_path", "from_note", "note_key", "as_written", "line", "anchor", "withdrawn"}
    return before.model_copy(update={name: value for name, value in draft if name in followed})


def match(
    folder: RecordFolder[N],
    batch: Batch,
    drafts: Sequence[N],
    words_of: Callable[[N], str] | None = None,
    merge: Callable[[N, N], N] = merged,
) -> list[Change[N]]:
    """Pair each draft with the record that it was before an edit or a move. Nothing is stored.

    `words_of` gives the words of a record that is one line of a note, and not the whole of it.
    """
    free = {record.id: record for record in folder.read_from(batch.paths)}
    wanted = [draft for draft in drafts if not folder.log.is_forgotten(draft.id)]
    paired: dict[int, N] = {}

    def place(record: N) -> str:
        return batch.renamed_from.get(record.vault_path or "", record.vault_path or "")

    keys: list[Callable[[N], Hashable]] = [
        lambda r: (r.note_key, place(r), r.anchor),
        lambda r: (r.note_key, place(r)),
        lambda r: r.note_key,
    ]
    if words_of:
        keys += [lambda r: (words_of(r), place(r)), words_of]
        keys += [lambda r: (r.anchor, place(r)) if (r.anchor or "").startswith("^") else id(r)]
    else:
        keys += [place]
    for key in keys:
        waiting: dict[Hashable, list[N]] = {}
        for record in free.values():
            waiting.setdefault(key(record), []).append(record)
        for number, draft in enumerate(wanted if free else ()):
            if number not in paired and (found := waiting.get(key(draft))):
                paired[number] = free.pop(found.pop(0).id)
    for number, draft in enumerate(wanted if words_of and free else ()):
        near = [r for r in free.values() if r.vault_path == place(draft)][:_MAX_COMPARED]
        if words_of and number not in paired and (alike := _most_alike(draft, near, words_of)):
            paired[number] = free.pop(alike.id)
    taken: set[str] = set()
    changes: list[Change[N]] = []
    for number, draft in enumerate(wanted):
        before = paired.get(number)
        changes.append(
            Change(before, merge(before, draft) if before else _new(folder, draft, taken))
        )
    return changes + [Change(r, r.model_copy(update={"withdrawn": True})) for r in free.values()]


def store(folder: RecordFolder[N], changes: Sequence[Change[N]]) -> None:
    folder.log.put(*(change.after for change in changes if change.after != change.before))


def with_fields(change: Change[N], **fields: Any) -> Change[N]:
    return Change(change.before, change.after.model_copy(update=fields))


def _trace(value: object) -> str:
    return digest(str(value))[:8]


def _most_alike(draft: N, records: list[N], words_of: Callable[[N], str]) -> N | None:
    def likeness(record: N) -> float:
        old, new = words_of(record)[:300], words_of(draft)[:300]
        # With a watcher, a line is first read while it is still being typed.
        return 1 if new.startswith(old) else SequenceMatcher(None, old, new).ratio()

    best = max(records, key=likeness, default=None)
    return best if best and likeness(best) >= _ALIKE else None


def _new(folder: RecordFolder[N], draft: N, taken: set[str]) -> N:
    """Give a draft a free id. A line that comes back after a cut is the record that it was."""
    prefix = draft.id.partition("-")[0]
    for number in count():
        key = content_id(prefix, draft.id, number) if number else draft.id
        old = folder.log.from_notes.get(key)
        if key not in taken and (old.withdrawn if old else not folder.log.is_forgotten(key)):
            break
    taken.add(key)
    return merged(old, draft) if old else draft.model_copy(update={"id": key})
