"""Puts a task's progress into words, and into the region of its note that is ours."""

import re
from collections.abc import Sequence

from brain_graph.core import Core
from brain_graph.errors import UnreadableFileError
from brain_graph.kinds.decisions.decisions import Decisions
from brain_graph.kinds.tasks.task import Handoff, Step, Task
from brain_graph.language.languages import Language, say
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.sentences import clip, one_line
from brain_graph.vault import layout
from brain_graph.vault.names import keyed_name
from brain_graph.vault.notes import generated, markdown
from brain_graph.vault.notes.edits import set_property
from brain_graph.vault.notes.parsing import RECORD_ID_PROPERTY, parse_note, render_note
from brain_graph.vault.notes.regions import Region, headings
from brain_graph.vault.vault import Vault

_KOREAN = {
    "pending": "대기",
    "in_progress": "진행 중",
    "completed": "완료",
    "active": "진행 중",
    "paused": "일시 중지",
    "handoff": "인계됨",
    "closed": "종료",
}
_HEADINGS = {
    "plan": ("Plan", "계획"),
    "decisions": ("Decisions", "결정"),
    "findings": ("Findings", "알아낸 것"),
    "notes": ("Notes", "메모"),
    "modified": ("Files modified", "수정한 파일"),
    "read": ("Files read", "읽은 파일"),
    "handoffs": ("Handoffs", "인계"),
    "sessions": ("Sessions", "세션"),
}
_NOTICE = (
    "*This part is rewritten as the task goes on. Write above or below it.*",
    "*이 부분은 작업이 진행되면 다시 쓰입니다. 메모는 위나 아래에 적어 주세요.*",
)
_OVERVIEW = Region(
    "task",
    headings(_HEADINGS.values()),
    other=r"\d+\. \*\*[^*]+\*\* — .*",
    first=r"(?:Task|작업) .* (?:Last worked on|마지막 작업:) \d{4}-.*",
    last="|".join(map(re.escape, _NOTICE)),
)
# The note is written at each update, so it shows only so much. The log has everything.
_SHOWN = 100
_ITEM_TOKENS = 400
_KOREAN_LABELS = {
    "Pending": "남은 일",
    "Notes": "메모",
    "Files to check": "확인할 파일",
    "Completed": "끝낸 일",
}


def short(text: str, tokens: int = 60) -> str:
    return clip(one_line(mask_secrets(text)[: 8 * tokens]), tokens)


def language_of_task(core: Core, task: Task) -> Language:
    said = [task.task_id, *(step.description for step in task.steps), *task.key_findings[:5]]
    return core.language_for(" ".join(said))


def status_word(status: str, language: Language) -> str:
    return say(
        language, status.replace("_", " ").replace("handoff", "handed over"), _KOREAN[status]
    )


def step_line(step: Step, language: Language) -> str:
    number = say(language, f"Step {step.id}", f"{step.id}단계")
    return f"{number} ({status_word(step.status, language)}): {short(step.description)}"


def progress(task: Task, language: Language) -> str:
    total, done = len(task.steps), len(task.steps_done)
    if not total:
        return say(language, "no plan", "계획 없음")
    return say(language, f"{done} of {total} steps done", f"{total}단계 중 {done}단계 완료")


def describe(core: Core, task: Task) -> str:
    """Say where a task stands, for asking whether to resume it."""
    language = language_of_task(core, task)
    name, status = short(task.task_id), status_word(task.status, language)
    parts = [
        say(
            language,
            f"Task '{name}' is {status}: {progress(task, language)}.",
            f"작업 '{name}' {status}: {progress(task, language)}.",
        )
    ]
    if (step := task.current_step) and not task.is_finished:
        now = say(language, f"Now at step {step.id}", f"현재 {step.id}단계")
        parts.append(f"{now} ({status_word(step.status, language)}): {short(step.description)}.")
    when = f"{core.clock.local(task.last_activity):%Y-%m-%d %H:%M}"
    who = f" ({short(task.agent)})" if task.agent else ""
    parts.append(say(language, f"Last worked on {when}{who}.", f"마지막 작업: {when}{who}."))
    if waiting := task.waiting_for:
        agent = short(waiting)
        parts.append(say(language, f"A handoff waits for {agent}.", f"{agent} 인계 대기 중."))
    return " ".join(parts)


