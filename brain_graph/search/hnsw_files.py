"""Blanks the parts of embedded Chroma's files that it fills with uninitialised memory.

They can hold whatever the process has freed: a forgotten memory, another user's text, a key.
"""

import struct
from pathlib import Path

# Format version, an offset, capacity, how many vectors are saved, and the bytes that each takes.
_HEADER = struct.Struct("<i4Q")
_KNOWN_VERSION = 1


def blank_unused(folder: Path) -> None:
    for header in folder.glob("*/*/header.bin"):
        version, _, _, saved, size = _HEADER.unpack_from(header.read_bytes())
        if version == _KNOWN_VERSION:
            _blank_from(header.with_name("data_level0.bin"), saved * size)
            # Only the cosine space keeps lengths here, and ours is the inner product.
            _blank_from(header.with_name("length.bin"), 0)


def _blank_from(path: Path, start: int) -> None:
    """In place, because Chroma has the file open."""
    with path.open("r+b") as file:
        file.seek(start)
        rest = file.read()
        if rest != (zeros := bytes(len(rest))):
            file.seek(start)
            file.write(zeros)
