"""Chooses the evidence that a debate is shown."""

from collections.abc import Sequence

from brain_graph.debate.findings import Reading
from brain_graph.debate.relevance import RELEVANT, SUPPLIED
from brain_graph.debate.shapes import Pack

_MAX_DOUBTFUL = 5


def pack_of(readings: Sequence[Reading], sides: Sequence[str], limit: int) -> Pack:
    """The `limit` most telling readings, among them the best on each side if there is room."""
    relevant = list(
        {r.evidence["id"]: r for r in readings[::-1] if r.relevance >= RELEVANT}.values()
    )
    relevant.sort(key=list(readings).index)
    leaders: dict[tuple[str, bool], Reading] = {}
    for reading in relevant:
        for finding in reading.findings:
            leaders.setdefault((finding["side"], finding["weight"] > 0), reading)
    first = [r for r in relevant if r.relevance == SUPPLIED or r in leaders.values()]
    chosen = [*first, *(r for r in relevant if r not in first)][:limit]
    findings = [finding for reading in relevant for finding in reading.findings]
    doubtful = [r.evidence for r in readings if r.relevance < RELEVANT and r.evidence["text"]]
    return Pack(
        evidence=[reading.evidence for reading in relevant if reading in chosen],
        doubtful=doubtful[: min(_MAX_DOUBTFUL, limit - len(chosen))],
        findings=[finding for r in relevant if r in chosen for finding in r.findings],
        weights={side: [f["weight"] for f in findings if f["side"] == side] for side in sides},
        left_out=len(relevant) - len(chosen),
    )
