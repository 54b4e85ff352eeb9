"""Reads what the user's notes record as decided, and as still an open question."""

import re
from collections.abc import Iterator, Sequence

from brain_graph.kinds.decisions.decisions import title_for
from brain_graph.kinds.folder import RecordFolder
from brain_graph.kinds.linked.models import Decision, DecisionStatus, Meeting, Question
from brain_graph.kinds.noted import content_id
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.sentences import clip
from brain_graph.sources.notes.matching import Batch, drafted
from brain_graph.sources.notes.note import OwnNote
from brain_graph.sources.notes.outline import Line, role_of
from brain_graph.vault.notes.dates import DATE_IN_NAME, day_in_text
from brain_graph.vault.notes.parsing import link_targets, note_name, plain, resolve_link

_STATUSES: dict[DecisionStatus, str] = {
    "reversed": r"super[sc]eded|replaced by|deprecated|obsolete|rejected|reversed|withdrawn"
    r"|abandoned|대체됨|폐기|번복|철회|기각|반려",
    "proposed": r"\A\W*(?:proposed|draft|pending|open|in review|under review|제안|초안|검토|보류)",
    "implemented": r"\A\W*(?:implemented|done|completed?|실행|시행|완료)",
}
_SUCCESSION = re.compile(
    r"(?i)(?:(?P<newer>super[sc]eded[ _-]by|replaced by)|super[sc]edes|replaces)"
    r"\W{0,4}?(?P<to>[\[\w].*)"
)
_NUMBER = re.compile(r"(?i)^\W*(?:adr[-_ ]?(\d+)|(\d+)(?=[-_.:]| -|$))\W*")
_FIRST_HEADING = re.compile(r"(?m)^# +(.+)")
_PART_TOKENS = 400
_FOLLOWED = ("title", "decision", "reasoning", "context", "alternatives_considered", "status")

_TAG = re.compile(r"(?i)(?<!\S)#(?:open-?)?(?:question|질문)(?![\w/-])")
_IN_A_SENTENCE = re.compile(r"(?i)\bopen question(?: is| remains)? ?[:—–-]+ *(\S.*)")
# In a day's notes, a line that asks what to do needs no mark.
_WHAT_TO_DO = re.compile(
    r"(?i)(?:should|shall|do) (?:we|i) [^.?!]+\?|[^.?!]+(?:[할될갈볼을]까요?|야 ?하나|야 ?하는가)\?"
)
_ANSWER = r"(?:→|->|=>|✅|\(?(?:a|answer(?:ed)?|resolved|settled|decided|답변?|해결됨?|결정)[:)])"
_ANSWERED = re.compile(rf"(?i)~~.*~~|.*[?？] *(?:{_ANSWER}|[—–-]? ?(?:yes|no)\b)|{_ANSWER}")


def listed_decisions(note: OwnNote, batch: Batch, meeting: Meeting | None) -> Iterator[Decision]:
    """Read the lines under "Decisions" in a meeting or a dated note, and any "Decision: …"."""
    is_log = role_of(note_name(note.path)) == "decisions"
    lines = [x for x in note.lines if x.role is None and (x.is_item or x.cells)] if is_log else []
    for line in (*lines, *note.under("decisions")):
        dated = DATE_IN_NAME.match(text := _words(line))
        day = (dated and day_in_text(dated[0])) or line.day or note.day
        counts = line.label or meeting or day or is_log or note.parsed.first("type") == "project"
        # A clipped article has its conclusions too.
        is_loose = "결론" in (line.label or line.heading) and not meeting
        text = mask_secrets(text[dated.end() :].lstrip(" :—–-") if dated else text)
        if not counts or is_loose or line.is_detail or text.endswith(("?", ":")) or not text:
            continue
        at = meeting.timestamp if meeting else batch.moment(note, day)
        decision = Decision(
            id=content_id("dec", text, day),
            timestamp=at,
            title=title_for(text),
            decision=text,
            reasoning=mask_secrets(" ".join(_words(c) for c in line.children if c.mark is None)),
            participants=meeting.participants if meeting else (),
            status=_status_of_line(line),
            meeting_id=meeting.id if meeting else None,
            vault_path=note.path,
            anchor=line.anchor or None,
            # A meeting that has a record of ours lists these in a summary itself.
            is_history=batch.is_history(at, day) or (meeting and not meeting.from_note) or None,
        )
        yield drafted(decision, (*_FOLLOWED, "participants", "meeting_id"), timestamp=day)


