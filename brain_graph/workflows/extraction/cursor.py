"""Keeps track of which messages and transcripts the memory model has read."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

from brain_graph.core import Core
from brain_graph.kinds.facts.profile import ReadEvent
from brain_graph.kinds.linked.models import Meeting
from brain_graph.kinds.meetings import Meetings, is_transcript
from brain_graph.language.sentences import fitting_length
from brain_graph.vault import layout
from brain_graph.vault.akashic.conversations import CONVERSATION_LOGGED
from brain_graph.vault.akashic.events import Event
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.projection import Lookup
from brain_graph.vault.record_log import RecordLog

# `doubted`: something drawn from it failed a check. `unusable`: the whole reply did.
# `outdated`: it was edited since, and is read with the event of that edit.
State: TypeAlias = Literal["understood", "doubted", "unusable", "outdated", "unread"]
# The id of an event and of one of its messages, or of a meeting and of one of its passages.
Ref: TypeAlias = tuple[str, str]

_CACHE = "extraction.json"
_PASSAGE_TOKENS = 200


@dataclass(frozen=True)
class Source:
    """What a record may cite: a user's message, a tool's result, or a passage of a transcript."""

    role: Literal["user", "tool", "transcript"]
    ref: Ref
    at: datetime
    text: str
    thread_id: str | None = None
    name: str | None = None

    @property
    def id(self) -> str:
        """As `sources` names it."""
        return self.ref[0] if self.role == "transcript" else self.ref[1]


class Cursor:
    """A row for each event or meeting that was read. An edited message has a new event."""

    def __init__(self, core: Core, log: RecordLog[ReadEvent], meetings: Meetings) -> None:
        self._core = core
        self._log = log
        self._meetings = meetings
        self._by_message = Lookup(log, lambda row: [_key(row.thread_id, i) for i in _states(row)])

    def unread(self, *, is_asked: bool = False) -> Iterator[Source]:
        """The newest day first, and then transcripts.

        `is_asked` adds what got an unusable reply, and trusts no cache.
        """
        vault, known = self._core.vault, self._done_logs()
        versions = vault.snapshot([], folder=layout.EVENTS)
        done = {path: v for path, v in known.items() if versions.get(path) == v and not is_asked}
        try:
            for path in sorted(versions.keys() - done.keys(), reverse=True):
                found = [
                    (source, is_live)
                    for event in self._core.events.in_file(path)
                    for source, is_live in self._in_event(event)
                    if self.is_unread(source, is_asked)
                ]
                if not found:
                    done[path] = versions[path]
                # One on a branch that was left keeps its log open, since the branch may return.
                yield from (source for source, is_live in found if is_live)
        finally:
            if done != known:
                self._save_done_logs(done)
        for meeting in self._meetings.all():
            row = self._log.get(meeting.id)
            if (not row or row.others) and is_transcript(meeting):
                yield from (s for s in _passages(meeting) if self.is_unread(s, is_asked))

    def is_unread(self, source: Source, is_asked: bool = False) -> bool:
        row = self._log.get(source.ref[0])
        state = _states(row).get(source.ref[1]) if row else "unread"
        return state == "unread" or (is_asked and state == "unusable")

    def sources(self, refs: Iterable[Ref]) -> list[Source]:
        """Those that are still there, as they are now."""
        wanted = [(key, part) for key, part in refs]
        holders = dict.fromkeys(key for key, _ in wanted)
        there = {s.ref: s for key in holders for s, is_live in self._held_by(key) if is_live}
        return [there[ref] for ref in wanted if ref in there]

    def was_read(self, thread_id: str | None, message_id: str) -> bool:
        """Whether records may have been drawn from this message, in any of its wordings."""
        rows = self._by_message.find(_key(thread_id, message_id))
        return any(_states(row)[message_id] in ("understood", "doubted") for row in rows)

    def mark(self, states: Mapping[Ref, State]) -> None:
        """Call it in the transaction that stores the records, so that a kill loses neither."""
        for key in dict.fromkeys(key for key, _ in states):
            if not (held := [source for source, _ in self._held_by(key)]):
                continue  # Forgotten meanwhile.
            row = self._log.get(key)
            before = _states(row) if row else {source.ref[1]: "unread" for source in held}
            after = before | {part: state for (k, part), state in states.items() if k == key}
            self._put(key, held[0].thread_id, after)

    def rewind(self, thread_id: str, message_id: str, state: State) -> None:
        """Take back the reading of a message."""
        for row in self._by_message.find(_key(thread_id, message_id)):
            self._put(row.id, thread_id, _states(row) | {message_id: state})

    def _put(self, key: str, thread_id: str | None, states: Mapping[str, str]) -> None:
        understood = tuple(part for part, state in states.items() if state == "understood")
        others = {part: state for part, state in states.items() if state != "understood"}
        self._log.put(
            ReadEvent(id=key, thread_id=thread_id, understood=understood, others=others or None)
        )

    def _held_by(self, key: str) -> list[tuple[Source, bool]]:
        if meeting := self._meetings.folder.log.get(key):
            return [(passage, True) for passage in _passages(meeting)]
        event = self._core.events.get(key)
        return list(self._in_event(event, skips_read=False)) if event else []

    def _in_event(self, event: Event, *, skips_read: bool = True) -> Iterator[tuple[Source, bool]]:
        """Its sources, each with whether it is on the conversation's present branch."""
        if event.type != CONVERSATION_LOGGED:
            return
        if skips_read and (row := self._log.get(event.id)) and not row.others:
            return
        for message in self._core.conversations.of_event(event, with_discarded=True):
            if message.role == "user" or _is_a_result(message):
                source = Source(
                    "user" if message.role == "user" else "tool",
                    (event.id, message.id),
                    # An edit is as new as its event.
                    self._core.clock.local(max(message.at, event.timestamp)),
                    message.content,
                    message.thread_id,
                    message.name,
                )
                yield source, not message.discarded

    def _done_logs(self) -> dict[str, str]:
        """The version of each event log that held nothing unread, as this machine last saw it."""
        try:
            return dict(json.loads((self._core.vault.index_dir / _CACHE).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def _save_done_logs(self, done: Mapping[str, str]) -> None:
        try:
            (self._core.vault.index_dir / _CACHE).write_text(json.dumps(done), encoding="utf-8")
        except OSError as error:
            self._core.vault.warn(f"Cannot save the progress of extraction: {error}")


def _key(thread_id: str | None, message_id: str) -> str:
    return f"{thread_id}\n{message_id}"


def _states(row: ReadEvent) -> dict[str, str]:
    return {**dict.fromkeys(row.understood, "understood"), **(row.others or {})}


def _is_a_result(message: Message) -> bool:
    return message.role == "tool" and not (message.name or "").startswith("attachment")


def _passages(meeting: Meeting) -> list[Source]:
    """A transcript in pieces of whole lines, as far as a line fits into one."""
    passages: list[Source] = []
    text, start = meeting.notes, 0
    while start < len(text):
        piece = text[start : start + 4 * _PASSAGE_TOKENS + 1]
        if (length := fitting_length(piece, _PASSAGE_TOKENS)) < len(piece):
            length = piece.rfind("\n", 1, length) + 1 or piece.rfind(" ", 1, length) + 1 or length
        ref = (meeting.id, str(len(passages) + 1))
        passages.append(Source("transcript", ref, meeting.at, piece[:length], name=meeting.title))
        start += length
    return passages
