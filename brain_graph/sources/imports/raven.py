"""Takes a `.raven/state/` folder into task memory. A second import adds only what is new."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError, UnreadableFileError
from brain_graph.kinds.decisions.decisions import Decisions
from brain_graph.kinds.noted import content_id
from brain_graph.kinds.tasks.belief import SECTIONS, Beliefs, Change
from brain_graph.kinds.tasks.logs import TaskLogs
from brain_graph.kinds.tasks.task import (
    Alternative,
    Dialogue,
    Filled,
    Handoff,
    Impact,
    Part,
    Session,
    State,
    Step,
    StepStatus,
    TaskStatus,
    Text,
    Texts,
    validated,
)
from brain_graph.kinds.tasks.writer import Writer, next_step
from brain_graph.language.dates.parse import parse_moment
from brain_graph.language.encodings import decode
from brain_graph.language.fields import enum_word
from brain_graph.limits import MAX_FILE_BYTES

_DONE = ("done", "complete")

_KINDS = (
    "belief_fields",
    "working_states",
    "findings",
    "notes",
    "handoffs",
    "decisions",
    "dialogues",
)
_HISTORY_ROUND = 0


def _status(value: object) -> object:
    return "completed" if enum_word(value) in _DONE else enum_word(value) or "pending"


class RavenStep(Part):
    main_field = "description"

    id: Text = ""
    description: Text = Field(
        "", validation_alias=AliasChoices("description", "title", "name", "step", "task", "text")
    )
    status: Annotated[StepStatus, BeforeValidator(_status)] = "pending"


class RavenPlan(Part):
    steps: list[RavenStep] = Field(default_factory=list)
    current_step: Text = ""

    @property
    def numbered(self) -> list[Step]:
        return [
            # A blank step keeps its place, so that the others keep their numbers.
            Step(id=number, description=step.description or "—", status=step.status)
            for number, step in enumerate(self.steps, 1)
        ]

    @property
    def current(self) -> int | None:
        """Some count steps from 0 and some from 1, so a step in progress outranks the number."""
        ids = [step.id or str(number) for number, step in enumerate(self.steps, 1)]
        start = ids.index(self.current_step) + 1 if self.current_step in ids else 1
        return next_step(self.numbered, start)


class RavenContext(Part):
    files_read: Texts = Field(default_factory=list)
    files_modified: Texts = Field(default_factory=list)
    key_findings: Texts = Field(default_factory=list)


class RavenWorking(Part):
    session_id: Text = ""
    agent: Text = ""
    task_id: Text = ""
    started_at: Text = ""
    last_activity: Text = ""
    plan: RavenPlan = RavenPlan()
    context: RavenContext = RavenContext()
    notes: Texts = Field(default_factory=list)
    handoff: dict[str, Any] = Field(default_factory=dict)


class RavenDecision(Part):
    timestamp: Text = ""
    decision: Filled
    rationale: Text = Field("", validation_alias=AliasChoices("rationale", "reasoning"))
    alternatives: list[Alternative] = Field(default_factory=list)
    impact: Annotated[Impact, BeforeValidator(lambda word: enum_word(word) or "medium")] = "medium"


def state_folder(given: Path) -> Path | None:
    """Find the state folder, given itself, `.raven` or the project that holds that."""
    for place in (given / ".raven" / "state", given / "state", given):
        parts = ["memory/belief.json", "memory/working.json", "memory/decisions"]
        # A folder of transcripts or chats may have one of that name too.
        parts += ["dialogue"] * (place.name == "state")
        if any((place / part).exists() for part in parts):
            return place
    return None


def _read_json(file: Path) -> Any:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise UnreadableFileError("it is over the limit of 10 MB")
        return json.loads(decode(file.read_bytes()))
    except OSError as error:
        raise UnreadableFileError(f"cannot be read: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise UnreadableFileError(f"is not valid JSON: {error}") from error


def _entries_in(content: Any, *usual_keys: str) -> list[Any]:
    """The list that a file is, or that its object holds."""
    if isinstance(content, Mapping):
        lists = {key: value for key, value in content.items() if isinstance(value, list)}
        usual = [lists[key] for key in usual_keys if key in lists]
        if len(found := usual or list(lists.values())) == 1:
            content = found[0]
    if not isinstance(content, list):
        raise InvalidInputError("must be a list, or an object that holds one list")
    return content


@dataclass
class RavenReport:
    """`added` counts what was new, by kind. Each problem starts with the name of its file."""

    added: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_KINDS, 0))
    already_there: int = 0
    problems: list[str] = field(default_factory=list)


class _ForgottenError(Exception):
    """Undoes the import of a decision that turns out to have been forgotten."""


def import_raven(core: Core, decisions: Decisions, root: Path) -> RavenReport:
    """Import the folder that `state_folder` found. What was imported before is passed over."""
    return _Import(core, decisions).run(root)


class _Import:
    def __init__(self, core: Core, decisions: Decisions) -> None:
        self._core = core
        self._logs = TaskLogs(core, decisions)
        self._beliefs = Beliefs(core)
        self._report = RavenReport()
        self._counts: Counter[str | None] = Counter()
        self._saved_at = core.clock.now()

    def run(self, root: Path) -> RavenReport:
        readers: dict[str, Callable[[Path, Any], None]] = {
            "memory/belief.json": self._belief,
            "memory/working.json": self._working,
            "memory/decisions/**/*.[jJ][sS][oO][nN]": self._decisions,
            "dialogue/**/*.[jJ][sS][oO][nN]": self._dialogues,
        }
        for pattern, read in readers.items():
            for file in sorted(root.glob(pattern)):
                # Such as the `._x.json` that macOS leaves beside each file on other disks.
                if file.name.startswith("._"):
                    continue
                try:
                    content = _read_json(file)
                    self._saved_at = datetime.fromtimestamp(file.stat().st_mtime, UTC)
                    read(file, content)
                except (InvalidInputError, UnreadableFileError) as error:
                    self._report.problems.append(f"{file}: {error}")
        return self._report

    @contextmanager
    def _part(self, file: Path, name: str) -> Iterator[None]:
        """One part of a file is stored and counted whole, or named as a problem."""
        self._counts.clear()
        try:
            with self._core.vault.transaction():
                yield
        except _ForgottenError:
            self._report.already_there += 1
        except InvalidInputError as error:
            self._report.problems.append(f"{file}: {name} was left out: {error}")
        else:
            for kind, count in self._counts.items():
                if kind:
                    self._report.added[kind] += count
                else:
                    self._report.already_there += count

    def _is_new(self, kind: str, writer: Writer, line_id: str) -> bool:
        is_known = bool(writer.log.get(line_id)) or writer.log.is_forgotten(line_id)
        self._counts[None if is_known else kind] += 1
        return not is_known

    def _moment(self, written: object) -> datetime:
        """A time that is left out is when the file was saved."""
        return parse_moment(str(written), self._core.clock) if written else self._saved_at

    def _belief(self, file: Path, content: Any) -> None:
        if not isinstance(content, Mapping) or (content and not content.keys() & SECTIONS):
            raise InvalidInputError(f"must be an object with {', '.join(SECTIONS)}")
        at, log = self._moment(content.get("updated_at")), self._beliefs.log
        for name, model in SECTIONS.items():
            with self._part(file, name):
                newer = {c.field for c in log.all() if c.section == name and c.timestamp > at}
                section = validated(model, content.get(name) or {}, name)
                for key, value in section.model_dump(mode="json").items():
                    if value in (None, "", []):
                        continue
                    key_id = content_id("belief", name, key, value)
                    is_known = key in newer or log.get(key_id) or log.is_forgotten(key_id)
                    self._counts[None if is_known else "belief_fields"] += 1
                    if not is_known:
                        change = Change(
                            id=key_id, timestamp=at, section=name, field=key, value=value
                        )
                        self._beliefs.record(change, None)

    def _working(self, file: Path, content: Any) -> None:
        working = validated(RavenWorking, content, "working state")
        if not working.task_id:
            if working.session_id:
                raise InvalidInputError("has a session_id, but no task_id")
            if working.plan.steps or working.notes or any(dict(working.context).values()):
                raise InvalidInputError("has a plan, notes or context, but no task_id")
            return
        at = self._moment(working.last_activity or working.started_at)
        with self._part(file, "the working state"), self._writing(working.task_id, at) as writer:
            writer.agent = working.agent or writer.agent
            if working.session_id or working.plan.steps:
                # A null session_id says that the work has ended. A missing one says nothing.
                is_active = bool(working.session_id) or "session_id" not in content
                self._take_plan(file, working, writer, is_active)
            writer.add_files(working.context.files_read, working.context.files_modified)
            for kind, texts, add in (
                ("findings", working.context.key_findings, writer.add_finding),
                ("notes", working.notes, writer.add_note),
            ):
                for text in texts:
                    if self._is_new(kind, writer, key := content_id("raven", writer.task_id, text)):
                        add(text, key)
        if any(working.handoff.values()):
            with self._part(file, "the handoff"), self._writing(working.task_id, at) as writer:
                writer.at = self._moment(working.handoff.get("timestamp") or at.isoformat())
                fields = {"from_agent": working.agent, **working.handoff, "timestamp": writer.at}
                handoff = validated(Handoff, fields, "handoff")
                key = content_id("raven", writer.task_id, handoff.to_agent, handoff.text)
                if self._is_new("handoffs", writer, key):
                    writer.add_handoff(dict(handoff), key)

    def _take_plan(
        self, file: Path, working: RavenWorking, writer: Writer, is_active: bool
    ) -> None:
        """The file's plan replaces one that an import wrote, and never one worked on here."""
        task = self._logs.get(writer.task_id)
        assert task, "`_writing` has made it"
        key = content_id("raven", writer.task_id, "session", working.session_id)
        steps, current = working.plan.numbered, working.plan.current
        is_same = (task.steps, task.state.current_step) == (steps, current)
        if writer.log.get(key) and (is_same or not task.state.imported):
            self._counts[None] += 1
            return
        if not task.state.imported:
            self._report.problems.append(
                f"{file}: its plan was left out, because the vault has its own work on that task"
            )
            return
        self._counts["working_states"] += 1
        at, started = writer.at, self._moment(working.started_at or working.last_activity)
        writer.session_id, writer.at = working.session_id or key, started
        session = writer.put(key, session=Session(ended_at=None if is_active else at))
        writer.at = at
        known = {line.step.id: line.id for line in task.current_lines if line.step}
        for step in steps:
            if step not in task.steps:
                writer.put(known.get(step.id), step=step)
        writer.tell("imported", session, f"Imported from .raven: {len(steps)} steps")
        status: TaskStatus = "active" if is_active else "closed"
        writer.save(State(status=status, started_at=started, current_step=current, imported=True))

    def _decisions(self, file: Path, content: Any) -> None:
        for number, entry in enumerate(_entries_in(content, "decisions"), 1):
            with self._part(file, f"entry {number}"):
                given = validated(RavenDecision, entry, "decision")
                with self._writing(
                    _task_id(file, content), self._moment(given.timestamp)
                ) as writer:
                    self._add_decision(writer, given)

    def _add_decision(self, writer: Writer, given: RavenDecision) -> None:
        known = self._logs.decisions.folder.log.many(line.id for line in writer.log.all())
        said = (given.decision, given.rationale)
        # The id of a decision holds its day, which for one without a date may have moved.
        if not given.timestamp and any((d.decision, d.reasoning) == said for d in known):
            self._counts[None] += 1
            return
        record = writer.add_decision(*said, given.alternatives, given.impact).record
        if writer.log.is_forgotten(record.id):
            raise _ForgottenError
        self._counts[None if record.id in {d.id for d in known} else "decisions"] += 1

    def _dialogues(self, file: Path, content: Any) -> None:
        for number, entry in enumerate(_entries_in(content, "sessions", "dialogues"), 1):
            with self._part(file, f"entry {number}"):
                if not isinstance(entry, Mapping):
                    raise InvalidInputError("it must be an object with a summary")
                start, end = (
                    entry.get("started_at"),
                    entry.get("ended_at") or entry.get("timestamp"),
                )
                times = {"started_at": self._moment(start or end)}
                times["ended_at"] = self._moment(end or start)
                dialogue = validated(Dialogue, {**entry, **times}, "dialogue")
                with self._writing(_task_id(file, content), dialogue.ended_at) as writer:
                    writer.agent, writer.session_id = str(entry.get("agent") or ""), None
                    when = times if start or end else None
                    key = content_id("raven", writer.task_id, when, dialogue.text)
                    if self._is_new("dialogues", writer, key):
                        writer.add_dialogue(dialogue, key)

    @contextmanager
    def _writing(self, task_id: str, at: datetime) -> Iterator[Writer]:
        """Adds to a task. One that is new here is closed until a working state opens it."""
        writer = Writer(self._logs, task_id)
        writer.at = at
        if not (task := writer.before):
            writer.save(State(status="closed", started_at=at, imported=True))
        elif not task.state.imported:
            # Work done here may have begun another round, which the folder knows nothing of.
            rounds = (line.round for line in task.lines if line.id.startswith("raven-"))
            writer.round = next(rounds, _HISTORY_ROUND)
        yield writer
        writer.show()


def _task_id(file: Path, content: Any) -> str:
    named = content.get("task_id") if isinstance(content, Mapping) else None
    return str(named or file.stem)
