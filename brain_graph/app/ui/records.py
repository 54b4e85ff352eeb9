"""Lists any kind of record from its declaration, with totals; and what was noticed lately."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

from brain_graph.app.ui.charts import Chart, chart_of, largest_first, written
from brain_graph.app.ui.forms import fields_of, values_of
from brain_graph.app.ui.screens import holds
from brain_graph.app.ui.things import Thing, find, thing_of, things_of_kind
from brain_graph.app.ui.views import View, Visit, paged
from brain_graph.errors import NotFoundError
from brain_graph.kinds.declared import Declared, in_words
from brain_graph.kinds.kind import Kind, Records
from brain_graph.kinds.registry import Kinds
from brain_graph.language import amounts
from brain_graph.language.categories import categories_in
from brain_graph.language.dates.parse import parse_range

_NOTICES, _CHARTS = 10, 4
# The kinds that have a screen of their own, besides their list under Records.
OWN_SCREENS = {"fact": "/profile", "decision": "/decisions", "person": "/people"}
# The change that dismisses a noticed record, where its kind has a field for that.
DISMISSED = {"commitment": {"status": "cancelled"}, "lesson": {"retired": True}}
# Other records link to these, so a wrong one is corrected or forgotten.
NOT_DISMISSED = ("decision", "person", "meeting")


@dataclass(frozen=True)
class Row:
    """A record under its key or first field, with the other fields that say something."""

    thing: Thing
    title: str
    amount: str
    details: dict[str, Any]


@dataclass(frozen=True)
class Total:
    """What was spent, done or earned in one unit."""

    is_income: bool
    count: int
    chart: Chart
    categories: list[tuple[str, str]]


def records(visit: Visit) -> View:
    services, asked = visit.services, visit.asked
    kinds = _in_order(services.kinds)
    kind = services.kinds[asked.get("kind", kinds[0])].kind
    lines, is_past = things_of_kind(services, kind.name), asked.get("show") == "past"
    current = {line.id for line in lines if is_current(line, kind.name, visit.today)}
    has_past = len(current) < len(lines)
    lines = _filtered(visit, kind, [line for line in lines if (line.id in current) != is_past])
    page = paged(lines, asked)
    is_summed = "amount" in fields_of(kind) and not is_past
    context = {
        "kinds": kinds,
        "kind": kind,
        "fields": fields_of(kind),
        "records": page,
        "rows": [_row_of(visit, line, kind) for line in page.rows],
        "is_past": is_past,
        "has_past": has_past,
        "is_own": services.kinds.is_developers(kind.name),
        "periods": [
            ("All time", ""),
            ("30 days", str(visit.today - timedelta(29))),
            ("7 days", str(visit.today - timedelta(6))),
        ],
        "totals": paged(_totals(visit, kind, lines) if is_summed else [], asked, "units", _CHARTS),
    }
    return View("records", context)


def noticed(visit: Visit) -> View:
    services, is_confirmed = visit.services, visit.asked.get("show") == "confirmed"
    services.extractor.listen()
    page = paged(services.noticed.lately(confirmed=is_confirmed), visit.asked, size=_NOTICES)
    kinds = {each.kind.name: each.kind for each in services.kinds}
    context = {
        "notices": page,
        "rows": [_row_of(visit, each.record, kinds[each.kind]) for each in page.rows],
        "fields": {each.kind: fields_of(kinds[each.kind]) for each in page.rows},
        "is_confirmed": is_confirmed,
        "not_dismissed": NOT_DISMISSED,
    }
    return View("noticed", context)


def correction(visit: Visit) -> View:
    thing, kind = correctable(visit)
    context = {
        "thing": thing,
        "fields": fields_of(kind),
        "values": values_of(thing.line, kind),
        # A built-in kind's descriptions are written for a model.
        "is_own": visit.services.kinds.is_developers(kind.name),
    }
    return View("correct", context)


def correctable(visit: Visit) -> tuple[Thing, Kind[Any]]:
    """The record that a request names, with its declaration."""
    thing = find(visit.services, visit.id)
    if not (thing and (kind := kind_of(visit, thing)) and kind.name != "task"):
        raise NotFoundError(visit.say("There is no such record. It may have been forgotten."))
    return thing, kind


def kind_of(visit: Visit, thing: Thing) -> Kind[Any] | None:
    found = (each.kind for each in visit.services.kinds if each.kind.name == thing.kind)
    is_declared = isinstance(thing.line, Declared)
    return next((k for k in found if is_declared or isinstance(thing.line, k.schema)), None)


def _in_order(kinds: Kinds) -> list[str]:
    """Name the developer's kinds first, and last those that have a screen of their own."""
    declared = kinds.declared()

    def place(records: Records[Any]) -> tuple[bool, ...]:
        name = records.kind.name
        return not kinds.is_developers(name), records not in declared, name in OWN_SCREENS

    return [records.kind.name for records in sorted(kinds, key=place)]


