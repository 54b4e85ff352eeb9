"""When a record is put in the prompt, and how a thread learns that it changed."""

import re
from datetime import date

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from brain_graph import Kind
from tests.records.orders import KETTLE, ORDERS, Order
from tests.support.models import scripted


def test_an_always_kind_opens_every_thread_until_its_end(open_brain, clock):
    class SupportPlan(BaseModel):
        tier: str

    brain = open_brain(kinds=[Kind(SupportPlan, always=True), ORDERS])
    brain.records("order").add(KETTLE)
    plan = brain.records("support_plan").add(SupportPlan(tier="gold"), until="Friday")
    assert plan.until == date(2026, 3, 6)
    for opened in (brain, open_brain()):
        assert "tier: gold (until 2026-03-06)" in opened.heartbeat("hello")
        assert "A-17" not in opened.heartbeat("hello")

    clock.advance(days=5)
    assert "gold" not in brain.heartbeat("hello")
    assert brain.records("support_plan").all() == []


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ("88231?", ["88231"]),
        ("any news on #88231, or #12?", ["88231", "12"]),
        ("주문88231번은요? 가-1은 어디쯤이에요?", ["88231", "가-1"]),
        ("and 7731.", ["#7731"]),
        ("It cost $88231, 88231원 or 88231.5, at 12", []),
    ],
)
def test_a_record_is_shown_when_the_turn_names_its_key(open_brain, asked, found):
    brain = open_brain(kinds=[ORDERS])
    for number in ("88231", "88232", "12", "가-1", "#7731"):
        brain.records("order").add({"number": number, "status": "placed"})
    assert sorted(re.findall(r"number: (\S+);", brain.heartbeat(asked))) == sorted(found)


@pytest.mark.parametrize("always", [False, True])
def test_a_thread_is_told_once_when_a_record_that_it_was_shown_changes(open_brain, clock, always):
    brain = open_brain(kinds=[Kind(Order, key="number", always=always)])
    orders = brain.records("order")
    order = orders.add(KETTLE)
    owed = brain.commitments.track("Send Dana the pricing deck", "me", "Friday").record
    plan = brain.decisions.log("Second shop", "Open the second shop in Lisbon next spring").record
    model = scripted("Noted.")
    agent = create_agent(model, middleware=[brain.middleware()], checkpointer=InMemorySaver())

    def added_to(text):
        clock.advance(seconds=5)
        agent.invoke({"messages": text}, {"configurable": {"thread_id": "1"}})
        clock.advance(seconds=5)
        return model.calls[-1].messages[-1][1].removeprefix(text)

    added_to("Where is A-17?")
    for status in ("shipped", "placed", "shipped"):
        orders.update(order.id, status=status)
        assert re.findall(r"status: (\w+)", added_to("any news?")) == [status]
    brain.write("fact", "Lives in Oban")
    assert "status" not in added_to("and now?")

    orders.add({"number": "A-17", "status": "lost"})
    brain.commitments.update(owed.id, status="cancelled")
    added = added_to("thanks")
    assert added.count("status: lost") == 1
    assert f"in place of [{order.id[-8:]}]: number: A-17; status: lost" in added
    assert "Send Dana the pricing deck (me, due 2026-03-06; cancelled)" in added

    brain.records("decision").update(plan.id, decision="Open the second shop in Porto next spring")
    assert added_to("good").count("Porto") == 1
    brain.decisions.update(plan.id, status="reversed")
    assert "(reversed) Open the second shop in Porto" in added_to("fine")
    assert added_to("bye") == ""


@pytest.mark.parametrize("always", [False, True])
def test_an_updated_record_is_dated_by_its_change(open_brain, clock, always):
    brain = open_brain(kinds=[Kind(Order, always=always)])
    order = brain.records("order").add(KETTLE)
    clock.advance(days=20)
    brain.records("order").update(order.id, status="shipped")
    assert f"[{order.id[-8:]}] 2026-03-22" in brain.heartbeat("Where is my copper kettle?")
