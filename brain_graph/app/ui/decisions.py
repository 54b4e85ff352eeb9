"""The timeline of decisions, and starting and following a debate or a review."""

from collections import defaultdict

from brain_graph.app.ui.runs import Run
from brain_graph.app.ui.things import find
from brain_graph.app.ui.views import Done, GoTo, View, Visit, paged
from brain_graph.errors import NotFoundError
from brain_graph.kinds.linked.models import Decision
from brain_graph.workflows.debate.debates import Listener
from brain_graph.workflows.debate.memos import Memo
from brain_graph.workflows.debate.shapes import DebateRequest, parse


def timeline(visit: Visit) -> View:
    """List the decisions, each with its reviews and the debate that led to it."""
    services = visit.services
    decisions = {decision.id: decision for decision in services.records.decisions.all()}
    entries: list[Decision | Memo] = list(decisions.values())
    memos, replaced = defaultdict(list), defaultdict(list)
    for memo in services.debates.memos.log.all():
        held = memo.review or memo.debate
        if held and held["decision_id"] in decisions:
            memos[held["decision_id"]].append(memo)
        elif memo.debate:
            entries.append(memo)
    for decision in decisions.values():
        if decision.superseded_by:
            replaced[decision.superseded_by].append(decision)
    entries.sort(key=lambda entry: entry.timestamp)
    page = paged(entries[::-1], visit.asked)
    held_in = (each.meeting_id for each in page.rows if isinstance(each, Decision))
    context = {
        "entries": page,
        "decisions": decisions,
        "meetings": {
            m.id: m for m in services.records.meetings.folder.log.many(filter(None, held_in))
        },
        "memos": memos,
        "replaced": replaced,
        "under_way": visit.runs.under_way(),
    }
    return View("decisions", context)


def progress(visit: Visit) -> View:
    if not (run := visit.runs.get(visit.id)):
        raise NotFoundError(visit.say("That is over. Its memo is under Decisions."))
    memo = find(visit.services, run.memo_id) if run.memo_id else None
    # The state is read once, so that a run which ends meanwhile is not shown as both.
    context = {"run": run, "memo": memo, "is_over": bool(memo or run.problem)}
    if run.memo_id and not memo and not find(visit.services, run.memo_id):
        raise NotFoundError(visit.say("There is nothing here now. It may have been forgotten."))
    return View("run", context)


def debate(visit: Visit) -> Done:
    given = {name: visit.asked.get(name, "") for name in ("question", "context")}
    options = visit.asked.get("options", "").splitlines()
    asked = parse(DebateRequest, {**given, "options": options})

    def work(on_step: Listener) -> str:
        held = visit.services.debates.debate(
            asked.question, options=asked.options, context=asked.context, on_step=on_step
        )
        return held["debate_id"]

    run = visit.runs.start(Run("debate", asked.question, asked), work)
    return Done(to=GoTo("/run", {"id": run.id}))


def review(visit: Visit) -> Done:
    decision = visit.services.records.decisions.get(visit.id)

    def work(on_step: Listener) -> str:
        return visit.services.reviewer.review(decision.id, on_step=on_step)["review_id"]

    run = visit.runs.start(Run("review", decision.title, decision.id), work)
    return Done(to=GoTo("/run", {"id": run.id}))
