"""Captured messages, in one log for each thread."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from functools import lru_cache, partial
from itertools import islice
from typing import Any, Literal, NamedTuple

from brain_graph.language.dates.clock import Clock
from brain_graph.language.headers import Boilerplate
from brain_graph.limits import require_text
from brain_graph.vault import layout
from brain_graph.vault.akashic.branches import Branches, Run, ThreadIndex
from brain_graph.vault.akashic.events import Event, EventLog
from brain_graph.vault.akashic.messages import Message, MessageLike, Said, read_said, renamed
from brain_graph.vault.akashic.off_record import Unsaid, in_private_turn
from brain_graph.vault.akashic.threads import ThreadList
from brain_graph.vault.akashic.tool_calls import record_calls
from brain_graph.vault.akashic.withheld import Replays, without_repeats
from brain_graph.vault.names import keyed_name
from brain_graph.vault.record_log import RecordLog
from brain_graph.vault.speakers import Speakers
from brain_graph.vault.storage.protocol import Row
from brain_graph.vault.vault import Vault

CONVERSATION_LOGGED = "conversation.logged"
_LATEST_EVENTS = 30
# More than one turn can recall from, or that turn would read the same logs several times.
_OPEN_THREADS = 256

# Why a history's last exchange is not stored.
Withheld = Literal["private", "forgotten"] | None


def thread_path(thread_id: str) -> str:
    return f"{layout.CONVERSATIONS}/{keyed_name(thread_id)}.jsonl"


class _History(NamedTuple):
    said: list[Said]
    withheld: Withheld
    branches: Branches
    unsaid: Unsaid


class _Changes(NamedTuple):
    # Messages whose words are new.
    said: list[Message]
    # Those that only leave or rejoin the thread.
    marked: list[Message]
    gaps: list[Row]


class Conversations:
    """Stores and reads the messages of every thread."""

    def __init__(self, vault: Vault, clock: Clock, events: EventLog, speakers: Speakers) -> None:
        self._speakers = speakers
        self._vault = vault
        self._clock = clock
        self._events = events
        self._index_at = lru_cache(maxsize=_OPEN_THREADS)(
            lambda path: ThreadIndex(vault, RecordLog(vault, path, Message))
        )
        self.threads = ThreadList(vault, self.log_at)
        # The threads whose present turn is not stored, so that its tools store nothing either.
        self.unrecorded: set[str] = set()

    def log_at(self, path: str) -> RecordLog[Message]:
        return self._index_at(path).log

    def add(
        self, messages: Iterable[MessageLike], *, thread_id: str, at: datetime | None = None
    ) -> list[Message]:
        """Store the messages that are new or changed, and return them."""
        require_text(thread_id, "thread_id")
        moment = self._clock.local(at) if at else self._clock.now()
        given = list(messages) if isinstance(messages, Iterator) else messages

        def changes() -> _Changes:
            with self._reading(given, Run(thread_id), moment) as history:
                return self._added(history, moment)

        if not any(changes()):
            return []
        with self._vault.transaction():
            # Another process may have stored some while we waited for the lock.
            self._store(found := changes(), thread_id, moment)
        return found.said

    def follow(
        self,
        messages: Sequence[MessageLike],
        run: Run,
        at: datetime,
        *,
        replies_only: bool,
        calls: Sequence[dict[str, Any]] = (),
    ) -> Withheld:
        """Bring a thread in line with the history of an agent's run, and log its latest `calls`.

        New messages are added, edited ones changed, and branches that it has left are marked.
        With `replies_only`, only the replies to a stored message of the user's are added.
        """
        if in_private_turn.get():
            return "private"
        with self._reading(messages, run, at) as history:
            changes = self._followed(history, at, replies_only)
            seen = history.branches.index.cursor
        calls = () if history.withheld else calls
        calls = [call for call in calls if not history.unsaid.words_in(_arguments(call))]
        if not (calls or any(changes)):
            return history.withheld
        with self._vault.transaction():
            if self._log(run.thread_id).cursor != seen:
                # Another run has stored or forgotten something while we waited for the lock.
                with self._reading(messages, run, at) as history:
                    changes = self._followed(history, at, replies_only)
            record_calls(self._events, at, () if history.withheld else calls, run.thread_id)
            self._store(changes, run.thread_id, at)
        return history.withheld

    def is_unrecorded(self, thread_id: str) -> bool:
        """Whether the turn under way is off the record, or the replay of a forgotten one."""
        return in_private_turn.get() or thread_id in self.unrecorded

    def accounted_for(self, messages: Iterable[MessageLike], run: Run) -> frozenset[str]:
        """The ids of the stored messages that a history holds or has turned away from."""
        with self._reading(messages, run, self._clock.now()) as (said, _, branches, _):
            kept, steps = branches.match(said)
            left = (message.id for message in branches.left_behind(kept, steps))
            return frozenset((*kept, *left, *branches.index.discarded))

    def storable(self, messages: Iterable[MessageLike], thread_id: str, at: datetime) -> list[Said]:
        """The messages, cleaned, without what is off the record or was forgotten in the thread."""
        with self._reading(messages, Run(thread_id), at) as history:
            return history.said

    def thread(self, thread_id: str) -> list[Message]:
        """Read a thread's messages, without the branches that were left."""
        return [message for message in self._log(thread_id).all() if not message.discarded]

    def with_branches(self, thread_id: str) -> list[Message]:
        return self._log(thread_id).all()

    def of_event(self, event: Event, *, with_discarded: bool = False) -> list[Message]:
        """The messages that an event logged; none for other kinds of event."""
        if event.type != CONVERSATION_LOGGED or not event.session_id:
            return []
        messages = self._log(event.session_id).many(event.data.get("message_ids", ()))
        return [message for message in messages if with_discarded or not message.discarded]

    def boilerplate(self) -> Boilerplate:
        """What a gateway has put around the user's latest messages, in any thread."""

        def latest() -> Iterator[str]:
            tonight = self._clock.end_of(self._clock.today())
            for event in islice(self._events.newest_first(tonight), _LATEST_EVENTS):
                yield from (m.content for m in self.of_event(event)[::-1] if m.role == "user")

        return Boilerplate(latest)

    def put(self, messages: list[Message], thread_id: str, at: datetime) -> None:
        """Store messages with their speakers, and one event dated `at`. Needs a transaction."""
        log = self._log(thread_id)
        log.put(*(m if log.get(m.id) else self._with_speaker(m) for m in messages))
        # The event holds ids alone, so that a message's text stands in one place.
        data = {"message_ids": [message.id for message in messages]}
        self._events.record(
            CONVERSATION_LOGGED, data, source="cortex", priority=30, at=at, thread_id=thread_id
        )

    @contextmanager
    def _reading(
        self, messages: Iterable[MessageLike], run: Run, at: datetime
    ) -> Iterator[_History]:
        """A history beside its thread's index, which stands still during the block."""
        index, day = self._index_at(thread_path(run.thread_id)), self._clock.day_of(at)
        with index.current():
            said, is_private = read_said(messages, run.thread_id, index.by_words, index.known)
            trusts_ids = run.trusts_ids(said, index)
            is_old = partial(self._was_forgotten_before, at, run.thread_id)
            said, is_replay = Replays(index, said, run.thread_id, is_old, trusts_ids).kept()
            said, unsaid = without_repeats(said, index)
            branches = Branches(index, run, trusts_ids, partial(self._may_be_retried, day))
            withheld: Withheld = "private" if is_private else "forgotten" if is_replay else None
            yield _History(said, withheld, branches, unsaid)

    def _added(self, history: _History, at: datetime) -> _Changes:
        said, branches = history.said, history.branches
        thread_id, new = branches.run.thread_id, dict[str, Message]()
        if len(said) == 1 and said[0].came_without_id:
            said = [self._told_apart_from_earlier_days(said[0], branches.index, at)]
        for given in self._told_apart_from_other_users(said, branches.index):
            if stored := branches.with_id(given):
                if stored.content != given.content:
                    new[stored.id] = stored.updated(content=given.content)
            else:
                key = branches.free_id(given, new)
                new[key] = given.as_message(thread_id, at, id=key)
        return _with_gap(history, list(new.values()), [])

    def _followed(self, history: _History, at: datetime, replies_only: bool) -> _Changes:
        branches = history.branches
        kept, steps = branches.match(history.said, may_be_unredacted=replies_only)
        asked = next((n for n in reversed(range(len(steps))) if steps[n].given.role == "user"), -1)
        if replies_only and asked >= 0 and not steps[asked].stored:
            return _Changes([], [], [])
        said = []
        left = branches.left_behind(kept, steps)
        marked = [m.updated(discarded=True) for m in left if not m.discarded]
        for place, (given, stored, key) in enumerate(steps):
            if stored and stored.content == given.content and not stored.discarded:
                continue
            may_store = not replies_only or (place > asked and given.role == "assistant")
            if stored is None:
                if may_store:
                    after = steps[place - 1].id if place else None
                    said.append(given.as_message(branches.run.thread_id, at, id=key, after=after))
            elif stored.content != given.content and may_store:
                said.append(stored.updated(content=given.content, discarded=None))
            elif stored.discarded:
                marked.append(stored.updated(discarded=None))
        return _with_gap(history, said, marked)

    def _store(self, changes: _Changes, thread_id: str, at: datetime) -> None:
        with self._vault.transaction() as transaction:
            self._log(thread_id).put(*changes.marked)
            if changes.said:
                self.put(changes.said, thread_id, at)
            transaction.append(thread_path(thread_id), changes.gaps)

    def _may_be_retried(self, day: date, stored: Message) -> bool:
        """The same words are news on another day, and from another user."""
        is_own = self._speakers.is_current(stored.for_user or stored.name)
        return is_own and self._clock.day_of(stored.at) == day

    def _with_speaker(self, message: Message) -> Message:
        if not (user := self._speakers.current()):
            return message
        if message.role == "user":
            return message.updated(name=self._speakers.name_for(message.name))
        return message.updated(for_user=user)

    def _log(self, thread_id: str) -> RecordLog[Message]:
        return self.log_at(thread_path(thread_id))

    def _told_apart_from_earlier_days(self, said: Said, index: ThreadIndex, at: datetime) -> Said:
        """A lone "yes" without an id is a retry on the same day, and news on another."""
        earlier, day = index.messages.get(said.id), self._clock.day_of(at)
        is_news = self._clock.day_of(earlier.at) != day if earlier else said.id in index.forgotten
        return said._replace(id=f"{said.id}-{day}") if is_news else said

    def _told_apart_from_other_users(self, said: list[Said], index: ThreadIndex) -> list[Said]:
        """Ids that are made from words are the same when two users of a thread say the same."""
        asked = next((n for n in reversed(range(len(said))) if said[n].role == "user"), None)
        if asked is None or not said[asked].came_without_id or said[asked].name:
            return said
        earlier, user = index.messages.get(said[asked].id), self._speakers.current()
        if not (user and earlier and earlier.name) or self._speakers.is_current(earlier.name):
            return said
        return [*said[:asked], *(each._replace(id=renamed(each.id, user)) for each in said[asked:])]

    def _was_forgotten_before(self, at: datetime, thread_id: str, message_id: str) -> bool:
        """Whether the message was forgotten on an earlier day than that of `at`."""
        day_of = self._clock.day_of
        return any(
            erasure.get("thread_id") == thread_id
            and message_id in erasure.get("message_ids", ())
            and day_of(datetime.fromisoformat(job["at"])) < day_of(at)
            for _, job in self._vault.rows(layout.FORGET_JOBS).rows
            if isinstance(erasure := job.get("erasure"), dict)
        )


def _arguments(call: dict[str, Any]) -> str:
    texts = (call.get(name) or "" for name in ("command", "error", "retried_with"))
    return " ".join([*texts, *(call.get("paths") or ())])


def _with_gap(history: _History, said: list[Message], marked: list[Message]) -> _Changes:
    """An exchange that is not stored leaves a mark, since its reply may come again without it."""
    index = history.branches.index
    is_marked = index.ends_in_gap and not said
    is_needed = history.withheld and not is_marked
    return _Changes(said, marked, [index.gap_row()] if is_needed else [])
