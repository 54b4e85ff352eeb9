"""The one grammar, for arguments and for running text."""

import re

from brain_graph.dates import english, english_affixes, english_words, korean, korean_words, numeric
from brain_graph.dates.grammar import Grammar, any_of

HANGUL = re.compile("[가-힣]")
GRAMMAR = Grammar(
    heads=[*numeric.HEADS, *english.HEADS, *korean.HEADS],
    prefixes=english_affixes.PREFIXES,
    suffixes=[*english_affixes.SUFFIXES, *korean.SUFFIXES],
)
# Far quicker to look for than a phrase, and no phrase is without one.
CUE = rf"(?:\d|\b{any_of(english_words.CUES)}|(?=[가-힣]){any_of(korean_words.CUES)})"


def lower_case(text: str) -> str:
    """`text` as the rules expect it, with every character at the offset where it was."""
    if text.isascii():
        return text.lower()
    return text.replace("İ", "I").lower().replace("’", "'").replace("\u00a0", " ")
