"""Small conversions for the templates. None of them makes markup out of remembered text."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

from brain_graph.context.turns import Block
from brain_graph.kinds.declared import in_words
from brain_graph.language.ids import short_id
from brain_graph.language.languages import HANGUL
from brain_graph.language.sentences import one_line
from brain_graph.vault.akashic.messages import split_thread
from brain_graph.vault.notes.parsing import WIKILINK, note_name
from brain_graph.workflows.debate.memos import verdict_word

# Some text, and the query that opens its source if it is a link.
Piece: TypeAlias = tuple[str, dict[str, Any] | None]

_CITED = re.compile(r"(?<=\[)([^\[\]\n]+)(?=\])")
_WORDS_CHARS = 100


def start(text: str, chars: int) -> str:
    line = one_line(str(text)[: 4 * chars])
    return line if len(line) <= chars else f"{line[: chars - 1].rstrip()}…"


def opening(key: str, words: str = "", thread_id: str | None = None) -> dict[str, Any]:
    """The query for a source. A note's has some of the quoted words, by which to find the place."""
    is_note = "." in key and not thread_id
    quoted = one_line(words[:_WORDS_CHARS]) if is_note else ""
    cut = quoted.rpartition(" ")[0] if len(words) > _WORDS_CHARS else quoted
    return {"id": key, "thread": thread_id, "words": cut or quoted}


def cited(block: Block) -> Iterator[list[Piece]]:
    """Each line of a block in pieces. An id opens the source that its own line rests on."""
    everywhere = {shown: key for key in block.sources for shown in (key, short_id(key))}
    lines = {text: line for line in block.lines for text in line.text.split("\n")}
    for text in block.text.split("\n"):
        line, pieces = lines.get(text), list[Piece]()
        for piece in _CITED.split(text):
            if (named := split_thread(piece)) and named[0] in everywhere:
                pieces.append((piece, opening(piece)))
            elif key := everywhere.get(piece):
                thread_id = line.thread_id if line and "." not in key else None
                pieces.append((piece, opening(key, text.partition(": ")[2], thread_id)))
            else:
                pieces.append((piece, None))
        yield pieces


def linked(text: str) -> Iterator[Piece]:
    """A text in pieces, with each wikilink as what a reader sees of it."""
    end = 0
    for link in WIKILINK.finditer(text):
        target, _, heading = link[1].rstrip("\\").partition("#")
        yield text[end : link.start()], None
        label = link[2] or note_name(target) or heading
        yield label, {"id": target, "heading": heading} if target else None
        end = link.end()
    yield text[end:], None


FILTERS = {
    "start": start,
    "cited": cited,
    "linked": linked,
    "in_words": in_words,
    "note_name": note_name,
    "verdict": lambda memo: verdict_word(memo.review) if memo.review else memo.debate["verdict"],
    "language": lambda text: "ko" if HANGUL.search(text) else "en",
    "number": "{:,}".format,
    "sentence": lambda text: text[:1].upper() + text[1:],
    "is_time": re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z").fullmatch,
    "is_day": re.compile(r"\d{4}-\d\d-\d\d").fullmatch,
    "may_be_id": re.compile(r"(?:rec|rev|deb|dec|com|mtg)-\w+|[0-9A-Z]{26}").fullmatch,
}
