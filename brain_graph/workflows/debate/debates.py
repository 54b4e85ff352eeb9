"""The debates of one vault, and what the nodes of a debate and of a review work with."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from pydantic import BaseModel

from brain_graph.core import Core
from brain_graph.errors import UnreadableFileError
from brain_graph.kinds.lessons.lesson import Lessons
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.language.blocks import data_block
from brain_graph.language.sentences import clip
from brain_graph.llm.model import Model
from brain_graph.vault import layout
from brain_graph.vault.notes.parsing import parse_note, without_comments
from brain_graph.vault.prompts import load_prompt
from brain_graph.workflows.debate import forgetting, roles
from brain_graph.workflows.debate.arguments import with_evidence
from brain_graph.workflows.debate.evidence import Collector, Period
from brain_graph.workflows.debate.framing import frame_question
from brain_graph.workflows.debate.gathering import Gatherer, courses_on_record
from brain_graph.workflows.debate.memos import Memos
from brain_graph.workflows.debate.shapes import (
    Debate,
    DebateRequest,
    Frame,
    Question,
    Update,
    parse,
)

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.runnables import RunnableConfig
    from langgraph.graph.state import CompiledStateGraph

_HOST_TOKENS = 6000

RoleModels: TypeAlias = "Mapping[str, BaseChatModel]"
Graph: TypeAlias = "CompiledStateGraph[Any, Any, Any, Any]"
# Gets each node's name and what it added, as it finishes.
Listener = Callable[[str, Update], None]

_EMPTY_SECTION = re.compile(r"^#+ .*\s*(?=^#|\Z)", re.MULTILINE)


class Debates:
    """Runs the debate graph, and holds the evidence, models and memos that reviews use too."""

    def __init__(self, core: Core, model: Model, records: LinkedRecords, lessons: Lessons) -> None:
        self.core = core
        self.records = records
        self.lessons = lessons
        self.cast = roles.Cast(core, model)
        self.memos = Memos(core, records)
        self.collector = Collector(core, records, self.memos)
        self._soul_tokens = model.data_tokens // 8
        forgetting.register(core, self.memos)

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
        return cast(Debate, self.run(self._graph, request, on_step, config, models))

    def prompt_for_host(self, question: str, options: str = "", context: str = "") -> str:
        """Give instructions and evidence to a model that is not ours. Nothing is written."""
        given = {"question": question, "options": options, "context": context}
        request = parse(DebateRequest, given)
        frame, gatherer = self.frame(request), self.gatherer(request.model_dump())
        pack = gatherer.pack(frame)
        others = roles.index_of(gatherer.others(pack), _HOST_TOKENS // 4)
        shown = roles.briefing(frame) | {"others": others}
        data = with_evidence(shown, "evidence", pack["evidence"], _HOST_TOKENS)
        blocks = (data_block(tag, text) for tag, text in data.items())
        return "\n\n".join([load_prompt("mcp-debate", self.core.vault), *blocks])

    def frame(self, asked: Question) -> Frame:
        """Read a question by the rules."""
        language, today = self.core.language_for(asked.question), self.core.clock.today()
        on_record = partial(courses_on_record, self.collector, today)
        return frame_question(
            asked.question, asked.options, asked.context, language, today, self.soul(), on_record
        )

    def gatherer(self, request: Mapping[str, Any]) -> Gatherer:
        """Make the chooser of evidence for a request, which has the fields of a `Question`."""
        clock, days = self.core.clock, request["time_range_days"]
        period = Period(clock.start_of(clock.today() - timedelta(days=days)) if days else None)
        participants, limit = request["participants"], request["max_evidence"]
        return Gatherer(self.collector, self.records.decisions, period, participants, limit)

    def soul(self) -> str:
        """Read what the user has written of themselves, without the headings left empty."""
        vault = self.core.vault
        try:
            text = vault.read_text(layout.SOUL) if vault.exists(layout.SOUL) else ""
        except UnreadableFileError as error:
            vault.warn(f"{error}; no role is shown the soul")
            return ""
        written = _EMPTY_SECTION.sub("", without_comments(parse_note(text).body))
        lines = filter(None, map(str.rstrip, written.splitlines()))
        return clip("\n".join(lines), self._soul_tokens)

    def run(
        self,
        graph: Graph,
        request: BaseModel,
        on_step: Listener | None,
        config: "RunnableConfig | None",
        models: "RoleModels | None" = None,
    ) -> Update:
        """Run the graph of a debate or a review, and return what its last node does."""
        last: Update = {}
        with self.core.tracing.internal(config) as own:
            if models:
                own["configurable"][roles.MODELS_KEY] = models
            # An agent's own limit is for its steps, and may be below what a debate takes.
            own["recursion_limit"] = 100
            for updates in graph.stream(request.model_dump(), own, stream_mode="updates"):
                for node, last in updates.items():
                    if on_step:
                        on_step(node, last)
        return last

    @cached_property
    def _graph(self) -> Graph:
        from brain_graph.workflows.debate.graph import build_graph

        # False, or a call inside an agent's tool would write into that agent's checkpoints.
        return build_graph(lambda: self, checkpointer=False)
