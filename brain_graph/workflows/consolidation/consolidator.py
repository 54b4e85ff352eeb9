"""Consolidation for one vault: what tools, commands, the heartbeat and the graph call."""

from collections.abc import Set
from datetime import date, timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

from brain_graph.core import Core, Feature
from brain_graph.errors import NotFoundError
from brain_graph.kinds.facts.facts import FACTS_NOTE
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.timeline import Timeline, days_in_log
from brain_graph.language.fields import choose
from brain_graph.llm.answers import combine
from brain_graph.llm.model import Model
from brain_graph.vault import layout
from brain_graph.vault.cache.lock import in_a_hurry
from brain_graph.vault.erasure import Erasure
from brain_graph.workflows.consolidation.activity import Activity, ActivityReader
from brain_graph.workflows.consolidation.audit import Audit, audit, matches, outlives_a_source
from brain_graph.workflows.consolidation.background import Background, Unattended
from brain_graph.workflows.consolidation.files import SummaryFiles, search_source
from brain_graph.workflows.consolidation.markdown import render
from brain_graph.workflows.consolidation.quotes import names_a_next_step
from brain_graph.workflows.consolidation.report import Outcome, Report, Request, Scope
from brain_graph.workflows.consolidation.scrubbing import scrub
from brain_graph.workflows.consolidation.snapshots import Snapshots
from brain_graph.workflows.consolidation.summarizer import Summarizer
from brain_graph.workflows.consolidation.summary import (
    Period,
    PeriodType,
    Summary,
    periods_around,
    read_period,
)
from brain_graph.workflows.extraction.extractor import Extractor

if TYPE_CHECKING:
    from langchain_core.runnables import Runnable, RunnableConfig


