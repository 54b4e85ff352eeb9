"""The kind `lesson`: when it applies and what to do. Repeats strengthen one, and news ends it."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import pairwise, zip_longest
from typing import Any

from pydantic import BaseModel, Field

from brain_graph.core import Feature
from brain_graph.errors import RefusedError
from brain_graph.kinds.declared import ID_PREFIX, Declared, DeclaredRecords
from brain_graph.kinds.facts.quotes import users_own
from brain_graph.kinds.kind import Provenance, Record
from brain_graph.kinds.noted import amending
from brain_graph.language.sentences import clip, one_line
from brain_graph.language.topics import keys_of, share_held, subject_keys
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.akashic.tool_calls import is_same_failure
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.rewriting import needles
from brain_graph.vault.speakers import attributed
from brain_graph.vault.transaction import Transaction

_SAME_WORDS = 0.8
_REQUEST_TOKENS = 40
# What a sentence turns down: "X" in "not X", "don't use X", "instead of X" and "X 말고".
_REJECTED = re.compile(
    r"(?i)\b(?:not|never|no (?:more|longer)|don['’]?t|stop|instead of|rather than)\s+"
    r"(?:us(?:e|ing)\s+)?([^,.;!?]+?)(?:\s+any ?more)?(?=[,.;!?]|$)"
    r"|(\S+)\s*(?:말고|대신|\S+지 ?[마말])"
)


class Lesson(BaseModel):
    """How to do a kind of job, as a correction, a mended tool call or a review taught it."""

    do: str = Field(pattern=r"\S", description="What to do, or for a tool what happened")
    when: str = Field("", description="The kind of job")
    cues: str = Field("", description="Other words by which a request for such a job is known")
    asked: str = Field("", description="The request at which it was learned")
    agent: str = Field("", description="The one agent that it is for. Otherwise it is the user's")
    speaker: str = Field("", description="In a shared vault, the one user for whom it holds")
    times: int = Field(1, ge=1, description="How often it was taught")
    retired: bool = Field(False, description="It was followed, and failed")
    tool: str = Field("", description="The tool whose call failed")
    tried: str = Field("", description="The command that failed")
    error: str = Field("", description="The last lines of that failure")
    worked: str = Field("", description="The command that then worked")
    review: str = Field("", description="The id of the review that drew it")

    @property
    def is_guidance(self) -> bool:
        """False for what a tool's result or a review showed, which is only data."""
        return not (self.tool or self.review)

    @property
    def in_words(self) -> str:
        """Without `error`, so that no tool's words are carried into another prompt."""
        job = self.when or (self.asked and not self.tool and f"after “{self.asked}”")
        return attributed([self.speaker], one_line(f"{job}: {self.do}" if job else self.do))

    def meets(self, tool: str, command: str, error: str) -> bool:
        """Whether it tells of this failure."""
        is_same_command = bool(command) and command == self.tried
        return tool == self.tool and (is_same_command or is_same_failure(error, self.error))


