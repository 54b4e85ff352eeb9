"""A stored message, how it is named, and how LangChain messages and plain dicts become one.

A message is named by its thread and its id together, since callers' ids may repeat.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import dropwhile, takewhile
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from brain_graph.errors import InvalidInputError
from brain_graph.language.blocks import without_blocks
from brain_graph.language.dates.clock import Timestamp
from brain_graph.language.encodings import normalize
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.sentences import one_line
from brain_graph.limits import MAX_TEXT_BYTES, whole_characters
from brain_graph.vault.akashic.off_record import on_the_record, takes_back, without_private
from brain_graph.vault.names import digest
from brain_graph.vault.record_log import AS_IT_IS, LogLine

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

MessageLike: TypeAlias = "BaseMessage | Mapping[str, Any] | tuple[str, str]"

HEARTBEAT_TAG = "brain-memory"
TASK_TAG = "brain-task"
# `additional_kwargs["lc_source"]` of a message that only repeats what is already remembered.
QUOTED_FROM_MEMORY = "brain_graph"
SUMMARIZATION = "summarization"
CUT_MARK = "\n[cut: the message was over 1 MB]"

# Keys of `additional_kwargs` by which a harness marks a message that it sent in the user's role.
_HARNESS_MARKS = frozenset({"lc_source", "deepagents_notification", "read_file_media_result"})
_TYPED_BLOCKS = (None, "text", "input_text", "output_text")
_MEDIA = re.compile(r"image|audio|video|file")
_MADE_ID = re.compile(r"msg-[0-9a-f]{24}")
# Open models write their reasoning into the reply. Some chat templates leave out the first tag.
_REASONING = re.compile(
    r"(?P<code>```.*?```|`[^`\n]*`)"
    r"|(?:^|(?<=[.!?] ))[ \t]*<(?P<tag>think|thinking|thought|reasoning)>.*?(?:</(?P=tag)>|\Z)"
    r"|\A(?:(?!<think>)[^`])*?</think>(?=\s*$)",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_ROLES = {"human": "user", "ai": "assistant", "aimessagechunk": "assistant", "developer": "system"}

# A UUID, a long run that mixes digits and letters, or a long number such as a time.
_RANDOM = re.compile(
    r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[1-9]\d{11}"
    r"|(?<![0-9A-Za-z])(?=[0-9A-Za-z]*\d[A-Za-z]+\d)[0-9A-Za-z]{12}"
)
_RENAMED = re.compile(r"(.+)~[0-9a-f]{8}", re.DOTALL)
_FULL = re.compile(r"(.+)@([0-9a-f]{8})", re.DOTALL)


class Message(LogLine):
    """One stored message of a conversation."""

    thread_id: str
    role: str
    content: str
    at: Timestamp
    name: str | None = None
    # In a shared vault, the user whose run a reply or an attachment belongs to.
    for_user: str | None = None
    # The message that this one followed in an agent's run.
    after: str | None = None
    # Set while it is on a branch that was left, such as a reply that was generated again.
    discarded: bool | None = None
    # On the first message of an imported conversation: what the other product called it.
    title: str | None = None
    # A digest of the pictures and files that came with it.
    attached: str | None = None

    @property
    def speaker(self) -> str:
        own = self.name or self.role
        return f"{own} (for {self.for_user})" if self.for_user else own

    @property
    def named_speaker(self) -> str:
        """The speaker where that tells one person from another, and otherwise nothing."""
        return self.speaker if self.for_user or (self.name and self.role == "user") else ""


class Said(NamedTuple):
    """A message as a caller gave it, cleaned. Lighter than a `Message`: a history is read often."""

    id: str
    role: str
    content: str
    name: str | None = None
    attached: str | None = None
    # Whether the user asked that all or part of it not be remembered.
    is_private: bool = False
    # What the user said since the message before, and is not stored.
    follows_withheld: str = ""

    @property
    def came_without_id(self) -> bool:
        return bool(_MADE_ID.fullmatch(self.id))

    def as_message(self, thread_id: str, at: datetime, **fields: Any) -> Message:
        given = {**self._asdict(), "thread_id": thread_id, "at": at, **fields}
        del given["is_private"], given["follows_withheld"]
        return Message.model_validate(given, context=AS_IT_IS)


def read_said(
    given: Iterable[MessageLike],
    thread_id: str,
    clean: Container[tuple[str, str]] = (),
    known: Mapping[str, Said] | None = None,
) -> tuple[list[Said], bool]:
    """What may be stored of `given`, and whether its last exchange is off the record.

    Left out are system prompts, what a harness sent, echoes of memory, reasoning, secrets, and
    what is off the record with its replies. An attachment's text follows its message, as data.
    `clean` are the roles and texts that have been through this before, and `known` the stored
    messages by id: most of a long history is just those again.
    """
    if isinstance(given, str | Mapping) or hasattr(given, "content"):
        raise InvalidInputError("messages must be a list of messages")
    kept: list[Said] = []
    history, digested, withheld = thread_id, 0, ""
    is_private = is_answered = False
    for position, item in enumerate(given):
        stored = known.get(getattr(item, "id", "")) if known else None
        if stored and stored.content == getattr(item, "content", None):
            parts = [stored]
        elif not (parts := _read(_fields_of(item), position, clean)):
            continue
        said = parts[0]
        if said.is_private:
            withheld += _withhold(typed_by_user(item), [] if is_private else kept)
            digested = min(digested, len(kept))
        if said.role == "user":
            # One reply may answer several messages.
            is_private, is_answered = said.is_private or (is_private and not is_answered), False
        else:
            is_answered = True
        if not said.content or (is_private and said.role != "user"):
            continue
        if not said.id:
            # An id made from everything so far is the same when a growing history is sent again.
            for each in (*kept[digested:], said):
                history = digest(history, each.role, each.name or "", each.content)
            said, digested = said._replace(id=f"msg-{history}"), len(kept) + 1
        kept.append(said._replace(follows_withheld=withheld) if withheld else said)
        withheld = ""
        kept += [p._replace(id=f"{said.id}-file-{n}") for n, p in enumerate(parts[1:], 1)]
    return kept, is_private


def _withhold(request: str, kept: list[Said]) -> str:
    """The words that a private message withholds. One that points back takes `kept`'s last turn."""
    asked = [place for place, each in enumerate(kept) if each.role == "user"]
    if not (asked and takes_back(request)):
        return f"\n{request}"
    before = kept[asked[-1]]
    del kept[asked[-1] :]
    return f"\n{before.follows_withheld}\n{before.content}"


