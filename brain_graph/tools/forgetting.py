"""The tool that forgets."""

from typing import Any

from pydantic import Field

from brain_graph.tools.results import Result
from brain_graph.tools.spec import Arguments, Call, Tool, tool


class ForgetArguments(Arguments):
    id: str = Field(description="The id of a memory, message or record, as a search shows it")
    thread_id: str | None = Field(None, description="Only if several threads have that message id")


@tool(ForgetArguments, "destroys")
def brain_forget(call: Call, args: ForgetArguments) -> Result:
    """Permanently remove a memory, message or record, with all that was derived from it. Use it
    only when the user asks you to forget something. A meeting takes its decisions and commitments
    with it. The user's own notes are never deleted.
    """
    return vars(call.services.forget(args.id, thread_id=args.thread_id or call.thread_id))


TOOLS: list[Tool[Any]] = [brain_forget]
