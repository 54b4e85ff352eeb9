"""Imports every conversation and transcript that a file, a folder or a zip holds."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from brain_graph.core import Core
from brain_graph.errors import (
    InvalidInputError,
    NotFoundError,
    UnreadableFileError,
    describe_invalid,
)
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Meeting
from brain_graph.kinds.meetings import Meetings, is_transcript
from brain_graph.language.encodings import decode, normalize
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.sentences import clip, one_line
from brain_graph.limits import MAX_FILE_BYTES
from brain_graph.search.indexing.index import Progress, no_progress
from brain_graph.sources.imports.backup import Backup, is_export
from brain_graph.sources.imports.chatgpt import read_chatgpt
from brain_graph.sources.imports.chats import Chat, messages_of, store_thread
from brain_graph.sources.imports.claude import read_claude
from brain_graph.sources.imports.gemini import (
    Activity,
    as_chats,
    in_known_language,
    is_activity,
    read_activity,
    read_cards,
    read_workspace,
)
from brain_graph.sources.imports.raven import import_raven, state_folder
from brain_graph.sources.imports.sources import (
    PAGES,
    READ_ERRORS,
    Source,
    find_sources,
    read_json_items,
)
from brain_graph.sources.imports.transcripts import (
    CAPTIONS,
    MeetingName,
    Transcript,
    is_same_speech,
    rank_of,
    read_name,
    read_transcript,
    recording_of,
    spoken_words,
)
from brain_graph.vault.akashic.messages import Message

_STAGE = "Importing (kB)"
# Other writers wait for one batch at the most.
_BATCH_MESSAGES, _BATCH_CHARS = 1_000, 4_000_000
_NEARLY_AS_MUCH = 0.7
_EXPECTED = (
    "ChatGPT, Claude.ai or Gemini conversations and no .vtt or .srt transcript. ChatGPT's are in"
    " conversations.json, Claude.ai's in conversations-000.zip, and Gemini's in a Takeout of"
    " My Activity > Gemini Apps"
)


@dataclass
class Imported:
    """What an import added.

    `already_there` counts the messages and meetings that were imported before, or forgotten since.
    `problems` name what was left out, and `warnings` what was imported on a guess. `restored`
    counts the rows and files from an export of brain-graph's own, or the parts of imported tasks.
    """

    conversations: int = 0
    messages: int = 0
    meetings: int = 0
    already_there: int = 0
    restored: int = 0
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def import_file(
    core: Core, records: LinkedRecords, backup: Backup, path: Path, progress: Progress = no_progress
) -> Imported:
    """Import whatever `path` holds. Raises when nothing at all can be read."""
    if not path.exists():
        raise NotFoundError(f"{path} does not exist")
    if path.is_file() and is_export(path):
        restored = backup.restore(path)
        return Imported(restored=restored.rows + restored.files, problems=restored.problems)
    if raven := state_folder(path):
        tasks = import_raven(core, records.decisions, raven)
        added = sum(tasks.added.values())
        if not (added or tasks.already_there or tasks.problems):
            raise InvalidInputError(f"{raven} holds no task, decision, dialogue or belief")
        return Imported(restored=added, already_there=tasks.already_there, problems=tasks.problems)
    return _Import(core, records.meetings, progress).run(path)


class _Import:
    """One run. It may be stopped at any point, and the next adds the rest."""

    def __init__(self, core: Core, meetings: Meetings, progress: Progress) -> None:
        self._core = core
        self._meetings = meetings
        self._progress = progress
        self._report = Imported()
        self._batch: list[tuple[Chat, list[Message], bool]] = []
        self._undated: list[tuple[Chat, Source]] = []
        self._earliest: datetime | None = None
        self._bytes_done = self._bytes_in_all = self._read = 0

    def run(self, path: Path) -> Imported:
        problems = self._report.problems
        with ExitStack() as stack:
            sources = find_sources(path, stack, problems)
            self._bytes_in_all = sum(source.size for source in sources)
            recordings: dict[object, list[Source]] = {}
            for source in sorted(sources, key=lambda source: rank_of(source.name)):
                key = recording_of(source.name) if source.form == "transcript" else source.name
                recordings.setdefault(key, []).append(source)
            for files in sorted(recordings.values(), key=lambda files: files[0].name):
                self._read_best(files)
        self._add_undated()
        self._store_batch()
        if problems and not self._read:
            raise UnreadableFileError("; ".join(problems[:3]), problems=problems)
        if not self._read:
            raise InvalidInputError(f"{path} holds no {_EXPECTED}")
        report = self._report
        if not (report.messages or report.meetings or report.already_there or problems):
            problems.append(f"{path}: its conversations are empty, or off the record")
        return report

    def _read_best(self, files: list[Source]) -> None:
        """Of several files of one recording, read the first that can be read."""
        for source in files:
            try:
                (self._meeting if source.form == "transcript" else self._chats)(source)
            except (*READ_ERRORS, InvalidInputError) as error:
                self._report.problems.append(f"{source.name}: cannot be read: {error}")
            else:
                break
        self._bytes_done += sum(source.size for source in files)
        self._advance(0)

    def _chats(self, source: Source) -> None:
        activities: list[Activity] = []
        try:
            if source.suffix in PAGES:
                activities += read_cards(source.pieces(self._advance), self._core.clock.zone)
            else:
                self._take(self._rows_in(source, activities), source)
        finally:
            # Also what came before damage in the file.
            self._take(as_chats(activities), source)
        if count := sum(activity.at is None for activity in activities):
            self._report.warnings.append(
                f"{source.name}: entries with unreadable times, dated like the one before: {count}"
            )
        if any(activity.reply for activity in activities) and not in_known_language(activities):
            self._report.warnings.append(
                f"{source.name}: is neither in English nor in Korean, so a prompt may keep"
                " Takeout's own words, and one without a reply is left out"
            )

    def _take(self, chats: Iterator[Chat], source: Source) -> None:
        for chat in chats:
            self._read += 1
            if began := chat.at or next((said.at for said in chat.said if said.at), None):
                self._earliest = min(began, self._earliest or began)
                self._add(chat, began, is_dated=True)
            elif chat.said:
                self._undated.append((chat, source))

    def _rows_in(self, source: Source, activities: list[Activity]) -> Iterator[Chat]:
        """Yield a file's chats. Gemini's prompts, which are spread over it, go to `activities`."""
        for number, row in enumerate(read_json_items(source, self._advance), 1):
            try:
                if is_activity(row):
                    activities += filter(None, [read_activity(row)])
                    continue
                chat = _read_chat(row)
            except (ValidationError, UnreadableFileError) as error:
                reason = describe_invalid(error) if isinstance(error, ValidationError) else error
                self._report.problems.append(f"{_place(source, number, row)} is left out: {reason}")
            else:
                self._report.problems += [
                    f"{_place(source, number, row)}: {p}" for p in chat.problems
                ]
                yield chat

    def _add_undated(self) -> None:
        """Add the undated chats as old as the oldest, so that none passes for the latest word."""
        for chat, source in self._undated:
            began = self._earliest or source.saved_at
            self._add(chat, began, is_dated=False)
            self._report.warnings.append(
                f"{source.name}: {clip(chat.title or chat.id, 20)!r} has no date, and is filed"
                f" under {self._core.clock.day_of(began)}"
            )

    def _add(self, chat: Chat, began: datetime, *, is_dated: bool) -> None:
        if messages := messages_of(chat, began):
            self._batch.append((chat, messages, is_dated))
        sizes = [len(message.content) for _, held, _ in self._batch for message in held]
        if len(sizes) >= _BATCH_MESSAGES or sum(sizes) >= _BATCH_CHARS:
            self._store_batch()

    def _store_batch(self) -> None:
        batch, self._batch = self._batch, []
        with self._core.vault.transaction():
            for chat, messages, is_dated in batch:
                added = store_thread(self._core, chat, messages, is_dated=is_dated)
                self._report.conversations += bool(added)
                self._report.messages += added
                self._report.already_there += len(messages) - added

    def _meeting(self, source: Source) -> None:
        if source.size > MAX_FILE_BYTES:
            raise UnreadableFileError("it is over the limit of 10 MB")
        with source.open() as stream:
            transcript = read_transcript(decode(stream.read()))
        report, name = self._report, read_name(source.name, transcript.header, self._core.clock)
        if self._meetings.was_forgotten(transcript.scrolled, name.recording):
            saved = None
        elif not (known := self._same_meeting(name, transcript)):
            saved = self._meetings.add_transcript(
                name.title,
                transcript.speakers,
                transcript.text,
                name.at or source.saved_at,
                is_dated=name.at is not None,
                recording=name.recording,
            )
        elif _is_better(transcript, known, is_captions=rank_of(source.name) == CAPTIONS):
            saved = self._meetings.replace_transcript(known, transcript.speakers, transcript.text)
        else:
            saved = None
        self._read += 1
        if count := transcript.unread_cues:
            report.problems.append(f"{source.name}: cues with unreadable times, left out: {count}")
        if saved is None:
            report.already_there += 1
            return
        report.meetings += 1
        report.warnings += [f"{source.name}: {warning}" for warning in saved.warnings]
        if name.at is None:
            report.warnings.append(
                f"{source.name}: has no date, so it is filed under the day on which it was saved."
                " To correct that, put the date in its name (2026-03-14) and import it again"
            )

    def _same_meeting(self, name: MeetingName, transcript: Transcript) -> Meeting | None:
        """The meeting that another file of this recording gave."""
        same = (m for m in self._meetings.all() if (m.title, m.at) == (name.title, name.at))
        return next(
            (m for m in same if is_transcript(m) and is_same_speech(m.notes, transcript.text)), None
        )

    def _advance(self, bytes_read: int) -> None:
        self._progress(_STAGE, (self._bytes_done + bytes_read) // 1000, self._bytes_in_all // 1000)


def _is_better(transcript: Transcript, known: Meeting, *, is_captions: bool) -> bool:
    """Whether to keep this in place of what is on record. It must not say much less."""
    new, old = (set(spoken_words(text)) for text in (transcript.text, known.notes))
    if mask_secrets(transcript.text) == known.notes or len(new) < _NEARLY_AS_MUCH * len(old):
        return False
    lead = len(transcript.speakers) - len(known.participants)
    return lead > 0 or (lead == 0 and (not is_captions or new >= old))


def _read_chat(row: Any) -> Chat:
    if isinstance(row, dict) and "chat_messages" in row:
        return read_claude(row)
    if isinstance(row, dict) and row.get("mapping") is not None:
        return read_chatgpt(row)
    if isinstance(row, dict) and "conversation_turns" in row:
        return read_workspace(row)
    raise UnreadableFileError(
        "it has neither ChatGPT's mapping, nor Claude.ai's chat_messages, nor Gemini's header"
    )


def _place(source: Source, number: int, row: Any) -> str:
    keys = ("title", "name", "id", "uuid") if isinstance(row, dict) else ()
    name = next((row[key] for key in keys if row.get(key)), None)
    called = f" ({clip(one_line(normalize(str(name))), 20)!r})" if name else ""
    return f"{source.name}: conversation {number}{called}"
