"""Shows what the user likes and dislikes to a turn that asks for a recommendation."""

from brain_graph.context.profile import bearing_on, fact_line, is_in_sight
from brain_graph.context.sections import Section, Turn
from brain_graph.core import Core
from brain_graph.kinds.facts.facts import Fact
from brain_graph.kinds.facts.fallback.reader import tells_of_a_taste
from brain_graph.kinds.facts.profile import Profile
from brain_graph.language.patterns import pattern

_ASKS = pattern(
    r"\b(?:recommend(?:ations?)?|suggest(?:ions?)?|any ideas|(?:what|where|which)(?: \w+){0,2}"
    r" (?:should|shall) (?:i|we)|(?:i'd|i would|i might|would i) (?:like|enjoy|love)\W*$"
    r"|my (?:tastes?|preferences))\b|추천|취향|(?:뭐|뭘|어디)\S* ?\S*까"
)
# One of the tastes must bear this much on the turn, and each must bear a little.
_SOME_BEARING, _LEAST_BEARING = 0.2, 0.08
_MOST = 24


def tastes(core: Core, profile: Profile, question: str, turn: Turn) -> list[Section]:
    """The closest in meaning, or the latest where the embedding model cannot read them."""
    if not _ASKS.search(question):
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
    chosen = [new for old in chosen[:_MOST] for new in (*view.later(old, is_central=False), old)]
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
