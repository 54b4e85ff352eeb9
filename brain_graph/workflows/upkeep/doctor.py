"""Checks a vault, and repairs what can be repaired without discarding anything."""

from collections.abc import Iterator
from functools import partial

from brain_graph.core import Core
from brain_graph.kinds.folder import NotedRecord
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Decision, Meeting, Person
from brain_graph.search.indexing.index import Progress, no_progress
from brain_graph.sources.thalamus.thalamus import SyncReport, Thalamus
from brain_graph.vault import layout
from brain_graph.vault.record_log import LogLine
from brain_graph.workflows.consolidation.consolidator import Consolidator
from brain_graph.workflows.consolidation.files import SummaryFiles
from brain_graph.workflows.consolidation.summary import Period
from brain_graph.workflows.upkeep import file_checks
from brain_graph.workflows.upkeep.file_checks import Finding, Problem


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
        checks = (
            partial(file_checks.conflict_copies, vault),
            partial(file_checks.conflict_markers, vault),
            partial(file_checks.damaged_lines, vault, self._model_of),
            partial(file_checks.damaged_files, vault),
            self._dangling_records,
            self._dangling_summaries,
            drift.__iter__,
        )
        findings = []
        for check in checks:
            for problem in list(check()):
                if fix and problem.repair:
                    problem.repair()
                findings.append(
                    Finding(problem.kind, problem.message, fix and bool(problem.repair))
                )
        if fix and findings:
            self._thalamus.sync()
        return findings

    def reindex(self, progress: Progress = no_progress) -> SyncReport:
        """Build the index again from the files."""
        self._core.search.index.discard()
        return self._thalamus.sync(progress)

    def _model_of(self, path: str) -> type[LogLine] | None:
        return log.model if (log := self._core.features.log_at(path)) else None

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
        """The old summary may be all that is left of its events, so a copy is set aside."""
        with self._core.vault.transaction() as transaction:
            for path in (period.json_path, period.note_path):
                file_checks.add_aside(transaction, path, transaction.read(path) or b"")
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
