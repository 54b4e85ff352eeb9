"""`brain demo`: four days of a fictional founder's work, played through the real code."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from brain_graph.app.cli.debate import print_verdict
from brain_graph.app.cli.shell import say
from brain_graph.app.cli.workflows import print_audit
from brain_graph.context.sections import Turn, as_bullet
from brain_graph.context.turns import blocks_of
from brain_graph.errors import InvalidInputError
from brain_graph.language.dates.clock import WEEKDAY_NAMES, day_and_month
from brain_graph.language.sentences import clip
from brain_graph.services import Options, Services
from brain_graph.vault import layout
from brain_graph.vault.akashic.messages import HEARTBEAT_TAG

commands = typer.Typer()

# How long ago each day was, so that the story ends today.
_DAYS_AGO = (6, 2, 1, 0)
_SETTINGS = {"model": "none", "chroma_url": None, "index_dir": layout.INDEX}
_SCRIPTED = """\
No model is called. Noor's words, the agent's replies and the two replies of the memory model are
scripted. The checks, records, alerts, search and debate are the real code at work."""
# What Noor says, and what a memory model would make of it.
_PROMISE = "i'll get Ilse the pitch deck by {weekday}"
_KEPT = "oh right. ok, slides are in her inbox now"
_KEPT_READ = {
    "quote": "slides are in her inbox now",
    "changes": "k1",
    "fields": {"status": "done", "sure": True},
}
_SOUL = """\
## Identity

Assistant to Noor Halvane, founder of Larkspool, a fictional booking service for pottery studios.
"""
_RESEARCH = """\
# Pricing research

Studios with one kiln pay about 30 USD a month for booking tools. Most leave because of no-shows.
"""
_TOLD = (
    "Always give me prices in USD.",
    "Our pilot studio in Lisbon opens on {opening}, so the waiting list must ship before that.",
    "부산 공방 사장님은 예약금 기능이 없으면 계약하지 않겠다고 했어.",
)
_FOLLOW_UP = "부산 공방에는 뭐라고 제안할까?"
_REPLIES = (
    "Yesterday you settled on 49 USD a month, and your research says that small studios pay about"
    " 30. Also, the retention figures for Ilse were due yesterday.",
    "사장님이 예약금 기능을 계약 조건으로 걸었으니, 그 기능의 출시 일정부터 제안해 보세요.",
)
_DISCOUNTS = (
    ((6, 2), "Offer a summer discount", "Signups rose, but most left at full price"),
    ((11, 24), "Run a Black Friday discount", "We lost 2,100 USD and kept two studios"),
)


@commands.command()
def demo(
    keep: Annotated[
        Path | None,
        typer.Option(help="Play it in this new folder, to open in Obsidian afterwards."),
    ] = None,
) -> None:
    """Play a short story in a temporary vault, and show what is noticed, raised and recalled."""
    if keep and keep.exists() and any(keep.iterdir()):
        raise InvalidInputError(f"{keep} is not empty; the demo needs a new folder")
    with tempfile.TemporaryDirectory() as temporary:
        root = keep or Path(temporary)
        say(_SCRIPTED, "dim")
        days = _mornings(root)
        promise = _PROMISE.format(weekday=WEEKDAY_NAMES[days[1].weekday()].lower())
        fields = {"description": "Get Ilse the pitch deck", "due_date": str(days[1].date())}
        with _day(root, 1, days[0], {"quote": promise, "fields": fields}) as services:
            _listen(services, f"busy week. {promise}")
        with _day(root, 2, days[1], _KEPT_READ) as services:
            _remind(services)
        with _day(root, 3, days[2]) as services:
            _work(services)
        with _day(root, 4, days[3]) as services:
            _recall(services)
    say(
        f"\nOpen {keep} in Obsidian, or with `brain ui --vault {keep}`."
        if keep
        else "\nRun `brain demo --keep FOLDER` to keep the vault."
    )


def _mornings(root: Path) -> list[datetime]:
    """When each day is played, in the user's own time zone."""
    with closing(Services(root, Options(settings=_SETTINGS))) as services:
        now = services.core.clock.now()
    morning = now.replace(hour=10, minute=0, second=0, microsecond=0)
    return [min(morning - timedelta(ago), now) for ago in _DAYS_AGO]


@contextmanager
def _day(
    root: Path, number: int, now: datetime, read: dict[str, Any] | None = None
) -> Iterator[Services]:
    """Open the vault anew, so that only the files carry anything over.

    `read` is the commitment that a scripted memory model finds. Without it, no model is set.
    """
    from langchain_core.language_models import FakeListChatModel

    reply = json.dumps({"records": [{"kind": "commitment", "source": "m1", **(read or {})}]})
    chat = FakeListChatModel(responses=[reply]) if read else None
    # The script has no reply for work in the background.
    settings = {**_SETTINGS, "consolidation": {"automatic": not read}}
    services = Services(root, Options(chat=chat, clock=lambda: now, settings=settings))
    say(f"\nDay {number}: {WEEKDAY_NAMES[now.weekday()]} {day_and_month(now)}", "bold reverse")
    try:
        yield services.fresh()
    finally:
        services.close()


