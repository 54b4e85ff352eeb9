"""Finds the messages in which a user asked an agent to forget, since they repeat what is to go.

The latest message need not be the request: it may be a "yes", and with `capture=False` the request
is not stored at all. So a message goes only when its words or its place show that it belongs.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise

from brain_graph.core import Core
from brain_graph.language.topics import subject_keys
from brain_graph.limits import MAX_QUERY_CHARS
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import Message, MessageLike, is_from_user, typed_by_user
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.record_log import is_tombstone

_FORGET = re.compile(
    r"""
    (?<!n't\ )(?<!n’t\ )(?<!dont\ )(?<!not\ )(?<!never\ )(?<!\bI\ )\b(?:forget|unlearn)\b
    | (?<!\bI\ )\b(?:don['’]?t|do\ not|stop)\ remember\w*
    | (?:n['’]?t|not)\ want\ you\ (?:to\ )?(?:remember|know|keep|stor)\w*
    | \b(?:from|out\ of)\ (?:your\ )?memory\b
    | 잊어(?!\ ?버(?:렸|리지))[가-힣]* | 잊으[세라][가-힣]* | 기억\ ?하지\ ?[마말][가-힣]*
    | 기억에서
    """,
    re.VERBOSE | re.IGNORECASE,
)
# These are said of files and appointments too.
_REMOVE = re.compile(
    r"\b(?:delet|remov|eras|wip|purg)(?:e|ing)\b|\b(?:scrub|scratch|clear|drop|get rid of)\b"
    r"|(?:지워|지우|지울|삭제|없애|잊을)[가-힣]*",
    re.IGNORECASE,
)
_OFFERS = re.compile(r"\b(?:shall|should|can|may) I forget\b", re.IGNORECASE)
_ASKS_BACK = re.compile(r"[?？]|\bconfirm|\bsure\b|확인", re.IGNORECASE)
_SUCCESS = re.compile(r'\{\s*"success":\s*true')
_EXCHANGES = 4
_NEW_WORDS_IN_AN_ANSWER = 4


@dataclass(frozen=True)
class Asking:
    """The conversation in which a tool was called. `is_in_run` if an agent is answering it now."""

    thread_id: str
    is_in_run: bool


@dataclass
class _Exchange:
    asked: Message
    replies: list[Message] = field(default_factory=list)

    @property
    def reply(self) -> str:
        return "\n".join(message.content for message in self.replies)


def request_erasures(core: Core, asking: Asking, target: Erasure) -> list[Erasure]:
    """What must go with `target`, whose texts are known, because the user asked for it."""
    said = core.conversations.thread(asking.thread_id)
    exchanges = _exchanges(said)[: -_EXCHANGES - 1 : -1]
    if not exchanges:
        return []
    subject = _subject(target.texts[0]) if target.texts else frozenset()
    gone = [e.asked for e in exchanges if _FORGET.search(e.asked.content) and _names(e, subject)]
    if not _ends_forgotten(core, exchanges[0].asked):
        gone += _latest_request(exchanges, subject, asking.is_in_run)
    named = target.message_ids if target.thread_id == asking.thread_id else set()
    ids = {message.id for message in gone} - named
    erasures = [Erasure(thread_id=asking.thread_id, message_ids=ids)] if ids else []
    if request := next((m for m in gone if m.id in named and _FORGET.search(m.content)), None):
        erasures += _statements_of(core, request)
    return erasures


def without_requests(messages: Sequence[MessageLike]) -> list[MessageLike]:
    """A history without the exchanges in which `brain_forget` did as the user asked.

    A hand-built graph may store a turn only once it is over, when the tool has already run.
    """
    starts = [0, *(n for n, message in enumerate(messages) if n and is_from_user(message))]
    kept: list[MessageLike] = []
    for start, end in pairwise([*starts, len(messages)]):
        exchange = messages[start:end]
        if not any(map(_is_result_of_forgetting, exchange)):
            kept += exchange
        elif not _has_verb(words := typed_by_user(exchange[0])) and len(_subject(words)) > 1:
            kept.append(exchange[0])
    return kept


def _is_result_of_forgetting(message: MessageLike) -> bool:
    fields = message if isinstance(message, Mapping) else getattr(message, "__dict__", {})
    name, result = str(fields.get("name")), str(fields.get("content"))
    # Under another prefix, only the result tells our tool from someone else's.
    is_ours = name == "brain_forget" or (name.endswith("_forget") and '"removed_ids"' in result)
    return is_ours and bool(_SUCCESS.match(result))


def _latest_request(
    exchanges: Sequence[_Exchange], subject: frozenset[str], is_in_run: bool
) -> list[Message]:
    """The latest message, and while it answers a question the ones before, back to the request."""
    latest = exchanges[0]
    words = latest.asked.content
    is_removal = _REMOVE.search(words) and (
        not latest.replies or _names(latest, subject) or _has_verb(latest.reply)
    )
    is_found = _FORGET.search(words) or is_removal or (is_in_run and _repeats(words, subject))
    gone, answers = ([latest.asked] if is_found else []), []
    for later, earlier in pairwise(exchanges):
        if not _is_answer(later, earlier):
            break
        answers.append(later.asked)
        words, is_named = earlier.asked.content, subject & _subject(earlier.reply)
        # A "yes" says nothing of what is to go, so the request that it confirms need not either.
        is_confirmed = not gone and all(len(_subject(m.content)) <= 1 for m in answers)
        if (_has_verb(words) and (is_confirmed or is_named or _names(earlier, subject))) or (
            is_confirmed and is_in_run and _repeats(words, subject)
        ):
            gone += [*answers, earlier.asked]
        elif is_named and _has_verb(earlier.reply):
            # The assistant offered it.
            gone += [*answers, *(m for m in earlier.replies if subject & _subject(m.content))]
    return gone


def _statements_of(core: Core, request: Message) -> Iterator[Erasure]:
    """The messages and facts that say just what `request` names, for an agent that gave its id."""
    if not (subject := _subject(request.content)):
        return
    for hit in core.search.search(request.content[:MAX_QUERY_CHARS]):
        if hit.kind == "fact" and _subject(hit.text) - {"user"} == subject:
            yield Erasure(ids={hit.id})
        elif hit.kind == "message":
            said = core.conversations.log_at(hit.path).get(hit.id)
            if said and said != request and _subject(said.content) == subject:
                yield Erasure(thread_id=said.thread_id, message_ids={said.id})


def _exchanges(said: Sequence[Message]) -> list[_Exchange]:
    exchanges: list[_Exchange] = []
    for message in said:
        if message.role == "user":
            exchanges.append(_Exchange(message))
        elif exchanges:
            exchanges[-1].replies.append(message)
    return exchanges


def _ends_forgotten(core: Core, latest: Message) -> bool:
    """Whether a later message is gone, as the request is after the first of several calls."""
    rows = [row for _, row in core.vault.rows(thread_path(latest.thread_id)).rows]
    since = dropwhile(lambda row: row.get("id") != latest.id, rows)
    return any(map(is_tombstone, since))


def _is_answer(later: _Exchange, earlier: _Exchange) -> bool:
    new = _subject(later.asked.content) - _subject(f"{earlier.asked.content}\n{earlier.reply}")
    return bool(_ASKS_BACK.search(earlier.reply)) and len(new) <= _NEW_WORDS_IN_AN_ANSWER


def _has_verb(text: str) -> bool:
    return bool(_FORGET.search(text) or _REMOVE.search(text) or _OFFERS.search(text))


def _names(exchange: _Exchange, subject: frozenset[str]) -> bool:
    return not subject.isdisjoint(_subject(exchange.asked.content))


def _repeats(text: str, subject: frozenset[str]) -> bool:
    """Whether a text has most of the subject's words, which finds a request in any language."""
    return 2 * len(subject & _subject(text)) > len(subject)


def _subject(text: str) -> frozenset[str]:
    return subject_keys(_REMOVE.sub(" ", _FORGET.sub(" ", text[:MAX_QUERY_CHARS])))
