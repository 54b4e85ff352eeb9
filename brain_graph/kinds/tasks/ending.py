"""Sums up a session as it ends, by the model or by quoting, and stores what it leaves behind."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field

from brain_graph.core import Core
from brain_graph.kinds.tasks.belief import Beliefs
from brain_graph.kinds.tasks.notes import language_of_task, progress, short, status_word, step_line
from brain_graph.kinds.tasks.task import (
    Dialogue,
    EndReason,
    Exchange,
    Line,
    Task,
    as_texts,
)
from brain_graph.kinds.tasks.writer import Writer, changed
from brain_graph.language.languages import Language, say
from brain_graph.language.packing import how_many_fit
from brain_graph.language.sentences import clip
from brain_graph.language.topics import content_words
from brain_graph.llm.answers import Usage
from brain_graph.llm.model import Model
from brain_graph.vault.akashic.messages import Message, MessageLike

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig


_EXCHANGES_KEPT = 3
_OUTCOMES_KEPT = 10
_LESSONS_KEPT = 5
_MESSAGE_TOKENS = 400
# A belief steers every later agent, so most of its words must come from the session.
_GROUNDED_SHARE = 0.7


class Draft(BaseModel):
    summary: str
    outcomes: list[str] = Field(default_factory=list)
    patterns: list[str] = Field(default_factory=list)
    conventions: list[str] = Field(default_factory=list)


@dataclass(frozen=True)
class Recap:
    """A session's summary. `sources` are the messages and lines whose text it may repeat."""

    draft: Draft
    exchanges: Sequence[Exchange] = ()
    sources: Sequence[str] = ()
    # The thread that holds those messages, if one is known to.
    thread_id: str | None = None
    usage: Usage | None = None

    @property
    def origin(self) -> dict[str, Any]:
        """The fields by which a line that repeats it is forgotten with its sources."""
        return {"sources": tuple(self.sources) or None, "thread_id": self.thread_id}


def session_messages(
    core: Core, session: Line | None, thread_id: str | None, given: Sequence[MessageLike] | None
) -> list[Message]:
    """Return `given`, else what the thread said from the request that led to the session on."""
    if given is not None:
        thread, now = thread_id or "", core.clock.now()
        said = [m.as_message(thread, now) for m in core.conversations.storable(given, thread, now)]
    elif thread_id and session:
        said = core.conversations.thread(thread_id)
        asked = [n for n, m in enumerate(said) if m.role == "user" and m.at <= session.timestamp]
        said = said[asked[-1] :] if asked else said
    else:
        said = []
    return [message for message in said if message.role in ("user", "assistant")]


