"""Who works with whom, counted from shared meetings and decisions."""

import re
from collections import Counter
from dataclasses import dataclass

from brain_graph.errors import InvalidInputError
from brain_graph.records.decisions import Decisions
from brain_graph.records.meetings import Meetings
from brain_graph.records.models import Person
from brain_graph.records.people import People
from brain_graph.records.person_names import name_key

MAX_DEPTH = 3
MAX_PEOPLE = 25
_MAX_EDGES = 60


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    meetings: int
    decisions: int

    @property
    def weight(self) -> int:
        return self.meetings + self.decisions


@dataclass(frozen=True)
class RelationshipMap:
    """Each person with their distance from the first. `omitted` counts weaker ties left out."""

    nodes: list[tuple[Person, int]]
    edges: list[Edge]
    omitted: int

    @property
    def mermaid(self) -> str:
        ids = {person.name: f"p{number}" for number, (person, _) in enumerate(self.nodes)}
        lines = [f'{node}["{_mermaid_text(name)}"]' for name, node in ids.items()]
        lines += [f"{ids[e.source]} ---|{e.weight}| {ids[e.target]}" for e in self.edges]
        return "\n    ".join(["graph LR", *lines])


class Relationships:
    def __init__(self, people: People, meetings: Meetings, decisions: Decisions) -> None:
        self._people = people
        self._meetings = meetings
        self._decisions = decisions

    def map(self, person_name: str, depth: int = 1) -> RelationshipMap:
        if not 1 <= depth <= MAX_DEPTH:
            raise InvalidInputError(f"depth must be from 1 to {MAX_DEPTH}")
        centre = self._people.require(person_name)
        nodes = {centre.id: (centre, 0)}
        edges: dict[frozenset[str], Edge] = {}
        left_out: set[frozenset[str]] = set()
        queue = [(centre, 0)]
        for person, distance in queue:
            if distance == depth or len(edges) >= _MAX_EDGES:
                break
            for other, edge in self._ties(person):
                pair = frozenset((person.id, other.id))
                has_room = len(edges) < _MAX_EDGES
                if other.id not in nodes and len(nodes) < MAX_PEOPLE and has_room:
                    nodes[other.id] = (other, distance + 1)
                    queue.append(nodes[other.id])
                if other.id in nodes and has_room:
                    edges.setdefault(pair, edge)
                elif pair not in edges:
                    left_out.add(pair)
        return RelationshipMap(list(nodes.values()), list(edges.values()), len(left_out))

    def _ties(self, person: Person) -> list[tuple[Person, Edge]]:
        """The strongest first."""
        keys = [name_key(name) for name in person.names]
        met = Counter(meeting.participants for meeting in self._meetings.by_person.find(*keys))
        decided = Counter(d.participants for d in self._decisions.history.by_person.find(*keys))
        known = self._people.exactly_all({name for names in met + decided for name in names})
        others = {other.id: other for other in known.values() if other.id != person.id}
        meetings, decisions = (_count_people(groups, known) for groups in (met, decided))
        ties = [
            (other, Edge(person.name, other.name, meetings[key], decisions[key]))
            for key, other in others.items()
        ]
        return sorted(ties, key=lambda tie: (-tie[1].weight, tie[0].name))


def _count_people(groups: Counter[tuple[str, ...]], known: dict[str, Person]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for names, times in groups.items():
        for person_id in {known[name].id for name in names if name in known}:
            counts[person_id] += times
    return counts


def _mermaid_text(name: str) -> str:
    return re.sub(r"[^\w .,'-]", lambda match: f"#{ord(match[0])};", name)
