"""The English words for days, months, units and counts."""

from brain_graph.dates.meanings import AUTUMN, SPRING, SUMMER, WEEKDAY_NAMES, WINTER
from brain_graph.dates.spans import Part, Unit

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_NUMBER_NAMES = """
one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen twenty
"""
_ORDINAL_NAMES = """
first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth
"""


def _numbered(names: str) -> dict[str, int]:
    return {name: number for number, name in enumerate(names.split(), start=1)}


MONTHS = _numbered(_MONTH_NAMES)
MONTHS |= {name[:3]: number for name, number in MONTHS.items()} | {"sept": 9}
WEEKDAYS = {name.lower(): number for number, name in enumerate(WEEKDAY_NAMES)}
WEEKDAYS |= {name[:3]: number for name, number in WEEKDAYS.items()}
WEEKDAYS |= {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}
SEASONS = {"spring": SPRING, "summer": SUMMER, "autumn": AUTUMN, "fall": AUTUMN, "winter": WINTER}
NUMBERS = _numbered(_NUMBER_NAMES) | {"thirty": 30, "forty": 40, "sixty": 60, "ninety": 90}
NUMBERS |= {f"twenty-{name}": 20 + number for name, number in NUMBERS.items() if number < 10}
NUMBERS |= {"a": 1, "an": 1, "a couple": 2, "a couple of": 2, "couple of": 2, "couple": 2}
# Too vague for a due date, but near enough to search by.
VAGUE_NUMBERS = {"a few": 3, "few": 3, "several": 4}
ORDINALS = _numbered(_ORDINAL_NAMES)
ORDINALS |= {f"twenty-{name}": 20 + number for name, number in ORDINALS.items() if number < 10}
ORDINALS |= {"thirtieth": 30, "thirty-first": 31}
STEPS = {"last": -1, "previous": -1, "this past": -1, "this": 0, "current": 0, "next": 1}
DAYS = {
    "day before yesterday": -2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
    "tommorow": 1,
    "tomorow": 1,
    "tmrw": 1,
    "tmr": 1,
    "day after tomorrow": 2,
}
HOLIDAYS = {
    "new year's day": (1, 1),
    "valentine's day": (2, 14),
    "halloween": (10, 31),
    "christmas eve": (12, 24),
    "christmas day": (12, 25),
    "christmas": (12, 25),
    "new year's eve": (12, 31),
}
PERIODS: dict[str, Unit] = {
    "week": "week",
    "wk": "week",
    "weekend": "weekend",
    "month": "month",
    "mo": "month",
    "quarter": "quarter",
    "year": "year",
    "yr": "year",
}
UNITS: dict[str, Unit] = PERIODS | {
    "day": "day",
    "business day": "workday",
    "working day": "workday",
    "workday": "workday",
    "weekday": "workday",
    "fortnight": "week",
    "half a year": "half",
}
INITIALS: dict[str, Unit] = {"d": "day", "w": "week", "m": "month", "q": "quarter", "y": "year"}
EDGES: dict[str, Part] = {
    "start": "early",
    "beginning": "early",
    "middle": "mid",
    "end": "late",
    "close": "late",
}
PARTS: dict[str, Part] = {"early": "early", "mid": "mid", "late": "late"}
# Every phrase holds a digit or a word that starts with one of these.
CUES = {name[:3] for name in MONTHS | WEEKDAYS} | {name.split()[-1] for name in DAYS | UNITS}
CUES |= {
    *SEASONS,
    *(name.split("'")[0] for name in HOLIDAYS),
    "half",
    "eo",
    "wtd",
    "mtd",
    "qtd",
    "ytd",
}
