"""Finds the periods whose summary is due, and brings each up to date, once across processes."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from typing_extensions import TypedDict

from brain_graph.core import Core
from brain_graph.llm.model import Model
from brain_graph.llm.runs import about_threads
from brain_graph.vault.names import digest
from brain_graph.vault.vault import Vault
from brain_graph.workflows.consolidation import audit
from brain_graph.workflows.consolidation.activity import Activity, ActivityReader, is_intact
from brain_graph.workflows.consolidation.composing import compose
from brain_graph.workflows.consolidation.files import SummaryFiles
from brain_graph.workflows.consolidation.narration import Narrator
from brain_graph.workflows.consolidation.report import Outcome, Scope
from brain_graph.workflows.consolidation.summary import Period, Summary, periods_around

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

# Jobs share lock files, which would otherwise pile up day by day.
_LOCKS = 64


class Plan(TypedDict):
    """The keys of the periods that are due, oldest first."""

    days: list[str]
    rollups: list[str]


class _Day(NamedTuple):
    """All that planning keeps of a day, since it may read years of them."""

    fingerprint: str
    is_active: bool


@contextmanager
def sole_worker(vault: Vault, name: str) -> Iterator[None]:
    """Hold the lock of a job. The wait has no limit, since the holder's model calls have one."""
    lock = vault.lease(f"consolidation-{zlib.crc32(name.encode(errors='replace')) % _LOCKS}")
    while not lock.acquire(timeout=60):
        continue
    try:
        yield
    finally:
        lock.release()


class Summarizer:
    """Plans and writes the summaries of days, weeks and months."""

    def __init__(self, core: Core, model: Model, reader: ActivityReader, files: SummaryFiles):
        self._core = core
        self._model = model
        self._reader = reader
        self._files = files

    def plan(self, scope: Scope) -> Plan:
        """Plan what was asked for. Today's summary counts, though the day is not over."""
        today = self._core.clock.today()
        if scope == "full":
            periods = periods_around(self.every_day())
            return self._due(p for p in periods if p.last < today or p == Period.around(today))
        if scope == "daily":
            last = self._reader.last_active(before=today)
            return self._due(map(Period.around, [last.day, today] if last else [today]))
        return Plan(days=[], rollups=[])

    def plan_automatic(self, days: Iterable[date]) -> Plan:
        """Plan the finished periods around `days`. Unasked, the plugin's summaries stay."""
        today = self._core.clock.today()
        periods = {
            p for p in periods_around(days) if p.last < today and not self._files.is_foreign(p)
        }
        seen: dict[date, _Day | None] = {}
        rollups = self._due((p for p in periods if p.type != "daily"), seen)["rollups"]
        # A new week or month needs days of ours beneath it.
        beneath = {Period.around(day) for key in rollups for day in period_of(key).days}
        return self._due(periods | beneath, seen)

    def every_day(self) -> set[date]:
        """List days that may have activity, and days with a summary, whose sources may be gone."""
        return {*self._reader.possible_days(), *(period.first for period in self._files.periods())}

    def update(self, period: Period, config: "RunnableConfig | None" = None) -> Outcome:
        """Write a period's summary with the model, unless it is up to date."""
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
            if is_written and (
                not summary or audit.outlives_a_source(summary, self._reader.period(period))
            ):
                summary = self._quoted(period)
            if summary:
                return self._save(period, summary)
            if not self._files.load(period):
                return Outcome()
            self._files.remove(period.json_path)
            return Outcome(removed=[period.note_path])

    def peek(self, period: Period, days: Sequence[Activity]) -> Summary:
        """Return the stored summary if it is current; else quote one, and store nothing."""
        return self._current(period, days) or self._compose(period, days, Narrator())

    def _due(self, periods: Iterable[Period], seen: dict[date, _Day | None] | None = None) -> Plan:
        """Compare summaries with their sources. Each day is read once, and kept in `seen`."""
        seen = {} if seen is None else seen
        plan = Plan(days=[], rollups=[])
        for period in sorted(periods):
            for day in period.days:
                if day not in seen:
                    read = self._reader.day(day)
                    seen[day] = _Day(read.fingerprint, bool(read.items)) if read else None
            if self._is_due(period, list(filter(None, map(seen.get, period.days)))):
                plan["days" if period.type == "daily" else "rollups"].append(period.key)
        return plan

    def _is_due(self, period: Period, days: Sequence[_Day]) -> bool:
        stored, is_active = self._files.load(period), any(day.is_active for day in days)
        if stored is None or not is_active:
            return stored is not None or is_active
        return (
            stored.fingerprint != digest(*(day.fingerprint for day in days))
            or (stored.awaits_model and self._model.is_set)
            or not self._core.vault.exists(period.note_path)
        )

    def _quoted(self, period: Period) -> Summary | None:
        days = self._reader.period(period)
        if not any(day.items for day in days):
            return None
        summary = self._compose(period, days, Narrator())
        return summary.model_copy(update={"awaits_model": self._model.is_set})

    def _current(self, period: Period, days: Sequence[Activity]) -> Summary | None:
        stored = self._files.load(period)
        return stored if stored and audit.matches(stored, days) else None

    def _compose(self, period: Period, days: Sequence[Activity], narrator: Narrator) -> Summary:
        active = [day for day in days if day.items and period.type != "daily"]
        dailies = [self.peek(Period.around(day.day), [day]) for day in active]
        return compose(period, days, dailies, narrator, self._core.settings.language)

    def _save(self, period: Period, summary: Summary) -> Outcome:
        return Outcome(written=[period.note_path] if self._files.save(period, summary) else [])


def period_of(key: str) -> Period:
    """Return the period for a key of a `Plan`."""
    if not (period := Period.from_key(key)):
        raise ValueError(f"{key!r} is not the key of a period")
    return period
