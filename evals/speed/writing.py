"""Writes as the vault grows, and what the middleware adds to an agent."""

import itertools
import os
from collections.abc import Callable, Iterator
from functools import partial

from brain_graph import Brain
from evals.speed.corpus import Corpus
from evals.speed.timing import Figure, in_turns

_WRITES = 80


def growth(corpus: Corpus, small: Brain, large: Brain) -> Iterator[Figure]:
    run = os.urandom(4).hex()

    def write(brain: Brain, text: str) -> None:
        brain.add_messages([{"role": "user", "content": f"{text} {run}"}], thread_id=run)

    def write_and_search(brain: Brain, text: str) -> None:
        write(brain, text)
        brain.search(text[:60])

    for seed, (name, work) in enumerate(
        (("A write", write), ("A write and a search", write_and_search))
    ):
        both = {"small": partial(work, small), "large": partial(work, large)}
        few, many = in_turns(both, corpus.texts(_WRITES, seed + 1)).values()
        detail = f"{many.median:.1f} ms against {few.median:.1f} ms"
        yield Figure(f"{name}, large / small vault", many.median / few.median, 1.5, detail)


def middleware(corpus: Corpus, brain: Brain) -> Iterator[Figure]:
    """The chat model is a script. One thread goes on for the whole run."""
    from langchain.agents import create_agent
    from langchain.agents.middleware import ModelRequest
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import HumanMessage
    from langgraph.checkpoint.memory import InMemorySaver

    model = GenericFakeChatModel(messages=(f"Reply {number}." for number in itertools.count()))
    memory = brain.middleware()

    def model_call(question: str) -> None:
        request = ModelRequest(model=model, messages=[HumanMessage(question)])
        memory.wrap_model_call(request, lambda _: None)

    def turn_of(*layers: object) -> Callable[[str], object]:
        agent = create_agent(model, middleware=layers, checkpointer=InMemorySaver())
        config = {"configurable": {"thread_id": os.urandom(4).hex()}}
        return lambda question: agent.invoke({"messages": [HumanMessage(question)]}, config)

    search, call = in_turns(
        {"search": brain.search, "call": model_call}, corpus.questions[:100]
    ).values()
    detail = f"{call.median:.1f} ms; a search takes {search.median:.1f} ms"
    yield Figure(
        "The middleware around a model call / search", call.median / search.median, 1.5, detail
    )
    bare, ours = in_turns(
        {"bare": turn_of(), "ours": turn_of(memory)}, corpus.questions[:40]
    ).values()
    added = ours.median - bare.median
    detail = f"{added:.1f} ms, with two durable writes and two more graph steps"
    yield Figure("The middleware in a whole turn / search", added / search.median, None, detail)
