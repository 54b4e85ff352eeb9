import json

from tests.support.harness import write_note


def test_documents_are_the_hits_of_a_search(brain, vault):
    write_note(vault, "Plans/Pricing.md", "Pricing starts at 30 USD.")
    brain.add_messages([{"role": "user", "content": "Pricing is too low"}], thread_id="t")
    documents, hits = brain.retriever().invoke("pricing"), brain.search("pricing")
    assert len(documents) == 2
    assert [(d.id, d.page_content, d.metadata["source"]) for d in documents] == [
        (hit.id, hit.text, hit.path) for hit in hits
    ]
    assert {json.loads(json.dumps(d.metadata))["kind"] for d in documents} == {"note", "message"}


async def test_a_call_overrides_the_scope_of_the_retriever(brain, vault):
    write_note(vault, "Plans/a.md", "Pricing plan")
    write_note(vault, "Old/b.md", "Pricing history")
    retriever = brain.retriever(path="Plans")
    assert [d.id for d in await retriever.ainvoke("pricing")] == ["Plans/a.md"]
    assert [d.id for d in await retriever.ainvoke("pricing", path="Old")] == ["Old/b.md"]
    assert retriever.invoke("pricing", until="2001-01-01") == []
