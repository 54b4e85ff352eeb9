"""Chooses the records that the model is shown beside a batch, so that it can change them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from brain_graph.core import Core
from brain_graph.kinds.facts.facts import Fact
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Commitment, Decision
from brain_graph.kinds.noted import NotedRecord
from brain_graph.kinds.problems import Problem, Problems
from brain_graph.kinds.registry import Kinds
from brain_graph.language.sentences import clip, estimate_tokens, one_line
from brain_graph.language.topics import coverage, keys_of
from brain_graph.vault.speakers import attributed
from brain_graph.workflows.extraction.batch import Batch, Line

# Each kind's tokens, of 1,000 in all. What one leaves, the next may use.
_SHARES = {"problem": 40, "person": 80, "declared": 180, "decision": 180, "commitment": 260}
_FACTS_SHARE = 260
_LINE_TOKENS = 60
_JUST_NOW = timedelta(days=1)
_LATELY = timedelta(days=14)
_MAX_QUERIES = 20


@dataclass(frozen=True)
class Known:
    kind: str
    record: NotedRecord | Fact | Problem
    text: str


@dataclass(frozen=True)
class Related:
    """The parts of a vault that extraction reads and writes."""

    core: Core
    kinds: Kinds
    linked: LinkedRecords
    profile: Profile
    problems: Problems

    def to(self, batch: Batch, tokens: int) -> dict[str, Known]:
        """By their labels, k1, k2 and so on: of each kind, the closest that fit into `tokens`."""
        lines = list(batch.lines.values())
        groups = {
            "problem": self._problems(lines),
            "person": self._people(lines),
            "declared": self._declared(lines),
            "decision": self._decisions(lines),
            "commitment": self._commitments(lines),
        }
        ranked = [(groups[name], share) for name, share in _SHARES.items()]
        if any(line.source.role == "user" for line in lines):
            ranked.append((self._facts(lines), _FACTS_SHARE))
        known: dict[str, Known] = {}
        room = 0
        for group, share in ranked:
            room += tokens * share // 1000
            for each in group:
                if (cost := estimate_tokens(shown("k10", each))) > room:
                    break
                known[f"k{len(known) + 1}"], room = each, room - cost
        return known

    def _commitments(self, lines: Sequence[Line]) -> Iterator[Known]:
        """Open ones, whatever their words, and those that ended while the batch was unread."""
        since = lines[0].source.at - _JUST_NOW

        def describe(owed: Commitment) -> str:
            is_mine = not owed.assigned_to or self.linked.people.is_me(owed.assigned_to)
            who = "" if is_mine else f"by {owed.assigned_to}"
            due, status = owed.due_date and f"due {owed.due_date}", not owed.is_open and owed.status
            return _with_details(owed.description, who, due, status)

        owed = self.linked.commitments.all()
        live = (c for c in owed if c.is_open or (c.changed_at or c.at) >= since)
        return _closest((Known("commitment", c, describe(c)) for c in live), lines, or_latest=True)

    def _decisions(self, lines: Sequence[Line]) -> Iterator[Known]:
        def describe(decision: Decision) -> str:
            outcome = decision.outcomes and f"outcome: {decision.outcomes[-1].description}"
            day = self.core.clock.day_of(decision.at)
            return _with_details(decision.decision, str(day), outcome)

        held = (d for d in self.linked.decisions.all() if d.status != "reversed")
        return _closest((Known("decision", d, describe(d)) for d in held), lines, or_latest=True)

    def _people(self, lines: Sequence[Line]) -> Iterator[Known]:
        said = keys_of(" ".join(line.text for line in lines))
        named = (p for p in self.linked.people.all() if said & keys_of(" ".join(p.names)))
        found = (Known("person", p, _with_details(p.name, p.role, p.company)) for p in named)
        return _closest(found, lines)

    def _declared(self, lines: Sequence[Line]) -> Iterator[Known]:
        """Of happenings, which grow daily, only those of the same days and those to come."""
        since, found = lines[0].source.at - _JUST_NOW, []
        for records in self.kinds.declared():
            for line in records.folder.log.all():
                is_past = line.happens_at and max(line.happens_at, line.at) < since
                # What a tool or a review showed is not the user's to change in passing.
                is_data = records.kind.name == "lesson" and (
                    line.value.get("tool") or line.value.get("review")
                )
                if not (line.superseded_by or is_past or is_data):
                    found.append(Known(records.kind.name, line, _with_details(line.text)))
        return _closest(found, lines, or_latest=True)

    def _problems(self, lines: Sequence[Line]) -> Iterator[Known]:
        latest = {p.subject: p for p in self.problems.since(lines[0].source.at - _LATELY)}
        found = (Known("problem", p, p.subject) for p in latest.values() if not p.is_solved)
        return _closest(found, lines, or_latest=True)

    def _facts(self, lines: Sequence[Line]) -> Iterator[Known]:
        """By meaning too. A quote is not among them: its own message is read."""
        view, meaning = self.profile.view(), self.profile.meaning
        if all(entry.fact.origin == "quote" for entry in view.entries):
            return
        texts = [line.text for line in lines if line.source.role == "user"][:_MAX_QUERIES]
        bearings = (view.bearing(text, meaning.of_query(text)) for text in texts)
        for entry, *_ in sorted(
            zip(view.entries, *bearings, strict=True), key=lambda r: -max(r[1:])
        ):
            if (fact := entry.fact).origin != "quote":
                until = fact.until and f"until {fact.until}"
                yield Known(
                    "fact", fact, _with_details(attributed([fact.speaker], fact.text), until)
                )


def shown(label: str, known: Known) -> str:
    return f"[{label}] {known.kind}: {known.text}"


def _closest(
    found: Iterable[Known], lines: Sequence[Line], *, or_latest: bool = False
) -> Iterator[Known]:
    """Those drawn from these very messages, then by shared words, and with `or_latest` the rest."""
    known = list(found)
    keys = [keys_of(each.text) for each in known]
    ids = {line.source.id for line in lines}
    scores: list[Any] = [[float(not ids.isdisjoint(each.record.sources)) for each in known]]
    scores += (coverage(line.text, keys) for line in lines if known)
    best = [max(column) for column in zip(*scores, strict=True)]
    order = sorted(range(len(known)), key=lambda n: (best[n], known[n].record.at), reverse=True)
    return (known[n] for n in order if best[n] or or_latest)


def _with_details(text: str, *details: object) -> str:
    said = "; ".join(clip(one_line(str(each)), _LINE_TOKENS // 3) for each in details if each)
    return clip(one_line(text), _LINE_TOKENS) + (f" ({said})" if said else "")
