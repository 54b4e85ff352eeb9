"""A stored message, and how LangChain messages and plain dicts become one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeAlias

from brain_graph.dates.clock import Timestamp
from brain_graph.errors import InvalidInputError
from brain_graph.limits import MAX_TEXT_BYTES
from brain_graph.text.blocks import without_blocks
from brain_graph.text.encodings import normalize
from brain_graph.text.secrets import mask_secrets
from brain_graph.vault.names import digest
from brain_graph.vault.record_log import Record

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

MessageLike: TypeAlias = "BaseMessage | Mapping[str, Any] | tuple[str, str]"

HEARTBEAT_TAG = "brain-memory"
# `additional_kwargs["lc_source"]` of a message that only repeats what is already remembered.
QUOTED_FROM_MEMORY = "brain_graph"
SUMMARIZATION = "summarization"
CUT_MARK = "\n[cut: the message was over 1 MB]"

_MADE_ID = re.compile(r"msg-[0-9a-f]{24}")
_ROLES = {"human": "user", "ai": "assistant", "aimessagechunk": "assistant", "developer": "system"}


class Message(Record):
    thread_id: str
    role: str
    content: str
    at: Timestamp
    name: str | None = None

    @property
    def speaker(self) -> str:
        return self.name or self.role

    @property
    def came_without_id(self) -> bool:
        return bool(_MADE_ID.fullmatch(self.id))


def read_messages(given: Iterable[MessageLike], thread_id: str, at: datetime) -> Iterator[Message]:
    """What is worth keeping of `given`: no system prompts, no echoes of memory, no secrets."""
    if isinstance(given, str | Mapping) or hasattr(given, "content"):
        raise InvalidInputError("messages must be a list of messages")
    history = thread_id
    for position, item in enumerate(given):
        fields = _fields_of(item)
        role = fields.get("role") or fields.get("type")
        if not isinstance(role, str) or "content" not in fields:
            raise InvalidInputError(f"messages[{position}] needs a role and a content")
        role = _ROLES.get(role.lower(), role.lower())
        name = normalize(str(fields.get("name") or ""))
        if role == "system" or _repeats_memory(fields, role, name):
            continue
        if not (content := _kept_text(fields["content"], position)):
            continue
        # An id made from everything so far is the same when a growing history is sent again.
        history = digest(history, role, name, content)
        own_id = fields.get("id")
        yield Message(
            id=f"msg-{history}" if own_id in (None, "") else str(own_id),
            thread_id=thread_id,
            role=role,
            name=name or None,
            content=content,
            at=at,
        )


def text_of(content: object) -> str | None:
    """The text in a message's content, without images or tool calls; None if malformed."""
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        return None
    parts = (part.get("text") if isinstance(part, Mapping) else part for part in content)
    return "\n".join(part for part in parts if isinstance(part, str))


def _fields_of(item: object) -> Mapping[str, Any]:
    if isinstance(item, tuple) and len(item) == 2:
        return {"role": item[0], "content": item[1]}
    return item if isinstance(item, Mapping) else getattr(item, "__dict__", {})


def _repeats_memory(fields: Mapping[str, Any], role: str, name: str) -> bool:
    source = (fields.get("additional_kwargs") or {}).get("lc_source")
    is_our_result = role == "tool" and name.startswith("brain_")
    return is_our_result or source in (SUMMARIZATION, QUOTED_FROM_MEMORY)


def _kept_text(content: object, position: int) -> str:
    if (text := text_of(content)) is None:
        raise InvalidInputError(f"messages[{position}].content must be text or a list of blocks")
    text = mask_secrets(
        without_blocks(HEARTBEAT_TAG, normalize(text[: 2 * MAX_TEXT_BYTES]))
    ).strip()
    data = text.encode()
    if len(data) <= MAX_TEXT_BYTES:
        return text
    return data[: MAX_TEXT_BYTES - len(CUT_MARK)].decode(errors="ignore") + CUT_MARK
