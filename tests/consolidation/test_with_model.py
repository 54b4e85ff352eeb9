"""Every model here is scripted."""

import json
import threading
from datetime import date

import pytest
from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver

from brain_graph.language.grounding import fault_in
from tests.consolidation.helpers import (
    echo,
    faithful,
    faithful_model,
    note,
    say,
    shown,
    summary,
)
from tests.support.harness import eventually, file_bytes, run_python
from tests.support.internals import estimate_tokens
from tests.support.models import HANG, OpenAIServer, RawBody, Status, Truncated, by_prompt, scripted

MAX_CONCURRENCY = 4
DAY = "2026-03-02"


def day_model(reply):
    return scripted(by_prompt({"consolidation-day": reply, "extraction": {"records": []}}))


def test_lines_without_support_are_dropped_and_decisions_never_are(open_brain, vault):
    claims = [
        ("The launch slipped to 14 May. [s1]", ["[S1]", "s9"]),
        ("The launch was a triumph.", ["s9"]),
        ("The launch is cancelled.", []),
        ("Bought a yacht.", ["s1"]),
        ("The launch slipped to 30 May.", ["s1"]),
    ]
    reply = {"highlights": [{"text": text, "sources": sources} for text, sources in claims]}
    brain = open_brain(model=day_model(f"```json\n{json.dumps(reply)}\n```"))
    [message_id] = say(brain, "We had to move the launch to 14 May")
    brain.decisions.log("Database", "Use Postgres", "We know it")
    report = brain.consolidate("daily")
    day = summary(vault, DAY)
    assert (report["mode"], report["tokens"]) == ("model", {"input": 33, "output": 21})
    assert [(line["text"], line["sources"][0]) for line in day["lines"][1:]] == [
        ("The launch slipped to 14 May.", message_id)
    ]
    dropped = " ".join(each["what"] for each in day["information_loss_notes"])
    assert all(text in dropped and text in note(vault, DAY) for text, _ in claims[1:])
    assert day["key_decisions"][0]["decision"] == "Use Postgres"
    assert brain.audit(DAY).ok


def test_a_line_that_fails_a_check_goes_back_once_and_the_others_stay(open_brain, vault):
    def reply(call):
        good, mended = "The launch slipped to 14 May.", "The venue seats 40."
        texts = [mended] if len(call.messages) > 2 else [good, "The venue seats 45."]
        return {"highlights": [{"text": text, "sources": ["s1"]} for text in texts]}

    brain = open_brain(model=(model := day_model(reply)))
    say(brain, "We had to move the launch to 14 May. The venue seats forty.")
    brain.consolidate("daily")
    assert "the number 45" in model.calls[-1].block("reason")
    assert [line["text"][:10] for line in summary(vault, DAY)["lines"]] == [
        "The launch",
        "The venue ",
    ]
    assert "Dropped" not in note(vault, DAY)


@pytest.mark.parametrize(
    ("said", "line", "is_kept"),
    [
        ("신청자가 백이십 명이다", "신청자는 120명이다", True),
        ("신청자가 백이십 명이다", "신청자는 130명이다", False),
        ("예산은 삼십오만 원, 인원은 열두 명", "예산은 350,000원이고 인원은 12명이다", True),
        ("The audit is tomorrow at 3pm", "The audit is on 2026-03-03 at 15:00", True),
        ("The audit is tomorrow", "The audit is on 13 March", False),
        ("The audit is tomorrow", "The audit is on 3 March 2027", False),
        ("발표는 다음 주 금요일", "발표는 3월 13일이다", True),
        ("We raised 1.2M from twenty-five angels", "25 angels put in 1,200,000", True),
        ("It may cost twelve fifty Euros", "It may cost 12.50 Euros", True),
        ("It may cost twelve fifty Euros", "It may cost 12.15 Euros", False),
        ("Rent is 2,400 a month", "Rent is 2.4k a month", True),
        ("Rent is 2,400 a month", "Rent is 24k a month", False),
    ],
)
def test_a_number_or_a_date_may_be_spelled_otherwise(said, line, is_kept):
    assert (fault_in(line, [(f"user: {said}", date(2026, 3, 2))]) is None) == is_kept


