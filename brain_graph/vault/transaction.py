"""Changes to a vault that are gathered first and then made together."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from brain_graph.vault.journal import Change
from brain_graph.vault.jsonl import as_utf8, encode_rows
from brain_graph.vault.paths import Paths


class Transaction:
    """Made by `Vault.transaction()`. Nothing reaches the disk before that block ends."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._changes: dict[str, Change] = {}
        # Each RecordLog's own view of what it has appended here, by path and then by id.
        self.staged_records: dict[str, dict[str, Any]] = {}
        # Work that joins the transaction just before it ends, once for each name.
        self.before_commit: dict[str, Callable[[], None]] = {}

    @property
    def changes(self) -> list[Change]:
        return list(self._changes.values())

    def write(self, path: str, content: str | bytes) -> None:
        """Replace a file. Content that is already there is not written again."""
        data = content.encode(errors="replace") if isinstance(content, str) else content
        if self.read(path) != data:
            self._changes[path] = Change("write", path, data)

    def write_json(self, path: str, value: object) -> None:
        self.write(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")

    def append(self, path: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Add rows to a JSONL log."""
        if not (data := encode_rows(rows)):
            return
        staged = self._changes.get(path) or _first_append(path, self._paths.locate(path))
        action = "write" if staged.action == "delete" else staged.action
        gap = b"\n" if staged.data and not staged.data.endswith(b"\n") else b""
        self._changes[path] = Change(action, path, staged.data + gap + data)

    def delete(self, path: str) -> None:
        if self.exists(path):
            self._changes[path] = Change("delete", path)

    def exists(self, path: str) -> bool:
        """Whether the file will exist when the transaction ends."""
        staged = self._changes.get(path)
        return staged.action != "delete" if staged else self._paths.locate(path).exists()

    def read(self, path: str) -> bytes | None:
        """The bytes that the file will have when the transaction ends."""
        staged = self._changes.get(path)
        if staged and staged.action != "append":
            return staged.data if staged.action == "write" else None
        file = self._paths.locate(path)
        stored = file.read_bytes() if file.exists() else None
        if not staged:
            return stored
        gap = b"\n" if stored and not stored.endswith(b"\n") else b""
        return (stored or b"") + gap + staged.data


def _first_append(path: str, file: Path) -> Change:
    """Appending UTF-8 to a log that was saved as UTF-16 would ruin both, so it is converted."""
    if file.exists():
        with file.open("rb") as stream:
            head = stream.read(64)
        if as_utf8(head) != head:
            return Change("write", path, as_utf8(file.read_bytes()))
    return Change("append", path)
