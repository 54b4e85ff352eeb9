"""Splits a document into chunks along its headings and blocks."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

from brain_graph.language.languages import latin_share
from brain_graph.language.packing import pieces
from brain_graph.language.sentences import estimate_tokens
from brain_graph.language.terms import STOP_WORDS, fold
from brain_graph.search.documents import Document
from brain_graph.search.indexing.names import ROLES
from brain_graph.vault.names import digest
from brain_graph.vault.notes.parsing import link_targets, note_name, without_links

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

CHUNK_TOKENS = 220
# Of what a model reads, this much is left for its prefix and a chunk's headings.
_LEAD_TOKENS, _FEWEST_TOKENS = 20, 32
_LINKED_CHUNKS = 3
_MAIN_WORDS = 36
_MOSTLY_LATIN = 0.9
_WORD = re.compile(r"\w\w+")
_MAYBE_HEADING = re.compile(r"(?m)^ {0,3}(?:#|[-=]+[ \t]*$)")
_TABLE_HEADER = re.compile(r".*\|.*\n[ \t|:]*-[-|: \t]*\n")


@dataclass(frozen=True)
class Chunk:
    document: Document
    number: int
    headings: str
    text: str
    # How many chunks the document has.
    parts: int = 1
    is_embedded: bool = True

    @property
    def people(self) -> tuple[str, ...]:
        """Who said it or took part. A role such as "user" is nobody's name."""
        speaker = self.document.speaker
        return (*([speaker] if speaker and speaker not in ROLES else []), *self.document.people)

    @property
    def labels(self) -> str:
        """The words that name this chunk, as opposed to those in it."""
        document = self.document
        return " ".join((document.title, self.headings, *document.aliases, *document.tags))

    @property
    def links(self) -> dict[str, str]:
        """What each of its links says, with the name of the note that it leads to."""
        targets = [*(() if self.number else self.document.links), *link_targets(self.text)]
        return {target: note_name(fold(target)) for target in targets}

    @property
    def link_name(self) -> str | None:
        """The name under which a link reaches it. A link leads to the start of a note."""
        path = self.document.path
        is_reached = path.lower().endswith(".md") and self.number < _LINKED_CHUNKS
        return note_name(fold(path)) if is_reached else None

    @cached_property
    def embedding_input(self) -> str:
        """Never holds a file's name, so that a rename embeds nothing again."""
        if not self.is_embedded:
            return ""
        document = self.document
        title = "" if document.titled_by_file else document.title
        speaker = document.speaker
        is_known = speaker in ROLES or self.text.startswith(f"{speaker}:")
        lead = dict.fromkeys(("" if is_known else speaker, title, self.headings))
        text = self.text.strip()
        if document.by_assistant and self.parts > 1 and latin_share(text) >= _MOSTLY_LATIN:
            text = _main_words(without_links(text)) or text
        return without_links(": ".join(part for part in (*lead, text) if part))

    @cached_property
    def vector_key(self) -> str:
        return digest(self.embedding_input)


def chunk_tokens_for(model_tokens: int) -> int:
    """The size of a chunk that is read whole by a model that reads so many tokens."""
    return max(_FEWEST_TOKENS, min(CHUNK_TOKENS, model_tokens - _LEAD_TOKENS))


def split(document: Document, tokens: int = CHUNK_TOKENS) -> list[Chunk]:
    """At least one chunk, so that an empty note is still found by its title."""
    is_short = estimate_tokens(document.text) <= tokens
    if is_short and not (document.kind == "note" and _MAYBE_HEADING.search(document.text)):
        return [Chunk(document, 0, "", document.text)]
    if document.kind == "message":
        # Joined again, these are the message to the letter.
        parts = [("", text) for text in pieces(document.text, tokens)]
    else:
        sections = _sections(document.text)
        parts = [(trail, text) for trail, blocks in sections for text in _packed(blocks, tokens)]
    parts = parts or [("", "")]
    return [Chunk(document, number, *piece, len(parts)) for number, piece in enumerate(parts)]


def _main_words(text: str) -> str:
    """The commonest content words, each once and in order.

    Long replies are most of a chat's text. These words embed much as the whole does, in a quarter
    of the time.
    """
    counts = Counter(word for word in _WORD.findall(text.lower()) if word not in STOP_WORDS)
    kept = dict(counts.most_common(_MAIN_WORDS))
    return " ".join(word for word in counts if word in kept)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])


def _sections(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each heading path with the blocks under it. Every line of `text` is in some block."""
    lines = text.split("\n")
    tokens = _parser().parse(text)
    starts = [(i, token.map[0]) for i, token in enumerate(tokens) if token.map and not token.level]
    ends = [line for _, line in starts[1:]] + [len(lines)]
    trail: dict[int, str] = {}
    blocks: list[str] = []
    has_body = False
    for (index, start), end in zip(starts, ends, strict=False):
        is_heading = tokens[index].type == "heading_open"
        if is_heading:
            # A heading with nothing under it stays with the section that follows.
            if has_body:
                yield " > ".join(trail.values()), blocks
                blocks = []
            level = int(tokens[index].tag[1])
            trail = {depth: name for depth, name in trail.items() if depth < level}
            trail[level] = tokens[index + 1].content[:200]
        has_body = not is_heading
        blocks.append("\n".join(lines[start:end]) + "\n")
    if blocks:
        yield " > ".join(trail.values()), blocks


def _packed(blocks: list[str], tokens: int) -> Iterator[str]:
    text, size = "", 0
    for part in (part for block in blocks for part in _parts_of(block, tokens)):
        cost = estimate_tokens(part)
        if size + cost > tokens and size > tokens / 5:
            yield text.strip()
            text, size = "", 0
        text, size = text + part, size + cost
    if text.strip():
        yield text.strip()


def _parts_of(block: str, tokens: int) -> Iterator[str]:
    """Each part of a long table begins with its header, without which a cell means nothing."""
    table = _TABLE_HEADER.match(block)
    if not table or (cost := estimate_tokens(table[0])) > 2 * tokens:
        return pieces(block, tokens)
    rows = pieces(block[table.end() :], max(tokens - cost, tokens // 2))
    return iter([table[0] + part for part in rows if part.strip()] or [block])
