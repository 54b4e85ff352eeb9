"""Reads text however it was saved, and writes it back the same way."""

import codecs
import hashlib
import re
import unicodedata
from typing import Literal

import chardet

from brain_graph.errors import UnreadableFileError

# Unicode, and what Windows saves as "ANSI" in most of the world. Each further encoding makes
# chardet misread more short CP949 and Western texts, and more UTF-8 with one damaged byte.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp949", "cp932", "gb18030", "big5hkscs", "cp1251", "cp1252", "cp1253", "cp1255"),
)
# The inside of a long run of ASCII, in pairs of bytes so that UTF-16 stays in step.
_PLAIN_RUN = re.compile(rb"(?<=[\t-~]{4})(?:[\t-~]{2}){4,}(?=[\t-~]{4})")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_RUN_OF_MARKS = re.compile(r"([^\w\s\x00-\x7f]{64})")
_REMEMBERED = 20_000
_detected: dict[bytes, str] = {}


def in_form(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Sorting a run of combining marks takes quadratic time, so a long run goes in pieces."""
    pieces = [text] if len(text) < 1000 or text.isascii() else _RUN_OF_MARKS.split(text)
    return "".join(unicodedata.normalize(form, piece) for piece in pieces)


def normalize(text: str) -> str:
    """NFC, with lone surrogates replaced so that the text can be stored."""
    return text if text.isascii() else in_form("NFC", _SURROGATE.sub("\ufffd", text))


def decode(data: bytes) -> str:
    """The text of a file, in NFC and with `\\n` line ends."""
    return normalize(decode_verbatim(data).replace("\r\n", "\n").replace("\r", "\n"))


def decode_verbatim(data: bytes) -> str:
    """The text of a file with its own line ends and Unicode form, for editing in place."""
    encoding = _encoding_of(data)
    # A damaged byte becomes a lone surrogate, which `encode_like` turns back into that byte.
    errors = "replace" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    return data.decode(encoding, errors=errors)


def encode_like(original: bytes, text: str) -> bytes:
    """`text` in the encoding of `original`, or in UTF-8 when that cannot hold it."""
    encoding = _encoding_of(original)
    if original.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        # Python's codecs would write this machine's byte order.
        encoding, text = f"{encoding}-be", f"\ufeff{text}"
    try:
        return text.encode(encoding, errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def _encoding_of(data: bytes) -> str:
    """Remembered, because several features read each new note, and detection is most of a read."""
    if len(_detected) > _REMEMBERED:
        _detected.clear()
    key = hashlib.sha256(data).digest()
    return _detected.get(key) or _detected.setdefault(key, _detect(data))


def _detect(data: bytes) -> str:
    found = chardet.detect(
        # English around a few Korean words would outvote them, and says nothing of the encoding.
        _PLAIN_RUN.sub(b"", data),
        max_bytes=len(data) + 1,
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    if found["encoding"] is None and b"\0" in data:
        raise UnreadableFileError("it is binary, not text")
    # chardet also names none for a note that begins like a file format: "MZ세대", "BM 검토".
    return found["encoding"] or "utf-8"