def is_from_user(message: MessageLike) -> bool:
    """Whether a person sent it, and no harness in their role, as with a skill or a summary."""
    fields = _fields_of(message)
    return _role_of(fields) == "user" and not _is_from_harness(fields)


def typed_by_user(message: MessageLike) -> str:
    """What the user typed: no attachment, no block of ours, and nothing that a harness sent."""
    content = _fields_of(message).get("content") if is_from_user(message) else None
    return without_memory(_text_of(content, only_typed=True) or "")


def ends_in_private(messages: Sequence[MessageLike]) -> bool:
    """Whether one of the user's messages that are being answered is off the record."""
    latest = dropwhile(lambda message: not is_from_user(message), reversed(messages))
    return any(on_the_record(typed_by_user(m))[1] for m in takewhile(is_from_user, latest))


def without_memory(text: str) -> str:
    """`text` without the blocks that a middleware of ours has added to it."""
    return without_blocks(TASK_TAG, without_blocks(HEARTBEAT_TAG, text)).strip()


def _read(
    fields: Mapping[str, Any], position: int, clean: Container[tuple[str, str]]
) -> list[Said]:
    """One message and the texts attached to it. Only a private one may have no content."""
    if (role := _role_of(fields)) is None or "content" not in fields:
        raise InvalidInputError(f"messages[{position}] needs a role and a content")
    name = _name(str(fields["name"])) if fields.get("name") else None
    if role == "system" or _is_not_said(fields, role, name):
        return []
    content, own_id = fields["content"], fields.get("id")
    if (text := _text_of(content, only_typed=role == "user")) is None:
        raise InvalidInputError(f"messages[{position}].content must be text or a list of blocks")
    text, is_private = text.strip(), False
    if (role, text) not in clean:
        text = without_memory(text[: 2 * MAX_TEXT_BYTES])
        if role == "user":
            text, is_private = on_the_record(text)
        elif role == "assistant":
            text = _REASONING.sub(lambda found: found["code"] or "", text)
        text = _cleaned(text)
    said = Said(
        "" if own_id is None else whole_characters(str(own_id)), role, text, name, None, is_private
    )
    if role == "user" and isinstance(content, list) and (text or not is_private):
        blocks = [part for part in content if isinstance(part, Mapping) and not _is_typed(part)]
        if blocks:
            return list(_with_attachments(said, blocks, clean))
    return [said] if text or is_private else []


