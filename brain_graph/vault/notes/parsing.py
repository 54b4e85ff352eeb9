"""Reads Markdown as Obsidian does: properties, code, comments, lists, links and canvases.

Whatever reads or patches a note finds its structure here, so that all agree on what a line is.
"""

import io
import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple
from urllib.parse import unquote

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.tokens import AliasToken

from brain_graph.errors import UnreadableFileError
from brain_graph.language.blocks import inert, without_controls
from brain_graph.language.encodings import normalize
from brain_graph.language.fields import split_list
from brain_graph.language.sentences import one_line
from brain_graph.language.terms import fold
from brain_graph.limits import MAX_NESTING

# The property that ties a note we generated to its record, wherever the user moves the note.
RECORD_ID_PROPERTY = "brain_id"

_END = r"(?>\r\n|\r|\n)"
# A rule inside a region of ours closes nothing.
FRONTMATTER = re.compile(
    rf"\A\s*+---[ \t]*+{_END}((?:(?!<!-- brain:)[^\r\n]*+{_END})*?)"
    rf"(?:---|\.\.\.)[ \t]*+(?:{_END}|\Z)"
)
_PROPERTY_LINE = re.compile(r"([^\s:#-][^:]*):(.*)")
_NULLS = ("", "~", "null", "Null", "NULL")
_MAX_YAML_CHARS = 50_000

HEADING = re.compile(r" {0,3}(#{1,6})[ \t\xa0](.*)")
_GAP = r"[ \t\xa0]++"
_LINE_START = re.compile(
    rf"(?P<indent>[ \t\xa0>]*+)(?P<bullet>(?:(?:[-*+•]|\d{{1,9}}[.)])(?:{_GAP}|$))++)?"
    rf"(?(bullet)(?:\[(?P<mark>.)\](?:{_GAP}|$))?)"
    # A task that is pasted into a Kanban card has its own box behind the card's.
    rf"(?(mark)(?:[-*+]{_GAP}\[(?P<inner>.)\]{_GAP})?)"
)
_BLOCK_ID = re.compile(r"(?<!\S)\^([A-Za-z0-9-]++)$")
_FENCE = re.compile(r"[ \t>]*(`{3,}|~{3,})(.*)")
_CODE_SPAN = re.compile(r"``[^\n]{1,1000}?``|`[^`\n]{1,1000}`")
_COMMENT_START = re.compile(r"%%|<!--")
_ADMONITION = re.compile(r"\s*ad-([\w-]+)")
_ADMONITION_PARAMETER = re.compile(r"(?i)[ \t>]*(title|collapse|icon|color|metadata):(.*)")

_TAG = re.compile(r"(?<!\S)#([\w/-]+)")
WIKILINK = re.compile(r"!?\[\[([^\[\]|\n]{1,300})(?:\|([^\[\]\n]{0,300}))?\]\]")
_MARKDOWN_LINK = re.compile(
    r"\[[^\[\]\n]{0,300}\]\((?:<([^<>\n]{1,500})>|([^\s()]{1,500})(?: \"[^\"\n]{0,200}\")?)\)"
)
_ADDRESS = re.compile(r"[A-Za-z][\w+.-]*:|//")


@dataclass(frozen=True)
class Note:
    """A note's body and properties. Keys are in lower case; a null is an empty list."""

    properties: dict[str, list[str]]
    body: str

    def first(self, *keys: str) -> str | None:
        return next((value for key in keys for value in self.properties.get(key, ())), None)

    @property
    def aliases(self) -> list[str]:
        return [*self.properties.get("aliases", ()), *self.properties.get("alias", ())]

    @property
    def tags(self) -> list[str]:
        listed = " ".join([*self.properties.get("tags", ()), *self.properties.get("tag", ())])
        inline = [tag for tag in _TAG.findall(without_code(self.body)) if not tag.isdigit()]
        return list(dict.fromkeys(tag.lower() for tag in re.findall(r"[^\s,#]+", listed) + inline))


def parse_note(text: str) -> Note:
    """Split a note into properties and body. Frontmatter that is no YAML is read line by line."""
    if not (match := FRONTMATTER.match(text)):
        return Note({}, text)
    properties = _read_yaml(match[1]) or _read_lines(match[1])
    # Text between two rules with no property in it is part of the body.
    return Note(properties, text[match.end() :] if properties else match[1] + text[match.end() :])


def _read_yaml(source: str) -> dict[str, list[str]] | None:
    if len(source) > _MAX_YAML_CHARS or "[" * MAX_NESTING in source:
        return None
    source = source.replace("{{", "⦃").replace("}}", "⦄")
    try:
        # Aliases can make a few lines expand without bound, and Obsidian never writes them.
        tokens = YAML(typ="base", pure=True).scan(source) if "&" in source and "*" in source else ()
        if any(isinstance(token, AliasToken) for token in tokens):
            return None
        # The base loader leaves every value as text: "1.10" and "no" mean what they say.
        loaded = YAML(typ="base", pure=True).load(source)
        if not isinstance(loaded, dict):
            return None
        return {str(key).lower(): list(_texts(value)) for key, value in loaded.items()}
    except (YAMLError, RecursionError, TypeError, ValueError, AssertionError, OverflowError):
        return None


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{key}: {', '.join(_texts(item))}"
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif value is not None and value not in _NULLS:
        yield str(value).replace("⦃", "{{").replace("⦄", "}}")