class Lessons(DeclaredRecords[Lesson]):
    """Stores a lesson once, however often it is taught."""

    def register(self) -> None:
        """Join forgetting. Call it after the features on whose records a lesson may rest."""
        self._core.features.register(Feature(erase=self._erase_drawn, rebuild=self._erase_now))

    def in_force(self) -> list[Record[Lesson]]:
        """Those that hold for the run's user, whichever agent's they are."""
        today, is_current = self._core.clock.today(), self._core.speakers.is_current
        held = (r for r in self._every() if r.holds_on(today) and not r.value.retired)
        return [r for r in held if not r.value.speaker or is_current(r.value.speaker)]

    def still_stands(self, record: Record[Lesson]) -> bool:
        """False for another speaker's, and for a quote whose message was edited or withdrawn."""
        if self._is_anothers(record):
            return False
        if record.origin != "quote" or not (record.quote and record.thread_id):
            return True
        said = self._core.conversations.log_at(thread_path(record.thread_id)).get(record.sources[0])
        return bool(said and not said.discarded and share_held(record.quote, said.content) == 1)

    def request_before(self, thread_id: str | None, message_id: str) -> Message | None:
        """The user's message before this one."""
        thread = self._core.conversations.thread(thread_id) if thread_id else []
        asked = [message for message in thread if message.role == "user"]
        return next((a for a, b in pairwise(asked) if b.id == message_id), None)

    def learn(
        self, lesson: Lesson, said: Provenance, *, replacing: str | None = None, key: str = ""
    ) -> str:
        """Store a lesson, or strengthen the one that it repeats. Returns the id that holds it.

        `replacing` is the id of one that it contradicts. With a `key`, which names the occasion,
        it is learned only once, even after it was forgotten. RefusedError if it rests on the words
        of someone who is not the user.
        """
        self._refuse_anothers(said)
        log, own_id = self.folder.log, key and ID_PREFIX + key
        with self._core.vault.transaction():
            if own_id and (log.get(own_id) or log.is_forgotten(own_id)):
                return own_id
            owner = (lesson.agent, lesson.speaker, lesson.tool)
            peers = [
                record
                for record in reversed(self._every())
                if not record.superseded_by
                and (record.value.agent, record.value.speaker, record.value.tool) == owner
            ]
            same = next((r for r in peers if _repeats(lesson, r.value)), None)
            if same and replacing in (None, same.id):
                return self.note(same.id, said, times=same.value.times + 1, retired=False)
            rivals = (r.id for r in peers if _gives_way(r, lesson, said))
            old_id = replacing or next(rivals, None)
            line = self._line(lesson, said, None)
            line = line.updated(id=own_id or line.id)
            return self._put(line, self.latest(old_id) if old_id else None, said)

    def note(self, record_id: str, said: Provenance, **fields: Any) -> str:
        """Change a lesson on the word of a later occasion, which counts once and can be undone."""
        self._refuse_anothers(said)
        with self._core.vault.transaction():
            line = self.latest(record_id)
            counted: list[Any] = [line, *(line.amendments or ())]
            is_counted = any(
                (each.thread_id, each.sources[:1]) == (said.thread_id, said.sources[:1])
                for each in counted
            )
            is_late = said.at and said.at < (line.changed_at or line.at)
            if not (said.sources and is_counted) and not is_late:
                after = line.updated(**self._content(line.value | fields))
                with amending(self.folder.log, line.id, said, self._core.clock.now()):
                    self.folder.change(line, after)
        return line.id

    def learn_from_review(
        self, review_id: str, decision_id: str, title: str, texts: Sequence[str]
    ) -> None:
        """They take the place of what earlier reviews of that decision drew."""
        said, when = Provenance(sources=(review_id, decision_id)), f"From the review of “{title}”"
        with self._core.vault.transaction():
            lines = self.folder.log.all()
            olds = [r.id for r in lines if decision_id in r.sources and not r.superseded_by]
            for old_id, text in zip_longest(olds, filter(str.strip, texts)):
                old = self.latest(old_id) if old_id else None
                if text:
                    lesson = Lesson(do=text, when=when, review=review_id)
                    self._put(self._line(lesson, said, None), old, said)
                elif old:
                    self.note(old.id, said, retired=True)

    def _is_anothers(self, said: Provenance | Record[Lesson]) -> bool:
        """Whether it rests on a message of a group's chat that is not the user's."""
        thread = self._core.conversations.thread(said.thread_id) if said.thread_id else []
        others = {m.id for m in thread if m.role == "user"}
        others -= {m.id for m in users_own(thread, self._core.settings)}
        return not others.isdisjoint(said.sources[:1])

    def _refuse_anothers(self, said: Provenance) -> None:
        if self._is_anothers(said):
            raise RefusedError("only the user gives lessons, and another speaker said this")

    def _write(self, value: Lesson, said: Provenance, until: date | None) -> str:
        speaker = value.speaker or self._core.speakers.current() or ""
        with self._core.vault.transaction():
            key = self.learn(value.model_copy(update={"speaker": speaker}), said)
            if until:
                self.folder.save(self.folder.require(key).updated(until=until))
        return key

    def _holds(self, record: Record[Lesson], today: date) -> bool:
        return record.holds_on(today) and not record.value.retired and self.still_stands(record)

    def _content(self, fields: dict[str, Any]) -> dict[str, Any]:
        # An emptied property is a field left out.
        given = self.kind.read({name: v for name, v in fields.items() if v is not None})
        given.asked = clip(one_line(given.asked), _REQUEST_TOKENS)
        content = super()._content(self.kind.fields_of(given))
        lesson = self.kind.read(content["value"])
        parts = [lesson.in_words, lesson.error and f"The failure said: “{lesson.error}”"]
        return content | {"words": " ".join(filter(None, parts)) + " (retired)" * lesson.retired}

    def _properties(self, line: Declared) -> dict[str, Any]:
        return {name: v for name, v in super()._properties(line).items() if v != ""}

    def _erase_drawn(self, erasure: Erasure, transaction: Transaction) -> None:
        """Add the lessons that rest on a call or a review that goes, or quote words that do."""
        starts = [one_line(start) for start in erasure.text_starts()]
        drawn = {
            line.id
            for line in self.folder.log.all()
            if erasure.covers(line.sources, line.thread_id)
            or line.value.get("review") in erasure.altered
            or (line.origin == "quote" and any(start in line.text for start in starts))
        }
        if drawn := drawn - erasure.ids:
            erasure.ids |= drawn
            self.erase(erasure, transaction)

    def _erase_now(self, erasure: Erasure) -> None:
        """A review also loses its lessons when a note that it cites is excluded."""
        if any(line.value.get("review") in erasure.altered for line in self.folder.log.all()):
            with self._core.vault.transaction() as transaction:
                before = set(erasure.ids)
                self._erase_drawn(erasure, transaction)
                ids, path = erasure.ids - before, self.folder.log.path
                erasure.erase_rows(transaction, path, lambda row: row["id"] in ids, needles(ids))


