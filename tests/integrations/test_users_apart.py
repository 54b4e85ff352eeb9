"""One user's words never reach another: by the server's auth, one `Brain`, a root or a tool."""

import asyncio
import json
import shutil
from itertools import count
from uuid import uuid4

import pytest
from langchain.agents import create_agent
from langchain_core.runnables import RunnableLambda
from langgraph_sdk.auth.types import StudioUser

from brain_graph import Brain, Brains
from brain_graph.errors import NoUserError, RefusedError, SecondUserError, VaultError
from tests.support.harness import attempt, call, file_bytes, run_cli, write_note
from tests.support.models import scripted
from tests.support.postgres import table_bytes

ALLERGY, QUESTION = "I am allergic to shellfish", "Am I allergic to shellfish?"
THREADS = count()


@pytest.fixture
def url(backend):
    return backend.get("database_url")


@pytest.fixture
def start(url, tmp_path, clock):
    """Opens a `Brain` or `Brains` as a new process would."""
    opened = []

    def open_(kind=Brain, name="memory", **options):
        there = {"database_url": url, "index_dir": tmp_path / "caches"} if url else {}
        given = {"embeddings": None, "clock": clock, **there, **options}
        opened.append(kind(name if url else tmp_path / name, **given))
        return opened[-1]

    yield open_
    for brain in opened:
        brain.close()


@pytest.fixture
def stored(url, tmp_path):
    return lambda: str(table_bytes(url) if url else file_bytes(tmp_path, caches=True))


def config(**configurable):
    return {"configurable": {"thread_id": f"t{next(THREADS)}", **configurable}}


def say(agent, user, text):
    return agent.invoke({"messages": [("user", text)]}, config(), context={"user_id": user})


def use(brain, user, name, prefix="brain", **arguments):
    tool = next(t for t in brain.tools(prefix=prefix) if t.name == f"{prefix}_{name}")
    return json.loads(tool.invoke(arguments, config(user_id=user)))


@pytest.mark.parametrize(
    "developer",
    [StudioUser("owner", True), StudioUser(None), {"kind": "StudioUser", "identity": "owner"}],
)
def test_the_owner_of_the_key_is_no_end_user(tmp_path, developer):
    with Brains(tmp_path, embeddings=None) as brains:
        agent = create_agent(model := scripted("ok"), middleware=[brains.middleware()])
        auth = {"langgraph_auth_user": developer, "langgraph_auth_user_id": "owner"}
        for user, text in (("ana", ALLERGY), ("bo", QUESTION)):
            agent.invoke({"messages": text}, config(**auth), context={"user_id": user})
        # Where the request has none, the server makes the key's owner the `user_id`.
        owner = developer["identity"] if isinstance(developer, dict) else developer.identity
        with pytest.raises(NoUserError):
            agent.invoke({"messages": QUESTION}, config(**auth, user_id=owner))
        assert ALLERGY not in model.calls[-1].text
        assert brains.users() == ["ana", "bo"]


@pytest.mark.parametrize(("custom_auth", "user"), [("", "ana"), ('{"path": "a.py:a"}', "owner")])
def test_a_cron_under_langsmiths_auth_is_the_key_owners(tmp_path, monkeypatch, custom_auth, user):
    monkeypatch.setenv("LANGGRAPH_AUTH_TYPE", "langsmith")
    monkeypatch.setenv("LANGGRAPH_AUTH", custom_auth)
    with Brains(tmp_path, embeddings=None) as brains:
        run = config(langgraph_auth_user={"identity": "owner"}, user_id="ana")
        RunnableLambda(lambda text: brains.write("fact", text)).invoke(ALLERGY, run)
        assert brains.users() == [user]


