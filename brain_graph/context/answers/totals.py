"""Answers "how many?" and "how much?" with sums that we worked out, and the rows behind them."""

import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from itertools import groupby
from operator import attrgetter

from brain_graph.context.answers.tally import Row, Tallies, Tally, is_refund, totals_of
from brain_graph.context.sections import Line, Section, Turn
from brain_graph.language.amounts import amounts_in, written
from brain_graph.language.categories import categories_in
from brain_graph.language.korean import PAST_SYLLABLES
from brain_graph.language.patterns import pattern
from brain_graph.language.topics import content_words, keys_of

_ASKS = pattern(
    r"\b(?:how (?:many|much|often|far)|totals?|add up|sum of)\b"
    r"(?![^.?!,]*\b(?:should|can|could|would)\b)"
    r"|\bwhat (?:did|have|do) (?:i|we) (?:spen[dt]|pa(?:y|id))|\b(?:my"
    r"|our) (?:\w+ ){0,2}(?:spend(?:ing)?|expenses)\b|\b(?:am i|did i|have i|are we) .*\b(?:budget"
    r"|goal)\b|\b(?:which|what) (?:day|week|month)\b.*\b(?:most|least|highest|lowest)\b"
)
_OF_SELF = pattern(r"\b(?:i|my|we|our|spen[dt]|spending|cost (?:me|us))\b|^totals? (?:for|on)\b")
_ASKS_IN_KOREAN = pattern(
    rf"(?:얼마|몇 ?[가-힣a-z]).*[{PAST_SYLLABLES}쓴]|(?:총|합쳐서|전부|모두) (?:얼마|몇)|합계"
    r"|총액|(?:지출|[식통]비).*(?:얼마|알려)|(?:어느|무슨) (?:날|주|달).*(?:제일|가장)"
)
# These want one figure, or the time between two days.
_NO_SUM = pattern(
    r"how many (?:days|weeks|months|years)\b.*\b(?:ago|between|passed|until|before|after)"
    r"|how (?:much|far) (?:is|are|does|was)\b(?!.*\b(?:total|spen[dt]|spending|altogether)\b)"
)
_BY_PERIOD = pattern(
    r"\b(?:which|what|each|per|by|how many) (day|week|month)s?\b|(?:어느|무슨) (날|주|달)"
    r"|([일주월])별"
)
_PERIODS = {"날": "day", "일": "day", "주": "week", "달": "month", "월": "month"}
_MOST_PERIODS = 31
_MORE = "…and {} more. brain_tally lists them all."
# With more rows than this, quotes are cut to the words around their amount.
_FEW, _AROUND = 8, 5
_DAY = attrgetter("date")
_NEAR, _MOST_NEAR = 5, 40


def totals(tallies: Tallies, question: str, turn: Turn) -> list[Section]:
    in_korean = _ASKS_IN_KOREAN.search(question)
    if not (in_korean or _ASKS.search(question)) or _NO_SUM.search(question):
        return []
    found = tallies(question, redact=turn.screen.redacted)
    rows, sums = [*found.rows, *found.quotes], _sums(found)
    # One that does not say whose it is may be about the world, unless amounts of the user's fit it.
    if not (in_korean or _OF_SELF.search(question) or totals_of(rows)):
        return []
    if not rows and (words := _words_that_match(question, found.others)):
        partly = tallies(words, found.since, found.until, redact=turn.screen.redacted)
        sums = _sums(partly, f"Nothing has all the words. For “{turn.screen.redacted(words)}”: ")
    if by := _BY_PERIOD.search(question):
        period = by[by.lastindex or 0].lower()
        sums += _by_period(rows, _PERIODS.get(period, period))
    first, last = found.since, found.until
    if first and last and first.weekday() == 0 and (last - first).days == 6:
        # For many people a week begins on Sunday.
        sunday = first - timedelta(days=1)
        wider = tallies(question, sunday, last - timedelta(days=1), redact=turn.screen.redacted)
        if more := [row for row in (*wider.rows, *wider.quotes) if row.date <= sunday]:
            told = {(row.id, row.text) for row in more}
            rows = [row for row in rows if (row.id, row.text) not in told] + more
            sums += _sums(wider, f"If the week runs from Sunday {sunday} to Saturday: ")
    is_short = len(rows) > _FEW
    # The sum stands for the rest, so an amount that is not in it is the last to be cut.
    rows = sorted(rows, key=lambda row: (bool(row.unit and row.amount is None), row.date))[::-1]
    lines = [_line(row, is_short) for row in rows]
    lines += (_line(row, is_short, "only planned") for row in found.planned)
    # What no category is known for is the likeliest to have been missed, and a refund to matter.
    unknown = [*filter(_is_unsorted, found.others), *filter(is_refund, found.others)]
    near = [_line(row, True) for row in dict.fromkeys([*unknown[::-1], *found.others[::-1]])]
    most = min(max(len(unknown), _NEAR), _MOST_NEAR)
    period = f", {first or 'up'} to {last or 'today'}" if first or last else ""
    return [
        Section(f"Totals{period}", sums, weight=20, cuts=False, more=_MORE),
        Section("Matching", lines, weight=10, cuts=False, more=_MORE),
        Section("Not counted, but may belong", near, cuts=False, more=_MORE, most=most),
    ]


