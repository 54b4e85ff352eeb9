"""Tells a new thread where things were left: the latest work on files, and the last active day."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import takewhile, zip_longest

from brain_graph.context.caveats import is_passing_remark, stands_apart
from brain_graph.context.excerpts import is_short
from brain_graph.context.sections import Line, Section, Turn, keeping
from brain_graph.core import Core
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.facts.view import View
from brain_graph.language.headers import Boilerplate
from brain_graph.language.sentences import clip, one_line, prose_lines, sentences
from brain_graph.language.small_talk import is_small_talk
from brain_graph.language.topics import content_words, says_something
from brain_graph.vault.akashic.conversations import CONVERSATION_LOGGED
from brain_graph.vault.akashic.events import Event
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.akashic.tool_calls import changed_paths
from brain_graph.vault.speakers import attributed
from brain_graph.workflows.consolidation.consolidator import Consolidator
from brain_graph.workflows.consolidation.quotes import names_a_next_step, prose_of
from brain_graph.workflows.consolidation.summary import Line as SummaryLine

_REACH = timedelta(days=7)
_MOST_FILES = 12
_MOST_CHOICES = 3
_GOAL_TOKENS = 70
# "Yes, go ahead" has fewer words of substance than this.
_GOAL_WORDS = 2

_CHOICE = re.compile(
    r"\b(?:decid(?:ed|e to)|decisions?:|chose|opted|settled on|(?:went|go|going|stick(?:ing)?) with"
    r"|(?:let['’]s|we['’]ll|we will) (?:use|keep)|instead of|rather than"
    r"|switch(?:ed|ing)? (?:from|to)|because)"
    r"|기로 ?[했하함]|결정[했함:]|대신|때문에",
    re.IGNORECASE,
)
_LEFT = re.compile(
    r"\b(?:remain(?:ing|s)|to-?dos?|next steps?|next up|left to|still (?:to|needs?|ha(?:s|ve) to)"
    r"|what['’]s left|not (?:yet|done)|haven['’]t|outstanding|unfinished|tomorrow)\b"
    r"|^\W*(?:next|left)\W*:|남[은았아]|할 일|다음 (?:단계|작업)|아직|내일",
    re.IGNORECASE,
)
_CHOICES_HEADING = re.compile(r"\b(?:decisions?|choices)\b|결정", re.IGNORECASE)
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s+(?:\[ \]\s*)?")

_QUOTING = ("highlight", "question", "next")


def last_work(core: Core) -> Section | None:
    """Tell of the latest work on files, if a tool has changed one in the last week."""
    events = core.events.between(core.clock.now() - _REACH, None)
    last = next(filter(changed_paths, reversed(events)), None)
    if last is None or last.session_id is None:
        return None
    own = [event for event in events if event.session_id == last.session_id]
    day = core.clock.day_of(last.timestamp)
    changes = [e for e in own if changed_paths(e) and core.clock.day_of(e.timestamp) == day]
    # Several events can share a time, so messages are placed by the log's order.
    first, final = own.index(changes[0]), own.index(last)
    before = _said(core, own[:first])
    since = core.clock.start_of(day)
    lines = [
        *_goal(before, since),
        *_what_is_left(_said(core, own[final:], until=core.clock.end_of(day))),
        _files(changes),
        *_choices([m for m in _said(core, own, core.clock.end_of(day)) if m.at >= since]),
    ]
    return Section(f"Last work on files, {day}", lines, weight=4, needed=len(lines))


def _said(core: Core, events: Sequence[Event], until: datetime | None = None) -> list[Message]:
    return [
        message
        for event in events
        if event.type == CONVERSATION_LOGGED and (until is None or event.timestamp <= until)
        for message in core.conversations.of_event(event)
        if message.role in ("user", "assistant")
    ]


def _goal(before: Sequence[Message], since: datetime) -> Iterator[Line]:
    """The day's first request and the last before the work began, which are often the same."""
    asked = [
        m
        for m in before
        if m.role == "user" and len(content_words(m.content[:2000])) >= _GOAL_WORDS
    ]
    asked = [m for m in asked if not is_small_talk(m.content)]
    that_day = [message for message in asked if message.at >= since]
    for message in {m.id: m for m in (*that_day[:1], *asked[-1:])}.values():
        text = " ".join(s for s in prose_of(message.content) if not is_small_talk(s))
        yield _line("Goal", clip(text, _GOAL_TOKENS), message)


def _files(changes: Sequence[Event]) -> Line:
    paths = list(dict.fromkeys(path for event in changes for path in changed_paths(event)))
    more = f" and {len(paths) - _MOST_FILES} more" if len(paths) > _MOST_FILES else ""
    listed = ", ".join(paths[-_MOST_FILES:])
    return Line(f"Files changed: {listed}{more}", tuple(event.id for event in changes))


def _what_is_left(after: Sequence[Message]) -> Iterator[Line]:
    """From the latest report and the user's latest word. One before the last change is stale."""
    for role in ("assistant", "user"):
        said = (m for m in reversed(after) if m.role == role)
        found = ((m, list(_marked(m.content, _LEFT, _LEFT))) for m in said)
        for message, parts in [(m, parts) for m, parts in found if parts][:1]:
            yield _line("Left to do", " ".join(parts), message)


def _choices(messages: Sequence[Message]) -> list[Line]:
    found = {
        text: _line("Decided", text, message)
        for message in messages
        for text in _marked(message.content, _CHOICE, _CHOICES_HEADING)
    }
    return list(found.values())[-_MOST_CHOICES:]


