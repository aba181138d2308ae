import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

PATIENCE = 120
"""Seconds. A first run compiles the kernels."""


@dataclass
class RunningApp:
    process: subprocess.Popen
    address: str
    temporary: Path

    def copies(self):
        return [name for _, _, names in os.walk(self.temporary) for name in names]


@contextmanager
def running_app(temporary):
    pytest.importorskip("shiny", reason="the extra `app` is not installed")
    code = "import sys; from itemfair.cli import main; sys.exit(main(['app', '--no-browser']))"
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, env=environment
    ) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())[0]
            yield RunningApp(process, address, temporary)
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("app")) as running:
        yield running


@pytest.fixture
def own_app(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("own-app")) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    sync_api.expect.set_options(timeout=1000 * PATIENCE)
    with sync_api.sync_playwright() as playwright:
        on_path = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
        program = os.environ.get("ITEMFAIR_CHROMIUM") or next(
            filter(None, on_path), playwright.chromium.executable_path
        )
        if not Path(program).exists():
            pytest.skip("there is no Chromium on PATH or at ITEMFAIR_CHROMIUM")
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A fresh browser profile, whose requests must all go to the app."""
    with browser.new_context() as context:
        context.set_default_timeout(1000 * PATIENCE)
        page, addresses, errors = context.new_page(), [], []
        page.on("request", lambda request: addresses.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert all(address.startswith(("http://127.0.0.1:", "data:")) for address in addresses)
    assert not errors
