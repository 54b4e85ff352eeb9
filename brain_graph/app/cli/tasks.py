"""`brain tasks`: list tasks, show one, or take one up."""

from typing import Annotated

import typer

from brain_graph.adapters.tools.spec import Call
from brain_graph.adapters.tools.tasks import task_fields
from brain_graph.app.cli.shell import Shell, in_vault
from brain_graph.errors import NotFoundError
from brain_graph.kinds.tasks.notes import short
from brain_graph.kinds.tasks.task import Task
from brain_graph.kinds.tasks.tasks import require_unfinished
from brain_graph.services import Services

commands = typer.Typer()
tasks = typer.Typer()
commands.add_typer(tasks, name="tasks")

TaskArgument = Annotated[str | None, typer.Argument(help="The task; else the only active one.")]
AllOption = Annotated[bool, typer.Option("--all", "-a", help="Finished tasks too.")]

_WHOLE = 10_000_000


@tasks.callback(invoke_without_command=True)
@in_vault
def main(shell: Shell, every: AllOption = False) -> None:
    """List the agents' tasks, or show or resume one."""
    _list(shell, every)


@tasks.command("list")
@in_vault
def list_tasks(shell: Shell, every: AllOption = False) -> None:
    """List unfinished tasks, the latest first."""
    _list(shell, every)


def _list(shell: Shell, every: bool) -> None:
    found = shell.services.tasks.all() if every else shell.services.tasks.unfinished()
    results = [
        {
            "task_id": task.task_id,
            "status": task.status,
            "agent": task.agent,
            "waiting_for": task.waiting_for,
            "steps": len(task.steps),
            "steps_done": len(task.steps_done),
            "current_step": None if task.is_finished else task.current_step,
            "last_activity": task.last_activity,
        }
        for task in found
    ]
    rows = [_row(shell.services, task) for task in found]
    columns = ("Task", "Status", "Agent", "Done", "Current step", "Date")
    nothing = "No tasks." if every else "No unfinished tasks. --all lists finished ones too."
    shell.show_table({"results": results}, columns, rows, nothing)


@tasks.command("show")
@in_vault
def show_task(shell: Shell, task_id: TaskArgument = None) -> None:
    """Show a task's plan, decisions, findings, handoff and sessions."""
    services = shell.services
    task = _named(services, task_id)
    readable = services.briefings.overview(task, _WHOLE).replace("&lt;", "<")
    whole = {"working": task.working, "dialogues": task.dialogues}
    result = {**task_fields(Call(services), task), **whole}
    result.pop("omitted", None)
    shell.show(result, readable)


@tasks.command()
@in_vault
def resume(
    shell: Shell,
    task_id: TaskArgument = None,
    agent: Annotated[
        str | None, typer.Option(help="Who goes on; else the handoff's agent, else the last one.")
    ] = None,
    thread: Annotated[str | None, typer.Option(help="Make it this thread's task.")] = None,
) -> None:
    """Take up an unfinished task, and print the briefing to give its agent."""
    services = shell.services
    found = require_unfinished(_named(services, task_id))
    name = agent or found.waiting_for or found.agent or "agent"
    task = services.tasks.begin(found.task_id, name, thread_id=thread).task
    text = services.briefings.block(task)
    shell.show({**task_fields(Call(services), task), "briefing": text}, text)


def _named(services: Services, task_id: str | None) -> Task:
    if task := services.tasks.load(task_id):
        return task
    raise NotFoundError("No task is unfinished; `brain tasks --all` lists the finished ones")


def _row(services: Services, task: Task) -> tuple[object, ...]:
    step = None if task.is_finished else task.current_step
    return (
        short(task.task_id),
        task.status,
        f"{task.agent} → {task.waiting_for}" if task.waiting_for else task.agent,
        f"{len(task.steps_done)}/{len(task.steps)}",
        f"{step.id}. {short(step.description, 20)}" if step else "",
        services.core.clock.day_of(task.last_activity),
    )
