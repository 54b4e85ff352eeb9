import json
import random
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brain_graph import Brain
from brain_graph.errors import NotFoundError
from tests.consolidation.helpers import (
    faithful_model,
    logged_events,
    note,
    path_of,
    say,
    summary,
)
from tests.support.harness import file_bytes, run_cli, write_note

TEXTS = [
    "The onboarding flow loses half of the signups at step {n}.",
    "Should we raise the price of plan {n}?",
    "Tomorrow I will review pull request {n}.",
    "결제 오류 {n}건을 수정했다.",
    "내일 고객 인터뷰 {n}건을 진행해야 한다.",
    "ok",
]


def act(brain, number, moment):
    text = TEXTS[number % len(TEXTS)].format(n=number)
    if number % 7 == 0:
        brain.decisions.log(f"Decision {number}", text, "Because of the data", date=moment)
    elif number % 11 == 0:
        brain.meetings.log(
            f"회의 {number}", ["김민수"], text, decisions=[f"안건 {number}"], date=moment
        )
    else:
        say(brain, text, thread=f"t{number % 3}", at=moment)


def assert_trail_is_true(vault, zone, today):
    """Checks the files against the event log, without the product's own audit."""
    expected = {}
    for event in logged_events(vault):
        day = datetime.fromisoformat(event["timestamp"]).astimezone(ZoneInfo(zone)).date()
        keys = [day.isoformat()]
        keys += [f"{day:%G-W%V}"] * (f"{day:%G%V}" < f"{today:%G%V}")
        keys += [f"{day:%Y-%m}"] * (f"{day:%Y%m}" < f"{today:%Y%m}")
        for key in keys:
            expected.setdefault(key, []).append(event)
    written = [*vault.glob("_brain/memory/daily/*.json"), *vault.glob("_brain/archive/*ly/*.json")]
    assert {file.stem for file in written} == set(expected)
    for key, events in expected.items():
        stored, ids = summary(vault, key), {event["id"] for event in events}
        cited = {source for line in stored["lines"] for source in line["sources"]}
        noted = {each for loss in stored["information_loss_notes"] for each in loss["event_ids"]}
        assert sorted(stored["source_event_ids"]) == sorted(ids)
        assert noted <= ids <= cited | noted
        decided = [e["data"]["decision"] for e in events if e["type"] == "decision.made"]
        assert sorted(d["decision"] for d in stored["key_decisions"]) == sorted(decided)
        assert 0.5 <= stored["confidence"] <= 1
        assert all((vault / "_brain" / path).exists() for path in stored["source_daily_paths"])
        assert all((vault / loss["where"]).exists() for loss in stored["information_loss_notes"])
    return expected


def test_a_quarter_of_mixed_activity(open_brain, vault, clock):
    brain, chance = open_brain(timezone="Asia/Seoul"), random.Random(4)
    for number in range(220):
        act(brain, number, clock.now - timedelta(minutes=chance.randrange(92 * 24 * 60)))
    brain.consolidate("full")
    keys = assert_trail_is_true(vault, "Asia/Seoul", clock.now.date())
    assert {"2025-12", "2026-01", "2026-02", "2026-W01"} <= set(keys)
    assert all(brain.audit(key).ok for key in keys if len(key) < 10)
    before = file_bytes(vault)
    assert brain.consolidate("full")["written"] == []
    assert file_bytes(vault) == before


@settings(max_examples=15)
@given(
    zone=st.sampled_from(
        [
            "America/New_York",
            "America/Santiago",
            "Australia/Lord_Howe",
            "Pacific/Kiritimati",
            "Pacific/Pago_Pago",
        ]
    ),
    # Clock changes in those zones, and two turns of the year: 2026 has 53 weeks.
    around=st.sampled_from(
        ["2025-11-02", "2026-03-08", "2026-04-05", "2026-09-06", "2026-01-01", "2027-01-01"]
    ),
    acts=st.lists(st.tuples(st.integers(0, 44), st.integers(-120, 120)), min_size=2, max_size=9),
    has_model=st.booleans(),
)
def test_the_trail_holds_in_any_zone_and_after_late_events(zone, around, acts, has_model):
    centre = datetime.fromisoformat(around).replace(tzinfo=UTC)
    now = centre + timedelta(days=40)
    options = {"timezone": zone, "model": faithful_model() if has_model else None}
    with (
        tempfile.TemporaryDirectory() as folder,
        Brain(folder, embeddings=None, clock=lambda: now, **options) as brain,
    ):
        for batch in (acts[::2], acts[1::2]):
            for number, half_hours in batch:
                act(brain, number, centre + timedelta(minutes=30 * half_hours))
            brain.consolidate("full")
            keys = assert_trail_is_true(Path(folder), zone, now.date())
        assert all(brain.audit(key).ok for key in keys)


