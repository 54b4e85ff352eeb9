"""What lookups and writes return."""

from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    """The first `limit` matches, and how many there are in all."""

    results: list[T]
    total: int


@dataclass(frozen=True)
class Saved(Generic[T]):
    """A stored record, with what its author should know about how it was understood."""

    record: T
    warnings: list[str]
