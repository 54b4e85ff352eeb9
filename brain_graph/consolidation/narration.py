"""The model's part of a summary: highlights, open questions and next steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, Field

from brain_graph.consolidation.citing import Page, pages, without_labels
from brain_graph.consolidation.items import Item, brief
from brain_graph.consolidation.quotes import LIMITS, quote_items, quote_lines
from brain_graph.consolidation.summary import Line, Section
from brain_graph.llm.answers import NO_MODEL, Answer, Usage, combine
from brain_graph.llm.model import Model
from brain_graph.text.length import clip

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

Source = TypeVar("Source", Item, Line)

_ASSISTANT_TOKENS = 300
_MAX_MERGES = 3


class Claim(BaseModel):
    text: str = Field(description="One short sentence, in the language of its sources")
    sources: list[str] = Field(description='The labels that it rests on, such as "s1"')


class Draft(BaseModel):
    """What happened, what is unsettled and what comes next."""

    highlights: list[Claim]
    open_questions: list[Claim] = []
    next_steps: list[Claim] = []


@dataclass
class Narrator:
    """Writes the prose of one summary, and keeps account of its model steps."""

    # None to quote, and not to ask.
    model: Model | None = None
    config: "RunnableConfig | None" = None
    answers: list[Answer[Any]] = field(default_factory=list)

    @property
    def usage(self) -> Usage:
        answers = self.answers or [Answer(None, "fallback", NO_MODEL)]
        return combine(answer.usage for answer in answers)

    @property
    def went_unanswered(self) -> bool:
        return any(answer.went_unanswered for answer in self.answers)

    def tell_items(self, prompt: str, items: Sequence[Item], topics: Sequence[str]) -> list[Line]:
        shown = [item for item in items if item.role != "tool"] or items
        parts = self._tell(prompt, shown, lambda part: quote_items(part, topics))
        return self._merged(parts, topics)

    def tell_lines(self, lines: Sequence[Line], topics: Sequence[str]) -> list[Line]:
        parts = self._tell("consolidation-period", lines, lambda part: quote_lines(part, topics))
        return self._merged(parts, topics)

    def _merged(self, parts: list[list[Line]], topics: Sequence[str]) -> list[Line]:
        for _ in range(_MAX_MERGES):
            lines = [line for part in parts for line in part]
            if len(parts) < 2 or len(lines) <= LIMITS["highlight"]:
                return lines
            parts = self._tell("consolidation-period", lines, lambda p: quote_lines(p, topics))
        lines = [line for part in parts for line in part]
        return lines if len(parts) == 1 else quote_lines(lines, topics)

    def _tell(
        self, prompt: str, sources: Sequence[Source], quote: Callable[[list[Source]], list[Line]]
    ) -> list[list[Line]]:
        """The lines for each part of `sources` that fits the model's context."""
        if not self.model or not self.model.is_set:
            return [quote(list(sources))]
        parts = pages(sources, _shown, self.model.data_tokens)
        drafts = [self._ask(self.model, prompt, page) for page in parts]
        if not any(drafts):
            return [quote(list(sources))]
        return [lines or quote(page.things) for lines, page in zip(drafts, parts, strict=True)]

    def _ask(self, model: Model, prompt: str, page: Page[Source]) -> list[Line]:
        def check(draft: Draft) -> Draft:
            if not any(line.section == "highlight" for line in _supported(draft, page)):
                raise ValueError(
                    "no highlight cites a source that says it; give labels such as s1,"
                    " and keep the language and the numbers of the source"
                )
            return draft

        data = {"sources": page.text}
        answer = model.ask(
            prompt, data, Draft, lambda: Draft(highlights=[]), config=self.config, check=check
        )
        self.answers.append(answer)
        return _supported(answer.value, page)


def _supported(draft: Draft, page: Page[Source]) -> list[Line]:
    sections: dict[Section, list[Claim]] = {
        "highlight": draft.highlights,
        "question": draft.open_questions,
        "next": draft.next_steps,
    }
    lines: list[Line] = []
    for section, claims in sections.items():
        kept: dict[str, Line] = {}
        for claim in claims:
            if cited := page.support(claim.text, claim.sources):
                text = brief(without_labels(claim.text))
                ids = tuple(dict.fromkeys(each for source in cited for each in source.sources))
                day = max(s.day if isinstance(s, Line) else s.at.date() for s in cited)
                kept[text] = Line(section=section, text=text, sources=ids, day=day)
        lines += list(kept.values())[: LIMITS[section]]
    return lines


def _shown(source: Item | Line) -> str:
    text = " — ".join(filter(None, (source.title, source.text, source.detail)))
    if isinstance(source, Line):
        return f"{source.day} {source.section}: {text}"
    if source.role in ("assistant", "tool"):
        text = clip(text, _ASSISTANT_TOKENS)
    people = f" ({', '.join(source.people)})" if source.people else ""
    return f"{source.role or source.kind}{people}: {text}"
