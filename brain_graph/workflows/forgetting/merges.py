"""Finds what a merge or a sync service has brought back, or derived from something forgotten."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from brain_graph.core import Core
from brain_graph.errors import BrainError
from brain_graph.kinds.linked.models import Person
from brain_graph.kinds.people.names import name_key, names_in
from brain_graph.vault import layout
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.names import digest
from brain_graph.vault.notes.parsing import RECORD_ID_PROPERTY
from brain_graph.vault.record_log import RecordLog, is_tombstone, times_forgotten, without_hidden
from brain_graph.vault.rewriting import drop_lines, needles, rewrite_log, stored_rows
from brain_graph.vault.storage.protocol import Row
from brain_graph.vault.transaction import Transaction
from brain_graph.vault.vault import Vault
from brain_graph.workflows.forgetting.jobs import Job, Progress

# The fields, at any depth, in which a row or a summary names itself or its sources.
_REFERENCES = ("id", "record_id", "sources", "source_event_ids")
_NOTES_RECORD = re.compile(
    rf"---\r?\n(?:(?!---).*\n)*?{RECORD_ID_PROPERTY}: *[\"']?([\w-]+)".encode()
)


def versions_now(vault: Vault) -> dict[str, tuple[str, str | None]]:
    """For `Progress.searched`, when the files are known to hold nothing forgotten."""
    files = vault.snapshot([], folder=layout.BRAIN)
    return {digest(path): (version, None) for path, version in files.items()}


def erase_from_copies(
    vault: Vault, transaction: Transaction, erasure: Erasure, traces: frozenset[bytes]
) -> None:
    """Clear the conflict copies of our notes and summaries, which nothing writes again."""
    for path in filter(vault.original_of, vault.files(layout.BRAIN)):
        shown = _NOTES_RECORD.match(data := transaction.read(path) or b"")
        is_derived = path.endswith(".json") and any(trace in data for trace in traces)
        if is_derived or (shown and shown[1].decode() in erasure.ids):
            transaction.delete(path)
        elif path.endswith(".md"):
            drop_lines(transaction, path, traces, rows_too=True)


def leftovers(core: Core, jobs: Sequence[Job], progress: Progress) -> list[Erasure]:
    """What must be erased again. Only what was written since `progress` is read."""
    forgotten = {key for job in jobs for key in job.erasure.all_ids}
    named: dict[str, set[str]] = {}
    records: list[Row] = []
    before, progress.searched = progress.searched, {}
    for path, version in core.vault.snapshot([], folder=layout.BRAIN).items():
        known, cursor = before.get(name := digest(path), ("", None))
        if known != version:
            rows, cursor = _new_rows(core, path, cursor)
            if found := forgotten.intersection(_references(rows)):
                named[path] = found
            records += rows if layout.is_under(path, layout.CEO) and path.endswith(".jsonl") else ()
        progress.searched[name] = (version, cursor)
    cited = {key for found in named.values() for key in found}
    # A stored item may be put again, and a meeting or a task logged again, with its old id.
    in_use = {key for key in cited if core.features.find(key)}
    for path in (path for path in named if path.endswith(".jsonl")):
        in_use |= _keep_only_new_rows(core.vault, path, named[path])
    cited -= in_use
    for path in (path for path in named if path.endswith(".md") and named[path] <= cited):
        # The note of a forgotten record, which the other side had changed.
        with core.vault.transaction() as transaction:
            transaction.delete(path)
    names = _names_listed_again(core.vault, jobs, records)
    again = [Erasure(names=names, names_files=True)] if names else []
    for erasure in (job.erasure for job in jobs):
        own = named.get(thread_path(erasure.thread_id), set()) if erasure.thread_id else set()
        # Another thread may have a message with the same id, which is cited rightly.
        messages = {k for k in erasure.message_ids & cited if not core.search.chunks_of(k)}
        ids, messages = erasure.ids & cited, messages | (erasure.message_ids & own)
        if ids or messages:
            again.append(
                Erasure(
                    ids=ids,
                    thread_id=erasure.thread_id,
                    message_ids=messages,
                    days=erasure.days,
                    names_files=True,
                )
            )
    return again


def _names_listed_again(vault: Vault, jobs: Sequence[Job], records: list[Row]) -> set[str]:
    """The forgotten people whom a record lists as it did before, unless they are known again."""
    erasures = [job.erasure for job in jobs if job.erasure.name_digests]
    names = {
        name
        for erasure in erasures
        for row in records
        if str(row.get("id")) in erasure.listed_in
        for listed in (*(row.get("participants") or ()), row.get("assigned_to") or "")
        for name in names_in(str(listed))
        if digest(name_key(name)) in erasure.name_digests
    }
    if not names:
        return names
    logs = (RecordLog(vault, path, Person) for path in vault.files(layout.PEOPLE, ".jsonl"))
    known = {name_key(name) for log in logs for person in log.all() for name in person.names}
    return {name for name in names if name_key(name) not in known}


def _new_rows(core: Core, path: str, cursor: str | None) -> tuple[list[Any], str | None]:
    if (log := core.features.log_at(path)) and log.holds_text:
        reading = core.vault.rows(path, cursor)
        return [row for _, row in reading.rows if not is_tombstone(row)], reading.cursor
    if path.endswith(".json"):
        try:
            return [json.loads(core.vault.read_bytes(path, math.inf))], None
        except (BrainError, ValueError, RecursionError) as error:
            core.vault.warn(f"{path}: was not searched for what is forgotten: {error}")
    if path.endswith(".md") and layout.is_under(path, layout.CEO):
        found = _NOTES_RECORD.match(core.vault.storage.read(path) or b"")
        return [{"id": found[1].decode()}] if found else [], None
    return [], None


def _references(value: Any, is_reference: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _references(inner, key in _REFERENCES)
    elif isinstance(value, list):
        for inner in value:
            yield from _references(inner, is_reference)
    elif is_reference and isinstance(value, str):
        yield value


def _keep_only_new_rows(vault: Vault, path: str, ids: set[str]) -> set[str]:
    """Return those of `ids` that were put again after their tombstones, and drop their old rows."""
    with vault.transaction() as transaction:
        rows = without_hidden(path, stored_rows(transaction, path, holding := needles(ids)))
        in_use = {str(r.get("id")) for r in rows if times_forgotten(r) and not is_tombstone(r)}
        rewrite_log(
            transaction,
            path,
            lambda r: r if r.get("id") not in in_use or r in rows else None,
            holding,
        )
    return in_use
