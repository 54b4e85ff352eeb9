import pytest


@pytest.fixture
def chat(brain, clock):
    """Tells one conversation, of the user and the assistant in turn, and lets some days pass."""

    def tell(*texts, days=1):
        roles = ["user", "assistant"] * len(texts)
        brain.add_messages(list(zip(roles, texts, strict=False)), thread_id=f"at {clock.now}")
        clock.advance(days=days, minutes=1)

    return tell
