"""Captured messages, as documents."""

from brain_graph.akashic.messages import Message
from brain_graph.dates.clock import Clock
from brain_graph.search.documents import Document
from brain_graph.search.sources import LogSource
from brain_graph.vault import layout


def message_source(clock: Clock) -> LogSource[Message]:
    def read(path: str, message: Message) -> list[Document]:
        document = Document(
            id=message.id,
            kind="message",
            path=path,
            text=message.content,
            at=message.at,
            group=f"{path}@{clock.day_of(message.at)}",
            speaker=message.speaker,
        )
        return [document]

    def owns(path: str) -> bool:
        return layout.is_under(path, layout.CONVERSATIONS) and path.endswith(".jsonl")

    return LogSource(owns, Message, read)
