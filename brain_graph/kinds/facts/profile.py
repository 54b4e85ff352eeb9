"""The profile of one vault: keeps facts, quotes and the note in step."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from brain_graph.core import Core, Feature, Log
from brain_graph.errors import BrainError
from brain_graph.kinds.facts import note
from brain_graph.kinds.facts.facts import (
    FACTS,
    FACTS_NOTE,
    PINNED,
    SEARCH_SOURCE,
    Fact,
    FactLog,
    Said,
)
from brain_graph.kinds.facts.fallback.remarks import Remark
from brain_graph.kinds.facts.forgetting import MUTED_LOG, Forgetting, Muted
from brain_graph.kinds.facts.meaning import Meaning, ProfileCache, Sense
from brain_graph.kinds.facts.note import Edits
from brain_graph.kinds.facts.quotes import Quotes
from brain_graph.kinds.facts.view import View, with_safety
from brain_graph.language.encodings import decode
from brain_graph.language.languages import Language, say
from brain_graph.language.topics import keys_of
from brain_graph.search.documents import Document, FileSource, Hit
from brain_graph.search.note_source import NoteReader
from brain_graph.vault import layout
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.notes import generated
from brain_graph.vault.record_log import LogLine, RecordLog
from brain_graph.vault.transaction import Transaction

_DIGEST = re.compile(r"[0-9a-f]{24}")
READ_LOG = f"{layout.MEMORY}/facts-read.jsonl"

# Older quotes than these are left to search, but for constraints and instructions.
_MAX_QUOTES = 1_000
# No turn waits for more vectors than this. The next goes on, and `sync` makes them all.
_VECTORS_AT_ONCE = 100
# Up to this many facts, a write waits for the note. A longer one is written after a pause.
_SHORT_NOTE = 100
_PAUSE_SECONDS = 2
# New quotes come with most turns, so the note waits longer for them.
_LONGEST_WAIT_SECONDS = 60


class ReadEvent(LogLine):
    """An event whose messages the memory model was shown."""

    thread_id: str | None = None
    # Those of which its reading was usable. The fallback's quotes of them are not needed.
    understood: tuple[str, ...] = ()
    # What became of each of its other messages. See `workflows/extraction/cursor.py`.
    others: dict[str, str] | None = None


class Profile:
    """Joins stored facts, the fallback's quotes and the user's edits of the note into a `View`."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._cache = ProfileCache(core.vault.index_dir)
        self._lock = core.vault.lock("profile")
        self._latest: tuple[object, View] | None = None
        self._promises: tuple[object, list[Fact]] = None, []
        self._remarks: tuple[object, list[Remark]] = None, []
        vectors = core.search.index.vectors
        self.meaning = Meaning(vectors.embedder if vectors else None, self._cache)
        self.log = FactLog(core.vault, core.clock)
        self.forgetting = Forgetting(core, self.log)
        self._quotes = Quotes(core, self._cache, self.forgetting)
        # The note's version and text when its edits were last taken in.
        self._seen: tuple[str | None, str] | None = None
        # The view that the note lists, and whether that may be out of date.
        self._listed: View | None = None
        self._is_note_due = False
        # For `close`, which lists the quotes of messages that came after the last look.
        self._opened_at = core.vault.changes_since(None).cursor
        self.read_events = RecordLog(core.vault, READ_LOG, ReadEvent)
        core.features.register(
            Feature(
                logs=[
                    Log(FACTS, Fact),
                    Log(READ_LOG, ReadEvent, holds_text=False),
                    Log(MUTED_LOG, Muted, holds_text=False),
                ],
                sources=[SEARCH_SOURCE, FileSource(FACTS_NOTE.__eq__, self._own_lines)],
                find=self.find,
                widen=self._add_sources,
                erase=self._erase,
                purge=self._purge,
                close=self.close,
            )
        )

    def view(self) -> View:
        """What holds now. The note is written only if the user's edits have changed the facts.

        It is nearly free when nothing has changed. Do not call it inside a transaction.
        """
        if not self._quotes.is_behind() and (view := self._unchanged()):
            return view
        with self._lock:
            return self._cache.repairing(self._refreshed)

    def listed(self, *, thorough: bool = False) -> View:
        """Like `view`, with the note brought up to date."""
        with self._lock:
            return self._cache.repairing(lambda: self._refreshed(thorough, writes_note=True))

    def said(self) -> Said:
        """What a change to the facts must know. Unlike a view, it costs no more for more facts."""
        with self._lock:
            if not self._seen or self._seen[0] != self._core.vault.version(FACTS_NOTE):
                self.view()
            else:
                self._cache.repairing(self._quotes.refresh)
            return self._quotes.said

    def promises(self) -> list[Fact]:
        """The explicit promises in messages that the memory model has not read, oldest first."""
        with self._lock:
            self._cache.repairing(self._quotes.refresh)
            version = self._quotes.version, self._core.vault.version(READ_LOG)
            if self._promises[0] != version:
                self._promises = version, self._unread(self._quotes.promises())
            return list(self._promises[1])

    def remarks(self, since: datetime | None = None) -> list[Remark]:
        """The sentences on amounts, days, duties and deeds that are unread, oldest first."""
        with self._lock:
            self._cache.repairing(self._quotes.refresh)
            version = self._quotes.readings, self._core.vault.version(READ_LOG)
            if self._remarks[0] != version:
                found = (
                    Remark(text, datetime.fromisoformat(at), key, thread, speaker)
                    for thread, key, at, speaker, texts in self._unread_messages()
                    for text in texts
                )
                self._remarks = version, sorted(found, key=lambda remark: remark.at)
            every = self._remarks[1]
        return every[bisect_left(every, since, key=lambda remark: remark.at) if since else 0 :]

    def has_unread(self, since: datetime | None) -> bool:
        """Whether the memory model has yet to read a message that tells of something."""
        times = (datetime.fromisoformat(at) for _, _, at, *_ in self._unread_messages()[::-1])
        return any(not since or since <= at for at in times)

    def _unread_messages(self) -> list[list[Any]]:
        with self._lock:
            self._cache.repairing(self._quotes.refresh)
            read = self._understood()
            told = (row for thread in self._quotes.by_path.values() for row in thread.told)
            return [row for row in told if (row[0], row[1]) not in read]

    def _understood(self) -> set[tuple[str | None, str]]:
        return {(e.thread_id, key) for e in self.read_events.all() for key in e.understood}

    def sense_of(self, text: str) -> Sense | None:
        with self._lock:
            return self._cache.repairing(lambda: self.meaning.of_fact(text))

    def note_the_change(self) -> None:
        """Have the note follow a change to the facts: now if it is short, and otherwise soon."""
        if len(self.log.stored()) + len(self._quotes.said.by_id) <= _SHORT_NOTE:
            self.listed()
        else:
            self._write_note_in(_PAUSE_SECONDS)

    def sync(self) -> None:
        """Make every vector that is missing. A list of the first release is not rewritten yet."""
        reading = note.read_note(self._note_text() or "")
        if reading.listed or not reading.inside:
            self.listed(thorough=True)

    def text(self) -> str:
        """The current facts as Markdown, each with its date and ids."""
        facts = [entry.fact for entry in self.listed().entries]
        language = self._language(facts)
        parts = note.listing(facts, language, self._core.clock.day_of)
        nothing = say(language, "Nothing is known of the user yet.", "아직 아는 것이 없습니다.")
        return "\n\n".join(parts) or nothing

    def quotes_in(self, query: str, said: Sequence[Hit]) -> list[Hit]:
        """The current quotes of these messages as hits, unless another sentence matched."""
        quotes = defaultdict(list)
        for fact in (entry.fact for entry in self.view().entries if entry.fact.origin == "quote"):
            quotes[fact.sources[0]].append(fact)
        keys = keys_of(query)
        return [
            replace(hit, id=quote.id, kind="fact", text=quote.text, title="", context=())
            for hit in said
            for quote in quotes.get(hit.id, ())
            if thread_path(quote.thread_id or "") == hit.path
            and (keys & keys_of(quote.text) or not keys & keys_of(hit.text))
        ]

    def find(self, fact_id: str) -> Fact | None:
        return self.view().by_id.get(fact_id)

    def close(self) -> None:
        vault = self._core.vault
        try:
            changes = vault.changes_since(self._opened_at)
            written, self._opened_at = changes.items, changes.cursor
            if vault.is_writable and any(layout.is_under(p, layout.CONVERSATIONS) for p in written):
                self._is_note_due = True
            self.write_note_if_due()
        except BrainError as error:
            vault.warn(f"{FACTS_NOTE} is not up to date, and is written at the next use: {error}")
        finally:
            with self._lock:
                self._cache.close()

    def _add_sources(self, erasure: Erasure) -> None:
        """A quote is its message's own words, so that goes too. Other facts' sources are named."""
        if self.log.all() or any(map(_DIGEST.fullmatch, erasure.ids)):
            said = self.said().by_id
        else:
            said = {}
        found = [self.log.get(key) or said.get(key) for key in erasure.ids]
        for fact in filter(None, found):
            if fact.origin == "quote":
                erasure.thread_id = fact.thread_id
                erasure.message_ids.add(fact.sources[0])
            else:
                erasure.related += fact.sources
            if fact.origin == "aside":
                erasure.kept_notes.append(FACTS_NOTE)

    def _erase(self, erasure: Erasure, transaction: Transaction) -> None:
        self.forgetting.erase(erasure, transaction, self._quotes.said)

    def _purge(self, erasure: Erasure) -> None:
        with self._lock:
            self._latest, self._promises, self._remarks = None, (None, []), (None, [])
            self.forgetting.purge()
            self.listed(thorough=True)
            in_use = self._quotes.by_path.keys(), self.meaning.keys()
            self._cache.repairing(lambda: self._cache.keep_only(*in_use))

    def _unchanged(self) -> View | None:
        """The latest view, unless a log, a quote, the note or the day has changed since."""
        latest, seen = self._latest, self._seen
        if not (latest and seen) or self.meaning.is_behind or latest[0] != self._version():
            return None
        return latest[1] if seen[0] == self._core.vault.version(FACTS_NOTE) else None

    def _refreshed(self, thorough: bool = False, *, writes_note: bool = False) -> View:
        self._quotes.refresh(everything=thorough)
        vault = self._core.vault
        if (view := self._unchanged()) and (view is self._listed or not writes_note):
            return view
        is_behind = self.meaning.is_behind
        quotes = self._unread(self._quotes.all())
        texts = [fact.stated for fact in (*self.log.all(), *reversed(quotes))]
        # First, since an embedding model is never called while the vault is locked.
        senses = self.meaning.of_facts(texts, None if thorough else _VECTORS_AT_ONCE)
        made_for, view = self._latest or (None, None)
        last_seen, last = self._seen or (None, None)
        with vault.reading():
            version, seen = self._version(), vault.version(FACTS_NOTE)
            text = None
            if vault.is_writable:
                text = last if last and seen == last_seen else self._note_text()
            if text and text != last:
                self._take_in(text, senses)
            is_changed = bool(self.log.staged())
            if is_changed or is_behind or not view or made_for != version:
                said, muted = self._quotes.said, self.forgetting.muted()
                view = View(self.log.all(), quotes, senses, said, muted, self._core.clock, view)
            # An edit is answered in its own transaction, so that it is never taken in twice.
            if (writes_note := writes_note or is_changed) and text is not None:
                text = self._write_note(view) if view.by_id or seen else text
        self._latest, self._seen = (version, view), (seen, text or "")
        if writes_note:
            self._listed = view
        elif text != last:
            self._listed = None
        if view is self._listed:
            self._is_note_due = False
        elif not self._is_note_due:
            self._write_note_in(_LONGEST_WAIT_SECONDS)
        return view

    def _write_note_in(self, seconds: float) -> None:
        vault = self._core.vault
        self._is_note_due = vault.is_writable
        if self._is_note_due:
            vault.jobs.submit(
                "facts-note",
                self.write_note_if_due,
                delay=seconds,
                max_delay=_LONGEST_WAIT_SECONDS,
                finish=True,
            )

    def write_note_if_due(self) -> None:
        """Write the note now and not later. A vault that was deleted is not made again."""
        if self._is_note_due and self._core.vault.exists(layout.FORMAT):
            self.listed()

    def _version(self) -> object:
        logs = map(self._core.vault.version, (FACTS, READ_LOG, MUTED_LOG))
        return self._quotes.version, self._core.clock.today(), *logs

    def _take_in(self, text: str, senses: Mapping[str, Sense]) -> None:
        quoted = [with_safety(q, senses.get(q.stated)) for q in self._quotes.all()]
        edits = Edits(self.log, self._quotes.said, self._core.clock.now())
        edits.take_in(note.read_note(text), quoted)

    def _note_text(self) -> str | None:
        """None when it is excluded or cannot be read. It is then left alone."""
        vault = self._core.vault
        if vault.is_hidden(FACTS_NOTE):
            return None
        try:
            return vault.read_text(FACTS_NOTE) if vault.exists(FACTS_NOTE) else ""
        except BrainError as error:
            vault.warn(str(error))
            return None

    def _unread(self, quotes: Sequence[Fact]) -> list[Fact]:
        """Those that the memory model has not put into its own words, oldest first."""
        read = self._understood()
        unread = [q for q in quotes if (q.thread_id, q.sources[0]) not in read]
        unread.sort(key=lambda quote: quote.at)
        kept = {q.id for q in sorted(unread, key=lambda q: q.kind in PINNED)[-_MAX_QUOTES:]}
        return [quote for quote in unread if quote.id in kept]

    def _write_note(self, view: View) -> str:
        current = [entry.fact for entry in view.entries]
        listed = [fact for fact in current if fact.origin != "aside"]
        history = [fact for fact in view.history[::-1] if not fact.withdrawn]
        language, day_of = self._language(current), self._core.clock.day_of
        with self._core.vault.transaction() as transaction:
            generated.rewrite(
                self._core.vault,
                FACTS_NOTE,
                lambda text: note.with_list(text, [*listed, *history], language, day_of),
                new=note.empty_note(language),
            )
            return decode(transaction.read(FACTS_NOTE) or b"")

    def _language(self, facts: Iterable[Fact]) -> Language:
        return self._core.language_for(" ".join(fact.text for fact in facts))

    def _own_lines(self, path: str, text: str) -> list[Document]:
        """The facts in the list are searched through their log."""
        if not note.read_note(text).outside:
            return []
        return NoteReader(self._core.vault, self._core.clock)(path, note.without_list(text))
