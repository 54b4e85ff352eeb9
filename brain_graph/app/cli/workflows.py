"""Commands that read conversations, write and check summaries, and give the brief and alerts."""

import sys
from collections import Counter
from typing import Annotated

import typer

from brain_graph.adapters.tools.results import plain
from brain_graph.app.cli.shell import Shell, in_vault, say, table, warn
from brain_graph.llm.answers import NO_MODEL
from brain_graph.workflows.alerts.engine import Check
from brain_graph.workflows.consolidation.audit import Audit
from brain_graph.workflows.consolidation.report import SCOPE_HELP, Report, model_faults
from brain_graph.workflows.extraction.report import Estimate, Extracted

commands = typer.Typer()


@commands.command()
@in_vault
def consolidate(
    shell: Shell,
    scope: Annotated[str, typer.Argument(help=f"{SCOPE_HELP}.")] = "full",
    scope_option: Annotated[str | None, typer.Option("--scope", help="The same as SCOPE.")] = None,
    thread: Annotated[str | None, typer.Option(help="For working: only this thread.")] = None,
) -> None:
    """Write the summaries that are missing or out of date."""
    shell.show(shell.services.consolidator.run(scope_option or scope, thread), _print_report)


@commands.command()
@in_vault
def extract(
    shell: Shell,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Read a backlog without asking.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate the cost.")] = False,
) -> None:
    """Have the memory model read what is unread, for facts, commitments, decisions and more."""
    cost = shell.services.extractor.estimate()
    if dry_run:
        shell.show(cost, _in_words(cost))
        return
    if cost["unread"]:
        typer.echo(_in_words(cost), err=True)
    is_backlog = cost["unread"] > shell.services.core.settings.extraction.backlog_messages
    # In a script, the command itself is the request.
    if is_backlog and not yes and sys.stdin.isatty():
        typer.confirm("Read them?", abort=True, err=True)
    shell.show(shell.services.extractor.run(), _print_extracted)


@commands.command()
@in_vault
def audit(
    shell: Shell,
    period: Annotated[
        list[str], typer.Argument(help="2026-02-16, 2026-W08, 2026-02, 'last week'.")
    ],
) -> None:
    """Walk from a summary down to its events. Exits with 1 if its audit trail is not true."""
    result = shell.services.consolidator.audit(" ".join(period))
    shell.show({"ok": result.ok, **plain(result)}, lambda _: print_audit(result))
    if not result.ok:
        raise typer.Exit(1)


@commands.command()
@in_vault
def brief(shell: Shell) -> None:
    """Show where things were left, and what is due."""
    shell.services.extractor.read_if_due()
    shell.show(shell.services.proactive.brief(), lambda fields: say(fields["formatted"]))


@commands.command()
@in_vault
def alerts(
    shell: Shell,
    dismiss: Annotated[str | None, typer.Option(help="The id of an alert to put away.")] = None,
    until: Annotated[str | None, typer.Option(help="With --dismiss: only until this day.")] = None,
) -> None:
    """Show what needs attention."""
    if until and not dismiss:
        raise typer.BadParameter("--until needs --dismiss")
    if not dismiss:
        shell.show(shell.services.proactive.check(), _print_alerts)
        return
    kind, colon, _ = dismiss.partition(":")
    if not colon:
        raise typer.BadParameter("--dismiss takes an id as `brain alerts` shows it")
    proactive = shell.services.proactive
    heard = proactive.feedback(kind, "dismissed", alert_id=dismiss, snooze_until=until)
    done = f"Snoozed until {heard.snooze_until:%Y-%m-%d %H:%M}." if until else "Dismissed."
    shell.show(heard, done)


def _print_report(report: Report) -> None:
    for path in report["written"]:
        say(f"Wrote {path}")
    for path in report["removed"]:
        say(f"Removed {path}, whose sources are gone")
    if not report["written"] and not report["removed"]:
        say("Everything is up to date.")
    if calls := report["model_calls"]:
        tokens = report["tokens"]
        say(
            f"Mode: {report['mode']}. Model calls: {calls}. Tokens: {tokens['input']} in,"
            f" {tokens['output']} out. New facts: {len(report['facts'])}."
        )
    warn([*model_faults(report), *report["dropped"]])


def _print_extracted(report: Extracted) -> None:
    counts = Counter(record["kind"] for record in report["records"])
    found = ", ".join(f"{kind} {count}" for kind, count in counts.items()) or "none"
    if report["read"] or report["unread"] or counts:
        tokens = report["tokens"]
        say(f"Read: {report['read']}. Still unread: {report['unread']}. Records: {found}.")
        say(
            f"Model calls: {report['model_calls']}. Tokens: {tokens['input']} in,"
            f" {tokens['output']} out."
        )
    elif NO_MODEL in report["fallback_reasons"]:
        say("No memory model is set, so nothing was read. Set `model` to have one.")
    else:
        say("Nothing is unread.")
    warn([*model_faults(report), *report["dropped"]])


def _in_words(cost: Estimate) -> str:
    return (
        f"Unread: {cost['unread']}. That takes about {cost['model_calls']} model calls and"
        f" {cost['input_tokens']:,} input tokens."
    )


def print_audit(result: Audit) -> None:
    audits = [result, *result.days]
    table(
        ("Period", "Events", "Represented", "In loss notes", "Confidence"),
        [(a.period, a.events, a.represented, a.accounted, f"{a.confidence:.2f}") for a in audits],
    )
    for line in result.decisions:
        say(f"\n{line.day} {line.headline}", "bold")
        if line.detail:
            say(f"  why: {line.detail}")
        say(f"  sources: {', '.join(line.sources)}")
    say("")
    for each in audits:
        for problem in each.problems:
            say(f"{each.path}: {problem}", "red")
    if result.ok:
        say("Every event is represented or accounted for, and every decision is kept.", "green")


def _print_alerts(check: Check) -> None:
    for alert in check.alerts:
        say(alert.message, "bold")
        say(f"  {alert.why_now}")
        say(f"  {alert.id}  from {', '.join(alert.sources)}", "dim")
    if check.reason:
        say(f"{check.reason}.")
