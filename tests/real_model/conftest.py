"""A real llama.cpp server for the tests marked `real_model`. docs/models.md says how to get one."""

import os
import shutil
import socket
import subprocess

import httpx
import pytest

from tests.support.harness import eventually


@pytest.fixture(scope="session")
def real_model_url(tmp_path_factory):
    """BRAIN_TEST_MODEL_URL as it is; else a server of our own on the file BRAIN_TEST_GGUF."""
    if url := os.environ.get("BRAIN_TEST_MODEL_URL"):
        yield url
        return
    model = os.environ.get("BRAIN_TEST_GGUF")
    program = os.environ.get("BRAIN_TEST_LLAMA_SERVER") or shutil.which("llama-server")
    if not model or not program:
        pytest.skip("set BRAIN_TEST_MODEL_URL, or BRAIN_TEST_GGUF with llama-server on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = tmp_path_factory.mktemp("llama") / "server.log"
    # A small model may never stop by itself, hence the limit on each reply.
    options = f"--host 127.0.0.1 --port {port} -c 4096 -np 1 -n 400 --seed 1 --offline".split()
    with log.open("wb") as output:
        server = subprocess.Popen([program, "-m", model, *options], stdout=output, stderr=output)

    def is_ready():
        assert server.poll() is None, log.read_text()
        try:
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    try:
        eventually(is_ready)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


@pytest.fixture
def real_brain(open_brain, real_model_url):
    return open_brain(
        model=f"openai:{os.environ.get('BRAIN_TEST_MODEL_NAME', 'local')}",
        model_base_url=real_model_url,
        model_context_tokens=4096,
        model_timeout_seconds=600,
    )
