"""Compares the vault with how it was last seen, and logs the difference as events."""

import time
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from brain_graph.core import Core
from brain_graph.errors import BrainError, VaultError
from brain_graph.sources.notes.intake import ChangedNotes
from brain_graph.sources.thalamus.file_changes import FileChange, new_text, template_text
from brain_graph.vault import layout
from brain_graph.vault.cache.database import CacheDatabase
from brain_graph.vault.names import digest
from brain_graph.vault.notes.parsing import (
    RECORD_ID_PROPERTY,
    as_markdown,
    is_note,
    without_comments,
)
from brain_graph.vault.obsidian import ObsidianSettings
from brain_graph.vault.paths import is_paged, watched_files
from brain_graph.vault.storage.protocol import Snapshot
from brain_graph.vault.sync_services import OFFLOADED

_SCHEMA = "CREATE TABLE seen (path TEXT PRIMARY KEY, signature TEXT, text BLOB);"
# Raise this when own notes are understood differently: all of them are then read again.
_RULES_VERSION = 1
_LOG_FOLDERS = (layout.EVENTS, layout.CONVERSATIONS, layout.STORE)
# Without a watcher, a call looks at the disk if that is this cheap or takes this share of the time.
_ALWAYS_LOOK_SECONDS = 0.002
_LOOKING_SHARE = 0.02
# A turn leaves the first look at more files than this to the worker, which lets the turn go first.
_READ_IN_A_TURN, _PAUSE_FOR_THE_TURN = 1_000, 1.0
_FIRST_LOOK = "first look"
_NOT_OPENED = "not opened"


