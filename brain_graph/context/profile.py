"""The profile in a prompt: all of it while it fits, and otherwise what must stay and what helps."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from brain_graph.context.asking import Need, asks_for_advice, cues, need_of_turn
from brain_graph.context.excerpts import is_short
from brain_graph.context.sections import Line, Section, Turn, as_bullet
from brain_graph.core import Core
from brain_graph.kinds.facts.facts import Fact, Place
from brain_graph.kinds.facts.fallback.reader import tells_of_a_taste
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.facts.view import Entry, View
from brain_graph.language.ids import short_id
from brain_graph.language.patterns import pattern
from brain_graph.language.sentences import estimate_tokens, one_line
from brain_graph.vault.akashic.conversations import thread_path

TITLE = "Profile, newest first"

_MORE = "(More is known: search for it.)"
_WEIGHT = 6
_SHORTEST_LINE_TOKENS = 12
# A thread that is under way is told of a new fact if it is among this many of the latest.
_WATCHED = 40
# Below this, a fact has nothing to do with a passing turn, and its standing alone counts.
_NO_BEARING = 0.2
_STANDING_WEIGHT = 0.2
# The fallback takes too much for a constraint, so its quotes are sure of only this share
# of a resting prompt.
_PINNED_SHARE = 0.3
# The turn needs the facts that bear on it this much, up to a share of the budget.
_NEEDED_BEARING, _NEEDED_SHARE = 0.3, 0.25
# A taste may rule out a suggestion with which it shares little.
_BEARING_ON_ADVICE = 0.1
_LEADING_IDS = re.compile(r"^- (?:\[\S+\] )+")
# So many of the facts that bear most on a turn are central to it.
CENTRAL = 3
_ASKS_BY_TASTE = pattern(
    r"\b(?:recommend(?:ations?)?|suggest(?:ions?)?|any ideas|(?:what|where|which)(?: \w+){0,2}"
    r" (?:should|shall) (?:i|we)|(?:i'd|i would|i might|would i) (?:like|enjoy|love)\W*$"
    r"|my (?:tastes?|preferences))\b|추천|취향|(?:뭐|뭘|어디)\S* ?\S*까"
)
# One of the tastes must bear this much on the turn, and each must bear a little.
_SOME_BEARING, _LEAST_BEARING = 0.2, 0.08
_MOST_TASTES = 24


def whole_profile(core: Core, profile: Profile, turn: Turn) -> list[Section]:
    """For the opening of a thread. Lines are in the order in which they are worth keeping."""
    view = profile.view()
    if not (entries := view.entries):
        return []
    bearing, budget = bearing_on(profile, view, turn), core.settings.heartbeat.max_tokens
    cue = "".join(cues(turn.query or "", turn.earlier)[:1])
    need = need_of_turn(cue)
    least = _NO_BEARING if need is Need.LITTLE else 0
    worth = {
        entry: max(bearing[entry] - least, 0)
        + _STANDING_WEIGHT
        * (entry.standing + 0.3 * entry.is_pinned + 0.1 * (1 - place / len(entries)))
        for place, entry in enumerate(entries)
        if not is_in_sight(entry.fact, turn)
    }
    ranked = sorted(worth, key=lambda entry: -worth[entry])
    pressing = [entry for entry in ranked if entry.fact.id in turn.pressing]
    resting = min(budget, core.settings.heartbeat.resting_tokens)
    pinned = [*pressing, *_sure_of_a_place(ranked, int(_PINNED_SHARE * resting))]
    most = int(resting + _NEEDED_SHARE * budget) // _SHORTEST_LINE_TOKENS
    answers = [e for e in ranked[:1] if need is Need.MUCH and bearing[e] >= _NEEDED_BEARING]
    likely = [*_likeliest_changes(view, answers), *with_updates(view, ranked[:most])]
    changes = (newer for entry in pinned for newer in view.later(entry, is_central=False))
    chosen = [entry for entry in dict.fromkeys([*pinned, *changes, *likely]) if entry in worth]
    enough = _BEARING_ON_ADVICE if asks_for_advice(cue) else _NEEDED_BEARING
    together = _said_together(core, view, chosen)
    lines = [_joined(core, view, entry, group) for entry, group in together.items()]
    close = [place for place, entry in enumerate(together) if bearing[entry] >= enough]
    costs = accumulate(estimate_tokens(as_bullet(line)) for line in lines)
    affordable = sum(cost <= _NEEDED_SHARE * budget for cost in costs)
    # A timeline shows the statements on its subject itself.
    needed = 0 if need is Need.TIMELINE else min(max(close, default=-1) + 1, affordable)
    return [replace(_section(view, lines, pinned), needed=needed, more=_MORE)]


def latest_facts(core: Core, profile: Profile, turn: Turn) -> list[Section]:
    """What a thread is told later on, when it is new: a fact from elsewhere, or the end of one.

    Constraints, instructions and changes are vital, however many other facts came after them.
    """
    view = profile.view()
    latest = view.entries[:_WATCHED]
    shown = {s for line in turn.shown for s in _stated_by(line)} if view.history else set()
    successors = {fact.superseded_by for fact in view.history}
    changes = [e for e in latest if e.is_change]
    replacing = [entry for entry in view.entries if entry.fact.id in successors]
    pinned = [entry for entry in view.entries if entry.is_pinned]
    written = [entry for entry in pinned if entry.fact.origin != "quote"]
    vital = [*written, *pinned[:_WATCHED], *changes, *replacing[:_WATCHED]]
    entries = (e for e in dict.fromkeys([*vital, *latest]) if not is_in_sight(e.fact, turn))
    ended = [Line(f"[{f.id}] no longer holds", (f.id,)) for f in view.history if f.id in shown]
    return [
        _section(view, [fact_line(core, view, entry.fact) for entry in entries], vital),
        Section("Changed in the profile", ended, _WEIGHT, cuts=False, vital=frozenset(shown)),
    ]


def bearing_on(profile: Profile, view: View, turn: Turn) -> dict[Entry, float]:
    texts = cues(turn.query or "", turn.earlier)
    scores = [view.bearing(text, profile.meaning.of_query(text)) for text in texts]
    return {entry: max(own, default=0) for entry, *own in zip(view.entries, *scores, strict=True)}


def with_updates(view: View, entries: Iterable[Entry]) -> Iterator[Entry]:
    """Put each later statement before the old one, so that no cut leaves the old one alone."""
    for place, entry in enumerate(entries):
        yield from (*view.later(entry, is_central=place < CENTRAL), entry)


def is_in_sight(fact: Fact, turn: Turn) -> bool:
    """Whether the prompt holds the message itself."""
    return fact.thread_id == turn.thread_id and not turn.visible_ids.isdisjoint(fact.sources)


def fact_line(core: Core, view: View, fact: Fact) -> Line:
    is_quote = fact.origin == "quote"
    speaker = f" {fact.speaker}" if fact.speaker else " user" * is_quote
    said = is_quote and view.ended(fact.text, fact.sources[0], fact.thread_id)
    newer = [found.id] if said and (found := view.successor(said)) else []
    mark = f" (partly superseded by [{newer[0]}])" if newer else ""
    mark += f" (until {fact.until})" if fact.until else ""
    head = f"[{fact.id}] {core.clock.day_of(fact.at)}{speaker}{mark}"
    return Line(f"{head}: {fact.text}", (fact.id, *fact.sources, *newer), fact.thread_id or "")


def _likeliest_changes(view: View, answers: Iterable[Entry]) -> Iterator[Entry]:
    """For the answer to a question, a later change is worth a line however little they share."""
    for old in (entry for entry in answers if not view.later(entry, is_central=True)):
        later = view.updates(old.fact.stated, old.sense, view.entries.index(old), least=0)
        yield from [e for e in later if e.is_change and e.fact.speaker == old.fact.speaker][:1]


def _sure_of_a_place(ranked: list[Entry], tokens: int) -> Iterator[Entry]:
    """Instructions, then constraints. `tokens` limits only the quoted ones."""
    for entry in sorted(ranked, key=lambda entry: entry.fact.kind != "instruction"):
        cost = estimate_tokens(entry.fact.text) if entry.fact.origin == "quote" else 0
        if entry.is_pinned and cost <= tokens:
            tokens -= cost
            yield entry


def _said_together(core: Core, view: View, chosen: Sequence[Entry]) -> dict[Entry, list[Entry]]:
    """Each line's first entry with all of its entries. The quotes of a short message make one line.

    "It looks cheap to me" means nothing without the sentence before it.
    """
    quotes: dict[Place, list[Entry]] = defaultdict(list)
    for entry in reversed(view.entries):
        if entry.fact.origin == "quote" and not entry.fact.until:
            quotes[entry.places[0]].append(entry)

    def group_of(entry: Entry) -> list[Entry]:
        group = quotes.get(entry.places[0], []) if entry.fact.origin == "quote" else []
        text, fact = " ".join(other.fact.text for other in group), entry.fact
        if len(group) < 2 or entry not in group or not is_short(text) or not fact.thread_id:
            return [entry]
        said = core.conversations.log_at(thread_path(fact.thread_id)).get(fact.sources[0])
        is_marked = view.ended(text, fact.sources[0], fact.thread_id)
        return group if said and text in one_line(said.content) and not is_marked else [entry]

    groups: dict[Entry, list[Entry]] = {}
    taken: set[Entry] = set()
    for entry in (entry for entry in chosen if entry not in taken):
        groups[entry] = group_of(entry)
        taken.update(groups[entry])
    return groups


def _joined(core: Core, view: View, entry: Entry, group: Sequence[Entry]) -> Line:
    """One line for a group, with each fact's id in the order of its sentences."""
    line = fact_line(core, view, entry.fact)
    if len(group) == 1:
        return line
    ids = [other.fact.id for other in group]
    head = line.text.removeprefix(f"[{entry.fact.id}]").removesuffix(entry.fact.text)
    text = " ".join(f"[{key}]" for key in ids) + head + " ".join(e.fact.text for e in group)
    return replace(line, text=text, sources=tuple(dict.fromkeys([*line.sources, *ids])))


