"""The rules for speaking unasked: how welcome each kind of alert is, and which were delivered."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import model_validator

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError
from brain_graph.language.dates.clock import Clock, Timestamp
from brain_graph.language.dates.parse import parse_date, parse_moment
from brain_graph.language.fields import IgnoreCase
from brain_graph.vault import layout
from brain_graph.vault.names import digest
from brain_graph.vault.projection import Lookup, Projection
from brain_graph.vault.record_log import LogLine, RecordLog, new_id
from brain_graph.workflows.alerts.alert import Alert, facets_of

Reaction = Literal["engaged", "ignored", "dismissed"]

FEEDBACK = f"{layout.BRAIN}/receptivity.jsonl"
NEUTRAL = 0.5
# Each reaction moves receptivity this share of the way to its target.
_STEP = 0.3
_TARGETS = {"engaged": 1.0, "ignored": 0.25, "dismissed": 0.0}
# It drifts back to neutral, or a kind that was silenced could never earn its way back.
_HALF_LIFE_DAYS = 60

DELIVERIES = f"{layout.BRAIN}/deliveries.jsonl"
# A topic that returns after this long is news again.
_TOPIC_REST = timedelta(days=30)


class Feedback(LogLine):
    trigger_subtype: str
    user_reaction: Annotated[Reaction, IgnoreCase]
    timestamp: Timestamp
    alert_id: str | None = None
    snooze_until: Timestamp | None = None
    # Set when the user has undone it.
    withdrawn: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_id(cls, row: Any) -> Any:
        """The lines that opencode-plugin-brain wrote have none."""
        return {"id": digest(str(row)), **row} if isinstance(row, dict) else row


def snooze_end(when: str | date | datetime, clock: Clock) -> datetime:
    """An exact time as it is, and a day as its start. "Monday" is the coming one."""
    moment = parse_moment(when, clock)
    if isinstance(when, str) and moment <= clock.now():
        moment = clock.start_of(parse_date(when, clock.today()))
    if moment <= clock.now():
        raise InvalidInputError(f"snooze_until must be in the future, but it is {moment:%Y-%m-%d}")
    return moment


@dataclass
class _Standing:
    levels: dict[str, tuple[float, datetime]] = field(default_factory=dict)
    # By an alert's facet, or by kind. None means for good.
    hidden_until: dict[str, datetime | None] = field(default_factory=dict)

    def take(self, feedback: Feedback) -> None:
        kind, reaction, at = feedback.trigger_subtype, feedback.user_reaction, feedback.timestamp
        level = self.level(kind, at)
        # "Later" is not "no".
        is_neutral = feedback.snooze_until and reaction != "engaged"
        self.levels[kind] = (
            level if is_neutral else level + _STEP * (_TARGETS[reaction] - level),
            at,
        )
        for key in facets_of(feedback.alert_id) if feedback.alert_id else [kind]:
            if feedback.snooze_until or (reaction == "dismissed" and feedback.alert_id):
                self.hidden_until[key] = feedback.snooze_until
            elif reaction == "engaged":
                self.hidden_until.pop(key, None)

    def level(self, kind: str, now: datetime) -> float:
        level, since = self.levels.get(kind, (NEUTRAL, now))
        kept: float = 0.5 ** (max(0, (now - since).days) / _HALF_LIFE_DAYS)
        return NEUTRAL + (level - NEUTRAL) * kept


class Receptivity:
    def __init__(self, core: Core) -> None:
        self._clock = core.clock
        self._log = RecordLog(core.vault, FEEDBACK, Feedback)
        self._standing = _Standing()
        self._projection = Projection(self._log.changes_since, self._fold)

    def record(
        self, kind: str, reaction: Reaction, alert_id: str | None, snooze_until: datetime | None
    ) -> None:
        now = self._clock.now()
        self._log.put(
            Feedback(
                id=new_id(now),
                trigger_subtype=kind,
                user_reaction=reaction,
                timestamp=now,
                alert_id=alert_id,
                snooze_until=snooze_until,
            )
        )

    def take_back(self, alert_id: str) -> None:
        """Undo the dismissals and snoozes of an alert, and what its kind lost by them."""
        facets = set(facets_of(alert_id))
        given = (f for f in self._log.all() if facets.intersection(facets_of(f.alert_id or "")))
        hiding = (f for f in given if f.snooze_until or f.user_reaction == "dismissed")
        self._log.put(*(f.updated(withdrawn=True) for f in hiding if not f.withdrawn))

    def of(self, kind: str) -> float:
        """From 0, unwelcome, to 1."""
        return round(self._current().level(kind, self._clock.now()), 3)

    def weigh(self, alerts: Iterable[Alert]) -> list[Alert]:
        """The alerts with their scores scaled, the highest first. Neutral changes nothing."""
        standing, now = self._current(), self._clock.now()
        weights = {kind: 0.4 + 1.2 * standing.level(kind, now) for kind in standing.levels}
        scored = [(min(1, alert.score * weights.get(alert.kind, 1)), alert) for alert in alerts]
        scored.sort(key=lambda item: -item[0])
        rounded = ((round(score, 3), alert) for score, alert in scored)
        # Most scores stay as they are, and a copy of every alert would slow each turn.
        return [a if s == a.score else replace(a, score=s) for s, a in rounded]

    def without_hidden(self, alerts: Iterable[Alert]) -> list[Alert]:
        """Those that are neither dismissed nor snoozed."""
        now = self._clock.now()
        put_away = self._current().hidden_until.items()
        hidden = {key for key, until in put_away if until is None or now < until}
        return [alert for alert in alerts if hidden.isdisjoint((alert.kind, *facets_of(alert.id)))]

    def woke_at(self, alert: Alert) -> datetime | None:
        """When a snooze of this very alert ended."""
        ends = map(self._current().hidden_until.get, facets_of(alert.id))
        return max(filter(None, ends), default=None)

    def _current(self) -> _Standing:
        self._projection.catch_up()
        return self._standing

    def _fold(self, _: object) -> None:
        standing = _Standing()
        for feedback in self._log.all():
            if not feedback.withdrawn:
                standing.take(feedback)
        self._standing = standing


class Delivered(LogLine):
    alert_id: str
    at: Timestamp


class Delivery:
    def __init__(self, core: Core, receptivity: Receptivity) -> None:
        self._core = core
        self._rules = core.settings.proactive
        self._receptivity = receptivity
        self._log = RecordLog(core.vault, DELIVERIES, Delivered)
        self._by_facet = Lookup(self._log, lambda sent: facets_of(sent.alert_id))
        self._by_day = Lookup(self._log, lambda sent: [str(core.clock.day_of(sent.at))])

    def why_silent(self) -> str | None:
        """Why nothing may be raised just now, whatever it is."""
        rules, now = self._rules, self._core.clock.now()
        if not rules.enabled:
            return "proactive.enabled is false"
        if _is_quiet(now.hour, *rules.quiet_hours):
            return "It is within the quiet hours"
        if not self._core.vault.is_writable:
            return "The vault is read-only, so a delivery could not be remembered"
        if len(self._by_day.ids(str(now.date()))) >= rules.daily_budget:
            return "Today's budget of alerts is used up"
        interval = timedelta(minutes=min(rules.min_interval_minutes, 366 * 1440))
        days = (str(now.date() - timedelta(back)) for back in range(interval.days + 2))
        if any(timedelta(0) <= now - sent.at < interval for sent in self._by_day.find(*days)):
            return "The last alert was too recent"
        return None

    def next_of(self, alerts: list[Alert]) -> Alert | None:
        """The first of the scored alerts that is worth an interruption and is news."""
        worthy = (alert for alert in alerts if alert.score >= self._rules.threshold)
        return next(filter(self._is_news, self._receptivity.without_hidden(worthy)), None)

    def claim(self, alert: Alert) -> bool:
        """Record that the alert is being raised. False if another process got there first."""
        with self._core.vault.transaction():
            if self.why_silent() or not self._is_news(alert):
                return False
            now = self._core.clock.now()
            self._log.put(Delivered(id=new_id(now), alert_id=alert.id, at=now))
        return True

    def _is_news(self, alert: Alert) -> bool:
        last = max((sent.at for sent in self._by_facet.find(*facets_of(alert.id))), default=None)
        return last is None or self._may_repeat(alert, last)

    def _may_repeat(self, alert: Alert, last: datetime) -> bool:
        if alert.kind == "repeated_topic" and self._core.clock.now() - last > _TOPIC_REST:
            return True
        woke = self._receptivity.woke_at(alert)
        return woke is not None and last < woke


def _is_quiet(hour: int, start: int, end: int) -> bool:
    return start <= hour < end if start <= end else hour >= start or hour < end
