"""A weak model may call any two decisions contradictory. That must not flood the user."""

import json

import pytest

pytestmark = pytest.mark.real_model

COMPATIBLE = [
    "Use Postgres for billing",
    "Use Redis for the billing cache",
    "Hire a backend engineer",
    "Hire a frontend engineer",
]


def test_a_real_model_raises_no_false_reversal(real_brain):
    for text in COMPATIBLE:
        real_brain.decisions.log(text, text)
    result = real_brain.graph("proactive").invoke({"asked": True})
    print(json.dumps(result, indent=1))
    assert result["usage"]["tokens"]["output"] > 0
    assert [alert for alert in result["alerts"] if alert["kind"] == "decision_reversal"] == []


def test_a_real_model_hides_no_plain_reversal(real_brain):
    for text in ("Host on Heroku", "Host everything on Fly.io"):
        real_brain.decisions.log(text, text)
    result = real_brain.graph("proactive").invoke({"asked": True})
    print(json.dumps(result, indent=1))
    assert "decision_reversal" in [alert["kind"] for alert in result["alerts"]]
