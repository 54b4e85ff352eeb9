import json

import pytest

from brain_graph.language.packing import how_many_fit, in_groups, pieces, shares
from brain_graph.language.sentences import estimate_tokens


def test_texts_are_taken_until_one_does_not_fit():
    assert how_many_fit(["abcd", "abcd", "a" * 400, "a"], 10) == 2
    assert how_many_fit(["abcd"], 1) == 0


def test_groups_keep_the_order_and_a_thing_that_is_too_large_stands_alone():
    assert list(in_groups([4, 6, 1, 30, 2], 10, int)) == [[4, 6], [1], [30], [2]]
    assert list(in_groups([1, 2, 3], 10, int, lambda group, _: len(group) == 2)) == [[1, 2], [3]]
    assert list(in_groups([], 10, int)) == []


def test_what_a_small_need_leaves_goes_to_the_others():
    assert shares([500, 10, 300], 110) == [50, 10, 50]
    assert shares([5, 7], 100) == [5, 7]


@pytest.mark.parametrize("cost", [estimate_tokens, lambda text: estimate_tokens(json.dumps(text))])
@pytest.mark.parametrize("text", ["One two three. " * 50, "가" * 300, '"\n' * 200])
def test_pieces_fit_and_lose_nothing(text, cost):
    cut = list(pieces(text, 20, cost))
    assert "".join(cut) == text
    assert max(map(cost, cut)) <= 20
