"""The one source of the time and the time zone, and how a moment or a day is written."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo

import tzlocal
from pydantic import AfterValidator, PlainSerializer

from brain_graph.errors import SettingsError
from brain_graph.language.languages import Language, say

# `strftime` would give these in the language of the process's locale.
WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def timestamp(moment: datetime) -> str:
    """The stored form of a moment: ISO 8601 in UTC, with milliseconds."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def named_day(day: date, language: Language = "en") -> str:
    """Write a day with its weekday, as in "Monday 2026-03-02", whatever the process's locale."""
    weekday = day.weekday()
    return say(
        language, f"{WEEKDAY_NAMES[weekday]} {day}", f"{day} {'월화수목금토일'[weekday]}요일"
    )


def short_day(day: date) -> str:
    """Write a day as in "Mon 2026-03-02"."""
    return f"{WEEKDAY_NAMES[day.weekday()][:3]} {day}"


def day_and_month(day: date) -> str:
    """Write a day as in "2 March"."""
    return f"{day.day} {MONTH_NAMES[day.month - 1]}"


def _as_stored(moment: datetime) -> datetime:
    aware = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return aware.replace(microsecond=aware.microsecond // 1000 * 1000)


# A field of a stored record. It equals itself after a trip through the file.
Timestamp = Annotated[
    datetime, AfterValidator(_as_stored), PlainSerializer(timestamp, when_used="json")
]


class Clock:
    def __init__(self, now: Callable[[], datetime] | None = None, zone: str | None = None) -> None:
        self._now = now or (lambda: datetime.now(UTC))
        self.zone: tzinfo = ZoneInfo(zone) if zone else tzlocal.get_localzone()

    def now(self) -> datetime:
        """The present moment, in the user's time zone."""
        moment = self._now()
        if not isinstance(moment, datetime) or moment.tzinfo is None:
            raise SettingsError("clock must return a datetime with a time zone")
        return moment.astimezone(self.zone)

    def today(self) -> date:
        return self.now().date()

    def local(self, moment: datetime) -> datetime:
        """`moment` in the user's time zone; one without a zone is taken to be in it."""
        return moment.astimezone(self.zone) if moment.tzinfo else moment.replace(tzinfo=self.zone)

    def day_of(self, moment: datetime) -> date:
        return self.local(moment).date()

    def start_of(self, day: date) -> datetime:
        return datetime.combine(day, time.min, self.zone)

    def end_of(self, day: date) -> datetime:
        """The last moment of the day, so that ranges are inclusive at both ends."""
        # fold=1 takes the later 23:59 where clocks go back at midnight.
        return datetime.combine(day, time.max.replace(fold=1), self.zone)
