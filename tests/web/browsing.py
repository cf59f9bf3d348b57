"""Fixtures for headless Chromium. A page fails its test if it errs or reaches another host."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    faults, hosts = [], set()
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MS)
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        tab.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield tab
    assert not faults
    assert hosts <= {"127.0.0.1", None}
