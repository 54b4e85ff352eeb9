"""Records the explicit promises that the fallback finds, once each, as commitments."""

from datetime import date, datetime, timedelta

from brain_graph.core import Core
from brain_graph.kinds.calls import DateLike
from brain_graph.kinds.facts.facts import Fact
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.kind import Provenance, Record
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Commitment, CommitmentFields
from brain_graph.kinds.registry import Kinds
from brain_graph.language.dates.mentions import find_dates
from brain_graph.language.topics import keys_of
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import Message

# Older promises, as in imported history, were kept or dropped long ago.
_OLDEST = timedelta(days=30)
_SAME_SITTING = timedelta(days=1)
_ALIKE = 0.7
_WORDING = keys_of("remind reminder need gotta todo forget please user 리마인드 알려줘 해야")


class QuotedPromises:
    """Records a promise once, whether the fallback or the agent comes to it first."""

    def __init__(self, core: Core, kinds: Kinds, linked: LinkedRecords, profile: Profile) -> None:
        self._core = core
        self._kinds = kinds
        self._commitments = linked.commitments
        self._profile = profile
        # The promises as they were when they were last all on record.
        self._recorded: set[str] | None = None

    def has_news(self) -> bool:
        """Whether a promise was made or taken back since `record` last ran."""
        ids = {promise.id for promise in self._promises()}
        if self._recorded is None and not (ids or self._quoted()):
            return False
        return ids != self._recorded

    def taken_back(self) -> list[Message]:
        """List the messages that gave a commitment, and were edited or discarded since."""
        standing = {(p.thread_id, p.sources[0], p.text) for p in self._promises()}
        doubted = (
            c for c in self._quoted() if (c.thread_id, c.sources[0], c.quote) not in standing
        )
        logs = self._core.conversations.log_at
        said = ((c, logs(thread_path(c.thread_id or "")).get(c.sources[0])) for c in doubted)
        return [m for c, m in said if m and (m.discarded or (c.quote or "") not in m.content)]

    def record(self) -> list[str]:
        """Write those that are not on record, and return their ids."""
        promises, written, clock = self._promises(), [], self._core.clock
        for promise in promises:
            is_old = (promise.until or clock.day_of(promise.at)) < clock.today() - _OLDEST
            if not is_old and promise.id not in (self._recorded or ()):
                written += self._record(promise)
        self._recorded = {promise.id for promise in promises}
        return written

    def track(
        self, description: str, owner: str | None, due_date: DateLike | None, said: Provenance
    ) -> Record[CommitmentFields]:
        """Record the agent's commitment, in place of the fallback's quote of the same promise."""
        records, now = self._kinds["commitment"], self._core.clock.now()
        due = self._commitments.read_due(due_date, now.date())
        fields = {"description": description, "assigned_to": owner, "due_date": due}
        given = {name: value for name, value in fields.items() if value}
        with self._core.vault.transaction():
            quoted = (old for old in self._quoted() if old.is_open)
            old = next((c for c in quoted if _is_same(c, description, due, said, now)), None)
            if old is None:
                return records.write(records.kind.read(given), said)
            records.change(old.id, given, Provenance())
            self._commitments.folder.log.put(self._commitments.get(old.id).updated(origin="agent"))
        return records.get(old.id)

    def _record(self, promise: Fact) -> list[str]:
        said = Provenance("quote", promise.at, promise.sources, promise.thread_id, promise.text)
        due = promise.until.isoformat() if promise.until else None
        owner = promise.speaker if self._core.settings.shared else None
        with self._core.vault.transaction():
            # It may have been forgotten since it was read.
            message = self._core.conversations.log_at(thread_path(promise.thread_id or ""))
            if not message.get(promise.sources[0]):
                return []
            for old in self._commitments.all():
                is_cited = (old.thread_id, old.sources[:1]) == (promise.thread_id, promise.sources)
                if is_cited and old.quote:
                    # One message may hold several promises.
                    if old.quote in promise.text or promise.text in old.quote:
                        return []
                    continue
                was_open = (
                    old.is_open or (old.completed_at or old.changed_at or old.at) >= promise.at
                )
                is_theirs = not owner or owner == old.assigned_to
                if was_open and is_theirs and _is_same(old, promise.text, due, said, promise.at):
                    return []
            value = CommitmentFields(
                description=promise.text, assigned_to=owner or "", due_date=due
            )
            return [self._kinds["commitment"].write(value, said).id]

    def _promises(self) -> list[Fact]:
        return self._profile.promises() if self._core.settings.consolidation.quotes else []

    def _quoted(self) -> list[Commitment]:
        return [c for c in self._commitments.all() if c.origin == "quote" and c.sources]


def _is_same(old: Commitment, text: str, due: str | None, said: Provenance, at: datetime) -> bool:
    """Whether two wordings are of one promise. From one message, the same day is enough."""
    ours, theirs = _keys(text, at.date()), _keys(old.description, old.at.date())
    is_alike = len(ours & theirs) >= _ALIKE * min(len(ours), len(theirs)) > 0
    if old.thread_id == said.thread_id and {*old.sources} & {*said.sources}:
        return due == old.due_date or is_alike
    # The agent may read "Friday" otherwise than the fallback did.
    is_reread = old.origin != said.origin and abs(old.at - at) < _SAME_SITTING
    is_same_day = not (due and old.due_date) or due == old.due_date
    return (is_same_day or is_reread) and is_alike


def _keys(text: str, said_on: date) -> frozenset[str]:
    """Return the keys of what is to be done, without its date or the words for a reminder."""
    for found in reversed(find_dates(text, said_on)):
        text = text[: found.start] + text[found.end :]
    return keys_of(text) - _WORDING
