"""Turns ranked chunks into the hits that a caller sees."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from brain_graph.search.catalog import Catalog, StoredChunk
from brain_graph.search.documents import Hit
from brain_graph.search.ranking import Candidate
from brain_graph.search.scope import Scope
from brain_graph.text.length import clip

_CONTEXT_TOKENS = 80
_MAX_SUCCESSION = 20


def hit_id(chunk: StoredChunk) -> str:
    """A note's first chunk goes by its path, and the others by `path#number`."""
    return f"{chunk.id}#{chunk.number + 1}" if chunk.kind == "note" and chunk.number else chunk.id


def best_of_each(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Best first, and one for each message, record or passage of a note."""
    best: dict[tuple[str, str], Candidate] = {}
    for candidate in sorted(candidates, key=_order):
        chunk = candidate.chunk
        # Message ids are only unique within their thread.
        best.setdefault((hit_id(chunk), chunk.file if chunk.kind == "message" else ""), candidate)
    return list(best.values())


def to_hits(
    catalog: Catalog, picked: Sequence[Candidate], scope: Scope, limit: int, zone: tzinfo
) -> list[Hit]:
    """A superseded record is marked, and comes after its successor."""
    ordered: dict[tuple[str, str], Hit] = {}
    for candidate in picked:
        line = _succession(catalog, candidate.chunk)
        for place, (chunk, successor) in enumerate(reversed(line)):
            if scope.admits(chunk):
                hit = _hit(catalog, chunk, candidate.score * 0.99**place, successor, zone)
                ordered.setdefault((hit.id, hit.path if hit.kind == "message" else ""), hit)
    return list(ordered.values())[:limit]


def _order(candidate: Candidate) -> tuple[float, float, str, int]:
    chunk = candidate.chunk
    return -candidate.score, -chunk.at, chunk.file, chunk.position


def _succession(catalog: Catalog, chunk: StoredChunk) -> list[tuple[StoredChunk, str | None]]:
    line: list[tuple[StoredChunk, str | None]] = []
    following = [chunk]
    while following and len(line) < _MAX_SUCCESSION:
        chunk = following[0]
        successor = catalog.successors([chunk.id]).get(chunk.id)
        line.append((chunk, successor))
        following = catalog.chunks_with_id(successor) if successor else []
    return line


def _hit(
    catalog: Catalog, chunk: StoredChunk, score: float, successor: str | None, zone: tzinfo
) -> Hit:
    neighbours = catalog.around(chunk, 1) if chunk.kind == "message" else []
    return Hit(
        id=hit_id(chunk),
        kind=chunk.kind,
        path=chunk.path,
        text=chunk.text or chunk.title,
        score=round(score, 6),
        at=datetime.fromtimestamp(chunk.at, zone),
        title=chunk.title,
        speaker=chunk.speaker,
        context=tuple(
            f"{other.speaker}: {clip(other.text, _CONTEXT_TOKENS)}"
            for other in neighbours
            if other.id != chunk.id
        ),
        superseded_by=successor,
    )
