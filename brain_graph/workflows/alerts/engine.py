"""The proactive engine: the steps from detection to delivery, and the calls that run them."""

import re
from collections.abc import Callable, Collection
from contextvars import copy_context
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from brain_graph.core import Core, Feature, Log
from brain_graph.errors import NotFoundError
from brain_graph.kinds.linked.models import Decision
from brain_graph.kinds.problems import Problems
from brain_graph.kinds.tasks.tasks import Tasks
from brain_graph.kinds.timeline import Timeline
from brain_graph.language.fields import choose
from brain_graph.language.sentences import clip
from brain_graph.llm.answers import Usage
from brain_graph.llm.model import Model
from brain_graph.vault import layout
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.projection import Projection
from brain_graph.workflows.alerts.alert import Alert, AlertKind
from brain_graph.workflows.alerts.brief import Brief, BriefMaker, SummaryOf
from brain_graph.workflows.alerts.brief_text import BriefNotes, brief_fields
from brain_graph.workflows.alerts.delivery import (
    DELIVERIES,
    FEEDBACK,
    Delivered,
    Delivery,
    Feedback,
    Reaction,
    Receptivity,
    snooze_end,
)
from brain_graph.workflows.alerts.detectors import Detectors
from brain_graph.workflows.alerts.repeated_topics import RepeatedTopics
from brain_graph.workflows.alerts.reversal.finder import Effort, ReversalFinder

if TYPE_CHECKING:
    from langchain_core.runnables import Runnable, RunnableConfig

_REVERSALS_SHOWN = 5


@dataclass(frozen=True)
class Check:
    """`reason` says why there are no alerts."""

    alerts: list[Alert]
    reason: str | None = None


@dataclass(frozen=True)
class FeedbackResult:
    """What feedback led to."""

    kind: AlertKind
    receptivity: float
    alert_id: str | None
    snooze_until: datetime | None