def _words_that_match(question: str, rows: Sequence[Row]) -> str:
    """Such as "taxi" of "my taxi rides"."""
    held = {key for row in rows for key in keys_of(f"{row.text} {row.category or ''}")}
    return " ".join(word.surface for word in content_words(question) if word.key in held)


def _sums(found: Tally, lead: str = "") -> list[Line]:
    """One line, which rests on every row, so that forgetting any of them takes it out."""
    quoted = [row for row in found.quotes if row.amount is not None]
    parts = []
    if found.rows:
        parts.append(f"{found.count} on record{_in_all(found.rows)}.")
    if quoted:
        parts.append(f"{len(quoted)} quoted from messages{_in_all(quoted)}.")
    if found.rows and quoted:
        parts.append(f"Together {len(quoted) + found.count}{_in_all([*found.rows, *quoted])}.")
    if unread := len(found.quotes) - len(quoted):
        alone = "Nothing was added up: count from the quotes."
        parts.append(f"{unread} more with no amount added." if parts else alone)
    if not parts:
        return []
    if (doubtful := sum(map(_is_unsorted, found.others))) and not lead:
        parts.append(f"{doubtful} other amounts were not counted, and may belong.")
    refunds = [row for row in found.others if is_refund(row) and (row.amount or 0) >= 0]
    if refunds and not lead:
        parts.append(f"{len(refunds)} refunds were not taken off, and may belong.")
    if found.quotes and not lead:
        parts.append("Check that each quote belongs, and is no repeat.")
    if not (found.is_whole or lead):
        parts.append("May not be all: unread messages may hold more.")
    sources = dict.fromkeys(row.id for row in (*found.rows, *found.quotes))
    return [Line(lead + " ".join(parts), tuple(sources))]


def _by_period(rows: Sequence[Row], period: str) -> list[Line]:
    """The sums for each day, week or month, the latest first."""
    added = sorted((r for r in rows if r.amount is not None or not r.is_quote), key=_DAY)[::-1]
    starts: dict[str, Callable[[Row], object]] = {
        "day": _DAY,
        "week from Monday": lambda row: row.date - timedelta(row.date.weekday()),
        "week from Sunday": lambda row: row.date - timedelta(row.date.isoweekday() % 7),
        "month": lambda row: f"{row.date:%Y-%m}",
    }
    lines = []
    for name, start in starts.items():
        if added and name.startswith(period):
            groups = [(key, list(group)) for key, group in groupby(added, start)]
            sums = (f"{key}: {len(own)}{_in_all(own)}" for key, own in groups[:_MOST_PERIODS])
            cut = "; earlier ones are left out" * (len(groups) > _MOST_PERIODS)
            sources = tuple(dict.fromkeys(row.id for row in added))
            lines.append(Line(f"By {name}: {'; '.join(sums)}{cut}.", sources))
    return lines


def _is_unsorted(row: Row) -> bool:
    return not (row.category or categories_in(row.text))


def _in_all(rows: Sequence[Row]) -> str:
    sums = " and ".join(written(value, unit) for unit, value in totals_of(rows).items())
    return sums and f", total {sums}"


def _line(row: Row, is_short: bool, mark: str = "") -> Line:
    if not row.is_quote:
        amount = "" if row.amount is None else f", {written(row.amount, row.unit)}"
        head = f"[{row.id}] {row.date}" + f" ({mark})" * bool(mark)
        return Line(f"{head}: {row.text}{amount}", (row.id,))
    mark = " (not added)" * bool(row.unit and row.amount is None)
    text = _around_amount(row.text) if is_short and not mark else row.text
    head = f"[{row.id}] {row.date} {row.speaker or 'user'}{mark}"
    return Line(f"{head}: {text}", (row.id,), row.thread_id)


def _around_amount(text: str) -> str:
    if not (found := amounts_in(text)):
        return text
    start, end = found[0].start, found[-1].end
    before = re.search(rf"(?:\S+ ){{0,{_AROUND}}}\S*$", text[:start])
    after = re.match(rf"\S*(?: \S+){{0,{_AROUND}}}", text[end:])
    start, end = before.start() if before else 0, end + (after.end() if after else 0)
    return "…" * bool(start) + text[start:end] + "…" * (end < len(text))
