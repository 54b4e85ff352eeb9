"""Picks the sentences in which the user tells of something lasting, and never cuts or rewords.

It reads only English and Korean. It quotes some passing events, and misses a fact that is only
implied or is a bare "yes". A paste with no greeting, signature, markup or request around it passes
for the user's own words.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

from brain_graph.kinds.facts.fallback.promises import ANY_DAY, days_after, promise_in
from brain_graph.kinds.facts.fallback.voice import own_words
from brain_graph.language.changes import tells_of_a_change
from brain_graph.language.korean import PAST_SYLLABLES
from brain_graph.language.patterns import pattern
from brain_graph.language.sentences import estimate_tokens, has_code
from brain_graph.language.topics import content_words

FactKind = Literal["instruction", "constraint", "fact", "person", "preference"]

_SHORT_MESSAGE_TOKENS, _LONGEST_SENTENCE_TOKENS = 45, 100

_I = r"\b(?:i|we(?!ll\b|re\b))(?:'(?:m|ve|re))?"
_PAST = r"(?:\w+[^e\W]ed|got|had|went|was|were|did|took|made|gave|bought|found|lost|came|spent)\b"
_BACKGROUND = "[는은인한운]데|[어아해라져돼와가]서|니까|거든|이라|니다|[어해네든]요|[함됨음]"
# Clauses are told apart only to judge and compare sentences.
_JOINT = pattern(
    r"[,;:](?!\S)|\s[-–]+\s|[—…()]|\.{2,}|\b(?:lol|btw|tho|but|because|cuz|(?:since|as)(?= i\b)"
    r"|now that)\b|\b(?:so|and)(?= (?:i|im|my|we|can|what|how|any)\b)|\s(?=(?:can|could) (?:you"
    rf"|u)\b)|(?:{'|'.join(f'(?<={ending})' for ending in _BACKGROUND.split('|'))})\s|[ㄱ-ㅣ]+"
)
_PADDING = pattern(
    r"\b(?:oh|ok|okay|and|so|also|anyway|hey|hi|yeah|fyi|by the way|remember(?: that)?|actually"
    r"|just so you know|as you know|like i said|i told you|i should mention(?: that)?|just|really"
    r"|strict(?:ly)?|totally|basically|please|for (?:\w+ )?(?:years|ages)(?: now)?|since \d{4}"
    r"|참고로|근데|사실|완전)\b"
)
_ASKS = pattern(
    r"(?:what|how|where|which|who|why|when|any\w*|if|unless|is|are|does|should|wish|can|could"
    r"|would|let)(?:'s)?\b(?!\Wt)|(?:do|did|am|have|has|will) (?:i|you|u|we|there)\b|\w+ (?:me"
    r"|us)\b|.*(?:\?|줘|주세요|까요?|추천|싶\S*)\W*$"
)
# A statement inside an unpunctuated request: "whats a good gym i just moved here".
_EMBEDDED = pattern(
    r"(?<!\S)(?!(?:if|wh\w+|how|like|as|than|wish|can|[cw]ould|should|do|did|am)\b)\S+ (i\b[^?]*)$"
)
# An opinion, a wish, a mood or a plan, or a remark on the conversation.
_STANCE = pattern(
    rf"{_I} (?:(?:\w+ly|still|always|never|very|am|are|was|have|had|been|do|\w+n't|not) )*"
    r"(?:think|thought|wonder|look|(?<!only )(?<!not )want|wanna|need|hop[ei]|wish|guess|suppose"
    r"|mean|see\b|underst|know|knew|believe|agree|appreciate|ask|curious|sure|sorry|consider|glad"
    r"|excited|heard|feel|felt|forg[eo]t|try|remember|reali[sz]|[wc]ould|should|might|may\b"
    r"|can (?!only|never)|will (?!only|n)|going|gonna|to\b|\w+ (?:it|that|this|these|those|how)\b"
    r"|\w+ (?:\w+ )?question)|\b(?:i|we)'ll\b|\bi'd (?!rather)|\byour?\b|\b(?:like|if) i'?m?\b|겠"
    r"|려고|[할갈볼줄]게|모르|궁금|고마|감사|^(?:it|that|th[ie]se?|those|they|there|now|what)(?:'s"
    r"|'re)?\b"
)
_STATE = pattern(rf"{_I} (?!{_PAST})\w|^(?:my|our) (?:\S+ ){{1,3}}(?:is|are|has)\b")
_WHAT_ONE_IS = pattern(r"i(?:'m| am| have| live)(?! \w+ing)(?: \S+){1,4}|.*(?:allerg|알레르기).*")
# The speaker is named, or left out as chat leaves them out.
_OF_SELF = pattern(
    rf"{_I}\b|\b(?:my|our)\b|^(?:\w+ly |never )?{_PAST} (?!it\b|th(?:at|is|em)\b)"
    rf"|^\w+(?: \w+)? here\W*$|(?<![가-힣])(?:나|난|나는|내|저|전|저는|제가|우리|저희) "
    rf"|\S+ \S+ .*(?:[{PAST_SYLLABLES}있]|{_BACKGROUND}$)"
)
_PASSING = pattern(
    r"\b(?:right now|today|tonight|yesterday|this (?:morning|afternoon))\b|오늘|어제|방금"
)
_INSTRUCTION = pattern(
    r"^(?!(?:what|why|how|is|does|should)\b).*?(?:(?:^|\b(?:please|pls|also|and|btw|oh|ok),? "
    rf"|\byou (?:to |should |must )?)(?:always|never|don't ever) (?!mind|{_PAST})\w+ \w"
    r"|\b(?:from now on|going forward)\b(?!,? (?:i|we|my|our)\b)|(?:^|, |don't "
    r"|please )call me (?!at|on|back)|^(?:don't|do not|stop) .*\b(?:with me|to me|again"
    r"|any ?more)\W*$|^stop (?:using|adding|saying)|\b(?:whenever|when|every time) (?:i ask"
    r"|you \w+ (?:me|my|an?)\b)|.{12}, always\W*$|라고 불러|\b(?:keep|make|want|prefer"
    r"|hate) (?:\w+ ){0,3}(?:answers|replies|responses)\b|(?:앞으로|앞으론|이제부터|다음부터|항상"
    r"|언제나|매번|절대|존댓말|반말)(?! 그렇게).*(?:줘요?|세요|마|[답말]해)\W*$)"
)
_ON_ANSWERING = pattern(
    r"\b(?:answers|replies|responses|be (?:called|addressed|answered))\b"
    r"|(?:^|\b(?:always|never|to) )(?:answer|reply|respond)\b|답변|대답|답[해하]|말투|반말|존댓말"
)
_ALLERGY = pattern(r"allerg|intoleran|알레르기|알러지")
_CONSTRAINT = pattern(
    r"\b(?:can't|cannot|can never|mustn't|must not|not (?:allowed|supposed|able) to|unable to"
    r"|can only)\b(?! (?:wait|believe|decide|seem|find|figure|remember|get|think|help|stop|stand"
    rf"|tell)\b)|\bto (?:avoid|stay (?:off|away)|cut|limit)\b|^no \w+ for me|{_ALLERGY.pattern}"
    r"|\bdiagnos|(?<!\bit )(?<!that )(?<!this )\bmakes me (?!think|wonder|feel|want|happy)"
    r"|\bgives me (?!an? )|\b(?:don't|doesn't|do not|never|won't|no longer) (?:eat|drink|drive"
    r"|touch)s?\b|(?<![가-힣])못 ?(?!했|봤|찾|알아)[가-힣]|면 안 ?[돼되된됨]|지 ?말[라래]|금지"
    r"|안 (?:먹|마[시셔심])|[먹시]으?면 \S+|진단|수술|임신|다[쳤쳐]|약을? ?먹|복용"
    r"|[증염병]이? (?:있|심)"
)
_PREFERENCE = pattern(
    r"\b(?:prefer\w*|(?<!s )likes?(?! an? )|loves?|enjoys?|hates?|dislikes?|avoids?|refuse|aversion"
    r"|can't stand|fan of|rather|favou?rite|i only)\b|좋아[하해함한합]|싫|선호|질색|취향"
)
# Whatever leads up to it: "I just remembered how much I love Lisbon".
_OWN_TASTE = pattern(
    r"(?<!if )\bi (?:(?:\w+ly|just|still|also|do|don't|always|never|used to) )*(?:like|love|enjoy"
    r"|dislike|hate|prefer|can't stand)(?:d|ed)? (?!(?:it|that|this|these|those|them|how|what|your?"
    r"|the (?:idea|way|sound))\b)\w"
)
_JUDGED = pattern(
    r"\b(?:(?:dis)?liked|loved|hated|enjoy(?:ed|ing)|drawn to|(?:really|not|more) into)\b"
    r"|좋[았더]|별로|재[미밌]"
)
_LIKE_AS_SIMILAR = pattern(
    r"(?:[,.]|\b(?:something|things|more|(?:sound|seem|feel|look)s?)) like\b"
)
_KIN = pattern(
    r"(?:\b(?:my|our) (?:[\w-]+ ){0,2}|^)(?:wife|husband|partner|fianc[eé]e?|\w*friend|mom|mum|dad"
    r"|mother|father|parents|sons?|daughters?|kids?|child(?:ren)?|baby|sister|brother|grand\w+"
    r"|boss)\b|(?<![가-힣])(?:아내|와이프|남편|[여남]자?친|엄마|아빠|어머니|아버지|부모님|딸|아들"
    r"|애[가들기]|아이[가는]|첫째|둘째|[여남]?동생|언니|오빠|누나|할머니|할아버지)"
)
_GOES_ON = pattern(r"(?:she|he|her|his|they|it)(?:'s|'re)?\b[^?]*$|[^?]*\b(?:too|either)\W*$")
# A sitting is read again from its start after each new message.
_has_code = lru_cache(maxsize=2048)(has_code)


class Statement(NamedTuple):
    """`text` is whole sentences of the message, and `claim` the clauses of it that tell."""

    text: str
    kind: FactKind
    claim: str


def read_turns(texts: Iterable[str]) -> Iterator[list[Statement]]:
    """The statements in each of a user's messages, which are given in the order of one sitting."""
    given, is_about_code = list(texts), False
    for text, own in zip(given, own_words(given), strict=True):
        # From then on, "I can't resize it" is most likely about the code.
        is_about_code = is_about_code or _has_code(text[:6_000])
        found = _statements(text.strip(), own)
        sure = (s for s in found if s.kind == "instruction" or _WHAT_ONE_IS.fullmatch(s.claim))
        yield list(sure if is_about_code else found)


