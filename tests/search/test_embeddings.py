import json
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from langchain_core.embeddings import Embeddings

from brain_graph.search import local_model
from brain_graph.search.providers import LocalProvider
from tests.support.harness import eventually, run_python
from tests.support.searching import finds_by_meaning, ids, paths, say, write_notes

MODEL = LocalProvider(local_model.DEFAULT_MODEL)


class Rearranged(Embeddings):
    """Another model as far as the index can tell: the local one with its dimensions moved."""

    def __init__(self, dimensions=slice(None)):
        self.kept = dimensions
        self.is_down = False

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        if self.is_down:
            raise ConnectionError("no route to the model")
        return MODEL.embed_query(text)[self.kept].tolist()


class Bilingual(Rearranged):
    """The local model behind a phrase book, as a multilingual one is too large for the suite."""

    def __init__(self, english):
        super().__init__()
        self.english = english

    def embed_query(self, text):
        known = (english for korean, english in self.english.items() if korean in text)
        return super().embed_query(next(known, text))


@pytest.mark.parametrize("fusion", ["score", "rrf"])
def test_a_translation_beats_a_stray_shared_word(open_brain, vault, fusion):
    english = {
        "미뤄졌지": "Why was the database migration delayed?",
        "미팅": "We agreed on a valuation at the investor meeting.",
        "예산안": "The budget was approved.",
    }
    notes = {
        "a.md": "The database migration was postponed because of the audit.",
        "b.md": "투자자 미팅에서 기업 가치를 합의했다.",
        "c.md": "예산안을 승인했다.",
        "d.md": "Omar approved my holiday.",
    }
    write_notes(vault, notes)
    brain = open_brain(embeddings=Bilingual(english), search={"fusion": fusion})
    assert paths(brain, "데이터베이스 이전은 왜 미뤄졌지?")[0] == "a.md"
    assert paths(brain, "Has the budget been approved?")[0] == "c.md"
    assert paths(brain, "Who approved my holiday?")[0] == "d.md"


def test_vectors_of_two_models_never_mix(open_brain, vault):
    write_notes(vault)
    for kept in (slice(None), slice(None, None, -1), slice(300)):
        with open_brain(embeddings=Rearranged(kept)) as brain:
            assert finds_by_meaning(brain)
    with open_brain(embeddings="local") as brain:
        assert brain.sync().embedded == 3
        assert finds_by_meaning(brain)


def test_sync_notices_another_model_of_the_same_name(open_brain, vault):
    write_notes(vault)
    open_brain(embeddings=Rearranged()).sync()
    assert open_brain(embeddings=Rearranged(slice(None, None, -1))).sync().embedded == 3


def test_a_failing_model_is_reported_once_and_catches_up(open_brain, vault, caplog):
    write_notes(vault)
    model = Rearranged()
    model.is_down = True
    brain = open_brain(embeddings=model)
    assert paths(brain, "puppy") + paths(brain, "sedan") == ["pet.md", "car.md"]
    report = brain.sync()
    assert report.waiting_for_vectors == 3
    assert "no route to the model" in report.warnings[0]
    assert caplog.text.count("is unavailable") == 1
    model.is_down = False
    eventually(lambda: finds_by_meaning(brain))
    assert brain.sync().warnings == []


def test_a_model_that_cannot_be_had_leaves_keywords(open_brain, vault, caplog, tmp_path):
    write_notes(vault)
    brain = open_brain(embeddings=f"local:{tmp_path / 'model'}")
    assert paths(brain, "puppy") + paths(brain, "sedan") == ["pet.md", "car.md"]
    assert caplog.text.count("is unavailable") == 1


def test_a_model_in_a_folder(open_brain, vault, tmp_path):
    MODEL.embed_query("Have it downloaded")
    downloaded = next(local_model.models_folder().glob("*all-MiniLM-L6-v2/snapshots/*"))
    folder = shutil.copytree(downloaded, tmp_path / "model")
    write_notes(vault)
    assert finds_by_meaning(open_brain(embeddings=f"local:{folder}"))


def test_an_english_model_has_no_vote_on_korean(open_brain, vault, counting):
    write_notes(vault, {"a.md": "예산안을 회의에서 승인했다", "b.md": "점심은 김치찌개를 먹었다"})
    brain = open_brain(embeddings="local")
    assert paths(brain, "예산 승인") == ["a.md"]
    assert paths(brain, "weather") == []
    assert paths(open_brain(embeddings=counting), "예산 승인")[0] == "a.md"


