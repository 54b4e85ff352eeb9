"""Reads a LangChain run's config, and places the memory's own work in the run's traces.

That work shows in traces, and stays out of the caller's streams.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from langchain_core.callbacks import BaseCallbackHandler, Callbacks
    from langchain_core.runnables import RunnableConfig

# Through this, a graph that runs inside a node writes to the streams of the one around it.
_OUTER_STREAM = "__pregel_stream"


def thread_of(config: "RunnableConfig | None") -> str | None:
    thread_id = (config or {}).get("configurable", {}).get("thread_id")
    return None if thread_id in (None, "") else str(thread_id)


def runs_inside_a_tool_node(config: "RunnableConfig") -> bool:
    """Whether a tool began this graph's run, so that its "user" is another agent."""
    namespace = config.get("configurable", {}).get("checkpoint_ns", "")
    parents = (part.partition(":")[0] for part in namespace.split("|")[:-1])
    return any(name in ("tools", "tool_node") for name in parents)


@dataclass(frozen=True)
class Tracing:
    """`callbacks` get every call to the memory model. `whose` gives metadata naming the user."""

    callbacks: "Sequence[BaseCallbackHandler]" = ()
    whose: Callable[[], Mapping[str, str]] = dict

    @contextmanager
    def internal(self, config: "RunnableConfig | None") -> "Iterator[RunnableConfig]":
        """Yield the config for a graph or a model call of ours, within the caller's run or none."""
        from langchain_core.runnables import ensure_config
        from langchain_core.runnables.config import var_child_runnable_config

        outer = var_child_runnable_config.get() or {}
        whole = ensure_config(config)
        own: RunnableConfig = {
            **(config or {}),
            "callbacks": self._callbacks(whole.get("callbacks")),
            "metadata": {**self.whose(), **whole["metadata"]},
        }
        # LangGraph adds the callbacks of the run around it to those that it is given.
        token = var_child_runnable_config.set(_unstreamed({**outer, "callbacks": None}))
        try:
            yield _unstreamed(own)
        finally:
            var_child_runnable_config.reset(token)

    def _callbacks(self, given: "Callbacks") -> "Callbacks":
        if given is None or isinstance(given, list):
            return self._handlers(given or ())
        manager = given.copy()
        manager.handlers = self._handlers(given.handlers)
        manager.inheritable_handlers = self._handlers(given.inheritable_handlers)
        return manager

    def _handlers(self, given: "Iterable[BaseCallbackHandler]") -> "list[BaseCallbackHandler]":
        # This method marks the handlers that feed `astream_events` and LangGraph's streams.
        kept = [handler for handler in given if not hasattr(handler, "tap_output_aiter")]
        return kept + [handler for handler in self.callbacks if handler not in kept]


def about_threads(config: "RunnableConfig | None", ids: Iterable[str | None]) -> "RunnableConfig":
    """`config` for a call that reads these conversations. The last one is its `thread_id`."""
    threads = list(dict.fromkeys(filter(None, ids)))
    named = {"thread_id": threads[-1], "thread_ids": threads} if threads else {}
    return {**(config or {}), "metadata": named | (config or {}).get("metadata", {})}


@contextmanager
def recalling(query: str | None, name: str | None) -> Iterator[list[tuple[str, Sequence[str]]]]:
    """Trace the block as a retriever run. It adds each line that is shown, with its sources."""
    shown: list[tuple[str, Sequence[str]]] = []
    # No run can be under way in a program that has not loaded this, and loading it is slow.
    configs = sys.modules.get("langchain_core.runnables.config")
    if not (configs and (config := configs.var_child_runnable_config.get())):
        yield shown
        return
    manager = configs.get_callback_manager_for_config(config)
    run = manager.on_retriever_start(
        None, query or "", name=f"recall[{name}]" if name else "recall"
    )
    try:
        yield shown
    except BaseException as error:
        run.on_retriever_error(error)
        raise
    run.on_retriever_end(list(_documents(shown)))


def _documents(lines: Iterable[tuple[str, Sequence[str]]]) -> Iterator[Any]:
    """One for each line under a heading. Those before the first only frame the block."""
    from langchain_core.documents import Document

    section = None
    for text, sources in lines:
        if text.startswith("## "):
            section = text.removeprefix("## ")
        elif section:
            metadata = {"section": section, "sources": list(sources)}
            yield Document(text, id=next(iter(sources), None), metadata=metadata)


def _unstreamed(config: "RunnableConfig") -> "RunnableConfig":
    rest = {k: v for k, v in config.get("configurable", {}).items() if k != _OUTER_STREAM}
    return {**config, "configurable": rest}
