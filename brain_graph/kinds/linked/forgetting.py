"""Forgets linked records: takes them out of their notes, and out of what mentions them."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from brain_graph.core import Core, Feature, Log
from brain_graph.kinds import plugin
from brain_graph.kinds.commitments.lines import find_line
from brain_graph.kinds.folder import RecordFolder
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Commitment, Meeting, Person
from brain_graph.kinds.noted import NotedRecord
from brain_graph.kinds.people.names import keys_in, name_key, replacing_names
from brain_graph.kinds.searching import record_sources, users_additions
from brain_graph.vault import layout
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.names import digest
from brain_graph.vault.notes.edits import checkboxes, edit_note, without_line
from brain_graph.vault.notes.parsing import note_name
from brain_graph.vault.record_log import tombstone
from brain_graph.vault.rewriting import needles, stored_rows
from brain_graph.vault.storage.protocol import Row
from brain_graph.vault.transaction import Transaction

FORGOTTEN = "(forgotten)"

_ID_LISTS = ("decision_ids", "commitment_ids", "unrelated_to")
_ID_FIELDS = ("supersedes", "superseded_by", "meeting_id")
# Where a name stands as a participant or an assignee, not inside a sentence.
_BEFORE_LISTED_NAME = r'(?:(?<=- )|(?<=— )|(?<=")|(?<=assigned_to: ))'
_AFTER_LISTED_NAME = r'(?=\r|$|"| \(| \^)'


def register(core: Core, records: LinkedRecords) -> None:
    logs = [folder.log for folder in records.folders]

    def read_from_notes() -> list[NotedRecord]:
        """List the records that notes gave, withdrawn ones too."""
        return [record for log in logs for record in log.from_notes.all()]

    def erase(erasure: Erasure, transaction: Transaction) -> None:
        named = [record for log in logs for record in log.many(erasure.ids)]
        if erasure.message_ids:
            cited = (record for log in logs for record in log.all() if record.sources)
            named += (r for r in cited if erasure.covers(r.sources, r.thread_id))
        gone = [part for record in named for part in with_parts(records, record)]
        if erasure.paths:
            erasure.ids |= {r.id for r in read_from_notes() if r.vault_path in erasure.paths}
        if gone or erasure.names:
            _Eraser(core, records, gone, erasure).erase(transaction)

    def rebuild(erasure: Erasure) -> None:
        is_concerned = any(
            log.is_forgotten(key) or log.from_notes.get(key) for log in logs for key in erasure.ids
        )
        if (is_concerned or erasure.names) and core.vault.exists(layout.HOME):
            records.refresh_home()

    core.features.register(
        Feature(
            logs=[
                Log(path, folder.model)
                for folder in records.folders
                for path in (folder.log.path, folder.log.from_notes.path)
            ],
            sources=record_sources(records),
            find=records.find,
            erase=erase,
            rebuild=rebuild,
            excluded=lambda: (
                r.id for r in read_from_notes() if core.vault.is_hidden(r.vault_path or "")
            ),
        )
    )


def with_parts(records: LinkedRecords, record: NotedRecord) -> list[NotedRecord]:
    """A record with its parts: a meeting's decisions and commitments, a person's doubles."""
    parts: Sequence[NotedRecord] = []
    if isinstance(record, Meeting):
        parts = [
            *records.decisions.folder.log.many(record.decision_ids),
            *records.decisions.folder.read_from(
                [] if record.is_part else [record.vault_path or ""]
            ),
            *records.commitments_of(record),
        ]
    elif isinstance(record, Commitment):
        parts = [
            c for c in records.commitments.folder.log.from_notes.all() if c.copy_of == record.id
        ]
    elif isinstance(record, Person):
        parts = [
            other for other in records.people.folder.log.all() if other.merged_into == record.id
        ]
    return [record, *(each for part in parts for each in with_parts(records, part))]


class _Eraser:
    def __init__(
        self, core: Core, records: LinkedRecords, gone: Sequence[NotedRecord], erasure: Erasure
    ) -> None:
        self._vault = core.vault
        self._records = records
        self._erasure = erasure
        self._gone = gone
        self._ids = {record.id for record in gone}
        names = [name for r in gone if isinstance(r, Person) for name in r.names]
        names += erasure.names
        self._name_keys = set(map(name_key, names))
        everything_owed = records.commitments.folder.log.all() if names else []
        owed = [c for c in everything_owed if self._name_keys & keys_in(c.assigned_to)]
        self._names = {*names, *(commitment.assigned_to for commitment in owed)}
        # A meeting's note shows the commitments that came from it.
        self._shared_notes = {record.vault_path for record in (*gone, *owed)}

    def erase(self, transaction: Transaction) -> None:
        erasure, vault = self._erasure, self._vault
        erasure.ids |= self._ids
        self._erase_notes(transaction)
        # A name has many spellings, so for a person every row is looked at.
        mentions = needles(parts=["{"]) if self._names else needles(self._ids)
        for path in vault.holding(layout.CEO, mentions, ".jsonl"):
            erasure.alter_rows(transaction, path, self._without_mentions, mentions)
        if self._names:
            erasure.name_digests |= set(map(digest, self._name_keys))
            erasure.listed_in |= erasure.altered
        told = mentions | plugin.event_marks(self._gone)
        is_event_of = partial(plugin.is_event_of, self._gone)
        for path in vault.holding(layout.EVENTS, told):
            erasure.ids |= erasure.erase_rows(transaction, path, is_event_of, told)
            erasure.alter_rows(transaction, path, self._without_mentions, mentions)

    def _without_mentions(self, fields: Row) -> Row:
        """A record's or an event's fields without the forgotten ids and names."""
        kept: Row = {}
        for key, value in fields.items():
            if key in _ID_FIELDS and str(value) in self._ids:
                continue
            kept[key] = self._cleaned(key, value)
        return kept

    def _erase_notes(self, transaction: Transaction) -> None:
        for record in self._gone:
            self._keep_out(transaction, record)
            if not record.from_note and self._has_own_note(record):
                added = partial(users_additions, self._records, record)
                self._records.folder_of(record).erase_note(
                    record, added, self._erasure, transaction
                )
        for folder in self._records.folders:
            for record in self._mentioning(transaction, folder):
                if (
                    record.id not in self._ids
                    and self._mentions_one(record)
                    and folder.owns_note(record)
                ):
                    edit_note(
                        transaction, record.vault_path or "", partial(self._unmentioned, record)
                    )

    def _mentioning(self, transaction: Transaction, folder: RecordFolder[Any]) -> list[NotedRecord]:
        """The records of our making that may mention a forgotten one."""
        if self._names:
            return folder.log.all()
        marks = needles(filter(None, (*self._ids, *self._shared_notes)))
        rows = stored_rows(transaction, folder.log.path, marks)
        return folder.log.many(dict.fromkeys(str(row.get("id")) for row in rows))

    def _keep_out(self, transaction: Transaction, record: NotedRecord) -> None:
        """The user's note or recording still has the words, which must give no record again."""
        log = self._records.folder_of(record).log
        if record.note_key and not log.get(record.note_key):
            transaction.append(
                log.from_notes.path, [tombstone(log.from_notes.path, record.note_key)]
            )
        path = record.vault_path
        if record.from_note and path and path not in self._erasure.kept_notes:
            self._erasure.kept_notes.append(path)

    def _cleaned(self, key: str, value: Any) -> Any:
        if key == "data" and isinstance(value, dict):
            return self._without_mentions(value)
        if key in _ID_LISTS and isinstance(value, list):
            return [item for item in value if str(item) not in self._ids]
        if key == "participants" and isinstance(value, list):
            return [name for name in value if name_key(str(name)) not in self._name_keys]
        if key == "assigned_to" and isinstance(value, str):
            return replacing_names(value, self._name_keys, FORGOTTEN)
        return value

    def _has_own_note(self, record: NotedRecord) -> bool:
        is_line = isinstance(record, Commitment) and record.is_from_meeting
        return not is_line and self._records.folder_of(record).owns_note(record)

    def _mentions_one(self, record: NotedRecord) -> bool:
        row = record.to_row()
        shares_note = isinstance(record, Meeting) and record.vault_path in self._shared_notes
        return shares_note or self._without_mentions(row) != row

    def _unmentioned(self, owner: NotedRecord, text: str) -> str:
        for record in self._gone:
            if isinstance(record, Commitment) and (box := find_line(checkboxes(text), record)):
                text = without_line(text, box.line)
            elif record.vault_path and record.vault_path != owner.vault_path:
                # Obsidian shortens a link to the note's name when it rewrites one.
                name = re.escape(note_name(record.vault_path))
                text = re.sub(rf"\[\[(?:[^\[\]|]*/)?{name}(?:\|[^\[\]]*)?\]\]", FORGOTTEN, text)
        for name in self._erasure.names:
            # Their record is gone, so the link to their page is known by its label alone.
            text = re.sub(rf"\[\[[^\[\]|]*\|{re.escape(name)}\]\]", FORGOTTEN, text)
        for name in self._names:
            text = re.sub(
                _BEFORE_LISTED_NAME + re.escape(name) + _AFTER_LISTED_NAME,
                lambda shown: replacing_names(shown[0], self._name_keys, FORGOTTEN),
                text,
                flags=re.M,
            )
        return text
