"""Reads people from the user's notes: those with a note, and those whom a meeting names."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from brain_graph.core import Core
from brain_graph.errors import InvalidInputError
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.models import Person, Relationship
from brain_graph.kinds.noted import content_id
from brain_graph.kinds.people.names import (
    bare_name,
    name_key,
    names_a_person,
    short_keys,
    without_remark,
)
from brain_graph.kinds.searching import users_additions
from brain_graph.language.fields import choose
from brain_graph.sources.notes.matching import (
    Batch,
    Change,
    drafted,
    match,
    merged,
    store,
    with_fields,
)
from brain_graph.sources.notes.note import OwnNote
from brain_graph.vault import layout
from brain_graph.vault.notes.parsing import link_targets, note_name, plain, resolve_link

_PROPERTIES = {
    "role": ("role", "job", "job title", "job_title", "position", "직책", "직함", "직급", "역할"),
    "company": ("company", "org", "organization", "organisation", "employer", "회사", "소속"),
    "email": ("email", "e-mail", "emails", "mail", "이메일", "메일"),
    "phone": ("phone", "mobile", "tel", "telephone", "전화", "전화번호", "휴대폰", "연락처"),
}
_FOLLOWED = ("name", "aliases", "relationship", *_PROPERTIES)


class NotedPeople:
    def __init__(self, core: Core, records: LinkedRecords) -> None:
        self._core = core
        self._records = records
        self._people = records.people

    def take_in(self, batch: Batch) -> set[str]:
        """Store the people who have notes, and return the meeting notes to read again for them."""
        is_on, folder = self._core.settings.notes.people, self._people.folder
        drafts = [_person(note) for note in batch.notes if is_on and note.kind == "person"]
        changes = [self._adopting(change) for change in match(folder, batch, drafts)]
        store(folder, [self._outliving(change) for change in changes])
        renamed = [c for c in changes if not c.before or _names(c.before) != _names(c.after)]
        people = [p for change in renamed for p in (change.before, change.after) if p]
        keys = {name_key(name) for person in people for name in person.names}
        keys |= {key for person in people for key in short_keys(person.name, person.role)}
        meetings = self._records.meetings.by_person.find(*keys)
        return {m.vault_path for m in meetings if m.from_note and m.vault_path}

    def name_of(self, written: str, source: str, among: Sequence[str] = ()) -> str:
        """Return the name on record for one that a note gives. `among` are in its meeting."""
        person = self.identify(written, source, among)
        if person and self._people.exactly(person.name):
            return person.name
        name = bare_name(plain(written))
        return self._people.my_name if self._people.is_me(name) else name

    def identify(self, written: str, source: str, among: Sequence[str] = ()) -> Person | None:
        for target in link_targets(written)[:1]:
            linked = {p.vault_path or "": p for p in self._people.with_note_named(target)}
            if path := resolve_link(target, source, linked):
                return linked[path]
        found = self._people.candidates(plain(written))
        if len(found) == 1 and _is_only_named(found[0]):
            # "Tom" of an earlier meeting gives way to Tom Baker, who has a note now.
            fuller = [p for p in self._people.called_for_short(found[0].name) if p.has_own_note]
            found = fuller if len(fuller) == 1 else found
        found = [person for person in found if person.name in among] or found
        return found[0] if len(found) == 1 else None

    def add_named(self, names: Iterable[tuple[str, str, datetime]]) -> None:
        """Give a record, and no note, to each new name. Each comes with its note and time."""
        new: dict[str, Person] = {}
        short: set[str] = set()
        # Full names first, so that "Ana" beside "Ana Lopez" is not taken for someone new.
        for written, source, at in sorted(names, key=lambda entry: -len(plain(entry[0]))):
            name = self.name_of(written, source)
            key = content_id("per", "named", name_key(name))
            is_known = name_key(name) in short or self._people.candidates(name)
            is_somebody = names_a_person(name) and not self._people.folder.log.is_forgotten(key)
            if is_somebody and not is_known:
                person = Person(id=key, name=name, first_seen=at, last_seen=at, from_note=True)
                new.setdefault(key, person)
                short |= short_keys(name, None)
        self._people.folder.log.put(*new.values() if self._core.settings.notes.people else ())

    def recount(self, names: Iterable[str]) -> None:
        """Count these people's meetings again. One who is named in none any more is withdrawn."""
        changes = []
        for person in {p.id: p for p in self._people.exactly_all(names).values()}.values():
            keys = map(name_key, person.names)
            times = [meeting.at for meeting in self._records.meetings.by_person.find(*keys)]
            is_gone = not (times and self._core.settings.notes.people) and _is_only_named(person)
            counted = person.updated(
                interaction_count=len(times),
                first_seen=min([*times, person.first_seen]),
                last_seen=max(times, default=person.last_seen),
                withdrawn=is_gone or None,
            )
            changes.append(Change(person, counted))
        store(self._people.folder, changes)

    def _adopting(self, change: Change[Person]) -> Change[Person]:
        """Give a new note of the user's to the person on record who has that name."""
        draft = change.after
        same = self._people.exactly_all(draft.names).values() if not change.before else ()
        known = next((p for p in same if not (p.from_note and p.has_own_note)), None)
        if known is None:
            return change
        self._drop_our_note(known, draft)
        aliases = dict.fromkeys(n for n in (*draft.aliases, *known.names) if n != draft.name)
        adopted = Change(known, merged(known, draft))
        return with_fields(adopted, has_own_note=True, aliases=tuple(aliases))

    def _drop_our_note(self, person: Person, draft: Person) -> None:
        """Delete our note on a person, or point it to the user's if they edited or moved it."""
        folder, path = self._people.folder, person.vault_path or ""
        if not (person.has_own_note and folder.owns_note(person)):
            return
        added = users_additions(self._records, person, self._core.vault.read_text(path))
        if added or not layout.is_under(path, layout.BRAIN):
            folder.save(person, {"merged_into": folder.link(draft, draft.name)})
            return
        with self._core.vault.transaction() as transaction:
            transaction.delete(path)

    def _outliving(self, change: Change[Person]) -> Change[Person]:
        """Keep a person of our own log whose note is gone, without what that note gave."""
        person, log = change.after, self._people.folder.log
        if not person.withdrawn or log.from_notes.get(person.id):
            return change
        written = {name: None for name in _PROPERTIES if name in (person.as_written or {})}
        ties = dict.fromkeys(("withdrawn", "from_note", "note_key", "as_written", "vault_path"))
        return with_fields(change, has_own_note=False, **written, **ties)


