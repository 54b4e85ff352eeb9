import random
import re


def test_it_follows_the_records_whoever_changes_them(vault, brain, open_brain):
    rng, brains = random.Random(1), [brain, open_brain()]
    for number in range(45):
        day = f"2026-02-{rng.randrange(1, 6):02}"
        items = [{"task": f"Task {number}", "assignee": "Ana", "due_date": rng.choice([day, None])}]
        writer = rng.choice(brains)
        writer.meetings.log(
            f"M{number}", [], "", decisions=[f"D{number}"], action_items=items, date=day
        )
        if number % 5 == 0:
            change = rng.choice([{"status": "done"}, {"due_date": "2026-01-01"}])
            writer.commitments.update(rng.choice(writer.commitments.all()).id, **change)
    brain.forget(brain.meetings.history().results[0].id)

    home, owed = (vault / "_brain/Home.md").read_text(), brain.commitments.check("open", limit=30)
    assert re.findall(r"\^(com-\w+)", home) == [commitment.id for commitment in owed.results]
    assert f"and {owed.total - 30} more" in home
    latest = brain.decisions.history(limit=10).results + brain.meetings.history(limit=10).results
    assert re.findall(r"\|([DM]\d+)\]", home) == [record.title for record in latest]
