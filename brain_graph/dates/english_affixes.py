"""English words that narrow or move a date: "end of", "first Monday of", "two days before"."""

from re import Match

from brain_graph.dates import english_words as words
from brain_graph.dates import meanings
from brain_graph.dates.english import COUNT, EDGE, NTH, UNIT, WEEKDAY, length_of, ordinal
from brain_graph.dates.grammar import Affix, Context, Rule, any_of
from brain_graph.dates.spans import (
    SATURDAY,
    DateSpan,
    day_in,
    one_day,
    part_of,
    period_of,
    shift,
    week_in,
    weekday_from,
    weekday_in,
)


def _edge(match: Match[str], span: DateSpan, context: Context) -> DateSpan:
    return meanings.edge_of(span, words.EDGES[match.groupdict().get("edge") or "end"], context)


def _part(match: Match[str], span: DateSpan, context: Context) -> DateSpan:
    if match["part"] == "mid" and (span.is_month or span.is_week) and not context.in_prose:
        return meanings.edge_of(span, "mid", context)
    return part_of(span, words.PARTS[match["part"]])


def _nth_in(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    number, what = ordinal(match["number"]), match["what"] or "day"
    if span.days < 7:
        return None
    if what in words.WEEKDAYS:
        return weekday_in(span, words.WEEKDAYS[what], number)
    if what == "week":
        return week_in(span, number)
    if what == "weekend":
        return period_of(weekday_in(span, SATURDAY, number).first, "weekend")
    if what == "day":
        return day_in(span, number)
    outside = shift(span.last, 1, "day") if number < 0 else shift(span.first, -1, "day")
    return one_day(shift(outside, number, "workday"))


def _on_weekday(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    return meanings.on_weekday(span, words.WEEKDAYS[match["weekday"]], context)


def _weekday_after(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    """In running text, a weekday after a date is more often the next item of a list."""
    return None if context.in_prose and span.days == 1 else _on_weekday(match, span, context)


def _week_of(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    return period_of(span.first, words.PERIODS[match["unit"]]) if span.days == 1 else None


def _offset(match: Match[str], span: DateSpan, context: Context) -> DateSpan | None:
    step, day = (-1, span.first) if match["way"] == "before" else (1, span.last)
    if weekday := match.groupdict().get("weekday"):
        return one_day(weekday_from(day, words.WEEKDAYS[weekday], step))
    if not (length := length_of(match, context)):
        return None
    whole = length[1] if not match["count"] else "day"
    return period_of(shift(day, step * length[0], length[1]), whole)


PREFIXES: list[Rule[Affix]] = [
    Rule(rf"{EDGE}[ -]of[ -](?:the )?", _edge),
    Rule(r"end[ -]", _edge),
    Rule(rf"(?P<part>{any_of(words.PARTS)})(?: in)?[ -]", _part),
    Rule(
        rf"(?P<number>{NTH}|last|final) (?:(?P<what>(?:business |working )?day|week(?:end)?"
        rf"|{any_of(words.WEEKDAYS)}) )?(?:of|in) ",
        _nth_in,
    ),
    Rule(rf"{WEEKDAY}\.?,? (?:of |the )?", _on_weekday, settles=True),
    Rule(r"(?P<unit>week|weekend) (?:of|starting|beginning|ending) (?:the )?", _week_of),
    Rule(rf"(?:{COUNT} )?{UNIT} (?P<way>before|after|from) (?:the )?", _offset, settles=True),
    Rule(rf"{COUNT} (?P<unit>week|fortnight)s? (?P<way>on) (?=\w+day)", _offset, settles=True),
    Rule(rf"{WEEKDAY} (?P<way>before|after) (?:the )?", _offset, settles=True),
]
SUFFIXES: list[Rule[Affix]] = [
    Rule(rf",? (?:on )?{WEEKDAY}", _weekday_after, settles=True),
    Rule(rf" ?\({WEEKDAY}\.?\)", _on_weekday, settles=True),
]
