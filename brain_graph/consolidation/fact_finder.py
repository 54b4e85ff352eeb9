"""Asks the model for the facts in a day's messages. Each message is read once."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BaseModel, Field

from brain_graph.consolidation.activity import ActivityReader
from brain_graph.consolidation.citing import Page, pages, without_labels
from brain_graph.consolidation.facts import FACTS_NOTE, Fact, Facts
from brain_graph.consolidation.items import Activity, Item, brief
from brain_graph.consolidation.narration import Claim
from brain_graph.consolidation.summarizer import Outcome, sole_worker
from brain_graph.core import Core
from brain_graph.llm.answers import Answer, combine
from brain_graph.llm.model import Model
from brain_graph.text.bm25 import bm25_scores
from brain_graph.text.fields import IgnoreCase
from brain_graph.text.length import estimate_tokens
from brain_graph.text.terms import terms
from brain_graph.vault import layout
from brain_graph.vault.record_log import Record, RecordLog, new_id

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

_READ_LOG = f"{layout.MEMORY}/facts-read.jsonl"


class Finding(Claim):
    kind: Annotated[Literal["fact", "preference"], IgnoreCase] = "fact"
    replaces: str | None = Field(None, description="The label of a known fact that is now untrue")


class Findings(BaseModel):
    """The durable facts and preferences in the messages."""

    facts: list[Finding]


class _ReadEvent(Record):
    """The id of an event whose messages the model has seen."""


class FactFinder:
    def __init__(self, core: Core, model: Model, reader: ActivityReader, facts: Facts) -> None:
        self._core = core
        self._model = model
        self._reader = reader
        self._facts = facts
        self._read = RecordLog(core.vault, _READ_LOG, _ReadEvent)

    def unread(self, activity: Activity) -> list[Item]:
        """Only the user's words: an assistant repeats memory, which would then feed on itself."""
        if not self._model.is_set:
            return []
        return [i for i in activity.items if i.is_from_user and not self._read.get(i.sources[-1])]

    def read_day(self, day: date, config: "RunnableConfig | None" = None) -> Outcome:
        with sole_worker(self._core.vault, "facts"):
            activity = self._reader.day(day)
            if not (unread := self.unread(activity) if activity else []):
                return Outcome()
            added: list[str] = []
            answers = []
            for page in pages(unread, _shown, self._model.data_tokens * 3 // 4):
                known = self._related_facts(page.text)
                answers.append(answer := self._ask(page, known, config))
                added += self._store(day, answer.value, page, known)
            if not any(answer.went_unanswered for answer in answers):
                events = dict.fromkeys(item.sources[-1] for item in unread)
                self._read.put(*(_ReadEvent(id=event_id) for event_id in events))
            usage = combine(answer.usage for answer in answers)
            return Outcome(written=[FACTS_NOTE] if added else [], facts=added, usage=usage)

    def _ask(
        self, page: Page[Item], known: dict[str, Fact], config: "RunnableConfig | None"
    ) -> Answer[Findings]:
        data = {
            "known-facts": "\n".join(f"[{label}] {fact.text}" for label, fact in known.items()),
            "messages": page.text,
        }
        nothing = Findings(facts=[])
        return self._model.ask(
            "consolidation-facts", data, Findings, lambda: nothing, config=config
        )

    def _store(
        self, day: date, findings: Findings, page: Page[Item], known: dict[str, Fact]
    ) -> list[str]:
        added = []
        with self._core.vault.transaction():
            # A message may have been forgotten while the model worked.
            activity = self._reader.day(day)
            remaining = set(activity.items if activity else ())
            for finding in findings.facts:
                cited = page.support(finding.text, finding.sources)
                if cited and remaining.issuperset(cited):
                    old = known.get((finding.replaces or "").strip("[] ").lower())
                    if self._facts.add(fact := _fact(finding, cited), old.id if old else None):
                        added.append(fact.id)
            if added:
                self._facts.write_note(self._facts.log.all())
        return added

    def _related_facts(self, text: str) -> dict[str, Fact]:
        return {f"k{n}": fact for n, fact in enumerate(self._fitting_facts(text), start=1)}

    def _fitting_facts(self, text: str) -> Iterator[Fact]:
        """The current facts that are most like `text`, as many as a quarter of a prompt holds."""
        facts = self._facts.current()[::-1]
        scores = bm25_scores(text, [terms(fact.text) for fact in facts])
        room = self._model.data_tokens // 4
        for _, fact in sorted(zip(scores, facts, strict=True), key=lambda pair: -pair[0]):
            if (room := room - estimate_tokens(fact.text) - 4) < 0:
                return
            yield fact


def _fact(finding: Finding, cited: Sequence[Item]) -> Fact:
    at = max(item.at for item in cited)
    return Fact(
        id=new_id(at),
        text=brief(without_labels(finding.text)),
        kind=finding.kind,
        at=at,
        sources=tuple(dict.fromkeys(source for item in cited for source in item.sources)),
    )


def _shown(message: Item) -> str:
    return f"{message.at.date()} {', '.join(message.people) or message.role}: {message.text}"
