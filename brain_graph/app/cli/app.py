"""Puts the commands together, and turns an error into one line and an exit code."""

import io
import logging
import os
import sys

import typer

from brain_graph.app.cli import (
    debate,
    demo,
    memory,
    records,
    serving,
    tasks,
    transfer,
    upkeep,
    vault,
    workflows,
)
from brain_graph.app.cli.shell import say, warn
from brain_graph.errors import BrainError
from brain_graph.language.sentences import one_line

app = typer.Typer(
    help="Long-term memory for LangGraph agents, in a folder that Obsidian can open.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (vault, memory, records, workflows, debate, tasks, upkeep, transfer, serving, demo):
    app.add_typer(module.commands)


class _WarningLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        cause = f": {record.exc_info[1]}" if record.exc_info else ""
        warn([record.getMessage() + cause])


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe or a file its legacy code page, which would lose characters.
            encoding = None if stream.isatty() or "PYTHONIOENCODING" in os.environ else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    logging.getLogger("brain_graph").addHandler(_WarningLines(logging.WARNING))
    try:
        app()
    except (BrainError, OSError) as error:
        say(f"error: {one_line(str(error))}", "red", error=True)
        sys.exit(1)
