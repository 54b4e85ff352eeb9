"""Writes the profile as a note, and turns the user's edits of it into changes to the facts."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import groupby

from brain_graph.kinds.facts.facts import Fact, FactLog, Said
from brain_graph.kinds.facts.fallback.reader import FactKind, kind_of
from brain_graph.kinds.facts.wording import words_of
from brain_graph.language.dates.parse import parse_written_date
from brain_graph.language.ids import short_id
from brain_graph.language.languages import Language, say
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.sentences import one_line
from brain_graph.language.terms import fold
from brain_graph.vault.names import digest
from brain_graph.vault.notes.edits import block, set_block
from brain_graph.vault.notes.markdown import inline
from brain_graph.vault.notes.parsing import as_typed, parse_note, without_code
from brain_graph.vault.record_log import new_id

BLOCK = "facts"
HISTORY = "history"

_HEADINGS: dict[str, tuple[str, str]] = {
    "instruction": ("Standing instructions", "항상 지킬 것"),
    "constraint": ("Constraints", "제약"),
    "fact": ("About the user", "사용자"),
    "person": ("People", "주변 사람"),
    "preference": ("Preferences", "선호"),
    HISTORY: ("History", "지난 사실"),
}
_SECTIONS = {fold(title): name for name, titles in _HEADINGS.items() for title in titles}
_OPENING = (
    "# Profile\n\n<!-- Your edits count. Change, add or delete a line, or move it under another"
    " heading. Moving one out of History restores it. -->\n",
    "# 프로필\n\n<!-- 고친 내용은 그대로 반영됩니다. 줄을 고치거나 더하거나 지우거나 다른 제목"
    " 아래로 옮기세요. '지난 사실'에서 꺼내면 되살아납니다. -->\n",
)
# The note itself says what it was written with, so a copy saved late deletes nothing newer.
_LISTED = re.compile(r"<!-- listed: ([^<>]*) -->")
_HIDDEN = re.compile(r"<!--.*?-->|%%.*?%%", re.DOTALL)
_FOOTNOTE = re.compile(r"(?<!\\)\^\[([^\],\s]+)[^\]]*\]")
_HEAD = r"\d{4}-\d\d-\d\d(?:,? (?:until|~) (?P<until>[\d-]{8,10}))?(?: \(.*?\))?: "
_BULLET = re.compile(rf"(?:(?:[-*+]|\d+[.)])\s+(?:\[.\] )?)?(?:{_HEAD})?")


@dataclass(frozen=True)
class NoteLine:
    text: str
    # A kind or HISTORY; None under no heading of ours.
    section: str | None
    # The short id in its footnote.
    key: str | None
    is_struck: bool
    until: date | None


@dataclass(frozen=True)
class Reading:
    inside: list[NoteLine]
    # The lines around our list are the user's own, and stay where they are.
    outside: list[NoteLine]
    # The section in which each short id was written.
    listed: dict[str, str]
    # The end with which each was written, if it had one. Only a changed end is an edit.
    ends: dict[str, str]


def listing(
    facts: Sequence[Fact], language: Language, day_of: Callable[[datetime], date]
) -> Iterator[str]:
    """Write the facts under their headings, a part for each. They keep their order in it."""
    for name, members in _by_section(facts):
        lines = (
            f"- {day_of(fact.at)}{_end(fact, language)}{_by(fact)}:"
            f" {_marked(fact)} ^[{', '.join(_cited(fact))}]"
            for fact in members
        )
        yield f"## {say(language, *_HEADINGS[name])}\n\n" + "\n".join(lines)


def empty_note(language: Language) -> str:
    return say(language, *_OPENING)


def with_list(
    text: str, facts: Sequence[Fact], language: Language, day_of: Callable[[datetime], date]
) -> str:
    """Return the note with `facts` in place of the list that it had."""
    if block(text, BLOCK) is None:
        # A marker was deleted. What is left of the old list would stand twice.
        lines = text.splitlines(keepends=True)
        text = "".join(line for line in lines if not _is_ours(line) and not _LISTED.search(line))
    listed = "; ".join(
        " ".join([name, *(_listed(fact) for fact in members)])
        for name, members in _by_section(facts)
    )
    parts = [*listing(facts, language, day_of), f"<!-- listed: {listed} -->"]
    return set_block(text, BLOCK, "\n\n".join(parts))


def without_list(text: str) -> str:
    return set_block(text, BLOCK, "")


def read_note(text: str) -> Reading:
    """Read the note's lines, and what it says that it was written with."""
    inside = block(text, BLOCK)
    found = _LISTED.findall(text if inside is None else inside)
    groups = (part.split() for each in found for part in each.split(";"))
    named = [(group[0], *key.partition("@")) for group in groups for key in group[1:]]
    around = list(_lines(without_code(parse_note(without_list(text)).body)))
    lines = list(_lines(inside or ""))
    if inside is None:
        # A marker was deleted. The lines that are left may be edited; the others end no fact.
        left = {line.key for line in around} & {key for _, key, _, _ in named}
        lines = [line for line in around if line.key in left]
        named = [entry for entry in named if entry[1] in left]
    return Reading(
        lines,
        [line for line in around if not line.key and not line.is_struck],
        {key: section for section, key, _, _ in named},
        {key: end for _, key, _, end in named},
    )


