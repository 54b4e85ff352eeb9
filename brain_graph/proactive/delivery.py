"""The rules for speaking unasked. Their state is a log in the vault, shared between processes."""

from datetime import datetime, timedelta

from brain_graph.core import Core
from brain_graph.dates.clock import Timestamp
from brain_graph.proactive.alert import Alert, facets_of
from brain_graph.proactive.receptivity import Receptivity
from brain_graph.vault import layout
from brain_graph.vault.lookup import Lookup
from brain_graph.vault.record_log import Record, RecordLog, new_id

DELIVERIES = f"{layout.BRAIN}/deliveries.jsonl"
# A topic that returns after this long is news again.
_TOPIC_REST = timedelta(days=30)


class Delivered(Record):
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
