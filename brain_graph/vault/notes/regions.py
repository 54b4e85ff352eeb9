"""Finds the part of a note that we rewrite, also when its `brain:` comments are lost.

A user deletes a comment, and an editor may strip or mangle them all. Our lines would then pass for
the user's, and outlive what they show. So each region also says what its lines look like.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from brain_graph.language.encodings import normalize
from brain_graph.vault.notes.edits import block, lines_of, set_block, without_block
from brain_graph.vault.notes.parsing import HEADING, as_typed, without_code

_NONE = "(?!)"
_MARKER_OR_ITS_REMAINS = r"(?:&lt;|[^\w/])*+(?P<closes>/?)brain:{}(?:&gt;|\W)*"


def headings(titles: Iterable[Iterable[str]]) -> str:
    """Make the pattern of a section's heading from the titles, each in its languages."""
    return f"## (?:{'|'.join(re.escape(title) for each in titles for title in each)})"


@dataclass(frozen=True)
class Region:
    """A part of a note that is ours. Each pattern matches a whole line.

    Attributes:
        name: The word in its comments.
        heading: A heading that we write.
        item: A line of the list under such a heading.
        other: A line that is ours wherever it stands.
        first: The line that it begins with, if its lists could pass for the user's.
        last: The line that it ends with.
        has_prose: Whether the line after a heading is ours, whatever it looks like.
    """

    name: str
    heading: str
    item: str = r"[-*+] .*"
    other: str = _NONE
    first: str = _NONE
    last: str = _NONE
    has_prose: bool = False

    def content(self, text: str) -> str | None:
        """Return what the region holds, or None if the note has none."""
        return block(self.marked(text), self.name)

    def filled(self, text: str, content: str) -> str:
        """Replace what the region holds, or add the region at the end."""
        return set_block(self.marked(text), self.name, content)

    def removed(self, text: str) -> str:
        """Return the note without the region."""
        return without_block(self.marked(text), self.name)

    def marked(self, text: str) -> str:
        """Return the note with our lines between one pair of comments."""
        if self._is_plainly_sound(text):
            return text
        content = block(text, self.name)
        lines = lines_of(text if content is None else set_block(text, self.name, ""))
        plain = [as_typed(normalize(line)).strip() for line in lines]
        # Code that is left open hides our comments. Beside a sound pair, code is the user's.
        shown = plain if content is None else without_code("\n".join(plain)).split("\n")
        marker = re.compile(_MARKER_OR_ITS_REMAINS.format(self.name))
        closes = {n: bool(m["closes"]) for n, m in enumerate(map(marker.fullmatch, shown)) if m}
        pairs = [(a, b) for a, b in pairwise(closes) if b == a + 1 and closes[b] > closes[a]]
        lone = {n: is_end for n, is_end in closes.items() if not any(n in pair for pair in pairs)}
        ours = sorted({*self._our_lines(shown, lone)}) if lone or content is None else []
        if not (ours or lone):
            return text
        if content is None:
            content = "\n".join(plain[n] for n in ours)
        # The blank lines among ours go with them.
        gone = {*ours, *closes}
        gone.update(*(range(a, b) for a, b in pairwise(sorted(gone)) if not any(plain[a + 1 : b])))
        above = "".join(lines[: min(gone)])
        below = "".join(line for n, line in enumerate(lines) if n > min(gone) and n not in gone)
        return set_block(above, self.name, content) + below

    def _is_plainly_sound(self, text: str) -> bool:
        """Whether it has one pair of comments and no code, which spares parsing most notes."""
        opening, closing = (text.find(f"<!-- {end}brain:{self.name} -->") for end in ("", "/"))
        is_paired = 0 <= opening < closing and text.count(f"brain:{self.name}") == 2
        return is_paired and "`" not in text and "~~~" not in text

    def _our_lines(self, lines: list[str], lone: dict[int, bool]) -> Iterator[int]:
        """Yield the numbers of our lines. `lone` tells of each stray comment whether it closes."""
        start = next((n for n, closes in lone.items() if not closes), 0)
        end = max((n for n, closes in lone.items() if closes and n > start), default=len(lines))

        def matching(pattern: str) -> list[int]:
            return [n for n in range(start, end) if re.fullmatch(pattern, lines[n])]

        firsts, lasts, heads = matching(self.first), matching(self.last), matching(self.heading)
        known = {*matching(self.other), *lasts}
        # The user may have deleted all that was ours, and used the same headings.
        if self.first != _NONE and not (lone or known or (firsts and heads)):
            return
        if firsts:
            start = max((n for n in firsts if heads and n < heads[0]), default=firsts[0])
            yield start
        end = lasts[-1] + 1 if lasts else end
        is_bounded = bool(lasts) or end < len(lines)
        yield from known
        heading, is_begun = start if firsts else None, False
        for number in range(start + bool(firsts), end):
            if HEADING.match(line := lines[number]):
                heading, is_begun = number if number in heads else None, False
            elif heading is None or number in lone:
                continue
            elif number in known:
                is_begun = True
                yield heading
            elif not line:
                # With no end in sight, a list after a blank line may be the user's.
                heading = heading if is_bounded or not is_begun else None
            elif re.fullmatch(self.item, line) or (self.has_prose and not is_begun):
                is_begun = True
                yield from (heading, number)
