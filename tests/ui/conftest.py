import shutil
from contextlib import ExitStack

import pytest

from support.needs import unmet
from tracking.kit import page_of, run_of
from typedburr.tracking import LocalTrackingClient
from typedburr.ui import create_app
from ui.browsing import serving, settled


@pytest.fixture
def tracker(tmp_path):
    return LocalTrackingClient("demo", tmp_path / "tracked runs")


@pytest.fixture(scope="module")
def browser():
    """For one module only: Playwright keeps an event loop running in this thread."""
    from playwright.sync_api import sync_playwright

    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if (program := next(found, None)) is None:
        unmet("The UI's tests need Chromium, and there is none on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def page(browser):
    """It must raise no error, and ask nobody but the server for anything."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    problems, requests = [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: "resource" in message.text or problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    foreign = [url for url in requests if not url.startswith(("file:", "http://127.0.0.1:"))]
    assert problems + foreign == []


@pytest.fixture
def served(page):
    """Gives the address of a server for a tracker's record."""
    with ExitStack() as servers:
        yield lambda tracker: servers.enter_context(serving(create_app(tracker.storage_dir)))
        page.goto("about:blank")


@pytest.fixture
def live(page, served):
    """Opens the served page of a run."""

    def open_run(tracker, *name):
        page.goto(f"{served(tracker)}#/run/{run_of(tracker, *name).id}")
        return settled(page)

    return open_run


@pytest.fixture
def saved(page):
    """Opens the page of a run that is one file."""

    def open_run(tracker, *name):
        page.goto("about:blank")
        page.goto(page_of(tracker, *name).as_uri())
        return settled(page)

    return open_run


@pytest.fixture(params=["live", "saved"])
def show(request):
    return request.getfixturevalue(request.param)
