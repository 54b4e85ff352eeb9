"""Gathers what the records hold of a person, a company or a project."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

from brain_graph.core import Core
from brain_graph.kinds.declared import Declared
from brain_graph.kinds.facts.facts import Fact
from brain_graph.kinds.linked.models import Commitment, Decision, Meeting, Person
from brain_graph.kinds.people.names import bare_name, name_key, names_in
from brain_graph.kinds.people.people import People
from brain_graph.language.ids import short_id
from brain_graph.language.korean import is_particle
from brain_graph.language.languages import Language, language_of, say
from brain_graph.language.sentences import one_line
from brain_graph.language.terms import STOP_WORDS, fold
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.projection import Lookup
from brain_graph.vault.record_log import RecordLog

HEADINGS = {
    "facts": ("Facts", "알려진 것"),
    "open_items": ("Open items", "남은 일"),
    "decisions": ("Decisions", "결정"),
    "timeline": ("Timeline", "지난 일"),
}
_NAMESAKES = 20
_WORD = re.compile(r"[가-힣]+|[^\W_가-힣]+")


@dataclass(frozen=True)
class Entry:
    """One thing that is known. `id` opens its record, message or note, and `sources` state it."""

    id: str
    kind: str
    date: date
    text: str
    sources: tuple[str, ...] = ()
    thread_id: str | None = None


@dataclass(frozen=True)
class About:
    """What is known of a name. Open items have the most urgent first, and the rest the oldest."""

    name: str
    facts: list[Entry]
    decisions: list[Entry]
    open_items: list[Entry]
    timeline: list[Entry]
    # Set when more messages and notes name it than the timeline has.
    has_more: bool = False

    def parts(self, language: Language) -> dict[str, list[Entry]]:
        """The lists under their headings."""
        return {say(language, *titles): getattr(self, name) for name, titles in HEADINGS.items()}

    @property
    def text(self) -> str:
        """All of it as Markdown, with an id on each line."""
        lines = []
        for heading, entries in self.parts(language_of(self.name)).items():
            lines += [f"\n## {heading}"] * bool(entries)
            lines += (f"- [{short_id(e.id)}] {e.date} {e.kind}: {e.text}" for e in entries)
        if self.has_more:
            lines.append("\nMore messages or notes name it. Search with `since` and `until`.")
        return "\n".join([f"# {self.name}", *(lines or ["Nothing is known of this name."])])

    def __str__(self) -> str:
        return self.text


class Names:
    """The ways to call someone or something, as whole words of a text."""

    def __init__(self, names: Iterable[str]) -> None:
        self.ways = sorted({one_line(name) for name in names if _WORD.search(name)})
        # "Will" is a name only with its capital.
        spelled = (
            f"(?-i:{way.title()})" if fold(way) in STOP_WORDS else re.escape(way)
            for way in sorted(self.ways, key=len, reverse=True)
        )
        self._folded = [way.casefold() for way in self.ways]
        either = "|".join(spelled) or "(?!)"
        self._pattern = re.compile(rf"(?i)(?<!\w)(?:{either})(?![^\W가-힣])([가-힣]*)")

    def are_in(self, text: str) -> bool:
        # Most texts are ruled out much faster without the pattern.
        return any(map(text.casefold().__contains__, self._folded)) and any(
            not rest
            or rest[0] in "님씨"
            or is_particle(rest)
            or is_particle(rest.removeprefix("이"))
            for rest in self._pattern.findall(text)
        )


class Dossiers:
    """Gathers the records about a name. It reads only logs, so it may run in a transaction."""

    def __init__(self, core: Core, people: People) -> None:
        self._core = core
        self._people = people
        self._logs: list[tuple[RecordLog[Any], Lookup[Any]]] = []

    def follow(self, *logs: RecordLog[Any]) -> None:
        self._logs += ((log, Lookup(log, lambda r: _starts(_words_of(r)))) for log in logs)

    def names_of(self, name: str, person: Person | None) -> Names:
        """Return the ways to call it: for a person also aliases, and a first name of their own."""
        if not person:
            return Names([name, bare_name(name)])
        own = (way for way in _first_names(person) if self._people.candidates(way) == [person])
        return Names([*person.names, *(way for way in own if fold(way) not in STOP_WORDS)])

    def of(self, name: str, person: Person | None) -> About:
        names, today = self.names_of(name, person), self._core.clock.today()
        keys = self._people.keys_for(person.id) if person else set()
        is_me = bool(person and self._people.is_me(person.name))

        def is_theirs(record: Any) -> bool:
            if isinstance(record, Person):
                return record == person or names.are_in(record.company or "")
            if isinstance(record, Declared) and record.withdrawn:
                return False
            is_listed = not keys.isdisjoint(map(name_key, _listed(record)))
            return is_listed or (not is_me and names.are_in(_words_of(record)))

        found: list[Any] = []
        ways = list(filter(None, map(_starts, [*names.ways, *sorted(keys)])))
        for log, lookup in self._logs:
            ids = lookup.ids_by_key({key for way in ways for key in way})
            rarest = (min((ids[key] for key in way), key=len) for way in ways)
            found += filter(is_theirs, log.many({key: None for each in rarest for key in each}))
        about = About(person.name if person else name, [], [], [], [])
        owed = [r for r in found if isinstance(r, Commitment) and r.is_open]
        about.open_items.extend(map(self._entry, sorted(owed, key=lambda c: c.urgency)))
        for record in sorted(found, key=lambda record: record.at):
            if isinstance(record, Decision):
                about.decisions.append(self._entry(record))
            elif isinstance(record, Fact | Person):
                about.facts.extend([self._entry(record)] * _holds(record, today))
            elif not (isinstance(record, Commitment) and record.is_open):
                about.timeline.append(self._entry(record))
        about.timeline.sort(key=lambda entry: entry.date)
        return about

    def named_in_changes(self) -> tuple[list[Person], set[str], str]:
        """Find who the open transaction's records name, or named before.

        Returns:
            The people, the companies, and those records' words.
        """
        changed = [
            record
            for log, _ in self._logs
            if (staged := log.staged())
            for record in (*staged.values(), *log.committed(staged))
        ]
        listed = {name for record in changed for name in _listed(record)}
        people = {p.id: p for name in listed for p in self._people.candidates(name)}
        text = " ; ".join(map(_words_of, changed))
        log, lookup = next(each for each in self._logs if each[0] is self._people.folder.log)
        # A word that many names have finds nobody. Another word of the name does.
        alike = (ids for ids in lookup.ids_by_key(_starts(text)).values() if len(ids) <= _NAMESAKES)
        found = log.many({key for ids in alike for key in ids})
        for person in found:
            if not person.merged_into and self.names_of(person.name, person).are_in(text):
                people[person.id] = person
        companies = {p.company for p in found if p.company and Names([p.company]).are_in(text)}
        return list(people.values()), companies, text

    def is_touched_by(self, erasure: Erasure) -> bool:
        """Whether a record that a page may show has gone or changed."""
        logs = [log for log, _ in self._logs]
        is_gone = (log.is_forgotten(key) for key in erasure.ids for log in logs)
        return any(is_gone) or any(log.many(erasure.altered) for log in logs)

    def _entry(self, record: Any) -> Entry:
        at, kind, text = record.at, record.kind, record.text
        if isinstance(record, Fact):
            kind, text = "fact", text + f" (until {record.until})" * bool(record.until)
        elif isinstance(record, Declared):
            kind, at = "happening", record.happens_at or at
        elif isinstance(record, Meeting):
            text = record.title
        elif isinstance(record, Commitment):
            at = record.completed_at or at
        elif isinstance(record, Decision):
            text = record.headline + " (reversed)" * (record.status == "reversed")
            text += "".join(f" Outcome: {each.description}" for each in record.outcomes[-1:])
        day = self._core.clock.day_of(at)
        return Entry(record.id, kind, day, one_line(text), record.sources, record.thread_id)


def _first_names(person: Person) -> list[str]:
    return [n[1:] if re.fullmatch("[가-힣]{3}", n) else n.partition(" ")[0] for n in person.names]


def _holds(record: Fact | Person, today: date) -> bool:
    if isinstance(record, Person):
        return not record.merged_into and record.text != record.name
    return not (record.superseded_by or record.withdrawn) and (record.until or today) >= today


def _listed(record: Any) -> list[str]:
    """Name the participants or assignees of a record."""
    if isinstance(record, Commitment):
        return names_in(record.assigned_to)
    return [record.id] if isinstance(record, Person) else list(getattr(record, "participants", ()))


def _words_of(record: Any) -> str:
    if isinstance(record, Person):
        return " ; ".join([*record.names, *_first_names(record), record.company or ""])
    if isinstance(record, Meeting | Decision):
        own = record.title if isinstance(record, Meeting) else record.headline
        return " ; ".join([own, *record.participants])
    return str(record.text)


def _starts(text: str) -> set[str]:
    """Return a text's words; of a Korean one, the two syllables that no particle changes."""
    return {word[:2] if word >= "가" else word for word in _WORD.findall(fold(text))}
