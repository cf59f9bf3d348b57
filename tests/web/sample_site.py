"""A served library with a few papers that are hard to show, and ways to look at its page."""

import shutil
from contextlib import closing
from urllib.parse import urlencode

import pytest

from p2v_stream.formats.reading import Reading
from tests.helpers import PAPERS, UNSEEN, JournalWriter
from tests.web.serving import served

MARKUP = '<img src=x onerror="window.harmed=1"> Zebra <u>galaxy</u> ' + "long" * 30
MARKED = UNSEEN[0] | {
    "id": f"{MARKUP[:40]}/#?&",
    "title": MARKUP,
    "abstract": MARKUP + r" $\href{//example.org}{x} \style{color:red}{y} \text{<u>z</u>}$",
    "venue": MARKUP,
    "authors": [MARKUP],
    "metadata": {"shelf": MARKUP},
}
CITED, LACKED = PAPERS[7], "hep-th/9711200"
SENTENCE = "The quokka census began <u>there</u>."
WRITTEN = "Smith A. & Jones B., Wombats #1 of the southern islands, Marsupial Notes, 3, (1999)"
RICH = {
    "id": "10.1/quokka",
    "aliases": ["arXiv:1706.03762", "W42"],
    "title": r"Quokkas on K\"ahler $S^5$",
    "abstract": r"For $5 or $6, we count $\frac{N}{2}$ quokkas. Various cases, II.",
    "authors": [r"Jos\'e L. Barb\'on", "Ada Ostrova"],
    "published": "2024-03-01",
    "references": [CITED["id"], LACKED],
    "metadata": {"shelf": ["islands", "mammals"], "open": True},
}
SEQUEL = RICH | {
    "id": "10.1/sequel",
    "aliases": [],
    "title": "Quokkas again",
    "abstract": "$"
    + r"\times ".join([r"SU(2)_L"] * 9)
    + "$ counts quokkas, as does $x_j^2$. Various, II.",
    "authors": ["José Barbón", "Ada Ostrova"],
    "references": [RICH["id"], CITED["id"], LACKED],
    "reference_texts": [WRITTEN],
    "metadata": {"shelf": "islands"},
}


@pytest.fixture(scope="session")
def site(state, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    state = shutil.copytree(state, folder / "state")
    with closing(JournalWriter(state)) as writer:
        writer.write(
            MARKED,
            RICH,
            SEQUEL,
            {"citing": RICH["id"], "cited": CITED["id"], "context": SENTENCE},
            {"id": "merged"},
            {"id": "merged", "merged_into": SEQUEL["id"]},
        )
    with served(state, folder / "log") as server:
        yield server


def address(site, view, **query):
    return f"{site.url}/#/{view}?{urlencode(query, doseq=True)}"


def answer(site, route, **query):
    return site.http.get(f"/api/v1/{route}", params=query).raise_for_status().json()


def titles(site, route, **query):
    return [paper["title"] for paper in answer(site, route, k=20, **query)["results"]]


def listed(page):
    return page.locator(".papers h3 a")


def link(page, name):
    return page.get_by_role("link", name=name)


def button(page, name):
    return page.get_by_role("button", name=name)


def saved(page, control, folder):
    """The titles in the file that a button downloads."""
    with page.expect_download() as download:
        control.click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path.suffix, [found.event.title for found in Reading(path)]
