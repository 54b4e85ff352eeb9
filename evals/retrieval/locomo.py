"""LoCoMo (Maharana et al., ACL 2024): long conversations, and questions with their evidence."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count, groupby, takewhile
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple, TypeAlias

from brain_graph import Brain
from evals.retrieval.stage import stage

CATEGORIES = {1: "several turns", 2: "time", 3: "inference", 4: "one turn"}
# From a question to the ids of turns, best first.
Search: TypeAlias = Callable[[str], Sequence[str]]


class Turn(NamedTuple):
    id: str
    session: int
    at: datetime
    speaker: str
    text: str

    @property
    def line(self) -> str:
        return f"{self.speaker}: {self.text}"


class Question(NamedTuple):
    text: str
    category: int
    evidence: frozenset[str]


@dataclass(frozen=True)
class Conversation:
    turns: list[Turn]
    questions: list[Question]


class Recall(NamedTuple):
    category: int
    turns_at_5: float
    turns_at_10: float
    sessions_at_5: float


def load(folder: Path) -> list[Conversation]:
    return [_conversation(json.loads(file.read_bytes())) for file in sorted(folder.glob("*.json"))]


@contextmanager
def remembering(
    conversation: Conversation, *, one_thread: bool = False, prefixed: bool = False, **options: Any
) -> Iterator[Brain]:
    """A Brain that was told the conversation, with its clock at the last message."""
    with stage(conversation.turns[-1].at, **options) as staged:
        for (session, at), turns in groupby(conversation.turns, lambda t: (t.session, t.at)):
            messages = [
                {"role": "user", "id": turn.id}
                | (
                    {"content": turn.line}
                    if prefixed
                    else {"content": turn.text, "name": turn.speaker}
                )
                for turn in turns
            ]
            thread = "all" if one_thread else f"session-{session}"
            staged.brain.add_messages(messages, thread_id=thread, at=at)
        staged.brain.sync()
        yield staged.brain


def searching(brain: Brain) -> Search:
    return lambda question: [hit.id for hit in brain.search(question)]


def recalls(conversation: Conversation, search: Search) -> list[Recall]:
    """Sessions are ranked by their first turn among the ten found."""
    session_of = {turn.id: turn.session for turn in conversation.turns}
    results = []
    for text, category, evidence in conversation.questions:
        found = search(text)[:10]
        sessions = list(dict.fromkeys(session_of[turn] for turn in found))[:5]
        results.append(
            Recall(
                category,
                mean(turn in found[:5] for turn in evidence),
                mean(turn in found for turn in evidence),
                mean(session in sessions for session in {session_of[turn] for turn in evidence}),
            )
        )
    return results


def _conversation(data: dict[str, Any]) -> Conversation:
    turns = []
    for session in takewhile(lambda number: f"session_{number}" in data, count(1)):
        spelled = data[f"session_{session}_date_time"]
        at = datetime.strptime(spelled, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in data[f"session_{session}"]:
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            turns.append(Turn(turn["dia_id"], session, at, turn["speaker"], turn["text"] + photo))
    ids = frozenset(turn.id for turn in turns)
    questions = [
        Question(asked["question"], asked["category"], evidence)
        for asked in data["qa"]
        if asked["category"] in CATEGORIES
        and (evidence := ids.intersection(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))))
    ]
    return Conversation(turns, questions)
