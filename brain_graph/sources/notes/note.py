"""Tells a user's note's kind, day, title and attendees, by the conventions of real vaults."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Literal

from brain_graph.kinds.people.names import bare_name, names_in, without_remark
from brain_graph.language.terms import fold
from brain_graph.sources.notes.outline import Line, Role, outline, role_of
from brain_graph.sources.notes.plugins import is_board, read_cards
from brain_graph.vault.notes.dates import (
    DATE_IN_NAME,
    daily_note_day,
    day_in_property,
    day_in_text,
    loose_date,
    loose_day,
    note_day,
)
from brain_graph.vault.notes.parsing import Note, note_name, parse_note, plain, without_links
from brain_graph.vault.obsidian import ObsidianSettings

Kind = Literal["meeting", "decision", "person"]

_KINDS: dict[Kind, str] = {
    "meeting": r"meetings?(?:notes?|minutes)?|minutes|1on1s?|oneonones?"
    r"|회의록?|미팅(?:노트|록)?|면담",
    "decision": r"(?:architectur(?:e|al))?decisions?(?:records?|log)?|adrs?"
    r"|(?:의사)?결정(?:기록|사항)?",
    "person": r"people|persons?|contacts?|인물|사람들?|연락처|인맥",
}
# A note with none of these holds no record, and need not be parsed.
_MAY_HOLD_A_RECORD = re.compile(
    r"\[.\]|\?|meeting|minutes|1.?on.?1|1[:-]1|one.on.one|decision|decided|agreed|\badr|people|person"
    r"|stand-?up|(?:call|sync|catch.?up) w|contact|attendee|participant"
    r"|question|open q|unresolved|undecided"
    r"|회의|미팅|면담|결정|합의|결론|확정|인물|사람|연락처|인맥|참석|참여자|질문|궁금한|미결|미정|미해결"
)
_MEETING_IN_NAME = re.compile(
    r"(?i)\b(?:meeting|1.?on.?1)\b|(?<![\d-])1[:-]1(?![\d-])|회의|미팅|면담"
)
_INDEX = re.compile(r"index|readme|moc|dashboard|overview|목록|목차")
_KIND_PROPERTIES = ("type", "types", "note-type", "note_type", "notetype", "fileclass", "유형")
_GROUP_PROPERTIES = ("categories", "category", "tags", "tag", "분류")
_ATTENDEE_PROPERTIES = ("attendees", "participants", "참석자", "참여자")
_TAG_LINE = re.compile(r"(?im)^(?:tags?::? *)?(?:#[\w/-]+[, ]*)+$")
_FIELD = re.compile(r"[*_]*([\w -]{1,20}?)[*_]*(?:::|:)[*_]* *(\S.*)")
_TITLE = re.compile(r"\A\s*(?:#\S+\s+)*# +(.+)")
_PLACEHOLDER = re.compile(r"\{\{.*\}\}|<%")
_NOTHING = re.compile(r"(?:none|nothing|no decisions?)(?: \w+)?|n/?a|tbd|없음|해당 ?없음|미정|\W*")
# Words for a note about several people, or about none. Capitals cannot tell it from a name.
_A_DOCUMENT = re.compile(
    r"(?i)\b(?:(?:idea|plan|note|list|checklist|agenda|template|draft|question|topic|task|goal"
    r"|review|report|guide|chart|roster|schedule|tracker|log|meeting|event|gift|birthday|resource"
    r"|candidate|contact|vendor|client|customer|member|team|interview|offsite|tip|archive|inbox)s?"
    r"|people|staff|friends|family|directory|network(?:ing)?|hiring|onboarding|feedback|process"
    r"|policy|strategy|summary|untitled|misc|to-?do|crm)\b"
    r"|목록|명단|조직도|연락망|주소록|아이디어|계획|메모|정리$|노트|채용|생일|선물|워크숍|일정|무제"
)
_PERSONAL_PROPERTIES = ("aliases", "name", "role", "company", "org", "relationship", "birthday")
_ONE_PERSON = {"he", "she", "him", "his", "her", "He", "She", "His", "Her"}
_OF_SOMEONE = re.compile(
    r"(?i)^(?:met|is|has|was|[a-z]+(?:[^\Ws]s|ed)) \w|\w (?:at|from|@) (?-i:[A-Z])|^[\w ]{1,20}::? "
    r"|\d{4}-\d\d|[가-힣]"
)
_NAME_PARTICLES = {"van", "von", "de", "der", "den", "da", "di", "la", "le", "al", "bin", "del"}


def may_hold_a_record(path: str, text: str) -> bool:
    return bool(_MAY_HOLD_A_RECORD.search(f"{path}\n{text}".lower()))


def says_something(line: Line) -> bool:
    return not _NOTHING.fullmatch(fold(plain(line.text)).strip("."))


def lists_attendees(lines: Iterable[Line]) -> bool:
    """Whether lines list attendees by a word that only minutes use, unlike "With" or "Who"."""
    labels = (f"{x.label} {x.heading}".lower() for x in lines if x.role == "attendees")
    return any(word in label for label in labels for word in _ATTENDEE_PROPERTIES)


@dataclass(frozen=True)
class Part:
    """Some lines of a note. With a `title`, they are a meeting that was held on `day`."""

    lines: list[Line]
    title: str = ""
    anchor: str = ""
    day: date | None = None


@dataclass(frozen=True)
class OwnNote:
    """A note, or a `part` of one. `was_edited` if we have just seen it change."""

    path: str
    text: str
    obsidian: ObsidianSettings
    saved_at: datetime
    was_edited: bool
    # Whether it shows a record that we or the plugin made. Only what was added to it is read.
    is_ours: bool
    # The day of its meeting on record, else that of its saving. It completes a date with no year.
    known_since: date
    part: Part | None = None

    @cached_property
    def parsed(self) -> Note:
        # A day's properties do not describe its meetings.
        return parse_note("" if self.part and self.part.title else self.text)

    @cached_property
    def lines(self) -> list[Line]:
        if self.part:
            return self.part.lines
        found = outline(self.text, self.parsed)
        if is_board(self.parsed):
            found = read_cards(self.text, self.parsed, found, self.obsidian.kanban)
        return [line for line in found if not _PLACEHOLDER.search(line.text)]

    @cached_property
    def is_daily(self) -> bool:
        return bool(daily_note_day(self.path, self.obsidian.daily_formats))

    @cached_property
    def day(self) -> date | None:
        """The day that the note says it is about."""
        if self.part and self.part.day:
            return self.part.day
        if day := note_day(self.path, self.parsed, self.obsidian.daily_formats):
            return day
        if week := re.fullmatch(r"(20\d\d)-W([0-4]\d|5[0-2])(?<!00)", note_name(self.path)):
            return date.fromisocalendar(int(week[1]), int(week[2]), 1)
        stated = [line.text for line in self.under("date")[:1]] + _TITLE.findall(self.parsed.body)
        day = next(filter(None, map(day_in_text, map(without_links, stated))), None)
        if day or not self.loose_date:
            return day
        years = re.findall(r"(?<!\d)20\d\d(?!\d)", self.path.rpartition("/")[0])
        year = int(years[-1]) if years else None
        return loose_day(self.loose_date, self.created or self.known_since, year)

    @cached_property
    def loose_date(self) -> re.Match[str] | None:
        """A date such as `02-24` in the name of a meeting. Other notes are numbered so too."""
        folders, name = self.path.split("/")[:-1], note_name(self.path)
        said = (*folders, *self.values(*_KIND_PROPERTIES, *_GROUP_PROPERTIES))
        is_meeting = _MEETING_IN_NAME.search(name) or "meeting" in map(_kind_named, said)
        return loose_date(name) if is_meeting and not DATE_IN_NAME.search(name) else None

    @cached_property
    def created(self) -> date | None:
        return day_in_property(self.parsed, "created")

    @cached_property
    def title(self) -> str:
        """Its `title`, else its name without a date, else its first heading."""
        if self.part and self.part.title:
            return self.part.title
        heading, name = _TITLE.match(self.parsed.body), note_name(self.path)
        if self.loose_date and self.day:
            name = name.replace(self.loose_date[0], "", 1) or name
        names = (name, heading[1] if heading and not role_of(heading[1]) else "")
        bare = (DATE_IN_NAME.sub("", name).replace("()", "").strip(" -–—_.,") for name in names)
        title = self.parsed.first("title") or next(filter(None, bare), names[0])
        return plain(title)

    @cached_property
    def kind(self) -> Kind | None:
        if self.part:
            return "meeting" if self.part.title else None
        name = note_name(self.path)
        if is_board(self.parsed):
            return None
        if self.is_ours or (_kind_named(name) and not self.day) or _INDEX.fullmatch(_word(name)):
            return None
        stated = self.values(*_KIND_PROPERTIES)
        if kind := next(filter(None, map(_kind_named, stated)), None):
            return kind
        if any(_INDEX.fullmatch(_word(value)) for value in stated):
            return None
        tags = " ".join(_TAG_LINE.findall(self.parsed.body)).split("#")[1:]
        groups = [part for value in self.values(*_GROUP_PROPERTIES) for part in value.split(",")]
        for kind in filter(None, map(_kind_named, [*groups, *tags])):
            # A tag may only say what an article, or one part of a day, is about.
            if self._looks_like(kind, is_tagged=True):
                return kind
        for kind in filter(None, map(_kind_named, reversed(self.path.split("/")[:-1]))):
            if self._looks_like(kind, is_tagged=False) and not (kind == "person" and stated):
                return kind
        return self._kind_by_shape()

    @cached_property
    def attendees(self) -> list[str]:
        """Its attendees as written, links included."""
        listed = self.values(*_ATTENDEE_PROPERTIES, "people", "with", "deciders", "decision-makers")
        lines = self.under("attendees")
        for place, line in enumerate(lines):
            # The list ends at its first gap, whatever else stands under the heading.
            if place and line.number > lines[place - 1].number + 1 and not line.label:
                break
            listed += [] if line.is_detail else [next(iter(line.cells.values()), line.text)]
        names = dict.fromkeys(names_in(_without_remarks(", ".join(listed))))
        return [name for name in names if _is_name_sized(plain(name))]

    def values(self, *keys: str) -> list[str]:
        """Return these properties' values, else those of lines like `Email: …` or `email:: …`."""
        stated = [value for key in keys for value in self.parsed.properties.get(key, ())]
        stated = stated or [value for key, value in self._fields if key in keys]
        return [value for value in stated if not _PLACEHOLDER.search(value)]

    def under(self, *roles: Role) -> list[Line]:
        return [line for line in self.lines if line.role in roles and says_something(line)]

    @cached_property
    def _fields(self) -> list[tuple[str, str]]:
        matches = (_FIELD.fullmatch(line.text) for line in self.lines[:40] if line.mark is None)
        return [(match[1].strip().lower(), match[2]) for match in matches if match]

    def _looks_like(self, kind: Kind, *, is_tagged: bool) -> bool:
        if kind == "person":
            has_address = bool(self.values("email", "phone"))
            is_named = _is_a_name(note_name(self.path), is_lenient=has_address)
            return is_named and (has_address or is_tagged or not self._reads_as_a_topic())
        if kind == "decision":
            has_status = self.under("status") or self.parsed.first("status")
            return not self.is_daily and bool(has_status or self.day or self.under("decisions"))
        has_minutes = self.attendees or self.under("decisions", "actions")
        return bool(has_minutes or self.day or self.loose_date or (is_tagged and self.created))

    def _reads_as_a_topic(self) -> bool:
        """Whether only its capitals make the title a name, and the text speaks against that."""
        title = bare_name(without_remark(note_name(self.path).partition(" - ")[0])[0]).split()
        words = {word for line in self.lines for word in plain(line.text).split()}
        words = {re.sub(r"^\W+|(?:['’]s)?\W*$", "", word) for word in words}
        if self.values(*_PERSONAL_PROPERTIES) or words & {title[0], *_ONE_PERSON}:
            return False
        if title[-1].istitle() and title[-1].lower() in words:
            return True
        # A list of things. What is listed about someone leaves out the subject: "Likes tea".
        items = [line for line in self.lines if (line.is_item or line.cells) and line.mark is None]
        prose = [line for line in self.lines if not (line.is_item or line.cells or line.mark)]
        tells = (_OF_SOMEONE.search(plain(line.text)) for line in items if not line.cells)
        is_latin = title[-1].isascii()
        return is_latin and len(items) > max(len(prose), 1) and not any(tells)

    def _kind_by_shape(self) -> Kind | None:
        name = note_name(self.path)
        has_parts = self.under("status") and self.under("context") and self.under("decisions")
        if has_parts or re.match(r"(?i)adr[-_ ]?\d", name):
            return "decision"
        is_listed = lists_attendees(self.under("attendees"))
        has_attendees = self.parsed.first(*_ATTENDEE_PROPERTIES) or is_listed
        is_meeting = has_attendees or _MEETING_IN_NAME.search(name)
        return "meeting" if is_meeting and self.day and not self.is_daily else None


