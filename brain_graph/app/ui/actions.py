"""What the page's buttons do to alerts and records, and how each is undone."""

from datetime import timedelta
from functools import partial
from typing import Any

from brain_graph.app.ui.forms import changes_in, values_of
from brain_graph.app.ui.records import DISMISSED, correctable
from brain_graph.app.ui.views import Done, GoTo, Visit
from brain_graph.errors import InvalidInputError, NotFoundError
from brain_graph.kinds.declared import DeclaredRecords
from brain_graph.kinds.kind import Provenance
from brain_graph.kinds.linked.models import Commitment
from brain_graph.kinds.noticed import Notice
from brain_graph.language.sentences import clip
from brain_graph.sources.notes.matching import is_as_written
from brain_graph.vault.notes.parsing import note_name

_SNOOZES = {"day": 1, "week": 7}


def dismiss(visit: Visit) -> Done:
    say, days = visit.say, _SNOOZES.get(visit.asked.get("snooze", ""))
    until = visit.today + timedelta(days) if days else None
    visit.brain.dismiss(visit.id, until=until)
    notice = say("Snoozed until {}.", say.weekday(until)) if until else say("Dismissed.")
    return Done(notice, partial(visit.services.proactive.bring_back, visit.id))


def bring_back(visit: Visit) -> Done:
    visit.services.proactive.bring_back(visit.id)
    return Done(visit.say("The alert is back."), partial(visit.brain.dismiss, visit.id))


def supersede(visit: Visit) -> Done:
    decisions = visit.services.records.decisions
    older = decisions.get(visit.asked.get("older", ""))
    decisions.update(visit.id, supersedes=older.id)
    notice = visit.say("Superseded: “{}”.", clip(older.title, 30))
    return Done(notice, partial(decisions.update, older.id, status=older.status))


def tick(visit: Visit) -> Done:
    say, commitments = visit.say, visit.services.records.commitments
    before = commitments.get(visit.id)
    saved = commitments.update(before.id, status=visit.asked.get("status", "done"))
    now, what = saved.record, clip(before.description, 30)
    notice = say("Reopened: “{}”.", what) if now.is_open else say("Done: “{}”.", what)
    undo = partial(commitments.update, before.id, status=before.status)
    if not (saved.warnings and is_behind(now)):
        return Done(notice, undo)
    note = note_name(now.vault_path or "")
    offer = say("Untick it in {} too", note) if now.is_open else say("Tick it in {} too", note)
    return Done(notice, undo, (offer, partial(tick_note, visit, before.status)))


def tick_note(visit: Visit, earlier: str | None = None) -> Done:
    """Change a commitment's box in the user's note. Undo gives both the `earlier` status."""
    commitments = visit.services.records.commitments
    commitments.tick_in_note(visit.id)
    now = commitments.get(visit.id)

    def undo() -> None:
        commitments.update(now.id, status=earlier or ("done" if now.is_open else "pending"))
        commitments.tick_in_note(now.id)

    return Done(visit.say("The box in {} is changed too.", note_name(now.vault_path or "")), undo)


def is_behind(owed: Commitment) -> bool:
    """Whether its box in the user's own note says something else."""
    return bool(owed.from_note) and not is_as_written(owed, "status", owed.status)


def correct(visit: Visit) -> Done:
    thing, kind = correctable(visit)
    if not (changes := changes_in(visit.asked, thing, kind)):
        return Done(visit.say("Nothing was changed."))
    records, values = visit.services.kinds[kind.name], values_of(thing.line, kind)
    if kind.name == "fact" and not changes.get("text", thing.name):
        raise InvalidInputError(visit.say("A fact needs words"))
    new = records.change(thing.id, changes, Provenance())
    if new.id == thing.id or kind.name != "fact":
        undo = partial(
            records.change, new.id, {name: values[name] for name in changes}, Provenance()
        )
        return Done(visit.say("Corrected."), undo)
    is_on_its_page = visit.asked.get("back", "").startswith("/source")
    return Done(
        visit.say("Corrected. The old one is in its history."),
        partial(visit.services.facts.restore, thing.id),
        to=GoTo("/source", {"id": new.id}) if is_on_its_page else None,
    )


