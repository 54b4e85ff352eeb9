"""The morning brief as Markdown, and as the fields of a tool's result."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from brain_graph.core import Core
from brain_graph.kinds.linked.home import stale_line
from brain_graph.language.languages import Language, say
from brain_graph.vault.notes.markdown import inline
from brain_graph.workflows.alerts.brief import Brief, Day, Section

_SHOWN = 5
_HEADINGS = {
    "overdue_commitments": ("Overdue", "기한 지남"),
    "due_commitments": ("Due soon", "기한 임박"),
    "unconfirmed_commitments": ("Is this still open?", "아직 남은 일인가요?"),
    "left_to_do": ("Left to do", "남겨 둔 일"),
    "undated_commitments": ("Promised, with no firm date", "날짜가 정해지지 않은 약속"),
    "waiting_handoffs": ("Handoffs that wait", "대기 중인 인계"),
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
        "totals": {name: section.total for name, section in brief.sections.items()}
        | {"stale_commitments": len(brief.stale)},
        "formatted": format_brief(core, brief),
    }


def format_brief(core: Core, brief: Brief, shown: int = _SHOWN) -> str:
    """`shown` is how many items of each list it has room for."""
    language = brief.language
    blocks = [f"# {say(language, 'Brief for', '아침 브리핑:')} {named_day(brief.date, language)}"]
    blocks += filter(None, [" ".join(_standing(core, brief))])
    for name, heading in _HEADINGS.items():
        if (section := brief.sections.get(name)) and section.items:
            lines = _bullets(section, "", language, shown)
            blocks.append("\n".join([f"## {say(language, *heading)}", *lines]))
    if brief.last_active_day or not any(section.total for section in brief.sections.values()):
        blocks.append("\n".join(_recap(brief.last_active_day, brief.date, language, shown)))
    if brief.stale:
        blocks.append(stale_line(brief.stale, language))
    return "\n\n".join(blocks)


def _standing(core: Core, brief: Brief) -> Iterator[str]:
    """That nothing is overdue is said only when it is known."""
    language, sections = brief.language, brief.sections
    if sections["overdue_commitments"].total or sections["unconfirmed_commitments"].total:
        pass
    elif brief.stale:
        yield say(
            language,
            "Nothing from the last month is overdue.",
            "최근 한 달 안에 기한을 넘긴 일은 없습니다.",
        )
    elif sections["undated_commitments"].total:
        yield say(
            language,
            "Nothing with a firm date is overdue.",
            "날짜가 정해진 일 중에 기한이 지난 것은 없습니다.",
        )
    elif sections["due_commitments"].total:
        yield say(language, "Nothing is overdue.", "기한이 지난 일은 없습니다.")
    else:
        yield say(
            language, "Nothing is overdue or due soon.", "기한이 지났거나 임박한 일은 없습니다."
        )
    if not (core.settings.notes.tasks and core.vault.is_writable):
        yield say(
            language,
            "Tasks in your own notes are not followed.",
            "직접 쓴 노트의 할 일은 반영되지 않습니다.",
        )


def named_day(day: date, language: Language) -> str:
    weekday = day.weekday()
    return say(language, f"{_WEEKDAYS[weekday]} {day}", f"{day} {'월화수목금토일'[weekday]}요일")


def _recap(day: Day | None, today: date, language: Language, shown: int) -> Iterator[str]:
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
    lines = list(_bullets(day.highlights, "", language, shown))
    for name, section in day.sections.items():
        label = f"{say(language, *_HEADINGS[name])}: "
        if name == "notes" and section.items:
            more = ", …" * (section.total > shown)
            lines.append(
                f"- {label}{inline(', '.join(i.text for i in section.items[:shown]))}{more}"
            )
        else:
            lines += _bullets(section, label, language, shown)
    yield from lines or filter(None, [inline(day.summary)])
    if day.topics:
        yield (f"- {say(language, 'Talked about', '대화 주제')}: {inline(', '.join(day.topics))}")


def _bullets(section: Section, label: str, language: Language, shown: int) -> Iterator[str]:
    items = section.items[:shown]
    yield from (f"- {label}{inline(item.text)} {item.link}".rstrip() for item in items)
    if more := section.total - len(items):
        yield f"- {label}{say(language, f'and {more} more', f'외 {more}건')}"


def _lists(sections: dict[str, Section]) -> dict[str, Any]:
    return {
        name: [{"id": item.id, "text": item.text} for item in section.items[:_SHOWN]]
        for name, section in sections.items()
    }
