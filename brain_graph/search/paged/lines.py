"""Joins the lines of a PDF's pages into the sentences that its layout broke."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from brain_graph.language.encodings import in_form, normalize
from brain_graph.language.korean import is_particle
from brain_graph.language.sentences import ends_sentence, estimate_tokens

# A line that is this long, against the longest ones of its page, was ended by the margin.
_FULL = 0.7
_SHORTEST_FULL_TOKENS = 8
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# PDFium's mark for a hyphen that ended a line.
_HYPHENATED = re.compile(r"\b(\w+)[\x02\ufffe]\s*(\w+)")
_ITEM = re.compile(r"[-–•·▪◦●○■□※*①-⑳]|\(?(?:\d{1,2}(?:\.\d+)*|[a-z])[.)]\s|제 ?\d+ ?조\W")
_HANGUL = re.compile("[가-힣]+")
_HANGUL_PAIR = re.compile(r"(?=([가-힣] ?[가-힣]))")
_GAP_AT_A_CHANGE_OF_FONT = re.compile(r"(?<=[가-힣]) (?=[.,](?!\S))")
_UNSPACED_PAIR = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]{2}")


def joined(pages: Sequence[str]) -> list[str]:
    """Each page with a line for each heading, item or run of sentences.

    Whether a word was broken at the margin is judged by how the rest of the file spells it.
    """
    pages = [_LIGATURE.sub(lambda found: in_form("NFKC", found[0]), normalize(p)) for p in pages]
    words: set[str] = set()
    pairs: Counter[str] = Counter()
    for page in pages:
        words.update(re.findall(r"\w+", _HYPHENATED.sub(" ", page).lower()))
        pairs.update(_HANGUL_PAIR.findall(page))

    def whole_word(found: re.Match[str]) -> str:
        first, second = found.groups()
        are_words = {first.lower(), second} <= words and (first + second).lower() not in words
        is_compound = are_words or not (first.isalpha() and second.isalpha() and second.islower())
        return first + "-" * is_compound + second

    return [_page(_HYPHENATED.sub(whole_word, page), pairs) for page in pages]


def _page(text: str, pairs: Counter[str]) -> str:
    if not (lines := [line for line in text.splitlines() if line.strip()]):
        return ""
    widths = sorted(map(estimate_tokens, lines))
    full = max(_FULL * widths[len(widths) * 9 // 10], _SHORTEST_FULL_TOKENS)
    parts = [lines[0].strip()]
    # Some programs keep the space at which they broke a line. Where it is missing there was none.
    keeps_spaces = any(line.endswith(" ") for line in lines)
    for whole, following in pairwise(lines):
        before, line = whole.strip(), following.strip()
        runs_on = line[0].islower() or estimate_tokens(before) >= full
        if not runs_on or ends_sentence(before) or before.endswith(":") or _ITEM.match(line):
            parts.append("\n")
        elif not _is_one_word(whole[-1], line, pairs, keeps_spaces):
            parts.append(" ")
        parts.append(line)
    return _GAP_AT_A_CHANGE_OF_FONT.sub("", "".join(parts))


def _is_one_word(last: str, line: str, pairs: Counter[str], keeps_spaces: bool) -> bool:
    """Korean is broken between any two syllables, and Chinese and Japanese have no spaces."""
    if (last.isdigit() or _HANGUL.match(last)) and (word := _HANGUL.match(line)):
        # Alone, "이" is more often "this".
        is_ending = last.isdigit() or (word[0] != "이" and is_particle(word[0]))
        return keeps_spaces or is_ending or pairs[last + line[0]] > pairs[f"{last} {line[0]}"]
    return bool(_UNSPACED_PAIR.fullmatch(last + line[0]))
