"""Debates and reviews that were started from the page, and what each role has said so far."""

import logging
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from brain_graph.errors import BrainError, RefusedError
from brain_graph.workflows.debate.debates import Listener
from brain_graph.workflows.debate.shapes import Update

log = logging.getLogger(__name__)

_AT_ONCE, _KEPT = 3, 20


@dataclass(frozen=True)
class Step:
    """A role that has finished. `side` is whom it spoke for, or what it found."""

    role: str
    side: str = ""
    points: list[str] = field(default_factory=list)
    # Sources, as a debate's evidence has them.
    found: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Run:
    kind: str
    title: str
    # What it is about, so that a second click does not start it twice.
    subject: object
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    steps: list[Step] = field(default_factory=list)
    memo_id: str = ""
    problem: str = ""

    @property
    def is_over(self) -> bool:
        return bool(self.memo_id or self.problem)


class Runs:
    """Keeps the latest runs while the page is served. Their memos are in the vault."""

    def __init__(self) -> None:
        self._runs: dict[str, Run] = {}
        self._lock = threading.Lock()

    def get(self, run_id: str) -> Run | None:
        return self._runs.get(run_id)

    def under_way(self) -> list[Run]:
        return [run for run in list(self._runs.values()) if not run.is_over]

    def start(self, run: Run, work: Callable[[Listener], str]) -> Run:
        """Run `work`, which returns its memo's id, without waiting for it."""
        with self._lock:
            busy = self.under_way()
            if same := next((other for other in busy if other.subject == run.subject), None):
                return same
            if len(busy) >= _AT_ONCE:
                raise RefusedError(f"{_AT_ONCE} are under way already; wait for one to finish")
            self._runs = {each.id: each for each in (*busy, *[*self._runs.values()][-_KEPT:], run)}
        threading.Thread(target=_work, args=(run, work), name="page run", daemon=True).start()
        return run

    def clear(self) -> None:
        """Drop what the roles said, which may quote something that is now forgotten."""
        with self._lock:
            self._runs = {run.id: run for run in self.under_way()}
            for run in self._runs.values():
                run.steps.clear()


def _work(run: Run, work: Callable[[Listener], str]) -> None:
    try:
        run.memo_id = work(lambda node, update: run.steps.extend(_steps(node, update)))
    except BrainError as error:
        run.problem = str(error)
    except Exception as error:
        log.exception("The %s failed", run.kind)
        run.problem = type(error).__name__


def _steps(node: str, update: Update) -> list[Step]:
    """Turn a graph's update into steps. Quotes are left to the memo, once they are checked."""
    match node:
        case "research":
            return [Step("researcher", found=update["pack"]["evidence"])]
        case "gather_evidence" if "file" in update:
            return [Step("researcher", found=[*update["file"]["then"], *update["file"]["since"]])]
        case "rebut" if update["usages"][0]["mode"] != "model":
            return []
        case "advocate" | "devils_advocate" | "rebut":
            role = {"devils_advocate": "devil’s advocate", "rebut": "rebuttal"}.get(node, node)
            cases = update["spoken"].values()
            return [Step(role, case["side"], _points(case["arguments"])) for case in cases]
        case "blind_spots":
            found = (each for points in update["analysis"].values() for each in points)
            return [Step("analyst", points=_points(found))]
        case "judge":
            [(order, ruling)] = update["hearings"].items()
            role = "judge" if order == "forwards" else "judge, with the sides swapped"
            return [Step(role, ruling["verdict"], [ruling["recommendation"]])]
        case "judge_process":
            process = update["process"]
            return [Step("judge of the decision", process["quality"], process["lessons"])]
        case "judge_results":
            results = update["results"]
            return [Step("judge of the results", results["result"], _points(results["actual"]))]
    return []


def _points(arguments: Any) -> list[str]:
    return list(dict.fromkeys(argument["point"] for argument in arguments))
