"""Masks credentials and private numbers in text: by their shape, or by the label before them."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from pydantic import BaseModel

from brain_graph.language.private_numbers import private_numbers
from brain_graph.language.terms import STOP_WORDS
from brain_graph.language.topics import content_words

MASK = "[secret masked]"

_GAP = r"(?:[\s>]|\\[nr]){1,40}+"
_KEY_END = r"-----END[ A-Z]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----"
# A header with no key after it is only a mention.
_PRIVATE_KEY = re.compile(
    rf"""
    -----BEGIN[ A-Z]{{0,30}}PRIVATE\ KEY(?:\ BLOCK)?-----
    (?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{{1,100}}+){{0,4}}
    (?: (?:{_GAP})?[\w+/=]{{24,}}+ | {_GAP}[\w+/]{{0,23}}+=[\w=]{{0,4}}+
      | {_GAP}(?!(?:and|to|or|through)\s)[A-Za-z\d+/]{{1,23}}+(?={_GAP}(?:=|{_KEY_END})) )++
    (?:(?:{_GAP})?{_KEY_END})?
    """,
    re.VERBOSE | re.ASCII,
)
_KNOWN_SHAPE = re.compile(
    r"""
    (?<![\w-])(?:
        (?:sk|pa|pplx|xai|tvly)-(?=[\w-]{0,200}(?:[A-Z]|[a-z\d]{20}))[\w-]{16,}
      | [sr]k_(?:live|test)_\w{12,}
      | (?:gh[pousr]|github_pat|hf|lsv2|gsk|npm|whsec|r8|pcsk|ntn|lin_api|do[opr]_v1|shp(?:at|ss)
          |sbp|sb_secret|dckr_pat|figd)_(?=\w{0,200}(?:[A-Z\d]|[a-z]{20}))[\w-]{20,}
      | (?:gl(?:pat|dt|rt|ptt)|xox[abeprs]|xapp|pypi|GOCSPX|sq0(?:csp|atp))
          -(?=[\w-]{0,200}\d)[\w-]{10,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | (?:AIza|ya29\.|hvs\.|AGE-SECRET-KEY-)[\w-]{30,}
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}
      | SG\.[\w-]{22}\.[\w-]{43}  # SendGrid
      | (?:SK|dapi|key-)[a-f\d]{32}\b | [a-f\d]{32}-us\d\d?\b  # Twilio, Databricks, mailers
      | [MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}  # Discord
      | (?:bot)?\d{8,10}:AA[\w-]{33}  # Telegram
      | (?<=hooks\.slack\.com/services/)T\w+/B\w+/\w+ | (?<=/api/webhooks/)\d+/[\w-]{30,}
    )
    """,
    re.VERBOSE | re.ASCII,
)
# Places where nothing but a credential can stand.
_KNOWN_PLACE = re.compile(
    r"""
    (?: ://[^\s:/@\[]{0,100}:(?=[^\s/]{1,200}@)(?P<address>[^\s/"',]+)(?=@)
      | \b(?:(?i:bearer)|(?i:authorization:\ (?:basic|token)))\ +
          (?P<header>(?=[\w.~+/-]{0,200}(?:\d|=|[a-z][A-Z]\w+[A-Z])|[A-Za-z]{20})
          [\w.~+/-]{7,}[\w=]=*)
      | (?: \bcurl\ [^\n]{0,200}?(?:-u|--user)\ ["']?[^\s:]{1,100}: | \bsshpass\ -p\ ?["']?
          | \bmysql\w{0,5}\ [^\n]{0,200}?(?<=\ )-p["']? ) (?P<argument>[^\s"'`]+)
      | <(?i:password|secret|token|api_?key)>(?P<element>[^<\s]{4,200})(?=</)
    )
    """,
    re.VERBOSE | re.ASCII,
)
_LABEL = re.compile(
    r"""
    (?: (?P<password>pass(?:word|wd|phrase|code) | (?<![a-z])(?:pwd?|pin(?:\ code|\ number)?)
          | (?<=[a-z][_.])pass | (?<![a-z])pass(?=["']?=|["']:)
          | 비밀\ ?번호 | 비번 | 패스워드 | 암호 | 핀\ ?번호)
      | (?P<token>secret(?:[_ -]?(?:access[_ -]?)?key(?:_base)?)? | token | credentials?
          | (?:api|access|account|private|auth|signing|encryption|master|license)[_ -]?key
          | 토큰 | 시크릿(?:\ ?키)? | (?:api|액세스|인증|비밀)\ ?키)
      | (?<!public.)(?<![a-z])key | (?<![가-힣])키
    )
    (?: (?P<assigned>(?:\\?["'`]|\*\*)?\]?[ \t]{0,20}(?::=|=>|=(?!=)|[:：])(?:\*\*)?[ \t]{0,20})
      | (?P<said>(?:\ (?:for|of|to|on|at)(?:\ [\w.@'-]{1,40}){1,5}?)?
          (?:\ (?:is|was)|['’]s|:)(?:\ (?:now|still|just|set\ to|changed\ to))?:?\s{1,3}
      | \ (?:to|as|-|→)\ | (?:[은는이가을를도]|이?랑)?:?\ (?:(?:이제|지금|그냥|아마)\ )? | [은는])
    )
    (?: (?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\\])){1,500}+)(?P=quote)
      | (?:\*\*|["'`“‘])? (?P<bare>(?:(?!&\w+=|\*\*|\\[n"])[!#-&(-+\--:<-_a-~])++)
    )
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# Every label above, and every password that is told in a sentence, has one of these in it.
_IN_A_LABEL = (
    *("pass", "pw", "pin", "secret", "token", "credential", "key"),
    *("비밀", "비번", "패스워드", "암호", "핀", "토큰", "시크릿", "키"),
)
_STANDS_FOR_ONE = re.compile(
    r"""
    \[secret\b.* | \$(?:[A-Z_][A-Z_\d]*|[a-z_]+|[{(].*) | [<{].* | %[(s].* | %\w+% | [*x.•_-]+
    | (?i:none|null|true|false|(?:your|my)[_ -][a-z_ -]+) | (?:https?://|~/|\./|/[a-z]+/).*
    """,
    re.VERBOSE,
)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[].*|[A-Za-z_]+(?:[._][A-Za-z_]+)+")
# "24-hour", "base64-encoded", "AES-256", a date, a time, a price, an e-mail address.
_ORDINARY = re.compile(
    r"""
    \d+(?:-\d+)?\+?(?:-[a-z]+)+ | [\w-]+-[a-z]+(?:ed|ble|ant|only|first) | [A-Z]{2,6}-\d{1,4}
    | \d{1,4}(?:[-./:]\d\d?){1,2} | \$[\d.]+[kKMB]? | [\d.]+% | [\w.]+@\w+\.[a-z.]+
    | (?i:1password|argon2\w*|sha\d+|base64|pbkdf2|oauth2)
    """,
    re.VERBOSE,
)
_COUNTED = re.compile(r" ?(?:[년원개자]|(?:char|digit|bit|byte|token|time|day|year))")
# What is said of a password, where the password itself could stand.
_DESCRIBES = re.compile(
    r"""
    \w{3,}(?<!e)ed | \w{3,}(?:[ai]ble|less) | \w*(?:thing|where)
    | (?:in|un)?(?:correct|valid|secure|safe|known|set|necessary|important|clear|usual|changing)
    | wrong|right|weak|strong|short|long|(?:weak|strong|short|long|bett|easi|hard|saf)er
    | easy|hard|simple|complex|tricky|difficult|obvious|good|great|fine|okay|nice|perfect|awful
    | terrible|stupid|silly|dumb|lame|weird|ridiculous|annoying|confusing|missing|working|failing
    | expiring|pending|empty|blank|gone|lost|stolen|forgotten|hidden|shown|given|taken|written
    | broken|used|sent|kept|reset|stale|dead|same|different|similar|identical|unique|random|secret
    | private|public|personal|confidential|sensitive|optional|mandatory|essential|crucial|critical
    | vital|enough|sufficient|temporary|permanent|current|active|ready|done|default|plain|plaintext
    | numeric|alphanumeric|lowercase|uppercase|here|there|below|above|inside|online|down|back|mine
    | yours|ours|theirs|hers|this|that|what|which|again|anymore|anyway|already|also|still|just
    | actually|really|probably|definitely|exactly|basically|literally|currently|always|never|like
    | though|either|today|tomorrow|please|string|text|bytes|varchar|boolean|undefined|password
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ENDS_CLAUSE = re.compile(
    r"""
    [*"'`”’]{0,2}
    (?: [ \t]*(?:$|[\r\n.,;!)]) | [ ]+[^\w\s] | [ ]*[ㅋㅎ]
      | [ ](?:and|but|so|if|for|now|btw|by[ ]the[ ]way|in[ ]case|please|lol|ok|okay|all|with)\b
      | [ ]?(?:이?(?:야|고|다|니까|거든|라고|었|래)|입니|이에요|예요|에요|였|임|인데|요)
      | [ ]?으?로[ ](?:바꿨|바꿔|바꾸|바뀌|변경|설정) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PHRASE = re.compile(
    r"""
    \bpass(?:word|phrase|code)(?:\ (?:for|to)(?:\ [\w'-]{1,40}){1,4}?)?(?:\ is|\ was)(?:\ now)?:?[ ]
    (?P<words>[a-z\d]{1,30}(?:\ (?!(?:and|but|so|if|for|now|btw|by|please|lol|ok|all|with)\b)
      [a-z\d]{1,30}){1,11})
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MEASURE = re.compile(
    r"characters?|chars|digits?|letters?|numbers?|words?|old|\w+ly", re.IGNORECASE
)
_IN_HANGUL = re.compile(
    r"""
    (?:비밀\ ?번호|비번|패스워드|(?<![가-힣])암호|(?i:password)(?:\ is)?)
    (?:[은는이가를을]|\ ?[:：])?\ (?:(?:이제|지금|그냥|아마)\ )?["'“‘]?
    (?P<word>(?=[\w!@\#]{0,30}[가-힣])[\w!@\#]{2,30}?)["'”’]?
    (?: \ ?(?:이?야|이에요|[예에]요|입니다|이고|인데요?|이?거든요?|이었어요?|였어요?)(?![가-힣])
      | \ ?으?로\ (?:바꿨|바꿔|변경|설정)
      | (?P<bare>(?=[ \t]*(?:$|[\r\n.,]))) )
    """,
    re.VERBOSE,
)
_DESCRIBES_IN_KOREAN = re.compile(
    r"""
    (?:뭐|뭔|무엇|무슨|어디|어떤|언제|얼마|몇|그|이[거것걸건게]|저[거것]|아니|아닌|다른|같은|새).*
    | 비밀|필수|문제|오류|에러|선택|기본값?|임시|랜덤|숫자|영문|영어|한글|생일
    | 생년월일|전화번호|먼저
    | .*(?:자리|글자|\d자|이상|이하|문자|정보|사항|상태|때문|조합|예정|것|거|중)
    | .*[어아여해돼워려꿔춰줘겨져쳐혀써둬봐와라있없겠]
    """,
    re.VERBOSE,
)
_ANY_PASSWORD = re.compile(r"\b(?:an?|each|every|any|no) (?:\w+ )?$", re.IGNORECASE)
_CHANGING = re.compile(r"\b(?:chang|set|reset|updat)\w* (?:[\w'-]+ ){0,3}$", re.IGNORECASE)
_NAMES_SOMETHING = re.compile(r"(?:^|_)(?:ids?|path)$")


def mask_secrets(text: str, label: str = "") -> str:
    """`text` with each key, token, password, card and national id number replaced by `MASK`.

    `label` is the name of the field that holds the text.
    """
    text = _KNOWN_SHAPE.sub(MASK, _PRIVATE_KEY.sub(MASK, text))
    finders: list[Callable[[str], Iterator[tuple[int, int]]]]
    finders = [_placed, partial(private_numbers, label=label)]
    # Most texts have no label, and looking for one in full is most of the cost.
    if any(map(text.lower().__contains__, _IN_A_LABEL)):
        finders += [_labelled, _spoken]
    for find in finders:
        pieces, position = [], 0
        for start, end in find(text):
            pieces += [text[position:start], MASK]
            position = end
        text = "".join([*pieces, text[position:]])
    return text


def masked(value: Any, name: str = "") -> Any:
    """A copy of nested data with its secrets masked. Ids and paths stay, as they name things."""
    if value is None or _NAMES_SOMETHING.search(name):
        return value
    if isinstance(value, str):
        is_whole = (match := _as_label(name[-50:])) and _is_secret(match, value)
        return MASK if is_whole else mask_secrets(value, name[-50:])
    if isinstance(value, BaseModel):
        changes = {key: new for key, old in value if (new := masked(old, key)) != old}
        return value.model_copy(update=changes) if changes else value
    if isinstance(value, dict):
        return {key: masked(inner, str(key)) for key, inner in value.items()}
    if type(value) in (list, tuple):
        return type(value)(masked(inner, name) for inner in value)
    return value


@lru_cache(maxsize=1024)
def _as_label(field: str) -> re.Match[str] | None:
    """Match a field's name as the label of its whole value, if it is one."""
    match = _LABEL.search(f'"{field}": "x"')
    return match if match and match["quoted"] == "x" else None


def _placed(text: str) -> Iterator[tuple[int, int]]:
    for match in _KNOWN_PLACE.finditer(text):
        if not _STANDS_FOR_ONE.fullmatch(match[match.lastgroup or 0]):
            yield match.span(match.lastgroup or 0)


def _labelled(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while match := _LABEL.search(text, position):
        group = "quoted" if match["quoted"] else "bare"
        start, value = match.start(group), match["quoted"] or match["bare"].rstrip(".:?)]}>")
        if _is_secret(match, value):
            position = start + len(value)
            yield start, position
        else:
            # What follows a label may hold the next: "secret: password=...".
            position = max(start, match.end() - 100)


def _spoken(text: str) -> Iterator[tuple[int, int]]:
    """Passwords that are told in a sentence, and are several plain words or in Hangul."""
    spans = []
    for match in _PHRASE.finditer(text):
        words = match["words"].lower().split()
        is_prose = (
            len(content_words(match["words"])) < 2
            or any(word in STOP_WORDS or _MEASURE.fullmatch(word) for word in words)
            or any(map(_DESCRIBES.fullmatch, words[len(words) > 3 :]))
            or (words[0].endswith(("ed", "ing")) and len(words[0]) > 5)
            or _ANY_PASSWORD.search(text[max(0, match.start() - 40) : match.start()])
        )
        if not is_prose and _ENDS_CLAUSE.match(text, match.end()):
            spans.append(match.span("words"))
    for match in _IN_HANGUL.finditer(text):
        # With no verb after it, the word may itself be the verb: "비번이 틀렸네".
        is_told = match["bare"] is None or re.search(r"[:：]| is ", match[0])
        is_asked = text[match.end() : match.end() + 1] == "?"
        if is_told and not is_asked and not _DESCRIBES_IN_KOREAN.fullmatch(match["word"]):
            spans.append(match.span("word"))
    return iter(sorted(spans))


def _is_secret(match: re.Match[str], value: str) -> bool:
    """Judge a value by its label. The more everyday the label, the less like a word it must be."""
    if len(value) < 3 or _STANDS_FOR_ONE.fullmatch(value):
        return False
    if not (match["password"] or match["token"]):
        return _has_random_run(value, 20)
    before = match.string[max(0, match.start() - 2) : match.start()]
    after = match.string[match.end() : match.end() + 8]
    if match["token"] and re.fullmatch(r"\$?[\d.]{1,12}", value):
        return False
    if match["assigned"] and _is_setting(match, value, before, after):
        return True
    if _ORDINARY.fullmatch(value) or _CODE.fullmatch(value):
        return False
    if match["token"]:
        return _has_random_run(value, 8)
    if value.isdecimal():
        return len(value) >= 4 and not _COUNTED.match(after)
    if match["password"].lower().startswith("pin"):
        return False
    if match["quoted"] and re.search(r"(?:\b(?:is|was|to)|[은는가]) $", match["said"] or ""):
        return True
    is_no_word = len(value) >= 6 and " " not in value and re.search(r"\d|[!@#$%^&*].", value)
    return bool(is_no_word) or _is_word_given_as_password(match, value)


def _is_word_given_as_password(match: re.Match[str], value: str) -> bool:
    """As in "my password is sunflower": one word ends the clause, and does not describe it."""
    word = value.rstrip("!")
    if not re.fullmatch(r"[A-Za-z\d]{4,}", word) or _DESCRIBES.fullmatch(word):
        return False
    text, link = match.string, match["said"] or match["assigned"]
    before = text[max(0, match.start() - 40) : match.start()]
    if match["password"].isascii():
        is_stated = re.search(r"\b(?:is|was)\b|['’]s|:|[은는]", link) or (
            link == " to " and _CHANGING.search(before)
        )
        if not is_stated or _ANY_PASSWORD.search(before):
            return False
    end = match.start("quoted" if match["quoted"] else "bare") + len(word)
    return bool(_ENDS_CLAUSE.match(text, end))


def _is_setting(match: re.Match[str], value: str, before: str, after: str) -> bool:
    """Whether this is `name = value` as in a program or its settings, where any word is a value."""
    label, sign = match["password"] or match["token"], match["assigned"]
    if label.lower().startswith("pin"):
        return False
    is_name = bool(re.search(r"\w$|\w[.-]$", before, re.ASCII) or re.search("_|[ik]key", label))
    if match["quoted"]:
        return bool(match["password"] or is_name or sign.strip() != ":")
    if "=" in sign and label.isupper() and " " not in sign:
        return True
    if _CODE.fullmatch(value) or (value.lower() == label.lower()):
        return False
    ends_line = not after.partition("\n")[0].strip()
    if "=" in sign:
        return len(value) >= 4 and (" " not in sign or (ends_line and len(value) >= 6))
    shortest = 7 if is_name else 10
    return ends_line and len(value) >= shortest and bool(match["password"] or is_name)


def _has_random_run(value: str, length: int) -> bool:
    runs = re.findall(rf"[A-Za-z\d+/!@#$%^&*]{{{length},}}", value)
    return " " not in value and any(re.search(r"\d|(?:[a-z][A-Z].{0,5}){4}", run) for run in runs)
