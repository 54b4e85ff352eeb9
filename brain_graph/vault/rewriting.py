"""Reads and rewrites a log by its rows, for what appending cannot do: forgetting and repair."""

import json
from collections.abc import Callable, Iterable
from typing import TypeAlias

from brain_graph.vault.storage.jsonl import as_utf8, encode_rows, parse_line
from brain_graph.vault.storage.protocol import Row
from brain_graph.vault.transaction import Transaction

# Bytes to look for, so that lines and files without any of them need not be parsed.
Needles: TypeAlias = frozenset[bytes]


def needles(values: Iterable[str] = (), *, parts: Iterable[str] = ()) -> Needles:
    """Find each of `values` as a whole JSON string, and each of `parts` inside one."""
    spelled = (
        json.dumps(text, ensure_ascii=is_ascii)[cut]
        for texts, cut in ((values, slice(None)), (parts, slice(1, -1)))
        for text in texts
        for is_ascii in (True, False)
    )
    return frozenset(text.encode(errors="replace") for text in spelled if text)


def stored_rows(transaction: Transaction, path: str, holding: Needles | None = None) -> list[Row]:
    """Every readable row, old versions and tombstones too; or just those `holding` a needle."""
    lines = (line for line in _lines(transaction, path) if _holds(line, holding))
    return [row for line in lines if (row := parse_line(line))]


def damaged_part(transaction: Transaction, path: str) -> bytes:
    """Return the lines of a log that are no rows."""
    return _joined(line for line in _lines(transaction, path) if parse_line(line) is None)


def rewrite_log(
    transaction: Transaction,
    path: str,
    change: Callable[[Row], Row | None],
    holding: Needles | None = None,
) -> None:
    """Put `change(row)` in the place of each row, or nothing for None. Damage stays as it is."""

    def changed(line: bytes) -> bytes | None:
        if not _holds(line, holding) or (row := parse_line(line)) is None:
            return line
        if (after := change(row)) is None:
            return None
        return line if after == row else encode_rows([after]).rstrip()

    _rewrite(transaction, path, changed)


def take_out(transaction: Transaction, path: str, is_sound: Callable[[Row], bool]) -> bytes:
    """Remove the damage and the rows that are not sound, and return them as they were stored."""
    taken = []

    def unless_taken(line: bytes) -> bytes | None:
        if (row := parse_line(line)) is not None and is_sound(row):
            return line
        taken.append(line)
        return None

    _rewrite(transaction, path, unless_taken)
    return _joined(taken)


def drop_lines(transaction: Transaction, path: str, holding: Needles, *, rows_too: bool) -> None:
    """Remove the damage that holds a needle, and with `rows_too` every line that does."""

    def unless_dropped(line: bytes) -> bytes | None:
        is_dropped = _holds(line, holding) and (rows_too or parse_line(line) is None)
        return None if is_dropped else line

    _rewrite(transaction, path, unless_dropped)


def _rewrite(transaction: Transaction, path: str, change: Callable[[bytes], bytes | None]) -> None:
    lines = _lines(transaction, path)
    if (kept := [after for line in lines if (after := change(line)) is not None]) != lines:
        transaction.write(path, _joined(kept))


def _lines(transaction: Transaction, path: str) -> list[bytes]:
    lines = as_utf8(transaction.read(path) or b"").removeprefix(b"\xef\xbb\xbf").splitlines()
    return [line for line in lines if line.strip()]


def _holds(line: bytes, holding: Needles | None) -> bool:
    return holding is None or any(map(line.__contains__, holding))


def _joined(lines: Iterable[bytes]) -> bytes:
    return b"".join(line + b"\n" for line in lines)
