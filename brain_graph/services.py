"""Opens a vault and wires its parts together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from brain_graph.context import forgetting as shown_forgetting
from brain_graph.context.alerts import UnaskedAlerts
from brain_graph.context.answers.about import Abouts
from brain_graph.context.answers.agenda import Agenda
from brain_graph.context.answers.provider import Answers
from brain_graph.context.answers.tally import Tallies
from brain_graph.context.forgetting import unexpired, without_expired
from brain_graph.context.heartbeat import Heartbeat, Providers
from brain_graph.context.lessons import FollowUps, LessonLines
from brain_graph.context.memories import Memories
from brain_graph.context.opening import where_things_were_left
from brain_graph.context.profile import latest_facts, whole_profile
from brain_graph.context.reading import Content, Reader
from brain_graph.context.records import always_shown, with_changes
from brain_graph.context.shown import ShownLogs
from brain_graph.context.standing import due_and_decided, soul, working_context
from brain_graph.context.tasks import Briefings
from brain_graph.core import Core, Feature, Features, Log
from brain_graph.kinds.commitments.quoted import QuotedPromises
from brain_graph.kinds.facts.keeping import FactRecords, Facts
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.happening import Happenings
from brain_graph.kinds.ids import Ids
from brain_graph.kinds.kind import Kind
from brain_graph.kinds.lessons.learning import Learner
from brain_graph.kinds.lessons.lesson import Lessons
from brain_graph.kinds.linked import forgetting as linked_forgetting
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.kinds.linked.records import records_of
from brain_graph.kinds.noticed import Noticed
from brain_graph.kinds.problems import Problems
from brain_graph.kinds.registry import Kinds
from brain_graph.kinds.searching import note_source
from brain_graph.kinds.store import items as store_feature
from brain_graph.kinds.store.items import Items
from brain_graph.kinds.tasks.records import TaskRecords
from brain_graph.kinds.tasks.tasks import Tasks
from brain_graph.kinds.timeline import Timeline
from brain_graph.kinds.working import WorkingMemory
from brain_graph.kinds.writing import Writer
from brain_graph.language.dates.clock import Clock
from brain_graph.limits import require_text
from brain_graph.llm.runs import Tracing
from brain_graph.search.embedding.embedder import choose_embedder
from brain_graph.search.embedding.providers import Provider
from brain_graph.search.engine import SearchEngine
from brain_graph.search.indexing.index import Progress, no_progress
from brain_graph.search.note_source import NoteReader
from brain_graph.search.ranking.hits import Reranker
from brain_graph.sources.akashic import feature
from brain_graph.sources.akashic.recall import Recall
from brain_graph.sources.imports.backup import Backup
from brain_graph.sources.notes.task_marks import TaskMarks
from brain_graph.sources.notes.user_edits import UserEdits
from brain_graph.sources.thalamus.thalamus import SyncReport, Thalamus
from brain_graph.vault import layout
from brain_graph.vault.akashic.conversations import Conversations
from brain_graph.vault.akashic.events import EventLog
from brain_graph.vault.opening import Location, open_vault
from brain_graph.vault.paths import watched_files
from brain_graph.vault.speakers import USER_KEY, Speakers
from brain_graph.vault.usage import UsageLog, Use
from brain_graph.workflows.alerts.engine import Proactive
from brain_graph.workflows.consolidation.consolidator import Consolidator
from brain_graph.workflows.debate.debates import Debates
from brain_graph.workflows.extraction.extractor import Extractor
from brain_graph.workflows.extraction.related import Related
from brain_graph.workflows.forgetting.forgetter import Forgetter
from brain_graph.workflows.forgetting.requests import Asking
from brain_graph.workflows.forgetting.result import Forgotten
from brain_graph.workflows.forgetting.retention import Retention
from brain_graph.workflows.review.reviewer import Reviewer
from brain_graph.workflows.upkeep.doctor import Doctor

if TYPE_CHECKING:
    from langchain_core.callbacks import BaseCallbackHandler
    from langchain_core.language_models import BaseChatModel


@dataclass(frozen=True)
class Options:
    """How to open a vault: the objects and the settings that a caller gave."""

    chat: "BaseChatModel | None" = None
    embeddings: Provider | None = None
    clock: Callable[[], datetime] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    reranker: Reranker | None = None
    kinds: Sequence[Kind[Any]] = ()
    callbacks: "Sequence[BaseCallbackHandler]" = ()
    # What traces call the vault's user.
    user_key: str = USER_KEY
    # Whether the root of a `Brains` opens too, to clear what an earlier version left in it.
    may_be_root: bool = False


class Services:
    """Everything that one open vault offers. Tools, graphs and commands all go through it."""

    def __init__(self, vault: Location | None, options: Options, *, create: bool = True) -> None:
        core = self.core = _open_core(vault, options, create)
        self.model = core.model(options.chat)
        self.recall = Recall(core.vault, core.clock, core.events, core.conversations)
        feature.register(core, self.recall)
        self.records = LinkedRecords(core)
        linked_forgetting.register(core, self.records)
        core.search.mark_note = TaskMarks(core, self.records.commitments)
        self.working = WorkingMemory(core, self.records.decisions)
        self.tasks = Tasks(core, self.model, self.records.decisions)
        self.profile = Profile(core)
        core.search.quotes_in = self.profile.quotes_in
        self.records.show_on_pages(self.profile.log)
        timeline = Timeline(core, self.records, self.working)
        self.kinds = Kinds(core, options.kinds)
        self.problems = Problems(core)
        happenings, lessons = self.kinds.of(Happenings), self.kinds.of(Lessons)
        self.records.show_on_pages(happenings.folder.log, happenings.folder)
        self.learner = Learner(core, lessons, self.profile, quotes=not self.model.is_set)
        self.promises = QuotedPromises(core, self.kinds, self.records, self.profile)
        self.extractor = Extractor(
            self.model,
            Related(core, self.kinds, self.records, self.profile, self.problems),
            lambda: self._forgetter.forgetting(),
            self.promises,
            self.learner,
        )
        self.consolidator = Consolidator(core, self.model, timeline, self.profile, self.extractor)
        self.facts = Facts(core, self.profile, self.extractor.listen)
        self.proactive = Proactive(
            core,
            self.model,
            timeline,
            self.consolidator.recap_of,
            self.tasks,
            self.extractor.catch_up,
            self.problems,
        )
        self.debates = Debates(core, self.model, self.records, lessons)
        lessons.register()
        self.reviewer = Reviewer(self.debates)
        linked = records_of(core, self.records)
        self.kinds.add(FactRecords(core, self.facts), *linked, TaskRecords(core, self.tasks))
        self.write = Writer(core, self.kinds, self.facts, self.working, self.promises)
        self.noticed = Noticed(core, self.kinds, self.profile)
        self.items = Items(core)
        store_feature.register(core, self.items)
        self.thalamus = Thalamus(core, UserEdits(core, self.records, self.kinds).take_in)
        self.agenda = agenda = Agenda(core, self.records, happenings, self.profile)
        self.about = Abouts(core, self.records, self.profile, agenda)
        self.tally = Tallies(core, happenings, self.profile)
        self.ids = Ids(core, self.profile)
        self.read = Reader(
            core, self.working, self.consolidator, self.profile, self.about, self.ids
        )
        self.memories = Memories(core, self.profile)
        is_guessed = self.learner.quotes and not core.settings.shared
        follow_ups = FollowUps(core, self.profile) if is_guessed else None
        self.lessons = LessonLines(core, lessons, self.memories, follow_ups)
        self.briefings = Briefings(core, self.tasks, self.lessons)
        left_off = partial(where_things_were_left, core, self.consolidator, self.profile)
        self.shown = ShownLogs(core.vault)
        standing_records = (
            partial(always_shown, core, self.kinds),
            partial(due_and_decided, core, self.records),
        )
        self.heartbeat = Heartbeat(
            core,
            Providers(
                standing=[
                    partial(soul, core),
                    partial(working_context, core, self.working),
                    self.briefings.current,
                    partial(with_changes, core, self.kinds, self.shown, standing_records),
                ],
                opening=[partial(self.lessons.without_mended, left_off)],
                per_turn=[
                    UnaskedAlerts(self.proactive),
                    Answers(
                        core, self.kinds, self.profile, agenda, self.tally, self.about, self.lessons
                    ),
                ],
                profile=partial(whole_profile, core, self.profile),
                latest_facts=partial(latest_facts, core, self.profile),
            ).each(partial(without_expired, lambda: self.retention.expired())),
            on_beat=self._on_beat,
        )
        shown_forgetting.register(core.features, core.vault, self.shown)
        self.doctor = Doctor(core, self.records, self.consolidator, self.thalamus)
        self._forgetter: Forgetter = Forgetter(core, self.thalamus.scanner.look)
        self.retention: Retention = Retention(
            core, self._forgetter, self.kinds, self.working, self.profile, self.extractor.waiting
        )
        core.search.hiding = self.retention.hiding
        self.backup = Backup(
            core, self.thalamus, self._forgetter.forgetting, self.kinds.keep_newest
        )
        # Last, since the user's notes are whatever no other feature reads.
        notes = note_source(self.records, NoteReader(core.vault, core.clock), _is_note(core))
        core.features.register(Feature(sources=[notes]))
        if cache := core.vault.open_cache:
            follow = partial(core.vault.jobs.submit, "follow forgets", self.refresh, lane="caches")
            cache.on_forget, cache.on_delete = follow, self.rest
        self._forgetter.catch_up()

    def _on_beat(self) -> None:
        self.consolidator.catch_up()
        self.learner.catch_up()

    def refresh(self) -> bool:
        """See what other machines have written or forgotten. False if the vault was deleted."""
        if is_there := self.core.vault.storage.refresh():
            self._forgetter.catch_up()
            self.retention.start_if_due()
        return is_there

    def fresh(self, *, in_a_turn: bool = False, to_search: bool = False) -> "Services":
        """These services, once edits and forgets made elsewhere have been noticed.

        A turn and a search leave out what has expired. Any other call waits until it is erased.
        """
        self.refresh()
        self.notice_edits(in_a_turn=in_a_turn)
        if not (in_a_turn or to_search):
            self.retention.finish()
        return self

    def notice_edits(self, *, in_a_turn: bool = True) -> None:
        """The rest of `fresh`, for services that were refreshed a moment ago.

        A turn does not wait for the first look at a large vault. Any other call does.
        """
        self.thalamus.keep_fresh(in_a_turn=in_a_turn)
        self._forgetter.catch_up()

    def get(self, content_type: str, key: str | None, thread_id: str | None) -> Content:
        """Open one thing. Where what has expired cannot be erased, only what holds none of it."""
        self.retention.finish(unless_read_only=True)
        content = self.read(content_type, key, thread_id=thread_id)
        if not self.core.vault.is_writable and (gone := self.retention.expired()):
            if shown := unexpired(content, gone):
                return shown
            self.retention.finish()
        return content

    def forget(
        self,
        key: str,
        *,
        thread_id: str | None = None,
        dry_run: bool = False,
        asking: Asking | None = None,
    ) -> Forgotten:
        named = self.ids.resolve(require_text(key, "id"), thread_id).alone()
        return self._forgetter.forget(named, thread_id, dry_run=dry_run, asking=asking)

    def forget_thread(self, thread_id: str, *, dry_run: bool = False) -> Forgotten:
        return self._forgetter.forget_thread(thread_id, dry_run=dry_run)

    def sync(self, progress: Progress = no_progress) -> SyncReport:
        self._forgetter.catch_up(thorough=True)
        self.retention.finish()
        report = self.thalamus.sync(progress)
        self.profile.sync()
        return replace(report, warnings=[*report.warnings, *self.kinds.misfits()])

    def rest(self) -> None:
        """Stop watching and indexing, and close the caches' files. Any use opens them again."""
        self.core.features.close()
        self.core.search.close()

    def close(self) -> None:
        self.core.vault.jobs.close()
        self.rest()
        if cache := self.core.vault.open_cache:
            cache.close()
        self.core.vault.storage.close()


def _open_core(location: Location | None, options: Options, create: bool) -> Core:
    vault, settings = open_vault(
        location, options.settings, create=create, may_be_root=options.may_be_root
    )
    speakers = Speakers(vault, settings.shared)
    clock = Clock(options.clock, settings.timezone)
    events = EventLog(vault, clock)
    embedder = choose_embedder(settings, options.embeddings)
    search = SearchEngine(vault, settings, clock, embedder, options.reranker)
    conversations = Conversations(vault, clock, events, speakers)
    features, usage = Features(search), UsageLog(vault, clock, settings.daily_tokens)
    features.register(Feature(logs=[Log(f"{layout.USAGE}/*.jsonl", Use, holds_text=False)]))
    tracing = Tracing(options.callbacks, partial(speakers.as_metadata, options.user_key))
    return Core(
        settings, clock, vault, events, conversations, search, features, speakers, usage, tracing
    )


def _is_note(core: Core) -> Callable[[str], bool]:
    is_watched = watched_files(core.settings.watch.patterns)
    return lambda path: (
        is_watched(path) or (layout.is_under(path, layout.CEO) and path.endswith(".md"))
    )
