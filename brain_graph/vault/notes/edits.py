"""Patches a note's properties, boxes and sections, leaving every other character as it is.

What is read comes back in NFC with plain line ends; what is written takes the note's line ends.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import dropwhile
from typing import NamedTuple

from brain_graph.language.blocks import without_controls
from brain_graph.language.encodings import decode_verbatim, encode_like, normalize
from brain_graph.language.sentences import one_line
from brain_graph.language.terms import fold
from brain_graph.vault.notes.parsing import (
    FRONTMATTER,
    HEADING,
    as_callouts,
    as_typed,
    closing_fence,
    line_start,
    parse_note,
    render_properties,
    split_block_id,
    without_code,
)
from brain_graph.vault.transaction import Transaction

_KEY = re.compile(r"""(?P<key>"[^"]*+"|'[^']*+'|(?:[^\s:#-]|-\S)[^:]*+)[ \t]*+:""")
_QUOTED = re.compile(r""" *+(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')""")
_COMMENT = re.compile(r"(?<![ \t])[ \t]++#.*")
_BLOCK_SCALAR = re.compile(r"[ \t]*+[|>][-+\d]{0,2}(?:\s|$)")
_CLOSERS = {"[": "]", "{": "}", '"': '"', "'": "'"}

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")
_MARKER = re.compile(r"<!--[ \t]*+(?P<closes>/?)brain:(?P<name>[^\s<>]{1,200}?)[ \t]*+-->")
_MARKER_START = re.compile(r"<(?=!--[ \t]*+/?brain:)")

Value = str | date | float | Sequence[str]


def edit_note(transaction: Transaction, path: str, edit: Callable[[str], str]) -> None:
    """Apply `edit` to a note, in the encoding that it has. A missing note stays missing."""
    if (stored := transaction.read(path)) is None:
        return
    text = decode_verbatim(stored)
    if (edited := edit(text)) != text:
        transaction.write(path, encode_like(stored, edited))


def set_property(text: str, key: str, value: Value | None) -> str:
    """Set a frontmatter property, whatever letter case the note gives its key. None removes it."""
    line_end, new = _line_end(text), [] if value is None else _render(key, value)
    if not (frontmatter := _frontmatter(text)):
        return line_end.join(["---", *new, "---", text]) if new else text
    source = lines_of(frontmatter[1])
    source = _json_as_yaml(source, line_end) or source
    indent = min((_indent(line) for line in source if not _is_filler(line)), key=len, default="")
    entries = _entries([line.removeprefix(indent) for line in source], key)
    if not (new or entries):
        return text
    if new and entries:
        old = [line.removeprefix(indent).rstrip("\r\n") for line in source[entries[0]]]
        if len(entries) == 1 and _values(old) == _values(new):
            return text
        new[0] = _in_place_of(old[0], new[0])
    edited: list[str] = []
    position = 0
    for entry in entries or [slice(len(source), len(source))]:
        edited += source[position : entry.start] + [indent + line + line_end for line in new]
        edited += _comments(source[entry])
        position, new = entry.stop, []
    head, tail = text[: frontmatter.start(1)], text[frontmatter.end(1) :]
    return "".join([head, *edited, *source[position:], tail])


def _frontmatter(text: str) -> re.Match[str] | None:
    """Find the frontmatter, unless what stands between the two rules is only prose."""
    match = FRONTMATTER.match(text)
    content = [line for line in lines_of(match[1] if match else "") if not _is_filler(line)]
    return match if not content or any(_KEY.match(line.lstrip()) for line in content) else None


def _json_as_yaml(source: list[str], line_end: str) -> list[str] | None:
    """Convert JSON frontmatter, as Obsidian does, since no YAML line can be added to it."""
    try:
        loaded = json.loads("".join(source))
        rendered = render_properties(loaded) if loaded and isinstance(loaded, dict) else ""
    except (ValueError, RecursionError):
        return None
    return [line + line_end for line in rendered.split("\n")[:-1]]


def _render(key: str, value: Value) -> list[str]:
    plain = value if isinstance(value, str | date | int | float) else list(value)
    return render_properties({key: plain}).removesuffix("\n").split("\n")


def _values(entry: list[str]) -> list[list[str]]:
    text = normalize("\n".join(["---", *entry, "---"]))
    return list(parse_note(text).properties.values())


def _entries(source: list[str], key: str) -> list[slice]:
    """Find the lines of each entry for `key`. Invalid YAML may have several."""
    entries, number = [], 0
    while number < len(source):
        match = _KEY.match(source[number])
        end = _entry_end(source, number, source[number][match.end() :]) if match else number + 1
        if match and fold(match["key"].strip().strip("\"'")) == fold(key):
            entries.append(slice(number, end))
        number = end
    return entries


