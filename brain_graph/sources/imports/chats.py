"""Stores the kept branch of an imported conversation as a thread, under its own dates and ids.

Where an export does not name the kept branch, it is the one with the latest message. When a later
export has taken another branch, the thread follows it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from itertools import groupby
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from brain_graph.core import Core
from brain_graph.language.encodings import normalize
from brain_graph.language.sentences import one_line
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import Message, read_said
from brain_graph.vault.akashic.off_record import on_the_record
from brain_graph.vault.akashic.withheld import without_repeats
from brain_graph.vault.names import digest


def _moment(value: object, parse: ValidatorFunctionWrapHandler) -> datetime | None:
    """Parse a time. One that is zero or unreadable counts as missing, and the words are kept."""
    try:
        moment: datetime = parse(float(value) if isinstance(value, Decimal) else value)
    except ValidationError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC) if 1970 < moment.year < 9999 else None


Moment = Annotated[datetime | None, WrapValidator(_moment)]


class Exported(BaseModel):
    """A part of an export, in which any field may be null."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _nulls_are_absent(cls, row: Any) -> Any:
        return {k: v for k, v in row.items() if v is not None} if isinstance(row, dict) else row


@dataclass(frozen=True)
class Said:
    id: str
    role: str
    text: str
    at: datetime | None
    # Content blocks for what came with a user's message: pictures, files and their text.
    attached: tuple[dict[str, Any], ...] = ()


@dataclass(frozen=True)
class Chat:
    """An exported conversation: `said` is the kept branch, and `left` the ids on other branches."""

    product: str
    id: str
    title: str
    at: datetime | None
    said: list[Said]
    left: set[str]
    problems: list[str]


def branch_to(leaf: str | None, parents: Mapping[str, str | None]) -> list[str]:
    """The ids from the root down to `leaf`. A missing parent or a loop ends the way up."""
    branch: dict[str, None] = {}
    while leaf is not None and leaf in parents and leaf not in branch:
        branch[leaf] = None
        leaf = parents[leaf]
    return list(reversed(branch))


def messages_of(chat: Chat, began: datetime) -> list[Message]:
    """Turn a chat into cleaned messages. One without a time has that of the one before it."""
    if not chat.said:
        return []
    # The same conversation must get the same thread the next time, even without an id.
    key = chat.id or digest(chat.said[0].id, chat.said[0].text, str(chat.at))
    thread_id, at = f"{chat.product}-{normalize(key)}", began
    times, given = {}, []
    for said in chat.said:
        at = times[normalize(said.id)] = said.at or at
        content = [said.text, *said.attached] if said.attached else said.text
        given.append({"id": normalize(said.id), "role": said.role, "content": content})
    messages: list[Message] = []
    for each in without_repeats(read_said(given, thread_id)[0])[0]:
        # An attachment has the time of its message.
        at = times.get(each.id, at)
        if messages:
            messages.append(each.as_message(thread_id, at, after=messages[-1].id))
        else:
            title = one_line(normalize(chat.title)) if _may_keep_title(chat) else ""
            messages.append(each.as_message(thread_id, at).updated(title=title or None))
    return messages


def _may_keep_title(chat: Chat) -> bool:
    """Whether the first message, from which the title was made, is on the record."""
    return not on_the_record(next((s.text for s in chat.said if s.role != "assistant"), ""))[1]


def store_thread(core: Core, chat: Chat, given: list[Message], *, is_dated: bool) -> int:
    """Add what the thread lacks, and return how many messages that was. Needs a transaction."""
    thread_id = given[0].thread_id
    log = core.conversations.log_at(thread_path(thread_id))
    stored = {message.id: message for message in log.all()}
    exported = chat.left | {message.id for message in given}
    later = {m.after: m for m in stored.values() if m.id not in exported and not m.discarded}
    new, marked = [], []
    storable = {message.id: message.content for message in given}
    if log.has_forgotten:
        rows = [message.to_row() for message in given]
        storable = {
            s.id: s.content for s in core.conversations.storable(rows, thread_id, given[0].at)
        }
    for message in given:
        known, fork = stored.get(message.id), later.get(message.after)
        if fork and fork.at > message.at and (not known or known.discarded):
            break  # A newer export, imported before this one, took another branch here.
        if known:
            marked += [known.updated(discarded=None)] if known.discarded else []
        elif message.id in storable and not log.is_forgotten(message.id):
            new.append(message.model_copy(update={"content": storable[message.id]}))
    else:
        left = (m for m in stored.values() if m.id in chat.left and not m.discarded)
        marked += [message.updated(discarded=True) for message in left]
    log.put(*marked)
    if not is_dated:
        # With no event, it is no day's activity.
        log.put(*new)
        return len(new)
    for _, of_one_day in groupby(new, lambda message: core.clock.day_of(message.at)):
        said = list(of_one_day)
        core.conversations.put(said, thread_id, said[0].at)
    return len(new)
