"""Forgets conversations that are older than `retention_days`.

The records that were drawn from them stay, without their words.
"""

import logging
from collections.abc import Callable, Container, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from brain_graph.core import Core, Feature
from brain_graph.errors import VaultError
from brain_graph.kinds.facts.facts import FACTS
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.kind import Record
from brain_graph.kinds.registry import Kinds
from brain_graph.kinds.working import WorkingMemory
from brain_graph.search.documents import DERIVED_KINDS
from brain_graph.search.indexing.catalog import StoredChunk
from brain_graph.vault import layout
from brain_graph.vault.akashic.conversations import CONVERSATION_LOGGED
from brain_graph.vault.akashic.events import day_path
from brain_graph.vault.akashic.tool_calls import TOOL_CALLED
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.projection import Projection
from brain_graph.vault.record_log import parse_records
from brain_graph.vault.rewriting import needles, rewrite_log, stored_rows
from brain_graph.vault.storage.protocol import Changes, Reading, Row
from brain_graph.vault.transaction import Transaction
from brain_graph.workflows.forgetting.forgetter import Forgetter

log = logging.getLogger(__name__)

# What would expire this soon goes along, so that a conversation is not forgotten turn by turn.
_AHEAD, _AHEAD_SHARE = timedelta(hours=1), 0.01

_FOLDERS = (layout.CEO, layout.RECORDS, layout.TASKS)


@dataclass(frozen=True)
class Expired:
    """What is past its time and still stored. Searches and prompts leave it out."""

    before: datetime
    erasures: Sequence[Erasure]
    # The records that rest on it and stay, and the ids of the other things that go.
    kept: frozenset[str]
    ids: frozenset[str]

    def hides_line(self, sources: Sequence[str], thread_id: str | None) -> bool:
        if self.kept.intersection(sources[:1]):
            return False
        is_named = not self.ids.isdisjoint(sources)
        return is_named or any(each.covers(sources, thread_id) for each in self.erasures)

    def hides_chunk(self, chunk: StoredChunk) -> bool:
        if chunk.kind == "message":
            return chunk.at < self.before.timestamp()
        return chunk.kind in DERIVED_KINDS or chunk.id in self.ids


class Erased(NamedTuple):
    """The messages that expired, and those among them that the memory model had yet to read."""

    messages: int = 0
    unread: int = 0


