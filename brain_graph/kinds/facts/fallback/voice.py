"""Tells a user's own sentences from what they paste, dictate, quote, suppose or act out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

from brain_graph.language.patterns import pattern
from brain_graph.language.sentences import prose_lines, sentences

# More than this is a paste, of which the user wrote at most the opening.
_TYPED_CHARS, _TYPED_LINES = 1_500, 8

_TAKES_A_ROLE = pattern(
    r"\b(?:role[- ]?play(?:ing)?\b(?! games?)|let's (?:play|act)\b|pretend|in character\b"
    r"|my character\b|i(?:'ll| will|'m| am) (?:be the|(?:play|playing|acting as) (?:an?|the)) "
    r"|(?:you(?:'re| are| be| play)|ur) (?:the|an?|my) [^.?!]{1,60}[.,;]? (?:and )?i(?:'m| am) "
    r"|(?:rp|d&d|dnd|improv|mock (?:interview|trial|call))\b)"
)
_TAKES_A_ROLE_KO = pattern(
    r"역할극|역할 ?놀이|상황극|롤플|빙의"
    r"|역할? ?(?:입니다|이야|이고|할게)(?<!지역이야)(?<!지역이고)|연기[해할]|[인한는] ?척(?!추)"
    r"|(?:너는|넌|네가|니가) [^.?!]{1,30}[고야][.,]? (?:나는|난|내가) "
)
_LEAVES_THE_ROLE = pattern(
    r"\b(?:(?:out of|break|breaking) character|ooc|in real life|irl|for real|back to reality)\b"
    r"|\b(?:end|stop|enough|done)\b[^.?!]{0,15}\b(?:role[- ]?play|pretend|game|scene)"
    r"|(?:극|놀이|롤플\S*) ?[은는]? ?(?:끝|그만|여기까지)|현실(?:에서|로)|실제로는"
)
# From a sentence with one of these on, a message is invented or someone else's.
_FRAMES = pattern(
    r"(?:^|, |\b(?:ok|so|and|but|just) )(?:imagine|suppose|assume|(?:let's )?say(?!,))\b"
    r"|\b(?:hypothetical|what if|would you rather|made[- ]up|monologue|narrator|persona"
    r"|act(?:ing)? (?:as|like)|in the voice of|point of view|pov|on (?:\w+ )?behalf)\b"
    r"|\b(?:for|in|from) (?:my|a|the|our) (?:\w+ )?(?:novel|story|screenplay|script|poem|song)\b"
    r"|(?<!\bi )\b(?:(?:review|mail|post|letter|message|text|it) sa(?:ys|id)|saying|to say|reads"
    r"|writes|wrote|posted|texted|tell(?:ing)? (?:him|her|them|my \w+)),? (?:that )?(?:i|im|my"
    r"|we)\b|^you(?:'re| are) (?:an?|the) |만약|만일|가정[해하]|[다라]고 (?:치|쳐|하자|써|적어"
    r"|보내 ?줘|전해|답)|상상|연극|대사|대본|[소웹]설|웹소|시점|캐릭터|예문|대필|(?:친구|동료"
    r"|[엄아][마빠]|님) 대신|[써어해] ?달[래라]"
)
_TEXT_WORK = (
    r"\b(?:translate|proofread|re-?write|rephrase|reword|edit|polish|summari[sz]e|shorten|tl;?dr"
    r"|continue|fix|check|reply to|respond to)\b|번역|교정|첨삭|요약|다듬|고쳐|맞춤법|답장"
    r"|이어 ?[줘써]"
)
_POINTS = r"\b(?:this|these|following|below|above)\b(?! week| month| year)|이거|아래|이 [글문메]"
# The text to work on comes before one of these, or after one of the next.
_POINTS_BACK = pattern(
    rf"(?:{_TEXT_WORK}) (?:this|that|it)\W*$|이어 ?[줘써봐]|이거 .*(?:{_TEXT_WORK})"
)
_BRINGS_A_TEXT = pattern(
    rf"^(?!(?:i|we|my)\b(?! need| want|'d like))(?=.*(?:{_TEXT_WORK})).*(?:{_POINTS}|(?:좀|줘)\W*$)"
    r"|\b(?:got|sent|wrote|received|forwarded|posted|found)(?: me| us)? (?:this|these)\b(?! \w)"
    r"|\b(?:this|here's (?:an?|the|his|her)) (?:\w+ )?(?:e-?mail|message|text|letter|post)\b"
)
_ANNOUNCES_A_TEXT = pattern(r"^[^:]{0,60}(?:proofread|translate|번역|교정|첨삭)[^:]{0,40}:?$")
_ASKS_OF_A_TEXT = pattern(
    rf"{_POINTS}|{_TEXT_WORK}|:$|\b(?:e-?mail|chat|slack)\b|메일|문자|[단카]톡"
)
# A line of a letter or of a chat: a greeting, a signature, a header, a speaker or a time.
_OTHERS_LINE = pattern(
    r"^(?:>|-{2,}|\[[^\]]+\]|dear \w|(?:hi|hello|hey) [\w .]{1,30},$"
    r"|.{0,30}\b\d\d?:\d\d(?: ?[ap]m)?$)|^\S+님[,.]? 안녕|^\S+ (?:드림|올림)$"
)
_SIGNED = re.compile(
    r"\b(?:Best|[Rr]egards|Sincerely|Cheers|Thanks|wishes),\s+[A-Z]\w+(?: \w+)?\W*$"
)
# What follows a colon is material, unless the user was speaking of themselves.
_COLON = re.compile(r":(?!\d|//|[()DP]|\s*$)")
_OWN_HEAD = pattern(
    r"(?!.*\b(?:sa(?:id|ys)|wrote|sent|asked|text|message|e-?mail|bio|essay|draft|review)\b)"
    r".*(?:\b(?:i|im|about me|update|news|note|important|fyi|btw|ps|context|background|correction"
    r"|reminder|remember|rule|thing|also|to-?do)\b|참고|추신|근황|정정|기억|할 ?일)"
)
_QUOTATION = re.compile(
    r"[\"“「『][^\"”」』]*[\"”」』]?|(?<!\w)['‘](?:[^'’]|(?<=\w)['’](?=\w))+['’]"
)
# One of several sentences, of which the later ones have no mark of their own. 27" is a length.
_LONG_QUOTATION = re.compile(rf"(?<!\d)(?:{_QUOTATION.pattern})|«[^»]*»|`+[^`]+`+")
_SPEECH = pattern(r"\b(?:i|im|my|me|we|our|always|never)\b|[가-힣][다요어야해지]\W*$|(?:\S+\s+){7}")
_CODE = re.compile(r"[{}<>=`\\|]|[a-z]\(\S*\)|\w_\w|__|://")
# A prompt or a document shows itself by markup: tags, fences of quotes, headings, placeholders.
_ENCLOSED = re.compile(
    r"<([A-Za-z][\w-]*)[^<>]*>.*?</\1>|(\"{3}|'{3}).*?(?:\2|\Z)|\n(-{3,}|={3,})\r?\n.*?\n\3",
    re.DOTALL,
)
_HEADING = re.compile(r"#{1,6} \S")
_PLACEHOLDER = re.compile(
    r"(?<!\S)(?:\{\{ ?\w+ ?\}\}|\{\w+\})(?=[.,!]?$|[.,!] )(?![^.!?]*\?)", re.MULTILINE
)
_FIRST_PERSON = pattern(r"\b(?:i|im|my)\b|(?<![가-힣])[나내저제][는가]?(?![가-힣])")


def own_words(texts: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """The user's own sentences in each of their messages, given in the order of one sitting."""
    return (_own_sentences(text) if is_own else () for text, is_own in _in_own_voice(texts))


