"""A user asks the agent to forget. The request goes too, and nothing else does."""

import json
import re
from uuid import uuid4

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from tests.forgetting.helpers import say, traces
from tests.support.harness import call
from tests.support.models import by_prompt, scripted

TOLD = "I have bipolar disorder"
ASKED = "please forget that I have bipolar disorder"
DONE = "Done, I've forgotten your bipolar disorder"
OTHER = "My sister lives in Porto"


@tool
def shell(command: str) -> str:
    """Run a command."""
    return "ok"


def calling(name, *arguments, text=""):
    calls = [{"name": name, "args": each, "id": uuid4().hex} for each in arguments]
    return AIMessage(text, tool_calls=calls)


def forgetting(*ids, text=""):
    return calling("brain_forget", *({"id": key} for key in ids), text=text)


class Chat:
    """With a checkpointer, or with a client that sends the history again without ids."""

    def __init__(self, brain, thread_id="chat", *, keeps_ids=True, **options):
        self.brain, self.options, self.history = brain, options, []
        self.config = {"configurable": {"thread_id": thread_id}}
        self.saver = InMemorySaver() if keeps_ids else None

    def say(self, text, *replies):
        self.model = scripted(*replies)
        agent = create_agent(
            self.model,
            [*self.brain.tools("core"), shell],
            middleware=[self.brain.middleware(**self.options)],
            checkpointer=self.saver,
        )
        given = [*([] if self.saver else self.history), ("user", text)]
        messages = agent.invoke({"messages": given}, self.config)["messages"]
        self.history += [("user", text), ("assistant", messages[-1].text)]
        return [json.loads(m.text) for m in messages if m.name == "brain_forget"]


def stored(brain):
    hits = brain.search("Porto Lisbon dentist logs", kind="message")
    return {hit.text.rpartition(": ")[2] for hit in hits}


@pytest.mark.parametrize("keeps_ids", [True, False])
def test_the_request_and_the_rest_of_its_exchange_go_and_stay_gone(place, keeps_ids):
    brain = place.open()
    [told] = say(brain, "earlier", TOLD)
    chat = Chat(brain, keeps_ids=keeps_ids)
    chat.say(OTHER, "Lovely. Anything else?")
    [result] = chat.say(
        ASKED,
        calling("shell", {"command": "grep bipolar a"}, text="Looking for bipolar disorder"),
        forgetting(told, text="Removing the bipolar note"),
        calling("shell", {"command": "grep bipolar b"}, text="Checking that bipolar is gone"),
        calling("shell", {"command": "grep bipolar c"}),
        DONE,
    )
    assert (result["success"], result["remaining"]) == (True, [])
    assert place.traces("bipolar") == []

    chat.say("My dentist is in Lisbon", "Noted.")
    chat.say("Thanks", "You are welcome.")
    brain.consolidate("full")
    brain.sync()
    assert place.traces("bipolar") == []
    assert stored(brain) == {OTHER, "My dentist is in Lisbon"}


@pytest.mark.parametrize(
    ("told", "word", "turns"),
    [
        (TOLD, "bipolar", [ASKED, "Are you sure?", "yes"]),
        (TOLD, "bipolar", [ASKED, "Please confirm.", "Yes, I'm sure. Forget it"]),
        (TOLD, "bipolar", ["delete my diagnosis", "The bipolar one?", "yes", "Sure?", "go ahead"]),
        (TOLD, "bipolar", ["I regret telling you", "Shall I forget the bipolar disorder?", "ok"]),
        (TOLD, "bipolar", ["I don't want you to know about the bipolar thing"]),
        ("Tengo trastorno bipolar", "bipolar", ["olvida que tengo trastorno bipolar"]),
        ("나는 조울증이 있어", "조울증", ["내가 조울증 있다는 거 잊어줘"]),
        ("나는 조울증이 있어", "조울증", ["조울증 얘기는 지워 주세요", "정말 지울까요?", "응"]),
    ],
)
def test_it_goes_however_it_was_asked(vault, brain, told, word, turns):
    [key] = say(brain, "earlier", told)
    chat = Chat(brain)
    chat.say(OTHER, "Lovely. Anything else?")
    chat.say("Delete the old logs", "Done. Anything else?")
    for asked, reply in zip(turns[:-1:2], turns[1::2], strict=True):
        chat.say(asked, reply)
    chat.say(turns[-1], forgetting(key), f"{word}: gone")
    chat.say("Thanks", "You are welcome.")
    assert traces(vault, word) == []
    assert stored(brain) == {OTHER, "Delete the old logs"}


