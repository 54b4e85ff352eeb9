"""Stores the records of a declared kind: a line in its log for each, and a note that shows it."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial
from itertools import chain
from typing import Any, ClassVar

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError, NotFoundError
from brain_graph.kinds.folder import RecordFolder, differences
from brain_graph.kinds.kind import Kind, Provenance, Record, Records, V
from brain_graph.kinds.noted import NotedRecord, amending
from brain_graph.language.dates.clock import Timestamp
from brain_graph.language.encodings import normalize
from brain_graph.language.secrets import MASK, masked
from brain_graph.language.sentences import clip, one_line
from brain_graph.language.terms import fold
from brain_graph.vault import layout
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.notes import generated
from brain_graph.vault.notes.parsing import RECORD_ID_PROPERTY, without_links
from brain_graph.vault.projection import Lookup
from brain_graph.vault.record_log import new_id
from brain_graph.vault.transaction import Transaction

ID_PREFIX = "rec-"
_TITLE_TOKENS = 16
_DAY = timedelta(days=1)


class Declared(NotedRecord):
    """A line of a declared kind's log. It can be searched and shown without the kind's class."""

    kind: ClassVar[str] = "record"

    timestamp: Timestamp
    value: dict[str, Any]
    # Its key, or else its first field, as text.
    title: str = ""
    superseded_by: str | None = None
    # A built-in kind may have a wording of its own, and a moment that search files it under.
    words: str | None = None
    happens_at: Timestamp | None = None
    # The earlier version from which a model carried values over. It goes with that.
    builds_on: str | None = None

    def amendable(self) -> dict[str, Any]:
        return self.value

    @property
    def at(self) -> datetime:
        return self.timestamp

    @property
    def as_of(self) -> datetime:
        """The moment of which it tells. For a developer's record, that is its last change."""
        return self.happens_at or (None if self.words else self.changed_at) or self.at

    @property
    def text(self) -> str:
        end = "dismissed by the user" if self.withdrawn else self.until and f"until {self.until}"
        return (self.words or in_words(self.value)) + (f" ({end})" if end else "")

    def _in_search(self, log_path: str) -> dict[str, Any]:
        name = log_path.split("/")[-2]
        return {
            "kind": name,
            "aliases": (name.replace("_", " "),),
            "at": self.as_of,
            "superseded_by": self.superseded_by,
        }