def _entry_end(source: list[str], start: int, value: str) -> int:
    opener = value.lstrip()[:1]
    closer = _CLOSERS.get(opener, "")
    unclosed = bool(closer) and closer not in value.lstrip()[1:]
    is_text = bool(_BLOCK_SCALAR.match(value))
    end = start + 1
    for number in range(start + 1, len(source)):
        line = source[number]
        if _is_filler(line) and not (is_text and _indent(line) and line.strip()):
            continue
        if _indent(line) or line.rstrip() == "-" or line.startswith("- "):
            end = number + 1
        elif not unclosed or _KEY.match(line):
            break
        if unclosed and closer in line:
            end, unclosed = number + 1, False
    return end


def _in_place_of(old: str, new: str) -> str:
    """Give an entry's new first line the user's spelling of the key, and their comment."""
    old_key, new_key = _KEY.match(old), _KEY.match(new)
    if not old_key or not new_key:
        return new
    value = old[old_key.end() :]
    if quoted := _QUOTED.match(value):
        value = value[quoted.end() :]
    elif value.lstrip().startswith("["):
        value = value.rpartition("]")[2]
    comment = _COMMENT.search(value)
    return old_key[0] + new[new_key.end() :] + (comment[0] if comment else "")


def _comments(entry: list[str]) -> list[str]:
    """Return the comment lines between the items of a list, which outlive the list."""
    if entry and _BLOCK_SCALAR.match(entry[0].partition(":")[2]):
        return []
    return [line for line in entry if line.lstrip().startswith("#")]


