"""Shortens ids for prompts and notes, and finds the whole id behind a short one."""

import re
from collections.abc import Iterable
from functools import lru_cache

from brain_graph.errors import AmbiguousError

_RANDOM_END = re.compile(r"(?<![0-9A-Za-z])(?=[A-Za-z]*\d)[0-9A-Za-z]{12,}(-\d{1,3})?$")
_SHORT = re.compile(r"[0-9A-Za-z]{8}(?:-\d{1,3})?")


@lru_cache(maxsize=4096)
def short_id(full: str) -> str:
    """The last eight characters of an id that ends in random ones. Any other id stays whole."""
    found = _RANDOM_END.search(full)
    return full[-8 - len(found[1] or "") :] if found else full


def may_be_short(key: str) -> bool:
    return bool(_SHORT.fullmatch(key))


def whole_id(key: str, ids: Iterable[str]) -> str | None:
    """Find the one of `ids` that is shown as `key`. An id that is `key` itself comes first."""
    found = sorted({full for full in ids if short_id(full) == key})
    if len(found) > 1 and key not in found:
        raise AmbiguousError(f"Several ids end in {key}", candidates=found)
    return key if key in found else next(iter(found), None)
