import pytest

from tests.support.harness import file_bytes
from tests.support.postgres import table_bytes


@pytest.fixture(params=["files", "postgres"])
def reopen(request, open_brain, vault, tmp_path):
    """Opens one vault, on each back end. `reopen.stored()` is every byte of it."""
    if request.param == "files":
        options, stored = {}, lambda: b"".join(file_bytes(vault, caches=True).values())
    else:
        url = request.getfixturevalue("database_url")
        options = {"root": "shop", "database_url": url, "index_dir": str(tmp_path / "cache")}
        stored = lambda: table_bytes(url)  # noqa: E731

    def open_(*kinds):
        return open_brain(kinds=kinds, **options)

    open_.stored = stored
    return open_
