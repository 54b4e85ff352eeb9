"""Measures and shortens text without a tokenizer, and splits it into lines and sentences."""

import math
import re
from collections.abc import Callable

from brain_graph.language.terms import STOP_WORDS

_FENCED = re.compile(r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1[^\n]*$|\Z)")
_CODE_LINE = re.compile(
    r"[{};]\s*$(?<![a-z]{2} [a-z]{4};)|^\s*(?:#include|#define|import [\w.]+$|from [\w.]+ import"
    r"|def \w+\(|class \w+[:(]|//|/\*|</?\w+[^>]*>\s*$|[\w.\[\]]+ ?[-+*]?= ?\S"
    r"|(?:\w+ ){0,2}[\w.]+\(.*\):?\s*$"
    r"|Traceback \(|File \".*\", line \d)|^\s*[^\w\s]+\s*$"
)
_FINAL_MARK = r"[.!?。？！][\"'”’)]{0,2}"
_BREAK = re.compile(rf"({_FINAL_MARK})\s+(?=(\w*))")
_ENDING = re.compile(rf"(?:{_FINAL_MARK}|…[\"'”’)]?)$")
# Titles and list numbers always lead on. "ms." is more often milliseconds.
_LEADS_ON = re.compile(r"(?:\b(?:(?i:dr|mrs?|prof|vs|approx|e\.g|i\.e)|Ms)|^\W*\d{1,3})\.$")
# These may also close a sentence, so the next word decides.
_BEFORE_A_NAME = re.compile(r"\b(?:[A-Z]|St|Mt)\.$")
_SHORTENED = re.compile(r"(?i)\b(?:inc|ltd|co|corp|jr|sr|etc|[ap]\.m|u\.[sk])\.$")
_LOOK_BACK = 12


def estimate_tokens(text: str) -> int:
    """Estimate on the high side: a token for four letters, two digits or one other character."""
    plain = text.encode("ascii", errors="ignore")
    digits = len(plain) - len(plain.translate(None, b"0123456789"))
    return math.ceil((len(plain) + digits) / 4) + len(text) - len(plain)


def fitting_length(text: str, tokens: int, cost: Callable[[str], int] = estimate_tokens) -> int:
    """Count the leading characters of `text` that fit in `tokens`."""
    length = min(len(text), max(tokens, 0) * 4)
    while length and (spent := cost(text[:length])) > tokens:
        length = min(length - 1, length * tokens // spent)
    return length


def clip(text: str, tokens: int) -> str:
    """`text`, or as much as fits in `tokens` followed by an ellipsis."""
    if fitting_length(text, tokens) == len(text):
        return text
    head = text[: fitting_length(text, tokens - 1)]
    space = head.rfind(" ")
    return (head[:space] if space > 0.8 * len(head) else head).rstrip() + "…"


def one_line(text: str) -> str:
    return " ".join(text.split())


def sentences(text: str) -> list[str]:
    """Split text at line ends and sentence ends, into stripped substrings.

    "Dr.", "e.g.", an initial and a list's "3." end no sentence.
    """
    found = []
    for line in text.splitlines():
        start = 0
        for gap in _BREAK.finditer(line):
            end = gap.end(1)
            if not _goes_on(line[max(start, end - _LOOK_BACK) : end], next_word=gap[2]):
                found.append(line[start:end])
                start = gap.end()
        found.append(line[start:])
    return [sentence for part in found if (sentence := part.strip())]


def ends_sentence(text: str) -> bool:
    """Tell whether text stops at the end of a sentence."""
    tail = text[-_LOOK_BACK:]
    return bool(_ENDING.search(tail)) and not _LEADS_ON.search(tail)


def _goes_on(before: str, next_word: str) -> bool:
    if _SHORTENED.search(before):
        return next_word.islower() or next_word.isdigit()
    if _BEFORE_A_NAME.search(before):
        # "J. Smith" and "J. A. Smith", but not "plan B. It is cheaper".
        is_common = next_word.lower() in STOP_WORDS and next_word != "A"
        return next_word.lower() != next_word.upper() and not is_common
    return bool(_LEADS_ON.search(before))


def prose_lines(text: str) -> list[str]:
    """The lines that are neither blank nor code, stripped."""
    lines = _FENCED.sub("", text).splitlines()
    return [line.strip() for line in lines if line.strip() and not _CODE_LINE.search(line[-500:])]


def has_code(text: str) -> bool:
    lines = [line for line in text.splitlines() if any(map(str.isalpha, line))]
    return len(prose_lines(text)) < len(lines)
