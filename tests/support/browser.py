"""Real Chromium, for tests that need a page."""

import os
import shutil

import pytest

# The first is quickest: the others also build a window, with pages of its own, for each test.
BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium, live_server, transactional_db, project):
    """`open_page(reviewer, "approvals")`: a signed-in page. Script and CSP errors fail the test."""
    contexts, errors = [], []

    def note(message):
        if message.type == "error" and "Content Security Policy" in message.text:
            errors.append(message.text)

    def open_page(person, path="", *, width=1360, height=900, **options):
        contexts.append(chromium.new_context(viewport={"width": width, "height": height}, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", note)
        cookies = [
            {"name": c.key, "value": c.value, "url": live_server.url} for c in person.client.cookies.values()
        ]
        contexts[-1].add_cookies(cookies)
        page.goto(live_server.url + (path if path.startswith("/") else f"/p/{project.id}/{path}"))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors
