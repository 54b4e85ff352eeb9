"""Finds the pairs of decisions that may be reversals, without comparing all pairs.

The first check after an import, a change of the rules or a deleted index compares every decision.
Logging a decision waits for that; an agent's turn does not.
"""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from itertools import chain, dropwhile, islice, takewhile
from typing import TYPE_CHECKING, Literal

from brain_graph.core import Core
from brain_graph.kinds.linked.models import Decision
from brain_graph.language.claims.claim import Claim
from brain_graph.language.claims.reading import read_claim
from brain_graph.llm.answers import Usage
from brain_graph.llm.model import Model
from brain_graph.search.scope import Scope
from brain_graph.vault.names import digest
from brain_graph.vault.projection import Projection
from brain_graph.vault.record_log import RecordLog
from brain_graph.workflows.alerts.reversal.conflict import find_conflict
from brain_graph.workflows.alerts.reversal.ledger import Ledger
from brain_graph.workflows.alerts.reversal.referee import Clashes, Page, Referee, Stated

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

_BY_WORDS = 12
_BY_SEARCH = 8
_LATEST = 20
_QUERY_CHARS = 500
_SUSPICIONS_EACH = 3
_LATEST_FOR_MODEL = 100
# A call holds one batch of new decisions and one page of earlier ones.
_BATCHES_A_CHECK, _PAGES_A_BATCH = 2, 5

Pair = tuple[str, str]
# How far to go before answering. "latest": compare the latest decisions with those that share
# their words. "all": do so for any backlog too, as after an import. "search": also run a hybrid
# search for each of the latest, which waits for the index.
Effort = Literal["latest", "all", "search"]


@dataclass(frozen=True)
class Suspicion:
    """`reason` is a `conflict.Reason`, or "model" with the words that the model quoted."""

    older: Decision
    newer: Decision
    reason: str
    quotes: tuple[str, str] | None = None