class Consolidator:
    """Runs the consolidation graph, reads summaries, and keeps them true after a forget."""

    def __init__(
        self, core: Core, model: Model, timeline: Timeline, profile: Profile, extractor: Extractor
    ) -> None:
        self._core = core
        self._profile = profile
        self._reader = reader = ActivityReader(core, timeline)
        self._files = files = SummaryFiles(core.vault)
        self._extractor = extractor
        self.summarizer = Summarizer(core, model, reader, files)
        self.snapshots = Snapshots(core, model, timeline.working, reader, files)
        self.background = Background(
            core, self.summarizer, self._run_unattended, "model" if model.is_set else "indexing"
        )
        self._last_day: tuple[str, Summary] | None = None
        core.features.register(Feature(sources=[search_source(core.clock)], rebuild=self._forget))

    def run(
        self,
        scope: str = "working",
        thread_id: str | None = None,
        config: "RunnableConfig | None" = None,
    ) -> Report:
        """Run the graph. Whatever is up to date is left alone."""
        request = Request(scope=choose(scope, Scope, "scope"), thread_id=thread_id)
        with self._core.tracing.internal(config) as own:
            report = cast(Report, self._graph.invoke(request, own))
        self._profile.write_note_if_due()
        return report

    def extract(self, scope: Scope, config: "RunnableConfig") -> Outcome:
        """Have the model read what is unread. Only `full` takes on a backlog."""
        known = {fact.id for fact in self._profile.log.all()}
        found = self._extractor.run(config, scope="new" if scope == "full" else "recent")
        facts = [r["id"] for r in found["records"] if r["kind"] == "fact" and r["id"] not in known]
        outcome = Outcome(
            written=[FACTS_NOTE] if facts else [], facts=facts, dropped=found["dropped"]
        )
        if found["read"] or found["unread"]:
            outcome["usage"] = combine([found])
        return outcome

    def audit(self, period: str) -> Audit:
        """Check the summary of a day, week or month, and those beneath it, against the events."""
        return audit(read_period(period, self._core.clock.today()), self._reader, self._files)

    def catch_up(self) -> None:
        """Start, in the background, on the days that have ended. Nearly free when none has."""
        if self._core.settings.consolidation.automatic:
            self.background.catch_up()
        self._extractor.listen()

    def on_turn(self, thread_id: str, compacted_to: Set[str] | None = None) -> None:
        """Have the thread's working memory refreshed, and its messages read, in the background."""
        if self._core.settings.consolidation.automatic:
            name = f"{'working' if compacted_to is None else 'compacted'} {thread_id}"
            refresh = in_a_hurry()(partial(self.snapshots.keep_fresh, thread_id, compacted_to))
            self._core.vault.jobs.submit(name, refresh, finish=True)
        self._extractor.listen()

    def status(self) -> dict[str, object]:
        """Report `running`, `last_run`, `error` and `fallback_reasons` of background work."""
        return self.background.status()

    def last_day(self) -> Summary | None:
        """Return the summary of the last active day before today, quoting it if need be."""
        day = self._reader.last_active(self._core.clock.today())
        return self._summary_of(day) if day else None

    def recap_of(self, day: date) -> dict[str, list[tuple[str, str]]]:
        """Return a day's summary, written or not, as (source id, text) pairs by section."""
        if not (activity := self._reader.day(day)) or not activity.items:
            return {}
        summary = self._summary_of(activity)
        recap = {"overview": [(summary.period, summary.overview)]}
        for line in summary.lines:
            # With no model and nothing marked as unfinished, "next" is only the last thing said.
            is_guess = summary.usage["mode"] == "fallback" and not names_a_next_step(line.text)
            if not (line.section == "next" and is_guess):
                recap.setdefault(line.section, []).append((line.sources[0], line.text))
        return recap

    def read(self, period_type: str, key: str | None = None) -> str:
        """Return a summary's note, by default the latest. One that is due is quoted instead."""
        kind: PeriodType = choose(period_type, PeriodType, "type")
        period = read_period(key, self._core.clock.today(), kind) if key else self._latest(kind)
        days = self._reader.period(period)
        stored = self._files.load(period)
        is_active = any(day.items for day in days)
        is_outdated = is_active and stored is not None and not matches(stored, days)
        if self._core.vault.exists(period.note_path) and not is_outdated:
            return self._core.vault.read_text(period.note_path)
        if not is_active:
            raise NotFoundError(f"Nothing was recorded in {period.key}, so it has no summary")
        summary = self.summarizer.peek(period, days)
        return self._files.with_notes(period, render(summary, period), summary.language)

    def _summary_of(self, day: Activity) -> Summary:
        period = Period.around(day.day)
        version = f"{day.fingerprint} {self._core.vault.version(period.json_path)}"
        if not (cached := self._last_day) or cached[0] != version:
            cached = self._last_day = (version, self.summarizer.peek(period, [day]))
        return cached[1]

    def _forget(self, erasure: Erasure) -> None:
        """Drop or rebuild, without the model, all that came from sources which are now gone."""
        periods = self._periods_touched(erasure)
        erasure.altered |= {period.note_path for period in periods}
        # Whatever its lines cite, a summary whose sources have changed may hold their words.
        rebuilt: set[date] = set()
        for period in sorted(periods, key=lambda period: (period.type != "daily", period)):
            stored = self._files.load(period)
            if stored and (
                not rebuilt.isdisjoint(period.days)
                or erasure.covers(stored.cited)
                or outlives_a_source(stored, self._reader.period(period))
            ):
                self.summarizer.rebuild(period)
                rebuilt.update(period.days if period.type == "daily" else ())
        for thread_id in self.snapshots.outdated(erasure):
            self.snapshots.rebuild(thread_id)
        scrub(self._core.vault, self._files, erasure.texts)
        self._last_day = None

    def _periods_touched(self, erasure: Erasure) -> set[Period]:
        """Find the periods of the erased days, and later ones that carry a question on."""
        days = {day for utc in erasure.days for day in days_in_log(f"{utc}", self._core.clock)}
        citing = self._core.vault.holding(layout.DAILY, erasure.citations(), ".json")
        days |= {period.first for period in filter(None, map(Period.from_path, citing))}
        return set(periods_around(days))

    def _latest(self, kind: PeriodType) -> Period:
        today = self._core.clock.today()
        written = [p for p in self._files.periods() if p.type == kind and p.first <= today]
        active = self._reader.last_active(today + timedelta(days=1))
        if active and (kind == "daily" or not written):
            return Period.around(active.day, kind)
        if not written:
            raise NotFoundError(f"There is no {kind} summary yet")
        return written[-1]

    def _run_unattended(self, run: Unattended) -> Report:
        # One call at a time, so that the worker's threads bound the calls of the process.
        config: RunnableConfig = {"configurable": {"unattended": run}, "max_concurrency": 1}
        return self.run("full", config=config)

    @cached_property
    def _graph(self) -> "Runnable[Any, Any]":
        from brain_graph.workflows.consolidation.graph import build_graph

        # False: inside an agent's tool, the agent's checkpointer is not to be inherited.
        return build_graph(lambda: self, checkpointer=False)
