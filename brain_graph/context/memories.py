"""Finds the memories that bear on a turn, cuts each to what does, and marks those in doubt."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from itertools import count
from typing import NamedTuple

from brain_graph.context.asking import Need, asks, cues, need_of_turn, timeline_subject
from brain_graph.context.caveats import Caveat, caveat_for, is_brief, said_before, stands_apart
from brain_graph.context.excerpts import Excerpts, Passage
from brain_graph.context.profile import CENTRAL, bearing_on, fact_line, is_in_sight, with_updates
from brain_graph.context.recall import Threads, answered_by, relevant_hits, taking_up
from brain_graph.context.sections import Line, Section, Turn, as_bullet, said_once
from brain_graph.core import Core
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.facts.view import Entry, View
from brain_graph.language.headers import Boilerplate, template_of
from brain_graph.language.sentences import estimate_tokens, sentences
from brain_graph.language.topics import content_words, keys_of, says_something, subject_keys
from brain_graph.search.documents import Hit
from brain_graph.search.ranking.query import asks_what_the_assistant_said
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.paths import is_paged

TITLE = "Relevant memories"


class _Reach(NamedTuple):
    """How far a turn looks, and what it may spend."""

    hits: int
    # How many of them may be replies of the assistant, unless those are asked for.
    replies: int
    # What is worth less than this share of the best would only distract.
    least_share: float
    # The tokens of the best memory, of the next, and of each after that.
    allowances: tuple[int, ...]
    # The share of `heartbeat.max_tokens` for all of them.
    spent: float


_REACHES = {
    Need.LITTLE: _Reach(20, 20, 0.5, (150, 90, 50), 0.2),
    Need.MUCH: _Reach(50, 5, 0.35, (150, 90, 60), 0.42),
    Need.TIMELINE: _Reach(150, 15, 0.25, (40,), 1),
}
_LEAST_TOKENS, _ALWAYS_KEPT = 450, 3
_ASSISTANT_WEIGHT = 0.6
# In a timeline, each further memory of one day counts for so much less.
_SAME_DAY = 0.92
# Only so many of the best bring the statements that may have changed them.
_FOLLOWED_UP = 10
_MORE = "(only the closest: search for more)"
_CLOSE = 0.3
_FACTS_SHOWN, _LEAST_BEARING = 4, 0.4


@dataclass(frozen=True)
class _Memory:
    hit: Hit
    passage: Passage
    message: Message | None
    worth: float
    # How many more say the same, and are left out.
    repeats: int = 0


@dataclass(frozen=True)
class _Asking:
    """A turn, and what is worked out once for all its memories."""

    turn: Turn
    need: Need
    wants_replies: bool
    view: View
    threads: Threads
    boilerplate: Boilerplate


class Memories:
    """Provides the section of a prompt with the memories that bear on a turn."""

    def __init__(self, core: Core, profile: Profile) -> None:
        self._core = core
        self._profile = profile
        vectors = core.search.index.vectors
        self._excerpts = Excerpts(vectors.embedder if vectors else None)

    def __call__(self, turn: Turn) -> list[Section]:
        section = self._section(turn)
        if notice := self._core.search.index.notice:
            section = replace(section, lines=[Line(f"({notice})"), *section.lines])
        return [section]

    def lines(self, turn: Turn) -> list[Line]:
        """The best first. None when nothing bears on the turn."""
        return list(self._section(turn).lines)

    def _section(self, turn: Turn) -> Section:
        if not (asked := cues(turn.query or "", turn.earlier)):
            return Section(TITLE, [])
        core, view, need = self._core, self._profile.view(), need_of_turn(asked[0])
        wants_replies, threads = (
            asks_what_the_assistant_said(asked[0]),
            cache(core.conversations.thread),
        )
        asking = _Asking(turn, need, wants_replies, view, threads, core.conversations.boilerplate())
        memories, is_whole = self._find(asked, asking)
        tokens = max(_REACHES[need].spent * core.settings.heartbeat.max_tokens, _LEAST_TOKENS)
        lines: list[Line] = []
        for place, memory in enumerate(memories):
            if tokens <= 0:
                is_whole = False
                break
            new = self._lines(memory, place, asking)
            tokens -= sum(estimate_tokens(as_bullet(line)) for line in new)
            lines += new
        # In the opening, the profile has had its pick already.
        if turn.shown and need is not Need.TIMELINE:
            lines[1:1] = [fact_line(core, view, e.fact) for e in self._facts(view, turn)]
        section = Section(TITLE, said_once(lines), weight=2, cuts=False, more=_MORE * is_whole)
        if need is Need.TIMELINE:
            section = _as_timeline(section, memories, view, threads)
        return section if is_whole else replace(section, title=f"{section.title} {_MORE}")

    def _find(self, asked: list[str], asking: _Asking) -> tuple[list[_Memory], bool]:
        """The memories in the order in which they get their room, and whether those are all."""
        core, turn, need, reach = self._core, asking.turn, asking.need, _REACHES[asking.need]
        if need is Need.TIMELINE:
            asked = [timeline_subject(asked[0])]
        hits = relevant_hits(core, turn, asked, reach.hits)
        is_whole, is_asked = len(hits) < reach.hits, need is not Need.LITTLE or asks(asked[0])
        if is_asked and hits:
            hits += taking_up(core, turn, hits)
        if need is not Need.LITTLE and not asking.wants_replies:
            hits += answered_by(core, turn, hits, asking.threads)
            replies = count()
            hits = [h for h in hits if h.speaker != "assistant" or next(replies) < reach.replies]
        found = self._read(asked[0], hits, asking)
        telling = [memory for memory in found if self._tells(memory, asking)]
        return _ranked(_without_runs(telling, is_asked), need), is_whole

    def _read(self, cue: str, hits: Sequence[Hit], asking: _Asking) -> list[_Memory]:
        """Each hit with the passage that may be shown of it, the worthiest first."""
        log_at = self._core.conversations.log_at
        said = [log_at(hit.path).get(hit.id) if hit.kind == "message" else None for hit in hits]
        texts = [_recallable(hit, message, asking) for hit, message in zip(hits, said, strict=True)]
        memories = []
        for hit, message, passage in zip(hits, said, self._excerpts.read(cue, texts), strict=True):
            worth = hit.score + passage.share
            if message and message.role == "assistant" and not asking.wants_replies:
                worth *= _ASSISTANT_WEIGHT
            if passage.sentences:
                memories.append(_Memory(hit, passage, message, worth))
        return sorted(memories, key=lambda memory: -memory.worth)

    def _tells(self, memory: _Memory, asking: _Asking) -> bool:
        """Tell whether a memory is worth showing.

        A passing remark must add to the turn, or answer a question on its subject.
        """
        message, cue, threads = memory.message, memory.passage.cue, asking.threads
        if not (message and is_brief(message.content)):
            return True
        if not stands_apart(message, thread := threads(message.thread_id)):
            return True
        if any(entry.fact.rests_on(message.id, message.thread_id) for entry in asking.view.entries):
            return True
        asked, said = subject_keys(cue), subject_keys(message.content)
        last = " ".join(sentences(said_before(message, thread)[-1].content)[-1:])
        if asks(last) and asked & keys_of(last):
            return True
        # A statement takes a subject, and something that is said of it.
        if len(content_words(message.content)) < 2 or not says_something(message.content):
            return bool(said) and said == asked and asking.need is not Need.LITTLE
        # One goodbye is close to another, in words and in meaning.
        if not asks(asking.turn.query or ""):
            return bool(said & asked and said - asked)
        return bool(said & asked) or self._excerpts.closeness(cue, memory.passage.text) >= _CLOSE

    def _lines(self, memory: _Memory, place: int, asking: _Asking) -> list[Line]:
        """The later statements on a memory's subject, and then the memory."""
        hit, message, view, turn = memory.hit, memory.message, asking.view, asking.turn
        is_aside = bool(message and message.role == "assistant" and not asking.wants_replies)
        allowances = _REACHES[asking.need].allowances
        tokens = allowances[-1 if is_aside else min(place, len(allowances) - 1)]
        text = memory.passage.excerpt(tokens, with_context=not message or not (place or is_aside))
        caveat = Caveat(successor_id=hit.superseded_by)
        if hit.kind == "fact" and (fact := view.by_id.get(hit.id)) and fact.has_lapsed:
            caveat = Caveat(doubt=f"ended {fact.until}")
        if message:
            thread, boilerplate = asking.threads(message.thread_id), asking.boilerplate
            caveat = caveat_for(
                text, message, thread, view, boilerplate, is_central=place < CENTRAL
            )
        if caveat.is_withdrawn or (is_aside and caveat.mark):
            return []
        if not caveat.successor_id and place >= _FOLLOWED_UP:
            caveat = replace(caveat, later=())
        more = f" (and at least {memory.repeats} more like it)" if memory.repeats else ""
        head = f"[{hit.id}] {hit.at:%Y-%m-%d} {_origin(hit, text)}{caveat.mark}{more}"
        later = (fact_line(self._core, view, f) for f in caveat.later if not is_in_sight(f, turn))
        sources = (hit.id, *filter(None, [caveat.successor_id]))
        return [*later, Line(f"{head}: {text}", sources, message.thread_id if message else None)]

    def _facts(self, view: View, turn: Turn) -> Iterator[Entry]:
        bearing = bearing_on(self._profile, view, turn)
        ranked = sorted(bearing, key=lambda entry: -bearing[entry])[:_FACTS_SHOWN]
        chosen = with_updates(view, (e for e in ranked if bearing[e] >= _LEAST_BEARING))
        return (entry for entry in chosen if not is_in_sight(entry.fact, turn))


