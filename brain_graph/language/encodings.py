"""Turns a file's bytes into text, and edited text back into bytes of the same encoding.

UnicodeDammit chooses the encoding. It can be wrong for Windows-1252 whose accents all come in pairs
("Grüße" alone), and for short or Western UTF-8 with a damaged byte.
"""

import re
import unicodedata
from typing import Literal

from bs4 import UnicodeDammit
from chardet.registry import REGISTRY

from brain_graph.errors import UnreadableFileError
from brain_graph.limits import whole_characters

_BOM = "\ufeff"
# UnicodeDammit takes the first encoding that fits: a BOM's, these, chardet's guess, Windows-1252.
# EUC-KR is the common part of CP949, whose rarer syllables look like the "’s" of Western text.
_LIKELIEST = ("utf-8", "euc_kr")
# Among single-byte code pages chardet guesses badly on a short text: "Zoë" comes out as Greek.
_NEVER_GUESSED = [
    name
    for known in REGISTRY.values()
    if not (known.is_multibyte_cjk or known.name.startswith(("utf", "cp1252")))
    for name in (known.name, known.name.replace("cp", "ibm"), *known.aliases)
]
_CONTROL_CODE = re.compile(r"[\x01-\x08]")
_RUN_OF_MARKS = re.compile(r"([^\w\s\x00-\x7f]{64})")


def in_form(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Normalise Unicode. Long runs of marks go in pieces, as sorting them takes quadratic time."""
    pieces = [text] if len(text) < 1000 or text.isascii() else _RUN_OF_MARKS.split(text)
    return "".join(unicodedata.normalize(form, piece) for piece in pieces)


def normalize(text: str) -> str:
    """Put text in NFC, and replace lone surrogates so that it can be stored."""
    return text if text.isascii() else in_form("NFC", whole_characters(text))


def decode(data: bytes) -> str:
    """Read a file's bytes as text, in NFC and with `\\n` line ends. Binary data is refused."""
    text = _read(data).unicode_markup if data else None
    return normalize(_unless_binary(text or "").replace("\r\n", "\n").replace("\r", "\n"))


def decode_verbatim(data: bytes) -> str:
    """Read a file for editing: `encode_like` turns the text back into the very same bytes."""
    encoding = _encoding_of(data)
    # A damaged byte becomes a lone surrogate, which `encode_like` turns back into that byte.
    errors = "replace" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    return _unless_binary(data.decode(encoding, errors=errors).removeprefix(_BOM))


def encode_like(original: bytes, text: str) -> bytes:
    """Encode `text` as `original` was, or in UTF-8 when that encoding cannot hold it."""
    encoding = _encoding_of(original)
    bom = _BOM if original.decode(encoding, errors="replace").startswith(_BOM) else ""
    try:
        return (bom + text).encode(encoding, errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def _read(data: bytes) -> UnicodeDammit:
    return UnicodeDammit(data, user_encodings=_LIKELIEST, exclude_encodings=_NEVER_GUESSED)


def _encoding_of(data: bytes) -> str:
    return (_read(data).original_encoding if data else None) or "utf-8"


def _unless_binary(text: str) -> str:
    # A crash or a paste can leave a NUL in a note, but not among other control codes.
    if "\0" in text and _CONTROL_CODE.search(text):
        raise UnreadableFileError("it is binary, not text")
    return text
