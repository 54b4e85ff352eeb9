import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    PIIDetectionError,
    PIIMiddleware,
    SummarizationMiddleware,
    wrap_model_call,
)
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from brain_graph.errors import InvalidInputError
from tests.support.harness import file_bytes
from tests.support.models import scripted, use

THREAD = {"configurable": {"thread_id": "t"}}
CARD = "my card is 4111 1111 1111 1111"


def agent_of(model, *middleware, tools=(), **options):
    return create_agent(model, list(tools), middleware=list(middleware), **options)


def said(brain):
    events = brain.recall(limit=200).events
    return [f"{m['speaker']}: {m['text']}" for e in events for m in e.data.get("messages", ())]


def found(brain, query):
    return [hit.text for hit in brain.search(query) if hit.kind == "message"]


def is_on_disk(vault, text):
    files = file_bytes(vault, caches=True)
    return any(text.encode() in data or text in name for name, data in files.items())


@wrap_model_call
def own_redactor(request, handler):
    """Changes the request alone, and builds the user's messages anew."""
    messages = [
        HumanMessage(m.text.replace("4111 1111 1111 1111", "[CARD]")) if m.type == "human" else m
        for m in request.messages
    ]
    return handler(request.override(messages=messages))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("redactor", [PIIMiddleware("credit_card"), own_redactor])
def test_what_is_redacted_is_never_on_disk(brain, vault, redactor, order):
    middleware = [brain.middleware(), redactor][::order]
    agent = agent_of(scripted("Noted."), *middleware, checkpointer=InMemorySaver())
    for text in (CARD, "Book the ferry"):
        agent.invoke({"messages": text}, THREAD)
    brain.sync()
    assert said(brain)[0].startswith("user: my card is [")
    assert len(said(brain)) == 4
    assert not is_on_disk(vault, "4111 1111")


@pytest.mark.parametrize("order", [1, -1])
def test_what_is_blocked_is_never_on_disk(brain, vault, order):
    blocker = PIIMiddleware("credit_card", strategy="block")
    middleware = [brain.middleware(), brain.task_middleware("clerk"), blocker][::order]
    with pytest.raises(PIIDetectionError):
        agent_of(scripted("Noted."), *middleware).invoke({"messages": CARD}, THREAD)
    assert not is_on_disk(vault, "4111 1111")
    assert not is_on_disk(vault, "4111-1111")


@pytest.mark.parametrize("order", [1, -1])
def test_a_reply_is_stored_after_its_redaction(brain, vault, order):
    middleware = [brain.middleware(), PIIMiddleware("email", apply_to_output=True)][::order]
    agent_of(scripted("Write to ana@example.com"), *middleware).invoke({"messages": "Who?"})
    assert said(brain)[1] == "assistant: Write to [REDACTED_EMAIL]"
    assert not is_on_disk(vault, "ana@example.com")


@pytest.mark.parametrize("order", ["ms", "sm", "pms", "mps", "msp"])
def test_a_history_that_is_summarised_at_once_is_kept_and_redacted(brain, vault, order):
    summariser = SummarizationMiddleware(
        scripted("They chatted."), trigger=("messages", 3), keep=("messages", 1)
    )
    parts = {"m": brain.middleware(), "s": summariser, "p": PIIMiddleware("email")}
    history = [
        ("user", "Ferry at nine, ana@example.com"),
        ("ai", "Noted."),
        ("user", "And the train?"),
    ]
    agent_of(scripted("At ten."), *map(parts.get, order)).invoke({"messages": history}, THREAD)
    assert found(brain, "ferry")
    assert found(brain, "train")
    assert is_on_disk(vault, "ana@example.com") == ("p" not in order)


def test_a_message_is_stored_though_the_model_fails(brain):
    with pytest.raises(TimeoutError):
        agent_of(scripted(TimeoutError()), brain.middleware()).invoke({"messages": "Ferry at 9"})
    assert said(brain) == ["user: Ferry at 9"]


def test_an_edited_message_replaces_its_first_wording(brain):
    agent = agent_of(scripted("Noted."), brain.middleware(), checkpointer=InMemorySaver())
    for gate in (14, 41):
        agent.invoke({"messages": [HumanMessage(f"We leave from gate {gate}", id="1")]}, THREAD)
    assert found(brain, "gate") == ["We leave from gate 41"]
    assert "gate 14" not in brain.get("daily")


