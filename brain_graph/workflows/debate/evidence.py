"""Finds what the vault holds on a question, and shows each memory as a piece of evidence."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from typing import Any

from brain_graph.core import Core
from brain_graph.errors import NotFoundError, UnreadableFileError
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Commitment, Decision, Person
from brain_graph.kinds.noted import NotedRecord
from brain_graph.language.claims.claim import tokenize
from brain_graph.language.languages import Language, language_of
from brain_graph.language.lexicon import lexicon
from brain_graph.language.sentences import clip, one_line, sentences
from brain_graph.language.terms import fold, terms
from brain_graph.language.topics import content_words, says_something, share_held
from brain_graph.search.documents import DERIVED_KINDS, Hit
from brain_graph.search.embedding.embedder import Vector
from brain_graph.search.scope import Scope
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import is_unique, with_thread
from brain_graph.vault.names import digest
from brain_graph.vault.paths import is_paged
from brain_graph.vault.projection import Lookup
from brain_graph.workflows.debate.arguments import ALTERNATIVE, LABEL, quotable
from brain_graph.workflows.debate.memos import Memos, is_memo
from brain_graph.workflows.debate.shapes import Evidence

# A fact only repeats a message or a note, which would then count twice.
_NEVER_EVIDENCE = DERIVED_KINDS | {"fact"}
_HITS_A_SEARCH = 15
_MAX_PEOPLE_WORDS = 50
_LATEST_DECISIONS = 100
_VECTORS_KEPT = 500
# The share of a query's words in a text, or their cosine, from which the text bears on it.
_RELATED_SHARE, _RELATED_COSINE = 0.5, 0.45
_NEAR_COSINE = 0.25
_RETOLD_SHARE = 0.6

OVERDUE = "overdue"
_RATING = re.compile(r"^Outcome \([^()\n]*, ([a-z ]+)\): ", re.MULTILINE)
RATINGS = {"positive": "긍정적", "negative": "부정적", "not rated": "평가 없음"}
_PASSAGE_TOKENS = 1000
_TITLE_TOKENS = 30


@dataclass(frozen=True)
class Period:
    """A stretch of time. With `until`, nothing is read that was only learnt later."""

    since: datetime | None = None
    until: datetime | None = None

    def holds(self, moment: datetime) -> bool:
        return (self.since or moment) <= moment <= (self.until or moment)


@dataclass(frozen=True)
class Found:
    """A hit, with how close it is to the query: in the share of its words, and in meaning."""

    evidence: Evidence
    decision: Decision | None
    share: float
    cosine: float | None
    shares_a_term: bool

    @property
    def closeness(self) -> float:
        """From 1 on, it bears on the query."""
        by_meaning = (self.cosine or 0) / _RELATED_COSINE
        if self.cosine is not None and self.cosine < _NEAR_COSINE and self.share < 1:
            return min(self.share, by_meaning)
        return max(self.share / _RELATED_SHARE, by_meaning)

    @property
    def is_related(self) -> bool:
        return self.closeness >= 1

    @property
    def is_near(self) -> bool:
        """Whether it is worth a model's look."""
        return self.shares_a_term or (self.cosine or 0) >= _NEAR_COSINE


