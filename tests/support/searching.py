"""Notes and questions that share no word, so that only a vector can match them."""

from tests.support.harness import write_note

NOTES = {
    "pet.md": "Our puppy sleeps in the kitchen.",
    "car.md": "The sedan needs new brake pads.",
    "food.md": "Spaghetti with basil and tomato sauce.",
}
BY_MEANING = {"dog": "pet.md", "automobile repair": "car.md", "Italian cuisine": "food.md"}


def write_notes(vault, notes=NOTES):
    for path, text in notes.items():
        write_note(vault, path, text)


def paths(brain, query, **options):
    return [hit.path for hit in brain.search(query, **options)]


def ids(brain, query, **options):
    return [hit.id for hit in brain.search(query, **options)]


def finds_by_meaning(brain):
    return all(paths(brain, query)[:1] == [path] for query, path in BY_MEANING.items())


def say(brain, *texts, thread="t", at=None):
    """Messages whose ids are the thread's name and their place. `Ana> text` names the speaker."""
    messages = []
    for place, text in enumerate(texts):
        name, _, content = text.rpartition("> ")
        messages.append(
            {"role": "user", "name": name, "content": content, "id": f"{thread}{place}"}
        )
    brain.add_messages(messages, thread_id=thread, at=at)
