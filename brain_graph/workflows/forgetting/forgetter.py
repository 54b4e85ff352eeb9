"""Forgets: erases rows with the job that records it, rebuilds what was derived, purges caches.

After a crash any process finishes the job, and every machine purges its own caches.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from brain_graph.core import Core, Feature, Log
from brain_graph.errors import AmbiguousError, BrainError, NotFoundError, RefusedError, VaultError
from brain_graph.kinds.ids import Named
from brain_graph.limits import require_text
from brain_graph.sources.akashic.feature import events_about
from brain_graph.vault import layout
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.names import digest
from brain_graph.vault.paths import clean_path, file_and_page
from brain_graph.vault.rewriting import drop_lines, needles
from brain_graph.vault.storage.protocol import Row
from brain_graph.vault.transaction import Transaction
from brain_graph.vault.user_vaults import remove_folders
from brain_graph.workflows.forgetting import merges
from brain_graph.workflows.forgetting.jobs import (
    Job,
    JobLog,
    Progress,
    load_progress,
    save_progress,
)
from brain_graph.workflows.forgetting.requests import Asking, request_erasures
from brain_graph.workflows.forgetting.result import Forgotten, describe

_WAIT_SECONDS = 600
# The ids of their rows are those of messages, or digests.
_WITHOUT_OWN_IDS = (layout.CONVERSATIONS, layout.SHOWN)
# Looking for what a merge has brought back takes at most this share of the time.
_SEARCHING_SHARE = 0.01
_MIN_PAUSE_SECONDS = 2


class _RolledBack(Exception):
    """Leaves a transaction without committing it."""


class Forgetter:
    def __init__(self, core: Core, look_at_notes: Callable[[], object]) -> None:
        self._core = core
        self._look_at_notes = look_at_notes
        self._vault = core.vault
        self._jobs = JobLog(core)
        self._lease = core.vault.lease("forget")
        self._catching_up = threading.Lock()
        # The version of the jobs' log and the exclusions that this process has followed.
        self._followed: tuple[str | None, str] | None = None
        self._next_search = 0.0
        core.features.register(Feature(logs=[Log(layout.FORGET_JOBS, Job, holds_text=False)]))

    def forget(
        self,
        named: Named,
        thread_id: str | None,
        *,
        dry_run: bool = False,
        asking: Asking | None = None,
    ) -> Forgotten:
        """Forget what an id names. With `asking`, the request in that conversation goes too."""
        if "." in named.id:
            # It may be the path of a note that was deleted a moment ago.
            self._look_at_notes()
        return self._run(named.id, _erasure_of(self._core, named, thread_id), dry_run, asking)

    def forget_thread(self, thread_id: str, *, dry_run: bool = False) -> Forgotten:
        require_text(thread_id, "thread_id")
        return self._run(thread_id, _whole_thread(self._core, thread_id), dry_run)

    def catch_up(self, *, thorough: bool = False) -> None:
        """Follow the forgets of other processes, machines and clones, and new exclusions.

        It is nearly free when there are none, and it never waits for a forget that is under way.
        `thorough` looks for merged files even if that was done a moment ago.
        """
        vault = self._vault
        state = (vault.version(layout.FORGET_JOBS), vault.visibility.rules)
        may_be_merged = state[0] is not None and vault.storage.is_edited_outside
        is_due = may_be_merged and (thorough or time.monotonic() >= self._next_search)
        if (state == self._followed and not is_due) or vault.open_transaction:
            return
        if not self._catching_up.acquire(blocking=False):
            return
        try:
            if self._follow(state[1], may_be_merged):
                self._followed = state
                self._note_if_purged(state[0])
        except (BrainError, OSError) as error:
            vault.warn(f"Forgetting is not finished, and is tried again at the next use: {error}")
        finally:
            self._catching_up.release()

    def expiring(self) -> list[Erasure]:
        """The expiries whose rows are erased, while summaries and prompts may still quote them."""
        return [j.erasure for j in self._jobs.all() if j.erasure.expired_before and not j.is_done]

    @contextmanager
    def forgetting(self) -> Iterator[Callable[[Erasure], None]]:
        """Yields what erases rows at once. What was derived, and the caches, follow on leaving."""
        if not self._lease.acquire(_WAIT_SECONDS):
            raise VaultError(f"Another process has been forgetting for {_WAIT_SECONDS} s")
        try:
            progress = load_progress(self._vault.index_dir)
            if self._vault.storage.is_edited_outside and not self._jobs.all():
                progress.searched = merges.versions_now(self._vault)
            yield self._begin
            self._finish_jobs(progress)
            progress.purged |= load_progress(self._vault.index_dir).purged
            save_progress(self._vault, progress)
        finally:
            self._lease.release()

    def _run(
        self, key: str, erasure: Erasure, dry_run: bool, asking: Asking | None = None
    ) -> Forgotten:
        # Tried first, since nothing may be searched while the vault is locked.
        changed: list[str] = []
        tried = self._try(erasure, changed)
        requests = request_erasures(self._core, asking, tried) if asking else []
        also = [self._try(each, changed) for each in requests]
        forgotten = describe(self._core, key, tried, also, changed)
        if not dry_run:
            with self.forgetting() as erase:
                for each in (erasure, *requests):
                    erase(each)
        return forgotten

    def _try(self, erasure: Erasure, changed: list[str]) -> Erasure:
        """Widen it, and return a copy as erasing would leave it. Its files join `changed`."""
        for feature in self._core.features:
            feature.widen(erasure)
        tried = erasure.model_copy(deep=True)
        with suppress(_RolledBack), self._vault.reading() as transaction:
            self._erase(tried, transaction)
            changed += (change.path for change in transaction.changes if change.action != "delete")
            raise _RolledBack
        return tried

    def _begin(self, erasure: Erasure) -> None:
        with self._vault.transaction() as transaction:
            self._erase(erasure, transaction)
            self._jobs.begin(erasure)

    def _erase(self, erasure: Erasure, transaction: Transaction) -> None:
        vault = self._vault
        for feature in self._core.features:
            feature.erase(erasure, transaction)
        events_about(self._core, erasure, transaction)
        # By its file and not by the registry, so that a conflict copy of a log forgets too.
        holding = needles(erasure.ids)
        logs = vault.holding(layout.BRAIN, holding, ".jsonl", skip=_WITHOUT_OWN_IDS)
        for path in logs:
            erasure.erase_rows(transaction, path, lambda row: row["id"] in erasure.ids, holding)
        traces = needles(erasure.all_ids, parts=erasure.text_starts())
        for path in {*logs, *(c.path for c in transaction.changes if c.path.endswith(".jsonl"))}:
            drop_lines(transaction, path, traces, rows_too=False)
        for path in vault.files(layout.SET_ASIDE):
            drop_lines(transaction, path, traces, rows_too=True)
        merges.erase_from_copies(vault, transaction, erasure, traces)
        erasure.names_files |= any(change.action == "delete" for change in transaction.changes)

    def _finish_jobs(self, progress: Progress) -> None:
        """Rebuild and purge, a database's vectors too, for each open job. Needs the lease."""
        for job in (job for job in self._jobs.all() if not job.is_done):
            self._rebuild(job.erasure)
            if job.erasure.expired_before:
                self._jobs.end(job)
                self._purge_soon()
                continue
            self._purge([job])
            self._jobs.end(job)
            progress.purged.add(job.id)

    def _purge_soon(self) -> bool:
        """Have the worker purge the caches of what has expired, so that nobody waits for it."""

        def purge() -> None:
            if not self._vault.storage.refresh():
                return
            # Jobs of one expiry end one by one, and a purge after the last is enough.
            done = load_progress(self._vault.index_dir).purged
            jobs = [] if self.expiring() else self._jobs.all()
            if news := [job for job in jobs if job.is_done and job.id not in done]:
                # Should it fail, the next use asks again.
                self._followed = None
                self._purge(news)
                progress = load_progress(self._vault.index_dir)
                progress.purged |= {job.id for job in news}
                progress.purged &= {job.id for job in self._jobs.all()}
                save_progress(self._vault, progress)
            self._note_if_purged(self._vault.version(layout.FORGET_JOBS))

        return self._vault.jobs.submit("purge", purge, lane="indexing", finish=True)

    def _note_if_purged(self, version: str | None) -> None:
        """Spare a database's cache, which is deleted if it is closed while behind this log."""
        if cache := self._vault.open_cache:
            purged = load_progress(self._vault.index_dir).purged
            if all(job.id in purged for job in self._jobs.all()):
                cache.note_followed(version)

    def _rebuild(self, erasure: Erasure) -> None:
        for feature in self._core.features:
            feature.rebuild(erasure)

    def _purge(self, jobs: Sequence[Job]) -> None:
        erasures = [job.erasure for job in jobs]
        together = Erasure(
            ids={key for erasure in erasures for key in erasure.ids},
            message_ids={key for erasure in erasures for key in erasure.message_ids},
            names_files=any(erasure.names_files for erasure in erasures),
        )
        for feature in self._core.features:
            feature.purge(together)
        if together.names_files and self._vault.is_writable:
            self._vault.clear_announcements()
        self._core.search.index.purge()
        self._delete_other_caches({job.id for job in jobs})

    def _delete_other_caches(self, jobs: set[str]) -> None:
        """Delete the vault's other caches that have not followed `jobs`. They are built again."""
        vault = self._vault
        for folder in vault.caches.all() if vault.is_writable else ():
            if vault.index_dir.resolve().is_relative_to(folder.resolve()):
                continue
            try:
                if not jobs <= load_progress(folder).purged:
                    remove_folders(folder)
            except (VaultError, OSError) as error:
                vault.warn(f"A cache keeps what was forgotten until it is next used: {error}")

    def _follow(self, rules: str, may_be_merged: bool) -> bool:
        """Do what the log of forgets and the exclusions ask. False if another process is at it."""
        vault, started = self._vault, time.thread_time()
        progress = load_progress(vault.index_dir)
        before, jobs = progress.model_copy(deep=True), self._jobs.all()
        news = [job for job in jobs if job.is_done and job.id not in progress.purged]
        if news and all(job.erasure.expired_before for job in news) and self._purge_soon():
            news = []
        if news and may_be_merged and vault.is_writable:
            # They may have come with files of which no one was told, and bear on any file.
            vault.clear_announcements()
            progress.searched = {}
        has_followed = not vault.is_writable or self._mend(progress, jobs, rules, may_be_merged)
        if news:
            self._purge(news)
            progress.purged |= {job.id for job in news}
        if progress != before:
            save_progress(vault, progress)
        pause = 0 if news else (time.thread_time() - started) / _SEARCHING_SHARE
        self._next_search = time.monotonic() + max(pause, _MIN_PAUSE_SECONDS)
        return has_followed

    def _mend(self, progress: Progress, jobs: list[Job], rules: str, may_be_merged: bool) -> bool:
        """Do in the vault what is left to do. False when another process is at it."""
        is_pending = not all(job.is_done for job in jobs)
        if is_pending or may_be_merged:
            if not self._lease.acquire(0):
                return False
            try:
                self._finish_jobs(progress)
                for again in merges.leftovers(self._core, jobs, progress) if may_be_merged else ():
                    self._begin(again)
                self._finish_jobs(progress)
            finally:
                self._lease.release()
        if progress.exclusions != (exclusions := rules and digest(rules)):
            self._hide_excluded()
            progress.exclusions = exclusions
        return True

    def _hide_excluded(self) -> None:
        """Rebuild what quotes excluded notes. Their records stay, unseen, in case they return."""
        if found := {key for feature in self._core.features for key in feature.excluded()}:
            # First, so that the records that were read from those notes are withdrawn.
            self._look_at_notes()
            self._rebuild(Erasure(ids=found))