def note_path(task_id: str) -> str:
    return f"{layout.TASKS}/{keyed_name(task_id)}.md"


def is_note(path: str) -> bool:
    return path.rpartition("/")[0] == layout.TASKS and path.endswith(".md")


def notes_by_task(vault: Vault) -> dict[str, list[str]]:
    """List the notes that state each task's id, which finds renamed and copied ones too."""
    found: dict[str, list[str]] = {}
    for path in filter(is_note, vault.files(layout.TASKS, ".md")):
        try:
            text = vault.read_text(path)
        except UnreadableFileError as error:
            vault.warn(f"{error}; it was not searched for what is forgotten")
            continue
        found.setdefault(parse_note(text).first(RECORD_ID_PROPERTY) or "", []).append(path)
    return found


def users_part(text: str, task_id: str = "") -> str:
    """Return what the user wrote into a task's note."""
    titles = (parse_note(text).first("title") or "", short(task_id))
    ours = {f"# {markdown.inline(title)}" for title in titles}
    return generated.users_part(
        text,
        ("type", "title", "status", RECORD_ID_PROPERTY),
        our_region=_OVERVIEW,
        is_our_line=lambda line: one_line(line) in ours,
    )


def write_note(core: Core, decisions: Decisions, task: Task, path: str = "") -> None:
    """Rewrite our part of a task's note, or of the copy at `path`."""

    def rewrite(text: str) -> str:
        text = set_property(text, "status", task.status)
        return _OVERVIEW.filled(text, _overview(core, decisions, task))

    path, title, new = path or note_path(task.task_id), short(task.task_id), None
    if not core.vault.exists(path):
        properties = {"type": "task", "title": title, RECORD_ID_PROPERTY: task.head.id}
        new = render_note(properties, markdown.body(title, {}))
    generated.rewrite(core.vault, path, rewrite, new=new)


def _overview(core: Core, decisions: Decisions, task: Task) -> str:
    language = language_of_task(core, task)
    records = decisions.folder.log.many(line.id for line in task.lines if line.decision)
    reversed_mark = say(language, " (reversed)", " (번복됨)")
    lists = {
        "decisions": [
            decisions.folder.link(record, record.title)
            + (reversed_mark if record.status == "reversed" else "")
            for record in records
        ],
        "findings": _items(task.key_findings),
        "notes": _items(task.notes),
        "modified": _items(task.files_modified),
        "read": _items(task.files_read),
        "handoffs": [_handoff(core, line.handoff, language) for line in task.lines if line.handoff],
        "sessions": [
            f"{core.clock.day_of(line.timestamp)} {_item(f'{line.agent}: {line.dialogue.summary}')}"
            for line in task.lines
            if line.dialogue
        ],
    }
    sections = {
        "plan": "\n".join(_step(step, language) for step in task.steps),
        **{name: _latest(items) for name, items in lists.items()},
    }
    filled = (
        f"## {say(language, *_HEADINGS[n])}\n\n{text}" for n, text in sections.items() if text
    )
    return "\n\n".join([markdown.inline(describe(core, task)), *filled, say(language, *_NOTICE)])


def _step(step: Step, language: Language) -> str:
    # No checkboxes: a tick would be lost at the next rewrite.
    return f"{step.id}. **{status_word(step.status, language)}** — {_item(step.description)}"


def _handoff(core: Core, handoff: Handoff, language: Language) -> str:
    opening = _item(f"{handoff.from_agent} → {handoff.to_agent}: {handoff.context}")
    details = (
        f"\n  - {say(language, label, _KOREAN_LABELS[label])}: {_item(text)}"
        for label, text in handoff.details.items()
    )
    return f"{core.clock.day_of(handoff.timestamp)} {opening}{''.join(details)}"


def _item(text: str) -> str:
    return markdown.inline(short(text, _ITEM_TOKENS))


def _items(texts: Sequence[str]) -> list[str]:
    return [_item(text) for text in texts[-_SHOWN - 1 :]]


def _latest(items: list[str]) -> str:
    return markdown.bullets(["…", *items[-_SHOWN:]] if len(items) > _SHOWN else items)
