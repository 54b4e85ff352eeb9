"""Finds the signs that a debate's speakers only went through the motions."""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import Literal

from brain_graph.language.languages import Language, say
from brain_graph.language.terms import terms
from brain_graph.workflows.debate.arguments import supported
from brain_graph.workflows.debate.shapes import Argument, Case, Ruling

Sign = Literal["unanimity", "no_objection", "echo", "token_criticism", "no_uncertainty"]

_AGREES = re.compile(
    r"\b(?:i|we) (?:\w+(?<!not)(?<!never) )?(?:agree|concur)\b(?!.*\b(?:but|however|yet)\b)"
    r"|\b(?<!not a )(?:great|excellent|brilliant|wonderful|fantastic) (?:idea|plan|move|choice)"
    r"|\bno (?:real |serious |major )?(?:objections?|concerns?|downsides?)\b|\babsolutely right"
    r"|\bnothing to (?:add|object)"
    r"|(?:동의|찬성|공감)(?:합니다|한다|해요)|(?:좋은|훌륭한|탁월한) (?:생각"
    r"|아이디어|계획|선택)(?:입니다|이다|이에요|이네)"
    r"|(?:이견|이의|반대할 이유|반대 의견)[이가은는]? 없",
    re.IGNORECASE,
)
_SOFTENS = re.compile(
    r"\b(?<!no )(?<!not )(?<!not a )(?:minor|trivial|negligible|nitpick\w*|quibble)\b"
    r"|\b(?:small|slight|tiny) (?:concern|risk|issue|caveat|worry)"
    r"|\bnot (?:a|really a) (?:big deal|deal.?breaker|blocker)"
    r"|\beasily (?:fixed|managed|solved|mitigated)"
    r"|\boverall,? (?:it|this) (?:is|looks|seems) (?:good|fine|solid)"
    r"|사소한|사소하지만|경미한|굳이 (?:꼽|따지|말하)|큰 문제[는가]? (?:아니"
    r"|아닙|없)|전반적으로 (?:좋|훌륭)|쉽게 해결",
    re.IGNORECASE,
)
_CERTAIN = re.compile(
    r"^\W*(?:none|nothing|n/?a|no|no (?:uncertainty|doubts?)\b.*"
    r"|there is no (?:uncertainty|doubt).*"
    r"|없음|없다|없습니다|불확실성[은이]? 없.*|확실[하합].*)?\W*$",
    re.IGNORECASE,
)
_ECHO_SHARE = 0.75

_WORDING: dict[Sign, tuple[str, str]] = {
    "unanimity": ("Every speaker agreed with the verdict.", "모든 발언자가 결론에 동의했다."),
    "no_objection": (
        "No real objection to the verdict was raised, so it is untested.",
        "결론에 대한 실질적인 반론이 없어, 결론이 검증되지 않았다.",
    ),
    "echo": ("One side echoed the other's points.", "한쪽이 상대의 논점을 되풀이했다."),
    "token_criticism": ("The criticism was only a token.", "비판이 형식에 그쳤다."),
    "no_uncertainty": (
        "The judge stated no uncertainty.",
        "판정에 불확실한 점이 밝혀져 있지 않다.",
    ),
}


def signs_in(cases: Sequence[Case], ruling: Ruling) -> list[Sign]:
    """List the signs that a verdict was not really tested. Without a winner there are none."""
    if all(case["side"] != ruling["verdict"] for case in cases):
        return []
    signs = _signs(cases, ruling["verdict"])
    return [*signs, "no_uncertainty"] if _CERTAIN.match(ruling["uncertainty"]) else signs


def signs_in_drafts(cases: Sequence[Case]) -> list[Sign]:
    """List what would be wrong with the cases, whichever side were to win."""
    return list(dict.fromkeys(sign for case in cases for sign in _signs(cases, case["side"])))


def describe(signs: Sequence[Sign], language: Language) -> list[str]:
    return [say(language, *_WORDING[sign]) for sign in signs]


def _signs(cases: Sequence[Case], winner: str) -> list[Sign]:
    losing = [case for case in cases if case["side"] != winner]
    opposed = [a["point"] for case in losing for a in supported(case["arguments"])]
    objections = [point for point in opposed if not _AGREES.search(point)]
    found: dict[Sign, bool] = {
        "unanimity": bool(opposed) and not objections,
        "no_objection": not objections,
        "echo": any(_echoes(a["arguments"], b["arguments"]) for a, b in combinations(cases, 2)),
        "token_criticism": bool(objections) and all(map(_SOFTENS.search, objections)),
    }
    return [sign for sign, is_there in found.items() if is_there]


def _echoes(one: Sequence[Argument], other: Sequence[Argument]) -> bool:
    """Whether half of the shorter case is also in the longer one."""
    shorter, longer = sorted((one, other), key=len)
    repeated = [a for a in shorter if any(_is_same_point(a, b) for b in longer)]
    return bool(repeated) and 2 * len(repeated) >= len(shorter)


def _is_same_point(one: Argument, other: Argument) -> bool:
    if one["source"] and other["source"] and one["source"] != other["source"]:
        return False
    first, second = set(terms(one["point"])), set(terms(other["point"]))
    return len(first & second) >= _ECHO_SHARE * len(first | second)
