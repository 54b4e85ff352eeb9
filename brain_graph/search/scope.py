"""Which part of the memory a search may return."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from brain_graph.errors import InvalidInputError
from brain_graph.language.dates.clock import Clock
from brain_graph.language.dates.parse import parse_range
from brain_graph.language.fields import enum_word
from brain_graph.language.terms import fold
from brain_graph.search.documents import TASK_KINDS
from brain_graph.search.indexing.catalog import StoredChunk
from brain_graph.vault.paths import clean_path


@dataclass(frozen=True)
class Scope:
    path: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    kinds: Collection[str] = ()
    without_kinds: Collection[str] = ()
    # A conversation log, and the ids in it that the caller can already see.
    seen: tuple[str, Collection[str]] = ("", ())
    # What has expired, and is not erased yet.
    hides: Callable[[StoredChunk], bool] | None = None

    @classmethod
    def as_asked(
        cls,
        clock: Clock,
        path: str | None,
        since: str | date | None,
        until: str | date | None,
        kind: str | Sequence[str] | None,
        known: Callable[[], Sequence[str]],
    ) -> "Scope":
        """From a path, dates and some of the `known` kinds, as a person or a model gives them."""
        words = kind.split(",") if isinstance(kind, str) and kind else kind or ()
        kinds = tuple(each for word in words for each in _kinds(word, known()))
        return cls(clean_path(path or "") or None, *parse_range(since, until, clock), kinds)

    @property
    def is_narrow(self) -> bool:
        return bool(self.path or self.since or self.until or self.kinds)

    def admits(self, chunk: StoredChunk) -> bool:
        return (
            (not self.path or fold(self.path) in path_prefixes(chunk.path))
            and (not self.since or self.since.timestamp() <= chunk.at)
            and (not self.until or chunk.at <= self.until.timestamp())
            and (not self.kinds or chunk.kind in self.kinds)
            and chunk.kind not in self.without_kinds
            and not (chunk.file == self.seen[0] and chunk.id in self.seen[1])
            and not (self.hides and self.hides(chunk))
        )


def _kinds(word: str, known: Sequence[str]) -> Sequence[str]:
    for name in (typed := str(enum_word(word)), typed.removesuffix("s")):
        if name in known:
            return TASK_KINDS if name == "task" else [name]
    raise InvalidInputError(f"kind must be one of {', '.join(known)}, not {word!r}")


def path_prefixes(path: str) -> list[str]:
    """Every value of the `path` filter that takes in this file."""
    parts = fold(path).split("/")
    prefixes = ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]
    return [*prefixes, prefixes[-1].removesuffix(".md")]
