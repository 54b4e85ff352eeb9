import os
import shutil
import socket
import threading
from contextlib import ExitStack

import pytest
import uvicorn
from playwright.sync_api import sync_playwright

from brain_graph.app.ui.app import build_app

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    """For one module only: async tests cannot run beside Playwright's event loop."""
    found = os.environ.get("BRAIN_TEST_CHROMIUM") or next(
        filter(None, map(shutil.which, BROWSERS)), None
    )
    if not found:
        pytest.skip("No Chromium on PATH, and BRAIN_TEST_CHROMIUM names none")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        launched = playwright.chromium.launch(executable_path=found, args=quiet)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, open_brain):
    """Opens a brain's page. The test fails on a console error, or a request to anywhere else."""
    faults = []
    with ExitStack() as stack:

        def visit_(brain, **options):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            origin = f"http://127.0.0.1:{listener.getsockname()[1]}/"
            config = uvicorn.Config(build_app(brain, "key", "test"), log_config=None, ws="none")
            server = uvicorn.Server(config)
            (thread := threading.Thread(target=server.run, args=([listener],))).start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("console", lambda message: faults.append(message.text))
            page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
            page.goto(f"{origin}?token=key")
            return page

        yield visit_
    assert faults == []
