"""Many users in one deployment, each with a vault of their own."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias
from uuid import UUID

from pydantic import Field
from typing_extensions import TypedDict

from brain_graph.adapters.open_vaults import OpenVaults
from brain_graph.brain import Brain
from brain_graph.errors import BrainError, NoUserError, SettingsError, VaultError
from brain_graph.language.dates.clock import Clock
from brain_graph.language.encodings import normalize
from brain_graph.services import Options, Services
from brain_graph.settings import load_settings
from brain_graph.vault import layout, user_vaults
from brain_graph.vault.cache.keeper import Keeper
from brain_graph.vault.opening import database_url, open_vault
from brain_graph.vault.speakers import USER_KEY, user_of_run
from brain_graph.vault.usage import Cost, Costs, UsageLog, Use, costs_of

if TYPE_CHECKING:
    from langgraph.graph.state import CompiledStateGraph
    from langgraph.types import Checkpointer

UserId: TypeAlias = str | int | UUID


class Swept(TypedDict):
    """How many vaults have retention, the messages that expired, and each failure by its user.

    `unread` are those among the messages that the memory model had yet to read.
    """

    users: int
    messages: int
    unread: int
    failed: dict[str, str]


class Brains(Brain):
    """Keeps a vault for each user, and sends every `Brain` call to that of the run's user.

    The user is the server's authenticated one, unless that is a `StudioUser`; else `user_key` in
    the run's context or `configurable`.

    Args:
        root: The folder of the users' vaults. With `database_url`, the name of their group.
        user_key: The key under which a run names its user, or a team such as "org_id". If the
            authenticated user has such a field, that counts, and with `shared` nothing else does.
        max_open: How many vaults stay open at once.
        options: Those of `Brain`. They hold for every user.

    Example:
        >>> with Brains("users", embeddings=None) as brains:
        ...     _ = brains.for_user("ana").write("fact", "Allergic to peanuts")
        ...     brains.for_user("ben").search("peanuts"), brains.users()
        ([], ['ana'])
    """

    def __init__(
        self,
        root: str | os.PathLike[str],
        *,
        user_key: str = USER_KEY,
        max_open: int = 32,
        **options: Any,
    ) -> None:
        if not root:
            raise SettingsError("root must name the folder that holds the users' vaults")
        if max_open < 1:
            raise SettingsError("max_open must be at least 1")
        super().__init__(root, **options)
        self._root = Path(root)
        self._user_key = user_key
        self._options = replace(self._options, user_key=user_key)
        self._vaults = OpenVaults(self._open_for, max_open)
        self._keeper: Keeper | None = None

    def for_user(self, user_id: UserId) -> Brain:
        """Return one user's memory, for code outside a run. It needs no closing of its own."""
        return _UserBrain(self, _as_text(user_id))

    def vault_of(self, user_id: UserId) -> Path:
        """Return the folder of a user's vault, or its name in the database, existing or not."""
        return self._root.expanduser() / user_vaults.name_for(_as_text(user_id))

    def users(self) -> list[str]:
        """List the ids of the users who have any memory, as text, in alphabetical order."""
        return user_vaults.list_users(
            self._root.expanduser(), load_settings(self._options.settings)
        )

    def delete_user(self, user_id: UserId) -> bool:
        """Delete all of one user's memory, with its vectors and caches, and say if there was any.

        On files that is the whole folder, with any notes in it. A run of that user's that is still
        under way may start a new vault.
        """
        location, machine = self.vault_of(user_id), load_settings(self._options.settings)
        self._unsaved.drop(_as_text(user_id))
        with self._vaults.closed(_as_text(user_id)):
            if url := database_url(machine):
                return user_vaults.delete_from_database(url, location, machine)
            if existed := location.is_dir():
                self._delete_folder(location)
            else:
                user_vaults.remove_caches(location)
            _forget_in_vaults_around(location)
            return existed

    def usage(self, since: str | date | None = None) -> Costs:
        """In a run, add up its user's usage. Outside, that of all, with each under `users`."""
        if _is_in_a_run():
            return super().usage(since)
        costs = costs_of(())
        users = costs["users"] = {}
        for user in self.users():
            own = costs_of(uses := self._uses_of(user, since))
            users[user] = Cost(model_calls=own["model_calls"], tokens=own["tokens"])
            costs_of(uses, costs)
        return costs

    def sweep(self) -> Swept:
        """Forget what is past `retention_days` in every user's vault, also those nobody opens.

        The memory model then reads what has waited, as for `daily_tokens`, before that expires too.
        A vault that fails is named in the result, and holds up no other.
        """
        swept = Swept(users=0, messages=0, unread=0, failed={})
        for user in self.users():
            try:
                with self._aside(user) as services:
                    if services.core.settings.retention_days is None:
                        continue
                    swept["users"] += 1
                    erased = services.retention.sweep()
                    swept["messages"] += erased.messages
                    swept["unread"] += erased.unread
                    if services.model.is_set:
                        services.extractor.read_if_due(has_paused=True)
            except (BrainError, OSError) as error:
                swept["failed"][user] = str(error)
        return swept

    def close(self) -> None:
        """Close every open vault. Later use reopens."""
        self._unsaved.close()
        self._vaults.close()
        if self._keeper:
            self._keeper.leave(self)

    def graph(
        self, name: str, *, checkpointer: "Checkpointer" = None
    ) -> "CompiledStateGraph[Any, Any, Any, Any]":
        """Compile a graph as `Brain.graph` does, with a context so that Studio asks for a user."""
        graph = super().graph(name, checkpointer=checkpointer)
        user = Annotated[str, Field(description="Whose memory the run uses")]
        # A TypedDict leaves the caller's context as it is, whatever else it holds.
        schema = TypedDict("UserContext", {self._user_key: user}, total=False)  # type: ignore[misc]
        graph.context_schema = graph.builder.context_schema = schema
        return graph

    def _aside(self, user: str) -> closing[Services]:
        """Open a vault without taking the place of one that is in use."""
        return closing(Services(self.vault_of(user), self._options, create=False))

    def _uses_of(self, user: str, since: str | date | None) -> list[Use]:
        """Read a user's log of model calls, without opening their index."""
        vault, settings = open_vault(self.vault_of(user), self._options.settings, create=False)
        with closing(vault.storage):
            clock = Clock(self._options.clock, settings.timezone)
            return list(UsageLog(vault, clock, None).since(since))

    def _delete_folder(self, location: Path) -> None:
        with closing(Services(location, self._options)) as services:
            vault, problems = services.core.vault, list[str]()
            with vault.collecting_warnings(problems):
                services.core.search.index.discard()
        if problems:
            raise VaultError(f"The user is not deleted. {problems[0]}")
        user_vaults.remove_caches(location)
        user_vaults.remove_folders(vault.index_dir, location)

    def _open_for(self, user: str) -> Services:
        services = Services(self.vault_of(user), self._options)
        if cache := services.core.vault.open_cache:
            # The caches are then looked after even while no vault is open.
            self._keeper = cache.keeper
            cache.keeper.join(self)
        user_vaults.mark_owner(services.core.vault, user)
        return services

    def _bound(self) -> Callable[[], Services]:
        """An object that is held stays with the user whose run asked for it."""
        return self.for_user(self._owner())._open

    def _owner(self) -> str:
        return _current_user(self._user_key, self._is_for_groups)

    @cached_property
    def _is_for_groups(self) -> bool:
        return self._user_key != USER_KEY and load_settings(self._options.settings).shared

    def _reach(self) -> Services:
        return self._vaults.use(self._owner())

    def _admit(self, services: Services, *, claims: bool) -> None:
        """The vault was chosen by the run's user."""


