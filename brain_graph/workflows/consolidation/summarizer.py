"""Brings the summary of one period up to date, once, whoever else is trying."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from brain_graph.core import Core
from brain_graph.llm.answers import Usage
from brain_graph.llm.model import Model
from brain_graph.llm.runs import about_threads
from brain_graph.vault.vault import Vault
from brain_graph.workflows.consolidation import trail
from brain_graph.workflows.consolidation.activity import ActivityReader
from brain_graph.workflows.consolidation.composing import compose
from brain_graph.workflows.consolidation.files import SummaryFiles
from brain_graph.workflows.consolidation.items import Activity, is_intact
from brain_graph.workflows.consolidation.narration import Narrator
from brain_graph.workflows.consolidation.summary import Period, Summary

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

# Jobs share lock files, which would otherwise pile up day by day.
_LOCKS = 64


class Outcome(TypedDict, total=False):
    """What one step did. Plain data, because it is kept in graph state."""

    written: list[str]
    removed: list[str]
    facts: list[str]
    dropped: list[str]
    usage: Usage


@contextmanager
def sole_worker(vault: Vault, name: str) -> Iterator[None]:
    """Waits as long as it takes: the holder's model calls are bounded, and so is its life."""
    lock = vault.lease(f"consolidation-{zlib.crc32(name.encode(errors='replace')) % _LOCKS}")
    while not lock.acquire(timeout=60):
        continue
    try:
        yield
    finally:
        lock.release()


class Summarizer:
    def __init__(self, core: Core, model: Model, reader: ActivityReader, files: SummaryFiles):
        self._core = core
        self._model = model
        self._reader = reader
        self._files = files

    def is_due(self, period: Period, fingerprint: str | None) -> bool:
        """`fingerprint` is that of the period's sources, or None when nothing happened in it."""
        stored = self._files.load(period)
        if stored is None or fingerprint is None:
            return stored is not None or fingerprint is not None
        return (
            stored.fingerprint != fingerprint
            or (stored.awaits_model and self._model.is_set)
            or not self._core.vault.exists(period.note_path)
        )

    def update(self, period: Period, config: "RunnableConfig | None" = None) -> Outcome:
        with sole_worker(self._core.vault, period.key):
            days = self._reader.period(period)
            if not any(day.items for day in days):
                return self.rebuild(period)
            stored = self._current(period, days)
            if stored and not (stored.awaits_model and self._model.is_set):
                is_note_lost = not self._core.vault.exists(period.note_path)
                return self._save(period, stored) if is_note_lost else Outcome()
            config = about_threads(config, (item.thread for day in days for item in day.items))
            summary = self._compose(period, days, Narrator(self._model, config))
            if stored and summary.awaits_model and summary.usage["mode"] == "fallback":
                return Outcome(usage=summary.usage)
            with self._core.vault.transaction():
                unchanged = is_intact(days, self._reader.period(period))
                outcome = self._save(period, summary) if unchanged else self.rebuild(period)
            return outcome | Outcome(usage=summary.usage)

    def rebuild(self, period: Period) -> Outcome:
        """Write the summary again without the model, or remove it if nothing is left to tell."""
        # Composed before the vault is locked, and again only if its sources changed meanwhile.
        cursor = self._core.vault.changes_since(None).cursor
        summary = self._quoted(period)
        with self._core.vault.transaction():
            is_written = self._core.vault.changes_since(cursor).cursor != cursor
            if is_written and not self._still_holds(period, summary):
                summary = self._quoted(period)
            if summary:
                return self._save(period, summary)
            if not self._files.load(period):
                return Outcome()
            self._files.remove(period.json_path)
            return Outcome(removed=[period.note_path])

    def peek(self, period: Period, days: Sequence[Activity]) -> Summary:
        """The stored summary if it is current; else one quoted on the spot, and not stored."""
        return self._current(period, days) or self._compose(period, days, Narrator())

    def _quoted(self, period: Period) -> Summary | None:
        days = self._reader.period(period)
        if not any(day.items for day in days):
            return None
        summary = self._compose(period, days, Narrator())
        return summary.model_copy(update={"awaits_model": self._model.is_set})

    def _still_holds(self, period: Period, summary: Summary | None) -> bool:
        return bool(summary and not trail.outlives_a_source(summary, self._reader.period(period)))

    def _current(self, period: Period, days: Sequence[Activity]) -> Summary | None:
        stored = self._files.load(period)
        return stored if stored and trail.matches(stored, days) else None

    def _compose(self, period: Period, days: Sequence[Activity], narrator: Narrator) -> Summary:
        active = [day for day in days if day.items and period.type != "daily"]
        dailies = [self.peek(Period.around(day.day), [day]) for day in active]
        return compose(period, days, dailies, narrator, self._core.settings.language)

    def _save(self, period: Period, summary: Summary) -> Outcome:
        return Outcome(written=[period.note_path] if self._files.save(period, summary) else [])