class Passages:
    """Shows search hits and records as evidence. With `by`, as they stood on that day."""

    def __init__(self, core: Core, records: LinkedRecords) -> None:
        self._core = core
        self._records = records

    def of_hit(self, hit: Hit, by: date | None = None) -> Evidence:
        """Show a hit as its record, if it has one, and else as the passage that was found."""
        record = self._records.find(hit.id) if hit.kind != "message" else None
        if record:
            item = self.of_record(record, by)
            # Of a long meeting, the part that was found.
            is_cut = item["text"] != record.text and record.kind == "meeting"
            return {**item, "text": hit.text} if is_cut else item
        return Evidence(
            # Two threads may each have a message "1".
            id=hit.id if is_unique(hit.id) else hit.full_id,
            kind=hit.kind,
            date=self._core.clock.day_of(hit.at).isoformat(),
            title=clip(one_line(hit.title or hit.speaker or hit.kind), _TITLE_TOKENS),
            about="",
            text=clip(hit.text, _PASSAGE_TOKENS),
            path=hit.path if hit.kind == "note" else "",
        )

    def of_record(self, record: NotedRecord, by: date | None = None) -> Evidence:
        title, about, text = getattr(record, "title", ""), "", record.text
        if isinstance(record, Decision):
            about, text = self._status(record, by), decision_text(record, by)
        elif isinstance(record, Commitment):
            is_overdue = record.is_overdue(by or self._core.clock.today())
            about, text = OVERDUE if is_overdue else record.status, record.description
            title = record.assigned_to
        elif isinstance(record, Person):
            about = ", ".join(filter(None, [record.role, record.company]))
            title, text = record.name, record.notes or record.name
        has_note = self._records.folder_of(record).has_note(record)
        return Evidence(
            id=record.id,
            kind=record.kind,
            date=self._core.clock.day_of(record.at).isoformat(),
            title=clip(one_line(title), _TITLE_TOKENS),
            about=about,
            text=clip(text, _PASSAGE_TOKENS),
            path=record.vault_path or "" if has_note else "",
        )

    def _status(self, decision: Decision, by: date | None) -> str:
        if decision.status != "reversed":
            return decision.status
        day = self._core.clock.day_of(decision.reversed_at) if decision.reversed_at else None
        if by and (not day or day >= by):
            return "decided"
        return f"reversed on {day}" if day else "reversed"