def kind_of(text: str) -> FactKind:
    """The kind of a fact in anyone's words, such as "The user cannot eat sesame"."""
    is_order = _ON_ANSWERING.search(text) or _INSTRUCTION.match(text[:1000])
    return "instruction" if is_order else _subject_of(text)


def tells_of_a_taste(text: str) -> bool:
    return bool(_PREFERENCE.search(_LIKE_AS_SIMILAR.sub("", text)) or _JUDGED.search(text))


def tells_of_the_past(text: str) -> bool:
    return bool(re.search(rf"(?i)\b{_PAST}|[었았했였]", text))


def without_padding(text: str) -> str:
    """`text` without the words by which two wordings of one fact differ."""
    plain = re.sub(r"(?i)\bi(?:['’]?ve| have) been\b|^as(?= an? \w+$)", "I am", text)
    return " ".join(_PADDING.sub("", plain).split())


def last_day(statement: Statement, said_on: date) -> date | None:
    """The end that a statement names, unless it also tells of something that may outlast that."""
    ends = {clause: _end_in(clause, said_on) for clause in statement.claim.split("; ")}
    beside = (c for c, end in ends.items() if not end and f"so {c}" not in statement.text)
    if any(_ALLERGY.search(clause) or _STATE.search(clause) for clause in beside):
        return None
    return max(filter(None, ends.values()), default=None)