def test_only_the_kept_reply_is_recalled_and_a_fork_can_be_taken_up_again(brain):
    model = scripted("Take the ferry to Oban.", "Take the train to Oban.", "You are welcome.")
    agent = agent_of(model, brain.middleware(), checkpointer=InMemorySaver())
    agent.invoke({"messages": "How do I get to Oban?"}, THREAD)
    first = agent.get_state(THREAD).config
    before = next(s for s in agent.get_state_history(THREAD) if s.next == ("model",))
    agent.invoke(None, before.config)
    assert "ferry" not in model.calls[1].text
    assert found(brain, "ferry train") == ["Take the train to Oban."]
    assert "ferry" not in brain.get("daily")
    agent.invoke({"messages": "Thanks"}, first)
    assert found(brain, "ferry train") == ["Take the ferry to Oban."]


@pytest.mark.parametrize("config", [THREAD, {}])
def test_a_history_sent_again_without_ids_is_stored_once(brain, clock, config):
    agent, history = agent_of(scripted("Noted."), brain.middleware()), []
    for text in ("The heron nests in March", "yes", "And the egret?", "yes", "yes"):
        history.append({"role": "user", "content": text})
        reply = agent.invoke({"messages": history}, config)["messages"][-1]
        history.append({"role": "assistant", "content": reply.text})
        clock.advance(hours=9)
    assert said(brain) == [f"{m['role']}: {m['content']}" for m in history]


def test_a_resent_history_keeps_both_turns_and_leaves_out_what_was_forgotten(brain):
    agent = agent_of(scripted("Noted."), brain.middleware())
    opening = [("user", "I have asthma"), ("ai", "Noted.")]
    agent.invoke({"messages": opening[:1]}, THREAD)
    for gate in (14, 41):
        agent.invoke({"messages": [*opening, ("user", f"We leave from gate {gate}")]}, THREAD)
    assert sorted(found(brain, "gate")) == ["We leave from gate 14", "We leave from gate 41"]
    brain.forget(next(hit.id for hit in brain.search("asthma") if hit.kind == "message"))
    agent.invoke({"messages": [*opening, ("user", "Any lounge?")]}, THREAD)
    assert found(brain, "asthma") == []
    assert found(brain, "lounge")[0] == "Any lounge?"


def test_conversations_without_a_thread_do_not_displace_each_other(brain):
    agent = agent_of(scripted("Hello!"), brain.middleware())
    for bird in ("heron", "egret"):
        agent.invoke({"messages": "hi"})
        agent.invoke({"messages": [("user", "hi"), ("ai", "Hello!"), ("user", f"A {bird}!")]})
    assert sorted(found(brain, "heron egret")) == ["A egret!", "A heron!"]


def test_trimming_a_history_discards_nothing(brain):
    agent = agent_of(scripted("One.", "Two.", "Three."), brain.middleware())
    messages = []
    for text in ("First bird", "Second bird", "Third bird"):
        sent = [*messages[:1], *messages[1:][-1:], HumanMessage(text)]
        messages = agent.invoke({"messages": sent}, THREAD)["messages"]
    assert len(said(brain)) == 6


@pytest.mark.parametrize("parent_remembers", [True, False])
async def test_a_subagents_task_is_never_the_users_words(brain, parent_remembers):
    helper = agent_of(scripted("Three ferries."), brain.middleware(), name="scout")

    @tool
    async def delegate(task: str):
        """Ask the scout."""
        return (await helper.ainvoke({"messages": task}))["messages"][-1].text

    model = scripted(use("delegate", task="I need the ferry times"), "There are three.")
    parent = agent_of(model, *[brain.middleware()] * parent_remembers, tools=[delegate])
    await parent.ainvoke({"messages": "Plan my trip"}, THREAD)
    assert "task for scout: I need the ferry times" in said(brain)
    own = [line for line in said(brain) if line.startswith("user:")]
    assert own == ["user: Plan my trip"] * parent_remembers


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("<think>Perhaps the user is diabetic.</think> Try a salad.", "Try a salad."),
        ("Perhaps the user is diabetic.\n</think>\n\nTry a salad.", "Try a salad."),
        ("Try a salad.\n<thinking>\nPerhaps the user is", "Try a salad."),
        ([{"type": "reasoning", "text": "Diabetic?"}, "Try a salad."], "Try a salad."),
        ("Qwen writes `<think>like this</think>` first.", None),
        ("The <think> tag opens it.", None),
    ],
)
def test_reasoning_in_a_reply_is_not_stored(brain, reply, kept):
    agent_of(scripted(AIMessage(reply)), brain.middleware()).invoke({"messages": "Lunch?"})
    assert said(brain)[1] == f"assistant: {kept or reply}"