class Scanner:
    def __init__(self, core: Core, on_notes_changed: Callable[[ChangedNotes], None]) -> None:
        """`on_notes_changed` hears of every changed path before it is marked as seen."""
        self._core = core
        self._on_notes_changed = on_notes_changed
        self._is_watched = watched_files(core.settings.watch.patterns)
        self._seen = CacheDatabase(core.vault.index_dir / "seen.sqlite", _SCHEMA, version=1)
        self._lock = core.vault.lock("scan")
        self._lock.close_before_fork(self._seen.close)
        self._last: tuple[Snapshot, ObsidianSettings] | None = None
        self._offloaded: list[str] = []
        self._next_look = 0.0

    def tracks(self, path: str) -> bool:
        """Whether a file is one of the user's watched ones, or a note of ours, which they edit."""
        return self._is_watched(path) or (
            path.startswith(layout.BRAIN + "/") and path.endswith(".md")
        )

    def look_if_due(self, *, in_a_turn: bool = False) -> None:
        if time.monotonic() >= self._next_look and not (in_a_turn and self._is_left_to_worker()):
            self.look()

    def _is_left_to_worker(self) -> bool:
        """Leave a large first look to the worker, unless records may have to be withdrawn."""
        vault = self._core.vault
        if self._last:
            return False
        if vault.jobs.is_busy(_FIRST_LOOK):
            return True
        if self._seen.path.exists() or vault.files(layout.CEO, "from-notes.jsonl"):
            return False
        return len(vault.own_notes()) > _READ_IN_A_TURN and vault.jobs.submit(
            _FIRST_LOOK, self.look, lane="indexing", delay=_PAUSE_FOR_THE_TURN, finish=True
        )

    def look(self) -> list[FileChange]:
        started = time.thread_time()
        snapshot = self._core.vault.snapshot([], skip=_LOG_FOLDERS)
        cost = time.thread_time() - started
        changes = self.compare(snapshot)
        pause = cost / _LOOKING_SHARE if cost > _ALWAYS_LOOK_SECONDS else 0
        self._next_look = time.monotonic() + pause
        return changes

    def compare(self, snapshot: Snapshot, *, retrying: bool = False) -> list[FileChange]:
        """Log and return the changes. `retrying` also tries the files that would not open."""
        if retrying:
            self._last = None
        tracked = {path: signature for path, signature in snapshot.items() if self.tracks(path)}
        obsidian = self._core.vault.obsidian
        if (tracked, obsidian) == self._last and all(
            map(self._core.vault.version, self._offloaded)
        ):
            return []
        with self._lock:
            changes = self._seen.repairing(lambda: self._compare(tracked))
        self._last = tracked, obsidian
        return changes

    def accept(self) -> None:
        """Record the files' current state without logging events, as after a restore."""
        with self._lock:
            self._seen.drop_if_replaced()
            self._seen.set("view", "")
            self._last = None
            self.look()

    def purge(self) -> None:
        """Remove from the cache all that is left of deleted files, their names included."""
        with self._lock:
            self.look()
            self._seen.purge()

    def close(self) -> None:
        self._core.vault.jobs.stop(_FIRST_LOOK)
        with self._lock:
            self._seen.close()

    def _view(self) -> str:
        """Return the settings that decide which files are seen."""
        settings, filters = self._core.settings, self._core.vault.obsidian.ignore_filters
        obeyed = filters if settings.notes.obsidian_exclusions else ()
        return repr((settings.watch.patterns, settings.exclude_paths, obeyed))

    def _compare(self, tracked: Snapshot) -> list[FileChange]:
        vault = self._core.vault
        known: Snapshot = dict(self._seen.sql.execute("SELECT path, signature FROM seen"))
        differing = sorted({path for path, _ in tracked.items() ^ known.items()})
        # The snapshot may be older than what another process has recorded since.
        current = {path: vault.version(path) if self.tracks(path) else None for path in differing}
        # What was seen of such a file stays, until it is back or its placeholder is gone too.
        self._offloaded = [path for path, now in current.items() if now == OFFLOADED]
        current = {p: now for p, now in current.items() if now not in (known.get(p), OFFLOADED)}
        # A first scan, or one with other patterns, finds files that are not news.
        view = self._view()
        is_news = self._seen.get("view") == view and vault.storage.is_edited_outside
        settings = self._core.settings
        rules = digest(repr((_RULES_VERSION, settings.notes, settings.me, vault.obsidian)))
        everything = () if self._seen.get("rules") == rules else tracked
        with self._seen.sql:
            found = [
                self._update(path, now, known.get(path), is_news) for path, now in current.items()
            ]
            changes = _with_renames([change for change in found if change])
            if current:
                vault.announce(current)
            if (current or everything) and vault.is_writable:
                edited = {change.path for change in changes if change.kind == "modified"}
                renamed = {c.path: c.old_path for c in changes if c.old_path}
                self._on_notes_changed(ChangedNotes(current, edited, renamed, is_news, everything))
                self._log(changes, list(tracked))
        self._seen.set("rules", rules)
        self._seen.set("view", view)
        self._seen.set("looked_at", self._core.clock.now().isoformat())
        return changes

    def _update(
        self, path: str, now: str | None, then: str | None, is_news: bool
    ) -> FileChange | None:
        sql = self._seen.sql
        row = sql.execute("DELETE FROM seen WHERE path = ? RETURNING text", (path,)).fetchall()
        before = zlib.decompress(row[0][0]).decode() if row and row[0][0] else None
        try:
            after = self._users_text(path) if now else None
        except VaultError:
            raise
        except BrainError as error:
            self._core.vault.warn(str(error))
            after = None
            if isinstance(error.__cause__, OSError):
                # A file that a sync service could not fetch has the same version when it arrives.
                now, after = _NOT_OPENED, before
        if now:
            packed = None if after is None else zlib.compress(after.encode(), 1)
            sql.execute("INSERT INTO seen VALUES (?, ?, ?)", (path, now, packed))
        if is_note(path):
            before, after = (text and without_comments(text) for text in (before, after))
        if before is not None and after is not None:
            return FileChange("modified", path, before, after) if before != after else None
        if is_news and after is not None and not then:
            return FileChange("created", path, after=after)
        if is_news and before is not None and not (now or self._core.vault.original_of(path)):
            return FileChange("deleted", path, before=before)
        return None

    def _users_text(self, path: str) -> str | None:
        """Read a file to compare. None for a note of ours, whose edits change its record."""
        if not self._is_watched(path):
            return None
        if is_paged(path):
            # Its text is only data, and slow to read. Its size tells a change or a rename.
            return f"{self._core.vault.size(path)} bytes"
        text = as_markdown(path, self._core.vault.read_text(path))
        return None if f"\n{RECORD_ID_PROPERTY}:" in text[:4000] else text

    def _log(self, changes: list[FileChange], paths: list[str]) -> None:
        if not changes:
            return
        vault = self._core.vault
        boilerplate = template_text(vault, paths)
        with vault.transaction():
            logged = self._logged_elsewhere()
            for change in changes:
                state = "gone" if change.kind == "deleted" else digest(change.after)[:12]
                if logged.get(change.path) == state:
                    continue
                data: dict[str, object] = {
                    "text_digest": state,
                    "path": change.path,
                    "old_path": change.old_path,
                    "diff_summary": change.summary,
                    "content_snippet": change.snippet,
                }
                if is_note(change.path) and change.kind in ("created", "modified"):
                    added = new_text(change.before, change.after, boilerplate)
                    data["metadata"] = {"new_text": added}
                self._core.events.record(
                    f"file.{change.kind}",
                    {key: value for key, value in data.items() if value},
                    source="thalamus",
                    priority=change.importance,
                    at=self._when(change),
                )

    def _logged_elsewhere(self) -> dict[object, object]:
        """Return each file's digest in its last event since we looked, by any process."""
        looked_at = self._seen.get("looked_at")
        since = datetime.fromisoformat(looked_at) if looked_at else self._core.clock.now()
        # Times are stored to the millisecond, and a file's own may be a little behind the clock.
        events = self._core.events.between(since - timedelta(seconds=1), None)
        return {
            e.data.get("path"): e.data.get("text_digest") for e in events if e.source == "thalamus"
        }

    def _when(self, change: FileChange) -> datetime:
        """Date a change by the file's time, unless that is before the last look, as a copy's."""
        now, looked_at = self._core.clock.now(), self._seen.get("looked_at")
        if change.kind in ("deleted", "renamed") or not looked_at:
            return now
        saved = self._core.vault.saved_at(change.path) or now
        return saved if datetime.fromisoformat(looked_at) <= saved <= now else now


def _with_renames(changes: list[FileChange]) -> list[FileChange]:
    """Join each deletion and creation with the same text into one rename."""
    deleted: dict[str, list[FileChange]] = defaultdict(list)
    for change in changes:
        if change.kind == "deleted":
            deleted[change.before].append(change)
    merged = []
    for change in changes:
        if change.kind == "created" and deleted[change.after]:
            origin = deleted[change.after].pop(0)
            merged.append(
                replace(change, kind="renamed", before=change.after, old_path=origin.path)
            )
        elif change.kind != "deleted":
            merged.append(change)
    return merged + [change for unmatched in deleted.values() for change in unmatched]
