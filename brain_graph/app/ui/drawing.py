"""Draws a view with its template, which can name ids, link and speak the vault's language."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from brain_graph.app.ui import filters, things
from brain_graph.app.ui.actions import is_behind
from brain_graph.app.ui.labels import Labels
from brain_graph.app.ui.views import Asked, View, Visit
from brain_graph.kinds.linked.models import Person


def address(path: str, /, **query: Any) -> str:
    return f"{path}?{'&'.join(_encoded(key, value) for key, value in query.items() if value)}"


@lru_cache(maxsize=512)
def _encoded(key: str, value: object) -> str:
    """A screen's links repeat the token and the way back."""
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
        return self.url("/source", **filters.opening(key, words, thread_id) | more) + "#found"

    def label(self, english: str, *values: object) -> Markup:
        return _with_code(self.say.of(english)).format(*values)

    def named(self, key: str, thread_id: str | None = None) -> things.Thing | None:
        return things.find(self.visit.services, key, thread_id) if self.visit else None

    def person(self, name: str) -> Person | None:
        """None for "me", "the team" and whoever else is not one person on record."""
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
    """Macros are compiled once and see no context, so they reach the page through this."""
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
    templates.filters.update(filters.FILTERS)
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
