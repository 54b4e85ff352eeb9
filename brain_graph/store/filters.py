"""Filters on an item's value, with the meaning that LangGraph's own stores give them."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from brain_graph.errors import InvalidInputError
from brain_graph.limits import check_limits

Test: TypeAlias = Callable[[Any], bool]

_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def value_test(wanted: Mapping[str, Any]) -> Test:
    """A test for values that have the fields of `wanted`. Other fields do not matter."""
    check_limits(wanted, "filter")
    return _fields_test(wanted)


def _fields_test(wanted: Mapping[str, Any]) -> Test:
    tests = [(name, _test(inner)) for name, inner in wanted.items()]
    return lambda value: (
        isinstance(value, dict) and all(test(value.get(name)) for name, test in tests)
    )


def _test(wanted: Any) -> Test:
    if isinstance(wanted, Mapping):
        if not any(str(name).startswith("$") for name in wanted):
            return _fields_test(wanted)
        conditions = [_operator_test(name, operand) for name, operand in wanted.items()]
        return lambda value: all(test(value) for test in conditions)
    if isinstance(wanted, list | tuple):
        tests = [_test(inner) for inner in wanted]
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(test(inner) for test, inner in zip(tests, value, strict=True))
        )
    return _operator_test("$eq", wanted)


def _operator_test(name: str, operand: Any) -> Test:
    if name in _EQUALITIES:
        return lambda value: bool(_EQUALITIES[name](value, operand))
    if name not in _ORDERINGS:
        known = ", ".join([*_EQUALITIES, *_ORDERINGS])
        raise InvalidInputError(f"Unsupported operator {name!r} in the filter; use {known}")
    compare = _ORDERINGS[name]
    if (bound := _number(operand)) is not None:
        return lambda value: (number := _number(value)) is not None and compare(number, bound)
    if isinstance(operand, str):
        return lambda value: isinstance(value, str) and compare(value, operand)
    raise InvalidInputError(f"{name} in the filter needs a number or a text, such as an ISO date")


def _number(value: Any) -> float | None:
    if isinstance(value, int | float):
        return value
    try:
        return float(value)
    except (TypeError, ValueError):
        return None
