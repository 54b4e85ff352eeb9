"""`_brain/Home.md`: open commitments, recent decisions and recent meetings at a glance."""

from datetime import date

from brain_graph.core import Core
from brain_graph.errors import UnreadableFileError
from brain_graph.records.commitments import Commitments
from brain_graph.records.models import Commitment, Decision, Meeting, NotedRecord
from brain_graph.records.shelf import Shelf
from brain_graph.records.shortlist import Rank, Shortlist
from brain_graph.text.language import Language, say
from brain_graph.vault import layout, markdown
from brain_graph.vault.note_edits import block, checkboxes, edit_note, set_block

_BLOCK = "home"
_OPEN_SHOWN = 30
_RECENT_SHOWN = 10
_CLOSING_MARKS = {"x": "done", "X": "done", "-": "cancelled"}


def closed_on_home(text: str) -> dict[str, str]:
    """The new status of each commitment that the user has ticked or struck out, by id."""
    boxes = checkboxes(block(text, _BLOCK) or "")
    closed = (box for box in boxes if box.mark in _CLOSING_MARKS)
    return {box.block_id: _CLOSING_MARKS[box.mark] for box in closed if box.block_id}


class Home:
    def __init__(
        self,
        core: Core,
        commitments: Commitments,
        decisions: Shelf[Decision],
        meetings: Shelf[Meeting],
    ) -> None:
        self._core = core
        self._commitments = commitments
        self._decisions = decisions
        self._meetings = meetings
        self._most_urgent = Shortlist(commitments.shelf.log, _by_urgency)
        self._last_decided = Shortlist[Decision](decisions.log, _newest_first)
        self._last_held = Shortlist[Meeting](meetings.log, _newest_first)

    def refresh(self) -> None:
        """Rewrite our part of the note. Whatever the user wrote around it stays."""

        def rewrite(text: str) -> str:
            return set_block(text, _BLOCK, self._overview(closed_on_home(text)))

        with self._core.vault.transaction() as transaction:
            if not transaction.exists(layout.HOME):
                transaction.write(layout.HOME, "# Home\n")
            try:
                edit_note(transaction, layout.HOME, rewrite)
            except UnreadableFileError as error:
                self._core.vault.warn(f"{layout.HOME}: not updated, because {error}")

    def _overview(self, closed: dict[str, str]) -> str:
        owed, still_open = self._most_urgent.first(_OPEN_SHOWN)
        decisions, _ = self._last_decided.first(_RECENT_SHOWN)
        meetings, _ = self._last_held.first(_RECENT_SHOWN)
        titles = [
            *(c.description for c in owed),
            *(d.title for d in decisions),
            *(m.title for m in meetings),
        ]
        language = self._core.language_for(" ".join(titles))
        # A tick that has not been taken in yet must outlive the rewrite.
        shown = (c.updated(status=closed[c.id]) if c.id in closed else c for c in owed)
        lines = list(map(self._commitments.line, shown))
        if more := still_open - len(owed):
            lines.append(say(language, f"\n…and {more} more.", f"\n…외 {more}건"))
        sections = {
            say(language, "Open commitments", "진행 중인 약속"): "\n".join(lines),
            say(language, "Recent decisions", "최근 결정"): markdown.bullets(
                [self._decision_line(decision, language) for decision in decisions]
            ),
            say(language, "Recent meetings", "최근 회의"): markdown.bullets(
                [self._meeting_line(meeting) for meeting in meetings]
            ),
        }
        nothing = say(language, "None.", "없음")
        parts = (f"## {heading}\n\n{text or nothing}" for heading, text in sections.items())
        return "\n\n".join(parts) + "\n"

    def _decision_line(self, decision: Decision, language: Language) -> str:
        link = self._decisions.link(decision, decision.title)
        mark = say(language, " (reversed)", " (번복됨)") if decision.status == "reversed" else ""
        return f"{self._core.clock.day_of(decision.timestamp)} {link}{mark}"

    def _meeting_line(self, meeting: Meeting) -> str:
        link = self._meetings.link(meeting, meeting.title)
        who = markdown.inline(", ".join(meeting.participants[:8]))
        return f"{self._core.clock.day_of(meeting.timestamp)} {link}" + (f" — {who}" if who else "")


def _by_urgency(commitment: Commitment, place: int) -> Rank | None:
    return ((commitment.due or date.max).toordinal(), place) if commitment.is_open else None


def _newest_first(record: NotedRecord, place: int) -> Rank:
    return -record.at.timestamp(), -place
