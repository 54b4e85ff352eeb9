"""Search and the store against LangGraph's `PostgresStore` and Mem0, with embedding stubbed.

python -m evals.speed.peers DATA POSTGRES_URL [--size N] [--keep FOLDER]

The server needs pgvector, and a schema is made on it for each size. Mem0 is left out unless
`mem0ai` is installed.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import orjson
from langchain_core.embeddings import Embeddings
from langgraph.store.base import BaseStore, PutOp

from brain_graph import Brain
from evals.speed.corpus import Corpus
from evals.speed.searching import floor
from evals.speed.timing import Figure, in_turns, report

_QUERIES, _WRITES, _BATCH = 200, 60, 1_000
ALL = ("all",)


class Stubbed(Corpus):
    """Each text is embedded once, in a pass that is not timed."""

    def __init__(self, data: Path, folder: Path) -> None:
        super().__init__(data, folder)
        self.embedded: dict[str, Any] = {}

    def embed_query(self, text: str) -> Any:
        return self._by_model(text)

    def _by_model(self, text: str) -> Any:
        if text not in self.embedded:
            self.embedded[text] = super()._by_model(text)
        return self.embedded[text]


class AsLists(Embeddings):
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [row.tolist() for row in self._corpus.embed_documents(texts)]

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


def fill(store: BaseStore, texts: list[str]) -> None:
    for start in range(0, len(texts), _BATCH):
        batch = enumerate(texts[start : start + _BATCH], start)
        if not store.get(ALL, str(start)):
            store.batch(PutOp(ALL, str(key), {"text": text}) for key, text in batch)


@contextmanager
def postgres(corpus: Corpus, url: str, size: int) -> Iterator[BaseStore]:
    """With its default HNSW index, which is built once the rows are in."""
    from langgraph.store.postgres import PostgresStore

    index = {"dims": 384, "embed": AsLists(corpus), "fields": ["text"]}
    with PostgresStore.from_conn_string(url, index=index) as store:
        run = store.conn.execute
        run("CREATE EXTENSION IF NOT EXISTS vector")
        run(f"CREATE SCHEMA IF NOT EXISTS speed_{size}")
        run(f"SET search_path = speed_{size}, public")
        store.setup()
        if not store.get(ALL, "0"):
            made = run(
                "SELECT indexname, indexdef FROM pg_indexes"
                " WHERE schemaname = current_schema AND indexdef LIKE '%hnsw%'"
            ).fetchone()
            run(f"DROP INDEX {made['indexname']}")
            _copy(store.conn, corpus, corpus.texts(size))
            run("SET maintenance_work_mem = '1GB'")
            run(made["indexdef"])
            run("ANALYZE")
        try:
            yield store
        finally:
            # What a run has put, so that the next finds as many rows.
            run("DELETE FROM store WHERE key !~ '^[0-9]{1,9}$'")


def _copy(connection: Any, corpus: Corpus, texts: list[str]) -> None:
    """The rows that `put` would write, many times faster."""
    with connection.transaction(), connection.cursor() as cursor:
        with cursor.copy("COPY store (prefix, key, value) FROM STDIN") as rows:
            for key, text in enumerate(texts):
                rows.write_row((*ALL, str(key), json.dumps({"text": text})))
        columns = "prefix, key, field_name, embedding"
        with cursor.copy(f"COPY store_vectors ({columns}) FROM STDIN") as rows:
            for key, vector in enumerate(corpus.embed_documents(texts)):
                literal = orjson.dumps(vector, option=orjson.OPT_SERIALIZE_NUMPY).decode()
                rows.write_row((*ALL, str(key), "text", literal))


def mem0(corpus: Corpus, size: int) -> Callable[[str], object]:
    """On Chroma. The rows go straight into its collection, since `add` takes one at a time."""
    folder = corpus.folder / f"mem0-{size}"
    os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder)}
    from mem0 import Memory

    memory = Memory.from_config(
        {
            "vector_store": {"provider": "chroma", "config": {"path": str(folder / "chroma")}},
            "embedder": {"provider": "langchain", "config": {"model": AsLists(corpus)}},
            "llm": {"provider": "openai", "config": {"api_key": "never called"}},
        }
    )
    texts = corpus.texts(size)
    for start in range(memory.vector_store.collection.count(), size, _BATCH):
        batch = texts[start : start + _BATCH]
        memory.vector_store.insert(
            AsLists(corpus).embed_documents(batch),
            [{"data": text, "user_id": "all"} for text in batch],
            [str(key) for key in range(start, start + len(batch))],
        )
    return lambda query: memory.search(query, filters={"user_id": "all"}, top_k=10)


def figures(corpus: Stubbed, brain: Brain, peer: BaseStore, size: int) -> Iterator[Figure]:
    store = brain.store(fields=["text"])
    fill(store, corpus.texts(size))
    work = {
        "Search": brain.search,
        "The store": lambda query: store.search(ALL, query=query),
        "PostgresStore": lambda query: peer.search(ALL, query=query),
        "the bare indexes": floor(corpus, brain),
    }
    if find_spec("mem0"):
        work["Mem0"] = mem0(corpus, size)
    questions = corpus.questions[:_QUERIES]
    # Once untimed, so that no side reads its files from the disk.
    in_turns(work, questions)
    run = os.urandom(4).hex()

    def remember(given: tuple[str, str]) -> None:
        brain.add_messages([{"role": "user", "content": given[0]}], thread_id=run)
        brain.search(given[1])

    def put_into(target: BaseStore) -> Callable[[tuple[str, str]], None]:
        def put(given: tuple[str, str]) -> None:
            target.put(ALL, os.urandom(8).hex(), {"text": given[0]})
            target.search(ALL, query=given[1])

        return put

    times = in_turns(work, questions)
    writes = {"Write, search": remember, "Put, search": put_into(store), "its put": put_into(peer)}
    times |= in_turns(writes, zip(corpus.texts(_WRITES, int(run, 16)), questions, strict=False))
    for ours, theirs, target in (
        ("Search", "PostgresStore", 1.0),
        ("The store", "PostgresStore", 1.0),
        ("Search", "the bare indexes", None),
        ("Search", "Mem0", None),
        ("Write, search", "its put", 1.5),
        ("Put, search", "its put", 1.5),
    ):
        if theirs in times:
            one, other = times[ours].median, times[theirs].median
            name = f"{ours} / {theirs.replace('its put', 'PostgresStore')}, at {size:,}"
            yield Figure(name, one / other, target, f"{one:.1f} ms against {other:.1f} ms")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds locomo/")
    parser.add_argument("postgres_url")
    parser.add_argument("--size", type=int, default=20_000)
    parser.add_argument("--keep", type=Path, help="keep the vault here, for the next run")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(parents=True, exist_ok=True)
        corpus = Stubbed(options.data, folder)
        peer = stack.enter_context(postgres(corpus, options.postgres_url, options.size))
        brain = stack.enter_context(corpus.open(options.size))
        return report(figures(corpus, brain, peer, options.size))


if __name__ == "__main__":
    sys.exit(main())
