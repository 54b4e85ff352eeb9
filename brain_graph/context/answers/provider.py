"""Puts the answer to a question that spans many memories before the turn's own memories."""

from dataclasses import dataclass, replace

from brain_graph.context.answers.about import Abouts
from brain_graph.context.answers.agenda import Agenda
from brain_graph.context.answers.tally import Tallies
from brain_graph.context.answers.totals import totals
from brain_graph.context.asking import cues
from brain_graph.context.profile import tastes
from brain_graph.context.records import named_by_key
from brain_graph.context.sections import Line, Provider, Section, Turn, keeping
from brain_graph.core import Core
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.registry import Kinds
from brain_graph.language.topics import share_held

# A longer turn is a task or a paste, whose words only look like such a question.
_LONGEST = 400
# The memories that match "what tasks are left?" are mostly small talk about tasks.
_BESIDE_AN_AGENDA = 6


@dataclass(frozen=True)
class Answers:
    """Gives a turn its totals, agenda, dossier or tastes, and the memories that add to them."""

    core: Core
    kinds: Kinds
    profile: Profile
    agenda: Agenda
    tallies: Tallies
    abouts: Abouts
    memories: Provider

    def __call__(self, turn: Turn) -> list[Section]:
        recalled = list(self.memories(turn))
        question = next(iter(cues(turn.query or "", ())), "")
        if len(question) > _LONGEST:
            return recalled
        agenda, outdated = self.agenda(question, turn)
        sections = [*totals(self.tallies, question, turn), *agenda]
        if not any(part.lines for part in sections):
            sections += self.abouts.sections(question, turn)
            sections += tastes(self.core, self.profile, question, turn)
        sections.append(named_by_key(self.core, self.kinds, question))
        listed: dict[str, list[Line]] = {}
        # A list of little weight may be cut, so it stands in for no memory.
        for part in (part for part in sections if part.weight > 1):
            for line in part.lines[: part.most]:
                if line.sources and f"[{line.sources[0]}]" in line.text:
                    listed.setdefault(line.sources[0], []).append(line)

        def is_news(line: Line) -> bool:
            key, words = "".join(line.sources[:1]), line.text.partition(": ")[2]
            same = [o.text for o in listed.get(key, ()) if o.thread_id in (None, line.thread_id)]
            is_record = bool(same) and not line.thread_id
            is_repeat = is_record or (bool(same) and share_held(words, " ".join(same)) > 0.4)
            return not is_repeat and (line.thread_id, key) not in outdated

        # With the lines missing that the prompt has elsewhere, a list would pass for a shorter one.
        whole = (replace(part, repeats=bool(part.more)) for part in sections if part.lines)
        if any(part.lines and part.weight > 1 for part in agenda):
            recalled = [replace(part, most=_BESIDE_AN_AGENDA) for part in recalled]
        return [*whole, *keeping(recalled, is_news)]
