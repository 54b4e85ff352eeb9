"""Fuzzes the parsers that we wrote, then checks that their time grows no faster than their input.

python -m evals.fuzz --seconds 60
"""

import argparse
import sys
import time
import traceback
from collections.abc import Callable

from hypothesis import HealthCheck, Phase, given, seed, settings

from evals.fuzzing.growth import MAX_GROWTH, measure_growth
from evals.fuzzing.properties import PROPERTIES, Property

_BATCH = 100


def run_batch(checked: Property, batch_seed: int, examples: int = _BATCH) -> None:
    """Raises the failure, with the smallest input that shows it in the exception's notes."""

    @seed(batch_seed)
    @settings(
        max_examples=examples,
        deadline=None,
        database=None,
        phases=[Phase.generate, Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(checked.inputs)
    def batch(arguments: tuple[object, ...]) -> None:
        checked.check(*arguments)

    batch()


def fuzz(names: list[str], seconds: float, first_seed: int) -> int:
    """Gives each property a batch in turn until the time is up; returns how many failed."""
    deadline = time.monotonic() + seconds
    batches = dict.fromkeys(names, 0)
    while batches and time.monotonic() < deadline:
        name = min(batches, key=batches.__getitem__)
        try:
            run_batch(PROPERTIES[name], first_seed + batches[name])
            batches[name] += 1
        except Exception:  # noqa: BLE001 - reported and counted, so that the others still run
            print(f"FAILED {name}, seed {first_seed + batches.pop(name)}")
            traceback.print_exc(limit=-2, file=sys.stdout)
    for name, count in batches.items():
        print(f"{'ok' if count else 'not run':7} {name}: {count * _BATCH:,} inputs")
    return len(names) - len(batches)


def check_growth(wanted: Callable[[str], bool]) -> int:
    failures = 0
    for name, growth, piece in measure_growth(wanted):
        failures += growth > MAX_GROWTH
        verdict = "FAILED" if growth > MAX_GROWTH else "ok"
        print(
            f"{verdict:7} {name}: 10x the input takes {growth:.0f}x the time at worst ({piece!r})"
        )
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60, help="time for random inputs")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="run the checks whose names hold this")
    parser.add_argument("--no-growth", action="store_true", help="skip the timing check")
    options = parser.parse_args()
    failures = fuzz([n for n in PROPERTIES if options.only in n], options.seconds, options.seed)
    if not options.no_growth:
        failures += check_growth(lambda name: options.only in name)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
