"""Shows that the plumbing works and that a weak model does no harm. It does not judge quality."""

import json

import pytest

from tests.consolidation.helpers import note, say, summary

pytestmark = pytest.mark.real_model


def test_the_graph_runs_on_a_real_model(real_brain, vault):
    english, korean = "2026-03-01", "2026-03-02"
    say(
        real_brain,
        "I am vegetarian, and I work at Fernwick as the head of billing.",
        "We split the invoice builder today. Tomorrow I need to move the webhook handlers.",
        at=english,
    )
    real_brain.decisions.log("Payments", "Keep Stripe", "Moving costs too much", date=english)
    say(real_brain, "민수가 금요일까지 견적서를 보낸다", at=korean)
    report = real_brain.graph("consolidation").invoke({"scope": "full"})
    keys = (english, korean, "2026-W09")
    print(json.dumps(report, indent=1), *(note(vault, key) for key in keys), sep="\n")
    if report["facts"]:
        print((vault / "_brain/memory/facts.md").read_text())
    assert report["tokens"]["output"] > 0
    assert all("unusable" in reason for reason in report["fallback_reasons"])
    assert all(real_brain.audit(key).ok for key in keys)
    assert summary(vault, "2026-W09")["key_decisions"][0]["decision"] == "Keep Stripe"
    assert "견적서" in note(vault, korean)