@pytest.fixture
def service():
    """A loopback server that answers as both embedding services do."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, self.headers["Authorization"], body))
            size = body.get("dimensions") or body.get("output_dimension")
            rows = [
                {"index": index, "embedding": MODEL.embed_query(text)[:size].tolist()}
                for index, text in enumerate(body["input"])
            ]
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps({"data": rows[::-1]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status = [], 200
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "size_field"), [("openai", "dimensions"), ("voyage", "output_dimension")]
)
def test_embedding_services(open_brain, vault, service, monkeypatch, name, size_field):
    monkeypatch.setenv(f"{name.upper()}_API_KEY", "test-key")
    write_notes(vault)
    assert finds_by_meaning(open_brain(embeddings=f"{name}:m:256", embedding_base_url=service.url))
    for path, authorization, body in service.requests:
        assert (path, authorization) == ("/v1/embeddings", "Bearer test-key")
        assert (body["model"], body[size_field]) == ("m", 256)
    purposes = {body.get("input_type") for _, _, body in service.requests}
    assert purposes == ({"query", "document"} if name == "voyage" else {None})


def test_a_refusing_service_is_named(open_brain, vault, service):
    service.status = 401
    write_notes(vault)
    brain = open_brain(embeddings="openai:m", embedding_base_url=service.url)
    assert "401" in brain.sync().warnings[0]
    assert paths(brain, "puppy") == ["pet.md"]


def test_a_missing_key_is_named(open_brain, vault):
    write_notes(vault)
    assert "VOYAGE_API_KEY" in open_brain(embeddings="voyage:m").sync().warnings[0]


class ChromaServer:
    def __init__(self, folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.folder = folder

    def start(self):
        command = [Path(sys.executable).with_name("chroma"), "run", "--host", "127.0.0.1"]
        command += ["--port", str(self.port), "--path", self.folder]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(self.is_up)

    def is_up(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def collections(self):
        path = "/api/v2/tenants/default_tenant/databases/default_database/collections"
        return httpx.get(self.url + path).json()

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def chroma_server(tmp_path):
    server = ChromaServer(tmp_path / "chroma")
    server.start()
    yield server
    server.stop()


def test_a_chroma_server_with_an_outage(open_brain, vault, tmp_path, chroma_server, caplog):
    write_notes(vault)
    brain = open_brain(embeddings="local", chroma_url=chroma_server.url)
    other = open_brain(tmp_path / "other", embeddings="local", chroma_url=chroma_server.url)
    say(other, "The violin needs strings.")
    assert finds_by_meaning(brain)
    assert ids(other, "musical instrument") == ["t0"]
    assert len(chroma_server.collections()) == 2
    assert not (vault / "_brain/index/vectors").exists()

    chroma_server.stop()
    say(brain, "The yacht left the marina.")
    assert ids(brain, "yacht")[0] == "t0"
    assert paths(brain, "puppy")[0] == "pet.md"
    assert caplog.text.count("Chroma is unavailable") == 1

    chroma_server.start()
    eventually(lambda: ids(brain, "sailing boat")[:1] == ["t0"])
    assert brain.sync().warnings == []

    chroma_server.stop()
    shutil.rmtree(chroma_server.folder)
    chroma_server.start()
    eventually(lambda: finds_by_meaning(brain))


def test_a_slow_download_does_not_hold_up_a_search(open_brain, vault, monkeypatch, tmp_path):
    """The hub is a loopback server that takes the connection and never answers."""
    write_notes(vault)
    with socket.create_server(("127.0.0.1", 0)) as hub:
        environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
            "FASTEMBED_CACHE_PATH": str(tmp_path / "models"),
        }
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        done = run_python(SEARCH_WITH_LITTLE_PATIENCE, vault)
    assert done.stdout.split() == ["pet.md", "car.md"]
    assert done.stderr.count("is unavailable") == 1


SEARCH_WITH_LITTLE_PATIENCE = """
    import sys
    from brain_graph import Brain
    from brain_graph.search import local_model
    local_model.SILENT_SECONDS = 0.5
    with Brain(sys.argv[1]) as brain:
        print(brain.search("puppy")[0].path, brain.search("sedan")[0].path)
"""
