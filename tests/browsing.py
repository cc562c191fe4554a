"""Headless Chromium on a real server."""

import shutil
from contextlib import ExitStack

import pytest

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>触电</b>"


@pytest.fixture(scope="module")
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens a page as one more user. No script may fail, and nothing may come from elsewhere."""
    errors, foreign, pages = [], [], []

    def visit(server, view="", name=None, password=None):
        page, address = contexts.enter_context(browser.new_context()).new_page(), server.base_url

        def note(request):
            if not request.url.removeprefix("blob:").startswith(str(address)):
                foreign.append(request.url)

        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", note)
        page.goto(f"{address}#{view}")
        if name:
            page.get_by_label("用户名").fill(name)
            page.get_by_label("密码").fill(password)
            page.keyboard.press("Enter")
        pages.append(page)
        return page

    with ExitStack() as contexts:
        yield visit
        assert (errors, foreign) == ([], [])
        for page in pages:
            assert (page.title(), page.locator("main img").count()) == ("gongdan", 0)