def sum_up(
    core: Core,
    model: Model,
    task: Task,
    session: Line | None,
    messages: Sequence[Message],
    config: "RunnableConfig | None",
) -> Recap:
    """Write a session's summary with the model, or else by quoting and counting."""
    language = language_of_task(core, task)
    own = [line for line in task.current_lines if session and line.session_id == session.session_id]
    work = {line.id: text for line in own if (text := _work_text(line, language))}
    pairs = _exchanges(messages)
    talk = {m.id: f"{m.speaker}: {short(m.content, _MESSAGE_TOKENS)}" for m in messages}
    shown_work, shown_talk = (_latest(part, model.data_tokens // 2) for part in (work, talk))
    data = {
        "task": f"{short(task.task_id)}: {progress(task, language)}",
        "work": "\n".join(shown_work.values()),
        "conversation": "\n".join(shown_talk.values()),
    }
    outcomes = dict(list(work.items())[-_OUTCOMES_KEPT:])
    quoting = partial(_quoting, task, pairs, list(outcomes.values()), language)
    if not work and not talk:
        return Recap(quoting())
    check = partial(_grounded, "\n".join(data.values()))
    answer = model.ask("task-recap", data, Draft, quoting, config=config, check=check)
    read = [*shown_work, *shown_talk] if answer.mode == "model" else list(outcomes)
    quoted = [message.id for pair in pairs for message in pair if message]
    exchanges = [Exchange(user=_quote(asked), agent=_quote(reply)) for asked, reply in pairs]
    sources = list(dict.fromkeys(read + quoted))
    return Recap(answer.value, exchanges, sources, _thread_holding(core, messages), answer.usage)


def _thread_holding(core: Core, messages: Sequence[Message]) -> str | None:
    """None for messages that the caller gave and their thread does not store."""
    thread_id = messages[0].thread_id if messages else None
    stored = {message.id for message in core.conversations.thread(thread_id)} if thread_id else ()
    return thread_id if any(message.id in stored for message in messages) else None


_Pair = tuple[Message | None, Message | None]


def _work_text(line: Line, language: Language) -> str:
    if line.step and line.step.status != "pending":
        return step_line(line.step, language)
    return short(line.finding or line.note or "", 100)


def _exchanges(messages: Sequence[Message]) -> list[_Pair]:
    """The first and the last requests, each with the last reply to it."""
    pairs: list[_Pair] = []
    for message in messages:
        if message.role == "user":
            pairs.append((message, None))
        else:
            pairs[-1:] = [(pairs[-1][0] if pairs else None, message)]
    return pairs[:1] + pairs[1:][1 - _EXCHANGES_KEPT :]


def _quote(message: Message | None) -> str:
    return short(message.content, 80) if message else ""


def _latest(texts: dict[str, str], tokens: int) -> dict[str, str]:
    """As many of the last texts as fit."""
    count = how_many_fit(reversed(texts.values()), tokens)
    return dict(list(texts.items())[len(texts) - count :])


def _quoting(task: Task, pairs: list[_Pair], outcomes: list[str], language: Language) -> Draft:
    asked, replied = (_quote(pairs[0][0]), _quote(pairs[-1][1])) if pairs else ("", "")
    counted = progress(task, language)
    parts = [
        asked and say(language, f"Asked: “{asked}”", f"요청: “{asked}”"),
        f"{counted[0].upper()}{counted[1:]}.",
        replied and say(language, f"Last reply: “{replied}”", f"마지막 답변: “{replied}”"),
    ]
    return Draft(summary=" ".join(filter(None, parts)), outcomes=outcomes)


def _grounded(shown: str, draft: Draft) -> Draft:
    known = {word.key for word in content_words(shown)}

    def share(text: str) -> float:
        words = content_words(text)
        return sum(word.key in known for word in words) / len(words) if words else 0

    def lessons(items: list[str]) -> list[str]:
        kept = (short(item) for item in as_texts(items) if share(item) >= _GROUNDED_SHARE)
        return list(kept)[:_LESSONS_KEPT]

    if not share(draft.summary):
        raise ValueError("summary must say what happened, in the words and language of the session")
    return Draft(
        summary=clip(draft.summary.strip(), _MESSAGE_TOKENS),
        outcomes=[short(item) for item in draft.outcomes if share(item)][:_OUTCOMES_KEPT],
        patterns=lessons(draft.patterns),
        conventions=lessons(draft.conventions),
    )


@dataclass(frozen=True)
class Ending:
    """The result of `end`. `usage` says how the summary was written, if one had to be."""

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
    """Store a session's summary, handoff and learned beliefs, and close it."""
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
        talk = writer.add_dialogue(dialogue, **recap.origin)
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
        "to_agent": to_agent,
        "context": talk.dialogue.summary if talk and talk.dialogue else "",
        "completed": [step.description for step in task.steps_done],
        "pending": [step.description for step in task.steps_left],
        "files_to_check": task.files_modified,
    }
    copied = [line.id for line in task.current_lines if line.step or line.files_modified]
    writer.add_handoff(fields, sources=[*copied, *([talk.id] if talk else [])])


def _learn(
    writer: Writer, beliefs: Beliefs, task: Task, reason: EndReason, recap: Recap | None
) -> None:
    about = (task.task_id, writer.thread_id)
    listing = [line.id for line in task.current_lines if line.files_modified]
    beliefs.learn("key_files", task.files_modified, {"sources": listing}, *about)
    if recap:
        beliefs.learn("patterns", recap.draft.patterns, recap.origin, *about)
        beliefs.learn("conventions", recap.draft.conventions, recap.origin, *about)
    focus = beliefs.load().current_focus.task_id
    if reason == "completed" and focus == task.task_id:
        cleared = {"task_id": "", "understanding": "", "blockers": []}
        beliefs.update({"current_focus": cleared}, *about)
    elif reason != "completed" and not focus:
        beliefs.update({"current_focus": {"task_id": task.task_id}}, *about)


def _close(writer: Writer, task: Task, session: Line, reason: EndReason) -> None:
    before = session.session.model_dump() if session.session else {}
    writer.log.put(session.updated(session={**before, "ended_at": writer.at, "reason": reason}))
    language = language_of_task(writer.core, task)
    word, who = status_word(reason, language), short(writer.agent)
    what = say(language, f"{word.capitalize()} by {who}", f"{word} ({who})")
    writer.tell("session_ended", session, f"{what}: {progress(task, language)}")
