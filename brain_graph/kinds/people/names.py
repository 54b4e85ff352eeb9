"""Tells when two spellings are one name, despite letter case, spacing, honorifics and titles."""

import re
from collections.abc import Container
from functools import lru_cache

from brain_graph.language.encodings import normalize
from brain_graph.language.sentences import one_line
from brain_graph.language.terms import fold

_KOREAN_TITLES = (
    "대표이사|대표|부사장|사장|회장|전무|상무|이사|본부장|센터장|실장|팀장|파트장|부장|차장|과장|대리|주임"
    "|사원|책임|선임|수석|매니저|디렉터|파트너|심사역|연구원|교수|박사|선생|변호사|회계사|세무사|원장"
    "|작가|기자|고문|선배|프로|부대표|공동대표|부회장|부원장|부문장|그룹장|지점장|국장|소장|총괄|리드"
    "|위원|사무관|주무관|노무사|변리사|개발자|디자이너|엔지니어|PM|PO|VP|C[EFMOPST]O"
)
_TITLE = rf"(?:{_KOREAN_TITLES})"
# What stands before a title without being a name, as in 마케팅 팀장 and 영업본부장.
_UNIT = (
    r"(?:마케팅|영업|개발|디자인|인사|재무|기획|운영|전략|경영|기술|연구|홍보|회계|법무|구매|생산|품질"
    r"|고객|지원|사업|신사업|제품|보안|총무|물류|데이터|인프라|플랫폼|서비스|콘텐츠|해외|투자"
    r"|[A-Z]{2,3}(?=[ ]?[가-힣]*장))+"
    r"(?:팀|본부|부|실|센터)??"
)
_POST = rf"(?:{_UNIT} ?)?{_TITLE}(?: ?{_TITLE})?"
_HONORIFIC = re.compile(r"(?<=[가-힣A-Za-z.]{2}) ?(?:님|씨)$")
_ONLY_A_POST = re.compile(_POST)
# A title needs a space or a whole name before it: 김이사 may be all that is known of someone.
_NAME_AND_POST = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?:{_POST}|{_UNIT}(?<=[팀부실터])) (?P<name>[가-힣]{{3}})(?: ?{_POST})?",
        rf"(?P<name>[가-힣]{{3,4}}) (?:\S+ )?\S*{_TITLE}",
        rf"(?P<name>.*?[가-힣A-Za-z]{{2}}) {_POST}",
        rf"(?P<name>[가-힣]{{3}}|[가-힣 ]+?[가-힣]{{3}}){_POST}",
    )
)
_BEFORE_NAME = re.compile(r"^(?:@|(?:mr|mrs|ms|mx|dr|prof)\.? (?=\S))", re.IGNORECASE)
_KOREAN_NAME = re.compile(r"[가-힣]{3,4}")
_REMARK = re.compile(r" ?\(([^()]+)\)$")
_BETWEEN_NAMES = re.compile(
    r" (?:and|&|및|/) |[,;、](?! ?(?:jr|sr|ph)\b)|(?<=[가-힣])[/·](?=\w)", re.IGNORECASE
)
ME = frozenset(("me", "i", "myself", "나", "저", "본인", "내", "제", "내가", "제가"))
_NOBODY = re.compile(
    rf"|{'|'.join(ME)}|we|us|(?:the )?team|all|everyone|tbd|unassigned|none|nobody|n a"
    r"|우리|모두|전원|팀|미정"
)


def bare_name(name: str) -> str:
    """Remove titles: `Dr. Ana Lopez` is Ana Lopez, and `김민수 대표님` is 김민수."""
    tidy = one_line(normalize(name))
    called = _HONORIFIC.sub("", _BEFORE_NAME.sub("", tidy))
    if len(called) > 60 or _ONLY_A_POST.fullmatch(called):
        return called
    found = next(filter(None, (pattern.fullmatch(called) for pattern in _NAME_AND_POST)), None)
    return (found["name"] if found else called).strip() or tidy


@lru_cache(maxsize=100_000)
def name_key(name: str) -> str:
    """Return what all spellings of a name have in common."""
    bare = fold(bare_name(name))
    words = re.findall(r"\w+", re.sub(r"[-'’]", "", bare))
    return re.sub(r"(?<=[가-힣]) (?=[가-힣])", "", " ".join(words)) or bare


def short_keys(name: str, role: str | None) -> set[str]:
    """Return the keys of shorter ways to call someone: Ana, Lopez, Ana L., 민수, 김 대표."""
    plain, remark = without_remark(name)
    if remark:
        return {name_key(plain), *short_keys(plain, role)}
    key = name_key(name)
    if _KOREAN_NAME.fullmatch(key):
        return {key[-2:], key[-2:] + "이", key[0] + name_key(role or "")} - {key[0]}
    words = key.split()
    if len(words) < 2:
        return set()
    first, last = words[0], words[-1]
    return {first, last, f"{first} {last[0]}", f"{first} {last}", f"{last} {first}"} - {key}


def without_remark(name: str) -> tuple[str, str]:
    """Split `Ana Lopez (Acme)` into the name and the remark."""
    remark = _REMARK.search(name)
    return (name[: remark.start()], remark[1]) if remark and remark.start() else (name, "")


@lru_cache(maxsize=100_000)
def keys_in(names: str) -> frozenset[str]:
    """Return the key of a name, and for `Ana and Ben` those of each."""
    return frozenset(map(name_key, [names, *_BETWEEN_NAMES.split(names)]))


def names_in(names: str) -> list[str]:
    """Split `Ana and Ben` into names. A comma inside a link or brackets parts nothing."""
    masked = re.sub(r"\[\[[^\[\]]*\]\]|\([^()]*\)", lambda part: "_" * len(part[0]), names)
    edges = [0, *(n for wall in _BETWEEN_NAMES.finditer(masked) for n in wall.span()), len(names)]
    parts = (names[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True))
    return list(filter(None, parts))


def replacing_names(names: str, keys: Container[str], replacement: str) -> str:
    """Replace each name of `Ana and Ben` whose key is in `keys`."""
    if name_key(names) in keys:
        return replacement
    parts = re.split(f"((?:{_BETWEEN_NAMES.pattern}) ?)", names, flags=re.IGNORECASE)
    return "".join(replacement if name_key(part) in keys else part for part in parts)


def names_a_person(name: str) -> bool:
    return not _NOBODY.fullmatch(name_key(name))
