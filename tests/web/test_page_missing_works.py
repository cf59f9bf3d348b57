"""Works that a library only cites stay in a collection, and a collection stays with its library."""

from contextlib import closing
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from p2v_stream import P2V
from p2v_stream.formats.reading import Reading
from tests.helpers import JournalWriter
from tests.services.deployment import eventually
from tests.web.sample_site import address, button, link, listed
from tests.web.serving import served

TREES = ["ash", "beech", "birch", "cedar", "elm", "fir", "hazel", "larch", "lime", "maple", "oak"]
TREES += ["pine", "rowan", "yew"]
COMMON = "Moss A., Fern B., Lichens of the northern coast, Coastal Notes, 12, 3, pp. 1-9, (1998)"
SINGLE = [  # each is cited once, and so has no row
    f"{tree.title()} Q., On the bark of the {tree} in {season}, Woods, {at + 1}, pp. 4-9, ({year})"
    for at, tree in enumerate(TREES)
    for season, year in (("winter", 2001), ("summer", 2002))
]
PAPERS = [
    {"id": "a", "title": "Bark in winter", "reference_texts": [COMMON, *SINGLE[::2]]},
    {"id": "b", "title": "Bark in summer", "reference_texts": [COMMON, *SINGLE[1::2]]},
]


@pytest.fixture
def woods(tmp_path):
    P2V(tmp_path / "woods", threads=1, effort=0.01).train(PAPERS)
    return SimpleNamespace(state=tmp_path / "woods", log=tmp_path / "log")


def works(page):
    return page.locator(".papers h3")


def downloaded(page, control, folder):
    with page.expect_download() as download:
        control.click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return [found.event for found in Reading(path)]


def test_a_missing_work_is_collected_and_downloaded_and_becomes_its_paper(page, woods, tmp_path):
    with closing(JournalWriter(woods.state)) as writer, served(woods.state, woods.log) as site:
        page.goto(address(site, "collection", id=["a", "b"]))
        button(page, "Add all to my collection").dblclick()
        expect(page.get_by_text("Added 2 papers")).to_be_visible()
        button(page, "Undo").click()
        expect(link(page, "Collection 2")).to_have_count(0)
        button(page, "Add all to my collection").click()

        link(page, "Collection 2").click()
        expect(page.locator("h1")).to_have_text("Your collection")
        link(page, "Missing works").click()
        page.get_by_label(f"Collect {COMMON}").check()
        link(page, "Next").click()
        expect(works(page)).to_have_count(9)
        page.get_by_label(f"Collect {SINGLE[-1]}").check()
        for group, size in {"This page": 9, "All 29": 29}.items():
            button(page, "Download").click()
            choices = page.get_by_role("group", name=group)
            assert len(downloaded(page, button(choices, "RIS"), tmp_path)) == size

        page.locator("#list-papers").click()
        titles = [paper["title"] for paper in PAPERS]
        expect(works(page)).to_have_text([*titles, COMMON, SINGLE[-1]])
        expect(page.get_by_text("This library does not know")).to_have_count(0)
        whole = page.get_by_role("group", name="Download the collection")
        for name in ("BibTeX", "RIS", "CSV"):
            work = downloaded(page, button(whole, name), tmp_path)[2]
            assert [author.name for author in work.authors] == ["A. Moss", "B. Fern"]
            assert (work.title, work.venue) == ("Lichens of the northern coast", "Coastal Notes")
            assert (work.published, work.volume, work.issue) == ("1998", "12", "3")

        button(page, "Share").click()
        shared = page.get_by_label("Share").input_value()
        titles += ["Lichens of the northern coast", "On the bark of the yew in summer"]
        writer.write(
            {"id": "c", "title": titles[2], "authors": ["Ann Moss"], "published": "1998"},
            {"id": "d", "title": titles[3], "authors": ["Quentin Yew"], "published": "2002"},
        )
        eventually(lambda: site.http.get("/api/v1/paper?id=d").is_success)
        page.reload()
        expect(listed(page)).to_have_text(titles)
        page.goto(address(site, "paper", id="d"))
        expect(page.get_by_label("In my collection")).to_be_checked()
        page.goto(shared)
        expect(listed(page)).to_have_text(titles)
        expect(page.get_by_text("All are in yours.")).to_be_visible()


def test_each_library_at_one_address_has_its_own_collection(page, woods, state):
    with served(woods.state, woods.log) as site:
        page.goto(address(site, "stats"))
        page.evaluate("localStorage['p2v:1:collection:/'] = JSON.stringify(['a', 'b'])")  # of old
        page.goto(address(site, "collection"))
        page.reload()
        expect(listed(page)).to_have_count(2)
    port = "--port", site.url.rpartition(":")[2]
    with served(state, woods.log.with_name("second"), *port):
        page.reload()
        expect(page.get_by_text("Nothing is here yet")).to_be_visible()
        expect(page.get_by_text("In another library at this address")).to_contain_text("2 papers")
        link(page, "all papers").click()
        page.get_by_label("Collect all on this page").check()
        link(page, "Collection 20").click()
        button(page, "Remove all").click()
    with served(woods.state, woods.log.with_name("third"), *port):
        page.reload()
        expect(listed(page)).to_have_text([paper["title"] for paper in PAPERS])
