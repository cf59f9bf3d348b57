import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from p2v_stream import P2V
from tests.helpers import PAPERS, TOPIC, UNSEEN, JournalWriter
from tests.services.deployment import eventually
from tests.web.sample_site import (
    CITED,
    LACKED,
    MARKED,
    MARKUP,
    RICH,
    SENTENCE,
    SEQUEL,
    address,
    answer,
    button,
    link,
    listed,
    saved,
    titles,
)
from tests.web.serving import served


def test_results_that_lack_a_word_say_so(page, site):
    page.goto(address(site, "search", q="aerosol xylophonist"))
    expect(page.locator(".hint")).to_contain_text("No paper holds all of these words.")
    expect(listed(page).first).to_be_visible()


def test_from_the_keyboard_one_searches_and_opens_a_paper_and_its_author(page, site):
    page.goto(address(site, "rising"))
    expect(page.locator(".trend").first).to_contain_text("in the next")
    page.keyboard.press("/")
    page.keyboard.type("aerosl")
    page.keyboard.press("Enter")
    expect(page.locator(".hint")).to_have_text("Showing results for aerosol.")
    expect(page.locator(".papers > li").first.locator("mark").first).to_have_text(
        re.compile("aerosol", re.IGNORECASE)
    )
    best = answer(site, "search", q="aerosol", sort="citations")["results"][0]
    page.get_by_label("Sort by").press("End")
    expect(listed(page).first).to_have_text(best["title"])
    expect(page.get_by_label("Sort by")).to_be_focused()

    listed(page).first.press("Enter")
    expect(page.locator("h1")).to_have_text(best["title"])
    reasons = answer(site, "similar", id=best["id"])["results"][0]["why"]
    expect(page.locator(".why").first).to_have_text(f"It {'; '.join(reasons)}.")
    forecast = answer(site, "influence", id=best["id"])
    expect(page.locator("aside")).to_contain_text(forecast["note"])
    expect(page.locator("aside")).to_contain_text(forecast["results"][0]["after"])
    assert sum(map(int, page.locator(".years td").all_inner_texts())) == best["citations"] > 0

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(best["authors"][0]["name"])


def test_a_list_is_paged_filtered_and_sorted_and_its_address_keeps_all_that(page, site):
    page.goto(address(site, "search", q="aerosol"))
    total = answer(site, "search", q="aerosol")["total"]
    link(page, "Next").click()
    expect(page.locator(".toolbar")).to_contain_text(f"21–40 of {total} papers")
    expect(listed(page)).to_have_text(titles(site, "search", q="aerosol", offset=20))

    venue = "Synthetic climate"
    button(page, "Filter").click()
    page.get_by_label("From year").fill("2018")
    page.get_by_label("To year").fill("2020")
    page.get_by_label("Venue").fill(venue)
    page.keyboard.press("Enter")
    page.get_by_label("Sort by").select_option("Oldest")
    chosen = {"q": "aerosol", "where": f"venue={venue}", "until": 2020, "sort": "oldest"}
    expect(listed(page)).to_have_text(titles(site, "search", since=2018, **chosen))
    page.reload()
    expect(listed(page)).to_have_text(titles(site, "search", since=2018, **chosen))
    button(page, "Remove the filter from 2018").click()
    expect(listed(page)).to_have_text(titles(site, "search", **chosen))
    page.go_back()
    expect(listed(page)).to_have_text(titles(site, "search", since=2018, **chosen))


def test_filters_and_the_order_outlast_a_correction_and_another_tab(page, site):
    chosen = {"since": 2018, "sort": "oldest"}
    expected = titles(site, "search", q="aerosol", **chosen)
    page.goto(address(site, "search", q="aerosl", **chosen))
    page.locator(".hint a").click()
    expect(page.locator("h1")).to_contain_text("aerosol")
    expect(listed(page)).to_have_text(expected)
    page.locator("#list-experts").click()
    page.get_by_label("Sort by").select_option("Name")
    expect(button(page, "Remove the filter from 2018")).to_be_visible()
    page.locator("#list-papers").click()
    expect(listed(page)).to_have_text(expected)


