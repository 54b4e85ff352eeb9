"""Stores debates and reviews: a line in a log, and a note that shows it."""

from collections.abc import Sequence
from typing import Any

from brain_graph.core import Core
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.language.dates.clock import Timestamp
from brain_graph.language.languages import Language, say
from brain_graph.search.documents import Document, FileSource
from brain_graph.search.note_source import NoteReader
from brain_graph.vault import layout
from brain_graph.vault.names import free_path, slug
from brain_graph.vault.notes.edits import append_to_section
from brain_graph.vault.notes.markdown import body, bullets, inline
from brain_graph.vault.notes.parsing import parse_note, render_note, wikilink
from brain_graph.vault.notes.regions import Region, headings
from brain_graph.vault.record_log import LogLine, RecordLog
from brain_graph.workflows.debate.shapes import (
    INSUFFICIENT,
    NO,
    UNDECIDED,
    YES,
    Argument,
    Debate,
    Evidence,
    Review,
)

_WORDS = {
    YES: ("Yes", "찬성"),
    NO: ("No", "반대"),
    UNDECIDED: ("Undecided", "판단 보류"),
    INSUFFICIENT: ("Insufficient evidence", "근거 부족"),
    "keep": ("Keep", "유지"),
    "revise": ("Revise", "수정"),
    "reverse": ("Reverse", "번복"),
    "reversed": ("Already reversed", "이미 번복됨"),
    "too_early": ("Cannot tell yet", "아직 판단할 수 없음"),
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
_RESULTS = {
    "good": ("It went well.", "결과가 좋았다."),
    "mixed": ("The results were mixed.", "결과가 엇갈렸다."),
    "bad": ("It went badly.", "결과가 나빴다."),
    "unknown": (
        "The record does not settle how it went.",
        "결과가 어땠는지 기록으로는 가릴 수 없다.",
    ),
}

_HEADINGS = {
    "Recommendation": "권장 사항",
    "What Would Change the Verdict": "결론을 바꿀 조건",
    "Next Steps": "다음 단계",
    "Blind Spots": "놓친 점",
    "Also on Record": "그 밖의 기록",
    "Risks": "위험 요소",
    "Alternatives": "대안",
    "Cautions": "주의할 점",
    "Sources": "출처",
    "Verdict": "결론",
    "Expected": "기대한 결과",
    "What Happened": "실제 결과",
    "Lessons": "교훈",
    "Known Then": "당시에 알던 것",
    "Quality and Luck": "결정의 질과 운",
}

# Only memos that the first release wrote have these.
_STORED_HEADINGS = [("Dissent", "반대 의견"), ("Checkpoint", "다음 체크포인트")]

MEMO_TEXT = Region(
    "memo",
    headings([*_HEADINGS.items(), *_STORED_HEADINGS]) + "|## (?:For|Against|찬성|반대)(?:: .*)?",
    other=r"\*\*.*\*\* \((?:confidence|확신도): \w+\)\. \*.*\*|(?:Confidence|확신도): \w+",
    first="# .*",
    last=r"\d+\. .*, [\d-]* \(.*\)",
    has_prose=True,
)
MEMO_ID_PROPERTY = "memo_id"
MEMO_IDS = ("deb-", "rev-")
_REVIEWS = ("Reviews", "검토")


def in_words(value: str, language: Language) -> str:
    return say(language, *_WORDS[value]) if value in _WORDS else value


def debate_note(debate: Debate, language: Language) -> str:
    """Write the body of a debate's memo, with what is needed to decide first."""
    quoting = _Quoting(debate["evidence"], language)
    leader = leading_side(debate["verdict"], debate["choices"])
    side = f": {inline(leader)}" if debate["choices"] else ""
    sides = {
        say(language, "For", "찬성") + side: debate["arguments"]["for"],
        say(language, "Against", "반대") + side: debate["arguments"]["against"],
    }
    winner_first = list(sides)[:: -1 if debate["verdict"] == NO else 1]
    sections = {
        "Recommendation": inline(debate["recommendation"]),
        "What Would Change the Verdict": _lines(debate["would_change"]),
        "Next Steps": _lines(debate["next_steps"]),
        **{heading: quoting.listed(sides[heading]) for heading in winner_first},
        "Blind Spots": quoting.listed(debate["dissent"]),
        "Also on Record": quoting.listed(debate.get("related", [])),
        "Risks": quoting.listed(debate["risks"]),
        "Alternatives": quoting.listed(debate["alternatives"]),
        "Cautions": _lines(debate["warnings"]),
        "Sources": _sources(debate["evidence"]),
    }
    verdict = inline(in_words(debate["verdict"], language))
    confidence, mode = in_words(debate["confidence"], language), in_words(debate["mode"], language)
    lead = f"**{verdict}** ({say(language, 'confidence', '확신도')}: {confidence}). *{mode}*"
    return body(debate["question"], _titled(sections, language), lead)


def review_note(review: Review, decision_link: str, language: Language) -> str:
    # The decision itself is the source of several lines.
    quoting = _Quoting(review["evidence"], language, once=False)
    sections = {
        "Verdict": f"{decision_link}: {verdict_of(review, language)}",
        "Expected": inline(review["expected"] or ""),
        "What Happened": quoting.listed(review["actual"]),
        "Lessons": _lines(review["lessons"]),
        "Known Then": quoting.listed(review["known_then"]),
        "Quality and Luck": review["luck"],
        "Sources": _sources(review["evidence"]),
    }
    title = f"{say(language, 'Review', '결정 검토')}: {review['title']}"
    return body(title, _titled(sections, language), f"*{in_words(review['mode'], language)}*")


def _titled(sections: dict[str, str], language: Language) -> dict[str, str]:
    return {say(language, h, _HEADINGS.get(h, h)): text for h, text in sections.items()}


def verdict_of(review: Review, language: Language) -> str:
    """A review's verdict, with the result that it follows from."""
    verdict = in_words(verdict_word(review), language)
    return f"{verdict}. {say(language, *_RESULTS[review['result']])}"


def verdict_word(review: Review) -> str:
    """A review's verdict as people are told it: "reversed" if nothing is left to reverse."""
    is_past = any(
        e["id"] == review["decision_id"] and e["about"].startswith("reversed")
        for e in review["evidence"]
    )
    return "reversed" if is_past else review["verdict"]


def leading_side(verdict: str, options: Sequence[str]) -> str:
    """The side that `for` and `against` refer to."""
    if not options:
        return YES
    return verdict if verdict in options else options[0]


class _Quoting:
    """Lists arguments, none of them twice. With `once`, a quoted source is afterwards a number."""

    def __init__(self, evidence: Sequence[Evidence], language: Language, once: bool = True) -> None:
        self._numbers = {item["id"]: number for number, item in enumerate(evidence, start=1)}
        self._language = language
        self._once = once
        self._listed: list[Argument] = []

    def listed(self, arguments: Sequence[Argument]) -> str:
        return bullets([line for argument in arguments if (line := self._line(argument))])

    def _line(self, argument: Argument) -> str:
        point, source, quote = inline(argument["point"]), argument["source"], argument["quote"]
        is_quoted = self._once and any(each["source"] == source for each in self._listed)
        if argument in self._listed:
            return ""
        self._listed.append(argument)
        if not (source and quote):
            return f"{point} *({in_words(argument['basis'], self._language)})*"
        if is_quoted or quote in argument["point"]:
            return point and f"{point} ({self._numbers[source]})"
        return f"{point.rstrip('.')}: “{inline(quote)}” ({self._numbers[source]})".lstrip(": ")


def _sources(evidence: Sequence[Evidence]) -> str:
    lines = []
    for number, item in enumerate(evidence, start=1):
        label = item["title"] or item["kind"]
        link = wikilink(item["path"], label) if item["path"] else inline(label)
        lines.append(f"{number}. {link}, {item['date']} ({inline(item['id'])})")
    return "\n".join(lines)


def _lines(texts: Sequence[str]) -> str:
    return bullets([inline(text) for text in texts])


class Memo(LogLine):
    """A stored debate or review: one of the two is set."""

    timestamp: Timestamp
    language: Language
    vault_path: str
    debate: Debate | None = None
    review: Review | None = None

    def to_row(self) -> dict[str, Any]:
        # A null is a value inside the result.
        return self.model_dump(mode="json", exclude={"review" if self.debate else "debate"})


class Memos:
    """The log of debates and reviews, and their notes."""

    def __init__(self, core: Core, records: LinkedRecords) -> None:
        self.log = RecordLog(core.vault, layout.DEBATE_LOG, Memo)
        self.source = FileSource(is_memo_note, self._documents)
        self._core = core
        self._decisions = records.decisions.folder

    def save_debate(self, debate: Debate, language: Language, thread_id: str | None) -> Debate:
        """Store a debate. Saving its id again, as a resumed run may, returns what was saved."""
        with self._core.vault.transaction():
            if (known := self.log.get(debate["debate_id"])) and known.debate:
                return known.debate
            memo = self._new(debate["debate_id"], f"debate-{slug(debate['question'])}", language)
            debate = {**debate, "vault_path": memo.vault_path}
            properties = {
                "type": "debate",
                "verdict": debate["verdict"],
                "confidence": debate["confidence"],
                "checkpoint": debate["checkpoint_date"],
            }
            self._add(memo.updated(debate=debate), properties)
            about = {
                "record_id": memo.id,
                "title": debate["question"],
                "vault_path": memo.vault_path,
            }
            self._core.events.record(
                "debate.completed", about, source="ceo", priority=80, thread_id=thread_id
            )
        return debate

    def save_review(self, review: Review, language: Language, thread_id: str | None) -> Review:
        """Store a review, and link it from its decision's note."""
        with self._core.vault.transaction():
            if (known := self.log.get(review["review_id"])) and known.review:
                return known.review
            decision = self._decisions.require(review["decision_id"])
            memo = self._new(review["review_id"], f"review-{slug(decision.title)}", language)
            review = {**review, "vault_path": memo.vault_path}
            properties = {"type": "review", "verdict": verdict_word(review)}
            self._add(memo.updated(review=review), properties)
            day = self._core.clock.today().isoformat()
            line, heading = f"- {wikilink(memo.vault_path, day)}", say(language, *_REVIEWS)
            self._decisions.save(
                decision,
                edit=lambda text: append_to_section(text, heading, line, also_called=_REVIEWS),
            )
            about = {"record_id": decision.id, "title": decision.title, "review_id": memo.id}
            self._core.events.record(
                "decision.reviewed", about, source="ceo", priority=60, thread_id=thread_id
            )
        return review

    def led_to(self, decision_id: str) -> bool:
        """Whether the decision was logged by accepting a debate's verdict."""
        return any(m.debate and m.debate["decision_id"] == decision_id for m in self.log.all())

    def text_of(self, memo: Memo) -> str:
        if memo.review is None:
            return debate_note(memo.debate, memo.language) if memo.debate else ""
        decision = self._decisions.log.get(memo.review["decision_id"])
        link = self._decisions.link(decision, decision.title) if decision else ""
        return review_note(memo.review, link, memo.language)

    def _new(self, memo_id: str, name: str, language: Language) -> Memo:
        clock = self._core.clock
        with self._core.vault.transaction() as transaction:
            path = free_path(layout.DEBATES, f"{clock.today()}-{name}", transaction.exists)
        return Memo(id=memo_id, timestamp=clock.now(), language=language, vault_path=path)

    def _add(self, memo: Memo, properties: dict[str, Any]) -> None:
        known = {**properties, "date": self._core.clock.today(), MEMO_ID_PROPERTY: memo.id}
        note = render_note(known, MEMO_TEXT.filled("", self.text_of(memo)))
        with self._core.vault.transaction() as transaction:
            transaction.write(memo.vault_path, note)
            self.log.put(memo)

    def _documents(self, path: str, text: str) -> list[Document]:
        """Also reads the memos of opencode-plugin-brain, which go by their path."""
        note = parse_note(text)
        kind = "review" if note.first("type") == "review" else "debate"
        return [
            Document(
                note.first(MEMO_ID_PROPERTY) or path,
                kind,
                path,
                read.text,
                read.at,
                read.title,
                titled_by_file=read.titled_by_file,
                group=path,
                tags=read.tags,
            )
            for read in NoteReader(self._core.vault, self._core.clock)(path, text)
        ]


def is_memo(text: str) -> bool:
    """Whether a note, wherever it lies, is a memo or holds a copy of one."""
    return f"brain:{MEMO_TEXT.name} " in text or bool(parse_note(text).first(MEMO_ID_PROPERTY))


def is_memo_note(path: str) -> bool:
    return layout.is_under(path, layout.DEBATES) and path.endswith(".md")
