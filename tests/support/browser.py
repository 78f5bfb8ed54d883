"""Reads a page in headless Chromium, through Playwright."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

_DRAWN = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)));"


class Reader:
    """One tab, and the questions that the tests ask of it."""

    def __init__(self, page):
        self.page = page
        self.fetched, self.troubles = [], []
        page.on("request", lambda request: self.fetched.append(request.url))
        for event in ("pageerror", "console", "dialog"):
            page.on(event, self._note_trouble)

    def _note_trouble(self, trouble):
        self.troubles.append(trouble)
        if hasattr(trouble, "dismiss"):  # a dialog would hold the page up
            trouble.dismiss()

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def open(self, path, width=1280, height=720, scheme="light", motion="reduce"):
        self.resize(width, height)
        self.page.emulate_media(color_scheme=scheme, reduced_motion=motion)
        self.page.goto(path.as_uri())

    def value(self, script):
        """Of some JavaScript, once the page has been drawn again."""
        return self.page.evaluate(f"async () => {{ {_DRAWN} return {script}; }}")

    def each(self, selector, script="it.textContent"):
        """For the elements that a reader can see."""
        visible = "all.filter(it => it.checkVisibility())"
        program = f"async all => {{ {_DRAWN} return {visible}.map(it => {script}); }}"
        return self.page.locator(selector).evaluate_all(program)

    def first(self, selector, words=""):
        return self.page.locator(selector).filter(has_text=words, visible=True).first


@pytest.fixture(name="chromium", scope="module")
def chromium_fixture():
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert program, "Install Chromium, or set CHROMIUM to the path of Chromium or Chrome."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(name="browser")
def browser_fixture(chromium):
    """Whatever the test does, the page must fetch nothing, and raise no error or dialog."""
    with chromium.new_page() as page:
        yield (reader := Reader(page))
    assert len(reader.fetched) == 1 and reader.troubles == []
