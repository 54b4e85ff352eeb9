"""Shows the brief: as Markdown, as a tool's result, and in the vault with the alerts."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from brain_graph.core import Core
from brain_graph.kinds.linked.home import STALE_LINE, stale_line, vault_language
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.language.dates.clock import named_day
from brain_graph.language.languages import Language, say
from brain_graph.vault import layout
from brain_graph.vault.notes import generated
from brain_graph.vault.notes.markdown import inline
from brain_graph.vault.notes.parsing import wikilink
from brain_graph.vault.notes.regions import Region, headings
from brain_graph.workflows.alerts.alert import Alert
from brain_graph.workflows.alerts.brief import Brief, Day, Section
from brain_graph.workflows.alerts.detectors import STALE_ID, Detectors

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

_BRIEF = Region(
    "brief",
    headings([*_HEADINGS.values(), ("So far today", "오늘 지금까지")])
    + "|## (?:Last active day|마지막 활동일): .*",
    other=STALE_LINE,
    first="# (?:Brief for|아침 브리핑:) .*",
    has_prose=True,
)
_ITEMS_SHOWN = 20
_ALERTS_SHOWN = 10
# Home.md links to the brief, and counts stale tasks, by itself.
_NOT_ON_HOME = ("morning_brief", "weekly_review")


class BriefNotes:
    """Keeps the latest brief in `_brain/Brief.md`, and the alerts in Home.md."""

    def __init__(self, core: Core, records: LinkedRecords, detectors: Detectors) -> None:
        self._detectors = detectors
        self._core = core
        self._records = records

    def save(self, brief: Brief, alerts: Sequence[Alert]) -> None:
        if self._core.vault.is_writable:
            with self._core.vault.transaction():
                self._write(_markdown(self._core, brief, _ITEMS_SHOWN), new="")
                self.show_alerts(alerts)

    def show_alerts(self, alerts: Sequence[Alert]) -> None:
        core = self._core
        if not core.vault.is_writable:
            return
        shown = [a for a in alerts if a.kind not in _NOT_ON_HOME and a.id != STALE_ID]
        shown = shown[:_ALERTS_SHOWN]
        language = vault_language(core) or core.language_for(" ".join(a.message for a in shown))
        # Home.md is in one language, whatever that of each commitment.
        owed = self._records.commitments.folder.log.many(alert.subjects[0] for alert in shown)
        worded = {alert.id: alert for alert in self._detectors.due_commitments(owed, language)}
        lines = [
            f"- {inline(worded[alert.id].message)} ^[{alert.subjects[0]}]"
            if alert.id in worded
            else f"- {inline(alert.message)}"
            for alert in shown
        ]
        with core.vault.transaction() as transaction:
            parts = []
            if transaction.exists(layout.BRIEF):
                parts.append(wikilink(layout.BRIEF, say(language, "Latest brief", "최근 브리핑")))
            if lines:
                heading = f"## {say(language, 'Alerts', '알림')} ({core.clock.today()})"
                parts += [heading, "\n".join(lines)]
            if parts or transaction.exists(layout.HOME):
                self._records.home.show_alerts("\n\n".join(parts))

    def clear(self) -> None:
        """Empty both, since they may quote what was forgotten. The next brief fills them."""
        with self._core.vault.transaction():
            self._write("")
            self.show_alerts([])

    def _write(self, shown: str, new: str | None = None) -> None:
        vault = self._core.vault
        generated.rewrite(vault, layout.BRIEF, lambda text: _BRIEF.filled(text, shown), new=new)


def brief_fields(core: Core, brief: Brief) -> dict[str, Any]:
    """Give a brief as the plain data of a tool's result."""
    last = None
    if day := brief.last_active_day:
        about = {"date": str(day.date), "summary": day.summary, "topics": day.topics}
        last = about | _lists(day.sections)
    totals = {name: section.total for name, section in brief.sections.items()}
    return {
        "date": str(brief.date),
        "last_active_day": last,
        **_lists(brief.sections),
        "totals": totals | {"stale_commitments": len(brief.stale)},
        "formatted": _markdown(core, brief),
    }


def _markdown(core: Core, brief: Brief, shown: int = _SHOWN) -> str:
    """Write a brief as Markdown, with up to `shown` items of each list."""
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
    """Say that nothing is overdue, but only as far as that is known."""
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
