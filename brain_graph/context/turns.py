"""A thread's turns: their messages, what memory added to each, and what the agent looked up."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from brain_graph.context.sections import Line, joined
from brain_graph.context.shown import Shown, question_key
from brain_graph.language.blocks import data_block
from brain_graph.language.sentences import clip, estimate_tokens, one_line
from brain_graph.language.topics import subject_keys
from brain_graph.vault.akashic.messages import Message, split_thread
from brain_graph.vault.names import digest

_ASKED_TOKENS = 60
_SAID_CHARS = 4_000


@dataclass(frozen=True)
class Block:
    """Text that memory adds to a prompt, word for word.

    An opening goes after the system prompt, and any other block after the turn's own message.
    `tokens` is an estimate, and `sources` are the whole ids of what its lines rest on.
    """

    text: str
    tokens: int
    is_opening: bool
    sources: tuple[str, ...]
    lines: tuple[Line, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Lookup:
    """A call of one of the memory's tools: the ids that it gave, and its result's tokens.

    `asked` is what it looked for, and is empty if that may not be stored or was forgotten.
    """

    tool: str
    asked: str
    hits: tuple[str, ...]
    tokens: int


@dataclass
class ThreadTurn:
    """A message of the user's with the replies to it.

    `blocks` is None when no prompt is on record, as for an imported turn, and `messages` is
    empty when they were forgotten or not captured.
    """

    at: datetime
    messages: list[Message] = field(default_factory=list)
    blocks: list[Block] | None = None
    lookups: list[Lookup] = field(default_factory=list)


def blocks_of(tag: str, opening: Sequence[Line], lines: Sequence[Line]) -> list[Block]:
    blocks = []
    for part, is_opening in ((opening, True), (lines, False)):
        if part:
            text = data_block(tag, joined(part))
            sources = dict.fromkeys(source for line in part for source in line.sources)
            blocks.append(Block(text, estimate_tokens(text), is_opening, (*sources,), (*part,)))
    return blocks


def turns_of(messages: Sequence[Message], rows: Sequence[Shown]) -> list[ThreadTurn]:
    """Group messages into turns. The rows of branches that were left are passed over."""
    turns: list[ThreadTurn] = []
    places: dict[str | None, int] = {}
    for message in (m for m in messages if not m.discarded):
        if message.role == "user" or not turns:
            turns.append(ThreadTurn(message.at))
        turns[-1].messages.append(message)
        places[message.id] = len(turns) - 1
    for row in rows:
        if row.tool and row.message_id in places:
            asked, hits = joined(row.opening), tuple(line.text for line in row.lines)
            lookup = Lookup(row.tool, asked, hits, row.tokens or 0)
            turns[places[row.message_id]].lookups.append(lookup)
    left = {message.id for message in messages if message.discarded}
    # A row without a tag is about a reply's thinking or a lookup, and added no block.
    added = [row for row in rows if row.tag and row.message_id not in left]
    by_turn: dict[int, dict[str, Shown]] = defaultdict(dict)
    by_words = _by_words(turns) if any(row.message_id not in places for row in added) else {}
    apart = []
    for row in added:
        same = [places[row.message_id]] if row.message_id in places else by_words.get(row.question)
        if same:
            # A history sent again without ids may say the same words twice.
            place = min(same, key=lambda p: (abs(turns[p].at - row.at), len(by_turn.get(p, ()))))
            # A retry's row takes the place of the first try's.
            by_turn[place][row.anchor] = row
        elif blocks := _blocks([row]):
            apart.append(ThreadTurn(row.at, [], blocks))
    for place, own in by_turn.items():
        turns[place].blocks = _blocks(own.values())
    for turn in apart:
        turns.insert(bisect_right(turns, turn.at, key=lambda other: other.at), turn)
    return turns


def _by_words(turns: Sequence[ThreadTurn]) -> dict[str | None, list[int]]:
    places: dict[str | None, list[int]] = defaultdict(list)
    for place, turn in enumerate(turns):
        places[question_key(turn.messages[0].content)].append(place)
    return places


def _blocks(rows: Iterable[Shown]) -> list[Block]:
    return [block for row in rows for block in blocks_of(row.tag or "", row.opening, row.lines)]


def lookup_row(
    call: Mapping[str, Any], result: str, said: Sequence[Message], at: datetime, *, quotes: bool
) -> Shown | None:
    """Make the row for a call, which holds its hits' ids and never their text.

    `said` is the thread as it is stored. With `quotes`, the words that were looked for are kept,
    and are forgotten with the turn, with any hit, and with any message that shares one of them.
    """
    if not (question := next((m for m in reversed(said) if m.role == "user"), None)):
        return None
    name, arguments = call["name"], call["args"]
    # The ids that a second memory's tools give, under another prefix, name nothing here.
    ids = list(dict.fromkeys(_hits(arguments, result))) if name.startswith("brain_") else []
    hits = [Line(key, ((split_thread(key) or [key])[0],)) for key in ids]
    words = str(arguments.get("query") or arguments.get("key") or "") if quotes else ""
    asked = []
    if words := clip(one_line(words[:_SAID_CHARS]), _ASKED_TOKENS):
        keys = subject_keys(words)
        telling = (m.id for m in said if keys & subject_keys(m.content[:_SAID_CHARS]))
        sources = dict.fromkeys([question.id, *telling, *(hit.sources[0] for hit in hits)])
        asked = [Line(words, tuple(sources))]
    key = digest("lookup", question.id, str(call["id"]))
    return Shown(
        id=key,
        anchor=key,
        at=at,
        message_id=question.id,
        opening=tuple(asked),
        lines=tuple(hits),
        tool=name,
        tokens=estimate_tokens(result),
    )


def _hits(arguments: Mapping[str, Any], result: str) -> Iterator[str]:
    try:
        fields = json.loads(result)
    except ValueError:
        # Another middleware has shortened it.
        return
    if fields["success"] and arguments.get("type") in ("id", "file") and arguments.get("key"):
        yield str(arguments["key"]).strip("[] ")
    elif fields["success"]:
        rows = (row for each in fields.values() if isinstance(each, list) for row in each)
        found = (row.get("id") for row in (fields, *rows) if isinstance(row, dict))
        yield from (key for key in found if isinstance(key, str))
