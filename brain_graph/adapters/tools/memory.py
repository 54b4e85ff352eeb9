"""The tools that search, open, write, recall, tally and forget."""

import json
from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field, field_validator

from brain_graph.adapters.tools.results import Result, plain
from brain_graph.adapters.tools.spec import Arguments, Call, Limit, Offset, Since, Until, tool
from brain_graph.context.answers.tally import Row, totals_of
from brain_graph.context.reading import ContentType
from brain_graph.core import Core
from brain_graph.errors import InvalidInputError
from brain_graph.kinds.facts.facts import Fact
from brain_graph.kinds.kind import Record
from brain_graph.kinds.linked.models import Decision
from brain_graph.kinds.working import DEFAULT_THREAD
from brain_graph.kinds.writing import WriteType
from brain_graph.language import amounts
from brain_graph.language.dates.clock import Clock
from brain_graph.language.fields import Confidence, IgnoreCase
from brain_graph.language.ids import short_id
from brain_graph.language.packing import how_many_fit, pieces
from brain_graph.language.sentences import estimate_tokens, one_line
from brain_graph.search.documents import Hit
from brain_graph.search.scope import Scope
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.events import Event
from brain_graph.vault.akashic.messages import Message, is_unique, with_thread
from brain_graph.workflows.forgetting.requests import Asking

_PAGE_TOKENS = 3_500
_MOST_ROWS = 150


class SearchArguments(Arguments):
    query: str
    limit: Limit = 10
    path: str | None = Field(None, description="Only this file or folder")
    kind: str | None = Field(None, description="note, message, fact, decision…")
    since: Since = None
    until: Until = None
    offset: Offset = 0


@tool(SearchArguments, "reads", shows="unexpired")
def brain_search(call: Call, args: SearchArguments) -> Result:
    """Search long-term memory: notes, past conversations, facts and records. Use it when the answer
    may depend on the past.
    """
    return search_page(call.services.core, args)


def search_page(core: Core, args: SearchArguments, *, explain: bool = False) -> Result:
    known = core.features.search_kinds
    scope = Scope.as_asked(core.clock, args.path, args.since, args.until, args.kind, known)
    hits = core.search.search(
        args.query, limit=args.offset + args.limit, scope=scope, explain=explain
    )
    understood = {"since": scope.since, "until": scope.until}
    return {
        "results": [
            {**hit_fields(hit), "id": core.search.id_to_show(hit.id, hit.path)}
            for hit in hits[args.offset :]
        ],
        **{name: core.clock.day_of(moment) for name, moment in understood.items() if moment},
        **({"note": notice} if (notice := core.search.index.notice) else {}),
    }


class GetArguments(Arguments):
    type: Annotated[ContentType, IgnoreCase] = Field(
        description="profile: the user; working: this thread's notes; about: a person or project"
    )
    key: str | None = Field(None, description="An [id], path, name, or period such as '2026-W07'")
    page: int = Field(1, ge=1)


@tool(GetArguments, "reads", shows="unexpired")
def brain_get(call: Call, args: GetArguments) -> Result:
    """Read in full a memory that was cut short, a file, or a period's summary."""
    content = call.services.get(args.type, args.key, call.thread_id)
    text = content.text
    if content.messages and content.path:
        text = _conversation(content.messages, content.path, call.services.core.clock)
    pages = _pages(text)
    if args.page > len(pages):
        raise InvalidInputError(f"page must be from 1 to {len(pages)}")
    result = {"content": pages[args.page - 1], "page": args.page, "pages": len(pages)}
    if content.path:
        result["path"] = content.path
    if args.page < len(pages):
        result["next"] = f"Call again with page={args.page + 1} for more"
    return result


class WriteArguments(Arguments):
    also_called: ClassVar[dict[str, str]] = {"due_date": "date", "owner": "assigned_to"}

    type: Annotated[WriteType, IgnoreCase] = Field(
        description="working: progress; scratch: a passing thought"
    )
    content: str = Field(description="One sentence. 'CONTEXT: …' sets this thread's summary")
    replaces: str | None = Field(None, description="Id of what this makes untrue")
    until: str | None = Field(None, description="A temporary fact's last day")
    date: str | None = Field(None, description="When it is due or happens")
    assigned_to: str | None = Field(None, description="If not the user")
    amount: float | None = None
    unit: str | None = None
    when: str | None = Field(None, description="A lesson's kind of job")
    reasoning: str | None = None
    confidence: Confidence = "medium"

    @field_validator("replaces", mode="before")
    @classmethod
    def _one_or_several(cls, given: object) -> object:
        return ", ".join(map(str, given)) if isinstance(given, list) else given


@tool(WriteArguments, "writes")
def brain_write(call: Call, args: WriteArguments) -> Result:
    """Remember what the user tells, even in passing. A fact is lasting: their life, people, health,
    tastes or how to answer them. A commitment is a to-do, reminder or promise. A happening is a
    dated event, plan or expense. A lesson is how to do a kind of job.
    """
    services, fields = call.services, args.model_dump()
    if args.type in ("working", "scratch", "decision"):
        fields["content"] = call.marked(args.content)
    if args.type == "lesson":
        fields["agent"] = (call.config or {}).get("metadata", {}).get("lc_agent_name")
    written = services.write(**fields, thread_id=call.thread_id, run=call.run)
    result: Result = {"id": written.id, "type": args.type}
    if isinstance(written, Record):
        # It shows how the date was read.
        result["stored"] = written.text
    elif isinstance(written, Decision):
        result["possible_reversals"] = services.proactive.possible_reversals(written)
    elif isinstance(written, Fact):
        day_of = services.core.clock.day_of
        result |= {"until": written.until} if written.until else {}
        result["may_replace"] = [
            {"id": fact.id, "at": day_of(fact.at), "text": fact.text}
            for fact in services.facts.rivals(written)
        ]
        if result["may_replace"]:
            result["next"] = "If one is now untrue, write this again with its id in `replaces`"
    return result


