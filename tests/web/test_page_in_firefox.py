"""Playwright drives only its own build of Firefox, so this uses Mozilla's driver."""

import pytest
from marionette_driver import By
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from p2v_stream.formats.reading import Reading
from tests.services.deployment import eventually
from tests.web.browsing import PATIENCE_MS, installed
from tests.web.sample_site import CITED, address

OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


@pytest.fixture
def firefox(tmp_path):
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    driver = Marionette(
        bin=installed("firefox-esr", "firefox"),
        app="fxdesktop",
        port=0,
        headless=True,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "log"),
        prefs=OFFLINE | downloads,
    )
    try:
        driver.start_session()
        driver.timeout.implicit = PATIENCE_MS / 1000
        yield driver
    finally:
        driver.cleanup()


def test_a_search_becomes_a_bibtex_file_of_related_papers(firefox, site, tmp_path):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    firefox.navigate(address(site, "cite"))
    find("[type=search]").send_keys("quokkas", Keys.ENTER)
    find(".papers h3 a:has(math)").click()
    fraction = find(".abstract mfrac").find_elements(By.CSS_SELECTOR, "mi, mn")
    assert fraction[0].rect["y"] < fraction[1].rect["y"]
    find(".actions input").click()
    firefox.go_back()
    find(".papers li:has(:checked) h3 a:focus")

    firefox.find_element(By.PARTIAL_LINK_TEXT, "Collection").click()
    find("#list-related").click()
    find(".why")
    find(".toolbar > button:last-of-type").click()
    find("[aria-label='This page'] button").click()
    file = tmp_path / "papers.bib"
    eventually(lambda: file.exists() and file.stat().st_size)  # it is moved there once it is whole
    titles = [found.event.title for found in Reading(file)]
    assert len(titles) == 20
    assert CITED["title"] in titles
