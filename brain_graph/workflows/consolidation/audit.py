"""The audit trail of a summary: writes what it leaves out, and checks that the trail is true."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any

from brain_graph.errors import NotFoundError
from brain_graph.language.languages import Language, say
from brain_graph.vault import layout
from brain_graph.vault.akashic.events import Event, day_path
from brain_graph.vault.names import digest
from brain_graph.workflows.consolidation.activity import (
    DECISION_TOKENS,
    Activity,
    ActivityReader,
    Item,
    Kind,
    brief,
    items_in,
)
from brain_graph.workflows.consolidation.files import SummaryFiles, as_summary
from brain_graph.workflows.consolidation.summary import Line, LossNote, Period, Summary

_KOREAN_KINDS: dict[Kind, str] = {
    "decision": "결정",
    "meeting": "회의",
    "commitment": "약속",
    "task": "작업",
    "file": "파일 변경",
    "message": "메시지",
    "note": "메모",
    "context": "맥락",
    "other": "기타 이벤트",
}
_ENGLISH_KINDS = {
    "task": "task update",
    "file": "file change",
    "context": "context note",
    "other": "other event",
}

_IDS_SHOWN = 5
_REFRESH = "run `brain consolidate full`"


def fingerprint_of(days: Iterable[Activity]) -> str:
    return digest(*(day.fingerprint for day in days))


def matches(summary: Summary, days: Sequence[Activity]) -> bool:
    """Tell whether a summary was made from these very sources."""
    return summary.fingerprint == fingerprint_of(days)


def outlives_a_source(summary: Summary, days: Sequence[Activity]) -> bool:
    """Tell whether it may hold something forgotten. Names are no part of the fingerprint."""
    named = {name for item in items_in(days) for name in item.people}
    return not matches(summary, days) or not all(named >= {*line.people} for line in summary.lines)


def confidence(days: Sequence[Activity], cited: Set[str]) -> float:
    """Compute readable × (1 + covered) / 2. docs/vault-format.md explains both shares."""
    items = items_in(days)
    if not items:
        return 0.0
    readable = len(items) / (len(items) + len({gap for day in days for gap in day.gaps}))
    covered = sum(cited >= set(item.sources) for item in items) / len(items)
    return round(readable * (1 + covered) / 2, 3)


def loss_notes(
    days: Sequence[Activity], cited: Set[str], language: Language, *, is_rollup: bool
) -> list[LossNote]:
    """List what is not cited. A week or month points down to its days, and a day to the logs."""
    notes = []
    for day in days:
        event_ids = {event.id for event in day.events}
        left_out: dict[str, list[Item]] = {}
        for item in day.items:
            if not cited >= set(item.sources):
                where = Period.around(day.day).json_path if is_rollup else item.where
                left_out.setdefault(where, []).append(item)
        for where, items in left_out.items():
            ids = dict.fromkeys(s for item in items for s in item.sources if s in event_ids)
            what = say(language, "Not quoted: ", "인용하지 않음: ") + counted(items, language)
            notes.append(LossNote(what=what, where=where, event_ids=list(ids)))
    return notes + _without_content(days, language) + _unreadable(days, language)


def dropped_lines(dropped: Iterable[tuple[str, str]], language: Language) -> list[LossNote]:
    """List the model's lines that failed a check twice."""
    label = say(language, "Dropped from the model's draft", "모델의 초안에서 제외")
    return [
        LossNote(what=f"{label}: “{text}” ({why})", where=layout.EVENTS) for text, why in dropped
    ]


def counted(items: Sequence[Item], language: Language) -> str:
    """Count items by kind, as in `2 decisions, 1 meeting`."""
    kinds = Counter(item.kind for item in items)
    return ", ".join(
        say(
            language,
            f"{count} {_ENGLISH_KINDS.get(kind, kind)}{'s' * (count > 1)}",
            f"{korean} {count}건",
        )
        for kind, korean in _KOREAN_KINDS.items()
        if (count := kinds[kind])
    )


def _without_content(days: Sequence[Activity], language: Language) -> list[LossNote]:
    told = {source for item in items_in(days) for source in item.sources}
    by_file: dict[str, list[Event]] = {}
    for event in (event for day in days for event in day.events if event.id not in told):
        by_file.setdefault(day_path(event.timestamp), []).append(event)
    return [
        LossNote(
            what=say(language, "Nothing to summarise: ", "요약할 내용 없음: ")
            + ", ".join(f"{n} × {name}" for name, n in Counter(e.type for e in events).items()),
            where=where,
            event_ids=[event.id for event in events],
        )
        for where, events in by_file.items()
    ]


