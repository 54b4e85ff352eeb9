"""The ready-made graphs, by name."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from brain_graph.adapters import agent, handoff
from brain_graph.errors import InvalidInputError
from brain_graph.kinds.kind import Kind
from brain_graph.services import Services
from brain_graph.vault.akashic.unsaved import Outbox
from brain_graph.workflows.alerts import graph as proactive
from brain_graph.workflows.consolidation import graph as consolidation
from brain_graph.workflows.debate import graph as debate
from brain_graph.workflows.extraction import graph as extraction
from brain_graph.workflows.review import graph as review

Graph: TypeAlias = CompiledStateGraph[Any, Any, Any, Any]

BUILDERS: dict[str, Callable[[Callable[[], Services], Checkpointer], Graph]] = {
    "agent": agent.build_graph,
    "extraction": lambda get, saver: extraction.build_graph(lambda: get().extractor, saver),
    "consolidation": lambda get, saver: consolidation.build_graph(
        lambda: get().consolidator, saver
    ),
    "debate": lambda get, saver: debate.build_graph(lambda: get().debates, saver),
    "review": lambda get, saver: review.build_graph(lambda: get().debates, saver),
    "proactive": lambda get, saver: proactive.build_graph(lambda: get().proactive, saver),
    "handoff": handoff.build_graph,
}


def build_graph(
    name: str,
    services: Callable[[], Services],
    checkpointer: Checkpointer,
    kinds: Sequence[Kind[Any]],
    outbox: Outbox,
) -> Graph:
    if name not in BUILDERS:
        raise InvalidInputError(f"There is no graph {name!r}; use {', '.join(BUILDERS)}")
    if name == "agent":
        # Its tools are listed before any vault is open.
        return agent.build_graph(services, checkpointer, kinds, outbox)
    return BUILDERS[name](services, checkpointer)