class Collector:
    """Searches the vault for evidence, and leaves out what only repeats the memory's own words."""

    def __init__(self, core: Core, records: LinkedRecords, memos: Memos) -> None:
        self.passages = Passages(core, records)
        self._core = core
        self._records = records
        self._memos = memos
        self._vectors: dict[str, Vector] = {}
        self._drawn_from: tuple[Lookup[Any], ...] = (
            Lookup(records.decisions.folder.log, _words_drawn),
            Lookup(records.commitments.folder.log, _words_drawn),
        )

    def search(
        self, query: str, period: Period, without: Collection[str] = (), *, ours_too: bool = False
    ) -> list[Found]:
        """Find hits, the closest first. Decisions are sought apart, or chatter would hide them."""
        query = clip(query, 500)
        decided = Scope(None, period.since, period.until, kinds=("decision",))
        rest = replace(decided, kinds=(), without_kinds=_NEVER_EVIDENCE | {"decision"})
        keys = (token.key for token in tokenize(query, self._core.clock.today()))
        reworded = " ".join(word for key in keys for word in lexicon().same_as(key))
        hits = [
            hit
            for words, scope in ((query, decided), (clip(reworded, 500), decided), (query, rest))
            if words
            for hit in self._core.search.search(words, limit=_HITS_A_SEARCH, scope=scope)
            if hit.id not in without and hit.full_id not in without
            if (ours_too or not self._is_our_own(hit))
        ]
        by = self._core.clock.day_of(period.until) if period.until else None
        items = [item for hit in hits for item in self._told_once(hit, period, without, by)]
        decisions = [self._records.decisions.folder.log.get(item["id"]) for item in items]
        gists = [
            clip(decision.headline if decision else item["text"], 250)
            for item, decision in zip(items, decisions, strict=True)
        ]
        asked, *vectors = self._vectors_of([query, *gists]) if items else [None]
        wanted = {term for term in terms(query) if len(term) > 1}
        found = {
            # The same words in two places are one piece of evidence, unless they are decisions.
            item["id" if decision else "text"]: Found(
                item,
                decision,
                share_in(f"{item['title']}\n{LABEL.sub('', item['text'])}", query),
                None if asked is None or vector is None else float(asked @ vector),
                not wanted.isdisjoint(terms(f"{item['title']} {item['text']}")),
            )
            for item, decision, vector in zip(items, decisions, vectors, strict=True)
        }
        return sorted(found.values(), key=lambda each: (-each.closeness, each.evidence["id"]))

    def _told_once(
        self, hit: Hit, period: Period, without: Collection[str], by: date | None
    ) -> list[Evidence]:
        """The evidence for a hit, in which no words count both as a message and as a record.

        A decision or a commitment knows what came of it, and takes the place of the sentences
        that it was drawn from. Any other noticed record only repeats its message.
        """
        if hit.kind == "lesson":
            # The others tell how to do a job, and repeat a message or a tool's result.
            value = getattr(self._core.features.find(hit.id), "value", {})
            is_drawn = value.get("review") and not (hit.superseded_by or value.get("retired"))
            return [self.passages.of_hit(hit, by)] if is_drawn else []
        if hit.kind != "message":
            is_repeat = hit.kind not in ("decision", "commitment", "note") and (
                getattr(self._core.features.find(hit.id), "origin", None) == "model"
            )
            return [] if is_repeat else [self.passages.of_hit(hit, by)]
        drawn = [
            record
            for lookup in self._drawn_from
            for record in lookup.find(hit.full_id)
            if record.id in without or period.holds(record.at)
        ]
        message = self.passages.of_hit(hit, by)
        if not drawn:
            return [message]
        records = [self.passages.of_record(r, by) for r in drawn if r.id not in without]
        told = [words for record in drawn for words in _words_drawn(record)[hit.full_id]]
        rest = _without_sentences(message["text"], told)
        return [*records, {**message, "text": rest}] if rest else records

    def latest_decisions(self, period: Period) -> list[Evidence]:
        page = self._records.decisions.history(since=period.since, limit=_LATEST_DECISIONS)
        return [self.passages.of_record(d) for d in page.results if not self._only_repeats_us(d)]

    def languages(self) -> list[Language]:
        """List the languages of the latest possible evidence: none if the vault is empty."""
        index, found = self._core.search.index, set[Language]()
        # Apart, or a week of chat would hide the language of the records.
        for kinds in ("'decision', 'meeting', 'commitment'", "'note'", "'message'"):
            latest = f"c.kind IN ({kinds}) ORDER BY c.key DESC LIMIT 200"
            chunks = index.using(partial(lambda where: index.catalog.select(where), latest))
            found.update(language_of(c.text) for c in chunks if content_words(c.text))
        return sorted(found)

    def about_people(self, names: Sequence[str], question: str) -> list[Evidence]:
        """Find who these people are and what they owe. It bears on the risks, and on no side."""
        known = self._records.people
        words = content_words(question)[:_MAX_PEOPLE_WORDS]
        asked = [word.surface for word in words if not word.surface.islower()]
        found = [
            fitting for name in (*names, *asked) if len(fitting := known.candidates(name)) == 1
        ]
        people = list({person.id: person for (person,) in found}.values())
        owed = [
            commitment
            for person in people
            for commitment in self._records.commitments.check(
                person=person.name, overdue_only=True, limit=2
            ).results
        ]
        return [self.passages.of_record(record) for record in (*owed, *people)]

    def _vectors_of(self, texts: Sequence[str]) -> list[Vector | None]:
        """Embed texts. The latest vectors are kept, since a debate's searches overlap."""
        known = self._vectors if len(self._vectors) < _VECTORS_KEPT else {}
        fresh = [text for text in dict.fromkeys(texts) if digest(text) not in known]
        made = zip(fresh, self._core.search.embed(fresh), strict=True)
        self._vectors = known = known | {digest(t): v for t, v in made if v is not None}
        return [known.get(digest(text)) for text in texts]

    def _only_repeats_us(self, decision: Decision) -> bool:
        """Until something comes of it, an accepted verdict is no evidence."""
        return not decision.outcomes and self._memos.led_to(decision.id)

    def _is_our_own(self, hit: Hit) -> bool:
        """An agent's reply may retell a verdict, and a memo may have been moved among the notes."""
        if hit.kind == "message":
            message = self._core.conversations.log_at(hit.path).get(hit.id)
            return message is not None and message.role == "assistant"
        if decision := self._records.decisions.folder.log.get(hit.id):
            return self._only_repeats_us(decision)
        try:
            is_note = hit.kind == "note" and not is_paged(hit.path)
            return is_note and is_memo(self._core.vault.read_text(hit.path))
        except (NotFoundError, UnreadableFileError) as error:
            self._core.vault.warn(f"{error}; it is left out of the evidence")
            return True


