"""Reads an argument that is a date, a period or a moment. Nothing is guessed."""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

from brain_graph.errors import InvalidInputError
from brain_graph.language.dates import english as words
from brain_graph.language.dates.clock import Clock
from brain_graph.language.dates.grammar import YEARS, Context, Phrase, Prefer
from brain_graph.language.dates.phrases import GRAMMAR, lower_case
from brain_graph.language.dates.spans import DateSpan, one_day
from brain_graph.language.encodings import normalize
from brain_graph.language.languages import HANGUL
from brain_graph.language.sentences import one_line

_ZONE = r"(?: ?(?:z|utc|gmt|kst|jst|[ecmp][sd]?t|cest?|cet|bst|ist))?(?: ?[+-]\d\d?(?::?\d\d)?)?"
_HOUR = r"(?:[01]?\d|2[0-4])"
_TIME = re.compile(
    rf"""
    (?:(?<![a-z])(?:at|by|before|around)\ |@\ ?)?(?<![a-z\d:])(?<!\d[-+/.])
    (?: (?:1[0-2]|0?\d)(?:[:.][0-5]\d){{0,2}}\ ?[ap]\.?m\.?
      | (?<!t\d\d:){_HOUR}(?::[0-5]\d){{1,2}}(?:\.\d{{1,9}})?(?:\ ?[ap]m)?
      | (?<=at\ ){_HOUR}$ | {_HOUR}\ o'clock
      | noon | midday | midnight | eod | cob | eob | first\ thing
      | (?:end|close)\ of\ (?:the\ )?(?:business\ day|business|day|play)
    ){_ZONE.replace(" ", "[ ]")}(?![a-z\d])
    | (?:(?:오전|오후|아침|저녁|밤|낮|새벽)\ ?)?(?<!\d){_HOUR}\ ?시(?!간)(?:\ ?[0-5]?\d\ ?분|\ ?반)?
    | 정오 | 자정 | 퇴근(?:\ ?시간)?
    """,
    re.VERBOSE,
)
_PART_OF_DAY = re.compile(
    r"(?<!this)(?<!last) (?:in the |at )?(?:morning|afternoon|evening|night)\b"
    r"|오전|오후|아침|점심|저녁|새벽|(?<![젯난간])밤"
)
_BEFORE = re.compile(
    r"(?:(?:due(?: date)?|deadline|by|on or|on|before|until|till|til|not? later than|at|latest"
    r"|some ?time|later|earlier|during|since|from|as of|through|for|around)(?![a-z]):? ?"
    r"|(?:늦어도|기한|마감일?|납기일?|이따가?)[:은는]? ?|[~📅🗓\ufe0f@, ])+"
)
_AFTER = re.compile(
    r"(?:(?:at the )?latest|or earlier|까지|부터|으?로|에|엔|는|은|쯤|경|(?<!저)께|중|마감|예정"
    r"|입니다|이?요|[.,!~ ])$"
)
# These may be part of the date, as in "2주 전" and "3일 안".
_MAYBE_AFTER = re.compile(r" ?(?:이전|이내|이후|전|안|내)$")
_MAYBE_BEFORE = re.compile(r"^(?:in|within|over) ")
# As a deadline, "15일 전까지" is before the 15th, not fifteen days ago.
_BEFORE_A_DAY = re.compile(r"\d ?일 ?전(?:까지|에)")
_LINK = re.compile(r"\[\[(?:[^\[\]|]*/(?=\d{4}-))?([^\[\]|#]*)(?:[|#][^\[\]]*)?\]\]")
# In running text these count from some other day; an argument has only today to count from.
_FROM_TODAY = dict.fromkeys(("next day", "the next day", "다음날", "다음 날"), "tomorrow")
_FROM_TODAY |= dict.fromkeys(("same day", "the same day", "당일"), "today")

_TOKEN = re.compile(r"\d+|[^\W\d]+")
_FILLERS = {"st", "nd", "rd", "th", "of", "the", "day", "in"}
_LENGTH = r"\d{1,3} (?:day|week|month|year)s?"
_LENGTHS = rf"{_LENGTH}(?:,? (?:and )?{_LENGTH}){{1,3}}"
_COMPOUND = re.compile(rf"in {_LENGTHS}|{_LENGTHS} ago")