def _with_attachments(
    said: Said, blocks: Sequence[Mapping[str, Any]], clean: Container[tuple[str, str]]
) -> Iterator[Said]:
    """A message without words stands as "[image]" or the like, so that its exchange has a start."""
    kinds = (_MEDIA.search(str(block.get("type"))) for block in blocks)
    label = ", ".join(dict.fromkeys(kind[0] if kind else "file" for kind in kinds))
    yield said._replace(content=said.content or f"[{label}]", attached=digest(*_samples(blocks)))
    for block in blocks:
        if not isinstance(text := block.get("text"), str):
            continue
        if ("tool", text) not in clean:
            text = _cleaned(without_private(text[: 2 * MAX_TEXT_BYTES])[0])
        title = one_line(str(block.get("title") or block.get("filename") or ""))[:100]
        if text:
            yield Said("", "tool", text, _name(f"attachment {title}".strip()))


def _samples(value: object) -> Iterator[str]:
    """Enough to tell one picture from another, without reading megabytes at each call."""
    if isinstance(value, str):
        yield from (str(len(value)), value[:500], value[-2000:])
    elif isinstance(value, Mapping):
        yield from _samples([value[key] for key in value if key not in ("id", "cache_control")])
    elif isinstance(value, list):
        yield from (sample for inner in value for sample in _samples(inner))


def _text_of(content: object, *, only_typed: bool) -> str | None:
    """The text in a message's content, without images or tool calls; None if malformed."""
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        return None
    parts = (_text_in(p, only_typed) if isinstance(p, Mapping) else p for p in content)
    return "\n".join(part for part in parts if isinstance(part, str))


def _text_in(part: Mapping[str, Any], only_typed: bool) -> object:
    is_text = _is_typed(part) if only_typed else part.get("type") not in ("thinking", "reasoning")
    return part.get("text") if is_text else None


def _is_typed(block: Mapping[str, Any]) -> bool:
    return block.get("type") in _TYPED_BLOCKS


def _fields_of(item: object) -> Mapping[str, Any]:
    if isinstance(item, tuple) and len(item) == 2:
        return {"role": item[0], "content": item[1]}
    return item if isinstance(item, Mapping) else getattr(item, "__dict__", {})


def _role_of(fields: Mapping[str, Any]) -> str | None:
    role = fields.get("role") or fields.get("type")
    return _ROLES.get(role.lower(), role.lower()) if isinstance(role, str) else None


def _is_from_harness(fields: Mapping[str, Any]) -> bool:
    # LangChain moves a dict's other keys into `additional_kwargs`.
    extra = fields.get("additional_kwargs") or fields
    return any(extra[mark] is not None for mark in _HARNESS_MARKS.intersection(extra))


def _is_not_said(fields: Mapping[str, Any], role: str, name: str | None) -> bool:
    if role == "user":
        return _is_from_harness(fields)
    source = (fields.get("additional_kwargs") or {}).get("lc_source")
    is_our_result = role == "tool" and (name or "").startswith("brain_")
    return is_our_result or source in (SUMMARIZATION, QUOTED_FROM_MEMORY)


@lru_cache(maxsize=256)
def _name(given: str) -> str | None:
    return mask_secrets(normalize(given)) or None


def _cleaned(text: str) -> str:
    text = mask_secrets(normalize(text)).strip()
    data = text.encode()
    if len(data) <= MAX_TEXT_BYTES:
        return text
    return data[: MAX_TEXT_BYTES - len(CUT_MARK)].decode(errors="ignore") + CUT_MARK


@lru_cache(maxsize=4096)
def is_unique(message_id: str) -> bool:
    """Whether it is random, and so names one message only. "1" and "welcome" come again."""
    return bool(_RANDOM.search(message_id[:200]))


def renamed(message_id: str, *telling: str) -> str:
    """The id for another message that came with `message_id`, made from what tells it apart."""
    return f"{message_id}~{digest(*telling)[:8]}"


def as_given(stored_id: str) -> str:
    """The id that a stored message came with."""
    found = "~" in stored_id and _RENAMED.fullmatch(stored_id)
    return found[1] if found else stored_id


def with_thread(message_id: str, path: str) -> str:
    """An id that names the message in the whole vault. `path` is that of its thread's log."""
    return f"{message_id}@{path.removesuffix('.jsonl')[-8:]}"


def split_thread(key: str) -> tuple[str, str] | None:
    """The message's id and the end of its log's path, if `key` may be from `with_thread`."""
    found = _FULL.fullmatch(key)
    return (found[1], f"{found[2]}.jsonl") if found else None
