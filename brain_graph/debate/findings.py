"""Reads one memory as evidence, without a model: how relevant it is and which way it points."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date

from brain_graph.debate.relevance import RELEVANT, Proposal, relevance
from brain_graph.debate.shapes import Evidence, Finding
from brain_graph.debate.stance import Act, agreement, read_act, read_report
from brain_graph.debate.tone import tone
from brain_graph.records.models import Commitment, Decision, Outcome
from brain_graph.text.language import Language, say
from brain_graph.text.length import clip, fitting_length, one_line, sentences

# What each kind of finding weighs, against one recorded outcome of the very thing proposed.
_OF_THE_OPPOSITE = 0.75
_REVERSAL = 0.7
_READ_FROM_WORDS = 0.8
_REPORT = 0.5
_OVERDUE = 0.35
_STANDING = 0.15

_QUOTE_TOKENS = 90
_ASIDE_TOKENS = 50
_MAX_SENTENCES = 40
_ASSESSMENTS = {"positive": 1, "neutral": 0, "negative": -1}
_MARKUP = re.compile(r"^(?:[-*+>]\s+(?:\[.\]\s+)?|\d+[.)]\s+)+")
_NOT_A_REPORT = re.compile(
    r"[?？]$|^#|\b(?:hope|hoping|wish|want to|would love|can['’]t wait|excited|i think|i feel|i bet"
    r"|will be|would be|going to be|expect|might|could be|if we)\b|싶|좋겠"
    r"|것 같|거 같|기대된|거야|예상된",
    re.IGNORECASE,
)

Likeness = Callable[[Proposal, str], float | None]


@dataclass
class Reading:
    evidence: Evidence
    relevance: float = 0.0
    findings: list[Finding] = field(default_factory=list)

    @property
    def strength(self) -> float:
        return max((abs(finding["weight"]) for finding in self.findings), default=0.0)


@dataclass(frozen=True)
class Examiner:
    proposals: Sequence[Proposal]
    likeness: Likeness
    language: Language

    def decision(
        self, decision: Decision, evidence: Evidence, outcomes: Sequence[Outcome], is_reversed: bool
    ) -> Reading:
        done = clip(decision.headline, 150)
        act = read_act(done)
        aside = [decision.reasoning, decision.context, *(o.description for o in outcomes)]
        mentioned = read_act(clip("\n".join(aside), 400))
        went, weight, quote = how_it_went(outcomes)
        told = say(self.language, "went well", "결과가 좋았다")
        if is_reversed and went <= 0:
            went, weight = -1, max(weight, _REVERSAL)
            told = say(self.language, "was reversed", "번복되었다")
        elif is_reversed:
            weight, told = (
                _STANDING,
                say(self.language, "went well, yet was reversed", "결과가 좋았지만 번복되었다"),
            )
        elif went < 0:
            told = say(self.language, "went badly", "결과가 나빴다")
        elif not outcomes and decision.status != "proposed":
            went, weight, quote = 1, _STANDING, decision.reasoning
            told = say(
                self.language, "stands, with no outcome recorded", "유효하지만 기록된 결과는 없다"
            )
        quote = quotable(quote or decision.decision)
        lines = [quotable(decision.decision), quotable(decision.reasoning, _ASIDE_TOKENS)]
        lines += [*(quotable(outcome.description) for outcome in outcomes[-3:]), quote]
        lines += map(quotable, decision.alternatives_considered[:2])
        reading = Reading({**evidence, "text": _joined(lines)})
        for proposal in self.proposals:
            closeness = relevance(proposal, act, mentioned, self.likeness(proposal, done))
            point = f"{_named(evidence)} {told}"
            self._note(reading, proposal, closeness, act, went * weight, point, quote)
        return reading

    def commitment(self, commitment: Commitment, evidence: Evidence, today: date) -> Reading:
        quote = quotable(commitment.description)
        reading, act = Reading({**evidence, "text": quote}), read_act(quote)
        for proposal in self.proposals:
            closeness = relevance(proposal, act, None, self.likeness(proposal, quote))
            # Late work on the opposite course says nothing for this one.
            counts = commitment.is_overdue(today) and agreement(proposal.act, act) > 0
            point = overdue_point(commitment, self.language)
            self._note(reading, proposal, closeness, act, -_OVERDUE * counts, point, quote)
        return reading

    def prose(self, text: str, evidence: Evidence) -> Reading:
        """A passage of a note, a meeting or a message. News counts where the subject is named."""
        said = [quotable(part) for part in sentences(text)[:_MAX_SENTENCES]]
        said = [part for part in said if part]
        title = evidence["title"]
        whole, heading = read_act("\n".join([title, *said])), read_act(title)
        reports = [(part, read_report(part)) for part in said]
        reading = Reading(evidence)
        shown: list[str] = []
        for proposal in self.proposals:
            passages = self._passages(proposal, text, whole, heading, reports)
            closeness = max((closeness for closeness, _, _ in passages), default=0.0)
            news = [
                (tone(part) * agreement(proposal.act, act), part, act)
                for near, part, act in passages
                if near >= RELEVANT and not _NOT_A_REPORT.search(part)
            ]
            total = sum(lean for lean, _, _ in news)
            shown += [part for near, part, _ in passages if near == closeness][:2]
            reading.relevance = max(reading.relevance, closeness)
            if total:
                _, quote, act = next(item for item in news if item[0] * total > 0)
                shown += [quote, *[part for lean, part, _ in news if lean][:2]]
                went = tone(quote)
                kind = ("good news", "좋은 결과가") if went > 0 else ("trouble", "문제가")
                told = say(self.language, f"reports {kind[0]}", f"기록에 {kind[1]} 적혀 있다")
                point = f"{_named(evidence)} {told}"
                self._note(reading, proposal, closeness, act, went * _REPORT, point, quote)
        reading.evidence = {**evidence, "text": _joined([part for part in said if part in shown])}
        return reading

    def _passages(
        self,
        proposal: Proposal,
        text: str,
        whole: Act,
        heading: Act,
        reports: Sequence[tuple[str, Act]],
    ) -> list[tuple[float, str, Act]]:
        """Each sentence with its relevance and the act that it is about.

        One that names no subject of the proposal goes on about the sentence before, or the title.
        """
        cosine = self.likeness(proposal, text)
        of_title = (relevance(proposal, heading, whole, cosine), heading)
        rivals = {key for other in self.proposals for key in other.marks} - proposal.marks
        carried, reach = of_title, 0
        passages = []
        for part, act in reports:
            own = relevance(proposal, act, heading, cosine)
            names_it = act.among(proposal.marks or proposal.act.telling)
            if own >= RELEVANT and (
                names_it or len(reports) == 1 or not whole.among(proposal.act.telling)
            ):
                carried, reach = (own, act), 1 if tone(part) else 2
            elif act.among(rivals):
                carried, reach = (0.0, act), 2
            elif reach:
                reach -= 1
            else:
                carried = of_title
            passages.append((max(carried[0], min(own, RELEVANT - 0.01)), part, carried[1]))
        return passages

    def _note(
        self,
        reading: Reading,
        proposal: Proposal,
        closeness: float,
        act: Act,
        weight: float,
        point: str,
        quote: str,
    ) -> None:
        reading.relevance = max(reading.relevance, closeness)
        if closeness < RELEVANT or not weight:
            return
        is_trouble = weight < 0
        if agreement(proposal.act, act) < 0:
            weight *= -_OF_THE_OPPOSITE
            point = say(self.language, f"The other course: {point}", f"반대쪽 선택: {point}")
        # Closeness tips a balance, but one case never outweighs two.
        weight = round(weight * (0.7 + 0.3 * closeness), 3)
        source = reading.evidence["id"]
        reading.findings.append(
            Finding(
                source=source,
                side=proposal.side,
                weight=weight,
                is_trouble=is_trouble,
                point=point,
                quote=quote,
            )
        )


def lean_of(outcome: Outcome) -> float:
    """An outcome left at `neutral`, the default, is read from its words."""
    return _ASSESSMENTS[outcome.assessment] or _READ_FROM_WORDS * tone(
        clip(outcome.description, 300)
    )


def how_it_went(outcomes: Sequence[Outcome]) -> tuple[int, float, str]:
    """The sign, the weight and the words of what came of a decision. The latest counts double."""
    leans = [(lean, o.description) for o in outcomes if (lean := lean_of(o))]
    if not leans:
        return 0, 0.0, outcomes[-1].description if outcomes else ""
    mean = (sum(lean for lean, _ in leans) + leans[-1][0]) / (len(leans) + 1)
    sign = (mean > 0) - (mean < 0)
    return sign, abs(mean), next(text for lean, text in reversed(leans) if lean * sign >= 0)


def overdue_point(commitment: Commitment, language: Language) -> str:
    who, due = commitment.assigned_to, commitment.due
    return say(language, f"Overdue since {due} ({who})", f"{due} 기한이 지난 약속 ({who})")


def quotable(text: str, tokens: int = _QUOTE_TOKENS) -> str:
    """The start of `text`, short and on one line, with not a letter changed."""
    line = _MARKUP.sub("", text.strip().partition("\n")[0]).strip()
    if (length := fitting_length(line, tokens)) == len(line):
        return line
    return line[:length].rpartition(" ")[0] or line[:length]


def _named(evidence: Evidence) -> str:
    return f"“{clip(one_line(evidence['title']), 30)}” ({evidence['date']})"


def _joined(lines: Sequence[str]) -> str:
    return "\n".join(dict.fromkeys(filter(None, lines)))