_MAX_CHARS = 200
_FIX = 'Write it as YYYY-MM-DD, or in words such as "15 March", "next Friday" or "다음 주 금요일".'
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d.*|\d{8}T\d\d.*", re.ASCII)
_SAID_TWICE = re.compile(r"([^()]+?) ?\(([^()]+)\)")
_NOW = ("now", "right now", "지금", "현재")
_HOURS_AGO = re.compile(
    r"(?:(?:in )?(?:the )?(?:last|past) |최근 ?|지난 ?)?(?P<count>\d{1,5}|an?|one|한)? ?"
    r"(?:(?P<hours>hours?|hrs?|h|시간)|minutes?|mins?|분)(?: ago| ?전| ?동안)?"
)
# An absolute date is one that reads the same on two days that have nothing in common.
_FAR_APART = (date(2001, 2, 5), date(2098, 9, 19))
_DASHES = str.maketrans("‐‑‒–—−", "------")


def parse_date(text: str, today: date, *, prefer: Prefer = "future") -> date:
    """The day that `text` names. `prefer` settles a missing year or a bare weekday.

    A period gives its last day for "future" (a due date) and its first day for "past". A timestamp
    gives its date as written: `parse_moment` is the one that knows the user's time zone.
    """
    span = _parse(text, today, prefer)
    if span.days > 1 and text.strip().isdigit():
        raise _unreadable(text, "a bare number is not a day")
    return span.last if prefer == "future" else span.first


def parse_period(text: str, today: date) -> DateSpan:
    """Every day that `text` covers, looking back from `today` where that is left open."""
    return _parse(text, today, "past")


def parse_moment(
    value: str | date | datetime, clock: Clock, *, edge: Literal["start", "end"] = "start"
) -> datetime:
    """An exact time as it is; a day or period as its first or last moment in the user's zone."""
    return _moment(value, clock, edge, Context(clock.today(), "past"))


def parse_range(
    since: str | date | datetime | None, until: str | date | datetime | None, clock: Clock
) -> tuple[datetime | None, datetime | None]:
    """Inclusive bounds; one that is None or blank stays open."""
    start = parse_moment(since, clock) if since and str(since).strip() else None
    if not until or not str(until).strip():
        return start, None
    end = parse_moment(until, clock, edge="end")
    if start and end < start:
        # On a Wednesday, Monday to Friday ends on the Friday to come.
        coming = _moment(until, clock, "end", Context(clock.today(), "future"))
        if coming < start or coming - start > timedelta(days=183):
            raise InvalidInputError(
                f"since ({start:%Y-%m-%d %H:%M}) is after until ({end:%Y-%m-%d %H:%M}). "
                "Swap them, or give the year of each."
            )
        end = coming
    return start, end


def parse_written_date(text: str) -> date | None:
    """The day that `text` spells out in full, or None if it is anything else."""
    if len(text) > _MAX_CHARS or not any(map(str.isdigit, text)):
        return None
    try:
        if _ISO_DATE.fullmatch(text):
            return _in_range(one_day(date.fromisoformat(text)), text).first
        one, other = (_parse(text, today, "past", rules_only=True) for today in _FAR_APART)
    except ValueError:
        return None
    return one.first if one == other and one.days == 1 else None


def _parse(text: str, today: date, prefer: Prefer, *, rules_only: bool = False) -> DateSpan:
    if not isinstance(text, str):
        raise InvalidInputError(f"A date must be text, not {type(text).__name__}. {_FIX}")
    if len(text) > _MAX_CHARS:
        raise _unreadable(text, "it is too long")
    if text.strip().lower() in _NOW:
        return one_day(today)
    context = Context(today, prefer, in_korean=bool(HANGUL.search(normalize(text))))
    if not (phrase := _whole_phrase(text, context, rules_only)):
        raise _unreadable(text, "it names no particular day" if text.strip() else "it is empty")
    if not phrase.spans:
        raise _unreadable(text, phrase.problem)
    return _in_range(context.choose(phrase.spans), text)


def _whole_phrase(text: str, context: Context, rules_only: bool) -> Phrase | None:
    trimmed = _readings(text, context.prefer)
    for reading in trimmed:
        if (phrase := GRAMMAR.read(reading, 0, context)) and phrase.end == len(reading):
            return phrase
    if trimmed and (twice := _SAID_TWICE.fullmatch(trimmed[0])):
        return _agreed(twice[1], twice[2], context)
    if trimmed and not rules_only and (day := _read_unusual(trimmed[0], context.today)):
        return Phrase(len(text), [one_day(day)])
    return None


