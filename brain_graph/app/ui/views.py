"""What a screen or an action is given and hands back, and lists cut into pages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from math import ceil
from typing import Any, Generic, TypeAlias, TypeVar

from brain_graph.app.ui.labels import Labels
from brain_graph.app.ui.runs import Runs
from brain_graph.brain import Brain
from brain_graph.errors import InvalidInputError
from brain_graph.services import Services

T = TypeVar("T")
# The fields of an address, without the empty ones, and those of its form.
Asked: TypeAlias = Mapping[str, str]

PAGE_SIZE = 20


@dataclass(frozen=True)
class Visit:
    """One request, with the vault as it is now."""

    brain: Brain
    services: Services
    asked: Asked
    say: Labels
    runs: Runs

    @cached_property
    def today(self) -> date:
        return self.services.core.clock.today()

    @property
    def id(self) -> str:
        if not self.asked.get("id"):
            raise InvalidInputError(self.say("The request names no id"))
        return self.asked["id"]


@dataclass(frozen=True)
class View:
    template: str
    context: dict[str, Any]


@dataclass(frozen=True)
class GoTo:
    path: str
    query: dict[str, Any] = field(default_factory=dict)
    anchor: str = ""


@dataclass(frozen=True)
class Done:
    """What an action did. The user stays in their place, unless it says where `to` go."""

    notice: str = ""
    undo: Callable[[], object] | None = None
    # The label of a button, and the further step that it takes.
    offer: tuple[str, Callable[[], "Done"]] | None = None
    to: GoTo | None = None
    has_failed: bool = False


Screen: TypeAlias = Callable[[Visit], View | GoTo]
Action: TypeAlias = Callable[[Visit], Done]


@dataclass(frozen=True)
class Paged(Generic[T]):
    """One page of a list. `key` names its number in an address, and `start` is its offset."""

    rows: Sequence[T]
    total: int
    number: int
    pages: int
    start: int
    key: str


def page_number(asked: Asked, key: str = "page") -> int:
    text = asked.get(key, "")[:9]
    return max(1, int(text)) if text.isdecimal() else 1


def paged(
    rows: Sequence[T],
    asked: Asked,
    key: str = "page",
    size: int = PAGE_SIZE,
    total: int | None = None,
) -> Paged[T]:
    """Cut out the page that is asked for. With `total`, `rows` need only reach that page."""
    total = len(rows) if total is None else total
    pages = max(1, ceil(total / size))
    number = min(page_number(asked, key), pages)
    start = (number - 1) * size
    return Paged(rows[start : start + size], total, number, pages, start, key)
