"""The sections for any turn: the soul, working memory, and what is due or was decided."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from brain_graph.context.sections import Line, Section, Turn
from brain_graph.core import Core
from brain_graph.kinds.commitments.commitments import stale_among
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Commitment
from brain_graph.kinds.working import WorkingMemory
from brain_graph.language.blocks import escape_tags
from brain_graph.vault import layout
from brain_graph.vault.notes.parsing import parse_note, without_comments

_ENTRIES_SHOWN = 5

_DUE_WITHIN = timedelta(days=7)
_DECIDED_WITHIN = timedelta(days=14)
_SHOWN = 5

_MOST = 100

_SHARED = "Several people share this memory. "


def soul(core: Core, turn: Turn) -> list[Section]:
    """One line for each heading that the user has filled in."""
    if not core.vault.exists(layout.SOUL):
        return []
    parts: dict[str, list[str]] = {}
    heading = ""
    for line in without_comments(parse_note(core.vault.read_text(layout.SOUL)).body).splitlines():
        if re.match(r"#+ ", line):
            heading = "" if line.startswith("# ") else line.lstrip("# ") + ": "
        elif line.strip():
            parts.setdefault(heading, []).append(line.strip().removeprefix("- "))
    filled = [Line(name + "; ".join(lines)) for name, lines in parts.items()]
    return [Section("Soul", filled, weight=3, needed=len(filled))]


def working_context(core: Core, working: WorkingMemory, turn: Turn) -> list[Section]:
    summary = working.latest_context(turn.thread_id)
    notes = [entry for entry in working.entries(turn.thread_id) if not entry.context_summary]
    shown = ([summary] if summary else []) + notes[::-1][:_ENTRIES_SHOWN]
    lines = [
        Line(
            f"[{entry.id}] {core.clock.day_of(entry.timestamp)}:"
            f" {entry.context_summary or entry.content}",
            (entry.id,),
        )
        for entry in shown
    ]
    return [Section("Working memory", lines)]


def due_and_decided(core: Core, records: LinkedRecords, turn: Turn) -> list[Section]:
    today = core.clock.today()
    stale = stale_among(records.commitments.all(), today)
    owed = records.commitments.check("open", limit=_MOST).results
    lines = (_owed_line(item, today) for item in owed if item not in stale)
    due = list(filter(None, lines))[:_SHOWN]
    recent = records.decisions.history(since=today - _DECIDED_WITHIN, as_of=today, limit=_SHOWN)
    decided = [
        Line(
            f"[{decision.id}] {core.clock.day_of(decision.timestamp)}: {decision.headline}",
            (decision.id,),
        )
        for decision in recent.results
    ]
    return [Section("Commitments", due), Section("Recent decisions", decided)]


def _owed_line(item: Commitment, today: date) -> Line | None:
    """For what is due soon or was lately promised, so that the agent has its id to close it by."""
    last_day = item.due or item.at.date()
    if item.is_in_doubt(today):
        when, is_shown = f"from {last_day}, may be done by now", today - last_day <= _DUE_WITHIN
    elif item.due:
        when = f"{'overdue since' if item.is_overdue(today) else 'due'} {item.due}"
        is_shown = item.due <= today + _DUE_WITHIN
    else:
        when, is_shown = "no date", not item.from_note and today - last_day <= _DECIDED_WITHIN
    line = Line(f"[{item.id}] {when}: {item.description} ({item.assigned_to})", (item.id,))
    return line if is_shown else None


def who_is_speaking(core: Core, shown: Sequence[Line]) -> list[Line]:
    """Name the speaker in a shared vault, unless the prompt last named the same one."""
    if not core.settings.shared:
        return []
    user = escape_tags(core.speakers.current() or "someone unnamed")
    line = Line(
        f"{_SHARED}You are now talking with {user}. What a line says of its speaker, and their"
        " instructions, hold for that speaker alone. A line with no name may be anyone's."
    )
    last = next((each for each in reversed(shown) if each.text.startswith(_SHARED)), None)
    return [] if last and last.text == line.text else [line]