def _readings(text: str, prefer: Prefer) -> list[str]:
    """What the grammar should try, the most literal first. A time alone stands for today."""
    plain = lower_case(one_line(unicodedata.normalize("NFKC", text))).translate(_DASHES)
    plain = _LINK.sub(r"\1", plain).strip("\"'`“”‘*[]<> ")
    if plain.startswith("(") and plain.endswith(")"):
        plain = plain[1:-1]
    untimed, times = _TIME.subn(" ", plain)
    core = _without_edges(one_line(_PART_OF_DAY.sub(" ", untimed)))
    shorter = _without_edges(_MAYBE_AFTER.sub("", core))
    if shorter in _FROM_TODAY:
        return [_FROM_TODAY[shorter]]
    if not shorter:
        return ["today"] if times or _PART_OF_DAY.search(untimed) else []
    if prefer == "future" and _BEFORE_A_DAY.search(plain):
        return [shorter]
    inner = _MAYBE_BEFORE.sub("", shorter)
    return list(dict.fromkeys([core, shorter, inner, inner.removeprefix("the ")]))


def _without_edges(text: str) -> str:
    if match := _BEFORE.match(text):
        text = text[match.end() :]
    while match := _AFTER.search(text):
        text = text[: match.start()]
    return text


def _read_unusual(text: str, today: date) -> date | None:
    """Have dateparser read lower-case text like "in 1 month and 2 days" or "2026, march / 15".

    Left to itself it reads "may be" and "12" as dates, so it sees only text of a known shape.
    """
    if not _COMPOUND.fullmatch(text) and not _is_day_month_and_year(text):
        return None
    import dateparser

    settings = {"RELATIVE_BASE": datetime.combine(today, time.min), "STRICT_PARSING": True}
    moment: datetime | None = dateparser.parse(text, languages=["en", "ko"], settings=settings)
    return moment.date() if moment else None


def _is_day_month_and_year(text: str) -> bool:
    """With a named month and a four-digit year, the order cannot matter."""
    tokens = [token for token in _TOKEN.findall(text) if token not in _FILLERS]
    days = [token for token in tokens if token.isascii() and token.isdigit() and len(token) <= 2]
    years = [token for token in tokens if re.fullmatch("[12][0-9]{3}", token)]
    months = [token for token in tokens if token in words.MONTHS]
    return len(tokens) == 3 and len(days) == len(years) == len(months) == 1


def _agreed(outside: str, inside: str, context: Context) -> Phrase | None:
    """A day that is said twice, as in "next Friday (Feb 20)" or "내일(2/12)"."""
    if together := _whole_phrase(f"{outside}, {inside}", context, rules_only=True):
        return together
    one, other = (_whole_phrase(half, context, rules_only=True) for half in (outside, inside))
    if not (one and other and one.spans and other.spans):
        return None
    wide, narrow = sorted(
        (context.choose(half.spans) for half in (one, other)), key=lambda span: -span.days
    )
    if wide.first <= narrow.first and narrow.last <= wide.last:
        return Phrase(0, [narrow])
    return Phrase(0, (), f"it names both {wide.last} and {narrow.last}")


def _moment(
    value: str | date | datetime, clock: Clock, edge: Literal["start", "end"], context: Context
) -> datetime:
    if isinstance(value, str):
        value = _exact_time(value, clock) or value
    if isinstance(value, date):
        span = _in_range(one_day(date(value.year, value.month, value.day)), str(value))
    else:
        span = _parse(value, context.today, context.prefer)
    if isinstance(value, datetime):
        return clock.local(value)
    return clock.start_of(span.first) if edge == "start" else clock.end_of(span.last)


def _exact_time(text: str, clock: Clock) -> datetime | None:
    words = text.strip().lower()
    if len(words) > _MAX_CHARS:
        return None
    if words in _NOW:
        return clock.now()
    if (ago := _HOURS_AGO.fullmatch(words)) and (ago["count"] or ago.start("hours") > 0):
        count = int(ago["count"]) if (ago["count"] or "").isdigit() else 1
        return clock.now().astimezone(UTC) - timedelta(minutes=count * (60 if ago["hours"] else 1))
    if not _TIMESTAMP.fullmatch(stamp := words.upper()):
        return None
    try:
        return datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)$", "Z", stamp))
    except ValueError:
        return None  # Such as "2026-03-15 10am": the grammar reads its day, or says what is wrong.


def _in_range(span: DateSpan, text: str) -> DateSpan:
    if span.first.year not in YEARS or span.last.year not in YEARS:
        raise _unreadable(text, f"the year must be from {YEARS[0]} to {YEARS[-1]}")
    return span


def _unreadable(text: str, reason: str) -> InvalidInputError:
    shown = text if len(text) <= 60 else text[:60] + "…"
    return InvalidInputError(f"Cannot read the date {shown!r}: {reason}. {_FIX}")
