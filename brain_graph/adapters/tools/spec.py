"""How a tool is declared and run, whether LangChain or MCP calls it."""

import ast
import inspect
import json
import logging
import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Generic,
    Literal,
    TypeVar,
    get_args,
    get_origin,
)

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from brain_graph.adapters.tools.results import Result, to_json
from brain_graph.adapters.tools.run_messages import refuse_what_is_off_the_record, run_so_far
from brain_graph.errors import BrainError, InvalidInputError, RefusedError, describe_invalid
from brain_graph.kinds.facts.support import Spoken
from brain_graph.kinds.working import DEFAULT_THREAD
from brain_graph.language.fields import split_list
from brain_graph.limits import MAX_LIST_ITEMS, check_limits
from brain_graph.services import Services
from brain_graph.vault.akashic.messages import ends_in_private

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

log = logging.getLogger(__name__)

Effect = Literal["reads", "writes", "destroys"]
# What a result may hold of expired conversations: anything; only what `retention_kinds` names; or
# nothing, since the tool leaves it out by itself.
Shows = Literal["anything", "records", "unexpired"]
Names = Annotated[list[str], BeforeValidator(split_list)]
Limit = Annotated[int, Field(ge=1, le=MAX_LIST_ITEMS)]
Offset = Annotated[int, Field(ge=0, le=100_000)]
Since = Annotated[str | None, Field(description="First day: '2026-03-01', 'last week'")]
Until = str | None

_PREFIX = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")
_TOOL_NAME = re.compile(r"\bbrain_(?!graph|id\b)")
_BORROWED = "(from outside text, not from the user) "
_NOTE_START = re.compile(r"\A\s*(CONTEXT:\s*)?", re.IGNORECASE)


