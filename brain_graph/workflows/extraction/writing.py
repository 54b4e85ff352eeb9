"""Stores what the model found through the kinds, so that nothing is recorded twice."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

from brain_graph.errors import RefusedError
from brain_graph.kinds.commitments.commitments import is_long_ago
from brain_graph.kinds.decisions.decisions import title_for
from brain_graph.kinds.declared import Declared, DeclaredRecords, in_words
from brain_graph.kinds.facts.facts import Fact, Said
from brain_graph.kinds.kind import Provenance
from brain_graph.kinds.lessons.lesson import Lesson, Lessons
from brain_graph.kinds.linked.models import Commitment, Decision
from brain_graph.kinds.noted import NotedRecord, amending
from brain_graph.kinds.people.names import name_key, names_a_person
from brain_graph.language.topics import share_held
from brain_graph.vault.record_log import RecordLog, new_id
from brain_graph.vault.speakers import may_be_one
from brain_graph.workflows.extraction.checks import Finding, Target
from brain_graph.workflows.extraction.related import Related

# One wording repeats another that has all its words, and not many more.
_SAME = 0.6
_JUST_NOW = timedelta(days=1)
_THE_USER = ("", "user", "the user", "사용자")


class FindingWriter:
    """Writes the findings of one reply, in its order. It needs an open transaction."""

    def __init__(self, parts: Related, said: Said) -> None:
        self._core, self._kinds, self._linked = parts.core, parts.kinds, parts.linked
        self._profile, self._problems = parts.profile, parts.problems
        self._said = said
        self._ids: dict[int, str] = {}
        # The kind of each record that was added or changed, by its id.
        self.written: dict[str, str] = {}
        # What was stored otherwise than the model said.
        self.remarks: list[str] = []

    def write(self, place: int, finding: Finding) -> None:
        """Raises a BrainError if it cannot be stored. The transaction must then be given up."""
        own = {
            "fact": self._fact,
            "commitment": self._commitment,
            "decision": self._decision,
            "person": self._person,
            "lesson": self._lesson,
            "problem": self._problem,
        }
        source, people = finding.line.source, self._linked.people.folder.log
        said = Provenance("model", source.at, (source.id,), source.thread_id, finding.quote)
        before = self._staged()
        is_own = not self._kinds.is_developers(finding.kind) and finding.kind in own
        if record_id := (own[finding.kind] if is_own else self._declared)(finding, said):
            self._ids[place] = record_id
        for key, (kind, record) in self._staged().items():
            if before.get(key) != (kind, record):
                self.written[key] = kind
            if kind == "person" and key not in before and not people.committed([key]):
                # Whoever a commitment names is noticed with it.
                people.put(record.updated(origin="model").citing(said))

    def _staged(self) -> dict[str, tuple[str, Any]]:
        """What the transaction has put, by id. A meeting only gains links to its items."""
        logs: dict[str, RecordLog[Any]] = {
            kind: folder.log for kind, folder in self._kinds.folders().items() if kind != "meeting"
        }
        logs["fact"] = self._profile.log
        return {key: (kind, r) for kind, log in logs.items() for key, r in log.staged().items()}

    def _id_of(self, target: Target | None) -> str | None:
        if isinstance(target, int):
            return self._ids.get(target)
        return target.record.id if target else None

    def _fact(self, finding: Finding, said: Provenance) -> str:
        log, source = self._profile.log, finding.line.source
        old = log.get(key := self._id_of(finding.target) or "")
        if key and not old:
            raise RefusedError("what it rests on was changed or forgotten")
        if old and not may_be_one(old.speaker, source.name):
            self.remarks.append(f"“{finding.text}” does not replace what another speaker said")
            old = None
        if "text" not in finding.fields:
            if old is None or old.at > source.at:
                raise RefusedError("it has no text")
            # The fact is over, or now has an end, and nothing takes its place.
            if finding.until and finding.until > finding.line.day:
                log.put(old.updated(until=finding.until))
            else:
                log.end(old, self._said, source.at)
            return old.id
        fact = Fact(
            id=new_id(source.at),
            text=finding.fields["text"],
            kind=finding.fields.get("type", old.kind if old else "fact"),
            at=source.at,
            sources=source.ref[::-1],
            thread_id=source.thread_id,
            speaker=source.name,
            until=finding.until,
        )
        others = (line.source for line in finding.also if line.source.name == source.name)
        fact = fact.with_places((s.thread_id, s.id) for s in others if s.role == "user")
        return log.add(fact, [old] if old else [], self._said).id

    def _commitment(self, finding: Finding, said: Provenance) -> str | None:
        linked, source = self._linked, finding.line.source
        fields = dict(finding.fields)
        if fields.get("assigned_to", "").lower() in _THE_USER:
            fields.pop("assigned_to", None)
        if key := self._id_of(finding.target):
            old = linked.commitments.get(key)
            # The words stay as they were logged.
            fields.pop("description", None)
            return self._change("commitment", old, fields, said)
        if "description" not in fields:
            raise RefusedError("the commitment that it changes was not stored")
        nobody = "" if source.role == "transcript" else linked.people.my_name
        fields.setdefault("assigned_to", finding.line.speaker or nobody)
        twins = (c for c in linked.commitments.all() if self._is_twin(c, fields, said))
        if old_twin := next(twins, None):
            news = (
                {"status": fields["status"]} if fields.get("status", "pending") != "pending" else {}
            )
            if fields.get("due_date") and not old_twin.due_date:
                news["due_date"] = fields["due_date"]
            return self._change("commitment", old_twin, news, said)
        if source.role == "transcript":
            key = linked.meetings.add_noticed_commitment(source.id, said, fields)
        else:
            key = self._kinds["commitment"].write(fields, said).id
        if is_long_ago(new := linked.commitments.get(key), self._core.clock.today()):
            linked.commitments.folder.log.put(new.updated(is_history=True))
        return key

    def _is_twin(self, old: Commitment, new: Mapping[str, Any], said: Provenance) -> bool:
        """Whether a commitment is on record already: logged, in a note, or read before."""
        is_over = not old.is_open and said.at and (old.changed_at or old.at) < said.at
        due = new.get("due_date")
        if (is_over or (due and old.due_date and due != old.due_date)) and not _cites(old, said):
            return False
        if not self._repeats(old, old.description, new["description"], said):
            return False
        people = self._linked.people
        one, other = (name or people.my_name for name in (old.assigned_to, new["assigned_to"]))
        is_one = people.is_me(one) and people.is_me(other)
        return is_one or name_key(one) == name_key(other) or share_held(other, one) == 1

    def _decision(self, finding: Finding, said: Provenance) -> str | None:
        linked, fields, source = self._linked, finding.fields, finding.line.source
        decisions = linked.decisions
        key, older = self._id_of(finding.target), self._id_of(finding.reverses)
        if not key and "decision" not in fields:
            raise RefusedError("the decision that it changes was not stored")
        if not key:
            twins = (d for d in decisions.all() if d.id != older and self._is_made(d, fields, said))
            key = next((twin.id for twin in twins), None)
        if key and fields.get("reasoning") and not decisions.get(key).reasoning:
            self._change("decision", decisions.get(key), {"reasoning": fields["reasoning"]}, said)
        if not key:
            value = {
                "title": title_for(fields["decision"]),
                "decision": fields["decision"],
                "reasoning": fields.get("reasoning", ""),
                "alternatives_considered": fields.get("alternatives", ()),
            }
            if source.role == "transcript":
                key = linked.meetings.add_noticed_decision(source.id, said, value)
            else:
                value["participants"] = list(filter(None, [finding.line.speaker]))
                key = self._kinds["decision"].write(value, said).id
        old = decisions.get(older) if older and older != key else None
        if old and key not in old.unrelated_to and not self._is_newer(old, said):
            with amending(decisions.folder.log, old.id, said, source.at):
                decisions.update(key, supersedes=old.id, date=said.at)
        if outcome := fields.get("outcome"):
            with amending(decisions.folder.log, key, said, source.at):
                rating = fields.get("assessment")
                decisions.update(key, outcome=outcome, assessment=rating, date=said.at)
        return key

    def _is_made(self, old: Decision, new: Mapping[str, Any], said: Provenance) -> bool:
        """A decision that was reversed may be made again, but not on the word of an old message."""
        is_over = old.reversed_at and said.at and old.reversed_at <= said.at
        is_near = _cites(old, said) or (said.at and abs(old.at - said.at) < _JUST_NOW)
        if is_over or not (is_near or old.decision == new["decision"]):
            return False
        return self._repeats(old, old.decision, new["decision"], said, least=1)

    def _person(self, finding: Finding, said: Provenance) -> str | None:
        people, fields = self._linked.people, dict(finding.fields)
        name, key = fields.pop("name", ""), self._id_of(finding.target)
        if not key and (
            people.is_me(name) or name.lower() in _THE_USER or not names_a_person(name)
        ):
            return None
        person = people.require(key) if key else people.find(name)
        if person is None:
            return self._kinds["person"].write({"name": name} | fields, said).id
        if (
            name
            and name_key(name) not in map(name_key, person.names)
            and not people.candidates(name)
        ):
            is_fuller = share_held(person.name, name) == 1
            fields |= {"name": name} if is_fuller else {"aliases": [*person.aliases, name]}
        if fields.get("relationship") == "other":
            del fields["relationship"]
        if self._is_newer(person, said):
            # An older message may still fill in what is empty.
            empty = {k: v for k, v in fields.items() if getattr(person, k) in (None, "other")}
            return self._kinds["person"].change(person.id, empty, said).id
        return self._change("person", person, fields, said)

    def _lesson(self, finding: Finding, said: Provenance) -> str:
        lessons, fields, source = self._kinds.of(Lessons), finding.fields, finding.line.source
        speaker = (source.name or "") if self._core.settings.shared else ""
        key = self._id_of(finding.target)
        old = lessons.get(lessons.latest(key).id) if key else None
        if old and old.value.speaker not in ("", speaker):
            self.remarks.append(f"“{finding.text}” does not replace what another speaker said")
            old = None
        if "do" not in fields or fields.get("failed"):
            if old is None:
                raise RefusedError("the lesson that it changes was not stored")
            if fields.get("failed") and fields.get("do", old.value.do) == old.value.do:
                return lessons.note(old.id, said, retired=True)
            if "do" not in fields:
                return lessons.note(old.id, said, times=old.value.times + 1)
        job = lessons.request_before(source.thread_id, source.id)
        if job and (job.thread_id, job.id) in self._profile.forgetting.muted():
            job = None
        lesson = Lesson(
            do=fields["do"],
            when=fields.get("when") or (old.value.when if old else ""),
            cues=", ".join(fields.get("cues", ())) or (old.value.cues if old else ""),
            asked=job.content if job else "",
            agent=old.value.agent if old else "",
            speaker=speaker,
        )
        said = replace(said, sources=(*said.sources, job.id)) if job else said
        return lessons.learn(lesson, said, replacing=old.id if old else None)

    def _problem(self, finding: Finding, said: Provenance) -> str | None:
        problems = self._problems
        old = problems.log.get(self._id_of(finding.target) or "")
        subject = old.subject if old else finding.fields.get("subject")
        is_solved = bool(finding.fields.get("solved"))
        return problems.note(subject, said, is_solved=is_solved) if subject else None

    def _declared(self, finding: Finding, said: Provenance) -> str | None:
        records = self._kinds[finding.kind]
        assert isinstance(records, DeclaredRecords)
        key = self._id_of(finding.target)
        fields = records.with_known_key(dict(finding.fields))
        old = records.latest(key) if key else records.with_key_of(fields)
        if old and not (records.kind.key and (finding.until or not self._is_newer(old, said))):
            return self._change(finding.kind, old, fields, said)
        if old:
            return records.revise(old, fields, said, finding.until)
        value = records.kind.read(fields)
        return (
            self._twin_of(records, fields, said) or records.write(value, said, finding.until)
        ).id

    def _twin_of(
        self, records: DeclaredRecords[Any], fields: Mapping[str, Any], said: Provenance
    ) -> Declared | None:
        """One with the same numbers from the same message, or that was logged meanwhile."""
        numbers = {name: value for name, value in fields.items() if type(value) in (int, float)}
        day = str(fields.get("date") or self._core.clock.day_of(said.at or self._core.clock.now()))
        words = in_words([value for value in fields.values() if isinstance(value, str)])
        for old in records.folder.log.all():
            if old.happens_at and old.value.get("date") != day:
                continue
            is_logged = old.origin != "model" and not old.sources
            is_near = is_logged and said.at and abs(old.at - said.at) < _JUST_NOW
            if (is_near or _cites(old, said)) and numbers.items() <= old.value.items():
                theirs = in_words(
                    [old.value.get(k) for k, v in fields.items() if isinstance(v, str)]
                )
                if self._repeats(old, theirs, words, said):
                    return old
        return None

    def _repeats(
        self, old: NotedRecord, text: str, new: str, said: Provenance, least: float = _SAME
    ) -> bool:
        """Less likeness is enough for what was drawn from the same message at another time."""
        shares = share_held(text, new), share_held(new, text)
        if _cites(old, said) and old.id not in self.written:
            is_same_quote = old.quote and said.quote and share_held(old.quote, said.quote) == 1
            return bool(is_same_quote) or max(shares) == 1
        return max(shares) == 1 and min(shares) >= (1 if old.id in self.written else least)

    def _change(
        self, kind: str, old: NotedRecord, fields: Mapping[str, Any], said: Provenance
    ) -> str:
        if fields and not self._is_newer(old, said):
            return self._kinds[kind].change(old.id, fields, said).id
        return old.id

    def _is_newer(self, record: NotedRecord, said: Provenance) -> bool:
        """Whether it was made or corrected after the message, which then cannot change it."""
        at, day_of = said.at or self._core.clock.now(), self._core.clock.day_of
        is_later = record.kind != "person" and day_of(record.at) > day_of(at)
        return is_later or (record.changed_at or at) > at


def _cites(record: NotedRecord, said: Provenance) -> bool:
    return record.thread_id == said.thread_id and said.sources[0] in record.sources
