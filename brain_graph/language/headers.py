"""Takes off the header that a chat gateway puts before each message, such as "[SMS Ana 09:30]"."""

import re
from collections.abc import Sequence

# A bracket with a time or a date in it, or labelled blocks of JSON.
_HEADER = re.compile(
    r"\s*(?:\[(?P<sender>[^\[\]\n\d]{0,80}+)(?=[^\[\]\n]{0,120}\d[:-]\d\d)[^\[\]\n]{1,160}\](?!\()"
    r"|(?:[^\n]{1,80}:\n```json\n[^`]{1,2000}```\s*){1,5})\s*(?=\S)"
)
_LINE_OF_A_CHAT = re.compile(r"(?m)^[ \t]*\[[^\[\]\n]{0,120}\d:\d\d")
# These change from message to message, and name nobody.
_TIME_WORDS = re.compile(
    r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b"
    r"|\w+day\b|오[전후]|\W"
)


def without_headers(texts: Sequence[str]) -> list[str]:
    """A sitting's messages without their headers, if most have one and all name one sender.

    Otherwise they may be pasted lines or a group's chat, and stay as they are.
    """
    headers = [_header(text) for text in texts]
    senders = [_TIME_WORDS.sub("", found["sender"] or "") for found in headers if found]
    if len(set(senders)) != 1 or 2 * len(senders) <= len(texts):
        return list(texts)
    return [text[h.end() :] if h else text for text, h in zip(texts, headers, strict=True)]


def _header(text: str) -> re.Match[str] | None:
    found = _HEADER.match(text)
    return None if not found or _LINE_OF_A_CHAT.search(text[found.end() :]) else found
