"""Puts a summary together. Records are listed as they stand; only the prose is the model's."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from brain_graph.language.languages import Language, language_of, say
from brain_graph.language.topics import content_words, top_topics
from brain_graph.vault import layout
from brain_graph.workflows.consolidation import audit
from brain_graph.workflows.consolidation.activity import (
    DECISION_TOKENS,
    LINE_TOKENS,
    OWN_WORDS,
    Activity,
    Item,
    Kind,
    brief,
    items_in,
)
from brain_graph.workflows.consolidation.narration import Narrator
from brain_graph.workflows.consolidation.quotes import (
    LIMITS,
    most_telling,
    prose_of,
    written_in_notes,
)
from brain_graph.workflows.consolidation.summary import Line, Period, PeriodType, Section, Summary

_MIN_TOPICS, _MAX_TOPICS = 3, 8
_MAX_LISTED = 30
_WORKING_ITEMS = 80
_PROSE_SECTIONS = ("highlight", "question", "next", "decision", "meeting", "task")
_SAMPLE_CHARS = 2000


def compose(
    period: Period,
    days: Sequence[Activity],
    dailies: Sequence[Summary],
    narrator: Narrator,
    language: Language | None,
) -> Summary:
    """Summarise a day from its items, or a week or month from `dailies`, its days' summaries."""
    items = items_in(days)
    topics = _topics_of(items)
    if period.type == "daily":
        prose = narrator.tell_items("consolidation-day", items, topics)
    else:
        told = [line for daily in dailies for line in daily.lines]
        narrator.skip_model_if_idle(items)
        prose = narrator.tell_lines([x for x in told if x.section in _PROSE_SECTIONS], topics)
    lines = _listed(items, topics, prose) + _with_open_questions(prose, days)
    return _assemble(period.key, period.type, days, lines, topics, narrator, language)


def compose_working(
    thread_id: str, days: Sequence[Activity], narrator: Narrator, language: Language | None
) -> Summary:
    """Make a thread's working memory. Its prose is about the latest items alone."""
    items = items_in(days)
    # What the user writes in their notes meanwhile is no part of the conversation.
    latest = [replace(i, detail="") if i.role == OWN_WORDS else i for i in items[-_WORKING_ITEMS:]]
    topics = _topics_of(latest)
    lines = [
        *(item.quote("context", item.text) for item in _of_kind(items, "context")[-1:]),
        *(item.quote("note", item.text) for item in _of_kind(items, "note")[-_MAX_LISTED:]),
        *_listed(items, topics),
        *narrator.tell_items("consolidation-working", latest, topics),
    ]
    return _assemble(thread_id, None, days, lines, topics, narrator, language)


def _with_open_questions(prose: list[Line], days: Sequence[Activity]) -> list[Line]:
    """List a question that was marked as open while it is, and not once it is settled."""
    last = next((day for day in reversed(days) if day.items), None)
    carried = [item.quote("question", item.text) for item in (last.questions if last else ())]
    marked = [question for day in days for question in day.questions]
    kept = [
        line
        for line in prose
        if line.section != "question"
        or not any(q.text in line.text or (q.sources[0] in line.sources and q.path) for q in marked)
    ]
    return kept + carried[-LIMITS["question"] :]


def _assemble(
    key: str,
    period_type: PeriodType | None,
    days: Sequence[Activity],
    lines: list[Line],
    topics: list[str],
    narrator: Narrator,
    language: Language | None,
) -> Summary:
    items = items_in(days)
    language = language or _language_of_items(items)
    cited = {source for line in lines for source in line.sources}
    active = [Period.around(day.day) for day in days if day.items and period_type]
    is_rollup = period_type in ("weekly", "monthly")
    return Summary(
        period=key,
        language=language,
        overview=_overview(items, lines, topics, language),
        topics=topics,
        lines=lines,
        metrics={
            "days_active": sum(bool(day.items) for day in days),
            "total_events": sum(len(day.events) for day in days),
            "total_decisions": len(_of_kind(items, "decision")),
            "total_meetings": len(_of_kind(items, "meeting")),
            "total_messages": len(_of_kind(items, "message")),
            "total_files_changed": len({item.text for item in _of_kind(items, "file")}),
        },
        source_daily_paths=[day.json_path.removeprefix(f"{layout.BRAIN}/") for day in active],
        source_event_ids=[event.id for day in days for event in day.events],
        information_loss_notes=[
            *audit.loss_notes(days, cited, language, is_rollup=is_rollup),
            *audit.dropped_lines(narrator.dropped, language),
        ],
        confidence=audit.confidence(days, cited),
        usage=narrator.usage,
        fingerprint=audit.fingerprint_of(days),
        awaits_model=narrator.went_unanswered,
    )


def _language_of_items(items: Sequence[Item]) -> Language:
    """Choose the language by one vote for each item, so that a paste cannot outvote the user."""
    own = _users_own(items)
    voters = [item for item in own if item.kind != "file" or item.role] or own
    votes = [language_of(_subject(item)[:_SAMPLE_CHARS]) for item in voters]
    return "ko" if votes and 2 * votes.count("ko") >= len(votes) else "en"


