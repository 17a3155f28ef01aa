"""Real Chromium against a real server.

By default the server is the wheel, built and installed outside the checkout. While working on the
page, BROWSER_TEST_SITE=checkout serves the last `npm run build`, and a URL uses a running server.
"""

import os
import shutil
import subprocess
import sys
from functools import partial

import pytest
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import ROOT, WIDE, App
from tests.server.running import running_server

# Each context is a window, and its own toolbar would cost almost as much to load as the page.
# The list replaces Playwright's, so the second line repeats what matters of that.
LEAN = [
    "--disable-gpu",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,InitialWebUI,"
    "PaintHolding,OptimizationHints,MediaRouter,Translate,SpareRendererForSitePerProcess",
]
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)
SITE = os.environ.get("BROWSER_TEST_SITE", "wheel")


@pytest.fixture(scope="session")
def serve(tmp_path_factory, worker_id):
    """Starts a server, as `running_server` does, with deadlines that allow for a busy machine."""
    environment = installed_wheel(tmp_path_factory, worker_id) if SITE == "wheel" else {}
    return partial(running_server, environment, timeout_seconds=60, train_timeout_seconds=60)


@pytest.fixture(scope="session")
def site(serve):
    """The page's URL, ending in a slash."""
    if SITE.startswith("http"):
        yield SITE.rstrip("/") + "/"
        return
    with serve(workers=2) as server:
        yield server.url.rstrip("/") + "/"


def installed_wheel(tmp_path_factory, worker_id):
    """Returns the environment in which `tapewalk` is the wheel. Parallel workers share one."""

    def python(*arguments, **options):
        return subprocess.check_output([sys.executable, *arguments], text=True, **options)

    own = tmp_path_factory.getbasetemp()
    folder = own if worker_id == "master" else own.parent
    target = folder / "site"
    with FileLock(folder / "wheel.lock"):
        if not target.exists():
            python("-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
            (wheel,) = folder.glob("*.whl")
            python("-m", "pip", "install", "-q", "--no-deps", "--no-index", "-t", target, wheel)
    environment = {"PYTHONPATH": str(target)}
    found = python("-c", "import tapewalk; print(tapewalk.__file__)", env=os.environ | environment)
    assert found.startswith(str(target))
    return environment


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium")
    assert path, "The browser tests need chromium on PATH. `make chromium` installs it."
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=LEAN)
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser, site):
    """`visit("#example=xor", viewport=PHONE, color_scheme="dark")`, each in a fresh context.

    An uncaught exception or a breach of the Content-Security-Policy fails the test.
    """
    contexts, problems = [], []

    def on_console(message):
        if "Content Security Policy" in message.text:
            problems.append(message.text)

    def open_page(address="", *, before=None, **context_options):
        defaults = {
            "viewport": WIDE,
            "reduced_motion": "reduce",
            "permissions": ["clipboard-read", "clipboard-write"],
        }
        context = browser.new_context(**defaults | context_options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: problems.append(error.error.stack))
        context.on("console", on_console)
        page = context.new_page()
        if before:
            page.add_init_script(before)
        page.goto(address if address.startswith("http") else site + address)
        return App(page).settled()

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture
def app(visit):
    """A first visit on a wide screen."""
    return visit()
