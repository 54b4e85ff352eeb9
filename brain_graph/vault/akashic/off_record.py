"""Recognises a user's explicit request that something not be remembered.

A request covers one exchange. One that only points back also forgets the exchange before it. "Don't
forget", "I don't remember", and words in quotes or code are no request. Where grammar cannot tell,
as in "I was there but don't remember that", the message is stored and the memory model is asked.
"""

import re
from contextvars import ContextVar

from brain_graph.language.encodings import normalize
from brain_graph.language.terms import BASE_FORMS
from brain_graph.language.topics import subject_keys

# Set while a tool runs for such a turn, and so also in any agent that the tool runs.
in_private_turn: ContextVar[bool] = ContextVar("brain_graph_in_private_turn", default=False)

_TAG = re.compile(r"(?<!`)<(/?)private\s*>|<(/?)private\s*>(?!`)", re.IGNORECASE)
_QUOTED = re.compile(r"```.*?```|`[^`\n]*`|\"[^\"\n]*\"|“[^“”\n]*”", re.DOTALL)
_HINT = re.compile(r"record|remember|memori[sz]e|save|store|keep|log|기억|저장|기록|레코드")

_SENTENCE = r"(?:^|[.!?:;(\[—–…]|\s-\s)[\s*_]{0,8}"
_CLAUSE = rf"(?:{_SENTENCE}|,\s{{0,8}}|\b(?=(?:but|so|please|pls)\s))"
_LEAD_IN = (
    r"(?:(?:ok|okay|oh|hey|so|and|but|also|just|now|btw|please|pls|strictly|totally|completely"
    r"|between (?:us|you and me))\b[,\s]{1,3}){0,4}"
)
_END = r"\s{0,3}(?:$|[,:;!)\]—–…*]|\.(?!\w)|-\s)"
_OFF = r"off[ -]the[ -]record"
_DO_NOT = (
    r"(?:don'?t|do not|never|i (?:don'?t|do not) want you to|(?:can|could) you (?:please )?not)"
)
_THIS = (
    r"(?:(?:any of )?this(?: (?:one|part|bit|message|conversation|chat))?|any of that|the following"
    r"|what i(?: just said|'m about to (?:say|tell you)| say next| tell you(?: next)?))"
)
_KEEP = r"(?:remember|memori[sz]e|save|store|record|log|keep)"
_THEN = rf"(?:{_END}|\?|\s(?:but|please|pls|though|ok|okay|anywhere|i|my)\b)"
_KOREAN_THIS = (
    r"(?:이건|이거|이것|그건|그거|(?:이|그|지금|방금|다음)(?: (?:한|하는|말한|말하는))? ?"
    r"(?:얘기|이야기|말|내용|대화|건|거)|(?:메모리|기억)에)[은는을를도]?"
    r"\s{0,2}(?:(?:절대로?|제발|좀|따로) )?"
)
_KOREAN_DO_NOT = (
    r"[은는]? ?(?:하지|해 ?두지)는? ?"
    r"(?:마(?:세요|요|라|십시오)?|말아(?:요|라| ?줘요?| ?주세요)?|말고|말 것)"
    r"(?![가-힣])"
)
_REQUEST = re.compile(
    "|".join(
        (
            rf"{_SENTENCE}{_LEAD_IN}{_OFF}(?:{_END}|\s(?:i|my|we|our|but|please|here|though)\b)",
            rf"{_CLAUSE}{_LEAD_IN}(?:this(?: one| part| next part)?(?: is|'s| stays)"
            r"|that(?: is|'s| was)|keep (?:this|that|it)|speaking"
            r"|(?:let'?s|can we) (?:go|talk|keep this))"
            rf" {_LEAD_IN}{_OFF}{_THEN}",
            rf"{_CLAUSE}{_LEAD_IN}{_DO_NOT} {_KEEP} {_THIS}{_THEN}",
            rf"{_CLAUSE}{_LEAD_IN}{_DO_NOT} {_KEEP} (?:{_THIS}|that|it) (?:in|to) your memory",
            rf"{_CLAUSE}{_LEAD_IN}{_DO_NOT} {_KEEP} {_THIS} (?:in|to) memory{_THEN}",
            rf"\bplease {_DO_NOT} remember (?:that|it){_END}",
            rf"(?<![가-힣]){_KOREAN_THIS}(?:기억|저장|기록){_KOREAN_DO_NOT}",
            rf"(?:{_CLAUSE}|(?:데|지만) )(?:(?:절대로?|제발) )?기억{_KOREAN_DO_NOT}",
            rf"(?:{_SENTENCE}|{_KOREAN_THIS})오프 ?더 ?레코드"
            rf"(?:인데|지만|야|예요|입니다|로 (?:해|하자|할게|말할게|말하|부탁)|로?{_END})",
        )
    ),
    re.MULTILINE,
)
# Nobody fails to recall how they are now, so "I have lupus, but don't remember that" is a request.
_AFTER_A_STATE = re.compile(
    rf"{_CLAUSE}{_LEAD_IN}(?:i(?:'?m| am| have)|my \w+ (?:is|has)) (?P<state>[^.!?\n]{{1,100}}?)"
    rf"[,;\s—–-]{{1,3}}but {_LEAD_IN}{_DO_NOT} (?:remember|memori[sz]e|save|store|record) that"
    r"(?:,? (?:please|pls|ok|okay))?\s{0,3}(?:$|[!?)]|\.(?!\w))",
    re.MULTILINE,
)
# A past or a second clause is something that one may indeed not recall.
_NO_STATE = re.compile(
    r"\w+[^e]ed|was|were|been|had|did|done|read|i|you|s?he|we|they|it|that|there"
)
_MAY_ASK = re.compile(
    rf"(?<!\bi )(?<!\bwe )\b{_DO_NOT} {_KEEP}\b|(?:기억|저장|기록){_KOREAN_DO_NOT}"
)
_POINTS_BACK = re.compile(
    r"\bjust said\b|\bthat\b|방금|그 ?(?:건|거|얘기|이야기|말|내용)", re.IGNORECASE
)
# What a request is made of. It tells nothing of what is withheld.
_ASKING = (
    "off the record remember memorize memorise save store log keep private memory forget delete"
    " erase remove strictly totally completely speaking following message conversation chat"
    " 기억 저장 기록 오프 레코드 오프더레코드 메모리 삭제 얘기 이야기 내용 대화 방금 이건 그건"
)
_NO_WORD = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w.-]*\w|\d[\d,.]+\d", re.ASCII)