def test_no_key_on_the_menu_of_orders_is_lost_while_the_list_loads(page, site):
    page.goto(address(site, "search", q="aerosol"))
    (menu := page.get_by_label("Sort by")).focus()
    held = []
    page.route("**/api/v1/search?*", lambda route: held.append(route))
    for _ in range(3):
        page.keyboard.press("ArrowDown")
    expect(menu).to_have_value("citations")
    page.unroute_all()  # which lets them through
    expect(listed(page)).to_have_text(titles(site, "search", q="aerosol", sort="citations"))
    expect(menu).to_be_focused()


def test_experts_by_most_papers_stay_in_order_on_the_second_page(page, site):
    counts = []
    for number in (1, 2):
        page.goto(
            address(site, "search", q="aerosol galaxy", list="experts", sort="papers", page=number)
        )
        expect(page.locator(".toolbar")).to_contain_text(f"{20 * number - 19}–")
        counts += map(
            int, re.findall(r"(\d+)\spapers? on this", page.locator(".listing").inner_text())
        )
    assert len(counts) > 20 and counts == sorted(counts, reverse=True)


def test_an_empty_list_blames_only_the_filter_that_emptied_it(page, site):
    venue = "venue=Synthetic climate"
    for query, words in [
        ({"q": "aerosol", "until": 1900}, "Nothing here is from those dates"),
        ({"q": "aerosol", "until": 1900, "where": venue}, "Nothing here is from those dates"),
        ({"q": "aerosol", "since": 1900, "where": "venue=None"}, "Nothing passes these filters"),
        ({"q": "Xyzzy", "since": 1900, "list": "authors"}, "No author has this name"),
    ]:
        page.goto("about:blank")
        page.goto(address(site, "search", **query))
        expect(page.locator(".empty")).to_contain_text(words)


def test_a_sequel_cites_this_paper_and_shares_only_words_that_tell(page, site):
    page.goto(address(site, "paper", id=RICH["id"]))
    why = page.locator(".papers > li", has_text=SEQUEL["title"]).locator(".why")
    expect(why).to_contain_text(re.compile("It cites this paper.*quokka", re.IGNORECASE))
    expect(why).not_to_contain_text(re.compile(r"various|\bII\b", re.IGNORECASE))


def test_a_long_formula_scrolls_by_itself_on_a_phone(phone, site):
    phone.goto(address(site, "paper", id=SEQUEL["id"]))
    expect(formulas := phone.locator(".abstract .formula")).to_have_count(2)
    scrolls = "(all) => all.map((one) => one.scrollWidth > one.clientWidth)"
    assert formulas.evaluate_all(scrolls) == [True, False]
    assert phone.evaluate("document.documentElement.scrollWidth") == 390


def test_a_feed_opens_as_text_with_its_quotes(page, site):
    page.goto(f"{site.url}/feeds/similar?id={CITED['id']}")
    expect(page.locator("body")).to_contain_text(f"New papers like “{CITED['title']}”")


def test_the_library_is_filtered_by_its_own_fields_and_by_an_author(page, site):
    page.goto(address(site, "paper", id=RICH["id"]))
    expect(page.locator("dl")).to_contain_text("opentrue")
    link(page, "islands").click()
    expect(listed(page)).to_have_count(2)
    button(page, "Filter").first.click()
    page.get_by_label("Field").select_option("open")
    page.get_by_label("Value").fill("true")
    page.get_by_label("Author").fill("Ada Ostrova")
    button(page, "Apply").click()
    expect(listed(page)).to_have_text([re.compile("Kähler")])

    page.goto(address(site, "papers", where="author=Nobody Here"))
    expect(page.get_by_text("Nothing passes these filters")).to_be_visible()
    page.goto(address(site, "papers", where="colour=red"))
    expect(page.get_by_role("alert")).to_contain_text("No paper has the field")
    button(page, "Remove the filter").click()
    expect(listed(page)).to_have_count(20)


