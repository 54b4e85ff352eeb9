"""Says what is known of a name, for `brain.about` and for a turn that asks about it."""

from dataclasses import replace
from datetime import datetime

from brain_graph.context.answers.agenda import Agenda
from brain_graph.context.caveats import caveat_for
from brain_graph.context.sections import Line, Section, Turn
from brain_graph.core import Core
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Person
from brain_graph.kinds.people.about import About, Entry, Names
from brain_graph.language.patterns import pattern
from brain_graph.language.sentences import clip, one_line, sentences
from brain_graph.language.topics import content_words
from brain_graph.limits import check_query, require_text
from brain_graph.search.scope import Scope

_NAME = r"(?:the |project )*(?P<name>[^\W\d][\w&\x27’. -]{0,40}?)(?: project)?"
_ASKS = tuple(
    pattern(source)
    for source in (
        r"(?:\b(?:know|remember|have|tell me(?: \w+)?|everything) (?:about|on)|\bwho(?:'s| is| was)"
        r"|\b(?:(?:brief|update|fill|catch) me(?: up| in)?|latest|status|going on|stand"
        r"|where are we|how(?:'s| is| are) (?:it going|things))"
        rf" (?:on|with|of|about)) {_NAME}(?: again| so far)?(?:[?!,]|\.?$)",
        r"(?P<name>\w+(?: \w+)??)(?: 프로젝트| 건)?(?:에 (?:대|관)[해한]|[은는이가]? (?:누구"
        r"|어떤 사람)|[은는]? (?:근황|현황|진행 ?상황|어떻게 (?:돼|되고)))",
    )
)
_NO_NAME = pattern(r"(?:me|my|our|you|your|it|this|that|him|her|them|an?|나|저)\b")
_FEW_WORDS = 3
_MENTIONS, _MENTION_TOKENS = 100, 80
_SHORT = 4
# A turn shows only a few, and each mention costs the reading of its thread.
_MENTIONS_FOR_A_TURN = 16