class Retention:
    def __init__(
        self,
        core: Core,
        forgetter: Forgetter,
        kinds: Kinds,
        working: WorkingMemory,
        profile: Profile,
        unread: Callable[[], Set[tuple[str | None, str]]],
    ) -> None:
        """`unread` gives the thread and id of each message that waits for the memory model."""
        self._unread = unread
        self._core = core
        self._vault = core.vault
        self._forgetter = forgetter
        self._kinds = kinds
        self._working = working
        self._profile = profile
        self._period = timedelta(days=core.settings.retention_days or 0)
        # The time of the first message in each thread's log.
        self._oldest: dict[str, datetime] = {}
        self._threads = Projection(self._threads_since, self._fold, self._oldest.clear)
        # The last answer of `expired`, the vault's cursor then, and the cutoff that ends it.
        self._known: tuple[object, Expired] | None = None
        # First, so that no other feature finds a record that stays resting on what goes.
        feature = Feature(
            widen=partial(_add_outliving, kinds), erase=self._erase, rebuild=self._relist
        )
        core.features.register(feature, first=True)

    def expired(self) -> Expired | None:
        """What must be left out, because it is not erased yet. Nearly free when nothing is."""
        if not self._period:
            return None
        # In this order, since another process may be between erasing and rebuilding.
        is_due, under_way = self._is_due(), self._forgetter.expiring()
        if not (is_due or under_way):
            self._known = None
            return None
        cursor, known = self._threads.cursor, self._known
        if not known or known[0] != cursor or known[1].before < self._cutoff():
            known = self._known = cursor, self._survey(self._horizon(), under_way)
        return known[1]

    def hiding(self) -> Callable[[StoredChunk], bool] | None:
        """The test for what a search must leave out, while there is any."""
        return gone.hides_chunk if (gone := self.expired()) else None

    def start_if_due(self) -> None:
        """Have the worker erase what has expired."""
        if self._period and self._vault.is_writable and self._is_due():
            self._vault.jobs.submit("retention", self._in_background, lane="indexing", finish=True)

    def finish(self, *, unless_read_only: bool = False) -> None:
        """Return when nothing that has expired is left in the logs, summaries and notes.

        `unless_read_only` is for a caller that can leave out by itself what cannot be erased.
        """
        if not (self._period and (self._is_due() or self._forgetter.expiring())):
            return
        if self._vault.is_writable:
            self.sweep()
        elif not unless_read_only:
            raise VaultError(
                f"{self._vault.location} is read-only and holds conversations past retention_days,"
                " which this could show. Search works; the rest does once a process that may write"
                " has opened the vault"
            )

    def sweep(self) -> Erased:
        """Erase what has expired. That is never put off, even for what is still unread."""
        if not self._period:
            return Erased()
        with self._forgetter.forgetting() as erase:
            self._vault.storage.refresh()
            before = self._horizon() if self._is_due() else self._cutoff()
            *threads, rest = self._erasures(before)
            going = {(each.thread_id, key) for each in threads for key in each.message_ids}
            unread = sum(key in going for key in self._unread()) if going else 0
            for erasure in threads:
                erase(erasure)
            rest.ids |= self._left_over(before)
            if rest.ids or self._old_prompts(before):
                erase(rest)
        if unread:
            log.warning(
                "%s: %d messages expired unread by the memory model, and gave no records."
                " A daily sweep reads what waits, as far as daily_tokens allows",
                self._vault.location,
                unread,
            )
        return Erased(len(going), unread)

    def _in_background(self) -> None:
        # The vault may have been deleted while the job waited.
        if self._vault.storage.refresh():
            self.finish()

    def _cutoff(self) -> datetime:
        return self._core.clock.now() - self._period

    def _horizon(self) -> datetime:
        return self._cutoff() + min(_AHEAD, self._period * _AHEAD_SHARE)

    def _is_due(self) -> bool:
        cutoff = self._cutoff()
        with self._threads.current():
            has_old_message = any(at < cutoff for at in self._oldest.values())
        return has_old_message or any(e.timestamp < cutoff for e in self._working.log.all())

    def _threads_since(self, cursor: object) -> Changes[str]:
        """List the threads' logs that changed; from the start, all that hold a message."""
        changes = self._vault.changes_since(cursor)
        paths = [p for p in changes.items if layout.is_under(p, layout.CONVERSATIONS)]
        if changes.from_start:
            paths = self._vault.holding(layout.CONVERSATIONS, needles(["content"]))
        logs = [path for path in paths if path.endswith(".jsonl")]
        return Changes(logs, changes.cursor, changes.from_start)

    def _fold(self, paths: Iterable[str]) -> None:
        for path in paths:
            if said := self._core.conversations.log_at(path).all():
                self._oldest[path] = min(message.at for message in said)
            else:
                self._oldest.pop(path, None)

    def _erasures(self, before: datetime) -> list[Erasure]:
        """One for each thread's messages, and last one for working notes and tool calls."""
        with self._threads.current():
            paths = sorted(path for path, at in self._oldest.items() if at < before)
        threads: dict[str, Erasure] = {}
        for message in (m for path in paths for m in self._core.conversations.log_at(path).all()):
            if message.at < before:
                if (key := message.thread_id) not in threads:
                    threads[key] = Erasure(thread_id=key, expired_before=before)
                threads[key].message_ids.add(message.id)
        ids = {entry.id for entry in self._working.log.all() if entry.timestamp < before}
        ids |= self._events(TOOL_CALLED, before)
        return [*threads.values(), Erasure(ids=ids, expired_before=before)]

    def _events(self, event_type: str, before: datetime) -> set[str]:
        days = self._vault.holding(layout.EVENTS, needles([event_type]), ".jsonl")
        events = (
            e for day in days if day <= day_path(before) for e in self._core.events.in_file(day)
        )
        return {e.id for e in events if e.type == event_type and e.timestamp < before}

    def _survey(self, before: datetime, under_way: Sequence[Erasure]) -> Expired:
        erasures = [*self._erasures(before), *under_way]
        ids = self._events(CONVERSATION_LOGGED, before).union(*(each.ids for each in erasures))
        kept = set()
        for record in (r for records in self._kinds for r in records.all(include_superseded=True)):
            if not self._goes_along(record):
                kept.add(record.id)
            elif any(each.covers(record.sources, record.thread_id) for each in erasures):
                ids.add(record.id)
        return Expired(before, erasures, frozenset(kept - ids), frozenset(ids))

    def _goes_along(self, record: Record[Any]) -> bool:
        is_quote = (record.kind, record.origin) == ("fact", "quote")
        return is_quote or record.kind in self._core.settings.retention_kinds

    def _of_expiring_kinds(self) -> Iterator[Record[Any]]:
        for records in self._kinds:
            if records.kind.name in self._core.settings.retention_kinds:
                yield from records.all(include_superseded=True)

    def _left_over(self, before: datetime) -> set[str]:
        """The records of expiring kinds that were written in a thread, and cite no message now."""
        records = self._of_expiring_kinds()
        return {r.id for r in records if r.thread_id and not r.sources and r.at < before}

    def _old_prompts(self, before: datetime) -> list[str]:
        return [
            path
            for path in self._vault.files(layout.SHOWN, ".jsonl")
            if any(_is_older(row, before) for _, row in self._vault.rows(path).rows)
        ]

    def _erase(self, erasure: Erasure, transaction: Transaction) -> None:
        if not (before := erasure.expired_before):
            return
        _detach(self._core, erasure, transaction, {r.id for r in self._of_expiring_kinds()})
        for path in self._old_prompts(before) if erasure.thread_id is None else ():
            rows = [row for row in stored_rows(transaction, path) if not _is_older(row, before)]
            transaction.delete(path)
            # The later blocks lack their opening, so the thread opens afresh.
            transaction.append(path, [row | {"is_outdated": True} for row in rows])

    def _relist(self, erasure: Erasure) -> None:
        """Write the profile's note again, since its quotes cannot wait for the purge."""
        if erasure.expired_before:
            self._profile.listed()


