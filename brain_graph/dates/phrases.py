"""The one grammar, for arguments and for running text."""

from brain_graph.dates import english, korean, numeric
from brain_graph.dates.grammar import Grammar

GRAMMAR = Grammar(
    heads=[*numeric.HEADS, *english.HEADS, *korean.HEADS],
    prefixes=english.PREFIXES,
    suffixes=[*english.SUFFIXES, *korean.SUFFIXES],
)


def lower_case(text: str) -> str:
    """`text` as the rules expect it, with every character at the offset where it was."""
    if text.isascii():
        return text.lower()
    return text.replace("İ", "I").lower().replace("’", "'").replace("\u00a0", " ")
