"""A summary as it is stored: lines that cite their sources, and the audit trail."""

from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from brain_graph.llm.answers import Usage
from brain_graph.text.language import Language

Section = Literal[
    "highlight",
    "decision",
    "meeting",
    "commitment",
    "task",
    "file",
    "question",
    "next",
    # Only in a thread's working memory.
    "context",
    "note",
]


class Line(BaseModel):
    """`sources` are the ids of the records, messages and events that the line rests on."""

    model_config = ConfigDict(frozen=True)

    section: Section
    text: str
    sources: tuple[str, ...]
    day: date
    title: str = ""
    detail: str = ""
    path: str = ""
    people: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        return f"{self.title}: {self.text}" if self.title else self.text


class LossNote(BaseModel):
    """Something that the summary leaves out, and the file that still has it."""

    what: str
    where: str
    event_ids: list[str] = []


class Summary(BaseModel):
    model_config = ConfigDict(frozen=True)

    # The key of a period, or the id of a thread.
    period: str
    language: Language
    overview: str
    topics: list[str]
    lines: list[Line]
    metrics: dict[str, int]
    source_daily_paths: list[str]
    source_event_ids: list[str]
    information_loss_notes: list[LossNote]
    confidence: float
    usage: Usage
    # A digest of the sources. While it matches them, there is nothing to do.
    fingerprint: str
    # The model is set but had no say, so a later run asks it again.
    awaits_model: bool = False

    def section(self, name: Section) -> list[Line]:
        return [line for line in self.lines if line.section == name]

    def texts(self, name: Section) -> list[str]:
        return [line.text for line in self.section(name)]

    @property
    def cited(self) -> set[str]:
        return {source for line in self.lines for source in line.sources}

    def readable_fields(self) -> dict[str, Any]:
        """The lines again, under the names and in the shapes that opencode-plugin-brain uses."""

        def rows(name: Section, text: str, detail: str) -> list[dict[str, Any]]:
            return [
                {text: line.text, detail: line.detail, "date": line.day.isoformat()}
                | ({"title": line.title} if line.title else {})
                | ({"participants": list(line.people)} if line.people else {})
                | ({"vault_path": line.path} if line.path else {})
                | {"sources": list(line.sources)}
                for line in self.section(name)
            ]

        return {
            "summary": "\n".join([self.overview, *self.texts("highlight")]),
            "key_decisions": rows("decision", "decision", "context"),
            "meetings": rows("meeting", "title", "summary"),
            "commitments": rows("commitment", "description", "summary"),
            "tasks": rows("task", "task_id", "summary"),
            "files_changed": rows("file", "path", "summary"),
            "open_questions": self.texts("question"),
            "continuation_notes": "\n".join(self.texts("next")),
            "mode": self.usage["mode"],
        }
