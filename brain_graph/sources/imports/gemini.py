"""Reads Gemini's chats from Google Takeout, which lists single prompts and not conversations.

The list is JSON, or by default one HTML page with a card for each prompt.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from itertools import pairwise
from typing import Any

from bs4 import BeautifulSoup, Tag
from pydantic import Field

from brain_graph.language.sentences import one_line
from brain_graph.sources.imports.chats import Chat, Exported, Moment, Said
from brain_graph.vault.names import digest
from brain_graph.vault.notes.dates import day_in_text

# Until 2024 it was called Bard.
_PRODUCT = re.compile(r"Gemini|Bard")
_CONVERSATION_LINK = re.compile(r"gemini\.google\.com/(?:u/\d+/)?app/(?:c/)?([\w-]+)")

# Takeout puts each prompt into a sentence of the account's language.
_PROMPTED = re.compile(
    r"Prompted\s(.*)|라이브 프롬프트\s(.*?)(?:항목을 검색함)?$|(.*)항목을 검색함", re.DOTALL
)
_OTHER_VERB = re.compile(r"^[^\n\xa0]{1,30}\xa0")
_BLOCKS = ("p", "div", "pre", "blockquote", "table", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6")
_PAUSE = timedelta(minutes=30)

_CARD = re.compile(r"""<div\s+class=["']?outer-cell""")
_BREAK = re.compile(r"<br/?>")
_BLOCK = re.compile(r"<(?:p|div|pre|table|ul|ol|h\d|blockquote)\b")
# As in "Mar 4, 2026, 3:05:09 PM KST" and "2026. 3. 4. 오후 3:05:09 KST".
_MOMENT = re.compile(
    r"(?P<day>.{0,24}\d{4}.{0,10}?),? (?P<before>오[전후] )?(?P<time>\d\d?:\d\d:\d\d)"
    r"(?: ?(?P<after>[AaPp])\.?[Mm]\.?)?(?: (?P<zone>[A-Z]{2,5}(?:[+-][\d:]+)?))?"
)
# What Takeout adds between a prompt and its time.
_REMARK = re.compile(
    r"(?:Attached \d+ files?|\d+ generated (?:image|video)s?|Audio included|파일 \d+개 첨부됨)\.$"
    r"|.*gemini\.google\.com/gems/"
)


@dataclass(frozen=True)
class Activity:
    """One entry of "My Activity". `conversation` is empty where Takeout gives no link."""

    title: str
    reply: str
    at: datetime | None
    conversation: str


class _Entry(Exported):
    header: str = ""
    title: str = ""
    titleUrl: str = ""
    time: Moment = None
    safeHtmlItem: list[dict[str, Any]] = Field(default_factory=list)
    details: list[dict[str, Any]] = Field(default_factory=list)


def is_activity(row: object) -> bool:
    """Whether this is an entry of "My Activity", of whichever product."""
    return isinstance(row, dict) and "header" in row and ("time" in row or "title" in row)


def read_activity(row: Mapping[str, Any]) -> Activity | None:
    """Read one JSON entry. None if it is of another product."""
    entry = _Entry.model_validate(row)
    if not _PRODUCT.search(entry.header):
        return None
    details = {str(part.get("name")): str(part.get("value") or "") for part in entry.details}
    markup = "".join(f"<div>{part.get('html') or ''}</div>" for part in entry.safeHtmlItem)
    link = _CONVERSATION_LINK.search(f"{entry.titleUrl} {[p.get('url') for p in entry.details]}")
    return Activity(
        f"Prompted {details['Request']}" if details.get("Request") else entry.title.strip(),
        _as_text(BeautifulSoup(markup, "html.parser")) or details.get("Response", ""),
        entry.time,
        link[1] if link else "",
    )


def _as_text(markup: Tag) -> str:
    """What a reader sees of some HTML, with its paragraphs, items, rows and code kept apart."""
    for tag in markup.find_all(("script", "style")):
        tag.clear()
    for tag in markup.find_all(("br", "li", "tr", "td", "th", *_BLOCKS)):
        edge = "\n\n" if tag.name in _BLOCKS and not tag.find_parent(("li", "td")) else ""
        before = {"br": "\n", "li": "\n- ", "tr": "\n|", "pre": "\n\n```\n"}.get(tag.name, edge)
        tag.insert(0, before)
        tag.append({"td": " |", "th": " |", "pre": "\n```\n\n"}.get(tag.name, edge))
    text = re.sub(r"(?m)^- \n+", "- ", markup.get_text().replace("\xa0", " "))
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def in_known_language(activities: Iterable[Activity]) -> bool:
    titles = (activity.title for activity in activities)
    return any(_PROMPTED.match(title) or title.startswith("Created Gemini") for title in titles)


def as_chats(activities: list[Activity]) -> Iterator[Chat]:
    """Group prompts into conversations: by their link, or else by pauses of half an hour.

    `activities` are in Takeout's order, the newest first.
    """
    is_known = in_known_language(activities)
    chats: dict[str, list[Said]] = {}
    unlinked, last = "", None
    for activity in _in_time_order(activities):
        if not (said := _exchange(activity, is_known=is_known)):
            continue
        if not activity.conversation:
            is_soon = last and activity.at and activity.at - last <= _PAUSE
            unlinked, last = unlinked if is_soon else said[0].id, activity.at
        chats.setdefault(activity.conversation or unlinked, []).extend(said)
    for key, said in chats.items():
        # An entry may be listed twice.
        once = list({each.id: each for each in said}.values())
        yield Chat("gemini", key, "", once[0].at, once, set(), [])