def test_a_paper_leads_to_its_sources_references_and_citers(page, site, tmp_path):
    page.goto(address(site, "paper", id="W42"))
    expect(page.locator("h1")).to_have_text("Quokkas on Kähler S5")
    expect(page.locator("h1 math msup")).to_be_visible()
    expect(page.locator(".abstract math mfrac")).to_be_visible()
    expect(page.locator(".abstract")).to_contain_text("For $5 or $6, we count")
    expect(page.locator(".byline")).to_have_text("José L. Barbón, Ada Ostrova")
    assert {a.get_attribute("href") for a in page.locator(".actions a[target]").all()} == {
        "https://doi.org/10.1/quokka",
        "https://arxiv.org/abs/1706.03762",
        "https://openalex.org/W42",
    }

    expect(page.locator(".papers > li", has_text=SEQUEL["title"])).to_contain_text("It cites")
    expect(page.locator(".papers > li", has_text=CITED["title"])).to_contain_text("is cited by")
    link(page, "Cited by (1)").click()
    expect(listed(page)).to_have_text([SEQUEL["title"]])
    link(page, "References (2)").click()
    expect(page.locator(".papers h3")).to_have_text([CITED["title"], LACKED])
    expect(page.locator("blockquote")).to_have_text(SENTENCE)
    expect(page.locator(".papers > li").last.get_by_role("link")).to_have_attribute(
        "href", f"https://arxiv.org/abs/{LACKED}"
    )
    button(page, "Abstract").click()
    expect(page.locator(".papers .abstract")).to_have_text(CITED["abstract"])

    listed(page).first.click()
    expect(page.locator("h1")).to_have_text(CITED["title"])
    button(page, "Cite").click()
    assert saved(page, button(page, "RIS"), tmp_path) == (".ris", [CITED["title"]])


def test_an_authors_page_is_a_person_in_every_spelling(page, site):
    page.goto(address(site, "paper", id=SEQUEL["id"]))
    page.locator(".byline a").first.click()
    expect(page.get_by_text("also written")).to_be_visible()
    expect(listed(page)).to_have_count(2)

    page.goto(address(site, "people", name=PAPERS[0]["authors"][0]))
    person = answer(site, "disambiguate", name=PAPERS[0]["authors"][0])["people"][0]
    page.locator(".person").first.get_by_role("link", name=re.compile(r"All \d+")).click()
    expect(page.locator("h1")).to_have_text(person["name"])
    expect(page.locator(".toolbar")).to_contain_text(f"{len(person['papers'])} papers")

    page.goto(address(site, "search", q="quokkas", list="experts"))
    expect(page.locator(".tally li")).to_have_count(2)
    expect(page.locator(".tally li", has_text="Ostrova")).to_contain_text("2 papers on this")

    # Both papers hold the two words, and one has them in a row.
    page.goto(address(site, "search", q='"quokkas on"', list="experts"))
    page.locator(".tally li", has_text="Ostrova").get_by_text("1 paper on this").click()
    expect(listed(page)).to_have_text(["Quokkas on Kähler S5"])
    expect(page.locator("h3 mark")).to_have_text("Quokkas on")
    expect(page.locator(".snippet mark")).to_have_text("quokkas")
    expect(page.locator("h3 msup, .snippet mfrac")).to_have_count(2)
    link(page, "All papers").click()
    expect(listed(page)).to_have_count(2)


def test_going_back_restores_the_page_the_scroll_and_the_focus(page, site):
    page.goto(address(site, "papers"))
    link(page, "Next").click()
    expect(page.locator(".toolbar")).to_contain_text("21–40")
    chosen = listed(page).nth(15)
    chosen.scroll_into_view_if_needed()
    title, scroll = chosen.inner_text(), page.evaluate("scrollY")
    assert scroll > 0
    chosen.click()
    expect(page.locator("h1")).to_have_text(title)
    assert page.evaluate("scrollY") == 0
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(chosen).to_be_focused()
        expect(chosen).to_have_text(title)
        assert page.evaluate("scrollY") == pytest.approx(scroll, abs=1)


