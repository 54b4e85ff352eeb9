"""What a debate is compared with: one model call on the question as asked and the top hits."""

from pydantic import BaseModel

from brain_graph import Brain
from brain_graph.llm.model import Model
from brain_graph.llm.replies import Reply, parse_reply
from brain_graph.search.documents import DERIVED_KINDS
from brain_graph.workflows.debate.arguments import Point

_PROMPT = (
    'Advise the user from their records. Reply with one JSON object: "verdict", which is one of'
    ' {verdicts}, and "arguments", a list of objects with a "point", the id of its "source" and'
    ' an exact "quote".'
)


class Advice(BaseModel):
    verdict: str
    arguments: list[Point] = []


def single_call(brain: Brain, model: Model, question: str, options: list[str]) -> tuple[str, list]:
    """The verdict and the arguments. A reply that cannot be read is the verdict `unreadable`."""
    hits = [hit for hit in brain.search(question, limit=20) if hit.kind not in DERIVED_KINDS][:10]
    verdicts = [*(options or ["yes", "no"]), "undecided", "insufficient_evidence"]
    records = "\n\n".join(f"[{hit.id}] {hit.text}" for hit in hits)
    reply = model.chat.invoke(
        [("system", _PROMPT.format(verdicts=verdicts)), ("human", f"{records}\n\n{question}")]
    )
    try:
        advice = parse_reply(Reply(reply.text), Advice)
    except ValueError:
        return "unreadable", []
    return advice.verdict, [point.model_dump() for point in advice.arguments]
