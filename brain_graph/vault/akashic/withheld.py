"""Keeps what was forgotten, or said off the record, from being stored after all.

It may come back as a replay, when a history is sent again, or as a repeat in a later reply. Repeats
are found by their words, and only while the withheld message is in the history. So a retelling in
other words is missed, and so is a repeat from a summary that has replaced the message.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from brain_graph.language.sentences import sentences
from brain_graph.vault.akashic.branches import Place, ThreadIndex
from brain_graph.vault.akashic.messages import Said, is_unique
from brain_graph.vault.akashic.off_record import Unsaid
from brain_graph.vault.record_log import words_digest

# How many messages before one are compared, to tell where in the thread it stands.
_CONTEXT = 6

LEFT_OUT = "[left out]"
_ONLY_MARKS = re.compile(rf"{re.escape(LEFT_OUT)}(?:\s+{re.escape(LEFT_OUT)})+")


@dataclass(frozen=True)
class Replays:
    """Finds the messages of a history that were forgotten, or were never stored.

    `trusts_ids` says that even an id such as "1" names one message in this history.
    """

    index: ThreadIndex
    history: list[Said]
    thread_id: str
    was_forgotten_before_today: Callable[[str], bool]
    trusts_ids: bool = False

    def kept(self) -> tuple[list[Said], bool]:
        """The history without the replays and their replies, and whether it ended in one."""
        if not (self.index.forgotten or self.index.has_gap):
            return self.history, False
        kept, withheld = [], ""
        # Replies whose question is out of sight may answer one that was not stored.
        is_dropping = self.index.has_gap if self._asked else self.index.ends_in_gap
        for place, said in enumerate(self.history):
            is_stored = self._is_stored(said)
            if said.role == "user":
                is_dropping = not is_stored and self._is_replay(place)
            if is_stored or not (is_dropping or (said.role != "user" and self._is_replay(place))):
                if withheld:
                    said = said._replace(follows_withheld=f"{withheld}\n{said.follows_withheld}")
                kept.append(said)
                withheld = ""
            elif said.role == "user" and self._has_expired(place):
                # Its words are no secret, so later replies may use them.
                withheld += said.follows_withheld and f"\n{said.follows_withheld}"
            elif said.role == "user":
                withheld += f"\n{said.follows_withheld}\n{said.content}"
        return kept, is_dropping

    @cached_property
    def _asked(self) -> list[int]:
        return [place for place, said in enumerate(self.history) if said.role == "user"]

    @cached_property
    def _has_wordless_tombstone(self) -> bool:
        return any(not stone.words for stone in self.index.forgotten.values())

    def _is_stored(self, said: Said) -> bool:
        if said.id in self.index.messages and is_unique(said.id):
            return True
        same_id = self.index.by_given_id.get(said.id, ())
        return any(self.index.messages[key].content == said.content for key in same_id)

    def _has_expired(self, place: int) -> bool:
        expired = self.index.expired
        return bool(expired) and not expired.isdisjoint(
            (self.history[place].id, self._words(place))
        )

    def _is_replay(self, place: int) -> bool:
        said, index = self.history[place], self.index
        is_one_message = self.trusts_ids or (is_unique(said.id) and not said.came_without_id)
        if (stone := index.forgotten.get(said.id)) and (is_one_message or not stone.words):
            return True
        if stones := index.forgotten_words.get(self._words(place)):
            return not self._is_said_anew(place, stones)
        # A tombstone from before they had digests may be that of any earlier message.
        is_earlier = bool(self._asked) and place < self._asked[-1]
        is_unknown = not index.by_words.get((said.role, said.content))
        return is_earlier and is_unknown and self._has_wordless_tombstone

    def _is_said_anew(self, place: int, stones: Sequence[Place]) -> bool:
        """Whether forgotten words stand later in the conversation than they did."""
        said, index = self.history[place], self.index
        fit, stone = max((self._fit_before(place, stone), stone) for stone in stones)
        alike = (index.places[key] for key in index.by_words.get((said.role, said.content), ()))
        if any(t.number > stone.number and self._fit_before(place, t) >= fit for t in alike):
            return True
        if any(self._fit(place - 1, later) > fit for later in index.order[stone.number :]):
            return True
        asked = [self.history[each] for each in self._asked if each < place]
        if said.role != "user":
            last = index.order[-1]
            is_awaited = last.id in index.messages and self._fit(place - 1, last) >= fit
            # A new question, or one that was just asked anew, may get the same answer.
            return bool(asked) and (not fit or is_awaited)
        if asked:
            return not fit and not index.by_words.get(("user", asked[-1].content))
        if stone.id in index.expired:
            # People ask the same again. It is the old exchange only if more of that follows.
            return not any(map(self._has_expired, range(place + 1, len(self.history))[:1]))
        # With no history to go by, it is a retry on the day of the forget, and news after that.
        is_alone = all(each.role == "tool" for each in self.history[place + 1 :])
        return is_alone and self.was_forgotten_before_today(stone.id)

    def _fit_before(self, place: int, at: Place) -> int:
        return max((self._fit(place - 1, each) for each in self._before(at)), default=0)

    def _fit(self, place: int, at: Place, reach: int = _CONTEXT) -> int:
        """How many messages, from `place` back, are those of the thread from `at` back."""
        if place < 0 or not reach or self._words(place) not in at.words:
            return 0
        return 1 + max((self._fit(place - 1, p, reach - 1) for p in self._before(at)), default=0)

    def _before(self, at: Place) -> set[Place]:
        """The message that it followed, and the one before it in the log."""
        parent = self.index.places.get(at.after or "")
        return {*self.index.order[max(at.number - 1, 0) : at.number], *([parent] if parent else [])}

    @cached_property
    def _digests(self) -> dict[int, str]:
        return {}

    def _words(self, place: int) -> str:
        if place not in self._digests:
            said = self.history[place]
            self._digests[place] = words_digest(self.thread_id, said.role, said.content)
        return self._digests[place]


def without_repeats(
    history: Sequence[Said], index: ThreadIndex | None = None
) -> tuple[list[Said], Unsaid]:
    """The history without the sentences of new replies that hold a withheld word."""
    unsaid, kept = Unsaid(), list[Said]()
    for place, said in enumerate(history):
        if said.follows_withheld:
            unsaid.withhold(said.follows_withheld)
        if said.role != "assistant":
            unsaid.hear(said.content)
        elif not (index and index.by_words.get((said.role, said.content))):
            content = _cut(said.content, unsaid)
            if index and content == said.content and kept and place < len(history) - 1:
                # The withheld message may have been trimmed away since this reply was stored.
                content = next(_stored_cuts(said, kept[-1], index), content)
            said = said._replace(content=content)
        kept.append(said)
    return kept, unsaid


def _cut(text: str, unsaid: Unsaid) -> str:
    if not unsaid.words_in(text):
        return text
    for sentence in sorted(filter(unsaid.words_in, sentences(text)), key=len, reverse=True):
        text = text.replace(sentence, LEFT_OUT)
    text = _ONLY_MARKS.sub(LEFT_OUT, text)
    return LEFT_OUT if unsaid.words_in(text.replace(LEFT_OUT, " ")) else text


def _stored_cuts(reply: Said, before: Said, index: ThreadIndex) -> Iterator[str]:
    """The stored replies to the same words that are `reply` with sentences left out."""
    for parent in index.by_words.get((before.role, before.content), ()):
        following = index.order[index.places[parent].number + 1 :][:1]
        for key in (*index.children.get(parent, ()), *(place.id for place in following)):
            stored = index.messages[key].content if key in index.messages else ""
            if LEFT_OUT in stored and all(p in reply.content for p in stored.split(LEFT_OUT)):
                yield stored
