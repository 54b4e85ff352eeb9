"""Kills processes at random while they share one vault, then checks that nothing was lost.

    python -m evals.crashes --kills 200 [--postgres [--pooler]]

The seed fixes the work and the order of the kills; where each one lands is up to the scheduler.
Every third is aimed at an extraction that is storing what the scripted memory model has found.
With --postgres the processes share only a database, which is crashed after every tenth kill, and
each has a cache of its own. One in ten starts with an empty cache, as a new machine would.
"""

import argparse
import gc
import json
import logging
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any
from unittest.mock import patch

import chromadb  # noqa: F401 - so that no worker has to import it
import numpy as np
from langchain_core.embeddings import DeterministicFakeEmbedding

from brain_graph import Brain
from brain_graph.errors import VaultError
from brain_graph.services import Services
from evals.postgres_server import PostgresServer, pgbouncer
from evals.scripted_memory import CODE, Parcel, ScriptedMemory

WORKERS = 4
_WORDS = (
    "kiln glaze invoice harbour violin tariff orchard compiler glacier saffron ledger falcon "
    "bicycle lantern treaty quartz marathon walnut satellite vaccine canvas monsoon turbine opera"
)
# However few the vectors, they go into Chroma, whose survival is what is checked.
_in_chroma = patch("brain_graph.search.indexing.vector_index._FEW", 1)
_ACTIONS = ("note", "message", "message", "meeting", "search", "extract", "consolidate", "beat")
_STAGES = _ELSEWHERE, _ASKING, _STORING = "elsewhere", "extraction's model call", "after its reply"


@dataclass(frozen=True)
class Outcome:
    acknowledged: Counter[str]
    killed_in: Counter[str]
    faults: list[str]


def _open(vault: Path, settings: dict[str, Any], **more: Any) -> Brain:
    usual = {"embeddings": DeterministicFakeEmbedding(size=384), "model": ScriptedMemory()}
    always = {"kinds": [Parcel], "timezone": "UTC", "extraction": {"pause_seconds": 0}}
    return Brain(vault, **usual | always | settings | more)


