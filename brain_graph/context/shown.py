"""What was added to each thread's prompts, kept so that any process can send the same again."""

import logging
import threading
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from functools import lru_cache

from brain_graph.context.sections import Line, Section, cost_of, keeping
from brain_graph.errors import VaultError
from brain_graph.language.blocks import data_block
from brain_graph.language.dates.clock import Timestamp
from brain_graph.language.encodings import normalize
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.sentences import estimate_tokens
from brain_graph.vault import layout
from brain_graph.vault.akashic.messages import HEARTBEAT_TAG
from brain_graph.vault.names import digest, keyed_name
from brain_graph.vault.projection import Lookup
from brain_graph.vault.record_log import LogLine, RecordLog
from brain_graph.vault.vault import Vault

log = logging.getLogger(__name__)

# The tags around a block, and the gap before it.
FRAME_TOKENS = estimate_tokens("\n\n" + data_block(HEARTBEAT_TAG, ""))
_HELD_ROWS = 10_000


@dataclass(frozen=True)
class Addition:
    """What one turn adds: `opening` to the system prompt, and `lines` to its own message."""

    opening: Sequence[Line] = ()
    lines: Sequence[Line] = ()
    # The standing lines that were on offer, shown or not. Only others are news to a later turn.
    keys: Set[str] = frozenset()
    # Whether it takes the place of all that earlier turns have added.
    opens: bool = False

    @property
    def tokens(self) -> int:
        return tokens_of(self.opening, self.lines)


@dataclass(frozen=True)
class History:
    """What the earlier turns of a prompt have added, since it was last opened."""

    lines: Sequence[Line] = ()
    keys: Set[str] = field(default_factory=frozenset)
    is_new: bool = True
    tokens: int = 0
    # The place of the first message that the model will get. `lines` and `keys` are from there on.
    start: int = 0


def tokens_of(*blocks: Sequence[Line]) -> int:
    """What these blocks take in a prompt, with their frames."""
    return sum(cost_of(lines) + FRAME_TOKENS for lines in blocks if lines)


def keys_of(sections: Iterable[Section]) -> set[str]:
    return {_key(line) for section in sections for line in section.lines}


def only_new(sections: Iterable[Section], history: History) -> list[Section]:
    return keeping(sections, lambda line: _key(line) not in history.keys)


class Shown(LogLine):
    """One turn's addition, or for a reply's signed thinking the prompt that it was written to."""

    # A digest of the conversation up to the message; for thinking, with all that was added.
    anchor: str
    at: Timestamp
    message_id: str | None = None
    opening: tuple[Line, ...] = ()
    lines: tuple[Line, ...] = ()
    keys: tuple[str, ...] = ()
    # The tag around its blocks, and the `question_key` of its turn, for reading them back.
    tag: str | None = None
    question: str | None = None
    # Set when the rows of the turns before this one are no longer sent.
    opens: bool | None = None
    # The key of the `Screen` that its lines went through.
    screen: str | None = None
    # In a row of its own: how many of the user's latest messages a later middleware let through.
    window: int | None = None
    # Set when something that it rests on has expired, so that the thread opens afresh.
    is_outdated: bool | None = None
    # In a row of its own: a call of one of our tools, and the size of its result. `opening` is then
    # what was looked for, and `lines` are the ids of the hits.
    tool: str | None = None
    tokens: int | None = None


def question_key(text: str) -> str:
    """Make a key for a user's message, the same as it was sent and as it is stored."""
    return digest(mask_secrets(normalize(text)).strip())[:10]


class _Held:
    """Rows that could not be written, by thread and id. Only this process has them."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, str], Shown] = {}
        self._lock = threading.Lock()

    def of(self, thread_id: str) -> list[Shown]:
        with self._lock:
            return [row for (thread, _), row in self._rows.items() if thread == thread_id]

    def put(self, thread_id: str, row: Shown) -> None:
        with self._lock:
            self._rows[thread_id, row.id] = row
            if len(self._rows) > _HELD_ROWS:
                del self._rows[next(iter(self._rows))]

    def drop(self, thread_id: str, row_id: str) -> None:
        with self._lock:
            self._rows.pop((thread_id, row_id), None)

    def clear(self) -> None:
        with self._lock:
            self._rows.clear()


class ShownLog:
    """One thread's rows. Those that cannot be written are kept for this process alone."""

    def __init__(self, vault: Vault, thread_id: str, held: _Held) -> None:
        self._vault = vault
        self._thread_id = thread_id
        self._log = RecordLog(vault, f"{layout.SHOWN}/{keyed_name(thread_id)}.jsonl", Shown)
        self._by_anchor = Lookup(self._log, lambda row: [row.anchor])
        self._held = held

    def at(self, anchors: Iterable[str]) -> dict[str, list[Shown]]:
        """The rows of each anchor, oldest first."""
        found = {anchor: list[Shown]() for anchor in anchors}
        held = [row for row in self._held.of(self._thread_id) if row.anchor in found]
        for row in [*self._by_anchor.find(*found), *held]:
            found[row.anchor].append(row)
        return found

    def all(self) -> list[Shown]:
        return self._log.all()

    def put(self, row: Shown) -> None:
        if self._vault.is_writable:
            try:
                self._log.put(row)
            except (OSError, VaultError) as error:
                log.warning("What the model is shown is kept for this process only: %s", error)
            else:
                self._held.drop(self._thread_id, row.id)
                return
        self._held.put(self._thread_id, row)


class ShownLogs:
    """The `ShownLog` of each thread, as `of(thread_id)`."""

    def __init__(self, vault: Vault) -> None:
        self.held = held = _Held()
        self.of = lru_cache(maxsize=256)(lambda thread_id: ShownLog(vault, thread_id, held))


def _key(line: Line) -> str:
    return digest(line.text)[:10]
