"""How a debate and a review read as notes."""

from collections.abc import Sequence

from brain_graph.debate.shapes import (
    INSUFFICIENT,
    NO,
    UNDECIDED,
    YES,
    Argument,
    Debate,
    Evidence,
    Review,
)
from brain_graph.text.language import Language, say
from brain_graph.vault.markdown import body, bullets, inline
from brain_graph.vault.notes import wikilink

_WORDS = {
    YES: ("Yes", "찬성"),
    NO: ("No", "반대"),
    UNDECIDED: ("Undecided", "판단 보류"),
    INSUFFICIENT: ("Insufficient evidence", "근거 부족"),
    "keep": ("Keep", "유지"),
    "revise": ("Revise", "수정"),
    "reverse": ("Reverse", "번복"),
    "too_early": ("Too early to tell", "판단하기 이름"),
    "high": ("high", "높음"),
    "medium": ("medium", "보통"),
    "low": ("low", "낮음"),
    "general": ("general reasoning", "일반 추론"),
    "unsupported": ("unsupported", "근거 미확인"),
    "model": ("Written by a model; quotes are checked.", "모델이 작성했고, 인용은 확인을 거쳤다."),
    "mixed": (
        "Written partly by a model; quotes are checked.",
        "일부를 모델이 작성했고, 인용은 확인을 거쳤다.",
    ),
    "fallback": ("Weighed from the records, without a model.", "모델 없이 기록만으로 따져 보았다."),
}


def in_words(value: str, language: Language) -> str:
    return say(language, *_WORDS[value]) if value in _WORDS else value


def debate_note(debate: Debate, language: Language) -> str:
    def listed(arguments: Sequence[Argument]) -> str:
        return _arguments(arguments, debate["evidence"], language)

    side = (
        f": {inline(leading_side(debate['verdict'], debate['choices']))}"
        if debate["choices"]
        else ""
    )
    confidence = (
        f"{say(language, 'Confidence', '확신도')}: {in_words(debate['confidence'], language)}"
    )
    nothing = say(language, "Nothing on record.", "기록된 것이 없다.")
    sections = {
        ("Recommendation", "권장 사항"): f"{inline(debate['recommendation'])}\n\n{confidence}",
        (f"For{side}", f"찬성{side}"): listed(debate["arguments"]["for"]) or nothing,
        (f"Against{side}", f"반대{side}"): listed(debate["arguments"]["against"]) or nothing,
        ("Risks", "위험 요소"): listed(debate["risks"]),
        ("Alternatives", "대안"): listed(debate["alternatives"]),
        ("Dissent", "반대 의견"): listed(debate["dissent"]),
        ("What Would Change the Verdict", "결론을 바꿀 조건"): _lines(debate["would_change"]),
        ("Cautions", "주의할 점"): _lines(debate["warnings"]),
        ("Next Steps", "다음 단계"): _lines(debate["next_steps"]),
        ("Checkpoint", "다음 체크포인트"): debate["checkpoint_date"],
        ("Sources", "출처"): _sources(debate["evidence"]),
    }
    named = {say(language, *heading): text for heading, text in sections.items()}
    return body(debate["question"], named, f"*{in_words(debate['mode'], language)}*")


def review_note(review: Review, decision_link: str, language: Language) -> str:
    evidence = review["evidence"]
    sections = {
        ("Verdict", "결론"): f"{in_words(review['verdict'], language)}: {decision_link}",
        ("Known Then", "당시에 알던 것"): _arguments(review["known_then"], evidence, language),
        ("Expected", "기대한 결과"): inline(review["expected"] or ""),
        ("What Happened", "실제 결과"): _arguments(review["actual"], evidence, language),
        ("Quality and Luck", "결정의 질과 운"): review["luck"],
        ("Lessons", "교훈"): _lines(review["lessons"]),
        ("Sources", "출처"): _sources(evidence),
    }
    title = f"{say(language, 'Review', '결정 검토')}: {review['title']}"
    named = {say(language, *heading): text for heading, text in sections.items()}
    return body(title, named, f"*{in_words(review['mode'], language)}*")


def leading_side(verdict: str, options: Sequence[str]) -> str:
    """The side that `for` and `against` refer to."""
    if not options:
        return YES
    return verdict if verdict in options else options[0]


def _arguments(
    arguments: Sequence[Argument], evidence: Sequence[Evidence], language: Language
) -> str:
    numbers = {item["id"]: number for number, item in enumerate(evidence, start=1)}
    return bullets(
        [
            f"{inline(a['point'])}: “{inline(a['quote'])}” ({numbers[a['source']]})".lstrip(": ")
            if a["source"] and a["quote"]
            else f"{inline(a['point'])} *({in_words(a['basis'], language)})*"
            for a in arguments
        ]
    )


def _sources(evidence: Sequence[Evidence]) -> str:
    lines = []
    for number, item in enumerate(evidence, start=1):
        label = item["title"] or item["kind"]
        link = wikilink(item["path"], label) if item["path"] else inline(label)
        lines.append(f"{number}. {link}, {item['date']} ({inline(item['id'])})")
    return "\n".join(lines)


def _lines(texts: Sequence[str]) -> str:
    return bullets([inline(text) for text in texts])