def _repeats(new: Lesson, old: Lesson) -> bool:
    if new.tool:
        is_same_mend = new.do == old.do or new.tried != new.worked == old.worked != old.tried
        return is_same_mend and old.meets(new.tool, new.tried, new.error)
    is_alike = min(share_held(new.do, old.do), share_held(old.do, new.do)) >= _SAME_WORDS
    is_same_job = not (new.when and old.when) or keys_of(new.when) == keys_of(old.when)
    return (
        is_alike
        and is_same_job
        and re.findall(r"\d+", new.do) == re.findall(r"\d+", old.do)
        and _stance(new.do) == _stance(old.do)
    )


def _gives_way(old: Record[Lesson], new: Lesson, said: Provenance) -> bool:
    """To another mend of its failure, to a model's reading of its quote, or to its opposite."""
    if new.tool:
        return new.tried == old.value.tried and old.value.meets(new.tool, new.tried, new.error)
    if said.sources and (old.thread_id, old.sources[:1]) == (said.thread_id, said.sources[:1]):
        return old.origin == "quote" != said.origin
    if said.origin == "model" or not (new.is_guidance and old.value.is_guidance):
        return False
    if new.when and old.value.when and share_held(new.when, old.value.when) < _SAME_WORDS:
        return False
    refused_before, refused = _stance(old.value.do), _stance(new.do)
    wanted_before, wanted = (subject_keys(_REJECTED.sub(" ", each.do)) for each in (old.value, new))
    # A shared word may be chance, so the two must also be about one job or have a second in common.
    about = [subject_keys(f"{each.when} {each.asked} {each.do}") for each in (old.value, new)]
    turned = [keys for keys in refused if keys <= wanted_before]
    turned += [keys for keys in refused_before if keys <= wanted]
    return bool(turned) and (len(about[0] & about[1]) > 1 or not (new.when or new.asked))


def _stance(text: str) -> set[frozenset[str]]:
    """The words of each thing that a text turns down."""
    phrases = (english or korean for english, korean in _REJECTED.findall(text))
    return {keys for phrase in phrases if (keys := subject_keys(phrase))}
