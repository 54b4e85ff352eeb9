"""Makes findings, notes, dialogues and handoffs searchable. Decisions are records already."""

from brain_graph.core import Core
from brain_graph.search.documents import Document
from brain_graph.search.note_source import NoteReader
from brain_graph.search.sources import FileSource, LogSource, Source
from brain_graph.working.tasks.logs import is_log
from brain_graph.working.tasks.models import Line
from brain_graph.working.tasks.notes import is_note, note_path, users_part
from brain_graph.working.tasks.wording import short


def task_sources(core: Core) -> list[Source]:
    read_note = NoteReader(core.vault, core.clock)

    def additions(path: str, text: str) -> list[Document]:
        return read_note(path, added) if (added := users_part(text)) else []

    return [LogSource(is_log, Line, _documents), FileSource(is_note, additions)]


def _documents(_: str, line: Line) -> list[Document]:
    texts = {
        "finding": line.finding,
        "task_note": line.note,
        "dialogue": line.dialogue.text if line.dialogue else None,
        "handoff": line.handoff.text if line.handoff else None,
    }
    title = short(line.task_id)
    if line.handoff:
        title += f" ({line.handoff.from_agent} → {line.handoff.to_agent})"
    return [
        Document(line.id, kind, note_path(line.task_id), text, line.timestamp, title, group=line.id)
        for kind, text in texts.items()
        if text
    ]