def _person(note: OwnNote) -> Person:
    file_name, remark = without_remark(note_name(note.path).partition(" - ")[0])
    if re.fullmatch(r"[a-z]+[-_][a-z]+", file_name):
        file_name = re.sub("[-_]", " ", file_name).title()
    name = bare_name(plain(note.parsed.first("name", "이름") or file_name))
    listed = (part for alias in note.parsed.aliases for part in alias.split(", "))
    aliases = dict.fromkeys(bare_name(plain(alias)) for alias in (*listed, file_name))
    facts = {key: plain(", ".join(note.values(*keys))) or None for key, keys in _PROPERTIES.items()}
    # On a person, `title` is their job unless it only repeats their name.
    if (title := note.parsed.first("title")) and name_key(name) not in name_key(title):
        facts["role"] = facts["role"] or plain(title)
    person = Person(
        id=content_id("per", name_key(name), remark),
        name=name,
        aliases=tuple(alias for alias in aliases if name_key(alias) != name_key(name)),
        relationship=_relationship([*note.values("relationship", "관계"), *note.parsed.tags]),
        first_seen=note.saved_at,
        last_seen=note.saved_at,
        vault_path=note.path,
        has_own_note=True,
    ).model_copy(update=facts)
    is_stated = person.relationship != "other"
    return drafted(person, _FOLLOWED, relationship=is_stated and person.relationship)


def _relationship(words: Iterable[str]) -> Relationship:
    for word in words:
        try:
            return choose(plain(word).rpartition("/")[2], Relationship, "relationship")
        except InvalidInputError:
            continue  # The user's own word, such as "friend".
    return "other"


def _names(person: Person) -> tuple[str, ...]:
    return () if person.withdrawn else person.names


def _is_only_named(person: Person) -> bool:
    return bool(person.from_note and not person.has_own_note)
