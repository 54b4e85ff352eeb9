"""Debates and decision reviews of one vault: the entry point of this package."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from pydantic import BaseModel

from brain_graph.core import Core
from brain_graph.debate import forgetting
from brain_graph.debate.cast import MODELS_KEY, Cast, RoleModels
from brain_graph.debate.evidence import Collector
from brain_graph.debate.memos import Memo, Memos
from brain_graph.debate.requests import DebateRequest, ReviewRequest, parse
from brain_graph.debate.shapes import Debate, Review
from brain_graph.llm.model import Model
from brain_graph.records.records import Records
from brain_graph.search.sources import Source

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig
    from langgraph.graph.state import CompiledStateGraph

Graph: TypeAlias = "CompiledStateGraph[Any, Any, Any, Any]"
# Gets each node's name and what it added, as it finishes.
Listener = Callable[[str, dict[str, Any]], None]


class Debates:
    def __init__(self, core: Core, model: Model, records: Records) -> None:
        self.core = core
        self.records = records
        self.cast = Cast(core, model)
        self.memos = Memos(core, records)
        self.collector = Collector(core, records, self.memos)

    @property
    def sources(self) -> list[Source]:
        return [self.memos.source]

    def debate(
        self,
        question: str,
        *,
        options: Sequence[str] = (),
        context: str = "",
        participants: Sequence[str] = (),
        time_range_days: int | None = None,
        max_evidence: int = 10,
        models: "RoleModels | None" = None,
        on_step: Listener | None = None,
        config: "RunnableConfig | None" = None,
    ) -> Debate:
        """Argue a question from the vault's history, and write the memo."""
        given = {
            "question": question,
            "options": options,
            "context": context,
            "participants": participants,
            "time_range_days": time_range_days,
            "max_evidence": max_evidence,
        }
        request = parse(DebateRequest, given)
        return cast(Debate, _run(self._debate_graph, request, models, on_step, config))

    def review(
        self,
        decision_id: str,
        *,
        include_outcomes: bool = True,
        models: "RoleModels | None" = None,
        on_step: Listener | None = None,
        config: "RunnableConfig | None" = None,
    ) -> Review:
        """Hold a decision against what has happened since, and link the memo from it."""
        given = {"decision_id": decision_id, "include_outcomes": include_outcomes}
        request = parse(ReviewRequest, given)
        return cast(Review, _run(self._review_graph, request, models, on_step, config))

    def find(self, memo_id: str) -> Memo | None:
        return self.memos.log.get(memo_id)

    def forget(self, ids: Collection[str]) -> list[str]:
        """Remove these memos, and what any memo took from these ids. Returns the paths changed."""
        return forgetting.forget(self.core, self.memos, ids)

    # False, or a call inside an agent's tool would write into that agent's checkpoints.
    @cached_property
    def _debate_graph(self) -> Graph:
        from brain_graph.debate.graph import build_graph

        return build_graph(lambda: self, checkpointer=False)

    @cached_property
    def _review_graph(self) -> Graph:
        from brain_graph.debate.review_graph import build_graph

        return build_graph(lambda: self, checkpointer=False)


def _run(
    graph: Graph,
    request: BaseModel,
    models: "RoleModels | None",
    on_step: Listener | None,
    config: "RunnableConfig | None",
) -> dict[str, Any]:
    config = config or {}
    own = {MODELS_KEY: models} if models else {}
    # An agent's own limit is for its steps, and may be below what a debate takes.
    config = {
        **config,
        "configurable": {**config.get("configurable", {}), **own},
        "recursion_limit": 100,
    }
    last: dict[str, Any] = {}
    for updates in graph.stream(request.model_dump(), config, stream_mode="updates"):
        for node, last in updates.items():
            if on_step:
                on_step(node, last)
    return last
