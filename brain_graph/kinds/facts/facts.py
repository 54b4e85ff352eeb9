"""A fact about the user, and the log that keeps facts. A changed one is kept as history."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property, lru_cache
from typing import Literal

from pydantic import BaseModel, Field

from brain_graph.kinds.facts.fallback.reader import FactKind, without_padding
from brain_graph.kinds.facts.wording import covers, gist_of
from brain_graph.language.dates.clock import Clock, Timestamp
from brain_graph.language.ids import short_id
from brain_graph.search.documents import Document, LogSource
from brain_graph.vault import layout
from brain_graph.vault.projection import Lookup
from brain_graph.vault.record_log import LogLine, RecordLog
from brain_graph.vault.speakers import may_be_one
from brain_graph.vault.vault import Vault

FACTS = f"{layout.MEMORY}/facts.jsonl"
FACTS_NOTE = f"{layout.MEMORY}/facts.md"
# These stay in a prompt when the profile has outgrown it.
PINNED: tuple[FactKind, ...] = ("instruction", "constraint")

# A message: its thread, if that is known, and its id.
Place = tuple[str | None, str]


class FactFields(BaseModel):
    """Something lasting about the user, or a standing instruction of theirs."""

    text: str
    kind: FactKind = "fact"


class Fact(LogLine, FactFields):
    """Something that holds for the user, or once did."""

    at: Timestamp
    # The ids of the messages that state it, and of their events.
    sources: tuple[str, ...] = ()
    superseded_by: str | None = None
    # Who worded it: the memory model, a caller of `write`, or the user. A quote is from a message,
    # a note from the list in the profile's note, and an aside from a line around that list.
    origin: Literal["model", "agent", "quote", "note", "aside"] = "model"
    # The conversation of its sources, when they are all in one.
    thread_id: str | None = None
    # Set when the user has deleted its line from the note, or its successor was forgotten.
    withdrawn: bool | None = None
    # When it was replaced or deleted. Whatever said it before then has ended with it.
    ended_at: Timestamp | None = None
    # The other messages that state it. Unlike its sources, it outlives them.
    also_in: tuple[Place, ...] | None = None
    # Who said it, where messages are named or the vault is shared.
    speaker: str | None = None
    # Of a quote, the clauses that tell something. It is shown whole, and compared by these.
    claim: str | None = None
    # Its last day, if it holds only for a while. Whether that is over is not stored: see `as_of`.
    until: date | None = None
    has_lapsed: bool = Field(False, exclude=True)

    @property
    def is_current(self) -> bool:
        return not (self.superseded_by or self.withdrawn or self.has_lapsed)

    @property
    def stated(self) -> str:
        return self.claim or self.text

    def stands_for(self, quote: "Fact", *, wholly: bool = False) -> bool:
        """Whether it says what a quote of one of its messages says."""
        # A quote that an earlier release stored may be only a clause of today's.
        is_part = self.origin == "quote" and self.text in quote.text
        if is_part and (self.kind in PINNED or quote.kind not in PINNED):
            return covers(quote.stated, self.stated)
        is_same = plain_gist(self.stated) == plain_gist(quote.stated)
        return is_same or covers(self.text, quote.stated, wholly=wholly)

    def as_of(self, day: date) -> "Fact":
        """The fact, marked as lapsed if its last day is before `day`."""
        is_over = self.until and self.until < day and self.is_current
        return self.model_copy(update={"has_lapsed": True}) if is_over else self

    @property
    def places(self) -> list[Place]:
        """Every message that is known to state it."""
        return [*((self.thread_id, source) for source in self.sources), *(self.also_in or ())]

    def rests_on(self, message_id: str, thread_id: str | None) -> bool:
        """A message's id is only unique within its thread."""
        return message_id in self.sources and (self.thread_id or thread_id) == thread_id

    def is_said_in(self, message_id: str, thread_id: str | None) -> bool:
        return any(
            key == message_id and (thread is None or thread_id in (None, thread))
            for thread, key in self.places
        )

    def with_places(self, places: Iterable[Place]) -> "Fact":
        """The fact, known to be stated in these messages too."""
        new = [place for place in dict.fromkeys(places) if place not in self.places]
        return self.updated(also_in=(*(self.also_in or ()), *new)) if new else self


