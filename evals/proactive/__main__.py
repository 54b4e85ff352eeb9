"""Scores each detector with no chat model, and exits with 1 if one is below its target.

python -m evals.proactive [--split test|dev] [--embeddings local|none] [--records FILE]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from brain_graph.text.language import language_of
from evals.proactive import cases
from evals.proactive.scores import Outcome, Score

# Precision and recall.
TARGETS = {
    "overdue": (1.0, 1.0),
    "reversal": (0.95, 0.70),
    "reversal, late": (0.95, 0.70),
    "reversal, other": (0.95, 0.70),
    "reversal, free": (0.95, 0.70),
    "real records": (0.75, 0.35),
    "repeated topic": (0.90, 0.80),
}


def play(case: cases.Case, embeddings: str) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        stage = cases.Stage(Path(folder), embeddings, case.timezone)
        with stage.brain:
            return Outcome(case, case.play(stage))


def report(detector: str, outcomes: list[Outcome]) -> bool:
    """Print the detector's rows and its mistakes. Whether it reached its targets."""
    total, (precision, recall) = Score.of(outcomes), TARGETS[detector]
    is_reached = total.precision >= precision and total.recall >= recall
    verdict = f"{'ok' if is_reached else 'BELOW TARGET'} ({precision:.2f}, {recall:.2f})"
    print(f"{detector:<16}{'all':<5}{len(outcomes):<7}{total}  {verdict}")
    for language in ("en", "ko"):
        part = [outcome for outcome in outcomes if _language(outcome.case) == language]
        if 0 < len(part) < len(outcomes):
            print(f"{'':<16}{language:<5}{len(part):<7}{Score.of(part)}")
    for outcome in outcomes:
        if outcome.false_alarms or outcome.is_missed:
            print(f"    {'false alarm' if outcome.false_alarms else 'missed'}: {outcome.case.text}")
    return is_reached


def _detectors(split: str, records: Path | None) -> dict[str, list[cases.Case]]:
    if split == "newest":
        return {"reversal": cases.reversal_cases(split)}
    detectors = {
        "overdue": cases.overdue_cases(split),
        "reversal": cases.reversal_cases(split),
        "repeated topic": cases.topic_cases(split),
    }
    for name in ("late", "other") if split == "test" else ("free",):
        detectors[f"reversal, {name}"] = cases.reversal_cases(name)
    data = os.environ.get("BRAIN_TEST_DATA")
    if file := records or (data and Path(data, "adr-pairs.json")):
        detectors["real records"] = cases.record_cases(Path(file))
    else:
        print("Real records are skipped: give --records or set BRAIN_TEST_DATA.")
    return detectors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("test", "dev", "newest"), default="test")
    parser.add_argument("--embeddings", default="local")
    parser.add_argument("--records", type=Path, help="default: $BRAIN_TEST_DATA/adr-pairs.json")
    options = parser.parse_args()
    detectors = _detectors(options.split, options.records)
    print(f"{'Detector':<21}{'Cases':<7}{'Precision (95% interval)':<28}{'Recall':<28}F1")
    reached = [
        report(detector, [play(case, options.embeddings) for case in each])
        for detector, each in detectors.items()
    ]
    return 0 if all(reached) else 1


def _language(case: cases.Case) -> str:
    return language_of(case.description if isinstance(case, cases.OverdueCase) else case.text)


if __name__ == "__main__":
    sys.exit(main())
