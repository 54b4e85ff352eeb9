"""Each role's work without a model: sorting the findings, quoting them and weighing them."""

from collections.abc import Sequence

from brain_graph.debate.framing import proposals_of, sides_of
from brain_graph.debate.quotes import cited
from brain_graph.debate.shapes import (
    INSUFFICIENT,
    NO,
    UNDECIDED,
    YES,
    Analysis,
    Argument,
    Finding,
    Frame,
    Pack,
    Ruling,
)
from brain_graph.text.fields import ConfidenceLevel
from brain_graph.text.language import say
from brain_graph.text.length import clip

MAX_ARGUMENTS = 4
# Less weight than this is no more than a decision or two of which nothing has come yet.
_ENOUGH = 0.28
# The lead, as a share of all the weight, that tells two against one from one against one.
_CLEAR_LEAD = 0.18
TELLING = 0.2


def arguments_for(side: str, pack: Pack) -> list[Argument]:
    """What speaks for `side`, and what speaks against its rivals. The weightiest comes first."""
    findings = sorted(pack["findings"], key=lambda finding: -abs(finding["weight"]))
    own = [f for f in findings if f["side"] == side and f["weight"] > 0]
    harmed = {f["source"] for f in findings if f["side"] == side and f["weight"] < 0}
    rivals = [
        f for f in findings if f["side"] != side and f["weight"] < 0 and f["source"] not in harmed
    ]
    best = {f["source"]: f for f in reversed([*own, *rivals])}
    return [as_argument(f) for f in findings if best.get(f["source"]) is f][:MAX_ARGUMENTS]


def as_argument(finding: Finding) -> Argument:
    return cited(finding["point"], finding["source"], finding["quote"])


def analysis_of(frame: Frame, pack: Pack, alternatives: Sequence[Argument]) -> Analysis:
    """Risks are what went wrong before and what is overdue now."""
    language = frame["language"]
    again = say(language, "It could happen again", "되풀이될 수 있다")
    late = [item for item in pack["evidence"] if item["about"] == "overdue"]
    risks = [
        cited(
            say(
                language,
                f"{item['title']} is behind on this",
                f"{item['title']}의 약속이 기한을 넘겼다",
            ),
            item["id"],
            item["text"],
        )
        for item in late
    ]
    troubles = {f["source"]: f for f in reversed(pack["findings"]) if f["is_trouble"]}
    past = [
        cited(again, source, finding["quote"])
        for source, finding in reversed(troubles.items())
        if all(item["id"] != source for item in late)
    ]
    return Analysis(risks=[*past[:2], *risks[:3]], alternatives=list(alternatives[:3]))


def ruling_of(frame: Frame, pack: Pack) -> Ruling:
    language = frame["language"]
    weights = [weight for listed in pack["weights"].values() for weight in listed]
    total = sum(map(abs, weights))
    nets = {side: sum(pack["weights"].get(side, ())) for side in sides_of(frame)}
    if not frame["options"]:
        nets[NO] = 0.0
    (best, ahead), (_, behind) = sorted(nets.items(), key=lambda item: -item[1])[:2]
    telling = [weight for weight in weights if abs(weight) > TELLING]
    if not telling or total < _ENOUGH:
        verdict = INSUFFICIENT
    else:
        verdict = best if ahead - behind >= _CLEAR_LEAD * total else UNDECIDED
    sources = len({f["source"] for f in pack["findings"]})
    uncertainty = say(
        language,
        f"This rests on {sources} {'record' if sources == 1 else 'records'} from the past,"
        " and the present case may differ.",
        f"과거 기록 {sources}건에 근거한 판단이며, 이번에는 사정이 다를 수 있다.",
    )
    is_decided = verdict in nets
    # An option that wins only because the others failed has not been shown to work.
    is_by_default = bool(frame["options"]) and ahead <= 0
    return Ruling(
        verdict=verdict,
        confidence=_confidence(ahead - behind, total)
        if is_decided and not is_by_default
        else "low",
        decisive=arguments_for(verdict, pack)[:2] if is_decided else [],
        uncertainty=uncertainty if sources else "",
        would_change=_would_change(frame, verdict, pack),
    )


def objections_to(verdict: str, frame: Frame, pack: Pack) -> list[Argument]:
    """The best evidence on the losing sides."""
    if verdict not in sides_of(frame):
        return []
    winning = arguments_for(verdict, pack)
    losing = [a for side in sides_of(frame) if side != verdict for a in arguments_for(side, pack)]
    return list({a["source"]: a for a in losing if a not in winning}.values())[:2]


def gaps_in(frame: Frame, pack: Pack) -> list[str]:
    """What to find out."""
    language = frame["language"]
    weighed = {f["source"] for f in pack["findings"] if abs(f["weight"]) > TELLING}
    gaps = [
        say(
            language,
            f"Record what came of “{item['title']}” ({item['id']}).",
            f"“{item['title']}”({item['id']})의 결과를 기록한다.",
        )
        for item in pack["evidence"]
        if item["kind"] == "decision" and item["id"] not in weighed
    ][:2]
    for proposal in proposals_of(frame):
        if not pack["weights"].get(proposal.side):
            what = clip(proposal.text if proposal.side == YES else proposal.side, 40)
            gaps.append(
                say(
                    language,
                    f"No result is on record for “{what}”: find out whether it has been tried,"
                    " what it cost and what came of it.",
                    f"“{what}”에 관한 결과 기록이 없다."
                    " 해 본 적이 있는지, 비용과 결과가 어땠는지 알아본다.",
                )
            )
    return gaps


def _confidence(lead: float, total: float) -> ConfidenceLevel:
    if lead >= 2.2 and lead >= 0.7 * total:
        return "high"
    return "medium" if lead >= 1.2 and lead >= 0.45 * total else "low"


def _would_change(frame: Frame, verdict: str, pack: Pack) -> list[str]:
    if verdict not in sides_of(frame):
        return []
    titles = {item["id"]: item["title"] for item in pack["evidence"]}
    named = ", ".join(f"“{titles[a['source'] or '']}”" for a in arguments_for(verdict, pack)[:2])
    change = say(
        frame["language"],
        f"Evidence that what lay behind {named} no longer holds.",
        f"{named} 당시의 조건이 지금은 달라졌다는 근거.",
    )
    return [change] if named else []
