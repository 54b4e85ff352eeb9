"""Finds people by their names, creates and changes their records, and merges two of one person."""

import heapq
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any

from brain_graph.core import Core
from brain_graph.errors import AmbiguousError, InvalidInputError, NotFoundError
from brain_graph.kinds.calls import Page
from brain_graph.kinds.folder import RecordFolder, differences
from brain_graph.kinds.linked.models import Person, Relationship
from brain_graph.kinds.people.names import (
    ME,
    bare_name,
    name_key,
    names_a_person,
    names_in,
    short_keys,
    without_remark,
)
from brain_graph.language.fields import choose, listed
from brain_graph.language.languages import say
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.terms import fold
from brain_graph.limits import check_limits, require_name
from brain_graph.vault import layout
from brain_graph.vault.notes import markdown
from brain_graph.vault.notes.edits import append_to_section
from brain_graph.vault.notes.parsing import note_name, without_links
from brain_graph.vault.projection import Lookup
from brain_graph.vault.record_log import new_id

_NOTES = ("Notes", "메모")


@dataclass
class Introductions:
    """What became of the names in one call: the name to store for each, and any doubts."""

    names: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def stored(self, given: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.names[name] for name in given if name in self.names))


class People:
    """Keeps a record and a note for each person. This is `brain.people`.

    Example:
        >>> _ = brain.people.update("Sarah Chen", role="CFO", aliases=["세라"])
        >>> brain.people.find("세라").role
        'CFO'
    """

    def __init__(self, core: Core, on_change: Callable[[], None]) -> None:
        me = core.settings.me
        self.folder = RecordFolder(core, layout.PEOPLE, Person, _properties)
        self.my_name = me[0] if me else "me"
        self._core = core
        self._on_change = on_change
        self._my_keys = list(dict.fromkeys([*map(name_key, me), *sorted(ME)]))
        self._by_name = Lookup(self.folder.log, _full_keys)
        self._by_short_name = Lookup(self.folder.log, _short_keys)
        self._by_note_name = Lookup(self.folder.log, _note_names)

    def all(self) -> list[Person]:
        """List everyone on record."""
        return [person for person in self.folder.log.all() if not person.merged_into]

    def find(self, name: str) -> Person | None:
        """Return the person with this name or alias, or None. Several raise AmbiguousError."""
        if len(found := self.candidates(name)) > 1:
            raise AmbiguousError(_doubt(name, found), candidates=[person.name for person in found])
        return found[0] if found else None

    def lookup(
        self,
        name: str | None = None,
        *,
        role: str | None = None,
        company: str | None = None,
        relationship: str | None = None,
        limit: int = 20,
    ) -> Page[Person]:
        """Find the people who match every filter given, the most recently seen first.

        Args:
            name: A name or alias, or a part of one, of an email address or of a phone number.
            role: Words of their role, as `company` is of their company.
            relationship: One that `update` takes.
            limit: The most to return.
        """
        found = self._named_like(name) if name else self.all()
        if relationship:
            wanted: str = choose(relationship, Relationship, "relationship")
            found = [person for person in found if person.relationship == wanted]
        if part := fold(role or "").strip():
            found = [person for person in found if _has_words(person.role, part)]
        if part := fold(company or "").strip():
            found = [person for person in found if _has_words(person.company, part)]
        if name:
            return Page(found[:limit], len(found))
        return Page(heapq.nlargest(limit, found, key=lambda person: person.last_seen), len(found))

    def update(
        self,
        name: str,
        *,
        role: str | None = None,
        company: str | None = None,
        relationship: str | None = None,
        aliases: Sequence[str] = (),
        notes: str | None = None,
        merge_with: str | None = None,
        email: str | None = None,
        phone: str | None = None,
    ) -> Person:
        """Create or change the person called `name`. "" clears a text field.

        Args:
            relationship: "team", "investor", "advisor", "partner", "customer" or "other".
            aliases: Other names, which are added to those known.
            notes: Text that is added to the person's notes.
            merge_with: The name on a second record of the same person. The two become one.
        """
        require_name(name, "name")
        check_limits([role, company, aliases, notes, email, phone], "person")
        given = {"role": role, "company": company, "email": email, "phone": phone}
        changes: dict[str, Any] = {
            key: text.strip() or None for key, text in given.items() if text is not None
        }
        if relationship:
            changes["relationship"] = choose(relationship, Relationship, "relationship")
        with self._core.vault.transaction():
            if merge_with:
                person = self._merge(name, merge_with)
            else:
                person = self.find(name) or self._create(name, self._core.clock.now())
            changes["aliases"] = self._with_aliases(person, listed(aliases))
            if (added := mask_secrets(notes or "").strip()) not in person.notes:
                changes["notes"] = f"{person.notes}\n\n{added}".strip()
            return self.change(person, **changes)

    def is_me(self, name: str) -> bool:
        """Whether this is "me", "나" or one of the names in the setting `me`."""
        return name_key(name) in self._my_keys

    def called_for_short(self, name: str) -> list[Person]:
        return self._by_short_name.find(name_key(name))

    def with_note_named(self, link_target: str) -> list[Person]:
        return self._by_note_name.find(note_name(fold(link_target)))

    def candidates(self, name: str) -> list[Person]:
        """List who has this id, name or alias; failing that, who may be called so for short."""
        if (person := self.folder.log.get(name)) and not person.merged_into:
            return [person]  # An id tells apart two who have one name.
        return _by_alphabet(self._called(name) or self._as_described(name))

    def require(self, name: str) -> Person:
        if (person := self.find(name)) is None:
            raise NotFoundError(f"Nobody called {name!r} is on record")
        return person

    def keys_for(self, name: str) -> set[str]:
        """Return the `name_key` of every name under which a record may mention this person."""
        name = self._speaker_called(name)
        person = self.find(name)
        keys = set(_full_keys(person)) if person else {name_key(name)}
        if person:
            short = self._by_short_name.ids_by_key(_short_keys(person))
            keys |= {k for k, ids in short.items() if len(ids) == 1 and not self._by_name.ids(k)}
        return keys if keys.isdisjoint(self._my_keys) else keys.union(self._my_keys)

    def exactly(self, name: str) -> Person | None:
        """Return the one person who has this very name or alias, if there is one."""
        return self.exactly_all([name]).get(name)

    def exactly_all(self, names: Iterable[str]) -> dict[str, Person]:
        keys = {name: name_key(name) for name in names}
        ids = {
            key: ids[0]
            for key, ids in self._by_name.ids_by_key(keys.values()).items()
            if len(ids) == 1
        }
        people = {person.id: person for person in self.folder.log.many(ids.values())}
        return {name: people[ids[key]] for name, key in keys.items() if ids.get(key) in people}

    def link(self, name: str) -> str:
        person = self.exactly(name)
        return self.folder.link(person, name) if person else markdown.inline(name)

    def linked_name(self, link: str) -> str:
        """Return the name that a link stands for. Obsidian completes one to the file's name."""
        shown = without_links(link)
        if shown == link or "|" in link:
            return shown
        found = self.with_note_named(shown)
        return found[0].name if len(found) == 1 else note_name(shown)

    def _called(self, name: str) -> list[Person]:
        if self.is_me(name):
            return self._by_name.find(*self._my_keys)[:1]
        key = name_key(name)
        return self._by_name.find(key) or self._by_short_name.find(key)

    def _as_described(self, name: str) -> list[Person]:
        """Find `Ana (Acme)` as the Ana whose company, role or alias that is."""
        plain, remark = without_remark(name)
        return [p for p in self._called(plain) if _fits(p, remark)] if remark else []

    def _named_like(self, name: str) -> list[Person]:
        if self.is_me(name):
            return self._called(name)
        key = name_key(name)
        found = [*self._by_name.find(key), *_by_alphabet(self._by_short_name.find(key))] or [
            person for person in self.all() if _is_part_of(name, person)
        ]
        return list({person.id: person for person in found}.values())

    def introduce(
        self, names: Iterable[str], at: datetime, *, met: Iterable[str] = ()
    ) -> Introductions:
        """Find or create each person; those in `met` were in a meeting. Needs a transaction."""
        result = Introductions()
        present, counted = set(met), set()
        # Full names first, so that "Ana" beside "Ana Lopez" is not taken for someone new.
        given = sorted(dict.fromkeys(filter(str.strip, names)), key=lambda n: -len(name_key(n)))
        # "Ana, Ben" comes last, when all whom it may mean are known.
        given.sort(key=lambda name: name not in present and len(names_in(name)) > 1)
        for name in given:
            require_name(name, "A person's name")
            if (speaker := self._speaker_called(name)) != name:
                result.names[name] = speaker
                continue
            is_one = name in present or self.candidates(name) or len(names_in(name)) < 2
            if not is_one:
                result.names[name] = self._each_in_full(name, result)
                continue
            result.names[name] = bare_name(name)
            if (person := self._identify(name, at, result)) is None:
                continue
            if self.exactly(person.name):
                result.names[name] = person.name
            if name in present and person.id not in counted:
                counted.add(person.id)
                self.folder.save(_seen(person, at))
        return result

    def _speaker_called(self, name: str) -> str:
        """Return the run's user for "me" in a shared vault, and any other name as it is."""
        return (name_key(name) in ME and self._core.speakers.current()) or name

    def change(self, person: Person, **changes: Any) -> Person:
        """Store changed fields as they are given, patch the note and log the event."""
        after = self._with_note(person).updated(**changes)
        if not (fields := [key for key in changes if getattr(after, key) != getattr(person, key)]):
            return after
        after = after.updated(changed_at=self._core.clock.now())
        added = markdown.prose(after.notes.removeprefix(person.notes))
        heading = self._notes_heading(after)

        def add_notes(text: str) -> str:
            return append_to_section(text, heading, added, also_called=_NOTES)

        with self._core.vault.transaction():
            data = {"record_id": after.id, "title": after.name, "changed": fields}
            self._core.events.record("person.updated", data, source="ceo", priority=35)
            self._on_change()
            patch = differences(_properties(person), _properties(after))
            return self.folder.save(after, patch, add_notes if added else None)

    def _each_in_full(self, names: str, result: Introductions) -> str:
        """Spell each of several names as it is on record. Nobody new is made of a part."""
        parts = []
        for name in names_in(names):
            found = self._meant_by(name, result)
            if len(found) > 1:
                result.warnings.append(f"{_doubt(name, found)}, so it is linked to nobody")
            parts.append(found[0].name if len(found) == 1 else name)
        return names if parts == names_in(names) else ", ".join(parts)

    def _meant_by(self, name: str, result: Introductions) -> list[Person]:
        """List whom a name may mean. A short one means the one in the same call whom it fits."""
        found = self.candidates(name)
        known = [person for person in found if person.name in result.names.values()]
        return known if len(known) == 1 and not self._by_name.ids(name_key(name)) else found

    def _identify(self, name: str, at: datetime, result: Introductions) -> Person | None:
        if self.is_me(name):
            me = self.find(name)
            return self._create(name, at) if self._core.settings.me and not me else me
        if not names_a_person(name):
            return None
        found = self._meant_by(name, result)
        known = [person for person in found if person.name in result.names.values()]
        if len(found) > 1:
            result.warnings.append(f"{_doubt(name, found)}, so it is linked to nobody")
            return None
        if found and not known and name_key(name) not in map(name_key, found[0].names):
            result.warnings.append(f"{name!r} was taken to be {found[0].name}, the only match")
        if found:
            return self._with_note(found[0])
        return self._create(name, at)

    def _create(self, name: str, at: datetime) -> Person:
        person = Person(id=new_id(at), name=bare_name(name), first_seen=at, last_seen=at)
        if self.is_me(name):
            person = person.updated(name=self.my_name, aliases=self._core.settings.me[1:])
        return self._with_note(person)

    def _with_note(self, person: Person) -> Person:
        """Give a note to a person who has none, such as one whom a meeting only names."""
        if person.has_own_note:
            return person
        sections = {self._notes_heading(person): markdown.prose(person.notes)}
        path = self.folder.new_path(person.name)
        person = person.updated(vault_path=path, has_own_note=True, from_note=None)
        return self.folder.add(person, _properties(person), markdown.body(person.name, sections))

    def _notes_heading(self, person: Person) -> str:
        return say(self._core.language_for(person.name + person.notes), *_NOTES)

    def _with_aliases(self, person: Person, aliases: Iterable[str]) -> tuple[str, ...]:
        names = {name_key(name): name for name in person.names}
        for alias in filter(str.strip, aliases):
            names.setdefault(name_key(require_name(alias, "An alias")), bare_name(alias))
        return tuple(name for name in names.values() if name != person.name)

    def _merge(self, name: str, other_name: str) -> Person:
        kept, other = self._to_merge(name, other_name)
        if other.id == kept.id:
            if name_key(name) == name_key(other_name):
                raise InvalidInputError("merge_with must name another person than name")
            called = [each for each in (name, other_name) if each != kept.id]
            return self.change(kept, aliases=self._with_aliases(kept, called))
        kept = self._with_note(kept)
        pointer = {"merged_into": self.folder.link(kept, kept.name)}
        self.folder.save(
            other.updated(merged_into=kept.id), pointer if other.has_own_note else None
        )
        return self.change(
            kept,
            aliases=self._with_aliases(kept, other.names),
            role=kept.role or other.role,
            company=kept.company or other.company,
            email=kept.email or other.email,
            phone=kept.phone or other.phone,
            relationship=other.relationship if kept.relationship == "other" else kept.relationship,
            first_seen=min(kept.first_seen, other.first_seen),
            last_seen=max(kept.last_seen, other.last_seen),
            interaction_count=kept.interaction_count + other.interaction_count,
            key_topics=tuple(dict.fromkeys(kept.key_topics + other.key_topics)),
            notes="\n\n".join(dict.fromkeys(filter(None, (kept.notes, other.notes)))),
        )

    def _to_merge(self, name: str, other_name: str) -> tuple[Person, Person]:
        """Return the two people meant. A shared name means the one whom the other does not."""
        ours, theirs = self.candidates(name), self.candidates(other_name)
        if len(ours) == 1 and len(rest := [p for p in theirs if p != ours[0]]) == 1:
            return ours[0], rest[0]
        if len(theirs) == 1 and len(rest := [p for p in ours if p != theirs[0]]) == 1:
            return rest[0], theirs[0]
        other = self.require(other_name)
        return self.find(name) or self._create(name, self._core.clock.now()), other


