"""Chooses the evidence that a debate is shown, and marks the precedents in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain, zip_longest

from brain_graph.kinds.decisions.decisions import Decisions
from brain_graph.kinds.linked.models import Decision
from brain_graph.language.languages import say
from brain_graph.language.sentences import clip
from brain_graph.workflows.debate.arguments import quotable
from brain_graph.workflows.debate.courses import Course, bearing, is_incidental, overlap
from brain_graph.workflows.debate.evidence import Collector, Found, Period
from brain_graph.workflows.debate.framing import Proposal, proposals_of
from brain_graph.workflows.debate.shapes import Evidence, Finding, Frame, Pack

_HITS_A_FURTHER_SEARCH = 3
_MAX_NEAR_MISSES = 12
_MAX_ANTECEDENTS = 5


@dataclass(frozen=True)
class Gatherer:
    """Chooses up to `limit` sources from a period, for one debate."""

    collector: Collector
    decisions: Decisions
    period: Period
    participants: Sequence[str]
    limit: int

    def others(self, pack: Pack) -> list[Evidence]:
        """List what a model may yet find a use for: near misses, then the latest decisions."""
        others = _unique(pack["near_misses"], self.collector.latest_decisions(self.period))
        return [item for item in others if item not in pack["evidence"]]

    def pack(
        self, frame: Frame, first: Sequence[Evidence] = (), searches: Sequence[str] = ()
    ) -> Pack:
        """Rank the evidence. A person or a model chose `first`, and a model wrote `searches`."""
        findings: list[Finding] = []
        found: list[Found] = []
        related: list[Found] = []
        for proposal in proposals_of(frame):
            hits = self.collector.search(proposal.query, self.period)
            own = [f for e in _closest(proposal, hits) if (f := self._finding(proposal, e, frame))]
            findings, found = findings + own, found + hits
            related += [
                each
                for each in hits
                if each.evidence["id"] in {finding["source"] for finding in own}
                or (each.is_related and not _is_incidental(proposal, each))
            ]
        related.sort(key=lambda each: -each.closeness)
        counted = {finding["source"] for finding in findings}
        precedents = [each.evidence for each in related if each.evidence["id"] in counted]
        # The best source on each side keeps a place.
        leaders = {(f["side"], f["supports"]): f["source"] for f in reversed(findings)}.values()
        ranked = _unique(
            first,
            (item for item in precedents if item["id"] in leaders),
            precedents,
            self._further(searches),
            (each.evidence for each in related),
            self.collector.about_people(self.participants, frame["question"]),
        )
        ranked = _unique(ranked, self._successors(ranked))
        near = _unique(each.evidence for each in found if each.is_near)
        return Pack(
            evidence=ranked[: self.limit],
            near_misses=[item for item in near if item not in ranked][:_MAX_NEAR_MISSES],
            findings=findings,
            left_out=len(ranked[self.limit :]),
        )

    def _further(self, searches: Sequence[str]) -> list[Evidence]:
        """Take the best hit of each search, then the second of each, and so on."""
        hits = (self.collector.search(query, self.period) for query in searches)
        best = ([e for e in each if e.is_related][:_HITS_A_FURTHER_SEARCH] for each in hits)
        return [each.evidence for each in chain(*zip_longest(*best)) if each]

    def _successors(self, evidence: Sequence[Evidence]) -> list[Evidence]:
        log = self.decisions.folder.log
        earlier = log.many(item["id"] for item in evidence)
        later = log.many(d.superseded_by for d in earlier if d.superseded_by)
        return [self.collector.passages.of_record(decision) for decision in later]

    def _finding(self, proposal: Proposal, found: Found, frame: Frame) -> Finding | None:
        """Tell whether a past decision plainly speaks for the proposal, or against it."""
        decision, asked, language = found.decision, proposal.course, frame["language"]
        if not (decision and asked) or decision.status == "proposed":
            return None
        stands, went = decision.status != "reversed", _rating_of(decision)
        same = bearing(asked, _course_of(decision), found.cosine, in_force=stands and went > 0)
        told = ("went well", "결과가 좋았다") if went > 0 else ("went badly", "결과가 나빴다")
        if same and not stands and went >= 0:
            after = self.decisions.folder.log.get(decision.superseded_by or "")
            # What gave way to more of the same was not turned down.
            if after and bearing(asked, _course_of(after), None) == same:
                return None
            if not went:
                went, told = -1, ("was reversed", "번복되었다")
            elif not (after and _rating_of(after) < 0):
                # A success that was replaced counts only if its successor failed.
                return None
        if not same * went:
            return None
        how = say(language, " did the opposite, and ", " 결정은 이와 반대 방향이었고, ")
        named = f"“{found.evidence['title']}” ({found.evidence['date']})"
        return Finding(
            source=decision.id,
            side=proposal.side,
            supports=same * went > 0,
            point=named
            + (how if same < 0 else say(language, " ", " 결정은 "))
            + say(language, *told),
            quote=quotable(_last_word_on(decision, went)),
        )


def _last_word_on(decision: Decision, went: int) -> str:
    """Pick its latest outcome, unless that is praise for what was then reversed."""
    last = decision.outcomes[-1] if decision.outcomes else None
    is_praise = last and last.assessment == "positive" and went < 0
    return last.description if last and not is_praise else decision.decision


def courses_on_record(collector: Collector, today: date, said: str) -> list[Course]:
    """Find the sources that the words before a question may speak of."""
    return [
        _course_of(hit.decision)
        if hit.decision
        else Course.of(hit.evidence["title"], clip(hit.evidence["text"], 150), today)
        for hit in collector.search(said, Period())[:_MAX_ANTECEDENTS]
    ]


def _rating_of(decision: Decision) -> int:
    """Rate it 1 or -1 by its latest outcome, if most ratings agree; else 0."""
    signs = [{"positive": 1, "negative": -1}.get(o.assessment, 0) for o in decision.outcomes] or [0]
    return signs[-1] if signs[-1] == (1 if sum(signs) >= 0 else -1) else 0


def _course_of(decision: Decision) -> Course:
    title, text = clip(decision.title, 50), clip(decision.decision, 150)
    return Course.of(title, text, decision.timestamp.date())


def _closest(proposal: Proposal, hits: Sequence[Found]) -> list[Found]:
    """Keep the decisions that name most of the subject. Beside them, no other is a precedent."""
    asked = proposal.course
    named = [(overlap(asked, _course_of(e.decision)), e) for e in hits if asked and e.decision]
    most = max((sum(words.values()) for words, _ in named), default=0)
    best = [words for words, _ in named if sum(words.values()) == most]
    # Nor is it plain which is meant when two decisions name different halves of it.
    return [
        each
        for words, each in named
        if most - sum(words.values()) < 1 and all(words.keys() & other.keys() for other in best)
    ]


def _is_incidental(proposal: Proposal, found: Found) -> bool:
    asked, decision = proposal.course, found.decision
    return bool(asked and decision and is_incidental(asked, _course_of(decision)))


def _unique(*groups: Iterable[Evidence]) -> list[Evidence]:
    unique: dict[str, Evidence] = {}
    for item in chain(*groups):
        unique.setdefault(item["id"], item)
    return list(unique.values())
