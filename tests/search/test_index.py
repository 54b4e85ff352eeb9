import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding

from brain_graph.search.indexing import backlog
from brain_graph.search.indexing.catalog import Catalog
from brain_graph.search.indexing.held_vectors import HeldVectors
from tests.support.harness import eventually, run_python, write_note
from tests.support.searching import (
    BY_MEANING,
    NOTES,
    finds_by_meaning,
    ids,
    paths,
    say,
    write_notes,
)


def test_an_atomic_save_is_one_change(brain, vault):
    write_note(vault, "a.md", "The launch is in May")
    brain.sync()
    write_note(vault, "a.md.tmp", "The launch is in June").replace(vault / "a.md")
    report = brain.sync()
    assert (report.added, report.updated, report.removed) == (0, 1, 0)
    assert [hit.text for hit in brain.search("launch")] == ["The launch is in June"]
    assert [event.type for event in brain.recall().events] == ["file.modified"]


def test_a_deleted_note_is_gone_from_both_indexes(hybrid, vault):
    write_notes(vault)
    hybrid.sync()
    (vault / "pet.md").unlink()
    assert hybrid.sync().removed == 1
    assert "pet.md" not in paths(hybrid, "puppy") + paths(hybrid, "dog")


def test_touching_renaming_and_moving_embed_nothing(open_brain, vault, tmp_path, counting):
    write_notes(vault)
    with open_brain(embeddings=counting) as brain:
        assert brain.sync().embedded == len(counting.embedded) == 3
        for path in NOTES:
            os.utime(vault / path, (1e9, 1e9))
        brain.sync()
        (vault / "pet.md").rename(vault / "animal.md")
        brain.sync()
    moved = open_brain(shutil.move(vault, tmp_path / "moved"), embeddings=counting)
    moved.sync()
    assert paths(moved, "dog")[0] == "animal.md"
    assert len(counting.embedded) == 3


def test_an_edit_embeds_only_its_passage(open_brain, vault, counting):
    brain = open_brain(embeddings=counting)
    for town in ("Oslo", "Bergen"):
        write_note(vault, "a.md", f"# One\nLisbon\n# Two\n{town}\n")
        brain.sync()
    assert len(counting.embedded) == 3


def test_odd_files_are_named_and_the_others_are_found(brain, vault):
    write_notes(vault)
    drawing = "---\nexcalidraw-plugin: parsed\n---\nFloor plan\n```json\n" + "[1, 2], " * 400_000
    write_note(vault, "plan.excalidraw.md", drawing)
    write_note(vault, "binary.md", bytes(range(256)) * 50)
    write_note(vault, "huge.md", "word " * 2_200_000)
    (vault / "loop").symlink_to(vault)
    warnings = "\n".join(brain.sync().warnings)
    assert all(name in warnings for name in ("plan.excalidraw.md", "binary.md", "huge.md", "loop"))
    assert paths(brain, "puppy") + paths(brain, "floor plan") == ["pet.md", "plan.excalidraw.md"]


def test_two_brains_in_one_process_see_each_other(open_brain):
    one, other = open_brain(embeddings="local"), open_brain(embeddings="local")
    say(one, NOTES["pet.md"], thread="a")
    assert ids(other, "dog")[0] == "a0"
    say(other, NOTES["car.md"], thread="b")
    assert ids(one, "automobile repair")[0] == "b0"
    one.close()
    say(other, NOTES["food.md"], thread="c")
    assert ids(other, "Italian cuisine")[0] == "c0"


def test_threads_write_and_search_at_once(hybrid):
    def work(number):
        say(hybrid, f"Parcel PK-{number} has arrived", thread=f"{number}-")
        return ids(hybrid, f"PK-{number}")[0]

    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(work, range(10))) == [f"{number}-0" for number in range(10)]


WRITER = """
    import sys
    from brain_graph import Brain
    from brain_graph.search.indexing import vector_index

    vector_index._FEW = 1
    vault, name, text, query = sys.argv[1:]
    with Brain(vault) as brain:
        for n in range(5):
            message = {"role": "user", "content": f"{text} ({n})", "id": f"{name}{n}"}
            brain.add_messages([message], thread_id=f"{name}{n}")
            assert message["id"] in [hit.id for hit in brain.search(query)]
"""


