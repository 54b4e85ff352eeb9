"""The tools for commitments, meetings, people and decisions, and one for each developer's kind."""

from datetime import date
from functools import partial
from typing import Annotated, Any, ClassVar, Optional

from pydantic import Field, create_model

from brain_graph.adapters.tools.results import Result
from brain_graph.adapters.tools.spec import (
    Arguments,
    Call,
    Limit,
    Names,
    Offset,
    Since,
    Tool,
    Until,
    tool,
)
from brain_graph.kinds.calls import Saved
from brain_graph.kinds.commitments.commitments import StatusFilter
from brain_graph.kinds.declared import DeclaredRecords
from brain_graph.kinds.kind import Kind
from brain_graph.kinds.linked.models import (
    Assessment,
    Commitment,
    CommitmentStatus,
    Decision,
    DecisionStatus,
    Person,
    Relationship,
)
from brain_graph.kinds.meetings import ActionItem
from brain_graph.kinds.people.relationships import MAX_DEPTH
from brain_graph.kinds.writing import answering
from brain_graph.language.dates.clock import Clock
from brain_graph.language.dates.parse import parse_moment
from brain_graph.language.fields import Confidence, IgnoreCase, without_fillers
from brain_graph.limits import require_text

RelationshipArgument = Annotated[Relationship | None, IgnoreCase, Field(description="To the user")]

_RATE_IT = {
    "next": "The outcome is saved, but debates and reviews count it only with an assessment. Call"
    " again with just decision_id and assessment; ask the user if it is not clear."
}

SAVE = "brain_save_"


class TrackArguments(Arguments):
    description: str
    assigned_to: str
    due_date: str | None = Field(None, description="As said: 'Friday', '내일'")


@tool(TrackArguments, "writes")
def brain_track_commitment(call: Call, args: TrackArguments) -> Result:
    """Track what a person promised, so that it is raised when due."""
    services = call.services
    services.facts.refuse_if_borrowed(args.description, call.run, call.thread_id)
    owner = require_text(args.assigned_to, "assigned_to")
    said = answering(services.core, call.thread_id)
    with services.core.vault.transaction():
        warnings = services.records.people.introduce([owner], services.core.clock.now()).warnings
        key = services.promises.track(args.description, owner, args.due_date, said).id
    return _saved(call, Saved(services.records.commitments.get(key), warnings))


class UpdateCommitmentArguments(Arguments):
    commitment_id: str
    status: Annotated[CommitmentStatus | None, IgnoreCase] = None
    due_date: str | None = Field(None, description="'none' removes it")
    assigned_to: str | None = None


@tool(UpdateCommitmentArguments, "writes")
def brain_update_commitment(call: Call, args: UpdateCommitmentArguments) -> Result:
    """Complete, cancel or move a commitment as soon as the user tells of it."""
    changes: Result = args.model_dump() | {"due_date": args.due_date or None}
    return _saved(call, call.services.records.commitments.update(**changes))


class CheckArguments(Arguments):
    status: Annotated[StatusFilter | None, IgnoreCase] = None
    person: str | None = None
    overdue_only: bool = False
    limit: Limit = 50
    offset: Offset = 0


@tool(CheckArguments, "reads", shows="records")
def brain_check_commitments(call: Call, args: CheckArguments) -> Result:
    """List what is due, overdue or owed, the most urgent first."""
    page = call.services.records.commitments.check(
        args.status,
        person=args.person,
        overdue_only=args.overdue_only,
        limit=args.offset + args.limit,
    )
    today = call.services.core.clock.today()
    results = [_commitment_fields(item, today) for item in page.results[args.offset :]]
    return {"results": results, "total": page.total, "summary": page.summary}