@lru_cache(maxsize=16384)
def plain_gist(text: str) -> str:
    """The same for "I'm vegetarian" and "I've been a strict vegetarian for years"."""
    return gist_of(without_padding(text))


class Said:
    """Every quote of the conversations, also those that the profile does not list."""

    def __init__(self, quotes: Iterable[Fact] = (), discarded: Collection[Place] = ()) -> None:
        self.by_id = {quote.id: quote for quote in quotes}
        self.discarded = discarded

    def is_left(self, fact: Fact) -> bool:
        """Whether it is drawn from a message that its conversation has since turned away from."""
        return any((fact.thread_id, source) in self.discarded for source in fact.sources)

    def in_message(self, place: Place) -> list[Fact]:
        thread, key = place
        return [q for q in self._by_message.get(key, ()) if thread in (None, q.thread_id)]

    def copies(self, fact: Fact) -> list[Fact]:
        """The quotes, in any thread, that say what `fact` says or what it was drawn from."""
        own = (quote for place in fact.places for quote in self.in_message(place))
        texts = [fact.stated, *(q.stated for q in own if fact.stands_for(q, wholly=True))]
        gists = dict.fromkeys(map(plain_gist, texts))
        alike = (quote for gist in gists for quote in self._by_gist.get(gist, ()))
        return [quote for quote in alike if may_be_one(quote.speaker, fact.speaker)]

    @cached_property
    def _by_message(self) -> dict[str, list[Fact]]:
        found = defaultdict(list)
        for quote in self.by_id.values():
            found[quote.sources[0]].append(quote)
        return found

    @cached_property
    def _by_gist(self) -> dict[str, list[Fact]]:
        found = defaultdict(list)
        for quote in self.by_id.values():
            found[plain_gist(quote.stated)].append(quote)
        return found


