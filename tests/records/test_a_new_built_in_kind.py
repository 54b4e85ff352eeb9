"""A built-in kind needs its class and one line in the registry, and nothing else."""

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel
from starlette.testclient import TestClient

from brain_graph import Kind
from brain_graph.app.ui.app import build_app
from brain_graph.errors import SettingsError
from brain_graph.kinds.declared import DeclaredRecords
from brain_graph.kinds.registry import BUILT_IN
from tests.extraction.helpers import hear, item, listener, readings
from tests.support.harness import edit_note, file_bytes
from tests.support.models import scripted

NOTE = "_brain/records/recipe/shakshuka.md"


class Recipe(BaseModel):
    """A dish that the user cooks."""

    dish: str
    twist: str = ""


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(BUILT_IN, Kind(Recipe, key="dish"), DeclaredRecords)


def test_it_is_noticed_found_shown_edited_exported_and_forgotten(open_brain, vault, tmp_path):
    model = listener(item("recipe", "my shakshuka", dish="shakshuka", twist="harissa"))
    brain = open_brain(model=model, consolidation={"automatic": False})
    said = hear(brain, "my shakshuka gets a spoon of harissa")
    [recipe] = brain.records("recipe").all()
    assert "A dish that the user cooks." in readings(model)[0].text
    assert (recipe.value.twist, recipe.origin, recipe.sources) == ("harissa", "model", (said,))

    edit_note(vault, NOTE, "harissa", "sumac")
    brain.sync()
    assert [hit.id for hit in brain.search("sumac", kind="recipe")] == [recipe.id]
    assert "sumac" in brain.get("id", recipe.id[-8:])
    assert "twist: sumac" in brain.heartbeat("What goes into the shakshuka?")
    brain.export(export := tmp_path / "export.jsonl")
    assert "sumac" in export.read_text()
    with TestClient(build_app(brain, "key", "test"), "http://127.0.0.1") as page:
        assert "kind=recipe" in page.get("/records?token=key").text
        for screen in ("/records?kind=recipe", f"/source?id={recipe.id}", "/search?q=shakshuka"):
            assert "sumac" in page.get(f"{screen}&token=key").text

    brain.forget(said)
    assert not any(b"shakshuka" in data for data in file_bytes(vault, caches=True).values())


def test_a_thread_that_was_shown_it_is_told_when_it_changes(open_brain, clock):
    brain, model = open_brain(), scripted("Noted.")
    recipe = brain.records("recipe").add({"dish": "shakshuka", "twist": "harissa"})
    agent = create_agent(model, middleware=[brain.middleware()], checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    agent.invoke({"messages": "What goes into the shakshuka?"}, thread)
    clock.advance(minutes=1)
    brain.records("recipe").update(recipe.id, twist="sumac")
    agent.invoke({"messages": "thanks"}, thread)
    assert "twist: sumac" in model.calls[-1].messages[-1][1]


def test_its_name_is_reserved_and_known_to_the_settings(open_brain):
    with pytest.raises(SettingsError, match="named recipe already"):
        open_brain(kinds=[Recipe])
    assert open_brain(retention_kinds=["recipe"]).records("recipe").all() == []


def test_it_takes_over_the_records_of_a_developers_kind_of_that_name(open_brain, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.delitem(BUILT_IN, Kind(Recipe, key="dish"))
        open_brain(kinds=[Recipe]).records("recipe").add({"dish": "dal"})
    brain = open_brain()
    assert [kind.name for kind in brain.kinds()].count("recipe") == 1
    assert [recipe.value.dish for recipe in brain.records("recipe").all()] == ["dal"]
