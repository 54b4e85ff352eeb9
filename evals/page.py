"""Times each screen of `brain ui` against a search, in a vault of 100,000 imported messages.

python -m evals.page DATA [--keep FOLDER] [--messages N] [--embeddings NAME]
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

from pydantic import BaseModel

from brain_graph import Brain, Kind
from brain_graph.kinds.kind import Provenance
from brain_graph.language.sentences import sentences
from evals.retrieval import locomo
from evals.retrieval.stage import NOW

TARGET = 3
_MESSAGES_A_THREAD, _RECORDS, _ROUNDS, _WARM_UP = 50, 200, 25, 5
_HAPPENINGS, _LESSONS, _STEPS = 1_000, 50, 300


class Order(BaseModel):
    """An order that the customer placed."""

    number: str
    status: str


def _chats(said: list[str], messages: int) -> Iterator[dict[str, Any]]:
    pick = random.Random(0).sample
    for start in range(0, messages, _MESSAGES_A_THREAD):
        at = NOW - timedelta(days=1_100 * (1 - start / messages))
        turns = [
            {
                "uuid": f"m{number}",
                "sender": "assistant" if number % 2 else "human",
                "content": [{"type": "text", "text": " ".join(pick(said, 2))}],
            }
            for number in range(start, start + _MESSAGES_A_THREAD)
        ]
        yield {"uuid": str(start), "created_at": at.isoformat(), "chat_messages": turns}


def _fill(brain: Brain, export: Path, said: list[str], names: list[str], messages: int) -> None:
    export.write_text(json.dumps(list(_chats(said, messages))))
    started = time.process_time()
    brain.import_file(export)
    print(f"Imported {messages / (time.process_time() - started):,.0f} messages a second")
    pick = random.Random(1).sample
    for number in range(_RECORDS):
        notes, decided, task = pick(said, 3)
        people, day = pick(names, 3), NOW - timedelta(days=5 * number)
        owed = [{"task": task, "assignee": people[0], "due_date": "in 7 days"}][: number < 30]
        brain.meetings.log(
            f"Sync {number}", people, notes, decisions=[decided], action_items=owed, date=day
        )
    _add_kinds(brain, said)


def _add_kinds(brain: Brain, said: list[str]) -> None:
    """As the memory model would have written them, three happenings a day up to next week."""
    services, pick = brain._fresh(), random.Random(3).choice
    newest = brain.threads()[:20]
    kinds = {name: services.kinds[name] for name in ("happening", "order", "lesson")}

    def add(name: str, number: int, /, **fields: Any) -> None:
        thread, at = pick(newest).id, NOW - timedelta(days=number // 3)
        source = brain.turns(thread)[0].messages[0]
        told = Provenance("model", at, (source.id,), thread, source.content[:40])
        kinds[name].write(fields, told)

    for number in range(_HAPPENINGS):
        day = str((NOW + timedelta(days=7 - number // 3)).date())
        unit, category = pick([("USD", "food"), ("USD", "transport"), ("km", "sport")])
        spent = {"amount": number % 40 + 0.5, "unit": unit, "category": category}
        add("happening", number, text=pick(said)[:40], date=day, **spent)
    for number in range(_RECORDS):
        add("order", number, number=f"A-{number}", status="shipped")
    for number in range(_LESSONS):
        add("lesson", number, do=pick(said), when=pick(said)[:30])
    for _ in range(_STEPS):
        services.core.usage.note("extraction", 1, {"input": 900, "output": 80}, 0)


def _timings(brain: Brain, questions: list[str], messages: int) -> dict[str, float]:
    """Median processor time in milliseconds, taken in turns so that a busy moment slows all."""
    from starlette.testclient import TestClient

    from brain_graph.app.ui.app import build_app

    threads = range(0, messages, _MESSAGES_A_THREAD)
    pick = random.Random(2).choice
    people, decisions = brain.people.all(), brain.decisions.all()
    with TestClient(build_app(brain, "t", "benchmark"), "http://127.0.0.1") as client:

        def get(path: str, **query: object) -> None:
            client.get(path, params={"token": "t", **query}).raise_for_status()

        work: dict[str, Callable[[str], object]] = {
            "brain.search": brain.search,
            "Today": lambda _: get("/"),
            "Agenda": lambda _: get("/agenda"),
            "Noticed": lambda _: get("/noticed"),
            "Profile": lambda _: get("/profile"),
            "Threads": lambda _: get("/threads"),
            "One thread": lambda _: get("/thread", id=f"claude-{pick(threads)}"),
            "Search": lambda question: get("/search", q=question),
            "Decisions": lambda _: get("/decisions"),
            "People": lambda _: get("/people"),
            "One person": lambda _: get("/people", id=pick(people).id),
            "One record": lambda _: get("/source", id=pick(decisions).id),
            "Happenings": lambda _: get("/records", kind="happening"),
            "Lessons": lambda _: get("/records", kind="lesson"),
            "A developer's kind": lambda _: get("/records", kind="order"),
            "Usage": lambda _: get("/usage"),
            "A message by its id": lambda _: get("/source", id=f"m{pick(threads)}"),
        }
        # Apart, since the next screen would pay for collecting a whole turn's garbage.
        apart = {"What a turn is shown": lambda question: get("/preview", q=question)}
        times: dict[str, list[float]] = {name: [] for name in (*work, *apart)}
        asked = cycle(questions)
        for group in (work, apart):
            for name, each in [*group.items()] * _ROUNDS:
                started = time.process_time()
                each(next(asked))
                times[name].append(1000 * (time.process_time() - started))
        print(f"First view of Threads: {times['Threads'][0]:,.0f} ms")
        started = time.process_time()
        get("/forget", thread="claude-0")
        print(f"What forgetting a thread takes: {1000 * (time.process_time() - started):,.0f} ms")
    return {name: median(all_[_WARM_UP:]) for name, all_ in times.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds locomo/")
    parser.add_argument("--keep", type=Path, help="keep the vault here, for the next run")
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--embeddings", default="none", help="as the setting; `local` takes long")
    options = parser.parse_args()
    conversations = locomo.load(options.data / "locomo")
    turns = [turn for conversation in conversations for turn in conversation.turns]
    said = sorted({s for turn in turns for s in sentences(turn.text) if len(s) > 30})
    questions = [asked.text for each in conversations for asked in each.questions]
    random.Random(0).shuffle(questions)
    with tempfile.TemporaryDirectory() as temporary:
        root = (options.keep or Path(temporary)) / f"page-{options.messages}"
        is_new = not root.exists()
        with Brain(
            root,
            embeddings=options.embeddings,
            clock=lambda: NOW,
            timezone="UTC",
            kinds=[Kind(Order, key="number")],
        ) as brain:
            if is_new:
                names = sorted({turn.speaker for turn in turns})
                _fill(brain, Path(temporary, "conversations.json"), said, names, options.messages)
            brain.sync()
            timings = _timings(brain, questions, options.messages)
    search = timings["brain.search"]
    for name, took in timings.items():
        verdict = "" if took <= TARGET * search else "  MISSED"
        print(f"{name:<24}{took:>8.1f} ms{took / search:>7.2f} searches{verdict}")
    return int(max(timings.values()) > TARGET * search)


if __name__ == "__main__":
    sys.exit(main())
