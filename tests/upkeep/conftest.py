import pytest

from tests.support.harness import write_note


@pytest.fixture
def lived_in(vault, brain, clock, monkeypatch):
    """A vault with some of everything, whose commands search by keyword."""
    monkeypatch.setenv("BRAIN_EMBEDDINGS", "none")
    monkeypatch.setenv("BRAIN_TIMEZONE", "UTC")
    write_note(vault, "Birds.md", "The heron nests in March")
    write_note(vault, "회의.md", "왜가리를 세었다".encode("cp949"))
    items = [{"task": "Count the herons", "assignee": "Ana", "due_date": "Friday"}]
    brain.meetings.log(
        "Heron survey",
        ["Ana"],
        "Twelve herons",
        decisions=["Fence the heron pond"],
        action_items=items,
    )
    brain.add_messages([{"role": "user", "content": "A heron stole my fish"}], thread_id="t")
    brain.write("scratch", "Ask about heron nets")
    brain.store().put(("user",), "likes", {"bird": "heron"})
    clock.advance(days=8)
    brain.consolidate("full")
    brain.sync()
    return brain
