"""What the nodes of a debate and of a review work with, and which model plays which role."""

import re
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, get_args

from pydantic import BaseModel

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError, UnreadableFileError
from brain_graph.kinds.lessons.lesson import Lessons
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.language.sentences import clip
from brain_graph.llm.model import Model
from brain_graph.settings import DebateRole
from brain_graph.vault import layout
from brain_graph.vault.notes.parsing import parse_note, without_comments
from brain_graph.workflows.debate.evidence import Collector
from brain_graph.workflows.debate.memos import Memos

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.runnables import RunnableConfig
    from langgraph.graph.state import CompiledStateGraph


RoleModels: TypeAlias = "Mapping[str, BaseChatModel]"

MODELS_KEY = "debate_models"

Graph: TypeAlias = "CompiledStateGraph[Any, Any, Any, Any]"
Update: TypeAlias = dict[str, Any]
# Gets each node's name and what it added, as it finishes.
Listener = Callable[[str, Update], None]

_EMPTY_SECTION = re.compile(r"^#+ .*\s*(?=^#|\Z)", re.MULTILINE)


class Cast:
    """A run's own model for a role wins over `debate.models`, and that over the usual model."""

    def __init__(self, core: Core, usual: Model) -> None:
        self._core = core
        self._usual = usual
        self._named: dict[str, Model] = {}
        self._lock = threading.Lock()

    def model_for(self, role: DebateRole, config: "RunnableConfig") -> Model:
        settings = self._core.settings
        given = config.get("configurable", {}).get(MODELS_KEY) or {}
        for name, chat in given.items():
            if name not in get_args(DebateRole):
                roles = ", ".join(get_args(DebateRole))
                raise InvalidInputError(f"There is no role {name!r}; use {roles}")
            # A name could come from a server's client, who must not choose where memories go.
            if not hasattr(chat, "invoke"):
                raise InvalidInputError(f"{name} needs a chat model; names go in debate.models")
        if role in given:
            return self._core.model(given[role])
        if not (name := settings.debate.models.get(role)):
            return self._usual
        with self._lock:
            return self._named.setdefault(name, self._core.model(name))


class Parts:
    def __init__(self, core: Core, model: Model, records: LinkedRecords, lessons: Lessons) -> None:
        self.core = core
        self.lessons = lessons
        self.records = records
        self.cast = Cast(core, model)
        self.memos = Memos(core, records)
        self.collector = Collector(core, records, self.memos)
        self._soul_tokens = model.data_tokens // 8

    def soul(self) -> str:
        """What the user has written of themselves, without the headings that they left empty."""
        vault = self.core.vault
        try:
            text = vault.read_text(layout.SOUL) if vault.exists(layout.SOUL) else ""
        except UnreadableFileError as error:
            vault.warn(f"{error}; no role is shown the soul")
            return ""
        written = _EMPTY_SECTION.sub("", without_comments(parse_note(text).body))
        return clip(
            "\n".join(filter(None, map(str.rstrip, written.splitlines()))), self._soul_tokens
        )


def run(
    graph: Graph,
    request: BaseModel,
    models: "RoleModels | None",
    on_step: Listener | None,
    config: "RunnableConfig | None",
) -> Update:
    """What the graph's last node returns."""
    config = config or {}
    own = {MODELS_KEY: models} if models else {}
    # An agent's own limit is for its steps, and may be below what a debate takes.
    config = {
        **config,
        "configurable": {**config.get("configurable", {}), **own},
        "recursion_limit": 100,
    }
    last: Update = {}
    for updates in graph.stream(request.model_dump(), config, stream_mode="updates"):
        for node, last in updates.items():
            if on_step:
                on_step(node, last)
    return last
