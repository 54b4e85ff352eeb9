from uuid import UUID

import pytest

from brain_graph import Brains
from brain_graph.errors import VaultError
from tests.support.harness import file_bytes
from tests.support.postgres import table_bytes
from tests.support.servers import serving

IDS = ["Ana@example.com", "ana@example.com", "../김지은", 42, UUID(int=7)]


@pytest.fixture
def url(backend):
    return backend.get("database_url")


@pytest.fixture
def machine(url, tmp_path):
    opened = []

    def start(name="one", root="users", **options):
        given = {"embeddings": None, "index_dir": tmp_path / name, "database_url": url, **options}
        opened.append(Brains(root if url else tmp_path / root, **given))
        return opened[-1]

    yield start
    for brains in opened:
        brains.close()


def test_users_are_listed_by_the_ids_that_were_given(machine):
    brains = machine()
    assert brains.users() == []
    for user in IDS:
        brains.for_user(user).write("scratch", "heron")
    brains.for_user("only looked").search("heron")
    brains.for_user("stored").store().put(("a",), "k", {"text": "tea"})
    machine(root="users2").for_user("elsewhere").write("scratch", "heron")
    assert machine("other").users() == sorted([*map(str, IDS), "stored"])


def test_a_deleted_user_leaves_no_byte_and_may_start_afresh(machine, url, tmp_path):
    one, other = machine(), machine("other" if url else "one")
    for user in ("zorblax", "bo"):
        one.for_user(user).add_messages([("user", f"I am {user}, a heron")], thread_id="t")
        assert other.for_user(user).search("heron")

    assert (one.delete_user("zorblax"), one.delete_user("zorblax")) == (True, False)

    assert other.users() == ["bo"]
    left = file_bytes(tmp_path, caches=True)
    assert [name for name, data in left.items() if b"zorblax" in name.encode() + data] == []
    assert not url or b"zorblax" not in table_bytes(url)
    assert other.for_user("zorblax").search("heron") == []
    other.for_user("zorblax").write("scratch", "egret")
    assert one.for_user("zorblax").search("egret")
    assert one.for_user("bo").search("heron")


def test_a_vault_from_before_users_were_marked_is_listed_by_name_or_once_opened(tmp_path, caplog):
    with Brains(tmp_path, embeddings=None) as brains:
        for user in ("bo", "Ana"):
            brains.for_user(user).write("scratch", "heron")
            (brains.vault_of(user) / "_brain/user.json").unlink()
    assert brains.users() == ["bo"]
    assert brains.vault_of("Ana").name in caplog.text
    with brains:
        brains.for_user("Ana").search("heron")
    assert brains.users() == ["Ana", "bo"]


def test_vectors_on_a_chroma_server_go_too_or_nothing_does(tmp_path):
    import chromadb

    with serving(["chroma", "run", "--path", "data", "--host", "127.0.0.1"], tmp_path) as url:
        brains = Brains(tmp_path / "users", chroma_url=url, chroma_timeout_seconds=20)
        for user in ("ana", "bo"):
            brains.for_user(user).write("scratch", "The heron nests in March")
            brains.for_user(user).sync()
        server = chromadb.HttpClient(host=url)
        assert server.count_collections() == 2
        brains.delete_user("ana")
        assert server.count_collections() == 1
    with brains, pytest.raises(VaultError, match="not deleted"):
        brains.delete_user("bo")
    assert brains.users() == ["bo"]
