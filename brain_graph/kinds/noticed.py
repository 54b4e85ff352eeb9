"""Lists what the memory drew from conversation lately, for the user to confirm or correct."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from brain_graph.core import Core, Feature, Log
from brain_graph.kinds.declared import Declared
from brain_graph.kinds.facts.facts import Fact
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.noted import Amendment, NotedRecord
from brain_graph.kinds.registry import Kinds
from brain_graph.vault import layout
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.names import digest
from brain_graph.vault.record_log import LogLine, RecordLog
from brain_graph.vault.transaction import Transaction

LATELY = timedelta(days=14)
_CONFIRMED = f"{layout.MEMORY}/confirmed.jsonl"
_DRAWN = ("model", "quote")


class Confirmation(LogLine):
    """The user's word on one notice. It holds only ids."""

    record_id: str
    sources: tuple[str, ...] = ()
    thread_id: str | None = None
    is_confirmed: bool = True


@dataclass(frozen=True)
class Notice:
    """A record that was drawn from a message, or with `change` one that a remark changed."""

    kind: str
    record: Fact | NotedRecord
    change: Amendment | None = None

    @property
    def said(self) -> Fact | NotedRecord | Amendment:
        """What has its time, its sources and their thread."""
        return self.change or self.record

    @property
    def id(self) -> str:
        return digest("notice", self.record.id, *(self.change.sources if self.change else ()))


class Noticed:
    """Lists what was noticed for the page, and stores the user's word on each notice."""

    def __init__(self, core: Core, kinds: Kinds, profile: Profile) -> None:
        self._core = core
        self._kinds = kinds
        self._profile = profile
        self._log = RecordLog(core.vault, _CONFIRMED, Confirmation)
        logs = [Log(_CONFIRMED, Confirmation, holds_text=False)]
        core.features.register(Feature(logs=logs, erase=self._erase))

    def lately(self, *, confirmed: bool = False) -> list[Notice]:
        """Those that wait for the user's word, or else those that have it. The latest is first."""
        known = {row.id for row in self._log.all() if row.is_confirmed}
        notices = self._since(self._core.clock.now() - LATELY)
        found = [notice for notice in notices if (bool(known) and notice.id in known) == confirmed]
        return sorted(found, key=lambda notice: notice.said.at)[::-1]

    def confirm(self, notice: Notice, *, is_confirmed: bool = True) -> None:
        self._log.put(
            Confirmation(
                id=notice.id,
                record_id=notice.record.id,
                sources=notice.said.sources,
                thread_id=notice.said.thread_id,
                is_confirmed=is_confirmed,
            )
        )

    def answer(self, notice: Notice) -> None:
        """Mark a record as corrected by hand, after the change that was noticed."""
        folder, moment = (
            self._kinds.folders()[notice.kind],
            notice.said.at + timedelta(milliseconds=1),
        )
        changed_at = max(self._core.clock.now(), moment)
        folder.log.put(folder.require(notice.record.id).updated(changed_at=changed_at))

    def reopen(self, notice: Notice) -> None:
        """Undo `answer`."""
        folder, before = (
            self._kinds.folders()[notice.kind],
            getattr(notice.record, "changed_at", None),
        )
        folder.log.put(folder.require(notice.record.id).updated(changed_at=before))

    def _since(self, start: datetime) -> Iterator[Notice]:
        facts = (entry.fact for entry in reversed(self._profile.view().entries))
        yield from (Notice("fact", f) for f in facts if f.origin in _DRAWN and f.at >= start)
        for kind, folder in self._kinds.folders().items():
            for record in folder.log.all():
                if isinstance(record, Declared) and (record.superseded_by or record.withdrawn):
                    continue
                if change := (record.amendments or [None])[-1]:
                    # A later correction by hand has answered it.
                    if change.at >= max(start, record.changed_at or start):
                        yield Notice(kind, record, change)
                elif record.origin in _DRAWN and record.at >= start and _stands(record):
                    yield Notice(kind, record)

    def _erase(self, erasure: Erasure, transaction: Transaction) -> None:
        rows = self._log.all()
        erasure.ids |= {
            r.id for r in rows if erasure.covers([r.record_id, *r.sources], r.thread_id)
        }


def _stands(record: NotedRecord) -> bool:
    """Whether it is as it was drawn: not corrected, closed or replaced since."""
    ends = ("changed_at", "superseded_by", "merged_into")
    return not any(getattr(record, name, None) for name in ends)
