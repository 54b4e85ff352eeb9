"""What an agent saves through a kind's tool, and what forgetting takes back."""

import json
from datetime import date

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import create_model

from brain_graph import Brains
from tests.records.orders import KETTLE, ORDERS, Item, Order
from tests.support.models import scripted


def saving(**arguments):
    return AIMessage("", tool_calls=[{"name": "brain_save_order", "args": arguments, "id": "c"}])


def test_an_agent_writes_and_updates_a_users_records_through_a_tool(tmp_path, clock):
    model = scripted(
        *(saving(number="A-17", status="placed", items=[{"name": "kettle"}]), "Noted."),
        *(saving(number="A-17", status="shipped"), "Noted."),
        *(saving(number="B-2"), "Sorry."),
    )
    with Brains(tmp_path / "users", kinds=[ORDERS], embeddings=None, clock=clock) as brains:
        agent = create_agent(model, brains.tools("core"), middleware=[brains.middleware()])
        for thread, text in enumerate(["I ordered a kettle", "It has shipped", "And B-2?"]):
            config = {"configurable": {"thread_id": str(thread), "user_id": "ana"}}
            said = agent.invoke({"messages": [("user", text)]}, config)["messages"]
        assert "status" in json.loads(said[-2].text)["error"]

        ana = brains.for_user("ana")
        [order] = ana.records("order").all()
        assert (order.value.status, order.value.items) == ("shipped", [Item(name="kettle")])
        assert brains.for_user("bo").records("order").all() == []

        ana.forget(order.sources[0], thread_id=order.thread_id)
        assert [each.value.status for each in ana.records("order").all()] == ["placed"]

        tool = ana.tools("core", prefix="team")[-1]
        shown = convert_to_openai_tool(tool)["function"]
        assert (shown["name"], Order.__doc__ in shown["description"]) == ("team_save_order", True)
        assert set(shown["parameters"]["properties"]) == {*Order.model_fields, "record_id"}


def agent_saves(brain, thread, text, **fields):
    """Returns the id of the user's message."""
    model = scripted(saving(**fields), "Noted.")
    agent = create_agent(model, brain.tools("core"), middleware=[brain.middleware()])
    said = agent.invoke({"messages": text}, {"configurable": {"thread_id": thread}})["messages"]
    assert json.loads(said[-2].text)["success"]
    return said[0].id


@pytest.mark.parametrize("by", ["record_id", "number"])
@pytest.mark.parametrize("is_from_a_message", [False, True])
def test_forgetting_a_message_takes_back_only_what_the_agent_changed_for_it(
    reopen, by, is_from_a_message
):
    orders = (brain := reopen(ORDERS)).records("order")
    if is_from_a_message:
        agent_saves(brain, "1", "I ordered a kettle", **KETTLE.model_dump())
    else:
        orders.add(KETTLE)
    named = {by: orders.all()[0].id if by == "record_id" else "A-17"}
    said = agent_saves(brain, "2", "make it a samovar", items=[{"name": "samovar"}], **named)
    assert orders.all()[0].value.items == [Item(name="samovar")]

    brain.forget(said, thread_id="2")
    assert [order.value for order in orders.all()] == [KETTLE]
    assert b"samovar" not in reopen.stored()


@pytest.mark.parametrize("is_a_change", [False, True])
def test_values_that_the_agent_carried_over_go_with_their_message(reopen, is_a_change):
    orders = (brain := reopen(ORDERS)).records("order")
    named = {"record_id": orders.add(KETTLE).id} if is_a_change else {"number": "A-17"}
    first = agent_saves(
        brain, "1", "a samovar, please", status="placed", items=[{"name": "samovar"}], **named
    )
    agent_saves(brain, "2", "it has shipped", number="A-17", status="shipped")

    brain.forget(first, thread_id="1")
    assert [order.value for order in orders.all()] == [KETTLE] * is_a_change
    assert b"samovar" not in reopen.stored()


def test_a_change_is_forgotten_after_the_schema_has_gained_fields(reopen):
    placed = reopen(ORDERS).records("order").add(KETTLE)
    noted = create_model("Order", __base__=Order, remark=(str, ""))
    said = agent_saves(reopen(noted), "1", "for Zorblat", record_id=placed.id, remark="Zorblat")

    reopen(create_model("Order", __base__=noted, total=int)).records("order").add(
        {"number": "B-2", "status": "lost", "total": 1}
    )
    reopen().forget(said, thread_id="1")
    assert b"Zorblat" not in reopen.stored()
    assert reopen(noted).records("order").get(placed.id).value.remark == ""


def test_the_agents_update_keeps_an_end_unless_it_has_passed(open_brain, clock):
    orders = (brain := open_brain(kinds=[ORDERS])).records("order")
    orders.add(KETTLE, until="Friday")
    agent_saves(brain, "1", "it has shipped", number="A-17", status="shipped")
    assert [order.until for order in orders.all()] == [date(2026, 3, 6)]
    clock.advance(days=7)
    agent_saves(brain, "2", "it is lost", number="A-17", status="lost")
    assert [(order.value.status, order.until) for order in orders.all()] == [("lost", None)]
