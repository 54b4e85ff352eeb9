"""Finds the JSON in whatever a model replied, and validates it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from brain_graph.errors import describe_invalid
from brain_graph.text.encodings import normalize

S = TypeVar("S", bound=BaseModel)

_OBJECT_START = re.compile(r'\{\s*["}]')
_MAX_OBJECTS = 20
# Not strict: models put real line breaks inside strings.
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    is_cut_off: bool = False


def parse_reply(reply: Reply, schema: type[S]) -> S:
    """The first object that fits `schema`, bare, fenced or amid prose. ValueError says why not."""
    text = reply.text.rpartition("</think>")[2].strip()
    problem = "it holds no valid JSON object" if text else "it is empty"
    for position, found in enumerate(islice(_objects(text), _MAX_OBJECTS)):
        try:
            return schema.model_validate_json(normalize(json.dumps(found, ensure_ascii=False)))
        except ValidationError as error:
            if position == 0:
                problem = f"it does not fit the schema: {describe_invalid(error)}"
    raise ValueError("it was cut off before its end" if reply.is_cut_off else problem)


def _objects(text: str) -> Iterator[object]:
    end = 0
    for start in _OBJECT_START.finditer(text):
        if start.start() < end:
            continue
        try:
            found, end = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            # What follows may lie inside the broken object, and a piece is not the answer.
            return
        yield found
