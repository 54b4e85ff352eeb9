"""How each part of the product says which of its files are searchable, and what is in them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias

from brain_graph.search.documents import Document
from brain_graph.vault.record_log import R


@dataclass(frozen=True)
class FileSource:
    """Files that are read whole whenever they change. `read` gets the path and the text."""

    owns: Callable[[str], bool]
    read: Callable[[str, str], Iterable[Document]]


@dataclass(frozen=True)
class LogSource(Generic[R]):
    """Record logs, of which only new lines are read. `read` gets the path and one record.

    Its documents replace those of the last line with the same id; none leaves the record out.
    """

    owns: Callable[[str], bool]
    model: type[R]
    read: Callable[[str, R], Iterable[Document]]


Source: TypeAlias = FileSource | LogSource[Any]