def _is_filler(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith("#")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


@dataclass(frozen=True)
class Checkbox:
    """A task line. `line` counts from 0, and `text` is its label without a closing `^block_id`."""

    line: int
    mark: str
    text: str
    block_id: str | None


def checkboxes(text: str) -> list[Checkbox]:
    """List a note's task lines, leaving out those in code and frontmatter."""
    found = []
    for number, (line, shown) in enumerate(zip(*_lines(text, as_callouts), strict=True)):
        start = line_start(typed := as_typed(line.rstrip("\r\n")))
        if start.mark is not None and line_start(as_typed(shown)).mark is not None:
            label, block_id = split_block_id(typed[start.end :].rstrip())
            found.append(Checkbox(number, start.mark, normalize(label), block_id))
    return found


def set_checkbox(
    text: str, checkbox: Checkbox, *, mark: str | None = None, label: str | None = None
) -> str:
    """Change the mark or the label. The bullet, the indent and the block id stay."""
    # Colour codes may stand in the bullet or the box, and a note does not show them.
    line = without_controls(line_at(text, checkbox.line))
    start = line_start(line)
    old_label, _ = split_block_id(line[start.end :].rstrip())
    if label is not None and normalize(label := one_line(label)) != as_typed(normalize(old_label)):
        head, tail = line[: start.end], line[start.end + len(old_label) :]
        before = " " if head.endswith("]") else ""
        after = " " if tail.startswith("^") else ""
        line = head + before + label + after + tail
    if mark is not None:
        line = line[: start.mark_at] + mark + line[start.mark_at + 1 :]
    return replace_line(text, checkbox.line, line)


def lines_of(text: str) -> list[str]:
    """Split a note into lines, with their ends."""
    return _LINE.findall(text)


def line_at(text: str, line: int) -> str:
    return lines_of(text)[line].rstrip("\r\n")


def without_line(text: str, line: int) -> str:
    lines = lines_of(text)
    return "".join(lines[:line] + lines[line + 1 :])


def replace_line(text: str, line: int, new_line: str) -> str:
    lines = lines_of(text)
    lines[line] = new_line + lines[line][len(line_at(text, line)) :]
    return "".join(lines)


class _Heading(NamedTuple):
    line: int
    level: int
    title: str


def section(text: str, *headings: str) -> str | None:
    """Return what stands under the first heading with one of these names, subsections included."""
    lines, prose = _lines(text)
    found = _from_heading(lines, prose, headings)
    if not found:
        return None
    end = next((other.line for other in found[1:] if other.level <= found[0].level), len(lines))
    kept = (n for n in range(found[0].line + 1, end) if not _MARKER.fullmatch(prose[n].strip()))
    return _as_read("".join(lines[number] for number in kept))


def append_to_section(
    text: str, heading: str, line: str, *, also_called: Sequence[str] = ()
) -> str:
    """Add a line under a heading, before any subsection or region of ours."""
    line = _contained(line)
    lines, prose = _lines(text)
    if not (found := _from_heading(lines, prose, (heading, *also_called))):
        return _append(text, f"## {one_line(heading)}\n\n{line}")
    start = found[0].line + 1
    end = found[1].line if len(found) > 1 else len(lines)
    end = next((number for number in range(start, end) if _MARKER.search(prose[number])), end)
    while end > start and not lines[end - 1].strip():
        end -= 1
    continues_list = line_start(line).is_item and line_start(lines[end - 1]).is_item
    gap = "\n" if end < len(lines) and lines[end].strip() else ""
    head = _append("".join(lines[:end]), line + gap, _line_end(text), apart=not continues_list)
    return head + "".join(lines[end:])


def _from_heading(lines: list[str], prose: list[str], names: Sequence[str]) -> list[_Heading]:
    """Return the first heading with one of the names, and every heading after it."""
    wanted = set(map(_title, names))
    headings = (
        _Heading(number, len(match[1]), _title(lines[number][match.start(2) :]))
        for number, match in enumerate(map(HEADING.match, prose))
        if match
    )
    return list(dropwhile(lambda heading: heading.title not in wanted, headings))


def _title(heading: str) -> str:
    return one_line(fold(heading)).removesuffix(" #").strip("#*_: ")


def block(text: str, name: str) -> str | None:
    """Return the content of a region that we own."""
    region = _region(text, name)
    return _as_read(text[region]) if region else None


def set_block(text: str, name: str, content: str) -> str:
    """Replace the content of a region that we own, or add the region at the end."""
    inner = "\n" + _contained(content)
    if not (region := _region(text, name)):
        return _append(text, f"<!-- brain:{name} -->{inner}<!-- /brain:{name} -->")
    if _as_read(text[region]) == _as_read(inner):
        return text
    return text[: region.start] + inner.replace("\n", _line_end(text)) + text[region.stop :]


def without_block(text: str, name: str) -> str:
    """Take a region that we own out of a note, markers and all."""
    region = _region(text, name)
    rest = text[: region.start] + "\n" + text[region.stop :] if region else text
    return _MARKER.sub(lambda marker: "" if marker["name"] == name else marker[0], rest)


def _region(text: str, name: str) -> slice | None:
    start, offset = None, 0
    for line, shown in zip(*_lines(text), strict=True):
        for marker in _MARKER.finditer(shown):
            # The latest opening counts: one whose end was deleted must not claim the user's text.
            if marker["name"] == name and not marker["closes"]:
                start = offset + marker.end()
            elif marker["name"] == name and start is not None:
                return slice(start, offset + marker.start())
        offset += len(line)
    return None


def _lines(text: str, rewrite: Callable[[str], str] = str) -> tuple[list[str], list[str]]:
    """Return the lines with their ends, and the same without ends, code and frontmatter."""
    head, body = _split(text)
    lines = lines_of(body)
    shown = without_code(rewrite("\n".join(line.rstrip("\r\n") for line in lines)))
    above = lines_of(head)
    return above + lines, [""] * len(above) + (shown.split("\n") if lines else [])


def _split(text: str) -> tuple[str, str]:
    """Return the frontmatter with its rules, and the body."""
    end = frontmatter.end() if (frontmatter := _frontmatter(text)) else 0
    return text[:end], text[end:]


def _append(text: str, addition: str, line_end: str = "", *, apart: bool = True) -> str:
    """Add whole lines at the end, outside any code block that `text` leaves open."""
    line_end = line_end or _line_end(text)
    lines = lines_of(text)
    gap = "\n" if text and not text.endswith(("\r", "\n")) else ""
    gap += closing_fence(_LINE_END.sub("\n", _split(text)[1]))
    gap += "\n" if apart and lines and lines[-1].strip() else ""
    ending = "" if addition.endswith(("\r", "\n")) else "\n"
    return text + _LINE_END.sub(line_end, gap + addition + ending)


def _contained(content: str) -> str:
    """Make whole lines that open or close no region, and leave no code block open."""
    text = _MARKER_START.sub("&lt;", _LINE_END.sub("\n", content).strip("\n"))
    return f"{text}\n{closing_fence(text)}" if text else ""


def _line_end(text: str) -> str:
    return match[0] if (match := _LINE_END.search(text)) else "\n"


def _as_read(text: str) -> str:
    return normalize(_LINE_END.sub("\n", text)).strip("\n").rstrip()
