"""Finds payment card numbers, US Social Security numbers and Korean 주민등록번호 in text."""

import re
from collections.abc import Iterator

from stdnum import ean, luhn
from stdnum.kr import rrn

_DASH = "[-\u2010-\u2015\u2212]"
_GAP = f"(?:[ ]?{_DASH}[ ]?|[ \u00a0\u2009\u202f]{{1,2}})"
# ASCII, so that a Korean particle may touch a number while a letter of an id may not.
_FLAGS = re.VERBOSE | re.ASCII | re.IGNORECASE
_START = re.compile(r"(?<!\d)(?<!\d\.)\d{3}(?=(?:\W{0,3}\d){6})", re.ASCII)
_END = r"(?!\w|\.\d)"

# The longest first: what follows sixteen digits may be three more, or the card's security code.
_CARD_SHAPES = [
    re.compile(shape + _END, _FLAGS)
    for shape in (
        rf"\d{{4}} (?:{_GAP}\d{{4}}){{3}} {_GAP}\d{{3}}",
        rf"\d{{4}} (?:(?:{_GAP}|\.)\d{{4}}){{2}} (?:{_GAP}|\.)\d{{1,4}}",
        rf"\d{{4}} {_GAP}\d{{6}} {_GAP}\d{{4,5}}",
        r"\d{13,19}",
    )
]
_ISSUED = re.compile(
    r"""
      4 (?:\d{12}|\d{15}|\d{18})  # Visa
    | (?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720) \d{12}  # Mastercard
    | 3[47] \d{13}  # American Express
    | 3(?:0[0-5]|[689]\d) (?:\d{11}|\d{13})  # Diners Club
    | 35(?:2[89]|[3-8]\d) \d{12,15}  # JCB
    | (?:6011|64[4-9]\d|6[25]\d\d) \d{12,15}  # Discover, UnionPay
    | (?:50(?:18|20|38)|5893|6304|67(?:59|6[1-3])) \d{12,15}  # Maestro
    | (?:220[0-4]|60\d\d|8[12]\d\d|94\d\d) \d{12}  # Mir, RuPay, Korean domestic cards
    """,
    _FLAGS,
)
_SSN = re.compile(rf"\d{{3}} (?P<gap>{_GAP}|\.|) \d\d (?P=gap) \d{{4}} {_END}", _FLAGS)
_ISSUED_SSN = re.compile(r"(?!000|666|9)\d{3}(?!00)\d\d(?!0000)\d{4}")
_RRN = re.compile(
    rf"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01]) (?P<gap>{_GAP}|) [1-8]\d{{6}} {_END}", _FLAGS
)

_CARD_WORD = re.compile(r"card|visa|amex|(?<![a-z])cc(?![a-z])|카드", _FLAGS)
_SSN_WORD = re.compile(r"(?<![a-z])(?:ssn|itin)(?![a-z])|social|사회\ ?보장", _FLAGS)
_RRN_WORD = re.compile(r"주민|민번|외국인\ ?등록|resident|(?<![a-z])rrn", _FLAGS)
# What the words just before a number call it, when that is something else.
_OTHER_LABEL = re.compile(
    r"""
    (?: (?<![a-z])(?:order|tracking|invoice|ticket|booking|confirmation|ref(?:erence)?|serial|part
          |transaction|shipment|parcel|phone|tel|fax|imei|isbn|ean|barcode|sku|timestamp|id)
      | 주문|송장|예약|승인|거래|접수|일련|전화|계좌|법인\ ?등록|바코드 )
    (?P<number>[ _]?(?:number|num|no\.?|id|code|\#|번호))?
    (?:\ is|\ was|[은는이가])? [\s:=\#"'*]{0,5} $
    """,
    _FLAGS,
)
_JOINED_BEFORE = re.compile(rf"(?:[\w/+]|\w{_DASH}|(?<![\d/-])\d{{4}}\ )\Z", _FLAGS)
_JOINED_AFTER = re.compile(rf"{_DASH}\w|\ \d{{4}}(?![\w/-])", _FLAGS)
_CONTEXT_CHARS = 40


def private_numbers(text: str, label: str = "") -> Iterator[tuple[int, int]]:
    """Find the spans of card and id numbers. `label` names the field that holds the text."""
    position = 0
    while found := _START.search(text, position):
        start = found.start()
        before = f"{label}: {text[max(0, start - _CONTEXT_CHARS) : start]}"
        finders = (_card, _resident_number, _social_security_number)
        if match := next(filter(None, (find(text, start, before) for find in finders)), None):
            yield match.span()
        position = (match or found).end()


def _card(text: str, start: int, before: str) -> re.Match[str] | None:
    for match in filter(None, (shape.match(text, start) for shape in _CARD_SHAPES)):
        digits, is_named = _digits(match), bool(_CARD_WORD.search(before))
        if (
            _ISSUED.fullmatch(digits)
            and luhn.is_valid(digits)
            # Thirteen digits are far more often a product's barcode.
            and (is_named or len(digits) > 13 or not ean.is_valid(digits))
            and not _is_something_else(match, before, is_named)
        ):
            return match
    return None


def _social_security_number(text: str, start: int, before: str) -> re.Match[str] | None:
    if not (match := _SSN.match(text, start)):
        return None
    is_named = bool(_SSN_WORD.search(before))
    is_shaped = re.fullmatch(_DASH, match["gap"]) and _ISSUED_SSN.fullmatch(_digits(match))
    is_one = (is_named or is_shaped) and not _is_something_else(match, before, is_named)
    return match if is_one else None


def _resident_number(text: str, start: int, before: str) -> re.Match[str] | None:
    """Those issued since October 2020 have no check digit, so a dash or a label is enough."""
    if not (match := _RRN.match(text, start)):
        return None
    digits, is_named = _digits(match), bool(_RRN_WORD.search(before))
    # A time in milliseconds, or a Korean barcode.
    has_double = "15" <= digits[:2] <= "19" or (digits[:3] == "880" and ean.is_valid(digits))
    is_checked = rrn.calc_check_digit(digits[:-1]) == digits[-1] and not has_double
    is_one = is_named or is_checked or match["gap"].strip()
    return match if is_one and not _is_something_else(match, before, is_named) else None


def _is_something_else(match: re.Match[str], before: str, is_named: bool) -> bool:
    """Whether it is labelled as another kind of number, or is a part of a longer one."""
    label = _OTHER_LABEL.search(before)
    if is_named:
        return bool(label and label["number"])
    return bool(
        label or _JOINED_BEFORE.search(before) or _JOINED_AFTER.match(match.string, match.end())
    )


def _digits(match: re.Match[str]) -> str:
    return re.sub(r"\D", "", match[0])
