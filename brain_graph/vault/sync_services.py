"""Recognises what sync services leave in a vault: conflict copies, and files kept in the cloud."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from brain_graph.errors import UnreadableFileError, VaultError
from brain_graph.language.encodings import decode
from brain_graph.limits import MAX_FILE_BYTES
from brain_graph.vault import layout
from brain_graph.vault.notes.parsing import RECORD_ID_PROPERTY
from brain_graph.vault.storage.protocol import Storage

# The version of a file whose place an iCloud placeholder holds.
OFFLOADED = "offloaded"

_END = r"(?=\.\w+$)"
_CONFLICT = "[ck]onfli[ckt]|конфлікт|конфликт|충돌|競合|問題のある|冲突|衝突"
_COPY = "[ck][oó]pi|copy|exemplaar|salinan|коп[иі]|사본|コピー|副本|複本"
# A device's name may hold brackets of its own, as in "iPhone (2)".
_INSIDE = r"(?:[^()/]|\([^()/]*\))*"
# Names that only a service gives. Dropbox's are in the user's language, and end in a date.
_CERTAIN = re.compile(
    r"\.sync-conflict-\d{8}-\d{6}(?:-\w+)?"
    rf"|-(?:DESKTOP|LAPTOP)-[A-Z0-9]{{7,8}}(?:-\d+)?{_END}"
    r"|(?i: ?[(（](?:"
    rf"{_INSIDE}(?:conflicted copy|(?:case|selective sync|unicode encoding) conflict){_INSIDE}"
    rf"|(?={_INSIDE}(?:{_CONFLICT}))(?={_INSIDE}(?:{_COPY})){_INSIDE}\d{{4}}-\d\d-\d\d[ \d]*"
    r"|conflict \d{4}-\d\d-\d\d[ \d.:-]*"
    r")(?:\(\d+\))?[)）](?: \(\d+\))?)"
)
# OneDrive adds the computer's name, which a person may do too.
_MACHINE = re.compile(
    r"[^-/]{0,40}(?:MacBook|iMac|Mac[ -](?:mini|Studio|Pro))[^/]{0,20}"
    r"|[\w.-]{1,60}-safeBackup-\d{4}|(?:DESKTOP|LAPTOP)-[A-Z0-9-]+"
)
_CAPITALS = re.compile(r"[A-Z][A-Z0-9-]{2,17}")
# iCloud only adds a number, from 2 on. A " 1" is a copy that the user made in Obsidian.
_NUMBER = re.compile(rf"(?: \([1-9]\)| [2-9]){_END}")
_PLACEHOLDER = re.compile(r"((?:.*/)?)\.([^/]+)\.icloud")
# A task's box and the day on which it was done, in which two versions of it differ.
_PROGRESS = re.compile(r"\[.\]|[✅❌] ?[\d-]+|\[completion::[^\]]*\]")
_RECORD_ID = f"{RECORD_ID_PROPERTY}:"
_MOSTLY = 0.6
_DATALESS = 0x40000000
# Windows: offline, recall on open, and recall on data access.
_RECALLED = 0x1000 | 0x40000 | 0x400000


class OffloadedError(VaultError):
    """A file that is needed is in iCloud alone."""


def is_offloaded(storage: Storage, path: str) -> bool:
    folder, slash, name = path.rpartition("/")
    return not storage.version(path) and bool(storage.version(f"{folder}{slash}.{name}.icloud"))


def require_downloaded(storage: Storage, paths: Iterable[str]) -> None:
    """Raise if one of these is in iCloud alone, since a write in its place would replace it."""
    for path in paths if storage.is_edited_outside else ():
        if is_offloaded(storage, path):
            raise OffloadedError(
                f"{storage.location}/{path} is offloaded to iCloud, so nothing was changed:"
                f" choose Keep Downloaded for the folder {layout.BRAIN}, and try again"
            )


def placeholder_for(path: str) -> str | None:
    """Return the file for which this one stands, if it is one of iCloud's `.Name.md.icloud`."""
    found = _PLACEHOLDER.fullmatch(path) if path.endswith(".icloud") else None
    return found[1] + found[2] if found else None


def offloaded_warning(path: str) -> str:
    return f"{path}: is offloaded to iCloud, and cannot be read until it is downloaded"


def is_online_only(file: Path) -> bool:
    """Whether macOS or Windows would have to download it, as for OneDrive's and Dropbox's."""
    try:
        found = file.stat()
    except OSError:
        return False  # Reading it names the fault.
    flags, attributes = getattr(found, "st_flags", 0), getattr(found, "st_file_attributes", 0)
    return bool(flags & _DATALESS or attributes & _RECALLED)


def is_merged_by_doctor(path: str) -> bool:
    """Whether it is one of our logs or JSON files, of which a copy holds no one's writing."""
    return layout.is_under(path, layout.BRAIN) and not path.endswith(".md")


class SyncedFiles:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._compared = lru_cache(maxsize=10_000)(self._compare)

    def original_of(self, path: str) -> str | None:
        """Return the file of which this is a conflict copy, if that file is still there.

        A name that a person may have chosen counts only if the text bears it out.
        """
        for original, sign in _possible_originals(path):
            version = self._storage.version(original)
            if sign == "certain" and (version or is_offloaded(self._storage, original)):
                return original
            if not version:
                continue
            is_ours = layout.is_under(path, layout.BRAIN) and sign != "capitals"
            if is_ours and not (path.endswith(".md") and layout.is_under(path, layout.CEO)):
                return original
            shared = self._compared(path, original, self._storage.version(path), version)
            if shared >= (_MOSTLY if sign == "machine" else 1):
                return original
        return None

    def lookalike_of(self, path: str) -> str | None:
        """Return the note of which this may be a conflict copy, by its name and most lines."""
        version = self._storage.version
        for original, _ in _possible_originals(path):
            if self._compared(path, original, version(path), version(original)) >= _MOSTLY:
                return original
        return None

    def _compare(self, path: str, original: str, *versions: str | None) -> float:
        """Return the share of a note's lines that the original has. `versions` key the cache."""
        if not all(versions) or not path.lower().endswith((".md", ".canvas")):
            return 0
        own, theirs = self._lines(path), self._lines(original)
        if any(line.startswith(_RECORD_ID) for line in own & theirs):
            return 1
        return len(own & theirs) / len(own) if own else 0

    def _lines(self, path: str) -> set[str]:
        try:
            entry = self._storage.entry(path)
            is_small = entry and entry.size <= MAX_FILE_BYTES
            text = decode(self._storage.read(path) or b"") if is_small else ""
        except (OSError, UnreadableFileError):
            return set()  # The index names it.
        return {" ".join(_PROGRESS.sub("", line).split()) for line in text.split("\n")} - {""}


@lru_cache(maxsize=200_000)
def _possible_originals(path: str) -> tuple[tuple[str, str], ...]:
    """List the paths of which this name may be a copy, each with the kind of its sign."""
    found = [(_CERTAIN.sub("", path), "certain"), (_NUMBER.sub("", path), "number")]
    stem, dot, suffix = path.rpartition(".")
    start = stem.rfind("/") + 1
    for at in (at for at in range(start + 1, len(stem)) if stem[at] == "-"):
        for sign, pattern in (("machine", _MACHINE), ("capitals", _CAPITALS)):
            if pattern.fullmatch(stem, at + 1):
                found.append((stem[:at] + dot + suffix, sign))
    return tuple((original, sign) for original, sign in found if original != path)
