"""Matches the history that a model was given to a thread's stored messages.

Callers edit messages, retry, fork, trim, and send histories again under new ids. Each stored
message names the one that it followed, so a branch that was left can be told from the kept one.
Two conversations may also open alike, or run at once, so only a sure sign withdraws a message.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from brain_graph.vault.akashic.messages import Message, Said, as_given, is_unique, renamed
from brain_graph.vault.projection import Projection
from brain_graph.vault.record_log import (
    EXPIRED_KEY,
    TOMBSTONE_KEY,
    RecordLog,
    is_tombstone,
    words_digest,
)
from brain_graph.vault.storage.protocol import Row
from brain_graph.vault.vault import Vault

_GAP_KEY = "not_stored"


class Place(NamedTuple):
    """Where a message stands, or stood before it was forgotten, and digests of its wordings."""

    number: int
    id: str
    after: str | None
    words: tuple[str, ...]


class ThreadIndex(Projection[Message]):
    """One thread's log in the shapes that matching a history needs. Read it inside `current()`."""

    def __init__(self, vault: Vault, log: RecordLog[Message]) -> None:
        super().__init__(log.changes_since, self._add_all, self._clear)
        self.log = log
        self._vault = vault
        self._clear()

    def _clear(self) -> None:
        self.messages: dict[str, Message] = {}
        # Those whose id names one message only, as a history gives them.
        self.known: dict[str, Said] = {}
        self.order: list[Place] = []
        self.places: dict[str, Place] = {}
        # Lists of ids, in the order of the log.
        self.by_words: dict[tuple[str, str], list[str]] = {}
        self.by_given_id: dict[str, list[str]] = defaultdict(list)
        self.children: dict[str | None, list[str]] = defaultdict(list)
        self.discarded: set[str] = set()
        self.forgotten: dict[str, Place] = {}
        self.forgotten_words: dict[str, list[Place]] = defaultdict(list)
        # The ids and digests of those that went for their age, and not because someone asked.
        self.expired: set[str] = set()
        # Whether the thread has an exchange that was not stored, and whether it is the latest.
        self.has_gap = self.ends_in_gap = False

    def gap_row(self) -> Row:
        """Marks the place of an exchange that is not stored, and says nothing of it."""
        return {"id": f"not-stored-{len(self.order)}", TOMBSTONE_KEY: True, _GAP_KEY: True}

    def _add_all(self, messages: Iterable[Message]) -> None:
        """At first the tombstones are read too, each in its place among the messages."""
        has_tombstones = not self.places and self.log.has_forgotten
        stored = {message.id: message for message in messages}
        rows = self._vault.rows(self.log.path).rows if has_tombstones else ()
        for _, row in rows:
            key = str(row.get("id"))
            if key in stored:
                self._add(stored.pop(key))
            elif row.get(_GAP_KEY):
                self.has_gap = self.ends_in_gap = True
            elif is_tombstone(row) and key not in self.places:
                words = row.get("words")
                place = self._place(key, row.get("after"), words if isinstance(words, list) else [])
                self.forgotten[key] = place
                if row.get(EXPIRED_KEY):
                    self.expired.update((key, *place.words))
                for each in place.words:
                    self.forgotten_words[each].append(place)
        for message in stored.values():
            self._add(message)

    def _add(self, message: Message) -> None:
        key, words = message.id, (message.role, message.content)
        if not (earlier := self.messages.get(key)):
            self._place(key, message.after, [words_digest(message.thread_id, *words)])
            self.by_given_id[as_given(key)].append(key)
            self.children[message.after].append(key)
        else:
            self.by_words[earlier.role, earlier.content].remove(key)
            place = self.places[key]._replace(words=(words_digest(message.thread_id, *words),))
            self.places[key] = self.order[place.number] = place
        self.messages[key] = message
        if is_unique(key):
            self.known[key] = Said(key, *words, message.name, message.attached)
        self.by_words.setdefault(words, []).append(key)
        (self.discarded.add if message.discarded else self.discarded.discard)(key)

    def _place(self, key: str, after: object, words: list[object] | list[str]) -> Place:
        parent = after if isinstance(after, str) else None
        place = self.places[key] = Place(len(self.order), key, parent, tuple(map(str, words)))
        self.order.append(place)
        self.ends_in_gap = False
        return place


@dataclass(frozen=True)
class Run:
    """What is known of the run that a history comes from."""

    thread_id: str
    # A run without a thread_id shares its thread with every other such run.
    is_named: bool = True
    has_checkpointer: bool = False
    # Whether the caller started it from a checkpoint, as an edit, a retry and a fork are.
    is_from_checkpoint: bool = False
    # The messages that the run's own line of checkpoints held. They were removed, not forked from.
    held_ids: Callable[[], frozenset[str]] = frozenset

    def trusts_ids(self, history: Sequence[Said], index: ThreadIndex) -> bool:
        """Whether a checkpointer has kept this very conversation, in which no id comes twice."""
        return self.has_checkpointer and (
            self.is_from_checkpoint
            or any(said.id in index.places and is_unique(said.id) for said in history)
        )


class Step(NamedTuple):
    """One message of the history, the stored message that it is, if any, and its id in the log."""

    given: Said
    stored: Message | None
    id: str


