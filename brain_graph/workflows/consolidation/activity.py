"""Turns one day of the timeline into the items that its summary is made from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from brain_graph.core import Core
from brain_graph.kinds.folder import NotedRecord
from brain_graph.kinds.linked.models import Question
from brain_graph.kinds.meetings import is_transcript
from brain_graph.kinds.timeline import Stretch, Timeline
from brain_graph.kinds.working import Entry
from brain_graph.vault.akashic.conversations import CONVERSATION_LOGGED, thread_path
from brain_graph.vault.akashic.events import Event, day_path
from brain_graph.workflows.consolidation.items import (
    QUESTION,
    Activity,
    Gap,
    Item,
    as_decision,
    commitment_state,
    items_of,
)
from brain_graph.workflows.consolidation.summary import Period


class ActivityReader:
    def __init__(self, core: Core, timeline: Timeline) -> None:
        self._core = core
        self._timeline = timeline
        self.possible_days = timeline.possible_days

    def last_active(self, before: date) -> Activity | None:
        """The latest day before `before` that has an item."""
        while day := self._timeline.last_active_day(before):
            if (found := self.day(day)) and found.items:
                return found
            before = day
        return None

    def period(self, period: Period) -> list[Activity]:
        return list(filter(None, map(self.day, period.days)))

    def day(self, day: date, thread_id: str | None = None) -> Activity | None:
        """One day, or None if not even an event was logged. `thread_id` skips other threads."""
        stretch = self._timeline.between(day, day)
        items: list[Item] = []
        gaps = list(self._damaged(day))
        for event in stretch.events:
            if event.type != CONVERSATION_LOGGED or not event.session_id:
                items += items_of(event, self._core)
            elif thread_id in (None, event.session_id):
                found = list(self._messages(event, event.session_id))
                items += (each for each in found if isinstance(each, Item))
                gaps += (each for each in found if isinstance(each, Gap))
        items = self._with_records(items, stretch)
        # By the instant: on the night that clocks go back, local times repeat.
        items.sort(key=lambda item: item.at.timestamp())
        asked = self._timeline.records.open_questions.on(day) if items and thread_id is None else []
        questions = list(map(self._question_item, asked))
        return (
            Activity(day, stretch.events, items, gaps, questions)
            if stretch.events or items
            else None
        )

    def _damaged(self, day: date) -> Iterator[Gap]:
        clock = self._core.clock
        for path in dict.fromkeys(map(day_path, (clock.start_of(day), clock.end_of(day)))):
            for problem in self._core.events.problems_in(path):
                yield Gap("damaged", path, problem.removeprefix(f"{path}: "))

    def _messages(self, event: Event, thread_id: str) -> Iterator[Item | Gap]:
        log = self._core.conversations.log_at(path := thread_path(thread_id))
        ids = event.data.get("message_ids")
        wanted = list(map(str, ids)) if isinstance(ids, list) else []
        found = {message.id: message for message in log.many(wanted)}
        for message_id in wanted:
            if (message := found.get(message_id)) and not message.discarded:
                yield Item(
                    "message",
                    message.content,
                    (message.id, event.id),
                    self._core.clock.local(event.timestamp),
                    path,
                    people=(message.name,) if message.name else (),
                    role=message.role,
                    speaker=message.named_speaker,
                    thread=thread_id,
                )
            elif not message and not log.is_forgotten(message_id):
                yield Gap("missing", path, message_id)

    def _with_records(self, logged: Sequence[Item], stretch: Stretch) -> list[Item]:
        """`logged`, with each record of the day in the place of its event's item, or after them."""
        joined = list(logged)
        places: dict[object, list[int]] = {}
        for place, item in enumerate(logged):
            if item.is_origin:
                # The plugin's events do not name their record, and are known by their text.
                name = item.sources[0] if len(item.sources) > 1 else (item.kind, item.text)
                places.setdefault(name, []).append(place)
        for own, noted_decisions in self._record_items(stretch):
            if found := places.get(own.sources[0]) or places.get((own.kind, own.text)):
                event = logged[place := found.pop(0)]
                # A commitment's record tells how it stands now, and its event how it began.
                base = event if own.kind == "commitment" else own
                sources = (own.sources[0], event.sources[-1])
                own = joined[place] = replace(base, sources=sources, thread=event.thread)
            else:
                joined.append(own)
            joined += (replace(own, kind="decision", text=t, detail="") for t in noted_decisions)
        return joined

    def _record_items(self, day: Stretch) -> Iterator[tuple[Item, Sequence[str]]]:
        """Each item, with the decisions that it lists and that have no record of their own."""
        for meeting in (each for each in day.meetings if not each.is_history):
            item = self._item(meeting, meeting.participants)
            item = replace(item, kind="meeting", text=meeting.title, detail=meeting.notes)
            item = replace(item, is_transcript=is_transcript(meeting))
            yield replace(item, is_part=bool(meeting.is_part)), meeting.noted_decisions
        for decision in (each for each in day.decisions if not each.is_history):
            item = self._item(decision, decision.participants)
            yield as_decision(item, decision.title, decision.decision, decision.reasoning), ()
        done = {owed.id for owed in day.completed if owed.from_note}
        for owed in day.promised:
            language = self._core.language_for(owed.description)
            due = commitment_state("done" * (owed.id in done), owed.due_date or "", language)
            item = self._item(owed, [owed.assigned_to])
            yield replace(item, kind="commitment", text=owed.description, detail=due), ()
        yield from ((self._question_item(q), ()) for q in day.questions if not q.is_history)
        yield from ((self._entry_item(entry), ()) for entry in day.entries)

    def _item(self, record: NotedRecord, people: Sequence[str] = ()) -> Item:
        log = self._timeline.records.folder_of(record).log
        return Item(
            "other",
            "",
            (record.id,),
            self._core.clock.local(record.at),
            log.from_notes.path if isinstance(record, Question) else log.path,
            path=record.vault_path or "",
            people=tuple(filter(None, people)),
        )

    def _question_item(self, asked: Question) -> Item:
        item, speaker = self._item(asked), asked.speaker or ""
        return replace(item, kind="note", text=asked.question, role=QUESTION, speaker=speaker)

    def _entry_item(self, entry: Entry) -> Item:
        context = entry.context_summary
        return Item(
            "context" if context else "decision" if entry.type == "decision" else "note",
            context or entry.content,
            (entry.id,),
            self._core.clock.local(entry.timestamp),
            self._timeline.working.path_of(entry),
            detail=entry.reasoning or "",
            thread=entry.thread_id,
        )