def _end_in(clause: str, said_on: date) -> date | None:
    if not re.search(r"(?i)til|까지", clause) or re.search(rf"(?i){_I} {_PAST}|[었았했였]", clause):
        return None
    ends = days_after("until", re.sub(r"(?i)\btill?\b", "until", clause), said_on)
    return next(iter(ends), None)


@lru_cache(maxsize=4096)
def _statements(text: str, own: tuple[str, ...]) -> list[Statement]:
    found: list[Statement] = []
    for sentence in own:
        if found and _GOES_ON.match(sentence) and (both := f"{found[-1].text} {sentence}") in text:
            kind = "constraint" if _CONSTRAINT.search(sentence) else found[-1].kind
            found[-1] = Statement(both, kind, f"{found[-1].claim}; {sentence}")
        elif statement := _statement(sentence):
            found.append(statement)
    is_short = estimate_tokens(text) <= _SHORT_MESSAGE_TOKENS and " ".join(own) == text
    if is_short and not found and (claim := _background(own)):
        return [Statement(text, _subject_of(claim), claim)]
    # Two statements stay two, so that each can be corrected alone.
    return [found[0]._replace(text=text)] if is_short and len(found) == 1 else found


def _background(own: Sequence[str]) -> str:
    """What a short message states beside a question: "dyslexic here, so how do I …?"."""
    clauses = [without_padding(c.strip()) for sentence in own for c in _JOINT.split(sentence)]
    if any(promise_in(s, ANY_DAY) for s in own) or not any(map(_ASKS.match, clauses)):
        return ""
    told = (c for c in clauses if not (_ASKS.match(c) or _STANCE.search(c) or _PASSING.search(c)))
    return "; ".join(c for c in told if len(content_words(c)) > 1)