@pytest.mark.usefixtures("in_chroma")
def test_processes_share_a_vault_and_lose_no_vector(open_brain, vault):
    watching = open_brain(embeddings="local", watch={"debounce_ms": 10})
    watching.watch()
    jobs = [(path, NOTES[path], query) for query, path in BY_MEANING.items()]
    with ThreadPoolExecutor(3) as pool:
        running = [pool.submit(run_python, WRITER, vault, *job) for job in jobs]
        write_note(vault, "sea.md", "The yacht left the marina.")
        eventually(lambda: paths(watching, "sailing boat")[:1] == ["sea.md"])
        for process in running:
            process.result()
    for _ in ("before a restart", "after it"):
        for name, _, query in jobs:
            assert set(ids(watching, query, limit=20)) >= {f"{name}{n}" for n in range(5)}
        assert paths(watching, "sailing boat")[0] == "sea.md"
        watching.close()


def index_files(vault):
    return sorted(file for file in (vault / "_brain/index").rglob("*") if file.is_file())


def cut(file):
    os.truncate(file, file.stat().st_size // 2)


def scramble(file):
    file.write_bytes(b"\xa5" * file.stat().st_size)


KINDS_OF_FILE = [
    "catalog.sqlite",
    "seen.sqlite",
    "keywords/*.json",
    "keywords/*.idx",
    "keywords/*.term",
    "keywords/*.fast",
    "keywords/*.fieldnorm",
    "chroma.sqlite3",
    "data_level0.bin",
    "header.bin",
    "length.bin",
    "*.pickle",
]


@pytest.mark.parametrize("damage", [cut, os.unlink], ids=["cut", "deleted"])
@pytest.mark.parametrize("is_open", [False, True], ids=["closed", "open"])
@pytest.mark.usefixtures("in_chroma")
def test_each_damaged_file_is_repaired(hybrid, vault, damage, is_open):
    write_notes(vault)
    # Chroma writes its graph to files only past a hundred vectors.
    say(hybrid, *(f"Item {n}" for n in range(110)))
    for number, pattern in enumerate(KINDS_OF_FILE):
        hybrid.sync()
        if not is_open:
            hybrid.close()
        files = [file for file in index_files(vault) if file.match(pattern)]
        assert files, pattern
        for file in files:
            damage(file)
        say(hybrid, f"Parcel PK-{number}", thread=f"p{number}-")
        assert ids(hybrid, f"PK-{number}")[0] == f"p{number}-0", pattern
        assert finds_by_meaning(hybrid), pattern
        assert paths(hybrid, "puppy")[0] == "pet.md", pattern
    hybrid.close()
    assert finds_by_meaning(hybrid)


@pytest.mark.parametrize("folder", ["", "keywords", "vectors"])
@pytest.mark.usefixtures("in_chroma")
def test_a_folder_of_the_index_may_be_deleted_while_open(open_brain, vault, counting, folder):
    write_notes(vault)
    # With quotes, closing would list the profile, which embeds sentences of its own.
    brain = open_brain(embeddings=counting, consolidation={"quotes": False})
    brain.sync()
    shutil.rmtree(vault / "_brain/index" / folder)
    say(brain, "The yacht left the marina.")
    for _ in ("before a restart", "after it"):
        assert finds_by_meaning(brain)
        assert ids(brain, "sailing boat")[0] == ids(brain, "yacht")[0] == "t0"
        brain.close()
    assert len(counting.embedded) == (4 if folder else 7)


@pytest.mark.usefixtures("in_chroma")
def test_an_index_of_noise_is_rebuilt(hybrid, vault):
    write_notes(vault)
    hybrid.sync()
    hybrid.close()
    for file in index_files(vault):
        scramble(file)
    assert finds_by_meaning(hybrid)


@pytest.mark.parametrize("embeddings", ["local", None])
@pytest.mark.usefixtures("in_chroma")
def test_purging_leaves_no_byte_of_a_deleted_note(open_brain, vault, embeddings):
    write_notes(vault, {**NOTES, "quokkas.md": "The password is xylophonist"})
    with open_brain(embeddings="local") as brain:
        brain.sync()
        vector = index_of(brain).catalog.chunks_with_id("quokkas.md")[0].vector
    (vault / "quokkas.md").unlink()
    index_of(open_brain(embeddings=embeddings)).purge()
    stored = b"".join(file.read_bytes() for file in index_files(vault) if "seen" not in file.name)
    assert [trace for trace in (b"xylophon", b"quokka", vector[:64]) if trace in stored] == []
    brain = open_brain(embeddings="local")
    assert brain.sync().embedded == 0
    assert finds_by_meaning(brain)


@pytest.mark.parametrize(
    ("pattern", "part"),
    [("catalog.sqlite", "catalog"), ("*.term", "keyword"), ("chroma.sqlite3", "vector")],
)
@pytest.mark.usefixtures("in_chroma")
def test_drift_names_the_damaged_part_and_repairs_nothing(hybrid, vault, pattern, part):
    write_notes(vault)
    hybrid.sync()
    assert index_of(hybrid).drift() == []
    hybrid.close()
    cut(next(file for file in index_files(vault) if file.match(pattern)))
    for _ in range(2):
        (fault,) = index_of(hybrid).drift()
        assert part in fault
    assert finds_by_meaning(hybrid)
    assert index_of(hybrid).drift() == []


def index_of(brain):
    return brain._open().core.search.index


def test_keywords_answer_while_a_backlog_is_embedded_and_a_restart_resumes(
    open_brain, vault, counting, monkeypatch
):
    monkeypatch.setattr(backlog, "_INLINE_TEXTS", 2)
    monkeypatch.setattr(backlog, "_TEXTS_PER_BATCH", 2)
    write_notes(vault)
    embed, allowed = counting.embed_documents, threading.Semaphore(0)

    def once_allowed(texts):
        assert allowed.acquire(timeout=60)
        if counting.embedded:
            raise ConnectionError("interrupted")
        return embed(texts)

    counting.embed_documents = once_allowed
    with open_brain(embeddings=counting) as brain:
        assert paths(brain, "puppy") == ["pet.md"]
        assert counting.embedded == []
        allowed.release(2)
        eventually(lambda: counting.embedded)
    del counting.embed_documents
    assert open_brain(embeddings=counting).sync().embedded == 1


def test_vectors_held_in_memory_follow_another_process(open_brain, vault, counting):
    brain, other = open_brain(embeddings=counting), open_brain(embeddings=counting)
    say(brain, "Our puppy sleeps in the kitchen.")
    say(other, "The yacht left the marina.", thread="u")
    assert ids(brain, "sailing boat")[0] == "u0"
    # The next vector takes the forgotten one's place in the catalog.
    other.forget("u0")
    say(other, "The sedan needs new brake pads.", thread="v")
    assert ids(brain, "car repair")[0] == "v0"
    assert "u0" not in ids(brain, "sailing boat")


def test_a_search_with_nothing_new_waits_for_no_other_process(open_brain):
    embeddings = DeterministicFakeEmbedding(size=8)
    brain, other = open_brain(embeddings=embeddings), open_brain(embeddings=embeddings)
    say(brain, "Our puppy sleeps in the kitchen.")
    assert ids(brain, "puppy") == ["t0"]
    with ThreadPoolExecutor(1) as pool:
        found = index_of(other).using(lambda: pool.submit(ids, brain, "puppy").result(30))
    assert found == ["t0"]
    say(other, "The yacht left the marina.", thread="u")
    assert ids(brain, "yacht")[0] == "u0"


def test_a_note_that_was_ranked_and_then_deleted_is_gone_from_a_large_index(brain, vault):
    # So large that a few changes wait for the keyword index's next commit.
    say(brain, *(f"Parcel {number}" for number in range(1_000)))
    write_note(vault, "pet.md", NOTES["pet.md"])
    brain.sync()
    assert paths(brain, "puppy") == ["pet.md"]
    (vault / "pet.md").unlink()
    eventually(lambda: paths(brain, "puppy") == [])


@pytest.mark.parametrize("shared", [0, 3], ids=["spread", "bunched, with one large dimension"])
def test_the_scan_of_rounded_vectors_finds_exactly_the_closest(tmp_path, shared):
    random = np.random.default_rng(0)
    rows = random.standard_normal((3_020, 96), np.float32)
    rows += shared * np.float32([10, *random.standard_normal(95)])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    stored, queries = rows[:3_000], rows[3_000:]
    with closing(Catalog(tmp_path)) as catalog:
        values = [(str(number), row.tobytes()) for number, row in enumerate(stored)]
        catalog.sql.executemany("INSERT INTO vectors (key, data) VALUES (?, ?)", values)
        held = HeldVectors(catalog)
        for query in queries:
            closest = np.argsort(stored @ -query)[:30]
            assert set(map(str, closest)) <= held.nearest(query, 30).keys()
