"""The vaults of many users under one root: a folder, or a group of names in a database."""

import json
import logging
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from brain_graph.errors import VaultError
from brain_graph.settings import Settings
from brain_graph.vault import layout
from brain_graph.vault.names import digest, keyed_name, slug
from brain_graph.vault.opening import (
    cache_keeper,
    caches_in_database,
    database_url,
    database_vaults,
    find_vault,
    folder_caches,
    user_folders,
    vault_name,
)
from brain_graph.vault.scaffold import STARTER_FILES
from brain_graph.vault.speakers import owner_mark
from brain_graph.vault.storage.files.storage import FileStorage
from brain_graph.vault.vault import Vault

log = logging.getLogger(__name__)

# A vault with only these was opened, by a search perhaps, and never written to.
_EMPTY = (*STARTER_FILES, layout.USER)
# Each vault's name under the root, with the file that says whose it is.
_Marks = Iterator[tuple[str, bytes | None]]


def name_for(user: str) -> str:
    # The whole digest: users may choose their ids, and must not find two with one vault.
    return f"{slug(user)}-{digest(user)}"


def mark_owner(vault: Vault, user: str) -> None:
    """Write the user's id into their vault, since its name does not give the id back."""
    mark = owner_mark(user)
    if vault.storage.read(layout.USER) != mark and vault.is_writable:
        with vault.transaction() as transaction:
            transaction.write(layout.USER, mark)


def list_users(root: Path, machine: Settings) -> list[str]:
    """List the users who have any memory. `machine` are the settings from outside the vaults."""
    if url := database_url(machine):
        cache_keeper(url, machine).follow_forgets()
        marks = _marks_in_database(url, root, machine)
    else:
        marks = _marks_in_folder(root)
    return sorted(filter(None, (_owner(name, mark) for name, mark in marks)))


def remove_folders(*folders: Path) -> None:
    for folder in filter(os.path.exists, folders):
        try:
            shutil.rmtree(folder)
        except FileNotFoundError:
            continue
        except OSError as error:
            raise VaultError(f"Cannot delete {folder}: {error.strerror}") from error


def remove_caches(location: Path) -> None:
    """Delete every cache that this machine is known to have of the vault in a folder."""
    caches = folder_caches(find_vault(location))
    remove_folders(*caches.all(), caches.register.parent)


def delete_from_database(url: str, location: Path, machine: Settings) -> bool:
    """Delete a vault and this machine's caches of it. False if there was no such vault."""
    with database_vaults(url, machine) as vaults:
        existed = vaults.delete(name := vault_name(location))
        remove_folders(cache_keeper(url, machine).folder / keyed_name(name))
        caches = caches_in_database(vaults.identity, name)
        remove_folders(*(index.parent.parent for index in caches.all()))
    return existed


def _marks_in_database(url: str, root: Path, machine: Settings) -> _Marks:
    prefix = f"{vault_name(root)}/"
    with database_vaults(url, machine) as vaults:
        marks = vaults.read_in_each(prefix, layout.USER, _EMPTY).items()
    return ((own, mark) for name, mark in marks if "/" not in (own := name.removeprefix(prefix)))


def _marks_in_folder(root: Path) -> _Marks:
    for folder in user_folders(root):
        storage = FileStorage(folder, folder / layout.LOCKS)
        if (folder / layout.EVENTS).is_dir() or storage.paths("", _is_no_memory):
            yield folder.name, storage.read(layout.USER)


def _is_no_memory(path: str) -> bool:
    return path in (*_EMPTY, f"{layout.INDEX}/", f"{layout.LOCKS}/") or "/." in f"/{path}"


def _owner(name: str, mark: bytes | None) -> str | None:
    """Read a vault's user from its mark, or from its name if it is older than marks."""
    try:
        user = str(json.loads(mark)["user_id"]) if mark else name.rpartition("-")[0]
    except (ValueError, KeyError, TypeError):
        user = ""
    if name_for(user) == name:
        return user
    log.warning("The vault %s is left out of the users, until its user opens it again", name)
    return None