class FactLog(RecordLog[Fact]):
    """Each change reads the log under the writer lock, so of two at once the later one holds."""

    def __init__(self, vault: Vault, clock: Clock) -> None:
        super().__init__(vault, FACTS, Fact)
        self._day_of = clock.day_of
        self._by_short_id = Lookup(self, lambda fact: [short_id(fact.id)])
        self._by_gist = Lookup(self, lambda fact: [gist_of(fact.text)])
        self._by_message = Lookup(self, lambda fact: [key for _, key in fact.places])

    def named(self, key: str) -> list[Fact]:
        """The facts with this id or short id."""
        return self.many([key]) or self._by_short_id.find(key)

    def said_in(self, place: Place) -> list[Fact]:
        thread, key = place
        return [fact for fact in self._by_message.find(key) if fact.is_said_in(key, thread)]

    def copies(self, fact: Fact, said: Said) -> list[Fact]:
        """The stored facts that say what `fact` says, whether or not they hold."""
        found = self._alike(fact)
        for quote in (
            q for q in said.copies(fact) if plain_gist(q.stated) == plain_gist(fact.stated)
        ):
            beside = self.said_in(quote.places[0])
            found += (other for other in beside if other.stands_for(quote, wholly=True))
        return list({other.id: other for other in found}.values())

    def line_from(self, fact: Fact) -> list[Fact]:
        """A fact, the one that replaced it, and so on."""
        line = {fact.id: fact}
        while (newer := self.get(fact.superseded_by or "")) and newer.id not in line:
            line[newer.id] = fact = newer
        return list(line.values())

    def add(self, fact: Fact, replaced: Iterable[Fact], said: Said) -> Fact:
        """Store `fact` in place of `replaced`, and return it, or the known one that it repeats.

        For one that was replaced meanwhile, it takes the place of what holds by now.
        """
        with self._vault.transaction():
            is_read_later, olds = fact.origin == "model", list(self._holding(replaced, fact))
            if olds and not fact.speaker:
                fact = fact.updated(speaker=olds[0].speaker)
            if is_read_later and (ended := self._ended_since(fact)):
                if gist_of(ended.text) == gist_of(fact.text):
                    return ended
                ending = ended.model_dump(include={"superseded_by", "withdrawn", "ended_at"})
                self.put(fact := fact.updated(**ending))
                return fact
            if known := self._repeated(fact):
                fact = _said_again(known, fact, said)
            for old in (old for old in olds if old.id != fact.id and fact.is_current):
                if is_read_later and fact.at < old.at:
                    fact = fact.updated(superseded_by=old.id, ended_at=old.at)
                else:
                    self.end(old, said, fact.at, successor=fact)
            if fact != known:
                self.put(fact)
        return fact

    def end(self, fact: Fact, said: Said, at: datetime, successor: Fact | None = None) -> None:
        """End a fact wherever it was said until `at`. With no successor, it is withdrawn."""
        ending = {"superseded_by": successor.id} if successor else {"withdrawn": True}
        with self._vault.transaction():
            copies = (other for other in self.copies(fact, said) if other.at <= max(at, fact.at))
            for old in {each.id: each for each in (self.get(fact.id) or fact, *copies)}.values():
                if old.is_current and not (successor and successor.id == old.id):
                    quotes = (quote for quote in said.copies(old) if quote.at <= max(at, old.at))
                    old = old.with_places(quote.places[0] for quote in quotes)
                    self.put(old.updated(**ending, ended_at=at))

    def restore(self, fact: Fact, said: Said, now: datetime) -> Fact:
        """Make a fact hold again from `now`, in place of what holds instead of it."""
        with self._vault.transaction():
            fact, today = self.get(fact.id) or fact, self._day_of(now)
            if fact.as_of(today).is_current:
                return fact
            rivals = filter(None, (self.line_from(fact)[-1], self._repeated(fact.updated(at=now))))
            fact = fact.updated(superseded_by=None, withdrawn=None, ended_at=None, at=now)
            if fact.as_of(today).has_lapsed:
                fact = fact.updated(until=None)
            for rival in (rival for rival in rivals if rival.is_current and rival.id != fact.id):
                self.end(rival, said, now, successor=fact)
            self.put(fact)
        return fact

    def _holding(self, replaced: Iterable[Fact], newer: Fact) -> Iterator[Fact]:
        """What holds now in the place of each fact."""
        for named in replaced:
            for old in self.many([named.id]) or self._standing_for(named) or [named]:
                last = self.line_from(old)[-1]
                # The model may split what replaces a fact into two facts of one message.
                is_sibling = last is not old and newer.origin == last.origin == "model"
                if last.is_current and not (is_sibling and last.sources == newer.sources):
                    yield last

    def _standing_for(self, quote: Fact) -> list[Fact]:
        return [fact for fact in self.said_in(quote.places[0]) if fact.stands_for(quote)]

    def _repeated(self, fact: Fact) -> Fact | None:
        day = self._day_of(fact.at)
        current = (old for old in self._alike(fact) if old.as_of(day).is_current)
        return next((old for old in current if fact.speaker in (None, old.speaker)), None)

    def _alike(self, fact: Fact) -> list[Fact]:
        """The same words are another fact when someone else says them."""
        found = self._by_gist.find(gist_of(fact.text))
        return [old for old in found if may_be_one(old.speaker, fact.speaker)]

    def _ended_since(self, fact: Fact) -> Fact | None:
        """A fact that has ended may become true again, but not on the word of an old message."""
        if self._repeated(fact):
            return None
        alike = self._alike(fact)
        found = [old for old in alike if fact.at < (old.ended_at or old.at)]
        for old in (old for place in fact.places for old in self.said_in(place)):
            if old in alike or (
                old.origin != "model" and covers(fact.text, old.stated, wholly=True)
            ):
                found.append(old)
        return next((old for old in found if not old.is_current), None)


def _said_again(known: Fact, again: Fact, said: Said) -> Fact:
    if again.at >= known.at:
        known = known.updated(at=again.at, until=again.until or known.until)
    if said.is_left(known):
        return known.updated(sources=again.sources, thread_id=again.thread_id)
    return known.with_places(again.places)


def _documents(path: str, fact: Fact) -> list[Document]:
    """A quote is found in its message, and an aside in its note."""
    if fact.withdrawn or fact.origin in ("quote", "aside"):
        return []
    text = fact.text + (f" (until {fact.until})" if fact.until else "")
    document = Document(fact.id, "fact", path, text, fact.at, speaker=fact.speaker or "")
    return [replace(document, superseded_by=fact.superseded_by)]


SEARCH_SOURCE = LogSource(FACTS.__eq__, Fact, _documents)