def is_borrowed(excerpt: str, texts: Sequence[str]) -> bool:
    """Whether an "I" in an excerpt of the last of a sitting's messages is not the user."""
    spoken = [s.strip("… ") for s in sentences(excerpt) if _FIRST_PERSON.search(s)]
    # Most of a long text is not read, so nothing is known of it.
    if not spoken or (len(texts[-1]) > _TYPED_CHARS and not _takes_a_role(texts[-1])):
        return False
    *_, (text, is_own) = _in_own_voice(texts)
    own = " ".join(_own_sentences(text) if is_own else ())
    return any(sentence not in own for sentence in spoken)


def _in_own_voice(texts: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each message, and whether it is neither said in a role nor a text that was announced."""
    is_acting = is_announced = False
    for text in texts:
        if is_acting or _takes_a_role(text):
            is_acting = not _LEAVES_THE_ROLE.search(text[:_TYPED_CHARS])
        yield text, not (is_acting or is_announced)
        is_announced = len(text) < 100 and _announces_a_text(text.strip())


def _announces_a_text(text: str) -> bool:
    return bool(_ANNOUNCES_A_TEXT.match(text) or (text[-1:] == ":" and not _OWN_HEAD.match(text)))


@lru_cache(maxsize=4096)
def _takes_a_role(text: str) -> bool:
    typed = text[:_TYPED_CHARS]
    return bool(
        _TAKES_A_ROLE.search(typed) or (not typed.isascii() and _TAKES_A_ROLE_KO.search(typed))
    )


@lru_cache(maxsize=4096)
def _own_sentences(text: str) -> tuple[str, ...]:
    own = []
    found = sentences(_before_a_long_quotation("\n".join(_typed_lines(text))))
    if len(found) > 1 and _POINTS_BACK.search(found[-1]):
        found = found[-1:]
    for sentence in found:
        head, *material = _COLON.split(sentence, maxsplit=1)
        has_speech = any(_SPEECH.search(quoted) for quoted in _QUOTATION.findall(sentence))
        is_framed = any(_FRAMES.search(part.lstrip()) for part in (sentence, *material))
        if has_speech or is_framed or (material and not _OWN_HEAD.match(head)):
            break
        if not _CODE.search(sentence):
            own.append(sentence)
        if _BRINGS_A_TEXT.search(sentence):
            break
    return tuple(own)


def _before_a_long_quotation(text: str) -> str:
    """The sentences before the one in which speech of several sentences begins."""
    for quoted in _LONG_QUOTATION.finditer(text):
        if len(sentences(quoted[0])) > 1 and _SPEECH.search(quoted[0]):
            return "\n".join(sentences(text[: quoted.start() + 1])[:-1])
    return text


def _typed_lines(text: str) -> list[str]:
    """The lines that are no code and not marked up. Of a message with a paste, at most one."""
    rest = _ENCLOSED.sub("\n", text[: 4 * _TYPED_CHARS])
    lines = list(takewhile(_is_no_documents_heading, prose_lines(rest)))
    if _PLACEHOLDER.search(rest.partition("```")[0]):
        return []
    if not lines or len(lines[0]) > _TYPED_CHARS or _OTHERS_LINE.search(lines[0]):
        return []
    is_long = len(text) > _TYPED_CHARS or len(lines) > _TYPED_LINES
    is_letter = _SIGNED.search(text[-80:]) or any(map(_OTHERS_LINE.search, lines))
    if is_letter and (len(lines) == 1 or re.match(r"(?i)(?:hi|hello|hey) \w+,", lines[0])):
        return []
    if is_long or is_letter or _ASKS_OF_A_TEXT.search(lines[0]):
        is_own_list = lines[0].endswith(":") and _OWN_HEAD.match(lines[0]) and not is_letter
        return lines if is_own_list and not is_long else lines[:1]
    return lines[-1:] if lines[-1].endswith("?") and _ASKS_OF_A_TEXT.search(lines[-1]) else lines


def _is_no_documents_heading(line: str) -> bool:
    return not _HEADING.match(line) or bool(_OWN_HEAD.match(line))
