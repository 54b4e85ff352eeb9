"""The plain data of a debate and a review: what they are asked, pass along and answer."""

from typing import Annotated, Any, Literal, NotRequired, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator
from typing_extensions import TypedDict

from brain_graph.errors import InvalidInputError, describe_invalid
from brain_graph.language.encodings import normalize
from brain_graph.language.fields import ConfidenceLevel, split_list
from brain_graph.language.languages import Language
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.sentences import one_line
from brain_graph.language.terms import fold
from brain_graph.limits import check_limits, check_query, require_name, require_text
from brain_graph.llm.answers import Usage

YES, NO = "yes", "no"
UNDECIDED, INSUFFICIENT = "undecided", "insufficient_evidence"
MAX_OPTIONS = 6

_Listed = Annotated[list[str], BeforeValidator(lambda value: split_list(value) or [])]
# What a node adds to the state.
Update = dict[str, Any]
M = TypeVar("M", bound=BaseModel)


class Frame(TypedDict):
    """The question as the roles get it. With no `options`, the sides are yes and no.

    No role is shown `preference`.
    """

    question: str
    options: list[str]
    background: str
    preference: str
    language: Language
    today: str
    soul: str


class Evidence(TypedDict):
    """`text` is the source's own wording, but for the labels of a decision's parts."""

    id: str
    kind: str
    date: str
    title: str
    about: str
    text: str
    path: str


class Finding(TypedDict):
    """A rated outcome or a reversal that plainly speaks for one side, or against it."""

    source: str
    side: str
    supports: bool
    point: str
    quote: str


class Pack(TypedDict):
    """What a debate is argued from. `findings` also covers sources that found no room."""

    evidence: list[Evidence]
    # They join the evidence only if a model asks for them.
    near_misses: list[Evidence]
    findings: list[Finding]
    left_out: int


class Argument(TypedDict):
    """`basis` is `evidence` only once `quote` has been found in `source`."""

    point: str
    source: str | None
    quote: str | None
    basis: Literal["evidence", "general", "unsupported"]


class Case(TypedDict):
    """All that one side says after one turn. `concedes` is the other side's best point."""

    side: str
    turn: int
    arguments: list[Argument]
    concedes: str


class Analysis(TypedDict):
    risks: list[Argument]
    alternatives: list[Argument]
    blind_spots: list[Argument]


class Ruling(TypedDict):
    verdict: str
    confidence: ConfidenceLevel
    uncertainty: str
    would_change: list[str]
    recommendation: str
    next_steps: list[str]


Arguments = TypedDict("Arguments", {"for": list[Argument], "against": list[Argument]})


class Debate(Usage):
    """The result of a debate."""

    debate_id: Annotated[str, Field(description="The id that brain_get opens")]
    question: Annotated[str, Field(description="The question, restated neutrally")]
    # Not `options`, which a checkpointed thread would hand to its next question.
    choices: Annotated[list[str], Field(description="The options compared; none for yes or no")]
    verdict: Annotated[
        str, Field(description="An option, yes, no, undecided or insufficient_evidence")
    ]
    recommendation: Annotated[str, Field(description="What to do, and why")]
    confidence: Annotated[ConfidenceLevel, Field(description="How sure the verdict is")]
    arguments: Annotated[
        Arguments, Field(description="For and against the proposal, or the leading option")
    ]
    risks: Annotated[list[Argument], Field(description="What could go wrong")]
    alternatives: Annotated[list[Argument], Field(description="Other courses worth a look")]
    dissent: Annotated[list[Argument], Field(description="Blind spots, and the losing evidence")]
    # Memos of format version 1 may lack it.
    related: NotRequired[
        Annotated[list[Argument], Field(description="What else bears on it, on no side")]
    ]
    would_change: Annotated[list[str], Field(description="What would change the verdict")]
    next_steps: Annotated[list[str], Field(description="What to do first")]
    checkpoint_date: Annotated[str, Field(description="When to look at the question again")]
    warnings: Annotated[list[str], Field(description="Signs of flattery, and other cautions")]
    evidence: Annotated[list[Evidence], Field(description="The sources that may be cited")]
    decision_id: Annotated[str | None, Field(description="Set when a person accepted")]
    vault_path: Annotated[str, Field(description="The memo, in the vault")]


ReviewVerdict = Literal["keep", "revise", "reverse", "too_early"]
Quality = Literal["sound", "thin", "unsound"]
Result = Literal["good", "mixed", "bad", "unknown"]


class Review(Usage):
    """The result of reviewing a decision."""

    review_id: Annotated[str, Field(description="The id that brain_get opens")]
    decision_id: Annotated[str, Field(description="The decision under review")]
    title: Annotated[str, Field(description="The decision's title")]
    verdict: Annotated[ReviewVerdict, Field(description="keep, revise, reverse or too_early")]
    expected: Annotated[str | None, Field(description="What was expected at the time")]
    actual: Annotated[list[Argument], Field(description="What has happened since")]
    known_then: Annotated[list[Argument], Field(description="What the decision had to go on")]
    quality: Annotated[Quality, Field(description="Of the decision, judged without hindsight")]
    result: Annotated[Result, Field(description="How it turned out")]
    luck: Annotated[str, Field(description="What quality and result say when taken together")]
    lessons: Annotated[list[str], Field(description="What to carry into the next decision")]
    evidence: Annotated[list[Evidence], Field(description="The sources that may be cited")]
    vault_path: Annotated[str, Field(description="The memo, in the vault")]


class Question(BaseModel):
    question: str = Field(description="Such as 'Should we raise prices?'")
    options: _Listed = Field([], description="Two to six; else yes or no")
    context: str = Field("", description="The present situation")
    participants: _Listed = Field([], description="People whom it concerns")
    time_range_days: int | None = Field(None, ge=1, le=36_500, description="Days of evidence")
    max_evidence: int = Field(10, ge=1, le=100, description="Most sources")

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        check_query(self.question, "question")
        check_limits([self.context, self.options, self.participants], "the request")
        self.question = mask_secrets(normalize(require_text(self.question, "question")))
        self.context = mask_secrets(normalize(self.context))
        named = [
            one_line(normalize(require_name(o, "an option"))) for o in self.options if o.strip()
        ]
        self.options = list({fold(option): option for option in named}.values())
        if named and not 2 <= len(self.options) <= MAX_OPTIONS:
            raise ValueError(
                f"options needs 2 to {MAX_OPTIONS} different ones, or none for yes or no"
            )
        if {UNDECIDED, INSUFFICIENT} & {*self.options}:
            raise ValueError(f"an option cannot be named {UNDECIDED} or {INSUFFICIENT}")
        return self


class DebateRequest(Question):
    ask_person: bool = Field(
        False, description="Pause before the memo, for a person to add evidence or accept"
    )


def parse(model: type[M], given: Any) -> M:
    """Validate a request, and raise InvalidInputError if it is wrong."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InvalidInputError(describe_invalid(error)) from error
