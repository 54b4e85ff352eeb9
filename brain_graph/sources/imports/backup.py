"""Exports a vault as one JSONL file, and restores one. docs/vault-format.md has the format."""

import base64
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

from pydantic import Base64Bytes, BaseModel, Field, TypeAdapter, ValidationError

from brain_graph.core import Core
from brain_graph.errors import BrainError, InvalidInputError, describe_invalid
from brain_graph.language.dates.clock import timestamp
from brain_graph.sources.akashic.recall import is_about_excluded
from brain_graph.sources.thalamus.thalamus import Thalamus
from brain_graph.vault import layout
from brain_graph.vault.erasure import Erasure, data_of
from brain_graph.vault.names import digest
from brain_graph.vault.record_log import EXPIRED_KEY, is_tombstone, times_forgotten, without_hidden
from brain_graph.vault.rewriting import damaged_part, stored_rows
from brain_graph.vault.scaffold import FORMAT_VERSION, STARTER_FILES
from brain_graph.vault.storage.jsonl import read_rows
from brain_graph.vault.storage.protocol import Row
from brain_graph.vault.transaction import Transaction
from brain_graph.vault.vault import Vault

EXPORT_MARK = "brain-graph-export"
_END = {"type": "end"}

# A shorter id, such as a message's "1", stands in files that have nothing to do with it.
_TELLING_ID_CHARS = 12


class _RowLine(BaseModel):
    type: Literal["row"]
    path: str = Field(pattern=r"^_brain/.+\.jsonl$")
    row: Row


class _FileLine(BaseModel):
    type: Literal["file"]
    path: str = Field(min_length=1)
    text: str = ""
    base64: Base64Bytes | None = None

    @property
    def data(self) -> bytes:
        return self.text.encode() if self.base64 is None else self.base64


_LINE: TypeAdapter[_RowLine | _FileLine] = TypeAdapter(
    Annotated[_RowLine | _FileLine, Field(discriminator="type")]
)


@dataclass
class Transfer:
    """How many log rows and files were written, and what was passed over."""

    rows: int = 0
    files: int = 0
    problems: list[str] = field(default_factory=list)


class Backup:
    def __init__(
        self,
        core: Core,
        thalamus: Thalamus,
        forgetting: Callable[[], AbstractContextManager[Callable[[Erasure], None]]],
        on_restored: Callable[[], None],
    ) -> None:
        """`forgetting` is `Forgetter.forgetting`. `on_restored` reconciles the merged records."""
        self._on_restored = on_restored
        self._forgetting = forgetting
        self._core = core
        self._thalamus = thalamus

    def export(self, write: Callable[[bytes], object]) -> Transfer:
        """Every log row, every other file of ours, and the watched notes, as of one moment."""
        vault, report = self._core.vault, Transfer()
        header = {"type": EXPORT_MARK, "format_version": FORMAT_VERSION}
        write(_encoded({**header, "exported_at": timestamp(self._core.clock.now())}))
        with vault.reading() as files:
            for path in sorted(vault.snapshot(report.problems)):
                if layout.is_under(path, layout.BRAIN) or self._thalamus.scanner.tracks(path):
                    for line in _lines_of(vault, files, path):
                        write(_encoded(line))
                        report.rows += line["type"] == "row"
                        report.files += line["type"] == "file"
        write(_encoded(_END))
        return report

    def export_to(self, file: Path) -> Transfer:
        """Export into a new file. One that exists is never written over."""
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as stream:
            try:
                report = self.export(stream.write)
                stream.flush()
            except BaseException:
                stream.close()
                file.unlink()  # Half an export would pass for a backup.
                raise
        return report

    def restore(self, file: Path) -> Transfer:
        """Add what the vault lacks. What either of the two has forgotten is forgotten in both."""
        report = Transfer()
        logs, files = self._read(file, report)
        self._thalamus.scanner.look()
        with self._forgetting() as erase:
            with self._core.vault.transaction() as transaction:
                merge = _Merge(transaction, logs)
                for erasure in merge.forgotten_there():
                    erase(erasure)
                for path in logs:
                    transaction.append(path, new := merge.new_rows(path))
                    report.rows += len(new)
                told = merge.files_telling({line.path: line.text for line in files})
                for line in files:
                    _restore_file(transaction, line, line.path in told, report)
            # What the export derived from them can be found only now that it is stored.
            for erasure in merge.forgotten_here() if report.rows or report.files else ():
                erase(erasure)
            self._on_restored()
            self._thalamus.scanner.accept()
        return report

    def _read(self, file: Path, report: Transfer) -> tuple[dict[str, list[Row]], list[_FileLine]]:
        reading = read_rows(file)
        header = reading.rows[0][1] if reading.rows else {}
        if header.get("type") != EXPORT_MARK:
            raise InvalidInputError(f"{file} is not a file that `brain export` wrote")
        if str(header.get("format_version")) not in map(str, range(1, FORMAT_VERSION + 1)):
            raise InvalidInputError(f"{file} is from a newer brain-graph; upgrade to import it")
        report.problems += [
            f"{file.name}: line {number} is damaged" for number, _ in reading.damaged
        ]
        logs: dict[str, list[Row]] = defaultdict(list)
        files = []
        body = [(number, row) for number, row in reading.rows[1:] if row != _END]
        if len(body) == len(reading.rows) - 1:
            report.problems.append(f"{file.name}: is cut short, so only a part is restored")
        for number, row in body:
            try:
                line = _LINE.validate_python(row)
                if line.path not in logs:
                    self._core.vault.visibility.checked(line.path)
            except (ValidationError, BrainError) as error:
                reason = describe_invalid(error) if isinstance(error, ValidationError) else error
                report.problems.append(f"{file.name}: line {number} was skipped: {reason}")
                continue
            if isinstance(line, _RowLine):
                logs[line.path].append(line.row)
            else:
                files.append(line)
        return logs, files


