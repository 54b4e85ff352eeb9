"""Summaries and facts, as documents for the search index."""

from pathlib import PurePosixPath

from brain_graph.consolidation.facts import FACTS, FACTS_BLOCK, FACTS_NOTE, Fact
from brain_graph.consolidation.files import EARLIER
from brain_graph.consolidation.markdown import searchable
from brain_graph.consolidation.periods import Period
from brain_graph.dates.clock import Clock
from brain_graph.search.documents import Document
from brain_graph.search.note_source import NoteReader
from brain_graph.search.sources import FileSource, LogSource, Source
from brain_graph.vault import layout
from brain_graph.vault.note_edits import set_block
from brain_graph.vault.vault import Vault


def search_sources(vault: Vault, clock: Clock) -> list[Source]:
    def read_summary(path: str, text: str) -> list[Document]:
        period = _period_of_note(path)
        if not period or not (content := searchable(text)):
            return []
        title = f"{period.type} summary {period.key}"
        return [
            Document(path, "summary", path, content, clock.start_of(period.last), title, group=path)
        ]

    def read_notes_on_facts(path: str, text: str) -> list[Document]:
        own = set_block(text, FACTS_BLOCK, "")
        has_notes = any(line and not line.startswith(("# ", "<!--")) for line in own.splitlines())
        return NoteReader(vault, clock)(path, own) if has_notes else []

    return [
        FileSource(lambda path: _period_of_note(path) is not None, read_summary),
        FileSource(FACTS_NOTE.__eq__, read_notes_on_facts),
        LogSource(FACTS.__eq__, Fact, _read_fact),
    ]


def _read_fact(path: str, fact: Fact) -> list[Document]:
    return [Document(fact.id, "fact", path, fact.text, fact.at, superseded_by=fact.superseded_by)]


def _period_of_note(path: str) -> Period | None:
    if not path.startswith(layout.BRAIN) or not path.endswith(".md"):
        return None
    if layout.is_under(path, EARLIER):
        return Period.from_key(PurePosixPath(path).stem.partition(" ")[0])
    return Period.from_path(path)
