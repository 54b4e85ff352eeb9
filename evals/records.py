"""How fast the record tools are, with 1,000 and with 10,000 records of each kind.

    python -m evals.records [--cpu]

Both vaults are open at once and take turns, so that the ratios come from one run.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from brain_graph import Brain
from brain_graph.kinds.linked.models import Commitment, Decision, Meeting, Person
from brain_graph.kinds.noted import NotedRecord
from brain_graph.vault import layout

SIZES = (1_000, 10_000)
MAX_LOOKUP_MS = 50
MAX_LOGGING_RATIO = 2
_ROUNDS = 31
_NOW = datetime(2026, 3, 2, 10, tzinfo=UTC)
_SUBJECTS = "pricing hiring onboarding billing security roadmap marketing support 요금제 채용"
_EVENTS: dict[type[NotedRecord], str] = {
    Meeting: "meeting.recorded",
    Decision: "decision.made",
    Commitment: "commitment.created",
}

Arguments = Callable[[int], dict[str, Any]]

LOOKUPS: list[tuple[str, str, Arguments]] = [
    ("brain_decision_history", "newest", lambda n: {}),
    ("brain_decision_history", "query", lambda n: {"query": f"What about pricing for plan{n}?"}),
    ("brain_decision_history", "as_of", lambda n: {"as_of": "2025-06-01", "topic": "billing"}),
    ("brain_people_lookup", "name", lambda n: {"name": f"given{n} family{n}"}),
    ("brain_people_lookup", "part of a name", lambda n: {"name": f"amily{n}"}),
    ("brain_people_lookup", "role", lambda n: {"role": "engineer"}),
    ("brain_relationship_map", "depth 3", lambda n: {"person_name": _name(n % 20), "depth": 3}),
    ("brain_check_commitments", "all", lambda n: {}),
    ("brain_check_commitments", "person", lambda n: {"person": _name(n), "overdue_only": True}),
]
WRITES: list[tuple[str, str, Arguments]] = [
    (
        "brain_log_meeting",
        "",
        lambda n: {
            "title": f"Review {n}",
            "participants": [_name(n), _name(n + 1)],
            "notes": "Went through the numbers",
            "decisions": [f"Keep offer{n}"],
            "action_items": [{"task": f"Send {n}", "assignee": _name(n), "due_date": "Friday"}],
        },
    ),
    (
        "brain_log_decision",
        "",
        lambda n: {
            "title": f"Vendor {n}",
            "decision": f"Use vendor{n} for billing",
            "reasoning": "Cost",
        },
    ),
    ("brain_track_commitment", "", lambda n: {"description": f"Call {n}", "assigned_to": _name(n)}),
]


def _name(number: int) -> str:
    return f"Given{number} Family{number}"


def fill(brain: Brain, root: Path, size: int) -> None:
    """Give a vault `size` records of each kind, with their events and notes.

    They are written in bulk, for logging each would take many minutes. Their notes hold only
    text: no call that is timed reads another record's note.
    """
    rng = random.Random(size)
    services = brain._open()
    made = [record for number in range(size) for record in _meeting_with_parts(number, rng)]
    with services.core.vault.transaction():
        for folder in services.records.folders:
            folder.log.put(*(record for record in made if type(record) is folder.model))
        for record in made:
            if type(record) in _EVENTS:
                data = {"record_id": record.id, "title": record.text}
                services.core.events.record(_EVENTS[type(record)], data, source="ceo", at=record.at)
    for record in made:
        if not isinstance(record, Commitment):
            (root / str(record.vault_path)).write_text(record.text, encoding="utf-8")
    services.fresh()


def _meeting_with_parts(n: int, rng: random.Random) -> list[NotedRecord]:
    """A meeting with a new person, one of twenty regulars and anyone else."""
    subject = rng.choice(_SUBJECTS.split())
    at = _NOW - timedelta(days=rng.randrange(1, 700))
    numbers = (n, rng.randrange(min(n + 1, 20)), rng.randrange(n + 1))
    present = tuple(dict.fromkeys(map(_name, numbers)))
    decided = f"Change {subject} for plan{n} in region{n % 50}"
    meeting = Meeting(
        id=f"mtg-{n}",
        timestamp=at,
        title=f"{subject} {n}",
        participants=present,
        notes=f"We discussed {subject}.",
        decision_ids=(f"dec-{n}",),
        commitment_ids=(f"com-{n}",),
        vault_path=f"{layout.MEETINGS}/{n}.md",
    )
    person = Person(
        id=f"person-{n}",
        name=_name(n),
        role=rng.choice(["Engineer", "Designer", "CEO"]),
        first_seen=at,
        last_seen=at,
        has_own_note=True,
        vault_path=f"{layout.PEOPLE}/{n}.md",
    )
    decision = Decision(
        id=f"dec-{n}",
        timestamp=at,
        title=decided,
        decision=decided,
        participants=present,
        meeting_id=meeting.id,
        vault_path=f"{layout.DECISIONS}/{n}.md",
    )
    commitment = Commitment(
        id=f"com-{n}",
        created_at=at,
        description=f"Prepare {subject} {n}",
        assigned_to=_name(n),
        due_date=str(at.date() + timedelta(days=7)),
        meeting_id=meeting.id,
        vault_path=meeting.vault_path,
    )
    return [meeting, person, decision, commitment]


def median_ms(
    brains: list[Brain], tool_name: str, arguments: Arguments, timer: Callable[[], float]
) -> list[float]:
    tools = [next(tool for tool in brain.tools() if tool.name == tool_name) for brain in brains]
    times: list[list[float]] = [[] for _ in tools]
    for number in range(_ROUNDS):
        for tool, taken in zip(tools, times, strict=True):
            started = timer()
            result = tool.invoke(arguments(number))
            taken.append(1000 * (timer() - started))
            if not json.loads(result)["success"]:
                raise RuntimeError(result)
    return [statistics.median(taken) for taken in times]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    timer = time.process_time if parser.parse_args().cpu else time.perf_counter
    misses = 0
    with tempfile.TemporaryDirectory() as folder:
        brains = [
            Brain(Path(folder, str(size)), embeddings=None, clock=lambda: _NOW, timezone="UTC")
            for size in SIZES
        ]
        for brain, size in zip(brains, SIZES, strict=True):
            fill(brain, Path(folder, str(size)), size)
        print(f"{'Median ms':<44}{SIZES[0]:>8,}{SIZES[1]:>8,}   ratio")
        for case in LOOKUPS + WRITES:
            small, large = median_ms(brains, case[0], case[2], timer)
            is_met = (
                large < MAX_LOOKUP_MS if case in LOOKUPS else large <= MAX_LOGGING_RATIO * small
            )
            misses += not is_met
            label, mark = f"{case[0]} {case[1]}", "" if is_met else "  MISSED"
            print(f"{label:<44}{small:>8.1f}{large:>8.1f}{large / small:>8.2f}{mark}", flush=True)
        for brain in brains:
            brain.close()
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