class Proactive:
    """Alerts and briefs for one vault. `detect` to `deliver` are the nodes of its graph."""

    def __init__(
        self,
        core: Core,
        model: Model,
        timeline: Timeline,
        summary_of: SummaryOf,
        tasks: Tasks,
        catch_up: Callable[[], None],
        problems: Problems,
    ) -> None:
        """`catch_up` records the promises in messages that the background has not come to yet."""
        self._catch_up = catch_up
        self._core = core
        self._records = records = timeline.records
        self._briefs = BriefMaker(core, records, timeline, summary_of, tasks.unfinished)
        self._detectors = Detectors(core, timeline)
        self._notes = BriefNotes(core, records, self._detectors)
        self._reversals = ReversalFinder(core, model, records.decisions.folder.log)
        self._topics = RepeatedTopics(core, timeline, problems)
        self._receptivity = Receptivity(core)
        self._delivery = Delivery(core, self._receptivity)
        # The scored alerts about "records" and about "topics", by the hour in which they hold.
        self._standby: dict[tuple[str, date, int], list[Alert]] = {}
        self._written = Projection(core.vault.changes_since, self._outdate, self._standby.clear)
        logs = [
            Log(DELIVERIES, Delivered, holds_text=False),
            Log(FEEDBACK, Feedback, holds_text=False),
        ]
        core.features.register(
            Feature(logs=logs, rebuild=lambda _: self._notes.clear(), purge=self._purge)
        )

    def alerts(self, config: "RunnableConfig | None" = None) -> list[Alert]:
        """List every alert that holds now, the highest score first, dismissed ones too."""
        self._catch_up()
        return self._run({"include_dismissed": True}, config).alerts

    def check(self, config: "RunnableConfig | None" = None) -> Check:
        """List for a user who asks all that is not dismissed or snoozed, also in Home.md."""
        self._catch_up()
        check = self._run({}, config)
        self._notes.show_alerts(check.alerts)
        return check

    def unasked(self, without: Collection[str] = (), *, is_preview: bool = False) -> Alert | None:
        """The one alert to raise now, if any, recorded as delivered. It waits for no model.

        `without` are kinds of alert that this agent is not to raise. A preview records nothing.
        """
        # Most turns have nothing to raise, and are spared the cost of loading and running a graph.
        if self._delivery.why_silent() or not self._is_any_due(without):
            return None
        request = {"asked": False, "wait": False, "without": [*without], "preview": is_preview}
        from langchain_core.runnables.config import var_child_runnable_config

        # Without the agent's config, the run stays out of its stream and its step limit.
        apart = copy_context()
        apart.run(var_child_runnable_config.set, None)
        return next(iter(apart.run(self._run, request, None).alerts), None)

    def possible_reversals(self, decision: Decision) -> list[dict[str, Any]]:
        """The decisions that may conflict with this one, by the rules and without delay."""
        found = []
        for suspicion in self._reversals.suspicions("all", about=decision.id):
            other = suspicion.older if suspicion.newer.id == decision.id else suspicion.newer
            alert = self._detectors.reversal(suspicion)
            found.append(
                {
                    "decision_id": other.id,
                    "title": clip(other.title, 40),
                    "decision": clip(other.decision, 100),
                    "date": str(self._core.clock.day_of(other.timestamp)),
                    "older_id": suspicion.older.id,
                    "newer_id": suspicion.newer.id,
                    "why": alert.why_now,
                    "alert_id": alert.id,
                }
            )
        return found[-_REVERSALS_SHOWN:]

    def brief(self, *, save: bool = True) -> dict[str, Any]:
        """Make the morning brief. `save` also writes it as a note, and the alerts in Home.md."""
        brief = self.whole_brief()
        if save:
            alerts = [*self._about_records("all"), *self._topics.alerts()]
            self._notes.save(brief, self._receptivity.without_hidden(self.score(alerts)))
        return brief_fields(self._core, brief)

    def whole_brief(self) -> Brief:
        """Make the brief with the means to list each section in full. No note is written."""
        self._catch_up()
        without_hidden = self._receptivity.without_hidden
        found = self._reversals.suspicions("all")
        suspicions = [s for s in found if without_hidden([self._detectors.reversal(s)])]
        reviews = [decision for decision, _ in self._detectors.due_reviews()]
        return self._briefs.make(suspicions, reviews)

    def bring_back(self, alert_id: str) -> None:
        """Undo putting an alert away."""
        self._receptivity.take_back(alert_id)

    def feedback(
        self,
        kind: str,
        reaction: str,
        *,
        alert_id: str | None = None,
        snooze_until: str | date | datetime | None = None,
    ) -> FeedbackResult:
        """Learn from a reaction. A snooze without `alert_id` covers the whole kind."""
        known: AlertKind = choose(kind, AlertKind, "trigger_subtype")
        how: Reaction = choose(reaction, Reaction, "reaction")
        identifier = self._identify(known, alert_id.strip()) if alert_id else None
        until = snooze_end(snooze_until, self._core.clock) if snooze_until else None
        self._receptivity.record(known, how, identifier, until)
        return FeedbackResult(known, self._receptivity.of(known), identifier, until)

    def detect(self, *, wait: bool = True) -> list[Alert]:
        """What the rules find, and what the model has confirmed before.

        Without `wait`, it leaves out what needs the search index or a backlog of comparisons.
        """
        if not wait:
            return self._on_standby()
        return [*self._about_records("search"), *self._topics.alerts()]

    def verify(
        self, alerts: list[Alert], config: "RunnableConfig | None" = None
    ) -> tuple[list[Alert], list[Usage]]:
        """Let the model, if there is one, strike out suspected reversals and add to them."""
        if not (usages := self._reversals.consult_model(config)):
            return alerts, []
        self._written.rewind()
        others = [alert for alert in alerts if alert.kind != "decision_reversal"]
        suspicions = reversed(self._reversals.suspicions("search"))
        return [*others, *map(self._detectors.reversal, suspicions)], usages

    def score(self, alerts: list[Alert]) -> list[Alert]:
        return self._receptivity.weigh(alerts)

    def gate(self, alerts: list[Alert], *, asked: bool) -> Check:
        """Keep what may be shown: if not `asked`, at most one alert, within the delivery rules."""
        if not alerts:
            return Check([], "Nothing needs attention")
        if asked:
            shown = self._receptivity.without_hidden(alerts)
            return Check(shown, None if shown else "Every alert is dismissed or snoozed")
        if reason := self._delivery.why_silent():
            return Check([], reason)
        best = self._delivery.next_of(alerts)
        return Check([best]) if best else Check([], "Nothing new is worth an interruption")

    def deliver(self, alerts: list[Alert]) -> Check:
        """Spend the budget on alerts that passed the gate unasked."""
        claimed = [alert for alert in alerts if self._delivery.claim(alert)]
        return Check(claimed, None if claimed else "Another process has just raised an alert")

    def _run(self, request: dict[str, Any], config: "RunnableConfig | None") -> Check:
        with self._core.tracing.internal(config) as own:
            result = self._graph.invoke(request, own)
        return Check([Alert.from_dict(fields) for fields in result["alerts"]], result["reason"])

    @cached_property
    def _graph(self) -> "Runnable[Any, Any]":
        from brain_graph.workflows.alerts.graph import build_graph

        # False: inside an agent's tool, the agent's checkpointer is not to be inherited.
        return build_graph(lambda: self, checkpointer=False)

    def _about_records(self, effort: Effort) -> list[Alert]:
        return self._detectors.alerts(self._reversals.suspicions(effort))

    def _is_any_due(self, without: Collection[str]) -> bool:
        wanted = (alert for alert in self._on_standby() if alert.kind not in without)
        return self._delivery.next_of(self._receptivity.weigh(wanted)) is not None

    def _on_standby(self) -> list[Alert]:
        """The alerts, looked for again only after a write or when the hour turns."""
        now, standby = self._core.clock.now(), self._standby
        records, topics = (("records", now.date(), now.hour), ("topics", now.date(), now.hour))
        with self._written.current():
            if records not in standby:
                standby.clear()
                standby[records] = self._about_records("latest")
            if topics not in standby:
                standby[topics] = self._topics.alerts()
            return [*standby[records], *standby[topics]]

    def _outdate(self, paths: Collection[str]) -> None:
        for key in list(self._standby):
            if key[0] == "topics" or any(map(_is_record, paths)):
                del self._standby[key]

    def _purge(self, erasure: Erasure) -> None:
        """Drop all that was derived from these records or messages."""
        log = self._records.decisions.folder.log
        if any(log.get(each) or log.is_forgotten(each) for each in erasure.ids):
            self._reversals.forget()
        self._topics.forget()
        self._written.rewind()

    def _identify(self, kind: AlertKind, given: str) -> str:
        """An alert's id, also from the id of its record or from its topic."""
        if re.fullmatch(rf"{kind}:[0-9a-f]{{10}}(?:-[0-9a-f]{{10}}){{0,9}}", given):
            return given
        for alert in self.detect():
            if alert.kind == kind and given.casefold() in map(str.casefold, alert.subjects):
                return alert.id
        raise NotFoundError(
            f"There is no {kind} alert with the id {given[:80]!r}; brain_proactive_check lists them"
        )


def _is_record(path: str) -> bool:
    return layout.is_under(path, layout.CEO)
