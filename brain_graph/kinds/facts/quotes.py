"""The fallback's quotes of every conversation, kept in step with the logs.

They are derived, not stored: an edited, discarded or forgotten message takes its quotes with it.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from brain_graph.core import Core
from brain_graph.kinds.facts.facts import Fact, Place, Said
from brain_graph.kinds.facts.fallback.promises import promise_in
from brain_graph.kinds.facts.fallback.reader import last_day, read_turns
from brain_graph.kinds.facts.fallback.remarks import entries_in, may_tell, remarks_in
from brain_graph.kinds.facts.fallback.voice import own_words
from brain_graph.kinds.facts.forgetting import MUTED_LOG, Forgetting, Muted, without_muted
from brain_graph.kinds.facts.meaning import ProfileCache
from brain_graph.language.headers import without_headers
from brain_graph.search.indexing.names import ways_to_call
from brain_graph.settings import Settings
from brain_graph.vault import layout
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.names import digest
from brain_graph.vault.projection import Projection

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


class _Thread(NamedTuple):
    quotes: list[Fact]
    # The sentences in which the user takes something on. `until` is the day on which it is due.
    promises: list[Fact]
    # The thread and id of each message on a branch that was left.
    discarded: list[tuple[str, str]]
    # For each message that tells anything: its thread, id, time and speaker, and its remarks.
    told: list[list[Any]]


class Quotes:
    """Reads each conversation that changed for its quotes. Callers hold the profile's lock."""

    def __init__(self, core: Core, cache: ProfileCache, forgetting: Forgetting) -> None:
        self._core = core
        self._cache = cache
        self._forgetting = forgetting
        self._muted: dict[str, list[Muted]] = {}
        self._muted_version: str | None = None
        self._logs_since = partial(core.vault.logs_since, layout.CONVERSATIONS)
        self._projection = Projection(self._logs_since, self._fold, self._drop_deleted)
        # A cursor up to which every change to a conversation is known to be taken in.
        self._quiet_until: object = None
        self._signatures: dict[str, str] = {}
        # In the order in which they were last written, which parts two messages of one moment.
        self.by_path: dict[str, _Thread] = {}
        # Goes up whenever the quotes change.
        self.version = 0
        # Goes up whenever a conversation is read again, which may change only its remarks.
        self.readings = 0
        self.said = Said()
        self._indexed = 0

    def all(self) -> list[Fact]:
        threads = self.by_path.values() if self._core.settings.consolidation.quotes else ()
        return [quote for thread in threads for quote in thread.quotes]

    def promises(self) -> list[Fact]:
        return [promise for thread in self.by_path.values() for promise in thread.promises]

    def is_behind(self) -> bool:
        """Whether a conversation has changed since `refresh`. This alone needs no lock."""
        changes = self._logs_since(self._quiet_until)
        if changes.from_start or changes.items:
            return True
        self._quiet_until = changes.cursor
        return False

    def refresh(self, *, everything: bool = False) -> None:
        if (version := self._core.vault.version(MUTED_LOG)) != self._muted_version:
            self._muted, self._muted_version = self._forgetting.rows_by_log(), version
            everything = True
        if everything:
            self._projection.rewind()
        self._projection.catch_up()
        if self._indexed != self.version:
            threads = self.by_path.values()
            left = {place for thread in threads for place in thread.discarded}
            self.said = Said((q for thread in threads for q in thread.quotes), left)
            self._indexed = self.version
        self._quiet_until = self._projection.cursor

    def _fold(self, paths: Iterable[str]) -> None:
        vault = self._core.vault
        for path in sorted(paths, key=lambda path: vault.saved_at(path) or _LONG_AGO):
            self._look_at(path, vault.version(path))

    def _drop_deleted(self) -> None:
        self._fold(self.by_path.keys() - self._core.vault.files(layout.CONVERSATIONS))

    def _look_at(self, path: str, signature: str | None) -> None:
        if signature:
            signature += "".join(f" {row.id[:8]}" for row in self._muted.get(path, ()))
        if signature == self._signatures.get(path):
            return
        thread = self._load(path, signature) if signature else None
        nothing = _Thread([], [], [], [])
        self.version += (thread or nothing)[:-1] != self.by_path.pop(path, nothing)[:-1]
        self.readings += 1
        self._signatures.pop(path, None)
        if thread and signature:
            self.by_path[path], self._signatures[path] = thread, signature

    def _load(self, path: str, signature: str) -> _Thread:
        signature += (
            f" {self._core.settings.me} {self._core.settings.shared} {self._core.settings.timezone}"
        )
        if cached := self._cache.thread(path, signature):
            *rows, discarded, told = cached
            quotes, promises = ([Fact.model_validate(row) for row in each] for each in rows)
            return _Thread(quotes, promises, [(thread, key) for thread, key in discarded], told)
        messages = self._core.conversations.log_at(path).all()
        read = self._read(messages, self._forgetting.muted(self._muted.get(path, ())))
        stored = [[quote.to_row() for quote in each] for each in (read.quotes, read.promises)]
        self._cache.set_thread(path, signature, [*stored, read.discarded, read.told])
        return read

    def _read(self, messages: Sequence[Message], muted: Mapping[Place, list[str]]) -> _Thread:
        read = _Thread([], [], [(m.thread_id, m.id) for m in messages if m.discarded], [])
        own = users_own(messages, self._core.settings)
        for (day, _), sitting in groupby(own, lambda m: (self._core.clock.day_of(m.at), m.name)):
            said = list(sitting)
            texts = without_headers(
                [without_muted(m.content, muted.get((m.thread_id, m.id), ()), "\n") for m in said]
            )
            turns = zip(said, texts, read_turns(texts), own_words(texts), strict=True)
            for message, text, told, words in turns:
                read.quotes.extend(
                    _quote(message, s.text, last_day(s, day), kind=s.kind, claim=s.claim)
                    for s in told
                )
                promised = filter(None, (promise_in(sentence, day) for sentence in words))
                read.promises.extend(_quote(message, *promise) for promise in promised)
                remarks = list(remarks_in(entries_in(text) or words))
                if remarks or may_tell(text):
                    place = (message.thread_id, message.id, message.at.isoformat(), message.name)
                    read.told.append([*place, remarks])
        return read


def _quote(message: Message, text: str, until: date | None, **fields: Any) -> Fact:
    return Fact(
        id=digest(message.thread_id, message.id, text),
        text=text,
        at=message.at,
        until=until,
        sources=(message.id,),
        origin="quote",
        thread_id=message.thread_id,
        speaker=message.name,
        **fields,
    )


def users_own(messages: Sequence[Message], settings: Settings) -> list[Message]:
    """Pick the user's messages. Where several speak in an unshared vault, `me` tells which."""
    said = [message for message in messages if message.role == "user" and not message.discarded]
    if settings.shared or len({message.name for message in said} - {None}) < 2:
        return said
    mine = {way for name in settings.me for way in ways_to_call(name)}
    return [message for message in said if not message.name or ways_to_call(message.name) <= mine]
