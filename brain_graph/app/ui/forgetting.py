"""Shows what forgetting would take and leave, and then forgets."""

from brain_graph.app.ui.records import OWN_SCREENS
from brain_graph.app.ui.things import Thing, find, thing_of
from brain_graph.app.ui.views import Done, GoTo, View, Visit, paged
from brain_graph.errors import NotFoundError
from brain_graph.workflows.forgetting.result import Forgotten


def what_would_go(visit: Visit) -> View:
    services, thread_id = visit.services, visit.asked.get("thread")
    is_thread = bool(thread_id and "id" not in visit.asked)
    named = None if is_thread else find(services, visit.id, thread_id)
    if not (is_thread or named):
        return View("forgotten", {})
    try:
        plan = _forget(visit, dry_run=True)
    except NotFoundError:
        return View("forgotten", {})
    # A quote goes with its message, in whichever thread that is.
    home = thread_id or getattr(named and named.line, "thread_id", None)
    going = _named(visit, [*([named.id] if named else []), *plan.removed_ids], home)
    said = {thing.id for thing in going if thing.kind == "message"}
    facts = (entry.fact for entry in services.profile.view().entries)
    quotes = (f for f in facts if f.origin == "quote" and f.thread_id == home)
    going += (thing_of(f) for f in quotes if f.sources[0] in said and f.id not in plan.removed_ids)
    if not (going or (is_thread and visit.brain.turns(home or ""))):
        return View("forgotten", {})
    going = list({thing.id: thing for thing in going}.values())
    messages = services.core.conversations.with_branches(home) if home else []
    order = {message.id: place for place, message in enumerate(messages)}
    going.sort(key=lambda thing: (thing != named, order.get(thing.id, -1)))
    changed = [thing for thing in _named(visit, plan.altered_ids, home) if thing not in going]
    context = {
        "target": named,
        "plan": plan,
        "going": paged(going, visit.asked),
        "messages": len(said),
        "records": len(going) - len(said),
        "changed": paged(changed, visit.asked, "changed"),
    }
    return View("forget", context)


def forget(visit: Visit) -> Done:
    thread_id, to = visit.asked.get("thread"), None
    named = find(visit.services, visit.id, thread_id) if "id" in visit.asked else None
    _forget(visit, dry_run=False)
    if thread_id and not visit.services.core.conversations.thread(thread_id):
        to = GoTo("/threads")
    elif visit.asked.get("back", "/source").startswith(("/source", "/people")):
        # The page that the user came from has gone with it.
        kind = named.kind if named else ""
        to = GoTo("/thread", {"id": thread_id}) if thread_id else _list_of(visit, kind)
    return Done(visit.say("Forgotten."), to=to)


def _forget(visit: Visit, *, dry_run: bool) -> Forgotten:
    thread_id = visit.asked.get("thread")
    if thread_id and "id" not in visit.asked:
        return visit.services.forget_thread(thread_id, dry_run=dry_run)
    return visit.services.forget(visit.id, thread_id=thread_id, dry_run=dry_run)


def _named(visit: Visit, ids: list[str], thread_id: str | None) -> list[Thing]:
    """Find what some ids name, without the events about them, which say nothing more."""
    found = filter(None, (find(visit.services, key, thread_id) for key in dict.fromkeys(ids)))
    return [thing for thing in found if thing.kind != "event"]


def _list_of(visit: Visit, kind: str) -> GoTo:
    own = OWN_SCREENS | dict.fromkeys(("debate", "review"), "/decisions")
    if kind not in own and any(each.kind.name == kind for each in visit.services.kinds):
        return GoTo("/records", {"kind": kind})
    return GoTo(own.get(kind, "/"))
