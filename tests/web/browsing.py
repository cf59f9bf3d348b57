"""Fixtures for headless Chromium. A page fails its test if it errs or reaches another host."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 60_000  # only a failure waits this long


def installed(*names):
    """The path of the first of these programs that is found."""
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed.")
    return program


@pytest.fixture(scope="module")
def browser():
    program = installed("chromium-headless-shell", "chromium", "google-chrome")  # lightest first
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def profile(browser, **options):
    """The first tab of a new browser profile. Its other tabs are checked too."""
    faults, hosts = [], set()
    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield context.new_page()
    assert not faults
    assert hosts <= {"127.0.0.1", None}


@pytest.fixture
def page(browser):
    with profile(browser, viewport={"width": 1200, "height": 800}) as tab:
        yield tab


@pytest.fixture
def phone(browser):
    screen = {"width": 390, "height": 780}
    with profile(browser, viewport=screen, has_touch=True, is_mobile=True) as tab:
        yield tab
