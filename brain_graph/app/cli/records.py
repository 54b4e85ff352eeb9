"""Commands that list, add and change records. A parameter is named as in the tool that it calls."""

from typing import Annotated

import typer

from brain_graph.adapters.tools.records import (
    brain_check_commitments,
    brain_decision_history,
    brain_log_decision,
    brain_log_meeting,
    brain_people_lookup,
    brain_relationship_map,
    brain_track_commitment,
    brain_update_commitment,
    brain_update_decision,
    brain_update_person,
)
from brain_graph.adapters.tools.results import Result
from brain_graph.app.cli.shell import LimitOption, Shell, SinceOption, UntilOption, in_vault, warn
from brain_graph.errors import InvalidInputError
from brain_graph.language.ids import short_id

Text = str | None
Texts = list[str] | None
With = Annotated[Texts, typer.Option("--with", help="A participant; repeat for more.")]
When = Annotated[Text, typer.Option(help="When; today unless given.")]
Due = Annotated[Text, typer.Option("--due", help="Friday, 2026-03-15, 다음 주 금요일.")]
Supersedes = Annotated[Text, typer.Option(help="The id of the decision that it replaces.")]
Person = Annotated[Text, typer.Option(help="Only this person's.")]
Role = Annotated[Text, typer.Option(help="Their job.")]
Company = Annotated[Text, typer.Option(help="Where they work.")]
Relationship = Annotated[Text, typer.Option(help="team, investor, customer…")]

commands = typer.Typer()
commands.add_typer(meetings := typer.Typer(invoke_without_command=True), name="meetings")
commands.add_typer(decisions := typer.Typer(invoke_without_command=True), name="decisions")
commands.add_typer(people := typer.Typer(invoke_without_command=True), name="people")
commands.add_typer(commitments := typer.Typer(invoke_without_command=True), name="commitments")


@commands.command()
@in_vault
def records(
    shell: Shell,
    kind: Annotated[str, typer.Argument(help="A built-in kind, or one of the developer's.")],
    every: Annotated[bool, typer.Option("--all", help="Also those that have ended.")] = False,
) -> None:
    """List the records of any kind."""
    found, day_of = shell.services.kinds[kind].all(every), shell.services.core.clock.day_of
    rows = [(short_id(r.id), day_of(r.at), r.text, short_id(r.superseded_by or "")) for r in found]
    shell.show_table(found, ("Id", "Date", "Record", "Superseded by"), rows, "No records.")


@meetings.callback()
@in_vault
def list_meetings(
    shell: Shell,
    person: Person = None,
    since: SinceOption = None,
    until: UntilOption = None,
    limit: LimitOption = 20,
) -> None:
    """List meetings, or log one."""
    services, day_of = shell.services, shell.services.core.clock.day_of
    page = services.records.meetings.history(person=person, since=since, until=until, limit=limit)
    rows = [(day_of(m.timestamp), m.title, ", ".join(m.participants), m.id) for m in page.results]
    shell.show_table(page, ("Date", "Meeting", "With", "Id"), rows, "No meetings.")


@meetings.command("log")
@in_vault
def log_meeting(
    shell: Shell,
    title: str,
    notes: Annotated[str, typer.Argument(help="What was discussed.")] = "",
    participants: With = None,
    decisions: Annotated[Texts, typer.Option("--decision", help="Repeat for more.")] = None,
    action: Annotated[Texts, typer.Option(help="'task | who | due'; repeat.")] = None,
    date: When = None,
) -> None:
    """Record a meeting with its decisions and action items."""
    items = [_action_item(text) for text in action or ()]
    result = shell.call(brain_log_meeting, participants=participants or [], action_items=items)
    _report(shell, result, "Logged {meeting_id} in {vault_path}")


@decisions.callback()
@in_vault
def list_decisions(
    shell: Shell,
    query: Annotated[Text, typer.Option("--query", "-q", help="Rank by these words.")] = None,
    topic: Annotated[Text, typer.Option(help="Words that every result must have.")] = None,
    person: Person = None,
    since: SinceOption = None,
    until: UntilOption = None,
    as_of: Annotated[Text, typer.Option(help="Only what was in force on this date.")] = None,
    limit: LimitOption = 20,
) -> None:
    """List decisions, or log or update one."""
    result = shell.call(brain_decision_history)
    rows = [(d["date"], d["decision"], d["status"], d["decision_id"]) for d in result["results"]]
    shell.show_table(result, ("Date", "Decision", "Status", "Id"), rows, "No decisions.")


@decisions.command("log")
@in_vault
def log_decision(
    shell: Shell,
    title: str,
    decision: str,
    reasoning: Annotated[str, typer.Option(help="Why.")] = "",
    alternatives: Annotated[Texts, typer.Option("--alternative", help="Repeat for more.")] = None,
    participants: With = None,
    confidence: Annotated[Text, typer.Option(help="high, medium or low.")] = None,
    expected_outcome: Annotated[Text, typer.Option(help="What should happen.")] = None,
    supersedes: Supersedes = None,
    date: When = None,
) -> None:
    """Record a decision."""
    _report(shell, shell.call(brain_log_decision), "Logged {decision_id} in {vault_path}")


