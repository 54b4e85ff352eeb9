"""Takes off what people put around a date: "by", "까지", a time of day, brackets."""

import re
import unicodedata

from brain_graph.dates.grammar import Prefer
from brain_graph.dates.phrases import lower_case
from brain_graph.text.length import one_line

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
_DASHES = str.maketrans("‐‑‒–—−", "------")


def readings(text: str, prefer: Prefer) -> list[str]:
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