def is_export(file: Path) -> bool:
    with file.open("rb") as stream:
        return EXPORT_MARK.encode() in stream.read(200).replace(b"\0", b"")


def _encoded(line: Mapping[str, object]) -> bytes:
    text = json.dumps(line, ensure_ascii=False, separators=(",", ":"))
    return f"{text}\n".encode(errors="replace")


def _lines_of(vault: Vault, files: Transaction, path: str) -> Iterator[Row]:
    if not (layout.is_under(path, layout.BRAIN) and path.endswith(".jsonl")):
        yield _file_line(path, files.read(path) or b"")
        return
    rows = without_hidden(path, stored_rows(files, path))
    # As the excluded notes are left out, so are their events and the records read from them.
    excluded = {
        str(row.get("id"))
        for row in {str(row.get("id")): row for row in rows}.values()
        if (layout.is_under(path, layout.EVENTS) or row.get("from_note"))
        and is_about_excluded(vault, data_of(row) or row)
    }
    for row in rows:
        if str(row.get("id")) not in excluded:
            yield {"type": "row", "path": path, "row": row}
    if damaged := damaged_part(files, path):
        yield _file_line(layout.aside(path), (files.read(layout.aside(path)) or b"") + damaged)


def _file_line(path: str, data: bytes) -> Row:
    try:
        return {"type": "file", "path": path, "text": data.decode()}
    except UnicodeDecodeError:
        return {"type": "file", "path": path, "base64": base64.b64encode(data).decode()}


def _restore_file(
    transaction: Transaction, line: _FileLine, is_forgotten: bool, report: Transfer
) -> None:
    present = transaction.read(line.path)
    if present == line.data or line.path in (layout.FORMAT, layout.USER):
        return
    if present is not None and present != STARTER_FILES.get(line.path, "").encode():
        report.problems.append(f"{line.path}: differs from the export, and is left as it is")
    elif is_forgotten:
        report.problems.append(f"{line.path}: is left out, because it tells of something forgotten")
    else:
        transaction.write(line.path, line.data)
        report.files += 1