def _stated_by(line: Line) -> list[str]:
    """The sources that a line states, without those that it rests on or points to."""
    ids = "".join(_LEADING_IDS.findall(line.text))
    return [*line.sources[:1], *(key for key in line.sources if f"[{short_id(key)}]" in ids)]


def _section(view: View, lines: Sequence[Line], vital: Sequence[Entry]) -> Section:
    places = {entry.fact.id: place for place, entry in enumerate(view.entries)}
    return Section(
        TITLE,
        lines,
        _WEIGHT,
        cuts=False,
        order=lambda line: (places[line.sources[0]],),
        vital=frozenset(entry.fact.id for entry in vital),
    )


def tastes(core: Core, profile: Profile, question: str, turn: Turn) -> list[Section]:
    """Show what the user likes and dislikes to a turn that asks for a recommendation.

    They are the closest in meaning, or the latest where the embedding model cannot read them.
    """
    if not _ASKS_BY_TASTE.search(question):
        return []
    view = profile.view()
    bearing, is_read = bearing_on(profile, view, turn), bool(profile.meaning.of_query(question))
    own = [
        entry
        for entry in view.entries
        if _is_a_taste(entry.fact) and not is_in_sight(entry.fact, turn)
    ]
    if is_read:
        is_near = any(bearing[entry] >= _SOME_BEARING for entry in own)
        own = [entry for entry in own if is_near and bearing[entry] >= _LEAST_BEARING]
    chosen = sorted(own, key=lambda entry: -bearing[entry])
    # A taste is never shown without a later word on it.
    chosen = [
        new for old in chosen[:_MOST_TASTES] for new in (*view.later(old, is_central=False), old)
    ]
    places = {entry.fact.id: place for place, entry in enumerate(view.entries)}
    lines = [fact_line(core, view, entry.fact) for entry in dict.fromkeys(chosen)]
    return [
        Section(
            "Tastes, newest first",
            lines,
            weight=4,
            cuts=False,
            order=lambda line: (places[line.sources[0]],),
        )
    ]


def _is_a_taste(fact: Fact) -> bool:
    return (fact.kind == "preference" and fact.origin != "quote") or tells_of_a_taste(fact.text)
