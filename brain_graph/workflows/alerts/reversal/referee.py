"""Asks the model which earlier decisions the new ones reverse, and checks its quotes."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel, Field

from brain_graph.language.packing import in_groups
from brain_graph.language.sentences import clip, estimate_tokens, one_line
from brain_graph.llm.answers import Answer, Usage
from brain_graph.llm.model import Model

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

# Pairs with a plain answer, by whether they conflict.
_CONTROLS = {
    False: ("Order oak desks for the Oslo studio", "Order steel desks for the Lima studio"),
    True: ("Order oak desks for the Oslo studio", "Do not order any desks for the Oslo studio"),
}
_CONTROL_DAYS = datetime(2020, 1, 6, tzinfo=UTC), datetime(2020, 2, 3, tzinfo=UTC)
_DECISION_TOKENS = 400
_LABEL_TOKENS = 4
_MOST_NEW = 25


class Stated(NamedTuple):
    """A decision as the model sees it."""

    at: datetime
    title: str
    text: str

    def __str__(self) -> str:
        title = "" if self.text.startswith(self.title.rstrip("…")) else f" {self.title}"
        return clip(one_line(f"{self.at.date()}{title}: {self.text}"), _DECISION_TOKENS)


class Conflict(BaseModel):
    older: str = Field(description='The label of the earlier decision, such as "d2"')
    newer: str = Field("", description="The label of the new decision that reverses it")
    older_quote: str = Field(description="Exact words of the earlier decision")
    newer_quote: str = Field(description="Exact words of the new decision")


class Conflicts(BaseModel):
    conflicts: list[Conflict]


# Decisions by their keys.
Page = dict[str, Stated]
# For each two decisions in conflict, by their keys: where the quote stands in each.
Clashes = dict[frozenset[str], dict[str, list[int]]]


class Referee:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._can_answer: dict[bool, bool] = {}

    def batches(self, new: Iterable[tuple[str, Stated]]) -> Iterator[Page]:
        """Split new decisions into groups that leave half of a call to the earlier ones."""
        room = self._model.data_tokens // 2
        return map(dict, in_groups(new, room, _tokens, lambda group, _: len(group) == _MOST_NEW))

    def pages(self, new: Page, earlier: Iterable[tuple[str, Stated]]) -> Iterator[Page]:
        """Split earlier decisions into groups that each fit in one call beside `new`."""
        room = self._model.data_tokens - sum(map(_tokens, new.items()))
        return map(dict, in_groups(earlier, room, _tokens))

    def judge(
        self, new: Page, earlier: Page, config: "RunnableConfig | None"
    ) -> tuple[Clashes, Answer[Conflicts]]:
        """Ask which of `new` conflict with one of `earlier`, or with each other."""
        shown, clashes = earlier | new, Clashes()
        keys = [*_oldest_first(earlier), *_oldest_first(new)]
        labels = {f"d{number}": key for number, key in enumerate(keys, start=1)}

        def quoted(label: str, quote: str) -> dict[str, list[int]]:
            """Without a label, the quote tells which of the new decisions is meant."""
            named = [labels.get(label.strip("[] ").lower(), "")] if label else new
            spans = {key: _span_in(shown[key], quote) for key in named if key in shown}
            return {key: span for key, span in spans.items() if span}

        def has_true_quotes(reply: Conflicts) -> Conflicts:
            """A conflict that passes is kept, whatever becomes of the others."""
            faults = []
            for conflict in reply.conflicts:
                theirs = quoted(conflict.older, conflict.older_quote)
                ours = quoted(conflict.newer, conflict.newer_quote)
                if len(theirs) != 1 or len(both := ours | theirs) != 2:
                    faults.append(conflict.older)
                elif both.keys() & new.keys():
                    clashes[frozenset(both)] = both
            if faults:
                raise ValueError(f"{faults}: give both labels, and an exact quote from each")
            return reply

        data = {
            tag: "\n".join(f"[{label}] {page[key]}" for label, key in labels.items() if key in page)
            for tag, page in (("earlier", earlier), ("new", new))
        }
        answer = self._model.ask(
            "reversal",
            data,
            Conflicts,
            lambda: Conflicts(conflicts=[]),
            config=config,
            check=has_true_quotes,
        )
        return clashes, answer

    def can_answer(
        self, *, conflict: bool, config: "RunnableConfig | None", usages: list[Usage]
    ) -> bool:
        """Whether the model gives this answer where it is plainly right.

        A weak model gives one answer to everything, and can copy quotes to go with it. What
        the question costs is added to `usages`.
        """
        if conflict not in self._can_answer:
            texts = zip(_CONTROL_DAYS, _CONTROLS[conflict], strict=True)
            older, newer = (Stated(day, "Desks", text) for day, text in texts)
            clashes, answer = self.judge({"newer": newer}, {"older": older}, config)
            usages.append(answer.usage)
            if answer.went_unanswered:
                return False
            self._can_answer[conflict] = bool(clashes) == conflict
        return self._can_answer[conflict]


def _oldest_first(page: Page) -> list[str]:
    # A page has the last logged first, which settles the order of two from one moment.
    return sorted(page, key=lambda key: page[key].at, reverse=True)[::-1]


def _tokens(entry: tuple[str, Stated]) -> int:
    return estimate_tokens(str(entry[1])) + _LABEL_TOKENS


def _span_in(decision: Stated, quote: str) -> list[int]:
    """Where `quote` stands, whatever its spacing and case. One from the title means all of it."""
    words = quote.strip(" \"'“”.…").split()
    pattern = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
    if words and (match := pattern.search(decision.text)):
        return list(match.span())
    return [0, len(decision.text)] if words and pattern.search(str(decision)) else []
