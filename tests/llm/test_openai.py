"""The real ChatOpenAI, against a scripted loopback server."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from langchain_openai import ChatOpenAI

from tests.support.models import OpenAIServer, Status, Truncated

BLUE = {"name": "blue"}


def test_a_named_model_is_sent_the_schema_and_its_tokens_are_counted(make_model, ask):
    with OpenAIServer(BLUE) as server:
        answer = ask(make_model(model="OpenAI:llama3:8b", model_base_url=server.url))
    body = server.calls[0].body
    assert body["model"] == "llama3:8b"
    assert body["response_format"]["json_schema"]["schema"]["required"] == ["name"]
    assert (answer.value.name, answer.usage["tokens"]) == ("blue", {"input": 11, "output": 7})


@pytest.mark.parametrize(
    "refusal",
    [
        Status(401),
        Status(403),
        Status(404),
        Status(429, {"Retry-After": "0.001"}, "insufficient_quota"),
    ],
)
def test_after_a_refusal_calls_stop(make_model, ask, refusal):
    with OpenAIServer(refusal) as server:
        model = make_model("openai:x", model_base_url=server.url)
        answers = [ask(model) for _ in range(3)]
    # The client tries every 429 again.
    assert len(server.calls) == (3 if refusal.code == 429 else 1)
    assert all(str(refusal.code) in answer.reason for answer in answers)
    assert model.problem.startswith("stopped calling the model")


def test_a_named_model_retries_by_the_setting_and_an_object_by_its_own(make_model, ask):
    with OpenAIServer(Status(500, {"Retry-After": "0.001"})) as server:
        answer = ask(make_model("openai:x", model_base_url=server.url, model_max_retries=1))
        assert (len(server.calls), answer.calls, answer.mode) == (2, 1, "fallback")
        ask(make_model(ChatOpenAI(model="x", base_url=server.url, api_key="none", max_retries=3)))
        assert len(server.calls) == 2 + 4


def test_retry_after_is_waited_for(make_model, ask):
    with OpenAIServer(Status(429, {"Retry-After": "0.3"}), BLUE) as server:
        answer = ask(make_model("openai:x", model_base_url=server.url))
    assert answer.mode == "model"
    assert server.calls[1].at - server.calls[0].at >= 0.3


@pytest.mark.parametrize(
    "when",
    ["3600", format_datetime(datetime.now(UTC) + timedelta(days=1))],
    ids=["seconds", "date"],
)
def test_a_long_retry_after_is_respected_without_waiting(make_model, ask, when):
    with OpenAIServer(Status(429, {"Retry-After": when}), BLUE) as server:
        model = make_model("openai:x", model_base_url=server.url)
        assert [ask(model).mode, ask(model).mode] == ["fallback", "fallback"]
    assert len(server.calls) == 1


def test_a_server_that_rejects_schemas_is_asked_in_plain_text_from_then_on(make_model, ask):
    with OpenAIServer(lambda call: Status(400) if "response_format" in call.body else BLUE) as s:
        model = make_model("openai:x", model_base_url=s.url)
        answers = [ask(model), ask(model)]
    assert [(answer.mode, answer.calls) for answer in answers] == [("model", 2), ("model", 1)]


def test_a_truncated_reply_is_repaired(make_model, ask):
    with OpenAIServer(Truncated('{"name": "bl'), BLUE) as server:
        answer = ask(make_model("openai:x", model_base_url=server.url))
    assert (answer.value.name, answer.usage["tokens"]["output"]) == ("blue", 14)
    assert "cut off" in server.calls[1].block("reason")
