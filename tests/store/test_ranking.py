import numpy as np
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from langgraph.store.base import PutOp

from brain_graph.kinds.store import items
from brain_graph.kinds.store.catalog import ItemIngester
from brain_graph.search.indexing import chroma
from tests.support.harness import logged_item_id

NS = ("u", "jo_b")
FACTS = {
    "pet": "Has a golden retriever puppy",
    "food": "Is allergic to peanuts",
    "ticket": "DEC-0042 ships v1.2.10",
    "other ticket": "DEC-0043 ships v1.2.1",
    "budget": "예산안을 회의에서 승인했다",
    "lunch": "점심은 국수를 먹었다",
}


class Recording(DeterministicFakeEmbedding):
    size: int = 8
    texts: list[str] = []  # noqa: RUF012 - pydantic copies it
    is_down: bool = False

    def embed_documents(self, texts):
        if self.is_down:
            raise ConnectionError("down")
        self.texts += texts
        return super().embed_documents(texts)


def filled(brain):
    store = brain.store()
    store.batch([PutOp(NS, key, {"content": fact}) for key, fact in FACTS.items()])
    return store


def keys(items):
    return [item.key for item in items]


def test_meaning_exact_tokens_and_korean_each_find_their_item(open_brain):
    store = filled(open_brain(embeddings="local"))
    best = {"what dog?": "pet", "dietary restrictions": "food", "DEC-0043": "other ticket"}
    for query, key in {**best, "v1.2.10": "ticket", "예산": "budget"}.items():
        found = store.search(NS, query=query)
        assert found[0].key == key
        assert 1 >= found[0].score > found[-1].score >= 0


def test_the_end_of_a_long_value_is_found_by_meaning(open_brain):
    store = filled(open_brain(embeddings="local"))
    filler = "The quarterly invoices were filed by the accountant.\n" * 60
    store.put(NS, "long", {"content": filler + "\n# Health\n\nShe broke her ankle while skiing."})
    assert store.search(NS, query="winter sports injury")[0].key == "long"


@pytest.mark.parametrize("query", [None, "secret"])
def test_namespaces_that_look_alike_stay_apart(brain, query):
    for label in ("jo-b", "jo_b", "jo_b2", "JO_B", "jo%", "jo_b/x"):
        brain.store().put(("u", label), label, {"text": "secret"})
    assert keys(brain.store().search(NS, query=query)) == ["jo_b"]


def test_items_stay_out_of_search_recall_and_the_heartbeat(brain):
    filled(brain)
    assert brain.search("peanuts") == []
    assert brain.recall().total == 0
    assert "allergic" not in brain.heartbeat("peanuts")


def test_a_filter_does_not_starve_pages_and_pages_do_not_overlap(brain):
    store = brain.store()
    store.batch(PutOp(NS, str(n), {"text": "tea " * (n % 7 + 1), "n": n}) for n in range(300))
    asked = {"query": "tea", "filter": {"n": {"$gte": 275}}}
    pages = [store.search(NS, offset=offset, **asked) for offset in (0, 10, 20)]
    found = [item for page in pages for item in page]
    assert sorted(keys(found)) == [str(n) for n in range(275, 300)]
    assert keys(found) == keys(store.search(NS, limit=25, **asked))


def test_only_what_is_indexed_is_embedded_and_matched(open_brain):
    model = Recording()
    store = open_brain(embeddings=model).store(fields=["title"])
    store.put(NS, "default", {"title": "예산안 승인", "body": "hidden"})
    store.put(NS, "chosen", {"title": "hidden", "p": [{"t": "one"}, {"t": "two"}]}, ["p[*].t"])
    store.put(NS, "unindexed", {"title": "hidden"}, index=False)
    assert model.texts == ["예산안 승인", "one", "two"]
    assert sorted(keys(store.search(NS, query="hidden"))) == ["chosen", "default"]
    assert len(store.search(NS)) == 3


def test_the_embedder_gets_hangul_not_escapes(open_brain):
    open_brain(embeddings=(model := Recording())).store().put(NS, "k", {"메모": ["예산안 승인"]})
    assert model.texts == ["메모: 예산안 승인"]


