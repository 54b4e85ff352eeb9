"""The profile, threads, and the model's usage."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal

from brain_graph.app.ui.charts import chart_of
from brain_graph.app.ui.things import drawn_from
from brain_graph.app.ui.views import View, Visit, paged
from brain_graph.errors import NotFoundError
from brain_graph.kinds.facts.facts import FACTS_NOTE, Fact
from brain_graph.language.terms import fold

_USAGE_DAYS = 30


def profile(visit: Visit) -> View:
    facts, asked = visit.services.facts.all(include_superseded=True), visit.asked
    replaced = defaultdict(list)
    for fact in facts:
        if fact.superseded_by:
            replaced[fact.superseded_by].append(fact)
    is_past, words = asked.get("show") == "past", asked.get("q", "")
    page = paged([f for f in facts if f.is_current != is_past and holds(f.text, words)], asked)
    successors = {fact.superseded_by for fact in page.rows}
    context = {
        "facts": page,
        "is_past": is_past,
        "note": FACTS_NOTE,
        "current": (current := sum(fact.is_current for fact in facts)),
        "past": len(facts) - current,
        "history": {fact.id: list(_earlier(fact, dict(replaced))) for fact in page.rows},
        "successors": {fact.id: fact for fact in facts if fact.id in successors},
    }
    return View("profile", context)


def threads(visit: Visit) -> View:
    words, every = visit.asked.get("q", ""), visit.services.core.conversations.threads()
    found = [t for t in every if holds(f"{t.title} {t.id}", words)] if words else every
    return View("threads", {"threads": paged(found, visit.asked)})


def thread(visit: Visit) -> View:
    thread_id = visit.asked.get("id", "")
    if not (turns := visit.brain.turns(thread_id)):
        raise NotFoundError(visit.say("There is no such thread. It may have been forgotten."))
    said, page = [message for turn in turns for message in turn.messages], paged(turns, visit.asked)
    context = {
        "thread_id": thread_id,
        "title": (said[0].title or said[0].content) if said else thread_id,
        "turns": page,
        "messages": len(said),
        "drawn": drawn_from(visit.services, [m for turn in page.rows for m in turn.messages]),
        "tokens": sum(b.tokens for turn in turns for b in turn.blocks or ())
        + sum(lookup.tokens for turn in turns for lookup in turn.lookups),
        "has_prompts": any(turn.blocks is not None or turn.lookups for turn in turns),
    }
    return View("thread", context)


def usage(visit: Visit) -> View:
    is_all = visit.asked.get("show") == "all"
    costs = visit.brain.usage(None if is_all else visit.today - timedelta(_USAGE_DAYS - 1))
    spent = {day: c["tokens"]["input"] + c["tokens"]["output"] for day, c in costs["days"].items()}
    dated = [(date.fromisoformat(day), Decimal(tokens)) for day, tokens in spent.items()]
    context = {
        "costs": costs,
        "is_all": is_all,
        "purposes": sorted(costs["purposes"].items(), key=lambda each: -each[1]["tokens"]["input"]),
        "chart": chart_of([*dated, (visit.today, Decimal())], "", visit.say) if dated else None,
        "spent_today": spent.get(str(visit.today), 0),
        "cap": visit.services.core.settings.daily_tokens,
    }
    return View("usage", context)


def holds(text: str, words: str) -> bool:
    return all(word in fold(text) for word in fold(words).split()) if words else True


def _earlier(fact: Fact, replaced: dict[str, list[Fact]]) -> Iterator[Fact]:
    """Yield what a fact replaced, and so on back. Entries are used up, so a loop ends."""
    for old in replaced.pop(fact.id, ()):
        yield old
        yield from _earlier(old, replaced)
