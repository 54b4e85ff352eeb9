"""Reads and patches a task line of the user's own: its words, dates, priority and owner."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from brain_graph.errors import RefusedError
from brain_graph.kinds.commitments.lines import MARKS
from brain_graph.kinds.linked.models import Commitment
from brain_graph.kinds.people.names import names_in
from brain_graph.language.dates.mentions import Mention, find_dates
from brain_graph.language.dates.parse import parse_written_date
from brain_graph.language.sentences import one_line
from brain_graph.vault.notes.edits import checkboxes, set_checkbox
from brain_graph.vault.notes.parsing import plain, without_code, without_links

_EMOJI = {
    "due": "📅📆🗓⏰",
    "scheduled": "⏳⌛",
    "start": "🛫",
    "created": "➕",
    "completion": "✅",
    "cancelled": "❌",
}
_FIELD_OF = {emoji: name for name, emojis in _EMOJI.items() for emoji in emojis}
_PRIORITIES = {"🔺": 2, "⏫": 1, "🔼": 0, "🔽": -1, "⏬": -2}
_PRIORITY_WORDS = {"highest": 2, "high": 1, "low": -1, "lowest": -2}
_SAME_FIELD = {
    **dict.fromkeys(("deadline", "due date", "due_date", "기한", "마감", "마감일"), "due"),
    **dict.fromkeys(("assignee", "assigned", "assigned to", "who", "담당", "담당자"), "owner"),
}
_NAMES = "|".join(("due", "owner", *_SAME_FIELD))
_VALUE = r"(?:[^()\[\]]|\[\[[^\[\]]*+\]\]|\([^()]*+\))*+"
_DAY = r"(?:\[\[)?\d{4}[-./]\d\d?[-./]\d\d?(?:\]\])?(?:[T ]\d\d?:\d\d)?"
# The Tasks plugin's, Dataview's and their plain forms, then Kanban's and Reminder's.
_FIELD = re.compile(
    rf"(?P<emoji>[{''.join(_FIELD_OF)}])\ufe0f? ?(?P<day>{_DAY})"
    r"|🔁\ufe0f?(?P<repeat>[a-zA-Z0-9, !]*)|[🏁🆔⛔]\ufe0f? ?[\w,-]+(?a:\b)"
    rf"|(?P<priority>[{''.join(_PRIORITIES)}])\ufe0f?"
    rf"|[(\[] ?(?:(?P<key>[\w -]{{1,30}})::|(?P<plain>{_NAMES}) ?:) ?(?P<value>{_VALUE})[)\]]"
    rf"|\b(?P<bare>\w{{1,30}}):: ?(?P<rest>{_DAY}|\[\[[^\[\]]+\]\]|\S+)"
    rf"|\(?@(?:due\(|\{{)?(?P<at>{_DAY})[)}}]?(?: ?@@\{{[^}}]*\}})?",
    re.IGNORECASE,
)
# As in "(담당: 지은, 기한: 3/6)".
_NEXT_FIELD = re.compile(rf"(?i) ?[,/|] ?(?=(?:{_NAMES}) ?:[^()]*\))")
_LINKED_DAY = re.compile(r"\[\[(?:[^\[\]|]*/)?(\d{4}-\d\d-\d\d)(?:\|[^\[\]]*)?\]\]")
_LINK = re.compile(r"\[\[[^\[\]]*\]\]|\]\([^()]*\)|https?://\S+|#[^\s#]+")
_CUE_BEFORE = re.compile(
    r"(?:\b(?:due(?: date)?(?: by| on)?|by|before|until|till|deadline|no later than)\b ?:? ?"
    r"(?:(?:eod|cob|noon|\d\d?(?::\d\d)? ?[ap]m) (?:on )?)?(?:the |this coming )?"
    r"|(?:기한|마감일?)[은는]? ?:? ?|(?<![\d일])~ ?|[📅📆🗓⏰]\ufe0f? ?)\Z",
    re.IGNORECASE,
)
_TIME = (
    r"(?: ?(?:at )?(?:\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d|noon|morning|evening|eod|cob)\b"
    r"| ?(?:오전|오후|아침|점심|저녁|밤|퇴근)| ?\d\d?시(?: ?\d\d?분| ?반)?){0,2}"
)
_CUE_AFTER = re.compile(
    _TIME + r"(?P<cue> ?(?:(?:전 ?)?까지[는도]?|마감|전에|(?:중|내|안)(?:으?로|에)|[중내](?!\S)))?",
    re.IGNORECASE,
)
# "Monday's notes", "the figures from Monday" and "월요일의 회의록" name no deadline.
_ABOUT_BEFORE = re.compile(r"(?i)\b(?:from|of|since|about|re|after|to|the|last|in)\W+\Z")
_LIKE_BY = re.compile(r"(?i)\b(?:before|than|till)(?= )|\b(?:eod|cob)(?= (?:mon|tue|wed|thu|fri))")
_ON = re.compile(r"(?i)\b(?:on|for) (?:the )?\Z")
_NUMBERS = re.compile(r"(?<![\w./-])\d\d?[./]\d\d?(?:[./]\d{2,4})?(?![\d/]|\.\d| ?%| of\b)")
_EDGES = " \t,;:.—–-→|/()[]"
_NAME = r"\[\[[^\[\]]+\]\]|[^\W\d][\w.'’-]*(?: [^\W\d][\w.'’-]*){0,2}?"
_SEVERAL = rf"@?(?:{_NAME})(?:(?:, ?| ?[&/] ?| and )@?(?:{_NAME})){{0,4}}"
_OWNER_FIRST = tuple(
    re.compile(pattern)
    for pattern in (
        rf"[*(\[]{{0,2}}?(?P<who>{_SEVERAL})(?:\*\*:?|:\*\*| ?[:)\]]| [—–-]|(?= (?:to|will) )) ?"
        r"(?:(?:to|will) )?(?P<task>.+)",
        r"@(?P<who>\[\[[^\[\]]+\]\]|\S+ [A-Z]\S+) (?P<task>.+)",
        r"@(?P<who>\[\[[^\[\]]+\]\]|\S+) (?P<task>.+)",
        r"(?P<who>\[\[[^\[\]]+\]\]님?|[가-힣]{1,4}?(?: \S+?님)?)(?:[이가]|께서) (?P<task>.+)",
    )
)
_OWNER_LAST = re.compile(
    rf"(?P<task>.+?) ?(?: [—–→-] ?|\(|(?<!\bto)(?<!\bwith)(?<!\bfor)(?<!\bfrom) (?=@))"
    rf"(?P<who>{_SEVERAL})\)?"
)
_DONE_ON = re.compile(r" ?(?:✅ ?\d{4}-\d\d-\d\d|\[completion:: ?\d{4}-\d\d-\d\d\])")
_BOARD_DATE = re.compile(r"(?<![@\s])\{[^{}]*\d\}|(?<!@)@(?:\{|\[\[)(?!\d{4}-\d\d-\d\d)[^{}\]]*\d")
_ANY_DAY = date(2001, 2, 5)
_MOST_OF_A_YEAR = timedelta(days=270)


@dataclass(frozen=True)
class TaskText:
    """A task as read. `due_words` are its date as written; `due` is None if they name no day."""

    description: str
    due: date | None
    due_words: str
    has_date: bool
    created: date | None
    completed: date | None
    priority: int | None
    recurrence: str | None
    owner: str


def read_task(text: str, written_on: date | None) -> TaskText:
    """Read the words after a checkbox. "Friday" counts from `written_on`, or stays a word."""
    fields, rest = _fields(text)
    created = _written(fields.get("created"))
    written_on = created or written_on
    if words := fields.get("due"):
        due = _written(words) or _in_words(_as_deadline(words, text), written_on)[0]
    else:
        due, words, rest = _in_words(_LINKED_DAY.sub(r"\1", rest), written_on)
    if not due and (scheduled := _written(fields.get("scheduled"))):
        due, words = scheduled, fields["scheduled"]
    priority = fields.get("priority", "").lower()
    return TaskText(
        description=_tidy(rest),
        due=due,
        due_words=words,
        has_date=bool(words or "start" in fields or "repeat" in fields),
        created=created,
        completed=_written(fields.get("completion")),
        priority=_PRIORITIES.get(priority) or _PRIORITY_WORDS.get(priority),
        recurrence=fields.get("repeat"),
        owner=fields.get("owner", ""),
    )


def split_owner(description: str, is_person: Callable[[str], bool]) -> tuple[str, str]:
    """Split a task such as "Ana to send the deck" or "보고서 (민수)" into who and what."""
    for pattern in (*_OWNER_FIRST, _OWNER_LAST):
        match = pattern.fullmatch(description) if len(description) < 300 else None
        # In "Call @Ana", she is who is called.
        is_object = match and pattern is _OWNER_LAST and " " not in match["task"].strip()
        is_object = is_object and match and match["who"][0] == "@" and match["task"].isascii()
        if match and not is_object and all(map(is_person, names_in(match["who"]))):
            return match["who"], _tidy(match["task"])
    return "", description


def patch_own_line(text: str, before: Commitment, after: Commitment, today: date) -> str:
    """Change the box and the due date. RefusedError says why the line must stay as it is."""
    words = set(re.findall(r"\w+", before.description))
    box = next((box for box in checkboxes(text) if box.line + 1 == before.line), None)
    if box is None or not words <= set(re.findall(r"\w+", plain(box.text))):
        raise RefusedError("its checkbox is not where it was")
    if before.recurrence and before.is_open and not after.is_open:
        raise RefusedError("only a tick in Obsidian adds the next occurrence")
    label, mark = box.text, None
    if after.due_date != before.due_date:
        if _BOARD_DATE.search(label):
            raise RefusedError("its date is in the board's own format")
        label = _with_due(label, read_task(label, today), after.due_date)
    if after.status != before.status:
        label, mark = _DONE_ON.sub("", label), MARKS[after.status]
        if after.status == "done" and re.search("[📅⏳🛫]", label):
            label += f" ✅ {today}"
        elif after.status == "done" and "[due::" in label:
            label += f" [completion:: {today}]"
    return set_checkbox(text, box, mark=mark, label=label)


def _with_due(label: str, task: TaskText, due: str | None) -> str:
    """Give the words after a checkbox another due date, in the notation that they have."""
    if not task.due_words:
        return f"{label} 📅 {due}" if due else label
    if due:
        # The last, since a scheduled or start date may be the same day.
        places = list(re.finditer(re.escape(task.due_words), label))
        place = next((m for m in places if _CUE_BEFORE.search(label, 0, m.start())), places[-1])
        return label[: place.start()] + due + label[place.end() :]
    fields = (m[0] for m in _FIELD.finditer(label) if task.due_words in m[0])
    return one_line(label.replace(next(fields, task.due_words), "", 1))


def _as_deadline(words: str, task: str) -> str:
    return f"by {without_links(words)}" + (
        "까지" if _is_korean(task) and words[-1].isdigit() else ""
    )


def _fields(text: str) -> tuple[dict[str, str], str]:
    """Return the fields by name, and the text without them. Code in backticks holds none."""
    fields: dict[str, str] = {}
    kept, position = [], 0
    text = _NEXT_FIELD.sub(") (", text)
    for match in _FIELD.finditer(without_code(text)):
        key = (match["key"] or match["plain"] or match["bare"] or "").strip().lower()
        found = {
            _FIELD_OF.get(match["emoji"], ""): match["day"],
            "repeat": match["repeat"],
            "priority": match["priority"],
            "due": match["at"] or (match["day"] if _FIELD_OF.get(match["emoji"]) == "due" else ""),
        } | {_SAME_FIELD.get(key, key): match["value"] or match["rest"]}
        fields |= {name: value.strip() for name, value in found.items() if name and value}
        kept.append(text[position : match.start()])
        position = match.end()
    return fields, " ".join([*kept, text[position:]])


def _in_words(text: str, written_on: date | None) -> tuple[date | None, str, str]:
    """Return a sentence's deadline, the words that name it, and the rest of the sentence."""
    prose = _LINK.sub(
        lambda link: ("#" if link[0][0] == "#" else "_") * len(link[0]), without_code(text)
    )
    deadlines = _deadlines(prose, written_on or _ANY_DAY)
    # Of "by EOD Wednesday", the second part names the day.
    for is_cued, mention, start, end in sorted(deadlines, key=lambda d: (not d[0], d[2], -d[3])):
        words = text[mention.start : mention.end]
        due = mention.last if written_on else _written(words)
        if due or is_cued:
            return due, words, f"{text[:start]} {text[end:]}"
    # Such as "by 3/5", which is March to some and May to others.
    for numbers in _NUMBERS.finditer(prose):
        before = _CUE_BEFORE.search(prose, 0, numbers.start())
        after = _CUE_AFTER.match(prose, numbers.end())
        is_korean = _is_korean(prose)
        is_placed = before or (is_korean and not numbers.start())
        if after and (after["cue"] or (is_placed and ("/" in numbers[0] or numbers[0][5:]))):
            dated = (
                _mentions(f"{numbers[0].replace('.', '/')}까지", written_on) if is_korean else []
            )
            rest = f"{text[: (before or numbers).start()]} {text[after.end() :]}"
            return dated[0].last if dated else None, numbers[0], rest
    return None, "", text


