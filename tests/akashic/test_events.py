import json
from datetime import UTC, datetime

from ulid import ULID

from tests.support.harness import attempt, call, write_note


def snippets(result):
    return [event["data"]["content_snippet"] for event in result["results"]]


def test_an_event_has_a_ulid_of_its_time_and_is_on_disk_at_once(vault, brain, clock):
    brain.write("scratch", "heron")
    event = json.loads((vault / "_brain/akashic/daily/2026-03-02.jsonl").read_text())
    assert ULID.from_str(event["id"]).datetime == clock.now
    assert "heron" in brain.get("id", event["id"])


def test_a_range_reads_only_its_own_days(vault, brain, caplog):
    write_note(vault, "_brain/akashic/daily/2026-01-05.jsonl", '{"torn')
    brain.recall(since="2026-01-06")
    assert "damaged" not in caplog.text
    brain.recall(since="2026-01-05")
    assert "2026-01-05.jsonl: line 1 is damaged" in caplog.text


def test_days_are_the_users_and_both_ends_count(open_brain, clock):
    brain = open_brain(timezone="Asia/Seoul")
    for day, hour, minute in ((1, 14, 59), (1, 15, 0), (2, 14, 59), (2, 15, 0)):
        clock.now = datetime(2026, 3, day, hour, minute, tzinfo=UTC)
        brain.write("scratch", f"{day}-{hour}")
    result = call(brain, "brain_recall", **{"from": "2026-03-02", "to": "3월 2일"})
    assert snippets(result) == ["1-15", "2-14"]
    assert (result["since"], result["until"]) == ("2026-03-02", "2026-03-02")


def test_recall_gives_the_latest_of_the_last_week_in_time_order(brain, clock):
    for number in range(10):
        clock.advance(days=1)
        brain.write("scratch", f"day {number}")
    result = call(brain, "brain_recall", limit=3)
    assert (snippets(result), result["total"]) == (["day 7", "day 8", "day 9"], 8)
    assert snippets(call(brain, "brain_recall", limit=2, offset=3)) == ["day 5", "day 6"]


def test_recall_by_subject_reads_conversations_too(brain):
    brain.write("scratch", "예상 밖의 일")
    brain.add_messages([{"role": "user", "content": "예산안을 승인했다"}], thread_id="t")
    (event,) = call(brain, "brain_recall", query="예산")["results"]
    assert event["data"]["messages"][0]["text"] == "예산안을 승인했다"


def test_an_ambiguous_date_is_refused(brain):
    result = attempt(brain, "brain_recall", since="03/04/2026")
    assert (result["code"], "03/04/2026" in result["error"]) == ("invalid_input", True)


def test_events_about_a_folder_excluded_since_are_not_shown(vault, open_brain):
    open_brain().sync()
    write_note(vault, "Private/diary.md", "heron")
    (event,) = open_brain().recall().events
    guarded = open_brain(exclude_paths=["Private"])
    assert guarded.recall().events == []
    assert attempt(guarded, "brain_get", type="id", key=event.id)["code"] == "not_found"
