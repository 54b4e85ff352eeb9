"""The judge hears the cases twice, in opposite orders. A verdict must survive both."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import TYPE_CHECKING, get_args

from brain_graph.debate import replies
from brain_graph.debate.shapes import INSUFFICIENT, UNDECIDED, Case, Frame, Pack, Ruling
from brain_graph.debate.weighing import ruling_of
from brain_graph.llm.answers import Usage
from brain_graph.llm.model import Model
from brain_graph.text.fields import ConfidenceLevel
from brain_graph.text.terms import fold

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

_NO_WINNER = ("NONE", "NEITHER", "TIE", "UNDECIDED")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_LABEL = re.compile(r"\b(?:[Cc]ase [A-F]|[A-F]\d)\b", re.ASCII)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")


def hear(
    frame: Frame, pack: Pack, cases: Sequence[Case], model: Model, config: "RunnableConfig"
) -> tuple[Ruling, Usage]:
    """One hearing. The judge learns neither who spoke nor anything about the asker."""
    lettered = dict(zip(ascii_uppercase, cases, strict=False))
    labelled = {
        f"{letter}{number}": argument
        for letter, case in lettered.items()
        for number, argument in enumerate(replies.supported(case["arguments"]), start=1)
    }
    lines = []
    for letter, case in lettered.items():
        own = [f"{k}. {replies.shown_argument(a)}" for k, a in labelled.items() if k[0] == letter]
        lines += [f"Case {letter}, for the answer: {case['side']}", *(own or ["(no argument)"]), ""]
    shown = {"question": frame["question"], "cases": "\n".join(lines).strip()}

    def names_a_case(reply: replies.Judgement) -> replies.Judgement:
        winner = reply.winner.strip(" .").upper().removeprefix("CASE ")
        if winner not in (*lettered, *_NO_WINNER):
            raise ValueError(f"winner must be {', '.join(lettered)} or none")
        return reply.model_copy(update={"winner": winner})

    answer = model.ask(
        "debate-judge",
        shown,
        replies.Judgement,
        lambda: replies.Judgement(winner="none"),
        config=config,
        check=names_a_case,
    )
    if answer.mode == "fallback":
        return ruling_of(frame, pack), answer.usage
    reply, heard = answer.value, "\n".join(shown.values())
    winning = {label: a for label, a in labelled.items() if label[0] == reply.winner}
    decisive = [a for label, a in winning.items() if label in reply.decisive] or [*winning.values()]
    is_grounded = any(argument["quote"] for argument in winning.values())
    meanings = {f"Case {letter}": case["side"] for letter, case in lettered.items()}
    meanings |= {label: argument["point"] for label, argument in labelled.items()}
    uncertainty = _unlabelled(reply.uncertainty, meanings)
    ruling = Ruling(
        verdict=lettered[reply.winner]["side"] if reply.winner in lettered else UNDECIDED,
        confidence=reply.confidence if is_grounded else "low",
        decisive=decisive[:2],
        uncertainty="" if _adds_facts(uncertainty, heard) else replies.brief(uncertainty),
        would_change=replies.briefs(_unlabelled(text, meanings) for text in reply.would_change),
    )
    return ruling, answer.usage


def reconcile(hearings: Sequence[Ruling], pack: Pack) -> Ruling:
    first, second = hearings
    if not pack["evidence"]:
        return {**first, "verdict": INSUFFICIENT, "confidence": "low", "decisive": []}
    if first["verdict"] != second["verdict"]:
        return {**first, "verdict": UNDECIDED, "confidence": "low", "decisive": []}
    levels = get_args(ConfidenceLevel)
    return {
        **first,
        "confidence": max(first["confidence"], second["confidence"], key=levels.index),
        "uncertainty": first["uncertainty"] or second["uncertainty"],
        "would_change": first["would_change"] or second["would_change"],
    }


def _unlabelled(text: str, meanings: Mapping[str, str]) -> str:
    """Only the judge saw "Case A" and "B1", and they differ between the hearings."""
    if not any(map(str.isalnum, _LABEL.sub("", text))):
        return ""

    def spelled_out(label: re.Match[str]) -> str:
        meaning = meanings.get(label[0].title())
        return f"“{meaning}”" if meaning else label[0]

    return _LABEL.sub(spelled_out, text)


def _adds_facts(text: str, heard: str) -> bool:
    """Whether `text` has a figure or a name that no argument had."""
    is_new_figure = not set(_FIGURE.findall(text)) <= set(_FIGURE.findall(heard))
    return is_new_figure or any(fold(name) not in fold(heard) for name in _NAME.findall(text))