def test_search_follows_what_another_brain_changes(open_brain):
    reader, writer = filled(open_brain()), open_brain().store()
    assert reader.search(NS, query="peanuts")[0].key == "food"
    writer.delete(NS, "food")
    writer.put(NS, "pet", {"content": "Feeds peanuts to a parrot"})
    assert [item.key for item in reader.search(NS, query="peanuts") if item.score] == ["pet"]


def test_vectors_are_made_again_only_for_another_model_or_a_damaged_cache(open_brain, vault):
    def embedded_by(model):
        with open_brain(embeddings=model) as brain:
            assert len(brain.store().search(NS, query="peanuts")) == len(FACTS)
        return len(model.texts)

    with open_brain(embeddings=Recording()) as brain:
        filled(brain)
    assert embedded_by(Recording()) == 0
    assert embedded_by(Recording(size=16)) == len(FACTS)
    (vault / "_brain/index/store/catalog.sqlite").write_bytes(b"damaged" * 1000)
    assert embedded_by(Recording(size=16)) == len(FACTS)
    assert embedded_by(Recording(size=16)) == 0


def test_writes_and_keywords_work_while_the_embedder_is_down(open_brain):
    store = filled(open_brain(embeddings=Recording(is_down=True)))
    assert store.search(NS, query="peanuts")[0].key == "food"
    open_brain(embeddings=(model := Recording())).store().search(NS, query="peanuts")
    assert len(model.texts) == len(FACTS)


def test_a_large_store_finds_a_small_namespace_and_a_rare_filter(open_brain):
    store = open_brain(embeddings=Recording()).store(fields=["text"])
    store.batch(
        PutOp(("u", "few" if n < 100 else "many"), str(n), {"text": f"tea {n}", "n": n % 10})
        for n in range(1_100)
    )
    store.put(("u", "few"), "new", {"text": "green tea"})
    assert store.search(("u",), query="green tea")[0].key == "new"
    assert store.search(("u", "few"), query="tea 77")[0].key == "77"
    for prefix, wanted in ((("u", "few"), None), (("u",), {"n": 3})):
        pages = [
            store.search(prefix, query="tea 73", filter=wanted, offset=offset)
            for offset in range(0, 120, 10)
        ]
        found = keys(item for page in pages for item in page)
        assert found[0] == "73"
        assert sorted(found) == sorted(keys(store.search(prefix, filter=wanted, limit=200)))


def test_a_new_process_reads_only_the_new_lines_of_the_log(vault, open_brain, monkeypatch):
    with open_brain(embeddings=Recording()) as brain:
        filled(brain).put(NS, "large", {"padding": "x " * 600_000}, index=False)
    parsed = []
    monkeypatch.setattr(ItemIngester, "_take_in", lambda self, key, item: parsed.append(key))
    monkeypatch.setattr(items, "keep_only", lambda *_: pytest.fail("compacted"))
    store = open_brain(embeddings=Recording()).store()
    assert store.search(NS, query="peanuts")[0].key == "food"
    store.put(NS, "new", {"content": "Likes tea"})
    assert parsed == [logged_item_id(vault, "new")]


def test_only_a_large_namespace_needs_chroma_and_each_finds_its_closest(open_brain, monkeypatch):
    monkeypatch.setattr("brain_graph.search.indexing.vector_index._FEW", 500)
    sizes, embeddings = {"ana": 1_200, "ben": 1_200, "cy": 200}, DeterministicFakeEmbedding(size=32)
    items = [((name,), f"{name}{n}") for name, size in sizes.items() for n in range(size)]
    with open_brain(embeddings=embeddings) as brain:
        for start in range(0, len(items), 1_000):
            puts = (PutOp(space, key, {"t": key}) for space, key in items[start : start + 1_000])
            brain.store(fields=["t"]).batch(puts)
    opened, open_embedded = [], chroma.open_embedded
    monkeypatch.setattr(chroma, "open_embedded", lambda at: opened.append(at) or open_embedded(at))
    store, asked = open_brain(embeddings=embeddings).store(), embeddings.embed_query("zzz")

    def cosine(key):
        vector = embeddings.embed_query(key)
        return np.dot(vector, asked) / np.linalg.norm(vector)

    for name, clients in (("cy", 0), ("ana", 1), ("ben", 1)):
        closest = sorted((key for space, key in items if space == (name,)), key=cosine)[::-1]
        assert [item.key for item in store.search((name,), query="zzz", limit=5)] == closest[:5]
        assert len(opened) == clients
