import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.helpers import PAPERS
from tests.web.browsing import profile
from tests.web.sample_site import (
    LACKED,
    RICH,
    SEQUEL,
    WRITTEN,
    address,
    answer,
    button,
    link,
    listed,
    saved,
)


def ticks(page):
    return page.locator(".papers").get_by_role("checkbox")


def test_ticked_papers_survive_a_reload_and_lead_to_more(page, site, tmp_path):
    page.goto(address(site, "paper", id=SEQUEL["id"]))
    page.get_by_label("In my collection").check()
    page.goto(address(site, "search", q="quokkas"))
    expect(page.get_by_label("Collect Quokkas again")).to_be_checked()
    page.get_by_label("Collect all on this page").check()
    link(page, "Collection 2").click()
    page.reload()
    expect(listed(page)).to_have_text([SEQUEL["title"], "Quokkas on Kähler S5"])

    for name, suffix in {"BibTeX": ".bib", "RIS": ".ris", "CSV": ".csv"}.items():
        kind, found = saved(page, button(page, name), tmp_path)
        assert (kind, len(found), found[0]) == (suffix, 2, SEQUEL["title"])

    link(page, "Missing works").click()
    expect(page.locator(".papers h3")).to_have_text([LACKED, WRITTEN])
    expect(page.locator(".papers > li").first).to_contain_text("Cited by 2 papers")
    elsewhere = urlsplit(link(page, "Google Scholar").get_attribute("href"))
    assert parse_qs(elsewhere.query) == {"q": [WRITTEN]}
    link(page, "Related to all").click()
    ids = {"ids": [SEQUEL["id"], RICH["id"]]}
    related = site.http.post("/api/v1/collection/similar?k=100", json=ids).json()["results"]
    titles = [paper["title"] for paper in related]
    expect(listed(page)).to_have_text(titles[:20])
    ticks(page).first.check()  # which must not change the list that is downloaded
    for group, expected in {"This page": titles[:20], f"All {len(titles)}": titles}.items():
        button(page, "Download").click()
        choices = page.get_by_role("group", name=group)
        assert saved(page, button(choices, "RIS"), tmp_path)[1] == expected

    button(page, "Follow new papers").click()
    feed = site.http.get(page.get_by_label("Follow new papers").input_value())
    assert feed.headers["Content-Type"].startswith("application/atom+xml")
    assert feed.url.params.get_list("id") == [*ids["ids"], related[0]["id"]]
    page.keyboard.press("Escape")
    link(page, "Show on the map").click()
    expect(page).to_have_url(re.compile(r"#/\?collection="))


def test_opening_a_shared_collection_leaves_ones_own_alone(browser, page, site):
    page.goto(address(site, "search", q="quokkas"))
    page.get_by_label("Collect all on this page").check()
    link(page, "Collection 2").click()
    button(page, "Share").click()
    shared = page.get_by_label("Share").input_value()

    with profile(browser) as friend:
        friend.goto(address(site, "paper", id=PAPERS[3]["id"]))
        friend.get_by_label("In my collection").check()
        friend.goto(shared)
        expect(listed(friend)).to_have_count(2)
        expect(link(friend, "Collection 1")).to_be_visible()
        button(friend, "Add all to my collection").click()
        link(friend, "Collection 3").click()
        button(friend, "Remove all").click()
        expect(friend.get_by_text("Nothing is here yet")).to_be_visible()
        button(friend, "Undo").click()
        expect(listed(friend)).to_have_count(3)
        expect(listed(friend).first).to_have_text(PAPERS[3]["title"])


def test_a_collection_follows_other_tabs_merges_and_deletions(page, site):
    page.goto(address(site, "collection"))
    other = page.context.new_page()
    other.goto(address(site, "collection", id=["merged", "deleted", PAPERS[3]["id"]]))
    button(other, "Add all to my collection").click()
    expect(listed(page)).to_have_text([SEQUEL["title"], PAPERS[3]["title"]])
    expect(ticks(page).first).to_be_checked()
    expect(page.get_by_text("This library does not know deleted")).to_be_visible()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(link(other, "Collection 2")).to_be_visible()

    ticks(page).last.uncheck()
    expect(ticks(other).last).not_to_be_checked()
    expect(listed(page)).to_have_count(2)  # so that it can be ticked again


def test_a_full_collection_says_so(page, site):
    page.goto(address(site, "collection", id=range(1000)))
    button(page, "Add all to my collection").click()
    link(page, "Papers").first.click()
    ticks(page).first.click()
    expect(page.get_by_text("a collection holds at most 1,000 papers")).to_be_visible()
    expect(ticks(page).first).not_to_be_checked()


def test_by_touch_a_search_becomes_a_reading_list(phone, site, tmp_path):
    phone.goto(address(site, "papers"))
    phone.get_by_role("searchbox").fill("aerosol")
    button(phone, "Search").tap()
    expect(phone.locator("h1")).to_contain_text("aerosol")
    button(phone, "Filter").tap()
    phone.get_by_label("From year").fill("2022")
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    button(phone, "Apply").tap()
    expect(button(phone, "from 2022")).to_be_visible()
    target = phone.locator(".papers tick-box label").nth(1)
    assert min(target.bounding_box()[side] for side in ("width", "height")) >= 40
    target.tap(position={"x": 4, "y": 4})
    link(phone, "Collection 1").tap()
    assert len({tab.bounding_box()["y"] for tab in phone.locator("header nav a").all()}) == 1
    second = answer(site, "search", q="aerosol", since=2022)["results"][1]
    assert saved(phone, button(phone, "BibTeX"), tmp_path) == (".bib", [second["title"]])
