from tests.debate.helpers import QUESTION, memos, panel, two_failures
from tests.support.harness import call, file_bytes


def holding(vault, text):
    return [path for path, data in file_bytes(vault).items() if text.encode() in data]


def test_a_forgotten_source_leaves_every_memo_and_the_users_lines_stay(open_brain, vault):
    brain = open_brain(model=panel(blind_spots={"arguments": [{"point": "Half as many trials"}]}))
    forgotten, other = two_failures(brain)
    debate = brain.debate(QUESTION)
    brain.review(forgotten)
    brain.review(other)
    renamed = (vault / debate["vault_path"]).rename(vault / "_brain/ceo/debates/mine.md")
    renamed.write_text(renamed.read_text() + "\nMy own thought.\n")
    assert holding(vault, "Half as many")
    call(brain, "brain_forget", id=forgotten)
    for text in ("conversion halved", "starter price", "starter-price", "Half as many"):
        assert holding(vault, text) == []
    assert "My own thought." in renamed.read_text()
    assert "team plan fee" in renamed.read_text()
    assert len(memos(vault)) == 2


def test_a_memo_can_be_forgotten(brain, vault):
    decision, _ = two_failures(brain)
    call(brain, "brain_forget", id=brain.debate("Should we raise zeppelin prices?")["debate_id"])
    call(brain, "brain_forget", id=brain.review(decision)["review_id"])
    assert holding(vault, "zeppelin") == holding(vault, "review-raise") == memos(vault) == []


def test_the_users_lines_outlive_a_forgotten_memo(brain, vault):
    two_failures(brain)
    debate = brain.debate("Should we raise zeppelin prices?")
    memo = vault / debate["vault_path"]
    memo.write_text(memo.read_text() + "\nMy own thought.\n")
    (kept,) = brain.forget(debate["debate_id"]).kept_notes
    assert (vault / kept).read_text() == "My own thought.\n"
    assert holding(vault, "zeppelin") == []