def _as_read(text: str) -> str:
    """Return what `read_note` makes of a fact's text if the user has left its line alone."""
    return next((line.text for line in _lines(f"- 2000-01-01: {_escaped(text)}")), "")


def _section_of(fact: Fact) -> str:
    return fact.kind if fact.is_current else HISTORY


def _kind_in(section: str | None, otherwise: FactKind) -> FactKind:
    kinds: tuple[FactKind, ...] = ("instruction", "constraint", "fact", "person", "preference")
    return next((kind for kind in kinds if kind == section), otherwise)


def _by_section(facts: Sequence[Fact]) -> Iterator[tuple[str, Iterator[Fact]]]:
    return groupby(sorted(facts, key=lambda f: list(_HEADINGS).index(_section_of(f))), _section_of)


def _listed(fact: Fact) -> str:
    return short_id(fact.id) + (f"@{fact.until}" if fact.until else "")


def _end(fact: Fact, language: Language) -> str:
    return f"{say(language, ', until', ' ~')} {fact.until}" if fact.until else ""


def _by(fact: Fact) -> str:
    """Name the speaker, without what would end the line's head or pass for a footnote."""
    name = re.sub(r"[\^~]|(?<=\)):", "", one_line(fact.speaker or ""))
    return f" ({inline(name)})" if name else ""


def _marked(fact: Fact) -> str:
    return _escaped(fact.text) if fact.is_current else f"~~{_escaped(fact.text)}~~"


def _escaped(text: str) -> str:
    return re.sub(r"(?<!\\)\^(?=\[)|(?<=~)~", r"\\\g<0>", inline(text))


def _cited(fact: Fact) -> list[str]:
    return [re.sub(r"[^\w.:-]", "_", short_id(key)) for key in (fact.id, *fact.sources[:2])]


def _is_ours(line: str) -> bool:
    return bool(re.match(f"- {_HEAD}", line) and _FOOTNOTE.search(line))


def _lines(text: str) -> Iterator[NoteLine]:
    section = None
    for line in map(str.strip, _HIDDEN.sub("", text).splitlines()):
        if re.match(r"#+ ", typed := as_typed(line)):
            section = _SECTIONS.get(fold(typed.strip("#: ")))
            continue
        footnote = _FOOTNOTE.search(line)
        bare = _FOOTNOTE.sub("", typed) if footnote else line
        words = _BULLET.sub("", bare.replace("~~", ""), count=1).strip()
        if re.search(r"\w", words):
            head = _BULLET.match(bare.replace("~~", ""))
            until = parse_written_date(head["until"] or "") if head else None
            unescaped = html.unescape(re.sub(r"\\(?=[^\w\s])", "", words))
            yield NoteLine(
                unescaped, section, footnote[1] if footnote else None, "~~" in bare, until
            )