def _read_lines(source: str) -> dict[str, list[str]]:
    properties: dict[str, list[str]] = {}
    values: list[str] = []
    for line in source.splitlines():
        if match := _PROPERTY_LINE.match(line):
            values = properties.setdefault(match[1].strip().lower(), [])
            text = match[2].strip()
        else:
            text = line.strip().removeprefix("- ").strip()
        items = split_list(text) if text.startswith("[") else [_unquoted(text)]
        values += _texts(items)
    return properties


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


class _Representer(RoundTripRepresenter):
    """Writes properties as Obsidian does: no anchors, and a blank for no value."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        """Put text with `<%` in double quotes, where it can be escaped. Templater would run it."""
        return self.represent_scalar("tag:yaml.org,2002:str", text, '"' if "<%" in text else None)


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(
    type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "")
)


def render_note(properties: Mapping[str, Any], body: str) -> str:
    return f"---\n{render_properties(properties)}---\n\n{body.strip()}\n"


def render_properties(properties: Mapping[str, Any]) -> str:
    """Write properties as valid YAML, whatever the values hold."""
    yaml = YAML(typ="rt", pure=True)
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.Representer = _Representer
    stream = io.StringIO()
    yaml.dump(dict(properties), stream)
    return stream.getvalue().replace("<%", r"<\x25")


class LineStart(NamedTuple):
    """What stands before a line's words, which begin at `end`. `mark` is that in its box."""

    indent: str
    is_item: bool
    mark: str | None
    mark_at: int
    end: int


def line_start(line: str) -> LineStart:
    """Read the indent, bullet and checkbox of one line."""
    start = _LINE_START.match(line)
    assert start, "every part of the pattern is optional"
    box = "inner" if start["inner"] and start["mark"].isspace() else "mark"
    is_item, mark = bool(start["bullet"]), start[box] and start[box].replace("\xa0", " ")
    return LineStart(start["indent"], is_item, mark, start.start(box), start.end())


def as_typed(text: str) -> str:
    """Undo what a paste adds to text: colour codes, control characters and no-break spaces."""
    return without_controls(text).replace("\xa0", " ")


def split_block_id(words: str) -> tuple[str, str | None]:
    """Return a line's words without the `^id` at their end, and that id."""
    found = _BLOCK_ID.search(words)
    return (words[: found.start()].rstrip(), found[1]) if found else (words, None)


def without_code(text: str, *, spans: bool = True) -> str:
    """Blank fenced blocks and code spans. Lines and offsets stay where they were."""
    lines, fence = [], ""
    for line in text.split("\n"):
        was_open, fence = fence, _fence_after(fence, line)
        if was_open or fence:
            line = " " * len(line)
        elif spans:
            line = _CODE_SPAN.sub(lambda span: " " * len(span[0]), line)
        lines.append(line)
    return "\n".join(lines)


def closing_fence(text: str) -> str:
    """Return the line that closes a code block left open at the end of `text`, if one is."""
    fence = reduce(_fence_after, text.split("\n"), "")
    return fence and f"{fence}\n"


def as_callouts(text: str) -> str:
    """Write the Admonition plugin's `ad-…` blocks as callouts. Every line keeps its number.

    They look like code, and hold Markdown.
    """
    if "ad-" not in text:
        return text
    lines: list[str] = []
    admonitions: list[str] = []
    code = ""
    # The opening line, while its parameters may still follow.
    head: int | None = None
    for line in text.split("\n"):
        quote, marker = "> " * len(admonitions), _FENCE.match(line)
        if head is not None and (parameter := _ADMONITION_PARAMETER.match(line)):
            lines[head] += parameter[2] if parameter[1].lower() == "title" else ""
            lines.append(quote)
            continue
        head = None
        if not code and admonitions and not _fence_after(admonitions[-1], line):
            admonitions.pop()
            line = ""
        elif not code and marker and (kind := _ADMONITION.match(marker[2])):
            admonitions.append(marker[1])
            head, line = len(lines), f"> {line[: marker.start(1)]}[!{kind[1].replace('-', '_')}]"
        else:
            code = _fence_after(code, line)
        lines.append(quote + line)
    return "\n".join(lines)


def _fence_after(fence: str, line: str) -> str:
    """Return the fence that is open after `line`, given the one that was open before it."""
    if not (marker := _FENCE.match(line)):
        return fence
    if not fence:
        return "" if "`" in marker[2] else marker[1]
    return "" if marker[1].startswith(fence) and not marker[2].strip() else fence


