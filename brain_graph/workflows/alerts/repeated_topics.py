"""Finds problems and names that came up on three of the last seven days, and are not settled.

The memory model notices problems in any words. The fallback counts words, so a synonym is another
topic. The busier the week, the more reports of trouble a word needs, since any word recurs in
enough text.
"""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import PurePosixPath

from brain_graph.core import Core
from brain_graph.kinds.linked.models import Meeting
from brain_graph.kinds.people.names import short_keys
from brain_graph.kinds.problems import Problem, Problems
from brain_graph.kinds.timeline import Stretch, Timeline
from brain_graph.language.languages import language_of, say
from brain_graph.language.lexicon import word_lists
from brain_graph.language.sentences import sentences
from brain_graph.language.terms import STOP_WORDS, fold, stem
from brain_graph.language.topics import Word, content_words, usual_form
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.events import Event
from brain_graph.vault.akashic.messages import is_unique, with_thread
from brain_graph.vault.notes.parsing import without_code
from brain_graph.workflows.alerts.alert import Alert, alert_id

# Section headings and properties come from a template, whatever the day was about.
_TEMPLATE_LINE = re.compile(r"^(?:#{2,6} .*|[a-z_-]+::? .*|[a-z_-]+:)$", re.MULTILINE)
_KOREAN_TITLES = "님|씨|대표|팀장|이사|부장|과장|차장|대리|실장|매니저|교수|변호사"
_NAMED = re.compile(
    r"\b(?:Mrs?|Ms|Dr|Prof)\.? ([A-Z]\w+)|\b([A-Z][a-z]+) (?:said|says|told|asked|thinks)\b|@(\w+)"
    r"|(?<![가-힣])([가-힣]{2,3}?) ?(?:님|씨)"
    rf"|(?<![가-힣])([김이박최정강조윤장임한오서신권황안송][가-힣]{{2}}) ?(?:{_KOREAN_TITLES})"
)

_WORD = re.compile(r"[^\W\d_]+(?:['’]t)?")
_LABEL = re.compile(r"^\W*[^\W\d][\w ]{0,24}:")
_VERB_FORM = re.compile(r"[A-Z][a-z]{2,}(?:ed|ing)")
_OPENING_WORDS = 5
# Without an English function word in so many words, a sentence is in another language.
_LONG_SENTENCE = 6
_SHORTEST_WORD = 4
_LONGEST_REMARK = 22

_WINDOW_DAYS = 7
_MIN_DAYS = 3
_MAX_TOPICS = 5
# In texts: messages, edits, meetings and decisions.
_QUIET_WEEK, _BUSY_WEEK = 15, 60
_TROUBLE_SHARE = 0.5
_MAX_CHARS = 20_000


def _recurring_titles(meetings: Iterable[Meeting]) -> frozenset[tuple[str, ...]]:
    """The titles that several meetings have, dates and numbers aside."""
    counts = Counter(_word_keys(meeting.title) for meeting in meetings)
    return frozenset(key for key, count in counts.items() if count > 1)


def _word_keys(text: str) -> tuple[str, ...]:
    return tuple(word.key for word in content_words(text))


def _without_titles(text: str, titles: Iterable[str]) -> str:
    """Take meetings' titles out: "in the product sync we…" says nothing of the product."""
    for title in titles:
        if " " in title and fold(title) in fold(text):
            text = re.sub(re.escape(title), "\n", text, flags=re.IGNORECASE)
    return text


def _text_of_edit(edit: Event) -> str:
    """What was added to a note, and the name of a new one."""
    added = _TEMPLATE_LINE.sub("", str(edit.data.get("content_snippet", "")))
    is_named = edit.type == "file.created" or not added
    return f"{PurePosixPath(edit.data['path']).stem}\n{added}" if is_named else added


def _named_in(text: str) -> Iterator[str]:
    """Those whom the wording itself shows to be people."""
    return (name for match in _NAMED.finditer(text) for name in match.groups() if name)


@lru_cache(maxsize=20_000)
def _name_keys(name: str) -> set[str]:
    """The topic keys of every way to call someone."""
    return _keys([name, *short_keys(name, None)])


@dataclass(frozen=True)
class _Remark:
    """One sentence. A template's line or a scheduled prompt has the same `opening` each day."""

    source: str
    day: date
    opening: tuple[str, ...]
    words: list[Word]
    is_trouble: bool
    is_open: bool
    is_settled: bool


