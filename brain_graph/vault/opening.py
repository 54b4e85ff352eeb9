"""Finds a vault, in a folder or in a database, and opens it with its settings."""

import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from uuid import UUID
from weakref import WeakValueDictionary

import platformdirs

from brain_graph.errors import SettingsError, VaultError
from brain_graph.settings import Settings, load_settings
from brain_graph.vault import layout
from brain_graph.vault.cache.folders import KnownCaches
from brain_graph.vault.cache.keeper import Keeper
from brain_graph.vault.names import digest, keyed_name
from brain_graph.vault.paths import USERS_NAME, is_users_name
from brain_graph.vault.scaffold import read_format_version
from brain_graph.vault.storage.files.storage import FileStorage, is_writable
from brain_graph.vault.storage.protocol import Storage
from brain_graph.vault.sync_services import require_downloaded
from brain_graph.vault.vault import Vault

if TYPE_CHECKING:
    from brain_graph.vault.storage.postgres.groups import PostgresVaults

Location: TypeAlias = str | os.PathLike[str]

_keepers: WeakValueDictionary[object, Keeper] = WeakValueDictionary()

_MEMORIES = re.compile(
    rf"(?:{layout.CONVERSATIONS}|{layout.STORE}|{layout.TASKS}|{layout.WORKING}|{layout.CEO}"
    rf"|{layout.RECORDS}/[^/]+)/.*(?<!/from-notes)\.jsonl|{layout.MEMORY}/facts\.jsonl"
)


def find_vault(given: Location | None) -> Path:
    """Find the folder: `given`, else BRAIN_VAULT, else the nearest with _brain/ or .obsidian/."""
    if named := given or os.environ.get("BRAIN_VAULT"):
        return Path(named).expanduser().resolve()
    here = Path.cwd().resolve()
    for folder in (here, *here.parents):
        if (folder / layout.BRAIN).is_dir() or (folder / ".obsidian").is_dir():
            return folder
    raise VaultError("No vault found: name a folder, set BRAIN_VAULT, or run `brain init` in one")


def open_vault(
    location: Location | None,
    arguments: Mapping[str, Any],
    *,
    create: bool = True,
    may_be_root: bool = False,
) -> tuple[Vault, Settings]:
    """Open the vault in a folder, or with `database_url` by name. `arguments` are settings.

    The root of a `Brains` is refused, unless `may_be_root` or it has memories of its own.
    """
    if url := database_url(machine := load_settings(arguments)):
        return _in_database(url, machine, vault_name(location), arguments, create)
    if not (root := find_vault(location)).is_dir() and not create:
        raise VaultError(f"{root} does not exist; create it with `brain init`")
    fallback = _user_cache() / keyed_name(str(root))
    locks = root / layout.LOCKS if is_writable(root) else fallback / "locks"
    storage = FileStorage(root, locks)
    if not may_be_root and any(user_folders(root)) and not _has_memories(storage):
        raise _root_refused(root)
    settings = _settings_of(storage, arguments)
    index_dir = root / settings.index_dir.expanduser()
    if not index_dir.resolve().is_relative_to(root):
        # A folder outside may be named for many vaults, whose memories must not meet.
        index_dir /= keyed_name(str(root))
    elif not storage.is_writable:
        index_dir = fallback / "index"
    caches = folder_caches(root)
    # A folder of the vault that we did not make may hold notes, and is never deleted.
    if not (index_dir.resolve().is_relative_to(root) and index_dir.exists()):
        caches.add(index_dir)
    return Vault(storage, settings, index_dir, locks, caches, folder=root), settings


def user_folders(root: Path) -> Iterator[Path]:
    """The vaults that a `Brains` has made in this folder."""
    named = (folder for folder in root.glob("*-*") if is_users_name(folder.name))
    return (folder for folder in named if (folder / layout.BRAIN).is_dir())


def database_url(machine: Settings) -> str | None:
    """Return the database's URL, if any. `machine` are the settings from outside the vault."""
    if not machine.database_url:
        return None
    try:
        import psycopg_pool  # noqa: F401
    except ImportError as error:
        raise SettingsError('database_url needs: pip install "brain-graph[postgres]"') from error
    return machine.database_url.get_secret_value()


def database_vaults(url: str, machine: Settings) -> "closing[PostgresVaults]":
    """Connect to a database, to ask about all of its vaults."""
    from brain_graph.vault.storage.postgres.groups import PostgresVaults

    return closing(PostgresVaults(url, machine.database_timeout_seconds))


def vault_name(location: Location | None) -> str:
    given = location or os.environ.get("BRAIN_VAULT") or ""
    name = (given if isinstance(given, str) else Path(given).as_posix()).strip().rstrip("/")
    if not name or len(name) > 500 or not name.isprintable():
        raise SettingsError("With database_url, name the vault, such as 'acme', or set BRAIN_VAULT")
    return name