class ReversalFinder:
    def __init__(self, core: Core, model: Model, log: RecordLog[Decision]) -> None:
        self._core = core
        self._model = model
        self._referee = Referee(model)
        self._ledger = Ledger(core.vault)
        self._claim = lru_cache(maxsize=6_000)(self._read_claim)
        self._decisions: dict[str, Decision] = {}
        self._versions: dict[str, str] = {}
        self._positions: dict[str, int] = {}
        self._waiting: dict[str, None] = {}
        self._projection = Projection(log.changes_since, self._fold, self._purge)
        self._lock = threading.RLock()

    def suspicions(self, effort: Effort = "search", about: str | None = None) -> list[Suspicion]:
        """The open suspicions, or those `about` one decision. It never calls the chat model."""
        with self._lock:
            self._catch_up(effort)
            version = self._versions.get(about or "")
            pairs = (pair for pair in self._ledger.pairs if about is None or version in pair)
            return _most_telling([found for pair in pairs if (found := self._suspicion(pair))])

    def consult_model(self, config: "RunnableConfig | None" = None) -> list[Usage]:
        """Show the model the new decisions, once, together with their predecessors."""
        if not self._model.is_set:
            return []
        with self._lock:
            self._catch_up("search")
            suspected = self._suspected()
            batches = islice(self._referee.batches(self._unjudged(suspected)), _BATCHES_A_CHECK)
            due = [(new, self._pages_for(new)) for new in batches]
        usages: list[Usage] = []
        can_answer = partial(self._referee.can_answer, config=config, usages=usages)
        for new, pages in due:
            found, cleared = Clashes(), set[Pair]()
            for page in pages:
                clashes, answer = self._referee.judge(new, page, config)
                usages.append(answer.usage)
                if answer.went_unanswered:
                    return usages
                found |= clashes
                shown = (new | page).keys() if answer.mode == "model" else set()
                cleared |= {pair for pair in suspected if shown >= {*pair} and new.keys() & pair}
            # A verdict that adds or strikes out a suspicion counts if the model can give the other.
            added = found if found and can_answer(conflict=False) else {}
            cleared = {pair for pair in cleared if frozenset(pair) not in found}
            struck = cleared if cleared and can_answer(conflict=True) else ()
            with self._lock:
                verdicts: dict[Pair, list[int]] = {pair: [] for pair in struck}
                for both, spans in added.items():
                    if self._decisions.keys() >= both:
                        older, newer = self._pair(*both)
                        verdicts[older, newer] = spans[older] + spans[newer]
                for version in new:
                    own = {pair: spans for pair, spans in verdicts.items() if version in pair}
                    self._ledger.add_verdicts(version, own)
                self._ledger.save()
        return usages

    def forget(self) -> None:
        with self._lock:
            self._ledger.delete()
            self._claim.cache_clear()
            self._projection.rewind()

    def _suspected(self) -> list[Pair]:
        """The pairs that the rules suspect and the model has not ruled on, the latest first."""
        ledger = self._ledger
        unjudged = (pair for pair in reversed(ledger.pairs) if pair not in ledger.verdicts)
        return [pair for pair in unjudged if ledger.pairs[pair] and self._open_pair(pair)]

    def _unjudged(self, suspected: list[Pair]) -> Iterator[tuple[str, Stated]]:
        """The latest decisions and the rules' suspects, if the model has not seen them."""
        ledger, latest = self._ledger, islice(reversed(self._decisions), _LATEST_FOR_MODEL)
        for version in dict.fromkeys(chain(latest, *suspected)):
            if version not in ledger.judged and self._decisions[version].status != "reversed":
                before = takewhile(version.__ne__, self._decisions)
                if any(self._open_pair(self._pair(version, other)) for other in before):
                    yield version, self._stated(version)

    def _pages_for(self, new: Page) -> list[Page]:
        """The earlier decisions in force, whatever their words. The likeliest come first."""
        ledger = self._ledger
        paired = sorted(
            (p for p in ledger.pairs if new.keys() & p), key=lambda p: not ledger.pairs[p]
        )
        alike = (ledger.closest(self._claim(version).search_words, _BY_WORDS) for version in new)
        before = dict.fromkeys(dropwhile(lambda other: other not in new, reversed(self._decisions)))
        others = (
            (other, self._stated(other))
            for other in dict.fromkeys(chain(*paired, *alike, before))
            if other in before and other not in new
            if any(self._open_pair(self._pair(version, other)) for version in new)
        )
        return list(islice(self._referee.pages(new, others), _PAGES_A_BATCH)) or [Page()]

    def _stated(self, version: str) -> Stated:
        decision = self._decisions[version]
        return Stated(self._core.clock.local(decision.timestamp), decision.title, decision.decision)

    def _pair(self, one: str, other: str) -> Pair:
        return (one, other) if self._order(one) < self._order(other) else (other, one)

    def _catch_up(self, effort: Effort) -> None:
        self._projection.catch_up()
        self._ledger.refresh()
        examined = self._ledger.examined
        waiting = [v for v in self._waiting if v not in examined and v in self._decisions]
        for version in waiting[-_LATEST:] if effort == "latest" else waiting:
            words = self._claim(version).search_words
            pairs = self._compared(version, self._ledger.closest(words, _BY_WORDS), keep=0)
            self._ledger.add_decision(version, words, pairs)
        self._waiting = dict.fromkeys(v for v in waiting if v not in examined)
        if effort == "search" and len(self._decisions) > 1:
            for version in list(islice(reversed(self._decisions), _LATEST))[::-1]:
                if version not in self._ledger.searched:
                    pairs = self._compared(version, self._search(version), keep=_BY_SEARCH)
                    self._ledger.add_search(version, pairs)
        self._ledger.save()

    def _purge(self) -> None:
        self._decisions, self._versions = {}, {}

    def _fold(self, changed: Iterable[Decision]) -> None:
        for decision in changed:
            words = (decision.title, decision.decision, decision.reasoning)
            version = digest(decision.id, str(decision.timestamp), *words)[:12]
            if self._versions.setdefault(decision.id, version) != version:
                del self._decisions[self._versions[decision.id]]
                self._versions[decision.id] = version
            self._positions.setdefault(decision.id, len(self._positions))
            self._decisions[version] = decision
            self._waiting[version] = None

    def _compared(self, version: str, candidates: list[str], keep: int) -> list[list[str]]:
        """The pairs that conflict, and the first `keep` in any case, for a model to look at."""
        pairs = []
        others = (other for other in candidates if other in self._decisions and other != version)
        for rank, other in enumerate(others):
            older, newer = self._pair(version, other)
            reason = find_conflict(self._claim(older), self._claim(newer))
            if reason or rank < keep:
                pairs.append([older, newer, reason or ""])
        return pairs

    def _order(self, version: str) -> tuple[datetime, int]:
        decision = self._decisions[version]
        return decision.timestamp, self._positions[decision.id]

    def _search(self, version: str) -> list[str]:
        decision = self._decisions[version]
        query = f"{decision.title}\n{decision.decision}"[:_QUERY_CHARS]
        hits = self._core.search.search(query, limit=_BY_SEARCH, scope=Scope(kinds=("decision",)))
        return [self._versions.get(hit.id, "") for hit in hits]

    def _read_claim(self, version: str) -> Claim:
        decision = self._decisions[version]
        day = self._core.clock.day_of(decision.timestamp)
        return read_claim(decision.title, decision.decision, decision.reasoning, day)

    def _open_pair(self, pair: Pair) -> tuple[Decision, Decision] | None:
        """Both decisions, unless the user has settled the matter or one is out of force."""
        older, newer = self._decisions.get(pair[0]), self._decisions.get(pair[1])
        if older is None or newer is None or older.status in ("reversed", "proposed"):
            return None
        is_settled = (
            newer.status == "reversed"
            or newer.supersedes == older.id
            or older.id in newer.unrelated_to
            or newer.id in older.unrelated_to
        )
        # What one meeting decided was meant to hold together.
        is_one_sitting = older.meeting_id is not None and older.meeting_id == newer.meeting_id
        return None if is_settled or is_one_sitting else (older, newer)

    def _suspicion(self, pair: Pair) -> Suspicion | None:
        reason = self._ledger.pairs[pair]
        spans = self._ledger.verdicts.get(pair) if self._model.is_set else None
        if not (reason if spans is None else spans) or not (both := self._open_pair(pair)):
            return None
        older, newer = both
        if not spans:
            return Suspicion(older, newer, reason)
        quotes = older.decision[slice(*spans[:2])], newer.decision[slice(*spans[2:4])]
        return Suspicion(older, newer, "model", quotes)


def _most_telling(found: list[Suspicion]) -> list[Suspicion]:
    """When B reverses A and C reverses B, that C also differs from A is no news."""
    earlier: defaultdict[str, list[Suspicion]] = defaultdict(list)
    for suspicion in found:
        earlier[suspicion.newer.id].append(suspicion)
    kept = []
    for group in earlier.values():
        passed = {step.older.id for each in group for step in earlier.get(each.older.id, ())}
        direct = [each for each in group if each.older.id not in passed]
        kept += sorted(direct, key=lambda each: each.older.timestamp)[-_SUSPICIONS_EACH:]
    return kept
