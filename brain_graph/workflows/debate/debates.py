"""The debates of one vault: the entry point of this package."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, cast

from brain_graph.core import Core
from brain_graph.kinds.lessons.lesson import Lessons
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.language.blocks import data_block
from brain_graph.llm.model import Model
from brain_graph.vault.prompts import load_prompt
from brain_graph.workflows.debate import forgetting, replies, roles
from brain_graph.workflows.debate.memos import Memo
from brain_graph.workflows.debate.packing import Packer, frame_of
from brain_graph.workflows.debate.parts import Graph, Listener, Parts, RoleModels, run
from brain_graph.workflows.debate.shapes import Debate, DebateRequest, parse

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

_HOST_TOKENS = 6000


class Debates:
    def __init__(self, core: Core, model: Model, records: LinkedRecords, lessons: Lessons) -> None:
        self.parts = Parts(core, model, records, lessons)
        forgetting.register(core, self.parts.memos)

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
        with self.parts.core.tracing.internal(config) as own:
            return cast(Debate, run(self._graph, request, models, on_step, own))

    def prompt_for_host(self, question: str, options: str = "", context: str = "") -> str:
        """Instructions and the evidence pack, for a model that is not ours. Nothing is written."""
        given = {"question": question, "options": options, "context": context}
        request = parse(DebateRequest, given)
        frame, packer = frame_of(request, self.parts), Packer.of(request.model_dump(), self.parts)
        pack = packer.pack(frame)
        others = roles.index_of(packer.others(pack), _HOST_TOKENS // 4)
        shown = roles.briefing(frame) | {"others": others}
        data = replies.with_evidence(shown, "evidence", pack["evidence"], _HOST_TOKENS)
        blocks = (data_block(tag, text) for tag, text in data.items())
        return "\n\n".join([load_prompt("mcp-debate", self.parts.core.vault), *blocks])

    def find(self, memo_id: str) -> Memo | None:
        return self.parts.memos.log.get(memo_id)

    @cached_property
    def _graph(self) -> Graph:
        from brain_graph.workflows.debate.graph import build_graph

        # False, or a call inside an agent's tool would write into that agent's checkpoints.
        return build_graph(lambda: self.parts, checkpointer=False)