def _word(text: str) -> str:
    return re.sub(r"^[\W\d_]*(?<!1(?=.?on))|[\W_]", "", fold(plain(text)))


def _kind_named(value: str) -> Kind | None:
    """Find the kind that a type, a tag like `work/meeting` or a folder like `30 People` names."""
    words = [_word(part) for part in plain(value).split("/")]
    if words[-1] in ("type", "types"):
        return None
    return next((k for w in words for k, fits in _KINDS.items() if re.fullmatch(fits, w)), None)


def _without_remarks(names: str) -> str:
    """Reduce `Ana (Acme, CTO), Ben - sales` to the names."""
    parts = re.split(r"(\[\[[^\[\]]*\]\])", names)
    parts[::2] = (re.sub(r"\([^()]*\)|<[^<>]*>| 외 ?\d+[명인]", "", part) for part in parts[::2])
    text = re.sub(r"\]\] *\[\[", "]], [[", "".join(parts))
    return re.sub(r" [—–-] [^\[\],]*", "", re.sub(r"(?<=\w) +@", ", @", text))


def _is_name_sized(name: str) -> bool:
    return 0 < len(name) <= 60 and len(name.split()) <= 5 and any(map(str.isalpha, name))


def _is_a_name(file_name: str, *, is_lenient: bool) -> bool:
    words = bare_name(without_remark(file_name.partition(" - ")[0])[0]).split()
    if not 0 < len(words) <= 4 or any(map(str.isdigit, "".join(words))):
        return False
    if _A_DOCUMENT.search(re.sub("[-_]", " ", " ".join(words))):
        return False
    if re.search("[가-힣]", "".join(words)):
        return is_lenient or (len(words) == 1 and len(words[0]) <= 4)
    is_slug = len(words) == 1 and re.fullmatch(r"[a-z]+[-_][a-z]+", words[0])
    return (
        is_lenient
        or bool(is_slug)
        or all(not w[0].islower() or w in _NAME_PARTICLES for w in words)
    )
