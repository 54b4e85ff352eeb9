import pytest

from tests.extraction.helpers import listener


@pytest.fixture
def listening(open_brain):
    """Opens a memory whose model gives these items, and reads only when asked."""

    def open_(*items, **options):
        options.setdefault("model", listener(*items))
        return open_brain(**{"consolidation": {"automatic": False}, **options})

    return open_