def _recallable(hit: Hit, message: Message | None, asking: _Asking) -> str:
    """A hit's text without a gateway's header, a forgotten fact's words and what is redacted."""
    text = hit.text
    if message:
        text = asking.view.without_forgotten(text, message.id, message.thread_id)
        text = asking.boilerplate.strip(text, "…") if message.role == "user" else text
    # Before an excerpt can cut in two what is to be redacted.
    return asking.turn.screen.redacted(text)


def _without_runs(memories: Sequence[_Memory], is_asked: bool) -> list[_Memory]:
    """Of those that say the same but for numbers, keep the latest and the best.

    A user's figures may be what is asked for, so for a question they make a difference.
    """
    runs: dict[tuple[str, str], list[_Memory]] = {}
    for memory in memories:
        hit, message = memory.hit, memory.message
        keeps_numbers = not message or (is_asked and message.role == "user")
        template = template_of(memory.passage.text, keeps_numbers=keeps_numbers)
        runs.setdefault((hit.speaker or hit.id, template), []).append(memory)
    kept = []
    for best, *others in runs.values():
        if not others:
            kept.append(best)
            continue
        latest = max(best, *others, key=lambda memory: memory.hit.at)
        words = {template_of(memory.passage.text, keeps_numbers=True) for memory in (best, latest)}
        kept.append(replace(latest, worth=best.worth, repeats=len(others) + 1 - len(words)))
        kept += [best] * (len(words) - 1)
    return sorted(kept, key=lambda memory: -memory.worth)