def test_the_model_sees_the_date_and_the_end_of_a_long_reply(open_brain):
    brain = open_brain(model=(model := faithful_model()))
    report = "Another shelf was counted and found in order. " * 60 + "Remaining: the freezer."
    brain.add_messages([{"role": "assistant", "content": report}], thread_id="t")
    brain.consolidate("daily")
    assert model.calls[0].block("date") == f"Monday {DAY}"
    assert model.calls[0].block("sources").endswith("Remaining: the freezer.")


def test_a_translation_is_refused(open_brain, vault):
    reply = {"highlights": [{"text": "Minsu sends the PDF quote by Friday", "sources": ["s1"]}]}
    brain = open_brain(model=day_model(reply))
    say(brain, "민수가 금요일까지 PDF 견적서를 보낸다")
    brain.consolidate("daily")
    assert summary(vault, DAY)["mode"] == "fallback"
    assert "견적서를 보낸다" in note(vault, DAY)


def test_a_model_that_says_nothing_is_not_asked_again(open_brain, vault):
    brain = open_brain(model=FakeListChatModel(responses=[""]))
    say(brain, "The pricing page needs work")
    report = brain.consolidate("daily")
    assert (report["mode"], "empty" in report["fallback_reasons"][0]) == ("fallback", True)
    assert "pricing page" in note(vault, DAY)
    assert brain.consolidate("daily")["model_calls"] == 0


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (Status(401), "HTTP 401"),
        (Status(429, {"Retry-After": "0"}), "HTTP 429"),
        (Status(500, {"Retry-After": "0"}), "HTTP 500"),
        (HANG, "timed out"),
        (Truncated('{"highlights": [{"text": "The pri'), "cut off"),
        ("{not json}", "no valid JSON"),
        (RawBody(b"<html>Bad gateway</html>"), "the model failed"),
        (RawBody(b'{"choices": [', missing=50), "cannot be reached"),
    ],
    ids=["401", "429", "500", "hang", "truncated", "invalid JSON", "invalid body", "dropped"],
)
def test_whatever_the_server_does_the_day_is_summarised(open_brain, vault, reply, why):
    with OpenAIServer(reply) as server:
        brain = open_brain(
            model="openai:test",
            model_base_url=server.url,
            model_timeout_seconds=0.3 if reply is HANG else 60,
            model_max_retries=1,
        )
        brain.write("working", "The pricing page needs work")
        report = brain.consolidate("daily")
    assert report["mode"] == "fallback"
    assert why in report["fallback_reasons"][0]
    assert "pricing page" in note(vault, DAY)
    assert brain.audit(DAY).ok


def test_after_an_outage_the_model_gets_its_turn(open_brain, vault):
    down = open_brain(model=scripted(RuntimeError("down")))
    say(down, "The pricing page needs work")
    down.consolidate("daily")
    before = file_bytes(vault)
    down.consolidate("daily")
    # Only the calls that failed are counted.
    changed = [name for name, data in file_bytes(vault).items() if before.get(name) != data]
    assert changed == ["_brain/usage/2026-03.jsonl"]
    report = open_brain(model=faithful_model()).consolidate("daily")
    assert (report["model_calls"], summary(vault, DAY)["mode"]) == (2, "model")