class DeclaredRecords(Records[V]):
    """The records of a kind that needs nothing but its declaration."""

    def __init__(
        self, core: Core, kind: Kind[V], on_write: Callable[[Kind[V]], None] = lambda kind: None
    ) -> None:
        """`on_write` joins the transaction of each write."""
        super().__init__(core, kind)
        self.folder = RecordFolder(
            core, f"{layout.RECORDS}/{kind.name}", Declared, self._properties
        )
        self._on_write = on_write
        self._in_force = Lookup(self.folder.log, self._keys_held)
        self._in_any_case = Lookup(self.folder.log, lambda line: map(fold, self._keys_held(line)))
        self._replaced = Lookup(self.folder.log, lambda line: filter(None, [line.superseded_by]))

    def with_key_of(self, fields: Mapping[str, Any]) -> Declared | None:
        """The line in force that has the same key as `fields`."""
        found = self._in_force.find(*self._keys(fields))
        return max(reversed(found), key=lambda line: line.at, default=None)

    def with_keys_like(self, keys: Iterable[str]) -> list[Declared]:
        """The lines in force that have any of these keys, in any letter case."""
        return self._in_any_case.find(*map(fold, keys))

    def with_known_key(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Spell the key in a model's `fields` as the record has it, if only letter case differs.

        Code may tell "aB3" from "Ab3", but a user who types "a-17" means the order A-17.
        """
        alike = self.with_keys_like(self._keys(fields))
        if not (name := self.kind.key) or len(alike) != 1:
            return fields
        return fields | {name: alike[0].value[name]}

    def revise(
        self, old: Declared, fields: Mapping[str, Any], said: Provenance, until: date | None = None
    ) -> str:
        """Supersede `old` by a version with these fields, and its values for the others."""
        value = self.kind.read({**old.value, **fields})
        if not until and self.kind.fields_of(value).items() <= old.value.items():
            return old.id
        # An end that has passed is not handed on, or the new version would never hold.
        day = self._core.clock.day_of(said.at or self._core.clock.now())
        kept_end = old.until if old.until and old.until >= day else None
        key = self.write(value, said, until or kept_end).id
        if key != old.id and any(in_words(v) for n, v in old.value.items() if n not in fields):
            self.folder.log.put(self.folder.require(key).updated(builds_on=old.id))
        return key

    def keep_newest(self, fields: Mapping[str, Any] | None = None) -> None:
        """Leave one record in force under each key, or under that of `fields`.

        There are several after an import or a merge, or when the kind has only now got its key.
        """
        if not self.kind.key:
            return
        with self._core.vault.transaction():
            values = [fields] if fields else [line.value for line in self.folder.log.all()]
            for key in {key for value in values for key in self._keys(value)}:
                if len(lines := self._in_force.find(key)) < 2:
                    continue
                *olds, new = sorted(lines, key=lambda line: line.at)
                for old in olds:
                    if self.folder.owns_note(old) and not self.folder.owns_note(new):
                        new = self._take_note(old, new)
                    path = None if old.vault_path == new.vault_path else old.vault_path
                    self.folder.save(old.updated(superseded_by=new.id, vault_path=path))

    def dismiss(self, record_id: str, *, undo: bool = False) -> None:
        """Take a record out of force, of search and of the prompt. It stays as history."""
        with self._core.vault.transaction():
            line = self.latest(record_id)
            self.folder.save(
                line.updated(withdrawn=None if undo else True, changed_at=self._core.clock.now())
            )
            self.keep_newest(line.value)

    def misfits(self) -> list[str]:
        """A message for each record that the schema no longer reads."""
        problems: list[str] = []
        with self._core.vault.collecting_warnings(problems):
            self._every()
        return problems

    def take_in(self, record_id: str, edits: generated.Edits) -> None:
        """Change a record by the properties that the user has edited in its note."""
        if edits:
            old = self.latest(record_id).value
            typed = {name: self._as_typed(name, new, old.get(name)) for name, new in edits.items()}
            self._change(record_id, self.kind.as_meant(typed), Provenance("note"))

    def users_part(self, line: Declared, text: str, *, comments: bool = True) -> str:
        """Return what the user added to a record's note. All that is ours is in its properties."""
        ours = {"type", RECORD_ID_PROPERTY, *map(str.lower, self._shown_fields(line))}
        return generated.users_part(text, ours, comments=comments)

    def erase(self, erasure: Erasure, transaction: Transaction) -> None:
        """Add to `erasure` the records that rest on it, and delete the notes of all that go."""
        log = self.folder.log
        gone = log.many(erasure.ids)
        # Earlier versions go with one that was named, or they would be found in its place.
        for line in gone:
            gone += (old for old in self._replaced.find(line.id) if old not in gone)
        if erasure.message_ids:
            gone += (line for line in log.all() if erasure.covers(line.sources, line.thread_id))
        for line in chain(log.many(erasure.altered), gone):
            newer = log.get(line.superseded_by or "")
            gone += [newer] if newer and newer.builds_on == line.id and newer not in gone else []
        # What a remark superseded holds again without it.
        key = self.kind.key
        self.step_back([old.id for old in gone if old.origin == "model" or (key and old.sources)])
        for line in log.many(dict.fromkeys(line.id for line in gone)):
            erasure.ids.add(line.id)
            erasure.texts.append(line.text)
            if self.folder.owns_note(line):
                self.folder.erase_note(line, partial(self.users_part, line), erasure, transaction)

    def step_back(self, ids: Collection[str]) -> None:
        """Put back in force what these records superseded, since they are about to go."""
        log = self.folder.log
        for key in [line.id for line in sorted(log.many(ids), key=lambda line: line.at)][::-1]:
            line, olds = self.folder.require(key), self._replaced.find(key)
            if not olds:
                continue
            *others, old = sorted(olds, key=lambda each: each.at)
            if self.folder.owns_note(line):
                patch = self._differences(line, old) | {RECORD_ID_PROPERTY: old.id}
                self.folder.patch_note(line, patch)
                old = old.updated(vault_path=line.vault_path)
            log.put(*(other.updated(superseded_by=old.id) for other in others))
            log.put(old.updated(superseded_by=line.superseded_by))

    def _every(self) -> list[Record[V]]:
        records = []
        for line in self.folder.log.all():
            try:
                records.append(self._record(line))
            except InvalidInputError as error:
                self._core.vault.warn(str(error))
        return records

    def _find(self, record_id: str) -> Record[V] | None:
        return self._record(line) if (line := self.folder.log.get(record_id)) else None

    def _ids(self) -> list[str]:
        return [line.id for line in self.folder.log.all()]

    def _write(self, value: V, said: Provenance, until: date | None) -> str:
        line = self._line(value, said, until)
        with self._core.vault.transaction():
            self.keep_newest(line.value)
            return self._put(line, self.with_key_of(line.value), said)

    def _line(self, value: V, said: Provenance, until: date | None) -> Declared:
        at = said.at or self._core.clock.now()
        return Declared(
            id=ID_PREFIX + new_id(at),
            timestamp=at,
            **self._content(self.kind.fields_of(value)),
            sources=said.sources,
            thread_id=said.thread_id,
            origin=said.origin,
            quote=said.quote,
            until=until,
        )

    def _put(self, line: Declared, old: Declared | None, said: Provenance) -> str:
        """Store a new line, in the place of `old` if there is one."""
        with self._core.vault.transaction():
            self._on_write(self.kind)
            if old and (old.value, old.until) == (line.value, line.until):
                return old.id
            if old and said.at and said.at < old.at:
                # Learned late, but said earlier.
                self.folder.save(line.updated(superseded_by=old.id))
                return line.id
            if old and self.folder.owns_note(old):
                self._take_note(old, line)
            else:
                line = line.updated(vault_path=self.folder.new_path(line.title or self.kind.name))
                self.folder.add(line, {"type": self.kind.name} | self._properties(line), "")
            if old:
                self.folder.save(old.updated(superseded_by=line.id, vault_path=None))
        return line.id

    def _take_note(self, old: Declared, new: Declared) -> Declared:
        """Store `new` with the note of `old`, which keeps whatever the user wrote in it."""
        self.folder.patch_note(old, self._differences(old, new) | {RECORD_ID_PROPERTY: new.id})
        return self.folder.save(new.updated(vault_path=old.vault_path))

    def _change(self, record_id: str, fields: dict[str, Any], said: Provenance) -> str:
        with self._core.vault.transaction():
            before = self.latest(record_id)
            # Fields that the schema has lost are kept.
            valid = self.kind.fields_of(self.kind.read(before.value | fields))
            # A dismissed record that is changed holds again.
            after = before.updated(**self._content(before.value | valid), withdrawn=None)
            if after.value != before.value:
                self._on_write(self.kind)
                other = self.with_key_of(after.value)
                if other and other.id != after.id:
                    self.folder.save(other.updated(superseded_by=after.id))
                with amending(self.folder.log, after.id, said, self._core.clock.now()):
                    self.folder.change(before, after)
        return before.id

    def put_back(self, record_id: str, fields: Mapping[str, Any]) -> None:
        """Undo a change of this very version, even if the schema no longer reads it."""
        line = self.folder.require(record_id)
        value = {**line.value, **fields}
        try:
            self.kind.read(value)
        except InvalidInputError:
            # The change may have filled in fields that the schema had only just gained.
            value = {name: each for name, each in value.items() if each is not None}
        self.folder.change(line, line.updated(**self._content(value)))

    def latest(self, record_id: str) -> Declared:
        """The line that is in force in the place of this one."""
        line, seen = self.folder.log.get(record_id), {record_id}
        while line and line.superseded_by and line.superseded_by not in seen:
            seen.add(line.superseded_by)
            line = self.folder.log.get(line.superseded_by) or self.with_key_of(line.value)
        if line is None:
            raise NotFoundError(f"There is no current {self.kind.name} with the id {record_id!r}")
        return line

    def _record(self, line: Declared) -> Record[V]:
        try:
            value = self.kind.read(line.value)
        except InvalidInputError as error:
            raise InvalidInputError(
                f"The record {line.id} no longer fits its schema, and is kept as it is: {error}"
            ) from error
        record = line.as_record(self.kind.name, value, line.superseded_by)
        if not line.withdrawn:
            return record
        return replace(record, until=self._core.clock.day_of(line.changed_at or line.at) - _DAY)

    def _content(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A line's `value` and `title`. What is stored must fit the schema, secrets masked."""
        if (value := masked(fields)) != fields:
            self.kind.read(value)
        name = self.kind.key or next(iter(self.kind.schema.model_fields))
        return {"value": value, "title": clip(in_words(value.get(name)), _TITLE_TOKENS)}

    def _keys(self, fields: Mapping[str, Any]) -> list[str]:
        """None for an empty key, or for a masked one, which different things may share."""
        key = normalize(in_words(fields.get(self.kind.key))) if self.kind.key else ""
        return [key] if key and MASK not in key else []

    def _keys_held(self, line: Declared) -> list[str]:
        return [] if line.superseded_by or line.withdrawn else self._keys(line.value)

    def _differences(self, before: Declared, after: Declared) -> dict[str, Any]:
        return differences(self._properties(before), self._properties(after))

    def _shown_fields(self, line: Declared) -> Iterator[str]:
        """Properties have no letter case, so of `Size` and `size` only the first is shown."""
        names: dict[str, str] = {}
        for name in (*self.kind.schema.model_fields, *line.value):
            names.setdefault(name.lower(), name)
        return (name for key, name in names.items() if key != RECORD_ID_PROPERTY)

    def _properties(self, line: Declared) -> dict[str, Any]:
        return {name: _as_property(line.value.get(name)) for name in self._shown_fields(line)}

    def _as_typed(self, name: str, texts: list[str], old: Any) -> Any:
        """A property as the user left it, in the shape that the schema takes for that field."""
        shapes = self.kind.shapes(name)
        types = {shape.get("type") for shape in shapes}
        if "array" in types:
            return [_from_property(text) for text in texts]
        text = without_links(", ".join(texts))
        if not text:
            return None if "null" in types or "string" not in types else ""
        if shapes[0].get("format") == "date-time":
            # Obsidian saves a time without its zone. A value that had one gets the user's.
            with suppress(ValueError):
                if datetime.fromisoformat(str(old)).tzinfo:
                    return self._core.clock.local(datetime.fromisoformat(text)).isoformat()
        return _from_property(text) if "object" in types else text


def in_words(value: Any) -> str:
    """Stored fields as one line, such as `number: A-17; status: shipped`."""
    if isinstance(value, dict):
        said = ((name.replace("_", " "), in_words(each)) for name, each in value.items())
        return "; ".join(f"{name}: {words}" for name, words in said if words)
    if isinstance(value, list):
        return ", ".join(f"({in_words(v)})" if isinstance(v, dict) else in_words(v) for v in value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else one_line(str(value)).strip()


def _as_property(value: Any) -> Any:
    """Obsidian's properties are flat, so a nested value is shown as JSON."""
    if isinstance(value, list):
        return [_as_json(v) if isinstance(v, dict | list) else v for v in value]
    return _as_json(value) if isinstance(value, dict) else value


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _from_property(text: str) -> Any:
    if not text.startswith(("{", "[")) or text.startswith("[["):
        return without_links(text)
    try:
        return json.loads(text)
    except ValueError:
        # The schema then says whether a text will do.
        return text
