"""Takes back what was drawn from a message that is edited, discarded or forgotten."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from itertools import dropwhile, takewhile
from typing import Any, TypeAlias

from brain_graph.core import Feature
from brain_graph.kinds.declared import DeclaredRecords
from brain_graph.kinds.facts.facts import FACTS
from brain_graph.kinds.folder import RecordFolder
from brain_graph.kinds.kind import Provenance
from brain_graph.kinds.linked.models import Decision, Person
from brain_graph.kinds.noted import Amendment, NotedRecord
from brain_graph.kinds.people.names import keys_in
from brain_graph.vault.akashic.events import Event, day_path
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.erasure import Erasure, data_of
from brain_graph.vault.rewriting import needles, rewrite_log, stored_rows
from brain_graph.vault.transaction import Transaction
from brain_graph.workflows.extraction.cursor import Cursor, Source, State
from brain_graph.workflows.extraction.related import Related

Forgetting: TypeAlias = Callable[[], AbstractContextManager[Callable[[Erasure], None]]]

_PERSONAL = ("role", "company", "email", "phone")


class Retraction:
    """Removes the records that rest on a message, and undoes the changes that it made."""

    def __init__(self, parts: Related, cursor: Cursor, forgetting: Forgetting) -> None:
        self._parts = parts
        self._core = parts.core
        self._folders = parts.kinds.folders
        self._cursor = cursor
        self._forgetting = forgetting
        # Before the kinds erase what rests on a message, since that needs the records whole.
        self._core.features.register(Feature(erase=self._erase), first=True)

    def follow_edits(self, unread: Sequence[Source]) -> None:
        """Take back what was read of these conversations, where the message no longer stands."""
        again = {(source.thread_id, source.id) for source in unread}
        for thread_id in dict.fromkeys(source.thread_id for source in unread):
            said = self._core.conversations.with_branches(thread_id) if thread_id else []
            for message in (m for m in said if m.discarded or (m.thread_id, m.id) in again):
                if self._cursor.was_read(message.thread_id, message.id):
                    self.retract(message)

    def retract(self, message: Message) -> None:
        """Take back what the model or the fallback drew from a message."""
        parts, vault = self._parts, self._core.vault
        gone = Erasure(thread_id=message.thread_id, message_ids={message.id})

        def is_void(record: NotedRecord) -> bool:
            # One that was dismissed or corrected outlives an edit of other words.
            is_kept = record.changed_at and not message.discarded
            is_kept = is_kept and (record.quote or "\0") in message.content
            is_drawn = record.origin in ("model", "quote") and gone.covers(
                record.sources, record.thread_id
            )
            return is_drawn and not is_kept

        def void_ids() -> set[str]:
            return {r.id for each in self._folders().values() for r in each.log.all() if is_void(r)}

        def take_back() -> set[str]:
            # An edit has an event of its own. A discarded message is read if its branch returns.
            state: State = "unread" if message.discarded else "outdated"
            self._cursor.rewind(message.thread_id, message.id, state)
            with vault.transaction() as transaction:
                self._undo_changes(gone, transaction)
                self._keep_people(gone, transaction)
                parts.problems.erase(gone, transaction)
                if not message.discarded:
                    self._drop_facts(message, transaction)
            return void_ids()

        if void_ids():
            with self._forgetting() as erase, vault.transaction():
                ids = take_back()
                self._unlink(ids)
                erase(Erasure(ids=ids))
        else:
            with vault.transaction():
                take_back()
        parts.profile.note_the_change()

    def erase_exchange(self, source: Source) -> None:
        """Forget a message that the user asked not to keep, with the replies to it."""
        said = self._core.conversations.thread(source.thread_id or "")
        after = list(dropwhile(lambda message: message.id != source.id, said))[1:]
        replies = takewhile(lambda message: message.role != "user", after)
        ids = {source.id, *(reply.id for reply in replies)}
        with self._forgetting() as erase:
            erase(Erasure(thread_id=source.thread_id, message_ids=ids))

    def _unlink(self, ids: set[str]) -> None:
        """These go as if never said: nothing is muted, and what they replaced holds again."""
        for folder in self._folders().values():
            folder.log.put(*(record.updated(quote=None) for record in folder.log.many(ids)))
        for records in self._parts.kinds.declared():
            records.step_back(ids)

    def _drop_facts(self, message: Message, transaction: Transaction) -> None:
        """The profile itself hides the facts of a discarded message."""
        log = self._parts.profile.log
        said = log.said_in((message.thread_id, message.id))
        drawn = (
            f for f in said if f.origin == "model" and f.rests_on(message.id, message.thread_id)
        )
        # One that has ended stays as history, so that it is not learned again.
        if not (ids := {fact.id for fact in drawn if not (fact.superseded_by or fact.withdrawn)}):
            return
        olds = (fact for fact in log.all() if fact.superseded_by in ids)
        log.put(*(old.updated(superseded_by=None, ended_at=None) for old in olds))
        Erasure().erase_rows(transaction, FACTS, lambda row: row["id"] in ids, needles(ids))

    def _erase(self, erasure: Erasure, transaction: Transaction) -> None:
        for folder in self._folders().values():
            for record in folder.log.many(erasure.ids):
                if record.quote and record.thread_id and record.sources:
                    # Its message stays, and must not give it again.
                    forgetting = self._parts.profile.forgetting
                    forgetting.mute(record.thread_id, record.sources[0], record.quote)
                    erasure.related.append(record.sources[0])
        if erasure.thread_id is not None:
            said = self._core.conversations.with_branches(erasure.thread_id)
            erasure.message_ids |= {message.id for message in said if erasure.is_whole_thread}
        if erasure.message_ids or erasure.ids:
            self._undo_changes(erasure, transaction)
            self._keep_people(erasure, transaction)

    def _undo_changes(self, erasure: Erasure, transaction: Transaction) -> None:
        """A record stays when only a remark that changed it goes, and is as it was before."""
        for kind, folder in self._folders().items():
            for record in [record for record in folder.log.all() if record.amendments]:
                void = [
                    a for a in record.amendments or () if erasure.covers(a.sources, a.thread_id)
                ]
                if not void:
                    continue
                for amendment in reversed(void):
                    self._undo(kind, folder, record.id, amendment)
                _drop_versions(transaction, folder, record.id)
                erasure.altered.add(record.id)
                self._erase_events(erasure, transaction, record.id, void)

    def _undo(
        self, kind: str, folder: RecordFolder[Any], record_id: str, amendment: Amendment
    ) -> None:
        record, records = folder.require(record_id), self._parts.kinds[kind]
        place = record.amendments.index(amendment)
        earlier, later = record.amendments[:place], list(record.amendments[place + 1 :])
        now, restored = record.amendable(), {}
        for name, old in amendment.before.items():
            heir = next((n for n, other in enumerate(later) if name in other.before), None)
            if heir is not None:
                later[heir] = later[heir].model_copy(
                    update={"before": later[heir].before | {name: old}}
                )
            elif now.get(name) == amendment.after.get(name):
                restored[name] = old
        if isinstance(record, Decision):
            decisions = self._parts.linked.decisions
            decisions.remove_outcomes(record_id, amendment.after.get("outcomes", ()))
        if restored and isinstance(records, DeclaredRecords):
            records.put_back(record_id, restored)
        elif restored:
            records.change(record_id, restored, Provenance("model", amendment.at))
        kept = (*earlier, *later)
        changed_at = record.changed_at
        if changed_at == amendment.at:
            changed_at = max((each.at for each in kept), default=None)
        folder.log.put(
            folder.require(record_id).updated(amendments=kept or None, changed_at=changed_at)
        )

    def _erase_events(
        self, erasure: Erasure, transaction: Transaction, record_id: str, void: list[Amendment]
    ) -> None:
        """The events of a change are dated like its remark, as are those of undoing it."""
        holding = needles([record_id])
        moments = {amendment.at for amendment in void}

        def is_gone(row: Any) -> bool:
            is_change = str(row.get("type")).endswith((".updated", ".completed"))
            if not is_change or data_of(row).get("record_id") != record_id:
                return False
            return Event.model_validate(row).timestamp in moments

        for path in set(map(day_path, moments)):
            erasure.ids |= erasure.erase_rows(transaction, path, is_gone, holding)

    def _keep_people(self, erasure: Erasure, transaction: Transaction) -> None:
        """Someone whom other records name outlives the first mention, without what that told."""
        linked = self._parts.linked

        def goes(record: NotedRecord) -> bool:
            return erasure.covers(record.sources, record.thread_id)

        def is_named(person: Person) -> bool:
            keys = linked.people.keys_for(person.id)
            lists = [c.assigned_to for c in linked.commitments.all() if not goes(c)]
            lists += (name for meeting in linked.meetings.all() for name in meeting.participants)
            lists += (
                name for d in linked.decisions.all() if not goes(d) for name in d.participants
            )
            return bool(person.changed_at) or any(keys & keys_in(names) for names in lists)

        for person in [p for p in linked.people.all() if p.id not in erasure.ids and goes(p)]:
            if not is_named(person):
                continue
            first = stored_rows(transaction, linked.people.folder.log.path, needles([person.id]))
            told = next((row for row in first if row.get("quote")), {})
            void = {n: None for n in _PERSONAL if told.get(n) and told[n] == getattr(person, n)}
            after = linked.people.change(person, **void)
            linked.people.folder.log.put(after.updated(sources=(), thread_id=None, quote=None))
            _drop_versions(transaction, linked.people.folder, person.id)
            erasure.altered.add(person.id)


def _drop_versions(transaction: Transaction, folder: RecordFolder[Any], record_id: str) -> None:
    """Keep only the latest row of a record, since earlier ones hold what was taken back."""
    holding = needles([record_id])
    for path in (folder.log.path, folder.log.from_notes.path):
        rows = [
            row for row in stored_rows(transaction, path, holding) if row.get("id") == record_id
        ]
        last = rows[-1:]

        def latest_once(row: Any, last: list[Any] = last) -> Any:
            is_version = row.get("id") == record_id
            return row if not is_version else last.pop() if last else None

        rewrite_log(transaction, path, latest_once, holding)
