"""Makes each record searchable, together with whatever the user added to its note."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from brain_graph.kinds import plugin
from brain_graph.kinds.commitments.lines import remark_on
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.noted import NotedRecord
from brain_graph.kinds.people.pages import PAGE
from brain_graph.search.documents import Document, FileSource, LogSource, Source
from brain_graph.search.note_source import NoteReader
from brain_graph.vault import layout
from brain_graph.vault.notes import generated, markdown
from brain_graph.vault.notes.edits import checkboxes
from brain_graph.vault.notes.parsing import (
    RECORD_ID_PROPERTY,
    as_typed,
    parse_note,
    without_links,
)

_OUR_PROPERTIES = frozenset(
    f"{RECORD_ID_PROPERTY} type title date participants meeting status confidence supersedes"
    " superseded_by name aliases role company relationship merged_into due_date assigned_to"
    " email phone".split()
)
_OUR_HEADINGS = (
    "Notes|Decisions?|Action Items|Participants|Context|Reasoning|Alternatives Considered"
    "|Expected Outcome|Outcomes|Reviews"
    "|내용|메모|결정|결정 사항|할 일|배경|근거|검토한 대안|기대 결과|결과|검토"
)
# Our headings, and the lines that show a commitment, an outcome or a link that we made.
_OUR_LINE = re.compile(
    rf"## (?:{_OUR_HEADINGS})|- \[.\] .* \^com-\w+.*|- \d{{4}}-\d\d-\d\d \(\w+\): .*"
    r"|- \[\[(?:_brain/|\d{4}-\d\d-\d\d-)[^\]]*\]\]|- \(forgotten\)"
)


def documents_of(log_path: str, record: NotedRecord) -> list[Document]:
    return record.documents(log_path)


def record_sources(records: LinkedRecords) -> list[Source]:
    return [
        LogSource(
            {folder.log.path, folder.log.from_notes.path}.__contains__, folder.model, documents_of
        )
        for folder in records.folders
    ]


def note_source(
    records: LinkedRecords, read_note: NoteReader, owns: Callable[[str], bool]
) -> FileSource:
    """Read notes for search. A record's own note gives only what the record does not hold."""

    def read(path: str, text: str) -> list[Document]:
        may_be_ours = layout.is_under(path, layout.CEO) or RECORD_ID_PROPERTY in text
        record = records.shown_in(path) if may_be_ours or "\ntype: " in text else None
        if record is None:
            return read_note(path, text)
        added = users_additions(records, record, text, comments=False)
        return [replace(document, text=added) for document in record.documents(path) if added]

    return FileSource(owns, read)


def users_additions(
    records: LinkedRecords, record: NotedRecord, note_text: str, *, comments: bool = True
) -> str:
    """The properties and lines of a record's note that the record does not hold."""
    own = record.documents("")
    known = "\n".join(f"{doc.title}\n{doc.text}\n{' '.join(doc.people)}" for doc in own)
    known += "\n" + markdown.prose(known)
    known += "\n" + "\n".join(markdown.inline(line) for line in known.splitlines())
    known = as_typed(known)
    whole_lines = set(map(_words, known.splitlines()))
    note = parse_note(note_text)

    def is_ours(line: str) -> bool:
        is_known = (words := _words(line)) in whole_lines or words in known
        return is_known or bool(_OUR_LINE.fullmatch(line)) or plugin.wrote_line(note, line)

    added = generated.users_part(
        note_text, _OUR_PROPERTIES, our_region=PAGE, is_our_line=is_ours, comments=comments
    )
    return "\n".join(filter(None, [added, *_remarks(records, note_text)]))


def _remarks(records: LinkedRecords, note_text: str) -> Iterator[str]:
    for box in checkboxes(note_text) if "^com-" in note_text else ():
        named = re.search(r"\^(com-\w+)", box.text)
        owed = records.commitments.folder.log.get(named[1] if named else box.block_id or "")
        if owed and (remark := remark_on(box, owed)):
            yield remark


def _words(line: str) -> str:
    return without_links(line).lstrip("-# ").strip()
