"""Commands that forget, apply retention, show the model's usage and look for damage."""

from pathlib import Path
from typing import Annotated, Any

import typer

from brain_graph.app.cli.shell import JsonOption, Shell, SinceOption, in_vault, say, table, warn
from brain_graph.brains import Brains
from brain_graph.errors import InvalidInputError, SettingsError
from brain_graph.vault.usage import Costs, costs_of
from brain_graph.workflows.forgetting.result import Forgotten
from brain_graph.workflows.upkeep.doctor import Finding

commands = typer.Typer()


@commands.command()
@in_vault
def forget(
    shell: Shell,
    id: Annotated[
        str | None, typer.Argument(help="The id of a memory, message or record, or a deleted note.")
    ] = None,
    thread: Annotated[
        str | None, typer.Option(help="Alone, a whole conversation. With an id, its thread.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Remove a memory or a conversation for good, with all that was derived from it."""
    if id is not None:
        result = shell.services.forget(id, thread_id=thread, dry_run=dry_run)
    elif thread is not None:
        result = shell.services.forget_thread(thread, dry_run=dry_run)
    else:
        raise InvalidInputError("Give an id, or --thread for a whole conversation")
    shell.show(result, lambda _: _print_forgotten(result, dry_run))


@commands.command()
def sweep(
    root: Annotated[
        Path, typer.Argument(help="The root of a Brains, or its name in the database.")
    ],
    days: Annotated[float | None, typer.Option(help="In place of retention_days.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Forget every user's conversations that are past retention. Exits with 1 if a vault fails."""
    given: dict[str, Any] = {} if days is None else {"retention_days": days}
    with Brains(root, **given) as brains:
        swept = brains.sweep()
    if not (swept["users"] or swept["failed"]):
        raise InvalidInputError(
            f"No user under {root} has retention: check the name, and give --days or set"
            " BRAIN_RETENTION_DAYS"
        )
    told = f"Forgot {swept['messages']} messages in the vaults of {swept['users']} users."
    Shell(None, as_json, {}).show(swept, told)
    warn(f"{user}: {reason}" for user, reason in swept["failed"].items())
    raise typer.Exit(1 if swept["failed"] else 0)


@commands.command()
@in_vault
def usage(
    shell: Shell,
    since: SinceOption = None,
    root: Annotated[Path | None, typer.Option(help="All users of the Brains at this root.")] = None,
) -> None:
    """Show the memory model's calls and tokens, by purpose and by day."""
    if root:
        with Brains(root) as brains:
            costs = brains.usage(since)
        if not costs["users"]:
            raise InvalidInputError(f"There is no user under {root}")
    else:
        costs = costs_of(shell.services.core.usage.since(since))
    shell.show(costs, _print_costs)


@commands.command()
@in_vault
def doctor(
    shell: Shell,
    fix: Annotated[bool, typer.Option("--fix", help="Repair; nothing is discarded.")] = False,
) -> None:
    """Look for damage. Exits with 1 while any problem remains."""
    try:
        findings = shell.services.doctor.examine(fix=fix)
    except SettingsError as error:
        # Never repaired: dropping a misspelt exclude_paths would expose what it was meant to hide.
        findings = [Finding("bad_settings", str(error))]
    is_sound = all(finding.fixed for finding in findings)
    shell.show({"ok": is_sound, "findings": findings}, lambda _: _print_findings(findings, fix))
    raise typer.Exit(0 if is_sound else 1)


def _print_forgotten(result: Forgotten, dry_run: bool) -> None:
    forgot, deleted = ("Would forget", "Would delete") if dry_run else ("Forgot", "Deleted")
    say(
        f"{forgot} {result.id}: {len(result.removed_ids)} ids in {len(result.changed_files)} files."
    )
    for path in result.deleted_notes:
        say(f"{deleted} {path}")
    for path in result.kept_notes:
        say(f"Your own text is kept in {path}")
    if result.remaining:
        say("These stay, and may tell of the same:")
    for each in result.remaining:
        say(f"  {each.id} ({each.kind}): {each.text}")


def _print_costs(costs: Costs) -> None:
    if not costs["model_calls"]:
        say("The memory model was not called.")
        return
    purposes = costs["purposes"] | {"in all": costs}
    parts = {"Purpose": purposes, "Date": costs["days"], "User": costs.get("users", {})}
    for heading, each in ((heading, each) for heading, each in parts.items() if each):
        rows = [
            (name, c["model_calls"], f"{c['tokens']['input']:,}", f"{c['tokens']['output']:,}")
            for name, c in each.items()
        ]
        table((heading, "Calls", "Tokens in", "Tokens out"), rows)
        say("")


def _print_findings(findings: list[Finding], was_fixing: bool) -> None:
    for finding in findings:
        say(f"{'fixed' if finding.fixed else 'found'}: {finding.message}")
    if not findings:
        say("No problems found.")
    elif not was_fixing:
        say("`brain doctor --fix` repairs what it can, and discards nothing.")
