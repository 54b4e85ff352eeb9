"""Has the model write a summary's highlights, open questions and next steps, with sources."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel, Field

from brain_graph.language.dates.clock import named_day
from brain_graph.language.grounding import fault_in
from brain_graph.language.packing import in_groups, pieces
from brain_graph.language.sentences import clip, estimate_tokens, one_line
from brain_graph.language.terms import terms
from brain_graph.language.topics import says_something
from brain_graph.llm.answers import NO_MODEL, Answer, Usage, combine
from brain_graph.llm.model import Model
from brain_graph.vault.speakers import attributed
from brain_graph.workflows.consolidation.activity import Item, brief
from brain_graph.workflows.consolidation.quotes import LIMITS, quote_items, quote_lines
from brain_graph.workflows.consolidation.summary import Line, Section

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

Source = TypeVar("Source", Item, Line)

_OF_LINES = "consolidation-period"
_TOOL_TOKENS = 300
_LINE_TOKENS = 300
_COURTESY_TOKENS = 40
# Twice what the prompts ask for.
_MAX_LINES = 16
_MAX_MERGES = 3
_LABEL = re.compile(r"\bs\d+\b", re.IGNORECASE)
_LABELS_IN_TEXT = re.compile(r"\s*[\[(]s\d+(?:,\s*s\d+)*[\])]", re.IGNORECASE)
_LABEL_TOKENS = 6
_MAX_PIECES = 20


class Claim(BaseModel):
    text: str = Field(description="One short sentence, in the language of its sources")
    sources: list[str] = Field(description='The labels that it rests on, such as "s1"')


class Draft(BaseModel):
    """What happened, what is unsettled and what comes next."""

    highlights: list[Claim]
    open_questions: list[Claim] = []
    next_steps: list[Claim] = []


class _Page(Generic[Source]):
    """The sources of one call, labelled s1, s2 and so on, since a model miscopies real ids."""

    def __init__(self, entries: Sequence[tuple[Source, str]]) -> None:
        self._entries: dict[str, tuple[Source, str]] = {
            f"s{number}": entry for number, entry in enumerate(entries, start=1)
        }
        self.sources: list[Source] = list(dict.fromkeys(source for source, _ in entries))
        self.text = "\n".join(f"[{label}] {text}" for label, (_, text) in self._entries.items())

    def cited_by(self, claim: Claim) -> list[tuple[Source, str]]:
        labels = dict.fromkeys(_LABEL.findall(" ".join(claim.sources).lower()))
        return [self._entries[label] for label in labels if label in self._entries]

    def fault(self, claim: Claim) -> str | None:
        """Say why a claim cannot come from what it cites, or return None."""
        cited = [(text, _day_of(source)) for source, text in self.cited_by(claim)]
        return fault_in(_without_labels(claim.text), cited)


@dataclass
class Narrator:
    """Writes the prose of one summary, and keeps account of its model steps."""

    # None to quote, and not to ask.
    model: Model | None = None
    config: "RunnableConfig | None" = None
    answers: list[Answer[Any]] = field(default_factory=list)
    # The model's lines that were left out, each with the reason.
    dropped: list[tuple[str, str]] = field(default_factory=list)

    @property
    def usage(self) -> Usage:
        answers = self.answers or [Answer(None, "fallback", NO_MODEL)]
        return combine(answer.usage for answer in answers)

    @property
    def went_unanswered(self) -> bool:
        return any(answer.went_unanswered for answer in self.answers)

    def skip_model_if_idle(self, items: Sequence[Item]) -> None:
        """Quote instead of asking, when nothing but courtesies was said."""
        if self.model and self.model.is_set and all(map(_is_only_courtesy, items)):
            self.model = None
            self.answers.append(Answer(None, "fallback", "nothing was said to summarise"))

    def tell_items(self, prompt: str, items: Sequence[Item], topics: Sequence[str]) -> list[Line]:
        """Write the prose of a day or a thread."""
        shown = [item for item in items if item.role != "tool"] or items
        self.skip_model_if_idle(shown)
        return self._merged(self._tell(prompt, shown, quote_items, topics), topics)

    def tell_lines(self, lines: Sequence[Line], topics: Sequence[str]) -> list[Line]:
        """Write the prose of a week or a month, from the lines of its days."""
        return self._merged(self._tell(_OF_LINES, lines, quote_lines, topics), topics)

    def _merged(self, parts: list[list[Line]], topics: Sequence[str]) -> list[Line]:
        """Condense the lines of several calls, until they are few or come from one call."""
        for _ in range(_MAX_MERGES):
            lines = [line for part in parts for line in part]
            if len(parts) < 2 or len(lines) <= LIMITS["highlight"]:
                return lines
            parts = self._tell(_OF_LINES, lines, quote_lines, topics)
        lines = [line for part in parts for line in part]
        return lines if len(parts) == 1 else quote_lines(lines, topics)

    def _tell(
        self,
        prompt: str,
        sources: Sequence[Source],
        quote: Callable[[Sequence[Source], Sequence[str]], list[Line]],
        topics: Sequence[str],
    ) -> list[list[Line]]:
        """Write lines for each page of `sources`. Where the model gives none, `quote` does."""
        if not self.model or not self.model.is_set:
            return [quote(sources, topics)]
        pages = _pages(sources, self.model.data_tokens)
        drafts = [self._ask(self.model, prompt, page) for page in pages]
        if not any(drafts):
            return [quote(sources, topics)]
        return [lines or quote(p.sources, topics) for lines, p in zip(drafts, pages, strict=True)]

    def _ask(self, model: Model, prompt: str, page: _Page[Source]) -> list[Line]:
        """Keep the claims that pass. The others go back once, and are then named as dropped."""
        kept: list[tuple[Section, Claim]] = []
        faulty: list[tuple[Claim, str]] = []

        def check(draft: Draft) -> Draft:
            sent_back, claims = list(faulty), _claims_in(draft)
            faults = [page.fault(claim) for _, claim in claims]
            kept.extend(each for each, fault in zip(claims, faults, strict=True) if not fault)
            faulty[:] = [each for each in sent_back if not _is_retold(each[0], claims)]
            faulty.extend((c, f) for (_, c), f in zip(claims, faults, strict=True) if f)
            if faulty and not sent_back:
                raise ValueError(_to_mend(faulty))
            if not kept and (claims or sent_back):
                raise ValueError("no entry rests on the sources; give their labels, such as s1")
            return draft

        days = sorted(set(map(_day_of, page.sources)))
        dates = " to ".join(dict.fromkeys(map(named_day, (days[0], days[-1]))))
        data = {"date": dates, "sources": page.text}
        answer = model.ask(
            prompt, data, Draft, lambda: Draft(highlights=[]), config=self.config, check=check
        )
        self.answers.append(replace(answer, mode="model") if kept else answer)
        self.dropped += [(brief(_without_labels(claim.text)), fault) for claim, fault in faulty]
        return self._lines(kept, page)

    def _lines(self, claims: list[tuple[Section, Claim]], page: _Page[Source]) -> list[Line]:
        lines: dict[tuple[Section, str], Line] = {}
        for section, claim in claims:
            text = brief(_without_labels(claim.text), _LINE_TOKENS)
            if sum(key[0] == section for key in lines) >= _MAX_LINES:
                self.dropped.append((text, "its section is full"))
                continue
            cited = [source for source, _ in page.cited_by(claim)]
            ids = tuple(dict.fromkeys(each for source in cited for each in source.sources))
            day = max(map(_day_of, cited))
            speakers = (source.speaker for source in cited if isinstance(source, Item))
            text = attributed((name for name in speakers if name not in text), text)
            lines[section, text] = Line(section=section, text=text, sources=ids, day=day)
        return list(lines.values())


def _is_only_courtesy(item: Item) -> bool:
    """Whether it is a message such as "good night", or an assistant's reply of a line."""
    if item.kind != "message":
        return False
    if item.role == "assistant":
        return estimate_tokens(item.text) <= _COURTESY_TOKENS
    return not says_something(item.text)


