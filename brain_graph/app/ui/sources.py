"""Opens whatever an id names: a record with its links, a message, or a note at the quoted place."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from brain_graph.app.ui.forms import fields_of, values_of
from brain_graph.app.ui.records import is_current, kind_of, may_end
from brain_graph.app.ui.things import LINK_FIELDS, Thing, find, linked_ids, referring
from brain_graph.app.ui.views import PAGE_SIZE, GoTo, View, Visit, paged
from brain_graph.context.reading import Content
from brain_graph.errors import AmbiguousError, NotFoundError
from brain_graph.kinds.linked.models import Person
from brain_graph.language.topics import keys_of, share_held
from brain_graph.search.indexing.catalog import StoredChunk
from brain_graph.vault.akashic.events import Event
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.notes.parsing import resolve_link
from brain_graph.workflows.debate.memos import Memo

_PAGE_CHARS = 20_000
_SAME_PASSAGE = 0.6
# What a kind's declaration does not hold, and a user would want to see.
_ALSO_SHOWN = {"outcomes", "noted_decisions", "completed_at", "recurrence", "until", "speaker"}
_BOOKKEEPING = {
    *("id", "note_key", "as_written", "note_is_behind", "is_history", "anchor", "metadata"),
    *("from_note", "origin", "sources", "thread_id", "session_id", "vault_path", *LINK_FIELDS),
}


def source(visit: Visit) -> View | GoTo:
    services, thread_id = visit.services, visit.asked.get("thread")
    key = services.ids.whole(visit.id)
    thing = find(services, key, thread_id)
    if thing is None and thread_id:
        raise NotFoundError(visit.say("There is nothing here now. It may have been forgotten."))
    if thing is None or thing.line is None:
        try:
            return _text(visit, key)
        except AmbiguousError as error:
            return View("which", {"threads": paged(error.details["candidates"], visit.asked)})
    if isinstance(thing.line, Event) and (said := thing.line.data.get("messages")):
        thing = find(services, said[0]["id"], thing.line.session_id) or thing
    if isinstance(thing.line, Message):
        return _to_message(visit, thing.line)
    if isinstance(thing.line, Person) and not (thing.line.merged_into or "record" in visit.asked):
        return GoTo("/people", {"id": thing.id})
    if isinstance(thing.line, Memo):
        held = thing.line.review or thing.line.debate
        return View("memo", {"thing": thing, "held": held, **_cited_by(visit, thing.id)})
    return _record(visit, thing)


def _record(visit: Visit, thing: Thing) -> View:
    services, line, kind = visit.services, thing.line, kind_of(visit, thing)
    stored = line.model_dump(mode="json", exclude_none=True)
    if kind:
        own = values_of(line, kind)
        own |= {name: stored[name] for name in stored if name in _ALSO_SHOWN and name not in own}
    else:
        own = {name: value for name, value in stored.items() if name not in _BOOKKEEPING}
    title = next((own.pop(name) for name in own if own[name] == thing.name), None)
    if title is None and kind and isinstance(first := own[kind.key or next(iter(own))], str):
        title = first and own.pop(kind.key or next(iter(own)))
    own = {name: value for name, value in own.items() if value != thing.name}
    links = {
        label: found
        for field, label in LINK_FIELDS.items()
        if (found := list(filter(None, (find(services, key) for key in linked_ids(line, field)))))
    }
    # A task's session has an id too, but is no thread.
    home = stored.get("thread_id") or stored.get("session_id") or _logged_in(visit, stored)
    places = getattr(line, "places", None) or [(home, key) for key in stored.get("sources", ())]
    told = filter(None, (find(services, key, thread) for thread, key in places))
    context = {
        "thing": thing,
        "title": title or thing.name,
        "stored": stored,
        "values": {
            name: v for name, v in own.items() if v not in (None, "", [], {}) and v is not False
        },
        "fields": fields_of(kind) if kind else {},
        "links": links,
        "told": paged([each for each in told if each.kind != "event"], visit.asked, "sources"),
        "home": home if home and services.core.conversations.thread(home) else None,
        "has_note": "vault_path" in stored and services.core.vault.version(stored["vault_path"]),
        "is_current": is_current(line, thing.kind, visit.today),
        "may_end": may_end(thing, visit.today),
        "may_correct": bool(kind) and thing.kind != "task" and stored.get("origin") != "aside",
        **_cited_by(visit, thing.id, [each.id for found in links.values() for each in found]),
    }
    return View("record", context)


def _logged_in(visit: Visit, stored: dict[str, Any]) -> str | None:
    """The thread in which a tool wrote a record."""
    event = visit.services.core.events.get(stored.get("event_id", ""))
    return event.session_id if event else None


def _cited_by(visit: Visit, key: str, but: Sequence[str] = ()) -> dict[str, Any]:
    found = [each for each in referring(visit.services, [key])[key] if each.id not in but]
    return {"cited_by": paged(found[::-1], visit.asked, "links")}


def _to_message(visit: Visit, message: Message) -> View | GoTo:
    turns = enumerate(visit.brain.turns(message.thread_id))
    place = next((n for n, turn in turns if any(m.id == message.id for m in turn.messages)), None)
    if place is None:
        raise NotFoundError(visit.say("That message was edited away or generated again."))
    query = {"id": message.thread_id, "page": place // PAGE_SIZE + 1, "message": message.id}
    return GoTo("/thread", query, anchor="found")


def _text(visit: Visit, key: str) -> View:
    content = _read(visit, key)
    path, text = content.path or key, content.text
    start, end = _place(visit, key, path, text)
    cuts = [0]
    while cuts[-1] + _PAGE_CHARS < len(text):
        last = cuts[-1] + _PAGE_CHARS
        cut = text.rfind("\n", cuts[-1] + _PAGE_CHARS // 2, last) + 1 or last
        cuts.append(start if cuts[-1] < start < cut < end else cut)
    own = sum(cut <= start for cut in cuts)
    spans = list(zip(cuts, [*cuts[1:], len(text)], strict=True))
    parts = paged(spans, {"page": str(own), **visit.asked}, size=1)
    [(first, last)] = parts.rows
    start, end = (min(max(each, first), last) for each in (start, end))
    context = {
        "path": path,
        "is_part": "#page=" in key,
        "parts": parts,
        "pieces": (text[first:start], text[start:end], text[end:last]),
        **_cited_by(visit, path),
    }
    return View("note", context)


def _read(visit: Visit, key: str) -> Content:
    try:
        return visit.services.read("id", key)
    except NotFoundError as error:
        # A wikilink may give only a note's name.
        if path := resolve_link(key, "", visit.services.core.vault.own_notes()):
            return visit.services.read("id", path)
        gone = visit.say("Nothing has this name. It was deleted, forgotten, or never written.")
        raise NotFoundError(gone) from error


def _place(visit: Visit, key: str, path: str, text: str) -> tuple[int, int]:
    """Where the line, heading or passage that is asked for starts and ends."""
    asked, lines = visit.asked, text.split("\n")
    words, heading = asked.get("words", ""), asked.get("heading", "")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    fitting: list[int] = []
    if (line := asked.get("line", "")[:9]).isdecimal() and words:
        # Hidden comments and edits may have moved it.
        fitting = [n for n, each in enumerate(lines) if share_held(words, each) == 1]
        fitting.sort(key=lambda n: abs(n + 1 - int(line)))
    elif heading.startswith("^"):
        fitting = [n for n, each in enumerate(lines) if each.rstrip().endswith(heading)]
    elif heading:
        headings = (n for n, each in enumerate(lines) if each.startswith("#"))
        fitting = [n for n in headings if keys_of(lines[n]) == keys_of(heading)]
    if fitting:
        return starts[fitting[0]], starts[fitting[0] + 1] - 1
    numbered = re.search(r"#(\d{1,9})$", key)
    if not (numbered or words):
        return 0, 0
    chunks = sorted(visit.services.core.search.chunks_of(path), key=lambda chunk: chunk.number)
    number = int(numbered[1]) - 1 if numbered else 0
    if words and chunks:
        # After an edit, the number may be another passage's.
        shares = [share_held(words, chunk.text) for chunk in chunks]
        number = max(range(len(chunks)), key=lambda n: (shares[n], -abs(n - number)))
        number = number if shares[number] >= _SAME_PASSAGE else len(chunks)
    return _passage(chunks[: number + 1], text) if number < len(chunks) else (0, 0)


def _passage(chunks: Sequence[StoredChunk], text: str) -> tuple[int, int]:
    """Find the last of a note's first chunks. Lines may repeat, so all are followed in order."""
    start = end = 0
    for chunk in chunks:
        starts = []
        for line in filter(str.strip, chunk.text.split("\n")):
            if (found := text.find(line, end, end + _PAGE_CHARS)) >= 0:
                starts.append(found)
                end = found + len(line)
        start = starts[0] if starts else end
    return start, end
