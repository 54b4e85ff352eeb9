"""Writes `_brain/Home.md`: open commitments, recent decisions and recent meetings at a glance."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import partial
from typing import Generic

from brain_graph.core import Core
from brain_graph.errors import UnreadableFileError
from brain_graph.kinds.commitments.commitments import Commitments, is_left_over, stale_among
from brain_graph.kinds.folder import RecordFolder
from brain_graph.kinds.linked.models import Commitment, Decision, Meeting
from brain_graph.kinds.noted import NotedRecord
from brain_graph.language.languages import Language, language_of, say
from brain_graph.language.sentences import clip
from brain_graph.vault import layout
from brain_graph.vault.notes import generated, markdown
from brain_graph.vault.notes.edits import checkboxes
from brain_graph.vault.notes.regions import Region, headings
from brain_graph.vault.projection import Lookup, Projection
from brain_graph.vault.record_log import R, RecordLog

Rank = tuple[float, float]

# It changes only when this many recent texts are nearly all in the other language.
_ENOUGH = 20
_NEARLY_ALL = 0.85

STALE_LINE = r"\d+ older tasks .* latest is .*|.* 할 일이 \d+건 있습니다\. 가장 최근 것: .*"
_HEADINGS = (
    ("Open commitments", "진행 중인 약속"),
    ("Recent decisions", "최근 결정"),
    ("Recent meetings", "최근 회의"),
)
_LISTS = Region(
    "home",
    headings(_HEADINGS),
    r"[-*+] (?:\[.\] .* \^com-\w+|\d{4}-\d\d-\d\d ).*|None\.|없음",
    other=rf"…and \d+ more\.|…외 \d+건|{STALE_LINE}",
)
_ALERTS = Region(
    "alerts",
    r"## (?:Alerts|알림) \(\d{4}-\d\d-\d\d\)",
    other=r"\[\[(?:_brain/)?Brief\|(?:Latest brief|최근 브리핑)\]\]",
)
_OPEN_SHOWN = 30
_RECENT_SHOWN = 10
_CLOSING_MARKS = {"x": "done", "X": "done", "-": "cancelled"}


class Shortlist(Generic[R]):
    """Needs an open transaction, whose lock also keeps other threads out."""

    def __init__(self, log: RecordLog[R], rank: Callable[[R, int], Rank | None]) -> None:
        """`rank` takes a record and its place in the log. The lowest is first; None is left out."""
        self._log = log
        self._rank = rank
        self._projection = Projection(log.changes_since, self._fold, self._purge)
        self._purge()

    def first(self, count: int) -> tuple[list[R], int]:
        """The first `count` records, and how many are ranked in all."""
        self._projection.catch_up()
        staged = self._log.staged()
        entries = [entry for entry in self._sorted[: count + len(staged)] if entry[1] not in staged]
        total = len(self._sorted) - sum(key in self._ranks for key in staged)
        for place, record in enumerate(staged.values(), start=len(self._places)):
            if rank := self._rank(record, self._places.get(record.id, place)):
                entries.append((rank, record.id))
                total += 1
        return self._log.many(key for _, key in sorted(entries)[:count]), total

    def _purge(self) -> None:
        self._places: dict[str, int] = {}
        self._ranks: dict[str, Rank] = {}
        self._sorted: list[tuple[Rank, str]] = []

    def _fold(self, changed: Iterable[R]) -> None:
        for record in changed:
            if old := self._ranks.pop(record.id, None):
                del self._sorted[bisect_left(self._sorted, (old, record.id))]
            if rank := self._rank(record, self._places.setdefault(record.id, len(self._places))):
                self._ranks[record.id] = rank
                insort(self._sorted, (rank, record.id))


def vault_language(core: Core) -> Language | None:
    """The setting, else the language that was settled on, if one was."""
    if core.settings.language or not core.vault.exists(layout.LANGUAGE):
        return core.settings.language
    try:
        stored = core.vault.read_json(layout.LANGUAGE)
    except UnreadableFileError as error:
        core.vault.warn(str(error))
        return None
    return "ko" if stored == {"language": "ko"} else "en"


def settle_language(core: Core, recent_texts: Sequence[str]) -> Language:
    """Like `vault_language`, but chosen by a vote of the user's texts if need be, and stored."""
    known = vault_language(core)
    if core.settings.language or not recent_texts:
        return known or "en"
    korean = sum(language_of(text) == "ko" for text in recent_texts) / len(recent_texts)
    voted: Language = "ko" if korean >= 0.5 else "en"
    is_clear = len(recent_texts) >= _ENOUGH and max(korean, 1 - korean) >= _NEARLY_ALL
    if known and (known == voted or not is_clear):
        return known
    if core.vault.is_writable:
        with core.vault.transaction() as transaction:
            transaction.write_json(layout.LANGUAGE, {"language": voted})
    return voted


def closed_on_home(text: str) -> dict[str, str]:
    """The new status of each commitment that the user has ticked or struck out, by id."""
    boxes = checkboxes(_LISTS.content(text) or "")
    closed = (box for box in boxes if box.mark in _CLOSING_MARKS)
    return {box.block_id: _CLOSING_MARKS[box.mark] for box in closed if box.block_id}