def decision_record(note: OwnNote, batch: Batch, deciders: tuple[str, ...]) -> Decision:
    """Read a note that is one decision, such as an architecture decision record."""
    heading = _FIRST_HEADING.search(note.parsed.body)
    is_title = heading and not note.parsed.first("title") and not role_of(heading[1])
    title = plain(heading[1]) if heading and is_title else note.title
    title = re.sub(r"(?i)^decision: *", "", _NUMBER.sub("", title)) or title
    opening = [line for line in note.lines if line.role is None][:3]
    text = note.parsed.first("decision") or _joined(note.under("decisions") or opening)
    status = "\n".join(_status_lines(note))
    day = note.day or note.created
    at = batch.moment(note, day)
    decision = Decision(
        id=content_id("dec", title, day),
        timestamp=at,
        title=title,
        decision=text or title,
        reasoning=_joined(note.under("reasons")),
        context=_joined(note.under("context")),
        alternatives_considered=tuple(
            _words(x) for x in note.under("options") if x.is_item and not x.is_detail
        ),
        participants=deciders,
        status=next((s for s, fits in _STATUSES.items() if re.search(fits, status)), "decided"),
        vault_path=note.path,
        is_history=batch.is_history(at, day) or None,
    )
    return drafted(decision, (*_FOLLOWED, "participants"), timestamp=day)


def successions(
    note: OwnNote, folder: RecordFolder[Decision]
) -> Iterator[tuple[Decision, Decision]]:
    """Yield the older and the newer of each pair that a decision record's status names."""
    stated = [f"{key} {v}" for key, values in note.parsed.properties.items() for v in values]
    lines = [*stated, *(line.text for line in note.lines if line.role in ("status", None))]
    for found in filter(None, map(_SUCCESSION.search, lines)):
        records = {d.vault_path or "": d for d in folder.log.all() if d.from_note and not d.anchor}
        own, other = records.get(note.path), records.get(_named(found["to"], note.path, [*records]))
        if own and other and own != other:
            yield (own, other) if found["newer"] else (other, own)


def _named(words: str, source: str, paths: Sequence[str]) -> str:
    """Find the note that a link, or a number such as ADR-7, stands for."""
    for target in link_targets(words)[:1]:
        return resolve_link(target, source, paths) or ""
    folder, number = source.rpartition("/")[0], _number(words)
    beside = (path for path in paths if path.rpartition("/")[0] == folder)
    return next((path for path in beside if number and _number(note_name(path)) == number), "")


def _number(name: str) -> int | None:
    found = _NUMBER.match(name)
    return int((found[1] or found[2])[:9]) if found else None


def _status_lines(note: OwnNote) -> Iterator[str]:
    yield from (plain(value).lower() for value in note.parsed.properties.get("status", ()))
    yield from (plain(line.text).lower() for line in note.under("status"))
    if note.parsed.first("superseded_by", "superseded-by", "superseded by"):
        yield "superseded"


def _status_of_line(line: Line) -> DecisionStatus:
    if line.mark == "-" or re.fullmatch("~~.*~~.*", line.text):
        return "reversed"
    return "proposed" if line.mark == " " else "decided"


def _words(line: Line) -> str:
    cells = [cell for cell in line.cells.values() if not cell.isdigit()]
    return plain(" — ".join(filter(None, cells)) if cells else line.text)


def _joined(lines: Sequence[Line]) -> str:
    return clip(mask_secrets(" ".join(map(_words, lines))), _PART_TOKENS)


def open_questions(note: OwnNote, batch: Batch) -> Iterator[Question]:
    """Read a note's questions, except those that are ticked, struck out or answered on the spot."""
    marked = note.under("open_questions") + (note.under("questions") if note.day else [])
    numbers = {line.number for line in marked if not line.is_detail}
    for line, following in zip(note.lines, [*note.lines[1:], None], strict=False):
        inside = _IN_A_SENTENCE.search(line.text)
        is_marked = line.number in numbers or line.mark == "?" or _TAG.search(line.text)
        is_asked = note.day and not line.is_detail and _WHAT_TO_DO.fullmatch(line.text)
        text = plain(_TAG.sub("", inside[1] if inside else line.text))
        if (is_marked or is_asked or inside) and text and not _is_settled(line, following):
            day = line.day or note.day
            at = batch.moment(note, day)
            question = Question(
                id=content_id("que", text),
                asked_at=at,
                question=mask_secrets(text),
                vault_path=note.path,
                anchor=line.anchor or None,
                is_history=batch.is_history(at, at.date()) or None,
            )
            yield drafted(question, ("question",))


def _is_settled(line: Line, following: Line | None) -> bool:
    is_next = following and following.number == line.number + 1 and not following.is_item
    replies = [*line.children, *([following] if following and is_next else [])]
    return (
        line.mark not in (None, " ", "?")
        or bool(_ANSWERED.match(line.text))
        or any(r.role in ("answer", "decisions") or re.match(_ANSWER, r.text) for r in replies)
    )