def _erasure_of(core: Core, named: Named, thread_id: str | None) -> Erasure:
    """What to erase for an id. Only a stray or forgotten id has every log searched."""
    key, chunks = named.id, named.chunks
    if event := core.events.get(key):
        if messages := core.conversations.of_event(event, with_discarded=True):
            ids = {message.id for message in messages}
            return Erasure(ids={key}, thread_id=event.session_id, message_ids=ids)
        ids = {key, str(event.data.get("record_id", key))}
        return Erasure(ids=ids, names_files="path" in event.data)
    if isinstance(named.line, Message):
        return Erasure(thread_id=named.line.thread_id, message_ids={key})
    log_at = core.conversations.log_at
    if thread_id is not None and log_at(thread_path(thread_id)).is_forgotten(key):
        return Erasure(thread_id=thread_id, message_ids={key})
    if any(chunk.kind == "summary" for chunk in chunks):
        raise RefusedError(
            f"{key} is a summary, and is written again: forget the ids that it cites"
        )
    if named.line or any(chunk.kind != "note" for chunk in chunks):
        return Erasure(ids={key})
    rows = [(path, row) for path, row in _rows_holding(core, key) if _names(path, row, key)]
    if rows and all(layout.is_under(path, layout.CONVERSATIONS) for path, _ in rows):
        return _message(key, {str(row["thread_id"]) for _, row in rows if "thread_id" in row})
    return Erasure(ids={key}) if rows else _deleted_note(core, key)


