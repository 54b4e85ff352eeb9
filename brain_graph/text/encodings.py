"""Reads text however it was saved, and writes it back the same way."""

import codecs
import re
import unicodedata
from typing import Literal

from brain_graph.errors import UnreadableFileError

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_RUN_OF_MARKS = re.compile(r"([^\w\s\x00-\x7f]{64})")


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
    bom, encoding = detect_encoding(data)
    # A damaged byte becomes a lone surrogate, which `encode_like` turns back into that byte.
    errors = "replace" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    text = data[len(bom) :].decode(encoding, errors=errors)
    if len(_CONTROL.findall(text[:8192])) > len(text[:8192]) / 50:
        raise UnreadableFileError("it is binary, not text")
    return text


def encode_like(original: bytes, text: str) -> bytes:
    """`text` in the encoding of `original`, or in UTF-8 when that cannot hold it."""
    bom, encoding = detect_encoding(original)
    try:
        return bom + text.encode(encoding, errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def detect_encoding(data: bytes) -> tuple[bytes, str]:
    """The byte order mark, if any, and the encoding of what follows it."""
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return bom, encoding
    if b"\x00" in data and (wide := _unmarked_utf16(data[:4096])):
        return b"", wide
    as_utf8 = data.decode(errors="replace")
    damaged = as_utf8.count("\ufffd") - data.count("\ufffd".encode())
    if not damaged:
        return b"", "utf-8"
    if _is_cp949(data):
        return b"", "cp949"
    non_ascii = len(as_utf8) - len(as_utf8.encode("ascii", errors="ignore"))
    return b"", "utf-8" if non_ascii > 2 * damaged else "cp1252"


def _unmarked_utf16(sample: bytes) -> str | None:
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) < len(sample) / 16 or min(even, odd) * 3 > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _is_cp949(data: bytes) -> bool:
    try:
        wide = [char for char in data.decode("cp949")[:8192] if not char.isascii()]
    except UnicodeDecodeError:
        return False
    # Western text often decodes too, but into rare syllables that lie outside EUC-KR.
    common = sum(min(char.encode("cp949")) > 0xA0 for char in wide)
    return common >= 0.8 * len(wide)
