"""Logs a decision with its note, and records what happens to it afterwards."""

from collections.abc import Callable, Sequence
from datetime import datetime
from operator import methodcaller
from typing import Any

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError
from brain_graph.kinds.calls import DateLike, Saved, moment_of
from brain_graph.kinds.decisions.history import DecisionHistory
from brain_graph.kinds.folder import RecordFolder, differences
from brain_graph.kinds.linked.models import Assessment, Decision, DecisionStatus, Outcome
from brain_graph.kinds.noted import content_id
from brain_graph.kinds.people.people import People
from brain_graph.language.fields import ConfidenceLevel, choose, listed
from brain_graph.language.languages import Language, say
from brain_graph.language.secrets import mask_secrets, masked
from brain_graph.language.sentences import clip, one_line, sentences
from brain_graph.limits import check_limits, require_text
from brain_graph.vault import layout
from brain_graph.vault.notes import markdown
from brain_graph.vault.notes.edits import append_to_section
from brain_graph.vault.notes.parsing import RECORD_ID_PROPERTY

_KOREAN_ASSESSMENTS = {"positive": "긍정적", "neutral": "중립", "negative": "부정적"}
_OUTCOMES = ("Outcomes", "결과")
_SHORTEST_SENTENCE = 12


def title_for(decision: str) -> str:
    """Make a title for a decision that was given without one."""
    # Before it is cut: half a secret is not recognised.
    decision = mask_secrets(decision)
    first = sentences(decision)[0]
    # "Agreed." names nothing.
    text = one_line(first if len(first) >= _SHORTEST_SENTENCE else decision)
    return clip(text, 30).rstrip(".") or text


