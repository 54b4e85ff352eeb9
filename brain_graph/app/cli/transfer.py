"""Commands that export a vault, and that tell what kind of thing a path is and import it."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from brain_graph.app.cli.shell import Shell, in_vault, progress_bars, say, warn
from brain_graph.errors import InvalidInputError, NotFoundError
from brain_graph.sources.imports.backup import Transfer, is_export
from brain_graph.sources.imports.importer import Imported, import_file
from brain_graph.sources.imports.raven import RavenReport, import_raven, state_folder
from brain_graph.sources.imports.sources import is_history
from brain_graph.workflows.alerts.alert import counted
from brain_graph.workflows.upkeep.config_file import (
    PLUGIN_CONFIG,
    Conversion,
    convert_plugin_config,
)

commands = typer.Typer()

_SOURCES = (
    "A ChatGPT, Claude.ai or Gemini export (zip, folder or file), a .vtt or .srt transcript, a"
    f" file from `brain export`, a .raven/state folder, or an {PLUGIN_CONFIG}."
)


@commands.command()
@in_vault
def export(
    shell: Shell,
    file: Annotated[Path | None, typer.Argument(help="A new file; else standard output.")] = None,
) -> None:
    """Write the whole vault as one JSONL file."""
    if file is None:
        warn(shell.services.backup.export(sys.stdout.buffer.write).problems)
        return
    report = shell.services.backup.export_to(file)
    shell.show(report, lambda _: _print_transfer("Exported", report))


@commands.command("import")
@in_vault
def import_(shell: Shell, source: Annotated[Path, typer.Argument(help=_SOURCES)]) -> None:
    """Bring in chats, meeting transcripts, a backup, Raven's tasks or the plugin's settings."""
    if not source.exists():
        raise NotFoundError(f"{source} does not exist")
    services = shell.create_vault(shell.vault)
    configs = (folder / PLUGIN_CONFIG for folder in (source, source / ".opencode"))
    source_file = next(filter(Path.is_file, configs), source)
    is_backup = source.is_file() and is_export(source)
    if raven := state_folder(source):
        imported = import_raven(services.core, services.records.decisions, raven)
        shell.show(imported, _print_raven)
        if imported.problems or not (imported.already_there or any(imported.added.values())):
            raise typer.Exit(1)
    elif not is_backup and is_history(source_file):
        _import_history(shell, source)
    elif not is_backup and source_file.suffix.lower() in (".json", ".jsonc"):
        conversion = convert_plugin_config(services.core.vault, source_file)
        if not (conversion.converted or conversion.problems):
            raise InvalidInputError(
                f"Nothing was imported: {source_file} holds no conversations, and no setting of"
                f" an {PLUGIN_CONFIG} that has a match here"
            )
        shell.show(conversion, _print_conversion)
    else:
        report = services.backup.restore(source)
        shell.show(report, lambda _: _print_transfer("Restored", report))


def _import_history(shell: Shell, source: Path) -> None:
    services = shell.services
    with progress_bars() as progress:
        report = import_file(services.core, services.records, services.backup, source, progress)
    shell.show(report, _print_imported)
    if report.messages or report.meetings:
        # Now, so that the agent's next turn does not wait for it.
        shell.sync()
    if report.problems:
        raise typer.Exit(1)


def _print_imported(report: Imported) -> None:
    parts = []
    if report.messages:
        where = counted(report.conversations, "conversation")
        parts.append(f"{counted(report.messages, 'message')} in {where}")
    if report.meetings:
        parts.append(counted(report.meetings, "meeting"))
    known = f"; {report.already_there} already there or forgotten" if report.already_there else ""
    say(f"Imported {' and '.join(parts) or 'nothing new'}{known}.")
    warn([*report.problems, *report.warnings])


def _print_raven(report: RavenReport) -> None:
    added = ", ".join(f"{kind}: {count}" for kind, count in report.added.items() if count)
    say(f"Imported {added or 'nothing new'}; {report.already_there} were already there.")
    warn(report.problems)


def _print_conversion(conversion: Conversion) -> None:
    for key, value in conversion.converted.items():
        say(f"{key} = {value}")
    if conversion.unused:
        say(f"No setting here matches: {', '.join(conversion.unused)}")
    warn(conversion.problems)


def _print_transfer(verb: str, report: Transfer) -> None:
    say(f"{verb} {report.rows} log rows and {report.files} files.")
    warn(report.problems)