def _listen(services: Services, text: str) -> None:
    _ask(text)
    thread_id = f"chat-{services.core.clock.today()}"
    services.core.conversations.add([{"role": "user", "content": text}], thread_id=thread_id)
    services.extractor.run()
    say("The memory model (scripted) reads the chat. On record now:")
    for owed in services.records.commitments.all():
        say(f"  {owed.description}, due {owed.due_date}: {owed.status}")


def _remind(services: Services) -> None:
    if alert := services.proactive.unasked():
        say(f"Unasked, the agent is told to bring up:\n  {alert.message}")
    _listen(services, _KEPT)


def _work(services: Services) -> None:
    _talk(services)
    _meet(services)
    _hand_over(services)
    services.thalamus.sync()


def _talk(services: Services) -> None:
    with services.core.vault.transaction() as transaction:
        transaction.write(layout.SOUL, _SOUL)
        transaction.write("Pricing research.md", _RESEARCH)
    say("From here on no memory model is set. Noor writes a note on pricing, and tells the agent:")
    today = services.core.clock.today()
    told = [text.format(opening=day_and_month(today + timedelta(weeks=6))) for text in _TOLD]
    for text in told:
        say(f"  {text}", "cyan")
    said = [{"role": "user", "content": text} for text in told]
    services.core.conversations.add(said, thread_id="plans")
    old = services.facts.write("Noor works from the studio in Porto", None, None)
    services.facts.write("Noor works from Lisbon", old.id, None)
    decisions = services.records.decisions
    for yearly, text, outcome in _DISCOUNTS:
        days = (date(today.year - back, *yearly) for back in range(3))
        day = next(day for day in days if day < today - timedelta(days=60))
        past = decisions.log(text, text, "To win more studios", date=day).record
        decisions.update(past.id, outcome=outcome, assessment="negative")
    say("She notes how two earlier discounts turned out.")


def _meet(services: Services) -> None:
    meeting = services.records.meetings.log(
        "Investor check-in",
        ["Noor Halvane", "Ilse Marrow", "강다온 이사님"],
        "Ilse asked why trial studios leave. No-shows cost a studio about 400 USD a month.",
        decisions=["Charge 49 USD a month for the starter plan"],
        action_items=[
            {"task": "Send the retention figures to Ilse", "assignee": "Noor", "due_date": "today"},
            {"task": "예약금 기능 견적 내기", "assignee": "강다온", "due_date": "다음 주 금요일"},
        ],
    ).record
    services.records.people.update("Ilse Marrow", role="Partner", relationship="investor")
    say(f"A meeting is logged, with its people, decision and action items:\n  {meeting.vault_path}")


def _hand_over(services: Services) -> None:
    tasks = services.tasks
    tasks.begin("waiting-list", "coder", ["Add the waiting list", "Test it with a full class"])
    tasks.update(status="completed", files_modified=["booking/waiting_list.py"])
    tasks.write_handoff("tester", "The list works; cancellations are untested.")
    say(f"A coding agent hands its task over:\n  {tasks.describe(tasks.end('handoff').task)}")


def _recall(services: Services) -> None:
    services.consolidator.run("full")
    say("The vault is opened anew, and the thread is new. Yesterday has a summary:")
    print_audit(services.consolidator.audit("yesterday"))
    for question in ("When does the Portugal pilot start?", "부산 공방이 원하는 기능이 뭐였지?"):
        _ask(question)
        for line in services.memories.lines(Turn(question))[:1]:
            say(f"  {clip(as_bullet(line), 70)}")
    _ask(question := "What should we charge studios?")
    say("Before a model answers, its prompt gains:")
    _converse(services, question)
    _ask(decided := "Charge 29 USD a month for the starter plan")
    services.records.decisions.log("Starter price", decided, "Small studios find 49 too much")
    for alert in services.proactive.alerts():
        if alert.kind == "decision_reversal":
            say(f"  {alert.message}")
    _ask(question := "I love this idea! Should we offer a spring discount?")
    print_verdict(services.debates.debate(question))


def _converse(services: Services, question: str) -> None:
    """Two turns with written replies, whose prompts `brain ui` shows afterwards."""
    from langchain_core.language_models import FakeListChatModel

    from brain_graph.adapters.agent_loop.model_call import Memory

    model = Memory(lambda: services).around(FakeListChatModel(responses=list(_REPLIES)))
    said: list[object] = []
    for text in (question, _FOLLOW_UP):
        said.append(("user", text))
        said.append(model.invoke(said, {"configurable": {"thread_id": "pricing"}}))
    first = services.shown.of("pricing").all()[0]
    for block in blocks_of(HEARTBEAT_TAG, first.opening, first.lines):
        say(block.text, "dim")


def _ask(text: str) -> None:
    say(f"\n> {text}", "cyan")
