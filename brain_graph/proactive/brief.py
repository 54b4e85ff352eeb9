"""The morning brief: where things were left, and what needs the user today."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any

from brain_graph.core import Core
from brain_graph.errors import NotFoundError, UnreadableFileError
from brain_graph.proactive.activity import Activity, Diary
from brain_graph.proactive.record_alerts import DUE_SOON_DAYS
from brain_graph.proactive.reversal.finder import Suspicion
from brain_graph.records.models import Commitment, Decision
from brain_graph.records.records import Records
from brain_graph.text.length import clip, one_line, sentences
from brain_graph.text.topics import top_topics
from brain_graph.vault import layout

_SHOWN = 5
_LINE_TOKENS = 30
_RECENT_TALKS = 100
_OPEN = re.compile(r"\?$|\bTBD\b|open question|undecided|unresolved|미정|미해결", re.IGNORECASE)


@dataclass(frozen=True)
class Item:
    """One line of the brief. `brain_get` resolves `id`."""

    id: str
    text: str


@dataclass(frozen=True)
class Section:
    """The first few items, and how many there are."""

    items: list[Item]
    total: int


@dataclass(frozen=True)
class Day:
    date: date
    # From the day's summary, when it has been consolidated.
    summary: str
    topics: list[str]
    sections: dict[str, Section]


@dataclass(frozen=True)
class Brief:
    """`last_active_day` is today only when nothing happened before it."""

    date: date
    last_active_day: Day | None
    sections: dict[str, Section]


def make_brief(
    core: Core, records: Records, diary: Diary, suspicions: list[Suspicion], reviews: list[Decision]
) -> Brief:
    today = core.clock.today()
    day = diary.last_active_day(before=today) or today
    activity, summary = diary.between(day, day), _summary_of(core, day)
    decisions = records.decisions.all()
    owed = sorted((c for c in records.commitments.all() if c.is_open), key=lambda c: c.urgency)
    days_left = [
        (commitment, (commitment.due - today).days) for commitment in owed if commitment.due
    ]
    sections = {
        "overdue_commitments": _commitments([c for c, left in days_left if left < 0]),
        "due_commitments": _commitments([c for c, left in days_left if 0 <= left <= DUE_SOON_DAYS]),
        "pending_decisions": _decisions([d for d in reversed(decisions) if d.status == "proposed"]),
        "possible_reversals": _section(
            [
                (s.newer.id, f"{_short(s.older.decision)} → {_short(s.newer.decision)}")
                for s in reversed(suspicions)
            ],
            2 * _LINE_TOKENS,
        ),
        "reviews_due": _decisions(reviews),
        "open_questions": _section(_open_questions(activity, summary, day)),
    }
    is_empty = day == today and not activity.sources
    return Brief(today, None if is_empty else _day(diary, day, activity, summary), sections)


def _day(diary: Diary, day: date, activity: Activity, summary: dict[str, Any]) -> Day:
    said = [m.content for talk in activity.talks[-_RECENT_TALKS:] for m in diary.said_in(talk)]
    paths = dict.fromkeys(edit.data["path"] for edit in activity.edits)
    sections = {
        "meetings": _section([(meeting.id, meeting.title) for meeting in activity.meetings]),
        "decisions": _decisions(activity.decisions),
        "promised": _commitments(activity.promised),
        "completed": _commitments(activity.completed),
        "notes": _section([(path, path) for path in paths]),
    }
    overview = clip(one_line(str(summary.get("summary") or "")), 4 * _LINE_TOKENS)
    return Day(day, overview, top_topics((text[:2000] for text in said), _SHOWN), sections)


def _summary_of(core: Core, day: date) -> dict[str, Any]:
    try:
        fields = core.vault.read_json(f"{layout.DAILY}/{day}.json")
    except NotFoundError:
        return {}
    except UnreadableFileError as error:
        core.vault.warn(str(error))
        return {}
    return fields if isinstance(fields, dict) else {}


def _open_questions(
    activity: Activity, summary: dict[str, Any], day: date
) -> list[tuple[str, str]]:
    listed = summary.get("open_questions")
    if listed and isinstance(listed, list):
        return [(f"{layout.DAILY}/{day}.md", str(question)) for question in listed]
    return [
        (meeting.id, sentence.lstrip("-* "))
        for meeting in activity.meetings
        for sentence in sentences(meeting.notes)
        if _OPEN.search(sentence)
    ]


def _commitments(commitments: list[Commitment]) -> Section:
    def line(commitment: Commitment) -> str:
        details = ", ".join(str(part) for part in (commitment.assigned_to, commitment.due) if part)
        return (
            f"{_short(commitment.description)} ({details})" if details else commitment.description
        )

    shown = _section([(c.id, line(c)) for c in commitments[:_SHOWN]], 2 * _LINE_TOKENS)
    return Section(shown.items, len(commitments))


def _decisions(decisions: list[Decision]) -> Section:
    return _section([(decision.id, decision.decision) for decision in decisions])


def _section(rows: list[tuple[str, str]], tokens: int = _LINE_TOKENS) -> Section:
    return Section(
        [Item(source, _short(text, tokens)) for source, text in rows[:_SHOWN]], len(rows)
    )


def _short(text: str, tokens: int = _LINE_TOKENS) -> str:
    return clip(one_line(text[:2000]), tokens)
