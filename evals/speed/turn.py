"""What memory costs a turn, as ratios from one run. Exits with 1 if a target is missed.

python -m evals.speed.turn DATA POSTGRES_URL [--keep FOLDER] [--only PART ...]

The server needs pgvector and must run on this machine, under Linux, since its processor time is
counted. Embedding is stubbed or off, and the chat model is a script.
"""

import argparse
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import count, starmap
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import SystemMessage
from langgraph.checkpoint.memory import InMemorySaver

import brain_graph
from evals.speed import growth, indexing
from evals.speed.peers import ALL, Stubbed, postgres
from evals.speed.timing import Cost, Figure, compared, cost_of, costs_in_turns, median_of, report

_WARM_MESSAGES, _SEARCHED = 2_000, 20_000
_TURNS, _TURNS_A_THREAD, _QUERIES = 100, 10, 200


class HandWritten(AgentMiddleware):
    """One search before the model is called, and two puts when the turn is over."""

    def __init__(self, store: Any) -> None:
        self._store = store

    def wrap_model_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        hits = self._store.search(ALL, query=request.messages[-1].text)
        memory = SystemMessage("\n".join(hit.value["text"] for hit in hits))
        return handler(request.override(system_message=memory))

    def after_agent(self, state: Any, runtime: Any) -> None:
        for message in state["messages"][-2:]:
            self._store.put(ALL, message.id, {"text": message.text})


def _talking(corpus: Stubbed, *middleware: Any) -> Callable[[str, str], object]:
    """Asks a checkpointed agent a question in a thread."""
    replies = (corpus.texts(1, seed)[0] for seed in count(1))
    model = GenericFakeChatModel(messages=replies)
    agent = create_agent(model, middleware=middleware, checkpointer=InMemorySaver())
    return lambda question, thread: agent.invoke(
        {"messages": question}, {"configurable": {"thread_id": thread}}
    )


def _server_seconds(store: Any) -> Callable[[], float]:
    """The processor time of the process that serves the store's connection."""
    counter = Path(f"/proc/{store.conn.info.backend_pid}/schedstat")
    return lambda: int(counter.read_text().split()[0]) / 1e9


def _turns(corpus: Stubbed) -> list[tuple[str, str]]:
    return [(q, str(n // _TURNS_A_THREAD)) for n, q in enumerate(corpus.questions[:_TURNS])]


def _rehearse(data: Path, folder: Path, size: int) -> dict[str, Any]:
    """Take the turns once, and return the vector of every text that they embed."""
    corpus = Stubbed(data, folder)
    with corpus.copy(size) as brain:
        list(starmap(_talking(corpus, brain.middleware()), _turns(corpus)))
    corpus.embed_documents(corpus.questions[:_TURNS])
    return corpus.embedded


def warm_turn(corpus: Stubbed, url: str, size: int, target: float | None) -> Iterator[Figure]:
    # In another process, or it would also fill our caches of the very texts that are timed.
    with ProcessPoolExecutor(1, get_context("spawn")) as other:
        corpus.embedded |= other.submit(_rehearse, corpus.data, corpus.folder, size).result()
    turns = _turns(corpus)
    with corpus.copy(size) as brain, postgres(corpus, url, size) as peer:
        layers = {"bare": [], "ours": [brain.middleware()], "peer": [HandWritten(peer)]}
        talks = {name: _talking(corpus, *middleware) for name, middleware in layers.items()}
        work = {name: lambda turn, talk=talk: talk(*turn) for name, talk in talks.items()}
        bare, ours, theirs = costs_in_turns(work, turns[:-1], _server_seconds(peer)).values()
        measure = f"Added to a turn / by PostgresStore, at {size:,}"
        yield compared(measure, ours - bare, theirs - bare, target)
        files = files_run(partial(talks["ours"], *turns[-1]))
        yield Figure("Our source files that a warm turn runs", len(files), None, "")


def files_run(work: Callable[[], object]) -> set[str]:
    """The package's files in which a function is called, on this thread or a new one."""
    files: set[str] = set()
    for set_profile in (sys.setprofile, threading.setprofile):
        set_profile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        work()
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    return {file for file in files if Path(file).is_relative_to(brain_graph.__path__[0])}


def long_thread(corpus: Stubbed, _: str) -> Iterator[Figure]:
    """Turns 281 to 320 of one thread, each with the same question as one of another's first 40."""
    with corpus.copy(_WARM_MESSAGES, embeddings=None) as brain:
        spent: list[Cost] = []
        talk = _talking(corpus, _timed(brain.middleware(), spent))
        questions = corpus.questions[:320]
        for question in questions[:280]:
            talk(question, "long")
        costs: dict[str, list[Cost]] = {"long": [], "short": []}
        for number, question in enumerate(questions[280:]):
            for thread in sorted(costs, reverse=bool(number % 2)):
                spent.clear()
                talk(question, thread)
                costs[thread].append(sum(spent, Cost()))
        yield compared("Our hooks in turn 300 / in turn 20", *map(median_of, costs.values()), 2)


def _timed(middleware: AgentMiddleware, spent: list[Cost]) -> AgentMiddleware:
    """Adds to `spent` what its hooks cost, less what the model does."""

    def counted(call: Callable[..., Any], *arguments: Any, is_ours: bool = True) -> Any:
        results = []
        cost = cost_of(lambda: results.append(call(*arguments)))
        spent.append(cost if is_ours else Cost() - cost)
        return results[0]

    def hook(call: Callable[..., Any]) -> Callable[..., Any]:
        return lambda state, runtime: counted(call, state, runtime)

    for name in ("before_agent", "before_model", "after_model", "after_agent"):
        setattr(middleware, name, hook(getattr(middleware, name)))
    around = middleware.wrap_model_call
    middleware.wrap_model_call = lambda request, handler: counted(
        around, request, partial(counted, handler, is_ours=False)
    )
    return middleware


def search(corpus: Stubbed, url: str) -> Iterator[Figure]:
    with corpus.open(_SEARCHED) as brain, postgres(corpus, url, _SEARCHED) as peer:
        work = {"ours": brain.search, "peer": lambda query: peer.search(ALL, query=query)}
        # Once untimed, so that no side reads its files from the disk.
        costs_in_turns(work, questions := corpus.questions[:_QUERIES])
        ours, theirs = costs_in_turns(work, questions, _server_seconds(peer)).values()
        yield compared(f"Search / PostgresStore's, at {_SEARCHED:,}", ours, theirs, 1.0)


PARTS: dict[str, Callable[[Stubbed, str], Iterable[Figure]]] = {
    "warm": partial(warm_turn, size=_WARM_MESSAGES, target=1.5),
    "large": partial(warm_turn, size=_SEARCHED, target=None),
    "long": long_thread,
    "facts": lambda corpus, _: growth.more_facts(corpus),
    "first": lambda corpus, _: [indexing.first_turn(corpus, embeddings=None)],
    "search": search,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds locomo/")
    parser.add_argument("postgres_url")
    parser.add_argument("--keep", type=Path, help="keep the vaults here, for the next run")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(parents=True, exist_ok=True)
        corpus = Stubbed(options.data, folder)
        return report(f for part in options.only for f in PARTS[part](corpus, options.postgres_url))


if __name__ == "__main__":
    sys.exit(main())