def _in_time_order(activities: list[Activity]) -> list[Activity]:
    """Sort entries by time. One without a time has that of the entry before it."""
    dated, at = [], next((each.at for each in reversed(activities) if each.at), None)
    for activity in reversed(activities):
        dated.append(replace(activity, at=(at := activity.at or at)))
    return sorted(dated, key=lambda activity: activity.at or 0)


def _exchange(activity: Activity, *, is_known: bool) -> list[Said]:
    """Make an entry's messages: none for feedback, and only Gemini's for a canvas."""
    if prompted := _PROMPTED.match(activity.title):
        prompt = prompted[prompted.lastindex or 0]
    else:
        prompt = _OTHER_VERB.sub("", activity.title) if activity.reply and not is_known else ""
    # The same in JSON and in HTML, which has whole seconds.
    key = digest(str(int(activity.at.timestamp()) if activity.at else ""), one_line(prompt))
    parts = (("user", prompt.strip()), ("assistant", activity.reply))
    return [Said(f"{key}-{role[0]}", role, text, activity.at) for role, text in parts if text]


class _Turn(Exported):
    prompt: str = ""
    text: list[dict[str, Any]] = Field(default_factory=list)
    turn_index: int | None = None
    turn_last_modified: Moment = None
    turn_deleted_time: Moment = None


class _Conversation(Exported):
    title: str = ""
    creation_time: Moment = None
    conversation_turns: list[dict[str, _Turn]]


def read_workspace(row: Mapping[str, Any]) -> Chat:
    """Read one conversation of "Gemini in Workspace". A turn that was redone keeps its index."""
    chat = _Conversation.model_validate(row)
    turns = [pair for each in chat.conversation_turns for pair in each.items()]
    kept: dict[object, Said] = {}
    for place, (name, turn) in enumerate(turns):
        text = turn.prompt or "\n\n".join(str(p["data"]) for p in turn.text if p.get("data"))
        if text and not turn.turn_deleted_time:
            role = "user" if name == "user_turn" else "assistant"
            key = digest(str(chat.creation_time), role, str(place), text)
            index = place if turn.turn_index is None else turn.turn_index
            kept[role, index] = Said(key, role, text, turn.turn_last_modified)
    key = digest(str(chat.creation_time)) if chat.creation_time else ""
    return Chat("gemini", key, chat.title, chat.creation_time, [*kept.values()], set(), [])


def read_cards(pieces: Iterable[str], zone: tzinfo) -> Iterator[Activity]:
    """Gemini's entries in a page that comes in `pieces`. `zone` is the user's own."""
    for markup in _cards(pieces):
        card = BeautifulSoup(markup, "html.parser")
        header, cells = card.find(class_="header-cell"), card.find_all(class_="content-cell")
        if cells and (not header or _PRODUCT.search(header.get_text())):
            # A reply may quote any link, so only those of the card's caption count.
            link = _CONVERSATION_LINK.search("".join(map(str, cells[1:])))
            yield _activity(cells[0], link[1] if link else "", zone)


def _cards(pieces: Iterable[str]) -> Iterator[str]:
    rest = ""
    for piece in pieces:
        rest += piece
        starts = [found.start() for found in _CARD.finditer(rest)]
        yield from (rest[start:end] for start, end in pairwise(starts))
        rest = rest[starts[-1] :] if starts else rest[-100:]
    yield rest


def _activity(cell: Tag, conversation: str, zone: tzinfo) -> Activity:
    """Read a cell, which has the prompt, its time and the reply with only line breaks between."""
    markup = cell.decode_contents()
    block = _BLOCK.search(markup)
    end = block.start() if block else len(markup)
    lines = _BREAK.split(markup[:end])
    moments = [_MOMENT.fullmatch(one_line(line)) for line in lines]
    # A prompt may hold times of its own, so it is the last.
    place = max((n for n, found in enumerate(moments) if found and n), default=len(lines))
    last = next((n for n in range(1, place) if _REMARK.match(lines[n].strip())), place)
    title = BeautifulSoup("<i>" + "\n".join(lines[:last]), "html.parser").get_text().strip()
    reply = "<div>" + "<br>".join(lines[place + 1 :]) + markup[end:]
    at = _moment(found, zone) if place < len(lines) and (found := moments[place]) else None
    return Activity(title, _as_text(BeautifulSoup(reply, "html.parser")), at, conversation)


def _moment(found: re.Match[str], own: tzinfo) -> datetime | None:
    hour, minute, second = map(int, found["time"].split(":"))
    if half := (found["before"] or found["after"] or "").strip().upper():
        hour = hour % 12 + 12 * (half in ("오후", "P"))
    if hour > 23 or max(minute, second) > 59 or not (day := _day(found["day"])):
        return None
    at = datetime.combine(day, time(hour, minute, second), own)
    # Several zones are called CST or IST. The user's own is the likeliest.
    is_own = not found["zone"] or found["zone"] == at.tzname()
    return at if is_own else at.replace(tzinfo=_zone(found["zone"]) or own)


@lru_cache(maxsize=64)
def _day(text: str) -> date | None:
    if day := day_in_text(re.sub(r"(?<=\d\.) (?=\d\d?\.)", "", text)):
        return day
    import dateparser  # Slow to load, and needed only for other languages.

    moment = dateparser.parse(text, settings={"STRICT_PARSING": True, "DATE_ORDER": "DMY"})
    return moment.date() if moment else None


@lru_cache(maxsize=8)
def _zone(name: str) -> tzinfo | None:
    import dateparser

    moment = dateparser.parse(f"2000-01-01 12:00 {name}", languages=["en"])
    return moment.tzinfo if moment else None
