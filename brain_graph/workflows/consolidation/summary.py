"""A summary as it is stored: its period, lines that cite their sources, and the audit trail."""

import calendar
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from brain_graph.errors import InvalidInputError
from brain_graph.language.dates.parse import parse_period
from brain_graph.language.languages import Language
from brain_graph.llm.answers import Usage
from brain_graph.vault import layout

PeriodType = Literal["daily", "weekly", "monthly"]

FOLDERS: dict[PeriodType, str] = {
    "daily": layout.DAILY,
    "weekly": layout.WEEKLY,
    "monthly": layout.MONTHLY,
}

_KEY = re.compile(r"(\d{4})(?:-?W(\d\d?)|[-./](\d\d?)(?:[-./](\d\d?))?)", re.IGNORECASE)

Section = Literal[
    "highlight",
    "decision",
    "meeting",
    "commitment",
    "task",
    "file",
    "question",
    "next",
    # Only in a thread's working memory.
    "context",
    "note",
]


@dataclass(frozen=True, order=True)
class Period:
    """A day, a week from Monday, or a month."""

    first: date
    type: PeriodType

    @classmethod
    def around(cls, day: date, period_type: PeriodType = "daily") -> Self:
        days_in = {"daily": 0, "weekly": day.weekday(), "monthly": day.day - 1}[period_type]
        return cls(day - timedelta(days_in), period_type)

    @classmethod
    def from_key(cls, key: str) -> Self | None:
        """Read `2026-02-16`, `2026-W08` or `2026-02`; None for anything else."""
        if not (match := _KEY.fullmatch(key.strip())):
            return None
        year, week, month, day = match.groups()
        if not date.min.year < int(year) < date.max.year:
            return None
        try:
            if week:
                return cls(date.fromisocalendar(int(year), int(week), 1), "weekly")
            return cls(date(int(year), int(month), int(day or 1)), "daily" if day else "monthly")
        except ValueError:
            return None

    @classmethod
    def from_path(cls, path: str) -> Self | None:
        """The period whose JSON or Markdown summary is at `path`."""
        period = cls.from_key(path.rpartition("/")[2].partition(".")[0])
        return period if period and path in (period.json_path, period.note_path) else None

    @property
    def key(self) -> str:
        if self.type == "weekly":
            year, week, _ = self.first.isocalendar()
            return f"{year:04}-W{week:02}"
        return self.first.isoformat()[: 10 if self.type == "daily" else 7]

    @property
    def days(self) -> list[date]:
        in_month = calendar.monthrange(self.first.year, self.first.month)[1]
        length = {"daily": 1, "weekly": 7, "monthly": in_month}[self.type]
        return [self.first + timedelta(offset) for offset in range(length)]

    @property
    def last(self) -> date:
        return self.days[-1]

    @property
    def json_path(self) -> str:
        return f"{FOLDERS[self.type]}/{self.key}.json"

    @property
    def note_path(self) -> str:
        return f"{FOLDERS[self.type]}/{self.key}.md"


def read_period(text: str, today: date, period_type: PeriodType | None = None) -> Period:
    """Read a key, or words like "last week". With `period_type`, a day stands for its period."""
    if named := Period.from_key(text):
        first, last = named.first, named.last
    else:
        span = parse_period(text, today)
        first, last = span.first, span.last
    for period in periods_around([first]):
        if period.type == (period_type or period.type) and last <= period.last:
            return period
    wanted = {"daily": "day", "weekly": "week", "monthly": "month", None: "day, week or month"}
    raise InvalidInputError(
        f"{text!r} is not one {wanted[period_type]}; write it like 2026-02-16, 2026-W08 or 2026-02"
    )


def periods_around(days: Iterable[date]) -> list[Period]:
    """List each day itself, its week and its month, none twice."""
    return list(dict.fromkeys(Period.around(day, kind) for day in days for kind in FOLDERS))


class Line(BaseModel):
    """One line of a summary. `sources` are the ids of what it rests on."""

    model_config = ConfigDict(frozen=True)

    section: Section
    text: str
    sources: tuple[str, ...]
    day: date
    title: str = ""
    detail: str = ""
    path: str = ""
    people: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        return f"{self.title}: {self.text}" if self.title else self.text


class LossNote(BaseModel):
    """Something that the summary leaves out, and the file that still has it."""

    what: str
    where: str
    event_ids: list[str] = []


class Summary(BaseModel):
    """The summary of a period, or a thread's working memory."""

    model_config = ConfigDict(frozen=True)

    # The key of a period, or the id of a thread.
    period: str
    language: Language
    overview: str
    topics: list[str]
    lines: list[Line]
    metrics: dict[str, int]
    source_daily_paths: list[str]
    source_event_ids: list[str]
    information_loss_notes: list[LossNote]
    confidence: float
    usage: Usage
    # A digest of the sources. While it matches them, there is nothing to do.
    fingerprint: str
    # The model is set but had no say, so a later run asks it again.
    awaits_model: bool = False

    def section(self, name: Section) -> list[Line]:
        return [line for line in self.lines if line.section == name]

    def texts(self, name: Section) -> list[str]:
        return [line.text for line in self.section(name)]

    @property
    def cited(self) -> set[str]:
        return {source for line in self.lines for source in line.sources}

    def readable_fields(self) -> dict[str, Any]:
        """The lines again, under the names and in the shapes that opencode-plugin-brain uses."""

        def rows(name: Section, text: str, detail: str) -> list[dict[str, Any]]:
            return [
                {text: line.text, detail: line.detail, "date": line.day.isoformat()}
                | ({"title": line.title} if line.title else {})
                | ({"participants": list(line.people)} if line.people else {})
                | ({"vault_path": line.path} if line.path else {})
                | {"sources": list(line.sources)}
                for line in self.section(name)
            ]

        return {
            "summary": "\n".join([self.overview, *self.texts("highlight")]),
            "key_decisions": rows("decision", "decision", "context"),
            "meetings": rows("meeting", "title", "summary"),
            "commitments": rows("commitment", "description", "summary"),
            "tasks": rows("task", "task_id", "summary"),
            "files_changed": rows("file", "path", "summary"),
            "open_questions": self.texts("question"),
            "continuation_notes": "\n".join(self.texts("next")),
            "mode": self.usage["mode"],
        }
