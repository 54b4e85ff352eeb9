"""The user's notes and other watched files, as documents."""

import re
from datetime import UTC, datetime
from pathlib import PurePosixPath

from brain_graph.dates.clock import Clock
from brain_graph.dates.parse import parse_written_date
from brain_graph.search.documents import Document
from brain_graph.vault.notes import RECORD_ID_PROPERTY, Note, link_targets, parse_note
from brain_graph.vault.vault import Vault

_NOT_SHOWN = {"title", "cssclasses", "cssclass", RECORD_ID_PROPERTY}
_DATE_IN_NAME = re.compile(r"\d{4}[-._]\d\d[-._]\d\d")
_COMMENT = re.compile(r"<!--[^<>]{0,2000}-->")
_MAX_UNSPACED_CHARS = 2_000
_BLOB = re.compile(rf"(?<![!-~])[!-~]{{{_MAX_UNSPACED_CHARS},}}")


class NoteReader:
    def __init__(self, vault: Vault, clock: Clock) -> None:
        self._vault = vault
        self._clock = clock

    def __call__(self, path: str, text: str) -> list[Document]:
        file = PurePosixPath(path)
        is_markdown = file.suffix.lower() in (".md", ".markdown")
        note = parse_note(text) if is_markdown else Note({}, text)
        name = file.stem if is_markdown else file.name
        title = note.first("title")
        record_id = note.first(RECORD_ID_PROPERTY)
        searchable, has_data = _searchable_text(path, note)
        document = Document(
            id=record_id or path,
            kind=(note.first("type") if record_id else None) or "note",
            path=path,
            text=searchable,
            at=self._date(path, note),
            title=title or name,
            titled_by_file=not title,
            group=path,
            aliases=(*note.aliases, *([name] if title else [])),
            tags=tuple(note.tags),
            links=tuple(link_targets(text.removesuffix(note.body))),
            problem=f"{path}: its drawing or embedded data is not indexed" if has_data else "",
        )
        return [document]

    def _date(self, path: str, note: Note) -> datetime:
        """When the note says that it happened; failing that, when it was last saved."""
        spelled = [note.first("date"), note.first("created"), *_DATE_IN_NAME.findall(path)[-1:]]
        if day := next(filter(None, map(parse_written_date, filter(None, spelled))), None):
            return self._clock.start_of(day)
        saved = datetime.fromtimestamp(self._vault.paths.locate(path).stat().st_mtime, UTC)
        return min(saved, self._clock.now())


def _searchable_text(path: str, note: Note) -> tuple[str, bool]:
    """Properties as plain lines, then the body; and whether data that is no text was left out."""
    lines = [
        f"{key}: {', '.join(values)}"
        for key, values in note.properties.items()
        if values and key not in _NOT_SHOWN
    ]
    is_drawing = "excalidraw-plugin" in note.properties or path.endswith(".excalidraw.md")
    body = note.body.partition("```")[0] if is_drawing else note.body
    text, blobs = _BLOB.subn("…", "\n".join([*lines, "", _COMMENT.sub("", body)]))
    return text.strip(), is_drawing or blobs > 0
