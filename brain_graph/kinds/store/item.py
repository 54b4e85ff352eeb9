"""The store's log: an item as one of its lines, and the dropping of outdated lines."""

import json
import math
from collections.abc import Container, Iterator, Mapping
from datetime import datetime
from typing import Any, TypeAlias

from pydantic_core import to_jsonable_python

from brain_graph.errors import InvalidInputError
from brain_graph.language.dates.clock import Timestamp
from brain_graph.limits import MAX_FILE_BYTES, MAX_NESTING
from brain_graph.vault import layout
from brain_graph.vault.names import digest
from brain_graph.vault.record_log import LogLine, parse_records, without_hidden
from brain_graph.vault.rewriting import rewrite_log, stored_rows
from brain_graph.vault.storage.protocol import Reading, Row
from brain_graph.vault.vault import Vault

Namespace: TypeAlias = tuple[str, ...]

ITEMS_LOG = f"{layout.STORE}/items.jsonl"


class StoredItem(LogLine):
    # A store gives back what was put: a program may keep a token there on purpose.
    masks_secrets = False

    namespace: Namespace
    key: str
    # None on the line that deletes the item.
    value: dict[str, Any] | None = None
    # Items are listed in the order of their creation, which two timestamps may not tell.
    number: int = 0
    created_at: Timestamp
    updated_at: Timestamp
    # What a query is matched against: None for the whole value, and empty for nothing.
    texts: tuple[str, ...] | None = None
    ttl_minutes: float | None = None
    read_at: Timestamp | None = None

    @property
    def touched_at(self) -> datetime:
        return self.read_at or self.updated_at

    @property
    def expires(self) -> float:
        """As a timestamp."""
        if self.ttl_minutes is None:
            return math.inf
        return self.touched_at.timestamp() + 60 * self.ttl_minutes


def item_id(namespace: Namespace, key: str) -> str:
    """The id on every line about one item, by which forgetting finds them all."""
    return f"item-{digest(json.dumps([namespace, key]))}"


def as_json(value: object) -> dict[str, Any]:
    """A copy of `value` as it will be read back: dates as text, tuples as lists."""
    if not isinstance(value, Mapping):
        raise InvalidInputError(f"An item's value must be a dict, not {type(value).__name__}")
    try:
        text = json.dumps(
            dict(value), ensure_ascii=False, allow_nan=False, default=to_jsonable_python
        )
        size = len(text.encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"An item's value must fit in JSON: {error}") from error
    if size > MAX_FILE_BYTES:
        raise InvalidInputError("An item's value is over the limit of 10 MB")
    copy: dict[str, Any] = json.loads(text)
    _check_nesting(copy)
    return copy


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each text, number and truth value inside `value`, after the name of its field."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, name)
    elif value not in (None, ""):
        yield name, str(value)


def _check_nesting(value: object, depth: int = 0) -> None:
    if depth > MAX_NESTING:
        raise InvalidInputError(f"An item's value is nested deeper than {MAX_NESTING} levels")
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            _check_nesting(inner, depth + 1)


def keep_only(vault: Vault, live: Container[str]) -> int:
    """Keep the last line of each live item, and every line that is not an item's.

    Returns the size of what is left.
    """
    with vault.transaction() as transaction:
        if not transaction.exists(ITEMS_LOG):
            return 0
        rows = without_hidden(ITEMS_LOG, stored_rows(transaction, ITEMS_LOG))
        last = {key: row for row in rows if (key := str(row.get("id"))) in live and _is_item(row)}

        def unless_outdated(row: Row) -> Row | None:
            if last.get(key := str(row.get("id"))) == row:
                return last.pop(key)
            return None if _is_item(row) else row

        rewrite_log(transaction, ITEMS_LOG, unless_outdated)
        return len(transaction.read(ITEMS_LOG) or b"")


def _is_item(row: Row) -> bool:
    """Whether a row is an item: no tombstone, nor a row that we cannot read."""
    parsed, _ = parse_records(ITEMS_LOG, Reading([(0, row)]), StoredItem)
    return any(item for _, item in parsed)