def _row_of(visit: Visit, line: Any, kind: Kind[Any]) -> Row:
    is_own = visit.services.kinds.is_developers(kind.name)
    thing, values, fields = thing_of(line, kind.name), values_of(line, kind), fields_of(kind)
    title = in_words(values.pop(kind.key or next(iter(values))))
    amount = ""
    if isinstance(values.get("amount"), int | float):
        unit = values.pop("unit", None) or values.pop("currency", None) or ""
        amount = written(amounts.exact(values.pop("amount")), _unit_of(str(unit)))
    details = {
        name: value
        for name, value in values.items()
        if value not in (None, "", [], {})
        and not (value == fields[name].default and (value is False or not is_own))
        and not (isinstance(value, str) and value.rstrip(".") == title)
    }
    return Row(thing, title or thing.name, amount, details)


def may_end(thing: Thing, today: date) -> bool:
    """Whether "No longer true" or "Restore" applies to it."""
    if not isinstance(line := thing.line, Declared):
        return thing.kind == "fact"
    if thing.kind in DISMISSED or line.superseded_by:
        return False
    return bool(line.withdrawn) or is_current(line, thing.kind, today)


def is_current(line: Any, kind: str, today: date) -> bool:
    if kind == "lesson" and line.value.get("retired"):
        return False
    fields = vars(line)
    ends = ("superseded_by", "merged_into", "withdrawn", "has_lapsed")
    return not any(map(fields.get, ends)) and today <= (fields.get("until") or today)


def _filtered(visit: Visit, kind: Kind[Any], lines: list[Any]) -> list[Any]:
    clock, words = visit.services.core.clock, visit.asked.get("q", "")
    if since := parse_range(visit.asked.get("since"), None, clock)[0]:
        lines = [line for line in lines if _day_of(visit, kind, line) >= clock.day_of(since)]
    if not words:
        return lines
    # A tally also knows that a latte is food.
    counted = visit.services.tally(words).rows if kind.name == "happening" else []
    ids = {row.id for row in counted}
    return [r for r in lines if r.id in ids or holds(in_words(values_of(r, kind)), words)]


def _day_of(visit: Visit, kind: Kind[Any], line: Any) -> date:
    """Return a record's first date field, or else the day on which it was told."""
    dated = (name for name, field in fields_of(kind).items() if field.shape == "date")
    own = line.value.get(next(dated, "")) if isinstance(line, Declared) else None
    try:
        return date.fromisoformat(str(own))
    except ValueError:
        # It has none, or is from before the field was a date.
        return visit.services.core.clock.day_of(line.at)


def _totals(visit: Visit, kind: Kind[Any], lines: Sequence[Declared]) -> list[Total]:
    """Add up a kind's `amount` by its `unit` or `currency`, without what was only planned."""
    groups: dict[tuple[str, bool], list[tuple[date, str, Decimal]]] = defaultdict(list)
    for line in lines:
        value = line.value
        if isinstance(value.get("amount"), int | float) and not value.get("planned"):
            unit = _unit_of(str(value.get("unit") or value.get("currency") or ""))
            category = str(value.get("category") or "")
            is_income = _is_income(category or str(value.get("text", "")))
            row = (
                _day_of(visit, kind, line),
                category.partition(",")[0],
                amounts.exact(value["amount"]),
            )
            groups[unit, is_income and amounts.is_money(unit)].append(row)
    return [
        Total(
            is_income,
            len(rows),
            chart_of([(day, amount) for day, _, amount in rows], unit, visit.say),
            largest_first(((name, amount) for _, name, amount in rows), unit),
        )
        for (unit, is_income), rows in sorted(groups.items(), key=lambda each: -len(each[1]))
    ]


_unit_of = lru_cache(maxsize=256)(amounts.unit_of)


@lru_cache(maxsize=4096)
def _is_income(words: str) -> bool:
    return "income" in categories_in(words)