def _is_older(row: Row, before: datetime) -> bool:
    return "at" in row and datetime.fromisoformat(row["at"]) < before


def _detach(core: Core, erasure: Erasure, transaction: Transaction, going: Container[str]) -> None:
    """Take the erasure's messages out of the records that cite them, but for those `going`."""
    events = _events_of(core, erasure)
    holding = needles(erasure.all_ids | events)

    def detach_in(path: str) -> None:
        changed: set[str] = set()

        def detached(row: Row) -> Row:
            # A fact that is the message's own sentence goes with it.
            goes = row.get("id") in going or (path == FACTS and row.get("origin") == "quote")
            changed.add(str(row.get("id")))
            return _without(row, erasure, events, keeps=not goes)

        rewrite_log(transaction, path, detached, holding)
        if changed and (log := core.features.log_at(path)):
            # The other features' steps read the logs through these, before they are committed.
            rows = [row for row in stored_rows(transaction, path) if row.get("id") in changed]
            records, _ = parse_records(path, Reading(list(enumerate(rows))), log.model)
            staged = transaction.staged_records.setdefault(path, {})
            staged.update((key, record) for key, record in records if record)

    found = (path for folder in _FOLDERS for path in core.vault.holding(folder, holding, ".jsonl"))
    for path in [*found, *filter(core.vault.exists, [FACTS])]:
        detach_in(path)


def _add_outliving(kinds: Kinds, erasure: Erasure) -> None:
    """Add to a thread's erasure the records that were drawn from its expired messages."""
    if not erasure.is_whole_thread:
        return
    # Facts go by their thread anyway, and a person may be named by other records.
    for records in (each for each in kinds if each.kind.name not in ("fact", "person")):
        erasure.ids |= {
            record.id
            for record in records.all(include_superseded=True)
            if record.thread_id == erasure.thread_id
            and record.origin in ("model", "quote")
            and not record.sources
        }


def _without(row: Row, erasure: Erasure, events: Container[str], *, keeps: bool) -> Row:
    row, thread_id = dict(row), row.get("thread_id")
    if changes := row.get("amendments"):
        # What a remark changed stays changed, and can no longer be undone.
        left = (a for a in changes if not erasure.covers(a["sources"], a.get("thread_id")))
        row["amendments"] = list(left)
    if places := row.get("also_in"):
        row["also_in"] = [place for place in places if not erasure.covers(place[1:], place[0])]
    if keeps and (sources := row.get("sources")):
        cited = (source for source in sources if source not in events)
        row["sources"] = [source for source in cited if not erasure.covers([source], thread_id)]
        if sources[0] not in row["sources"]:
            row.pop("quote", None)
    return row


def _events_of(core: Core, erasure: Erasure) -> set[str]:
    """The events that go with the last of their messages. Facts cite them too."""
    days = core.vault.holding(layout.EVENTS, needles(erasure.message_ids), ".jsonl")
    return {
        event.id
        for day in days
        for event in core.events.in_file(day)
        if (event.type, event.session_id) == (CONVERSATION_LOGGED, erasure.thread_id)
        and erasure.message_ids.issuperset(event.data.get("message_ids", ()))
    }