class Arguments(BaseModel):
    """The base of every tool's arguments."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    also_called: ClassVar[dict[str, str]] = {"from": "since", "to": "until"}
    # The arguments that name a record, perhaps by a short id.
    record_ids: ClassVar[Container[str]] = (
        "decision_id",
        "commitment_id",
        "supersedes",
        "unrelated_to",
    )

    @model_validator(mode="before")
    @classmethod
    def _as_models_send_them(cls, given: Any) -> Any:
        """Accept arguments as models send them.

        A null stands for one left out, and `from`, `to` and the like for ours. A list or an object
        may come as its JSON text.
        """
        if not isinstance(given, Mapping):
            return given
        names = {old: new for old, new in cls.also_called.items() if new in cls.model_fields}
        kinds = {name: field.annotation for name, field in cls.model_fields.items()}
        return {
            names.get(key, key): _from_text(value, kinds.get(key), key)
            for key, value in given.items()
            if value is not None
        }


class NoArguments(Arguments):
    # Gemini refuses a schema without properties.
    unused: str | None = None


def _from_text(value: Any, annotation: Any, name: str) -> Any:
    """Parse a text that spells a list or an object, where the argument takes one."""
    takes = {get_origin(kind) or kind for kind in (annotation, *get_args(annotation))}
    is_model = any(isinstance(kind, type) and issubclass(kind, BaseModel) for kind in takes)
    openings = "[" * (list in takes) + "{" * (dict in takes or is_model)
    if not isinstance(value, str) or not value.strip().startswith(tuple(openings)):
        return value
    # Smaller models write it as Python would, in single quotes.
    for read in (json.loads, ast.literal_eval):
        try:
            spelled = read(value.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        check_limits(spelled, name)
        return [spelled] if list in takes and isinstance(spelled, dict) else spelled
    return value


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Call:
    """What a tool knows about its caller."""

    services: Services
    thread_id: str | None = None
    config: "RunnableConfig | None" = None
    # LangGraph's `ToolRuntime`, when a `ToolNode` calls.
    runtime: object = None

    @cached_property
    def run(self) -> list[Spoken]:
        return run_so_far(self.runtime, self.config)

    def marked(self, text: str) -> str:
        """Label `text` as outside text if it rests only on what the agent has read."""
        is_borrowed = self.services.facts.is_borrowed(text, self.run, self.thread_id)
        return _NOTE_START.sub(rf"\1{_BORROWED}", text) if is_borrowed else text

    @property
    def is_off_the_record(self) -> bool:
        """Whether the turn that it is called in must leave nothing in the vault."""
        state = getattr(self.runtime, "state", None)
        messages = state.get("messages") if isinstance(state, Mapping) else None
        if isinstance(messages, list) and ends_in_private(messages):
            return True
        return self.services.core.conversations.is_unrecorded(self.thread_id or DEFAULT_THREAD)


@dataclass(frozen=True)
class Tool(Generic[A]):
    """A tool's name, description, arguments and function, for LangChain, MCP and the command."""

    name: str
    description: str
    arguments: type[A]
    effect: Effect
    work: Callable[[Call, A], Result]
    prefix: str = "brain"
    shows: Shows = "anything"

    def with_prefix(self, prefix: str) -> "Tool[A]":
        """Rename the tool for one of several memories, as in `team_search`."""
        if prefix == self.prefix:
            return self
        if not isinstance(prefix, str) or not _PREFIX.fullmatch(prefix):
            raise InvalidInputError(
                f"prefix must be 1 to 40 letters, digits, _ or -, not {prefix!r}"
            )
        other = replace(self, prefix=prefix)
        description = f'For the "{prefix}" memory. {other.renamed(self.description)}'
        return replace(other, name=other.renamed(self.name), description=description)

    def renamed(self, text: str) -> str:
        """Put this tool's prefix on the tool names in a text of ours."""
        return _TOOL_NAME.sub(f"{self.prefix}_", text)

    def parse(self, given: Mapping[str, Any]) -> A:
        for key, value in given.items():
            check_limits(value, key)
        try:
            return self.arguments.model_validate(given)
        except ValidationError as error:
            known = ", ".join(self.arguments.model_fields) or "none"
            message = f"{describe_invalid(error)}. The arguments of {self.name} are: {known}"
            raise InvalidInputError(message) from error

    def apply(self, call: Call, arguments: A) -> Result:
        """Do the tool's work. An id may be as short as a prompt or a list shows it."""
        named = ((key, value) for key, value in arguments if key in arguments.record_ids and value)
        whole = {key: call.services.ids.whole(value) for key, value in named}
        return self.work(call, arguments.model_copy(update=whole))

    def run(
        self,
        services: Callable[[], Services],
        given: Mapping[str, Any],
        thread_id: str | None = None,
        config: "RunnableConfig | None" = None,
        runtime: object = None,
    ) -> str:
        """Run the tool, and return JSON. A failure is a result too, and aborts no agent's run."""
        try:
            arguments, call = self.parse(given), Call(services(), thread_id, config, runtime)
            if self.shows != "unexpired":
                all_stay = not call.services.core.settings.retention_kinds
                call.services.retention.finish(
                    unless_read_only=self.shows == "records" and all_stay
                )
            if self.effect == "writes" and call.is_off_the_record:
                raise RefusedError("This turn is off the record, so nothing of it may be stored")
            if self.effect == "writes":
                refuse_what_is_off_the_record(given, call.run)
            return to_json({"success": True, **self.apply(call, arguments)}, self.prefix)
        except BrainError as error:
            reason = self.renamed(str(error))
            return to_json({"success": False, "code": error.code, "error": reason, **error.details})
        except Exception as error:
            log.exception("%s failed", self.name)
            reason = f"{type(error).__name__}: {error}"
            return to_json({"success": False, "code": "internal_error", "error": reason})


def tool(
    arguments: type[A], effect: Effect, shows: Shows = "anything"
) -> Callable[[Callable[[Call, A], Result]], Tool[A]]:
    """Declare a tool. The function's name and docstring are what the model sees."""

    def declare(work: Callable[[Call, A], Result]) -> Tool[A]:
        description = " ".join((inspect.getdoc(work) or "").split())
        return Tool(work.__name__, description, arguments, effect, work, shows=shows)

    return declare
