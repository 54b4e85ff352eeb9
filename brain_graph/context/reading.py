"""Opens one thing in full: the soul, a summary, a file, or whatever an id names."""

import json
import re
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from brain_graph.context.answers.about import Abouts
from brain_graph.core import Core
from brain_graph.errors import InvalidInputError, NotFoundError, RefusedError
from brain_graph.kinds.facts.facts import FACTS_NOTE
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.ids import Ids
from brain_graph.kinds.working import WorkingMemory
from brain_graph.language.fields import choose
from brain_graph.vault import layout
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.notes.parsing import as_markdown, without_comments
from brain_graph.vault.paths import as_any_system_reads, clean_path, file_and_page, is_paged
from brain_graph.vault.rewriting import needles
from brain_graph.workflows.consolidation.consolidator import Consolidator

ContentType = Literal[
    "soul", "profile", "working", "daily", "weekly", "monthly", "file", "id", "about"
]

_RAW = "{path} is the memory's raw data, and is not shown. Search, or open what is in it by its id"
_SUMMARY_FOLDERS = (layout.DAILY, layout.WEEKLY, layout.MONTHLY)
# `brain export` may have been run in the vault, and its file holds every log.
_EXPORT = re.compile(r'\s*\{\s*"type":\s*"brain-graph-export"')


@dataclass(frozen=True)
class Content:
    text: str
    path: str | None = None
    # The record, event or message that `text` shows, if it shows one.
    record: BaseModel | None = None
    # The messages that `text` shows, if it is a conversation's log.
    messages: tuple[Message, ...] = ()


def record_content(record: BaseModel, without: set[str] | None = None) -> Content:
    fields = record.model_dump(mode="json", exclude_none=True, exclude=without)
    text = json.dumps(fields, ensure_ascii=False, indent=1)
    return Content(text, fields.get("vault_path"), record)


class Reader:
    def __init__(
        self,
        core: Core,
        working: WorkingMemory,
        consolidator: Consolidator,
        profile: Profile,
        about: Abouts,
        ids: Ids,
    ) -> None:
        self._core = core
        self._working = working
        self._profile = profile
        self._about = about
        self._ids = ids
        self._consolidator = consolidator

    def __call__(
        self, content_type: str, key: str | None = None, *, thread_id: str | None = None
    ) -> Content:
        kind: ContentType = choose(content_type, ContentType, "type")
        key = (key or "").strip()
        if kind == "soul":
            return self._file(layout.SOUL)
        if kind == "profile":
            return Content(self._profile.text(), FACTS_NOTE)
        if kind == "working":
            return self._working_memory(key or thread_id)
        if kind in ("daily", "weekly", "monthly"):
            return Content(self._consolidator.read(kind, key or None))
        if not key:
            wanted = {"file": "path", "about": "name"}.get(kind, "id")
            raise InvalidInputError(f"type {kind} needs a key: the {wanted}")
        if kind == "about":
            return Content(self._about(key).text)
        return self._file(key) if kind == "file" else self._identified(key, thread_id)

    def _file(self, typed: str) -> Content:
        vault, path = self._core.vault, clean_path(typed)
        file, page = file_and_page(path)
        if is_paged(file) and (vault.exists(file) or vault.version(file)):
            return Content(self._core.search.paged_text(file, page), file)
        spellings = (path, file, f"{path}.md")
        path = next(filter(vault.exists, spellings), path)
        if vault.exists(path):
            if layout.is_under(path, layout.CONVERSATIONS) and path.endswith(".jsonl"):
                return self._conversation(path)
            if any(map(_is_raw, (path, vault.storage.link_target(path) or path))):
                raise RefusedError(_RAW.format(path=path))
        text = as_markdown(path, vault.read_text(path))
        if _EXPORT.match(text):
            raise RefusedError(_RAW.format(path=path))
        is_note = path.lower().endswith((".md", ".canvas"))
        return Content(without_comments(text, html=False) if is_note else text, path)

    def _conversation(self, path: str) -> Content:
        """A thread's messages as they stand, without those that were edited away or withdrawn."""
        said = tuple(m for m in self._core.conversations.log_at(path).all() if not m.discarded)
        text = "".join(f"{json.dumps(m.to_row(), ensure_ascii=False)}\n" for m in said)
        return Content(text, path, messages=said)

    def _working_memory(self, thread_id: str | None) -> Content:
        lines = [
            f"[{entry.id}] {self._core.clock.local(entry.timestamp):%Y-%m-%d %H:%M}"
            f" {entry.type}: {entry.content}"
            for entry in self._working.entries(thread_id)
        ]
        if summary := self._working.latest_context(thread_id):
            lines.insert(0, f"Context: {summary.context_summary}\n")
        if snapshot := self._consolidator.snapshots.read(thread_id):
            lines.append(f"\n{snapshot}")
        return Content("\n".join(lines) or "Nothing has been noted in this thread yet.")

    def _identified(self, key: str, thread_id: str | None) -> Content:
        named = self._ids.resolve(key, thread_id or None).alone()
        key, chunks = named.id, named.chunks
        if isinstance(named.line, Message):
            # What was said around it is often what is wanted, and the path opens that.
            return replace(record_content(named.line), path=thread_path(named.line.thread_id))
        if named.line:
            return record_content(named.line)
        if chunks and chunks[0].kind != "note":
            return Content("\n\n".join(chunk.text for chunk in chunks), chunks[0].path)
        try:
            note = self._file(self._renamed(key))
        except NotFoundError:
            raise NotFoundError(f"Nothing has the id {key!r}") from None
        return replace(note, text=self._core.search.mark_note(note.path or "", note.text))

    def _renamed(self, key: str) -> str:
        """The id of a note or of its passage, under the name that the note has by now."""
        vault, (first, _) = self._core.vault, file_and_page(clean_path(key))
        if any(map(vault.version, (clean_path(key), first, f"{first}.md"))):
            return key
        path, tried = first, set()
        while path not in tried and not vault.version(path):
            tried.add(path)
            logs = vault.holding(layout.EVENTS, needles([path]), ".jsonl")
            events = (event for log in logs for event in self._core.events.in_file(log))
            moves = [str(e.data["path"]) for e in events if e.data.get("old_path") == path]
            path = next(filter(vault.version, moves[::-1]), moves[-1] if moves else path)
        return path + clean_path(key).removeprefix(first)


def _is_raw(path: str) -> bool:
    """Whether it is a file of ours that is no note and no summary.

    Those hold every namespace of the store, deleted and withdrawn rows, and settings with keys.
    """
    path = as_any_system_reads(path)
    is_summary = path.endswith(".json") and path.rpartition("/")[0] in _SUMMARY_FOLDERS
    return layout.is_under(path, layout.BRAIN) and not (path.endswith(".md") or is_summary)