class Home:
    def __init__(
        self,
        core: Core,
        commitments: Commitments,
        decisions: RecordFolder[Decision],
        meetings: RecordFolder[Meeting],
    ) -> None:
        self._core = core
        self._commitments = commitments
        self._decisions = decisions
        self._meetings = meetings
        self._most_urgent: dict[date, Shortlist[Commitment]] = {}
        self._unattended = Lookup(
            commitments.folder.log,
            lambda c: ["open"] * bool(c.is_open and (c.from_note or c.is_history)),
        )
        self._last_decided = Shortlist[Decision](decisions.log, _newest_first)
        self._last_held = Shortlist[Meeting](meetings.log, _newest_first)

    def refresh(self) -> None:
        """Rewrite our part of the note. Whatever the user wrote around it stays."""

        log = self._commitments.folder.log
        changed = log.staged()

        def rewrite(text: str) -> str:
            # An alert about a commitment that has just changed no longer holds as it was worded.
            if alerts := _ALERTS.content(text):
                kept = [line for line in alerts.split("\n") if _cited(line) not in changed]
                text = _ALERTS.filled(text, "\n".join(kept))
            return _LISTS.filled(text, self._overview(closed_on_home(text)))

        generated.rewrite(self._core.vault, layout.HOME, rewrite, new="# Home\n")

    def show_alerts(self, shown: str) -> None:
        """Put Markdown above the lists. A line may end in `^[id]` to name its commitment."""

        def rewrite(text: str) -> str:
            opening = f"<!-- brain:{_LISTS.name} -->"
            if _ALERTS.content(text) is None:
                text = text.replace(opening, _ALERTS.filled("", "") + "\n" + opening, 1)
            return _ALERTS.filled(text, shown)

        with self._core.vault.transaction():
            self.refresh()
            generated.rewrite(self._core.vault, layout.HOME, rewrite, new="# Home\n")

    def _overview(self, closed: dict[str, str]) -> str:
        owed, still_open, stale = self._owed()
        decisions, _ = self._last_decided.first(_RECENT_SHOWN)
        meetings, _ = self._last_held.first(_RECENT_SHOWN)
        titles = [
            *(c.description for c in owed),
            *(d.title for d in decisions),
            *(m.title for m in meetings),
        ]
        language = vault_language(self._core) or self._core.language_for(" ".join(titles))
        # A tick that has not been taken in yet must outlive the rewrite.
        shown = (c.updated(status=closed[c.id]) if c.id in closed else c for c in owed)
        lines = [self._commitments.line(commitment, language) for commitment in shown]
        if more := still_open - len(owed):
            lines.append(say(language, f"\n…and {more} more.", f"\n…외 {more}건"))
        if stale:
            lines.append(f"\n{stale_line(stale, language)}")
        lists = (
            "\n".join(lines),
            markdown.bullets([self._decision_line(decision, language) for decision in decisions]),
            markdown.bullets([self._meeting_line(meeting) for meeting in meetings]),
        )
        sections = zip((say(language, *titles) for titles in _HEADINGS), lists, strict=True)
        nothing = say(language, "None.", "없음")
        parts = (f"## {heading}\n\n{text or nothing}" for heading, text in sections)
        return "\n\n".join(parts) + "\n"

    def _owed(self) -> tuple[list[Commitment], int, list[Commitment]]:
        """The most urgent, how many are open and current, and the stale ones."""
        today, log = self._core.clock.today(), self._commitments.folder.log
        if today not in self._most_urgent:
            self._most_urgent = {today: Shortlist(log, partial(_by_urgency, today))}
        owed, total = self._most_urgent[today].first(_OPEN_SHOWN)
        old = [c for c in self._unattended.find("open") if is_left_over(c, today)]
        if stale := stale_among(old, today):
            return owed, total, stale
        return [*old, *owed], total + len(old), []

    def _decision_line(self, decision: Decision, language: Language) -> str:
        link = self._decisions.link(decision, decision.title)
        mark = say(language, " (reversed)", " (번복됨)") if decision.status == "reversed" else ""
        return f"{self._core.clock.day_of(decision.timestamp)} {link}{mark}"

    def _meeting_line(self, meeting: Meeting) -> str:
        link = self._meetings.link(meeting, meeting.title)
        who = markdown.inline(", ".join(meeting.participants[:8]))
        return f"{self._core.clock.day_of(meeting.timestamp)} {link}" + (f" — {who}" if who else "")


def stale_line(stale: list[Commitment], language: Language) -> str:
    """One sentence for all of them. `stale` has the latest first."""
    task = stale[0]
    latest = f"“{markdown.inline(clip(task.description, 30))}” ({task.due or task.at.date()})"
    if not all(each.from_note for each in stale):
        return say(
            language,
            f"{len(stale)} older tasks were never closed; the latest is {latest}.",
            f"끝났는지 알 수 없는 오래된 할 일이 {len(stale)}건 있습니다. 가장 최근 것: {latest}",
        )
    return say(
        language,
        f"{len(stale)} older tasks in your notes were never ticked; the latest is {latest}.",
        f"노트에 체크하지 않은 오래된 할 일이 {len(stale)}건 있습니다. 가장 최근 것: {latest}",
    )


def _cited(line: str) -> str:
    return line.rpartition("^[")[2].removesuffix("]")


def _by_urgency(today: date, commitment: Commitment, place: int) -> Rank | None:
    if commitment.is_hidden or not commitment.is_open or is_left_over(commitment, today):
        return None
    due = None if commitment.is_in_doubt(today) else commitment.due
    return (due or date.max).toordinal(), place


def _newest_first(record: NotedRecord, place: int) -> Rank | None:
    return None if record.is_hidden else (-record.at.timestamp(), -place)
