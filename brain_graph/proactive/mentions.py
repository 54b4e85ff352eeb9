"""The texts in which a topic can come up, and the people who are named in them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from brain_graph.akashic.events import Event
from brain_graph.records.models import Meeting
from brain_graph.records.person_names import short_keys
from brain_graph.text.terms import fold
from brain_graph.text.topics import content_words

# Section headings and properties come from a template, whatever the day was about.
_TEMPLATE_LINE = re.compile(r"^(?:#{2,6} .*|[a-z_-]+::? .*|[a-z_-]+:)$", re.MULTILINE)
_KOREAN_TITLES = "님|씨|대표|팀장|이사|부장|과장|차장|대리|실장|매니저|교수|변호사"
_NAMED = re.compile(
    r"\b(?:Mrs?|Ms|Dr|Prof)\.? ([A-Z]\w+)|\b([A-Z][a-z]+) (?:said|says|told|asked|thinks)\b|@(\w+)"
    r"|(?<![가-힣])([가-힣]{2,3}?) ?(?:님|씨)"
    rf"|(?<![가-힣])([김이박최정강조윤장임한오서신권황안송][가-힣]{{2}}) ?(?:{_KOREAN_TITLES})"
)


def recurring_titles(meetings: Iterable[Meeting]) -> frozenset[tuple[str, ...]]:
    """The titles that several meetings have, dates and numbers aside."""
    counts = Counter(title_key(meeting.title) for meeting in meetings)
    return frozenset(key for key, count in counts.items() if count > 1)


def title_key(title: str) -> tuple[str, ...]:
    return tuple(word.key for word in content_words(title))


def without_titles(text: str, titles: Iterable[str]) -> str:
    """ "In the product sync we…" is no more about the product than the title was."""
    for title in titles:
        if " " in title and fold(title) in fold(text):
            text = re.sub(re.escape(title), "\n", text, flags=re.IGNORECASE)
    return text


def text_of_edit(edit: Event) -> str:
    """What was added to a note, and the name of a new one."""
    added = _TEMPLATE_LINE.sub("", str(edit.data.get("content_snippet", "")))
    is_named = edit.type == "file.created" or not added
    return f"{PurePosixPath(edit.data['path']).stem}\n{added}" if is_named else added


def named_in(text: str) -> Iterator[str]:
    """Those whom the wording itself shows to be people."""
    return (name for match in _NAMED.finditer(text) for name in match.groups() if name)


def name_keys(name: str) -> set[str]:
    """The topic keys of every way to call someone."""
    return {word.key for form in (name, *short_keys(name, None)) for word in content_words(form)}
