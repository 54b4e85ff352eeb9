"""Reads one conversation of a Claude.ai export."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from brain_graph.errors import describe_invalid
from brain_graph.language.fields import IgnoreCase
from brain_graph.sources.imports.chats import Chat, Exported, Moment, Said, branch_to

_PLACEHOLDER = re.compile(
    r"(?:```\s*)?(?:This block is not supported on your current device yet"
    r"|Viewing artifacts created via the Analysis Tool [^\n`]*)\.?(?:\s*```)?"
)
# Older replies hold their reasoning, and the tags around an artifact, in the text itself.
_MARKUP = re.compile(r"<antThinking>.*?(?:</antThinking>|\Z)|</?antArtifact\b[^<>]*>", re.DOTALL)


class _Block(Exported):
    type: str = ""
    text: Any = None


class _Attachment(Exported):
    file_name: Any = None
    extracted_content: Any = None


class _Message(Exported):
    uuid: str = ""
    sender: Annotated[Literal["human", "assistant"], IgnoreCase]
    content: list[_Block] = Field(default_factory=list)
    text: str = ""
    index: int = 0
    created_at: Moment = None
    parent_message_uuid: str | None = None
    attachments: list[_Attachment] = Field(default_factory=list)

    @property
    def attached(self) -> tuple[dict[str, Any], ...]:
        """The text of the user's files and long pastes."""
        return tuple(
            {"type": "text-plain", "title": each.file_name, "text": each.extracted_content}
            for each in self.attachments
            if self.sender == "human"
        )

    @property
    def words(self) -> str:
        texts = [b.text for b in self.content if b.type in ("text", "voice_note")]
        # The oldest exports have no blocks.
        text = "\n\n".join(t for t in texts if isinstance(t, str)) if self.content else self.text
        if self.sender == "assistant":
            text = _MARKUP.sub("", _PLACEHOLDER.sub("", text))
        return text.strip()


class _Conversation(Exported):
    uuid: str = ""
    name: str = ""
    created_at: Moment = None
    updated_at: Moment = None
    current_leaf_message_uuid: str = ""
    chat_messages: list[Any]


def conversation_zips(manifest: Mapping[str, Any]) -> list[str]:
    """The names of the downloads that hold the chats. An export's manifest only links to them."""
    listed = manifest.get("data_files")
    files = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    chats = (each for each in files if each.get("category") == "conversations")
    names = (PurePosixPath(str(each.get("filename") or "")).name for each in chats)
    return [name for name in names if name.endswith(".zip")] or ["conversations-000.zip"]


def read_claude(row: Mapping[str, Any]) -> Chat:
    chat, problems = _Conversation.model_validate(row), []
    read = []
    for number, fields in enumerate(chat.chat_messages, 1):
        try:
            message = _Message.model_validate(fields)
        except ValidationError as error:
            problems.append(f"message {number} is left out: {describe_invalid(error)}")
            message = _link_only(fields)
        read.append((message.uuid or f"{chat.uuid}-{number}", message))
    messages = dict(sorted(read, key=lambda pair: pair[1].index))
    # Without parents, each message follows the one before it.
    before = dict(zip(messages, [None, *messages], strict=False))
    parents = {key: m.parent_message_uuid or before[key] for key, m in messages.items()}
    spoken = {
        key: Said(key, m.sender, words, m.created_at, m.attached)
        for key, m in messages.items()
        if (words := m.words) or m.attached
    }
    leaf: str | None = chat.current_leaf_message_uuid
    if leaf not in messages:
        leaf = _latest_leaf(spoken, parents)
    branch = branch_to(leaf, parents)
    return Chat(
        "claude",
        chat.uuid,
        chat.name,
        chat.created_at or chat.updated_at,
        [spoken[key] for key in branch if key in spoken],
        spoken.keys() - set(branch),
        problems,
    )


def _link_only(fields: object) -> _Message:
    """Keep an unreadable message's ids, so that it still joins those before and after it."""
    given = fields if isinstance(fields, dict) else {}
    kinds = {"uuid": str, "parent_message_uuid": str, "index": int}
    links = {key: given[key] for key, kind in kinds.items() if isinstance(given.get(key), kind)}
    return _Message(sender="assistant", **links)


def _latest_leaf(spoken: Mapping[str, Said], parents: Mapping[str, str | None]) -> str | None:
    """Find the end of the branch that was used last, for an export that names no kept one."""
    inner: set[str | None] = set()
    for key in spoken:
        parent = parents[key]
        while parent not in inner:
            inner.add(parent)
            parent = parents.get(parent or "")
    leaves = [said for said in spoken.values() if said.id not in inner] or list(spoken.values())
    if all(said.at for said in leaves):
        leaves.sort(key=lambda said: said.at or 0)
    return leaves[-1].id if leaves else None