def test_a_second_user_is_refused_before_anything_is_shown_or_stored(start, stored):
    say(create_agent(scripted("ok"), middleware=[start().middleware()]), "ana", ALLERGY)
    brain, model = start(), scripted("ok")
    agent, asked = create_agent(model, middleware=[brain.middleware()]), [("user", "zorblax")]
    silent = create_agent(model, middleware=[brain.middleware(inject=False)])
    signed_in = config(langgraph_auth_user={"identity": "bo"}, user_id="ana")
    in_a_node = (
        lambda _: brain.heartbeat("allergy"),
        lambda _: brain.retriever().invoke("allergy"),
        lambda _: brain.facts.all(),
        lambda _: brain.add_messages(asked, thread_id="t"),
    )
    for run in (
        lambda: say(agent, "bo", "zorblax"),
        lambda: say(silent, "bo", "zorblax"),
        lambda: asyncio.run(agent.ainvoke({"messages": asked}, config(user_id="bo"))),
        lambda: agent.invoke({"messages": asked}, signed_in),
        lambda: brain.with_memory(model).invoke(asked, config(user_id="bo")),
        lambda: say(start().graph("agent"), "bo", "zorblax"),
        lambda: say(start(model=model).graph("agent"), "bo", "zorblax"),
        *(lambda f=f: RunnableLambda(f).invoke(0, config(user_id="bo")) for f in in_a_node),
    ):
        with pytest.raises(SecondUserError, match=r"Brains.*shared") as raised:
            run()
        assert "ana" not in str(raised.value)
    assert use(start(), "bo", "search", query="allergic")["code"] == "second_user"
    assert use(start(), "bo", "write", type="fact", content="zorblax")["code"] == "second_user"
    assert not model.calls
    assert "zorblax" not in stored()

    say(agent, "ana", QUESTION)
    agent.invoke({"messages": QUESTION}, config())
    assert [ALLERGY in each.text for each in model.calls] == [True, True]


def test_tools_alone_keep_a_vault_to_the_first_user_who_writes(start):
    brain = start()
    assert all(use(brain, user, "search", query="tea")["success"] for user in ("bo", "ana"))
    assert use(brain, "ana", "write", type="fact", content=ALLERGY)["success"]
    assert use(brain, "bo", "get", type="profile")["code"] == "second_user"


def test_a_team_memory_and_a_store_serve_every_user(start):
    team, by_prefix = start(), start(name="other")
    agent = create_agent(model := scripted("ok"), middleware=[team.middleware(capture=False)])
    put = RunnableLambda(lambda user: by_prefix.store().put((user,), "k", {}))
    for user in ("ana", "bo"):
        note = {"type": "working", "content": f"The ferry of {user} leaves at nine"}
        assert use(team, user, "write", **note)["success"]
        assert use(by_prefix, user, "write", prefix="team", **note)["success"]
        put.invoke(user, config(user_id=user))
        say(agent, user, "When does the ferry leave?")
    assert "ferry of ana" in model.calls[-1].text


def test_a_root_of_users_is_not_a_vault(start, stored):
    brains = start(Brains, "users")
    brains.for_user("ana").write("fact", ALLERGY)
    brains.close()
    before = stored()
    for use_it in (lambda b: b.search("allergic"), lambda b: b.write("fact", "I keep bees")):
        with pytest.raises(VaultError, match="for_user"):
            use_it(start(Brain, "users"))
    assert stored() == before
    assert start(Brain, "users/team").search("allergic") == []


def test_the_command_refuses_a_root(tmp_path):
    with Brains(tmp_path, embeddings=None) as brains:
        brains.for_user("ana").write("fact", ALLERGY)
    done = run_cli("search", "allergic", vault=tmp_path, check=False)
    assert (done.returncode, "is not a vault" in done.stderr) == (1, True)
    assert not (tmp_path / "_brain").exists()


def test_a_vault_that_became_a_root_keeps_its_own_memories(start):
    start().write("fact", "I keep bees")
    start(Brains).for_user("ana").write("fact", ALLERGY)
    assert {hit.text for hit in start().search("bees allergic")} == {"I keep bees"}