def _topics_of(items: Sequence[Item]) -> list[str]:
    names = {name for item in items for name in item.people}
    # A note that was saved fifty times is one mention.
    texts = dict.fromkeys(_subject(item)[:_SAMPLE_CHARS] for item in _users_own(items))
    ranked = top_topics(texts, _MAX_TOPICS, ignore=names)
    uses = Counter(word.key for text in texts for word in content_words(text))
    recurring = [t for t in ranked if any(uses[word.key] > 1 for word in content_words(t))]
    return list(dict.fromkeys(recurring + ranked))[: max(len(recurring), _MIN_TOPICS)]


def _listed(items: Sequence[Item], topics: Sequence[str], prose: Sequence[Line] = ()) -> list[Line]:
    """List every decision, and the latest meetings, commitments, tasks and files."""
    decisions = [
        _line("decision", [item], brief(item.detail), DECISION_TOKENS)
        for item in _of_kind(items, "decision")
    ]
    meetings = [
        _line("meeting", [item], _best_two(_sentences_in(item), topics))
        for item in _of_kind(items, "meeting")[-_MAX_LISTED:]
    ]
    return [
        *decisions,
        *meetings,
        *_changes("commitment", _of_kind(items, "commitment")),
        *_changes("task", _of_kind(items, "task")),
        *_files(items, topics, prose),
    ]


def _files(items: Sequence[Item], topics: Sequence[str], prose: Sequence[Line]) -> list[Line]:
    """List changed files. A note is told by its best new sentences that stand nowhere else."""
    told = {line.text for line in prose}
    unsaid: dict[str, list[Line]] = {}
    for text, item, mark in written_in_notes(items):
        if mark is None and (line := item.quote("file", text)).text not in told:
            unsaid.setdefault(item.text, []).append(line)
    gists = {path: _best_two(lines, topics) for path, lines in unsaid.items()}
    files = _of_kind(items, "file")
    quoted = (replace(i, detail=gists.get(i.text, "")) if i.role == OWN_WORDS else i for i in files)
    return _changes("file", quoted)


def _changes(section: Section, items: Iterable[Item]) -> list[Line]:
    """One line for each thing, with its last few changes."""
    by_thing: dict[tuple[str, ...], list[Item]] = {}
    for item in items:
        thing = (item.text, *item.people)
        by_thing[thing] = [*by_thing.pop(thing, ()), item]
    lines = []
    for changes in list(by_thing.values())[-_MAX_LISTED:]:
        shown = list(dict.fromkeys(item.detail for item in reversed(changes)))[:3]
        detail = "; ".join(brief(text, 60).removesuffix(".") for text in reversed(shown) if text)
        lines.append(_line(section, [item for item in changes if item.detail in shown], detail))
    return lines


def _line(section: Section, items: Sequence[Item], detail: str, tokens: int = LINE_TOKENS) -> Line:
    last = items[-1]
    return Line(
        section=section,
        text=brief(last.text, tokens),
        title=brief(last.title, 40),
        detail=detail,
        sources=tuple(dict.fromkeys(source for item in items for source in item.sources)),
        day=last.at.date(),
        path=last.path,
        people=last.people,
    )


def _sentences_in(meeting: Item) -> list[Line]:
    return [meeting.quote("meeting", text) for text in prose_of(meeting.detail)]


def _best_two(lines: Sequence[Line], topics: Sequence[str]) -> str:
    """Join the two most telling lines, with a semicolon where no full stop parts them."""
    texts = [line.text for line in most_telling(lines, topics, 2)]
    return (" " if texts and texts[0].endswith((".", "!", "?")) else "; ").join(texts)


def _overview(
    items: Sequence[Item], lines: Sequence[Line], topics: Sequence[str], language: Language
) -> str:
    overview = f"{audit.counted(items, language)}."
    if any(line.section == "highlight" for line in lines) or not lines:
        return overview
    # With nothing said to quote, the records themselves tell the story.
    leading = [line for line in lines if line.section == lines[0].section]
    named = "; ".join(line.headline.rstrip(".") for line in most_telling(leading, topics, 3))
    return f"{overview} {say(language, 'Chiefly', '주요 내용')}: {named}."


def _users_own(items: Sequence[Item]) -> Sequence[Item]:
    """What the user said and did; failing that, whatever there is."""
    return [i for i in items if i.role not in ("assistant", "tool") and i.kind != "other"] or items


def _subject(item: Item) -> str:
    """The text of an item without our own labels, and a file's name without its folders."""
    if item.role == OWN_WORDS and item.detail:
        return item.detail
    if item.kind == "file":
        return PurePosixPath(item.text).stem.replace("_", " ")
    return item.text if item.kind == "commitment" else f"{item.title}\n{item.text}\n{item.detail}"


def _of_kind(items: Iterable[Item], kind: Kind) -> list[Item]:
    return [item for item in items if item.kind == kind]
