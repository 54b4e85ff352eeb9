"""What a vault needs of the place that holds it.

A path is relative to the vault, in NFC, with forward slashes. Versions and cursors are opaque:
callers only store them, compare them and hand them back.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

T = TypeVar("T")
Row: TypeAlias = dict[str, Any]
# The version of each file, by path.
Snapshot: TypeAlias = dict[str, str]
# Given a path, where a folder's ends in a slash.
IsHidden: TypeAlias = Callable[[str], bool]


@dataclass(frozen=True)
class Change:
    """One write, append or deletion.

    For a log, `data` holds whole JSON lines.
    """

    action: Literal["write", "append", "delete"]
    path: str
    data: bytes = b""


class Entry(NamedTuple):
    version: str
    size: int
    saved_at: datetime


@dataclass
class Reading:
    """A log's rows and damaged lines, each with its line number."""

    rows: list[tuple[int, Row]] = field(default_factory=list)
    damaged: list[tuple[int, bytes]] = field(default_factory=list)
    # Where the next reading goes on, and the log's version when it was read.
    cursor: str | None = None
    version: str | None = None
    # False when these rows only follow those of the reading before.
    from_start: bool = True


@dataclass(frozen=True)
class Changes(Generic[T]):
    """The records or paths written since a cursor, and the cursor at which to go on."""

    items: Collection[T]
    cursor: Any
    # True when anything may have changed. A log then gives all its records; a vault, no paths.
    from_start: bool = False


class Leases(Protocol):
    """Who holds each of a vault's leases. `vault.lease` is how they are used."""

    # How long one lasts after it was taken or renewed.
    seconds: float

    def take(self, name: str, holder: str) -> str:
        """Take it if it is free. Returns who has it now, or "" if that has just changed."""

    def evict(self, name: str, dead: str | None) -> bool:
        """Free it if it has run out or `dead` has it, but never while its holder is writing."""

    def holds(self, name: str, holder: str) -> bool:
        """Asked under the writer lock, the answer stays true until the commit."""

    def renew(self, name: str, holder: str) -> None: ...

    def drop(self, name: str, holder: str) -> None: ...


class SharedVectors(Protocol):
    """Vectors by the digest of their text, so that no machine embeds a text again."""

    def get(self, model: str, keys: Collection[str]) -> dict[str, bytes]: ...

    def put(self, model: str, vectors: Mapping[str, bytes]) -> None: ...

    def keep_only(self, keys: Collection[str]) -> None:
        """Of every model."""

    def drop_model(self, model: str) -> None: ...


class Storage(Protocol):
    """The files, writer lock and change feed of one vault."""

    # Names the vault in messages. It never holds a password.
    location: str
    # Whether people and other programs change the files, so that they must be compared.
    is_edited_outside: bool
    # None where every process shares one cache of vectors anyway.
    vectors: SharedVectors | None
    leases: Leases
    # Where the writer lock runs out as a lease does, another thread keeps it with this.
    renew_writer_lock: Callable[[], None] | None

    @property
    def is_writable(self) -> bool: ...

    def refresh(self) -> bool:
        """Make later reads see all that was committed anywhere. False if the vault was deleted."""

    def settle(self) -> None:
        """Wait for a commit in progress, or finish one that a crash cut short."""

    def writing(self) -> AbstractContextManager[list[Change]]:
        """Hold off other writers. On leaving, the changes put in the list are made, or none."""

    def entry(self, path: str) -> Entry | None: ...

    def version(self, path: str) -> str | None:
        """As in `entry`, at less cost."""

    def read(self, path: str) -> bytes | None: ...

    def rows(self, path: str, after: str | None = None) -> Reading:
        """What was appended after a cursor, or the whole log if it was rewritten since."""

    def paths(self, folder: str, is_hidden: IsHidden) -> list[str]:
        """The files under a folder, which is "" for all."""

    def snapshot(self, folder: str, is_hidden: IsHidden, problems: list[str]) -> Snapshot:
        """The same with their versions. What is passed over joins `problems`."""

    def holding(self, paths: Sequence[str], needles: Collection[bytes]) -> list[str]:
        """Those of the files that hold any of the needles, in their order. Nothing is parsed."""

    def link_target(self, path: str) -> str | None:
        """Where links on the way to `path` lead. One that leaves the vault is refused."""

    def changes_since(self, cursor: Any) -> Changes[str]: ...

    def announce(self, paths: Iterable[str]) -> None:
        """Tell every change reader of files that were edited outside."""

    def clear_announcements(self) -> None:
        """Erase the names of the files that were written. Readers then look at everything."""

    def watch(self, is_wanted: IsHidden, on_change: Callable[[], None]) -> Callable[[], None]:
        """Call `on_change` when a wanted path may have been edited outside. Returns its stop."""

    def close(self) -> None: ...
