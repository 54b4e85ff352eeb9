"""The last active day: what happened, what was left open, and where to carry on."""

from itertools import zip_longest

from brain_graph.consolidation.consolidator import Consolidator
from brain_graph.consolidation.summary import Line
from brain_graph.heartbeat.sections import Section, Turn


def last_active_day(consolidator: Consolidator, turn: Turn) -> list[Section]:
    if not (day := consolidator.last_day()):
        return []
    carry_on = [
        *(_cited("Continue", line) for line in day.section("next")[::-1]),
        *(_cited("Task", line) for line in day.section("task")[::-1]),
    ]
    questions = [_cited("Open question", line) for line in day.section("question")[::-1]]
    told = {line.text for line in day.lines if line.section in ("next", "question")}
    highlights = [_cited("", line) for line in day.section("highlight") if line.text not in told]
    files = [f"Files: {', '.join(paths[:-6:-1])}"] if (paths := day.texts("file")) else []
    meetings = [_cited("Meeting", line) for line in day.section("meeting")[::-1]]
    # Ends are cut, so the first of each kind comes before the second of any.
    kinds = zip_longest(carry_on, questions, [*highlights[:1], *files, *highlights[1:]], meetings)
    lines = [line for row in kinds for line in row if line]
    lines.insert(min(len(lines), 3), day.overview)
    return [Section(f"Last active day, {day.period}", lines, weight=2)]


def _cited(label: str, line: Line) -> str:
    parts = filter(None, (label, line.text, line.detail))
    return f"[{line.sources[0]}] {': '.join(parts)}"
