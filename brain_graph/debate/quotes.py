"""Checks that a quote occurs in the source that it cites."""

import re
from collections.abc import Iterable, Sequence

from brain_graph.debate.shapes import Argument, Evidence
from brain_graph.text.encodings import normalize
from brain_graph.text.length import estimate_tokens

_QUOTATION_MARKS = "\"'“”‘’"
# A word or two can be found almost anywhere, and would lend a source to any claim.
_MIN_QUOTE_TOKENS = 3


def verified(arguments: Iterable[Argument], evidence: Sequence[Evidence]) -> list[Argument]:
    """Without those whose quote is invented. One that cites but does not quote is unsupported."""
    texts = {item["id"]: item["text"] for item in evidence}
    kept = []
    for argument in arguments:
        point, quote = argument["point"], argument["quote"]
        source = (argument["source"] or "").strip().removeprefix("[").removesuffix("]")
        if quote and (found := _as_written(quote, texts.get(source, ""))):
            is_whole_line = found in texts[source].splitlines()
            if is_whole_line or estimate_tokens(found) >= _MIN_QUOTE_TOKENS:
                kept.append(Argument(point=point, source=source, quote=found, basis="evidence"))
            else:
                kept.append(Argument(point=point, source=None, quote=None, basis="unsupported"))
        elif not quote:
            is_general = not source and argument["basis"] != "unsupported"
            kept.append(
                general(point) if is_general else {**general(point), "basis": "unsupported"}
            )
    return kept


def general(point: str) -> Argument:
    return Argument(point=point, source=None, quote=None, basis="general")


def cited(point: str, source: str, quote: str) -> Argument:
    return Argument(point=point, source=source, quote=quote, basis="evidence")


def _as_written(quote: str, text: str) -> str | None:
    """The source's own spelling of `quote`, whatever its case, spacing and quotation marks."""
    if quote in text and "\n" not in quote:
        return quote.strip()
    words = normalize(quote).strip().strip(_QUOTATION_MARKS).strip(".… ").split()
    pattern = r"[^\S\n]+".join(map(re.escape, words))
    pattern = re.sub(f"[{_QUOTATION_MARKS}]", f"[{_QUOTATION_MARKS}]", pattern)
    found = re.search(pattern, text, re.IGNORECASE) if words else None
    return found[0] if found else None
