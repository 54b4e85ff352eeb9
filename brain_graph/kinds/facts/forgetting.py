"""Forgets facts so that nothing takes their place: no older fact, and no message that said them.

Such a message stays, with whatever else it says. The words that state the fact are muted: they
are not quoted, recalled into a prompt or shown to the memory model.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from brain_graph.core import Core
from brain_graph.kinds.facts.facts import FACTS, Fact, FactLog, Place, Said
from brain_graph.kinds.facts.fallback.reader import read_turns
from brain_graph.kinds.facts.wording import covers
from brain_graph.language.sentences import sentences
from brain_graph.language.topics import keys_of, subject_keys
from brain_graph.vault import layout
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.names import digest
from brain_graph.vault.record_log import LogLine, RecordLog
from brain_graph.vault.rewriting import needles, rewrite_log
from brain_graph.vault.storage.protocol import Row
from brain_graph.vault.transaction import Transaction

MUTED_LOG = f"{layout.MEMORY}/facts-muted.jsonl"

_JOINT = re.compile(r"[,;] (?:and |but )?| (?:and|but) |(?<=[가-힣]고) |(?<=[는은인한]데) ")


class Muted(LogLine):
    """A part of a message that states a forgotten fact. Its id is a digest of the words."""

    thread_id: str
    message_id: str
    length: int


class Forgetting:
    """Erases facts, and keeps the log of the words that are muted."""

    def __init__(self, core: Core, facts: FactLog) -> None:
        self._core = core
        self._facts = facts
        self._muted = RecordLog(core.vault, MUTED_LOG, Muted)
        self._found = lru_cache(maxsize=4096)(_words_muted)

    def rows_by_log(self) -> dict[str, list[Muted]]:
        """By the path of the conversation that they are about."""
        rows: dict[str, list[Muted]] = {}
        for row in self._muted.all():
            rows.setdefault(thread_path(row.thread_id), []).append(row)
        return rows

    def muted(self, rows: Iterable[Muted] | None = None) -> dict[Place, list[str]]:
        """The muted parts of each message that has any, or that these rows are about."""
        parts: dict[Place, list[str]] = {}
        for row in self._muted.all() if rows is None else rows:
            message = self._message(place := (row.thread_id, row.message_id))
            if message and (words := self._found(row, message.content)):
                parts.setdefault(place, []).append(words)
        return parts

    def mute(self, thread_id: str, message_id: str, words: str) -> None:
        """Mute the words from which a forgotten record of another kind was drawn."""
        if not self._muted.get((row := _row(thread_id, message_id, words)).id):
            self._muted.put(row)

    def purge(self) -> None:
        self._found.cache_clear()

    def erase(self, erasure: Erasure, transaction: Transaction, said: Said) -> None:
        """Add the facts that are forgotten or rest on anything that is, and what repeats them."""
        log = self._facts
        named = list(filter(None, (log.get(key) or said.by_id.get(key) for key in erasure.ids)))
        named += [copy for fact in named for copy in log.copies(fact, said)]
        gone = {fact.id: fact for fact in named} | {
            fact.id: fact
            for fact in log.all()
            if erasure.covers(fact.sources, fact.thread_id)
            or (erasure.is_whole_thread and fact.thread_id == erasure.thread_id)
        }
        for fact in gone.values():
            if fact in named or not fact.is_current:
                # An ended fact was all that kept its other messages from being quoted.
                self._mute(fact, said.copies(fact) if fact in named else [], gone, erasure, said)
        erasure.ids |= {fact.id for fact in gone.values() if log.get(fact.id)}
        erasure.ids |= {
            row.id for row in self._muted.all() if _goes(erasure, row.thread_id, row.message_id)
        }

        def relinked(row: Row) -> Row:
            successor, seen = row.get("superseded_by"), set()
            while successor in gone and successor not in seen:
                seen.add(successor)
                successor = gone[successor].superseded_by
            if successor == row.get("superseded_by") and successor not in erasure.ids:
                return row
            if successor is None or successor in erasure.ids:
                return {k: v for k, v in row.items() if k != "superseded_by"} | {"withdrawn": True}
            return {**row, "superseded_by": successor}

        rewrite_log(transaction, FACTS, relinked, needles(erasure.ids))

    def _mute(
        self, fact: Fact, copies: list[Fact], gone: Iterable[str], erasure: Erasure, said: Said
    ) -> None:
        alone = (q for q in said.by_id.values() if covers(fact.text, q.stated, wholly=True))
        # One that was written with no thread cites nothing, yet a message may well have said it.
        quotes = [*copies, *(() if fact.sources or not fact.is_current else alone)]
        for message in self._messages([*fact.places, *(quote.places[0] for quote in quotes)]):
            place = (message.thread_id, message.id)
            if _goes(erasure, *place):
                continue
            clauses = said.in_message(place)
            others = [f.text for f in self._facts.said_in(place) if f.id not in gone]
            parts = _stating(fact.stated, message.content, others)
            rows = [_row(message.thread_id, message.id, part) for part in parts]
            self._muted.put(*(row for row in rows if not self._muted.get(row.id)))
            erasure.related.append(message.id)
            # Open threads lose the lines in which they were shown it.
            erasure.altered |= {
                q.id for q in clauses if any(p in q.text or q.text in p for p in parts)
            }
            erasure.texts += (part for part in parts if part not in erasure.texts)

    def _messages(self, places: Sequence[Place]) -> list[Message]:
        """A fact from several threads names none, but it cites its messages' events."""
        events = filter(None, (self._core.events.get(key) for thread, key in places if not thread))
        threads = [event.session_id for event in events]
        whole = {(each, key): None for own, key in places for each in ([own] if own else threads)}
        return list(filter(None, map(self._message, whole)))

    def _message(self, place: Place) -> Message | None:
        thread, key = place
        return self._core.conversations.log_at(thread_path(thread)).get(key) if thread else None


