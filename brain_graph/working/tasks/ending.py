"""What is stored when a session ends. All of it joins the caller's transaction."""

from dataclasses import dataclass, field

from brain_graph.llm.answers import Usage
from brain_graph.text.language import say
from brain_graph.working.tasks.belief import Beliefs
from brain_graph.working.tasks.models import Dialogue, EndReason, Handoff, Line, validated
from brain_graph.working.tasks.recap import Recap
from brain_graph.working.tasks.task import Task
from brain_graph.working.tasks.wording import language_of_task, progress, short, status_word
from brain_graph.working.tasks.writer import Writer, changed


@dataclass(frozen=True)
class Ending:
    """`usage` says how the summary was written; it is None when none had to be."""

    task: Task
    dialogue: Dialogue | None
    usage: Usage | None = None
    warnings: list[str] = field(default_factory=list)


def end_session(
    writer: Writer,
    beliefs: Beliefs,
    task: Task,
    reason: EndReason,
    recap: Recap | None,
    hand_to: str | None,
) -> Ending:
    own = [line for line in writer.log.all() if line.session_id == writer.session_id]
    session = next(line for line in own if line.session)
    talk = next((line for line in reversed(own) if line.dialogue), None)
    if recap:
        dialogue = Dialogue(
            session_id=writer.session_id or "",
            started_at=session.timestamp,
            ended_at=writer.at,
            summary=recap.draft.summary,
            key_exchanges=list(recap.exchanges),
            outcomes=recap.draft.outcomes,
        )
        talk = writer.add_dialogue(dialogue, sources=recap.sources)
    warnings = list(task.warnings)
    if hand_to:
        _hand_over(writer, task, talk, hand_to)
    elif reason == "handoff" and not task.waiting_for:
        reason = "paused"
        warnings.append("No handoff is written, so the task is paused: call brain_handoff_write")
    if reason == "completed" and (left := task.steps_left):
        warnings.append(f"Steps left undone: {', '.join(str(step.id) for step in left)}")
    _learn(writer, beliefs, task, reason, recap)
    _close(writer, task, session, reason)
    ended = writer.save(changed(task.state, status=reason))
    return Ending(ended, talk.dialogue if talk else None, recap.usage if recap else None, warnings)


def _hand_over(writer: Writer, task: Task, talk: Line | None, to_agent: str) -> None:
    fields = {
        "from_agent": writer.agent,
        "to_agent": to_agent,
        "timestamp": writer.at,
        "context": talk.dialogue.summary if talk and talk.dialogue else "",
        "completed": [step.description for step in task.steps if step.status == "completed"],
        "pending": [step.description for step in task.steps_left],
        "files_to_check": task.files_modified,
    }
    copied = [line.id for line in task.current_lines if line.step or line.files_modified]
    writer.add_handoff(
        validated(Handoff, fields, "handoff"), sources=[*copied, *([talk.id] if talk else [])]
    )


def _learn(
    writer: Writer, beliefs: Beliefs, task: Task, reason: EndReason, recap: Recap | None
) -> None:
    origin = (task.task_id, writer.thread_id)
    listing = [line.id for line in task.current_lines if line.files_modified]
    beliefs.learn("key_files", task.files_modified, listing, *origin)
    if recap:
        beliefs.learn("patterns", recap.draft.patterns, recap.sources, *origin)
        beliefs.learn("conventions", recap.draft.conventions, recap.sources, *origin)
    focus = beliefs.load().current_focus.task_id
    if reason == "completed" and focus == task.task_id:
        cleared = {"task_id": "", "understanding": "", "blockers": []}
        beliefs.update({"current_focus": cleared}, *origin)
    elif reason != "completed" and not focus:
        beliefs.update({"current_focus": {"task_id": task.task_id}}, *origin)


def _close(writer: Writer, task: Task, session: Line, reason: EndReason) -> None:
    before = session.session.model_dump() if session.session else {}
    writer.log.put(session.updated(session={**before, "ended_at": writer.at, "reason": reason}))
    language = language_of_task(writer.core, task)
    word, who = status_word(reason, language), short(writer.agent)
    what = say(language, f"{word.capitalize()} by {who}", f"{word} ({who})")
    writer.tell("session_ended", session, f"{what}: {progress(task, language)}")