def test_a_filter_changes_or_drops_what_is_stored_but_not_what_is_sent(brain):
    def keep(message):
        message.content = message.text.replace("Oban", "somewhere")
        return None if message.type == "ai" else message

    agent = agent_of(model := scripted("Noted."), brain.middleware(capture=keep))
    result = agent.invoke({"messages": "I live in Oban"})
    assert said(brain) == ["user: I live in somewhere"]
    assert model.calls[0].text == result["messages"][0].text == "I live in Oban"


def test_a_filter_that_fails_stores_nothing_and_the_agent_answers(brain, caplog):
    agent = agent_of(scripted("Noted."), brain.middleware(capture=lambda message: 1 / 0))
    assert agent.invoke({"messages": "I live in Oban"})["messages"][-1].text == "Noted."
    assert said(brain) == []
    assert "ZeroDivisionError" in caplog.text


def test_without_injection_the_prompt_is_the_callers_own(brain):
    brain.write("working", "CONTEXT: counting herons")
    agent_of(model := scripted("Ok."), brain.middleware(inject=False)).invoke(
        {"messages": "Herons?"}
    )
    assert model.calls[0].text == "Herons?"
    assert said(brain) == ["user: Herons?", "assistant: Ok."]


def test_a_private_and_a_team_memory_stay_apart(open_brain, tmp_path):
    private, team = open_brain(tmp_path / "private"), open_brain(tmp_path / "team")
    private.write("working", "My ferry pass expires in May", thread_id="old")
    team.write("working", "The team's ferry leaves at nine", thread_id="old")
    model = scripted(
        use("brain_write", type="working", content="Seasick easily"),
        use("team_write", type="working", content="Offsite on Mull"),
        "Done.",
    )
    agent = agent_of(
        model,
        private.middleware(name="private"),
        team.middleware(name="team", capture=False),
        tools=[*private.tools("core"), *team.tools("core", prefix="team")],
    )
    agent.invoke({"messages": "When is the ferry?"}, THREAD)
    for text in ('memory "private"', 'memory "team"', "expires in May", "leaves at nine"):
        assert text in model.calls[0].text
    for text in ("Seasick", "expires in May", "When is the ferry"):
        assert is_on_disk(tmp_path / "private", text)
        assert not is_on_disk(tmp_path / "team", text)
    for text in ("Offsite", "leaves at nine"):
        assert is_on_disk(tmp_path / "team", text)
        assert not is_on_disk(tmp_path / "private", text)


@pytest.mark.parametrize("options", [{"capture": "no"}, {"name": " "}])
def test_a_wrong_option_is_refused_at_once(brain, options):
    with pytest.raises(InvalidInputError, match=next(iter(options))):
        brain.middleware(**options)


@pytest.mark.parametrize("saver", [InMemorySaver, lambda: None])
@pytest.mark.parametrize(
    ("turns", "name"),
    [
        (("hi", "Add the login", "thanks!"), "add-the-login"),
        (("안녕하세요~", "로그인 추가해줘", "고마워요 ㅎㅎ"), "로그인-추가해줘"),
        (
            ("Good morning!", "hey, add the login", "ok gotta run, see you tomorrow"),
            "add-the-login",
        ),
    ],
)
def test_small_talk_makes_no_task(brain, saver, turns, name):
    agent = agent_of(scripted("Sure."), brain.task_middleware("coder"), checkpointer=saver())
    for text in turns:
        assert "__interrupt__" not in agent.invoke({"messages": text}, THREAD)
    agent.invoke({"messages": turns[0]}, {"configurable": {"thread_id": "other"}})
    assert [task.task_id for task in brain.tasks.unfinished()] == [name]


def test_the_agent_graph_streams_tokens_without_subgraphs(open_brain):
    from langchain_core.language_models import GenericFakeChatModel

    class Streaming(GenericFakeChatModel):
        def bind_tools(self, tools, **kwargs):
            return self

    brain = open_brain(
        model=Streaming(messages=iter(["Herons nest in March"])), consolidation={"automatic": False}
    )
    stream = brain.graph("agent").stream({"messages": "When?"}, THREAD, stream_mode="messages")
    tokens = [chunk.text for chunk, _ in stream]
    assert (len(tokens), "".join(tokens)) == (7, "Herons nest in March")
    assert json.dumps(said(brain)) == '["user: When?", "assistant: Herons nest in March"]'
