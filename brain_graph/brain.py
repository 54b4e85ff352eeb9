"""The facade: `Brain`, which opens a vault on first use and hands out its parts."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from pydantic import BaseModel

from brain_graph.adapters.access import LOCAL, VaultAccess, checked_options
from brain_graph.context.answers.tally import Tally
from brain_graph.context.sections import Turn
from brain_graph.context.shown import History
from brain_graph.context.turns import Block, ThreadTurn, blocks_of, turns_of
from brain_graph.kinds.commitments.commitments import Commitments
from brain_graph.kinds.decisions.decisions import Decisions
from brain_graph.kinds.facts.keeping import Facts
from brain_graph.kinds.kind import Kind, Records
from brain_graph.kinds.meetings import Meetings
from brain_graph.kinds.people.about import About
from brain_graph.kinds.people.people import People
from brain_graph.kinds.people.relationships import RelationshipMap
from brain_graph.kinds.tasks.tasks import Tasks
from brain_graph.language.dates.parse import parse_moment
from brain_graph.llm.runs import recalling
from brain_graph.search.documents import Hit
from brain_graph.search.ranking.hits import Reranker
from brain_graph.search.scope import Scope
from brain_graph.settings import SettingsArguments
from brain_graph.sources.akashic.recall import Recollection
from brain_graph.sources.imports.backup import Transfer
from brain_graph.sources.thalamus.thalamus import SyncReport
from brain_graph.vault.akashic.messages import HEARTBEAT_TAG, MessageLike
from brain_graph.vault.akashic.threads import Thread
from brain_graph.vault.usage import Costs, costs_of
from brain_graph.workflows.alerts.alert import Alert
from brain_graph.workflows.consolidation.audit import Audit
from brain_graph.workflows.consolidation.report import Report
from brain_graph.workflows.debate.debates import RoleModels
from brain_graph.workflows.debate.memos import Memo
from brain_graph.workflows.debate.shapes import Debate, Review
from brain_graph.workflows.extraction.report import Extracted
from brain_graph.workflows.forgetting.requests import without_requests
from brain_graph.workflows.forgetting.result import Forgotten

if TYPE_CHECKING:
    from langchain.agents.middleware import AgentMiddleware
    from langchain_core.callbacks import BaseCallbackHandler
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables import Runnable
    from langchain_core.tools import BaseTool
    from langgraph.graph.state import CompiledStateGraph
    from langgraph.store.base import TTLConfig
    from langgraph.types import Checkpointer

    from brain_graph.adapters.agent_loop.capture import MessageFilter
    from brain_graph.adapters.store import BrainStore
    from brain_graph.adapters.task_nodes import Resume, TaskNodes
    from brain_graph.adapters.tools.groups import ToolGroup
    from brain_graph.sources.imports.importer import Imported


P = ParamSpec("P")
R = TypeVar("R")


def _in_thread(
    method: Callable[Concatenate["Brain", P], R],
) -> Callable[Concatenate["Brain", P], Coroutine[Any, Any, R]]:
    """Make a method async. The run's context, and so its user, goes with it."""

    @wraps(method, assigned=("__doc__", "__annotations__"))
    async def awaited(self: "Brain", /, *arguments: P.args, **keywords: P.kwargs) -> R:
        return await asyncio.to_thread(method, self, *arguments, **keywords)

    return awaited


