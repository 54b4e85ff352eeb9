"""What every command shares: the common options, the open vault, and printing."""

import inspect
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TextColumn
from rich.progress import Progress as ProgressBars
from rich.table import Table
from rich.text import Text

from brain_graph.adapters.tools.results import Result, plain
from brain_graph.adapters.tools.spec import Call, Tool
from brain_graph.search.indexing.index import Progress
from brain_graph.services import Options, Services
from brain_graph.sources.thalamus.thalamus import SyncReport

VaultOption = Annotated[
    Path | None,
    typer.Option("--vault", "-v", help="The vault; else BRAIN_VAULT, else the nearest one above."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
LimitOption = Annotated[int, typer.Option("--limit", "-n", help="How many results at most.")]
SinceOption = Annotated[str | None, typer.Option(help="First day: 2026-03-01, 'last week', 어제.")]
UntilOption = Annotated[str | None, typer.Option(help="Last day.")]
Rows = Sequence[Sequence[object]]

_HANDED_ON = ("vault", "as_json", "every")
# Remembered text is never markup, and its control characters never reach the terminal.
_CONTROLS = dict.fromkeys({*range(32), *range(127, 160)} - {9, 10}, "\ufffd")


@contextmanager
def opened(vault: Path | None, *, create: bool = False) -> Iterator[Services]:
    """Open a vault. Without `create` it must exist, so that a mistyped path makes no new one."""
    with closing(Services(vault, Options(), create=create)) as services:
        yield services.fresh()


class Shell:
    """One run of a command: its vault, which opens on first use, and how it prints a result."""

    def __init__(self, vault: Path | None, as_json: bool, given: Mapping[str, Any]) -> None:
        self.vault = vault
        self.as_json = as_json
        self._given = given
        self._open = ExitStack()

    @cached_property
    def services(self) -> Services:
        return self._open.enter_context(opened(self.vault))

    def create_vault(self, location: Path | None) -> Services:
        """Open the vault at `location` as `services`, and make it if it is missing."""
        self.services = self._open.enter_context(opened(location, create=True))
        return self.services

    def close(self) -> None:
        self._open.close()

    def call(self, tool: Tool[Any], **changes: Any) -> Result:
        """Run a tool on the command's parameters of the same names, and return its whole result."""
        known = tool.arguments.model_fields
        arguments = {name: value for name, value in self._given.items() if name in known} | changes
        result: Result = plain(tool.apply(Call(self.services), tool.parse(arguments)))
        return result

    def sync(self) -> SyncReport:
        """Bring the index up to date, with progress bars."""
        services = self.services
        with progress_bars() as progress:
            return services.sync(progress)

    def show(self, result: Any, readable: str | Callable[[Any], None]) -> None:
        """Print `result` as JSON, or else `readable`: a text, or what prints the result."""
        if self.as_json:
            is_narrow = not (sys.stdout.encoding or "utf").lower().startswith("utf")
            typer.echo(json.dumps(plain(result), ensure_ascii=is_narrow, indent=2))
        elif isinstance(readable, str):
            say(readable)
        else:
            readable(result)

    def show_table(self, result: Any, columns: Sequence[str], rows: Rows, when_empty: str) -> None:
        self.show(result, (lambda _: table(columns, rows)) if rows else when_empty)


def in_vault(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options --vault and --json, and a `Shell` as its first argument.

    A group's own command does not run when a subcommand follows, which takes over those options.
    """

    def run(
        *,
        group: typer.Context,
        vault: VaultOption = None,
        as_json: JsonOption = False,
        **given: Any,
    ) -> None:
        if name := group.invoked_subcommand:
            shared = {key: value for key, value in group.params.items() if key in _HANDED_ON}
            group.default_map = {name: shared}
            return
        with closing(Shell(vault, as_json, given)) as shell:
            command(shell, **given)

    # Typer reads a command's options from its signature.
    _, *own = inspect.signature(command).parameters.values()
    *shared, _ = inspect.signature(run).parameters.values()
    run.__annotations__ |= command.__annotations__
    vars(run)["__signature__"] = inspect.Signature([*own, *shared])
    return update_wrapper(run, command, assigned=("__name__", "__doc__"))


def say(text: str, style: str = "", *, error: bool = False) -> None:
    Console(stderr=error, soft_wrap=True).print(Text(text.translate(_CONTROLS), style))


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        _warn_once(message)


def table(columns: Sequence[str], rows: Rows) -> None:
    shown = Table(box=None, pad_edge=False)
    for column in columns:
        shown.add_column(column, overflow="fold", no_wrap=column in ("Id", "Date", "Due"))
    for row in rows:
        shown.add_row(
            *(Text(("" if cell is None else str(cell)).translate(_CONTROLS)) for cell in row)
        )
    Console().print(shown)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Yield a callback that draws a bar for each stage, on a terminal's error stream."""
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn())
    with ProgressBars(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bars:
        stages: dict[str, TaskID] = {}

        def advance(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
            bars.update(stages[stage], completed=done, total=total)

        yield advance


@cache
def _warn_once(message: str) -> None:
    """Print a warning, unless it was printed: a problem may be both logged and reported."""
    say(f"warning: {message}", "yellow", error=True)
