"""What goes into the index, how a feature supplies it, and what comes out of a search."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Generic, TypeAlias

from brain_graph.vault.akashic.messages import with_thread
from brain_graph.vault.record_log import R

TASK_KINDS = ("task", "finding", "task_note", "dialogue", "handoff")
KINDS = (
    *("note", "message", "fact", "memory", "meeting", "decision", "person", "commitment"),
    *("summary", "debate", "review", *TASK_KINDS),
)
# What we wrote about other memories. It ranks below its sources and is never evidence.
DERIVED_KINDS = frozenset({"summary", "debate", "review"})


@dataclass(frozen=True)
class Document:
    """One searchable thing. Long text is split into chunks by the index.

    Documents from different files that share an id, such as a record and its note, give one hit.
    """

    id: str
    kind: str
    path: str
    text: str
    at: datetime
    title: str = ""
    # Whether the title is only the file's name, which a rename changes.
    titled_by_file: bool = False
    # Documents of one group, such as a day of one conversation, are each other's context.
    group: str = ""
    speaker: str = ""
    by_assistant: bool = False
    people: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    # The targets of the wikilinks in its properties, which `text` shows as plain words.
    links: tuple[str, ...] = ()
    superseded_by: str | None = None
    # A warning about what was left out of `text`.
    problem: str = ""


@dataclass(frozen=True)
class Hit:
    """One search result. `brain_get` resolves its id."""

    id: str
    kind: str
    path: str
    text: str
    score: float
    at: datetime
    title: str = ""
    speaker: str = ""
    # For a message, the messages around it, as "speaker: text".
    context: tuple[str, ...] = ()
    superseded_by: str | None = None
    # With `explain`, what each signal added to the score or took from it. They sum to the score.
    signals: dict[str, float] = field(default_factory=dict, hash=False)
    # In a PDF or Word file, counted from 1. None for a Word file that does not record its pages.
    page: int | None = None

    @property
    def full_id(self) -> str:
        """For `get` and `forget`: a message's id with its thread, since ids such as "1" repeat."""
        return with_thread(self.id, self.path) if self.kind == "message" else self.id

    def rescored(self, score: float, reason: str) -> "Hit":
        """With another score, and the difference put down to `reason` if it is explained."""
        if score == self.score:
            return self
        change = round(self.signals.get(reason, 0) + score - self.score, 6)
        return replace(self, score=score, signals=self.signals and {**self.signals, reason: change})


@dataclass(frozen=True)
class FileSource:
    """Files that are read whole whenever they change. `read` gets the path and the text."""

    owns: Callable[[str], bool]
    read: Callable[[str, str], Iterable[Document]]


@dataclass(frozen=True)
class LogSource(Generic[R]):
    """Record logs, of which only new lines are read. `read` gets the path and one record.

    Its documents replace those of the last line with the same id; none leaves the record out.
    """

    owns: Callable[[str], bool]
    model: type[R]
    read: Callable[[str, R], Iterable[Document]]


Source: TypeAlias = FileSource | LogSource[Any]
