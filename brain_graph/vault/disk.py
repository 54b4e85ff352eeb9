"""The only code that writes a vault's files. A write is on disk when the call returns."""

import os
import shutil
from pathlib import Path

TEMPORARY_NAME = ".brain-write.tmp"


def replace_file(path: Path, data: bytes) -> None:
    """Readers see the old content or the new, never a part. Needs the writer lock."""
    _make_folder(path.parent)
    # One name for all, so that the next write clears away what a crash left behind.
    temporary = path.with_name(TEMPORARY_NAME)
    try:
        temporary.unlink(missing_ok=True)
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    except OSError:
        temporary.unlink(missing_ok=True)
        raise
    _sync_folder(path.parent)


def append_lines(path: Path, data: bytes) -> None:
    """Append whole lines, or nothing. After a torn line they start on a line of their own."""
    _make_folder(path.parent)
    with path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        if size:
            file.seek(size - 1)
            if file.read(1) != b"\n":
                data = b"\n" + data
        try:
            remaining = memoryview(data)
            while remaining:
                remaining = remaining[file.write(remaining) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
    if not size:
        _sync_folder(path.parent)


def delete_file(path: Path) -> None:
    if path.exists():
        path.unlink()
        _sync_folder(path.parent)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    if os.name == "nt":  # Windows cannot open a folder.
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
