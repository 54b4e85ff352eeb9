"""Checks a vault, and repairs what can be repaired without discarding anything."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from brain_graph.core import Core
from brain_graph.errors import UnreadableFileError
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Decision, Meeting, Person
from brain_graph.kinds.noted import NotedRecord
from brain_graph.language.encodings import decode
from brain_graph.search.indexing.index import Progress, no_progress
from brain_graph.sources.thalamus.thalamus import SyncReport, Thalamus
from brain_graph.vault import layout
from brain_graph.vault.record_log import LogLine, parse_records, without_hidden
from brain_graph.vault.rewriting import drop_lines, rewrite_log, stored_rows, take_out
from brain_graph.vault.storage.protocol import Reading, Row
from brain_graph.vault.sync_services import is_merged_by_doctor
from brain_graph.vault.transaction import Transaction
from brain_graph.vault.vault import Vault
from brain_graph.workflows.consolidation.consolidator import Consolidator
from brain_graph.workflows.consolidation.files import SummaryFiles
from brain_graph.workflows.consolidation.summary import Period

FindingKind = Literal[
    "bad_settings",
    "conflict_copy",
    "conflict_markers",
    "damaged_line",
    "damaged_file",
    "dangling_source",
    "index_drift",
]

_MARKERS = re.compile(rb"^<{7} .*?^={7}\r?$.*?^>{7} ", re.MULTILINE | re.DOTALL)
_MERGED = (".md", ".canvas", ".json", ".jsonl", ".toml")


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    message: str
    fixed: bool = False


@dataclass(frozen=True)
class Problem:
    """Something wrong, with its `repair`, unless only a person can tell what is right."""

    kind: FindingKind
    message: str
    repair: Callable[[], object] | None = None


class Doctor:
    def __init__(
        self, core: Core, records: LinkedRecords, consolidator: Consolidator, thalamus: Thalamus
    ) -> None:
        self._core = core
        self._records = records
        self._consolidator = consolidator
        self._thalamus = thalamus

    def examine(self, *, fix: bool = False) -> list[Finding]:
        vault = self._core.vault
        # Taken first, because other repairs use the index and so would hide its state.
        drift = list(self._index_drift())
        # Each is a generator, and so sees what those before it have repaired.
        checks: tuple[Iterable[Problem], ...] = (
            _conflict_copies(vault),
            _conflict_markers(vault),
            _damaged_lines(self._core),
            _damaged_files(vault),
            self._dangling_records(),
            self._dangling_summaries(),
            drift,
        )
        findings = []
        for check in checks:
            for problem in list(check):
                if repair := problem.repair if fix else None:
                    repair()
                findings.append(Finding(problem.kind, problem.message, bool(repair)))
        if fix and findings:
            self._thalamus.sync()
        return findings

    def reindex(self, progress: Progress = no_progress) -> SyncReport:
        """Build the index again from the files."""
        self._core.search.index.discard()
        return self._thalamus.sync(progress)

    def _index_drift(self) -> Iterator[Problem]:
        if faults := self._core.search.index.drift():
            yield Problem("index_drift", "The index is damaged: " + "; ".join(faults), self.reindex)

    def _dangling_records(self) -> Iterator[Problem]:
        # A note that was only moved is no problem.
        self._thalamus.scanner.look()
        for folder in self._records.folders:
            for record in (each for each in folder.log.all() if not each.from_note):
                name = f"The {record.kind} {record.id}"
                has_one = record.has_own_note if isinstance(record, Person) else record.vault_path
                if has_one and not folder.has_note(record):
                    changes = {"has_own_note": False} if isinstance(record, Person) else {}
                    unlink = partial(
                        folder.save, record.updated(vault_path=None, note_is_behind=True, **changes)
                    )
                    message = f"{name} has lost its note {record.vault_path}"
                    yield Problem("dangling_source", message, unlink)
                for other in _references(record):
                    if not self._records.find(other):
                        yield Problem(
                            "dangling_source", f"{name} refers to {other}, which is missing"
                        )

    def _dangling_summaries(self) -> Iterator[Problem]:
        files = SummaryFiles(self._core.vault)
        clock, events = self._core.clock, self._core.events
        for period in sorted(files.periods(), key=lambda period: period.type != "daily"):
            if not (summary := files.load(period)):
                continue
            present = events.between(clock.start_of(period.first), clock.end_of(period.last))
            missing = sorted(set(summary.source_event_ids) - {event.id for event in present})
            missing += [
                path
                for path in summary.source_daily_paths
                if not self._core.vault.exists(f"{layout.BRAIN}/{path}")
            ]
            if missing:
                message = f"{period.json_path}: cites what is missing: {', '.join(missing[:3])}"
                yield Problem("dangling_source", message, partial(self._summarize_again, period))

    def _summarize_again(self, period: Period) -> None:
        """Write a summary again. The old one is set aside, as it may be all that is left."""
        with self._core.vault.transaction() as transaction:
            for path in (period.json_path, period.note_path):
                _add_aside(transaction, path, transaction.read(path) or b"")
        for day in period.days if period.type != "daily" else ():
            if not self._core.vault.exists(Period.around(day).json_path):
                self._consolidator.summarizer.rebuild(Period.around(day))
        self._consolidator.summarizer.rebuild(period)


def _references(record: NotedRecord) -> list[str]:
    if isinstance(record, Meeting):
        return [*record.decision_ids, *record.commitment_ids]
    if isinstance(record, Decision):
        return list(filter(None, (record.supersedes, record.superseded_by, record.meeting_id)))
    return []


def _conflict_copies(vault: Vault) -> Iterator[Problem]:
    for path in vault.files(""):
        if layout.is_under(path, layout.SET_ASIDE) or not (original := vault.original_of(path)):
            continue
        message = f"{path}: is a conflict copy of {original}"
        if is_merged_by_doctor(path):
            yield Problem("conflict_copy", message, partial(_merge, vault, path, original))
        else:
            yield Problem("conflict_copy", f"{message}; compare the two and delete one")


def _conflict_markers(vault: Vault) -> Iterator[Problem]:
    """Find a merge's markers. In a log both sides stay; elsewhere only a person can choose."""
    for path in vault.holding("", [b"<<<<<<< "], skip=[layout.SET_ASIDE], suffix=_MERGED):
        if _MARKERS.search(vault.read_bytes(path, math.inf)):
            message = f"{path}: has the conflict markers of a merge"
            if path.endswith(".jsonl") and layout.is_under(path, layout.BRAIN):
                yield Problem("conflict_markers", message, partial(_drop_markers, vault, path))
            else:
                yield Problem("conflict_markers", f"{message}; keep one side and delete them")


