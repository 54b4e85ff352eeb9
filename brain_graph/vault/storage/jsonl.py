"""JSON Lines that survive a torn line, and can be read on from where a reader stopped."""

import json
import os
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from pydantic_core import from_json

from brain_graph.errors import UnreadableFileError
from brain_graph.language.encodings import decode_verbatim
from brain_graph.limits import whole_characters
from brain_graph.vault.cache.shortage import is_shortage
from brain_graph.vault.storage.protocol import Reading, Row

_TAIL_BYTES = 512


class _Cursor(NamedTuple):
    """How far a log was read, with enough of its identity to notice a rewrite."""

    inode: int
    size: int
    mtime_ns: int
    offset: int
    lines: int
    tail_checksum: int

    def is_current(self, stat: os.stat_result) -> bool:
        return self[:3] == (stat.st_ino, stat.st_size, stat.st_mtime_ns)


def version_of(stat: os.stat_result) -> str:
    return f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}"


def encode_rows(rows: Iterable[Mapping[str, Any]]) -> bytes:
    lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
    return "".join(lines).encode(errors="replace")


def read_rows(path: Path, after: str | None = None) -> Reading:
    """What was appended after a cursor, or the whole file if it was rewritten since."""
    cursor = _Cursor(*json.loads(after)) if after and after.startswith("[") else None
    try:
        with path.open("rb") as file:
            return _read_open(file, cursor)
    except FileNotFoundError:
        return Reading()
    except OSError as error:
        if is_shortage(error):
            raise
        raise UnreadableFileError(f"{path.name}: {error.strerror}") from error


def read_lines(lines: Iterable[bytes], first_number: int = 1) -> Reading:
    reading = Reading()
    for number, line in enumerate(lines, start=first_number):
        if (row := parse_line(line)) is not None:
            reading.rows.append((number, row))
        elif line.removeprefix(b"\xef\xbb\xbf").strip():
            reading.damaged.append((number, line))
    return reading


def parse_line(line: bytes) -> Row | None:
    """The JSON object on a line, or None when the line is damaged."""
    try:
        row = from_json(line)
    except ValueError:
        row = _parse_resaved(line)
    return row if isinstance(row, dict) else None


def _parse_resaved(line: bytes) -> object:
    """Parse a line that another program has saved, perhaps in its own encoding."""
    try:
        row = json.loads(decode_verbatim(line))
        # JSON can spell half of a character, which no index can keep.
        return json.loads(whole_characters(json.dumps(row, ensure_ascii=False)))
    except (ValueError, RecursionError, UnreadableFileError):
        return None


def as_utf8(data: bytes) -> bytes:
    """A log that an editor saved as UTF-16 or UTF-32, in UTF-8; any other as it is."""
    if (encoding := json.detect_encoding(data)).startswith("utf-8"):
        return data
    text = data.decode(encoding, errors="replace")
    # Zero bytes that a crash left at the start are damage, and open no JSON object.
    return text.encode() if encoding in ("utf-16", "utf-32") or '"' in text[:16] else data


def _read_open(file: BinaryIO, cursor: _Cursor | None) -> Reading:
    stat = os.fstat(file.fileno())
    resumed = cursor if cursor and _only_grew(file, stat, cursor) else None
    offset, number = (resumed.offset, resumed.lines) if resumed else (0, 0)
    file.seek(offset)
    stored = file.read(stat.st_size - offset)
    data = stored if resumed else as_utf8(stored)
    reading = read_lines(data.splitlines(), number + 1)
    # An unfinished last line may still be being written, so the next read starts before it.
    if data is stored:
        finished = data[: data.rfind(b"\n") + 1]
        offset, number = offset + len(finished), number + len(finished.splitlines())
    checksum = _tail_checksum(file, offset)
    reached = _Cursor(stat.st_ino, stat.st_size, stat.st_mtime_ns, offset, number, checksum)
    reading.cursor, reading.version = json.dumps(reached), version_of(stat)
    reading.from_start = not resumed
    return reading


def _only_grew(file: BinaryIO, stat: os.stat_result, cursor: _Cursor) -> bool:
    if not cursor.offset or stat.st_ino != cursor.inode:
        return False
    if stat.st_size <= cursor.size:
        return cursor.is_current(stat)
    return _tail_checksum(file, cursor.offset) == cursor.tail_checksum


def _tail_checksum(file: BinaryIO, offset: int) -> int:
    start = max(0, offset - _TAIL_BYTES)
    file.seek(start)
    return zlib.crc32(file.read(offset - start))
