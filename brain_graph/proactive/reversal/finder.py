"""Finds the pairs of decisions that may be reversals, without comparing all pairs."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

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
_BY_SEARCH = 6
# Of a backlog, such as an imported vault, only the latest decisions get a hybrid search too.
_SEARCHES_AT_ONCE = 20
_QUERY_CHARS = 500
_CLOSE_PAIRS = 3
_SUSPICIONS_EACH = 3
_VERDICTS_AT_ONCE = 10

Pair = tuple[str, str]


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
        self._waiting: dict[str, None] = {}
        self._mark: tuple[int, int] | None = None
        self._lock = threading.RLock()

    def suspicions(self, *, about: str | None = None, quickly: bool = False) -> list[Suspicion]:
        """The open suspicions, or those `about` one decision. It never calls the chat model.

        `quickly` leaves out the hybrid search, and any backlog but its latest decisions.
        """
        with self._lock:
            self._catch_up(quickly)
            version = self._versions.get(about or "")
            pairs = (pair for pair in self._ledger.pairs if about is None or version in pair)
            return _most_telling([found for pair in pairs if (found := self._suspicion(pair))])

    def consult_model(self, config: "RunnableConfig | None" = None) -> list[Usage]:
        """Have the model judge the latest pairs that it has not judged yet."""
        if not self._model.is_set:
            return []
        with self._lock:
            self._catch_up(quickly=False)
            pairs, verdicts = self._ledger.pairs, self._ledger.verdicts
            unjudged = [pair for pair in reversed(pairs) if pair not in verdicts]
            unjudged.sort(key=lambda pair: not pairs[pair])
            due = [(pair, both) for pair in unjudged if (both := self._open_pair(pair))]
        usages = []
        for pair, (older, newer) in due[:_VERDICTS_AT_ONCE]:
            texts = (older.title, older.decision), (newer.title, newer.decision)
            answer = self._referee.judge(*texts, config)
            usages.append(answer.usage)
            if answer.went_unanswered:
                break
            quotes = _quote_spans(answer.value, older, newer) if answer.mode == "model" else None
            if quotes and not self._referee.is_discerning(config):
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

    def _catch_up(self, quickly: bool) -> None:
        self._follow_log()
        self._ledger.refresh()
        examined = self._ledger.examined
        waiting = [v for v in self._waiting if v not in examined and v in self._decisions]
        latest = waiting[-_SEARCHES_AT_ONCE:]
        for version in latest if quickly else waiting:
            self._examine(version, with_search=not quickly and version in latest)
        self._waiting = dict.fromkeys(v for v in waiting if v not in examined)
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
            self._decisions[version] = decision
            self._waiting[version] = None

    def _examine(self, version: str, *, with_search: bool) -> None:
        decision, words = self._decisions[version], self._claim(version).search_words
        by_words = self._ledger.closest(words, _BY_WORDS)
        by_search = self._search(decision) if with_search else []
        close = {*by_words[: _CLOSE_PAIRS - 1], *by_search[: _CLOSE_PAIRS - 1]}
        pairs = []
        for other in dict.fromkeys([*by_words, *by_search]):
            if other in self._decisions:
                is_later = self._decisions[other].timestamp > decision.timestamp
                older, newer = (version, other) if is_later else (other, version)
                conflict = find_conflict(self._claim(older), self._claim(newer))
                if conflict or (with_search and other in close):
                    pairs.append([older, newer, conflict or ""])
        self._ledger.add_decision(version, words, pairs)

    def _search(self, decision: Decision) -> list[str]:
        if not self._ledger.examined:
            return []
        query = f"{decision.title}\n{decision.decision}"[:_QUERY_CHARS]
        hits = self._core.search.search(query, limit=_BY_SEARCH, scope=Scope(kinds=("decision",)))
        versions = (self._versions.get(hit.id, "") for hit in hits)
        return [version for version in versions if version in self._ledger.examined]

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
