"""`brain.write` and `brain_write`: stores one sentence as a record of the type that is named."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError, RefusedError
from brain_graph.kinds.commitments.quoted import QuotedPromises
from brain_graph.kinds.facts.fallback.reader import tells_of_the_past
from brain_graph.kinds.facts.keeping import Facts
from brain_graph.kinds.facts.support import Spoken
from brain_graph.kinds.kind import Provenance, Record
from brain_graph.kinds.lessons.lesson import Lesson, Lessons
from brain_graph.kinds.registry import Kinds
from brain_graph.kinds.working import WorkingMemory
from brain_graph.language.dates.parse import parse_date
from brain_graph.language.fields import choose
from brain_graph.limits import require_text
from brain_graph.vault.record_log import LogLine

WriteType = Literal["fact", "commitment", "happening", "lesson", "decision", "working", "scratch"]

# The types that take each detail.
_TAKEN_BY = {
    "replaces": ("fact", "lesson"),
    "until": ("fact",),
    "date": ("commitment", "happening"),
    "assigned_to": ("commitment",),
    "amount": ("happening",),
    "unit": ("happening",),
    "when": ("lesson",),
    "agent": ("lesson",),
}


@dataclass(frozen=True)
class Writer:
    """Checks the details that a type takes, and hands the sentence to that type's kind."""

    core: Core
    kinds: Kinds
    facts: Facts
    working: WorkingMemory
    promises: QuotedPromises

    def __call__(
        self,
        type: str,
        content: str,
        *,
        thread_id: str | None,
        run: Sequence[Spoken] = (),
        **details: Any,
    ) -> LogLine | Record[Any]:
        """`run` is what the agent has heard and read. Outside text in it supports no record."""
        kind: WriteType = choose(type, WriteType, "type")
        given = {name: details.pop(name, None) for name in _TAKEN_BY}
        if wrong := [
            name for name, value in given.items() if value and kind not in _TAKEN_BY[name]
        ]:
            types = " or ".join(_TAKEN_BY[wrong[0]])
            raise InvalidInputError(f"{wrong[0]} is only for the type {types}")
        if kind == "fact":
            until = self._day(given["until"]) if given["until"] else None
            return self.facts.write(content, given["replaces"], thread_id, run, until=until)
        if kind not in ("commitment", "happening", "lesson"):
            return self.working.write(kind, content, thread_id=thread_id, **details)
        self.facts.refuse_if_borrowed(require_text(content, "content"), run, thread_id)
        said = answering(self.core, thread_id)
        if kind == "lesson":
            if given["when"]:
                self.facts.refuse_if_borrowed(f"{given['when']} {content}", run, thread_id)
            return self._lesson(content, given, said)
        if kind == "commitment":
            return self.promises.track(content, given["assigned_to"], given["date"], said)
        day = given["date"] and self._day_of_happening(given["date"], content, given["amount"])
        fields = {
            "text": content,
            "date": day or None,
            "amount": given["amount"],
            "unit": given["unit"] or None,
        }
        return self.kinds["happening"].write(fields, said)

    def _lesson(self, content: str, given: dict[str, Any], said: Provenance) -> Record[Lesson]:
        lessons = self.kinds.of(Lessons)
        old = lessons.get(given["replaces"]) if given["replaces"] else None
        fields = {
            "do": content,
            "when": given["when"] or (old.value.when if old else ""),
            "agent": old.value.agent if old else given["agent"] or "",
            "speaker": self.core.speakers.current() or "",
        }
        if old and old.value.speaker and not self.core.speakers.is_current(old.value.speaker):
            raise RefusedError("That lesson is another user's")
        lesson = lessons.kind.read(lessons.kind.fields_of(fields))
        return lessons.get(lessons.learn(lesson, said, replacing=old.id if old else None))

    def _day(self, given: str | dt.date, prefer: Literal["past", "future"] = "future") -> dt.date:
        if isinstance(given, dt.datetime):
            return self.core.clock.day_of(given)
        return parse_date(str(given), self.core.clock.today(), prefer=prefer)

    def _day_of_happening(self, given: str | dt.date, text: str, amount: object) -> dt.date:
        """The nearer of two years. With an amount or a past tense, a weekday is the last one."""
        past, future, today = self._day(given, "past"), self._day(given), self.core.clock.today()
        if (future - past).days > 7:
            return min(past, future, key=lambda day: abs(day - today))
        return past if amount or tells_of_the_past(text) else future


def answering(core: Core, thread_id: str | None) -> Provenance:
    """A record that the agent writes rests on the message that it is answering."""
    thread = core.conversations.thread(thread_id) if thread_id else []
    asked = [message.id for message in thread if message.role == "user"]
    return Provenance(sources=tuple(asked[-1:]), thread_id=thread_id)
