"""The speakers of a debate. Each asks its model, and has a fallback that needs none."""

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from string import ascii_uppercase
from typing import TYPE_CHECKING, get_args

from pydantic import BaseModel

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError
from brain_graph.language.fields import Confidence, ConfidenceLevel
from brain_graph.language.languages import Language, say
from brain_graph.language.packing import how_many_fit
from brain_graph.language.sentences import clip, one_line
from brain_graph.llm.answers import Answer, Usage
from brain_graph.llm.model import Model
from brain_graph.llm.replies import S
from brain_graph.settings import DebateRole
from brain_graph.workflows.debate import weighing
from brain_graph.workflows.debate.arguments import (
    Point,
    as_points,
    brief,
    briefs,
    filled,
    shown_argument,
    shown_arguments,
    supported,
    unverified,
    verified,
    with_evidence,
)
from brain_graph.workflows.debate.courses import bearing
from brain_graph.workflows.debate.framing import course_of, reframed, sides_of
from brain_graph.workflows.debate.memos import in_words
from brain_graph.workflows.debate.shapes import (
    INSUFFICIENT,
    MAX_OPTIONS,
    UNDECIDED,
    Analysis,
    Argument,
    Case,
    Evidence,
    Frame,
    Pack,
    Ruling,
)
from brain_graph.workflows.debate.weighing import MAX_ARGUMENTS

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

MODELS_KEY = "debate_models"

_MAX_SEARCHES = 8

_NO_WINNER = dict.fromkeys(("NONE", "NEITHER", "TIE", "UNDECIDED"), UNDECIDED) | {
    "INSUFFICIENT": INSUFFICIENT
}
_LABEL = re.compile(r"\b(?:[Cc]ase [A-F]|[A-F]\d)\b", re.ASCII)
_RECOMMENDATION_TOKENS = 600


# What each role's model replies. A docstring on these would become part of its prompt.
class Framing(BaseModel):
    question: str
    options: list[str] | None = None


class Research(BaseModel):
    relevant: list[str] = []
    searches: list[str] = []
    missing: list[str] = []


class Draft(BaseModel):
    arguments: list[Point]


class Rebuttal(BaseModel):
    best_opposing_point: str
    arguments: list[Point]


class BlindSpots(Draft):
    risks: list[Point] = []
    alternatives: list[Point] = []


class Judgement(BaseModel):
    winner: str
    confidence: Confidence = "medium"
    decisive: list[str] = []
    uncertainty: str = ""
    would_change: list[str] = []
    recommendation: str = ""
    next_steps: list[str] = []


class Cast:
    """Chooses each role's model: the run's own, then that of `debate.models`, then the usual."""

    def __init__(self, core: Core, usual: Model) -> None:
        self._core = core
        self._usual = usual
        self._named: dict[str, Model] = {}
        self._lock = threading.Lock()

    def model_for(self, role: DebateRole, config: "RunnableConfig") -> Model:
        settings = self._core.settings
        given = config.get("configurable", {}).get(MODELS_KEY) or {}
        for name, chat in given.items():
            if name not in get_args(DebateRole):
                roles = ", ".join(get_args(DebateRole))
                raise InvalidInputError(f"There is no role {name!r}; use {roles}")
            # A name could come from a server's client, who must not choose where memories go.
            if not hasattr(chat, "invoke"):
                raise InvalidInputError(f"{name} needs a chat model; names go in debate.models")
        if role in given:
            return self._core.model(given[role])
        if not (name := settings.debate.models.get(role)):
            return self._usual
        with self._lock:
            return self._named.setdefault(name, self._core.model(name))


