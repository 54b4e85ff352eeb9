"""Writes a tool's result as JSON that stays within the token limit."""

import dataclasses
import json
from collections.abc import Iterator
from datetime import date
from typing import Any, TypeAlias

from pydantic import BaseModel

from brain_graph.language.encodings import normalize
from brain_graph.language.sentences import clip, estimate_tokens
from brain_graph.limits import MAX_RESULT_TOKENS

Result: TypeAlias = dict[str, Any]

_TEXT_ALLOWANCES = (400, 150, 60)
_TEXT_CUT = "Long texts were cut at '…'; {prefix}_get with type 'id' gives any of them whole."
_LIST_CUT = " Lists were shortened: narrow the request, or raise `offset` if the tool has it."


def plain(value: Any) -> Any:
    """Convert a value to what JSON can hold."""
    return json.loads(_dump(value))


def to_json(result: Result, prefix: str = "brain") -> str:
    """Write a result within the token limit: cut texts, then lists, and say so in `truncated`."""
    if estimate_tokens(text := _dump(result)) <= MAX_RESULT_TOKENS:
        return text
    shortened = {**json.loads(text), "truncated": _TEXT_CUT.format(prefix=prefix)}
    for allowance in _TEXT_ALLOWANCES:
        shortened = _with_texts_cut(shortened, allowance)
        if estimate_tokens(text := _dump(shortened)) <= MAX_RESULT_TOKENS:
            return text
    shortened["truncated"] += _LIST_CUT
    while (cost := estimate_tokens(text := _dump(shortened))) > MAX_RESULT_TOKENS:
        longest = max(_lists_in(shortened), key=lambda items: len(_dump(items)), default=None)
        if longest is None:
            break
        del longest[max(1, min(len(longest) - 1, len(longest) * MAX_RESULT_TOKENS // cost)) :]
    return text


def _dump(value: Any) -> str:
    return normalize(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_encode))


def _encode(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_none=True)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"{type(value).__name__} cannot go into a tool's result")


def _with_texts_cut(value: Any, tokens: int) -> Any:
    if isinstance(value, dict):
        # A cut diagram would not draw.
        return {k: v if k == "mermaid" else _with_texts_cut(v, tokens) for k, v in value.items()}
    if isinstance(value, list):
        return [_with_texts_cut(item, tokens) for item in value]
    return clip(value, tokens) if isinstance(value, str) else value


def _lists_in(value: Any) -> Iterator[list[Any]]:
    """The lists that can still lose an item."""
    if isinstance(value, list) and len(value) > 1:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _lists_in(item)
