"""Splits a Korean word into its stem and its particles or verb ending, without a dictionary."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

# noun: 예산을. action: a noun used as a verb, 승인했다. verb: a native verb or adjective, 올린다.
Kind = Literal["noun", "action", "verb"]

_VERB_ENDING = (
    r"(?:다|고|며|면|서|요|자|지|기|게|는|던|죠|까|네|도록|지만|는데|니까|므로|려고|려면|거나|면서"
    r"|야|도|어|으며|으나|으면|음|세요|라|나|대|데|줘|기로|기를|기에|기는|기가|기도|는지|는것)"
)
_ACTION = re.compile(
    rf"(?P<stem>.+?)(?P<ending>(?:[하되]|시키|드리|받){_VERB_ENDING}+"
    r"|(?:했|됐|하였|되었|되어|하여|하겠|시켰|시킨|시킬|드렸|드립|드릴|받았|합니|됩니|합시).*"
    r"|[한된]다.*|[할될](?:까|게|지|래|수).*|[해돼](?:야|서|요|도|주|줘|줄|보|봐|봤|볼|라|달).*)"
)
_SHORT_ACTION = re.compile(r"(?P<stem>..+)(?P<ending>[한할함해된될됨돼]|적인|적으로)")
_COPULA = re.compile(
    r"(?P<stem>.+?)(?P<ending>입니다|입니까|이다|이었.+|이에요|이야|이고|이며|이라.*|이지만|이면"
    r"|이네요?|이죠|인데요?|인가요?|(?<=..)(?:예요|였.+|라는|라고|라서|인지))"
)
_VERB = re.compile(
    r".*(?:니다|니까|[어아여워려져켜춰네세에게까나데래대]요|지만|는데|는지|도록|려고|려면|으면|으며"
    r"|면서|거나|[어아여워려져]서|[어아여워려져]야|다고|다는|다면|기로|는다|[을볼갈줄]까|[보가주쓰]자"
    r"|[리기이우추키내치지르쓰주보두][고며자]|[리기우추키르]는|죠)"
    r"|.+다|[있없않같싶많좋높낮].{0,2}"
)
_AFTER_CONSONANT = ("으로부터", "으로서", "으로써", "으로", "이랑", "이나", "은", "을", "이", "과")
_AFTER_VOWEL = ("로부터", "로서", "로써", "로", "랑", "는", "를", "가", "와")
_AFTER_EITHER = (
    *("에서", "에게", "한테", "께서", "까지", "부터", "보다", "처럼", "마다", "밖에", "조차"),
    *("대로", "만큼", "에", "의", "도", "만", "들", "님", "씩", "께"),
)
_PARTICLES = sorted((*_AFTER_CONSONANT, *_AFTER_VOWEL, *_AFTER_EITHER), key=len, reverse=True)
# After one syllable these are more often the end of a noun: 회의, 속도, 결과, 휴가.
_AMBIGUOUS = frozenset("의도만과가로와랑님들이께")
_SHORT_NOUNS = frozenset("앱웹팀돈집차책봇폰값빚땅방짐잠술밥약몸것등때중후전수일원명개시분월년주달")
_NOUN_ENDS = """
회의 협의 논의 문의 합의 동의 정의 강의 주의 편의 건의 결과 성과 효과 초과 통과 학과 치과 내과 평가
휴가 추가 허가 투자가 레이 웨이 페이 데이 베이 제이 케이 양이 린이 길이 높이 놀이 경로 고속도로 통로
플로 매크로 이크로 프로 인트로 속도 제도 빈도 온도 태도 한도 연도 년도 용도 강도 밀도 각도 만족도
난이도 인지도 정확도 신뢰도 완성도 중요도 충성도 해상도 선호도 의존도 기여도 참여도 조직도 제주도
경기도 강원도 복잡도 불만 미만 대만 권한 제한 기한 상한 하한 역할 분할 포함 결함 피해 손해 이해 올해
새해 침해 방해 캐나다 아젠다 어젠다 람다 판다 바다 재고 광고 보고 창고 사고 해고 공고 회고 투자 이자
기자 문서 부서 순서 필요 수요 중요 개요 주요 분야
"""
_NOUN_ENDINGS = tuple(_NOUN_ENDS.split())
_RIEUL, _SSANG_SIOT = 8, 20
# Every syllable that ends in ㅆ, as a past tense does, but for 있 and 겠. For a character class.
PAST_SYLLABLES = "".join(sorted(set(map(chr, range(ord("갔"), ord("힣"), 28))) - {"있", "겠"}))


class Split(NamedTuple):
    stem: str
    ending: str
    kind: Kind


@lru_cache(maxsize=50_000)
def split_word(word: str) -> Split:
    """Split off an ending: 예산안 + 을, 승인 + 했다. A native verb stays whole."""
    if word.endswith(_NOUN_ENDINGS):
        return Split(word, "", "noun")
    if match := _ACTION.fullmatch(word) or _SHORT_ACTION.fullmatch(word):
        if len(match["stem"]) == 1:
            return Split(word, "", "verb")
        return Split(_without_particles(match["stem"]), match["ending"], "action")
    copula = _COPULA.fullmatch(word)
    stem = _without_particles(copula["stem"] if copula else word)
    if not copula and not word.endswith(("보다", "마다")) and _is_verb(word, stem):
        return Split(word, "", "verb")
    return Split(stem, word[len(stem) :], "noun")


def is_particle(text: str) -> bool:
    """Whether Hangul that is attached to a Latin word or a number, as in `AWS에서`, is grammar."""
    # Tried after a consonant and after a vowel.
    return text in _PARTICLES or any(split_word(w + text).stem == w for w in ("가각", "가나"))


def _is_verb(word: str, stem: str) -> bool:
    is_past = any(_final_consonant(syllable) == _SSANG_SIOT for syllable in word)
    # After a consonant 는 is never the particle: 먹는, 찾는.
    is_participle = stem == word and len(word) > 1 and word.endswith("는")
    return is_past or is_participle or bool(_VERB.fullmatch(word))


def _without_particles(word: str) -> str:
    # Particles stack, as in 고객들에게는, but never deeper than this.
    for _ in range(3):
        particle = next((p for p in _PARTICLES if _ends_in_particle(word, p)), None)
        if particle is None or word.endswith(_NOUN_ENDINGS):
            break
        word = word.removesuffix(particle)
    return word


def _ends_in_particle(word: str, particle: str) -> bool:
    stem = word.removesuffix(particle)
    if stem in (word, ""):
        return False
    if len(stem) == 1 and particle in _AMBIGUOUS and stem not in _SHORT_NOUNS:
        return False
    final = _final_consonant(stem[-1])
    if particle in _AFTER_CONSONANT:
        return final != 0
    if particle in _AFTER_VOWEL:
        return final == 0 or (final == _RIEUL and particle.startswith("로"))
    return True


def _final_consonant(syllable: str) -> int:
    return (ord(syllable) - ord("가")) % 28
