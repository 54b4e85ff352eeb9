"""Changes to a vault that are gathered first and then made together."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from brain_graph.limits import require_id
from brain_graph.vault.paths import Visibility
from brain_graph.vault.storage.jsonl import as_utf8, encode_rows
from brain_graph.vault.storage.protocol import Change, Storage


class Transaction:
    """Gathers writes, appends and deletions.

    Made by `Vault.transaction()`. Nothing is stored before that block ends.
    """

    def __init__(self, storage: Storage, visibility: Visibility) -> None:
        self._storage = storage
        self._checked = visibility.checked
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
        if not (data := encode_rows(map(_with_whole_ids, rows))):
            return
        staged = self._changes.get(path) or Change("append", self._checked(path))
        action = "write" if staged.action == "delete" else staged.action
        gap = b"\n" if staged.data and not staged.data.endswith(b"\n") else b""
        self._changes[path] = Change(action, path, staged.data + gap + data)

    def delete(self, path: str) -> None:
        if self.exists(path):
            self._changes[path] = Change("delete", path)

    def exists(self, path: str) -> bool:
        """Whether the file will exist when the transaction ends."""
        staged = self._changes.get(path)
        return (
            staged.action != "delete"
            if staged
            else bool(self._storage.version(self._checked(path)))
        )

    def read(self, path: str) -> bytes | None:
        """The bytes that the file will have when the transaction ends."""
        staged = self._changes.get(path)
        if staged and staged.action != "append":
            return staged.data if staged.action == "write" else None
        stored = self._storage.read(self._checked(path))
        if not staged:
            return stored
        stored = as_utf8(stored or b"")
        gap = b"\n" if stored and not stored.endswith(b"\n") else b""
        return stored + gap + staged.data


def _with_whole_ids(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """Half of a character is stored as "?", and an id so changed could never be found again."""
    for name in ("id", "thread_id", "session_id", "task_id"):
        if isinstance(key := row.get(name), str):
            require_id(key, name)
    return row
