"""The sections that show records: `always` kinds, those named by key, and those that changed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from brain_graph.context.sections import Line, Provider, Section, Turn, keeping
from brain_graph.context.shown import ShownLogs
from brain_graph.core import Core
from brain_graph.errors import NotFoundError
from brain_graph.kinds.declared import DeclaredRecords
from brain_graph.kinds.linked.models import Decision
from brain_graph.kinds.noted import NotedRecord
from brain_graph.kinds.registry import Kinds
from brain_graph.language.encodings import normalize
from brain_graph.language.korean import is_particle
from brain_graph.language.sentences import one_line

_MOST, _ALWAYS_NEEDED = 100, 20
# These reach a thread by their successors, or by rules of their own.
_NOT_TOLD_HERE = ("lesson", "meeting")
# A word with a digit, and the Hangul that is written onto it.
_CODE = re.compile(r"(?<![\w$€£₩#./-])(#?[\w./-]{0,40}\d(?:[\w./-]{0,40}[^\W가-힣])?)([가-힣]*)")
_SHORTEST_CODE = 3


def always_shown(core: Core, kinds: Kinds, turn: Turn) -> list[Section]:
    """A section for each kind with `always`, the newest record first."""
    sections = []
    for records in (each for each in kinds.declared() if each.kind.always):
        current = records.folder.log.many(record.id for record in records.all())
        lines = [
            Line(f"[{line.id}] {core.clock.day_of(line.as_of)}: {line.text}", (line.id,))
            for line in sorted(current, key=lambda line: line.as_of)[::-1][:_MOST]
        ]
        # The count tells the model when the budget has cut the list short.
        title = f"Records of the kind {records.kind.name}, newest first ({len(current)} in all)"
        sections.append(Section(title, lines, weight=4, needed=_ALWAYS_NEEDED))
    return sections


def named_by_key(core: Core, kinds: Kinds, question: str) -> Section:
    """The records whose key a question names. To search, a bare "4412" is about nothing."""
    codes = list(_codes(question))
    lines = [
        Line(
            f"[{line.id}] {core.clock.day_of(line.as_of)} {records.kind.name}: {line.text}",
            (line.id,),
        )
        for records in (kinds.declared() if codes else ())
        if records.kind.key
        for line in records.with_keys_like(codes)
    ]
    return Section("Records whose key is in the message", lines, weight=2)


def _codes(text: str) -> Iterator[str]:
    """Each spelling of what may be a key, but no price, and no amount with a Korean counter."""
    for code, rest in _CODE.findall(normalize(text)):
        if len(code) >= _SHORTEST_CODE and (not rest or rest[0] == "번" or is_particle(rest)):
            bare = re.sub(r"^[#가-힣]+", "", code)
            yield from (code, bare, f"#{bare}")


def with_changes(
    core: Core, kinds: Kinds, shown: ShownLogs, providers: Sequence[Provider], turn: Turn
) -> list[Section]:
    """The records that changed after this thread was shown them, then the providers' sections."""
    ids = list(dict.fromkeys(key for line in turn.shown for key in line.sources))
    changes = list(_changes(kinds, ids)) if ids and turn.thread_id else []
    last = {
        key: (row.at, line.text)
        for row in (shown.of(turn.thread_id).all() if changes else ())
        for line in (*row.opening, *row.lines)
        for key in line.sources[:1]
        # A tool's result is noted with ids alone.
        if not row.tool
    }
    lines: dict[str, Line] = {}
    for kind, old_id, now, at in changes:
        seen_at, seen = last.get(now.id, (at, ""))
        if at >= seen_at and one_line(text := _as_it_stands(now)) not in seen:
            instead = f", in place of [{old_id}]" * (old_id != now.id)
            # With its time, a record that changes back is news again.
            head = f"[{now.id}] {core.clock.local(at):%Y-%m-%d %H:%M:%S} {kind}{instead}"
            lines[now.id] = Line(f"{head}: {text}", (now.id, *[old_id] * bool(instead)))
    others = [section for provider in providers for section in provider(turn)]
    title = "Changed records, as they are now"
    return [
        Section(title, list(lines.values()), weight=4, needed=len(lines), repeats=True),
        *keeping(others, lambda line: lines.keys().isdisjoint(line.sources)),
    ]


def _as_it_stands(record: NotedRecord) -> str:
    """A record's text. That of a decision says nothing of its status, so that is added."""
    if not isinstance(record, Decision) or record.status == "decided":
        return record.text
    return f"({record.status}) {record.text}"


def _changes(kinds: Kinds, ids: list[str]) -> Iterator[tuple[str, str, NotedRecord, datetime]]:
    """For each of these records that has ever changed: its kind, its id, what holds, and when."""
    for kind, folder in kinds.folders().items():
        if kind in _NOT_TOLD_HERE:
            continue
        for old in folder.log.many(ids):
            now, records = old, kinds[kind]
            if isinstance(records, DeclaredRecords):
                # What superseded it may have been forgotten.
                with suppress(NotFoundError):
                    now = records.latest(old.id)
            if now.changed_at or now.id != old.id:
                yield kind, old.id, now, now.changed_at or now.at