def test_a_tab_can_be_pressed_while_a_list_arrives(page, site):
    held = []
    page.route("**/api/v1/similar?*", lambda request: held.append(request))
    page.goto(address(site, "paper", id=RICH["id"]))
    eventually(lambda: page.title() and held)  # a call to the browser lets its events in
    expect(page.locator(".abstract math")).to_be_visible()
    link(page, "Cited by").hover()
    page.mouse.down()
    held[0].continue_()
    expect(listed(page)).to_have_count(20)
    page.mouse.up()
    expect(listed(page)).to_have_text([SEQUEL["title"]])


def test_a_text_gets_references_that_survive_going_back(page, site):
    page.goto(address(site, "cite"))
    page.get_by_label("Your text").fill("xylophone")
    page.get_by_label("One sentence").check()
    button(page, "Suggest references").click()
    expect(page.get_by_text("knows none of the words")).to_be_visible()
    page.get_by_label("Your text").fill("When was the first census of the quokka?")
    page.keyboard.press("Control+Enter")
    expect(listed(page).filter(has_text=CITED["title"]).first).to_be_visible()

    page.get_by_label("An abstract").check()
    page.get_by_label("Your text").fill(UNSEEN[1]["abstract"])
    page.keyboard.press("Control+Enter")
    expect(page.locator(".papers > li").first).to_contain_text(TOPIC[UNSEEN[1]["id"]])
    listed(page).first.click()
    expect(link(page, "Cited by")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Your text")).to_have_value(UNSEEN[1]["abstract"])
    expect(listed(page)).to_have_count(20)


def test_markup_stays_text_and_fits_a_phone(phone, site):
    def check(locator):
        expect(locator.first).to_contain_text(MARKUP)
        assert phone.locator("main :is(img, u), math [href], math [style]").count() == 0
        assert phone.evaluate("window.harmed") is None
        assert phone.evaluate("document.documentElement.scrollWidth") == 390

    phone.goto(address(site, "search", q="zebra " + "long" * 30))
    check(listed(phone))
    expect(phone.locator(".snippet").first).to_contain_text("Zebra <u>galaxy</u>")
    listed(phone).first.tap()
    expect(phone.locator(".abstract math")).to_contain_text("<u>z</u>")
    check(phone.locator(".abstract"))
    phone.locator("dd a").first.tap()
    check(phone.locator(".chips"))
    phone.locator(".papers .facts a").first.tap()
    check(phone.locator("h1"))
    phone.goto(address(site, "collection", id=[MARKED["id"], MARKUP]))
    check(listed(phone))
    phone.goto(address(site, "paper", id=MARKUP))
    check(phone.get_by_role("alert"))


def test_an_address_with_something_missing_gets_plain_words(page, site):
    for view, words in {
        "paper": "This address names no paper.",
        "author?id=": "This address names no author.",
        "people?name=+": "This address holds no name.",
        "search?q=": "Search by a title",
        "search?q=hep-th/9999999": "no such id",
        "papers?since=x": "must be a year",
        "papers?page=999": "The list has fewer pages",
        "collection?id=": "Nothing is here yet",
        "nowhere": "This address names no view.",
    }.items():
        page.goto(f"{site.url}/#/{view}")
        expect(page.locator("main")).to_contain_text(words)


def test_the_api_pages_examples_run_as_they_stand(page, site):
    page.goto(f"{site.url}/docs")
    for route in ("recommend", "infer", "similar"):
        block = page.locator(".opblock", has=page.locator(f"[data-path='/api/v1/{route}']"))
        block.locator(".opblock-summary-control").click()
        block.locator(".execute").click()
        expect(block.locator(".live-responses-table tbody .response-col_status")).to_have_text(
            "200"
        )


def test_the_api_page_follows_the_colour_scheme_and_leads_back(page, site):
    page.goto(f"{site.url}/docs")
    light = page.locator(".info .title").evaluate("(title) => getComputedStyle(title).color")
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".info .title")).not_to_have_css("color", light)
    expect(button(page, "Sign out")).to_have_count(0)
    link(page, "Back to the library").click()
    expect(page.get_by_role("searchbox")).to_be_visible()


