"""The Chroma collection of one vault, embedded or on a server. Callers hold the index lock.

Embedded Chroma loses vectors when two processes have it open, even if they take turns. So a
writer changes a token first, and whoever then sees a new token closes its client and reopens.

Chroma saves uninitialised memory, which can hold any text that the process has freed, in two
places: the first 100 slots of its graph until they are filled, and the lengths of its vectors
unless the space is cosine. So the space is cosine, and a collection begins with over 100 vectors.
"""

import json
import logging
import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from brain_graph.llm.deadline import within
from brain_graph.search.embedding.embedder import Vector, as_rows
from brain_graph.search.indexing.catalog import Catalog
from brain_graph.settings import Settings

if TYPE_CHECKING:
    from chromadb import Collection


log = logging.getLogger(__name__)

_is_engine_inherited = False

_WRITING = "writing-"
_HOLDS_DELETED = "chroma_holds_deleted"
# Few enough that a request ends well within the timeout.
_SERVER_BATCH = 250
# Chroma saves its graph and empties its log after this many operations.
_SAVED_AFTER = 100
# At the usual ef_search of 100, Chroma misses a text that is unlike all the others now and then.
HNSW = {"space": "cosine", "sync_threshold": _SAVED_AFTER, "ef_search": 200}


@dataclass(frozen=True)
class Server:
    url: str
    tenant: str
    database: str
    timeout: float
    headers: dict[str, str] = field(repr=False)

    def connect(self) -> Any:
        import chromadb

        def open_client() -> Any:
            return chromadb.HttpClient(
                host=self.url,
                headers=dict(self.headers),
                settings=_own_settings(),
                tenant=self.tenant,
                database=self.database,
            )

        # The client takes no timeout, and makes its first requests before one can be set on it.
        client = within(self.timeout, open_client)
        client._server._session.timeout = self.timeout
        return client


def server_of(settings: Settings) -> Server | None:
    if not (url := (settings.chroma_url or "").strip()):
        return None
    if "://" not in url:
        url = f"http://{url}" if ":" in url or "/" in url else f"http://{url}:8000"
    return Server(
        url.rstrip("/"),
        settings.chroma_tenant,
        settings.chroma_database,
        settings.chroma_timeout_seconds,
        settings.chroma_headers,
    )


def open_embedded(folder: Path) -> Any:
    import chromadb
    from chromadb.api.shared_system_client import SharedSystemClient

    try:
        return chromadb.PersistentClient(folder, settings=_own_settings())
    except BaseException:
        # Chroma would hand out the engine that failed to start again, and it would seem damaged.
        SharedSystemClient._identifier_to_system.pop(str(folder), None)
        raise


def _own_settings() -> Any:
    from chromadb.config import Settings as ChromaSettings

    # Unlike the constructor, this reads neither `CHROMA_*` variables nor `./.env`.
    return ChromaSettings.model_construct(anonymized_telemetry=False)


def _note_fork() -> None:
    global _is_engine_inherited
    _is_engine_inherited = "chromadb.api.rust" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


class _Client:
    """Chroma keeps one engine for each folder in a process, so its users must share a token too."""

    _open: ClassVar[dict[str, "_Client"]] = {}

    def __init__(self, place: str) -> None:
        self.place = place
        self.users = 0
        self.token: str | None = None
        self.api: Any = None
        self.collection: Collection | None = None

    @classmethod
    def join(cls, place: str) -> "_Client":
        client = cls._open.setdefault(place, cls(place))
        client.users += 1
        return client

    def leave(self) -> None:
        self.users -= 1
        if not self.users:
            self.disconnect()
            del self._open[self.place]

    def disconnect(self) -> None:
        api, self.api, self.collection = self.api, None, None
        if api is not None:
            api.close()


