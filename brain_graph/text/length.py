"""Measures and shortens text without a model's tokenizer."""

import math
import re

_DIGIT = re.compile(r"\d")
_SENTENCE_END = re.compile(r"(?<=[.!?。？！])[ \t]+|\n+")


def estimate_tokens(text: str) -> int:
    """Errs high: four letters a token, two digits, or one character of any other script."""
    plain = len(text.encode("ascii", errors="ignore"))
    return math.ceil((plain + len(_DIGIT.findall(text))) / 4) + len(text) - plain


def fitting_length(text: str, tokens: int) -> int:
    """How many leading characters of `text` fit in `tokens`."""
    length = min(len(text), max(tokens, 0) * 4)
    while length and (cost := estimate_tokens(text[:length])) > tokens:
        length = min(length - 1, length * tokens // cost)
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
    """Sentences and lines, each a substring of `text`."""
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]
