"""Makes a group of file changes all or nothing, by writing them down before doing them."""

import base64
import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from brain_graph.errors import VaultError
from brain_graph.vault import disk, layout

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Change:
    action: Literal["write", "append", "delete"]
    path: str
    data: bytes = b""


def commit(root: Path, changes: Sequence[Change]) -> None:
    """Apply the changes. After a crash on the way, `recover` finishes them."""
    if len(changes) == 1:
        _apply(root, changes[0])
        return
    entries = [
        {
            "action": change.action,
            "path": change.path,
            "data": base64.b64encode(change.data).decode(),
            "before": _state(root / change.path, change.action),
        }
        for change in changes
    ]
    disk.replace_file(root / layout.JOURNAL, json.dumps(entries).encode())
    for change in changes:
        _apply(root, change)
    disk.delete_file(root / layout.JOURNAL)


def recover(root: Path) -> list[str]:
    """Finish an interrupted commit, if there is one, and return the paths that it names."""
    journal = root / layout.JOURNAL
    if not journal.exists():
        return []
    try:
        entries = [
            (Change(row["action"], row["path"], base64.b64decode(row["data"])), row["before"])
            for row in json.loads(journal.read_bytes())
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise VaultError(f"{layout.JOURNAL} is damaged; move it away to go on") from error
    if any(not (root / change.path).resolve().is_relative_to(root) for change, _ in entries):
        raise VaultError(f"{layout.JOURNAL} names a file outside the vault; move it away to go on")
    for change, before in entries:
        _redo(root, change, before)
    disk.delete_file(journal)
    return [change.path for change, _ in entries]


def _apply(root: Path, change: Change) -> None:
    if change.action == "write":
        disk.replace_file(root / change.path, change.data)
    elif change.action == "append":
        disk.append_lines(root / change.path, change.data)
    else:
        disk.delete_file(root / change.path)


def _state(path: Path, action: str) -> str:
    """What `_redo` needs in order to tell how far a change got: a log's size, or a digest."""
    if action == "append":
        return str(path.stat().st_size if path.exists() else 0)
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else ""


def _redo(root: Path, change: Change, before: str) -> None:
    path = root / change.path
    if change.action == "append":
        _redo_append(path, change.data, int(before))
    elif _state(path, change.action) in (before, ""):
        _apply(root, change)
    elif change.action == "write" and path.read_bytes() != change.data:
        # Someone edited the file after the crash. Their text stays, and ours goes beside it.
        beside = path.with_name(f"{path.stem} (conflicted copy){path.suffix}")
        disk.replace_file(beside, change.data)
        log.warning("%s changed during a crash; our version is in %s", change.path, beside.name)


def _redo_append(path: Path, data: bytes, size: int) -> None:
    if path.exists():
        with path.open("r+b") as file:
            file.seek(size)
            written = file.read()
            if data in written:
                return
            if written and data.startswith(written.removeprefix(b"\n")):
                file.truncate(size)
    disk.append_lines(path, data)
