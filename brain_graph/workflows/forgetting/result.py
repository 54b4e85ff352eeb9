"""What a forget tells its caller: what is gone, and what is not."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from brain_graph.core import Core
from brain_graph.language.sentences import clip, one_line
from brain_graph.language.terms import fold
from brain_graph.language.topics import keys_of, subject_keys
from brain_graph.limits import MAX_QUERY_CHARS
from brain_graph.search.documents import DERIVED_KINDS, Hit
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.erasure import Erasure

_TEXTS_SEARCHED = 3
_HITS = 30
# A word that more of those hits share says little about any one of them.
_RARE = 8
# One shared word is chance, unless the text has no more subjects than this.
_FEW_WORDS = 3
# What meaning adds to a score at a cosine of 0.5.
_ALIKE = 0.18
_MOST_NEAR = 10
_EXCERPT_TOKENS = 40


@dataclass(frozen=True)
class Remaining:
    """Something that was not removed, and may tell of the same. `text` is its start."""

    id: str
    kind: str
    text: str


@dataclass(frozen=True)
class Forgotten:
    """What was removed, or with `dry_run` would be.

    `still_mentioned_in` has the ids of `remaining`: other memories and notes with the same or
    nearly the same words, and the sources of a fact. `notice` says all that in plain words.
    """

    id: str
    removed_ids: list[str]
    changed_files: list[str]
    deleted_notes: list[str]
    kept_notes: list[str]
    still_mentioned_in: list[str]
    remaining: list[Remaining] = field(default_factory=list)
    notice: str = ""
    # The records that stay, and lose a part or a change that came from it.
    altered_ids: list[str] = field(default_factory=list)


def describe(
    core: Core, key: str, erasure: Erasure, requests: Sequence[Erasure], changed: Iterable[str]
) -> Forgotten:
    """Tell what an erasure takes and leaves. Call it while all is stored, as a dry run does.

    `requests` are what goes with `erasure` because the user asked for it in a conversation.
    """
    found = (*_related(core, erasure, requests), *_near_matches(core, erasure, requests))
    remaining = list({each.id: each for each in found}.values())
    return Forgotten(
        key,
        sorted(erasure.paths.union(*(each.all_ids for each in (erasure, *requests)))),
        sorted(set(changed)),
        erasure.deleted_notes,
        erasure.kept_notes,
        [each.id for each in remaining],
        remaining,
        _notice(erasure, remaining, bool(requests)),
        sorted(erasure.altered - erasure.all_ids),
    )


def _notice(erasure: Erasure, remaining: Sequence[Remaining], with_request: bool) -> str:
    count = len(erasure.message_ids)
    if erasure.is_whole_thread:
        what = f"the conversation ({count} message{'s' * (count != 1)})"
    elif count:
        what = "the message" if count == 1 else f"{count} messages of that exchange"
    else:
        what = "the traces of the note" if erasure.paths else "the memory"
    parts = [f"Gone from long-term memory: {what}, with all that was derived from it."]
    if with_request:
        parts.append(
            "So is the user's request, with your reply to it. If it also told you something else"
            " that should be kept, write that down again."
        )
    if remaining:
        parts.append(
            f"Not gone: the {len(remaining)} under `remaining`, which may tell of the same. Forget"
            " those that the user means too, or say that they stay."
        )
    if erasure.kept_notes or any(each.kind == "note" for each in remaining):
        parts.append("The user's own notes stay until the user edits them.")
    parts.append("The app's own chat history, backups and git history are out of reach.")
    return " ".join(parts)


def _related(core: Core, erasure: Erasure, requests: Sequence[Erasure]) -> Iterator[Remaining]:
    for key in dict.fromkeys(erasure.related):
        is_gone = any(each.covers([key]) for each in (erasure, *requests))
        if not is_gone and (chunks := core.search.chunks_of(key)):
            # Of several threads' messages with this id, the one that holds the words.
            words = keys_of(" ".join(erasure.texts[:_TEXTS_SEARCHED]))
            said = (c for c in chunks if c.kind == "message")
            chunk = max(said, key=lambda c: len(words & keys_of(c.text)), default=chunks[0])
            shown = core.search.id_to_show(key, chunk.file)
            yield Remaining(shown, chunk.kind, _excerpt(chunk.text))


def _near_matches(core: Core, erasure: Erasure, requests: Sequence[Erasure]) -> list[Remaining]:
    def stays(hit: Hit) -> bool:
        return all(_stays(hit, each) for each in (erasure, *requests))

    thread = core.conversations.with_branches(erasure.thread_id) if erasure.thread_id else []
    # A reply ranges over other subjects, which the user does not mean to forget.
    replies = {message.content for message in thread if message.role != "user"}
    told = [text for text in dict.fromkeys(erasure.texts) if len(text) > 2]
    texts = ([text for text in told if text not in replies] or told)[:_TEXTS_SEARCHED]
    whole: list[Hit] = []
    near: list[Hit] = []
    for text in texts:
        query, words = text[:MAX_QUERY_CHARS], subject_keys(text)
        hits = list(filter(stays, core.search.search(query, limit=_HITS)))
        shared = [words & keys_of(hit.text) for hit in hits]
        uses = Counter(word for each in shared for word in each)
        whole += (hit for hit in hits if fold(text) in fold(hit.text))
        near += (
            hit
            for hit, common in zip(hits, shared, strict=True)
            if 2 * len(common) > len(words)
            or sum(uses[word] <= _RARE for word in common) > (len(words) > _FEW_WORDS)
        )
        if core.search.index.vectors:
            alike = filter(stays, core.search.search(query, relevant_only=True, explain=True))
            near += (hit for hit in alike if hit.signals.get("meaning", 0) >= _ALIKE)
    listed = [*whole, *list({hit.full_id: hit for hit in near}.values())[:_MOST_NEAR]]
    return [
        Remaining(core.search.id_to_show(hit.id, hit.path), hit.kind, _excerpt(hit.text))
        for hit in listed
    ]


def _stays(hit: Hit, erasure: Erasure) -> bool:
    """Whether a hit is untouched by an erasure. Summaries and memos are written again."""
    if hit.kind == "message":
        is_own = erasure.thread_id is not None and hit.path == thread_path(erasure.thread_id)
        return not (is_own and hit.id in erasure.message_ids)
    is_changed = erasure.covers([hit.id]) or hit.id in erasure.altered
    return hit.kind not in DERIVED_KINDS and not is_changed


def _excerpt(text: str) -> str:
    return clip(one_line(text), _EXCERPT_TOKENS)
