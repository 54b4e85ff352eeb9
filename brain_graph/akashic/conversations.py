"""Captured messages, in one log for each thread."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from brain_graph.akashic.events import Event, EventLog
from brain_graph.akashic.messages import Message, MessageLike, read_messages
from brain_graph.dates.clock import Clock
from brain_graph.limits import require_text
from brain_graph.vault import layout
from brain_graph.vault.names import keyed_name
from brain_graph.vault.record_log import RecordLog
from brain_graph.vault.vault import Vault

CONVERSATION_LOGGED = "conversation.logged"


def thread_path(thread_id: str) -> str:
    return f"{layout.CONVERSATIONS}/{keyed_name(thread_id)}.jsonl"


class Conversations:
    def __init__(self, vault: Vault, clock: Clock, events: EventLog) -> None:
        self._vault = vault
        self._clock = clock
        self._events = events
        self.log_at = lru_cache(maxsize=64)(lambda path: RecordLog(vault, path, Message))

    def add(
        self, messages: Iterable[MessageLike], *, thread_id: str, at: datetime | None = None
    ) -> list[Message]:
        """Store the messages that are new or changed, and return them."""
        require_text(thread_id, "thread_id")
        moment = self._clock.local(at) if at else self._clock.now()
        given = list(read_messages(messages, thread_id, moment))
        log = self._log(thread_id)
        if len(given) == 1:
            given = [self._told_apart_from_earlier_days(given[0], log)]
        if not _unsaved(given, log):
            return []
        with self._vault.transaction():
            # Another process may have stored some while we waited for the lock.
            if unsaved := _unsaved(given, log):
                log.put(*unsaved)
                # The event holds ids alone, so that a message's text stands in one place.
                data = {"message_ids": [message.id for message in unsaved]}
                self._events.record(
                    CONVERSATION_LOGGED,
                    data,
                    source="cortex",
                    priority=30,
                    at=moment,
                    thread_id=thread_id,
                )
        return unsaved

    def thread(self, thread_id: str) -> list[Message]:
        return self._log(thread_id).all()

    def of_event(self, event: Event) -> list[Message]:
        """The messages that an event logged; none for other kinds of event."""
        if event.type != CONVERSATION_LOGGED or not event.session_id:
            return []
        return self._log(event.session_id).many(event.data.get("message_ids", ()))

    def _log(self, thread_id: str) -> RecordLog[Message]:
        return self.log_at(thread_path(thread_id))

    def _told_apart_from_earlier_days(self, message: Message, log: RecordLog[Message]) -> Message:
        """A lone "yes" without an id is a retry on the same day, and news on another."""
        earlier = log.get(message.id) if message.came_without_id else None
        day = self._clock.day_of(message.at)
        if earlier is None or self._clock.day_of(earlier.at) == day:
            return message
        return message.updated(id=f"{message.id}-{day}")


def _unsaved(messages: list[Message], log: RecordLog[Message]) -> list[Message]:
    latest = {message.id: message for message in messages}
    known = {message.id: message for message in log.many(latest)}
    unsaved = []
    for message in latest.values():
        stored = known.get(message.id)
        if stored and stored.content != message.content:
            unsaved.append(stored.updated(content=message.content))
        elif not stored and not log.is_forgotten(message.id):
            unsaved.append(message)
    return unsaved
