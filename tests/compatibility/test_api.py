import json

import pytest

from tests.compatibility.surface import SNAPSHOT, breaks, surface


def test_nothing_that_was_released_is_broken():
    assert breaks(json.loads(SNAPSHOT.read_text()), surface()) == []


@pytest.mark.parametrize(
    ("now", "is_break"),
    [
        ({"f": {"a": "at 0;required", "b": ""}}, False),
        ({"f": {"a": "at 0;"}}, False),
        ({"f": {"a": "at 1;required"}}, True),
        ({"f": {"a": "at 0;required", "b": "required"}}, True),
        ({"f": {}}, True),
        ({}, True),
    ],
)
def test_what_counts_as_a_break(now, is_break):
    assert bool(breaks({"f": {"a": "at 0;required"}}, now)) == is_break
