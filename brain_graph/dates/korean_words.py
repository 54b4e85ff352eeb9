"""The Korean words for days, periods, units and counts."""

from brain_graph.dates.meanings import AUTUMN, SPRING, SUMMER, WINTER
from brain_graph.dates.spans import Part, Unit

WEEKDAYS = "월화수목금토일"
DAYS = {"그끄저께": -3, "그끄제": -3, "그저께": -2, "그제": -2, "엊그제": -2, "엊그저께": -2}
DAYS |= {
    "어제": -1,
    "어저께": -1,
    "어젯밤": -1,
    "지난밤": -1,
    "간밤": -1,
    "작일": -1,
    "오늘": 0,
    "금일": 0,
}
DAYS |= {
    "내일": 1,
    "낼": 1,
    "명일": 1,
    "익일": 1,
    "모레": 2,
    "내일모레": 2,
    "내일 모레": 2,
    "낼모레": 2,
    "글피": 3,
}
YEARS = {"재작년": -2, "작년": -1, "지난해": -1, "지난 해": -1, "올해": 0, "금년": 0, "이번 해": 0}
YEARS |= {"내년": 1, "명년": 1, "다음 해": 1, "다음해": 1, "내후년": 2, "후년": 2}
STEPS = {"지지난": -2, "저저번": -2, "지난": -1, "저번": -1, "이번": 0, "요번": 0, "올": 0}
STEPS |= {"다음": 1, "담": 1, "다다음": 2}
PERIODS: dict[str, Unit] = {"주": "week", "주말": "weekend", "달": "month", "분기": "quarter"}
SHORT_PERIODS: dict[str, tuple[Unit, int]] = {
    "금주": ("week", 0),
    "차주": ("week", 1),
    "내주": ("week", 1),
    "전월": ("month", -1),
    "이달": ("month", 0),
    "이 달": ("month", 0),
    "금월": ("month", 0),
    "당월": ("month", 0),
    "내달": ("month", 1),
    "익월": ("month", 1),
}
# The first month and the number of months.
PARTS_OF_YEAR = {"봄": (SPRING, 3), "여름": (SUMMER, 3), "가을": (AUTUMN, 3), "겨울": (WINTER, 3)}
PARTS_OF_YEAR |= {"상반기": (1, 6), "하반기": (7, 6)}
PARTS_OF_YEAR |= {
    f"{n}{name}": (3 * n - 2, 3) for n in (1, 2, 3, 4) for name in ("분기", "/4분기", "사분기")
}
PARTS: dict[str, Part] = {"초": "early", "초순": "early", "상순": "early", "초반": "early"}
PARTS |= {"중순": "mid", "중반": "mid", "하순": "late", "후반": "late"}
DAY_COUNTS = {
    "하루": 1,
    "이틀": 2,
    "사흘": 3,
    "나흘": 4,
    "닷새": 5,
    "엿새": 6,
    "이레": 7,
    "여드레": 8,
}
DAY_COUNTS |= {"아흐레": 9, "열흘": 10, "보름": 15}
NUMBERS = {"한": 1, "두": 2, "세": 3, "석": 3, "네": 4, "넉": 4, "다섯": 5, "여섯": 6, "일곱": 7}
NUMBERS |= {"여덟": 8, "아홉": 9, "열": 10, "열한": 11, "열두": 12}
NUMBERS |= {digit: number for number, digit in enumerate("일이삼사오육칠팔구십", start=1)}
UNITS: dict[str, Unit] = {"일": "day", "영업일": "workday", "주": "week", "주일": "week"}
UNITS |= {"달": "month", "개월": "month", "년": "year"}
ORDINALS = {"첫": 1, "첫째": 1, "첫 번째": 1, "둘째": 2, "두 번째": 2, "셋째": 3, "세 번째": 3}
ORDINALS |= {"넷째": 4, "네 번째": 4, "다섯째": 5, "마지막": -1}

# Every phrase holds one of these or a digit.
CUES = {
    *DAYS,
    *YEARS,
    *PARTS_OF_YEAR,
    *DAY_COUNTS,
    *"일욜주달월년",
    "분기",
    "연말",
    "연초",
    "연내",
    "연 말",
}
