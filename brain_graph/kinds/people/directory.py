"""Who a name refers to, and finding people by what is known of them."""

import heapq
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from brain_graph.errors import AmbiguousError, NotFoundError
from brain_graph.kinds.folder import Page, RecordFolder
from brain_graph.kinds.linked.models import Person, Relationship
from brain_graph.kinds.people.names import ME, name_key, short_keys, without_remark
from brain_graph.language.fields import choose
from brain_graph.language.terms import fold
from brain_graph.vault.notes import markdown
from brain_graph.vault.notes.parsing import note_name, without_links
from brain_graph.vault.projection import Lookup


class Directory:
    """Finds people by name, alias, role or company."""

    def __init__(self, folder: RecordFolder[Person], me: Sequence[str]) -> None:
        self.folder = folder
        self.my_name = me[0] if me else "me"
        self._my_names = me
        self._my_keys = list(dict.fromkeys([*map(name_key, me), *sorted(ME)]))
        self._by_name = Lookup(folder.log, _full_keys)
        self._by_short_name = Lookup(folder.log, _short_keys)
        self._by_note_name = Lookup(folder.log, _note_names)

    def all(self) -> list[Person]:
        """List everyone on record."""
        return [person for person in self.folder.log.all() if not person.merged_into]

    def is_me(self, name: str) -> bool:
        """Whether this is "me", "나" or one of the names in the setting `me`."""
        return name_key(name) in self._my_keys

    def called_for_short(self, name: str) -> list[Person]:
        return self._by_short_name.find(name_key(name))

    def with_note_named(self, link_target: str) -> list[Person]:
        return self._by_note_name.find(note_name(fold(link_target)))

    def candidates(self, name: str) -> list[Person]:
        """Who has this name or alias; failing that, who may be called so for short."""
        if (person := self.folder.log.get(name)) and not person.merged_into:
            return [person]  # An id tells apart two who have one name.
        return _by_alphabet(self._called(name) or self._as_described(name))

    def find(self, name: str) -> Person | None:
        """Return the person with this name or alias, or None. Several raise AmbiguousError."""
        if len(found := self.candidates(name)) > 1:
            raise AmbiguousError(doubt(name, found), candidates=[person.name for person in found])
        return found[0] if found else None

    def require(self, name: str) -> Person:
        if (person := self.find(name)) is None:
            raise NotFoundError(f"Nobody called {name!r} is on record")
        return person

    def keys_for(self, name: str) -> set[str]:
        """The `name_key` of every name under which a record may mention this person."""
        person = self.find(name)
        keys = set(_full_keys(person)) if person else {name_key(name)}
        if person:
            short = self._by_short_name.ids_by_key(_short_keys(person))
            keys |= {k for k, ids in short.items() if len(ids) == 1 and not self._by_name.ids(k)}
        return keys if keys.isdisjoint(self._my_keys) else keys.union(self._my_keys)

    def exactly(self, name: str) -> Person | None:
        """The person behind a name that a record holds."""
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
        """The name that a link stands for. Obsidian completes one to the file's name."""
        shown = without_links(link)
        if shown == link or "|" in link:
            return shown
        found = self.with_note_named(shown)
        return found[0].name if len(found) == 1 else note_name(shown)

    def lookup(
        self,
        name: str | None = None,
        *,
        role: str | None = None,
        company: str | None = None,
        relationship: str | None = None,
        limit: int = 20,
    ) -> Page[Person]:
        """Find up to `limit` people who match every filter given, the most recently seen first."""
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

    def _called(self, name: str) -> list[Person]:
        if self.is_me(name):
            return self._by_name.find(*self._my_keys)[:1]
        key = name_key(name)
        return self._by_name.find(key) or self._by_short_name.find(key)

    def _as_described(self, name: str) -> list[Person]:
        """`Ana (Acme)` is the Ana whose company, role or alias that is."""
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


def _is_part_of(typed: str, person: Person) -> bool:
    """Of a name, an email address or the digits of a phone number."""
    digits = "" if re.search(r"[^\d\s()+.-]", typed) else re.sub(r"\D", "", typed)
    return (
        any(name_key(typed) in name_key(name) for name in person.names)
        or ("@" in typed and fold(typed.strip()) in fold(person.email or ""))
        or (len(digits) > 3 and digits in re.sub(r"\D", "", person.phone or ""))
    )


def _full_keys(person: Person) -> list[str]:
    return (
        [] if person.merged_into or person.withdrawn else [name_key(name) for name in person.names]
    )


def _short_keys(person: Person) -> set[str]:
    names = () if person.merged_into or person.withdrawn else person.names
    return {key for name in names for key in short_keys(name, person.role)}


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


def doubt(name: str, found: list[Person]) -> str:
    names = [person.name for person in found[:10]]
    if len(set(names)) < len(names):
        names = [f"{person.name} (id {person.id})" for person in found[:10]]
    return f"{name!r} could be {' or '.join(names)}"
