"""Reads meetings from the user's notes: a whole note, or a part such as a daily note's section."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from brain_graph.kinds.linked.models import Meeting
from brain_graph.kinds.noted import content_id
from brain_graph.kinds.people.names import names_in
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.sentences import clip, one_line
from brain_graph.sources.notes.matching import Batch, drafted
from brain_graph.sources.notes.note import OwnNote, Part, lists_attendees, says_something
from brain_graph.sources.notes.outline import Line, role_of
from brain_graph.sources.notes.people import NotedPeople
from brain_graph.vault.notes.dates import DATE_IN_NAME
from brain_graph.vault.notes.parsing import plain

_IN_TITLE = re.compile(
    r"(?i)(?:\bwith|\b1(?:[:-]| ?on ?)1(?: with)?) (.+)|(.+?)[와과]? (?:미팅|면담|통화)"
)
_NOTES_TOKENS = 600
_LISTED_APART = ("decisions", "actions", "attendees", "date", "open_questions")

# The word ends the title or leads to its subject: "Meeting prep" and "회의 준비" name no meeting.
_A_MEETING = re.compile(
    r"(?i)(?:\b(?:meeting|stand-?up|1.?on.?1)(?: notes| minutes)?|회의록?|미팅|면담)"
    r"(?= ?(?:$|[-–—:(@\d]|(?:with|on|about|re)\b|w/))"
    r"|(?<![\d:-])1[:-]1(?![\d-])|\b(?:call|sync|catch.?up) (?:with\b|w/)"
)
_ANOTHER_DAYS = re.compile(
    r"(?i)\b(?:next|upcoming|tomorrow|last|previous|for|before|after)\b|다음|차기|내일|지난|예정"
)
_ONLY_THE_WORD = re.compile(r"(?i)(?:today['’]s |오늘의? )?(?:meetings?(?: notes)?|회의록?|미팅)")
_TAG = re.compile(r"(?i)(?<!\S)#(?:[\w-]+/)*(?:meeting|회의|미팅)(?![\w-])")
_TIME = r"\d\d?:\d\d(?: ?[AaPp][Mm])?"
_BEFORE_TITLE = re.compile(rf"^[^\w(]*(?:{_TIME}(?: ?[-–~] ?{_TIME})?[^\w(]*)?")
_BOLD = re.compile(r"\*\*[^*]+\*\*:?")


def read_meeting(note: OwnNote, batch: Batch, people: NotedPeople) -> Meeting:
    day = note.day or note.created
    at = batch.moment(note, day)
    said = (line for line in note.lines if line.role not in _LISTED_APART and line.mark is None)
    meeting = Meeting(
        id=content_id("mtg", note.title, day),
        timestamp=at,
        title=note.title,
        participants=participants_of(note, people),
        notes=clip(mask_secrets("\n".join(plain(line.text) for line in said)), _NOTES_TOKENS),
        vault_path=note.path,
        anchor=note.part.anchor or None if note.part else None,
        is_part=bool(note.part) or None,
        is_history=batch.is_history(at, day) or None,
    )
    return drafted(meeting, ("title", "participants", "notes", "is_part"), timestamp=day)


def participants_of(note: OwnNote, people: NotedPeople) -> tuple[str, ...]:
    """Name those whom a note lists; failing that, anyone on record whom its title names."""
    called = _IN_TITLE.search(note.title)
    named = (
        [n for n in names_in(called[1] or called[2]) if people.identify(n, note.path)]
        if called
        else []
    )
    return tuple(dict.fromkeys(people.name_of(name, note.path) for name in note.attendees or named))


def split_meetings(note: OwnNote) -> list[OwnNote]:
    """Return the note without its meetings, and then each of them as a note of its own."""
    has_days = note.is_daily or (not note.kind and any(line.day for line in note.lines))
    if note.is_ours or not has_days or (note.kind and not _has_tagged_section(note)):
        return [note]
    parts = list(_in_section(note, note.lines, 0, is_listed=False))
    taken = {line.number for part in parts for line in part.lines}
    rest = Part([line for line in note.lines if line.number not in taken])
    return [replace(note, part=part) for part in (rest, *parts)] if parts else [note]


def _has_tagged_section(note: OwnNote) -> bool:
    """Whether `#meeting` stands under only one of a day's headings, and so is not the day's."""
    tagged = {line.headings for line in note.lines if line.headings and _TAG.fullmatch(line.text)}
    others = (x for x in note.lines if not any(x.headings[: len(t)] == t for t in tagged))
    return bool(tagged) and any(not line.role for line in others)


def _in_section(
    note: OwnNote, lines: Sequence[Line], depth: int, *, is_listed: bool
) -> Iterator[Part]:
    """Find meetings by their headings. With `is_listed`, as under "Meetings", each is one."""
    for below, group in groupby(lines, lambda line: line.headings[depth : depth + 1]):
        inner = list(group)
        if not below:
            yield from _in_list(note, inner, is_listed=is_listed)
            continue
        heading = below[0][1]
        if role_of(heading):
            continue
        own = [x for x in inner if all(role_of(name) for _, name in x.headings[depth + 1 :])]
        is_list = bool(_ONLY_THE_WORD.fullmatch(_title(heading)))
        is_entry = is_listed and not _ANOTHER_DAYS.match(_title(heading))
        is_tagged = own and _TAG.fullmatch(own[0].text)
        if not is_list and (is_entry or is_tagged or _is_named(heading)):
            yield from _part(note, heading, heading, inner)
        elif parts := list(_in_section(note, inner, depth + 1, is_listed=is_list)):
            yield from parts
        elif lists_attendees(own) or (is_list and _is_one(heading, own)):
            yield from _part(note, heading, heading, inner)


def _in_list(note: OwnNote, lines: Sequence[Line], *, is_listed: bool) -> Iterator[Part]:
    """Find the meetings that an item, a callout or a bold line with lines beneath it begins."""
    end = 0
    for place, line in enumerate(lines):
        if place < end or line.mark is not None or line.role or not (line.day or note.is_daily):
            continue
        is_bold = not line.is_item and bool(_BOLD.fullmatch(line.text))
        if is_bold or line.is_item or line.is_callout:
            held = _beneath(lines, place)
            is_titled = len(line.text) <= 100 and not line.text.endswith((".", "?", "!"))
            is_meeting = _is_named(line.text) or (is_listed and (is_bold or line.text[0].isdigit()))
            if held and is_titled and (is_meeting or lists_attendees(line.children)):
                end = place + 1 + len(held)
                yield from _part(note, line.text, line.anchor, held)


def _beneath(lines: Sequence[Line], place: int) -> list[Line]:
    """Return what is indented under an item or a callout, or the lists under a bold line."""
    first, rest = lines[place], (lines[n] for n in range(place + 1, len(lines)))
    if first.is_item or first.is_callout:
        return list(takewhile(lambda x: x.indent > first.indent, rest))
    after = first.number + 1
    return list(takewhile(lambda x: x.is_item or x.role or x.indent or x.number == after, rest))


def _part(note: OwnNote, heading: str, anchor: str, lines: list[Line]) -> Iterator[Part]:
    """Yield these lines as a meeting, unless they are a template's blanks or have no day."""
    day = lines[0].day or (note.day if note.is_daily else None)
    if day and any(map(says_something, lines)):
        yield Part(lines, _title(heading) or note.title, anchor, day)


def _is_named(heading: str) -> bool:
    found = _A_MEETING.search(title := _title(heading))
    return bool(_TAG.search(heading) or (found and not _ANOTHER_DAYS.search(title, 0, found.end())))


def _is_one(heading: str, lines: Sequence[Line]) -> bool:
    """Whether a section such as "Meetings" is one meeting, and no list of appointments."""
    is_plural = _title(heading).lower().endswith(("meetings", "회의", "미팅"))
    return not is_plural or any(line.role == "decisions" and says_something(line) for line in lines)


def _title(heading: str) -> str:
    words = DATE_IN_NAME.sub("", plain(_TAG.sub("", heading)))
    return one_line(_BEFORE_TITLE.sub("", words.replace("()", ""))).strip(" :-–—,")
