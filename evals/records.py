"""How fast the record tools are, with 1,000 and with 10,000 records of each kind.

    python -m evals.records

Both vaults are open at once and take turns, so that the ratios come from one run.
"""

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

SIZES = (1_000, 10_000)
MAX_LOOKUP_MS = 50
MAX_LOGGING_RATIO = 2
_ROUNDS = 31
_NOW = datetime(2026, 3, 2, 10, tzinfo=UTC)
_SUBJECTS = "pricing hiring onboarding billing security roadmap marketing support 요금제 채용"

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


def fill(brain: Brain, size: int) -> None:
    """Log real meetings, each with a new person, a decision and a commitment, notes and all."""
    rng = random.Random(size)
    services = brain._open()
    records = services.records
    for start in range(0, size, 20):
        with services.core.vault.transaction():
            for n in range(start, start + 20):
                subject = rng.choice(_SUBJECTS.split())
                records.people.update(_name(n), role=rng.choice(["Engineer", "Designer", "CEO"]))
                records.meetings.log(
                    f"{subject} {n}",
                    [_name(n), _name(rng.randrange(min(n + 1, 20))), _name(rng.randrange(n + 1))],
                    f"We discussed {subject}.",
                    decisions=[f"Change {subject} for plan{n} in region{n % 50}"],
                    action_items=[
                        {
                            "task": f"Prepare {subject} {n}",
                            "assignee": _name(n),
                            "due_date": "Friday",
                        }
                    ],
                    date=_NOW - timedelta(days=rng.randrange(1, 700)),
                )
    brain.sync()


def median_ms(brains: list[Brain], tool_name: str, arguments: Arguments) -> list[float]:
    tools = [next(tool for tool in brain.tools() if tool.name == tool_name) for brain in brains]
    times: list[list[float]] = [[] for _ in tools]
    for number in range(_ROUNDS):
        for tool, taken in zip(tools, times, strict=True):
            started = time.perf_counter()
            result = tool.invoke(arguments(number))
            taken.append(1000 * (time.perf_counter() - started))
            if not json.loads(result)["success"]:
                raise RuntimeError(result)
    return [statistics.median(taken) for taken in times]


def main() -> int:
    misses = 0
    with tempfile.TemporaryDirectory() as folder:
        brains = [
            Brain(Path(folder, str(size)), embeddings=None, clock=lambda: _NOW, timezone="UTC")
            for size in SIZES
        ]
        for brain, size in zip(brains, SIZES, strict=True):
            fill(brain, size)
        print(f"{'Median ms':<44}{SIZES[0]:>8,}{SIZES[1]:>8,}   ratio")
        for case in LOOKUPS + WRITES:
            small, large = median_ms(brains, case[0], case[2])
            is_met = (
                large < MAX_LOOKUP_MS if case in LOOKUPS else large <= MAX_LOGGING_RATIO * small
            )
            misses += not is_met
            label, mark = f"{case[0]} {case[1]}", "" if is_met else "  MISSED"
            print(f"{label:<44}{small:>8.1f}{large:>8.1f}{large / small:>8.2f}{mark}")
        for brain in brains:
            brain.close()
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