@dataclass(frozen=True)
class Branches:
    """Matches one run's history to its thread's stored messages."""

    index: ThreadIndex
    run: Run
    trusts_ids: bool
    may_be_retried: Callable[[Message], bool]

    def match(
        self, history: Sequence[Said], *, may_be_unredacted: bool = False
    ) -> tuple[set[str], list[Step]]:
        """Match by id, else by the same words at a later place than the match before.

        Returns the ids of all, and the steps but for a beginning that is stored just as it is.
        """
        steps: list[Step] = []
        new: dict[str, Said] = {}
        taken, reached, previous = {said.id for said in history}, -1, None
        # Attachments follow their message.
        newest = next((n for n in reversed(range(len(history))) if history[n].role != "tool"), 0)
        known, messages, places = self.index.known, self.index.messages, self.index.places
        discarded = self.index.discarded
        news = (n for n, s in enumerate(history) if known.get(s.id) is not s or s.id in discarded)
        # The two before show what the first news follows.
        start = max(next(news, len(history)) - 2, 0)
        for place, given in enumerate(history[start:], start):
            if known.get(given.id) is given:
                previous, reached = given.id, places[given.id].number
                steps.append(Step(given, messages[previous], previous))
                continue
            stored = self.with_id(given, may_differ=may_be_unredacted and given.role == "user")
            stored = stored or self._with_words(given, previous, reached, taken, place >= newest)
            if stored:
                reached = self.index.places[stored.id].number
                taken.add(stored.id)
                previous = stored.id
            else:
                new[previous := self.free_id(given, new)] = given
            steps.append(Step(given, stored, previous))
        return {said.id for said in history[:start]}.union(step.id for step in steps), steps

    def with_id(self, given: Said, *, may_differ: bool = False) -> Message | None:
        """The stored message with its id: one with its words, or one that it surely edits."""
        messages = self.index.messages
        if (own := messages.get(given.id)) and own.content == given.content:
            return own
        stored = [messages[key] for key in self.index.by_given_id.get(given.id, ())]
        stored = [m for m in stored or ([own] if own else []) if m.role == given.role]
        if same := next((m for m in stored if m.content == given.content), None):
            return same
        is_edit = stored and (may_differ or self.trusts_ids or is_unique(given.id))
        return stored[-1] if is_edit else None

    def free_id(self, given: Said, new: Mapping[str, Said | Message]) -> str:
        """Its own id, unless another message has or had that, in the log or among the `new`."""
        key = given.id
        while key in self.index.places or (
            key in new and new[key].content != given.content and not is_unique(key)
        ):
            key = renamed(given.id, self.run.thread_id, key, given.role, given.content)
        return key

    def left_behind(self, kept: set[str], steps: Sequence[Step]) -> list[Message]:
        """The stored messages that the history has surely turned away from."""
        left: list[Message] = []
        for place, (step, following) in enumerate(zip(steps, [*steps[1:], None], strict=False)):
            known = following and following.stored
            if not step.stored or (known and not (known.discarded and known.after == step.id)):
                continue
            is_fork = self.run.is_from_checkpoint and as_given(step.id) == step.given.id
            is_retry = (not following or following.given.role == "assistant") and self._is_repeated(
                step, steps[place - 1] if place else None
            )
            for key in self.index.children.get(step.id, ()) if is_fork or is_retry else ():
                child = self.index.messages[key]
                if key in kept or (following and not _takes_the_place_of(following.given, child)):
                    continue
                branch = list(self._from(child, kept))
                is_left = is_fork and as_given(key) not in self.run.held_ids()
                if is_left or (is_retry and all(message.role != "user" for message in branch)):
                    left += branch
        return left

    def _with_words(
        self, given: Said, previous: str | None, reached: int, taken: set[str], is_newest: bool
    ) -> Message | None:
        index = self.index
        if not (alike := index.by_words.get((given.role, given.content))):
            return None
        for key in reversed(min(alike, index.children.get(previous, []), key=len)):
            kept = index.messages[key]
            is_same = (kept.after, kept.role, kept.content) == (previous, given.role, given.content)
            # The newest message is news, unless it is a retry: the same words, place and day.
            is_retry = is_same and kept.attached == given.attached and self.may_be_retried(kept)
            if key not in taken and (is_retry if is_newest else is_same):
                return kept
        later = (key for key in alike if key not in taken and index.places[key].number > reached)
        return None if is_newest else index.messages.get(next(later, ""))

    def _is_repeated(self, step: Step, before: Step | None) -> bool:
        """Whether the run answers this very message again, and not another with its words."""
        if not step.stored or not self.may_be_retried(step.stored):
            return False
        if as_given(step.id) == step.given.id:
            return self.trusts_ids or is_unique(step.id)
        is_question = step.given.role != "assistant"
        return bool(self.run.is_named and is_question and before and step.stored.after == before.id)

    def _from(self, first: Message, kept: set[str]) -> Iterator[Message]:
        """A message and all after it; nothing if the history still holds one of them."""
        branch, pending = {first.id: None}, [first.id]
        while pending:
            children = [k for k in self.index.children.get(pending.pop(), ()) if k not in branch]
            branch |= dict.fromkeys(children)
            pending += children
        if kept.isdisjoint(branch):
            yield from (self.index.messages[key] for key in branch)


def _takes_the_place_of(given: Said, stored: Message) -> bool:
    """Not if a reply was only trimmed away, or two agents answer one message side by side."""
    if given.role == "user":
        return stored.role == "user"
    return not (given.role == stored.role == "assistant" and given.name != stored.name)