@dataclass(frozen=True)
class Panel:
    """The roles of one debate. Quotes that they return are unverified, unless a method says so."""

    frame: Frame
    pack: Pack
    cast: Cast
    config: "RunnableConfig"

    def restate(self, given_options: Sequence[str]) -> tuple[Frame, Usage]:
        """Restate the question. The caller's options stand, then the model's, then the rules'."""
        frame, today = self.frame, date.fromisoformat(self.frame["today"])

        def keeps_the_question(reply: Framing) -> Framing:
            if not reply.question.strip():
                raise ValueError("the question is empty")
            if reply.options and not 2 <= len(set(reply.options)) <= MAX_OPTIONS:
                raise ValueError(f"give 2 to {MAX_OPTIONS} options, or none")
            # The caller will take yes and no as answers to the question as they asked it.
            is_yes_or_no = not (frame["options"] or reply.options)
            if is_yes_or_no and _is_turned_round(frame["question"], reply.question, today):
                raise ValueError(
                    "this reads as the opposite proposal; keep the question's own verb"
                )
            return reply

        shown = briefing(frame) | {
            "options": "\n".join(given_options),
            # Of "React vs Vue 토론해줘", no Korean is left.
            "language": say(frame["language"], "That of the question", "Korean"),
        }
        answer = self._model("framer").ask(
            "debate-frame",
            filled(shown),
            Framing,
            lambda: Framing(question=frame["question"]),
            config=self.config,
            check=keeps_the_question,
        )
        found = frame["options"] if answer.value.options is None else answer.value.options
        options = given_options or [brief(option) for option in found if option.strip()]
        restated: Frame = {**frame, "question": brief(answer.value.question)}
        return reframed(restated, options), answer.usage

    def research(
        self, others: Sequence[Evidence], languages: Sequence[Language]
    ) -> tuple[list[Evidence], Research, Usage]:
        """Ask which of `others` belong in the pack, what to search for, and what is missing."""
        answer = self._ask(
            "researcher",
            "debate-research",
            Research(),
            options="\n".join(self.frame["options"]),
            languages=", ".join(say(each, "English", "Korean") for each in languages),
            others=index_of(others, self._model("researcher").data_tokens // 2),
        )
        reply, known = (
            answer.value,
            {item["id"]: item for item in (*others, *self.pack["evidence"])},
        )
        chosen = [known[key] for name in reply.relevant if (key := name.strip("[] ")) in known]
        searches = [query for query in reply.searches if query.strip()][:_MAX_SEARCHES]
        return chosen, Research(searches=searches, missing=briefs(reply.missing)), answer.usage

    def draft(self, side: str) -> tuple[Case, Usage]:
        """Make a side's first case, without sight of any other."""
        role = role_of(side, self.frame)
        prompt = "debate-advocate" if role == "advocate" else "debate-devils-advocate"
        recorded = as_points(weighing.arguments_for(side, self.frame, self.pack))
        answer = self._ask(role, prompt, Draft(arguments=recorded), position=side)
        arguments = unverified(answer.value.arguments, MAX_ARGUMENTS)
        return Case(side=side, turn=0, arguments=arguments, concedes=""), answer.usage

    def rebut(self, own: Case, others: Sequence[Case], faults: Sequence[str]) -> tuple[Case, Usage]:
        """Make a side's case again, against the others and without the `faults` of its draft."""
        answer = self._ask(
            role_of(own["side"], self.frame),
            "debate-rebuttal",
            Rebuttal(best_opposing_point="", arguments=as_points(supported(own["arguments"]))),
            position=own["side"],
            your_case=shown_arguments(own["arguments"]),
            opposing_case=shown_arguments(a for case in others for a in case["arguments"]),
            review="\n".join(faults),
        )
        case = Case(
            side=own["side"],
            turn=own["turn"] + 1,
            arguments=unverified(answer.value.arguments, MAX_ARGUMENTS),
            concedes=brief(answer.value.best_opposing_point),
        )
        return case, answer.usage

    def attack(self, cases: Sequence[Case]) -> tuple[Analysis, int, Usage]:
        """Find what every case overlooks, verified. Also count the points with invented quotes."""
        heard = [f"For {case['side']}:\n{shown_arguments(case['arguments'])}" for case in cases]
        answer = self._ask(
            "analyst", "debate-blind-spots", BlindSpots(arguments=[]), cases="\n\n".join(heard)
        )
        reply, recorded = answer.value, weighing.analysis_of(self.frame, self.pack)
        said = [unverified(p, 3) for p in (reply.arguments, reply.risks, reply.alternatives)]
        spots, risks, alternatives = kept = [verified(a, self.pack["evidence"]) for a in said]
        analysis = Analysis(
            blind_spots=spots,
            risks=risks or recorded["risks"],
            alternatives=alternatives or recorded["alternatives"],
        )
        return analysis, sum(map(len, said)) - sum(map(len, kept)), answer.usage

    def hear(self, cases: Sequence[Case], analysis: Analysis) -> tuple[Ruling, Usage]:
        """Hold one hearing. The judge learns neither who spoke nor what the asker hopes for."""
        lettered = dict(zip(ascii_uppercase, cases, strict=False))
        verdicts = {letter: case["side"] for letter, case in lettered.items()} | _NO_WINNER
        labelled: dict[str, Argument] = {}
        lines = []
        for letter, case in lettered.items():
            own = {f"{letter}{n}": a for n, a in enumerate(supported(case["arguments"]), start=1)}
            labelled |= own
            said = [f"{label}. {shown_argument(a)}" for label, a in own.items()] or [
                "(no argument)"
            ]
            lines += [f"Case {letter}, for the answer: {case['side']}", *said, ""]

        def names_a_case(reply: Judgement) -> Judgement:
            winner = reply.winner.strip(" .").upper().removeprefix("CASE ")
            if winner not in verdicts:
                raise ValueError(f"winner must be {', '.join(lettered)}, none or insufficient")
            return reply.model_copy(update={"winner": winner})

        answer = self._ask(
            "judge",
            "debate-judge",
            Judgement(winner="none"),
            names_a_case,
            cases="\n".join(lines).strip(),
            blind_spots=shown_arguments(analysis["blind_spots"]),
            risks=shown_arguments(analysis["risks"]),
            alternatives=shown_arguments(analysis["alternatives"]),
        )
        if answer.mode == "fallback":
            return weighing.ruling_of(self.frame, self.pack), answer.usage
        verdict = verdicts[answer.value.winner]
        return self._ruling(answer.value, verdict, lettered, labelled), answer.usage

    def _ruling(
        self,
        reply: Judgement,
        verdict: str,
        lettered: Mapping[str, Case],
        labelled: Mapping[str, Argument],
    ) -> Ruling:
        """Put the judge's reply in words that a person understands, who saw no labels."""
        winning = {label: a for label, a in labelled.items() if label[0] == reply.winner}
        decisive = [a for label, a in winning.items() if label in reply.decisive] or [
            *winning.values()
        ]
        meanings = {f"Case {letter}": case["side"] for letter, case in lettered.items()}
        meanings |= {label: argument["point"] for label, argument in labelled.items()}
        # "B2" may be a word of the user's own, such as a visa or a level.
        known = "\n".join([self.frame["question"], *(e["text"] for e in self.pack["evidence"])])
        meanings = {label: meaning for label, meaning in meanings.items() if label not in known}
        advice = _unlabelled(reply.recommendation, meanings) or " ".join(
            [f"{in_words(verdict, self.frame['language'])}.", *(a["point"] for a in decisive[:2])]
        )
        return Ruling(
            verdict=verdict,
            confidence=reply.confidence if any(a["quote"] for a in winning.values()) else "low",
            uncertainty=brief(_unlabelled(reply.uncertainty, meanings)),
            would_change=briefs(_unlabelled(text, meanings) for text in reply.would_change),
            recommendation=clip(one_line(advice), _RECOMMENDATION_TOKENS),
            next_steps=briefs(_unlabelled(text, meanings) for text in reply.next_steps),
        )

    def _ask(
        self,
        role: DebateRole,
        prompt: str,
        fallback: S,
        check: Callable[[S], S] | None = None,
        **blocks: str,
    ) -> Answer[S]:
        """Ask a role for a reply like `fallback`. It sees the briefing, `blocks` and evidence."""
        model, data = self._model(role), briefing(self.frame) | blocks
        data = with_evidence(data, "evidence", self.pack["evidence"], model.data_tokens)
        return model.ask(
            prompt, data, type(fallback), lambda: fallback, config=self.config, check=check
        )

    def _model(self, role: DebateRole) -> Model:
        return self.cast.model_for(role, self.config)


def _is_turned_round(question: str, restated: str, today: date) -> bool:
    """Whether the restatement plainly proposes the opposite.

    The rules cannot tell once it drops a word, which may be part of an idiom for stopping.
    """
    asked, said = course_of(question, today), course_of(restated, today)
    if not (asked and said) or not all(map(said.key_for, asked.subjects)):
        return False
    return bearing(asked, said, None) < 0


def briefing(frame: Frame) -> dict[str, str]:
    """Make the blocks that every role is shown."""
    return {
        "today": frame["today"],
        "soul": frame["soul"],
        "question": frame["question"],
        "background": frame["background"],
    }


def role_of(side: str, frame: Frame) -> DebateRole:
    """The advocate has yes, or the first option. The devil's advocate has each other side."""
    return "advocate" if side == sides_of(frame)[0] else "devils_advocate"


def index_of(items: Sequence[Evidence], tokens: int) -> str:
    """List sources on a line each, as far as they fit."""
    lines = []
    for item in items:
        start = item["text"].partition("\n")[0] if item["kind"] == "decision" else item["text"]
        title = "" if item["title"].rstrip("…") in start else f"{item['title']}. "
        lines.append(f"[{item['id']}] {item['date']}, {title}{clip(one_line(start), 60)}")
    return "\n".join(lines[: how_many_fit(lines, tokens, each=0)])


def reconcile(hearings: Sequence[Ruling], frame: Frame) -> Ruling:
    """Join two hearings of the cases, held in opposite orders. A verdict must survive both."""
    first, second = hearings
    if is_split(hearings):
        return {**weighing.no_verdict(UNDECIDED, frame), "would_change": first["would_change"]}
    levels = get_args(ConfidenceLevel)
    return {
        **first,
        "confidence": max(first["confidence"], second["confidence"], key=levels.index),
        "uncertainty": first["uncertainty"] or second["uncertainty"],
        "would_change": first["would_change"] or second["would_change"],
    }


def is_split(hearings: Sequence[Ruling]) -> bool:
    """Tell whether the hearings disagree. Two ways of giving no verdict do not."""
    verdicts = {ruling["verdict"] for ruling in hearings}
    return len(verdicts) > 1 and verdicts != {UNDECIDED, INSUFFICIENT}


def _unlabelled(text: str, meanings: Mapping[str, str]) -> str:
    """Spell out "Case A" and "B1", which only the judge saw, and which differ between hearings."""
    if not any(map(str.isalnum, _LABEL.sub("", text))):
        return ""

    def spelled_out(label: re.Match[str]) -> str:
        meaning = meanings.get(label[0].title())
        return f"“{meaning}”" if meaning else label[0]

    return _LABEL.sub(spelled_out, text)