class Unsaid:
    """The words that a conversation has only from its withheld messages. Feed it in order."""

    def __init__(self) -> None:
        self._heard: list[str] = []
        self._open: set[str] = set()
        self._withheld: set[str] = set()

    def hear(self, text: str) -> None:
        """Take in what the user said on the record."""
        self._heard.append(text)

    def withhold(self, text: str) -> None:
        self._withheld |= _telling(text)

    def words_in(self, text: str) -> frozenset[str]:
        if not self._withheld:
            return frozenset()
        while self._heard:
            self._open |= _telling(self._heard.pop())
        return (_telling(text) & self._withheld) - self._open


def _telling(text: str) -> frozenset[str]:
    """Its subject words, numbers and addresses. Those in code count too."""
    numbers = (found.replace(",", "") for found in _NO_WORD.findall(text.lower()))
    return subject_keys(text.replace("`", " ")).union(numbers) - subject_keys(_ASKING)


def takes_back(text: str) -> bool:
    """Whether it is only a request about the message before, as "Don't save what I just said"."""
    is_request = _POINTS_BACK.search(text) and on_the_record(text) == ("", True)
    return bool(is_request and not _TAG.search(text) and not _telling(text))


def on_the_record(text: str) -> tuple[str, bool]:
    """What may be stored of a user's text, and whether any of it was held back."""
    rest, has_tag = without_private(text)
    plain = _unquoted(rest)
    if _REQUEST.search(plain) or any(
        _is_a_state(m["state"]) for m in _AFTER_A_STATE.finditer(plain)
    ):
        return "", True
    return rest, has_tag


def may_ask_to_be_left_out(text: str) -> bool:
    """Whether a message tells something, with words that may or may not ask not to keep it."""
    return bool(_MAY_ASK.search(_unquoted(text)) and _telling(text))


def _unquoted(text: str) -> str:
    """In lower case and without quotations. Empty if it has no word that a request needs."""
    plain = normalize(text).lower().replace("’", "'")
    return _QUOTED.sub("_", plain) if _HINT.search(plain) else ""


def _is_a_state(words: str) -> bool:
    is_more = (
        word in BASE_FORMS or _NO_STATE.fullmatch(word) for word in re.findall(r"\w+", words)
    )
    return not any(is_more) and bool(_telling(words))


def without_private(text: str) -> tuple[str, bool]:
    """`text` without its `<private>` parts, and whether it had any. An open tag takes the rest."""
    kept, start, depth = [], 0, 0
    for tag in _TAG.finditer(text):
        if not (tag[1] or tag[2]):
            if not depth:
                kept.append(text[start : tag.start()])
            depth += 1
        elif depth:
            depth, start = depth - 1, tag.end()
    return "".join(kept) + ("" if depth else text[start:]), bool(kept)