def _read_remark(source: str, day: date, sentence: str) -> _Remark:
    said = _WORD.findall(fold(sentence))
    # "Blockers:" is the template's word, whatever follows it.
    told = _LABEL.sub("", sentence)
    words = content_words(told)
    if language_of(sentence) != "ko" and _english_grammar().isdisjoint(said):
        is_short = len(said) < _LONG_SENTENCE
        words = [
            w
            for w in words
            if is_short and (len(w.surface) >= _SHORTEST_WORD or w.surface.isupper())
        ]
    # In a long sentence, trouble and a subject may have nothing to do with each other.
    is_trouble = len(said) <= _LONGEST_REMARK and (_says("trouble", told) or _says("lasting", told))
    return _Remark(
        source=source,
        day=day,
        opening=tuple(word for word in said if word not in _listed("calendar"))[:_OPENING_WORDS],
        words=words,
        is_trouble=is_trouble,
        is_open="?" in told or _says("needed", told),
        is_settled=_says("settled", told) and not _says("denial", told) and "?" not in told,
    )


@cache
def _everyday_keys() -> frozenset[str]:
    """Words that come up in most weeks, and so are no topic by themselves."""
    return frozenset(map(stem, _listed("everyday") | _listed("trouble") | _listed("lasting")))


def _says(name: str, sentence: str) -> bool:
    """An English word counts in any inflection, and a Korean one wherever it begins a word."""
    words = _WORD.findall(fold(sentence))
    english, korean = _cues(name)
    return any(word.startswith(korean) or stem(word.replace("’", "'")) in english for word in words)


@cache
def _cues(name: str) -> tuple[frozenset[str], tuple[str, ...]]:
    words = _listed(name)
    english = frozenset(stem(word) for word in words if word.isascii())
    return english, tuple(word for word in words if not word.isascii())


@cache
def _listed(name: str) -> frozenset[str]:
    lists = (word_lists(language)["topics"] for language in ("english", "korean"))
    return frozenset(word for each in lists for word in each.get(name, "").split())


@cache
def _english_grammar() -> frozenset[str]:
    return STOP_WORDS - _listed("not_only_english")


@dataclass
class _Tally:
    """The remarks of one window. It grows with the day, and is made anew when anything leaves."""

    today: date
    recurring: frozenset[tuple[str, ...]]
    read: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    remarks: defaultdict[str, list[_Remark]] = field(default_factory=lambda: defaultdict(list))
    openings: defaultdict[tuple[str, ...], set[date]] = field(
        default_factory=lambda: defaultdict(set)
    )
    candidates: set[str] = field(default_factory=set)
    messages: set[str] = field(default_factory=set)
    meetings: set[str] = field(default_factory=set)
    texts: int = 0

    def add(self, source: str, day: date, text: str) -> None:
        text = without_code(text[:_MAX_CHARS])
        self.texts += 1
        self.names.update(*map(_name_keys, _named_in(text)))
        for remark in (_read_remark(source, day, sentence) for sentence in sentences(text)):
            self.openings[remark.opening].add(day)
            for key in dict.fromkeys(word.key for word in remark.words):
                self.remarks[key].append(remark)
                if remark.is_trouble or remark.is_open or source in self.meetings:
                    self.candidates.add(key)

    def on(self, key: str) -> list[_Remark]:
        """The remarks with this word, the oldest first, without those that are routine."""
        own = (r for r in self.remarks[key] if len(self.openings[r.opening]) < _MIN_DAYS)
        return sorted(own, key=lambda remark: remark.day)

    def is_a_problem(self, key: str) -> bool:
        """Tell whether a word is a topic. The more is said in a week, the more it takes."""
        remarks = self.on(key) if len(self.remarks[key]) >= _MIN_DAYS else []
        if len({remark.day for remark in remarks}) < _MIN_DAYS or remarks[-1].is_settled:
            return False
        troubles = [remark for remark in remarks if remark.is_trouble]
        if self.texts <= _QUIET_WEEK:
            # A question counts too, when its subject has also reached a note or a record.
            is_written = not self.messages.issuperset(remark.source for remark in remarks)
            is_asked = is_written and any(remark.is_open for remark in remarks)
            return bool(troubles) or is_asked or self._is_on_the_agenda(key, remarks)
        days = len({remark.day for remark in troubles})
        is_often = days >= (_MIN_DAYS if self.texts > _BUSY_WEEK else 2)
        return is_often and len(troubles) >= _TROUBLE_SHARE * len(remarks)

    def _is_on_the_agenda(self, key: str, remarks: list[_Remark]) -> bool:
        """Whether it is a name that meetings on three days came back to. Korean has no capitals."""
        days = {remark.day for remark in remarks if remark.source in self.meetings}
        forms = {word.surface for remark in remarks for word in remark.words if word.key == key}
        # "Reviewed" and "Planning" have their capitals from opening a line of minutes.
        is_name = not any(form.islower() or _VERB_FORM.fullmatch(form) for form in forms)
        return is_name and len(days) >= _MIN_DAYS


