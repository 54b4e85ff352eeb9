"""Finds the chat files and transcripts in a file, a folder or a zip, and streams their JSON."""

import codecs
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal
from zipfile import BadZipFile, ZipFile

import ijson

from brain_graph.errors import RefusedError, UnreadableFileError
from brain_graph.limits import MAX_EXPORT_BYTES
from brain_graph.sources.imports.claude import conversation_zips

TRANSCRIPTS = (".vtt", ".srt")
PAGES = (".html", ".htm")
# zipfile raises RuntimeError for a password, and for a compression that it does not know.
READ_ERRORS = (UnreadableFileError, OSError, EOFError, BadZipFile, zlib.error, RuntimeError)

_CHAT_FILE = re.compile(r"conversations?\b", re.IGNORECASE)
_CHAT_KEY = re.compile(r'"(?:mapping|current_node|chat_messages)"\s*:')
_WORKSPACE_KEY = re.compile(r'"conversation_turns"\s*:')
_MANIFEST_KEY = re.compile(r'"data_files"\s*:\s*\[\s*\{[^\]]*"(?:export_url|category)"')
_GEMINI = re.compile(
    r'"header"\s*:\s*"[^"]*(?:Gemini|Bard)|class="?header-cell[^>]*>\s*<p[^>]*>[^<]*(?:Gemini|Bard)'
)
# macOS's shadow files, hidden folders, and the files that the user once attached to a chat.
_PASSED_OVER = re.compile(r"(?:^|/)(?:__MACOSX/|\.|file[-_][0-9A-Za-z]{16})")
_HEAD_BYTES = 64 * 1024
# Takeout's pages begin with a long style sheet.
_PAGE_HEAD_BYTES = 1024 * 1024
_ZIP_DEPTH = 2
_ESCAPE = re.compile(rb"(?i)(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w")

# "activity" is Gemini's part of Google Takeout, and "manifest" Claude.ai's list of downloads.
Form = Literal["chats", "activity", "manifest", "transcript"]


@dataclass(frozen=True)
class Source:
    """One file. `name` is its path, which goes on inside a zip."""

    name: PurePosixPath
    size: int
    saved_at: datetime
    open: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    def head(self) -> str:
        with self.open() as stream:
            data = stream.read(_PAGE_HEAD_BYTES if self.suffix in PAGES else _HEAD_BYTES)
        return data.decode(json.detect_encoding(data), errors="replace")

    @cached_property
    def form(self) -> Form | None:
        """What it holds, by its name and its first bytes."""
        if self.suffix in TRANSCRIPTS:
            return "transcript"
        if self.suffix == ".txt":
            is_named = self.name.name.startswith("conversation")
            return "chats" if is_named and _WORKSPACE_KEY.search(self.head()) else None
        if self.suffix not in (".json", *PAGES):
            return None
        head = self.head()
        if self.suffix in PAGES:
            return "activity" if _GEMINI.search(head) else None
        if _CHAT_FILE.match(self.name.name) or _CHAT_KEY.search(head):
            return "chats"
        if _GEMINI.search(head):
            return "activity"
        if _MANIFEST_KEY.search(head):
            return "manifest"
        return "chats" if _WORKSPACE_KEY.search(head) else None

    def pieces(self, on_bytes: Callable[[int], None]) -> Iterator[str]:
        """Its text, a part at a time."""
        with self.open() as stream:
            encoding = json.detect_encoding(stream.read(4))
            stream.seek(0)
            text = io.TextIOWrapper(stream, encoding, errors="replace")
            while piece := text.read(_PAGE_HEAD_BYTES):
                on_bytes(stream.tell())
                yield piece


@dataclass(frozen=True)
class _WholeCharacters:
    """Reads bytes with each half of a cut emoji replaced, since the parser would stop at it."""

    source: Callable[[int], bytes]

    def read(self, size: int) -> bytes:
        data = bytearray(self.source(size))
        while b"\\" in data[-12:] and (more := self.source(1024)):
            data += more
        return _ESCAPE.sub(lambda found: found[1] or b"\\ufffd", bytes(data))


def on_disk(file: Path) -> Source:
    stat = file.stat()
    saved_at = datetime.fromtimestamp(stat.st_mtime, UTC)
    return Source(PurePosixPath(file.as_posix()), stat.st_size, saved_at, lambda: file.open("rb"))


def is_history(path: Path) -> bool:
    """Whether this may be a chat export or a transcript, and not some other file to import."""
    if path.is_dir() or path.suffix.lower() in (".zip", *TRANSCRIPTS, *PAGES):
        return True
    source = on_disk(path)
    return bool(source.form or _CHAT_KEY.search(head := source.head()) or head.lstrip()[:1] == "[")


