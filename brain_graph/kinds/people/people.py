"""Creates and changes people's profiles, and merges two records of one person."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError
from brain_graph.kinds.folder import RecordFolder, differences
from brain_graph.kinds.linked.models import Person, Relationship
from brain_graph.kinds.people.directory import Directory, doubt
from brain_graph.kinds.people.names import ME, bare_name, name_key, names_a_person, names_in
from brain_graph.language.fields import choose, listed
from brain_graph.language.languages import say
from brain_graph.language.secrets import mask_secrets
from brain_graph.limits import check_limits, require_name
from brain_graph.vault import layout
from brain_graph.vault.notes import markdown
from brain_graph.vault.notes.edits import append_to_section
from brain_graph.vault.record_log import new_id


@dataclass
class Introductions:
    """What became of the names in one call: the name to store for each, and any doubts."""

    names: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def stored(self, given: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.names[name] for name in given if name in self.names))


class People(Directory):
    """Keeps a record and a note for each person. This is `brain.people`.

    Example:
        >>> _ = brain.people.update("Sarah Chen", role="CFO", aliases=["세라"])
        >>> brain.people.find("세라").role
        'CFO'
    """

    def __init__(self, core: Core, on_change: Callable[[], None]) -> None:
        super().__init__(RecordFolder(core, layout.PEOPLE, Person, _properties), core.settings.me)
        self._core = core
        self._on_change = on_change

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
        changes: dict[str, Any] = {
            key: text.strip() or None
            for key, text in (
                ("role", role),
                ("company", company),
                ("email", email),
                ("phone", phone),
            )
            if text is not None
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

    def keys_for(self, name: str) -> set[str]:
        return super().keys_for(self._speaker_called(name))

    def _speaker_called(self, name: str) -> str:
        """In a shared vault, "me" is the run's user."""
        return (name_key(name) in ME and self._core.speakers.current()) or name

    def change(self, person: Person, **changes: Any) -> Person:
        """Store changed fields as they are given, patch the note and log the event."""
        after = self._with_note(person).updated(**changes)
        if not (fields := [key for key in changes if getattr(after, key) != getattr(person, key)]):
            return after
        after = after.updated(changed_at=self._core.clock.now())
        added = markdown.prose(after.notes.removeprefix(person.notes))
        heading = say(self._core.language_for(after.name + after.notes), "Notes", "메모")

        def add_notes(text: str) -> str:
            return append_to_section(text, heading, added, also_called=("Notes", "메모"))

        with self._core.vault.transaction():
            data = {"record_id": after.id, "title": after.name, "changed": fields}
            self._core.events.record("person.updated", data, source="ceo", priority=35)
            self._on_change()
            patch = differences(_properties(person), _properties(after))
            return self.folder.save(after, patch, add_notes if added else None)

    def _each_in_full(self, names: str, result: Introductions) -> str:
        """Several names, each as it is on record. Nobody new is made of a part."""
        parts = []
        for name in names_in(names):
            found = self._meant_by(name, result)
            if len(found) > 1:
                result.warnings.append(f"{doubt(name, found)}, so it is linked to nobody")
            parts.append(found[0].name if len(found) == 1 else name)
        return names if parts == names_in(names) else ", ".join(parts)

    def _meant_by(self, name: str, result: Introductions) -> list[Person]:
        """A short name means the one person in the same call whom it fits."""
        found = self.candidates(name)
        known = [person for person in found if person.name in result.names.values()]
        return known if len(known) == 1 and not self._by_name.ids(name_key(name)) else found

    def _identify(self, name: str, at: datetime, result: Introductions) -> Person | None:
        if self.is_me(name):
            me = self.find(name)
            return self._create(name, at) if self._my_names and not me else me
        if not names_a_person(name):
            return None
        found = self._meant_by(name, result)
        known = [person for person in found if person.name in result.names.values()]
        if len(found) > 1:
            result.warnings.append(f"{doubt(name, found)}, so it is linked to nobody")
            return None
        if found and not known and name_key(name) not in map(name_key, found[0].names):
            result.warnings.append(f"{name!r} was taken to be {found[0].name}, the only match")
        if found:
            return self._with_note(found[0])
        return self._create(name, at)

    def _create(self, name: str, at: datetime) -> Person:
        person = Person(id=new_id(at), name=bare_name(name), first_seen=at, last_seen=at)
        if self.is_me(name):
            person = person.updated(name=self.my_name, aliases=self._my_names[1:])
        return self._with_note(person)

    def _with_note(self, person: Person) -> Person:
        """Those whom the plugin stored or a meeting only names get a note when first touched."""
        if person.has_own_note:
            return person
        heading = say(self._core.language_for(person.name + person.notes), "Notes", "메모")
        body = markdown.body(person.name, {heading: markdown.prose(person.notes)})
        path = self.folder.new_path(person.name)
        person = person.updated(vault_path=path, has_own_note=True, from_note=None)
        return self.folder.add(person, _properties(person), body)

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
        """A name that both go by means the one whom the other name does not."""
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
