"""A list of the conversations in a vault."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from brain_graph.language.sentences import clip, one_line
from brain_graph.vault import layout
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.projection import Projection
from brain_graph.vault.record_log import RecordLog
from brain_graph.vault.vault import Vault

_TITLE_TOKENS = 20


@dataclass(frozen=True)
class Thread:
    """One conversation. `id` is its `thread_id`, and `title` its first words or imported name."""

    id: str
    title: str
    messages: int
    first_at: datetime
    last_at: datetime


class ThreadList:
    """Lists a vault's conversations, and reads a thread again only when it has changed."""

    def __init__(self, vault: Vault, log_at: Callable[[str], RecordLog[Message]]) -> None:
        self._vault = vault
        self._log_at = log_at
        self._known: dict[str, tuple[str | None, Thread | None]] = {}
        logs = partial(vault.logs_since, layout.CONVERSATIONS)
        self._projection = Projection(logs, self._fold, lambda: self._fold(list(self._known)))

    def __call__(self) -> list[Thread]:
        """The latest first. One whose messages are all forgotten is not listed."""
        self._vault.settle()
        with self._projection.current():
            threads = [thread for _, thread in self._known.values() if thread]
        return sorted(threads, key=lambda thread: (thread.last_at, thread.id), reverse=True)

    def _fold(self, paths: Iterable[str]) -> None:
        for path in paths:
            version = self._vault.version(path)
            if path not in self._known or self._known[path][0] != version:
                self._known[path] = version, self._read(path) if version else None

    def _read(self, path: str) -> Thread | None:
        messages = self._log_at(path).all()
        if not (said := [message for message in messages if not message.discarded]):
            return None
        opening = next((m for m in said if m.role == "user"), said[0])
        title = clip(one_line((said[0].title or opening.content)[:1000]), _TITLE_TOKENS)
        times = [message.at for message in said]
        return Thread(opening.thread_id, title, len(said), min(times), max(times))
