"""The manual is true: its examples run, its links resolve, and its tables are complete."""

import re
from pathlib import Path

import pytest
import typer
from pydantic import BaseModel

from brain_graph.settings import Settings
from tests.support.harness import GROUPS, run_python
from tests.support.internals import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"(<!-- not run: .*?-->\s*)?^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
OUTPUT = re.compile(r"^```\n\n```text\n(.*?)^```", re.DOTALL | re.MULTILINE)


def examples(page):
    return [code for not_run, code in EXAMPLE.findall(page.read_text()) if not not_run]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page, vault, monkeypatch):
    monkeypatch.setenv("BRAIN_VAULT", str(vault))
    monkeypatch.chdir(vault.parent)
    code = "\n".join(examples(page)).replace('"~/', '"./')
    done = run_python(code)
    assert done.returncode == 0
    assert [shown for shown in OUTPUT.findall(page.read_text()) if shown not in done.stdout] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_code_names_only_pages_that_exist():
    files = [ROOT / "Makefile", *ROOT.glob(".github/**/*.yml")]
    files += [
        file for top in ("brain_graph", "evals", "tests") for file in ROOT.glob(f"{top}/**/*.py")
    ]
    named = {path for file in files for path in re.findall(r"docs/[\w-]+\.md", file.read_text())}
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_every_page_is_in_the_readme():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_every_setting_is_described():
    keys = set()
    for name, value in Settings():
        keys |= {f"{name}.{key}" for key, _ in value} if isinstance(value, BaseModel) else {name}
    page = (ROOT / "docs/settings.md").read_text()
    assert set(re.findall(r"^\| `([\w.]+)` \|", page, re.MULTILINE)) == keys


def test_every_tool_is_described_with_its_arguments(brain):
    rows = dict(
        re.findall(r"^\| `(brain_\w+)` \|([^|]*)", (ROOT / "docs/tools.md").read_text(), re.M)
    )
    described = {name: set(re.findall(r"`(\w+)\??`", row)) for name, row in rows.items()}
    assert described == {tool.name: set(tool.args) for tool in brain.tools(*GROUPS)}


def test_every_command_is_described():
    page = (ROOT / "docs/cli.md").read_text()
    described = set(re.findall(r"^\| `brain (\w+)", page, re.MULTILINE))
    assert described == set(typer.main.get_command(app).commands)
