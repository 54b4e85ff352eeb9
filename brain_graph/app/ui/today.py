"""Today, a whole list of its brief, and the agenda."""

from dataclasses import dataclass
from datetime import date, timedelta

from brain_graph.app.ui.things import Thing, thing_of
from brain_graph.app.ui.views import View, Visit, page_number, paged
from brain_graph.errors import NotFoundError

_ALERTS, _COMMITMENTS = 5, 10
# A plan or to-do that was only said, and longer ago than this, is left to search.
SAID_WITHIN = timedelta(days=90)
_HEADINGS = {
    "overdue_commitments": "Overdue",
    "due_commitments": "Due soon",
    "unconfirmed_commitments": "Is this still open?",
    "left_to_do": "Left to do",
    "undated_commitments": "Promised, with no firm date",
    "waiting_handoffs": "Handoffs that wait",
    "pending_decisions": "Waiting for a decision",
    "possible_reversals": "Decisions that may conflict",
    "reviews_due": "Due for review",
    "open_questions": "Open questions",
    "meetings": "Meetings",
    "decisions": "Decided",
    "promised": "Promised",
    "completed": "Done",
    "notes": "Edited",
}


@dataclass(frozen=True)
class Entry:
    """One line of the agenda. A message is one whose words no record stands for."""

    day: date | None
    thing: Thing
    thread_id: str | None = None


def today(visit: Visit) -> View:
    services, asked, proactive = visit.services, visit.asked, visit.services.proactive
    services.extractor.read_if_due()
    brief = proactive.whole_brief()
    # With no model to consult, the graph would only cost time.
    found = proactive.alerts() if services.model.is_set else proactive.score(proactive.detect())
    # That the brief is ready is no news beside the brief.
    every = [alert for alert in found if alert.kind != "morning_brief"]
    waiting = proactive.gate(every, asked=True).alerts
    ids = {alert.id for alert in waiting}
    put_away = [alert for alert in every if alert.id not in ids]
    is_away = asked.get("list") == "away"
    status = asked["show"] if asked.get("show") in ("done", "cancelled") else "open"
    owed = services.records.commitments.check(status, limit=page_number(asked) * _COMMITMENTS)
    due = f"[due:: {visit.today}]"
    context = {
        "brief": brief,
        "headings": _HEADINGS,
        "alerts": paged(put_away if is_away else waiting, asked, "alerts", _ALERTS),
        "is_away": is_away,
        "put_away": len(put_away),
        "commitments": paged(owed.results, asked, size=_COMMITMENTS, total=owed.total),
        "cancelled": owed.summary["cancelled"],
        "status": status,
        "reads_notes": services.core.vault.storage.is_edited_outside
        and services.core.settings.notes.tasks,
        "example": f"{services.core.vault.obsidian.tasks.global_filter} {due}".strip(),
    }
    return View("today", context)


def brief_list(visit: Visit) -> View:
    brief, name = visit.services.proactive.whole_brief(), visit.asked.get("part", "")
    last = brief.last_active_day
    if not (section := (brief.sections | (last.sections if last else {})).get(name)):
        raise NotFoundError(f"The brief has no list {name!r}")
    return View("brief", {"title": _HEADINGS[name], "items": paged(section.every(), visit.asked)})


def agenda(visit: Visit) -> View:
    services, now = visit.services, visit.today
    owed = [each for each in services.records.commitments.all() if each.is_open]
    owed.sort(key=lambda each: each.urgency)
    lists = {
        "": [each for each in owed if each.due and each.due >= now],
        "late": [each for each in owed if each.due and each.due < now][::-1],
        "undated": [each for each in owed if not each.due][::-1],
    }
    entries = {name: [Entry(c.due, thing_of(c)) for c in each] for name, each in lists.items()}
    for line in services.kinds.folders()["happening"].log.all():
        is_plan = line.value.get("planned") and not line.superseded_by
        if is_plan and (day := services.core.clock.day_of(line.happens_at or line.at)) >= now:
            thing = Thing(line.id, "happening", line.value["text"], line=line)
            entries[""].append(Entry(day, thing))
    for day, said in services.agenda.planned_quotes(services.core.clock.now() - SAID_WITHIN):
        thing = Thing(said.message_id, "message", said.text, said.at)
        entries[""].append(Entry(max(day, now), thing, said.thread_id))
    entries[""].sort(key=lambda entry: entry.day or now)
    shown = visit.asked["show"] if visit.asked.get("show") in entries else ""
    counts = {name: len(each) for name, each in entries.items()}
    context = {"entries": paged(entries[shown], visit.asked), "shown": shown, "counts": counts}
    return View("agenda", context)