def test_a_late_event_refreshes_its_day_week_and_month_alone(brain):
    say(brain, "Drafted the hiring plan", at="2019-05-06")
    say(brain, "Reviewed the hiring plan", at="2026-01-13")
    assert len(brain.consolidate("full")["written"]) == 6
    brain.decisions.log("Hiring", "Hire two engineers", "Backlog", date="2026-01-13")
    assert not brain.audit("2026-01").ok
    assert sorted(brain.consolidate("full")["written"]) == sorted(
        f"{path_of(key)}.md" for key in ("2026-01-13", "2026-W03", "2026-01")
    )


def test_a_change_of_time_zone_moves_the_day_and_keeps_a_persons_text(open_brain, vault):
    brain = open_brain()
    say(brain, "Late night release", at="2026-02-10T23:00:00Z")
    brain.consolidate("full")
    write_note(vault, f"{path_of('2026-02-10')}.md", note(vault, "2026-02-10") + "It was fun.\n")
    report = open_brain(timezone="Asia/Seoul").consolidate("full")
    assert report["removed"] == [f"{path_of('2026-02-10')}.md"]
    assert note(vault, "2026-02-10") == "## Your Notes\n\nIt was fun.\n"
    assert "Late night release" in note(vault, "2026-02-11")


def test_summaries_do_not_crowd_out_their_source(brain):
    decision = brain.decisions.log("Pricing", "Charge 49 a month", "Survey", date="2026-01-13")
    brain.consolidate("full")
    assert brain.search("What did we decide about pricing?")[0].id == decision.record.id


@pytest.mark.parametrize(
    ("tamper", "problem"),
    [
        (lambda s: s["source_event_ids"].pop(), "does not know of"),
        (lambda s: s["source_event_ids"].append("01X"), "not in the log: 01X"),
        (lambda s: s["information_loss_notes"].clear(), "neither represented"),
        (lambda s: s["lines"][0]["sources"].append("made-up"), "do not exist in this period"),
        (lambda s: s["lines"].pop(0), "decisions that were dropped"),
        (lambda s: s["key_decisions"].clear(), "key_decisions does not match"),
        (lambda s: s["source_daily_paths"].clear(), "source_daily_paths"),
        (lambda s: s.update(confidence=1.0), "the formula gives 0.75"),
        (lambda s: s.pop("lines"), "no readable summary"),
    ],
)
@pytest.mark.parametrize("key", ["2026-01", "2026-01-13"])
def test_the_audit_finds_a_trail_that_is_not_true(brain, vault, key, tamper, problem):
    brain.decisions.log("Hiring", "Hire two engineers", "Backlog", date="2026-01-13")
    say(brain, "ok", at="2026-01-13")
    brain.consolidate("full")
    tamper(stored := summary(vault, key))
    write_note(vault, f"{path_of(key)}.json", json.dumps(stored))
    result = brain.audit("January 2026")
    assert not result.ok
    assert problem in " ".join(found for each in (result, *result.days) for found in each.problems)


def test_an_empty_period_has_nothing_to_audit(brain):
    with pytest.raises(NotFoundError, match="2026-W07"):
        brain.audit("2026-W07")


def test_the_commands_lead_from_a_month_to_the_event_of_a_decision(brain, vault, monkeypatch):
    monkeypatch.setenv("BRAIN_TIMEZONE", "UTC")
    saved = brain.decisions.log("Hiring", "Hire two engineers", "Backlog", date="2025-01-13")
    failed = run_cli("audit", "2025-01", "--json", vault=vault, check=False)
    assert (failed.returncode, json.loads(failed.stdout)["ok"]) == (1, False)
    assert "monthly/2025-01.md" in run_cli("consolidate", vault=vault).stdout
    shown = run_cli("audit", "2025-01", vault=vault).stdout
    assert "why: Backlog" in shown
    assert saved.record.event_id in shown


def test_the_plugins_summaries_are_kept_and_their_gaps_are_filled(open_brain, copy_vault):
    root = copy_vault("plugin-vault")
    before = {p: b for p, b in file_bytes(root).items() if "/memory/" in p or "/archive/" in p}
    with open_brain(root) as brain:
        brain.heartbeat()
    assert before.items() <= file_bytes(root).items()
    brain.consolidate("full")
    after = file_bytes(root)
    for path, content in before.items():
        assert content in (after[path], after.get(f"_brain/archive/earlier/{Path(path).name}"))
    month = summary(root, "2026-02")
    assert (len(month["source_event_ids"]), len(month["meetings"])) == (40, 6)
    # Seven with a record, two in the working notes, three only in a meeting's note.
    assert len(month["key_decisions"]) == 12
    assert brain.audit("2026-02").ok
    found = {Path(hit.path).stem for hit in brain.search("data room investor activity", limit=50)}
    assert not found & {"2026-02-01", "2026-W06", "2026-01"}