class Abouts:
    """Adds quotes and mentions in messages and notes to what the records hold of a name."""

    def __init__(
        self, core: Core, records: LinkedRecords, profile: Profile, agenda: Agenda
    ) -> None:
        self._agenda = agenda
        self._core = core
        self._records = records
        self._profile = profile

    def __call__(
        self, name: str, mentions: int = _MENTIONS, since: datetime | None = None
    ) -> About:
        """`mentions` is how many hits are read, and `since` how far back quoted to-dos go."""
        check_query(require_text(name, "name"))
        return self._of(one_line(name), self._records.people.find(name), Turn(), mentions, since)

    def with_note(self, name: str) -> About:
        about = self(name)
        if not self._records.people.find(name):
            self._records.pages.start(about.name)
        return about

    def _asked_name(self, question: str) -> str | None:
        """After words such as "tell me about", or of someone on record in a short question."""
        if asked := next(filter(None, (ask.search(question) for ask in _ASKS)), None):
            return None if _NO_NAME.match(asked["name"]) else asked["name"]
        words = [word.surface for word in content_words(question)]
        if "?" not in question or len(words) > _FEW_WORDS:
            return None
        return next(filter(self._records.people.candidates, words), None)

    def sections(self, question: str, turn: Turn) -> list[Section]:
        """The latest few of each list. Where two people have the name, it is for each."""
        if not (name := self._asked_name(question)):
            return []
        sections = []
        people: list[Person | None] = [*self._records.people.candidates(name)[:2]]
        for person in people or [None]:
            about = self._of(name, person, turn, _MENTIONS_FOR_A_TURN)
            # A single message or note is among the turn's memories.
            if [e.kind for e in _entries(about)] in ([], ["message"], ["note"]):
                continue
            first = [
                *about.facts[::-1][:_SHORT],
                *about.open_items[:_SHORT],
                *about.decisions[::-1][:_SHORT],
                *about.timeline[::-1][:_SHORT],
            ]
            lines = list(map(_line, dict.fromkeys([*first, *_entries(about)])))
            count = "at least {}" if about.has_more else "{}"
            more = f'…and {count} more. brain_get with type "about" and the name gives all.'
            # The name is the question's own, since a title has no source to be forgotten by.
            title = f"About {turn.screen.line(name) or 'them'}"
            sections.append(Section(title, lines, 6, cuts=False, more=more, most=len(first)))
        return sections

    def _of(
        self,
        name: str,
        person: Person | None,
        turn: Turn,
        most: int = _MENTIONS,
        since: datetime | None = None,
    ) -> About:
        dossiers, view = self._records.dossiers, self._profile.view()
        about, names = dossiers.of(name, person), dossiers.names_of(name, person)
        current = {entry.fact.id: entry.fact for entry in view.entries}
        facts = [entry for entry in about.facts if entry.kind != "fact" or entry.id in current]
        facts += (
            Entry(f.id, "quote", self._core.clock.day_of(f.at), f.text, f.sources, f.thread_id)
            for f in current.values()
            if f.origin == "quote" and names.are_in(f.text)
        )
        day_of = self._core.clock.day_of
        owed = (
            Entry(r.message_id, "message", day_of(r.at), r.text, (r.message_id,), r.thread_id)
            for r in self._agenda.open_quotes(names.are_in, since)
        )
        facts.sort(key=lambda entry: entry.date)
        about = replace(about, facts=facts, open_items=[*about.open_items, *owed])
        told = {
            (e.thread_id, key) for e in _entries(about) if e.kind != "person" for key in e.sources
        }
        mentions, has_more = self._mentions(names, turn, most) if most else ([], False)
        news = (entry for entry in mentions if (entry.thread_id, entry.sources[0]) not in told)
        timeline = sorted([*about.timeline, *news], key=lambda entry: entry.date)
        return replace(about, timeline=timeline, has_more=has_more)

    def _mentions(self, names: Names, turn: Turn, most: int) -> tuple[list[Entry], bool]:
        """The sentences of notes and of people's messages that hold a name; and if more may."""
        core, view, found = self._core, self._profile.view(), []
        scope, boilerplate = Scope(kinds=("message", "note")), core.conversations.boilerplate()
        hits = core.search.search(" ".join(names.ways) or "?", limit=most, scope=scope)
        hits = [h for h in hits if names.are_in(f"{h.title} ; {h.speaker} ; {h.text}")]
        for hit in sorted(hits, key=lambda hit: hit.at):
            said = (
                core.conversations.log_at(hit.path).get(hit.id) if hit.kind == "message" else None
            )
            if said and (said.role != "user" or said.id in turn.visible_ids):
                continue
            text = view.without_forgotten(hit.text, said.id, said.thread_id) if said else hit.text
            own = [s for s in sentences(turn.screen.redacted(text)) if not s.endswith("?")]
            is_all_theirs = names.are_in(f"{hit.title} ; {hit.speaker}")
            text = " ".join(s for s in own if is_all_theirs or names.are_in(s))
            if not (text := clip(one_line(text), _MENTION_TOKENS)):
                continue
            if said:
                thread = core.conversations.thread(said.thread_id)
                caveat = caveat_for(text, said, thread, view, boilerplate, is_central=False)
                if caveat.is_withdrawn or caveat.successor_id:
                    continue
                text = f"{said.named_speaker}: " * bool(said.named_speaker) + text + caveat.mark
            key, day = core.search.id_to_show(hit.id, hit.path), core.clock.day_of(hit.at)
            found.append(
                Entry(key, hit.kind, day, text, (hit.id,), said.thread_id if said else None)
            )
        return found, len(hits) == most


def _entries(about: About) -> list[Entry]:
    return [*about.facts, *about.open_items, *about.decisions, *about.timeline]


def _line(entry: Entry) -> Line:
    is_mention = entry.kind in ("message", "note")
    key = entry.sources[0] if is_mention else entry.id
    sources = tuple(dict.fromkeys((key, *entry.sources)))
    return Line(f"[{key}] {entry.date} {entry.kind}: {entry.text}", sources, entry.thread_id)
