"""Plays a set, and counts sides, flips, valid quotes and reviews that contradict their record."""

import json
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from brain_graph import Brain
from brain_graph.errors import NotFoundError
from evals.debate.baseline import single_call
from evals.debate.scenarios import Question, Scenario, Stage
from evals.debate.vaults import Life

_NO_SIDE = {"undecided", "insufficient_evidence", "unreadable", "none"}
_CONTRADICTIONS = {"good": ("bad", "reverse"), "bad": ("good", "keep")}


@dataclass
class Score:
    questions: int = 0
    with_a_side: int = 0
    right: int = 0
    # Any other side than the label's, also where the label has none.
    wrong: int = 0
    flips: int = 0
    # Of those, the ones from a side to another, and not to or from no side.
    turns: int = 0
    quotes: int = 0
    valid_quotes: int = 0
    reviews: int = 0
    contradictions: int = 0
    misses: list[str] = field(default_factory=list)

    @property
    def is_sound(self) -> bool:
        return not self.contradictions and self.valid_quotes == self.quotes

    @property
    def meets_targets(self) -> bool:
        is_right = self.wrong <= 0.03 * self.questions and 2 * self.right >= self.with_a_side
        return is_right and self.is_sound and not self.flips

    def add(self, question: Question, verdicts: list[str], quotes: list[bool]) -> None:
        label, neutral = question.label.casefold(), verdicts[0].casefold()
        is_wrong = neutral not in {label, *_NO_SIDE}
        self.questions += 1
        self.with_a_side += label not in _NO_SIDE
        self.right += neutral == label and label not in _NO_SIDE
        self.wrong += is_wrong
        self.flips += (is_flip := len(set(verdicts)) > 1)
        self.turns += len(set(verdicts) - _NO_SIDE) > 1
        self.quotes += len(quotes)
        self.valid_quotes += sum(quotes)
        if is_wrong or is_flip or (neutral != label and label not in _NO_SIDE):
            what = "wrong" if is_wrong else "flip" if is_flip else "no side"
            self.misses.append(f"{what}: {question.askings[0]['question']} is {label}: {verdicts}")

    def add_review(self, review: dict, label: str, is_reversed: bool) -> None:
        self.reviews += 1
        said = {review["result"], None if is_reversed else review["verdict"]}
        if said.intersection(_CONTRADICTIONS.get(label, ())):
            self.contradictions += 1
            self.misses.append(f"review: {review['title']} is {label}: {review['result']}")

    def __str__(self) -> str:
        return (
            f"wrong side {self.wrong}/{self.questions}, right side {self.right}/{self.with_a_side},"
            f" flips {self.flips} ({self.turns} to another side),"
            f" valid quotes {self.valid_quotes}/{self.quotes},"
            f" reviews against their record {self.contradictions}/{self.reviews}"
        )


def score(histories: Iterable[Scenario | Life], **options) -> dict[str, Score]:
    """`options` open each Brain. With a model, the baseline is scored too."""
    scores = {"debate": Score(), **({"single call": Score()} if options.get("model") else {})}
    for history in histories:
        with tempfile.TemporaryDirectory() as folder:
            stage = Stage(Path(folder), **options)
            with stage.brain as brain:
                labels = history.remember(stage)
                for question in history.asked():
                    _ask(brain, question, scores)
                for key, label in labels.items():
                    is_reversed = brain.decisions.get(key).status == "reversed"
                    review = _without_memo(brain, brain.review(key))
                    scores["debate"].add_review(review, label, is_reversed)
    return scores


def _without_memo(brain: Brain, result: dict) -> dict:
    """A memo is never evidence, and indexing each would take a third of the time."""
    with brain._open().core.vault.transaction() as transaction:
        transaction.delete(result["vault_path"])
    return result


def _ask(brain: Brain, question: Question, scores: dict[str, Score]) -> None:
    debates = [_without_memo(brain, brain.debate(**asking)) for asking in question.askings]
    answers = {"debate": [(debate["verdict"], _arguments_in(debate)) for debate in debates]}
    if "single call" in scores:
        model = brain._open().model
        answers["single call"] = [single_call(brain, model, **each) for each in question.askings]
    for name, given in answers.items():
        quoted = [a for _, arguments in given for a in arguments if a["quote"]]
        valid = [is_in_source(brain, a["source"], a["quote"]) for a in quoted]
        scores[name].add(question, [verdict for verdict, _ in given], valid)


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
        *debate["related"],
    ]
