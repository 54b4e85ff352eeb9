"""Reads a model's points as arguments, checks their quotes, and lays out what a model is shown."""

import re
from collections.abc import Iterable, Mapping, Sequence

from pydantic import BaseModel

from brain_graph.language.encodings import normalize
from brain_graph.language.packing import shares
from brain_graph.language.sentences import clip, estimate_tokens, fitting_length, one_line
from brain_graph.workflows.debate.shapes import Argument, Evidence

ALTERNATIVE = "Alternative, not chosen"
# Our own words at the start of a line, which no quote may hold.
LABEL = re.compile(
    rf"^(?:Decided|Proposed|Expected|Reasoning|Context|{ALTERNATIVE}"
    r"|Outcome \([^()\n]*\)): ",
    re.MULTILINE,
)
_MARKUP = re.compile(r"^(?:[-*+>]\s+(?:\[.\]\s+)?|\d+[.)]\s+)+")
_QUOTE_TOKENS = 90
_QUOTATION_MARKS = "\"'“”‘’"
# A word or two can be found almost anywhere, and would lend a source to any claim.
_MIN_QUOTE_TOKENS = 3
_POINT_TOKENS = 250
_LEAST_TOKENS = 50


class Point(BaseModel):
    point: str
    source: str | None = None
    quote: str | None = None


def cited(point: str, source: str, quote: str) -> Argument:
    return Argument(point=point, source=source, quote=quote, basis="evidence")


def general(point: str) -> Argument:
    return Argument(point=point, source=None, quote=None, basis="general")


def _unsupported(point: str) -> Argument:
    return Argument(point=point, source=None, quote=None, basis="unsupported")


def supported(arguments: Iterable[Argument]) -> list[Argument]:
    return [argument for argument in arguments if argument["basis"] != "unsupported"]


def as_points(arguments: Iterable[Argument]) -> list[Point]:
    return [Point(point=a["point"], source=a["source"], quote=a["quote"]) for a in arguments]


def unverified(points: Iterable[Point], limit: int) -> list[Argument]:
    """Take up to `limit` points as arguments, so that no side wins by length."""
    return [
        Argument(
            point=brief(point.point),
            source=point.source or None,
            quote=(point.quote or "").strip() or None,
            basis="general",
        )
        for point in points
        if point.point.strip()
    ][:limit]


def verified(arguments: Iterable[Argument], evidence: Sequence[Evidence]) -> list[Argument]:
    """Drop arguments whose quote is invented. One that cites but does not quote is unsupported."""
    texts = {item["id"]: LABEL.sub("", item["text"]) for item in evidence}
    kept = []
    for argument in arguments:
        point, quote = argument["point"], LABEL.sub("", argument["quote"] or "")
        source = (argument["source"] or "").strip().removeprefix("[").removesuffix("]")
        if not quote:
            is_general = not source and argument["basis"] != "unsupported"
            kept.append(general(point) if is_general else _unsupported(point))
            continue
        # Where the id is miscopied, the quote still tells the source.
        for key in [source] if source in texts else texts:
            if found := _as_written(quote, texts[key]):
                is_whole_line = found in texts[key].splitlines()
                is_telling = is_whole_line or estimate_tokens(found) >= _MIN_QUOTE_TOKENS
                kept.append(cited(point, key, found) if is_telling else _unsupported(point))
                break
    return kept


def _as_written(quote: str, text: str) -> str | None:
    """Find the source's own spelling of `quote`, whatever its case, spacing and quotation marks."""
    # Of a quote that skips words or lines, every piece must be there, and the longest is kept.
    pieces = [piece for piece in re.split(r"\n|…|\.{3}", quote) if any(map(str.isalnum, piece))]
    found = [_piece_as_written(piece, text) for piece in pieces]
    return max(found, key=len) if found and all(found) else None


def _piece_as_written(piece: str, text: str) -> str:
    if piece in text:
        return piece.strip()
    words = normalize(piece).strip().strip(_QUOTATION_MARKS).strip(". ").split()
    pattern = r"[^\S\n]+".join(map(re.escape, words))
    pattern = re.sub(f"[{_QUOTATION_MARKS}]", f"[{_QUOTATION_MARKS}]", pattern)
    found = re.search(pattern, text, re.IGNORECASE)
    return found[0] if found else ""


def quotable(text: str, tokens: int = _QUOTE_TOKENS) -> str:
    """Take the start of `text`, short and on one line, with not a letter changed."""
    line = _MARKUP.sub("", text.strip().partition("\n")[0]).strip()
    if (length := fitting_length(line, tokens)) == len(line):
        return line
    return line[:length].rpartition(" ")[0] or line[:length]


def brief(text: str) -> str:
    return clip(one_line(text), _POINT_TOKENS)


def briefs(texts: Iterable[str]) -> list[str]:
    return [brief(text) for text in texts if text.strip()][:3]


def with_evidence(
    data: Mapping[str, str], tag: str, evidence: Sequence[Evidence], tokens: int
) -> dict[str, str]:
    """Add all the evidence to a prompt's blocks. The longest items share the room that is left."""
    room = max(tokens - sum(map(estimate_tokens, data.values())), tokens // 3)
    items = []
    for item in evidence:
        header = ", ".join(filter(None, [item["kind"], item["date"], item["title"], item["about"]]))
        items.append(f"[{item['id']}] ({header})\n{item['text']}")
    rooms = (max(share, _LEAST_TOKENS) for share in shares([*map(estimate_tokens, items)], room))
    return filled({**data, tag: "\n\n".join(map(clip, items, rooms))})


def filled(data: Mapping[str, str]) -> dict[str, str]:
    """Mark the empty blocks, so that every tag that a prompt names is there."""
    return {tag: text or "(none)" for tag, text in data.items()}


def shown_argument(argument: Argument) -> str:
    if argument["quote"]:
        return '{point} (verified quote from [{source}]: "{quote}")'.format_map(argument)
    return f"{argument['point']} (general reasoning)"


def shown_arguments(arguments: Iterable[Argument]) -> str:
    return "\n".join(f"- {shown_argument(a)}" for a in supported(arguments)) or "(none)"
