"""The morning brief: where things were left, and what needs the user today."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from brain_graph.core import Core
from brain_graph.proactive.activity import Activity, Diary
from brain_graph.proactive.record_alerts import DUE_SOON_DAYS
from brain_graph.proactive.reversal.finder import Suspicion
from brain_graph.records.models import Commitment, Decision
from brain_graph.records.records import Records
from brain_graph.text.length import clip, one_line
from brain_graph.text.topics import top_topics

_SHOWN = 5
_LINE_TOKENS = 30
_RECENT_TALKS = 100

# A day's summary, and its open questions with their ids, from consolidation beside us.
SummaryOf = Callable[[date], tuple[str, list[tuple[str, str]]]]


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
    core: Core,
    records: Records,
    diary: Diary,
    summary_of: SummaryOf,
    suspicions: list[Suspicion],
    reviews: list[Decision],
) -> Brief:
    today = core.clock.today()
    day = diary.last_active_day(before=today) or today
    activity = diary.between(day, day)
    summary, questions = summary_of(day)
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
        "open_questions": _section(questions),
    }
    is_empty = day == today and not activity.sources and not summary
    return Brief(today, None if is_empty else _day(diary, day, activity, summary), sections)


def _day(diary: Diary, day: date, activity: Activity, summary: str) -> Day:
    said = [m.content for talk in activity.talks[-_RECENT_TALKS:] for m in diary.said_in(talk)]
    paths = dict.fromkeys(edit.data["path"] for edit in activity.edits)
    sections = {
        "meetings": _section([(meeting.id, meeting.title) for meeting in activity.meetings]),
        "decisions": _decisions(activity.decisions),
        "promised": _commitments(activity.promised),
        "completed": _commitments(activity.completed),
        "notes": _section([(path, path) for path in paths]),
    }
    overview = clip(one_line(summary), 4 * _LINE_TOKENS)
    return Day(day, overview, top_topics((text[:2000] for text in said), _SHOWN), sections)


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
