"""Commands that search, open, write and recall, and that list facts and conversations."""

from typing import Annotated

import typer

from brain_graph.adapters.tools.memory import brain_recall, brain_search, brain_write, search_page
from brain_graph.adapters.tools.results import Result, plain
from brain_graph.app.cli.shell import (
    LimitOption,
    Shell,
    SinceOption,
    UntilOption,
    in_vault,
    say,
    table,
)
from brain_graph.kinds.facts.facts import FACTS_NOTE, Fact
from brain_graph.language.ids import short_id
from brain_graph.language.sentences import clip, one_line
from brain_graph.vault.akashic.events import words_in

commands = typer.Typer()

facts = typer.Typer(invoke_without_command=True)
commands.add_typer(facts, name="facts")


@commands.command()
@in_vault
def search(
    shell: Shell,
    query: Annotated[list[str], typer.Argument(help="A question or keywords.")],
    limit: LimitOption = 10,
    path: Annotated[str | None, typer.Option(help="Only this file or folder.")] = None,
    kind: Annotated[str | None, typer.Option(help="Only note, message, fact and so on.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show what made each score.")] = False,
) -> None:
    """Search notes, conversations and records."""
    shell.sync()
    filters = {"limit": limit, "path": path, "kind": kind, "since": since, "until": until}
    arguments = brain_search.parse({"query": " ".join(query), **filters})
    shell.show(plain(search_page(shell.services.core, arguments, explain=explain)), _print_hits)


@commands.command()
@in_vault
def get(
    shell: Shell,
    type: Annotated[
        str, typer.Argument(help="soul, profile, working, daily, weekly, monthly, file or id.")
    ],
    key: Annotated[str | None, typer.Argument(help="The thread, period, path or id.")] = None,
) -> None:
    """Print one thing in full."""
    content = shell.services.read(type, key)
    shell.show({"content": content.text, "path": content.path}, content.text)


@commands.command()
@in_vault
def write(
    shell: Shell,
    type: Annotated[
        str,
        typer.Argument(help="fact, commitment, happening, lesson, decision, working or scratch."),
    ],
    content: Annotated[str, typer.Argument(help="What to remember.")],
    replaces: Annotated[
        str | None, typer.Option(help="The fact or lesson that has changed.")
    ] = None,
    until: Annotated[str | None, typer.Option(help="A fact's last day.")] = None,
    date: Annotated[
        str | None, typer.Option("--date", "--due", help="When it is due, or happens.")
    ] = None,
    assigned_to: Annotated[str | None, typer.Option(help="Who keeps a commitment.")] = None,
    amount: Annotated[float | None, typer.Option(help="A happening's price or count.")] = None,
    unit: Annotated[str | None, typer.Option(help="Of the amount.")] = None,
    when: Annotated[str | None, typer.Option(help="A lesson's kind of job.")] = None,
    reasoning: Annotated[str | None, typer.Option(help="Why.")] = None,
    confidence: Annotated[str, typer.Option(help="high, medium or low.")] = "medium",
) -> None:
    """Remember a fact, a commitment, a happening, a lesson, a decision or a note."""
    shell.show(shell.call(brain_write), _print_written)


@commands.command()
@in_vault
def recall(
    shell: Shell,
    query: Annotated[str | None, typer.Argument(help="Only events about this.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    limit: LimitOption = 20,
) -> None:
    """List what happened, by default in the last seven days."""
    shell.show(shell.call(brain_recall), _print_events)


@commands.command()
@in_vault
def profile(shell: Shell) -> None:
    """Print what is known of the user now."""
    text = shell.services.profile.text()
    shell.show({"content": text, "path": FACTS_NOTE}, text)


@facts.callback()
@in_vault
def list_facts(
    shell: Shell,
    every: Annotated[bool, typer.Option("--all", help="Also those that have ended.")] = False,
) -> None:
    """List the facts about the user, newest first."""
    found, day_of = shell.services.facts.all(every), shell.services.core.clock.day_of
    rows = [(short_id(f.id), day_of(f.at), f.kind, f.text + _ending(f)) for f in found]
    shell.show_table(found, ("Id", "Date", "Kind", "Fact"), rows, "No facts yet.")


@facts.command()
@in_vault
def restore(
    shell: Shell, id: Annotated[str, typer.Argument(help="From `brain facts --all`.")]
) -> None:
    """Make a superseded or deleted fact current again, in place of its successor."""
    shell.show(shell.services.facts.restore(id), lambda fact: say(f"Restored: {fact.text}"))


@commands.command()
@in_vault
def threads(shell: Shell) -> None:
    """List the conversations, the latest first."""
    core = shell.services.core
    found = core.conversations.threads()
    rows = [(t.id, core.clock.day_of(t.last_at), t.messages, t.title) for t in found]
    columns = ("Thread", "Date", "Messages", "Begins")
    shell.show_table(found, columns, rows, "No conversations yet.")


def _print_hits(result: Result) -> None:
    for hit in result["results"]:
        origin = hit.get("speaker") or hit["kind"]
        mark = f"  superseded by {hit['superseded_by']}" if "superseded_by" in hit else ""
        say(f"{hit['at'][:10]}  {origin}  {hit['id']}{mark}", "bold")
        say(f"  {clip(one_line(hit['text']), 70)}")
        if signals := hit.get("signals"):
            parts = ", ".join(f"{name} {value:+.3f}" for name, value in signals.items())
            say(f"  score {hit['score']:.3f}: {parts}", "dim")
    if not result["results"]:
        say("Nothing found.")


def _print_written(result: Result) -> None:
    say(f"Saved as {result['id']}" + (f": {result['stored']}" if "stored" in result else ""))
    for fact in result.get("may_replace", ()):
        say(f"  It may replace {fact['id']}: {fact['text']}")


def _print_events(result: Result) -> None:
    rows = [
        (
            e["timestamp"][:16].replace("T", " "),
            e["type"],
            clip(one_line(" · ".join(words_in(e["data"]))), 40),
        )
        for e in result["results"]
    ]
    if rows:
        table(("Date", "Event", "What"), rows)
    else:
        say(f"Nothing from {result['since']} to {result['until']}.")
    if result["total"] > len(rows):
        say(f"{len(rows)} of {result['total']} events; raise --limit for more.")


def _ending(fact: Fact) -> str:
    if fact.superseded_by:
        return f" (superseded by {short_id(fact.superseded_by)})"
    return " (deleted)" if fact.withdrawn else f" (until {fact.until})" * bool(fact.until)
