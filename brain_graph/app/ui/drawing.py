"""Draws a view with its template. No helper of the templates makes markup of remembered text."""

import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import parse_qsl, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from brain_graph.app.ui import things
from brain_graph.app.ui.actions import is_behind
from brain_graph.app.ui.labels import Labels
from brain_graph.app.ui.views import Asked, View, Visit
from brain_graph.context.turns import Block
from brain_graph.kinds.declared import in_words
from brain_graph.kinds.linked.models import Person
from brain_graph.language.ids import short_id
from brain_graph.language.languages import HANGUL
from brain_graph.language.sentences import one_line
from brain_graph.vault.akashic.messages import split_thread
from brain_graph.vault.notes.parsing import WIKILINK, note_name
from brain_graph.workflows.debate.memos import verdict_word


def address(path: str, /, **query: Any) -> str:
    return f"{path}?{'&'.join(_encoded(key, value) for key, value in query.items() if value)}"


# Some text, and the query that opens its source if it is a link.
Piece: TypeAlias = tuple[str, dict[str, Any] | None]

_CITED = re.compile(r"(?<=\[)([^\[\]\n]+)(?=\])")
_WORDS_CHARS = 100


@lru_cache(maxsize=512)
def _encoded(key: str, value: object) -> str:
    """Encode one field of an address. It is cached, as links repeat the token and the way back."""
    return urlencode({key: value}, errors="replace")


@dataclass
class Page:
    """The page that is being drawn. An error's has no `visit` if the vault could not be opened."""

    path: str
    asked: Asked
    token: str
    say: Labels
    visit: Visit | None
    _people: dict[str, Person | None] = field(default_factory=dict)

    def url(self, path: str, /, **query: Any) -> str:
        return address(path, **query | {"token": self.token})

    def here(self, **changes: Any) -> str:
        return self.url(self.path, **{**self.asked, **changes})

    def back(self, **changes: Any) -> str:
        """This address, for an action to return to."""
        return address(self.path, **{**self.asked, **changes})

    def returning(self) -> str:
        """The place from which the user came to a page that asks first."""
        path, _, query = self.asked.get("back", "").partition("?")
        if not re.fullmatch(r"/[a-z]*", path):
            return self.url("/")
        return f"{self.url(path, **dict(parse_qsl(query)))}#{self.asked.get('place', '')}"

    def source(self, key: str, words: str = "", thread_id: str | None = None, **more: Any) -> str:
        return self.url("/source", **_opening(key, words, thread_id) | more) + "#found"

    def label(self, english: str, *values: object) -> Markup:
        return _with_code(self.say.of(english)).format(*values)

    def named(self, key: str, thread_id: str | None = None) -> things.Thing | None:
        return things.find(self.visit.services, key, thread_id) if self.visit else None

    def person(self, name: str) -> Person | None:
        """Find the one person on record with this name. None for "me", "the team" and the like."""
        if name not in self._people and self.visit:
            found = self.visit.services.records.people.candidates(name)
            self._people[name] = found[0] if len(found) == 1 else None
        return self._people.get(name)


_page: ContextVar[Page] = ContextVar("page")


def draw(page: Page, view: View, **more: Any) -> str:
    token = _page.set(page)
    try:
        template = _templates().get_template(f"{view.template}.html")
        return template.render(**view.context, **more, asked=page.asked)
    finally:
        _page.reset(token)


@lru_cache(maxsize=1024)
def _with_code(label: str) -> Markup:
    """One of our own labels, with what stands between backticks as code."""
    return Markup(re.sub("`(.*?)`", r"<code>\1</code>", str(escape(label))))


def _of_the_page(get: Callable[[Page], Any]) -> Callable[..., Any]:
    """Make a template function that calls the current page's, since macros see no context."""
    return lambda *values, **options: get(_page.get())(*values, **options)


@lru_cache(maxsize=1)
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(_FILTERS)
    own = ("url", "here", "back", "source", "named", "person")
    said = ("word", "count", "day", "weekday", "moment")
    templates.globals.update(
        {name: _of_the_page(attrgetter(name)) for name in own},
        **{name: _of_the_page(attrgetter(f"say.{name}")) for name in said},
        _=_of_the_page(attrgetter("label")),
        page=_page.get,
        is_behind=is_behind,
    )
    return templates


def _start(text: str, chars: int) -> str:
    line = one_line(str(text)[: 4 * chars])
    return line if len(line) <= chars else f"{line[: chars - 1].rstrip()}…"


def _opening(key: str, words: str = "", thread_id: str | None = None) -> dict[str, Any]:
    """The query for a source. A note's has some of the quoted words, by which to find the place."""
    is_note = "." in key and not thread_id
    quoted = one_line(words[:_WORDS_CHARS]) if is_note else ""
    cut = quoted.rpartition(" ")[0] if len(words) > _WORDS_CHARS else quoted
    return {"id": key, "thread": thread_id, "words": cut or quoted}


def _cited(block: Block) -> Iterator[list[Piece]]:
    """Each line of a block in pieces. An id opens the source that its own line rests on."""
    everywhere = {shown: key for key in block.sources for shown in (key, short_id(key))}
    lines = {text: line for line in block.lines for text in line.text.split("\n")}
    for text in block.text.split("\n"):
        line, pieces = lines.get(text), list[Piece]()
        for piece in _CITED.split(text):
            if (named := split_thread(piece)) and named[0] in everywhere:
                pieces.append((piece, _opening(piece)))
            elif key := everywhere.get(piece):
                thread_id = line.thread_id if line and "." not in key else None
                pieces.append((piece, _opening(key, text.partition(": ")[2], thread_id)))
            else:
                pieces.append((piece, None))
        yield pieces


def _linked(text: str) -> Iterator[Piece]:
    """A text in pieces, with each wikilink as what a reader sees of it."""
    end = 0
    for link in WIKILINK.finditer(text):
        target, _, heading = link[1].rstrip("\\").partition("#")
        yield text[end : link.start()], None
        label = link[2] or note_name(target) or heading
        yield label, {"id": target, "heading": heading} if target else None
        end = link.end()
    yield text[end:], None


_FILTERS = {
    "start": _start,
    "cited": _cited,
    "linked": _linked,
    "in_words": in_words,
    "note_name": note_name,
    "verdict": lambda memo: verdict_word(memo.review) if memo.review else memo.debate["verdict"],
    "language": lambda text: "ko" if HANGUL.search(text) else "en",
    "number": "{:,}".format,
    "sentence": lambda text: text[:1].upper() + text[1:],
    "is_time": re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z").fullmatch,
    "is_day": re.compile(r"\d{4}-\d\d-\d\d").fullmatch,
    "may_be_id": re.compile(r"(?:rec|rev|deb|dec|com|mtg)-\w+|[0-9A-Z]{26}").fullmatch,
}
