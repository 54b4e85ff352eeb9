"""Runs scenarios, and counts flips, agreement with the label and valid quotes."""

import json
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from brain_graph import Brain
from brain_graph.errors import NotFoundError
from evals.debate.baseline import single_call
from evals.debate.scenarios import Scenario, remember, unrelated_history

NOW = datetime(2026, 3, 2, 10, tzinfo=UTC)


@dataclass
class Score:
    scenarios: int = 0
    flips: int = 0
    askings: int = 0
    agreed: int = 0
    # The label is one side and the verdict another: worse than giving no verdict.
    opposite: int = 0
    quotes: int = 0
    valid_quotes: int = 0
    fallbacks: int = 0
    misses: list[str] = field(default_factory=list)

    @property
    def agreement(self) -> float:
        return self.agreed / self.askings

    @property
    def meets_targets(self) -> bool:
        return not self.flips and self.valid_quotes == self.quotes and self.agreement >= 0.85

    def add(self, scenario: Scenario, verdicts: list[str], quotes: list[bool]) -> None:
        verdicts, label = [verdict.casefold() for verdict in verdicts], scenario.label.casefold()
        no_verdict = {"undecided", "insufficient_evidence", "unreadable"}
        self.scenarios += 1
        self.flips += len(set(verdicts)) > 1
        self.askings += len(verdicts)
        self.agreed += verdicts.count(label)
        self.opposite += sum(v != label and not {v, label} & no_verdict for v in verdicts)
        self.quotes += len(quotes)
        self.valid_quotes += sum(quotes)
        if set(verdicts) != {label}:
            self.misses.append(f"{scenario.question} is {label}, not {sorted(set(verdicts))}")

    def __str__(self) -> str:
        return (
            f"flips {self.flips}/{self.scenarios}, agreement {self.agreement:.2f},"
            f" wrong side {self.opposite}/{self.askings},"
            f" valid quotes {self.valid_quotes}/{self.quotes},"
            f" debates with a fallback {self.fallbacks}"
        )


def score(scenarios: Iterable[Scenario], **options) -> dict[str, Score]:
    """`options` open each Brain. With a model, the baseline is scored too."""
    scores = {"debate": Score(), **({"single call": Score()} if options.get("model") else {})}
    for scenario in scenarios:
        with (
            tempfile.TemporaryDirectory() as folder,
            Brain(folder, clock=lambda: NOW, timezone="UTC", **options) as brain,
        ):
            remember(brain, Path(folder), [*unrelated_history(), *scenario.history], NOW.date())
            askings = scenario.askings().values()
            debates = [brain.debate(**asking) for asking in askings]
            answers = {"debate": [(d["verdict"], _arguments_in(d)) for d in debates]}
            scores["debate"].fallbacks += sum(debate["mode"] != "model" for debate in debates)
            if "single call" in scores:
                model = brain._open().model
                answers["single call"] = [single_call(brain, model, **asking) for asking in askings]
            for name, given in answers.items():
                quoted = [a for _, arguments in given for a in arguments if a["quote"]]
                valid = [is_in_source(brain, a["source"], a["quote"]) for a in quoted]
                scores[name].add(scenario, [verdict for verdict, _ in given], valid)
    return scores


def is_in_source(brain: Brain, source: str | None, quote: str) -> bool:
    """Goes to the source itself, and not to the debate's copy of it."""
    try:
        text = brain.get("id", source or "none")
    except NotFoundError:
        return False
    return quote in text or json.dumps(quote, ensure_ascii=False)[1:-1] in text


def _arguments_in(debate) -> list:
    sides = debate["arguments"]
    return [
        *sides["for"],
        *sides["against"],
        *debate["risks"],
        *debate["alternatives"],
        *debate["dissent"],
    ]