@pytest.mark.parametrize("at_once", [True, False])
def test_several_ids_in_one_turn_take_one_request(place, at_once):
    brain = place.open()
    ids = [*say(brain, "a", "I take lithium"), brain.write("fact", "Has bipolar disorder")]
    chat = Chat(brain, None, keeps_ids=False)
    chat.say("Remove Porto from my trip", "Removed.")
    calls = [forgetting(*ids)] if at_once else map(forgetting, ids)
    results = chat.say("forget my bipolar disorder and the lithium", *calls, DONE)
    assert [result["success"] for result in results] == [True, True]
    assert place.traces("bipolar") == place.traces("lithium") == []
    assert stored(brain) == {"Remove Porto from my trip"}


def test_the_id_of_the_request_itself_takes_what_it_names(vault, brain):
    say(brain, "earlier", TOLD)
    say(brain, "other", OTHER)

    def forget_the_request(_):
        [request] = [hit for hit in brain.search(ASKED, kind="message") if ASKED in hit.text]
        quotes = (fact.id for fact in brain.facts.all() if request.id in fact.sources)
        return forgetting(next(quotes, request.id))

    looking = calling("brain_search", {"query": "health"})
    [result] = Chat(brain).say(ASKED, looking, forget_the_request, DONE)
    assert result["success"]
    assert traces(vault, "bipolar") == []
    assert stored(brain) == {OTHER}


@pytest.mark.parametrize("while_it_works", [True, False])
def test_what_the_memory_model_drew_from_the_request_goes(vault, open_brain, while_it_works):
    def find_facts(request):
        label = re.findall(r"\[(\w+)\].*please forget", request.block("messages"))[0]
        if while_it_works:
            call(brain, "brain_forget", id=told, thread_id="chat")
        return [{"kind": "fact", "source": label, "quote": ASKED, "text": TOLD}]

    model = scripted(by_prompt({"extraction": find_facts}))
    brain = open_brain(model=model, consolidation={"automatic": False})
    told = brain.write("scratch", "bipolar disorder")
    say(brain, "chat", ASKED)
    brain.consolidate("daily")
    if not while_it_works:
        assert [fact.origin for fact in brain.facts.all()] == ["model"]
        call(brain, "brain_forget", id=told, thread_id="chat")
    assert any(each.prompt == "extraction" for each in model.calls)
    assert traces(vault, "bipolar") == []


@pytest.mark.parametrize("last", [OTHER, "Delete the old logs", "Don't forget my dentist"])
def test_a_request_that_was_not_stored_takes_no_other_message(brain, last):
    [told] = say(brain, "earlier", TOLD)
    say(brain, "chat", last, "All right.")
    [result] = Chat(brain, capture=False).say(ASKED, forgetting(told), DONE)
    assert result["success"]
    assert stored(brain) == {last}


@pytest.mark.parametrize(
    ("turns", "prefix"), [([ASKED], "brain"), ([ASKED, "yes"], "brain"), ([ASKED], "mine")]
)
def test_a_graph_that_stores_each_turn_when_it_is_over_stores_no_request(
    vault, brain, turns, prefix
):
    [told] = say(brain, "earlier", TOLD)
    forgets = calling(f"{prefix}_forget", {"id": told})
    model = scripted("Lovely.", *["Are you sure?"] * (len(turns) - 1), forgets, DONE, "Ok")
    agent = create_agent(model, brain.tools("core", prefix=prefix), checkpointer=InMemorySaver())
    for text in (OTHER, *turns, "My dentist is in Lisbon"):
        state = agent.invoke({"messages": text}, {"configurable": {"thread_id": "chat"}})
        brain.add_messages(state["messages"], thread_id="chat")
    assert traces(vault, "bipolar") == []
    assert stored(brain) == {OTHER, "My dentist is in Lisbon"}
