"""Answers "what is left?" and "what's on tomorrow?" from records, and from quotes where none is."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache, lru_cache
from operator import attrgetter
from typing import NamedTuple

from brain_graph.context.sections import Line, Section, Turn
from brain_graph.core import Core
from brain_graph.kinds.facts.fallback.promises import REMARKS_KEPT, duty_in
from brain_graph.kinds.facts.fallback.remarks import ENDS, Remark, days_in, is_deed
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.happening import Happenings
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Commitment
from brain_graph.language.dates.clock import WEEKDAY_NAMES, named_day, short_day
from brain_graph.language.dates.mentions import Mention, find_dates, without_dates
from brain_graph.language.dates.spans import DateSpan
from brain_graph.language.patterns import pattern
from brain_graph.language.topics import content_words, keys_of, subject_keys

_ASKS = pattern(
    r"\?|(?:^|[,.] )\W*(?:what|which|any|do i|am i|show|list|tell|give|remind me (?:what|of))"
    r"|뭐|뭘|무슨|알려|보여|어떻게"
)
_OPEN = pattern(
    r"\bwhat(?:'s| is| else is| else| do (?:i|we)(?: still)? have| have i got)? (?:still )?(?:left"
    r"|remains?|open|outstanding|pending|(?:over)?due)\b(?! (?:of|in|over|source)\b)|\b(?:my|our"
    r"|open|any|remaining|pending|outstanding) (?:\w+ )?(?:to-?\s?dos?|tasks|commitments|promises"
    r"|reminders|deadlines|action items)\b|\bon my (?:list|plate)\b|\b(?:i"
    r"|we) (?:still )?(?:promised?|owe)\b|\b(?:promised?|owes?) (?:me|us)\b|\b(?:need|have|left|got"
    r"|supposed) to (?:do|get done)\b(?! (?:to|if|for a)\b)|\b(?:tasks?|items?"
    r"|anything) (?:\w+ ){0,2}(?:left|remain|open|(?:over)?due)|할 ?일"
    r"|\bwaiting (?:on|for)(?: from)? (?:me|us)\b|(?:남은|밀린|[안못] ?(?:한|끝낸)) (?:일|거|게|것)"
    r"|[뭐뭘]\S* (?:남았|해야)|해야 [할하되]\S* ?(?:일|거|게|것)|약속[했한]|[주하]기로 [했한]"
)
_PLANS = pattern(
    r"\b(?:on|in|what(?:'s| is)|show(?: me)?|check) (?:my|our) (?:\w+ )?(?:calendar|schedule|agenda"
    r"|diary|plans)\b|\b(?:my|any|what) (?:upcoming|appointments)|\bcoming up\b|일정|스케줄"
    r"|약속 ?있"
)
# These ask only beside a day.
_ON_A_DAY = pattern(
    r"\bwhat(?:'s| is| was)? (?:on|up|happening|happened|planned|scheduled)\b|\b(?:do|did) (?:i|we)"
    r" (?:have|do)\b|\b(?:am i|are we) (?:free|busy|doing)\b|\bhave (?:i|we) got\b|\banything\b"
    r"|\bwhere (?:was|were|am|are|did) (?:i|we)\b|\bwho(?:'s| is)? (?:coming|am i|did i)\b"
    r"|어디 ?(?:갔|가|있었)|누[가구]\S* ?(?:오|와|만[나났])"
    r"|\bplans\b|\blook like\b|뭐\S* ?(?:있|하|했)|무슨 일|예정|바[빠쁘쁜]"
)
_AGENDA_WORDS = keys_of(
    "promise owe todo task list commitment reminder deadline calendar schedule agenda diary event"
    " upcoming appointment plan plate outstanding pending overdue due remain action item free busy"
    " 일정 스케줄 약속 예정 목록 뭐야"
)
_NOT_YET = pattern(
    r"\b(?:not|never|yet|still|almost|half|will|going to)\b|[\x27’]t\b(?! need| have to)"
    r"|\b(?:havent|didnt)\b|아직|못|안 (?!해도)"
)
_MOVES = pattern(r"\b(?:moved|rescheduled|postponed|pushed|instead)\b|미[뤘뤄]|옮[겼겨]|바[뀌꿨]")
_OWN = pattern(
    r"(?:\b(?:i|we)(?:'ve)? |^)(?:(?:\w+ly|just|have|also) )*(?:\w+ed|got|had|went|did|took|made"
    r"|gave|bought|paid|sent|met|saw|ran|wrote|spent)\b|[가-힣]"
)
_AT_A_TIME = pattern(r"\d|\b(?:tonight|noon|(?:i|we) have an?|com(?:es|ing))\b|오[전후]|저녁|예약")
_VERB = pattern(r"^\S+(?: (?:off|out|up|back|away|\w+ing)\b(?=\W*$| now| soon))?")
# These ask only in a question that has no other subject.
_UNDONE = pattern(r"\b(?:yet|still|behind|forg[eo]t\w*|missing|take care|work on|to-?do)\b")
_WHAT_OF_MINE = pattern(r"^(?!.*\byou)(?=.*\b(?:i|we|list)\b).*\b(?:what|anything|list)")
_SAME_THING, _SURELY_SAME = 0.5, 0.66
_MOST, _ENDED_SHOWN, _FEW_WORDS = 60, 6, 3
_MORE = "…and {} more. brain_search finds them by subject or day."


@dataclass(frozen=True)
class _Item:
    line: Line
    # What is to be done or to happen, and when that was said.
    keys: frozenset[str]
    at: datetime
    day: date | None = None
    # The thread and id of the message, if nothing but its words stands behind the item.
    quoted_from: tuple[str | None, str] | None = None
    # The keys of its verb and object, without the "about …" or "for …" that follows.
    opening: frozenset[str] = frozenset()
    remark: Remark | None = None


class _Endings:
    """Finds the later sentence which tells that an item was done, dropped or moved."""

    def __init__(self, remarks: Sequence[Remark]) -> None:
        """`remarks` have the oldest first."""
        self._remarks = remarks
        self._keys = cache(keys_of)

    def of(self, item: _Item) -> Remark | None:
        """The first such sentence."""
        for remark in self._remarks[bisect_left(self._remarks, item.at, key=attrgetter("at")) :]:
            if (
                not _may_end(remark.text)
                or (remark.thread_id, remark.message_id) == item.quoted_from
            ):
                continue
            held = self._keys(remark.text)
            # "Called the landlord" after "call the landlord about the leak".
            is_same = len(item.opening) > 1 and item.opening <= held
            if not is_same and (share := _share(item.keys, held)) >= _SAME_THING:
                is_plain = ENDS.search(remark.text) or _MOVES.search(remark.text)
                is_same = bool(is_plain) or share >= _SURELY_SAME
            if is_same and remark.text not in item.line.text:
                return remark
        return None


class Answer(NamedTuple):
    sections: list[Section]
    # The ids of messages and commitments that state a to-do which is over.
    outdated: set[tuple[str | None, str]]


class Agenda:
    """Lists what is left to do and what is planned, for a turn that asks."""

    def __init__(
        self, core: Core, records: LinkedRecords, happenings: Happenings, profile: Profile
    ) -> None:
        self._core = core
        self._records = records
        self._happenings = happenings
        self._profile = profile

    def __call__(self, question: str, turn: Turn) -> Answer:
        today = self._core.clock.today()
        is_asked = _ASKS.search(question) or len(question.split()) <= _FEW_WORDS
        named = days_in(question, today) if is_asked else None
        # A question with a day and no other subject is about that day.
        is_of_a_day = named and (
            _ON_A_DAY.search(question) or (_ASKS.search(question) and _is_bare(question, named))
        )
        wants_plans = bool(named is not None and (_PLANS.search(question) or is_of_a_day))
        wants_open = named is not None and bool(
            _OPEN.search(question) or _asks_what_is_undone(question)
        )
        if not (wants_open or wants_plans):
            return Answer([], set())
        span = DateSpan(min(d.first for d in named), max(d.last for d in named)) if named else None
        remarks, owed = self._profile.remarks(), self._records.commitments.all()
        duties = self._duties(owed, remarks) if wants_open else []
        plans = (
            self._plans(span, owed, remarks if wants_plans else []) if wants_plans or span else []
        )
        listed = {item.line.sources for item in duties}
        plans = [item for item in plans if item.line.sources not in listed]
        closed = [self._owed(item) for item in owed if not item.is_open]
        subject = self._subject(question, named or [], [*duties, *plans, *closed])

        def asked(items: Sequence[_Item]) -> list[_Item]:
            return [item for item in items if not subject or subject & keys_of(item.line.text)]

        # What the thread was shown as open must be taken back.
        shown = {key for line in turn.shown for key in line.sources}
        is_asked_for = {item.line for item in asked(closed) if subject and wants_open}
        over = [
            i.line for i in closed[::-1] if i.line in is_asked_for or i.line.sources[0] in shown
        ]
        outdated = {(c.thread_id, key) for c in owed if not c.is_open for key in c.sources[:1]}
        endings = _Endings(remarks)
        lists: list[list[Line]] = [[], []]
        for lines, items in zip(lists, (asked(duties), asked(plans)), strict=True):
            for place, item in enumerate(items):
                is_ahead = place < _MOST and (items is duties or not span or span.last >= today)
                later = endings.of(item) if is_ahead else None
                if later and item.quoted_from:
                    outdated |= {item.quoted_from, (None, item.line.sources[0])}
                    over.append(self._ended(item, later))
                else:
                    lines.append(self._with_later(item.line, later) if later else item.line)
        days = "Coming up"
        if span:
            days = f"On {named_day(span.first)}" + f" to {named_day(span.last)}" * (span.days > 1)
        over = list(dict.fromkeys(over))
        sections = [
            Section("Open items", lists[0], weight=10, cuts=False, more=_MORE, most=_MOST),
            Section(days, lists[1], 10 if wants_plans else 1, cuts=False, more=_MORE, most=_MOST),
            Section("Done, dropped or moved", over, cuts=False, more=_MORE, most=_ENDED_SHOWN),
        ]
        return Answer(sections, outdated)

    def open_quotes(
        self, is_wanted: Callable[[str], bool], since: datetime | None = None
    ) -> list[Remark]:
        """The sentences that state a to-do which has no record and has not ended, newest first."""
        remarks = self._profile.remarks(since)
        wanted = [remark for remark in remarks if is_wanted(remark.text)]
        quotes, endings = (
            self._quoted_duties(wanted, self._records.commitments.all()),
            _Endings(remarks),
        )
        return [remark for remark, item in quotes if not endings.of(item)]

    def planned_quotes(self, since: datetime) -> list[tuple[date, Remark]]:
        """The sentences with no record that name a day from today on, and still stand."""
        clock, remarks = self._core.clock, self._profile.remarks(since)
        span = DateSpan(clock.today(), date.max)
        plans = self._quoted_plans(span, self._records.commitments.all(), remarks)
        endings = _Endings(remarks)
        return [(i.day, i.remark) for i in plans if i.day and i.remark and not endings.of(i)]

    def _quoted_duties(
        self, remarks: Sequence[Remark], owed: Sequence[Commitment]
    ) -> Iterator[tuple[Remark, _Item]]:
        """The to-dos that no commitment stands for, newest first."""
        stated = [remark for remark in remarks if duty_in(remark.text)]
        for remark in _unrecorded(stated, owed)[::-1]:
            if (duty := duty_in(remark.text)) and _names_a_task(duty, remark.text):
                yield remark, self._quoted(remark, duty)

    def _duties(self, owed: Sequence[Commitment], remarks: Sequence[Remark]) -> list[_Item]:
        """Open commitments, the most urgent first, and then quotes, the newest first."""
        page = self._records.commitments.check("open", limit=len(owed))
        items = [self._owed(item) for item in page.results]
        seen = {item.keys for item in items}
        for _, item in self._quoted_duties(remarks, owed):
            items += [item] * (item.keys not in seen)
            seen.add(item.keys)
        return items

    def _plans(
        self, span: DateSpan | None, owed: Sequence[Commitment], remarks: Sequence[Remark]
    ) -> list[_Item]:
        """What falls in `span`, or is still to come, in order of time."""
        clock = self._core.clock
        first, last = span or (clock.today(), date.max)
        happenings = self._happenings.all()
        items = [self._owed(c) for c in owed if c.is_open and c.due and first <= c.due <= last]
        for record in happenings:
            day = record.value.date or clock.day_of(record.at)
            if first <= day <= last and (record.value.planned or last <= clock.today()):
                line = Line(f"[{record.id}] {short_day(day)}: {record.text}", (record.id,))
                items.append(_Item(line, _keys(record.value.text, day), record.at, day))
        items += self._quoted_plans(span, owed, remarks)
        return sorted(items, key=lambda item: item.day or last)

    def _quoted_plans(
        self, span: DateSpan | None, owed: Sequence[Commitment], remarks: Sequence[Remark]
    ) -> list[_Item]:
        """Those of `_plans` that no record stands for."""
        clock, items = self._core.clock, []
        first, last = span or (clock.today(), date.max)
        happenings = self._happenings.folder.log.all() if remarks else []
        told = {(r.thread_id, key, r.value.get("date")) for r in happenings for key in r.sources}
        named = [r for r in remarks if _names_a_day_in(r.text, clock.day_of(r.at), first, last)]
        for remark in _unrecorded(named, owed):
            said_on = clock.day_of(remark.at)
            for found in days_in(remark.text, said_on):
                is_plan = found.first > said_on or not is_deed(remark.text)
                # "Ugh, Monday" may be about today too.
                is_today = found.first <= said_on <= found.last or (
                    WEEKDAY_NAMES[said_on.weekday()].lower()
                    == remark.text[found.start : found.end].lower()
                )
                if is_today and not _is_an_event(remark.text):
                    continue
                is_exact = (found.last - found.first).days <= min((last - first).days + 1, 6)
                if (
                    found.first <= last
                    and first <= found.last
                    and is_exact
                    and (is_plan or last <= clock.today())
                    and (span or found.first > said_on)
                    and (remark.thread_id, remark.message_id, str(found.first)) not in told
                    and (item := self._quoted(remark, remark.text, found)).keys
                ):
                    items.append(item)
                    break
        return items

    def _owed(self, owed: Commitment) -> _Item:
        today, said_on = self._core.clock.today(), self._core.clock.day_of(owed.at)
        status = "open" if owed.status == "pending" else owed.status.replace("_", " ")
        if owed.is_in_doubt(today):
            status = f"said on {said_on}, may be done by now"
        if owed.is_open and owed.due:
            status += (
                f", {'overdue since' if owed.is_overdue(today) else 'due'} {short_day(owed.due)}"
            )
        # With the id last, a new status is not taken for a repeat of the old line.
        text = f"{status}: {owed.description} ({owed.assigned_to}) [{owed.id}]"
        source = (owed.thread_id, owed.sources[0]) if owed.sources else None
        words = duty_in(owed.description) or owed.description
        quoted_from = source if owed.origin == "quote" else None
        line, at = Line(text, (owed.id,)), owed.changed_at or owed.at
        return _Item(line, _keys(words, said_on), at, owed.due, quoted_from, _opening(words))

    def _quoted(self, remark: Remark, words: str, day: Mention | None = None) -> _Item:
        days = " to ".join(map(short_day, dict.fromkeys(day[:2] if day else ())))
        line = self._quote(remark, days and f" (for {days})")
        keys = _keys(words, self._core.clock.day_of(remark.at))
        source = (remark.thread_id, remark.message_id)
        first = day.first if day else None
        return _Item(line, keys, remark.at, first, source, _opening(words), remark)

    def _quote(self, remark: Remark, mark: str = "") -> Line:
        day = self._core.clock.day_of(remark.at)
        text = f"[{remark.message_id}] {day} {remark.speaker or 'user'}{mark}: {remark.text}"
        return Line(text, (remark.message_id,), remark.thread_id)

    def _ended(self, item: _Item, later: Remark) -> Line:
        """The later words alone where they are plain, and else both, for the model to judge."""
        if ENDS.search(later.text) or _MOVES.search(later.text):
            return self._quote(later)
        said = self._quote(later, " (so probably done)")
        words = item.line.text.partition(": ")[2]
        return Line(f"{said.text} Before: {words}", (*said.sources, *item.line.sources))

    def _with_later(self, line: Line, later: Remark) -> Line:
        said = self._quote(later)
        return Line(f"{line.text}, but see {said.text}", (*line.sources, *said.sources))

    def _subject(self, question: str, days: Sequence[Mention], items: Sequence[_Item]) -> set[str]:
        """The keys of a person or thing that the question is only about, such as Dana."""
        for day in reversed(days):
            question = question[: day.start] + question[day.end :]
        held = {key for item in items for key in keys_of(item.line.text)}
        keys: set[str] = set()
        for word in content_words(question):
            own, name = keys_of(word.surface) - _AGENDA_WORDS, re.escape(word.surface)
            is_name = re.search(rf"\w (?=[A-Z]){name}|{name}\S*(?:한테|에게)", question)
            if is_name or own & held or self._records.people.candidates(word.surface):
                keys |= own
        return keys


def _asks_what_is_undone(question: str) -> bool:
    rest, signs = _UNDONE.subn(" ", question)
    return bool(signs and _WHAT_OF_MINE.search(question)) and _is_bare(rest, ())


def _is_bare(question: str, days: Sequence[Mention]) -> bool:
    return subject_keys(without_dates(question, days)) <= _AGENDA_WORDS


def _unrecorded(remarks: Sequence[Remark], owed: Sequence[Commitment]) -> list[Remark]:
    """Without those that a commitment stands for, whatever its status."""
    cited: dict[tuple[str | None, str], list[Commitment]] = {}
    for item in owed:
        for key in item.sources:
            cited.setdefault((item.thread_id, key), []).append(item)
    unsourced = [item for item in owed if not item.sources and not item.from_note][-_MOST:]

    def is_recorded(remark: Remark) -> bool:
        keys = keys_of(remark.text)
        own = cited.get((remark.thread_id, remark.message_id), ())
        alike = (c for c in unsourced if c.is_open or (c.completed_at or c.at) >= remark.at)
        return any(_share(subject_keys(c.description), keys) >= _SAME_THING for c in own) or any(
            _share(subject_keys(c.description), keys) == 1 for c in alike
        )

    return [remark for remark in remarks if not is_recorded(remark)]


def _names_a_task(duty: str, sentence: str) -> bool:
    """A verb needs an object, or the sentence to itself. "I have to run now, bye" has neither."""
    is_alone = len(duty.split()) == 1 and sentence.endswith(duty) and "," not in sentence
    return bool(content_words(duty if is_alone else _VERB.sub("", duty)))


def _names_a_day_in(text: str, said_on: date, first: date, last: date) -> bool:
    return any(found.first <= last and first <= found.last for found in days_in(text, said_on))


@lru_cache(maxsize=REMARKS_KEPT)
def _may_end(text: str) -> bool:
    is_told = ENDS.search(text) or _MOVES.search(text) or (is_deed(text) and _OWN.search(text))
    return bool(is_told) and not (_NOT_YET.search(text) or duty_in(text))


def _is_an_event(text: str) -> bool:
    """Whether a sentence with "today" in it tells what is on, as most such do not."""
    return bool(_AT_A_TIME.search(text) or duty_in(text) or (is_deed(text) and _OWN.search(text)))


def _share(keys: frozenset[str], held: frozenset[str]) -> float:
    """One shared word is chance, unless there is no other."""
    shared = len(keys & held)
    return shared / len(keys) if shared >= min(len(keys), 2) > 0 else 0.0


def _opening(words: str) -> frozenset[str]:
    return keys_of(re.split(r" (?:about|re|regarding|before|so) ", words)[0])


def _keys(text: str, said_on: date) -> frozenset[str]:
    text = without_dates(text, find_dates(text, said_on))
    subjects = subject_keys(text) - _AGENDA_WORDS
    if len(subjects) > 1 or not text.isascii():
        return subjects
    return subject_keys(text) if len(subject_keys(text)) > 1 else keys_of(text)
