"""How a tool is declared and run, whether LangChain or MCP calls it."""

import inspect
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from brain_graph.errors import BrainError, InvalidInputError, describe_invalid
from brain_graph.limits import MAX_LIST_ITEMS, check_limits
from brain_graph.services import Services
from brain_graph.text.fields import split_list
from brain_graph.tools.results import Result, to_json

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

log = logging.getLogger(__name__)

Effect = Literal["reads", "writes", "destroys"]
Names = Annotated[list[str], BeforeValidator(split_list)]
Limit = Annotated[int, Field(ge=1, le=MAX_LIST_ITEMS, description="How many results at most")]
Offset = Annotated[int, Field(ge=0, le=100_000, description="How many results to skip")]
Since = Annotated[
    str | None, Field(description="First day, inclusive: '2026-03-01', 'last week', '지난주'")
]
Until = Annotated[str | None, Field(description="Last day, inclusive")]

_ALSO_CALLED = {"from": "since", "to": "until"}


class Arguments(BaseModel):
    """The base of every tool's arguments."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _as_models_send_them(cls, given: Any) -> Any:
        """A null stands for an argument left out, and `from` and `to` for `since` and `until`."""
        if not isinstance(given, Mapping):
            return given
        names = {old: new for old, new in _ALSO_CALLED.items() if new in cls.model_fields}
        return {names.get(key, key): value for key, value in given.items() if value is not None}


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Call:
    """What a tool knows about its caller."""

    services: Services
    thread_id: str | None = None
    config: "RunnableConfig | None" = None


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    effect: Effect
    work: Callable[[Call, A], Result]

    def parse(self, given: Mapping[str, Any]) -> A:
        for key, value in given.items():
            check_limits(value, key)
        try:
            return self.arguments.model_validate(given)
        except ValidationError as error:
            known = ", ".join(self.arguments.model_fields) or "none"
            message = f"{describe_invalid(error)}. The arguments of {self.name} are: {known}"
            raise InvalidInputError(message) from error

    def run(
        self,
        services: Callable[[], Services],
        given: Mapping[str, Any],
        thread_id: str | None = None,
        config: "RunnableConfig | None" = None,
    ) -> str:
        """The result as JSON. A failure is a result too: it never aborts the agent's run."""
        try:
            arguments = self.parse(given)
            return to_json(
                {"success": True, **self.work(Call(services(), thread_id, config), arguments)}
            )
        except BrainError as error:
            return to_json(
                {"success": False, "code": error.code, "error": str(error), **error.details}
            )
        except Exception as error:
            log.exception("%s failed", self.name)
            reason = f"{type(error).__name__}: {error}"
            return to_json({"success": False, "code": "internal_error", "error": reason})


def tool(arguments: type[A], effect: Effect) -> Callable[[Callable[[Call, A], Result]], Tool[A]]:
    """Declare a tool. The function's name and docstring are what the model sees."""

    def declare(work: Callable[[Call, A], Result]) -> Tool[A]:
        description = " ".join((inspect.getdoc(work) or "").split())
        return Tool(work.__name__, description, arguments, effect, work)

    return declare
