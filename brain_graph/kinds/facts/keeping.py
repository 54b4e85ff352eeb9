"""`brain.facts`: reading facts, writing one in place of another, and restoring one."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from itertools import islice
from typing import Any, cast

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError, NotFoundError, RefusedError
from brain_graph.kinds.facts.facts import Fact, FactFields, Said
from brain_graph.kinds.facts.fallback.reader import FactKind, kind_of
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.facts.support import Spoken, is_borrowed
from brain_graph.kinds.facts.view import View, with_safety
from brain_graph.kinds.facts.wording import covers, words_of
from brain_graph.kinds.kind import Kind, Provenance, Record, Records
from brain_graph.language.fields import split_list
from brain_graph.language.ids import short_id
from brain_graph.language.languages import language_of
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.sentences import one_line
from brain_graph.language.topics import keys_of, share_held, subject_keys
from brain_graph.limits import MAX_QUERY_CHARS, require_text
from brain_graph.search.scope import Scope
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import Message, with_thread
from brain_graph.vault.record_log import new_id
from brain_graph.vault.speakers import may_be_one

_RIVALS = 5
_LEAST_BEARING = 0.3
# An agent writes down what it has just been told.
_RECENT_MESSAGES = 3


class Facts:
    """Lists and restores the facts about the user. `brain.write("fact", ...)` adds one."""

    def __init__(self, core: Core, profile: Profile, on_read: Callable[[], None]) -> None:
        """`on_read` starts the memory model on any messages that it has not read."""
        self._core = core
        self._profile = profile
        self._on_read = on_read

    def all(self, include_superseded: bool = False) -> list[Fact]:
        """List the facts that hold now, newest first.

        Args:
            include_superseded: Also those that were replaced, were deleted or have ended.
        """
        self._on_read()
        view = self._profile.listed()
        facts = [entry.fact for entry in view.entries]
        if include_superseded:
            facts += view.history[::-1]
        return sorted(facts, key=lambda fact: fact.at, reverse=True)

    def restore(self, fact_id: str) -> Fact:
        """Make a superseded or deleted fact current again, in place of the one that replaced it."""
        said = self._profile.said()
        [fact, *_] = self._named(fact_id, "")
        fact = self._profile.log.restore(fact, said, self._core.clock.now())
        self._profile.note_the_change()
        return fact

    def end(self, fact_id: str) -> Fact:
        """Mark a fact as no longer true. It stays as history, and `restore` undoes this."""
        said = self._profile.said()
        [fact, *_] = self._named(fact_id, "")
        self._profile.log.end(fact, said, self._core.clock.now())
        self._profile.note_the_change()
        return self._profile.log.get(fact.id) or fact

    def write(
        self,
        content: str,
        replaces: str | Sequence[str] | None,
        thread_id: str | None,
        run: Sequence[Spoken] = (),
        *,
        until: date | None = None,
        kind: FactKind | None = None,
        given: Provenance | None = None,
    ) -> Fact:
        """Store a fact in place of those that `replaces` names. A repeat gives the known one.

        `run` is what the agent that writes it has heard and read. RefusedError if only an outside
        text there supports the fact. What `given` leaves out, such as the sources, is worked out.
        """
        text = mask_secrets(one_line(require_text(content, "content")))
        profile, said, now = self._profile, self._profile.said(), self._core.clock.now()
        replaced = self._replaced(text, replaces)
        speakers, given = self._core.speakers, given or Provenance()
        thread = self._core.conversations.thread(thread_id) if thread_id and given.sources else []
        told = [m for m in thread if m.id in given.sources and m.role == "user"]
        speaker = told[-1].name if told else speakers.current()
        is_own = partial(may_be_one, speaker) if told else speakers.is_current
        if others := [f.speaker for f in replaced if f.speaker and not is_own(f.speaker)]:
            raise RefusedError(
                f"Not stored: only {others[0]} can replace what {others[0]} said. Write it without"
                " `replaces`, and both are kept under their speakers' names"
            )
        self.refuse_if_borrowed(text, run, thread_id, [old.text for old in replaced])
        fact = Fact(id=new_id(now), text=text, kind=kind_of(text), at=now, origin=given.origin)
        fact = fact.updated(speaker=speaker, until=until)
        fact = with_safety(fact, profile.sense_of(text))
        if replaced and fact.kind == "fact":
            fact = fact.updated(kind=replaced[0].kind)
        if given.sources:
            fact = fact.updated(sources=given.sources, thread_id=thread_id)
        else:
            fact = self._cited(fact, thread_id, said, replaced, is_in_a_run=bool(run))
        with self._core.vault.transaction():
            fact = fact.updated(at=given.at or self._core.clock.now())
            stored = profile.log.add(fact, replaced, said)
            if kind and stored.kind != kind:
                profile.log.put(stored := stored.updated(kind=kind))
            if is_respelled := stored.text != text and any(f.id == stored.id for f in replaced):
                profile.log.put(stored := stored.updated(text=text))
        # The old spelling, left in the note, would pass for an edit.
        profile.listed() if is_respelled else profile.note_the_change()
        return stored

    def refuse_if_borrowed(
        self, text: str, run: Sequence[Spoken], thread_id: str | None, kept: Sequence[str] = ()
    ) -> None:
        if self.is_borrowed(text, run, thread_id, kept):
            raise RefusedError(
                "Not stored: this comes from a tool's result, an attachment or another agent, and"
                " only the user speaks for the user. If they said it, write it in their words;"
                " otherwise ask them, or keep it as a working note"
            )

    def is_borrowed(
        self, text: str, run: Sequence[Spoken], thread_id: str | None, kept: Sequence[str] = ()
    ) -> bool:
        """Whether only an outside text of the run supports `text`. It may keep parts of `kept`."""
        if not is_borrowed(text, run, kept):
            return False
        # The user may have said it in a turn that was summarised away, or in another thread.
        core, keys = self._core, subject_keys(text) or keys_of(text)
        hits = core.search.search(text[:MAX_QUERY_CHARS], scope=Scope(kinds=("message",)))
        found = filter(None, (core.conversations.log_at(hit.path).get(hit.id) for hit in hits))
        thread = core.conversations.thread(thread_id) if thread_id else []
        close = (m for m in found if 2 * len(keys & keys_of(m.content)) > len(keys))
        said = [message.content for message in (*close, *thread) if message.role == "user"]
        earlier = [Spoken("user", each) for each in said]
        facts = (entry.fact.text for entry in self._profile.view().entries)
        known = [*kept, *(fact for fact in facts if covers(fact, text))]
        return is_borrowed(text, [*earlier, *run], known)

    def _replaced(self, text: str, replaces: str | Sequence[str] | None) -> list[Fact]:
        """The facts that `replaces` names, for a new one with this text."""
        if isinstance(replaces, str) and not self._profile.log.named(replaces.strip("[] ")):
            found = _with_text(self._profile.view(), replaces) if replaces else []
            found = [f for f in found if self._core.speakers.is_current(f.speaker)] or found
            if found:
                return found
        keys = split_list(replaces or ())
        if not isinstance(keys, list | tuple):
            raise InvalidInputError("replaces must be the id of a fact, or a list of ids")
        return [fact for key in keys for fact in self._named(str(key), text)]

    def rivals(self, fact: Fact) -> list[Fact]:
        """The other current facts that are closest to this one, which it may have replaced."""
        view, meaning = self._profile.view(), self._profile.meaning
        close = view.closest(fact.text, meaning.of_query(fact.text), _LEAST_BEARING)
        own = (other for other in close if may_be_one(other.speaker, fact.speaker))
        return list(islice((other for other in own if other.id != fact.id), _RIVALS))

    def _named(self, key: str, newer: str) -> list[Fact]:
        """By id, short id or text. A message's id names its fact that is most like `newer`."""
        key = require_text(key, "the fact's id").strip("[] ")
        if found := self._profile.log.named(key):
            return found
        view = self._profile.view()
        # A page that was left open may name a quote that the profile no longer lists.
        known = {**self._profile.said().by_id, **view.by_id}.values()
        if found := [fact for fact in known if key in (fact.id, short_id(fact.id))]:
            return found
        listed = [*(entry.fact for entry in view.entries), *view.history]
        if said := [f for f in listed if key in _names_of_sources(f)]:
            return [max(said, key=lambda fact: share_held(newer, fact.text))]
        if found := _with_text(view, key):
            return found
        raise NotFoundError(f"No fact has the id {key!r}; the profile lists them with their ids")

    def _cited(
        self, fact: Fact, thread_id: str | None, said: Said, replaced: list[Fact], is_in_a_run: bool
    ) -> Fact:
        """The fact with the message in which the user said it, if one can be told."""
        thread = self._core.conversations.thread(thread_id) if thread_id else []
        is_theirs = self._core.speakers.is_current
        told = [m for m in reversed(thread) if m.role == "user" and is_theirs(m.name)]

        def is_news(message: Message) -> bool:
            """The message that stated the old fact does not state its correction."""
            held = share_held(fact.text, message.content)
            olds = (old for old in replaced if old.is_said_in(message.id, thread_id))
            return all(share_held(old.text, message.content) < held for old in olds)

        subjects = subject_keys(fact.text)
        sharing = [m for m in told[:_RECENT_MESSAGES] if subjects & subject_keys(m.content)]
        earlier = (m for m in told if 2 * len(subjects & keys_of(m.content)) > len(subjects))
        if found := list(filter(is_news, sharing)) or list(filter(is_news, earlier)):
            best = max(found, key=lambda message: share_held(fact.text, message.content))
            return fact.updated(sources=(best.id,), thread_id=thread_id, speaker=best.name)
        keys = keys_of(fact.text)
        for quote in (q for q in reversed(said.by_id.values()) if is_theirs(q.speaker)):
            if subject_keys(quote.stated) <= keys and self._stands_for(fact, quote, replaced):
                return fact.updated(**quote.model_dump(include={"sources", "thread_id", "speaker"}))
        # In other words or another language, it is most likely what the user has just said.
        for last in told[:1]:
            is_retold = is_in_a_run or language_of(last.content) != language_of(fact.text)
            if is_retold and not any(old.is_said_in(last.id, thread_id) for old in replaced):
                return fact.updated(sources=(last.id,), thread_id=thread_id, speaker=last.name)
        return fact

    def _stands_for(self, fact: Fact, quote: Fact, replaced: list[Fact]) -> bool:
        if any(words_of(old.stated) == words_of(quote.stated) for old in replaced):
            return False
        is_covered = fact.stands_for(quote, wholly=True)
        is_listed = is_covered and self._profile.view().by_id.get(quote.id)
        return bool(is_listed and is_listed.is_current)


