"""Turns ranked chunks into the hits that a caller sees."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import TypeAlias

from brain_graph.search.documents import Hit
from brain_graph.search.indexing.catalog import Catalog, StoredChunk
from brain_graph.search.ranking.candidates import Candidate
from brain_graph.search.scope import Scope
from brain_graph.text.length import clip

Identity: TypeAlias = tuple[str, str]

_CONTEXT_TOKENS = 80
_MAX_SUCCESSION = 20
# A message of more chunks than this, about 10,000 characters, is shown around its match.
_WHOLE_MESSAGE_CHUNKS = 12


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
        for candidate in picked if len(self.hits) < size else ():
            for place, (chunk, successor) in enumerate(self._succession(candidate.chunk)[::-1]):
                if self.scope.admits(chunk) and _identity(chunk) not in self.hits:
                    hit = self._hit(chunk, candidate, successor)
                    hit = hit.rescored(round(hit.score * 0.99**place, 6), "superseded")
                    self._lowest = min(self._lowest, hit.score)
                    self.hits[_identity(chunk)] = hit.rescored(self._lowest, "diversity")
            if len(self.hits) >= size:
                return

    def _succession(self, chunk: StoredChunk) -> list[tuple[StoredChunk, str | None]]:
        line: list[tuple[StoredChunk, str | None]] = []
        following = [chunk]
        while following and len(line) < _MAX_SUCCESSION:
            chunk = following[0]
            successor = None if chunk.kind == "message" else self.catalog.successor(chunk.id)
            line.append((chunk, successor))
            following = self.catalog.chunks_with_id(successor) if successor else []
        return line

    def _hit(self, chunk: StoredChunk, found: Candidate, successor: str | None) -> Hit:
        text, context = self._message(chunk) if chunk.kind == "message" else (chunk.text, ())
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
            signals=found.signals,
        )

    def _message(self, chunk: StoredChunk) -> tuple[str, tuple[str, ...]]:
        """The message's text, and the messages before and after it."""
        first, last = 0, chunk.parts - 1
        if chunk.parts > _WHOLE_MESSAGE_CHUNKS:
            first, last = max(first, chunk.number - 1), min(last, chunk.number + 1)
        start = chunk.position - chunk.number
        shown = range(start + first, start + last + 1)
        said = self.catalog.said_at(chunk, [start - 1, *shown, start + chunk.parts])
        text = "".join(said.pop(position)[1] for position in shown)
        text = ("…" if first else "") + text + ("…" if last < chunk.parts - 1 else "")
        context = (f"{speaker}: {clip(part, _CONTEXT_TOKENS)}" for speaker, part in said.values())
        return text, tuple(context)


def _identity(chunk: StoredChunk) -> Identity:
    # Message ids are only unique within their thread.
    return hit_id(chunk), chunk.file if chunk.kind == "message" else ""
