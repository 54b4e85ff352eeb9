import gc
import os
import shutil
from functools import partial
from pathlib import Path

import platformdirs
import pytest
from hypothesis import HealthCheck, settings

from brain_graph import Brain
from evals.quickly import spare_repeated_work
from tests.support.harness import FakeClock
from tests.support.postgres import empty_schema

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

_SHARED_DATA = os.environ.get("BRAIN_TEST_DATA")

os.environ.update(
    ANONYMIZED_TELEMETRY="False",
    HF_HUB_DISABLE_TELEMETRY="1",
    LANGGRAPH_CLI_NO_ANALYTICS="1",
    LANGGRAPH_NO_VERSION_CHECK="true",
    LANGSMITH_TRACING="false",
)
# The one cache that tests share with the developer, so that the model is downloaded only once.
os.environ.setdefault(
    "FASTEMBED_CACHE_PATH", str(platformdirs.user_cache_path("brain-graph") / "models")
)

spare_repeated_work()


def pytest_collection_finish():
    # What the tests import is never garbage, and every full collection would walk it.
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _own_cache_folder(tmp_path_factory):
    """For the whole session, since fixtures of a wider scope open vaults too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("user-cache")))
        yield


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch, tmp_path_factory):
    """The developer's own vault, settings and keys play no part."""
    for name in list(os.environ):
        is_setting = name.startswith("BRAIN_") and not name.startswith("BRAIN_TEST_")
        if is_setting or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "no-config"))


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def vault(tmp_path):
    (root := tmp_path / "vault").mkdir()
    return root


@pytest.fixture
def database_url():
    """An empty PostgreSQL schema. Without a server, the test is skipped."""
    with empty_schema() as url:
        yield url


@pytest.fixture(params=["files", "postgres"])
def backend(request, tmp_path):
    """The options of `open_brain` for each back end in turn."""
    if request.param == "files":
        return {}
    url = request.getfixturevalue("database_url")
    return {"root": "acme", "database_url": url, "index_dir": tmp_path / "cache"}


@pytest.fixture
def open_brain(vault, clock):
    """Opens `vault` on `clock`, in UTC and with keywords only unless told otherwise."""
    opened = []

    def open_(root=vault, **options):
        opened.append(
            Brain(root, **{"embeddings": None, "clock": clock, "timezone": "UTC", **options})
        )
        return opened[-1]

    yield open_
    for brain in opened:
        brain.close()


@pytest.fixture
def open_either(open_brain, backend):
    """`open_brain`, on each back end in turn."""
    return partial(open_brain, **backend)


@pytest.fixture
def brain(open_brain):
    return open_brain()


@pytest.fixture
def shared_data():
    if not _SHARED_DATA or not Path(_SHARED_DATA).is_dir():
        pytest.skip("BRAIN_TEST_DATA does not name the folder of outside test data")
    return Path(_SHARED_DATA)


@pytest.fixture
def copy_vault(shared_data, tmp_path):
    """A writable copy of a vault in the outside test data."""

    def copy(name):
        root = shutil.copytree(shared_data / name, tmp_path / name)
        for path in [root, *root.rglob("*")]:
            path.chmod(0o755 if path.is_dir() else 0o644)
        return root

    return copy
