"""Asks the model whether two decisions conflict, and believes it only on evidence."""

import re
from functools import partial
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field

from brain_graph.llm.answers import Answer, Usage
from brain_graph.llm.model import Model
from brain_graph.text.length import clip

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

# Pairs with a plain answer, by whether they conflict.
_CONTROLS = {
    False: ("Order oak desks for the Oslo studio", "Order steel desks for the Lima studio"),
    True: ("Order oak desks for the Oslo studio", "Do not order any desks for the Oslo studio"),
}


class Verdict(BaseModel):
    relation: Literal["different_subject", "compatible", "conflict"]
    older_quote: str = Field("", description="For a conflict: exact words of the older decision")
    newer_quote: str = Field("", description="For a conflict: exact words of the newer decision")


class Referee:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._can_answer: dict[bool, bool] = {}

    def judge(
        self, older: tuple[str, str], newer: tuple[str, str], config: "RunnableConfig | None"
    ) -> Answer[Verdict]:
        """Each decision is its title and its text. A conflict comes with two true quotes."""
        room = self._model.data_tokens // 2
        data = {
            "older_title": clip(older[0], 100),
            "older": clip(older[1], room),
            "newer_title": clip(newer[0], 100),
            "newer": clip(newer[1], room),
        }
        return self._model.ask(
            "reversal",
            data,
            Verdict,
            lambda: Verdict(relation="compatible"),
            config=config,
            check=partial(_with_true_quotes, older[1], newer[1]),
        )

    def can_answer(
        self, *, conflict: bool, config: "RunnableConfig | None", usages: list[Usage]
    ) -> bool:
        """Whether the model gives this answer where it is plainly right.

        A weak model gives one answer to everything, and can copy quotes to go with it. What
        the question costs is added to `usages`.
        """
        if conflict not in self._can_answer:
            older, newer = _CONTROLS[conflict]
            answer = self.judge(("Desks", older), ("Desks", newer), config)
            usages.append(answer.usage)
            if answer.went_unanswered:
                return False
            self._can_answer[conflict] = (answer.value.relation == "conflict") == conflict
        return self._can_answer[conflict]


def locate(quote: str, text: str) -> tuple[int, int] | None:
    """Where `quote` stands in `text`, whatever its spacing and letter case."""
    words = quote.strip(" \"'“”.…").split()
    match = re.search(r"\s+".join(map(re.escape, words)), text, re.IGNORECASE) if words else None
    return match.span() if match else None


def _with_true_quotes(older: str, newer: str, verdict: Verdict) -> Verdict:
    if verdict.relation != "conflict":
        return verdict
    if not locate(verdict.older_quote, older) or not locate(verdict.newer_quote, newer):
        raise ValueError("a conflict needs one quote copied exactly from each decision")
    if locate(verdict.newer_quote, older):
        raise ValueError("the newer quote is in the older decision too, so it shows no conflict")
    return verdict