def find_sources(path: Path, stack: ExitStack, problems: list[str]) -> list[Source]:
    """List the files to import. Zips stay open until `stack` closes, and are not unpacked."""
    if path.is_dir():
        files = sorted(filter(Path.is_file, path.rglob("*")))
        given = [
            on_disk(f) for f in files if not _PASSED_OVER.search(f.relative_to(path).as_posix())
        ]
    else:
        given = [on_disk(path)]
        if given[0].suffix not in (".zip", *PAGES) and not given[0].form:
            return _within_limit(given, path)
        if given[0].form == "manifest":
            beside = (path.with_name(name) for name in _listed_in(given[0]))
            given += map(on_disk, filter(Path.is_file, beside))
    found = list(_readable(given, stack, problems, _ZIP_DEPTH))
    # What the user once attached to a prompt lies beside Takeout's list.
    taken_out = {s.name.parent for s in found if s.form == "activity"}
    taken_out = {folder for folder in taken_out if re.search("Gemini|Bard", folder.name)}
    found = [s for s in found if s.form == "activity" or s.name.parent not in taken_out]
    sources = [source for source in found if source.form != "manifest"]
    for manifest in (source for source in found if source.form == "manifest"):
        problems += _missing_downloads(manifest, sources)
    return _within_limit(sources, path)


def _listed_in(manifest: Source) -> list[str]:
    try:
        listed = next(read_json_items(manifest, lambda _: None))
    except UnreadableFileError:
        listed = {}  # The usual name still tells the user what to fetch.
    return conversation_zips(listed if isinstance(listed, dict) else {})


def _missing_downloads(manifest: Source, sources: list[Source]) -> list[str]:
    """Name the zips that a manifest lists and that are missing, without their secret links."""
    listed, chats = _listed_in(manifest), [s for s in sources if s.form == "chats"]
    present = {part.removesuffix(".zip") for source in chats for part in source.name.parts}
    missing = [name for name in listed if name.removesuffix(".zip") not in present]
    # Unpacked, the only part may lie anywhere.
    is_unpacked = len(listed) == 1 and any(s.name.name == "conversations.json" for s in chats)
    if not missing or is_unpacked:
        return []
    return [
        f"{manifest.name} only lists the downloads of a Claude.ai export. Get"
        f" {' and '.join(missing)} from the export_url that it gives, and import that"
    ]


def read_json_items(source: Source, on_bytes: Callable[[int], None]) -> Iterator[Any]:
    """Each item of the file's list, or its one object. `on_bytes` is told how far it has got."""
    start = source.head().lstrip()[:100]
    prefix = "item" if start.startswith("[") else ""
    if re.match(r'\{\s*"conversations"\s*:', start):
        prefix = "conversations.item"
    with source.open() as stream:
        encoding = json.detect_encoding(stream.read(4))
        stream.seek(0)
        as_utf8 = codecs.EncodedFile(stream, "utf-8", encoding, errors="replace")
        count = 0
        try:
            for item in ijson.items(_WholeCharacters(as_utf8.read), prefix, multiple_values=True):
                count += 1
                on_bytes(stream.tell())
                yield item
        except (ijson.JSONError, ValueError) as error:
            where = f" after conversation {count}" if count else ""
            raise UnreadableFileError(f"it is cut short or is not valid JSON{where}") from error


def _readable(
    sources: list[Source], stack: ExitStack, problems: list[str], depth: int
) -> Iterator[Source]:
    for source in sources:
        try:
            if source.suffix == ".zip" and depth:
                yield from _readable(_members(source, stack), stack, problems, depth - 1)
            elif source.form:
                yield source
        except READ_ERRORS as error:
            problems.append(f"{source.name}: cannot be read: {error}")


def _members(source: Source, stack: ExitStack) -> list[Source]:
    archive = stack.enter_context(ZipFile(stack.enter_context(source.open())))
    members = [
        Source(
            source.name / member.filename.lstrip("/"),
            member.file_size,
            source.saved_at,
            partial(archive.open, member),
        )
        for member in archive.infolist()
        if not _PASSED_OVER.search(member.filename.removeprefix("./"))
    ]
    return _within_limit(members, source.name)


def _within_limit(sources: list[Source], whole: object) -> list[Source]:
    if sum(source.size for source in sources) > MAX_EXPORT_BYTES:
        raise RefusedError(
            f"{whole} is over the limit of 2 GB unpacked; import its conversation files one by one"
        )
    return sources
