"""Keeps each thread's working memory: its context, active files, decisions and scratch notes."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from brain_graph.core import Core
from brain_graph.kinds.working import DEFAULT_THREAD, WorkingMemory
from brain_graph.language.dates.clock import timestamp
from brain_graph.llm.model import Model
from brain_graph.llm.runs import about_threads
from brain_graph.vault import layout
from brain_graph.vault.akashic.events import Event, day_path
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.names import keyed_name
from brain_graph.workflows.consolidation import audit, markdown
from brain_graph.workflows.consolidation.activity import (
    Activity,
    ActivityReader,
    Item,
    is_intact,
    item_of,
    items_in,
)
from brain_graph.workflows.consolidation.composing import compose_working
from brain_graph.workflows.consolidation.files import SummaryFiles, note_beside
from brain_graph.workflows.consolidation.narration import Narrator
from brain_graph.workflows.consolidation.report import Outcome
from brain_graph.workflows.consolidation.summarizer import sole_worker
from brain_graph.workflows.consolidation.summary import Summary

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

SUFFIX = ".working_memory.json"

_DAYS_KEPT = 7


def snapshot_path(thread_id: str) -> str:
    return f"{layout.WORKING}/{keyed_name(thread_id)}{SUFFIX}"


class Snapshots:
    """Reads and writes the working memory of threads."""

    def __init__(
        self,
        core: Core,
        model: Model,
        working: WorkingMemory,
        reader: ActivityReader,
        files: SummaryFiles,
    ) -> None:
        self._core = core
        self._model = model
        self._working = working
        self._reader = reader
        self._files = files

    def read(self, thread_id: str | None) -> str | None:
        """Return a thread's note. While that is missing or behind, quote the thread instead."""
        thread_id = thread_id or DEFAULT_THREAD
        vault, path = self._core.vault, snapshot_path(thread_id)
        days, stored = self._activity(thread_id), self._files.summary_at(path)
        if days and not (stored and audit.matches(stored, days)):
            summary = compose_working(thread_id, days, Narrator(), self._core.settings.language)
            return markdown.render_working(summary)
        return vault.read_text(note_beside(path)) if vault.exists(note_beside(path)) else None

    def update(self, thread_id: str | None, config: "RunnableConfig | None") -> list[Outcome]:
        """Have the model write a thread's, or those of today and the last active day."""
        threads = [thread_id] if thread_id else self._recent_threads()
        return [self._update(thread, config) for thread in threads]

    def keep_fresh(self, thread_id: str, compacted_to: Collection[str] | None = None) -> None:
        """Rebuild a thread's snapshot, without the model, once enough is new. Every turn calls it.

        `compacted_to` holds the ids of the messages that a shortened prompt still has.
        """
        settings, now = self._core.settings.consolidation, self._core.clock.now()
        stored = self._files.fields(snapshot_path(thread_id)) or {}
        known = set(stored.get("source_event_ids") or ())
        logs = (self._core.events.in_file(day_path(now - timedelta(days))) for days in (1, 0))
        new = [e for log in logs for e in log if e.id not in known and self._is_news(e, thread_id)]
        if not new:
            return
        messages = [message for event in new for message in event.data.get("message_ids", ())]
        count = len(messages) + sum("message_ids" not in event.data for event in new)
        since = datetime.fromisoformat(stored["updated_at"]) if known else new[0].timestamp
        if (
            count >= settings.micro_events
            or now - since >= timedelta(minutes=settings.micro_interval_minutes)
            or (compacted_to is not None and not set(messages) <= set(compacted_to))
        ):
            self.rebuild(thread_id)

    def rebuild(self, thread_id: str) -> Outcome:
        """Write the snapshot again without the model, or remove it if nothing is left to tell."""
        with self._core.vault.transaction():
            if not (days := self._activity(thread_id)):
                self._files.remove(snapshot_path(thread_id))
                return Outcome()
            summary = compose_working(thread_id, days, Narrator(), self._core.settings.language)
            return self._save(summary.model_copy(update={"awaits_model": self._model.is_set}), days)

    def outdated(self, erasure: Erasure) -> list[str]:
        """List the threads whose snapshot drew on what is erased, and is now out of date."""
        paths = set(self._core.vault.holding(layout.WORKING, erasure.citations(), SUFFIX))
        paths |= {snapshot_path(erasure.thread_id)} if erasure.thread_id else set()
        stored = filter(None, map(self._files.summary_at, sorted(paths)))
        return [s.period for s in stored if audit.outlives_a_source(s, self._activity(s.period))]

    def _update(self, thread_id: str, config: "RunnableConfig | None") -> Outcome:
        with sole_worker(self._core.vault, thread_id):
            if not (days := self._activity(thread_id)):
                return Outcome()
            stored = self._files.summary_at(snapshot_path(thread_id))
            is_current = stored and audit.matches(stored, days)
            if stored and is_current and not (stored.awaits_model and self._model.is_set):
                return self._save(stored, days)
            narrator = Narrator(self._model, about_threads(config, [thread_id]))
            summary = compose_working(thread_id, days, narrator, self._core.settings.language)
            with self._core.vault.transaction():
                unchanged = is_intact(days, self._activity(thread_id))
                outcome = self._save(summary, days) if unchanged else self.rebuild(thread_id)
            return outcome | Outcome(usage=summary.usage)

    def _save(self, summary: Summary, days: Sequence[Activity]) -> Outcome:
        items = items_in(days)
        fields = {
            "session_id": summary.period,
            "started_at": timestamp(items[0].at),
            "updated_at": timestamp(items[-1].at),
            "context_summary": " ".join(summary.texts("context") or summary.texts("highlight")),
            "active_files": summary.texts("file"),
            "decisions": [
                {"decision": line.text, "reasoning": line.detail, "sources": list(line.sources)}
                for line in summary.section("decision")
            ],
            "scratch": "\n---\n".join(summary.texts("note")),
            **summary.model_dump(mode="json"),
        }
        path, note = snapshot_path(summary.period), markdown.render_working(summary)
        has_changed = self._files.save_pair(path, fields, note, summary.language)
        return Outcome(written=[note_beside(path)] if has_changed else [])

    def _activity(self, thread_id: str) -> list[Activity]:
        """Read the thread's part of its last few days, with the files that changed on them."""
        clock = self._core.clock
        stored = self._files.summary_at(snapshot_path(thread_id))
        dates = {
            clock.today(),
            *(clock.day_of(message.at) for message in self._core.conversations.thread(thread_id)),
            *(clock.day_of(entry.timestamp) for entry in self._working.entries(thread_id)),
            *(line.day for line in (stored.lines if stored else ())),
        }
        days: list[Activity] = []
        for date in sorted(dates, reverse=True):
            day = self._reader.day(date, thread_id)
            items = [i for i in day.items if _concerns(i, thread_id)] if day else []
            if day and any(_thread_of(item) == thread_id for item in items):
                cited = {source for item in items for source in item.sources}
                days.insert(
                    0, Activity(date, [e for e in day.events if e.id in cited], items, day.gaps)
                )
            if len(days) == _DAYS_KEPT:
                break
        return days

    def _is_news(self, event: Event, thread_id: str) -> bool:
        is_own = (event.session_id or DEFAULT_THREAD) == thread_id
        is_today = self._core.clock.day_of(event.timestamp) == self._core.clock.today()
        return (
            (is_own or event.type.startswith("file."))
            and (is_today or event.session_id is not None)
            and item_of(event, self._core) is not None
        )

    def _recent_threads(self) -> list[str]:
        today = self._core.clock.today()
        days = filter(None, (self._reader.last_active(today), self._reader.day(today)))
        return list(dict.fromkeys(_thread_of(item) for item in items_in(days)))


def _thread_of(item: Item) -> str:
    return item.thread or DEFAULT_THREAD


def _concerns(item: Item, thread_id: str) -> bool:
    """A file that changed on disk concerns every thread; one that a tool changed, its own."""
    return (item.kind == "file" and not item.thread) or _thread_of(item) == thread_id
