"""A Brain in a temporary vault, on a clock that an evaluation sets."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from brain_graph import Brain

NOW = datetime(2026, 3, 2, 10, tzinfo=UTC)
_QUIET: dict[str, Any] = {"consolidation": {"automatic": False}, "proactive": {"enabled": False}}


@dataclass(frozen=True)
class Stage:
    brain: Brain
    vault: Path


@contextmanager
def stage(now: datetime = NOW, **options: Any) -> Iterator[Stage]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Brain(folder, clock=lambda: now, timezone="UTC", **_QUIET, **options) as brain,
    ):
        yield Stage(brain, Path(folder))