def _claims_in(draft: Draft) -> list[tuple[Section, Claim]]:
    sections: dict[Section, list[Claim]] = {
        "highlight": draft.highlights,
        "question": draft.open_questions,
        "next": draft.next_steps,
    }
    return [(section, claim) for section, claims in sections.items() for claim in claims]


def _to_mend(faulty: Sequence[tuple[Claim, str]]) -> str:
    listed = "\n".join(f"- “{claim.text}”: {fault}" for claim, fault in faulty)
    return (
        "These entries failed a check. The others are kept, so give only these again: mended, in"
        f" the words of their sources, or not at all if no source says so.\n{listed}"
    )


def _is_retold(claim: Claim, later: Sequence[tuple[Section, Claim]]) -> bool:
    words = set(terms(claim.text))
    return any(
        set(claim.sources) & set(other.sources)
        or 2 * len(words & set(terms(other.text))) > len(words)
        for _, other in later
    )


def _pages(sources: Sequence[Source], tokens: int) -> list[_Page[Source]]:
    """Lay sources out on pages of at most `tokens`. One that is too long goes on over the next."""
    is_dated = len(set(map(_day_of, sources))) > 1
    room = tokens - _LABEL_TOKENS
    entries = (
        (source, piece)
        for source in sources
        for piece in islice(pieces(one_line(_shown(source, is_dated)), room), _MAX_PIECES)
    )
    groups = in_groups(entries, tokens, lambda entry: estimate_tokens(entry[1]) + _LABEL_TOKENS)
    return [_Page(group) for group in groups]


def _shown(source: Item | Line, is_dated: bool) -> str:
    text = " — ".join(filter(None, (source.title, source.text, source.detail)))
    if isinstance(source, Line):
        return f"{source.day} {source.section}: {text}"
    if source.role == "tool":
        text = clip(text, _TOOL_TOKENS)
    people = f" ({', '.join(source.people)})" if source.people else ""
    day = f"{_day_of(source)} " if is_dated else ""
    who = f"{source.role or source.kind}{people}"
    return f"{day}{who if source.is_from_user else source.speaker or who}: {text}"


def _day_of(source: Item | Line) -> date:
    return source.day if isinstance(source, Line) else source.at.date()


def _without_labels(text: str) -> str:
    return one_line(_LABELS_IN_TEXT.sub("", text))