class RepeatedTopics:
    """Raises the repeated-topic alert, from noticed problems and a tally of the week's words."""

    def __init__(self, core: Core, timeline: Timeline, problems: Problems) -> None:
        self._core = core
        self._timeline = timeline
        self._problems = problems
        self._people = timeline.records.people
        self._tally: _Tally | None = None
        self._lock = threading.Lock()

    def alerts(self) -> list[Alert]:
        """Alert for the problems that the model noticed, and for other words that recur."""
        clock = self._core.clock
        mentions: defaultdict[str, list[Problem]] = defaultdict(list)
        for problem in self._problems.since(
            clock.start_of(clock.today() - timedelta(_WINDOW_DAYS - 1))
        ):
            mentions[fold(problem.subject)].append(problem)
        noticed = list(filter(None, map(self._noticed_alert, mentions.values())))
        settled = [p for each in mentions.values() if each[-1].is_solved for p in each]
        cited = [*(alert.sources for alert in noticed), *(p.sources for p in settled)]
        covered = {key for sources in cited for key in sources}
        # Sources alone do not tell: a message with an id such as "1" is cited in two ways.
        named = _keys([*(a.subjects[0] for a in noticed), *(p.subject for p in settled)])
        return noticed + [
            alert
            for alert in self._by_words()
            if 2 * len(covered.intersection(alert.sources)) <= len(alert.sources)
            if not named or _keys(alert.subjects) - named
        ]

    def forget(self) -> None:
        with self._lock:
            self._tally = None

    def _noticed_alert(self, mentions: Sequence[Problem]) -> Alert | None:
        sources = {self._core.clock.day_of(mention.at): _source_of(mention) for mention in mentions}
        if len(sources) < _MIN_DAYS or mentions[-1].is_solved:
            return None
        subject = mentions[0].subject
        # By its words, so that dismissing it also holds for the alert that words alone would raise.
        return self._alert([subject], [*_word_keys(subject)[:3]] or [subject], sources, 0.8)

    def _by_words(self) -> list[Alert]:
        today = self._core.clock.today()
        week = self._timeline.between(today - timedelta(_WINDOW_DAYS - 1), today)
        with self._lock:
            tally = self._tally = self._counted(week, today)
            keys = set(
                filter(tally.is_a_problem, tally.candidates - tally.names - _everyday_keys())
            )
            if keys:
                people = (name for person in self._people.all() for name in person.names)
                keys = keys.difference(*map(_name_keys, people))
            groups = _grouped({key: tally.on(key) for key in sorted(keys)})
            return [self._counted_alert(group, tally) for group in groups[:_MAX_TOPICS]]

    def _counted(self, week: Stretch, today: date) -> _Tally:
        day_of = self._core.clock.day_of
        recurring = _recurring_titles(week.meetings)
        present = {each.id for each in (*week.meetings, *week.decisions, *week.edits, *week.talks)}
        tally = self._tally
        is_current = tally and (tally.today, tally.recurring) == (today, recurring)
        if not tally or not is_current or not tally.read <= present:
            tally = _Tally(today, recurring)
        if fresh := present - tally.read:
            titles = {m.title for m in week.meetings if _word_keys(m.title) in recurring}
            for source, moment, text in self._texts(week, fresh, titles, tally):
                tally.add(source, day_of(moment), _without_titles(text, titles))
            tally.read |= fresh
        return tally

    def _texts(
        self, week: Stretch, wanted: set[str], titles: set[str], tally: _Tally
    ) -> Iterator[tuple[str, datetime, str]]:
        for meeting in (each for each in week.meetings if each.id in wanted):
            title = "" if meeting.title in titles else meeting.title
            tally.meetings.add(meeting.id)
            yield (
                meeting.id,
                meeting.at,
                "\n".join([title, meeting.notes, *meeting.noted_decisions]),
            )
        # A decision that was noticed in a message would say the same words again.
        for decision in (d for d in week.decisions if d.id in wanted and d.origin != "model"):
            title = "" if decision.title in decision.decision else decision.title
            yield decision.id, decision.at, f"{title}\n{decision.decision}\n{decision.reasoning}"
        for edit in (each for each in week.edits if each.id in wanted):
            yield edit.id, edit.timestamp, _text_of_edit(edit)
        for talk in (each for each in week.talks if each.id in wanted):
            for message in self._timeline.said_in(talk):
                tally.names |= _name_keys(message.name or "")
                # An id such as "1" may be another thread's too, so its event stands for it.
                tally.messages.add(source := message.id if is_unique(message.id) else talk.id)
                yield source, message.at, message.content

    def _counted_alert(self, group: list[str], tally: _Tally) -> Alert:
        remarks = tally.on(group[0])
        phrases = dict(list(_phrases(group, remarks).items())[:3])
        sources = {remark.day: remark.source for remark in remarks}
        is_cooling = (tally.today - remarks[-1].day).days > 2
        return self._alert([*phrases.values()], [*phrases], sources, 0.65 if is_cooling else 0.75)

    def _alert(
        self, subjects: list[str], facets: list[str], sources: dict[date, str], score: float
    ) -> Alert:
        """Word the alert. `sources` has one for each day, and `score` is that for three days."""
        topic, days = ", ".join(f"“{subject}”" for subject in subjects), list(sources)
        language = self._core.language_for(topic)
        return Alert(
            id=alert_id("repeated_topic", *facets),
            kind="repeated_topic",
            subjects=tuple(subjects),
            message=say(
                language,
                f"{topic} came up on {len(days)} of the last 7 days. Does it need a decision?",
                f"{topic} 이야기가 최근 7일 중 {len(days)}일 나왔습니다. 결정이 필요한가요?",
            ),
            why_now=say(language, "It came up on {}.", "언급된 날: {}.").format(
                ", ".join(map(str, days))
            ),
            score=score + 0.03 * (len(days) - _MIN_DAYS),
            sources=tuple(sources.values()),
        )


