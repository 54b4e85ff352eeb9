"""What an agent notes down while it works, kept for each thread."""

from collections.abc import Sequence
from datetime import UTC
from functools import lru_cache
from typing import Literal

from brain_graph.core import Core, Feature, Log
from brain_graph.errors import BrainError, UnreadableFileError
from brain_graph.kinds import plugin
from brain_graph.kinds.decisions.decisions import Decisions, title_for
from brain_graph.kinds.linked.models import Decision
from brain_graph.language.dates.clock import Timestamp
from brain_graph.language.fields import choose
from brain_graph.language.sentences import clip
from brain_graph.limits import require_text
from brain_graph.search.documents import Document, FileSource, LogSource
from brain_graph.vault import layout
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.projection import Lookup
from brain_graph.vault.record_log import LogLine, RecordLog, new_id, tombstone
from brain_graph.vault.speakers import attributed
from brain_graph.vault.transaction import Transaction

DEFAULT_THREAD = "default"
ENTRIES = f"{layout.WORKING}/entries.jsonl"

EntryType = Literal["working", "scratch", "decision"]

_CONTEXT_PREFIX = "CONTEXT:"


class Entry(LogLine):
    timestamp: Timestamp
    # Only the plugin's entries are of the type "decision": ours become decision records.
    type: EntryType
    content: str
    thread_id: str = DEFAULT_THREAD
    reasoning: str | None = None

    @property
    def context_summary(self) -> str | None:
        """What the entry sets as its thread's summary, if it sets one."""
        if self.content[: len(_CONTEXT_PREFIX)].upper() != _CONTEXT_PREFIX:
            return None
        return self.content[len(_CONTEXT_PREFIX) :].strip()


class WorkingMemory:
    def __init__(self, core: Core, decisions: Decisions) -> None:
        self.log = RecordLog(core.vault, ENTRIES, Entry)
        self._core = core
        self._decisions = decisions
        self._by_thread = Lookup(self.log, lambda entry: [entry.thread_id])
        self._by_day = Lookup(self.log, lambda entry: [str(core.clock.day_of(entry.timestamp))])
        self._read_inherited = lru_cache(maxsize=1)(
            lambda _: read_plugin_entries(core.vault.read_text(plugin.SESSION))
        )
        core.features.register(
            Feature(
                logs=[Log(ENTRIES, Entry)],
                sources=[
                    LogSource(ENTRIES.__eq__, Entry, _documents),
                    FileSource(plugin.SESSION.__eq__, _plugin_documents),
                ],
                find=self.find,
                erase=self._erase,
            )
        )

    def write(
        self,
        entry_type: str,
        content: str,
        *,
        reasoning: str | None = None,
        confidence: str = "medium",
        thread_id: str | None = None,
    ) -> Entry | Decision:
        """Note something down. A decision becomes a full decision record."""
        kind: EntryType = choose(entry_type, EntryType, "type")
        content = require_text(content, "content")
        speaker = self._core.speakers.current()
        if kind == "decision":
            return self._decisions.log(
                title_for(content),
                content,
                reasoning or "",
                participants=[speaker] if speaker else (),
                confidence=confidence,
                thread_id=thread_id,
            ).record
        now = self._core.clock.now()
        entry = Entry(
            id=new_id(now),
            timestamp=now,
            type=kind,
            content=_with_speaker(content, speaker),
            reasoning=reasoning or None,
            thread_id=thread_id or DEFAULT_THREAD,
        )
        data = {
            "record_id": entry.id,
            "kind": entry.type,
            "content_snippet": clip(entry.content, 200),
        }
        with self._core.vault.transaction():
            self.log.put(entry)
            self._core.events.record(
                "memory.written",
                data,
                source="cortex",
                priority=40,
                at=now,
                thread_id=entry.thread_id,
            )
        return entry

    def entries(self, thread_id: str | None) -> list[Entry]:
        """Oldest first. The plugin's entries belong to the default thread."""
        thread_id = thread_id or DEFAULT_THREAD
        inherited = self._inherited() if thread_id == DEFAULT_THREAD else []
        return inherited + self._by_thread.find(thread_id)

    def latest_context(self, thread_id: str | None) -> Entry | None:
        """The entry that set this thread's summary; for a thread without one, any thread's."""
        own, everyones = self.entries(thread_id), self.all()
        return next((entry for entry in reversed(everyones + own) if entry.context_summary), None)

    def find(self, entry_id: str) -> Entry | None:
        inherited = (entry for entry in self._inherited() if entry.id == entry_id)
        return self.log.get(entry_id) or next(inherited, None)

    def all(self) -> list[Entry]:
        """List the entries of every thread, oldest first."""
        return self._inherited() + self.log.all()

    def on_days(self, days: Sequence[str]) -> list[Entry]:
        """List the entries that were written on these ISO days."""
        day_of = self._core.clock.day_of
        inherited = [entry for entry in self._inherited() if str(day_of(entry.timestamp)) in days]
        return self._by_day.find(*days) + inherited

    def path_of(self, entry: Entry) -> str:
        """Return the path of the file that holds an entry."""
        return ENTRIES if self.log.get(entry.id) else plugin.SESSION

    def _inherited(self) -> list[Entry]:
        """The entries that opencode-plugin-brain left, in our shape."""
        vault = self._core.vault
        try:
            is_there = vault.exists(plugin.SESSION)
            return self._read_inherited(vault.version(plugin.SESSION)) if is_there else []
        except BrainError as error:
            vault.warn(str(error))
            return []

    def _erase(self, erasure: Erasure, transaction: Transaction) -> None:
        """Our own entries go by their ids, and the plugin's are in a file of its own."""
        if erasure.is_whole_thread:
            erasure.ids |= {entry.id for entry in self.entries(erasure.thread_id)}
        if found := [entry for entry in self._inherited() if entry.id in erasure.ids]:
            erasure.texts += filter(None, (t for e in found for t in (e.content, e.reasoning)))
            erasure.days |= {entry.timestamp.astimezone(UTC).date() for entry in found}
            session = self._core.vault.read_json(plugin.SESSION)
            transaction.write_json(plugin.SESSION, plugin.session_without(session, erasure.ids))
            transaction.append(ENTRIES, [tombstone(ENTRIES, entry.id) for entry in found])


def read_plugin_entries(text: str) -> list[Entry]:
    try:
        return [Entry.model_validate(row) for row in plugin.session_rows(text)]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UnreadableFileError(
            f"{plugin.SESSION}: is not the plugin's list of entries"
        ) from error


def _with_speaker(content: str, speaker: str | None) -> str:
    """The name goes into the text, so that it is wherever the note is quoted."""
    if speaker and content.upper().startswith(_CONTEXT_PREFIX):
        return f"{_CONTEXT_PREFIX} {attributed([speaker], content[len(_CONTEXT_PREFIX) :].strip())}"
    return attributed([speaker], content)


def _documents(path: str, entry: Entry) -> list[Document]:
    text = "\n".join(filter(None, (entry.content, entry.reasoning)))
    return [Document(entry.id, "memory", path, text, entry.timestamp, group=entry.id)]


def _plugin_documents(path: str, text: str) -> list[Document]:
    return [document for entry in read_plugin_entries(text) for document in _documents(path, entry)]
