"""Alerts that come with the time of day: the morning brief and Friday's weekly review."""

from collections.abc import Iterator
from datetime import timedelta

from brain_graph.core import Core
from brain_graph.kinds.linked.home import vault_language
from brain_graph.kinds.timeline import Stretch, Timeline
from brain_graph.language.languages import Language, say
from brain_graph.workflows.alerts.alert import Alert, alert_id, counted, quoted
from brain_graph.workflows.alerts.brief_text import named_day

_NOON = 12
_FRIDAY = 4
_MAX_SOURCES = 5


def calendar_alerts(core: Core, recent: Timeline) -> Iterator[Alert]:
    now = core.clock.now()
    if now.hour < _NOON:
        yield from _morning_brief(core, recent)
    if now.weekday() == _FRIDAY:
        yield from _weekly_review(core, recent)


def _morning_brief(core: Core, recent: Timeline) -> Iterator[Alert]:
    today = core.clock.today()
    if (day := recent.last_active_day(before=today)) is None:
        return
    activity = recent.between(day, day)
    if not activity.sources:
        return
    language = _language(core, recent, activity)
    last, what = named_day(day, language), _tally(activity, language)
    yield Alert(
        id=alert_id("morning_brief", str(today)),
        kind="morning_brief",
        subjects=(str(today),),
        message=say(
            language,
            f"Your morning brief is ready. {last}: {what}.",
            f"아침 브리핑이 준비되었습니다. {last}: {what}.",
        ),
        why_now=say(language, "A new day has begun.", "새 하루가 시작되었습니다."),
        score=0.73,
        sources=tuple(activity.sources[:_MAX_SOURCES]),
    )


def _weekly_review(core: Core, recent: Timeline) -> Iterator[Alert]:
    today = core.clock.today()
    week = recent.between(today - timedelta(_FRIDAY), today)
    if not week.sources:
        return
    language = _language(core, recent, week)
    key, what = today.strftime("%G-W%V"), _tally(week, language)
    message = say(
        language, f"Time to review the week: {what}.", f"한 주를 돌아볼 때입니다: {what}."
    )
    if latest := ", ".join(quoted(decision.title) for decision in week.decisions[-3:]):
        message += say(language, f" Decided: {latest}.", f" 결정: {latest}.")
    yield Alert(
        id=alert_id("weekly_review", key),
        kind="weekly_review",
        subjects=(key,),
        message=message,
        why_now=say(language, "It is Friday.", "오늘은 금요일입니다."),
        # Unasked, it waits for the afternoon, when the week is nearly over.
        score=0.74 if core.clock.now().hour >= _NOON else 0.5,
        sources=tuple(week.sources[:_MAX_SOURCES]),
    )


def _tally(activity: Stretch, language: Language) -> str:
    counts = (
        (len(activity.meetings), "meeting", "회의"),
        (len(activity.decisions), "decision", "결정"),
        (len(activity.promised), "new commitment", "새 약속"),
        (len(activity.completed), "finished commitment", "끝낸 약속"),
        (len({edit.data["path"] for edit in activity.edits}), "edited note", "고친 노트"),
        (len({talk.session_id for talk in activity.talks}), "conversation", "대화"),
    )
    return ", ".join(say(language, counted(n, en), f"{ko} {n}건") for n, en, ko in counts if n)


def _language(core: Core, recent: Timeline, activity: Stretch) -> Language:
    texts = [each.title for each in activity.meetings[-5:]]
    texts += [decision.title for decision in activity.decisions[-5:]]
    texts += [commitment.description for commitment in activity.promised[-5:]]
    texts += [str(edit.data.get("content_snippet", "")) for edit in activity.edits[-5:]]
    texts += [m.content[:200] for talk in activity.talks[-5:] for m in recent.said_in(talk)]
    return vault_language(core) or core.language_for(" ".join(texts))