class Brain(VaultAccess):
    """An agent's long-term memory in a vault. Nothing is read or written until first use.

    Example:
        >>> with Brain("memory", embeddings=None) as brain:
        ...     fact_id = brain.write("fact", "Allergic to peanuts")
        ...     brain.search("peanuts")[0].id == fact_id
        True
    """

    def __init__(
        self,
        vault: str | os.PathLike[str] | None = None,
        *,
        model: "BaseChatModel | str | None" = None,
        embeddings: "Embeddings | str | None" = LOCAL,
        clock: Callable[[], datetime] | None = None,
        reranker: Reranker | None = None,
        kinds: Sequence[Kind[Any] | type[BaseModel]] = (),
        callbacks: "Sequence[BaseCallbackHandler]" = (),
        **settings: Unpack[SettingsArguments],
    ) -> None:
        """Set up a memory.

        Args:
            vault: Its folder; else BRAIN_VAULT, else the nearest one above. With the setting
                `database_url`, its name.
            model: The chat model for summaries, facts and debates, or a name such as
                "openai:gpt-4.1-mini". Without one, each has a fallback that only quotes.
            embeddings: A LangChain `Embeddings`, a name as in the setting, or None for keywords.
            clock: Returns the time now.
            reranker: Given a query and the best texts, returns a score for each.
            kinds: Your own kinds of record: pydantic classes, or `Kind`s.
            callbacks: LangChain handlers for the memory model's calls, in the background too.
            settings: Any of docs/settings.md. A section is a dict: `search={"mmr_lambda": 1}`.
        """
        options = checked_options(model, embeddings, clock, reranker, kinds, callbacks, settings)
        super().__init__(vault, options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the watcher and background work, and let go of the index. Later use reopens."""
        self._close()

    def sync(self) -> SyncReport:
        """Bring the index fully up to date with the files, and report what changed."""
        return self._open().sync()

    def watch(self) -> None:
        """Follow changes to the files in the background, until `close()`."""
        self._open().thalamus.watch()

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        path: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        kind: str | Sequence[str] | None = None,
        explain: bool = False,
    ) -> list[Hit]:
        """Find the notes, messages and records that match `query`, best first.

        Args:
            limit: The most hits to return.
            path: Look only in this file or folder.
            since: The first day to look in, as a date or in words such as "last week".
            until: The last day, which is included.
            kind: One or several values of `Hit.kind`, such as "note", "message" or "decision".
            explain: Fill each hit's `signals` with what made its score.

        Example:
            >>> _ = brain.decisions.log("Database", "Use PostgreSQL")
            >>> [hit.kind for hit in brain.search("PostgreSQL", since="yesterday")]
            ['decision']
        """
        core = self._searchable().core
        return core.search.search(
            query,
            limit=limit,
            scope=Scope.as_asked(core.clock, path, since, until, kind, core.features.search_kinds),
            explain=explain,
        )

    def add_messages(
        self, messages: Iterable[MessageLike], *, thread_id: str, at: str | date | None = None
    ) -> list[str]:
        """Store a conversation's messages, and return the ids of those that were new.

        Args:
            messages: LangChain messages, or dicts with a `role` and a `content`.
            thread_id: The conversation to which they belong.
            at: When they were said; by default now.

        Example:
            >>> said = [{"role": "user", "content": "I moved to Oban", "id": "m1"}]
            >>> brain.add_messages(said, thread_id="chat")
            ['m1']
        """
        core = self._admitted(claims=True).core
        moment = parse_moment(at, core.clock) if at else None
        if isinstance(messages, list | tuple | Iterator):
            messages = without_requests(list(messages))
        return [m.id for m in core.conversations.add(messages, thread_id=str(thread_id), at=moment)]

    def write(
        self,
        type: str,
        content: str,
        *,
        reasoning: str | None = None,
        confidence: str = "medium",
        thread_id: str | None = None,
        replaces: str | Sequence[str] | None = None,
        until: str | date | None = None,
        due_date: str | date | None = None,
        assigned_to: str | None = None,
        date: str | date | None = None,
        amount: float | None = None,
        unit: str | None = None,
        when: str | None = None,
        agent: str | None = None,
    ) -> str:
        """Store `content` as a record or a note, and return its id.

        Args:
            type: "fact" for something lasting about the user or an instruction of theirs,
                "commitment", "happening", "lesson", "decision", or "working" or "scratch" for
                a note.
            reasoning: Why a decision was made.
            confidence: A decision's: "low", "medium" or "high".
            thread_id: The conversation to which it belongs.
            replaces: The facts, or the lesson, that this one makes untrue. They stay as history.
            until: The last day on which a fact holds, if it holds only for a while.
            due_date: A commitment's.
            assigned_to: Who keeps a commitment; by default the user.
            date: A happening's day; by default today.
            amount: A happening's price, distance or count, in `unit`.
            when: The kind of job to which a lesson applies.
            agent: The name of the one agent that a lesson is for; by default it is for all.

        Example:
            >>> old = brain.write("fact", "Lives in Leeds")
            >>> _ = brain.write("fact", "Lives in Oban", replaces=old)
            >>> [fact.text for fact in brain.facts.all()]
            ['Lives in Oban']
        """
        written = self._claimed().write(
            type,
            content,
            thread_id=thread_id,
            reasoning=reasoning,
            confidence=confidence,
            replaces=replaces,
            until=until,
            date=due_date or date,
            assigned_to=assigned_to,
            amount=amount,
            unit=unit,
            when=when,
            agent=agent,
        )
        return written.id

    def get(self, type: str, key: str | None = None, *, thread_id: str | None = None) -> str:
        """Read one thing in full, as text.

        Args:
            type: "soul", "profile", "working", "daily", "weekly", "monthly", "file", "id" or
                "about".
            key: The path, id or name, or a summary's period: "2026-03-02", "2026-W10", "2026-03".
            thread_id: The thread whose working memory or message is meant.
        """
        return self._searchable().get(type, key, thread_id).text

    def tally(
        self, query: str, *, since: str | date | None = None, until: str | date | None = None
    ) -> Tally:
        """Count the happenings that match `query`, and add up their amounts for each unit.

        Args:
            query: A thing, a category or a unit, such as "coffee", "food" or "km run".
            since: The first day, as a date or in words. By default, days that `query` names.
            until: The last day, which is included.

        Example:
            >>> _ = brain.write("happening", "Lunch", amount=12.1, unit="$")
            >>> _ = brain.write("happening", "Coffee", amount=3.25, unit="USD")
            >>> brain.tally("food").totals
            {'USD': Decimal('15.35')}
        """
        return self._fresh().tally(query, since, until)

    def about(self, name: str) -> About:
        """Gather the facts, decisions, open items and timeline of a person, company or project.

        A company or project that has records gets a note in `_brain/about/`, which stays current.

        Raises:
            AmbiguousError: Several people on record go by `name`.

        Example:
            >>> _ = brain.write("commitment", "Send Dana the deck")
            >>> [item.kind for item in brain.about("Dana").open_items]
            ['commitment']
        """
        return self._fresh().about.with_note(name)

    def profile(self) -> str:
        """Return what holds for the user now, as Markdown with a date and ids on each line."""
        services = self._fresh()
        services.extractor.listen()
        return services.profile.text()

    def threads(self) -> list[Thread]:
        """List the conversations, the latest first."""
        return self._fresh().core.conversations.threads()

    def turns(self, thread_id: str) -> list[ThreadTurn]:
        """List a conversation's turns in order, each with what memory added to its prompt."""
        services, key = self._fresh(), str(thread_id)
        said = services.core.conversations.with_branches(key)
        return turns_of(said, services.shown.of(key).all())

    def import_file(self, path: str | os.PathLike[str]) -> "Imported":
        """Add history from elsewhere, under its own dates. A second import adds only what is new.

        Args:
            path: A ChatGPT, Claude.ai or Gemini export (zip, folder or file); a `.vtt` or `.srt`
                transcript, or a folder of them; a file that `brain export` wrote; or a
                `.raven/state` folder of tasks.
        """
        from brain_graph.sources.imports.importer import import_file

        services = self._fresh()
        return import_file(
            services.core, services.records, services.backup, Path(path).expanduser()
        )

    def export(self, path: str | os.PathLike[str]) -> Transfer:
        """Write the whole memory as one JSONL file, which `import_file` reads.

        Args:
            path: A new file. If it exists, `FileExistsError` is raised.
        """
        return self._fresh().backup.export_to(Path(path).expanduser())

    def recall(
        self,
        query: str | None = None,
        *,
        since: str | date | None = None,
        until: str | date | None = None,
        limit: int = 20,
    ) -> Recollection:
        """List what happened, in time order.

        Args:
            query: Only events that match these words.
            since: The first day, as a date or in words. By default the last seven days are read.
            until: The last day, which is included.
            limit: The most events to return.
        """
        return self._fresh().recall(query, since=since, until=until, limit=limit)

    def forget(self, id: str, *, thread_id: str | None = None, dry_run: bool = False) -> Forgotten:
        """Remove a memory, message or record for good, with all that was derived from it.

        Args:
            id: As a search or a prompt shows it, or the path of a note that was deleted. A
                user's message takes the replies of its exchange with it.
            thread_id: The message's thread, if several have a message with this id.
            dry_run: Change nothing, and return what would go and what would stay.

        Example:
            >>> _ = brain.forget(brain.write("fact", "Allergic to peanuts"))
            >>> brain.search("peanuts")
            []
        """
        return self._fresh().forget(id, thread_id=thread_id, dry_run=dry_run)

    def forget_thread(self, thread_id: str, *, dry_run: bool = False) -> Forgotten:
        """Remove a conversation for good, with its working notes, facts and summaries.

        Args:
            thread_id: As `threads` lists it. Records that were logged in it stay, and are named.
            dry_run: Change nothing, and return what would go and what would stay.
        """
        return self._fresh().forget_thread(str(thread_id), dry_run=dry_run)

    def heartbeat(
        self, query: str | None = None, *, thread_id: str | None = None, agent: str | None = None
    ) -> str:
        """Return the text that the middleware would put into the prompt, for a hand-built graph.

        Args:
            query: The user's latest message, for which memories are recalled.
            thread_id: The conversation, whose working memory is included.
            agent: The agent's name, for the tasks that were handed to it.

        Example:
            >>> _ = brain.write("fact", "Allergic to peanuts")
            >>> "peanuts" in brain.heartbeat("What shall I cook?")
            True
        """
        with recalling(query, None) as shown:
            text = self._admitted().fresh(in_a_turn=True).heartbeat(Turn(query, thread_id, agent))
            shown += ((line, ()) for line in text.splitlines()[:-1])
        return text

    def preview(self, query: str) -> list[Block]:
        """Return what a new thread that began with `query` would be shown. No alert is used up."""
        first = self._fresh().heartbeat.add(Turn(query, is_preview=True), History())
        return blocks_of(HEARTBEAT_TAG, first.opening, first.lines)

    def consolidate(self, scope: str = "working", *, thread_id: str | None = None) -> Report:
        """Write the summaries that are missing or out of date, and report which.

        Args:
            scope: "working" for working memory, "daily" for days, "full" for weeks and months too.
            thread_id: The conversation whose working memory is meant.
        """
        return self._fresh().consolidator.run(scope, thread_id)

    def extract(self) -> Extracted:
        """Have the memory model read all that is unread, now, however much it is.

        It notices facts, commitments, decisions, people, happenings and your own kinds. Without
        this call, that happens in the background when a conversation pauses.

        Example:
            >>> _ = brain.add_messages([("user", "I need to call Dana by Friday")], thread_id="1")
            >>> [record["kind"] for record in brain.extract()["records"]]
            ['commitment']
        """
        return self._fresh().extractor.run()

    def usage(self, since: str | date | None = None) -> Costs:
        """Add up the memory model's calls and tokens: in all, by `purposes` and by `days`.

        Args:
            since: The first day, as a date or in words such as "last week".

        Example:
            >>> brain.usage("yesterday")["tokens"]
            {'input': 0, 'output': 0}
        """
        return costs_of(self._admitted().core.usage.since(since))

    def audit(self, period: str) -> Audit:
        """Check a summary against its events. `period` is "2026-03-02", "2026-W10" or "2026-03"."""
        return self._fresh().consolidator.audit(period)

    def now(self) -> datetime:
        """Return the time by this memory's clock, in its time zone."""
        return self._open().core.clock.now()

    def brief(self) -> dict[str, Any]:
        """Return where things were left and what is due, as `brain_morning_brief` gives it."""
        services = self._fresh()
        services.extractor.read_if_due()
        return services.proactive.brief(save=False)

    def alerts(self, *, include_dismissed: bool = True) -> list[Alert]:
        """List every alert that holds now, the highest score first, before delivery rules.

        Args:
            include_dismissed: False leaves out those that are dismissed or snoozed.
        """
        proactive = self._fresh().proactive
        found = proactive.alerts()
        return found if include_dismissed else proactive.gate(found, asked=True).alerts

    def dismiss(self, alert_id: str, *, until: str | date | None = None) -> None:
        """Put away the alert with this `Alert.id`: for good, or only `until` a day."""
        kind = alert_id.partition(":")[0]
        self._fresh().proactive.feedback(kind, "dismissed", alert_id=alert_id, snooze_until=until)

    def debate(
        self,
        question: str,
        *,
        options: Sequence[str] = (),
        context: str = "",
        participants: Sequence[str] = (),
        time_range_days: int | None = None,
        max_evidence: int = 10,
        models: "RoleModels | None" = None,
    ) -> Debate:
        """Argue for and against `question` from the vault's history, and give a recommendation.

        Args:
            options: The courses to choose from, if the question does not name them.
            context: Anything else that the debaters should know.
            participants: The people involved, whose history counts as evidence.
            time_range_days: Use only evidence from this many days back.
            max_evidence: The most pieces of evidence to gather.
            models: A chat model for each role that should not use the memory's own.
        """
        return self._fresh().debates.debate(
            question,
            options=options,
            context=context,
            participants=participants,
            time_range_days=time_range_days,
            max_evidence=max_evidence,
            models=models,
        )

    def review(self, decision_id: str, *, include_outcomes: bool = True) -> Review:
        """Judge a past decision by what has happened since.

        Args:
            include_outcomes: False leaves out the outcomes that were recorded for it.
        """
        return self._fresh().reviewer.review(decision_id, include_outcomes=include_outcomes)

    def memos(self) -> list[Memo]:
        """List the debates and reviews that were held, oldest first."""
        return self._fresh().debates.memos.log.all()

    def records(self, name: str) -> Records[Any]:
        """Read and write the records of one kind.

        Args:
            name: One of your own `kinds`, or "fact", "commitment", "decision", "person",
                "meeting", "happening", "lesson" or "task".

        Example:
            >>> brain.records("commitment").add({"description": "Send the deck"}).value.status
            'pending'
        """
        self._fresh().kinds[name]
        return self._live(lambda services: services.kinds[name])

    def kinds(self) -> list[Kind[Any]]:
        """List every kind of record in this memory, the built-in ones first."""
        return [records.kind for records in self._fresh().kinds]

    @property
    def facts(self) -> Facts:
        """List and restore the facts about the user."""
        return self._live(lambda services: services.facts)

    @property
    def meetings(self) -> Meetings:
        """Log and find meetings."""
        return self._live(lambda services: services.records.meetings)

    @property
    def decisions(self) -> Decisions:
        """Log, change and find decisions."""
        return self._live(lambda services: services.records.decisions)

    @property
    def people(self) -> People:
        """Add, change and find people."""
        return self._live(lambda services: services.records.people)

    @property
    def commitments(self) -> Commitments:
        """Track who owes what by when."""
        return self._live(lambda services: services.records.commitments)

    @property
    def tasks(self) -> Tasks:
        """Begin, resume and hand over agents' tasks."""
        return self._live(lambda services: services.tasks)

    def relationship_map(self, person_name: str, depth: int = 1) -> RelationshipMap:
        """Map who shares meetings and records with a person, up to `depth` steps away."""
        return self._fresh().records.relationships.map(person_name, depth)

    def tools(self, *groups: "ToolGroup", prefix: str = "brain") -> "list[BaseTool]":
        """Return the memory as LangChain tools.

        Args:
            groups: By default "memory", "ceo", "proactive" and "debate". "core" is those that
                a chat agent needs, and "task" is task memory.
            prefix: The start of their names. "team" gives `team_search`, for a second memory.

        Example:
            >>> brain.tools("core", prefix="team")[0].name
            'team_search'
        """
        from brain_graph.adapters.tools.langchain import langchain_tools

        # A second memory, such as a team's, does not become the first writer's own.
        to_write = self._claimed if prefix == "brain" else None
        return langchain_tools(self._searchable, groups, prefix, self._options.kinds, to_write)

    def middleware(
        self,
        *,
        capture: "bool | MessageFilter" = True,
        inject: bool = True,
        name: str | None = None,
        capture_tools: Sequence[str] = (),
    ) -> "AgentMiddleware[Any, Any]":
        """Give `create_agent` a memory, which stores what is said and done and adds to the prompt.

        Args:
            capture: False stores nothing of the conversation. A function gets each message, and
                returns it, a changed one, or None to leave it out.
            inject: False adds nothing to the prompt.
            name: Tells the memories of one agent apart, such as "private" and "team".
            capture_tools: The names of tools whose results are stored too, as data: masked, and
                clipped to 4,000 characters. The memory model reads them for your own `kinds`.

        Example:
            >>> agent = create_agent(model, brain.tools("core"), middleware=[brain.middleware()])
            >>> _ = agent.invoke({"messages": "I keep bees"}, {"configurable": {"thread_id": "a"}})
            >>> brain.search("bees", kind="message")[0].text
            'I keep bees'
        """
        from brain_graph.adapters.agent_loop.middleware import MemoryMiddleware
        from brain_graph.adapters.agent_loop.model_call import Memory

        return MemoryMiddleware(
            Memory(self._for_agent(capture), capture, inject, name, self._outbox(), capture_tools)
        )

    def with_memory(
        self,
        model: "Runnable[Any, Any]",
        *,
        capture: "bool | MessageFilter" = True,
        inject: bool = True,
        name: str | None = None,
        capture_tools: Sequence[str] = (),
    ) -> "Runnable[Any, Any]":
        """Wrap a chat model in what `middleware` does, for a node of a hand-built graph.

        Args:
            model: A chat model, with its tools bound. The result takes the same messages, and
                the thread from the run's config.
            capture: As for `middleware`, like `inject`, `name` and `capture_tools`.
        """
        from brain_graph.adapters.agent_loop.model_call import Memory

        return Memory(
            self._for_agent(capture), capture, inject, name, self._outbox(), capture_tools
        ).around(model)

    def task_nodes(
        self,
        agent: str,
        *,
        task_id: str | None = None,
        steps: Sequence[str] = (),
        resume: "Resume" = "ask",
        hand_to: str | None = None,
    ) -> "TaskNodes":
        """Return nodes that begin or resume an agent's task and end it, for a hand-built graph.

        Args:
            agent: The agent's name, to which others hand over.
            task_id: The task, unless the run's input or config names one. With none, an
                unfinished one is looked for, or a new one is named after the request.
            steps: The plan of a new task.
            resume: What to do about unfinished work: "ask" by an interrupt, "auto" or "never".
            hand_to: The agent that takes over when every step is done.
        """
        from brain_graph.adapters.task_nodes import TaskNodes

        return TaskNodes(self._claimed, agent, task_id, steps, resume, hand_to)

    def task_middleware(
        self,
        agent: str,
        *,
        task_id: str | None = None,
        steps: Sequence[str] = (),
        resume: "Resume" = "ask",
        hand_to: str | None = None,
    ) -> "AgentMiddleware[Any, Any]":
        """Give `create_agent` the task workflow and its tools. Arguments are as in `task_nodes`."""
        from brain_graph.adapters.agent_loop.task_middleware import TaskMiddleware

        return TaskMiddleware(
            self.task_nodes(agent, task_id=task_id, steps=steps, resume=resume, hand_to=hand_to)
        )

    def store(
        self,
        *,
        fields: Sequence[str] | None = None,
        ttl: "TTLConfig | None" = None,
        mask_secrets: bool = False,
    ) -> "BrainStore":
        """Return a LangGraph `BaseStore` that keeps its items in the vault.

        Args:
            fields: The parts of a value to search; by default all.
            ttl: When items expire, in minutes, as LangGraph defines it.
            mask_secrets: Mask keys and passwords, as it should when a model writes the values.
                Otherwise they come back exactly as they were put.

        Example:
            >>> store = brain.store()
            >>> store.put(("users", "ana"), "drink", {"text": "Likes green tea"})
            >>> store.search(("users",), query="tea")[0].key
            'drink'
        """
        from brain_graph.adapters.store import BrainStore

        return BrainStore(self._open, fields=fields, ttl=ttl, mask_secrets=mask_secrets)

    def retriever(
        self,
        *,
        k: int = 10,
        path: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
    ) -> "BaseRetriever":
        """Return `search` as a LangChain retriever of `k` documents, with the same filters."""
        from brain_graph.adapters.retriever import BrainRetriever

        return BrainRetriever(search=self.search, k=k, path=path, since=since, until=until)

    def graph(
        self, name: str, *, checkpointer: "Checkpointer" = None
    ) -> "CompiledStateGraph[Any, Any, Any, Any]":
        """Compile one of the ready-made graphs.

        Args:
            name: "agent", "extraction", "consolidation", "debate", "review", "proactive" or
                "handoff".
            checkpointer: Keeps its state between calls, which interrupts need.
        """
        from brain_graph.adapters.graphs import build_graph

        if name == "agent":
            self._captures = True
        services = self._claimed if name == "agent" else self._fresh
        return build_graph(name, services, checkpointer, self._options.kinds, self._outbox())

    asearch = _in_thread(search)
    aadd_messages = _in_thread(add_messages)
    aheartbeat = _in_thread(heartbeat)
    atally = _in_thread(tally)
    aabout = _in_thread(about)
    awrite = _in_thread(write)
    aforget = _in_thread(forget)
    adebate = _in_thread(debate)
    aextract = _in_thread(extract)
    aconsolidate = _in_thread(consolidate)
