"""Everyone on record, and the page about one person, company or project, with their graph."""

from dataclasses import dataclass
from math import cos, log2, pi, sin

from brain_graph.app.ui.screens import holds
from brain_graph.app.ui.today import SAID_WITHIN
from brain_graph.app.ui.views import View, Visit, paged
from brain_graph.kinds.linked.models import Person
from brain_graph.kinds.people.relationships import Edge, RelationshipMap

_WIDTH, _HEIGHT = 640, 480
_MARGIN_X, _MARGIN_Y = 80, 50
# More names than this do not fit side by side in one ring.
_RING_ROOM = 12

_LISTED, _MENTIONS = 10, 5


@dataclass(frozen=True)
class Node:
    person: Person
    distance: int
    x: int
    y: int


@dataclass(frozen=True)
class Tie:
    edge: Edge
    ends: tuple[Node, Node]
    width: float


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    ties: list[Tie]

    @property
    def box(self) -> str:
        """The part of the drawing that has anyone in it."""
        top = min(node.y for node in self.nodes) - _MARGIN_Y
        return f"0 {top} {_WIDTH} {max(node.y for node in self.nodes) + _MARGIN_Y + 10 - top}"


def lay_out(found: RelationshipMap) -> Graph:
    (centre, _), *others = found.nodes
    # Each person keeps an angle of their own, beside the one through whom they are known.
    places = {person.name: place for place, (person, _) in enumerate(others)}
    through = {edge.target: edge.source for edge in reversed(found.edges)}

    def order(node: tuple[Person, int]) -> tuple[int, int]:
        name, distance = node[0].name, node[1]
        return places.get(through.get(name, "") if distance > 1 else name, 0), distance

    has_outer = any(distance > 1 for _, distance in others)
    nodes = [Node(centre, 0, _WIDTH // 2, _HEIGHT // 2)]
    for place, (person, distance) in enumerate(sorted(others, key=order)):
        is_inner = distance == 1 and (has_outer or len(others) > _RING_ROOM)
        is_staggered = len(others) > _RING_ROOM and place % 2
        reach = (0.62 if is_inner else 1) + (0.3 if is_inner else -0.16) * is_staggered
        # Two people would otherwise lie on one line with the middle.
        angle = 2 * pi * place / max(len(others), 3) - 5 * pi / 6
        x = _WIDTH / 2 + reach * (_WIDTH / 2 - _MARGIN_X) * cos(angle)
        y = _HEIGHT / 2 + reach * (_HEIGHT / 2 - _MARGIN_Y) * sin(angle)
        nodes.append(Node(person, distance, round(x), round(y)))
    named = {node.person.name: node for node in nodes}
    ties = [
        Tie(edge, (named[edge.source], named[edge.target]), round(min(6, 1 + log2(edge.weight)), 1))
        for edge in found.edges
    ]
    return Graph(nodes, ties)


def people(visit: Visit) -> View:
    if name := visit.asked.get("id"):
        found = visit.services.records.people.candidates(name)
        return _listed(visit, found) if len(found) > 1 else _about(visit, name, found)
    words, everyone = visit.asked.get("q", ""), visit.services.records.people.all()
    return _listed(visit, [person for person in everyone if not words or holds(person.text, words)])


def _listed(visit: Visit, found: list[Person]) -> View:
    found = sorted(found, key=lambda person: (-person.interaction_count, person.name))
    return View("people", {"everyone": paged(found, visit.asked)})


def _about(visit: Visit, name: str, found: list[Person]) -> View:
    services, asked, person = visit.services, visit.asked, next(iter(found), None)
    since = services.core.clock.now() - SAID_WITHIN
    about = services.about(name, 0, since)
    if len(about.timeline) < _LISTED:
        # Where records fill the timeline, messages and notes are left to the link to search.
        about = services.about(name, _MENTIONS, since)
    ties = services.records.relationships.map(person.id, 2) if person else None
    lists = {
        "owed": about.open_items,
        "facts": [entry for entry in about.facts[::-1] if not (person and entry.id == person.id)],
        "decided": about.decisions[::-1],
        "timeline": about.timeline[::-1],
    }
    pages = {key: paged(entries, asked, key, _LISTED) for key, entries in lists.items()}
    owed = services.records.commitments.folder.log.many(entry.id for entry in pages["owed"].rows)
    context = {
        "about": about,
        "who": person,
        "lists": pages,
        "owed": {commitment.id: commitment for commitment in owed},
        "graph": lay_out(ties) if ties and ties.edges else None,
        "omitted": ties.omitted if ties else 0,
    }
    return View("about", context)