@dataclass(frozen=True)
class Edits:
    """Says what each edit of the note means for the facts. Needs a transaction."""

    log: FactLog
    said: Said
    now: datetime

    def take_in(self, reading: Reading, quotes: Iterable[Fact]) -> None:
        """Apply the note's deletions, additions and changes. A line with no fact is passed over."""
        known = (*quotes, *self.log.all())
        facts = {key: fact for fact in known for key in (fact.id, short_id(fact.id))}
        # Deletions come first, or they would end a line that was typed again in other words.
        for key in reading.listed.keys() - {line.key for line in reading.inside}:
            if fact := facts.get(key):
                self._withdraw(fact)
        for line in reading.inside:
            if line.key is None and not line.is_struck and line.section != HISTORY:
                self._add(self._typed(line), [])
            elif fact := facts.get(line.key or ""):
                if str(line.until or "") != reading.ends.get(short_id(fact.id), ""):
                    self.log.put(fact := fact.updated(until=line.until))
                self._change(fact, line, reading.listed.get(short_id(fact.id), _section_of(fact)))
        self._asides(reading)

    def _asides(self, reading: Reading) -> None:
        """Keep a fact for each line around the list, for as long as it stands there."""
        lines = {digest("aside", line.text): line for line in reading.outside}
        for key, line in lines.items():
            known = self.log.get(key)
            # One that `ended_at` dates was ended from elsewhere, while its line stood.
            is_back = known and known.withdrawn and not known.ended_at
            if is_back or not (known or self.log.is_forgotten(key)):
                self.log.put(self._typed(line).updated(id=key, origin="aside"))
        for fact in self.log.all():
            is_taken_in = fact.withdrawn and not fact.ended_at
            if fact.origin == "aside" and fact.id not in lines and not is_taken_in:
                self.log.put(fact.updated(withdrawn=True, ended_at=None))

    def _change(self, fact: Fact, line: NoteLine, written_in: str) -> None:
        is_moved = line.section not in (None, written_in)
        kind = _kind_in(line.section, fact.kind) if is_moved else fact.kind
        if written_in == HISTORY:
            if not is_moved and line.is_struck:
                return
        elif line.is_struck or line.section == HISTORY:
            self._withdraw(fact)
            return
        is_retyped = line.text != fact.text and line.text != _as_read(fact.text)
        if is_retyped and words_of(line.text) != words_of(fact.text):
            # An editor may save the same edit again after it was taken in.
            later = self.log.line_from(self.log.get(fact.id) or fact)[1:]
            if all(words_of(other.text) != words_of(line.text) for other in later):
                self._add(self._typed(line).updated(kind=kind), [fact])
        elif written_in == HISTORY:
            self.log.put(self.log.restore(fact, self.said, self.now).updated(kind=kind))
        elif is_moved or is_retyped:
            text = mask_secrets(line.text) if is_retyped else fact.text
            self.log.put((self.log.get(fact.id) or fact).updated(kind=kind, text=text))

    def _add(self, fact: Fact, replaced: list[Fact]) -> None:
        """Store a typed fact. The line sets the kind and the wording, also of a known one."""
        stored = self.log.add(fact, replaced, self.said)
        if stored.id != fact.id:
            self.log.put(stored.updated(kind=fact.kind, text=fact.text))

    def _withdraw(self, fact: Fact) -> None:
        fact = self.log.get(fact.id) or fact
        if fact.is_current:
            self.log.end(fact, self.said, self.now)
        elif not fact.withdrawn:
            self.log.put(fact.updated(withdrawn=True))

    def _typed(self, line: NoteLine) -> Fact:
        text = mask_secrets(line.text)
        kind = _kind_in(line.section, kind_of(text))
        now = self.now
        return Fact(id=new_id(now), text=text, kind=kind, at=now, origin="note", until=line.until)
