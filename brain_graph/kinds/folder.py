"""Stores the records of one kind in a folder, and keeps each one's note in step with its line."""

import re
from collections.abc import Callable, Collection, Mapping
from datetime import date
from functools import partial
from typing import Any, Generic

from brain_graph.core import Core
from brain_graph.errors import NotFoundError, RefusedError, UnreadableFileError
from brain_graph.kinds.noted import JoinedLog, N, content_id
from brain_graph.language.encodings import decode
from brain_graph.language.secrets import mask_secrets
from brain_graph.vault import layout
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.names import free_path, slug
from brain_graph.vault.notes import generated
from brain_graph.vault.notes.edits import edit_note, set_property
from brain_graph.vault.notes.markdown import inline
from brain_graph.vault.notes.parsing import RECORD_ID_PROPERTY, render_note, wikilink
from brain_graph.vault.projection import Lookup
from brain_graph.vault.record_log import AS_IT_IS, is_tombstone, tombstone
from brain_graph.vault.rewriting import needles, stored_rows
from brain_graph.vault.transaction import Transaction

# Where a note whose record was forgotten is marked, so that it gives no record again.
_MARKED_NOTES = f"{layout.MEETINGS}/from-notes.jsonl"
_STATED_ID = re.compile(rf"^{RECORD_ID_PROPERTY}: +[\"']?([\w-]+)", re.MULTILINE)


def note_id(path: str) -> str:
    """The id of the tombstone that marks a note whose record was forgotten."""
    return content_id("note", path)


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


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """The properties to patch. Others are left alone, for the user may have just edited them."""
    return {key: after.get(key) for key in {**before, **after} if before.get(key) != after.get(key)}