def _ranked(memories: Sequence[_Memory], need: Need) -> list[_Memory]:
    """Those that are worth showing, in the order in which they get their room."""
    least = _REACHES[need].least_share * memories[0].worth if memories else 0
    kept = [m for n, m in enumerate(memories) if m.worth >= least or n < _ALWAYS_KEPT]
    if need is Need.TIMELINE:
        days: dict[date, Iterator[int]] = defaultdict(count)
        kept.sort(key=lambda m: -m.worth * _SAME_DAY ** next(days[m.hit.at.date()]))
    # A superseded record stays behind its successor.
    places = {memory.hit.id: place for place, memory in enumerate(kept)}
    behind = [places.get(memory.hit.superseded_by or "", -1) + 0.5 for memory in kept]
    return [kept[n] for n in sorted(range(len(kept)), key=lambda n: max(n, behind[n]))]


def _as_timeline(
    section: Section, memories: Sequence[_Memory], view: View, threads: Threads
) -> Section:
    """The same lines, of which those that fit are shown oldest first."""
    found = {(m.hit.id, m.message and m.message.thread_id): m for m in memories}

    def when(line: Line) -> tuple[float, int]:
        if not line.sources:
            return 0, 0
        if memory := found.get((line.sources[0], line.thread_id)):
            said = memory.message
            # The messages of an imported conversation may share one time.
            place = len(said_before(said, threads(said.thread_id))) if said else 0
            return memory.hit.at.timestamp(), place
        return view.by_id[line.sources[0]].at.timestamp(), 0

    return replace(section, title=f"{TITLE}, oldest first", order=when, repeats=True)


def _origin(hit: Hit, text: str) -> str:
    if is_paged(hit.path):
        return "document, not the user's words" + (f", page {hit.page}" if hit.page else "")
    is_titled = hit.kind not in ("note", "message") and not text.startswith(hit.title.rstrip("…"))
    return f"{hit.speaker or hit.kind} {hit.title}" if is_titled else hit.speaker or hit.kind
