"""Keeps what is on record about a person, a company or a project in their note."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from brain_graph.core import Core
from brain_graph.kinds.linked.models import Person
from brain_graph.kinds.people.about import HEADINGS, Dossiers, Entry
from brain_graph.kinds.people.people import People
from brain_graph.vault import layout
from brain_graph.vault.names import slug
from brain_graph.vault.notes import generated, markdown
from brain_graph.vault.notes.parsing import parse_note, render_properties
from brain_graph.vault.notes.regions import Region, headings

# Pages that the first release wrote also list meetings, and open items with no date in front.
PAGE = Region(
    "person",
    headings([*HEADINGS.values(), ("Meetings", "회의")]) + r" \(\d+\)",
    r"[-*+] (?:\d{4}-\d\d-\d\d |\[\[).*",
)
_SHOWN = 10
# A company at which someone works gets a note unasked once so many records name it.
_WORTH_A_NOTE = 3


@dataclass(frozen=True)
class PersonPages:
    core: Core
    people: People
    dossiers: Dossiers
    link: Callable[[Entry], str]

    def refresh_changed(self) -> None:
        """Rewrite the pages of those whom the open transaction's records name, or named before."""
        people, companies, words = self.dossiers.named_in_changes()
        self.refresh(people)
        self.refresh_subjects(words)
        for company in companies:
            self.start(company, least=_WORTH_A_NOTE)

    def refresh(self, people: Iterable[Person]) -> None:
        """Rewrite these people's pages. A note that the user made is never changed."""
        folder = self.people.folder
        with self.core.vault.transaction():
            for person in people:
                if person.has_own_note and not person.from_note and folder.has_note(person):
                    page = self._page(person.name, person)
                    folder.patch_note(person, {}, partial(_with_page, page))

    def start(self, name: str, least: int = 1) -> None:
        """Give a company or project a note, if it has none and `least` records name it."""
        vault, path = self.core.vault, f"{layout.ABOUT}/{slug(name)}.md"
        if not vault.is_writable or vault.is_hidden(path) or vault.exists(path):
            return
        with vault.transaction() as transaction:
            lists = self.dossiers.of(name, None).parts("en").values()
            if sum(map(len, lists)) >= least and not transaction.exists(path):
                head = f"---\n{render_properties({'name': name})}---\n"
                transaction.write(path, _with_page(self._page(name, None), head))

    def refresh_subjects(self, words: str | None = None) -> None:
        """Rewrite the notes of the companies and projects that `words` name, or all of them.

        One that is left with nothing is deleted, so that a forgotten name does not stay.
        """
        with self.core.vault.transaction() as transaction:
            for path in self.core.vault.files(layout.ABOUT, ".md"):
                generated.rewrite(self.core.vault, path, partial(self._with_subject, words))
                if transaction.read(path) == b"":
                    transaction.delete(path)

    def _with_subject(self, words: str | None, text: str) -> str:
        name = " ".join(parse_note(text).properties.get("name", ()))
        if not name or not (words is None or self.dossiers.names_of(name, None).are_in(words)):
            return text
        page = self._page(name, None)
        is_bare = not page and not generated.users_part(text, ("name",), our_region=PAGE)
        return "" if is_bare else _with_page(page, text)

    def _page(self, name: str, person: Person | None) -> str:
        """Write the most urgent open items, and the latest of the rest, as Markdown."""
        about, parts = self.dossiers.of(name, person), []
        for heading, every in about.parts(self.core.language_for(name)).items():
            # Their own record is the note's properties.
            entries = [entry for entry in every if not person or entry.id != person.id]
            first = (entries if every is about.open_items else entries[::-1])[:_SHOWN]
            listed = markdown.bullets([f"{entry.date} {self.link(entry)}" for entry in first])
            parts += [f"## {heading} ({len(entries)})\n\n{listed}"] * bool(entries)
        return "\n\n".join(parts)


def _with_page(page: str, text: str) -> str:
    return PAGE.filled(text, page) if page or PAGE.content(text) else text