class Decisions:
    """Keeps decisions with their reasons and outcomes. This is `brain.decisions`.

    Example:
        >>> old = brain.decisions.log("Database", "Use MySQL", date="2026-01-05").record
        >>> _ = brain.decisions.log("Database", "Use PostgreSQL", supersedes=old.id)
        >>> brain.decisions.history("database", as_of="2026-02-01").results[0].decision
        'Use MySQL'
    """

    def __init__(self, core: Core, people: People, on_change: Callable[[], None]) -> None:
        self.folder = RecordFolder(core, layout.DECISIONS, Decision, self._properties)
        self.history = DecisionHistory(core.clock, self.folder.log, people)
        self._core = core
        self._people = people
        self._on_change = on_change

    def get(self, decision_id: str) -> Decision:
        """Return one decision, or raise NotFoundError."""
        return self.folder.require(decision_id)

    def all(self) -> list[Decision]:
        """List every decision, reversed ones included."""
        return self.folder.log.all()

    def log(
        self,
        title: str,
        decision: str,
        reasoning: str = "",
        *,
        context: str = "",
        alternatives: Sequence[str] = (),
        participants: Sequence[str] = (),
        confidence: str = "medium",
        expected_outcome: str | None = None,
        supersedes: str | None = None,
        date: DateLike | None = None,
        thread_id: str | None = None,
        task_id: str | None = None,
    ) -> Saved[Decision]:
        """Record a decision and write its note. The same call twice on one day stores it once.

        Args:
            title: A few words that name it.
            decision: What was decided, with `reasoning` for why and `context` for the situation.
            alternatives: What else was considered.
            participants: The names of those who decided.
            confidence: "low", "medium" or "high".
            expected_outcome: What should come of it, for a later review.
            supersedes: The id of the decision that this one reverses.
            date: When it was made; by default now.
            thread_id: The conversation in which it was made, as `task_id` is the task.
        """
        at = moment_of(date, self._core.clock)
        alternatives, participants = listed(alternatives), listed(participants)
        content = [
            title,
            decision,
            reasoning,
            context,
            alternatives,
            participants,
            expected_outcome,
        ]
        check_limits(content, "decision")
        draft = Decision(
            id=content_id("dec", at.date(), task_id, *content),
            timestamp=at,
            title=one_line(require_text(title, "title")),
            decision=require_text(decision, "decision"),
            reasoning=reasoning.strip(),
            context=context.strip(),
            alternatives_considered=tuple(filter(str.strip, alternatives)),
            confidence=choose(confidence, ConfidenceLevel, "confidence"),
            expected_outcome=expected_outcome or None,
            task_id=task_id,
        )
        with self._core.vault.transaction():
            older = self.get(supersedes) if supersedes else None
            introduced = self._people.introduce(participants, at)
            draft = draft.updated(participants=introduced.stored(participants))
            record = self.folder.log.get(draft.id) or self.add(draft, thread_id=thread_id)
            if older and self._is_earlier(record, older):
                self._supersede(older, record)
                introduced.warnings.append(f"{older.id} is dated later, so it is the one in force")
            elif older:
                if older.superseded_by not in (None, record.id):
                    introduced.warnings.append(
                        f"{older.superseded_by} superseded {older.id} before, and stays in force"
                    )
                self._supersede(record, older)
            self._on_change()
            return Saved(self.get(record.id), introduced.warnings)

    def update(
        self,
        decision_id: str,
        *,
        status: str | None = None,
        outcome: str | None = None,
        assessment: str | None = None,
        confidence: str | None = None,
        supersedes: str | None = None,
        unrelated_to: str | None = None,
        date: DateLike | None = None,
    ) -> Decision:
        """Change a decision, or record what came of it.

        Args:
            status: "proposed", "decided", "implemented" or "reversed". Any but the last undoes
                its being superseded.
            outcome: What came of it, with `assessment` "positive", "neutral" or "negative".
            confidence: "low", "medium" or "high".
            supersedes: The id of an older decision that this one reverses. "" undoes that.
            unrelated_to: The id of an older decision that this one does not reverse after all.
            date: When that happened; by default now.
        """
        at = moment_of(date, self._core.clock)
        with self._core.vault.transaction():
            decision_id = self.get(decision_id).id
            if supersedes is not None and supersedes.strip().lower() in ("", "none"):
                for older in self._superseded_by(decision_id):
                    self._restore(older)
            elif supersedes:
                self._supersede(self.get(decision_id), self.get(supersedes), at)
            if unrelated_to:
                self._part(self.get(decision_id), self.get(unrelated_to))
            if status:
                self._set_status(
                    self.get(decision_id), choose(status, DecisionStatus, "status"), at
                )
            if confidence:
                level: str = choose(confidence, ConfidenceLevel, "confidence")
                self._change(self.get(decision_id), confidence=level)
            if outcome or assessment:
                self._add_outcome(self.get(decision_id), outcome, assessment, at)
            self._on_change()
            return self.get(decision_id)

    def remove_outcomes(self, decision_id: str, outcomes: Sequence[Any]) -> None:
        """Take outcomes out of a decision and its note. Needs a transaction."""
        for outcome in map(Outcome.model_validate, outcomes):
            decision = self.get(decision_id)
            kept = tuple(other for other in decision.outcomes if other != outcome)
            line = f"\n{self._outcome_line(outcome, decision)}"
            self.folder.save(
                decision.updated(outcomes=kept), edit=methodcaller("replace", line, "", 1)
            )

    def add(
        self, draft: Decision, *, thread_id: str | None, meeting_link: str | None = None
    ) -> Decision:
        """Store a new decision whose participants are already known. Needs a transaction."""
        path = self.folder.new_path(draft.title, self._core.clock.day_of(draft.timestamp))
        shown = {"title", "decision", "reasoning", "confidence", "participants"}
        data = {
            "record_id": draft.id,
            **draft.model_dump(mode="json", include=shown),
            "vault_path": path,
        }
        event = self._core.events.record(
            "decision.made",
            data,
            source="ceo",
            priority=75,
            at=draft.timestamp,
            thread_id=thread_id,
        )
        return self._write_note(draft.updated(vault_path=path, event_id=event.id), meeting_link)

    def _write_note(self, decision: Decision, meeting_link: str | None) -> Decision:
        language, prose = self._language(decision), markdown.prose
        alternatives = [markdown.inline(option) for option in decision.alternatives_considered]
        sections = {
            say(language, "Decision", "결정"): prose(decision.decision),
            say(language, "Context", "배경"): prose(decision.context),
            say(language, "Reasoning", "근거"): prose(decision.reasoning),
            say(language, "Alternatives Considered", "검토한 대안"): markdown.bullets(alternatives),
            say(language, "Expected Outcome", "기대 결과"): prose(decision.expected_outcome or ""),
        }
        properties = {
            "title": decision.title,
            "date": self._core.clock.day_of(decision.timestamp),
            **self._properties(decision),
            "participants": [self._people.link(name) for name in decision.participants],
            "meeting": meeting_link,
        }
        shown = {key: value for key, value in properties.items() if value}
        return self.folder.add(decision, shown, markdown.body(decision.title, sections))

    def _properties(self, decision: Decision) -> dict[str, Any]:
        """Return the properties of a decision's note that change with it."""
        older, newer = (
            self.folder.log.get(key or "") for key in (decision.supersedes, decision.superseded_by)
        )
        return {
            "status": decision.status,
            "confidence": decision.confidence,
            "supersedes": older and self.folder.link(older, older.title),
            "superseded_by": newer and self.folder.link(newer, newer.title),
        }

    def _supersede(self, newer: Decision, older: Decision, at: datetime | None = None) -> None:
        if older.superseded_by == newer.id:
            return
        if self._is_earlier(newer, older):
            raise InvalidInputError(
                f"{newer.id} is dated before {older.id}, so it cannot supersede it"
            )
        if older.id in {decision.id for decision in self.history.succession(newer)}:
            raise InvalidInputError(f"{newer.id} cannot supersede itself or what superseded it")
        if older.superseded_by:
            older = self._restore(older)
        self._change(
            older,
            at,
            status="reversed",
            superseded_by=newer.id,
            reversed_at=min(older.reversed_at or newer.timestamp, newer.timestamp),
            status_before_reversal=older.status,
        )
        unrelated = [other for other in newer.unrelated_to if other != older.id]
        self._change(self.get(newer.id), supersedes=older.id, unrelated_to=tuple(unrelated))

    def _restore(
        self, older: Decision, status: str | None = None, at: datetime | None = None
    ) -> Decision:
        newer = self.folder.log.get(older.superseded_by or "")
        status = status or older.status_before_reversal or "decided"
        restored = self._change(
            older,
            at,
            status=status,
            superseded_by=None,
            reversed_at=older.reversed_at if status == "reversed" else None,
            status_before_reversal=None,
        )
        if newer and newer.supersedes == older.id:
            still = [other.id for other in self._superseded_by(newer.id)]
            self._change(newer, supersedes=still[-1] if still else None)
        return restored

    def _part(self, one: Decision, other: Decision) -> None:
        if one.id == other.id:
            raise InvalidInputError("unrelated_to must name another decision")
        for first, second in ((one, other), (other, one)):
            if self.get(first.id).superseded_by == second.id:
                self._restore(self.get(first.id))
            unrelated = tuple(dict.fromkeys((*first.unrelated_to, second.id)))
            self._change(self.get(first.id), unrelated_to=unrelated)

    def _set_status(self, decision: Decision, status: DecisionStatus, at: datetime) -> None:
        if status == decision.status:
            return
        if status == "reversed":
            self._change(decision, at, status=status, reversed_at=at)
        else:
            self._restore(decision, status, at)

    def _add_outcome(
        self, decision: Decision, text: str | None, assessment: str | None, at: datetime
    ) -> None:
        """Add an outcome. An assessment alone, or with the same words, rates the last one."""
        kept = decision.outcomes
        unrated = kept[-1] if kept and kept[-1].assessment == "neutral" else None
        text = text or (unrated.description if unrated else "")
        outcome = masked(
            Outcome(
                date=self._core.clock.day_of(at).isoformat(),
                description=require_text(text, "outcome, which an assessment is about,"),
                assessment=choose(assessment or "neutral", Assessment, "assessment"),
            )
        )
        old_line = ""
        if assessment and unrated and unrated.description == outcome.description:
            kept, outcome = kept[:-1], unrated.model_copy(update={"assessment": outcome.assessment})
            old_line = self._outcome_line(unrated, decision)
        if outcome in decision.outcomes:
            return
        line = self._outcome_line(outcome, decision)
        heading = say(self._language(decision), *_OUTCOMES)

        def edit(note: str) -> str:
            # A line that the user has changed stays, and the rated one is added.
            if old_line and old_line in note:
                return note.replace(old_line, line, 1)
            return append_to_section(note, heading, line, also_called=_OUTCOMES)

        after = decision.updated(outcomes=(*kept, outcome))
        self._log_change(after, f"Outcome ({outcome.assessment}): {outcome.description}", at)
        self.folder.save(after, edit=edit)

    def _outcome_line(self, outcome: Outcome, decision: Decision) -> str:
        korean = _KOREAN_ASSESSMENTS[outcome.assessment]
        assessment = say(self._language(decision), outcome.assessment, korean)
        return f"- {outcome.date} ({assessment}): {markdown.inline(outcome.description)}"

    def _language(self, decision: Decision) -> Language:
        return self._core.language_for(f"{decision.title} {decision.decision}")

    def _change(self, decision: Decision, at: datetime | None = None, **changes: Any) -> Decision:
        after = decision.updated(**changes)
        if after == decision:
            return decision
        if after.status != decision.status:
            after = after.updated(changed_at=at or self._core.clock.now())
            self._log_change(after, f"Status changed from {decision.status} to {after.status}", at)
        patch = differences(self._properties(decision), self._properties(after))
        if "status" in patch:
            # Only a note that states its id is trusted to show the true status.
            patch[RECORD_ID_PROPERTY] = after.id
        return self.folder.save(after, patch)

    def _log_change(self, decision: Decision, description: str, at: datetime | None) -> None:
        data = {"record_id": decision.id, "title": decision.title, "description": description}
        self._core.events.record("decision.updated", data, source="ceo", priority=60, at=at)

    def _superseded_by(self, decision_id: str) -> list[Decision]:
        return [other for other in self.all() if other.superseded_by == decision_id]

    def _is_earlier(self, one: Decision, other: Decision) -> bool:
        day_of = self._core.clock.day_of
        return day_of(one.timestamp) < day_of(other.timestamp)
