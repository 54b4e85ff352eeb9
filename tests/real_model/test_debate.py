"""Shows that the plumbing works and that a weak model does no harm. It does not judge quality."""

import json

import pytest

from evals.debate.scoring import is_in_source
from tests.debate.helpers import QUESTION, quoted_in, tried

pytestmark = pytest.mark.real_model


def check(result):
    print(json.dumps(result, indent=1))
    assert result["tokens"]["output"] > 0
    assert all("unusable" in reason for reason in result["fallback_reasons"])


def test_the_debate_graph_runs_on_a_real_model(real_brain, vault):
    tried(real_brain, "Raise the starter price", "Conversion halved", "negative")
    debate = real_brain.graph("debate").invoke({"question": QUESTION})
    check(debate)
    assert debate["verdict"] in ("yes", "no", "undecided")
    assert all(is_in_source(real_brain, a["source"], a["quote"]) for a in quoted_in(debate))
    assert (vault / debate["vault_path"]).is_file()


def test_the_review_graph_runs_on_a_real_model(real_brain, vault):
    decision = tried(real_brain, "Raise the starter price", "Conversion halved", "negative")
    review = real_brain.graph("review").invoke({"decision_id": decision})
    check(review)
    assert all(is_in_source(real_brain, a["source"], a["quote"]) for a in review["actual"])
    assert (vault / review["vault_path"]).is_file()
