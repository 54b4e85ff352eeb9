"""Draws lessons from the event log: mended tool calls, and with no model quoted corrections."""

import json
import threading
from collections.abc import Iterable, Iterator
from datetime import timedelta

from brain_graph.core import Core
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.kind import Provenance
from brain_graph.kinds.lessons.corrections import SITTING, correction_in, dialogue_of, sitting_until
from brain_graph.kinds.lessons.lesson import Lesson, Lessons
from brain_graph.kinds.lessons.mends import is_the_works_fault, mended_by
from brain_graph.language.sentences import clip, one_line
from brain_graph.language.topics import says_something
from brain_graph.vault import layout
from brain_graph.vault.akashic.conversations import CONVERSATION_LOGGED
from brain_graph.vault.akashic.events import Event, day_path
from brain_graph.vault.akashic.tool_calls import TOOL_CALLED
from brain_graph.vault.names import digest
from brain_graph.vault.projection import Projection

_CACHE = "lessons.json"
# A turn reads no further back than this, and no more events or messages. `extract` reads them all.
_RECENT, _MOST_A_TURN = timedelta(days=90), 300
_CUE_TOKENS = 30
# The next process reads fewer events than this again, which spares each turn a write.
_SAVED_EVERY = 30


class Learner:
    """Reading an event twice changes nothing, so how far it has read is only a cache."""

    def __init__(self, core: Core, lessons: Lessons, profile: Profile, *, quotes: bool) -> None:
        self._core = core
        self._lessons = lessons
        self._profile = profile
        self.quotes = quotes and core.settings.consolidation.quotes
        self._unread: set[str] = set()
        # For each day's log, the last event that was read.
        self._last: dict[str, str] = {}
        self._unsaved = 0
        self._written = Projection(core.vault.changes_since, self._note, self._start)
        self._reading = threading.Lock()

    def catch_up(self, *, is_asked: bool = False) -> list[str]:
        """Read the events that are new, and return the ids of the lessons that they add."""
        core = self._core
        if not core.vault.is_writable or not self._reading.acquire(blocking=is_asked):
            return []
        try:
            with self._written.current():
                oldest = "" if is_asked else day_path(core.clock.now() - _RECENT)
                paths = sorted(path for path in self._unread if path >= oldest)
                self._unread.difference_update(paths)
            known = {line.id for line in self._lessons.folder.log.all()} if is_asked else None
            self._read(paths, None if is_asked else _MOST_A_TURN)
        finally:
            self._reading.release()
        lines = () if known is None else self._lessons.folder.log.all()
        return [line.id for line in lines if line.id not in (known or ())]

    def _note(self, paths: Iterable[str]) -> None:
        self._unread.update(path for path in paths if layout.is_under(path, layout.EVENTS))

    def _start(self) -> None:
        self._note(self._core.vault.files(layout.EVENTS, ".jsonl"))
        try:
            self._last = dict(json.loads((self._core.vault.index_dir / _CACHE).read_bytes()))
        except (OSError, ValueError, TypeError):
            self._last = {}

    def _read(self, paths: list[str], most: int | None) -> None:
        count = 0
        try:
            while paths:
                events, last = self._core.events.in_file(paths[0]), self._last.get(paths[0])
                start = next((n + 1 for n, event in enumerate(events) if event.id == last), 0)
                for event in events[start:]:
                    if most and count >= most:
                        return
                    count += len(event.data.get("message_ids") or [event])
                    if event.type == TOOL_CALLED and event.session_id and "tool" in event.data:
                        self._read_call(event)
                    elif event.type == CONVERSATION_LOGGED and self.quotes:
                        self._read_messages(event)
                    self._last[paths[0]] = event.id
                del paths[0]
        finally:
            self._unread.update(paths)
            self._unsaved += count
            if self._unsaved >= _SAVED_EVERY:
                self._save()

    def _save(self) -> None:
        self._unsaved = 0
        try:
            (self._core.vault.index_dir / _CACHE).write_text(json.dumps(self._last))
        except OSError as error:
            self._core.vault.warn(f"The next process reads the events for lessons again: {error}")

    def _read_messages(self, event: Event) -> None:
        """A reply is read too, since it may show the message before it to be a correction."""
        logged = set(event.data.get("message_ids") or ())
        thread = self._core.conversations.thread(event.session_id or "")
        said = dialogue_of(thread, self._core.settings)
        for end in (place + 1 for place, message in enumerate(said) if message.id in logged):
            sitting = sitting_until(said, end)
            if not (found := correction_in(sitting)):
                continue
            words, job = found
            place = max(n for n, message in enumerate(sitting) if message.role == "user")
            message = sitting[place]
            context = [job, sitting[place - 1]] if job else []
            muted = self._profile.forgetting.muted()
            if any((m.thread_id, m.id) in muted for m in (message, *context)):
                continue
            lesson = Lesson(
                do=words,
                asked=job.content if job else "",
                cues=clip(one_line(context[-1].content), _CUE_TOKENS) if job else "",
                speaker=message.name or "" if self._core.settings.shared else "",
            )
            sources = tuple(m.id for m in (message, *context))
            source = Provenance("quote", message.at, sources, message.thread_id, words)
            with self._core.vault.transaction():
                # One of them may have been forgotten since it was read.
                if {m.id for m in self._core.conversations.thread(message.thread_id)} >= {*sources}:
                    self._lessons.learn(
                        lesson, source, key=_key(message.thread_id, *sources, words)
                    )

    def _read_call(self, event: Event) -> None:
        call, lessons = event.data, self._lessons
        said = Provenance("quote", event.timestamp, (event.id,), event.session_id)
        command, failed = call.get("command"), bool(call.get("failed"))
        for line in lessons.folder.log.all() if command else ():
            value = line.value
            is_followed = (value.get("tool"), value.get("worked")) == (call["tool"], command)
            # One whose mend is another step before the same command is not followed by that alone.
            if is_followed and value.get("tried") != command and not line.superseded_by:
                is_own = value.get("agent", "") in ("", call.get("agent"))
                is_news = failed != bool(value.get("retired"))
                if is_own and is_news and not is_the_works_fault(call.get("error", "")):
                    lessons.note(line.id, said, retired=failed)
        if failed:
            return
        for failure, lesson in reversed(list(mended_by(event, list(self._calls_before(event))))):
            thread = self._core.conversations.thread(event.session_id or "")
            asked = [m for m in thread if m.role == "user" and m.at <= failure.timestamp]
            jobs = [m for m in asked if says_something(m.content)][-1:]
            if jobs and not self._core.settings.shared:
                lesson.asked = jobs[0].content
            sources = (event.id, failure.id, *(job.id for job in jobs))
            with self._core.vault.transaction():
                if self._core.events.get(event.id) and self._core.events.get(failure.id):
                    source = Provenance("quote", event.timestamp, sources, event.session_id)
                    lessons.learn(lesson, source, key=_key(failure.id))

    def _calls_before(self, event: Event) -> Iterator[Event]:
        """Those of its thread and agent, in the order of the log."""
        days = dict.fromkeys(map(day_path, (event.timestamp - SITTING, event.timestamp)))
        for other in (e for day in days for e in self._core.events.in_file(day)):
            if other.id == event.id:
                return
            is_call = other.type == TOOL_CALLED and "tool" in other.data
            is_same_run = is_call and other.session_id == event.session_id
            if is_same_run and other.data.get("agent") == event.data.get("agent"):
                yield other


def _key(*occasion: str) -> str:
    return digest(*occasion)[:14]
