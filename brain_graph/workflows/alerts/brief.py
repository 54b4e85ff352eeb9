"""The morning brief: where things were left, and what needs the user today."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from brain_graph.core import Core
from brain_graph.kinds.commitments.commitments import stale_among
from brain_graph.kinds.linked.home import settle_language
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Commitment, Decision
from brain_graph.kinds.noted import N, NotedRecord
from brain_graph.kinds.tasks.task import Task
from brain_graph.kinds.timeline import Stretch, Timeline
from brain_graph.language.languages import Language, say
from brain_graph.language.sentences import clip, one_line
from brain_graph.language.topics import top_topics
from brain_graph.sources.notes.daily import DailyNotes
from brain_graph.vault.notes.parsing import note_name, wikilink
from brain_graph.workflows.alerts.detectors import DUE_SOON_DAYS
from brain_graph.workflows.alerts.reversal.finder import Suspicion

_KEPT = 20
_TOPICS = 5
_ASKED_AT_ONCE = 5
_LINE_TOKENS = 40
_RECENT_TALKS = 100
_GROWN_OLD_DAYS = 7

# From consolidation beside us: the lines of a day's summary by section, each after its source's id.
SummaryOf = Callable[[date], dict[str, list[tuple[str, str]]]]


@dataclass(frozen=True)
class Item:
    """One line of the brief. `brain_get` resolves `id`, and `link` leads to the user's own note."""

    id: str
    text: str
    link: str = ""


@dataclass(frozen=True)
class Section:
    """The first few items, and how many there are. `every` makes them all."""

    items: list[Item]
    total: int
    every: Callable[[], list[Item]]


@dataclass(frozen=True)
class Day:
    date: date
    summary: str
    highlights: Section
    topics: list[str]
    sections: dict[str, Section]


@dataclass(frozen=True)
class Brief:
    """What one day's brief lists. `last_active_day` is today only when nothing came before."""

    date: date
    language: Language
    last_active_day: Day | None
    sections: dict[str, Section]
    # Boxes that were left open long ago, the latest first.
    stale: list[Commitment]