def folder_caches(root: Path) -> KnownCaches:
    """Every index that is known of the vault in this folder."""
    own = _user_cache() / keyed_name(str(root))
    return KnownCaches(own / "elsewhere", (root / layout.INDEX, own / "index"))


def caches_in_database(database: str, name: str, vault_id: str = "") -> KnownCaches:
    """Every index that is known of a database's vault. Each is in the folder NAME/ID/index."""
    return KnownCaches(
        _user_cache() / "elsewhere" / digest(database),
        (_user_cache() / f"postgres-{digest(database)}",),
        f"{keyed_name(name)}/{vault_id or '*'}/index",
    )


def cache_keeper(url: str, machine: Settings) -> Keeper:
    """Return what looks after this machine's caches of a database."""
    from brain_graph.vault.storage.postgres.address import read_address

    is_given = "index_dir" in machine.model_fields_set
    base = machine.index_dir.expanduser().resolve() if is_given else _user_cache()
    timeout = machine.database_timeout_seconds
    limits = machine.cache_max_mb * 1e6, machine.cache_check_seconds
    if keeper := _keepers.get(key := (url, timeout, base, limits)):
        return keeper
    folder = base / f"postgres-{digest(read_address(url).identity)}"
    return _keepers.setdefault(key, Keeper(folder, partial(_forgets, url, machine), *limits))


def _forgets(url: str, machine: Settings, ids: Collection[UUID]) -> dict[UUID, str]:
    with database_vaults(url, machine) as vaults:
        return vaults.versions(ids, layout.FORGET_JOBS)


def _in_database(
    url: str, machine: Settings, name: str, arguments: Mapping[str, Any], create: bool
) -> tuple[Vault, Settings]:
    from brain_graph.vault.storage.postgres.storage import PostgresStorage

    timeout, keeper = machine.database_timeout_seconds, cache_keeper(url, machine)
    if not is_users_name(name.rpartition("/")[2]):
        _refuse_group(url, machine, name)
    storage = PostgresStorage(url, name, create=create, timeout=timeout)
    with ExitStack() as unless_opened:
        unless_opened.callback(storage.close)
        settings = _settings_of(storage, arguments)
        cache = keeper.folder / keyed_name(name) / storage.id.hex
        # A vault that was deleted and made again has left its old cache.
        for old in cache.parent.glob("*"):
            if old != cache:
                shutil.rmtree(old, ignore_errors=True)
        caches = caches_in_database(storage.database, name, cache.name)
        caches.add(keeper.folder)
        vault = Vault(storage, settings, cache / "index", cache / "locks", caches)
        vault.open_cache = keeper.use(cache)
        unless_opened.pop_all()
    if settings.chroma_url:
        vault.warn("chroma_url is not used with database_url: the database keeps the vectors")
    return vault, settings.model_copy(update={"chroma_url": None})


def _refuse_group(url: str, machine: Settings, name: str) -> None:
    from brain_graph.vault.storage.postgres.storage import PostgresStorage

    with database_vaults(url, machine) as vaults:
        if not vaults.has_name(f"{name}/", USERS_NAME):
            return
        if vaults.has_name(name, ""):
            timeout = machine.database_timeout_seconds
            with closing(PostgresStorage(url, name, create=False, timeout=timeout)) as storage:
                if _has_memories(storage):
                    return
    raise _root_refused(name)


def _has_memories(storage: Storage) -> bool:
    """Whether anything was stored on purpose, as against what opening a folder leaves in it."""
    caches = (f"{layout.INDEX}/", f"{layout.LOCKS}/")
    return any(map(_MEMORIES.fullmatch, storage.paths(layout.BRAIN, caches.__contains__)))


def _root_refused(root: object) -> VaultError:
    return VaultError(
        f"{root} is not a vault: it holds one for each user of a `Brains`. Open one of those with"
        " brains.for_user(ID), or give the command brains.vault_of(ID)"
    )


def _settings_of(storage: Storage, arguments: Mapping[str, Any]) -> Settings:
    # Without its settings, what they exclude would be read.
    require_downloaded(storage, (layout.FORMAT, layout.CONFIG))
    # First, since a newer vault's settings may hold keys that we do not know.
    read_format_version(storage)
    origin = f"{storage.location}/{layout.CONFIG}"
    try:
        return load_settings(arguments, (origin, storage.read(layout.CONFIG) or b""))
    except OSError as error:
        raise SettingsError(f"{origin}: {error}") from error


def _user_cache() -> Path:
    return platformdirs.user_cache_path("brain-graph")
