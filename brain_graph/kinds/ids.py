"""Finds what an id names, for `brain_get`, the tools, the page and forgetting alike."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel

from brain_graph.core import Core
from brain_graph.errors import AmbiguousError
from brain_graph.kinds.facts.profile import Profile
from brain_graph.language.ids import may_be_short, whole_id
from brain_graph.search.indexing.catalog import StoredChunk
from brain_graph.vault import layout
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import Message, split_thread, with_thread
from brain_graph.vault.rewriting import needles


@dataclass(frozen=True)
class Named:
    """What an id names. With only `id` set, it is a note's path, is gone, or never was."""

    id: str
    # The record, event or message.
    line: BaseModel | None = None
    # What the index holds of something that has no line, such as a summary or a note.
    chunks: Sequence[StoredChunk] = ()
    # The messages of several threads, when the id does not tell them apart.
    namesakes: Sequence[Message] = ()

    def alone(self) -> Self:
        """Return itself, or raise AmbiguousError if there are namesakes."""
        ids = {m.thread_id: with_thread(m.id, thread_path(m.thread_id)) for m in self.namesakes}
        if ids:
            raise AmbiguousError(
                f"Several threads have a message {self.id!r}; name one with thread_id, or use"
                f" its full id: {', '.join(f'{ids[t]} in {t!r}' for t in sorted(ids)[:20])}",
                candidates=sorted(ids),
            )
        return self


class Ids:
    """Takes an id whole, as short as a prompt shows it, in brackets, or as `id@thread`."""

    def __init__(self, core: Core, profile: Profile) -> None:
        self._core = core
        self._profile = profile

    def resolve(self, key: str, thread_id: str | None = None) -> Named:
        """Look in the cheapest places first. A message of `thread_id` comes before any other."""
        core, log_at = self._core, self._core.conversations.log_at
        if own := self._in_thread(key, thread_id):
            return own
        key = self.whole(key[1:-1] if key.startswith("[") and key.endswith("]") else key)
        if own := self._in_thread(key, thread_id):
            return own
        if parts := split_thread(key):
            for path in core.vault.files(layout.CONVERSATIONS, parts[1]):
                if message := log_at(path).get(parts[0]):
                    return Named(message.id, message)
        if line := core.features.find(key):
            return Named(key, line)
        chunks = core.search.chunks_of(key)
        paths = {chunk.file for chunk in chunks if chunk.kind == "message"}
        said = [message for path in paths if (message := log_at(path).get(key))]
        return Named(key, said[0]) if len(said) == 1 else Named(key, None, chunks, said)

    def whole(self, key: str) -> str:
        """Return the id that a prompt or the profile shows as `key`, or else `key`."""
        places = self._ids_ending_in(key) if may_be_short(key) else ()
        return next(filter(None, (whole_id(key, ids) for ids in places)), key)

    def _in_thread(self, key: str, thread_id: str | None) -> Named | None:
        """A thread's forgotten message "1" does not make the id mean another thread's."""
        if thread_id is None:
            return None
        log = self._core.conversations.log_at(thread_path(thread_id))
        return Named(key, own) if (own := log.get(key)) or log.is_forgotten(key) else None

    def _ids_ending_in(self, key: str) -> Iterator[Iterable[str]]:
        index, vault = self._core.search.index, self._core.vault
        yield [*self._profile.view().by_id, *index.using(lambda: index.catalog.ids_ending_in(key))]
        logs = vault.holding(layout.BRAIN, needles(parts=[key]), ".jsonl")
        logs = [path for path in logs if not layout.is_under(path, layout.STORE)]
        yield (str(row.get("id")) for path in logs for _, row in vault.rows(path).rows)
