"""Subjects that came up on three or more of the last seven days."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import pairwise

from brain_graph.core import Core
from brain_graph.proactive import mentions
from brain_graph.proactive.activity import Activity, Diary
from brain_graph.proactive.alert import Alert, alert_id
from brain_graph.proactive.topic_words import EVERYDAY_KEYS, GIVEN_NAMES
from brain_graph.records.people import People
from brain_graph.text.language import say
from brain_graph.text.length import sentences
from brain_graph.text.topics import content_words, usual_form
from brain_graph.vault.notes import without_code

WINDOW_DAYS = 7
MIN_DAYS = 3
_MAX_TOPICS = 5
_MAX_WORDS = 40
_MAX_CHARS = 20_000
_MAX_SOURCES = 7

_name_keys = lru_cache(maxsize=20_000)(mentions.name_keys)


@dataclass
class _Word:
    # The ids of the texts that have it, by day.
    days: defaultdict[date, list[str]] = field(default_factory=lambda: defaultdict(list))
    sentences: set[int] = field(default_factory=set)
    surfaces: Counter[str] = field(default_factory=Counter)
    followers: Counter[str] = field(default_factory=Counter)

    @property
    def sources(self) -> frozenset[str]:
        return frozenset().union(*self.days.values())

    @property
    def uses(self) -> int:
        return self.surfaces.total()


@dataclass
class _Tally:
    """The words of one window. It grows with the day, and is made anew when anything leaves."""

    today: date
    recurring: frozenset[tuple[str, ...]]
    read: set[str] = field(default_factory=set)
    words: defaultdict[str, _Word] = field(default_factory=lambda: defaultdict(_Word))
    names: set[str] = field(default_factory=set)
    repeated: set[str] = field(default_factory=set)
    sentence_count: int = 0

    def add(self, source: str, day: date, text: str) -> None:
        text = without_code(text[:_MAX_CHARS])
        self.names.update(*map(_name_keys, mentions.named_in(text)))
        for key in {key for sentence in sentences(text) for key in self._add_sentence(sentence)}:
            self.words[key].days[day].append(source)
            if len(self.words[key].days) >= MIN_DAYS:
                self.repeated.add(key)

    def _add_sentence(self, sentence: str) -> list[str]:
        self.sentence_count += 1
        words = content_words(sentence)
        for word in words:
            self.words[word.key].surfaces[word.surface] += 1
            self.words[word.key].sentences.add(self.sentence_count)
            if word.surface.istitle() and word.surface.lower() in GIVEN_NAMES:
                self.names.add(word.key)
        for word, following in pairwise(words):
            self.words[word.key].followers[following.key] += following.joins_previous
        return [word.key for word in words]


class RepeatedTopics:
    def __init__(self, core: Core, diary: Diary, people: People) -> None:
        self._core = core
        self._diary = diary
        self._people = people
        self._tally: _Tally | None = None
        self._lock = threading.Lock()

    def alerts(self) -> list[Alert]:
        today = self._core.clock.today()
        week = self._diary.between(today - timedelta(WINDOW_DAYS - 1), today)
        with self._lock:
            tally = self._tally = self._counted(week, today)
            keys = tally.repeated - tally.names
            if keys - EVERYDAY_KEYS:
                people = (name for person in self._people.all() for name in person.names)
                keys = keys.difference(*map(_name_keys, people))
            groups = _grouped({key: word for key, word in tally.words.items() if key in keys})
            return [self._alert(group, tally) for group in groups[:_MAX_TOPICS]]

    def forget(self) -> None:
        with self._lock:
            self._tally = None

    def _counted(self, week: Activity, today: date) -> _Tally:
        day_of = self._core.clock.day_of
        recurring = mentions.recurring_titles(week.meetings)
        present = {each.id for each in (*week.meetings, *week.decisions, *week.edits, *week.talks)}
        tally = self._tally
        is_current = tally and (tally.today, tally.recurring) == (today, recurring)
        if not tally or not is_current or not tally.read <= present:
            tally = _Tally(today, recurring)
        if fresh := present - tally.read:
            titles = {m.title for m in week.meetings if mentions.title_key(m.title) in recurring}
            for source, moment, text in self._texts(week, fresh, titles, tally):
                tally.add(source, day_of(moment), mentions.without_titles(text, titles))
            tally.read |= fresh
        return tally

    def _texts(
        self, week: Activity, wanted: set[str], titles: set[str], tally: _Tally
    ) -> Iterator[tuple[str, datetime, str]]:
        for meeting in (each for each in week.meetings if each.id in wanted):
            title = "" if meeting.title in titles else meeting.title
            yield (
                meeting.id,
                meeting.at,
                "\n".join([title, meeting.notes, *meeting.noted_decisions]),
            )
        for decision in (each for each in week.decisions if each.id in wanted):
            title = "" if decision.title in decision.decision else decision.title
            yield decision.id, decision.at, f"{title}\n{decision.decision}\n{decision.reasoning}"
        for edit in (each for each in week.edits if each.id in wanted):
            yield edit.id, edit.timestamp, mentions.text_of_edit(edit)
        for talk in (each for each in week.talks if each.id in wanted):
            for message in self._diary.said_in(talk):
                tally.names |= _name_keys(message.name or "")
                yield message.id, message.at, message.content

    def _alert(self, group: list[str], tally: _Tally) -> Alert:
        lead = tally.words[group[0]]
        phrases = _phrases(group, tally)[:3]
        subjects = tuple(" ".join(usual_form(tally.words[k].surfaces) for k in p) for p in phrases)
        days = sorted(lead.days)
        topic = ", ".join(f"“{subject}”" for subject in subjects)
        language = self._core.language_for(topic)
        is_cooling = (tally.today - days[-1]).days > 2
        return Alert(
            id=alert_id(
                "repeated_topic", *(key for p in phrases for key in p if key not in EVERYDAY_KEYS)
            ),
            kind="repeated_topic",
            subjects=subjects,
            message=say(
                language,
                f"{topic} came up on {len(days)} of the last 7 days. Does it need a decision?",
                f"{topic} 이야기가 최근 7일 중 {len(days)}일 나왔습니다. 결정이 필요한가요?",
            ),
            why_now=say(language, "It came up on {}.", "언급된 날: {}.").format(
                ", ".join(map(str, days))
            ),
            score=0.75 + 0.03 * (len(days) - MIN_DAYS) - 0.1 * is_cooling,
            sources=tuple(lead.days[day][-1] for day in days[-_MAX_SOURCES:]),
        )


def _grouped(words: dict[str, _Word]) -> list[list[str]]:
    """Words in the very same texts are one topic, and a word that only ever trails one is none."""
    ranked = sorted(
        words, key=lambda key: (key in EVERYDAY_KEYS, -len(words[key].days), -words[key].uses)
    )
    groups: dict[frozenset[str], list[str]] = {}
    for key in ranked[:_MAX_WORDS]:
        word = words[key]
        trails = any(word.sentences <= words[lead].sentences for lead, *_ in groups.values())
        if (sources := word.sources) in groups:
            groups[sources].append(key)
        elif not trails and key not in EVERYDAY_KEYS:
            groups[sources] = [key]
    return list(groups.values())


def _phrases(group: list[str], tally: _Tally) -> list[tuple[str, ...]]:
    """The group's words, joined in pairs where they mostly stand side by side."""
    phrases: dict[str, tuple[str, ...]] = {}
    for key in group:
        word = tally.words[key]
        for follower, count in word.followers.most_common(1):
            is_free = follower in group and follower != key and not {key, follower} & phrases.keys()
            if is_free and 2 * count > max(word.uses, tally.words[follower].uses):
                phrases[key] = phrases[follower] = (key, follower)
    found = dict.fromkeys(phrases.get(key, (key,)) for key in group)
    return [phrase for phrase in found if not EVERYDAY_KEYS.issuperset(phrase)]
