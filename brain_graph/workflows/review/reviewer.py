"""The reviews of one vault: the entry point of this package."""

from functools import cached_property
from typing import TYPE_CHECKING, cast

from brain_graph.workflows.debate.debates import Debates, Graph, Listener
from brain_graph.workflows.debate.shapes import Review, parse
from brain_graph.workflows.review.case_file import ReviewRequest

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig


class Reviewer:
    def __init__(self, debates: Debates) -> None:
        self._debates = debates

    def review(
        self,
        decision_id: str,
        *,
        include_outcomes: bool = True,
        on_step: Listener | None = None,
        config: "RunnableConfig | None" = None,
    ) -> Review:
        """Review the decision with this id, or named by these words, and link the memo from it."""
        given = {"decision_id": decision_id, "include_outcomes": include_outcomes}
        request = parse(ReviewRequest, given)
        return cast(Review, self._debates.run(self._graph, request, on_step, config))

    @cached_property
    def _graph(self) -> Graph:
        from brain_graph.workflows.review.graph import build_graph

        # False, or a call inside an agent's tool would write into that agent's checkpoints.
        return build_graph(lambda: self._debates, checkpointer=False)
