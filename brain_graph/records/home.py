"""`_brain/Home.md`: open commitments, recent decisions and recent meetings at a glance."""

import heapq
from typing import TYPE_CHECKING

from brain_graph.core import Core
from brain_graph.errors import UnreadableFileError
from brain_graph.records.models import Decision, Meeting
from brain_graph.text.language import Language, say
from brain_graph.vault import layout, markdown
from brain_graph.vault.note_edits import block, checkboxes, edit_note, set_block

if TYPE_CHECKING:
    from brain_graph.records.records import Records

_BLOCK = "home"
_OPEN_SHOWN = 30
_RECENT_SHOWN = 10


def ticked_on_home(text: str) -> set[str]:
    """The ids of the commitments whose boxes the user has ticked."""
    boxes = checkboxes(block(text, _BLOCK) or "")
    return {box.block_id for box in boxes if box.block_id and box.mark in "xX"}


def refresh_home(core: Core, records: "Records") -> None:
    """Rewrite our part of the note. Whatever the user wrote around it stays."""

    def rewrite(text: str) -> str:
        return set_block(text, _BLOCK, _overview(core, records, ticked_on_home(text)))

    with core.vault.transaction() as transaction:
        if not transaction.exists(layout.HOME):
            transaction.write(layout.HOME, "# Home\n")
        try:
            edit_note(transaction, layout.HOME, rewrite)
        except UnreadableFileError as error:
            core.vault.warn(f"{layout.HOME}: not updated, because {error}")


def _overview(core: Core, records: "Records", ticked: set[str]) -> str:
    still_open = [commitment for commitment in records.commitments.all() if commitment.is_open]
    owed = heapq.nsmallest(_OPEN_SHOWN, still_open, key=lambda commitment: commitment.urgency)
    decisions = records.decisions.history(limit=_RECENT_SHOWN).results
    meetings = records.meetings.history(limit=_RECENT_SHOWN).results
    titles = [
        *(c.description for c in owed),
        *(d.title for d in decisions),
        *(m.title for m in meetings),
    ]
    language = core.language_for(" ".join(titles))
    # A tick that has not been taken in yet must outlive the rewrite.
    lines = [
        records.commitments.line(c.updated(status="done") if c.id in ticked else c) for c in owed
    ]
    if more := len(still_open) - len(owed):
        lines.append(say(language, f"\n…and {more} more.", f"\n…외 {more}건"))
    sections = {
        say(language, "Open commitments", "진행 중인 약속"): "\n".join(lines),
        say(language, "Recent decisions", "최근 결정"): markdown.bullets(
            [_decision_line(core, records, decision, language) for decision in decisions]
        ),
        say(language, "Recent meetings", "최근 회의"): markdown.bullets(
            [_meeting_line(core, records, meeting) for meeting in meetings]
        ),
    }
    nothing = say(language, "None.", "없음")
    return (
        "\n\n".join(f"## {heading}\n\n{text or nothing}" for heading, text in sections.items())
        + "\n"
    )


def _decision_line(core: Core, records: "Records", decision: Decision, language: Language) -> str:
    link = records.decisions.shelf.link(decision, decision.title)
    mark = say(language, " (reversed)", " (번복됨)") if decision.status == "reversed" else ""
    return f"{core.clock.day_of(decision.timestamp)} {link}{mark}"


def _meeting_line(core: Core, records: "Records", meeting: Meeting) -> str:
    link = records.meetings.shelf.link(meeting, meeting.title)
    who = markdown.inline(", ".join(meeting.participants[:8]))
    return f"{core.clock.day_of(meeting.timestamp)} {link}" + (f" — {who}" if who else "")