class _Merge:
    """Compares an export's logs with a vault's: what is new, and what only one has forgotten."""

    def __init__(self, transaction: Transaction, logs: Mapping[str, Sequence[Row]]) -> None:
        self._transaction = transaction
        self._logs = {path: without_hidden(path, rows) for path, rows in logs.items()}
        # The rows, by log, that the export has and the vault has forgotten, and the reverse.
        self._revived: list[tuple[str, Row]] = []
        self._doomed: list[tuple[str, Row]] = []
        known = {row.get("id") for row in logs.get(layout.FORGET_JOBS, ())}
        jobs = (r for r in stored_rows(transaction, layout.FORGET_JOBS) if r.get("id") not in known)
        # The forgets that came after the export.
        self._later = [Erasure.model_validate(job.get("erasure", {})) for job in jobs]
        self._notes = {key for erasure in self._later for key in erasure.path_digests}
        for path, rows in self._logs.items():
            ours = _by_identity(without_hidden(path, stored_rows(transaction, path)))
            for key, theirs in _by_identity(rows).items():
                lead = _forgets(ours.get(key, ())) - _forgets(theirs)
                if lead > 0 or (key not in ours and self._is_of_forgotten_note(theirs[-1])):
                    self._revived += ((path, row) for row in theirs if not is_tombstone(row))
                elif lead < 0:
                    self._doomed += ((path, r) for r in ours.get(key, ()) if not is_tombstone(r))
        self._left_out = {(path, _identity(row)) for path, row in self._revived}

    def forgotten_there(self) -> list[Erasure]:
        """What the vault must forget, because the export has."""
        stones = ((path, row) for path, rows in self._logs.items() for row in rows)
        expired = {(path, _identity(row)) for path, row in stones if row.get(EXPIRED_KEY)}
        aged = [(path, row) for path, row in self._doomed if (path, _identity(row)) in expired]
        others = (each for each in self._doomed if (each[0], _identity(each[1])) not in expired)
        # As an expiry, which leaves the records that were drawn from those messages.
        mark = {"expired_before": datetime.fromtimestamp(0, UTC)}
        return [*(each.model_copy(update=mark) for each in _erasures(aged)), *_erasures(others)]

    def forgotten_here(self) -> list[Erasure]:
        """What the export still told of. An id that is in use again is not among it."""
        in_use = {
            (path, _identity(row))
            for path in {path for path, _ in self._revived}
            for row in without_hidden(path, stored_rows(self._transaction, path))
            if not is_tombstone(row)
        }
        return _erasures((p, row) for p, row in self._revived if (p, _identity(row)) not in in_use)

    def new_rows(self, path: str) -> list[Row]:
        """The export's rows that the vault lacks. Call it once `forgotten_there` is erased."""
        ours = _by_identity(without_hidden(path, stored_rows(self._transaction, path)))

        def is_new(row: Row) -> bool:
            if (path, key := _identity(row)) in self._left_out:
                return False
            if key not in ours:
                return True
            # It was stored again on purpose, after the forget that the vault knows of.
            is_gone = all(map(is_tombstone, ours[key]))
            return is_gone and not is_tombstone(row) and times_forgotten(row) >= _forgets(ours[key])

        return list(filter(is_new, self._logs[path]))

    def files_telling(self, texts: Mapping[str, str]) -> set[str]:
        """Those of the export's files, given by path, that tell of what the vault has forgotten."""
        rows = [row for _, row in self._revived]
        ids = {key for key in map(_identity, rows) if len(key) >= _TELLING_ID_CHARS}
        # A note of the plugin's does not state its record's id.
        notes = {row.get("vault_path") for row in rows}
        ours = {
            path
            for path, text in texts.items()
            if layout.is_under(path, layout.BRAIN)
            and (path in notes or any(key in text for key in ids))
        }
        # A summary's note is written from the JSON beside it, and need not show the ids.
        ours |= {str(PurePosixPath(p).with_suffix(".md")) for p in ours if p.endswith(".json")}
        return ours | {path for path in texts if digest(path) in self._notes}

    def _is_of_forgotten_note(self, row: Row) -> bool:
        path = row.get("vault_path") if row.get("from_note") else data_of(row).get("path")
        return isinstance(path, str) and digest(path) in self._notes


def _erasures(rows: Iterable[tuple[str, Row]]) -> list[Erasure]:
    """One for each thread's messages, and one for all else."""
    by_thread: dict[str | None, Erasure] = {}
    for path, row in rows:
        is_message = layout.is_under(path, layout.CONVERSATIONS)
        thread_id = str(row.get("thread_id")) if is_message else None
        erasure = by_thread.setdefault(thread_id, Erasure(thread_id=thread_id, names_files=True))
        (erasure.message_ids if is_message else erasure.ids).add(_identity(row))
        erasure.note_row(row)
    # Messages first, since their events are among the rest and lead to their tool calls.
    return sorted(by_thread.values(), key=lambda erasure: erasure.thread_id is None)


def _forgets(rows: Iterable[Row]) -> int:
    """How often the id of these rows has been forgotten."""
    return max((times_forgotten(row) or is_tombstone(row) for row in rows), default=0)


def _by_identity(rows: Iterable[Row]) -> dict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[_identity(row)].append(row)
    return dict(grouped)


def _identity(row: Row) -> str:
    return str(row["id"]) if "id" in row else json.dumps(row, sort_keys=True)
