"""Windows and macOS, as far as their behaviour can be simulated anywhere."""

import errno
import json
import os
import re
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from langchain_core.utils.function_calling import convert_to_openai_function

import brain_graph
from brain_graph.errors import RefusedError, VaultError
from brain_graph.vault.storage.files import journal
from tests.support.harness import GROUPS, call, run_cli, write_note


def test_a_listing_without_inodes_makes_no_note_be_read_again(vault, brain, monkeypatch):
    class Entry:
        def __init__(self, real):
            self.real = real

        def __getattr__(self, name):
            return getattr(self.real, name)

        def stat(self):
            real = self.real.stat()
            return SimpleNamespace(st_ino=0, st_size=real.st_size, st_mtime_ns=real.st_mtime_ns)

    @contextmanager
    def listing(folder, scandir=os.scandir):
        with scandir(folder) as entries:
            yield map(Entry, entries)

    write_note(vault, "Birds.md", "The heron nests in March")
    brain.sync()
    read, read_bytes = [], Path.read_bytes
    # Undone at once, since pytest lists the temporary folder to remove it.
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", listing)
        patch.setattr(Path, "read_bytes", lambda file: read.append(file.name) or read_bytes(file))
        assert brain.sync().files
    assert "Birds.md" not in read


def test_a_file_that_is_open_elsewhere_is_replaced_once_it_is_free(brain, monkeypatch):
    refusals, replace = [2], Path.replace

    def replace_when_free(source, target):
        refusals[0] -= 1
        if refusals[0] >= 0:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_when_free)
    brain.decisions.log("Herons", "Count the herons")
    refusals[0] = 1_000
    monkeypatch.setattr(journal, "_PAUSES", (0,))
    with pytest.raises(VaultError, match="Access is denied"):
        brain.decisions.log("Egrets", "Count the egrets")
    assert [decision.title for decision in brain.decisions.folder.log.all()] == ["Herons"]


@pytest.mark.parametrize("is_offered", [True, False])
def test_macos_is_asked_for_a_full_sync(tmp_path, monkeypatch, is_offered):
    asked = []

    def fcntl(descriptor, command):
        asked.append(command)
        if not is_offered:
            raise OSError(errno.ENOTSUP, "Operation not supported")

    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=fcntl, F_FULLFSYNC=51))
        patch.setattr(os, "fsync", lambda descriptor: asked.append("fsync"))
        patch.setattr(sys, "platform", "darwin")
        journal.append_lines(write_note(tmp_path, "log.jsonl", "{}\n"), b"{}\n")
    assert asked == ([51] if is_offered else [51, "fsync"])


@pytest.mark.parametrize("path", ["Private./a.md", "Private . /a.md", "Pay.md.", "Acme Inc/a.md"])
def test_a_trailing_dot_gets_round_no_exclusion(open_brain, path):
    with pytest.raises(RefusedError, match="excluded"):
        open_brain(exclude_paths=["Private", "Pay.md", "Acme Inc."]).get("file", path)


def test_a_legacy_console_shows_what_it_can(vault, monkeypatch):
    write_note(vault, "Tax.md", "Tax return 📅 부가세")
    monkeypatch.setenv("BRAIN_EMBEDDINGS", "none")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "Tax return" in run_cli("search", "tax", vault=vault).stdout
    found = json.loads(run_cli("search", "tax", "--json", vault=vault).stdout)
    assert "📅 부가세" in json.dumps(found, ensure_ascii=False)


def test_no_tool_has_the_empty_schema_that_gemini_refuses(brain):
    for tool in brain.tools(*GROUPS):
        assert convert_to_openai_function(tool)["parameters"]["properties"], tool.name
    call(brain, "brain_belief_load", unused="")


def test_no_date_is_written_in_the_language_of_the_processs_locale():
    by_locale = re.compile(r"(?:\{[^{}\n]*:|strftime\()[^{}\n]*%-?[aAbBchpxX]")
    sources = Path(brain_graph.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if by_locale.search(path.read_text("utf-8"))] == []
