"""A coding agent with a shell whose results are scripted."""

from itertools import takewhile

from langchain.agents import create_agent
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from tests.support.models import scripted, use

WORKS = "PYTHONPATH=src uv run pytest"
NO_MODULE = "E   ModuleNotFoundError: No module named 'shop'\n1 error in 0.04s\nexit code 2"


def run(command):
    return use("shell", command=command)


def work(brain, thread_id, turns, *replies, results=None, tools=(), name=None, **options):
    """Returns the text of each request. A command that is not in `results` works."""

    @tool
    def shell(command: str):
        """Run a command."""
        return (results or {"pytest": NO_MODULE}).get(command, "12 passed\nexit code 0")

    agent = create_agent(
        model := scripted(*replies),
        [shell, *tools],
        middleware=[brain.middleware(**options)],
        checkpointer=InMemorySaver(),
        name=name,
    )
    for text in [turns] if isinstance(turns, str) else turns:
        agent.invoke({"messages": text}, {"configurable": {"thread_id": thread_id}})
    return [call.text for call in model.calls]


def mend(brain, thread_id="mended", **options):
    return work(brain, thread_id, "run the tests", run("pytest"), run(WORKS), "Green.", **options)


def say(brain, thread_id, *texts):
    """The user and the assistant, in turns."""
    said = [("assistant" if place % 2 else "user", text) for place, text in enumerate(texts)]
    brain.add_messages(said, thread_id=thread_id)


def lessons(brain):
    return [record.value for record in brain.records("lesson").all()]


def guidance(prompt):
    """The lines under the heading of the user's lessons."""
    lines = prompt.partition("## Lessons")[2].splitlines()[1:]
    return "\n".join(takewhile(lambda line: line.startswith("- "), lines))
