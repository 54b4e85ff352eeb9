"""Keeps search going while something that it uses is down."""

import logging
import time

log = logging.getLogger(__name__)


class Outage:
    """Remembers that something is down, to say so once and to leave it alone for a while."""

    def __init__(self, what: str) -> None:
        self.reason: str | None = None
        self._what = what
        self._retry_at = 0.0

    @property
    def is_waiting(self) -> bool:
        return time.monotonic() < self._retry_at

    def begin(self, error: Exception, started: float) -> None:
        """A failure that was slow to come, such as a timeout, is slow to be tried again."""
        is_news = self.reason is None
        cause = str(error).partition("\n")[0] or type(error).__name__
        self.reason = f"{self._what} is unavailable, so search uses keywords for now: {cause}"
        self._retry_at = time.monotonic() + 30 * (time.monotonic() - started)
        if is_news:
            log.warning("%s", self.reason)

    def end(self) -> None:
        self.reason = None

    def retry_now(self) -> None:
        self._retry_at = 0.0