def _words_drawn(record: NotedRecord) -> dict[str, list[str]]:
    """What a record says on the word of each message, by the message's full id."""
    reasoning = getattr(record, "reasoning", "")
    told = [(record.thread_id, record.sources, [record.quote or record.text, reasoning])]
    for change in record.amendments or ():
        outcomes = [outcome["description"] for outcome in change.after.get("outcomes", ())]
        told.append((change.thread_id, change.sources, outcomes))
    words: defaultdict[str, list[str]] = defaultdict(list)
    for thread_id, sources, texts in told:
        for message in full_ids(sources, thread_id):
            words[message] += filter(None, texts)
    return words


def full_ids(sources: Sequence[str], thread_id: str | None) -> list[str]:
    """The ids that name a thread's messages in the whole vault."""
    return [with_thread(source, thread_path(thread_id)) for source in sources] if thread_id else []


def _without_sentences(message: str, told: Sequence[str]) -> str:
    """The sentences that say something which none of `told` retells."""
    said = sentences(message)
    closest = {max(said, key=partial(share_held, words), default="") for words in told}
    rest = (s for s in said if s not in closest and share_held(s, " ".join(told)) < _RETOLD_SHARE)
    return "\n".join(filter(says_something, rest))


def share_in(text: str, query: str) -> float:
    """The share of the query's content words that `text` has, in Korean also inside a compound."""
    asked = {word.key for word in content_words(query)}
    keys, folded = {word.key for word in content_words(text)}, fold(text)
    inside = {key for key in asked if len(key) > 1 and not key.isascii() and key in folded}
    return len(asked & keys | inside) / len(asked) if asked else 0.0


def telling_quote(item: Evidence, query: str) -> str:
    """Quote a decision's latest outcome; of prose, the line from the sentence on `query` on."""
    lines = item["text"].splitlines() or [""]
    if item["kind"] == "decision":
        outcome = next((line for line in lines if line.startswith("Outcome (")), lines[0])
        return quotable(LABEL.sub("", outcome))
    prose = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    line = max(prose, key=lambda line: share_in(line, query))
    best = max(sentences(line), key=lambda sentence: share_in(sentence, query), default="")
    is_named = share_in(item["title"], query) > share_in(line, query)
    return quotable(line if is_named else line[line.index(best) :])


def decision_text(decision: Decision, by: date | None = None) -> str:
    """Lay out a decision. Its outcomes precede its reasons, so that a cut spares them."""
    outcomes = [o for o in decision.outcomes if not by or (o.day or date.max) <= by]
    parts = [
        ("Proposed" if decision.status == "proposed" else "Decided", decision.decision),
        *(
            (f"Outcome ({o.date}, {o.assessment.replace('neutral', 'not rated')})", o.description)
            for o in reversed(outcomes)
        ),
        ("Expected", decision.expected_outcome or ""),
        ("Reasoning", decision.reasoning),
        ("Context", decision.context),
        *((ALTERNATIVE, other) for other in decision.alternatives_considered),
    ]
    half = _PASSAGE_TOKENS // 2
    return "\n".join(f"{label}: {clip(text, half)}" for label, text in parts if text.strip())


def ratings_in(item: Evidence) -> list[str]:
    """List the ratings of a decision's outcomes, the earliest first."""
    found = _RATING.findall(item["text"]) if item["kind"] == "decision" else []
    return [rating for rating in reversed(found) if rating in RATINGS]