def without_muted(text: str, parts: Iterable[str], gap: str = "…") -> str:
    """A message, or a piece of it, with `gap` for each muted part."""
    for part in parts:
        text = re.sub(r"\s+".join(map(re.escape, part.split())), gap, text)
    return text


def _goes(erasure: Erasure, thread_id: str, message_id: str) -> bool:
    is_named = erasure.is_whole_thread or message_id in erasure.message_ids
    return thread_id == erasure.thread_id and is_named


def _stating(fact: str, message: str, others: Sequence[str]) -> list[str]:
    """The parts of a message that state `fact`. `others` are its facts that stay."""
    said = sentences(message)
    keys = subject_keys(fact) or keys_of(fact)
    shared = {sentence: len(keys & keys_of(sentence)) for sentence in said}
    if not (most := max(shared.values(), default=0)):
        # Other words or another language: any sentence may be the one.
        return [s for s in said if not any(subject_keys(s) & keys_of(o) for o in others)]

    def is_another_fact(sentence: str) -> bool:
        return shared[sentence] < most and _is_a_fact(sentence) and not covers(fact, sentence)

    stating = (s for s in said if shared[s] and not is_another_fact(s))
    return [piece for sentence in stating for piece in _without_other_facts(sentence, keys)]


def _without_other_facts(sentence: str, keys: frozenset[str]) -> list[str]:
    """Of "I have asthma and I can't eat sesame", only the clause that has any of the keys."""
    others = [c for c in _JOINT.split(sentence) if not keys & keys_of(c) and _is_a_fact(c)]
    pieces = re.split("|".join(map(re.escape, others)), sentence) if others else [sentence]
    return [piece.strip() for piece in pieces if subject_keys(piece) or keys & keys_of(piece)]


def _is_a_fact(text: str) -> bool:
    return any(read_turns([text]))


def _row(thread_id: str, message_id: str, words: str) -> Muted:
    key = digest("muted", thread_id, message_id, words)
    return Muted(id=key, thread_id=thread_id, message_id=message_id, length=len(words))


def _words_muted(row: Muted, message: str) -> str | None:
    """They are looked for by their digest, so an edit elsewhere in the message keeps them muted."""
    starts = (found.start() for found in re.finditer(r"\w+|\S", message))
    parts = (message[start : start + row.length] for start in starts)
    return next(
        (part for part in parts if digest("muted", row.thread_id, row.message_id, part) == row.id),
        None,
    )
