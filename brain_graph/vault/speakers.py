"""Finds the end user of a run, and keeps a vault to one user unless it is `shared`."""

import json
import os
import sys
from collections.abc import Iterable, Mapping

from brain_graph.errors import SecondUserError, UnreadableFileError, VaultError
from brain_graph.language.encodings import normalize
from brain_graph.language.sentences import one_line
from brain_graph.vault import layout
from brain_graph.vault.vault import Vault

USER_KEY = "user_id"

# It does not say who the first user is: the second may read it.
_SECOND_USER = (
    "This memory is another user's. Use `Brains` to give each user a vault,"
    " or set `shared=True` if they are meant to see each other's words"
)


def user_of_run(key: str = USER_KEY, *, is_group: bool = False) -> object:
    """Whoever signed in, else `key` in the run's context or `configurable`. None without any.

    With a `key` of the developer's own, that field of the signed-in user comes before their
    identity. With `is_group` it must be there, or a user could pass for a group of their name.
    """
    # No run can be under way in a program that has not loaded this, and loading it is slow.
    if "langchain_core.runnables.config" not in sys.modules:
        return None
    from langchain_core.runnables import ensure_config

    if not (configurable := ensure_config().get("configurable")):
        return None
    from langgraph.runtime import get_runtime

    signed_in = configurable.get("langgraph_auth_user")
    identity = _field(signed_in, "identity")
    # Whoever has signed in is that user, whatever else the request says.
    if signed_in is not None and not _is_studio_user(signed_in):
        if key != USER_KEY and ((own := _field(signed_in, key)) is not None or is_group):
            return own
        return "" if identity is None else identity
    runtime = get_runtime()
    if (user := _field(runtime and runtime.context, key)) is not None:
        return user
    # Where a request names no `user_id`, the server fills in the developer's own.
    return None if (user := configurable.get(key)) == identity else user


def _is_studio_user(user: object) -> bool:
    """Whether it is the developer, in Studio or as the owner of a LangSmith key.

    The server hands it over as it is, or as its dict, which may be inside a proxy.
    """
    from langgraph_sdk.auth.types import StudioUser

    # With LangSmith's auth alone nobody else can sign in, and a cron keeps only the identity.
    if os.environ.get("LANGGRAPH_AUTH_TYPE") == "langsmith" and not os.environ.get(
        "LANGGRAPH_AUTH"
    ):
        return True
    return isinstance(user, StudioUser) or _field(user, "kind") == "StudioUser"


def _field(source: object, name: str) -> object:
    return source.get(name) if isinstance(source, Mapping) else getattr(source, name, None)


class Speakers:
    """Names the user of a run, and refuses a second one where the vault is not shared."""

    def __init__(self, vault: Vault, is_shared: bool) -> None:
        self._vault = vault
        self._is_shared = is_shared
        # The version of the owner's file, and the id in it.
        self._known: tuple[str | None, str | None] = (None, None)

    def current(self) -> str | None:
        """The id of the run's user in a shared vault, and otherwise None."""
        user = _user_id() if self._is_shared else None
        return user and one_line(normalize(user))

    def name_for(self, given: str | None) -> str | None:
        """What to call the user whose message came under the name `given`."""
        user = self.current()
        # Anyone can put a name on a message, so it does not stand in for the id.
        return f"{given} ({user})" if user and given and given != user else user or given

    def is_current(self, speaker: str | None) -> bool:
        """Whether `speaker` is the run's user. Everyone is, unless the vault is shared."""
        user = self.current()
        return not user or speaker == user or (speaker or "").endswith(f" ({user})")

    def admit(self, *, claims: bool) -> None:
        """Raise if the vault is another user's. With `claims`, one that is nobody's is taken."""
        if self._is_shared or (user := _user_id()) is None:
            return
        vault = self._vault
        if claims and self._owner() is None and vault.is_writable:
            try:
                with vault.transaction() as transaction:
                    if not transaction.exists(layout.USER):
                        transaction.write(layout.USER, owner_mark(user))
            except VaultError as error:
                # Nor can their words be stored. Recall goes on, and the next step tries again.
                vault.warn(f"The vault's user could not be recorded: {error}")
        if self._owner() not in (None, user):
            raise SecondUserError(_SECOND_USER)

    def as_metadata(self, key: str) -> dict[str, str]:
        """Whose vault it is, for traces. Empty while it is nobody's."""
        return {key: owner} if (owner := self._owner()) else {}

    def _owner(self) -> str | None:
        version, known = self._vault.version(layout.USER), self._known
        if version != known[0]:
            known = self._known = (version, self._read_owner() if version else None)
        return known[1]

    def _read_owner(self) -> str:
        mark = self._vault.read_json(layout.USER)
        if not isinstance(mark, dict) or "user_id" not in mark:
            raise UnreadableFileError(f"{layout.USER}: has no user_id; correct or delete it")
        return str(mark["user_id"])


def may_be_one(speaker: str | None, other: str | None) -> bool:
    """False when both are named, and differently."""
    return not speaker or not other or speaker == other


def attributed(speakers: Iterable[str | None], text: str) -> str:
    """`text`, after the names of those who said it."""
    names = ", ".join(dict.fromkeys(filter(None, speakers)))
    return f"{names}: {text}" if names and not text.startswith(f"{names}:") else text


def owner_mark(user: str) -> bytes:
    """The content of the file that says whose vault it is."""
    return json.dumps({"user_id": user}).encode() + b"\n"


def _user_id() -> str | None:
    user = user_of_run()
    return str(user) if user is not None and str(user).strip() else None