class ChromaIndex:
    def __init__(self, folder: Path, catalog: Catalog, server: Server | None, name: str) -> None:
        self.url = server.url if server else None
        self._server = server
        self.folder = folder / "vectors"
        self._catalog = catalog
        self._name = name
        self._client: _Client | None = None
        self._pinging: Any = None

    @property
    def can_run(self) -> bool:
        """False for an embedded one after a fork: it would wait for threads that are gone."""
        return bool(self._server) or not _is_engine_inherited

    @property
    def is_filled(self) -> bool:
        """Whether the catalog knows of a collection."""
        return self._catalog.get("chroma_token") is not None

    def ping(self) -> None:
        """Raise unless the server answers. It has a client of its own, and needs no lock."""
        if self._server:
            client = self._pinging = self._pinging or self._server.connect()
            client.heartbeat()

    def nearest(self, vector: Vector, limit: int) -> dict[str, float]:
        """The cosine of the closest vectors, by key."""
        found = self._collection().query(vector[None], n_results=limit, include=["distances"])
        distances = (found["distances"] or [[]])[0]
        return {key: 1 - far for key, far in zip(found["ids"][0], distances, strict=True)}

    def unused(self) -> list[str]:
        """The keys of the vectors in the collection that no chunk has any more."""
        query = """
            SELECT key FROM released_vectors CROSS JOIN vectors USING (key)
            WHERE pushed AND NOT EXISTS (SELECT 1 FROM chunks WHERE vector_key = vectors.key)
        """
        return [key for (key,) in self._catalog.sql.execute(query)]

    def count(self) -> int:
        return self._collection().count()

    def write(self, added: dict[str, bytes], removed: list[str]) -> None:
        collection = self._collection()
        self._mark(_WRITING)
        if removed:
            self._catalog.set(_HOLDS_DELETED, "1")
        size = self._joined().api.get_max_batch_size()
        size = min(size, _SERVER_BATCH) if self._server else size
        for start in range(0, len(removed), size):
            collection.delete(ids=removed[start : start + size])
        keys = list(added)
        for start in range(0, len(keys), size):
            part = keys[start : start + size]
            collection.upsert(ids=part, embeddings=as_rows([added[key] for key in part]))
        self._catalog.set("chroma_files", json.dumps(self._file_sizes()))
        self._mark()

    def holds_nothing_deleted(self) -> bool:
        """Whether no deleted chunk's vector is in it. Chroma only marks what it deletes."""
        if self.url or self._catalog.get(_HOLDS_DELETED) or self.unused():
            return False
        try:
            return self.can_run and self.is_sound(for_writing=True)
        except Exception as error:  # noqa: BLE001 - Chroma's errors share no base class
            log.warning("Rebuilding the vector index, which could not be checked: %s", error)
            return False

    def is_sound(self, *, for_writing: bool = False) -> bool:
        """Whether it can be used. The files of an open one matter only once they are written."""
        token = self._catalog.get("chroma_token")
        if token is None or token.startswith(_WRITING):
            return False
        if self._catalog.get("chroma_home") != self._home:
            return False
        if self._client and self._client.collection and self._client.token == token:
            return not (for_writing and self.cut_files())
        return not self.fault()

    def fault(self) -> str | None:
        """What is wrong with the collection, if there is one."""
        token = self._catalog.get("chroma_token")
        if token is None or self._catalog.get("chroma_home") != self._home:
            return None
        if token.startswith(_WRITING):
            return "a write to it was cut short"
        # Chroma can crash the whole process on a cut file, so look before it does.
        if cut := self.cut_files():
            return f"{', '.join(cut)} is missing or cut short"
        if not self.can_run:
            return None
        held, expected = self.count(), self._catalog.count("vectors WHERE pushed")
        return None if held == expected else f"it holds {held:,} of {expected:,} vectors"

    def start_over(self) -> None:
        """Begin an empty collection; an embedded one in a new folder."""
        self._mark(_WRITING)
        self.discard()
        self._catalog.set("chroma_folder", os.urandom(6).hex())
        self._catalog.set("chroma_files", "{}")
        self._catalog.unset(_HOLDS_DELETED)
        self._catalog.set("chroma_home", self._home)
        self._collection()
        self._mark()

    def forget(self) -> None:
        """Note in the catalog that the collection holds nothing, so that it is filled anew."""
        with self._catalog.sql as sql:
            sql.execute("DELETE FROM meta WHERE key = 'chroma_token'")
            sql.execute("UPDATE vectors SET pushed = 0 WHERE pushed")

    def discard(self) -> None:
        if self.url:
            self._collection()
            self._joined().api.delete_collection(self._name)
        self.disconnect()
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def disconnect(self) -> None:
        if self._client:
            self._client.disconnect()

    def close(self) -> None:
        if pinging := self._pinging:
            self._pinging = None
            pinging.close()
        if self._client:
            self._client.leave()
            self._client = None

    @property
    def _home(self) -> str:
        if not (server := self._server):
            return f"embedded {HNSW['space']}"
        return f"{server.url}/{server.tenant}/{server.database}/{self._name}"

    def _joined(self) -> _Client:
        self._client = self._client or _Client.join(f"{self.folder} {self._home}")
        return self._client

    def _mark(self, state: str = "") -> None:
        token = self._joined().token = state + os.urandom(8).hex()
        self._catalog.set("chroma_token", token)

    def _collection(self) -> "Collection":
        client, token = self._joined(), self._catalog.get("chroma_token")
        if client.collection is None or client.token != token:
            client.disconnect()
            client.api, client.token = self._connect(), token
            client.collection = client.api.get_or_create_collection(
                self._name if self.url else "memory",
                embedding_function=None,
                configuration={"hnsw": HNSW},
            )
        return client.collection

    def _connect(self) -> Any:
        if self._server:
            return self._server.connect()
        return open_embedded(self.folder / str(self._catalog.get("chroma_folder")))

    def cut_files(self) -> list[str]:
        sizes, recorded = self._file_sizes(), json.loads(self._catalog.get("chroma_files") or "{}")
        return [name for name, size in recorded.items() if sizes.get(name, -1) < size]

    def _file_sizes(self) -> dict[str, int]:
        files = (file for file in self.folder.rglob("*") if file.is_file())
        return {
            file.name: file.stat().st_size
            for file in files
            if file.suffix in (".bin", ".pickle", ".sqlite3")
        }
