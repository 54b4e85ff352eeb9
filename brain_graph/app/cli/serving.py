"""Commands that serve a memory: as a page for a browser, and to hosts that speak MCP."""

import logging
import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from brain_graph.app.cli.shell import VaultOption, opened, say
from brain_graph.brain import Brain
from brain_graph.errors import BrainError, InvalidInputError, NotFoundError
from brain_graph.services import Services

commands = typer.Typer()

log = logging.getLogger(__name__)


@commands.command()
def ui(
    vault: VaultOption = None,
    user: Annotated[
        str | None, typer.Option(help="Show this user; --vault is then the root of a `Brains`.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Show the memory in a browser: today, the profile, threads, search and decisions."""
    if not all(map(find_spec, ("jinja2", "starlette", "uvicorn"))):
        raise BrainError("This command needs an extra: pip install 'brain-graph[ui]'")
    import uvicorn

    from brain_graph.app.ui.app import build_app

    with _memory(vault, user) as (brain, name), _listening(port) as listener:
        token = secrets.token_urlsafe(24)
        app = build_app(brain, token, name)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"
        say(f"The page is at {address}")
        say("Anyone on this machine who has that address can use it. Ctrl-C stops it.", error=True)
        if browser:
            # A text browser would not return before it has the page.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        # No access log, which would hold the token and every search.
        config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


@contextmanager
def _memory(vault: Path | None, user: str | None) -> Iterator[tuple[Brain, str]]:
    """Open a memory that exists, and yield it with its name."""
    from brain_graph.brains import Brains

    root = vault or os.environ.get("BRAIN_VAULT") or "."
    with Brains(root) as brains:
        users = brains.users()
        some = ", ".join(users[:10]) or "none"
        if user is not None and (user in users or brains.vault_of(user).is_dir()):
            yield brains.for_user(user), user
        elif user is not None:
            raise NotFoundError(f"{root} has no user {user!r}. Its users: {some}")
        elif users:
            raise InvalidInputError(
                f"{root} holds a vault for each user; name one with --user: {some}"
            )
        else:
            with opened(vault) as services:
                name = Path(services.core.vault.location).name
            with Brain(vault) as brain:
                yield brain, name


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise BrainError(f"Port {port} cannot be used: {error.strerror}") from error


@commands.command()
def mcp(
    vault: VaultOption = None,
    group: Annotated[
        list[str] | None, typer.Option(help="Serve only this group of tools. May be repeated.")
    ] = None,
    thread: Annotated[
        str | None, typer.Option(help="The thread whose working memory the host uses.")
    ] = None,
    http: Annotated[bool, typer.Option("--http", help="Streamable HTTP, not stdio.")] = False,
    host: Annotated[
        str | None,
        typer.Option(help="Else 127.0.0.1. Beyond loopback, set BRAIN_MCP_TOKEN as well."),
    ] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Else 8765.")] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(help="Another name by which clients call this server. May be repeated."),
    ] = None,
) -> None:
    """Serve the tools and the heartbeat over the Model Context Protocol, and watch the vault."""
    if not http and (host or port or allow_host):
        raise InvalidInputError("--host, --port and --allow-host need --http")
    if not find_spec("mcp"):
        raise BrainError("This command needs an extra: pip install 'brain-graph[mcp]'")
    import asyncio

    import uvicorn

    from brain_graph.adapters.mcp_server import (
        TOKEN_VARIABLE,
        Access,
        build_server,
        http_app,
        in_url,
        serve_stdio,
    )

    token = os.environ.get(TOKEN_VARIABLE, "").strip() if http else None
    access, port = Access(host or "127.0.0.1", allow_host or (), token or None), port or 8765
    with _watched(vault) as services:
        server = build_server(services.fresh, group or (), thread)
        if http:
            root = services.core.vault.location
            say(f"Serving {root} at http://{in_url(access.host)}:{port}/mcp", error=True)
            uvicorn.run(http_app(server, access), host=access.host, port=port, log_level="warning")
        else:
            asyncio.run(serve_stdio(server))


@contextmanager
def _watched(vault: Path | None) -> Iterator[Services]:
    """Open a vault, and start its watcher in a thread: a host gives up on a slow server."""
    with opened(vault) as services:
        starting = threading.Thread(target=_watch, args=(services,), daemon=True)
        starting.start()
        try:
            yield services
        finally:
            starting.join()


def _watch(services: Services) -> None:
    try:
        services.thalamus.watch()
    except (BrainError, OSError) as error:
        log.warning("The watcher did not start, so edits are noticed at each call: %s", error)