def _marked(text: str, marker: re.Pattern[str], heading: re.Pattern[str]) -> Iterator[str]:
    """The statements that have the marker, and the lists that stand under such a heading."""
    lines = [line for line in re.sub(r"(?s)```.*?```", "", text).splitlines() if line.strip()]
    place = 0
    while place < len(lines):
        line, place = lines[place], place + 1
        is_heading = line.rstrip(" *_").endswith(":") or line.lstrip().startswith(("#", "**"))
        listed = list(takewhile(_LIST_ITEM.match, lines[place:]))
        if is_heading and listed and heading.search(line):
            place += len(listed)
            yield "; ".join(_LIST_ITEM.sub("", item, count=1).rstrip(".") for item in listed) + "."
        else:
            statements = (s for s in prose_of(line) if not s.endswith("?") and not is_small_talk(s))
            yield from filter(marker.search, statements)


def _line(label: str, text: str, message: Message) -> Line:
    text = attributed([message.named_speaker], text)
    return Line(f"[{message.id}] {label}: {one_line(text)}", (message.id,), message.thread_id)


def where_things_were_left(
    core: Core, consolidator: Consolidator, profile: Profile, turn: Turn
) -> list[Section]:
    """The latest work on files, then what else the last active day held."""
    day = _last_active_day(
        core,
        consolidator,
        partial(_as_shown, core, profile.view(), core.conversations.boilerplate()),
    )
    if not (work := last_work(core)):
        return day

    def is_untold(line: Line) -> bool:
        same = (told for told in work.lines if told.thread_id in (None, line.thread_id))
        return all(set(told.sources).isdisjoint(line.sources) for told in same)

    return [work, *keeping(day, is_untold)]


def _as_shown(
    core: Core, view: View, boilerplate: Boilerplate, line: SummaryLine
) -> SummaryLine | None:
    """A summary made without a model may quote code, a goodbye, or what was later corrected.

    Those are left out. A short message is given whole, and the cuts in a longer one are marked.
    """
    event = core.events.get(line.sources[-1]) if line.section in _QUOTING else None
    messages = core.conversations.of_event(event) if event else []
    if not (said := next((m for m in messages if m.id == line.sources[0]), None)):
        return line
    if view.ended(line.text, said.id, said.thread_id):
        return None
    quoted = line.text.rstrip("…").removeprefix(f"{said.named_speaker}: ")
    if quoted not in one_line(said.content):
        return line
    is_prose = quoted in one_line(" ".join(prose_lines(said.content)))
    is_chat = said.role == "assistant" and line.section != "next"
    if is_chat or not is_prose or not says_something(quoted):
        return None
    is_fact = any(entry.fact.rests_on(said.id, said.thread_id) for entry in view.entries)
    # With nothing marked as unfinished, "next" is only the last thing said.
    is_guess = line.section == "next" and not names_a_next_step(quoted)
    is_aside = stands_apart if is_guess else is_passing_remark
    if (is_guess or not is_fact) and is_aside(said, core.conversations.thread(said.thread_id)):
        return None
    text = boilerplate.strip(said.content, "…") if said.role == "user" else said.content
    if quoted not in (whole := one_line(text)):
        # It quotes a gateway's header, perhaps with the words after it.
        quoted = next((part for part in sentences(whole.strip("… ")) if part in quoted), "")
        if not quoted:
            return None
    if not is_short(text) or view.ended(whole, said.id, said.thread_id):
        before, _, after = whole.partition(quoted)
        whole = "… " * any(map(str.isalnum, before)) + quoted + " …" * any(map(str.isalnum, after))
    return line.model_copy(update={"text": attributed([said.named_speaker], whole)})


def _last_active_day(
    core: Core, consolidator: Consolidator, as_shown: Callable[[SummaryLine], SummaryLine | None]
) -> list[Section]:
    if not (day := consolidator.last_day()):
        return []
    day = day.model_copy(update={"lines": list(filter(None, map(as_shown, day.lines)))})
    cited = partial(_cited, core)
    carry_on = [
        *(cited("Continue", line) for line in day.section("next")[::-1]),
        *(cited("Task", line) for line in day.section("task")[::-1]),
    ]
    questions = [cited("Open question", line) for line in day.section("question")[::-1]]
    told = {line.text for line in day.lines if line.section in ("next", "question")}
    highlights = [cited("", line) for line in day.section("highlight") if line.text not in told]
    changed = day.section("file")[:-6:-1]
    paths, sources = [f.text for f in changed], tuple(s for f in changed for s in f.sources)
    files = [Line(f"Files: {', '.join(paths)}", sources)] if changed else []
    meetings = [cited("Meeting", line) for line in day.section("meeting")[::-1]]
    # Ends are cut, so the first of each kind comes before the second of any.
    kinds = zip_longest(carry_on, questions, [*highlights[:1], *files, *highlights[1:]], meetings)
    lines = list(dict.fromkeys(line for row in kinds for line in row if line))
    return [Section(f"Last active day, {day.period}", lines)]


def _cited(core: Core, label: str, line: SummaryLine) -> Line:
    events = filter(None, map(core.events.get, line.sources))
    threads = {event.session_id for event in events if event.type == CONVERSATION_LOGGED}
    # Of several threads, the events are enough: each loses the message that is forgotten.
    thread_id = "" if len(threads) > 1 else next(iter(threads), None)
    parts = filter(None, (label, line.text, line.detail))
    return Line(f"[{line.sources[0]}] {': '.join(parts)}", line.sources, thread_id)