def test_vaults_inside_a_vault_are_out_of_sight(vault, open_brain, tmp_path):
    with Brains(vault / "app/users", embeddings=None) as brains:
        brains.for_user("ana").write("fact", ALLERGY)
        ana = brains.vault_of("ana").relative_to(vault).as_posix()
    write_note(vault, f"{ana}/Diary.md", "- [ ] Test for shellfish 📅 2026-03-03")
    write_note(vault, "Old/_brain/memory/facts.md", ALLERGY)
    own = ["Old/Heron.md", "Notes/_Brain/Heron.md", f"card-{'a' * 24}/Heron.md"]
    for path in own:
        write_note(vault, path, "A heron")
    brain = open_brain()
    assert {hit.path for hit in brain.search("shellfish heron")} == set(own)
    assert brain.commitments.all() == []
    for path in (f"{ana}/Diary.md", f"{ana}/_brain/memory/facts.md", "Old/_brain/memory/facts"):
        assert attempt(brain, "brain_get", type="id", key=path)["code"] == "refused"
    run_cli("export", tmp_path / "export.jsonl", vault=vault)
    assert "shellfish" not in (tmp_path / "export.jsonl").read_text()


@pytest.mark.parametrize("root", ["", "app/users"])
def test_what_a_vault_once_read_of_a_user_goes_with_that_user(vault, open_brain, clock, root):
    with Brains(vault / root, embeddings=None) as brains:
        # Until the folder is a vault, it is read as every user's folder once was.
        (outer := open_brain()).sync()
        diary = "Zorblax bites.\n- [ ] Feed zorblax 📅 2026-03-03"
        write_note(brains.vault_of("ana"), "Diary.md", diary)
        assert outer.search("zorblax")
        clock.advance(days=1)
        outer.consolidate("full")
        outer.close()
        brains.for_user("ana").write("fact", ALLERGY)
        if root:
            # This file says which exclusions were followed, and then knew of no nested vault.
            older = shutil.ignore_patterns("forgetting.json")
            copy = open_brain(shutil.copytree(vault, vault.with_name("copy"), ignore=older))
            assert (copy.search("zorblax"), copy.commitments.all()) == ([], [])
        assert brains.delete_user("ana")
    assert [n for n, data in file_bytes(vault, caches=True).items() if b"orblax" in data] == []


def test_no_tool_reads_the_raw_files(start):
    brain = start()
    brain.store().put(("ana",), "k", {"text": "zorblax"})
    for kind in ("file", "id"):
        for path in (
            "_brain/store/items.jsonl",
            " ./_brain//store/./items.jsonl ",
            "_brain\\store\\items.jsonl",
            "_brain/store/items.jsonl#2",
            "_brain/config.toml",
        ):
            assert attempt(brain, "brain_get", type=kind, key=path)["code"] == "refused"
    assert brain.retriever(path="_brain/store").invoke("zorblax") == []
    assert call(brain, "brain_get", type="file", key="_brain/soul.md")["content"]


def test_nor_a_copy_of_them_or_a_link_to_them(vault, brain):
    brain.store().put(("ana",), "k", {"text": "zorblax"})
    log = vault / "_brain/store/items.jsonl"
    copies = [
        *("_BRAIN/Store/Items.JSONL", "_brain./store/items.jsonl.", "_brain/forgotten (1).jsonl"),
        *("_brain/shown/t.jsonl", "_brain/set-aside/store/items.jsonl.txt"),
    ]
    for path in copies:
        write_note(vault, path, log.read_bytes())
    (vault / "link.md").symlink_to(log)
    (vault / "_brain/conversations").mkdir()
    (vault / "_brain/conversations/link.jsonl").symlink_to(log)
    (vault / "folder").symlink_to(log.parent)
    run_cli("export", vault / "backup.jsonl", vault=vault)
    for path in (*copies, "link", "folder/items.jsonl", "backup.jsonl"):
        with pytest.raises(RefusedError):
            brain.get("file", path)
    assert "zorblax" not in brain.get("file", "_brain/conversations/link.jsonl")


def test_a_conversation_is_read_as_it_stands(start):
    brain, edited = start(), str(uuid4())
    for text in ("My salary is 90", "My salary is private"):
        brain.add_messages([{"role": "user", "content": text, "id": edited}], thread_id="t")
    text = brain.get("file", brain.search("salary")[0].path)
    assert [json.loads(line)["content"] for line in text.splitlines()] == ["My salary is private"]
