"""Searches for a turn: what matches it, and the messages that those matches lead to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from brain_graph.context.asking import cues
from brain_graph.context.caveats import said_before
from brain_graph.context.excerpts import is_short
from brain_graph.context.sections import Turn
from brain_graph.core import Core
from brain_graph.search.documents import Hit
from brain_graph.search.scope import Scope
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import Message

# Gives the messages of a thread.
Threads: TypeAlias = Callable[[str], Sequence[Message]]

# Of two digits or more, and no year.
_FIGURE = re.compile(r"(?<![\d.,:/-])(?!(?:19|20)\d\d\b)\d[\d.,:]*\d(?![\d/-])")
_MOST_TAKING_UP = 2
_LONGEST_CHARS = 10_000


def relevant_hits(core: Core, turn: Turn, asked: Sequence[str] = (), limit: int = 20) -> list[Hit]:
    """Find the hits that bear on a turn, without the messages that the prompt holds.

    Their scores are shares of the best.
    """
    scope, deferring = _unseen(core, turn)
    found: dict[tuple[str, str], Hit] = {}
    for place, cue in enumerate(asked or cues(turn.query or "", turn.earlier)):
        hits = core.search.search(
            cue, limit=limit, scope=scope, relevant_only=True, deferring=deferring
        )
        for hit in hits:
            # What a later cue finds counts for less.
            score = hit.score / hits[0].score * 0.8**place if hits[0].score > 0 else 0.0
            found.setdefault((hit.id, hit.path), replace(hit, score=score))
    return sorted(found.values(), key=lambda hit: -hit.score)[:limit]


def taking_up(core: Core, turn: Turn, hits: Sequence[Hit]) -> list[Hit]:
    """Find the later messages that name the best hit's figure, as "79 is too much" does a price."""
    best, known = hits[0], {(hit.id, hit.path) for hit in hits}
    if not is_short(best.text) or not (figures := set(_FIGURE.findall(best.text))):
        return []
    scope, deferring = _unseen(core, turn)
    later = replace(scope, since=best.at, kinds=("message",))
    found = [
        replace(hit, score=best.score)
        for hit in core.search.search(" ".join(sorted(figures)), scope=later, deferring=deferring)
        if (hit.id, hit.path) not in known
        and hit.speaker != "assistant"
        and is_short(hit.text)
        and figures.intersection(_FIGURE.findall(hit.text))
    ]
    # A figure that is often named stands for many things.
    return found if len(found) <= _MOST_TAKING_UP else []


def answered_by(core: Core, turn: Turn, hits: Sequence[Hit], threads: Threads) -> list[Hit]:
    """Find the user's messages to which hits reply. A reply has more words, and so matches more."""
    known, found = {(hit.id, hit.path) for hit in hits}, []
    for hit in (hit for hit in hits if hit.kind == "message"):
        reply = core.conversations.log_at(hit.path).get(hit.id)
        if not reply or reply.role != "assistant":
            continue
        for said in said_before(reply, threads(reply.thread_id))[-1:]:
            is_seen = said.thread_id == turn.thread_id and said.id in turn.visible_ids
            is_new = not is_seen and (said.id, hit.path) not in known
            if said.role == "user" and is_new and len(said.content) <= _LONGEST_CHARS:
                at = said.at.astimezone(hit.at.tzinfo)
                found.append(
                    replace(hit, id=said.id, text=said.content, at=at, speaker=said.speaker)
                )
    return found


def _unseen(core: Core, turn: Turn) -> tuple[Scope, str | None]:
    """What a turn searches, and the file whose latest messages need not be indexed for that."""
    # A summary would only repeat the hits above it.
    scope = Scope(without_kinds=("summary",))
    if not (turn.thread_id and turn.visible_ids):
        return scope, None
    path, thread = thread_path(turn.thread_id), core.conversations.thread(turn.thread_id)
    is_held = all(message.id in turn.visible_ids for message in thread)
    return replace(scope, seen=(path, turn.visible_ids)), path if is_held else None
