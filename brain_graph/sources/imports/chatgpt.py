"""Reads one conversation of a ChatGPT export."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field, ValidationError

from brain_graph.errors import describe_invalid
from brain_graph.sources.imports.chats import Chat, Exported, Moment, Said, branch_to
from brain_graph.vault.notes.parsing import without_code

_SPOKEN = ("text", "multimodal_text")
# Custom instructions, reasoning, and what tools were sent and gave back.
_UNSPOKEN = re.compile(
    r"\w+_context|thoughts|reasoning_recap|code|\w+_output|tether_\w+|system_error|app_pairing_\w+"
)
# What the app draws as a citation or a card. The older form stands in lenticular brackets.
_MARK = re.compile(r"\ue200([^\ue200\ue201]*)\ue201|[\ue203-\ue206]|【[\d:]+†[^【】]*】")
# What the app draws as a frame around a draft: `:::writing{variant="email" subject="…"}` to `:::`.
_FENCE = re.compile(
    r":::writing(?:\[[^\]\n]*\])?(?:\{(?P<fields>(?:\"[^\"\n]*\"|[^}\n])*+)\}|[ \t]*$)[ \t]*\n?"
    r"|(?P<closing>\n?[ \t]*(?<!:):::[ \t]*$)",
    re.MULTILINE,
)
_FIELD = re.compile(r'\b(recipient|subject|title)=["“]((?:\\.|[^"”\\])+)["”]')
_LABELS = {"recipient": "To: ", "subject": "Subject: ", "title": ""}


class _Author(Exported):
    role: str = ""


class _Content(Exported):
    content_type: str = "text"
    parts: list[Any] = Field(default_factory=list)


class _Metadata(Exported):
    is_visually_hidden_from_conversation: bool = False
    is_user_system_message: bool = False


class _Message(Exported):
    author: _Author
    content: _Content = _Content()
    metadata: _Metadata = _Metadata()
    create_time: Moment = None
    recipient: str = "all"

    @property
    def is_visible(self) -> bool:
        return (
            self.author.role in ("user", "assistant")
            and self.recipient == "all"
            and not _UNSPOKEN.fullmatch(self.content.content_type)
            and not self.metadata.is_visually_hidden_from_conversation
            and not self.metadata.is_user_system_message
        )

    @property
    def text(self) -> str:
        if self.content.content_type not in _SPOKEN:
            return ""
        # A part that is no string is a picture, a sound, or the transcription of one.
        parts = (p.get("text") if isinstance(p, dict) else p for p in self.content.parts)
        text = "\n".join(part for part in parts if isinstance(part, str))
        if self.author.role != "assistant":
            return text
        return _without_writing_fences(_MARK.sub(_shown_for, text))

    def as_said(self, key: str) -> Said:
        """Convert the message. A picture without words is kept, since it opens an exchange."""
        role, parts = self.author.role, self.content.parts
        kinds = (str(part.get("content_type")) for part in parts if isinstance(part, dict))
        is_wordless = role == "user" and not self.text.strip()
        attached = tuple({"type": kind} for kind in kinds) if is_wordless else ()
        return Said(key, role, self.text, self.create_time, attached)


class _Node(Exported):
    parent: str | None = None
    message: Any = None


class _Conversation(Exported):
    conversation_id: str = ""
    id: str = ""
    title: str = ""
    create_time: Moment = None
    update_time: Moment = None
    current_node: str = ""
    mapping: dict[str, _Node | None]


def read_chatgpt(row: Mapping[str, Any]) -> Chat:
    chat, problems = _Conversation.model_validate(row), []
    nodes = {key: node for key, node in chat.mapping.items() if node}
    messages = {}
    for key, node in nodes.items():
        try:
            if node.message:
                messages[key] = _Message.model_validate(node.message)
        except ValidationError as error:
            problems.append(f"message {key} is left out: {describe_invalid(error)}")
    parents = {key: node.parent for key, node in nodes.items()}
    leaf = chat.current_node if chat.current_node in nodes else _latest_leaf(parents, messages)
    branch = branch_to(leaf, parents)
    spoken = {key: message for key, message in messages.items() if message.is_visible}
    problems += [
        f"message {key} is left out: its content_type {kind!r} is unknown"
        for key in branch
        if key in spoken and (kind := spoken[key].content.content_type) not in _SPOKEN
    ]
    left = spoken.keys() - set(branch)
    if left and parents[branch[0]]:
        problems.append(f"what came before message {branch[0]} is left out: its parent is missing")
    return Chat(
        "chatgpt",
        chat.conversation_id or chat.id,
        chat.title,
        chat.create_time or chat.update_time,
        [spoken[key].as_said(key) for key in branch if key in spoken],
        left,
        problems,
    )


def _latest_leaf(parents: Mapping[str, str | None], messages: Mapping[str, _Message]) -> str | None:
    def said_at(key: str) -> float:
        times = (messages[k].create_time for k in branch_to(key, parents) if k in messages)
        return max((time.timestamp() for time in times if time), default=0)

    inner = set(parents.values())
    leaves = [key for key in parents if key not in inner] or list(parents)
    return max(reversed(leaves), key=said_at, default=None)


def _without_writing_fences(text: str) -> str:
    """Remove the frames around drafts, and keep their words and subjects. Code stays as it is."""
    if ":::writing" not in text:
        return text
    text = text.replace("\r\n", "\n")
    prose, is_open = without_code(text), False

    def shown(fence: re.Match[str]) -> str:
        nonlocal is_open
        is_code = ":::" not in prose[fence.start() : fence.end()]
        if is_code or (fence["closing"] and not is_open):
            return fence[0]
        is_open = not fence["closing"]
        following = text[fence.end() : fence.end() + 300]
        fields = _FIELD.findall(fence["fields"] or "")
        return "".join(f"{_LABELS[k]}{v}\n" for k, v in fields if _LABELS[k] or v not in following)

    return _FENCE.sub(shown, text)


def _shown_for(mark: re.Match[str]) -> str:
    """Return the name or link title in a mark, and nothing for a citation."""
    match (mark[1] or "").split("\ue202"):
        case ["entity" | "product_entity", fields]:
            try:
                return str(json.loads(fields)[1])
            except (ValueError, LookupError, TypeError):
                return fields
        case ["url" | "link_title" | "video", title, *_]:
            return title
    return ""
