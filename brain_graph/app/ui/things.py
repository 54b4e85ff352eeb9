"""Gives each id its name, and finds the records that refer to it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from brain_graph.kinds.declared import Declared
from brain_graph.kinds.facts.facts import Fact
from brain_graph.kinds.kind import Record
from brain_graph.kinds.noted import NotedRecord
from brain_graph.services import Services
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.events import Event
from brain_graph.vault.akashic.messages import Message, is_unique, with_thread
from brain_graph.vault.notes.parsing import note_name
from brain_graph.vault.paths import file_and_page
from brain_graph.vault.projection import Lookup
from brain_graph.vault.record_log import RecordLog
from brain_graph.workflows.debate.memos import Memo

# The fields that hold other records' ids, and what the page calls each.
LINK_FIELDS = {
    "meeting_id": "meeting",
    "decision_ids": "decisions",
    "commitment_ids": "commitments",
    "supersedes": "supersedes",
    "superseded_by": "superseded by",
    "unrelated_to": "does not reverse",
    "merged_into": "merged into",
    "copy_of": "copy of",
}
_NAMES = ("title", "name", "description", "question", "text", "content", "finding", "note")


@dataclass(frozen=True)
class Thing:
    """Whatever an id names. `line` is what is stored of it, unless it is a file."""

    id: str
    kind: str
    name: str
    at: datetime | None = None
    line: Any = None

    @property
    def thread_id(self) -> str | None:
        """A message's, without which its id may name another."""
        return self.line.thread_id if isinstance(self.line, Message) else None


def thing_of(line: Any, kind: str = "") -> Thing:
    """Name a stored line. `kind` is needed for a declared kind's, which does not state it."""
    if isinstance(line, Message):
        return Thing(line.id, "message", line.content, line.at, line)
    if isinstance(line, Fact):
        return Thing(line.id, "fact", line.text, line.at, line)
    if isinstance(line, Declared):
        return Thing(line.id, kind, line.text, line.happens_at or line.at, line)
    if isinstance(line, Record):
        return Thing(line.id, line.kind, line.value.task_id, line.at, line.value)
    if isinstance(line, Memo):
        name = line.review["title"] if line.review else line.debate and line.debate["question"]
        return Thing(
            line.id, "review" if line.review else "debate", name or "", line.timestamp, line
        )
    if isinstance(line, Event):
        told = (*line.data.get("messages", ())[:1], line.data)
        words = (each.get(field) for each in told for field in (*_NAMES, "path", "command"))
        return Thing(
            line.id, "event", str(next(filter(None, words), line.type)), line.timestamp, line
        )
    named = (getattr(line, field, None) for field in (*_NAMES, "task_id", "id"))
    name = next(each for each in named if each and isinstance(each, str))
    if isinstance(line, NotedRecord):
        return Thing(line.id, line.kind, name, line.at, line)
    kind = str(getattr(line, "kind", None) or getattr(line, "type", None) or "record")
    return Thing(line.id, kind, name, getattr(line, "timestamp", None), line)


def find(services: Services, key: str, thread_id: str | None = None) -> Thing | None:
    """Name what has an id, unless it is gone. With `thread_id`, no other thread's "1" is taken."""
    named = services.ids.resolve(key, thread_id or None)
    line, chunks = named.line, named.chunks
    is_elsewhere = named.namesakes or (isinstance(line, Message) and line.thread_id != thread_id)
    if thread_id and is_elsewhere and named.id == key and not is_unique(key):
        return None
    if named.namesakes:
        return Thing(key, "message", key)
    key = named.id
    if declared := services.kinds.declared_line(key):
        return thing_of(declared[1], declared[0].kind.name)
    if line:
        tasks = services.kinds["task"].all() if getattr(line, "task_id", None) else []
        return thing_of(next((task for task in tasks if task.id == key), line))
    if quote := services.profile.said().by_id.get(key):
        # An old prompt cites a quote that the model has since put into its own words.
        return find(services, quote.sources[0], quote.thread_id)
    if chunks and chunks[0].kind != "note":
        return Thing(key, chunks[0].kind, chunks[0].title or chunks[0].text)
    path = file_and_page(key)[0]
    return Thing(key, "note", note_name(path)) if "." in path.rpartition("/")[2] else None


def things_of_kind(services: Services, name: str) -> list[Any]:
    """The stored lines of a kind, also those that no longer hold. The latest is first."""
    if name == "fact":
        return services.facts.all(include_superseded=True)
    if folder := services.kinds.folders().get(name):
        lines = sorted(folder.log.all(), key=lambda line: getattr(line, "happens_at", 0) or line.at)
        return lines[::-1]
    return services.kinds[name].all(include_superseded=True)[::-1]


def linked_ids(line: Any, field: str) -> Sequence[str]:
    value = getattr(line, field, None) or ()
    return [value] if isinstance(value, str) else value


def referring(services: Services, keys: Collection[str]) -> dict[str, list[Thing]]:
    """The records, debates and reviews that name each key: an id, a path, or a `message_key`."""
    found: dict[str, list[Thing]] = defaultdict(list)
    logs: list[tuple[str, RecordLog[Any]]] = [
        *((kind, folder.log) for kind, folder in services.kinds.folders().items()),
        ("", services.records.questions.log),
        ("", services.profile.log),
        ("", services.debates.memos.log),
    ]
    for kind, log in logs:
        for key, ids in _index(log).ids_by_key(keys).items():
            found[key] += (thing_of(line, kind) for line in (log.many(ids) if ids else ()))
    return found


def drawn_from(services: Services, messages: Sequence[Message]) -> dict[str, list[Thing]]:
    """What rests on each of one thread's messages, or cites it."""
    keys = {m.id: [message_key(m.id, m.thread_id), *[m.id] * is_unique(m.id)] for m in messages}
    found = referring(services, [key for each in keys.values() for key in each])
    drawn = {own: {t.id: t for key in each for t in found[key]} for own, each in keys.items()}
    for fact in (entry.fact for entry in services.profile.view().entries if messages):
        if fact.origin == "quote" and fact.thread_id == messages[0].thread_id:
            drawn.get(fact.sources[0], {})[fact.id] = thing_of(fact)
    return {own: list(things.values()) for own, things in drawn.items()}


def message_key(message_id: str, thread_id: str) -> str:
    return with_thread(message_id, _path_of(thread_id))


_path_of = lru_cache(maxsize=4096)(thread_path)


@lru_cache(maxsize=64)
def _index(log: RecordLog[Any]) -> Lookup[Any]:
    return Lookup(log, _references)


def _references(line: Any) -> Iterator[str]:
    if isinstance(line, Memo):
        if held := line.review or line.debate:
            yield from filter(None, [held["decision_id"]])
            yield from (file_and_page(item["id"])[0] for item in held["evidence"])
        return
    for field in LINK_FIELDS:
        yield from linked_ids(line, field)
    if getattr(line, "from_note", None) and line.vault_path:
        yield line.vault_path
    told = (line, *(getattr(line, "amendments", None) or ()))
    places = [(said.thread_id, key) for said in told for key in said.sources]
    for thread_id, key in (*places, *(getattr(line, "also_in", None) or ())):
        yield message_key(key, thread_id) if thread_id else key