def _grouped(remarks: dict[str, list[_Remark]]) -> list[list[str]]:
    """Group words from the very same texts. A word that only ever trails a group is dropped."""
    ranked = sorted(remarks, key=lambda k: (-len({r.day for r in remarks[k]}), -len(remarks[k])))
    groups: dict[frozenset[str], list[str]] = {}
    for key in ranked:
        leads = ({*map(id, remarks[lead])} for lead, *_ in groups.values())
        if (sources := frozenset(remark.source for remark in remarks[key])) in groups:
            groups[sources].append(key)
        elif not any(lead.issuperset(map(id, remarks[key])) for lead in leads):
            groups[sources] = [key]
    return list(groups.values())


def _phrases(group: list[str], remarks: list[_Remark]) -> dict[str, str]:
    """The group's words as they are written, each with the word that mostly stands beside it."""
    surfaces: defaultdict[str, Counter[str]] = defaultdict(Counter)
    pairs: Counter[tuple[str, ...]] = Counter()
    for remark in remarks:
        pairs.update((a.key, b.key) for a, b in pairwise(remark.words) if b.joins_previous)
        for word in remark.words:
            surfaces[word.key][word.surface] += 1
    usual = [pair for pair, count in pairs.most_common() if 2 * count > len(remarks)]
    phrases = {
        next((p for p in usual if key in p), (key,)): key for key in group if key in surfaces
    }
    return {
        key: " ".join(usual_form(surfaces[k]) for k in phrase) for phrase, key in phrases.items()
    }


def _keys(subjects: Sequence[str]) -> set[str]:
    return {key for subject in subjects for key in _word_keys(subject)}


def _source_of(mention: Problem) -> str:
    source, thread_id = mention.sources[0], mention.thread_id
    return (
        with_thread(source, thread_path(thread_id))
        if thread_id and not is_unique(source)
        else source
    )
