"""What a LangChain run's config says about the run."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig


def thread_of(config: "RunnableConfig | None") -> str | None:
    thread_id = (config or {}).get("configurable", {}).get("thread_id")
    return None if thread_id in (None, "") else str(thread_id)
