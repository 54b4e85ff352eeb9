"""The page's own words, dates and counts, in English or Korean."""

import tomllib
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from functools import cache
from pathlib import Path

from brain_graph.language.dates.clock import MONTH_NAMES, WEEKDAY_NAMES, day_and_month
from brain_graph.language.languages import Language


@cache
def korean() -> dict[str, str]:
    """Each English label's translation."""
    return tomllib.loads(Path(__file__).with_name("korean.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Labels:
    language: Language
    zone: tzinfo

    def __call__(self, english: str, *values: object) -> str:
        """A label, with `values` in place of its `{}`."""
        label = self.of(english)
        return label.format(*values) if values else label

    def of(self, english: str) -> str:
        return korean().get(english, english) if self.language == "ko" else english

    def word(self, name: object) -> str:
        """The name of a kind, field or status. One of a developer's own stays as it is."""
        return self.of(str(name).replace("_", " "))

    def count(self, number: int, noun: str) -> str:
        if self.language == "ko":
            return self("{} " + noun, f"{number:,}")
        return f"{number:,} {noun}{'s' * (number != 1)}"

    def day(self, when: date | str) -> str:
        try:
            local = self._local(when)
        except ValueError:
            # A field of text may only look like a date.
            return str(when)
        if self.language == "ko":
            return f"{local.year}년 {local.month}월 {local.day}일"
        return f"{local.day} {self.month(local)}"

    def weekday(self, day: date) -> str:
        if self.language == "ko":
            return f"{day.month}월 {day.day}일 {'월화수목금토일'[day.weekday()]}요일"
        return f"{WEEKDAY_NAMES[day.weekday()]} {day_and_month(day)}"

    def month(self, day: date) -> str:
        if self.language == "ko":
            return f"{day.year}년 {day.month}월"
        return f"{MONTH_NAMES[day.month - 1][:3]} {day.year}"

    def moment(self, when: datetime | str) -> str:
        return f"{self.day(when)}, {self._local(when):%H:%M}"

    def _local(self, when: date | str) -> date:
        if isinstance(when, str):
            when = datetime.fromisoformat(when) if "T" in when else date.fromisoformat(when)
        return when.astimezone(self.zone) if isinstance(when, datetime) else when
