"""A bounded set of open vaults, of which none is closed while a call is using it."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from weakref import WeakSet

from brain_graph.services import Services
from brain_graph.vault.cache.forks import reset_in_child
from brain_graph.vault.cache.lock import in_a_hurry
from brain_graph.vault.worker import Jobs

log = logging.getLogger(__name__)

# Of a vault that is large enough to keep embedded Chroma open, and has a store.
_DESCRIPTORS_PER_VAULT = 20
_RETRY_SECONDS = 30
# The turn that made room has its own vault to open, and so goes first.
_PAUSE_FOR_THE_TURN = 0.2


class _Lease:
    """Keeps a vault open for as long as this object lives."""


# LangGraph and asyncio run each node, hook and tool in a context of its own and drop it
# afterwards. So a lease kept here ends with the call, and no caller has to give a vault back.
_lease: ContextVar[_Lease] = ContextVar("brain_graph_lease")


class _Slot:
    def __init__(self) -> None:
        self.services: Services | None = None
        self.leases: WeakSet[_Lease] = WeakSet()
        self.opening = threading.Lock()

    def close(self) -> None:
        with self.opening:
            if self.services:
                self.services.close()


class OpenVaults:
    """Keeps up to `limit` vaults open, or what the descriptors allow, and closes the longest idle.

    That happens in the background. A vault that still has jobs lets go of its files at once, and
    is closed after the last job; until then a user who returns simply has it back.
    """

    def __init__(self, open_vault: Callable[[str], Services], limit: int) -> None:
        self._open_vault = open_vault
        self._limit = limit
        self._start_empty()
        reset_in_child(self, OpenVaults._start_empty)

    def _start_empty(self) -> None:
        self._slots: dict[str, _Slot] = {}
        self._evicted: dict[str, _Slot] = {}
        # The evicted vaults that still hold their files.
        self._unrested: set[str] = set()
        self._jobs = Jobs()
        self._lock = threading.Lock()

    def use(self, name: str) -> Services:
        """Return a vault, which stays open until the calling context ends or uses another."""
        with self._lock:
            slot = self._slot(name)
            _lease.set(lease := _Lease())
            slot.leases.add(lease)
            surplus = self._take_surplus()
        for evicted in surplus:
            # Should the worker fall behind, the process must still not run out of descriptors.
            is_behind = len(self._unrested) > self._room() // 2 + 2
            if is_behind or not self._put_away_soon(evicted, _PAUSE_FOR_THE_TURN):
                self._put_away(evicted)
        with slot.opening:
            while not (slot.services and slot.services.refresh()):
                stale, slot.services = slot.services, None
                if stale:
                    stale.rest()
                    self._jobs.submit(
                        f"deleted {id(stale)}", stale.close, lane="model", finish=True
                    )
                slot.services = self._open_vault(name)
                if cache := slot.services.core.vault.open_cache:
                    cache.on_delete = partial(self._drop_deleted, name, slot.services)
            return slot.services

    @contextmanager
    def closed(self, name: str) -> Iterator[None]:
        """Close one vault, and keep this process from opening it during the block."""
        with self._lock:
            slot = self._slot(name)
            slot.leases.add(lease := _Lease())
        self._jobs.wait(f"evicted {name}")
        with slot.opening:
            services, slot.services = slot.services, None
            if services:
                services.close()
            yield
        del lease

    def close(self) -> None:
        with self._lock:
            slots = [*self._slots.values(), *self._evicted.values()]
            jobs, self._jobs = self._jobs, Jobs()
            self._slots, self._evicted, self._unrested = {}, {}, set()
        jobs.close()
        for slot in slots:
            try:
                slot.close()
            except Exception:
                log.exception("A vault could not be closed")

    def _slot(self, name: str) -> _Slot:
        """Find or make a vault's slot, as the one used last. Needs the lock."""
        self._unrested.discard(name)
        slot = self._slots.pop(name, None) or self._evicted.pop(name, None) or _Slot()
        self._slots[name] = slot
        return slot

    def _drop_deleted(self, name: str, services: Services) -> None:
        """Let go of a vault that another machine has deleted."""
        services.rest()
        with self._lock:
            if (slot := self._slots.get(name)) and slot.services is services and not slot.leases:
                self._evicted[name] = self._slots.pop(name)
        self._put_away(name)

    def _room(self) -> int:
        return min(self._limit, _room_for_vaults())

    def _take_surplus(self) -> list[str]:
        if (excess := len(self._slots) - self._room()) <= 0:
            return []
        idle = [name for name, slot in self._slots.items() if not slot.leases][:excess]
        self._evicted |= {name: self._slots.pop(name) for name in idle}
        self._unrested.update(idle)
        return idle

    def _put_away_soon(self, name: str, delay: float = 0) -> bool:
        work = partial(self._put_away, name)
        return name in self._evicted and self._jobs.submit(f"evicted {name}", work, delay=delay)

    @in_a_hurry()
    def _put_away(self, name: str) -> None:
        """Close an evicted vault, or only its files while it has jobs. It waits for no model."""
        if not (slot := self._evicted.get(name)):
            return
        try:
            if services := slot.services:
                services.core.vault.jobs.after_each = partial(self._put_away_soon, name)
                services.core.vault.jobs.end_delays()
                services.rest()
            with self._lock:
                self._unrested.discard(name)
                is_busy = slot.services and slot.services.core.vault.jobs.is_busy()
                if is_busy or self._evicted.get(name) is not slot:
                    return
                del self._evicted[name]
            slot.close()
        except Exception:
            # The call that made room is another user's, and must not fail for this.
            log.exception("A vault could not be closed, which is tried again")
            self._put_away_soon(name, _RETRY_SECONDS)


def _room_for_vaults() -> int:
    """Count the vaults that half of the process's descriptors allow; the app needs the rest."""
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit == resource.RLIM_INFINITY:
        return sys.maxsize
    return max(1, limit // 2 // _DESCRIPTORS_PER_VAULT)
