"""The speakers of a debate. Each asks its model, and has a fallback that needs none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from brain_graph.debate import replies, weighing
from brain_graph.debate.cast import Cast
from brain_graph.debate.framing import reframed, sides_of
from brain_graph.debate.preference import split_question
from brain_graph.debate.quotes import verified
from brain_graph.debate.replies import as_points, shown_arguments, unverified
from brain_graph.debate.shapes import Analysis, Argument, Case, Frame, Pack, Ruling
from brain_graph.debate.stance import agreement, read_act
from brain_graph.debate.weighing import MAX_ARGUMENTS
from brain_graph.llm.answers import Usage
from brain_graph.llm.model import Model
from brain_graph.settings import DebateRole
from brain_graph.text.terms import fold

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

_MAX_FACTS = 5


def restate(frame: Frame, cast: Cast, config: "RunnableConfig") -> tuple[Frame, Usage]:
    """The model sees only what is left once the rules have taken out the preference."""

    def keeps_the_question(reply: replies.Framing) -> replies.Framing:
        asked, restated = read_act(frame["question"]), read_act(reply.question)
        if (
            2 * len(restated.among(asked.telling)) < len(asked.telling)
            or not reply.question.strip()
        ):
            raise ValueError("the question must keep its subject")
        if not frame["options"] and not reply.options and agreement(asked, restated) < 0:
            raise ValueError("the question must propose the same thing, not its opposite")
        named = [option for option in reply.options if option.strip()]
        is_named = all(fold(option) in fold(frame["question"]) for option in named)
        question = split_question(replies.brief(reply.question)).question
        return replies.Framing(question=question, options=named if is_named else [])

    answer = cast.model_for("framer", config).ask(
        "debate-frame",
        {"question": frame["question"]},
        replies.Framing,
        lambda: replies.Framing(question=frame["question"]),
        config=config,
        check=keeps_the_question,
    )
    restated: Frame = {**frame, "question": answer.value.question}
    return reframed(restated, frame["options"] or answer.value.options), answer.usage


@dataclass(frozen=True)
class Panel:
    """What they return is not yet verified, unless a method says so."""

    frame: Frame
    pack: Pack
    facts: Sequence[Argument]
    cast: Cast
    config: "RunnableConfig"

    def research(self) -> tuple[Pack, list[Argument], list[str], Usage]:
        """The pack with the near misses that proved useful, verified facts, and what is missing."""
        model = self._model("researcher")
        offered = [*self.pack["evidence"], *self.pack["doubtful"]]
        shown = {**self._briefing(model), "evidence": replies.shown_evidence(offered, _room(model))}
        answer = model.ask(
            "debate-research",
            shown,
            replies.Research,
            lambda: replies.Research(
                facts=as_points(map(weighing.as_argument, self.pack["findings"]))
            ),
            config=self.config,
        )
        facts = verified(unverified(answer.value.facts, _MAX_FACTS), offered)
        facts = [fact for fact in facts if fact["source"]]
        useful = [e for e in self.pack["doubtful"] if any(f["source"] == e["id"] for f in facts)]
        pack: Pack = {**self.pack, "evidence": [*self.pack["evidence"], *useful], "doubtful": []}
        missing = replies.briefs(answer.value.missing) or weighing.gaps_in(self.frame, pack)
        return pack, facts, missing, answer.usage

    def draft(self, side: str) -> tuple[Case, Usage]:
        role = role_of(side, self.frame)
        model = self._model(role)
        answer = model.ask(
            "debate-advocate" if role == "advocate" else "debate-devils-advocate",
            {**self._briefing(model), "position": side},
            replies.Draft,
            lambda: replies.Draft(arguments=as_points(weighing.arguments_for(side, self.pack))),
            config=self.config,
        )
        arguments = unverified(answer.value.arguments, MAX_ARGUMENTS)
        return Case(side=side, turn=0, arguments=arguments, concedes=""), answer.usage

    def rebut(self, own: Case, others: Sequence[Case], faults: Sequence[str]) -> tuple[Case, Usage]:
        model = self._model(role_of(own["side"], self.frame))
        opposing = [argument for case in others for argument in case["arguments"]]

        def states_their_point(reply: replies.Rebuttal) -> replies.Rebuttal:
            if opposing and not reply.best_opposing_point.strip():
                raise ValueError("best_opposing_point must state the other side's best point")
            return reply

        answer = model.ask(
            "debate-rebuttal",
            {
                **self._briefing(model),
                "position": own["side"],
                "your_case": shown_arguments(own["arguments"]),
                "opposing_case": shown_arguments(opposing),
                **({"review": "\n".join(faults)} if faults else {}),
            },
            replies.Rebuttal,
            lambda: replies.Rebuttal(
                best_opposing_point=opposing[0]["point"] if opposing else "",
                arguments=as_points(replies.supported(own["arguments"])),
            ),
            config=self.config,
            check=states_their_point,
        )
        case = Case(
            side=own["side"],
            turn=own["turn"] + 1,
            arguments=unverified(answer.value.arguments, MAX_ARGUMENTS),
            concedes=replies.brief(answer.value.best_opposing_point),
        )
        return case, answer.usage

    def analyse(self, recorded_alternatives: Sequence[Argument]) -> tuple[Analysis, Usage]:
        """Verified risks and alternatives."""
        model = self._model("analyst")
        recorded = weighing.analysis_of(self.frame, self.pack, recorded_alternatives)
        answer = model.ask(
            "debate-analyst",
            self._briefing(model),
            replies.RisksAndAlternatives,
            lambda: replies.RisksAndAlternatives(risks=[], alternatives=[]),
            config=self.config,
        )
        risks, alternatives = (
            verified(unverified(points, 3), self.pack["evidence"])
            for points in (answer.value.risks, answer.value.alternatives)
        )
        analysis = Analysis(
            risks=risks or recorded["risks"], alternatives=alternatives or recorded["alternatives"]
        )
        return analysis, answer.usage

    def attack(self, ruling: Ruling) -> tuple[list[Argument], Usage]:
        """The verdict's blind spots, verified."""
        model = self._model("devils_advocate")
        answer = model.ask(
            "debate-blind-spots",
            {
                **self._briefing(model),
                "verdict": ruling["verdict"],
                "reasons": shown_arguments(ruling["decisive"]),
            },
            replies.Draft,
            lambda: replies.Draft(arguments=[]),
            config=self.config,
        )
        found = verified(unverified(answer.value.arguments, 3), self.pack["evidence"])
        return found or weighing.objections_to(
            ruling["verdict"], self.frame, self.pack
        ), answer.usage

    def _model(self, role: DebateRole) -> Model:
        return self.cast.model_for(role, self.config)

    def _briefing(self, model: Model) -> dict[str, str]:
        briefing = {
            "question": self.frame["question"],
            "options": "\n".join(self.frame["options"]),
            "background": self.frame["background"],
            "evidence": replies.shown_evidence(self.pack["evidence"], _room(model)),
            "facts": "\n".join(f"- {fact['point']} [{fact['source']}]" for fact in self.facts),
        }
        return {tag: text for tag, text in briefing.items() if text}


def role_of(side: str, frame: Frame) -> DebateRole:
    """The advocate has yes, or the first option. The devil's advocate has each other side."""
    return "advocate" if side == sides_of(frame)[0] else "devils_advocate"


def _room(model: Model) -> int:
    """The rest is for the arguments."""
    return model.data_tokens * 3 // 5
