"""Reads and writes a summary as JSON and as a note, without losing the user's own lines."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from itertools import count
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError

from brain_graph.errors import NotFoundError, UnreadableFileError
from brain_graph.language.dates.clock import Clock
from brain_graph.language.encodings import decode
from brain_graph.language.languages import Language, say
from brain_graph.language.sentences import one_line
from brain_graph.search.documents import Document, FileSource
from brain_graph.vault import layout
from brain_graph.vault.names import digest
from brain_graph.vault.notes.generated import users_lines
from brain_graph.vault.notes.parsing import FRONTMATTER, parse_note
from brain_graph.vault.transaction import Transaction
from brain_graph.vault.vault import Vault
from brain_graph.workflows.consolidation import markdown
from brain_graph.workflows.consolidation.summary import FOLDERS, Period, Summary

_DIGEST_CHARS = 8
_HEADINGS = ("## Your Notes", "## 내 메모")

# Files that stood where a summary of ours now does: the plugin's, and damaged ones.
EARLIER = f"{layout.BRAIN}/archive/earlier"

_DIGESTS = "note_line_digests"


class SummaryFiles:
    """The summaries of one vault, each a JSON file with a note beside it."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def periods(self) -> list[Period]:
        """List every period that has a file, whoever wrote it."""
        paths = (path for folder in FOLDERS.values() for path in self._vault.files(folder))
        return sorted(set(filter(None, map(Period.from_path, paths))))

    def fields(self, path: str) -> dict[str, Any] | None:
        """Read the JSON object in a file; None if there is none, or it is damaged."""
        self._vault.settle()
        try:
            # Not `read_json`: the ids of a very busy month may pass its limit on size.
            fields = json.loads(decode(self._vault.read_bytes(path, math.inf)))
        except NotFoundError:
            return None
        except (ValueError, RecursionError, UnreadableFileError) as error:
            self._vault.warn(f"{path}: is damaged, and will be written again: {error}")
            return None
        return fields if isinstance(fields, dict) else None

    def load(self, period: Period) -> Summary | None:
        return self.summary_at(period.json_path)

    def summary_at(self, json_path: str) -> Summary | None:
        """Read a summary of ours; None for another program's, or for none."""
        return as_summary(self.fields(json_path))

    def is_foreign(self, period: Period) -> bool:
        fields = self.fields(period.json_path)
        return fields is not None and "fingerprint" not in fields

    def save(self, period: Period, summary: Summary) -> bool:
        """Write a summary as JSON and as a note, and say whether any byte changed."""
        names = {"date": period.key} if period.type == "daily" else {"themes": summary.topics}
        fields = {
            "period": period.key,
            "type": period.type,
            **names,
            **summary.readable_fields(),
            "source_count": len(summary.source_daily_paths),
            **summary.model_dump(mode="json"),
        }
        note = markdown.render(summary, period)
        return self.save_pair(period.json_path, fields, note, summary.language)

    def save_pair(
        self, json_path: str, fields: Mapping[str, Any], note: str, language: Language
    ) -> bool:
        """Write a JSON file and the note beside it, and say whether any byte changed."""
        with self._vault.transaction() as transaction:
            before = transaction.changes
            old = self.fields(json_path) or {}
            if as_summary(old) is None:
                _set_aside(transaction, json_path)
                old = {_DIGESTS: old.get(_DIGESTS)}
            # By these, our lines are later told from those that a person adds.
            digests = " ".join(_digest(line) for line in note.splitlines() if line.strip())
            self._write_note(transaction, note_beside(json_path), note, old.get(_DIGESTS), language)
            transaction.write_json(json_path, {**old, **fields, _DIGESTS: digests})
            return transaction.changes != before

    def with_notes(self, period: Period, note: str, language: Language) -> str:
        """Add to `note` what a person added to the stored one."""
        digests = (self.fields(period.json_path) or {}).get(_DIGESTS)
        if not isinstance(digests, str) or not self._vault.exists(period.note_path):
            return note
        return _with_own_text(note, self._vault.read_text(period.note_path), digests, language)

    def remove(self, json_path: str) -> None:
        """Delete our summary. What a person added to its note stays."""
        with self._vault.transaction() as transaction:
            old = self.fields(json_path) or {}
            if summary := as_summary(old):
                transaction.delete(json_path)
                path = note_beside(json_path)
                self._write_note(transaction, path, "", old.get(_DIGESTS), summary.language)

    def _write_note(
        self, transaction: Transaction, path: str, note: str, digests: object, language: Language
    ) -> None:
        try:
            existing = decode(transaction.read(path) or b"")
        except UnreadableFileError:
            existing, digests = "", None
        if not isinstance(digests, str):
            # Nothing tells which lines are whose, so the whole file is kept.
            if existing != note:
                _set_aside(transaction, path)
            existing, digests = "", ""
        if text := _with_own_text(note, existing, digests, language):
            transaction.write(path, text)
        else:
            transaction.delete(path)


def search_source(clock: Clock) -> FileSource:
    """Make the summaries' notes searchable, also those that were set aside."""

    def documents(path: str, text: str) -> list[Document]:
        if not (period := _period_of_note(path)) or not (content := markdown.searchable(text)):
            return []
        title, at = f"{period.type} summary {period.key}", clock.start_of(period.last)
        return [Document(path, "summary", path, content, at, title, group=path)]

    return FileSource(lambda path: _period_of_note(path) is not None, documents)


def _period_of_note(path: str) -> Period | None:
    if not path.startswith(layout.BRAIN) or not path.endswith(".md"):
        return None
    if layout.is_under(path, EARLIER):
        return Period.from_key(PurePosixPath(path).stem.partition(" ")[0])
    return Period.from_path(path)


def as_summary(fields: Mapping[str, Any] | None) -> Summary | None:
    try:
        return Summary.model_validate(fields)
    except ValidationError:
        return None


def note_beside(json_path: str) -> str:
    return json_path.removesuffix(".json") + ".md"


def _set_aside(transaction: Transaction, path: str) -> None:
    if (content := transaction.read(path)) is None:
        return
    file = PurePosixPath(path)
    places = (f"{EARLIER}/{file.stem}{f' ({n})' if n > 1 else ''}{file.suffix}" for n in count(1))
    transaction.write(next(p for p in places if transaction.read(p) in (None, content)), content)


def _with_own_text(generated: str, existing: str, digests: str, language: Language) -> str:
    """Add to `generated` the properties of `existing`, and each line added or changed in it."""
    match = FRONTMATTER.match(existing) if parse_note(existing).properties else None
    properties = match[0].rstrip() if match else ""
    unseen = Counter(digests.split())

    def is_ours(line: str) -> bool:
        unseen[key := _digest(line)] -= 1
        return unseen[key] >= 0 or line.strip() in _HEADINGS

    own = users_lines(existing[match.end() :] if match else existing, is_ours)
    notes = [say(language, *_HEADINGS), own] if own else []
    text = "\n\n".join(part for part in (properties, generated.strip(), *notes) if part)
    return text + "\n" if text else ""


def _digest(line: str) -> str:
    return digest(one_line(line))[:_DIGEST_CHARS]
