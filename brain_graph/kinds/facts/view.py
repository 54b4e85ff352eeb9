"""The profile as of one moment: stored facts and quotes together, and how they bear on a text."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from brain_graph.kinds.facts.facts import PINNED, Fact, Place, Said, plain_gist
from brain_graph.kinds.facts.forgetting import without_muted
from brain_graph.kinds.facts.meaning import Sense
from brain_graph.kinds.facts.wording import COVERED, differ_by_a_sign
from brain_graph.language.changes import tells_of_a_change
from brain_graph.language.dates.clock import Clock
from brain_graph.language.topics import coverage, keys_of, share_held, subject_keys
from brain_graph.search.embedding.embedder import Vector
from brain_graph.vault.speakers import may_be_one

_SAFETY_COSINE = 0.42
# Less is enough for a few words: "celiac here".
_PLAIN_WORDS, _PLAIN_COSINE = 8, 0.3
_FEW, _CHANCE = 20, 0.06
_WORDS_WEIGHT = 0.3
_MAYBE_SAME_SUBJECT, _SAME_SUBJECT, _MOST_UPDATES = 0.3, 0.55, 2
# A statement that tells of no change must be this much closer to count as one.
_UNMARKED_PENALTY = 0.3
_STORED_STANDING, _QUOTED_STANDING, _CHANGE_STANDING = 0.85, 0.45, 0.2
_SAID_AT = attrgetter("at")
_FORGOTTEN = Fact(id="", text="", at=datetime.fromtimestamp(0, UTC), withdrawn=True)


@dataclass(frozen=True, eq=False)
class Entry:
    """A current fact."""

    fact: Fact
    sense: Sense | None
    # How much it is worth showing whatever the turn, from 0 to about 1.
    standing: float

    @property
    def is_pinned(self) -> bool:
        return self.fact.kind in PINNED

    @cached_property
    def at(self) -> float:
        return self.fact.at.timestamp()

    @cached_property
    def gist(self) -> tuple[str | None, str]:
        """The same for two entries in which one speaker says the same."""
        return self.fact.speaker, plain_gist(self.fact.stated)

    @cached_property
    def places(self) -> list[Place]:
        return self.fact.places

    @cached_property
    def is_change(self) -> bool:
        return tells_of_a_change(self.fact.stated)

    @cached_property
    def keys(self) -> frozenset[str]:
        return keys_of(self.fact.text)

    @cached_property
    def subjects(self) -> frozenset[str]:
        return subject_keys(self.fact.text)


class View:
    """The facts that hold, as `entries`, and those that have ended, as `history`."""

    def __init__(
        self,
        stored: Sequence[Fact],
        quotes: Sequence[Fact],
        senses: Mapping[str, Sense],
        said: Said,
        muted: Mapping[Place, Sequence[str]],
        clock: Clock,
        before: "View | None" = None,
    ) -> None:
        """Of two that were said at one moment, the later in its sequence is the newer.

        What was worked out for a fact in the view `before` is used again.
        """
        today = clock.today()
        stored = [fact.as_of(today) if fact.until else fact for fact in _on_branch(stored, said)]
        self._muted = muted
        # A view never changes, and every opening asks about the same entries.
        self._later: dict[tuple[Entry, bool], list[Entry]] = {}
        self._said, self._clock, self._facts = said, clock, stored
        self._stored: dict[str, Entry] = {}
        self.history: list[Fact] = []
        known = before._stored if before else {}
        for fact in stored:
            entry = known.get(key := fact.id)
            if entry and entry.fact is fact and (entry.sense or fact.stated not in senses):
                self._stored[key] = entry
            elif fact.is_current:
                self._stored[key] = Entry(fact, senses.get(fact.stated), _STORED_STANDING)
            else:
                self.history.append(fact)
        unsaid = [quote.as_of(today) for quote in quotes if not self._is_covered(quote)]
        lapsed = [quote for quote in unsaid if quote.has_lapsed]
        for quote in lapsed:
            self.history.append(quote)
            self._by_message[quote.places[0]].append(quote)
        quoted = [_quoted(quote, senses.get(quote.stated)) for quote in unsaid if quote.is_current]
        # What was said twice is listed once, under its later date. A stored fact is never left out.
        latest = {entry.gist: entry for entry in sorted(quoted, key=_SAID_AT)}
        told = {entry.gist for entry in self._stored.values()} if latest else ()
        once = (e for e in quoted if latest[e.gist] is e and e.gist not in told)
        # Newest first.
        self.entries = sorted([*once, *self._stored.values()], key=_SAID_AT)[::-1]
        self._known = (quoted, [*lapsed, *stored])

    @cached_property
    def by_id(self) -> dict[str, Fact]:
        quoted, stored = self._known
        return {fact.id: fact for fact in (*(entry.fact for entry in quoted), *stored)}

    def ended(self, text: str, message_id: str, thread_id: str | None) -> Fact | None:
        """The fact that a message stated in `text`, if that no longer holds or is forgotten."""
        for part in self._muted.get((thread_id, message_id), ()):
            if part in text or subject_keys(part) & keys_of(text):
                return _FORGOTTEN
        facts = self._said_in(message_id, thread_id)
        return next((f for f in facts if not f.is_current and _is_stated_in(f, text)), None)

    def without_forgotten(self, text: str, message_id: str, thread_id: str | None) -> str:
        """A message's text without the words that state a forgotten fact."""
        return without_muted(text, self._muted.get((thread_id, message_id), ()))

    def successor(self, fact: Fact) -> Fact | None:
        """The current fact at the end of the line that `fact` began."""
        seen = set()
        while fact.superseded_by in self.by_id and fact.id not in seen:
            seen.add(fact.id)
            fact = self.by_id[fact.superseded_by or ""]
        return fact if fact.is_current else None

    def bearing(self, text: str, sense: Sense | None) -> list[float]:
        """How much each entry has to do with `text`: 0.4 or more for the same subject."""
        words = coverage(text, [entry.keys for entry in self.entries])
        return list(self._closeness(words, sense).tolist())

    def closest(self, text: str, sense: Sense | None, least: float) -> Iterator[Fact]:
        """The current facts whose bearing on `text` is at least `least`, the closest first.

        With no vector to go by, "moved to Berlin" resembles nothing, so such facts all count.
        """
        scores = np.array(self.bearing(text, sense))
        counts = np.ones(len(scores), bool)
        places = list(self._embedded)
        counts[places] = scores[places] >= least
        order = np.argsort(-scores, kind="stable")
        return (self.entries[at].fact for at in order[counts[order]])

    def later(self, old: Entry, *, is_central: bool) -> list[Entry]:
        """The later statements on the subject of `old`, the likeliest first.

        For one that is central to the turn, a doubtful one is worth its room too.
        """
        if (found := self._later.get((old, is_central))) is None:
            least = _MAYBE_SAME_SUBJECT if is_central else _SAME_SUBJECT
            found = self.updates(old.fact.stated, old.sense, self.entries.index(old), least)
            self._later[old, is_central] = found
        own = (entry for entry in found if may_be_one(entry.fact.speaker, old.fact.speaker))
        return [entry for entry in own if not {*entry.places} & {*old.places}]

    def updates(
        self, text: str, sense: Sense | None, newest: int, least: float = _MAYBE_SAME_SUBJECT
    ) -> list[Entry]:
        """Of the `newest` entries, those that may have changed what `text` says."""
        subjects = subject_keys(text)
        words = [len(subjects & entry.subjects) / (len(subjects) + 1) for entry in self.entries]
        is_unmarked = np.array([not entry.is_change for entry in self.entries])
        scores = (self._closeness(words, sense) - _UNMARKED_PENALTY * is_unmarked)[:newest]
        # The closest of many unrelated statements is closer than the closest of a few.
        least += _CHANCE * math.log(max(newest / _FEW, 1))
        best = np.argsort(-scores, kind="stable")[:_MOST_UPDATES]
        return [self.entries[at] for at in best if scores[at] >= least]

    def _closeness(self, words: Sequence[float], sense: Sense | None) -> NDArray[np.float64]:
        """By words alone wherever the embedding model cannot read one of the two."""
        scores = np.array(words, float)
        if sense and (places := list(self._embedded)):
            scores[places] = sense.likeness(self._rows) + _WORDS_WEIGHT * scores[places]
        return scores

    @cached_property
    def _embedded(self) -> dict[int, Vector]:
        """The vector of each entry that has one, by its place."""
        return {at: entry.sense.row for at, entry in enumerate(self.entries) if entry.sense}

    @cached_property
    def _rows(self) -> Vector:
        rows = list(self._embedded.values())
        return np.concatenate(rows).reshape(len(rows), -1)

    @cached_property
    def _by_message(self) -> dict[Place, list[Fact]]:
        found = defaultdict(list)
        for fact in self._facts:
            if entry := self._stored.get(fact.id):
                places = entry.places
            else:
                places = [*fact.places, *_said_before_its_end(fact, self._said, self._clock)]
            for place in places:
                found[place].append(fact)
        return found

    def _said_in(self, message_id: str, thread_id: str | None) -> list[Fact]:
        places = dict.fromkeys([(thread_id, message_id), (None, message_id)])
        return [fact for place in places for fact in self._by_message.get(place, ())]

    def _is_covered(self, quote: Fact) -> bool:
        """Whether a stored fact from its message has taken its place, or ended what it says."""
        return any(
            other.id == quote.id
            or other.stands_for(quote)
            or (
                other.has_lapsed and "; " not in quote.stated and _is_stated_in(other, quote.stated)
            )
            for other in self._said_in(quote.sources[0], quote.thread_id)
        )


