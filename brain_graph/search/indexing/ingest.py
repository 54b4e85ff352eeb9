"""Reads changed files into the catalog, each through the source that owns it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, islice
from typing import Any, Literal

from brain_graph.errors import BrainError, NotFoundError, UnreadableFileError, VaultError
from brain_graph.language.dates.clock import Clock
from brain_graph.search.documents import Document, FileSource, LogSource, Source
from brain_graph.search.indexing.catalog import Catalog, FileState
from brain_graph.search.indexing.chunking import Chunk, chunk_tokens_for, split
from brain_graph.search.indexing.paged_reader import PagedReader
from brain_graph.vault import layout
from brain_graph.vault.cache.shortage import is_shortage
from brain_graph.vault.names import digest
from brain_graph.vault.paths import is_paged
from brain_graph.vault.projection import Projection
from brain_graph.vault.record_log import parse_records
from brain_graph.vault.storage.protocol import Reading, Snapshot
from brain_graph.vault.sync_services import OFFLOADED
from brain_graph.vault.vault import Vault

Outcome = Literal["added", "updated", "removed", "unchanged"]

# Of more unread notes than this, a search reads the newest few and leaves the rest to a thread.
_INLINE_NOTES, _INLINE_BYTES = 1_000, 3_000_000
_NOTES_A_STEP, _BYTES_A_STEP = 100, 200_000


class Ingester:
    """Follows the vault's writes into the catalog. Callers hold the index lock."""

    def __init__(self, vault: Vault, clock: Clock, catalog: Catalog) -> None:
        self._vault = vault
        self._clock = clock
        self.catalog = catalog
        self._changes = Projection(vault.changes_since, self._note, self.lose_track)
        # The paths that were written and are not read yet; unknown while `is_lost`.
        self._pending: set[str] = set()
        self.is_lost = True
        # The size of each note that is left to the background, the newest last.
        self.unread: dict[str, int] = {}
        self.paged = PagedReader(vault, clock, catalog)
        # How much the embedding model reads. None without one, or until it is downloaded.
        self.model_tokens: Callable[[], int | None] = lambda: None
        self._cut_for: int | None = None
        self._sources: list[Source] = []
        self.source_of = lru_cache(maxsize=200_000)(self._first_owner)

    def add_sources(self, sources: Sequence[Source]) -> None:
        self._sources += sources
        self.source_of.cache_clear()

    def is_behind(self, deferring: str | None) -> bool:
        """Whether a file but `deferring` may have changed. It writes nothing."""
        self._follow()
        return self.is_lost or not self._pending <= {deferring}

    def catch_up(self, deferring: str | None) -> None:
        """Read what was written to any file but `deferring`. Of very many notes, only a step."""
        self._follow()
        if self.is_lost:
            self._pending.update(self.differing(self._vault.snapshot([])))
            self.is_lost = False
        if due := self._pending - {deferring or ""}:
            later = self._leave_for_later(due)
            self.read(sorted(due - later) + (self.next_step() if later else []))
            self._pending -= due

    def next_step(self) -> list[str]:
        """The newest few of the unread notes."""
        newest = list(islice(reversed(self.unread), _NOTES_A_STEP))
        sizes = accumulate(map(self.unread.__getitem__, newest), initial=0)
        return [path for path, before in zip(newest, sizes, strict=False) if before < _BYTES_A_STEP]

    def read(self, paths: Sequence[str]) -> Counter[str]:
        """Read these files in one transaction, and count the outcomes."""
        with self.catalog.sql:
            outcomes: Counter[str] = Counter(map(self._ingest, paths))
        for path in paths:
            self.unread.pop(path, None)
        return outcomes

    def lose_track(self) -> None:
        """Have the next `catch_up` compare every file with the catalog."""
        self.is_lost = True

    def differing(self, snapshot: Snapshot) -> list[str]:
        """The paths at which the catalog and a snapshot of the whole vault disagree."""
        self._cut_for = self.model_tokens()
        if self._cut_for:
            self.catalog.cut_chunks_to(chunk_tokens_for(self._cut_for))
        self.catalog.read_again_if_changed(" ".join(self._vault.obsidian.daily_formats))
        known = self.catalog.signatures()
        changed = (
            path
            for path, signature in snapshot.items()
            if known.pop(path, None) != signature and self.source_of(path)
        )
        return [*sorted(changed), *known]

    def _follow(self) -> None:
        self._changes.catch_up()
        self.is_lost |= self.model_tokens() != self._cut_for

    def _note(self, paths: Iterable[str]) -> None:
        self._pending.update(filter(self.source_of, paths))

    def _leave_for_later(self, paths: set[str]) -> set[str]:
        """Mark the user's notes as unread if they are many. What we wrote is found at once."""
        if len(paths) <= _NOTES_A_STEP:
            return set()
        vault = self._vault
        theirs = (p for p in paths if not (layout.is_under(p, layout.BRAIN) or vault.is_hidden(p)))
        notes = {p: entry for p in theirs if not is_paged(p) and (entry := vault.storage.entry(p))}
        if len(notes) <= _INLINE_NOTES and sum(e.size for e in notes.values()) <= _INLINE_BYTES:
            return set()
        by_age = sorted(notes, key=lambda path: (notes[path].saved_at, path))
        self.unread |= {path: notes[path].size for path in by_age}
        return set(notes)

    def _ingest(self, path: str) -> Outcome:
        source, before = self.source_of(path), self.catalog.file_state(path)
        signature = self._vault.version(path)
        if source is None or signature is None:
            self.catalog.remove_file(path)
            return "removed" if before else "unchanged"
        if signature == OFFLOADED:
            return "unchanged"
        try:
            if isinstance(source, LogSource):
                after = self._read_log(path, source, signature, before)
            elif is_paged(path):
                after = self.paged.queue(path, signature, before)
            else:
                after = self._read_file(path, source, signature, before)
        except NotFoundError:
            # It was deleted a moment ago, as by an expiry.
            self.catalog.remove_file(path)
            return "removed" if before else "unchanged"
        except (BrainError, OSError) as error:
            # A database that is away says nothing about the file either.
            if is_shortage(error) or isinstance(error, VaultError):
                raise
            self.catalog.clear_file(path)
            is_named = isinstance(error, UnreadableFileError) and path in str(error)
            problems = [str(error) if is_named else f"{path}: {error}"]
            # A file that a sync service could not fetch has the same version when it arrives.
            after = FileState(
                "" if isinstance(error.__cause__, OSError) else signature, "", None, problems
            )
        self.catalog.set_file_state(path, after)
        for problem in after.problems:
            self._vault.warn(problem)
        if before is None:
            return "added"
        is_queued = before.signature and path in self.paged.waiting
        return "updated" if is_queued or before.digest != after.digest else "unchanged"

    def _first_owner(self, path: str) -> Source | None:
        return next((source for source in self._sources if source.owns(path)), None)

    def _read_file(
        self, path: str, source: FileSource, signature: str, before: FileState | None
    ) -> FileState:
        text = self._vault.read_text(path)
        if before and before.digest == digest(text):
            return before._replace(signature=signature)
        documents = list(source.read(path, text))
        self.catalog.replace_entry(path, "", self._chunks(documents), self._clock)
        problems = [document.problem for document in documents if document.problem]
        return FileState(signature, digest(text), problems=problems)

    def _read_log(
        self, path: str, source: LogSource[Any], signature: str, before: FileState | None
    ) -> FileState:
        reading = self._vault.rows(path, before.cursor if before else None)
        records, problems = parse_records(path, reading, source.model)
        if before and not reading.from_start:
            problems = list(dict.fromkeys([*before.problems, *problems]))
        self._store_records(path, source, dict(records), reading)
        return FileState(signature, reading.cursor or "", reading.cursor, problems)

    def _store_records(
        self, path: str, source: LogSource[Any], records: dict[str, Any], reading: Reading
    ) -> None:
        """Replace the chunks of each record that changed. A record that is None was removed."""
        entries = {
            key: list(source.read(path, each)) if each else [] for key, each in records.items()
        }
        known = self._kept_entries(path, entries) if reading.from_start else {}
        for key, documents in entries.items():
            if known.get(key) != (made_from := digest(repr(documents))):
                chunks = self._chunks(documents)
                self.catalog.replace_entry(path, key, chunks, self._clock, made_from)

    def _kept_entries(self, path: str, entries: dict[str, list[Document]]) -> dict[str, str]:
        """Drop what a rewritten log has lost, and all of a conversation whose order changed."""
        known = self.catalog.entries(path)
        for gone in known.keys() - entries.keys():
            self.catalog.replace_entry(path, gone, [], self._clock)
        ordered = [key for key, documents in entries.items() if documents and documents[0].group]
        kept = [key for key in known if entries.get(key)]
        if ordered and ordered[: len(kept)] != kept:
            self.catalog.clear_file(path)
            return {}
        return known

    def _chunks(self, documents: Iterable[Document]) -> list[Chunk]:
        tokens = self.catalog.chunk_tokens
        return [chunk for document in documents for chunk in split(document, tokens)]
