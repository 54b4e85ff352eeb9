"""Small helpers for driving a Brain as its users do."""

import json
import textwrap
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import get_args

from typer.testing import CliRunner

from brain_graph.types import ToolGroup
from tests.support import processes
from tests.support.internals import app

GROUPS = get_args(ToolGroup)
ITEMS_LOG = "_brain/store/items.jsonl"


class FakeClock:
    """Starts on Monday 2 March 2026, 10:00 UTC, and moves only when told to."""

    def __init__(self, now=datetime(2026, 3, 2, 10, tzinfo=UTC)):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


def attempt(brain, tool_name, /, thread_id=None, **arguments):
    """A tool's result, whether or not it succeeded."""
    tool = next(tool for tool in brain.tools(*GROUPS) if tool.name == tool_name)
    return json.loads(tool.invoke(arguments, {"configurable": {"thread_id": thread_id}}))


def call(brain, tool_name, /, **arguments):
    result = attempt(brain, tool_name, **arguments)
    assert result["success"], result
    return result


def fact_texts(brain):
    return [fact.text for fact in brain.facts.all()]


def write_note(vault, path, text):
    file = vault / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


def edit_note(vault, path, old, new):
    """What a person does in Obsidian."""
    text = (vault / path).read_bytes().decode()
    assert old in text, text
    write_note(vault, path, text.replace(old, new, 1))


def file_bytes(root, *, caches=False):
    """Every file under `root` by relative path, with or without the disposable ones."""
    files = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}
    skipped = () if caches else ("_brain/index/", "_brain/locks/")
    found = {}
    for name in (name for name in files if not name.startswith(skipped)):
        # Background work may delete a cache's file meanwhile.
        with suppress(FileNotFoundError):
            found[name] = files[name].read_bytes()
    return found


def run_python(code, *arguments, check=True, fresh=False):
    """Run `code` in a process of its own. Use `fresh` to test imports, start-up, exit or forks."""
    done = processes.run(textwrap.dedent(code), list(map(str, arguments)), fresh=fresh)
    assert not check or done.returncode == 0, done.stderr
    return done


def run_cli(*arguments, vault=None, check=True):
    """Run the `brain` command in a process of its own."""
    options = ["--vault", vault] if vault else []
    main = "from brain_graph.app.cli.app import main; main()"
    return run_python(main, *arguments, *options, check=check)


def invoke(*arguments, **options):
    """Run the `brain` command in this process, which is quicker than `run_cli`."""
    return CliRunner().invoke(app, list(map(str, arguments)), **options)


def findings(vault, *flags, **environment):
    """What `brain doctor` finds."""
    environment = {"BRAIN_EMBEDDINGS": "none", "BRAIN_TIMEZONE": "UTC", **environment}
    done = invoke(
        "doctor", *flags, "--json", "--vault", vault, env=environment, catch_exceptions=False
    )
    return json.loads(done.stdout)["findings"]


def logged_item_id(vault, key):
    """The id under which the store's log holds an item."""
    rows = map(json.loads, (vault / ITEMS_LOG).read_text().splitlines())
    return next(row["id"] for row in rows if row.get("key") == key)


def eventually(condition, seconds=60):
    """Wait for something that a background thread or another process brings about."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
