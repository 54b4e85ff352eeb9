"""Has the worker summarise finished periods, so that no turn waits."""

import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date

from pydantic import BaseModel, ValidationError

from brain_graph.core import Core
from brain_graph.errors import VaultError
from brain_graph.kinds.timeline import days_in_log
from brain_graph.language.dates.clock import timestamp
from brain_graph.llm.replies import describe
from brain_graph.vault import layout
from brain_graph.vault.akashic.events import day_path
from brain_graph.vault.projection import Projection
from brain_graph.vault.worker import Lane
from brain_graph.workflows.consolidation.report import Outcome, Report, model_faults
from brain_graph.workflows.consolidation.summarizer import Plan, Summarizer

log = logging.getLogger(__name__)

_SUMMARIES = "consolidation"
_FILE = "consolidation/progress.json"
_GRACE_SECONDS = 30
_REST_AFTER_FAILURES_SECONDS = 300


class Progress(BaseModel):
    """How far automatic consolidation has come, as kept in the index folder."""

    zone: str = ""
    # Everything before this day was up to date when the event logs were as `logs` says.
    through: date | None = None
    logs: dict[str, str] = {}
    last_run: str | None = None
    error: str | None = None
    fallback_reasons: list[str] = []

    def days_changed_since(self, earlier: "Progress", core: Core) -> set[date] | None:
        """List the days to look at again; None for all of them."""
        if earlier.through is None or earlier.zone != self.zone:
            return None
        days = {earlier.through}
        for path in {*self.logs, *earlier.logs}:
            has_changed = self.logs.get(path) != earlier.logs.get(path)
            days.update(
                d for d in days_in_log(path, core.clock) if has_changed or d >= earlier.through
            )
        return days


def survey(core: Core) -> Progress:
    """Describe the progress that is made once everything that is now due is done."""
    logs = core.vault.snapshot([], folder=layout.EVENTS)
    return Progress(zone=str(core.clock.zone), through=core.clock.today(), logs=logs)


def _load_progress(core: Core) -> Progress:
    try:
        return Progress.model_validate_json((core.vault.index_dir / _FILE).read_bytes())
    except (OSError, ValidationError):
        return Progress()


def _save_progress(core: Core, progress: Progress) -> None:
    try:
        with core.vault.lock("consolidation-progress"):
            (file := core.vault.index_dir / _FILE).parent.mkdir(parents=True, exist_ok=True)
            (draft := file.with_suffix(".new")).write_bytes(progress.model_dump_json().encode())
            draft.replace(file)
    except (OSError, VaultError) as error:
        core.vault.warn(f"Cannot save the progress of consolidation: {error}")


@dataclass
class Unattended:
    """A run of the graph that nobody waits for: it has its plan, and goes on after a failure."""

    plan: Plan
    should_stop: Callable[[], bool]
    errors: list[str] = field(default_factory=list)

    def attempt(self, key: str, step: Callable[[], Outcome]) -> Outcome:
        try:
            return Outcome() if self.should_stop() else step()
        except Exception as error:
            log.exception("Consolidation failed: %s", key)
            self.errors.append(f"{key}: {describe(error)}")
            return Outcome()


class Background:
    """Runs the graph on the worker. A turn only notices a write; the job does the planning."""

    def __init__(
        self,
        core: Core,
        summarizer: Summarizer,
        run_graph: Callable[[Unattended], Report],
        lane: Lane,
    ) -> None:
        self._core = core
        self._jobs = core.vault.jobs
        self._summarizer = summarizer
        self._run_graph = run_graph
        self._lane = lane
        self._written = Projection(core.vault.changes_since, self._note_past, self._check_again)
        self._checked_on: date | None = None
        self._not_before = 0.0
        # Also here, since the failure may be that nothing can be written.
        self._error: str | None = None

    def status(self) -> dict[str, object]:
        progress = _load_progress(self._core)
        return {
            "running": self._jobs.is_busy(_SUMMARIES),
            "last_run": progress.last_run,
            "error": progress.error or self._error,
            "fallback_reasons": progress.fallback_reasons,
        }

    def catch_up(self) -> None:
        """Ask for the summaries, if a day has ended or an earlier one has changed."""
        if time.monotonic() < self._not_before:
            return
        today = self._core.clock.today()
        self._written.catch_up()
        if self._checked_on != today:
            self._checked_on = today
            if not self._jobs.submit(_SUMMARIES, self._summarize, lane=self._lane, finish=True):
                self._checked_on = None

    def clear_error(self) -> None:
        self._error = None
        if (progress := _load_progress(self._core)).error:
            _save_progress(self._core, progress.model_copy(update={"error": None}))

    def _note_past(self, paths: Iterable[str]) -> None:
        clock = self._core.clock
        current = day_path(clock.start_of(clock.today()))
        if any(layout.is_under(path, layout.EVENTS) and path < current for path in paths):
            self._check_again()

    def _check_again(self) -> None:
        self._checked_on = None

    def _summarize(self) -> None:
        core, errors, faults = self._core, list[str](), list[str]()
        reached = before = _load_progress(core)
        try:
            if not (core.vault.is_writable and core.vault.storage.refresh()):
                return
            after = survey(core)
            if (days := after.days_changed_since(before, core)) is None:
                days = self._summarizer.every_day()
            if not any(day < core.clock.today() for day in days):
                return
            if any((plan := self._summarizer.plan_automatic(days)).values()):
                # The newest day first, since that is the one that the user carries on from.
                plan["days"].reverse()
                run = Unattended(plan, self._should_stop, errors)
                faults = model_faults(self._run_graph(run))
                plan = self._summarizer.plan_automatic(days)
            reached = before if any(plan.values()) else after
        except Exception as error:
            log.exception("Consolidation failed: planning")
            errors.append(f"planning: {describe(error)}")
        if errors:
            # The next turn tries again; a failure that lasts is not retried on every turn.
            self._checked_on = None
            self._not_before = time.monotonic() + _REST_AFTER_FAILURES_SECONDS * bool(self._error)
        self._error = errors[0] if errors else None
        now = timestamp(core.clock.now())
        result = {"last_run": now, "error": self._error, "fallback_reasons": faults}
        _save_progress(core, reached.model_copy(update=result))

    def _should_stop(self) -> bool:
        return self._jobs.should_stop(_SUMMARIES, _GRACE_SECONDS)
