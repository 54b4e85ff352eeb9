"""Splits a note into lines, each with the kind of its section, such as "Action items"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import Literal

from brain_graph.language.sentences import one_line
from brain_graph.language.terms import fold
from brain_graph.vault.notes.dates import DATE_IN_NAME, day_in_text
from brain_graph.vault.notes.parsing import (
    HEADING,
    Note,
    as_callouts,
    as_typed,
    line_start,
    split_block_id,
    without_code,
    without_comments,
    without_links,
)

Role = Literal[
    "decisions",
    "actions",
    "open_questions",
    "questions",
    "answer",
    "attendees",
    "date",
    "status",
    "context",
    "reasons",
    "options",
    "consequences",
]

# Matched against a heading or a label without its spaces, numbers and marks.
_ROLES: dict[Role, str] = {
    "decisions": r"(?:key|final)?decisions?(?:made|taken|log|outcome)?|(?:whatwe)?decided|agreed"
    r"|agreements|(?:주요|최종)?(?:의사)?(?:결정|합의|의결|확정)된?(?:사항|내용|것|기록)?|결론",
    "actions": r"action(?:item|point)?s?|nextsteps?|nextactions?|todos?|tasks|followups?"
    r"|(?:해야)?할일|액션(?:아이템)?|실행(?:항목|과제)|(?:후속|향후)(?:조치|작업|과제)(?:사항)?"
    r"|조치사항|다음(?:단계|할일)",
    "open_questions": r"(?:open|unresolved|outstanding)(?:qs?|questions?)|unresolved|undecided"
    r"|(?:미결|미정|미해결|남은|열린)(?:사항|질문|과제)|미결|미해결",
    "questions": r"questions?|질문|궁금한[점것]",
    "answer": r"a|ans|answer(?:ed)?|resolved|settled|답|답변|해결됨?",
    "attendees": r"attendees?|participants?|present|people|with|who|deciders|decisionmakers"
    r"|참석자?|참석인원|참여자|참가자",
    "date": r"date|날짜|일시|일자",
    "status": r"status|상태",
    "context": r"context(?:andproblemstatement)?|background|배경|맥락",
    "reasons": r"rationale|reasoning|reasons?|why|decisiondrivers|근거|이유",
    "options": r"(?:considered)?(?:options|alternatives)(?:considered)?|(?:검토한)?대안",
    "consequences": r"consequences|expectedoutcome|(?:기대)?결과|영향",
}
_ROLE = {role: re.compile(pattern) for role, pattern in _ROLES.items()}
DONE = re.compile(r"(?i)~~.*~~|\W*(?:done|completed?|완료됨?)\W*$|(?:✅|\[x\])$")
_CALLOUT = re.compile(r"\[!(\w+)\][+-]? ?(.*)")
_LABEL = re.compile(r"(?:([^:：]{1,40}?)[*_]*(?:::|[:：])[*_]*|\[([^\[\]]{1,20})\](?!\())\s*(\S.*)")
_RULE = re.compile(r"[-*_= ]{3,}|\|?[ :|-]+\|")
_CELL_WALL = re.compile(r"(?<!\\)\|")
_MAX_LINE_CHARS = 2000
# Deeper than any heading: a section that a label opens.
_LABEL_LEVEL = 7


@dataclass
class Line:
    """One line of a note. `number` counts from 1. `text` has no bullet, box, label or block id.

    `role` is that of its own label, as in "Decision: …", or else of the section that it is in.
    `anchor` is what follows the `#` in a link to it, and `day` the date of a heading above it.
    """

    number: int
    text: str
    indent: int = 0
    is_item: bool = False
    mark: str | None = None
    role: Role | None = None
    label: str = ""
    heading: str = ""
    anchor: str = ""
    day: date | None = None
    # For a row of a table, its cells by their headers.
    cells: dict[str, str] = field(default_factory=dict)
    children: list["Line"] = field(default_factory=list)
    # Whether it only adds detail to the item above it.
    is_detail: bool = False
    # Whether it is the title of a callout.
    is_callout: bool = False
    # The line number and the words of each heading that it stands under, the outermost first.
    headings: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True)
class _Section:
    level: int
    role: Role | None
    heading: str
    day: date | None
    # A label that is an item of a list, or a callout, holds only what is indented further.
    indent: int = -1
    # The number of its first line.
    start: int = 0
    headings: tuple[tuple[int, str], ...] = ()


@lru_cache(maxsize=1024)
def role_of(label: str) -> Role | None:
    """Say what a heading such as "✅ Action Items" or "3. 결정 사항 (Decisions)" stands for."""
    parts = re.split(r"[(/&]| and | 및 ", fold(without_links(label[:80])))
    words = (re.sub(r"[\W\d_]", "", part) for part in (label[:80].lower(), *parts))
    return next((role for w in words for role, fits in _ROLE.items() if fits.fullmatch(w)), None)


def outline(text: str, note: Note) -> list[Line]:
    """List the lines that a reader sees, without headings, code and comments."""
    first = text.count("\n") - note.body.count("\n") + 1
    lines: list[Line] = []
    sections = [_Section(0, None, "", None)]
    parents: list[Line] = []
    header: list[str] = []
    for number, indent, is_item, mark, words in _parts(note.body, first):
        while sections[-1].indent >= indent or _is_over(sections[-1], lines, is_item, indent):
            sections.pop()
        callout = None
        if mark is None and (opened := _opening(words, indent, is_item)):
            while sections[-1].level >= opened.level and sections[-1].indent < 0 > opened.indent:
                sections.pop()
            sections.append(_within(opened, sections[-1], number))
            parents, header = [], []
            # A callout's title may be all that it says.
            if not (callout := _CALLOUT.match(words)) or role_of(words := callout[2]) or not words:
                continue
        section = sections[-1]
        line = Line(number, words, indent, is_item, mark, section.role, "", section.heading)
        line.anchor, line.day = section.heading, section.day
        line.headings, line.is_callout = section.headings, bool(callout)
        header = _read_row(line, header) if words.startswith("|") else []
        _read_label(line)
        parents = [parent for parent in parents if parent.indent < indent]
        if parents:
            parents[-1].children.append(line)
            line.is_detail = not line.label and parents[-1].role == line.role
        parents += [line] if is_item or line.label else []
        lines.append(line)
    return [line for line in lines if line.text]


def _parts(body: str, first: int) -> Iterator[tuple[int, int, bool, str | None, str]]:
    """Yield each line's number, indent, whether it is an item, its box's mark and its words."""
    in_list, may_be_code, is_numbered = False, True, False
    shown = without_code(as_typed(without_comments(as_callouts(body))), spans=False)
    for number, line in enumerate(shown.split("\n"), first):
        if not line.strip(" \t>"):
            may_be_code = True
            continue
        start = line_start(line)
        indent = len(start.indent.expandtabs(4))
        if indent >= 4 and may_be_code and not in_list and ">" not in start.indent:
            continue
        in_list, may_be_code = start.is_item or (in_list and indent > 0), False
        words = one_line(line[start.end :][:_MAX_LINE_CHARS])
        if not _RULE.fullmatch(words):
            # What a callout holds is deeper than its first line.
            indent -= bool(_CALLOUT.match(words) and indent)
            # Under "1. Decisions" people put bullets without indenting them.
            if not indent:
                is_numbered = start.is_item and (is_numbered or line[0].isdigit())
            indent += is_numbered and not line[0].isdigit()
            yield number, indent, start.is_item, start.mark, words


def _opening(words: str, indent: int, is_item: bool) -> _Section | None:
    if not is_item and (heading := HEADING.fullmatch(words)):
        title = heading[2].strip("# ")
        has_date = DATE_IN_NAME.search(title) or re.search(r"\b20\d\d$", title)
        day = day_in_text(without_links(title)) if has_date else None
        return _Section(len(heading[1]), role_of(title), title, day)
    if callout := _CALLOUT.match(words):
        role = role_of(callout[2]) or role_of(callout[1])
        return _Section(_LABEL_LEVEL, role, "", None, indent)
    role = role_of(words) if len(words) <= 40 and not _LABEL.fullmatch(words.rstrip("*_")) else None
    if role and not words.startswith("|"):
        return _Section(_LABEL_LEVEL, role, "", None, indent if is_item else -1)
    return None


def _is_over(section: _Section, lines: list[Line], is_item: bool, indent: int) -> bool:
    """Whether a section that a label such as "Decisions:" began has had its one list or line."""
    has_begun = lines and lines[-1].number > section.start
    is_label = section.level == _LABEL_LEVEL and section.indent < 0
    return bool(is_label and has_begun and not is_item and not indent and not lines[-1].cells)


def _within(section: _Section, outer: _Section, start: int) -> _Section:
    role = section.role or outer.role
    heading, day = section.heading or outer.heading, section.day or outer.day
    headings = (*outer.headings, (start, heading)) if section.heading else outer.headings
    return _Section(section.level, role, heading, day, section.indent, start, headings)


def _read_row(line: Line, header: list[str]) -> list[str]:
    """Give a row of a table its cells, and return the table's header."""
    cells = [cell.strip().replace("\\|", "|") for cell in _CELL_WALL.split(line.text.strip("|"))]
    if len(cells) == 2 and role_of(cells[0]) in ("attendees", "date", "status") and cells[1]:
        line.text = ": ".join(cells)
    elif header:
        line.cells = dict(zip(header, cells, strict=False))
    else:
        line.text = ""
    return header or cells


def _read_label(line: Line) -> None:
    line.text, block_id = split_block_id(line.text)
    line.anchor = f"^{block_id}" if block_id else line.anchor
    labelled = _LABEL.fullmatch(line.text)
    if labelled and not line.cells and (role := role_of(label := labelled[1] or labelled[2])):
        line.role, line.label, line.text = role, label.strip("*_ "), labelled[3]
