import re
import shutil
from contextlib import closing
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.helpers import PAPERS, TOPIC, UNSEEN, JournalWriter
from tests.web.serving import served

MARKUP = '<img src=x onerror="window.harmed=1"> Zebra <u>galaxy</u> ' + "long" * 30
MARKED = UNSEEN[0] | {
    "id": f"{MARKUP[:40]}/#?&",
    "title": MARKUP,
    "abstract": MARKUP,
    "venue": MARKUP,
    "authors": [MARKUP],
}


@pytest.fixture(scope="module")
def site(state, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    state = shutil.copytree(state, folder / "state")
    with closing(JournalWriter(state)) as writer, served(state, folder / "log") as server:
        writer.write(MARKED)
        yield server


def address(site, view, **query):
    return f"{site.url}/#/{view}?{urlencode(query)}"


def listed(page):
    return page.locator(".papers h3 a")


def test_from_the_keyboard_one_searches_and_opens_a_paper_and_its_author(page, site):
    page.goto(address(site, "rising"))
    expect(page.locator(".trend").first).to_contain_text("in the next")
    page.keyboard.press("/")
    page.keyboard.type("aerosol")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("aerosol")
    best = site.http.get("/api/v1/search?q=aerosol&k=30").json()["results"][0]
    expect(listed(page).first).to_have_text(best["title"])

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(best["title"])
    expect(page.locator(".tags").first).to_contain_text("cosine")
    expect(page.get_by_text(re.compile(r"Likely range: \d+ to \d+"))).to_be_visible()
    assert sum(map(int, page.locator(".years td").all_inner_texts())) == best["citations"] > 0

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(best["authors"][0]["name"])
    expect(listed(page)).to_have_count(best["authors"][0]["papers"])
    page.get_by_role("link", name="Who has this name?").press("Enter")
    expect(page.locator(".person").first).to_contain_text(best["authors"][0]["name"])


def test_an_abstract_gets_references_that_survive_going_back(page, site):
    page.goto(address(site, "cite"))
    page.get_by_label("Your text").fill("xylophone")
    page.get_by_label("One sentence").check()
    page.get_by_role("button", name="Suggest references").click()
    expect(page.get_by_text("knows none of the words")).to_be_visible()

    page.get_by_label("An abstract").check()
    page.get_by_label("Your text").fill(UNSEEN[1]["abstract"])
    page.keyboard.press("Control+Enter")
    expect(page.locator(".papers .facts").first).to_contain_text(TOPIC[UNSEEN[1]["id"]])
    listed(page).first.click()
    expect(page.get_by_text("Related papers")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Your text")).to_have_value(UNSEEN[1]["abstract"])
    expect(listed(page)).to_have_count(20)


def test_the_map_is_painted_zooms_and_leads_to_a_paper(page, site):
    page.goto(site.url)
    expect(page.locator(".label.topic span").first).to_be_visible()
    assert page.evaluate(
        """[...document.querySelectorAll(".chart canvas")].some((tile) =>
            tile.getContext("2d").getImageData(0, 0, 512, 512).data.some(Boolean))"""
    )
    in_view = page.locator(".titles")
    everywhere = in_view.inner_text()
    page.locator(".topics button").first.press("Enter")
    expect(in_view).not_to_have_text(everywhere, use_inner_text=True)

    page.goto(address(site, "", paper=PAPERS[5]["id"]))
    popup = page.locator(".leaflet-popup")
    expect(popup).to_contain_text(PAPERS[5]["title"])
    page.get_by_role("application").press("Escape")
    expect(popup).to_have_count(0)
    page.get_by_role("application").click()  # in the centre, where that paper now is
    title = popup.get_by_role("link").inner_text()
    popup.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text(title)


def test_markup_stays_text_and_fits_a_phone(page, site):
    def check(locator):
        expect(locator.first).to_contain_text(MARKUP)
        assert page.locator("main :is(img, u)").count() == 0
        assert page.evaluate("window.harmed") is None
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(address(site, "search", q=MARKUP))
    check(listed(page))
    listed(page).first.click()
    check(page.locator(".abstract"))
    page.locator(".byline a").click()
    check(listed(page))
    page.goto(address(site, "", paper=MARKED["id"]))
    check(page.locator(".leaflet-popup"))
    page.goto(address(site, "paper", id=MARKUP))
    check(page.get_by_role("alert"))


def test_the_api_docs_need_no_other_host(page, site):
    page.goto(f"{site.url}/docs")
    expect(page.get_by_text("/api/v1/similar")).to_be_visible()


def test_a_token_then_no_library_then_three_bare_papers_then_no_server(page, tmp_path):
    with served(tmp_path / "state", tmp_path / "log", "--token", "sesame") as site:
        page.goto(site.url)
        for token, answer in (("wrong", "That token is wrong"), ("sesame", "no library yet")):
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.get_by_text(answer)).to_be_visible()
        with closing(JournalWriter(tmp_path / "state")) as writer:
            expect(page.get_by_text("The library is empty")).to_be_visible()
            writer.write({"id": "a"}, {"id": "b", "references": ["a"]}, {"id": "c"})
        expect(page.locator(".titles a")).to_have_text(["a", "b", "c"])

        page.locator(".titles a").first.click()
        for words in ("no abstract", "cite it have no dates", "years of dated history"):
            expect(page.get_by_text(words)).to_be_visible()
        expect(listed(page).first).to_have_text("b")
        page.goto(address(site, "search", q="galaxy"))
        expect(page.get_by_text("No title or abstract holds")).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("link", name="Rising").click()
    expect(page.get_by_text("The server does not answer")).to_be_visible()
