"""Turns ranked chunks into hits, with their context and successors, and perhaps reranks them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import TypeAlias

from brain_graph.language.sentences import clip
from brain_graph.search.documents import Hit
from brain_graph.search.indexing.catalog import Catalog, StoredChunk
from brain_graph.search.ranking.candidates import Candidate
from brain_graph.search.scope import Scope

Identity: TypeAlias = tuple[str, str]
# The speaker and the text at some positions of a conversation.
_Said: TypeAlias = dict[int, tuple[str, str]]

_CONTEXT_TOKENS = 80
_MAX_SUCCESSION = 20
# A message of more chunks than this, about 10,000 characters, is shown around its match.
_WHOLE_MESSAGE_CHUNKS = 12

# Takes the query and some texts, and gives a score for each text: the higher, the better.
Reranker: TypeAlias = Callable[[str, list[str]], Iterable[float]]

RERANKED = 30


def hit_id(chunk: StoredChunk) -> str:
    """A note's first chunk goes by its path, and the others by `path#number`."""
    return f"{chunk.id}#{chunk.number + 1}" if chunk.kind == "note" and chunk.number else chunk.id


def best_of_each(candidates: Iterable[Candidate], taken: Iterable[Identity]) -> Iterator[Candidate]:
    """The first for each message, record or passage of a note that is not `taken`."""
    seen = set(taken)
    for candidate in candidates:
        if (identity := _identity(candidate.chunk)) not in seen:
            seen.add(identity)
            yield candidate


@dataclass
class HitList:
    catalog: Catalog
    scope: Scope
    zone: tzinfo
    hits: dict[Identity, Hit] = field(default_factory=dict)
    _lowest: float = math.inf

    def fill(self, picked: Iterable[Candidate], size: int) -> None:
        """Add hits until there are `size` or more. Scores never rise.

        A superseded record is marked, and comes after its successor.
        """
        chosen: dict[Identity, tuple[StoredChunk, Candidate, str | None, int]] = {}
        for candidate in picked if len(self.hits) < size else ():
            for place, (chunk, successor) in enumerate(self._succession(candidate.chunk)[::-1]):
                if (identity := _identity(chunk)) not in self.hits and self.scope.admits(chunk):
                    chosen.setdefault(identity, (chunk, candidate, successor, place))
            if len(self.hits) + len(chosen) >= size:
                break
        messages = [chunk.key for chunk, *_ in chosen.values() if chunk.kind == "message"]
        said = self.catalog.said_around(messages, _WHOLE_MESSAGE_CHUNKS)
        for identity, (chunk, candidate, successor, place) in chosen.items():
            hit = self._hit(chunk, candidate, successor, said.get(chunk.key))
            hit = hit.rescored(round(hit.score * 0.99**place, 6), "superseded")
            self._lowest = min(self._lowest, hit.score)
            self.hits[identity] = hit.rescored(self._lowest, "diversity")

    def _succession(self, chunk: StoredChunk) -> list[tuple[StoredChunk, str | None]]:
        line: list[tuple[StoredChunk, str | None]] = []
        following = [chunk]
        while following and len(line) < _MAX_SUCCESSION:
            chunk = following[0]
            successor = None if chunk.kind == "message" else self.catalog.successor(chunk.id)
            line.append((chunk, successor))
            following = self.catalog.chunks_with_id(successor) if successor else []
        return line

    def _hit(
        self, chunk: StoredChunk, found: Candidate, successor: str | None, said: _Said | None
    ) -> Hit:
        # A successor owes its place to what it replaced, whose signals say nothing of it.
        as_successor = found.signals and {"successor": round(found.score, 6)}
        text, context = _message(chunk, said) if said else (chunk.text, ())
        return Hit(
            id=hit_id(chunk),
            kind=chunk.kind,
            path=chunk.path,
            text=text or chunk.title,
            score=round(found.score, 6),
            at=datetime.fromtimestamp(chunk.at, self.zone),
            title=chunk.title,
            speaker=chunk.speaker,
            context=context,
            superseded_by=successor,
            signals=found.signals if chunk is found.chunk else as_successor,
        )


def _message(chunk: StoredChunk, said: _Said) -> tuple[str, tuple[str, ...]]:
    """The text of a chunk's message, and the messages before and after it."""
    start = chunk.position - chunk.number
    end = start + chunk.parts - 1
    shown = sorted(position for position in said if start <= position <= end)
    text = "".join(said[position][1] for position in shown)
    beside = filter(None, (said.get(start - 1), said.get(end + 1)))
    context = (f"{speaker}: {clip(part, _CONTEXT_TOKENS)}" for speaker, part in beside)
    return "…" * (shown[0] > start) + text + "…" * (shown[-1] < end), tuple(context)


def _identity(chunk: StoredChunk) -> Identity:
    # Message ids are only unique within their thread.
    return hit_id(chunk), chunk.file if chunk.kind == "message" else ""


def rerank(
    reranker: Reranker, query: str, hits: Sequence[Hit], warn: Callable[[str], None]
) -> list[Hit]:
    """Reorder the best few. A reranker that fails is reported, and leaves the order as it was."""
    hits, rest = hits[:RERANKED], hits[RERANKED:]
    texts = [": ".join(filter(None, (hit.speaker, hit.title, hit.text))) for hit in hits]
    try:
        scores = [float(score) for score in reranker(query, texts)]
        if len(scores) != len(hits) or not all(map(math.isfinite, scores)):
            raise ValueError("it did not return one number for each text")
    except Exception as error:  # noqa: BLE001 - a caller's function may raise anything
        warn(f"The reranker failed, so hits keep their own order: {error}")
        return [*hits, *rest]
    # A successor comes before what it superseded in `hits`, and so it does after a stable sort.
    places = {hit.full_id: place for place, hit in enumerate(hits)}
    for place in reversed(range(len(hits))):
        if (successor := places.get(hits[place].superseded_by or "")) is not None:
            scores[successor] = max(scores[successor], scores[place])
    scored = (hit.rescored(score, "reranker") for hit, score in zip(hits, scores, strict=True))
    last = (hit.rescored(min(hit.score, *scores), "reranker") for hit in rest)
    return [*sorted(scored, key=lambda hit: -hit.score), *last]