def _set_dismissed(visit: Visit, words: str, *, undo: bool) -> Done | None:
    """End or restore a record, if it is of a declared kind."""
    if not (found := visit.services.kinds.declared_line(visit.id)):
        return None
    records, line = found
    records.dismiss(line.id, undo=undo)
    name = clip(line.updated(withdrawn=None).text, 30)
    return Done(visit.say(words, name), partial(records.dismiss, line.id, undo=not undo))


def end(visit: Visit) -> Done:
    if done := _set_dismissed(visit, "No longer true: “{}”.", undo=False):
        return done
    fact = visit.services.facts.end(visit.id)
    notice = visit.say("No longer true: “{}”.", clip(fact.text, 30))
    return Done(notice, partial(visit.services.facts.restore, fact.id))


def restore(visit: Visit) -> Done:
    if done := _set_dismissed(visit, "Holds again: “{}”.", undo=True):
        return done
    facts = visit.services.facts
    before = {fact.id for fact in facts.all()}
    fact = facts.restore(visit.id)
    notice = visit.say("Holds again: “{}”.", clip(fact.text, 30))
    if ended := before - {each.id for each in facts.all()}:
        notice += " " + visit.say("What had replaced it has ended.")
        return Done(notice, partial(facts.restore, min(ended)))
    return Done(notice, None if fact.id in before else partial(facts.end, fact.id))


def confirm(visit: Visit) -> Done:
    is_taken_back = "undo" in visit.asked
    mark = partial(visit.services.noticed.confirm, _notice(visit, confirmed=is_taken_back))
    mark(is_confirmed=not is_taken_back)
    told = visit.say("It waits for your word again.") if is_taken_back else visit.say("Confirmed.")
    return Done(told, partial(mark, is_confirmed=is_taken_back))


def reject(visit: Visit) -> Done:
    """Take a noticed record out of force, or take back a noticed change."""
    services, notice = visit.services, _notice(visit, confirmed=False)
    key, records = notice.record.id, services.kinds[notice.kind]
    if notice.kind == "fact":
        services.facts.end(key)
        return Done(visit.say("Dismissed."), partial(services.facts.restore, key))
    changes: Any = notice.change.before if notice.change else DISMISSED.get(notice.kind)
    if changes is None:
        return _dismiss_declared(visit, notice)
    values, folder = values_of(notice.record, records.kind), services.kinds.folders()[notice.kind]
    with services.core.vault.transaction():
        records.change(key, changes, Provenance())
        if outcomes := notice.change and notice.change.after.get("outcomes"):
            services.records.decisions.remove_outcomes(key, outcomes)
        services.noticed.answer(notice)
        answered = folder.require(key)

    def undo() -> None:
        with services.core.vault.transaction():
            is_untouched = folder.require(key) == answered
            records.change(key, {name: values[name] for name in changes}, Provenance())
            for each in outcomes or ():
                told = {"outcome": each["description"], "assessment": each["assessment"]}
                services.records.decisions.update(key, **told, date=each["date"])
            if is_untouched:
                services.noticed.reopen(notice)

    return Done(visit.say("Dismissed."), undo)


def _dismiss_declared(visit: Visit, notice: Notice) -> Done:
    services, key = visit.services, notice.record.id
    if not isinstance(records := services.kinds[notice.kind], DeclaredRecords):
        raise InvalidInputError(f"A {notice.kind} is dismissed by forgetting it")
    records.dismiss(key)

    def undo() -> None:
        with services.core.vault.transaction():
            records.dismiss(key, undo=True)
            services.noticed.reopen(notice)

    return Done(visit.say("Dismissed."), undo)


def _notice(visit: Visit, *, confirmed: bool) -> Notice:
    notices = visit.services.noticed.lately(confirmed=confirmed)
    if not (found := next((each for each in notices if each.id == visit.id), None)):
        raise NotFoundError(visit.say("That has been answered already."))
    return found