def _commitment_fields(commitment: Commitment, today: date) -> Result:
    fields: Result = {
        "id": commitment.id,
        "description": commitment.description,
        "assigned_to": commitment.assigned_to,
        "due_date": commitment.due,
        "status": commitment.status,
        "overdue": commitment.is_overdue(today),
    }
    if commitment.is_in_doubt(today):
        fields["may_be_done"] = True
    if commitment.due_date and not commitment.due:
        fields["due_as_said"] = commitment.due_date
    if commitment.from_note:
        fields |= {"vault_path": commitment.vault_path, "line": commitment.line}
    if commitment.recurrence:
        fields["repeats"] = commitment.recurrence
    return fields


def _saved(call: Call, saved: Saved[Commitment]) -> Result:
    return {
        "commitment_id": saved.record.id,
        **_commitment_fields(saved.record, call.services.core.clock.today()),
        "vault_path": saved.record.vault_path,
        "warnings": saved.warnings,
    }


class MeetingArguments(Arguments):
    title: str
    participants: Names = Field(description="Full names")
    notes: str
    decisions: list[str] = Field([], description="One sentence each")
    action_items: list[ActionItem] = Field([])
    date: str | None = None


@tool(MeetingArguments, "writes")
def brain_log_meeting(call: Call, args: MeetingArguments) -> Result:
    """Record a meeting with its people, decisions and action items: do not log those again."""
    records = call.services.records
    saved = records.meetings.log(**args.model_dump(), thread_id=call.thread_id)
    meeting, clock = saved.record, call.services.core.clock
    owed = records.commitments.folder.log.many(meeting.commitment_ids)
    decided = records.decisions.folder.log.many(meeting.decision_ids)
    suspects = map(call.services.proactive.possible_reversals, decided)
    return {
        "meeting_id": meeting.id,
        "vault_path": meeting.vault_path,
        "event_id": meeting.event_id,
        "decision_ids": meeting.decision_ids,
        "commitment_ids": meeting.commitment_ids,
        "date": clock.day_of(meeting.timestamp),
        "participants": meeting.participants,
        "commitments": [_commitment_fields(item, clock.today()) for item in owed],
        "possible_reversals": [found for each in suspects for found in each],
        "warnings": saved.warnings,
    }


class LookupArguments(Arguments):
    name: str | None = Field(None, description="Or part of one, an email or a phone")
    role: str | None = None
    company: str | None = None
    relationship: RelationshipArgument = None
    limit: Limit = 20
    offset: Offset = 0


@tool(LookupArguments, "reads", shows="records")
def brain_people_lookup(call: Call, args: LookupArguments) -> Result:
    """Find people the user knows, with their last meeting."""
    filters = args.model_dump(exclude={"limit", "offset"})
    page = call.services.records.people.lookup(**filters, limit=args.offset + args.limit)
    clock = call.services.core.clock
    results = [_person_fields(person, clock) for person in page.results[args.offset :]]
    if args.name and len(results) == 1:
        results[0] |= _page_fields(call, page.results[-1].id)
    return {"results": results, "total": page.total}


class UpdatePersonArguments(Arguments):
    name: str
    role: str | None = None
    company: str | None = None
    email: str | None = None
    phone: str | None = None
    relationship: RelationshipArgument = None
    aliases: Names = Field([], description="To add")
    notes: str | None = Field(None, description="To add")
    merge_with: str | None = Field(None, description="A duplicate to fold in. Ask first")


@tool(UpdatePersonArguments, "writes")
def brain_update_person(call: Call, args: UpdatePersonArguments) -> Result:
    """Add or update a person when you learn who they are, or merge two."""
    changes = without_fillers(args.model_dump(exclude={"name"}))
    person = call.services.records.people.update(args.name, **changes)
    return _person_fields(person, call.services.core.clock)


class MapArguments(Arguments):
    person_name: str
    depth: int = Field(1, ge=1, le=MAX_DEPTH, description="1 to 3")


