"""Finds what the vault holds on a question."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from brain_graph.core import Core
from brain_graph.debate.findings import Examiner, Reading, quotable
from brain_graph.debate.memos import MEMO_MARK, Memos
from brain_graph.debate.quotes import cited
from brain_graph.debate.relevance import DOUBTFUL, RELEVANT, SUPPLIED, Proposal
from brain_graph.debate.shapes import Argument, Evidence, Frame, Pack
from brain_graph.debate.stance import read_act
from brain_graph.debate.words import other_names
from brain_graph.errors import NotFoundError, UnreadableFileError
from brain_graph.records.models import Commitment, Decision, NotedRecord, Person
from brain_graph.records.records import Records
from brain_graph.search.documents import DERIVED_KINDS, Hit
from brain_graph.search.embedder import Vector
from brain_graph.search.scope import Scope
from brain_graph.text.language import Language, say
from brain_graph.text.length import clip, one_line
from brain_graph.text.terms import fold
from brain_graph.text.topics import content_words

# A fact only repeats a message or a note, which would then count twice.
_NEVER_EVIDENCE = DERIVED_KINDS | {"fact"}
_HITS_A_SEARCH = 25
_RECENT_DECISIONS = 300
# Beside a close match, a loose one is more likely noise.
_SHARE_OF_BEST = 0.6


@dataclass(frozen=True)
class Period:
    """With `until`, nothing is read that was only learnt later."""

    since: datetime | None = None
    until: datetime | None = None


class Collector:
    def __init__(self, core: Core, records: Records, memos: Memos) -> None:
        self._core = core
        self._records = records
        self._memos = memos

    def read(
        self,
        proposals: Sequence[Proposal],
        language: Language,
        period: Period,
        *,
        without: Collection[str] = (),
        supplied: Sequence[Evidence] = (),
    ) -> list[Reading]:
        """All that may bear on the proposals, the most telling first. `supplied` surely does."""
        skipped = {*without, *(item["id"] for item in supplied)}
        hits = [hit for hit in self._search(proposals, period) if hit.id not in skipped]
        found = [
            (hit, self._records.find(hit.id) if hit.kind != "message" else None) for hit in hits
        ]
        likeness = _Likeness(self._core, proposals, [_gist(hit, record) for hit, record in found])
        examiner = Examiner(proposals, likeness, language)
        readings = [self._examine(examiner, hit, record, period) for hit, record in found]
        readings = [
            reading
            for hit, reading in zip(hits, readings, strict=True)
            if reading.relevance >= DOUBTFUL and not self._is_our_own(hit)
        ]
        best = max((reading.relevance for reading in readings if reading.findings), default=0.0)
        for reading in readings:
            if reading.relevance < _SHARE_OF_BEST * best:
                reading.relevance, reading.findings = DOUBTFUL, []
        for item in supplied:
            titled: Evidence = item if len(proposals) > 1 else {**item, "title": proposals[0].text}
            readings.append(Reading(item, SUPPLIED, examiner.prose(item["text"], titled).findings))
        readings.sort(
            key=lambda r: (r.relevance != SUPPLIED, -r.strength, -r.relevance, r.evidence["id"])
        )
        # The same words in two places are one piece of evidence, unless they are two decisions'.
        unique: dict[str, Reading] = {}
        for reading in readings:
            item = reading.evidence
            unique.setdefault(item["id" if item["kind"] == "decision" else "text"], reading)
        return list(unique.values())

    def about_people(self, names: Sequence[str], question: str) -> list[Reading]:
        """Who they are and what they owe. It bears on the risks, and weighs on neither side."""
        today = self._core.clock.today()
        known = self._records.people
        asked = [
            word.surface for word in content_words(question)[:50] if not word.surface.islower()
        ]
        found = [
            fitting for name in (*names, *asked) if len(fitting := known.candidates(name)) == 1
        ]
        people = list({person.id: person for (person,) in found}.values())
        owed = [
            commitment
            for person in people
            for commitment in self._records.commitments.check(
                person=person.name, overdue_only=True, limit=2
            ).results
            if commitment.is_overdue(today)
        ]
        return [Reading(self.evidence_of(record), RELEVANT) for record in (*owed, *people)]

    def alternatives_in(self, pack: Pack, frame: Frame) -> list[Argument]:
        """What the decisions in the pack weighed and turned down, unless it is an option now."""
        options = {fold(option) for option in frame["options"]}
        point = say(frame["language"], "Considered before", "전에 검토한 대안")
        found = {
            fold(quote): cited(point, decision.id, quote)
            for decision in self._records.decisions.shelf.log.many(
                e["id"] for e in pack["evidence"]
            )
            for quote in map(quotable, decision.alternatives_considered[:2])
        }
        return [argument for name, argument in found.items() if name not in options]

    def evidence_of(self, record: NotedRecord) -> Evidence:
        title, about, text = getattr(record, "title", ""), "", record.text
        if isinstance(record, Decision):
            about, text = _status(record, None), record.decision
        elif isinstance(record, Commitment):
            is_overdue = record.is_overdue(self._core.clock.today())
            about, text = "overdue" if is_overdue else record.status, record.description
            title = record.assigned_to
        elif isinstance(record, Person):
            about = ", ".join(filter(None, [record.role, record.company]))
            title, text = record.name, record.notes or record.name
        has_note = self._records.shelf_of(record).has_note(record)
        return Evidence(
            id=record.id,
            kind=record.kind,
            date=self._core.clock.day_of(record.at).isoformat(),
            title=clip(one_line(title), 30),
            about=about,
            text=quotable(text),
            path=record.vault_path or "" if has_note else "",
        )

    def _search(self, proposals: Sequence[Proposal], period: Period) -> list[Hit]:
        """Decisions are searched apart, so that chatter cannot crowd them out."""
        scopes = (
            Scope(None, period.since, period.until, kinds=("decision",)),
            Scope(None, period.since, period.until, without_kinds=_NEVER_EVIDENCE | {"decision"}),
        )
        hits: dict[str, Hit] = {}
        for proposal in proposals:
            for query in dict.fromkeys([clip(proposal.text, 500), _in_other_words(proposal)]):
                for scope in scopes if query else ():
                    for hit in self._core.search.search(query, limit=_HITS_A_SEARCH, scope=scope):
                        hits.setdefault(hit.id, hit)
        for hit in self._recent_precedents(proposals, scopes[0]):
            hits.setdefault(hit.id, hit)
        return list(hits.values())

    def _recent_precedents(self, proposals: Sequence[Proposal], scope: Scope) -> list[Hit]:
        """The index cannot know that "20% off" is a discount, so recent decisions are read too."""
        wanted = {key for proposal in proposals for key in proposal.act.telling}
        recent = self._records.decisions.history(
            since=scope.since, until=scope.until, limit=_RECENT_DECISIONS
        ).results
        return [
            Hit(decision.id, decision.kind, "", "", 0.0, decision.at)
            for decision in recent
            if read_act(clip(decision.headline, 150)).among(wanted)
        ][:_HITS_A_SEARCH]

    def _examine(
        self, examiner: Examiner, hit: Hit, record: NotedRecord | None, period: Period
    ) -> Reading:
        clock = self._core.clock
        day = clock.day_of(period.until) if period.until else None
        if isinstance(record, Decision):
            outcomes = [o for o in record.outcomes if not day or (o.day or date.max) <= day]
            evidence: Evidence = {**self.evidence_of(record), "about": _status(record, day)}
            if not outcomes and self._memos.led_to(record.id):
                # Until something comes of it, it only repeats a debate's own verdict.
                return Reading(evidence)
            return examiner.decision(record, evidence, outcomes, _is_reversed(record, day))
        if isinstance(record, Commitment):
            return examiner.commitment(record, self.evidence_of(record), day or clock.today())
        if record:
            return examiner.prose(hit.text, self.evidence_of(record))
        evidence = Evidence(
            id=hit.id,
            kind=hit.kind,
            date=clock.day_of(hit.at).isoformat(),
            title=clip(one_line(hit.title or hit.speaker or hit.kind), 30),
            about="",
            text="",
            path=hit.path if hit.kind == "note" else "",
        )
        return examiner.prose(hit.text, evidence)

    def _is_our_own(self, hit: Hit) -> bool:
        """An agent's reply may retell a verdict, and a memo may have been moved among the notes."""
        if hit.kind == "message":
            message = self._core.conversations.log_at(hit.path).get(hit.id)
            return message is not None and message.role == "assistant"
        try:
            return hit.kind == "note" and MEMO_MARK in self._core.vault.read_text(hit.path)
        except (NotFoundError, UnreadableFileError) as error:
            self._core.vault.warn(f"{error}; it is left out of the evidence")
            return True


