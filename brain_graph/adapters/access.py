"""How a `Brain` reaches its vault: it checks its arguments, opens on first use, admits one user."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from pydantic import BaseModel

from brain_graph.errors import SettingsError
from brain_graph.kinds.kind import Kind
from brain_graph.kinds.registry import check_kind_names, declared_kinds
from brain_graph.search.ranking.hits import Reranker
from brain_graph.services import Options, Services
from brain_graph.settings import check_settings
from brain_graph.vault.akashic.unsaved import Outbox, Unsaved
from brain_graph.vault.cache.forks import reset_in_child

if TYPE_CHECKING:
    from langchain_core.callbacks import BaseCallbackHandler
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel

R = TypeVar("R")


class _Default(str):
    """A default that, unlike the same text as an argument, gives way to the other settings."""


LOCAL = _Default("local")


def checked_options(
    model: "BaseChatModel | str | None",
    embeddings: "Embeddings | str | None",
    clock: Callable[[], datetime] | None,
    reranker: Reranker | None,
    kinds: Sequence[Kind[Any] | type[BaseModel]],
    callbacks: "Sequence[BaseCallbackHandler]",
    settings: Mapping[str, Any],
) -> Options:
    """Check the arguments of `Brain`, and sort them into objects and settings."""
    given = dict(settings)
    if isinstance(model, str):
        given["model"], model = model, None
    if embeddings is None or isinstance(embeddings, str):
        if embeddings is not LOCAL:
            given["embeddings"] = embeddings or "none"
        embeddings = None
    elif not hasattr(embeddings, "embed_documents"):
        raise SettingsError("embeddings must be a name, None or a LangChain Embeddings")
    if reranker is not None and not callable(reranker):
        raise SettingsError("reranker must be a function of the query and a list of texts")
    if not isinstance(callbacks, list | tuple) or not all(
        hasattr(handler, "on_llm_end") for handler in callbacks
    ):
        raise SettingsError("callbacks must be a list of LangChain callback handlers")
    expiring, declared = check_settings(given, "arguments").retention_kinds, declared_kinds(kinds)
    check_kind_names(expiring, declared, "retention_kinds")
    return Options(model, embeddings, clock, given, reranker, declared, tuple(callbacks))


class VaultAccess:
    """The base of `Brain`. `Brains` overrides `_owner`, `_reach`, `_bound` and `_admit`."""

    def __init__(self, vault: str | os.PathLike[str] | None, options: Options) -> None:
        self._vault = vault
        self._options = options
        self._unsaved = Unsaved()
        # Whether any agent's conversation is stored here. None until one is given this memory.
        self._captures: bool | None = None
        self._start_closed()
        reset_in_child(self, VaultAccess._start_closed)

    def _start_closed(self) -> None:
        self._opened: Services | None = None
        self._opening = threading.Lock()

    def _close(self) -> None:
        self._unsaved.close()
        with self._opening:
            opened, self._opened = self._opened, None
        if opened:
            opened.close()

    def _open(self) -> Services:
        """Return the open vault, after storing the turns that were waiting for it."""
        services = self._reach()
        if self._unsaved:
            self._unsaved.save(self._owner())
        return services

    def _owner(self) -> str:
        """Which vault a call goes to, where there are several."""
        return ""

    def _outbox(self) -> Outbox:
        return Outbox(self._unsaved, self._owner, self._options.clock or partial(datetime.now, UTC))

    def _reach(self) -> Services:
        with self._opening:
            opened = self._opened = self._opened or Services(self._vault, self._options)
        if opened.refresh():
            return opened
        with self._opening:
            if self._opened is opened:
                self._opened = None
                opened.close()
        return self._reach()

    def _bound(self) -> Callable[[], Services]:
        """How an object that a caller holds reaches the vault again."""
        return self._admitted

    def _live(self, part_of: Callable[[Services], R]) -> R:
        """Return a part of the vault that stays current for as long as a caller holds it."""
        services = self._bound()
        return cast(R, _Live(lambda: part_of(services().fresh())))

    def _searchable(self) -> Services:
        return self._admitted().fresh(to_search=True)

    def _fresh(self) -> Services:
        return self._admitted().fresh()

    def _claimed(self) -> Services:
        return self._admitted(claims=True).fresh()

    def _for_agent(self, capture: object) -> Callable[[], Services]:
        self._captures = bool(capture or self._captures)
        return partial(self._admitted, claims=True) if capture else self._open

    def _admitted(self, *, claims: bool = False) -> Services:
        """Return the open vault, unless it is another user's. `claims` is to store their words."""
        services = self._open()
        # A memory that agents are only given with `capture=False` is a team's.
        if self._captures is not False:
            self._admit(services, claims=claims)
        return services

    def _admit(self, services: Services, *, claims: bool) -> None:
        services.core.speakers.admit(claims=claims)


class _Live:
    """Passes each use to `current()`, which notices edits and reopens a vault that was closed."""

    def __init__(self, current: Callable[[], Any]) -> None:
        self._current = current

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance` still holds."""
        return type(self._current())

    def __dir__(self) -> list[str]:
        return dir(self._current())

    def __repr__(self) -> str:
        return repr(self._current())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if not callable(member := getattr(self._current(), name)):
            return member

        @wraps(member)
        def call(*arguments: Any, **keywords: Any) -> Any:
            return getattr(self._current(), name)(*arguments, **keywords)

        return call