def test_the_token_is_asked_for_once_and_again_when_it_is_refused(page, state, tmp_path):
    def give(tab, token):
        tab.get_by_label("Token").fill(token)
        tab.keyboard.press("Enter")

    other, docs = page.context.new_page(), page.context.new_page()
    with served(state, tmp_path / "log", "--token", "sesame") as site:
        page.goto(address(site, "cite"))
        other.goto(address(site, "papers"))
        expect(other.get_by_label("Token")).to_be_visible()
        give(page, "wrong")
        expect(page.get_by_role("alert")).to_contain_text("That token is wrong")
        give(page, "sesame")
        expect(listed(other)).to_have_count(20)
        docs.goto(f"{site.url}/docs")
        docs.get_by_text("/api/v1/stats").click()
        docs.locator(".execute").click()
        expect(docs.locator(".live-responses-table")).to_contain_text("provisional")
        page.get_by_label("Your text").fill(UNSEEN[1]["abstract"])
        for headers in ({}, {"Authorization": "Bearer sesame"}):
            schema = site.http.get("/openapi.json", headers=headers).text
            assert ("synthetic-" in schema) == bool(headers)
        assert site.http.post("/formulas", json={"texts": []}).status_code == 401

    port = site.url.rpartition(":")[2]
    with served(state, tmp_path / "log", "--token", "barley", "--port", port):
        button(page, "Suggest references").click()
        expect(page.get_by_role("alert")).to_contain_text("the server has a new one")
        docs.locator(".execute").click()
        give(docs, "barley")
        expect(listed(page)).to_have_count(20)
        expect(docs.locator(".curl")).to_contain_text("Bearer")
        expect(button(page, "Sign out")).to_be_visible()
        button(docs, "Sign out").click()
        expect(docs.get_by_label("Token")).to_be_visible()
        expect(docs.locator("body")).not_to_contain_text("Bearer")
        expect(other.get_by_label("Token")).to_be_visible()
        expect(listed(other)).to_have_count(0)


def test_five_papers_without_authors_get_the_true_causes(page, tmp_path):
    papers = [
        {"id": year, "title": "Moss", "published": str(year), "references": [1995] * (year > 1995)}
        for year in (1995, 2000, 2005, 2010, 2020)
    ]
    P2V(tmp_path / "state", threads=1, effort=0.01).train(papers)
    with served(tmp_path / "state", tmp_path / "log") as site:
        page.goto(address(site, "search", q="moss", list="experts"))
        expect(page.locator(".empty")).to_contain_text("papers name no authors")
        link(page, "Rising").click()
        expect(page.locator(".empty")).to_contain_text("too few recent citations")


def test_no_library_then_three_bare_papers_then_no_server(page, tmp_path):
    with served(tmp_path / "state", tmp_path / "log") as site:
        page.goto(address(site, "papers"))
        expect(page.get_by_text("no library yet")).to_be_visible()
        with closing(JournalWriter(tmp_path / "state")) as writer:
            expect(page.get_by_text("The library is empty")).to_be_visible()
            writer.write({"id": "a"}, {"id": "b", "references": ["a"]}, {"id": "c"})
        eventually(lambda: answer(site, "stats")["papers"] == 3)
        page.reload()
        expect(listed(page)).to_have_text(["a", "b", "c"])

        listed(page).first.click()
        too_young = site.http.get("/api/v1/influence?id=a").json()["detail"]
        for words in ("no abstract", "cite it have no dates", too_young):
            expect(page.get_by_text(words)).to_be_visible()
        expect(listed(page).first).to_have_text("b")
        page.goto(address(site, "search", q="galaxy"))
        expect(page.locator(".empty")).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)
    link(page, "Rising").click()
    expect(page.get_by_text("The server does not answer")).to_be_visible()