@decisions.command("update")
@in_vault
def update_decision(
    shell: Shell,
    decision_id: str,
    status: Annotated[Text, typer.Option(help="proposed, decided, implemented, reversed.")] = None,
    outcome: Annotated[Text, typer.Option(help="What came of it.")] = None,
    assessment: Annotated[Text, typer.Option(help="positive, neutral or negative.")] = None,
    supersedes: Supersedes = None,
    unrelated_to: Annotated[Text, typer.Option(help="The id of a false reversal.")] = None,
) -> None:
    """Change a decision's status, add an outcome, or link it to an earlier one."""
    _report(shell, shell.call(brain_update_decision), "{title}: {status}")


@people.callback()
@in_vault
def list_people(
    shell: Shell,
    name: Annotated[Text, typer.Option(help="A name, a part of one or an alias.")] = None,
    role: Role = None,
    company: Company = None,
    relationship: Relationship = None,
    limit: LimitOption = 20,
) -> None:
    """List people, or update or map one."""
    result = shell.call(brain_people_lookup)
    shown = ("name", "role", "company", "relationship", "last_seen", "interaction_count")
    rows = [[person[key] for key in shown] for person in result["results"]]
    columns = ("Name", "Role", "Company", "Relationship", "Last seen", "Meetings")
    shell.show_table(result, columns, rows, "Nobody found.")


@people.command("update")
@in_vault
def update_person(
    shell: Shell,
    name: str,
    role: Role = None,
    company: Company = None,
    email: Annotated[Text, typer.Option(help="Their email address.")] = None,
    phone: Annotated[Text, typer.Option(help="Their phone number.")] = None,
    relationship: Relationship = None,
    aliases: Annotated[Texts, typer.Option("--alias", help="Repeat for more.")] = None,
    notes: Annotated[Text, typer.Option(help="Something to add.")] = None,
    merge_with: Annotated[Text, typer.Option(help="Their other record.")] = None,
) -> None:
    """Create or change a profile, or merge two."""
    _report(shell, shell.call(brain_update_person), "Saved {name} in {vault_path}")


@people.command("map")
@in_vault
def map_person(
    shell: Shell,
    name: str,
    depth: Annotated[int, typer.Option(help="How many steps away to go, up to 3.")] = 1,
) -> None:
    """Print who a person works with, as a Mermaid diagram."""
    _report(shell, shell.call(brain_relationship_map, person_name=name), "{mermaid}")


@commitments.callback()
@in_vault
def list_commitments(
    shell: Shell,
    status: Annotated[Text, typer.Option(help="open, overdue, pending, done…")] = None,
    person: Person = None,
    limit: LimitOption = 50,
) -> None:
    """List commitments, or add or update one."""
    result = shell.call(brain_check_commitments)
    rows = [
        (
            item["due_date"] or item.get("due_as_said"),
            item["description"],
            item["assigned_to"],
            "overdue" if item["overdue"] else item["status"],
            item["id"],
        )
        for item in result["results"]
    ]
    shell.show_table(result, ("Due", "Commitment", "Who", "Status", "Id"), rows, "No commitments.")


@commitments.command("add")
@in_vault
def add_commitment(shell: Shell, description: str, assigned_to: str, due_date: Due = None) -> None:
    """Track something that a person promised to do."""
    _report(shell, shell.call(brain_track_commitment), "Tracking {id}; due date: {due_date}")


@commitments.command("update")
@in_vault
def update_commitment(
    shell: Shell,
    commitment_id: str,
    status: Annotated[Text, typer.Option(help="pending, in_progress, done, cancelled.")] = None,
    due_date: Due = None,
    assigned_to: Annotated[Text, typer.Option(help="Who takes it over.")] = None,
) -> None:
    """Finish, cancel, move or reassign a commitment."""
    line = "{description}: {status}; due date: {due_date}"
    _report(shell, shell.call(brain_update_commitment), line)


def _action_item(text: str) -> dict[str, str]:
    parts = [part.strip() for part in text.split("|")]
    if len(parts) not in (2, 3):
        raise InvalidInputError(
            f"--action must be 'task | who' or 'task | who | due', not {text!r}"
        )
    return dict(zip(("task", "assignee", "due_date"), parts, strict=False))


def _report(shell: Shell, result: Result, line: str) -> None:
    """Print `line` with the result's fields filled in, and its warnings."""
    fields = {key: "none" if value is None else value for key, value in result.items()}
    shell.show(result, line.format_map(fields))
    warn(() if shell.as_json else result.get("warnings", ()))