@lru_cache(maxsize=4096)
def _statement(sentence: str) -> Statement | None:
    if estimate_tokens(sentence) > _LONGEST_SENTENCE_TOKENS:
        return None
    if _INSTRUCTION.match(sentence):
        return Statement(sentence, "instruction", sentence)
    clauses = (without_padding(part.strip()) for part in _JOINT.split(sentence))
    told = list(filter(_tells, map(_without_request, clauses)))
    if promise_in(sentence, ANY_DAY) or re.match(r"(?i)if (?:i|we)\b", sentence):
        told = list(filter(_ALLERGY.search, told))
    claim = "; ".join(told)
    kind = _subject_of(claim)
    # "Here is my colleague's note:" only leads to something.
    is_lead = kind == "fact" and sentence.endswith(":")
    return Statement(sentence, kind, claim) if told and not is_lead else None


def _without_request(clause: str) -> str:
    if not _ASKS.match(clause):
        return clause
    return inner[1] if (inner := _EMBEDDED.search(clause)) else ""


def _tells(clause: str) -> bool:
    if _CONSTRAINT.search(clause) or _OWN_TASTE.search(clause):
        return True
    if _STANCE.search(clause) or len(clause.split()) < (2 if content_words(clause) else 3):
        return False
    if tells_of_a_change(clause) or _end_in(clause, ANY_DAY):
        return True
    is_korean_taste = not clause.isascii() and _PREFERENCE.search(clause)
    is_own = _OF_SELF.search(clause) or _KIN.search(clause) or is_korean_taste
    return bool(is_own) and not _PASSING.search(clause)


def _subject_of(text: str) -> FactKind:
    if _CONSTRAINT.search(text):
        return "constraint"
    return "person" if _KIN.search(text) else "preference" if _PREFERENCE.search(text) else "fact"
