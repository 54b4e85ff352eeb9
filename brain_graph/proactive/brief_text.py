"""The morning brief as Markdown, and as the fields of a tool's result."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import date
from typing import Any

from brain_graph.core import Core
from brain_graph.proactive.brief import Brief, Day, Section
from brain_graph.text.language import Language, say

_HEADINGS = {
    "overdue_commitments": ("Overdue", "기한 지남"),
    "due_commitments": ("Due soon", "기한 임박"),
    "pending_decisions": ("Waiting for a decision", "결정 대기"),
    "possible_reversals": ("Decisions that may conflict", "서로 어긋나는 결정"),
    "reviews_due": ("Due for review", "돌아볼 결정"),
    "open_questions": ("Open questions", "남은 질문"),
    "meetings": ("Meeting", "회의"),
    "decisions": ("Decided", "결정"),
    "promised": ("Promised", "약속"),
    "completed": ("Done", "완료"),
    "notes": ("Edited", "노트"),
}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def brief_fields(core: Core, brief: Brief) -> dict[str, Any]:
    day = brief.last_active_day
    last = day and {"date": str(day.date), "summary": day.summary, "topics": day.topics}
    return {
        "date": str(brief.date),
        "last_active_day": day and last and last | _lists(day.sections),
        **_lists(brief.sections),
        "totals": {name: section.total for name, section in brief.sections.items()},
        "formatted": format_brief(core, brief),
    }


def format_brief(core: Core, brief: Brief) -> str:
    day = brief.last_active_day
    sections = [*brief.sections.values(), *(day.sections.values() if day else ())]
    content = [item.text for section in sections for item in section.items]
    language = core.language_for(" ".join(content + (day.topics if day else [])))
    blocks = [f"# {say(language, 'Brief for', '아침 브리핑:')} {named_day(brief.date, language)}"]
    for name, section in brief.sections.items():
        if section.items:
            heading = say(language, *_HEADINGS[name])
            blocks.append("\n".join([f"## {heading}", *_bullets(section, "", language)]))
    if len(blocks) == 1:
        blocks.append(
            say(
                language, "Nothing is overdue or due soon.", "기한이 지났거나 임박한 일은 없습니다."
            )
        )
    blocks.append("\n".join(_recap(day, brief.date, language)))
    return "\n\n".join(blocks)


def named_day(day: date, language: Language) -> str:
    weekday = day.weekday()
    return say(language, f"{_WEEKDAYS[weekday]} {day}", f"{day} {'월화수목금토일'[weekday]}요일")


def _recap(day: Day | None, today: date, language: Language) -> Iterator[str]:
    if day is None:
        yield say(
            language,
            "Nothing is on record yet. Log a meeting, a decision or a commitment, "
            "and the next brief starts from there.",
            "아직 기록이 없습니다. 회의, 결정, 약속을 기록하면 다음 브리핑에 반영됩니다.",
        )
        return
    if day.date == today:
        yield say(language, "## So far today", "## 오늘 지금까지")
    else:
        heading = say(language, "Last active day", "마지막 활동일")
        yield f"## {heading}: {named_day(day.date, language)}"
    lines = [
        line
        for name, section in day.sections.items()
        for line in _bullets(section, f"{say(language, *_HEADINGS[name])}: ", language)
    ]
    # The summary says the same in other words, so it stands in only for what no list shows.
    yield from lines or filter(None, [day.summary])
    if day.topics:
        yield (f"- {say(language, 'Talked about', '대화 주제')}: {', '.join(day.topics)}")


def _bullets(section: Section, label: str, language: Language) -> Iterator[str]:
    yield from (f"- {label}{item.text}" for item in section.items)
    if more := section.total - len(section.items):
        yield f"- {label}{say(language, f'and {more} more', f'외 {more}건')}"


def _lists(sections: dict[str, Section]) -> dict[str, Any]:
    return {name: [asdict(item) for item in section.items] for name, section in sections.items()}
