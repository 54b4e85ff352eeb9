"""Append-only JSONL logs in which the last line for an id wins, and their tombstones.

A tombstone is final wherever it stands, since a merge may put an old row after it. An id that is
made from content or from a key can be used again on purpose, so its rows say how often it had been
forgotten when they were written. Version 1 did not count: its tombstones of such ids hide only the
rows before them.
"""

import math
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from ulid import ULID

from brain_graph.errors import describe_invalid
from brain_graph.language.secrets import masked
from brain_graph.vault import layout
from brain_graph.vault.names import digest
from brain_graph.vault.storage.protocol import Changes, Reading, Row
from brain_graph.vault.vault import Vault

TOMBSTONE_KEY = "forgotten"
COUNT_KEY = "times_forgotten"
# On the tombstone of a message that went for its age.
EXPIRED_KEY = "expired"

_IDS_ARE_USED_ONCE = (f"{layout.EVENTS}/", f"{layout.CONVERSATIONS}/", f"{layout.WORKING}/")

# The validation context for fields that were read from a log, or are masked already.
AS_IT_IS = object()


def is_tombstone(row: Row) -> bool:
    return row.get(TOMBSTONE_KEY) is True


def times_forgotten(row: Row) -> int:
    return count if isinstance(count := row.get(COUNT_KEY), int) else 0


def tombstone(path: str, record_id: str, rows: Sequence[Row] = ()) -> Row:
    """The row that takes the place of `rows`, which are all those of one id in the log."""
    count = max((times_forgotten(row) + (not is_tombstone(row)) for row in rows), default=0)
    is_counted = count and not path.startswith(_IDS_ARE_USED_ONCE)
    stone = {"id": record_id, TOMBSTONE_KEY: True} | ({COUNT_KEY: count} if is_counted else {})
    return stone | (_traces(rows) if layout.is_under(path, layout.CONVERSATIONS) else {})


def words_digest(thread_id: str, role: str, content: str) -> str:
    """What a forgotten message is known by if it is sent again under another id."""
    return digest("forgotten", thread_id, role, content)[:16]


def _traces(rows: Sequence[Row]) -> Row:
    """Of a message: a digest of each of its wordings, and the id of the one that it followed."""
    said = [row for row in rows if isinstance(row.get("content"), str)]
    words = {words_digest(str(r.get("thread_id")), str(r.get("role")), r["content"]) for r in said}
    words.update(each for row in rows if is_tombstone(row) for each in row.get("words", ()))
    after = next(filter(None, (row.get("after") for row in rows)), None)
    is_expired = any(row.get(EXPIRED_KEY) for row in rows)
    traces = {"words": sorted(words), "after": after, EXPIRED_KEY: is_expired}
    return {key: value for key, value in traces.items() if value}


def are_void(path: str, rows: Sequence[Row]) -> list[bool]:
    """For each row: whether a tombstone hides it, or it is a tombstone of an id in use again."""
    is_final = path.startswith(_IDS_ARE_USED_ONCE)
    forgotten: dict[str, float] = {}
    for row in filter(is_tombstone, rows):
        key = str(row.get("id"))
        forgotten[key] = math.inf if is_final else max(times_forgotten(row), forgotten.get(key, 0))
    if not forgotten:
        return [False] * len(rows)
    keys = [str(row.get("id")) for row in rows]
    hidden = [
        not is_tombstone(row) and times_forgotten(row) < forgotten.get(key, 0)
        for key, row in zip(keys, rows, strict=True)
    ]
    in_use = {
        key
        for key, row, is_hidden in zip(keys, rows, hidden, strict=True)
        if forgotten.get(key) and not is_hidden and not is_tombstone(row)
    }
    return [
        is_hidden or (is_tombstone(row) and key in in_use)
        for key, row, is_hidden in zip(keys, rows, hidden, strict=True)
    ]


def without_hidden(path: str, rows: Sequence[Row]) -> list[Row]:
    """The tombstones, and the rows that none of them hides."""
    void = are_void(path, rows)
    return [
        row for row, is_void in zip(rows, void, strict=True) if not is_void or is_tombstone(row)
    ]


