"""Patches a note's properties, boxes and sections, leaving every other character as it is.

What is read comes back in NFC with `\n` line ends; what is written takes the note's line ends.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from brain_graph.language.encodings import decode_verbatim, encode_like, normalize
from brain_graph.language.sentences import one_line
from brain_graph.language.terms import fold
from brain_graph.vault.notes.admonitions import as_callouts
from brain_graph.vault.notes.parsing import (
    closing_fence,
    parse_note,
    render_properties,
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
_BULLETS = r"(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)++"
# A task that is pasted into a Kanban card has its own box behind the card's empty one.
_CHECKBOX = re.compile(
    rf"[ \t>]*+{_BULLETS}(?:\[ \][ \t]++{_BULLETS})?\[(?P<mark>.)\](?:[ \t]++|$)"
)
_BLOCK_ID = re.compile(r"(?<!\S)\^([A-Za-z0-9-]++)$")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]")
_LIST_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]")
_MARKER = re.compile(r"<!--[ \t]*+(?P<closes>/?)brain:(?P<name>[^\s<>]{1,200}?)[ \t]*+-->")
_MARKER_START = re.compile(r"<(?=!--[ \t]*+/?brain:)")


@dataclass(frozen=True)
class Checkbox:
    """A task line. `line` counts from 0, and `text` is its label without a closing `^block_id`."""

    line: int
    mark: str
    text: str
    block_id: str | None


class _Heading(NamedTuple):
    line: int
    level: int
    title: str


def edit_note(transaction: Transaction, path: str, edit: Callable[[str], str]) -> None:
    """Apply `edit` to a note, in the encoding that it has. A missing note stays missing."""
    if (stored := transaction.read(path)) is None:
        return
    text = decode_verbatim(stored)
    if (edited := edit(text)) != text:
        transaction.write(path, encode_like(stored, edited))


def set_property(text: str, key: str, value: str | date | float | Sequence[str] | None) -> str:
    """Set a frontmatter property, whatever letter case the note gives its key. None removes it."""
    return "".join(with_property(_LINE.findall(text), key, value, _line_end(text)))


def checkboxes(text: str) -> list[Checkbox]:
    lines = _LINE.findall(text)
    found = []
    for number, shown in enumerate(_prose(lines, as_callouts)):
        if _CHECKBOX.match(shown) and (parts := _split_checkbox(lines[number])):
            box, label, block_id = parts
            found.append(Checkbox(number, box["mark"], normalize(label), block_id))
    return found


def line_at(text: str, line: int) -> str:
    found: str = _LINE.findall(text)[line]
    return found.rstrip("\r\n")


def without_line(text: str, line: int) -> str:
    lines = _LINE.findall(text)
    return "".join(lines[:line] + lines[line + 1 :])


def replace_line(text: str, line: int, new_line: str) -> str:
    lines = _LINE.findall(text)
    old = lines[line]
    lines[line] = (
        _LINE_END.sub(_line_end(text), new_line.rstrip("\r\n")) + old[len(old.rstrip("\r\n")) :]
    )
    return "".join(lines)


def set_checkbox(
    text: str, checkbox: Checkbox, *, mark: str | None = None, label: str | None = None
) -> str:
    """Change the mark or the label. The bullet, the indent and the block id stay."""
    line = line_at(text, checkbox.line)
    if not (parts := _split_checkbox(line)):
        raise ValueError(f"line {checkbox.line + 1} is not a checkbox")
    box, old_label, _ = parts
    if label is not None and normalize(label := one_line(label)) != normalize(old_label):
        head, tail = line[: box.end()], line[box.end() + len(old_label) :]
        before = " " if head.endswith("]") else ""
        after = " " if tail.startswith("^") else ""
        line = head + before + label + after + tail
    if mark is not None:
        if len(mark) != 1 or mark in "\r\n":
            raise ValueError(f"the mark of a checkbox is one character, not {mark!r}")
        line = line[: box.start("mark")] + mark + line[box.end("mark") :]
    return replace_line(text, checkbox.line, line)


def section(text: str, *headings: str) -> str | None:
    """What stands under the first heading with one of these names, subsections included."""
    lines = _LINE.findall(text)
    prose = _prose(lines)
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
    lines = _LINE.findall(text)
    prose = _prose(lines)
    if not (found := _from_heading(lines, prose, (heading, *also_called))):
        return _append(text, f"## {one_line(heading)}\n\n{line}")
    start = found[0].line + 1
    end = found[1].line if len(found) > 1 else len(lines)
    end = next((number for number in range(start, end) if _MARKER.search(prose[number])), end)
    while end > start and not lines[end - 1].strip():
        end -= 1
    continues_list = _LIST_ITEM.match(line) and _LIST_ITEM.match(lines[end - 1])
    gap = "\n" if end < len(lines) and lines[end].strip() else ""
    head = _append("".join(lines[:end]), line + gap, _line_end(text), apart=not continues_list)
    return head + "".join(lines[end:])


def block(text: str, name: str) -> str | None:
    """The content of a region that we own."""
    region = _region(text, name)
    return _as_read(text[region]) if region else None


def set_block(text: str, name: str, content: str) -> str:
    """Replace the content of a region that we own, or add the region at the end."""
    if not _MARKER.fullmatch(opening := f"<!-- brain:{name} -->"):
        raise ValueError(f"{name!r} cannot name a region")
    inner = "\n" + _contained(content)
    if not (region := _region(text, name)):
        return _append(text, f"{opening}{inner}<!-- /brain:{name} -->")
    if _as_read(text[region]) == _as_read(inner):
        return text
    return text[: region.start] + inner.replace("\n", _line_end(text)) + text[region.stop :]


def without_block(text: str, name: str) -> str:
    """Take a region that we own out of a note, markers and all."""
    region = _region(text, name)
    rest = text[: region.start] + "\n" + text[region.stop :] if region else text
    return _MARKER.sub(lambda marker: "" if marker["name"] == name else marker[0], rest)


def frontmatter_of(lines: list[str]) -> range | None:
    """The numbers of the lines between the two rules, unless those lines are only prose."""
    opening = next((number for number, line in enumerate(lines) if line.strip()), None)
    if opening is None or lines[opening].strip() != "---":
        return None
    for closing in range(opening + 1, len(lines)):
        if lines[closing].startswith(
            "<!-- brain:"
        ):  # A rule inside a region of ours closes nothing.
            break
        if lines[closing].rstrip(" \t\r\n") in ("---", "..."):
            content = [line for line in lines[opening + 1 : closing] if not _is_filler(line)]
            has_keys = any(_KEY.match(line.lstrip()) for line in content)
            return range(opening + 1, closing) if has_keys or not content else None
    return None


def with_property(
    lines: list[str], key: str, value: str | date | float | Sequence[str] | None, line_end: str
) -> list[str]:
    """`lines`, each with its own end, with the property set or, for None, removed."""
    if (inner := frontmatter_of(lines)) is None:
        if value is None:
            return lines
        return [line + line_end for line in ("---", *_render(key, value), "---")] + lines
    head, source, tail = lines[: inner.start], lines[inner.start : inner.stop], lines[inner.stop :]
    source = _json_as_yaml(source, line_end) or source
    indent = min((_indent(line) for line in source if not _is_filler(line)), key=len, default="")
    entries = _entries([line.removeprefix(indent) for line in source], key)
    if value is None and not entries:
        return lines
    if value is not None and len(entries) == 1:
        old = [line.removeprefix(indent).rstrip("\r\n") for line in source[entries[0]]]
        if _values(old) == _values(_render(key, value)):
            return lines
    new = [] if value is None else _render(key, value)
    if new and entries:
        new[0] = _in_place_of(source[entries[0].start].removeprefix(indent), new[0])
    edited, position = [], 0
    for entry in entries or [slice(len(source), len(source))]:
        edited += source[position : entry.start] + [indent + line + line_end for line in new]
        edited += _comments(source[entry])
        position, new = entry.stop, []
    return head + edited + source[position:] + tail


def _json_as_yaml(source: list[str], line_end: str) -> list[str] | None:
    """A YAML line cannot be added to JSON frontmatter, so it is converted, as Obsidian does."""
    try:
        loaded = json.loads("".join(source))
        rendered = render_properties(loaded) if loaded and isinstance(loaded, dict) else ""
    except (ValueError, RecursionError):
        return None
    return [line + line_end for line in rendered.split("\n")[:-1]]


def _render(key: str, value: str | date | float | Sequence[str]) -> list[str]:
    plain = value if isinstance(value, str | date | int | float) else list(value)
    return render_properties({key: plain}).removesuffix("\n").split("\n")


def _values(entry: list[str]) -> list[list[str]]:
    text = normalize("\n".join(["---", *entry, "---"]))
    return list(parse_note(text).properties.values())


def _entries(source: list[str], key: str) -> list[slice]:
    """The lines of each entry for `key`. Invalid YAML may have several."""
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
    """The first line of an entry, with the key as the user spelt it and their comment."""
    old_key, new_key = _KEY.match(old), _KEY.match(new)
    if not old_key or not new_key:
        return new
    value = old[old_key.end() :].rstrip("\r\n")
    if quoted := _QUOTED.match(value):
        value = value[quoted.end() :]
    elif value.lstrip().startswith("["):
        value = value.rpartition("]")[2]
    comment = _COMMENT.search(value)
    return old_key[0] + new[new_key.end() :] + (comment[0] if comment else "")


def _comments(entry: list[str]) -> list[str]:
    """The comment lines between the items of a list, which outlive the list."""
    if entry and _BLOCK_SCALAR.match(entry[0].partition(":")[2]):
        return []
    return [line for line in entry if line.lstrip().startswith("#")]


def _is_filler(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith("#")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _prose(lines: list[str], rewrite: Callable[[str], str] = str) -> list[str]:
    """Each line without its end, and with code and frontmatter blanked."""
    bare = [line.rstrip("\r\n") for line in lines]
    body = frontmatter.stop + 1 if (frontmatter := frontmatter_of(lines)) is not None else 0
    shown = without_code(rewrite("\n".join(bare[body:])))
    return [""] * body + (shown.split("\n") if bare[body:] else [])


def _split_checkbox(line: str) -> tuple[re.Match[str], str, str | None] | None:
    if not (box := _CHECKBOX.match(line.rstrip("\r\n"))):
        return None
    label = line[box.end() :].rstrip()
    if block_id := _BLOCK_ID.search(label):
        return box, label[: block_id.start()].rstrip(), block_id[1]
    return box, label, None


def _from_heading(lines: list[str], prose: list[str], names: Sequence[str]) -> list[_Heading]:
    """The first heading with one of the names, and every heading after it."""
    wanted = {_title(name) for name in names}
    headings = list(_headings(lines, prose))
    first = next((n for n, heading in enumerate(headings) if heading.title in wanted), None)
    return [] if first is None else headings[first:]


def _headings(lines: list[str], prose: list[str]) -> Iterator[_Heading]:
    for number, shown in enumerate(prose):
        if match := _HEADING.match(shown):
            yield _Heading(number, len(match[1]), _title(lines[number][match.end() :]))


def _title(heading: str) -> str:
    return one_line(fold(heading)).removesuffix(" #").strip("#*_: ")


def _region(text: str, name: str) -> slice | None:
    lines = _LINE.findall(text)
    start, offset = None, 0
    for line, shown in zip(lines, _prose(lines), strict=True):
        for marker in _MARKER.finditer(shown):
            # The latest opening counts: one whose end was deleted must not claim the user's text.
            if marker["name"] == name and not marker["closes"]:
                start = offset + marker.end()
            elif marker["name"] == name and start is not None:
                return slice(start, offset + marker.start())
        offset += len(line)
    return None


def _append(text: str, addition: str, line_end: str = "", *, apart: bool = True) -> str:
    """`text` and then whole lines, outside any code block that `text` leaves open."""
    line_end = line_end or _line_end(text)
    lines = _LINE.findall(text)
    gap = "\n" if text and not text.endswith(("\r", "\n")) else ""
    body = frontmatter.stop + 1 if (frontmatter := frontmatter_of(lines)) is not None else 0
    gap += closing_fence(_LINE_END.sub("\n", "".join(lines[body:])))
    gap += "\n" if apart and lines and lines[-1].strip() else ""
    ending = "" if addition.endswith(("\r", "\n")) else "\n"
    return text + _LINE_END.sub(line_end, gap + addition + ending)


def _contained(content: str) -> str:
    """Whole lines that open or close no region, and leave no code block open."""
    text = _MARKER_START.sub("&lt;", _LINE_END.sub("\n", content).strip("\n"))
    return f"{text}\n{closing_fence(text)}" if text else ""


def _line_end(text: str) -> str:
    return match[0] if (match := _LINE_END.search(text)) else "\n"


def _as_read(text: str) -> str:
    return normalize(_LINE_END.sub("\n", text)).strip("\n").rstrip()
