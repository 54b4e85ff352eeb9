"""A person's say on a verdict: more evidence, acceptance or neither."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError
from brain_graph.kinds.decisions.decisions import Decisions
from brain_graph.kinds.noted import content_id
from brain_graph.language.fields import IgnoreCase
from brain_graph.language.languages import Language, say
from brain_graph.language.sentences import clip
from brain_graph.language.terms import fold
from brain_graph.limits import check_query
from brain_graph.workflows.debate.memos import in_words
from brain_graph.workflows.debate.shapes import NO, YES, Debate, Evidence, parse

HOW_TO_ANSWER = (
    'Resume with "accept", "reject", {"evidence": "what you know"},'
    ' or {"action": "accept", "option": "your own choice"}'
)


class Response(BaseModel):
    model_config = ConfigDict(extra="forbid")

    action: Annotated[Literal["accept", "reject", "add_evidence"], IgnoreCase] = "add_evidence"
    evidence: str = ""
    option: str = ""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        check_query(self.evidence, "evidence")
        if (self.action == "add_evidence") != bool(self.evidence.strip()):
            raise ValueError("give either evidence, or the action accept or reject")
        return self


def read_response(given: Any, debate: Debate) -> Response:
    """Read a person's answer. An acceptance comes back with its side as `option`."""
    if isinstance(given, bool):
        given = "accept" if given else "reject"
    response = parse(Response, given if isinstance(given, Mapping) else {"action": given})
    if response.action != "accept":
        return response
    sides = {fold(side): side for side in debate["choices"] or (YES, NO)}
    if not (side := sides.get(fold(response.option or debate["verdict"]))):
        raise InvalidInputError(
            f"To accept, give one of these as option: {', '.join(sides.values())}"
        )
    return response.model_copy(update={"option": side})


def remember_evidence(core: Core, debate_id: str, text: str) -> Evidence:
    """Store a person's evidence as a message, so that it has an id and later debates find it."""
    message_id = content_id("msg", debate_id, text)
    core.conversations.add(
        [{"role": "user", "content": text, "id": message_id}], thread_id=debate_id
    )
    stored = next(m for m in core.conversations.thread(debate_id) if m.id == message_id)
    day = core.clock.today().isoformat()
    # As stored: secrets in it are masked.
    return Evidence(
        id=stored.id, kind="message", date=day, title="user", about="", text=stored.content, path=""
    )


def log_choice(
    decisions: Decisions, debate: Debate, side: str, language: Language, thread_id: str | None
) -> str:
    """Log the accepted side as a decision. It quotes nothing, so a source can be forgotten."""
    memo_id, verdict = debate["debate_id"], in_words(debate["verdict"], language)
    choice = side if debate["choices"] else f"{in_words(side, language)}: {debate['question']}"
    saved = decisions.log(
        clip(debate["question"], 60),
        choice,
        say(
            language,
            f"Chosen after debate {memo_id}, whose verdict was: {verdict}.",
            f"토론 {memo_id} 뒤에 결정했다. 토론의 결론: {verdict}.",
        ),
        alternatives=[option for option in debate["choices"] if option != side],
        confidence=debate["confidence"] if side == debate["verdict"] else "low",
        thread_id=thread_id,
    )
    return saved.record.id