def test_a_large_day_is_told_in_parts_and_a_failed_part_is_quoted(open_brain, vault):
    def reply(call):
        is_first = call.prompt == "consolidation-day" and "ticket 100 " in call.text
        return RuntimeError("boom") if is_first else faithful(call)

    brain = open_brain(model=(chat := scripted(reply)), model_context_tokens=1000)
    say(brain, *(f"Closed ticket {n} about the slow checkout page." for n in range(100, 250)))
    say(brain, "The contract says much. " * 400 + "It ends in Zanzibar.")
    assert brain.consolidate("daily")["mode"] == "mixed"
    parts = [call.block("sources") for call in chat.calls if call.prompt == "consolidation-day"]
    assert max(map(estimate_tokens, parts)) <= 500
    assert all(f"ticket {n} " in "".join(parts) for n in range(100, 250))
    assert "Zanzibar" in parts[-1]
    assert any(call.prompt == "consolidation-period" for call in chat.calls)
    assert len(summary(vault, DAY)["lines"]) <= 8
    assert brain.audit(DAY).ok


def test_days_fan_out_with_bounded_concurrency(open_brain):
    together, running, most = threading.Barrier(MAX_CONCURRENCY, timeout=60), [], []

    def reply(call):
        if call.prompt == "consolidation-day":
            running.append(call)
            most.append(len(running))
            together.wait()
            running.pop()
        return faithful(call)

    brain = open_brain(model=scripted(reply))
    for day in range(1, 2 * MAX_CONCURRENCY + 1):
        say(brain, "Worked on the parser", at=f"2026-02-{day:02}")
    assert brain.consolidate("full")["mode"] == "model"
    assert max(most) == MAX_CONCURRENCY


def test_an_interrupted_run_resumes_without_repeating_work(open_brain):
    class Stop(BaseException):
        pass

    stops = [Stop()]

    def reply(call):
        return stops.pop() if call.prompt == "consolidation-period" and stops else faithful(call)

    brain = open_brain(model=(chat := scripted(reply)))
    say(brain, "Worked on the parser", at="2026-02-03")
    graph = brain.graph("consolidation", checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "run"}}
    with pytest.raises(Stop):
        graph.invoke({"scope": "full"}, config)
    assert len(graph.invoke(None, config)["written"]) == 3
    assert sum(call.prompt == "consolidation-day" for call in chat.calls) == 1
    assert graph.invoke({"scope": "FULL"}, config)["written"] == []


def test_two_processes_do_the_work_once(brain, vault):
    for day in range(2, 8):
        say(brain, f"Worked on part {day} of the parser", at=f"2025-06-{day:02}")
    code = """
        import sys, pathlib
        from brain_graph import Brain
        vault, url, ready = sys.argv[1:]
        brain = Brain(vault, embeddings=None, timezone="UTC", model="openai:x", model_base_url=url)
        for step in brain.graph("consolidation").stream({"scope": "full"}):
            if "plan" in step:
                pathlib.Path(ready).touch()
    """
    marks = [vault.parent / name for name in "ab"]

    def reply(call):
        # No day is answered until both processes have planned to do all of them.
        eventually(lambda: call.prompt == "extraction" or all(mark.exists() for mark in marks))
        return faithful(call)

    with OpenAIServer(reply) as server:
        runs = [
            threading.Thread(target=run_python, args=(code, vault, server.url, m)) for m in marks
        ]
        for run in runs:
            run.start()
        for run in runs:
            run.join()
    assert len(server.calls) == 1 + 6 + 2
    assert brain.audit("2025-06").ok


def test_a_month_is_told_from_the_lines_of_its_days(open_brain, vault):
    def merge(call):
        return {"highlights": [{"text": "The parser got faster", "sources": list(shown(call))}]}

    replies = {"consolidation-day": echo, "consolidation-period": merge}
    brain = open_brain(model=scripted(by_prompt(replies)))
    ids = [*say(brain, "Profiled the parser", at="2026-02-03")]
    ids += say(brain, "Made the parser faster", at="2026-02-24")
    brain.consolidate("full")
    [line] = summary(vault, "2026-02")["lines"]
    assert line["text"] == "The parser got faster"
    assert set(ids) < set(line["sources"])