def _properties(person: Person) -> dict[str, Any]:
    return {
        "name": person.name,
        "aliases": list(person.aliases),
        "role": person.role,
        "company": person.company,
        "relationship": person.relationship,
        "email": person.email,
        "phone": person.phone,
    }


def _seen(person: Person, at: datetime) -> Person:
    is_first = not person.interaction_count
    return person.updated(
        first_seen=min(person.first_seen, at),
        last_seen=at if is_first else max(person.last_seen, at),
        interaction_count=person.interaction_count + 1,
    )


def _is_part_of(typed: str, person: Person) -> bool:
    """Whether `typed` is a part of a name, an email address or the digits of a phone number."""
    digits = "" if re.search(r"[^\d\s()+.-]", typed) else re.sub(r"\D", "", typed)
    return (
        any(name_key(typed) in name_key(name) for name in person.names)
        or ("@" in typed and fold(typed.strip()) in fold(person.email or ""))
        or (len(digits) > 3 and digits in re.sub(r"\D", "", person.phone or ""))
    )


def _names(person: Person) -> tuple[str, ...]:
    return () if person.merged_into or person.withdrawn else person.names


def _full_keys(person: Person) -> list[str]:
    return [name_key(name) for name in _names(person)]


def _short_keys(person: Person) -> set[str]:
    return {key for name in _names(person) for key in short_keys(name, person.role)}


def _note_names(person: Person) -> list[str]:
    return [fold(note_name(person.vault_path))] if person.vault_path else []


@lru_cache(maxsize=10_000)
def _has_words(text: str | None, part: str) -> bool:
    """Whether a word of `text` starts with `part`: "cto" is not in "director"."""
    return bool(text and re.search(rf"(?<![a-z]){re.escape(part)}", fold(text)))


def _fits(person: Person, remark: str) -> bool:
    facts = ", ".join(filter(None, (person.role, person.company, *person.names)))
    return all(_has_words(facts, word) for word in re.findall(r"\w+", fold(remark)))


def _by_alphabet(people: list[Person]) -> list[Person]:
    return sorted(people, key=lambda person: person.name)


def _doubt(name: str, found: list[Person]) -> str:
    names = [person.name for person in found[:10]]
    if len(set(names)) < len(names):
        names = [f"{person.name} (id {person.id})" for person in found[:10]]
    return f"{name!r} could be {' or '.join(names)}"