def _unreadable(days: Sequence[Activity], language: Language) -> list[LossNote]:
    labels = {
        "damaged": say(language, "Unreadable", "읽을 수 없음"),
        "missing": say(language, "Missing messages", "없어진 메시지"),
    }
    names: dict[tuple[str, str], list[str]] = {}
    for gap in dict.fromkeys(gap for day in days for gap in day.gaps):
        names.setdefault((gap.kind, gap.where), []).append(gap.name)
    return [
        LossNote(what=f"{labels[kind]}: {', '.join(listed)}", where=where)
        for (kind, where), listed in names.items()
    ]


@dataclass(frozen=True)
class Audit:
    """The result of checking a summary against the events of its period.

    Of the period's `events`, `represented` are cited, and `accounted` are only in loss notes.
    `days` holds the audits of a week's or a month's days.
    """

    period: str
    path: str
    problems: list[str]
    events: int = 0
    represented: int = 0
    accounted: int = 0
    confidence: float = 0.0
    decisions: Sequence[Line] = ()
    days: Sequence["Audit"] = ()

    @property
    def ok(self) -> bool:
        return not self.problems and all(day.ok for day in self.days)


def audit(period: Period, reader: ActivityReader, files: SummaryFiles) -> Audit:
    """Check a period's summary, and those of its days, against the events."""
    days = reader.period(period)
    if not any(day.items for day in days) and period not in files.periods():
        raise NotFoundError(f"Nothing was recorded in {period.key}, so it has no summary")
    return _audit(period, days, files)


def _audit(period: Period, days: Sequence[Activity], files: SummaryFiles) -> Audit:
    fields = files.fields(period.json_path)
    event_ids = {event.id for day in days for event in day.events}
    if fields is None or not (summary := as_summary(fields)):
        why = "has no readable summary"
        if files.is_foreign(period):
            why = "has a summary by another program, with no audit trail"
        return Audit(period.key, period.json_path, [f"{why}: {_REFRESH}"], len(event_ids))
    active = [day for day in days if day.items and period.type != "daily"]
    return Audit(
        period.key,
        period.json_path,
        [*_event_problems(summary, days), *_content_problems(summary, fields, days)],
        events=len(event_ids),
        represented=len(event_ids & summary.cited),
        accounted=len(event_ids & _accounted(summary) - summary.cited),
        confidence=summary.confidence,
        decisions=summary.section("decision"),
        days=[_audit(Period.around(day.day), [day], files) for day in active],
    )


def _event_problems(summary: Summary, days: Sequence[Activity]) -> Iterator[str]:
    logged = {event.id for day in days for event in day.events}
    named = set(summary.source_event_ids)
    known = logged | {
        source for day in days for item in (*day.items, *day.questions) for source in item.sources
    }
    decisions = {(line.sources, line.text) for line in summary.section("decision")}
    dropped = {
        item.sources[0]
        for item in items_in(days)
        if item.kind == "decision"
        and (item.sources, brief(item.text, DECISION_TOKENS)) not in decisions
    }
    paths = {Period.around(day.day).json_path for day in days if day.items}
    findings = {
        "events that the summary does not know of": logged - named,
        "source events that are not in the log": named - logged,
        "events neither represented nor in the loss notes": (
            named - summary.cited - _accounted(summary)
        ),
        "cited sources that do not exist in this period": summary.cited - known,
        "decisions that were dropped": dropped,
        "days that source_daily_paths gets wrong": (
            paths ^ {f"{layout.BRAIN}/{path}" for path in summary.source_daily_paths}
        ),
    }
    for what, ids in findings.items():
        if ids:
            more = f" and {len(ids) - _IDS_SHOWN} more" if len(ids) > _IDS_SHOWN else ""
            yield f"{what}: {', '.join(sorted(ids)[:_IDS_SHOWN])}{more}"


def _content_problems(
    summary: Summary, fields: dict[str, Any], days: Sequence[Activity]
) -> Iterator[str]:
    if not matches(summary, days):
        yield f"its sources have changed since it was written: {_REFRESH}"
    elif summary.confidence != (expected := confidence(days, summary.cited)):
        yield f"its confidence is {summary.confidence}, and the formula gives {expected}"
    if any(not line.sources for line in summary.lines):
        yield "a line cites no source"
    for name, value in summary.readable_fields().items():
        if fields.get(name) != value:
            yield f"{name} does not match the cited lines"


def _accounted(summary: Summary) -> set[str]:
    return {event_id for note in summary.information_loss_notes for event_id in note.event_ids}
