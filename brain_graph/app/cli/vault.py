"""Commands that set up a vault and keep its index current."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import typer

from brain_graph.app.cli.shell import Shell, in_vault, progress_bars, say, warn
from brain_graph.search.embedding.languages import sample_of_notes
from brain_graph.services import Services
from brain_graph.settings import load_settings
from brain_graph.sources.thalamus.file_changes import FileChange
from brain_graph.sources.thalamus.thalamus import SyncReport
from brain_graph.vault import layout
from brain_graph.workflows.upkeep.config_file import read_config, write_config

_SOURCE_SUFFIXES = frozenset(
    ".c .cc .cpp .cs .css .dart .ex .go .h .hpp .html .java .js .jsx .kt .lua .php .py .rb .rs"  # noqa: SIM905
    " .scala .sh .sql .svelte .swift .tf .ts .tsx .vue".split()
)

_VISIBLE_TO_GIT = (
    "This is a git repository, and conversations are saved in _brain/, so they will be visible to"
    " git and to everyone who reads the repository. To keep them out, add _brain/ to .gitignore."
)

commands = typer.Typer()


@commands.command()
@in_vault
def init(
    shell: Shell,
    folder: Annotated[Path | None, typer.Argument(help="Else BRAIN_VAULT, else this one.")] = None,
    watch_source: Annotated[
        bool | None, typer.Option(help="In a git repository, also follow its source files.")
    ] = None,
) -> None:
    """Make a folder a vault. Notes that are there are left as they are."""
    here = None if load_settings({}).database_url or os.environ.get("BRAIN_VAULT") else Path()
    services = shell.create_vault(folder or shell.vault or here)
    if not (root := services.core.vault.folder):
        location = services.core.vault.location
        shell.show({"vault": location}, f"{location} is ready.")
        return
    notes = [f"The vault is ready. Tell your agent who you are in {root / layout.SOUL}"]
    if is_visible := _is_visible_to_git(root):
        notes.append(_VISIBLE_TO_GIT)
    if _is_in_repository(root) and watch_source is not False:
        may_ask = not shell.as_json and sys.stdin.isatty()
        notes += _offer_source_files(services, root, agreed=bool(watch_source), may_ask=may_ask)
    if advice := services.core.search.advice(sample_of_notes(services.core.vault)):
        notes.append(advice)
    fields = {"vault": str(root), "visible_to_git": is_visible, "notes": notes[1:]}
    shell.show(fields, "\n".join(notes))


@commands.command()
@in_vault
def sync(shell: Shell) -> None:
    """Bring the index up to date with the files."""
    shell.show(shell.sync(), _print_sync)


@commands.command()
@in_vault
def reindex(shell: Shell) -> None:
    """Build the index again from the files."""
    with progress_bars() as progress:
        report = shell.services.doctor.reindex(progress)
    shell.show(report, _print_sync)


@commands.command()
@in_vault
def watch(shell: Shell) -> None:
    """Record and index changes to the files as they happen, until Ctrl-C."""

    def report(change: FileChange) -> None:
        fields = {key: getattr(change, key) for key in ("kind", "path", "summary", "importance")}
        line = f"{change.path}: {change.summary} (importance {change.importance})"
        shell.show(fields, line)

    shell.sync()
    shell.services.thalamus.watch(report)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        say(f"Watching {shell.services.core.vault.location}", error=True)
        threading.Event().wait()
    except KeyboardInterrupt:
        say("Stopped.", error=True)


@commands.command()
@in_vault
def status(shell: Shell) -> None:
    """Show what the vault holds, and anything that needs attention."""
    shell.show(_status(shell.services), _print_status)


def _print_sync(report: SyncReport) -> None:
    say(
        f"{report.added} files added, {report.updated} updated, {report.removed} removed;"
        f" {report.embedded} texts embedded. The index has {report.chunks} chunks"
        f" from {report.files} files."
    )
    if report.waiting_for_vectors:
        say(f"{report.waiting_for_vectors} texts are found by keyword until they can be embedded.")
    warn(report.warnings)


def _status(services: Services) -> dict[str, Any]:
    core, records = services.core, services.records
    index = core.search.status()
    last_event = next(core.events.newest_first(), None)
    background: dict[str, Any] = services.consolidator.status()
    failure = background["error"] and f"Background consolidation failed: {background['error']}"
    problems = [*index.warnings, *core.vault.warnings, failure, *background["fallback_reasons"]]
    return {
        "vault": core.vault.location,
        "timezone": str(core.clock.zone),
        "model": core.settings.model,
        "embedding_model": index.embedding_model,
        "files": index.files,
        "chunks": index.chunks,
        "waiting_for_vectors": index.waiting_for_vectors,
        "meetings": len(records.meetings.all()),
        "decisions": len(records.decisions.all()),
        "people": len(records.people.all()),
        "commitments": len(records.commitments.all()),
        "last_event": last_event
        and core.clock.local(last_event.timestamp).isoformat(" ", "minutes"),
        "last_consolidation": background["last_run"],
        "skipped": _skipped(services),
        "advice": core.search.advice(),
        "warnings": list(dict.fromkeys(filter(None, problems))),
    }


def _skipped(services: Services) -> list[str]:
    vault, settings = services.core.vault, services.core.settings
    filters = vault.obsidian.ignore_filters if settings.notes.obsidian_exclusions else ()
    return [
        *vault.skipped(),
        *(f"{pattern}: in Obsidian's excluded files" for pattern in filters),
        *(f"{pattern}: in exclude_paths" for pattern in vault.visibility.exclusions_in_use()),
    ]


def _print_status(fields: dict[str, Any]) -> None:
    for key, value in fields.items():
        if key not in ("skipped", "advice", "warnings"):
            say(f"{key.replace('_', ' ').capitalize():<20} {'none' if value is None else value}")
    for line in fields["skipped"]:
        say(f"{'Skipped':<20} {line}")
    if fields["advice"]:
        say(fields["advice"])
    warn(fields["warnings"])


def _offer_source_files(
    services: Services, root: Path, *, agreed: bool, may_ask: bool
) -> list[str]:
    vault, settings = services.core.vault, services.core.settings
    found = _source_patterns(root)
    if not (new := [pattern for pattern in found if pattern not in settings.watch.patterns]):
        return []
    listed = ", ".join(new)
    if not agreed and not may_ask:
        return [f"To watch source files too ({listed}), run: brain init --watch-source"]
    if not agreed and not typer.confirm(f"Watch source files too ({listed})?", default=True):
        return []
    changes = {"watch.patterns": [*settings.watch.patterns, *new]}
    if ignored := _ignored_folders(root):
        changes["exclude_paths"] = list(dict.fromkeys([*settings.exclude_paths, *ignored]))
    with vault.transaction() as transaction:
        write_config(transaction, read_config(transaction) | changes)
    return [f"Source files are watched too: {listed}. The setting is in {layout.CONFIG}."]


def _is_visible_to_git(root: Path) -> bool:
    """Whether the vault is in a git repository that does not ignore its conversations."""
    if not _is_in_repository(root):
        return False
    return not _git(root, "check-ignore", "_brain/conversations/thread.jsonl")


def _is_in_repository(root: Path) -> bool:
    return any((folder / ".git").exists() for folder in (root, *root.parents))


def _source_patterns(root: Path) -> list[str]:
    """A pattern for each kind of source file that git does not ignore, the commonest first."""
    listed = _git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    suffixes = Counter(PurePosixPath(path).suffix.lower() for path in listed.split("\0"))
    return [f"**/*{suffix}" for suffix, _ in suffixes.most_common() if suffix in _SOURCE_SUFFIXES]


def _ignored_folders(root: Path) -> list[str]:
    """List the folders that git ignores, such as a virtual environment."""
    options = ("--others", "--ignored", "--exclude-standard", "--directory")
    paths = _git(root, "ls-files", "-z", *options).split("\0")
    folders = (path.removesuffix("/") for path in paths if path.endswith("/"))
    return [
        path
        for path in folders
        if not path.startswith((".", "_brain")) and "__pycache__" not in path
    ]


def _git(root: Path, *arguments: str) -> str:
    """Run git, and return what it prints; nothing when it is not installed."""
    if not (git := shutil.which("git")):
        return ""
    command = [git, "-C", str(root), *arguments]
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", check=False
    ).stdout
