"""Lets records outlive the expired messages that they were drawn from, without their words."""

from collections.abc import Container

from brain_graph.core import Core
from brain_graph.kinds.facts.facts import FACTS
from brain_graph.kinds.registry import Kinds
from brain_graph.vault import layout
from brain_graph.vault.akashic.conversations import CONVERSATION_LOGGED
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.record_log import parse_records
from brain_graph.vault.rewriting import needles, rewrite_log, stored_rows
from brain_graph.vault.storage.protocol import Reading, Row
from brain_graph.vault.transaction import Transaction

_FOLDERS = (layout.CEO, layout.RECORDS, layout.TASKS)


def detach(core: Core, erasure: Erasure, transaction: Transaction, going: Container[str]) -> None:
    """Take the erasure's messages out of the records that cite them, but for those `going`."""
    events = _events_of(core, erasure)
    holding = needles(erasure.all_ids | events)
    found = (path for folder in _FOLDERS for path in core.vault.holding(folder, holding, ".jsonl"))
    for path in [*found, *filter(core.vault.exists, [FACTS])]:
        changed: dict[str, Row] = {}

        def detached(row: Row, changed: dict[str, Row] = changed, path: str = path) -> Row:
            # A fact that is the message's own sentence goes with it.
            goes = row.get("id") in going or (path == FACTS and row.get("origin") == "quote")
            changed[str(row.get("id"))] = after = _without(row, erasure, events, keeps=not goes)
            return after

        rewrite_log(transaction, path, detached, holding)
        if changed and (log := core.features.log_at(path)):
            # The other features' steps read the logs through these, before they are committed.
            rows = [row for row in stored_rows(transaction, path) if row.get("id") in changed]
            records, _ = parse_records(path, Reading(list(enumerate(rows))), log.model)
            staged = transaction.staged_records.setdefault(path, {})
            staged.update((key, record) for key, record in records if record)


def add_outliving(kinds: Kinds, erasure: Erasure) -> None:
    """A thread that is forgotten takes along what was drawn from its expired messages."""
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