class RecallArguments(Arguments):
    query: str | None = None
    since: Since = None
    until: Until = None
    limit: Limit = 20
    offset: Offset = 0


@tool(RecallArguments, "reads")
def brain_recall(call: Call, args: RecallArguments) -> Result:
    """List what happened in a period (default: seven days), in time order. To find a subject, use
    brain_search.
    """
    clock = call.services.core.clock
    found = call.services.recall(**args.model_dump())
    return {
        "results": [_event_fields(event, clock) for event in found.events],
        "total": found.total,
        "since": clock.day_of(found.since),
        "until": clock.day_of(found.until or clock.now()),
    }


class TallyArguments(Arguments):
    query: str = Field(description="'food', 'km run'")
    since: str | None = None
    until: str | None = None
    offset: Offset = 0


@tool(TallyArguments, "reads")
def brain_tally(call: Call, args: TallyArguments) -> Result:
    """Count and add up expenses and other happenings."""
    found = call.services.tally(args.query, args.since, args.until)
    result: Result = {"count": found.count, "totals": _sums(found.rows), "is_whole": found.is_whole}
    result |= {name: day for name in ("since", "until") if (day := getattr(found, name))}
    if added := [row for row in found.quotes if row.amount is not None]:
        result["totals_with_quotes"] = _sums([*found.rows, *added])
    if not found.is_whole:
        result["note"] = "Unread messages may hold more. Check `quotes`, which are from those"
    lists = {"rows": found.rows, "quotes": found.quotes}
    lists |= {"planned_not_counted": found.planned, "others_not_counted": found.others[::-1]}
    every = [(name, row) for name, rows in lists.items() for row in rows][args.offset :]
    fields = [_row_fields(call.services.core, row) for _, row in every[:_MOST_ROWS]]
    texts = (json.dumps(each, ensure_ascii=False) for each in fields)
    shown = max(how_many_fit(texts, _PAGE_TOKENS - 200), 1)
    for (name, _), row in zip(every, fields[:shown], strict=False):
        result.setdefault(name, []).append(row)
    if len(every) > shown:
        result["next"] = f"{len(every) - shown} more rows: use offset={args.offset + shown}"
    return result


class ForgetArguments(Arguments):
    id: str = Field(description="An [id], or a deleted note's path")
    thread_id: str | None = Field(None, description="If several threads have that message id")


@tool(ForgetArguments, "destroys")
def brain_forget(call: Call, args: ForgetArguments) -> Result:
    """Permanently remove a memory, message or record and all that was derived from it, only when
    the user asks you to forget it. Tell them what the result says is not gone.
    """
    is_in_run = "langgraph_node" in (call.config or {}).get("metadata", {})
    asked_in = call.thread_id or (DEFAULT_THREAD if is_in_run else None)
    if call.is_off_the_record:
        # The request was never stored, and the thread's latest message is another.
        asked_in = None
    forgotten = call.services.forget(
        args.id,
        thread_id=args.thread_id or call.thread_id,
        asking=Asking(asked_in, is_in_run) if asked_in else None,
    )
    return {"notice": forgotten.notice, **vars(forgotten)}


def _sums(rows: list[Row]) -> dict[str, str]:
    """Add up the amounts for each unit, as texts, which JSON's readers do not round."""
    return {
        unit: amounts.written(total, unit).split()[0] for unit, total in totals_of(rows).items()
    }


def _row_fields(core: Core, row: Row) -> Result:
    path = thread_path(row.thread_id or "")
    key = core.search.id_to_show(row.id, path) if row.is_quote else short_id(row.id)
    fields = {"id": key, "date": str(row.date), "speaker": row.speaker, "text": row.text}
    fields["amount"] = None if row.amount is None else amounts.written(row.amount, row.unit)
    return {name: value for name, value in fields.items() if value}


def hit_fields(hit: Hit) -> Result:
    fields = {**plain(hit), "at": hit.at.isoformat(timespec="seconds")}
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def _event_fields(event: Event, clock: Clock) -> Result:
    return {
        "id": event.id,
        "timestamp": clock.local(event.timestamp).isoformat(timespec="seconds"),
        "type": event.type,
        "source": event.source,
        "priority": event.priority,
        "data": {k: v for k, v in event.data.items() if k not in ("vault_path", "metadata")},
    }


def _pages(text: str) -> list[str]:
    def escaped(page: str) -> int:
        return estimate_tokens(json.dumps(page, ensure_ascii=False))

    return list(pieces(text, _PAGE_TOKENS, escaped)) or [""]


def _conversation(said: Sequence[Message], path: str, clock: Clock) -> str:
    """Write each message under its id, time and speaker. Its further lines are indented."""
    lines = []
    for message in said:
        key = short_id(message.id) if is_unique(message.id) else with_thread(message.id, path)
        role = f" ({message.role})" if message.name else ""
        text = "\n  ".join(message.content.splitlines())
        speaker = one_line(message.speaker) + role
        lines.append(f"[{key}] {clock.local(message.at):%Y-%m-%d %H:%M} {speaker}: {text}")
    return "\n".join(lines)
