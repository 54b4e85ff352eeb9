import json
import re
import subprocess
import sys
from datetime import UTC, date, datetime

import pytest

from tests.support.harness import invoke, run_cli, write_note


@pytest.fixture
def run(vault, monkeypatch):
    monkeypatch.setenv("BRAIN_EMBEDDINGS", "none")
    monkeypatch.setenv("BRAIN_VAULT", str(vault))
    monkeypatch.setenv("COLUMNS", "200")

    def run_(*arguments):
        output = invoke(*arguments, catch_exceptions=False)
        assert output.exit_code == 0, output.output
        return json.loads(output.stdout) if "--json" in arguments else output.stdout

    return run_


def test_init_sync_search_get_write_recall_and_status(vault, run):
    write_note(vault, "Birds.md", "The heron nests in March")
    assert "soul.md" in run("init")
    assert run("sync", "--json")["added"] == 1
    assert "nests in March" in run("search", "heron", "nest")
    assert run("get", "file", "Birds.md") == "The heron nests in March\n"
    written = run("write", "decision", "Count herons weekly", "--json")
    assert run("search", "count weekly", "--json")["results"][0]["id"] == written["id"]
    assert "Count herons weekly" in run("recall")
    assert run("status", "--json")["decisions"] == 1
    assert "Nothing found" in run("search", "zebra")


def test_records_are_logged_listed_and_changed(run):
    people = ["--with", "Ana Lopez", "--with", "김민수"]
    run(
        "meetings",
        "log",
        "Kickoff",
        "Notes",
        *people,
        "--decision",
        "Ship in May",
        "--action",
        "Send deck | Ana | 2020-01-03",
    )
    assert "Ana Lopez, 김민수" in run("meetings", "--person", "김민수님")
    assert "overdue" in run("commitments")
    owed = run("commitments", "--json")["results"][0]["id"]
    assert "done" in run("commitments", "update", owed, "--status", "done")
    assert "2031-03-15" in run("commitments", "add", "Renew lease", "Ana", "--due", "15 March 2031")
    old = run("decisions", "--json")["results"][0]["decision_id"]
    run("decisions", "log", "Launch", "Ship in June", "--supersedes", old)
    assert "reversed" in run("decisions", "-q", "ship")
    assert "decided" in run("decisions", "update", old, "--status", "decided")
    run("people", "update", "Ana", "--role", "CTO")
    assert "Ana Lopez" in run("people", "--role", "cto")
    assert "---|2|" in run("people", "map", "Ana")


def test_remembered_text_is_no_terminal_markup(run):
    run("write", "scratch", "heron [/bold] [red]x[/red] \x1b]0;title\x07")
    for output in (run("search", "heron"), run("recall"), run("get", "working")):
        assert "[/bold] [red]x[/red]" in output
        assert "\x1b" not in output


def test_an_error_is_one_line_with_a_failing_exit_code(tmp_path):
    done = run_cli("search", "x", vault=tmp_path / "typo", check=False)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "does not exist" in done.stderr
    assert not (tmp_path / "typo").exists()


def test_watch_reports_a_change_and_stops_cleanly(vault, monkeypatch):
    monkeypatch.setenv("BRAIN_EMBEDDINGS", "none")
    monkeypatch.setenv("BRAIN_WATCH__DEBOUNCE_MS", "200")
    command = [sys.executable, "-m", "brain_graph.app.cli", "watch", "--vault", vault]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as watcher:
        try:
            assert watcher.stderr.readline().startswith("Watching")
            write_note(vault, "a.md", "heron")
            assert watcher.stdout.readline().startswith("a.md: Created, 1 line")
        finally:
            watcher.terminate()
            watcher.communicate()
    assert watcher.returncode == 0


def test_the_demo_follows_a_promise_and_recalls_one_day_on_the_next(tmp_path):
    story = " ".join(run_cli("demo", "--keep", tmp_path / "story").stdout.split())
    opening, promised, due, _, last_day = re.split(r"Day \d: ", story)
    [day] = re.findall(r"pitch deck, due (\S+): pending", promised)
    assert (
        "scripted" in opening
        and 1 <= (datetime.now(UTC).date() - date.fromisoformat(day)).days <= 3
    )
    assert re.search(r"bring up: .*pitch deck.* in her inbox .*: done", due)
    assert "Lisbon opens on " in last_day
    assert "예약금 기능이 없으면" in last_day
    assert (tmp_path / "story/_brain/Home.md").exists()


def test_an_id_is_taken_as_short_as_a_list_shows_it(run):
    run("init")
    run("commitments", "add", "Renew lease", "Ana")
    run("decisions", "log", "Launch", "Ship in May")
    owed, old = (
        run("records", kind).splitlines()[1].split()[0] for kind in ("commitment", "decision")
    )
    assert "done" in run("commitments", "update", owed, "--status", "done")
    new = run("decisions", "log", "Launch", "Ship in June", "--supersedes", old, "--json")
    assert run("decisions", "update", old, "--json")["superseded_by"] == new["decision_id"]
    assert run("review", old, "--json")["title"] == "Launch"
