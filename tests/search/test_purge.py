"""A purge of a large index leaves no byte, and embeds nothing again."""

import random
import sqlite3

import pytest
import tantivy
from langchain_core.embeddings import DeterministicFakeEmbedding

from brain_graph.errors import VaultError
from brain_graph.search.indexing.keyword_index import _spelled
from brain_graph.vault.cache.database import CacheDatabase
from tests.search.test_index import index_files, index_of
from tests.support.harness import eventually, write_note
from tests.support.searching import ids, paths, say


@pytest.mark.usefixtures("in_chroma")
def test_deleted_and_edited_text_goes_from_every_file(open_brain, vault):
    brain = open_brain(embeddings=DeterministicFakeEmbedding(size=32))
    index = index_of(brain)
    write_note(vault, "gone.md", "The password is xylophonist")
    write_note(vault, "edited.md", "The safe opens with quokka")
    say(brain, *(f"Parcel PK-{number}" for number in range(1_100)))
    brain.sync()
    chunks = [index.catalog.chunks_with_id(name)[0] for name in ("gone.md", "edited.md")]
    (chroma,) = (vault / "_brain/index/vectors").iterdir()
    write_note(vault, "edited.md", "Nothing to see")
    brain.sync()
    (vault / "gone.md").unlink()
    brain.search("parcel")
    traces = [b"xylophon", b"quokka", b"gone.md"]
    traces += [trace for c in chunks for trace in (c.vector, c.terms, c.vector_key.encode())]

    index.purge()

    brain.close()
    stored = b"".join(file.read_bytes() for file in index_files(vault) if "seen" not in file.name)
    assert [trace for trace in traces if trace in stored] == []
    # This counts deleted documents too, for as long as their segment is there.
    searcher = tantivy.Index.open(str(vault / "_brain/index/keywords")).searcher()
    held = [
        searcher.doc_freq("text", _spelled(term)) for term in ("xylophonist", "quokka", "parcel")
    ]
    assert held == [0, 0, 1_100]
    assert not chroma.exists()
    assert index_of(brain).drift() == []
    assert brain.sync().embedded == 0
    assert ids(brain, "Parcel PK-77")[0] == "t77"
    assert paths(brain, "Nothing to see")[0] == "edited.md"


@pytest.mark.usefixtures("in_chroma")
def test_chroma_is_filled_again_in_the_background_only_if_it_held_the_vector(open_brain, vault):
    brain = open_brain(embeddings=DeterministicFakeEmbedding(size=8))
    say(brain, *(f"Parcel PK-{number}" for number in range(1_100)))
    brain.sync()
    (chroma,) = (vault / "_brain/index/vectors").iterdir()
    brain.forget(brain.write("working", "The safe opens with quokka"))
    assert chroma.exists()

    brain.forget("t5")
    index = index_of(brain)
    waiting = "vectors WHERE NOT pushed AND length(data) > 0"
    eventually(lambda: not index.using(lambda: index.catalog.count(waiting)))
    assert not chroma.exists() and index.drift() == []
    assert index.using(index.vectors.chroma.count) >= 1_099


def test_copies_that_sqlite_leaves_when_it_moves_rows_go_too(tmp_path):
    database = CacheDatabase(
        tmp_path / "c.sqlite", "CREATE TABLE t (id INTEGER PRIMARY KEY, x);", 1
    )
    other = CacheDatabase(database.path, "", 1)
    choose = random.Random(0)
    with database.sql as sql:
        for key in choose.sample(range(4_000), 4_000):
            text = ("secret" if key % 2 else "public") * choose.randrange(1, 60)
            sql.execute("INSERT INTO t VALUES (?, ?)", (key, text))
        sql.execute("DELETE FROM t WHERE id % 2")
    database.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert b"secret" in database.path.read_bytes()
    assert other.get("nothing") is None
    database.purge()
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.glob("c.sqlite*"))
    assert other.sql.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert other.sql.execute("SELECT count(*) FROM t").fetchone() == (2_000,)
    database.close()
    other.close()


def test_a_purge_that_a_frozen_reader_holds_up_says_so(tmp_path):
    database = CacheDatabase(tmp_path / "c.sqlite", "", 1)
    reader = CacheDatabase(database.path, "", 1)
    database.set("key", "secret")
    database.sql.execute("PRAGMA busy_timeout = 10")
    with reader.reading():
        database.unset("key")
        with pytest.raises(VaultError, match="another process reads it"):
            database.purge()
    database.purge()
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.glob("c.sqlite*"))
    database.close()
    reader.close()


def test_an_older_index_is_read_again_and_keeps_its_vectors(open_brain, vault, counting):
    write_note(vault, "pet.md", "Our puppy sleeps in the kitchen.")
    with open_brain(embeddings=counting) as brain:
        brain.sync()
    sql = sqlite3.connect(vault / "_brain/index/catalog.sqlite")
    sql.executescript("UPDATE chunks SET terms = x''; PRAGMA user_version = 5")
    sql.close()
    brain = open_brain(embeddings=counting)
    assert "words" in brain.search("puppy", explain=True)[0].signals
    assert paths(brain, "dog") == ["pet.md"]
    assert len(counting.embedded) == 1


def test_a_rewritten_log_keeps_the_chunks_that_did_not_change(brain):
    say(brain, "The kiln is hot", "My PIN is xylophonist", "The glaze is blue")
    brain.sync()
    catalog = index_of(brain).catalog
    before = catalog.chunks_with_id("t2")
    brain.forget("t1")
    assert ids(brain, "xylophonist") == []
    assert catalog.chunks_with_id("t2") == before