def _drop_markers(vault: Vault, path: str) -> None:
    markers = frozenset(sign * 7 for sign in (b"<", b"|", b"=", b">"))
    with vault.transaction() as transaction:
        drop_lines(transaction, path, markers, rows_too=False)


def _damaged_lines(core: Core) -> Iterator[Problem]:
    vault = core.vault
    for path in vault.files(layout.BRAIN, ".jsonl"):
        model = log.model if (log := core.features.log_at(path)) else None
        repair = cache(partial(_set_lines_aside, vault, path, model))  # Once for all its lines.
        for message in _bad_lines(path, vault.rows(path), model):
            yield Problem("damaged_line", message, repair)


def _damaged_files(vault: Vault) -> Iterator[Problem]:
    for path in vault.files(layout.BRAIN, ".json"):
        try:
            json.loads(decode(vault.read_bytes(path, math.inf)))
        except (ValueError, RecursionError, UnreadableFileError) as error:
            message = f"{path}: is not valid JSON: {error}"
            yield Problem("damaged_file", message, partial(_set_file_aside, vault, path))


def _bad_lines(path: str, reading: Reading, model: type[LogLine] | None) -> list[str]:
    return parse_records(
        path, reading if model else Reading(damaged=reading.damaged), model or LogLine
    )[1]


def _set_lines_aside(vault: Vault, path: str, model: type[LogLine] | None) -> None:
    def is_sound(row: Row) -> bool:
        return not _bad_lines(path, Reading([(0, row)]), model)

    with vault.transaction() as transaction:
        if taken := take_out(transaction, path, is_sound):
            _add_aside(transaction, path, taken)


def _set_file_aside(vault: Vault, path: str) -> None:
    with vault.transaction() as transaction:
        _add_aside(transaction, path, transaction.read(path) or b"")
        transaction.delete(path)


def _merge(vault: Vault, copy: str, original: str) -> None:
    """Add to a log the rows that only its copy has, without what either has forgotten."""
    with vault.transaction() as transaction:
        if original.endswith(".jsonl"):
            both = [row for path in (original, copy) for row in stored_rows(transaction, path)]
            kept = set(map(json.dumps, without_hidden(original, both)))
            for path in (original, copy):
                rewrite_log(transaction, path, lambda row: row if json.dumps(row) in kept else None)
            present = set(map(json.dumps, stored_rows(transaction, original)))
            theirs = stored_rows(transaction, copy)
            transaction.append(original, (row for row in theirs if json.dumps(row) not in present))
        _set_file_aside(vault, copy)


def _add_aside(transaction: Transaction, path: str, data: bytes) -> None:
    transaction.write(layout.aside(path), (transaction.read(layout.aside(path)) or b"") + data)
