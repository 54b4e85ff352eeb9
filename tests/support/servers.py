"""Real servers on loopback, each in a process of its own."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.harness import eventually

BIN = Path(sys.executable).parent
PROJECT = Path(__file__).parents[2]


def plain_environment(**variables):
    """This process's environment without the developer's settings and keys."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("BRAIN_") and not name.endswith("_API_KEY")
    }
    return {**kept, **{name: str(value) for name, value in variables.items()}}


@contextmanager
def serving(command, folder, **variables):
    """Run `command --port N` in `folder`, logging to server.log there, and yield its URL."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    log = folder / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [BIN / command[0], *command[1:], "--port", str(port)],
            cwd=folder,
            env=plain_environment(XDG_CONFIG_HOME=folder / "no-config", **variables),
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def is_listening():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(is_listening, seconds=180)
        yield f"http://127.0.0.1:{port}"
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def dev_server(folder, *options, **variables):
    """`langgraph dev` with the langgraph.json in `folder`."""
    command = ["langgraph", "dev", "--no-browser", "--no-reload", *options]
    return serving(command, folder, **variables)
