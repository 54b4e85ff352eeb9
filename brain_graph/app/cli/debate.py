"""Commands that debate a question and review a decision."""

from collections.abc import Iterable
from typing import Annotated, Any

import typer

from brain_graph.app.cli.shell import Shell, in_vault, say
from brain_graph.workflows.debate.memos import verdict_of
from brain_graph.workflows.debate.shapes import Argument, Debate, Review

commands = typer.Typer()

_SPEAKERS = {"advocate": "Advocate", "devils_advocate": "Devil's advocate", "rebut": "Rebuttal"}


@commands.command()
@in_vault
def debate(
    shell: Shell,
    question: Annotated[list[str], typer.Argument(help="The decision to be made.")],
    option: Annotated[
        list[str] | None, typer.Option("--option", "-o", help="A choice; repeat it for each.")
    ] = None,
    context: Annotated[str, typer.Option(help="Facts about the present situation.")] = "",
    participant: Annotated[list[str] | None, typer.Option(help="A person involved.")] = None,
    days: Annotated[
        int | None, typer.Option(help="Only evidence from this many days back.")
    ] = None,
    max_evidence: Annotated[int, typer.Option(help="How many sources at most.")] = 10,
) -> None:
    """Hear the case for and against a decision, from your own history."""
    shell.sync()
    result = shell.services.debates.debate(
        " ".join(question),
        options=option or (),
        context=context,
        participants=participant or (),
        time_range_days=days,
        max_evidence=max_evidence,
        on_step=None if shell.as_json else _print_step,
    )
    shell.show(result, print_verdict)


@commands.command()
@in_vault
def review(
    shell: Shell,
    decision_id: Annotated[list[str], typer.Argument(help="Its id, or words that name it.")],
    outcomes: Annotated[bool, typer.Option(help="Read its recorded outcomes.")] = True,
) -> None:
    """Hold a past decision against what has happened since."""
    shell.sync()
    key = shell.services.ids.whole(" ".join(decision_id))
    shell.show(shell.services.reviewer.review(key, include_outcomes=outcomes), _print_review)


def _print_step(node: str, update: dict[str, Any]) -> None:
    """Print what a role of the debate has said. Quotes wait until they have been checked."""
    if node == "read_question":
        say(update["frame"]["question"], "bold")
        if preference := update["frame"]["preference"]:
            say(f"Set aside: {preference}", "dim")
    elif node == "frame_question" and update["usages"][0]["mode"] == "model":
        say(f"Restated: {update['frame']['question']}")
    elif node == "research":
        say(f"\nResearcher, sources found: {len(update['pack']['evidence'])}", "bold")
        for item in update["pack"]["evidence"]:
            say(f"  {item['date']} {item['kind']}: {item['title']} [{item['id']}]")
    elif node in _SPEAKERS:
        _print_turn(node, update)
    elif node == "blind_spots":
        _print_arguments("Analyst: blind spots", update["analysis"]["blind_spots"])
        _print_arguments("Analyst: risks", update["analysis"]["risks"])
        _print_arguments("Analyst: alternatives", update["analysis"]["alternatives"])
    elif node == "judge":
        ((order, ruling),) = update["hearings"].items()
        say(f"\nJudge, hearing the cases {order}: {ruling['verdict']}", "bold")


def print_verdict(result: Debate) -> None:
    say(f"\nVerdict: {result['verdict']} (confidence: {result['confidence']})", "bold reverse")
    say(result["recommendation"])
    _print_arguments("For", result["arguments"]["for"])
    _print_arguments("Against", result["arguments"]["against"])
    _print_arguments("Also on record", result.get("related", []))
    _print_lines("Cautions", result["warnings"])
    _print_lines("Next steps", result["next_steps"])
    _print_origin(result)


def _print_turn(node: str, update: dict[str, Any]) -> None:
    if node == "rebut" and update["usages"][0]["mode"] != "model":
        return
    (case,) = update["spoken"].values()
    say(f"\n{_SPEAKERS[node]}, for {case['side']}", "bold")
    if case["concedes"]:
        say(f"  Their best point: {case['concedes']}", "dim")
    say("\n".join(f"  - {a['point']}" for a in case["arguments"]) or "  Nothing on record.")


def _print_review(result: Review) -> None:
    say(f"{result['title']}: {verdict_of(result, 'en')}", "bold reverse")
    say(result["luck"])
    _print_arguments("Known then", result["known_then"])
    _print_lines("Expected", filter(None, [result["expected"]]))
    _print_arguments("What happened", result["actual"])
    _print_lines("Lessons", result["lessons"])
    _print_origin(result)


def _print_origin(result: Debate | Review) -> None:
    why = f" ({'; '.join(result['fallback_reasons'])})" if result["fallback_reasons"] else ""
    say(f"\nMode: {result['mode']}{why}\nMemo: {result['vault_path']}", "dim")


def _print_arguments(heading: str, arguments: Iterable[Argument]) -> None:
    _print_lines(
        heading,
        (
            f"{a['point']}: “{a['quote']}” [{a['source']}]"
            if a["quote"]
            else f"{a['point']} ({a['basis']})"
            for a in arguments
        ),
    )


def _print_lines(heading: str, lines: Iterable[str]) -> None:
    if text := "\n".join(f"  - {line}" for line in lines):
        say(f"\n{heading}", "bold")
        say(text)