@dataclass(frozen=True)
class BriefMaker:
    """Collects what a brief lists."""

    core: Core
    records: LinkedRecords
    timeline: Timeline
    summary_of: SummaryOf
    unfinished_tasks: Callable[[], list[Task]]

    def make(self, suspicions: list[Suspicion], reviews: list[Decision]) -> Brief:
        today = self.core.clock.today()
        day = self.timeline.last_active_day(before=today) or today
        activity, summary = self.timeline.between(day, day), self.summary_of(day)
        daily_notes = DailyNotes(self.core)
        talks = activity.talks[-_RECENT_TALKS:]
        said = [message.content[:2000] for talk in talks for message in self.timeline.said_in(talk)]
        language = self._language(
            [*daily_notes.texts(), *said, *(t for _, t in summary.get("highlight", ()))]
        )
        owed = [commitment for commitment in self.records.commitments.all() if commitment.is_open]
        stale = stale_among(owed, today)
        stale_ids = {commitment.id for commitment in stale}
        current = [commitment for commitment in owed if commitment.id not in stale_ids]
        proposed = [d for d in reversed(self.records.decisions.all()) if d.status == "proposed"]
        sections = {
            **self._owed([c for c in current if not c.is_in_doubt(today)], today, language),
            "unconfirmed_commitments": self._commitments(self._to_ask(current, today), language),
            "left_to_do": self._left_to_do(daily_notes, summary),
            "waiting_handoffs": self._handoffs(),
            "pending_decisions": _decisions(proposed),
            "possible_reversals": _section(
                [
                    Item(s.newer.id, f"{_short(s.older.decision)} → {_short(s.newer.decision)}")
                    for s in reversed(suspicions)
                ]
            ),
            "reviews_due": _decisions(reviews),
            "open_questions": self._questions(day, today, summary),
        }
        is_empty = day == today and not activity.sources and not summary
        recap = None if is_empty else self._day(day, activity, summary, said, language)
        return Brief(today, language, recap, sections, stale)

    def _language(self, written: list[str]) -> Language:
        records = self.records
        latest = (log.all()[-20:] for log in (records.decisions, records.meetings))
        texts = [record.title for each in latest for record in each]
        texts += [commitment.description for commitment in records.commitments.all()[-20:]]
        return settle_language(self.core, [*texts, *written])

    def _owed(self, owed: list[Commitment], today: date, language: Language) -> dict[str, Section]:
        """Sort by urgency, and then the newest first: what is long overdue has been seen."""
        dated = [
            (commitment, (commitment.due - today).days) for commitment in owed if commitment.due
        ]
        dated.sort(key=lambda pair: (-(pair[0].priority or 0), abs(pair[1])))
        undated = [
            commitment
            for commitment in sorted(owed, key=lambda c: (bool(c.due_date), c.at), reverse=True)
            if not commitment.due
            # A date that could not be read may be any day, so it does not wait to grow old.
            and (commitment.due_date or (today - commitment.at.date()).days >= _GROWN_OLD_DAYS)
        ]
        lists = {
            "overdue_commitments": [c for c, left in dated if left < 0],
            "due_commitments": [c for c, left in dated if 0 <= left <= DUE_SOON_DAYS],
            "undated_commitments": undated,
        }
        return {name: self._commitments(listed, language) for name, listed in lists.items()}

    def _to_ask(self, owed: list[Commitment], today: date) -> list[Commitment]:
        """Pick the fallback's promises whose time is up. Each is asked after on one day only."""

        def was_asked(commitment: Commitment) -> bool:
            day = commitment.asked_on
            return bool(day and day != today and commitment.is_in_doubt(day))

        doubted = [c for c in owed if c.is_in_doubt(today) and not was_asked(c)]
        doubted.sort(key=lambda c: (c.asked_on == today, c.due or c.at.date()), reverse=True)
        asked, log = doubted[:_ASKED_AT_ONCE], self.records.commitments.folder.log
        if self.core.vault.is_writable and (new := [c.id for c in asked if c.asked_on != today]):
            with self.core.vault.transaction():
                log.put(*(commitment.updated(asked_on=today) for commitment in log.many(new)))
        return asked

    def _left_to_do(
        self, daily_notes: DailyNotes, summary: dict[str, list[tuple[str, str]]]
    ) -> Section:
        boxes = daily_notes.left_undone() if self.core.settings.notes.tasks else []
        items = [Item(path, _short(text), _link(path)) for path, text in boxes]
        # A box may have been ticked since its day was summarised.
        said = [row for row in summary.get("next", ()) if not daily_notes.has_box(row[1])]
        return _section([*(Item(source, _short(text)) for source, text in said[::-1]), *items])

    def _handoffs(self) -> Section:
        items = []
        for task in self.unfinished_tasks():
            if task.waiting_for and (line := task.handoff_line()) and (handoff := line.handoff):
                route = f"{task.task_id}, {handoff.from_agent} → {handoff.to_agent}"
                items.append(Item(line.id, f"{_short(route)}: {_short(handoff.context)}"))
        return _section(items)

    def _questions(
        self, day: date, today: date, summary: dict[str, list[tuple[str, str]]]
    ) -> Section:
        """What is open now, then what else the last active day left unanswered."""
        on = self.records.open_questions.on
        marked = {question.id for question in on(day)}
        items = [_item(question, question.question) for question in reversed(on(today))]
        asked = (row for row in summary.get("question", ()) if row[0] not in marked)
        return _section([*items, *(Item(source, _short(text)) for source, text in asked)])

    def _day(
        self,
        day: date,
        activity: Stretch,
        summary: dict[str, list[tuple[str, str]]],
        said: list[str],
        language: Language,
    ) -> Day:
        paths = dict.fromkeys(edit.data["path"] for edit in activity.edits)
        promised = [c for c in activity.promised if c not in activity.completed]
        sections = {
            "meetings": _section([_item(meeting, meeting.title) for meeting in activity.meetings]),
            "decisions": _decisions(activity.decisions),
            "promised": self._commitments(promised, language),
            "completed": self._commitments(activity.completed, language),
            "notes": _section([Item(path, _short(path)) for path in paths]),
        }
        listed = {text for name in ("next", "question") for _, text in summary.get(name, ())}
        told = [Item(key, _short(t)) for key, t in summary.get("highlight", ()) if t not in listed]
        whole = " ".join(t for name in ("overview", "highlight") for _, t in summary.get(name, ()))
        overview = _short(whole, 3 * _LINE_TOKENS)
        return Day(day, overview, _section(told), list(_topics_of(tuple(said))), sections)

    def _commitments(self, commitments: list[Commitment], language: Language) -> Section:
        def line(commitment: Commitment) -> Item:
            is_mine = self.records.people.is_me(commitment.assigned_to)
            since = self.core.clock.day_of(commitment.at)
            when = str(commitment.due or "") or (
                f"“{commitment.due_date}”"
                if commitment.due_date
                else say(language, f"since {since}", f"{since}부터") * commitment.is_open
            )
            details = ", ".join(filter(None, ("" if is_mine else commitment.assigned_to, when)))
            return _item(
                commitment, commitment.description, f" ({_short(details)})" * bool(details)
            )

        return _section_of(commitments, line)


def _decisions(decisions: list[Decision]) -> Section:
    return _section_of(decisions, lambda each: _item(each, each.decision))


def _item(record: NotedRecord, text: str, details: str = "") -> Item:
    link = _link(record.vault_path or "", record.anchor) if record.from_note else ""
    return Item(record.id, _short(text) + details, link)


def _link(path: str, anchor: str | None = None) -> str:
    return wikilink(path, note_name(path), anchor)


def _section(items: list[Item]) -> Section:
    return Section(items[:_KEPT], len(items), items.copy)


def _section_of(records: list[N], line: Callable[[N], Item]) -> Section:
    return Section([*map(line, records[:_KEPT])], len(records), lambda: [*map(line, records)])


def _short(text: str, tokens: int = _LINE_TOKENS) -> str:
    return clip(one_line(text[:2000]), tokens)


@lru_cache(maxsize=1)
def _topics_of(said: tuple[str, ...]) -> list[str]:
    """The last active day is the same for every brief of today."""
    return top_topics(said, _TOPICS)
