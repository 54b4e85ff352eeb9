"""Connects meetings, decisions, commitments, people and questions with each other and Home.md."""

from typing import Any

from brain_graph.core import Core, Feature
from brain_graph.kinds.commitments.commitments import Commitments
from brain_graph.kinds.decisions.decisions import Decisions
from brain_graph.kinds.facts.facts import FACTS_NOTE
from brain_graph.kinds.folder import RecordFolder
from brain_graph.kinds.linked.home import Home
from brain_graph.kinds.linked.models import Commitment, Meeting, Question
from brain_graph.kinds.linked.questions import OpenQuestions
from brain_graph.kinds.meetings import Meetings
from brain_graph.kinds.noted import NotedRecord
from brain_graph.kinds.people.about import Dossiers, Entry
from brain_graph.kinds.people.pages import PersonPages
from brain_graph.kinds.people.people import People
from brain_graph.kinds.people.relationships import Relationships
from brain_graph.language.ids import short_id
from brain_graph.vault import layout
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.notes import markdown
from brain_graph.vault.notes.parsing import wikilink
from brain_graph.vault.record_log import RecordLog


class LinkedRecords:
    """The linked kinds of one vault. A change to one refreshes the notes that list it."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.people = People(core, self._refresh_pages)
        self.decisions = Decisions(core, self.people, self._refresh)
        self.commitments = Commitments(core, self.people, self._refresh)
        self.meetings = Meetings(core, self.people, self.decisions, self.commitments, self._refresh)
        self.questions = RecordFolder(core, layout.QUESTIONS, Question)
        self.open_questions = OpenQuestions(
            core, self.questions, self.meetings.folder, self.decisions.folder
        )
        self.dossiers = Dossiers(core, self.people)
        self.pages = PersonPages(core, self.people, self.dossiers, self._link)
        self.relationships = Relationships(self.people, self.meetings, self.decisions)
        self.home = Home(core, self.commitments, self.decisions.folder, self.meetings.folder)
        self.folders: tuple[RecordFolder[Any], ...] = (
            self.meetings.folder,
            self.decisions.folder,
            self.people.folder,
            self.commitments.folder,
            self.questions,
        )
        self.dossiers.follow(*(s.log for s in self.folders if s is not self.questions))
        self._on_pages: list[RecordFolder[Any]] = list(self.folders)
        core.features.register(Feature(rebuild=self._after_forgetting))

    def show_on_pages(self, log: RecordLog[Any], folder: RecordFolder[Any] | None = None) -> None:
        """Have people's pages list the records of one more log, with links to their notes."""
        self._on_pages += [folder] if folder else []
        self.dossiers.follow(log)
        log.on_put = self._refresh_pages

    def find(self, record_id: str) -> NotedRecord | None:
        return next(filter(None, (folder.log.get(record_id) for folder in self.folders)), None)

    def shown_in(self, path: str) -> NotedRecord | None:
        """The record of our making whose note is at `path`."""
        shown = (
            record
            for folder in self.folders
            for record in folder.by_note.find(path)
            if not record.from_note
        )
        owners = (r for r in shown if not (isinstance(r, Commitment) and r.is_from_meeting))
        return next(owners, None)

    def commitments_of(self, meeting: Meeting) -> list[Commitment]:
        """The plugin's meetings list none; theirs are known by the note that they share."""
        folder = self.commitments.folder
        # A note of the user's may hold several meetings, and tasks that belong to none.
        beside = () if meeting.from_note else folder.by_note.ids(meeting.vault_path or "")
        return folder.log.many(dict.fromkeys([*meeting.commitment_ids, *beside]))

    def folder_of(self, record: NotedRecord) -> RecordFolder[Any]:
        return next(folder for folder in self.folders if folder.model is type(record))

    def refresh_home(self, *, pages: bool = True) -> None:
        """Write Home.md again, and with `pages` every person's page, as after forgetting."""
        with self._core.vault.transaction():
            self._refresh()
            self.pages.refresh(self.people.all() if pages else ())

    def refresh_if_changed(self) -> None:
        """Bring Home.md and the pages in step with what the open transaction has put."""
        if any(folder.log.staged() for folder in self.folders if folder is not self.questions):
            self._refresh()

    def _link(self, entry: Entry) -> str:
        """An entry's words, as a link to the note that shows its record."""
        if entry.kind == "fact":
            return f"{markdown.inline(entry.text)} ({wikilink(FACTS_NOTE, short_id(entry.id))})"
        folder, record = next((s, r) for s in self._on_pages if (r := s.log.get(entry.id)))
        return folder.link(record, entry.text)

    def _after_forgetting(self, erasure: Erasure) -> None:
        if self.dossiers.is_touched_by(erasure):
            self.pages.refresh(self.people.all())
            self.pages.refresh_subjects()

    def _refresh(self) -> None:
        """Once at the end of the open transaction, however many records change in it."""
        self._refresh_pages()
        with self._core.vault.transaction() as transaction:
            transaction.before_commit["home"] = self.home.refresh

    def _refresh_pages(self) -> None:
        with self._core.vault.transaction() as transaction:
            transaction.before_commit["people"] = self.pages.refresh_changed
