import unicodedata

import pytest

from brain_graph.errors import UnreadableFileError
from brain_graph.text.encodings import decode, decode_verbatim, encode_like

KOREAN = "# 회의록\n\n예산안을 회의에서 승인했다.\n"
WESTERN = "It’s a résumé, “naïve” at that.\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((KOREAN, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp949")),
        *((WESTERN, name) for name in ("utf-8", "utf-16-le", "utf-16-be", "cp1252")),
        ("It’s fine, isn’t it\n", "cp1252"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_and_is_written_back_as_it_was(text, encoding, line_end):
    data = text.replace("\n", line_end).encode(encoding)
    assert decode(data) == text
    assert encode_like(data, decode_verbatim(data)) == data


def test_decomposed_text_is_composed():
    assert decode(unicodedata.normalize("NFD", KOREAN).encode()) == KOREAN


def test_one_bad_byte_does_not_spoil_utf8():
    assert "예산안을" in decode(KOREAN.encode() + b"\xff")


def test_binary_is_refused():
    with pytest.raises(UnreadableFileError, match="binary"):
        decode(bytes(range(256)) * 8)