class LogLine(BaseModel):
    """A line of a log. Fields that this version does not know are kept.

    Every way into the vault makes a record first, so this is where secrets are masked: a note,
    an event or an answer that is built from the record's fields holds none either.
    """

    model_config = ConfigDict(extra="allow", frozen=True)
    # False for a record whose text must come back exactly as it was given.
    masks_secrets: ClassVar[bool] = True

    id: str

    def model_post_init(self, context: Any, /) -> None:
        if self.masks_secrets and context is not AS_IT_IS:
            self.__dict__.update(masked(self.__dict__))

    def to_row(self) -> Row:
        return self.model_dump(mode="json", exclude_none=True)

    def updated(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return self.model_validate({**self.model_dump(), **changes})


R = TypeVar("R", bound=LogLine)


def new_id(at: datetime) -> str:
    """A ULID that carries the moment `at`."""
    return str(ULID.from_timestamp(max(0.0, at.timestamp())))


def parse_records(
    path: str, reading: Reading, model: type[R]
) -> tuple[list[tuple[str, R | None]], list[str]]:
    """Each id with its record (None for a tombstone), and a message for each bad line."""
    parsed: list[tuple[str, R | None]] = []
    problems = [
        f"{path}: line {number} is damaged and was skipped" for number, _ in reading.damaged
    ]
    void = are_void(path, [row for _, row in reading.rows])
    for (number, row), is_void in zip(reading.rows, void, strict=True):
        if is_void:
            continue
        if is_tombstone(row):
            parsed.append((str(row.get("id")), None))
            continue
        fields = {k: v for k, v in row.items() if k != COUNT_KEY} if COUNT_KEY in row else row
        try:
            record = model.model_validate(fields, context=AS_IT_IS)
        except ValidationError as error:
            problems.append(f"{path}: line {number} was skipped: {describe_invalid(error)}")
        else:
            parsed.append((record.id, record))
    return parsed, problems


class RecordLog(Generic[R]):
    """Reads and appends the records of one log.

    Always current: a read checks the version, and takes in what any process has added.
    """

    # Called in the transaction of each `put`.
    on_put: Callable[[], None] | None = None

    def __init__(self, vault: Vault, path: str, model: type[R]) -> None:
        self.path = path
        self._vault = vault
        vault.visibility.checked(path)
        self._model = model
        self._records: dict[str, R] = {}
        self._forgotten: set[str] = set()
        # How often each id has been forgotten, whether or not it is in use again.
        self._counts: dict[str, int] = {}
        self._problems: dict[str, None] = {}
        self._cursor: str | None = None
        self._version: str | None = None
        self._history: list[str] = []
        self._generation = 0
        self._lock = threading.RLock()

    def get(self, record_id: str) -> R | None:
        """A record. Inside a transaction, reads see what that transaction has put."""
        self._refresh()
        return self.staged().get(record_id) or self._records.get(record_id)

    def all(self) -> list[R]:
        """Every record, in the order in which each was first written."""
        self._refresh()
        with self._lock:
            staged = self.staged()
            return list(({**self._records, **staged} if staged else self._records).values())

    def stored(self) -> list[R]:
        """Like `all`, without what the open transaction has put."""
        self._refresh()
        with self._lock:
            return list(self._records.values())

    def many(self, ids: Iterable[str]) -> list[R]:
        """The records that exist among `ids`, at the cost of one read."""
        self._refresh()
        staged, stored = self.staged(), self._records
        return [record for key in ids if (record := staged.get(key) or stored.get(key))]

    @property
    def problems(self) -> list[str]:
        """A message for each line of the file that was skipped."""
        self._refresh()
        return list(self._problems)

    @property
    def has_forgotten(self) -> bool:
        """Whether it held a tombstone when it was last read."""
        return bool(self._forgotten)

    def is_forgotten(self, record_id: str) -> bool:
        self._refresh()
        return record_id in self._forgotten

    def put(self, *records: R) -> None:
        """Add or update records, as part of the open transaction if there is one."""
        with self._vault.transaction() as transaction:
            transaction.append(self.path, self._rows_of(records))
            staged = transaction.staged_records.setdefault(self.path, {})
            staged.update((record.id, record) for record in records)
            if self.on_put:
                self.on_put()

    @property
    def cursor(self) -> object:
        """A value that changes whenever the stored records do."""
        self._refresh()
        return self._generation, len(self._history)

    def changes_since(self, cursor: Any) -> Changes[R]:
        """The records stored since a cursor, or all if any has gone. See `Projection`."""
        self._refresh()
        with self._lock:
            now = (self._generation, len(self._history))
            if cursor is None or cursor[0] != self._generation:
                return Changes(list(self._records.values()), now, from_start=True)
            keys = dict.fromkeys(self._history[cursor[1] :])
            return Changes([self._records[key] for key in keys], now)

    def staged(self) -> Mapping[str, R]:
        """What the open transaction has put here and not yet committed."""
        transaction = self._vault.open_transaction
        return transaction.staged_records.get(self.path, {}) if transaction else {}

    def committed(self, ids: Iterable[str]) -> list[R]:
        """These records as they were before the open transaction."""
        return [record for key in ids if (record := self._records.get(key))]

    def _rows_of(self, records: Sequence[R]) -> list[Row]:
        """A row that is put after its id was forgotten says so, or the tombstone would hide it."""
        if records:
            self._refresh()
        counts = (self._counts.get(record.id) for record in records)
        return [
            record.to_row() | ({COUNT_KEY: count} if count else {})
            for record, count in zip(records, counts, strict=True)
        ]

    def _read_on(self) -> Reading:
        """A tombstone bears on the rows at either side of it, so they are read together."""
        reading = self._vault.storage.rows(self.path, self._cursor)
        if not reading.from_start and any(
            is_tombstone(row)
            or times_forgotten(row) < self._counts.get(str(row.get("id")), 0)
            or str(row.get("id")) in self._forgotten
            for _, row in reading.rows
        ):
            reading = self._vault.storage.rows(self.path)
        if reading.from_start:
            stones = sorted((r for _, r in reading.rows if is_tombstone(r)), key=times_forgotten)
            self._counts = {str(row.get("id")): times_forgotten(row) for row in stones}
        return reading

    def _refresh(self) -> None:
        if self._vault.storage.version(self.path) == self._version:
            return
        self._vault.settle()
        with self._lock:
            if self._vault.storage.version(self.path) == self._version:
                return
            reading = self._read_on()
            parsed, problems = parse_records(self.path, reading, self._model)
            self._problems = ({} if reading.from_start else self._problems) | dict.fromkeys(
                problems
            )
            records = {} if reading.from_start else self._records
            forgotten = set() if reading.from_start else self._forgotten
            for record_id, record in parsed:
                if record is None:
                    records.pop(record_id, None)
                    forgotten.add(record_id)
                else:
                    records[record_id] = record
                    forgotten.discard(record_id)
            self._history += (record_id for record_id, _ in parsed)
            if reading.from_start or any(record is None for _, record in parsed):
                self._generation, self._history = self._generation + 1, []
            self._records, self._forgotten = records, forgotten
            self._cursor, self._version = reading.cursor, reading.version
        # A commit may have begun meanwhile, and whoever has seen a part of it must see it all.
        self._vault.settle()
        for problem in problems:
            self._vault.warn(problem)
