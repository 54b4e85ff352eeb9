"""Lenient readers for values that people type: enum words in any case, lists in any shape."""

from typing import Annotated, Literal, TypeVar, get_args

from pydantic import BeforeValidator

from brain_graph.errors import InvalidInputError

_Choice = TypeVar("_Choice", bound=str)


def enum_word(value: object) -> object:
    """`In Progress` and `in-progress` both become `in_progress`."""
    if not isinstance(value, str):
        return value
    return value.strip().lower().replace(" ", "_").replace("-", "_")


IgnoreCase = BeforeValidator(enum_word)
ConfidenceLevel = Literal["high", "medium", "low"]
Confidence = Annotated[ConfidenceLevel, IgnoreCase]


def choose(value: _Choice | str, choices: object, name: str) -> _Choice:
    """`value` as one of the words of the `Literal` type `choices`."""
    words: tuple[_Choice, ...] = get_args(choices)
    for word in words:
        if word == enum_word(value):
            return word
    raise InvalidInputError(f"{name} must be one of {', '.join(words)}, not {value!r}")


def split_list(value: object) -> object:
    """`a, b` and `["a", "b"]` as a list; anything else is left for the caller to judge."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if text.startswith("[") and text.endswith("]") and not text.startswith("[["):
        text = text[1:-1]
    return [item for part in text.split(",") if (item := part.strip().strip("\"'"))]