def with_safety(fact: Fact, sense: Sense | None) -> Fact:
    """Grammar cannot tell "I'm diabetic" from "I'm Danish"; the embedding model can."""
    if sense is None or fact.kind in PINNED:
        return fact
    least = _PLAIN_COSINE if len(fact.stated.split()) <= _PLAIN_WORDS else _SAFETY_COSINE
    return fact.updated(kind="constraint") if sense.safety >= least else fact


def _quoted(quote: Fact, sense: Sense | None) -> Entry:
    standing = _QUOTED_STANDING + _CHANGE_STANDING * tells_of_a_change(quote.stated)
    return Entry(with_safety(quote, sense), sense, standing)


def _on_branch(facts: Sequence[Fact], said: Said) -> Sequence[Fact]:
    """Without those drawn from a message that the conversation has since turned away from."""
    if not said.discarded or not (left := {f.id: f for f in facts if said.is_left(f)}):
        return facts

    def relinked(fact: Fact) -> Fact:
        passed = dict(left)
        while gone := passed.pop(fact.superseded_by or "", None):
            fact = fact.updated(superseded_by=gone.superseded_by)
        return fact

    return [relinked(f) if f.superseded_by in left else f for f in facts if f.id not in left]


def _said_before_its_end(fact: Fact, said: Said, clock: Clock) -> list[Place]:
    """History that is imported after a correction is still older than it."""
    if not (end := fact.ended_at or (fact.until and clock.end_of(fact.until))):
        return []
    return [quote.places[0] for quote in said.copies(fact) if quote.at < end]


def _is_stated_in(fact: Fact, text: str) -> bool:
    if differ_by_a_sign(fact.text, text):
        return False
    if fact.origin == "quote":
        return share_held(fact.stated, text) >= COVERED
    return bool(subject_keys(fact.text) & keys_of(text))
