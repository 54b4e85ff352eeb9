"""The parts of one open vault that every feature stands on, and how a feature joins them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING

from pydantic import BaseModel

from brain_graph.language.dates.clock import Clock
from brain_graph.language.languages import Language, language_of
from brain_graph.llm.model import Model
from brain_graph.llm.runs import Tracing
from brain_graph.search.documents import KINDS, Source
from brain_graph.search.engine import SearchEngine
from brain_graph.settings import Settings
from brain_graph.vault.akashic.conversations import Conversations
from brain_graph.vault.akashic.events import EventLog
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.prompts import load_prompt
from brain_graph.vault.record_log import LogLine
from brain_graph.vault.speakers import Speakers
from brain_graph.vault.transaction import Transaction
from brain_graph.vault.usage import UsageLog
from brain_graph.vault.vault import Vault

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel


def _nothing(*_: object) -> None:
    return None


@dataclass(frozen=True)
class Log:
    """A log, or with `*` in its path many, whose rows are of one model."""

    path: str
    model: type[LogLine]
    # False when its rows hold only ids and numbers, and so may outlive what they name.
    holds_text: bool = True


@dataclass(frozen=True)
class Feature:
    """What a feature stores, and how that is found and forgotten.

    The steps of forgetting run in the order below, each for all features in the order in which
    they registered. Any step may be run again, so it must do nothing when its work is done.
    """

    logs: Sequence[Log] = ()
    # What is searchable. Of two sources that own a file, the earlier reads it.
    sources: Sequence[Source] = ()
    # The kinds of hit that it adds to those that every vault has.
    search_kinds: Callable[[], Iterable[str]] = tuple
    # What `brain_get` shows for an id.
    find: Callable[[str], BaseModel | None] = _nothing
    # Adds to the erasure what must go with it. It writes nothing.
    widen: Callable[[Erasure], None] = _nothing
    # Removes rows and notes, in one transaction with every other feature's. After that, a row with
    # one of the erasure's ids goes by itself, as do the events about it.
    erase: Callable[[Erasure, Transaction], None] = _nothing
    # Writes again what was derived from the rows that are now gone, or excluded.
    rebuild: Callable[[Erasure], None] = _nothing
    # Clears this machine's caches. It runs on every machine, and the erasure may hold only ids.
    purge: Callable[[Erasure], None] = _nothing
    # The ids, and the paths that it cites, of what came from files that are now excluded.
    excluded: Callable[[], Iterable[str]] = tuple
    close: Callable[[], None] = _nothing


class Features:
    """The features of one vault, in the order in which they registered."""

    def __init__(self, search: SearchEngine) -> None:
        self._search = search
        self._features: list[Feature] = []

    def __iter__(self) -> Iterator[Feature]:
        return iter(self._features)

    def register(self, feature: Feature, *, first: bool = False) -> None:
        self._features.insert(0 if first else len(self._features), feature)
        self._search.add_sources(*feature.sources)

    def find(self, key: str) -> BaseModel | None:
        return next(filter(None, (feature.find(key) for feature in self)), None)

    def search_kinds(self) -> list[str]:
        """Every value of `Hit.kind` in this vault."""
        return [*KINDS, *(kind for feature in self for kind in feature.search_kinds())]

    def log_at(self, path: str) -> Log | None:
        logs = (log for feature in self for log in feature.logs)
        return next((log for log in logs if fnmatchcase(path, log.path)), None)

    def close(self) -> None:
        """The last first, since it may stand on the others."""
        for feature in reversed(self._features):
            feature.close()


@dataclass(frozen=True)
class Core:
    """The parts of one open vault that every feature uses."""

    settings: Settings
    clock: Clock
    vault: Vault
    events: EventLog
    conversations: Conversations
    search: SearchEngine
    features: Features
    speakers: Speakers
    usage: UsageLog
    tracing: Tracing

    def model(self, chat: "BaseChatModel | str | None") -> Model:
        """A chat model that is asked with this vault's prompts; with None, that of the settings."""
        prompt = partial(load_prompt, vault=self.vault)
        return Model(chat, self.settings, prompt, self.vault.warn, self.usage, self.tracing)

    def language_for(self, content: str) -> Language:
        """The language for headings and messages about `content`."""
        return self.settings.language or language_of(content)