@tool(MapArguments, "reads", shows="records")
def brain_relationship_map(call: Call, args: MapArguments) -> Result:
    """Show who a person works with, with a diagram."""
    found = call.services.records.relationships.map(args.person_name, args.depth)
    return {
        "nodes": [
            {"name": person.name, "relationship": person.relationship, "depth": depth}
            for person, depth in found.nodes
        ],
        "edges": [{**vars(edge), "weight": edge.weight} for edge in found.edges],
        "mermaid": found.mermaid,
        "weaker_ties_left_out": found.omitted,
    }


def _page_fields(call: Call, person: str) -> Result:
    records, clock = call.services.records, call.services.core.clock
    owed = records.commitments.check("open", person=person, limit=5).results
    return {
        "meetings": [
            {"id": m.id, "date": clock.day_of(m.at), "title": m.title}
            for m in records.meetings.history(person=person, limit=5).results
        ],
        "decisions": [
            {"id": d.id, "date": clock.day_of(d.at), "title": d.title, "status": d.status}
            for d in records.decisions.history(person=person, limit=5).results
        ],
        "open_commitments": [_commitment_fields(c, clock.today()) for c in owed],
    }


def _person_fields(person: Person, clock: Clock) -> Result:
    return {
        **person.model_dump(include={"id", "name", "aliases", "role", "company", "relationship"}),
        "email": person.email,
        "phone": person.phone,
        "first_seen": clock.day_of(person.first_seen),
        "last_seen": clock.day_of(person.last_seen),
        "interaction_count": person.interaction_count,
        "notes": person.notes,
        "vault_path": person.vault_path if person.has_own_note else None,
    }


class LogArguments(Arguments):
    title: str
    decision: str
    reasoning: str
    context: str = ""
    alternatives: list[str] = Field([], description="Turned down")
    participants: Names = Field([])
    confidence: Confidence = "medium"
    expected_outcome: str | None = None
    supersedes: str | None = Field(None, description="Id of the decision it replaces")
    date: str | None = None


@tool(LogArguments, "writes")
def brain_log_decision(call: Call, args: LogArguments) -> Result:
    """Record a decision. If it returns possible_reversals, ask the user whether it replaces them,
    then call brain_update_decision.
    """
    args = args.model_copy(update={"decision": call.marked(args.decision)})
    saved = call.services.records.decisions.log(**args.model_dump(), thread_id=call.thread_id)
    decision = saved.record
    return {
        "decision_id": decision.id,
        "vault_path": decision.vault_path,
        "event_id": decision.event_id,
        "date": call.services.core.clock.day_of(decision.timestamp),
        "possible_reversals": call.services.proactive.possible_reversals(decision),
        "warnings": saved.warnings,
    }


class UpdateDecisionArguments(Arguments):
    decision_id: str
    status: Annotated[DecisionStatus | None, IgnoreCase] = Field(
        None, description="All but reversed put it back in force"
    )
    outcome: str | None = None
    assessment: Annotated[Assessment | None, IgnoreCase] = Field(None, description="Of the outcome")
    supersedes: str | None = Field(None, description="Id of the decision it replaces, or 'none'")
    unrelated_to: str | None = Field(None, description="Id of a decision it does not conflict with")


@tool(UpdateDecisionArguments, "writes")
def brain_update_decision(call: Call, args: UpdateDecisionArguments) -> Result:
    """Change a decision's status, add its outcome, or say whether it replaces another."""
    changes = without_fillers(args.model_dump(exclude={"decision_id"}))
    decision = call.services.records.decisions.update(args.decision_id, **changes)
    is_unrated = changes.get("outcome") and not changes.get("assessment")
    return decision_fields(decision, call.services.core.clock) | (_RATE_IT if is_unrated else {})


class HistoryArguments(Arguments):
    query: str | None = None
    topic: str | None = Field(None, description="Words that must occur")
    person: str | None = None
    since: Since = None
    until: Until = None
    as_of: str | None = Field(None, description="In force on this date")
    limit: Limit = 20
    offset: Offset = 0