class FactRecords(Records[FactFields]):
    """`brain.records("fact")`. A changed fact is a new record, and the old one is history."""

    def __init__(self, core: Core, facts: Facts) -> None:
        super().__init__(core, Kind(FactFields, name="fact"))
        self._facts = facts

    def _every(self) -> list[Record[FactFields]]:
        return list(map(self._record, self._facts.all(include_superseded=True)[::-1]))

    def _find(self, record_id: str) -> Record[FactFields] | None:
        return next((record for record in self._every() if record.id == record_id), None)

    def _write(self, value: FactFields, said: Provenance, until: date | None) -> str:
        return self._store(value, None, said, until)

    def _change(self, record_id: str, fields: dict[str, Any], said: Provenance) -> str:
        old = self.get(record_id)
        until = old.until if old.holds_on(self._core.clock.today()) else None
        return self._store(self.kind.read({"text": old.text} | fields), old.id, said, until)

    def _holds(self, record: Record[FactFields], today: date) -> bool:
        return cast(Fact, record.value).is_current

    def _store(
        self, value: FactFields, replaces: str | None, said: Provenance, until: date | None
    ) -> str:
        kind = value.kind if "kind" in value.model_fields_set else None
        return self._facts.write(
            value.text, replaces, said.thread_id, until=until, kind=kind, given=said
        ).id

    def _record(self, fact: Fact) -> Record[FactFields]:
        shared = fact.model_dump(
            include={"id", "at", "text", "sources", "thread_id", "origin", "until"}
        )
        return Record(kind="fact", value=fact, superseded_by=fact.superseded_by, **shared)


def _names_of_sources(fact: Fact) -> set[str]:
    """The ways in which a prompt or a search may show the ids of its messages."""
    names = {*fact.sources, *map(short_id, fact.sources)}
    return names | {with_thread(key, thread_path(thread)) for thread, key in fact.places if thread}


def _with_text(view: View, text: str) -> list[Fact]:
    """The current facts with these words, or else the last that had them."""

    def has_them(fact: Fact) -> bool:
        return words_of(text) in (words_of(fact.text), words_of(fact.stated))

    current = [entry.fact for entry in view.entries if has_them(entry.fact)]
    return current or [fact for fact in view.history if has_them(fact)][-1:]