class _Likeness:
    """Cosines between proposals and memories, all embedded in one batch."""

    def __init__(self, core: Core, proposals: Sequence[Proposal], texts: Sequence[str]) -> None:
        wanted = list({*(proposal.text for proposal in proposals), *texts}) if texts else []
        wanted.sort()
        self._vectors: dict[str, Vector | None] = dict(
            zip(wanted, core.search.embed(wanted), strict=True)
        )

    def __call__(self, proposal: Proposal, text: str) -> float | None:
        one, other = self._vectors.get(proposal.text), self._vectors.get(text)
        return None if one is None or other is None else float(one @ other)


def _gist(hit: Hit, record: NotedRecord | None) -> str:
    if isinstance(record, Decision):
        return clip(record.headline, 150)
    return quotable(record.description) if isinstance(record, Commitment) else hit.text


def _in_other_words(proposal: Proposal) -> str:
    return " ".join(name for key in sorted(proposal.act.telling)[:20] for name in other_names(key))


def _is_reversed(decision: Decision, by: date | None) -> bool:
    when = decision.reversed_at
    return decision.status == "reversed" and (not by or (when is not None and when.date() <= by))


def _status(decision: Decision, by: date | None) -> str:
    outcomes = [o.assessment for o in decision.outcomes if not by or (o.day or date.max) <= by]
    is_later = decision.status == "reversed" and not _is_reversed(decision, by)
    status = "decided" if is_later else decision.status
    return f"{status}; outcomes: {', '.join(outcomes[-3:])}" if outcomes else status
