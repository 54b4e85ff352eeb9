"""Maps who works with whom, by their shared meetings and decisions."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import combinations

from brain_graph.errors import InvalidInputError
from brain_graph.kinds.decisions.decisions import Decisions
from brain_graph.kinds.linked.models import Person
from brain_graph.kinds.meetings import Meetings
from brain_graph.kinds.people.names import name_key
from brain_graph.kinds.people.people import People

MAX_DEPTH = 3
MAX_PEOPLE = 25
_MAX_EDGES = 60


@dataclass(frozen=True)
class Edge:
    """A tie between two people, with how many meetings and decisions they share."""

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
        nodes, first_ties, omitted = self._nearest(self._people.require(person_name), depth)
        shared = {person.id: self._record_ids(person) for person, _ in nodes}
        ranked = []
        for (one, distance), (other, _) in combinations(nodes, 2):
            both = zip(shared[one.id], shared[other.id], strict=True)
            edge = Edge(one.name, other.name, *(len(ours & theirs) for ours, theirs in both))
            if edge.weight and distance < depth:
                ranked.append(((one.id, other.id) not in first_ties, -edge.weight, edge))
        edges = [edge for *_, edge in sorted(ranked, key=lambda entry: entry[:2])]
        return RelationshipMap(nodes, edges[:_MAX_EDGES], omitted + len(edges[_MAX_EDGES:]))

    def _nearest(
        self, centre: Person, depth: int
    ) -> tuple[list[tuple[Person, int]], set[tuple[str, str]], int]:
        """Return who is shown, the ties that led to them, and how many more had no room."""
        nodes, shown, first_ties, omitted = [(centre, 0)], {centre.id}, set(), 0
        for person, distance in nodes:
            if distance == depth or omitted:
                break
            new = [other for other in self._colleagues(person) if other.id not in shown]
            room = MAX_PEOPLE - len(nodes)
            for other in new[:room]:
                nodes.append((other, distance + 1))
                shown.add(other.id)
                first_ties.add((person.id, other.id))
            omitted = len(new[room:])
        return nodes, first_ties, omitted

    def _colleagues(self, person: Person) -> list[Person]:
        """List who shares a meeting or a decision with a person, the strongest ties first."""
        keys = self._keys_of(person)
        groups = [
            *(meeting.participants for meeting in self._meetings.by_person.find(*keys)),
            *(made.participants for made in self._decisions.history.by_person.find(*keys)),
        ]
        known = self._people.exactly_all({name for names in groups for name in names})
        weights = Counter(
            person_id
            for names in groups
            for person_id in {known[n].id for n in names if n in known}
        )
        people = {other.id: other for other in known.values()}
        return sorted(people.values(), key=lambda other: (-weights[other.id], other.name))

    def _record_ids(self, person: Person) -> tuple[set[str], set[str]]:
        """Return the ids of a person's meetings, and of their decisions."""
        keys = self._keys_of(person)
        return (
            set(self._meetings.by_person.ids(*keys)),
            set(self._decisions.history.by_person.ids(*keys)),
        )

    def _keys_of(self, person: Person) -> list[str]:
        """Return the keys of a person's names, except those that another also goes by."""
        return list(map(name_key, self._people.exactly_all(person.names)))


def _mermaid_text(name: str) -> str:
    return re.sub(r"[^\w .,'-]", lambda match: f"#{ord(match[0])};", name)
