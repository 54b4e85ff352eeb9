"""Finds the pairs of decisions that may be reversals, without comparing all pairs."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Literal

from brain_graph.core import Core
from brain_graph.llm.answers import Usage
from brain_graph.llm.model import Model
from brain_graph.proactive.reversal.claims import Claim
from brain_graph.proactive.reversal.conflict import find_conflict, read_claim
from brain_graph.proactive.reversal.ledger import Ledger
from brain_graph.proactive.reversal.referee import Referee, Verdict, locate
from brain_graph.records.models import Decision
from brain_graph.search.scope import Scope
from brain_graph.vault.names import digest
from brain_graph.vault.record_log import RecordLog

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

_BY_WORDS = 12
_BY_SEARCH = 8
_LATEST = 20
_QUERY_CHARS = 500
_CLOSE_PAIRS = 3
_SUSPICIONS_EACH = 3
_VERDICTS_AT_ONCE = 10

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
        self._log = log
        self._ledger = Ledger(core.vault)
        self._claim = lru_cache(maxsize=6_000)(self._read_claim)
        self._decisions: dict[str, Decision] = {}
        self._versions: dict[str, str] = {}
        self._positions: dict[str, int] = {}
        self._waiting: dict[str, None] = {}
        self._mark: tuple[int, int] | None = None
        self._lock = threading.RLock()

    def suspicions(self, effort: Effort = "search", about: str | None = None) -> list[Suspicion]:
        """The open suspicions, or those `about` one decision. It never calls the chat model."""
        with self._lock:
            self._catch_up(effort)
            version = self._versions.get(about or "")
            pairs = (pair for pair in self._ledger.pairs if about is None or version in pair)
            return _most_telling([found for pair in pairs if (found := self._suspicion(pair))])

    def consult_model(self, config: "RunnableConfig | None" = None) -> list[Usage]:
        """Have the model judge the latest pairs that it has not judged yet."""
        if not self._model.is_set:
            return []
        with self._lock:
            self._catch_up("search")
            pairs, verdicts = self._ledger.pairs, self._ledger.verdicts
            unjudged = [pair for pair in reversed(pairs) if pair not in verdicts]
            unjudged.sort(key=lambda pair: not pairs[pair])
            due = [(pair, both) for pair in unjudged if (both := self._open_pair(pair))]
        usages: list[Usage] = []
        for pair, (older, newer) in due[:_VERDICTS_AT_ONCE]:
            texts = (older.title, older.decision), (newer.title, newer.decision)
            answer = self._referee.judge(*texts, config)
            usages.append(answer.usage)
            if answer.went_unanswered:
                break
            quotes = _quote_spans(answer.value, older, newer) if answer.mode == "model" else None
            # A verdict that adds or strikes out a suspicion counts if the model can give the other.
            is_news = bool(quotes) or (quotes is not None and bool(pairs[pair]))
            if is_news and not self._referee.can_answer(
                conflict=not quotes, config=config, usages=usages
            ):
                quotes = None
            with self._lock:
                self._ledger.add_verdict(pair, quotes)
                self._ledger.save()
        return usages

    def forget(self) -> None:
        with self._lock:
            self._ledger.delete()
            self._claim.cache_clear()
            self._mark = None

    def _catch_up(self, effort: Effort) -> None:
        self._follow_log()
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
                    pairs = self._compared(version, self._search(version), keep=_CLOSE_PAIRS)
                    self._ledger.add_search(version, pairs)
        self._ledger.save()

    def _follow_log(self) -> None:
        changed, self._mark = self._log.changes_since(self._mark)
        if changed is None:
            changed, self._decisions, self._versions = self._log.stored(), {}, {}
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
            older, newer = sorted((version, other), key=self._order)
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
        year = self._core.clock.day_of(decision.timestamp).year
        return read_claim(decision.title, decision.decision, decision.reasoning, year)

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


def _quote_spans(verdict: Verdict, older: Decision, newer: Decision) -> list[int]:
    if verdict.relation != "conflict":
        return []
    spans = locate(verdict.older_quote, older.decision), locate(verdict.newer_quote, newer.decision)
    return [at for span in spans for at in span or ()]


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