def _deadlines(prose: str, written_on: date) -> Iterator[tuple[bool, Mention, int, int]]:
    """Yield each possible deadline: whether a word like "by" marks it, the date, its extent."""
    # The reader of dates trusts "the 10th" and "Fri" only after certain words.
    plainer = _LIKE_BY.sub(lambda word: "by".rjust(len(word[0])), prose)
    for mention in _mentions(plainer, written_on):
        before = _CUE_BEFORE.search(prose, 0, mention.start)
        after = _CUE_AFTER.match(prose, mention.end)
        end = after.end() if after else mention.end
        if before or (after and after["cue"]):
            yield True, mention, before.start() if before else mention.start, end
            continue
        on = _ON.search(prose, 0, mention.start)
        is_first = not prose[: mention.start].strip(_EDGES) and not re.match("['’의]", prose[end:])
        is_last = not re.sub(r"[#@]\S+", "", prose[end:]).strip(_EDGES + "!")
        is_adverb = re.match(r"에?(?= +[가-힣A-Za-z])", prose[end:]) if _is_korean(prose) else None
        is_placed = is_first or is_last or is_adverb or (on and on[0].lower().startswith("on"))
        is_near = (mention.last - mention.first).days < 7 and mention.last >= written_on
        if is_placed and is_near and not _ABOUT_BEFORE.search(prose, 0, mention.start):
            # "Book a table for Friday" needs its last words.
            start = on.start() if on else mention.start
            end += len(is_adverb[0]) if is_adverb else 0
            yield False, mention, end if prose[start:].lower().startswith("for ") else start, end


def _mentions(prose: str, written_on: date | None) -> list[Mention]:
    """Find the dates in a task. One with no year that has just passed is late, not a year away."""
    if written_on is None:
        return []
    coming = find_dates(prose, written_on, prefer="future")
    if all(mention.last - written_on < _MOST_OF_A_YEAR for mention in coming):
        return coming
    past = {m.start: m for m in find_dates(prose, written_on, prefer="past")}
    return [
        past[m.start] if m.start in past and past[m.start].last.year < m.last.year else m
        for m in coming
    ]


def _is_korean(text: str) -> bool:
    return bool(re.search("[가-힣]", text))


def _written(words: str | None) -> date | None:
    return parse_written_date(without_links(words).strip()) if words else None


def _tidy(text: str) -> str:
    text = re.sub(r"\(\s*[,;]?\s*\)|\[\s*\](?!\])", "", text)
    text = re.sub(r"\([ ,/]*+([^()]*?)[ ,/]*\)", r"(\1)", one_line(text))
    return text.strip(" ,;:—–-→|").replace(" .", ".").replace(" ,", ",")
