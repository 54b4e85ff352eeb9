"""Whether a text reports good news or bad, from its words and the way its figures moved."""

from collections.abc import Iterator, Sequence

from brain_graph.debate.words import Word, read_words

MEASURES = ("gain", "harm", "burden")
_DENIAL_REACH = 4
_AFTER_CONTRAST = 2


def tone(text: str) -> int:
    """1 for good news, -1 for bad, and 0 for neither or both. What follows "but" counts double."""
    total, emphasis = 0, 1
    for clause in clauses(read_words(text)):
        total += emphasis * sum(score for _, score in news_in(clause))
        if clause[-1].plays("contrast"):
            emphasis = _AFTER_CONTRAST
    return (total > 0) - (total < 0)


def clauses(words: Sequence[Word], *also_at: str) -> Iterator[list[Word]]:
    """Each ends with the word that closes it."""
    clause: list[Word] = []
    for word in words:
        clause.append(word)
        if word.plays("clause_end", "contrast", "cause", *also_at):
            yield clause
            clause = []
    if clause:
        yield clause


def news_in(clause: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """The place and the score of each piece of news in a clause."""
    moves = movements(clause)
    measures = [place for place, word in enumerate(clause) if word.plays(*MEASURES)]
    used: set[int] = set()
    for place in measures:
        worth = 1 if clause[place].plays("gain") else -1
        if near := [at for at in moves if at not in used and abs(at - place) <= 8]:
            at = min(near, key=lambda at: abs(at - place))
            used |= {at, place}
            denied = _is_denied(clause, at) or _is_denied(clause, place)
            yield place, worth * moves[at] * (-1 if denied else 1)
        elif worth > 0 and _is_denied(clause, place) and not any(w.plays("bad") for w in clause):
            used.add(place)
            yield place, -1
    for place, word in enumerate(clause):
        if place not in used and word.plays("good", "bad", "harm"):
            yield (
                place,
                (1 if word.plays("good") else -1) * (-1 if _is_denied(clause, place) else 1),
            )
        elif word.text == "work" and _is_denied(clause, place):
            yield place, -1


def movements(words: Sequence[Word]) -> dict[int, int]:
    """Where something is said to go up (1) or down (-1), in words or as "from 8 to 4"."""
    moves = {
        place: 1 if word.plays("up") else -1
        for place, word in enumerate(words)
        if word.plays("up", "down")
    }
    numbers = [place for place, word in enumerate(words) if word.plays("number")]
    if moves or len(numbers) != 2:
        return moves
    first, second = numbers
    before, between = words[max(first - 1, 0)].text, [w.text for w in words[first:second]]
    if (before == "from" and "to" in between) or any(text.endswith("에서") for text in between):
        old, new = (float(".".join(words[at].text.split(".")[:2])) for at in numbers)
        return {first: 1 if new > old else -1} if new != old else {}
    return {}


def _is_denied(clause: Sequence[Word], place: int) -> bool:
    if clause[place].is_korean:
        after = clause[place + 1 : place + 1 + _DENIAL_REACH]
        is_after_denial = place > 0 and clause[place - 1].plays("not")
        lacks = clause[place].plays(*MEASURES) and any(word.plays("not") for word in after)
        return is_after_denial or lacks or any(word.plays("not_before") for word in after)
    return any(word.plays("not") for word in clause[max(place - _DENIAL_REACH, 0) : place])