@tool(HistoryArguments, "reads", shows="records")
def brain_decision_history(call: Call, args: HistoryArguments) -> Result:
    """Look up decisions with reasons and outcomes: for "what did we decide?", and before advising
    on what may be settled.
    """
    clock = call.services.core.clock
    filters = args.model_dump(exclude={"limit", "offset"})
    page = call.services.records.decisions.history(**filters, limit=args.offset + args.limit)
    understood = {
        name: clock.day_of(
            parse_moment(filters[name], clock, edge="start" if name == "since" else "end")
        )
        for name in ("since", "until", "as_of")
        if filters[name] and filters[name].strip()
    }
    results = [decision_fields(decision, clock) for decision in page.results[args.offset :]]
    return {"results": results, "total": page.total, **understood}


def decision_fields(decision: Decision, clock: Clock) -> Result:
    optional = {
        "participants": decision.participants,
        "context": decision.context,
        "alternatives": decision.alternatives_considered,
        "expected_outcome": decision.expected_outcome,
        "outcomes": decision.outcomes,
        "supersedes": decision.supersedes,
        "superseded_by": decision.superseded_by,
        "unrelated_to": decision.unrelated_to,
        "task_id": decision.task_id,
    }
    return {
        "decision_id": decision.id,
        "title": decision.title,
        "decision": decision.decision,
        "reasoning": decision.reasoning,
        "status": decision.status,
        "confidence": decision.confidence,
        "date": clock.day_of(decision.timestamp),
        **{key: value for key, value in optional.items() if value},
        "vault_path": decision.vault_path,
    }


class _OwnFields(Arguments):
    """A developer's fields mean what their class says, whatever they are called."""

    also_called: ClassVar[dict[str, str]] = {}
    record_ids = ()


def saving_tool(kind: Kind[Any]) -> Tool[Any]:
    """`brain_save_NAME`, whose arguments are the kind's fields. An update may leave any out."""
    fields = {_argument_for(name): field for name, field in kind.schema.model_fields.items()}
    optional: dict[str, Any] = {
        name: (Optional[field.annotation], Field(None, description=field.description))  # noqa: UP045
        for name, field in fields.items()
    }
    optional[_id_name(kind)] = (str | None, Field(None, description="The [id] of one to change"))
    arguments = create_model(SAVE + kind.name, __base__=_OwnFields, **optional)
    required = [name for name, field in fields.items() if field.is_required()]
    sentences = [
        f"Remember or update a record of the kind {kind.name}.",
        kind.description,
        f"A new one needs {', '.join(required)}." * bool(required),
        f"One with a known {kind.key} is updated." * bool(kind.key),
        "In an update, fields left out stay as they are.",
    ]
    description = " ".join(filter(None, sentences))
    return Tool(SAVE + kind.name, description, arguments, "writes", partial(_save, kind))


def _save(kind: Kind[Any], call: Call, args: Arguments) -> Result:
    records = call.services.kinds[kind.name]
    assert isinstance(records, DeclaredRecords)
    names = {_argument_for(name): name for name in kind.schema.model_fields}
    # In strict mode a model sends "" for each text that it leaves out.
    given = {names.get(name, name): value for name, value in args if value not in (None, "")}
    record_id = given.pop(_id_name(kind), None)
    fields, said = kind.fields_of(given), answering(call.services.core, call.thread_id)
    with call.services.core.vault.transaction():
        if record_id:
            record = records.change(record_id, fields, said)
        elif known := records.with_key_of(fields := records.with_known_key(fields)):
            record = records.get(records.revise(known, fields, said))
        else:
            record = records.write(kind.read(fields), said)
    return {"id": record.id, "kind": kind.name, "value": record.value}


def _argument_for(field: str) -> str:
    """LangGraph puts its own object into any argument named `runtime`."""
    return "runtime_" if field == "runtime" else field


def _id_name(kind: Kind[Any]) -> str:
    return "memory_id" if "record_id" in kind.schema.model_fields else "record_id"