def without_comments(text: str, *, html: bool = True) -> str:
    """Remove the comments that Obsidian hides from a reader. Every line keeps its number.

    With `html=False`, only `%% … %%` goes and `<!-- … -->` stays.
    """
    if not _COMMENT_START.search(text):
        return text
    prose, kept, position = without_code(text), [], 0
    closings = {"%%": "%%", "<!--": "-->"} if html else {"%%": "%%"}
    last = {opening: text.rfind(closing) for opening, closing in closings.items()}
    for start in _COMMENT_START.finditer(prose):
        if start.start() < position or start[0] not in closings:
            continue
        if last[start[0]] >= start.end():
            end = text.index(closings[start[0]], start.end()) + len(closings[start[0]])
        elif text[start.start() - 1 : start.start()] in ("", "\n"):
            end = len(text)  # One that starts a line and is never closed hides the rest.
        else:
            continue
        kept += [text[position : start.start()], "\n" * text.count("\n", start.start(), end)]
        position = end
    return "".join([*kept, text[position:]])


def wikilink(path: str, label: str, anchor: str | None = None) -> str:
    """Link to a note, or with `anchor` to a heading or a `^block` in it."""
    # Obsidian matches a heading by its words, whatever marks stand between them.
    place = one_line(re.sub(r"[][|#:\\<>%`]|(?<=.)\^", " ", without_links(anchor or "")))
    shown = inert(one_line(label.translate(str.maketrans("[]|", "()/")))[:200]).rstrip("\\")
    return f"[[{path.removesuffix('.md')}{'#' * bool(place)}{place}|{shown}]]"


def note_name(path: str) -> str:
    """Return a note's name without its folder and `.md`, as a short link gives it."""
    name = path.rpartition("/")[2]
    return name[:-3] if name.lower().endswith(".md") else name


def without_links(text: str) -> str:
    """Replace each wikilink by what a reader sees of it."""
    return WIKILINK.sub(lambda match: match[2] or match[1], text)


def plain(text: str) -> str:
    """Return what a reader sees of a line: no link targets, emphasis or highlights."""
    text = re.sub(r"\[\[[^\[\]|]*/([^\[\]|/]+)\]\]", r"\1", text)
    text = re.sub(r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1", without_links(text))
    return one_line(re.sub(r"\*\*|==|~~|(?<!\w)__|__(?!\w)", "", text))


def link_targets(text: str) -> list[str]:
    """List what the wikilinks and Markdown links in `text` name, leaving out code and the web."""
    if "[[" not in text and "](" not in text:
        return []
    prose = without_code(text)
    written = [match[1] for match in WIKILINK.finditer(prose)]
    paths = (match[1] or match[2] for match in _MARKDOWN_LINK.finditer(prose))
    written += [unquote(path) for path in paths if not _ADDRESS.match(path)]
    return [target for link in written if (target := link.partition("#")[0].strip().rstrip("\\"))]


def resolve_link(target: str, source: str, paths: Iterable[str]) -> str | None:
    """Return which of `paths` a link in the note `source` leads to.

    An exact path wins; then one that ends so, under the source's folder if any, the shortest first.
    """
    wanted, folder = fold(target).removesuffix(".md"), posixpath.dirname(fold(source))
    named = {
        fold(p).removesuffix(".md"): p for p in paths if note_name(fold(p)) == note_name(wanted)
    }
    if wanted.startswith(("./", "../")):
        wanted = posixpath.normpath(posixpath.join(folder, wanted))
    if wanted.startswith("/") or wanted in named:
        return named.get(wanted.lstrip("/"))
    fitting = [path for path in named if path.endswith(f"/{wanted}")]
    best = min(fitting, key=lambda p: (not p.startswith(f"{folder}/"), len(p), p), default="")
    return named.get(best)


def is_note(path: str) -> bool:
    """Whether a file is Markdown or a canvas."""
    return path.lower().endswith((".md", ".markdown", ".canvas"))


def as_markdown(path: str, text: str) -> str:
    """Turn a canvas into its cards from the top down, then its arrows' labels. Others stay."""
    if not path.lower().endswith(".canvas"):
        return text
    try:
        canvas = json.loads(text.strip() or "{}")
        cards = sorted(canvas.get("nodes", ()), key=lambda n: (n.get("y", 0), n.get("x", 0)))
        parts = [_shown(part) for part in (*cards, *canvas.get("edges", ()))]
    except (ValueError, RecursionError, AttributeError, TypeError) as error:
        raise UnreadableFileError(f"{path}: is not a valid canvas: {error}") from error
    return normalize("\n\n".join(filter(None, parts)))


def _shown(part: dict[str, Any]) -> str:
    if file := part.get("file"):
        return f"[[{file}]]"
    return str(part.get("text") or part.get("label") or part.get("url") or "")
