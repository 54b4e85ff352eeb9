"""Renders a summary as a note, and reads from such a note the text that a search sees."""

import re

from brain_graph.language.blocks import escape_tags, inert
from brain_graph.language.languages import Language, say
from brain_graph.vault import layout
from brain_graph.vault.notes.parsing import parse_note, wikilink, without_links
from brain_graph.workflows.consolidation.summary import Line, Period, Section, Summary

_TITLES = {
    "daily": ("Daily Summary", "일간 요약"),
    "weekly": ("Weekly Summary", "주간 요약"),
    "monthly": ("Monthly Summary", "월간 요약"),
}
_HEADINGS: dict[Section, tuple[str, str]] = {
    "decision": ("Key Decisions", "주요 결정"),
    "question": ("Open Questions", "미해결 질문"),
    "meeting": ("Meetings", "회의"),
    "commitment": ("Commitments", "약속"),
    "task": ("Tasks", "작업"),
    "file": ("Files Changed", "변경된 파일"),
    "next": ("Continuation Notes", "이어서 할 일"),
}
_WORKING_HEADINGS: dict[Section, tuple[str, str]] = {
    "context": ("Context", "맥락"),
    "highlight": ("So Far", "지금까지"),
    **_HEADINGS,
    "file": ("Active Files", "작업 중인 파일"),
    "note": ("Scratch", "메모"),
}
_SUMMARY, _TOPICS = ("Summary", "요약"), ("Topics", "주제")
_TRAIL = ("Audit Trail", "감사 추적")
_SOURCES_SHOWN = 3

_MARKUP = re.compile(r"[\[\]]|^[#>]|^`(?=``)|^~(?=~~)")
_ESCAPE = re.compile(r"\\([\[\]%#>`~$=])")
_FOOTNOTE = re.compile(r" \^\[[^\]\n]*\]$", re.MULTILINE)
_TRAIL_SECTION = re.compile(rf"^## (?:{'|'.join(_TRAIL)}|Metrics)$.*?(?=^## |\Z)", re.M | re.S)
# What opencode-plugin-brain writes when it has nothing to say.
_PLUGIN_FILLER = re.compile(
    r"No (?:activity recorded(?: yet)?|decisions(?: recorded)?|files changed"
    r"|(?:topics|themes)(?: identified)?|open questions|continuation notes)\."
    r"|(?:Week|Month) \d{4}-W?\d\d: \d+ (?:days|weeks) of activity\..*"
)
_CARRIED_OVER = re.compile(r"^## Continuation Notes\n.*", re.MULTILINE)


def render(summary: Summary, period: Period) -> str:
    """Write the note of a day, a week or a month."""
    is_rollup = period.type != "daily"
    highlights = [_bullet(line, is_rollup) for line in summary.section("highlight")]
    sections = {_SUMMARY: [plain(summary.overview), "", *highlights]}
    for name, heading in _HEADINGS.items():
        lines = summary.section(name)
        sections[heading] = [_bullet(line, is_rollup or line.day != period.first) for line in lines]
    sections[_TOPICS] = [plain(", ".join(summary.topics))]
    sections[_TRAIL] = _trail(summary, links_days=is_rollup)
    title = f"{say(summary.language, *_TITLES[period.type])}: {period.key}"
    return _document(title, sections, summary.language)


def render_working(summary: Summary) -> str:
    """Write the note of a thread's working memory."""
    sections = {
        heading: list(map(_bullet, summary.section(name)))
        for name, heading in _WORKING_HEADINGS.items()
    }
    sections[_TRAIL] = _trail(summary, links_days=False)
    title = f"{say(summary.language, 'Working Memory', '작업 기억')}: {plain(summary.period)}"
    return _document(title, sections, summary.language)


def _document(title: str, sections: dict[tuple[str, str], list[str]], language: Language) -> str:
    """Write a note from a title and sections, leaving out the empty ones."""
    parts = [
        f"## {say(language, *heading)}\n\n{body}"
        for heading, lines in sections.items()
        if (body := "\n".join(lines).strip())
    ]
    return "\n\n".join([f"# {title}", *parts]) + "\n"


def _bullet(line: Line, is_dated: bool = False) -> str:
    name = line.title or line.text
    is_linkable = line.path.endswith(".md") and not set(line.path) & set("[]|#^\n")
    text = (
        escape_tags(wikilink(line.path, name)) if is_linkable and len(name) < 200 else plain(name)
    )
    text += f": {plain(line.text)}" if line.title else ""
    day = f"{line.day}: " if is_dated else ""
    people = f" ({plain(', '.join(line.people))})" if line.people else ""
    detail = f" — {plain(line.detail)}" if line.detail else ""
    return f"- {day}{text}{people}{detail}{_footnote(line.sources)}"


def _footnote(sources: tuple[str, ...]) -> str:
    shown = ", ".join(sources[:_SOURCES_SHOWN]) + (", …" if sources[_SOURCES_SHOWN:] else "")
    return f" ^[{escape_tags(re.sub(r'[][]|[^ !-~가-힣…]', '_', shown))}]"


def plain(text: str) -> str:
    """Escape remembered text, so that it makes no link, embed, heading or HTML."""
    return inert(_MARKUP.sub(r"\\\g<0>", escape_tags(" ".join(text.split()))))


def _trail(summary: Summary, links_days: bool) -> list[str]:
    language = summary.language
    events, mode = len(summary.source_event_ids), summary.usage["mode"]
    lines = [
        say(
            language,
            f"- Source events: {events}. Confidence: {summary.confidence:.2f}. Mode: {mode}.",
            f"- 원본 이벤트: {events}건. 신뢰도: {summary.confidence:.2f}. 모드: {mode}.",
        )
    ]
    if links_days:
        days = (Period.from_path(f"{layout.BRAIN}/{p}") for p in summary.source_daily_paths)
        links = ", ".join(wikilink(day.note_path, day.key) for day in days if day)
        lines.append(f"- {say(language, 'Days', '날짜')}: {links}")
    notes = summary.information_loss_notes
    return lines + [f"- {plain(note.what)} → `{note.where}`" for note in notes]


def searchable(text: str) -> str:
    """Return what a note says, without headings, ids and counts. Empty if it says nothing."""
    body = _FOOTNOTE.sub("", _TRAIL_SECTION.sub("", parse_note(text).body))
    if "\nNo activity recorded.\n" in body:
        # The plugin fills an empty day with the notes of the day on which it ran.
        body = _CARRIED_OVER.sub("", body)
    lines = (line.strip() for line in _ESCAPE.sub(r"\1", without_links(body)).splitlines())
    kept = (line for line in lines if not line.startswith(("# ", "## ")))
    return "\n".join(line for line in kept if line and not _PLUGIN_FILLER.fullmatch(line))
