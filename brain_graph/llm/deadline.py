"""Runs a call on another thread, to work meanwhile or to give it a time limit."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")


def started(work: Callable[[], T]) -> Future[T]:
    """On a daemon thread of its own: a pool would keep Python from exiting behind a hung call."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # noqa: BLE001 - raised again in the caller's thread
            outcome.set_exception(error)

    try:
        threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    except RuntimeError:
        # Python 3.12.0 to 3.12.2 start no thread while they exit. The client's own timeout remains.
        run()
    return outcome


def within(seconds: float, work: Callable[[], T]) -> T:
    """Any service can hang, and few can be cancelled: a late call is left to its thread."""
    if not wait([outcome := started(work)], seconds).done:
        raise TimeoutError(f"no reply within {seconds:g} s")
    return outcome.result()