@_in_chroma
def work(
    vault: Path, settings: dict[str, Any], receipts: Path, life: int, seed: int, stage: Any
) -> None:
    """Write, search, extract and consolidate until killed, noting each call that has returned."""

    def think(is_extraction: bool) -> None:
        stage.value = _STAGES.index(_ASKING if is_extraction else _ELSEWHERE)
        time.sleep(0.05)
        stage.value = _STAGES.index(_STORING if is_extraction else _ELSEWHERE)

    # The pool tells of every connection that a crash of the server takes.
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
    rng = random.Random(f"{seed}-{life}")
    # Time passes from life to life, so that there are finished days to consolidate.
    now = datetime(2026, 1, 1, 12, tzinfo=UTC) + timedelta(hours=2 * life)
    brain = _open(vault, settings, clock=lambda: now, model=ScriptedMemory(while_thinking=think))
    receipt_file = os.open(receipts, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    for step in count():
        token = f"w{life}x{step}"
        text = f"{' '.join(rng.sample(_WORDS.split(), 5))} {token}"
        action = rng.choice(_ACTIONS)
        try:
            key = _do(brain, action, text)
        except VaultError as error:
            if "database_url" not in settings:
                raise
            # The server is away. A write that is said to have failed must not be there.
            action, key = "unknown" if "may have been" in str(error) else "refused", None
            time.sleep(0.2)
        stage.value = _STAGES.index(_ELSEWHERE)
        receipt = {"life": life, "action": action, "token": token, "id": key}
        os.write(receipt_file, json.dumps(receipt).encode() + b"\n")


def _do(brain: Brain, action: str, text: str) -> str | None:
    if action == "note":
        return brain.write("scratch", text)
    if action == "message":
        return brain.add_messages([{"role": "user", "content": text}], thread_id="shared")[0]
    if action == "meeting":
        items = [{"task": "Follow up", "assignee": "Ben"}]
        saved = brain.meetings.log("Sync", ["Ana"], text, decisions=["Go on"], action_items=items)
        return saved.record.id
    if action == "search":
        brain.search(text)
    elif action == "extract":
        brain.extract()
    elif action == "beat":
        # It starts extraction and summaries in the background.
        brain.heartbeat()
    else:
        brain.consolidate("full")
    return None


def run(
    folder: Path, kills: int, seed: int, server: PostgresServer | None = None, url: str = ""
) -> Outcome:
    vault, receipts = folder / "vault", folder / "receipts.jsonl"
    receipts.touch()
    _warm_up(folder / "warm-up")
    context = multiprocessing.get_context("fork")
    stages = [context.RawValue("b") for _ in range(WORKERS)]
    rng, faults, killed_in = random.Random(seed), [], Counter[str]()

    def settings_of(machine: object) -> dict[str, Any]:
        return {"database_url": url, "index_dir": folder / f"cache-{machine}"} if server else {}

    def start(life: int, place: int) -> BaseProcess:
        if server and life % 10 == 5:
            shutil.rmtree(settings_of(place)["index_dir"], ignore_errors=True)
        stages[place].value = _STAGES.index(_ELSEWHERE)
        arguments = (vault, settings_of(place), receipts, life, seed, stages[place])
        process = context.Process(target=work, args=arguments, daemon=True)
        process.start()
        return process

    def kill(process: BaseProcess) -> None:
        if not process.is_alive():
            faults.append(f"a worker died by itself, with exit code {process.exitcode}")
        process.kill()
        process.join()

    workers = [start(life, life) for life in range(WORKERS)]
    try:
        for life in range(WORKERS, WORKERS + kills):
            if not _grows(receipts, rng.randint(2, 6)):
                faults.append("no call returned for two minutes: a lock is stuck")
                break
            victim = rng.randrange(WORKERS)
            victim = _next_to_store(stages, victim) if life % 3 == 0 else victim
            time.sleep(rng.uniform(0, 0.3) ** 2)
            kill(workers[victim])
            killed_in[_STAGES[stages[victim].value]] += 1
            workers[victim] = start(life, victim)
            if server and life % 10 == 6:
                server.crash_and_restart()
    finally:
        for process in workers:
            kill(process)
    acknowledged = [json.loads(line) for line in receipts.read_text().splitlines()]
    faults += _check(vault, settings_of("check"), acknowledged)
    machines = [settings_of(place) for place in range(WORKERS) if server]
    faults += [fault for each in machines for fault in _not_indexed(vault, each, acknowledged)]
    return Outcome(Counter(receipt["action"] for receipt in acknowledged), killed_in, faults)


def _warm_up(vault: Path) -> None:
    """Load what the workers would each load. Not Chroma itself, which cannot run after a fork."""
    with _open(vault, {}, embeddings=None) as brain:
        for step, action in enumerate(_ACTIONS):
            _do(brain, action, f"{_WORDS} w0x{step}")
    gc.freeze()


def _next_to_store(stages: list[Any], otherwise: int) -> int:
    """Wait for a worker whose model has just replied, though not for long."""
    deadline, asking = time.monotonic() + 3, set[int]()
    while time.monotonic() < deadline:
        for place, stage in enumerate(stages):
            if _STAGES[stage.value] == _ASKING:
                asking.add(place)
            elif _STAGES[stage.value] == _STORING and place in asking:
                return place
        time.sleep(0.005)
    return otherwise


def _grows(receipts: Path, lines: int) -> bool:
    wanted, deadline = receipts.read_bytes().count(b"\n") + lines, time.monotonic() + 120
    while receipts.read_bytes().count(b"\n") < wanted:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


@_in_chroma
def _check(vault: Path, settings: dict[str, Any], receipts: list[dict[str, str]]) -> list[str]:
    services = (brain := _open(vault, settings))._open()
    writes = [receipt for receipt in receipts if receipt["id"]]
    refused = [receipt["token"] for receipt in receipts if receipt["action"] == "refused"]
    try:
        faults = services.thalamus.sync().warnings
        faults += [*_lost_or_doubled(services, writes), *_half_meetings(services)]
        with _open(vault, settings, embeddings=None) as keywords:
            faults += [
                f"{token} was refused, and is stored" for token in refused if keywords.search(token)
            ]
            faults += [
                f"{write['token']} is not found by keyword"
                for write in writes
                if write["id"] not in [hit.id for hit in keywords.search(write["token"])]
            ]
        faults += [
            f"{w['token']} is not found by vector"
            for w in writes
            if not _has_vector(services, w["id"])
        ]
        faults += _records_lost_or_doubled(brain)
        services.consolidator.run("full")
        return faults + [finding.message for finding in services.doctor.examine()]
    finally:
        brain.close()


def _not_indexed(
    vault: Path, settings: dict[str, Any], receipts: list[dict[str, str]]
) -> Iterator[str]:
    """A worker's own cache has been through the kills and the server's crashes."""
    with _open(vault, settings, embeddings=None) as brain:
        search = brain._open().core.search
        for write in (receipt for receipt in receipts if receipt["id"]):
            if not search.chunks_of(write["id"]):
                yield f"{write['token']} is not in the index in {settings['index_dir'].name}"
        yield from brain.sync().warnings


def _lost_or_doubled(services: Services, writes: list[dict[str, str]]) -> Iterator[str]:
    vault = services.core.vault
    logs = ["_brain/working/entries.jsonl", "_brain/ceo/meetings/meetings.jsonl"]
    logs += vault.files("_brain/conversations")
    stored = Counter(row["id"] for log in logs for _, row in vault.rows(log).rows)
    logged = Counter(
        key
        for event in services.core.events.between(None, None)
        for key in event.data.get("message_ids", [event.data.get("record_id")])
    )
    for key in {write["id"] for write in writes} | set(stored):
        if (stored[key], logged[key]) != (1, 1):
            yield f"{key} has {stored[key]} lines and {logged[key]} events"


def _records_lost_or_doubled(brain: Brain) -> Iterator[str]:
    """Once the rest is read, each stored message has given exactly one record, with its note."""
    yield from brain.extract()["dropped"]
    services = brain._open()
    said = [CODE.findall(m.content)[0] for m in services.core.conversations.thread("shared")]
    records = brain.records("parcel").all(include_superseded=True)
    given = Counter(record.value.code for record in records)
    for code in {*said, *given}:
        if (said.count(code), given[code]) != (1, 1):
            yield f"{code} is in {said.count(code)} messages and {given[code]} records"
    if len(notes := services.core.vault.files("_brain/records/parcel", ".md")) != len(records):
        yield f"{len(records)} records have {len(notes)} notes"


def _half_meetings(services: Services) -> Iterator[str]:
    records = services.records
    ana = records.people.find("Ana")
    parts = {
        "meetings": len(records.meetings.all()),
        "notes": len(services.core.vault.files("_brain/ceo/meetings", ".md")),
        "decisions": len(records.decisions.all()),
        "commitments": len(records.commitments.all()),
        "attendances": ana.interaction_count if ana else 0,
    }
    if len(set(parts.values())) > 1:
        yield f"a meeting is half recorded: {parts}"


def _has_vector(services: Services, memory_id: str) -> bool:
    """Whether Chroma itself, asked for the memory's own vector, returns it."""
    index = services.core.search.index
    chunks = services.core.search.chunks_of(memory_id)
    if not chunks or not chunks[0].vector or not (vectors := index.vectors):
        return False
    vector = np.frombuffer(chunks[0].vector, np.float32)
    return chunks[0].vector_key in index.using(lambda: vectors.chroma.nearest(vector, 10))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--postgres", action="store_true", help="on a server of its own")
    parser.add_argument("--pooler", action="store_true", help="and behind PgBouncer")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        os.environ["XDG_CACHE_HOME"] = f"{folder}/user-cache"
        server, url = None, ""
        if arguments.postgres:
            server = running.enter_context(PostgresServer())
            url = running.enter_context(pgbouncer(server.url)) if arguments.pooler else server.url
        outcome = run(Path(folder), arguments.kills, arguments.seed, server, url)
    print(f"{arguments.kills} kills: {dict(outcome.killed_in)}")
    print(f"Acknowledged calls: {dict(outcome.acknowledged)}")
    print("\n".join(outcome.faults) or "No faults.")
    return 1 if outcome.faults else 0


if __name__ == "__main__":
    sys.exit(main())