def _whole_thread(core: Core, thread_id: str) -> Erasure:
    is_known = core.vault.exists(thread_path(thread_id)) or any(
        thread_id in (row.get("thread_id"), row.get("session_id"))
        for _, row in _rows_holding(core, thread_id)
    )
    if not is_known:
        raise NotFoundError(f"There is no thread {thread_id!r}")
    return Erasure(thread_id=thread_id, is_whole_thread=True, names_files=True)


def _message(key: str, threads: set[str]) -> Erasure:
    if len(threads) > 1:
        message = f"Several threads have a message {key!r}; name one with thread_id"
        raise AmbiguousError(message, candidates=sorted(threads))
    # With only tombstones left, there is just what was derived to clear.
    return Erasure(thread_id=threads.pop(), message_ids={key}) if threads else Erasure(ids={key})


def _deleted_note(core: Core, key: str) -> Erasure:
    """Work out what to erase for the path of a note that is deleted or excluded."""
    path = clean_path(key)
    spellings = list(
        dict.fromkeys((path, file_and_page(path)[0], path.rpartition("#")[0] or path, f"{path}.md"))
    )
    if there := next(filter(core.vault.version, spellings), None):
        raise RefusedError(
            f"{there} is a note, and notes are never deleted: delete it yourself, and then forget"
            " its path to remove what was remembered of it"
        )
    for path in spellings:
        if "." in path and core.vault.holding(layout.BRAIN, needles([path])):
            return Erasure(paths={path}, names_files=True)
    raise NotFoundError(f"Nothing has the id {key!r}, and nothing is remembered of such a note")


def _rows_holding(core: Core, value: str) -> list[tuple[str, Row]]:
    paths = core.vault.holding(layout.BRAIN, needles([value]), ".jsonl")
    return [(path, row) for path in paths for _, row in core.vault.rows(path).rows]


def _names(path: str, row: Row, key: str) -> bool:
    if path == layout.FORGET_JOBS:
        return key in row.get("erasure", {}).get("ids", ())
    return row.get("id") == key
