"""The types that public methods return, for annotations."""

from brain_graph.adapters.store import BrainStore
from brain_graph.adapters.task_nodes import TaskNodes
from brain_graph.adapters.tools.groups import ToolGroup
from brain_graph.context.answers.tally import Row, Tally
from brain_graph.context.turns import Block, Lookup, ThreadTurn
from brain_graph.kinds.calls import Page, Saved
from brain_graph.kinds.commitments.commitments import CommitmentPage, Commitments
from brain_graph.kinds.decisions.decisions import Decisions
from brain_graph.kinds.facts.facts import Fact
from brain_graph.kinds.facts.keeping import Facts
from brain_graph.kinds.kind import Kind, Record, Records
from brain_graph.kinds.linked.models import Commitment, Decision, Meeting, Outcome, Person
from brain_graph.kinds.meetings import Meetings
from brain_graph.kinds.people.about import About, Entry
from brain_graph.kinds.people.people import People
from brain_graph.kinds.people.relationships import Edge, RelationshipMap
from brain_graph.kinds.tasks.belief import Belief, Codebase, Focus, Project
from brain_graph.kinds.tasks.ending import Ending
from brain_graph.kinds.tasks.task import Dialogue, Exchange, Handoff, Step, Task, TaskDecision
from brain_graph.kinds.tasks.tasks import Begun, Tasks
from brain_graph.llm.answers import Tokens, Usage
from brain_graph.search.documents import Hit
from brain_graph.sources.akashic.recall import Recollection
from brain_graph.sources.imports.backup import Transfer
from brain_graph.sources.imports.importer import Imported
from brain_graph.sources.thalamus.thalamus import SyncReport
from brain_graph.vault.akashic.events import Event
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.akashic.threads import Thread
from brain_graph.vault.usage import Cost, Costs
from brain_graph.workflows.alerts.alert import Alert
from brain_graph.workflows.consolidation.audit import Audit
from brain_graph.workflows.consolidation.report import Report
from brain_graph.workflows.debate.memos import Memo
from brain_graph.workflows.debate.shapes import Argument, Arguments, Debate, Evidence, Review
from brain_graph.workflows.extraction.report import Extracted
from brain_graph.workflows.forgetting.result import Forgotten, Remaining

__all__ = [
    "About",
    "Alert",
    "Argument",
    "Arguments",
    "Audit",
    "Begun",
    "Belief",
    "Block",
    "BrainStore",
    "Codebase",
    "Commitment",
    "CommitmentPage",
    "Commitments",
    "Cost",
    "Costs",
    "Debate",
    "Decision",
    "Decisions",
    "Dialogue",
    "Edge",
    "Ending",
    "Entry",
    "Event",
    "Evidence",
    "Exchange",
    "Extracted",
    "Fact",
    "Facts",
    "Focus",
    "Forgotten",
    "Handoff",
    "Hit",
    "Imported",
    "Kind",
    "Lookup",
    "Meeting",
    "Meetings",
    "Memo",
    "Message",
    "Outcome",
    "Page",
    "People",
    "Person",
    "Project",
    "Recollection",
    "Record",
    "Records",
    "RelationshipMap",
    "Remaining",
    "Report",
    "Review",
    "Row",
    "Saved",
    "Step",
    "SyncReport",
    "Tally",
    "Task",
    "TaskDecision",
    "TaskNodes",
    "Tasks",
    "Thread",
    "ThreadTurn",
    "Tokens",
    "ToolGroup",
    "Transfer",
    "Usage",
]