class _UserBrain(Brain):
    def __init__(self, brains: Brains, user: str) -> None:
        super().__init__()
        self._options, self._unsaved = brains._options, brains._unsaved
        self._vaults, self._user = brains._vaults, user

    def close(self) -> None:
        """The vault is closed with the `Brains` that it belongs to."""

    def _owner(self) -> str:
        return self._user

    def _reach(self) -> Services:
        return self._vaults.use(self._user)

    def _admit(self, services: Services, *, claims: bool) -> None:
        """The caller chose this user, and may read their memory in anyone's run."""
        if claims:
            super()._admit(services, claims=True)


def _is_in_a_run() -> bool:
    from langchain_core.runnables import ensure_config

    return bool(ensure_config().get("configurable"))


def _current_user(key: str, is_group: bool) -> str:
    if (user := user_of_run(key, is_group=is_group)) is None:
        signed_in = f" have your auth return {key!r} with the identity," if is_group else ""
        raise NoUserError(
            f"This call has no user, so it has no memory: pass context={{{key!r}: ...}} to the run,"
            f"{signed_in} or outside a run use for_user()"
        )
    return _as_text(user)


def _forget_in_vaults_around(location: Path) -> None:
    """Clear a user's files from the vaults above their folder, which a release let index them."""
    location = location.resolve()
    options = Options(settings={"embeddings": "none", "database_url": None}, may_be_root=True)
    for folder in (each for each in location.parents if (each / layout.FORMAT).is_file()):
        with closing(Services(folder, options, create=False)) as services:
            services.thalamus.scanner.purge()
            if services.core.vault.is_writable:
                for path in _paths_named(services, location.relative_to(folder).as_posix()):
                    services.forget(path)
            services.core.search.index.purge()


def _paths_named(services: Services, folder: str) -> set[str]:
    """The files under `folder` that a vault's events and records tell of."""
    events, linked = services.core.events.newest_first(), services.records.folders
    paths = {str(event.data.get("path")) for event in events}
    paths |= {str(r.vault_path) for folder in linked for r in folder.log.from_notes.all()}
    return {path for path in paths if layout.is_under(path, normalize(folder))}


def _as_text(user: object) -> str:
    if isinstance(user, bool) or not isinstance(user, UserId) or not str(user).strip():
        raise NoUserError(f"A user id is a text, a whole number or a UUID, and not {user!r}")
    return str(user)
