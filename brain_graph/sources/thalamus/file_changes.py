"""Describes a change to a file: what it was, the sentences that it added, and its importance."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from brain_graph.errors import BrainError
from brain_graph.language.secrets import MASK, mask_secrets
from brain_graph.language.sentences import clip, one_line, sentences
from brain_graph.sources.notes.outline import Line, outline
from brain_graph.vault.notes.parsing import parse_note, plain
from brain_graph.vault.paths import is_paged
from brain_graph.vault.vault import Vault

Kind = Literal["created", "modified", "renamed", "deleted"]

_BASE_IMPORTANCE = {"created": 45, "modified": 25, "renamed": 25, "deleted": 50}
_CRITICAL = re.compile(
    r"(?<![a-z])(?:o?auth(?!or(?!i[sz]))|security|crypto|login|password|permission|payment|billing"
    r"|migration|schema|decision|contract|strategy|roadmap|soul)|인증|보안|결제|계약|결정|전략"
)
_MINOR = re.compile(
    r"(?<![a-z])(?:tests?|specs?|fixtures?|mocks?|templates?|archive|tmp|scratch)(?![a-z])|템플릿"
)
_STRUCTURE = re.compile(r"#{1,6} |(?:export |async |pub )*(?:def|class|function|fn|func) ")

_MAX_TOKENS = 1500
_MAX_NOTE_CHARS = 500_000
_NOT_NEWS = ("attendees", "date", "status")


@dataclass(frozen=True)
class FileChange:
    kind: Kind
    path: str
    before: str = ""
    after: str = ""
    old_path: str | None = None

    @cached_property
    def added(self) -> list[str]:
        return _only_in(self.after, self.before)

    @cached_property
    def removed(self) -> list[str]:
        return _only_in(self.before, self.after)

    @property
    def summary(self) -> str:
        if self.kind == "renamed":
            return f"Renamed from {self.old_path}"
        if is_paged(self.path):
            return self.kind.capitalize()
        if self.kind != "modified":
            return f"{self.kind.capitalize()}, {_lines(self.added or self.removed)}"
        counts = [
            f"{_lines(lines)} {verb}"
            for lines, verb in ((self.added, "added"), (self.removed, "removed"))
            if lines
        ]
        if not counts:
            return "Only spacing or the order of lines changed"
        shown = self._masked.added or self._masked.removed or [MASK]
        return f"{', '.join(counts)}: {_excerpt(shown, 25)}"

    @property
    def snippet(self) -> str:
        """The start of what was added."""
        return "" if is_paged(self.path) else _excerpt(self._masked.added, 120)

    @cached_property
    def _masked(self) -> "FileChange":
        """The change with secrets masked in the whole text, since a key's lines alone pass."""
        return replace(self, before=mask_secrets(self.before), after=mask_secrets(self.after))

    @property
    def importance(self) -> int:
        """0 to 100, from the kind and size of the change and from the path."""
        lines = self.added + self.removed
        if self.kind == "modified" and not lines:
            return 5
        size = min(25.0, 3 * math.log2(1 + sum(map(len, lines)) / 20))
        structure = 10 if self.kind == "modified" and any(map(_STRUCTURE.match, lines)) else 0
        path = self.path.lower()
        place = 20 * bool(_CRITICAL.search(path)) - 20 * bool(_MINOR.search(path))
        return max(0, min(100, round(_BASE_IMPORTANCE[self.kind] + size + structure + place)))


def _only_in(text: str, other: str) -> list[str]:
    """List the lines of `text` that `other` lacks. Unlike a diff, this takes linear time."""
    spare = Counter(map(one_line, other.splitlines()))
    found = []
    for line in filter(None, map(one_line, text.splitlines())):
        spare[line] -= 1
        if spare[line] < 0:
            found.append(line)
    return found


def _lines(lines: list[str]) -> str:
    return "1 line" if len(lines) == 1 else f"{len(lines)} lines"


def _excerpt(lines: list[str], tokens: int) -> str:
    prose = (line[:2000] for line in lines[:30] if line != "---")
    return clip("\n".join(prose), tokens)


def new_text(before: str, after: str, boilerplate: Container[str]) -> str:
    """Return the added sentences, one a line. Boxes and labels such as "Decision:" stay."""
    known = set(_sentences(before))
    added = (s for s in _sentences(mask_secrets(after)) if s not in known and s not in boilerplate)
    return clip("\n".join(dict.fromkeys(added)), _MAX_TOKENS)


def template_text(vault: Vault, paths: list[str]) -> set[str]:
    """Return the templates' sentences, which are no news in a note made from one."""
    found: set[str] = set()
    for path in (p for p in paths if vault.obsidian.is_template(p) and not is_paged(p)):
        try:
            found.update(_sentences(vault.read_text(path)))
        except BrainError as error:
            vault.warn(str(error))
    # A habit is no news when it is ticked either.
    return found | {text.replace("- [ ]", "- [x]", 1) for text in found}


def _sentences(text: str) -> Iterator[str]:
    text = text[:_MAX_NOTE_CHARS]
    for line in outline(text, parse_note(text)):
        if line.role not in _NOT_NEWS and not line.text.startswith("![["):
            yield from _of_line(line)


def _of_line(line: Line) -> list[str]:
    words = plain(" — ".join(filter(None, line.cells.values())) or line.text)
    if line.mark is not None:
        return [f"- [{line.mark.lower()}] {words}"]
    if line.role == "actions" and (line.is_item or line.label):
        return [f"- [ ] {words}"]
    return sentences(f"{line.label}: {words}" if line.label else words)
